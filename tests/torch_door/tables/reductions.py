from torch_door.oracle import COMPLEX, FLOATS, KINDS, WIDE, rows

INEXACT = ("float32", "float64", "bfloat16", "complex128")

ROWS = [
    *rows("""
        c.sum(), c.sum(1), torch.sum(c, (0, -1), keepdim=True), c.sum(dim=[]), z.sum(0), e.sum(0), c.sum(axis=0)
        a.prod(), torch.prod(c, 1, True), e.prod(), z.prod(), c.sum_to_size(3, 1), a.sum_to_size((3, 4))
        a.sum(dtype=torch.float64), const(4).sum(0, dtype=torch.int32)
        c.cumsum(1), torch.cumprod(a, -1), z.cumsum(0), e.cumsum(0), a.cumsum(0, dtype=torch.float64)
        c.max(), torch.min(c), c.max(1), torch.min(c, -1, True), c.max(dim=0).values, z.max(0), e.max(1)
        c.amax(), c.amax((0, 2)), torch.amin(c, 1, keepdim=True), a.cummax(1), torch.cummin(c, 0), z.cummax(0)
        const(3, 4).aminmax(), torch.aminmax(const(3, 4), dim=1, keepdim=True).max
        a.any(), a.all(), c.any(1), torch.all(c, (0, 1), keepdim=True), e.any(), e.all(0), z.all(0), a.any(())
        a.count_nonzero(), torch.count_nonzero(c, 1), a.diff(), torch.diff(c, 2, 1), a.diff(dim=0, prepend=b, append=b)
        x = c.permute(2, 0, 1); x.sum(1), x.amax(1), x.max(1), x.cumsum(0), x.any(1), x.prod(2)
    """, dtypes=(*KINDS, "float64"), second=True),
    *rows("c.argmax(), c.argmin(1), torch.argmax(c, -1, True), c.argmax(keepdim=True), z.argmax(), a.t().argmin()",
          dtypes=("float32", "bfloat16", "int64", "uint8")),
    *rows("""
        c.mean(), c.mean(1), torch.mean(c, (0, 2), True), z.mean(), e.mean(0), c.permute(2, 0, 1).mean(1)
        c.var(), c.var(1), torch.var(c, (0, 1), False, True), c.var(False), c.var(-1, correction=2)
        c.std(), torch.std(c, 2, keepdim=True), c.std(dim=0, correction=0), torch.var_mean(a, 1), torch.std_mean(a)
        c.logsumexp(1), torch.logsumexp(c, (0, 2), True), z.logsumexp(0)
        a.norm(), c.norm(dim=1), torch.norm(c, 1, (0, 1), True), a.norm(3), a.norm(math.inf, 0), a.norm("fro"), z.norm()
        [torch.linalg.vector_norm(a, p, 1) for p in (2, 1, 0.5, -1, -math.inf)], torch.dist(a, v), a.dist(b, 1)
        [torch.linalg.norm(a, p) for p in (None, "fro", 1, -1, math.inf)], torch.linalg.norm(v, 3), torch.linalg.norm(c)
        torch.linalg.matrix_norm(c), torch.linalg.norm(c, dim=1, keepdim=True), torch.linalg.matrix_norm(c, 1, (2, 0))
    """, dtypes=INEXACT, second=True),
    *rows("c.sum(1), a.prod(0), a.cumsum(1), a.cumprod(0), a.any(0)", dtypes=COMPLEX, second=True),
    *rows("t(3000).sum(), unit(3000).mean(), t(3000).var(), t(3000).norm()", dtypes=FLOATS),
    *rows("a.logcumsumexp(1), torch.logcumsumexp(t(7), 0), c.renorm(2, 1, 2.5), a.norm(0)", dtypes=WIDE),
    *rows("""
        x = given([[1, 3, 3], [2, 2, 0]]); x.max(), x.max(1), x.amax(1), x.min(1), x.argmax(1), x.cummax(1)
        x = given([[1, math.nan, 3], [2, 1, 0]]); x.max(), x.max(1), x.argmin(1), x.cummin(1), x.nansum(1), x.nanmean()
        x = given([[2, 0, 3], [0, 0, 4], [1, 2, 3]]); x.prod(), x.prod(1), x.cumprod(1)
        x = given([[0, 0], [0, 2]]); x.norm(dim=1), x.norm(1, 1), x.norm(3, 1), x.std(1), x.norm(math.inf, 1)
        x = given([[-math.inf] * 2, [1000, 1001], [math.inf, 1]], grad=False); x.logsumexp(1), e.logsumexp(0)
        const(1).var(), const(0).std(), e.norm(), (const(50) + 1000).var().round(decimals=2)
        b.cumsum_(1), q.cumprod_(0), c.var(unbiased=False), a.cov(), torch.cov(v, correction=0), torch.corrcoef(a)
        torch.trapezoid(a), torch.trapezoid(a, v), torch.trapz(c, dx=0.5, dim=1), torch.trapezoid(a, b, dim=0)
        ints(5, 4).mean(dtype=torch.float32), ints(5, 4).logsumexp(0), a.norm(dtype=torch.float64)
        x = const(3, 4); tuple(torch.max(x, 1, out=(const(3), ints(5, 3)))), torch.sum(x, 0, out=const(4))
        values, indices = a.max(1); values, indices, isinstance(a.max(1), tuple)
    """),
    *rows("""
        a.sum(2)
        a.sum((0, 0))
        a.sum(1.0)
        a.prod((0, 1))
        ints(5, 3).mean()
        ints(5, 3).var()
        ints(5, 3).norm()
        e.max()
        e.max(0)
        e.amax()
        e.amax(0)
        e.argmax()
        e.argmin(0)
        a.max((0, 1))
        a.cfloat().max()
        mask(3).argmax()
        a.cumsum(2)
        a.cumsum()
        z.diff()
        a.sum_to_size(2)
        c.cov()
        e.norm(math.inf)
        a.norm("other")
        torch.linalg.norm(c, 2)
        torch.linalg.matrix_norm(v)
        torch.linalg.vector_norm(a, dtype=torch.float16)
    """, raises=True, grad=False),
]  # fmt: skip
