from torch_door.oracle import ALL, FLOATS, WIDE, rows

SPECIAL = "x = given([1, math.nan, -0.0, math.inf, 0.0, -math.inf, -math.nan, -1, 1]); "

ROWS = [
    *rows("t(3, 40).sort(stable=True), torch.sort(c, dim=1, descending=True, stable=True)", dtypes=ALL, exact=True),
    *rows(SPECIAL + "x.sort(stable=True), x.argsort(descending=True, stable=True)", dtypes=FLOATS),
    *rows(
        """
        a.sort(), a.t().sort(0, True), z.sort(), e.sort(0), c.argsort(1), torch.argsort(v, descending=True), a.msort()
        a.topk(2), torch.topk(c, 1, dim=0, largest=False), a.t().topk(3, 0), v.topk(0), z.topk(1), v.topk(4).indices
        a.kthvalue(2), torch.kthvalue(c, 3, 1, keepdim=True), z.kthvalue(1)
        a.median(), c.median(1), torch.median(a, -1, True), z.median(), z.median(0), given([2, 1, 2, 3, 2]).median()
        x = given([[1, math.nan, 3, 2], [4, 2, 1, 3]])
            x.median(1), x.nanmedian(1), x.median(), torch.nanmedian(x), x.topk(2)
        a.quantile(0.3), c.quantile(unit(2), 1)
        torch.quantile(a, 1, 0, keepdim=True), a.quantile(unit(3), keepdim=True)
        [c.quantile(0.4, -1, interpolation=how) for how in ("lower", "higher", "midpoint", "nearest")], z.quantile(0.5)
        """,
        dtypes=WIDE,
        second=True,
    ),
    *rows(
        """
        x = given([[1, math.nan, 3, 2], [4, 2, 1, 3]]); x.quantile(0.5, 1), x.nanquantile(0.25, 1), e.median()
        tuple(torch.sort(a, out=(torch.empty(0), ints(1, 0))))
        given([1, math.nan, 1, math.nan, 0]).unique(), e.unique(return_inverse=True, return_counts=True)
        z.unique(return_inverse=True)
        t(50).histc(7), torch.histc(t(5, 9), 4, -1, 1), given([1, 1]).histc(4)
        given([0, 1, math.nan]).histc(2, 0, 1), e.histc(2)
        ints(5, 9).bincount(t(9)), torch.bincount(ints(5, 9), ints(3, 9), 8)
        ints(9, 30, dtype="uint8").bincount(), ints(2, 0).bincount(minlength=2)
        x = t(2, 9)
            torch.searchsorted(x, t(2, 3), sorter=x.argsort()), torch.searchsorted(t(0), v)
        torch.bucketize(0.5, v.sort()[0]), torch.bucketize(a, v.sort()[0], right=True, out_int32=True)
        torch.searchsorted(given([1, 2], "int64"), 1.5), torch.searchsorted(given([1, 2]), given([math.nan, math.inf]))
        """,
        grad=False,
    ),
    *rows(
        """
        x = ints(4, 3, 5).to(dtype); x.unique(), torch.unique(x, return_inverse=True, return_counts=True)
        x = ints(2, 9, 2).to(dtype); x.unique(dim=0, return_inverse=True, return_counts=True), x.t().unique(dim=-1)
        x = ints(2, 9, 2).to(dtype)
            x.unique_consecutive(True, True), torch.unique_consecutive(x, return_counts=True, dim=0)
        x = t(9).sort()[0]
            torch.searchsorted(x, a), torch.searchsorted(x, x, side="right")
        torch.searchsorted(t(3, 8).sort()[0], a), torch.isin(a, a[0]), torch.isin(a, 1, invert=True)
        torch.isin(2, a), torch.isin(v, e)
        x = ints(90, 50).to(dtype); torch.isin(ints(99, 4, 9).to(dtype), x)
        ints(3, 4, 9).to(dtype).mode().values, torch.mode(given([[3, 1, 3], [2, 5, 0]]), 1, True)
        t(3, 9).median(1).values
        """,
        dtypes=("float32", "int64", "uint8"),
        grad=False,
    ),
    *rows(
        """
        a.sort(2)
        t(3, dtype="complex64").sort()
        a.topk(5)
        a.topk(-1)
        a.kthvalue(0)
        e.kthvalue(1, 0)
        e.median(0)
        e.quantile(0.5)
        ints(3, 4).quantile(0.5)
        a.quantile(1.5)
        a.quantile(given([0.5, -0.1]))
        a.quantile(0.5, interpolation="cubic")
        v.bincount()
        given([-1], "int64").bincount()
        ints(3, 2).bincount(v)
        v.histc(0)
        v.histc(2, 1, 0)
        given([1, math.inf]).histc()
        torch.searchsorted(a, q)
        torch.searchsorted(v, w, side="up")
        torch.searchsorted(v, w, sorter=ints(1, 4) + 4)
        torch.bucketize(v, a)
        torch.isin(mask(2), mask(2))
        """,
        raises=True,
    ),
]
