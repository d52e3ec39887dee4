from torch_door.oracle import HALVES, KINDS, rows

ROWS = [
    *rows(
        """
        a[1], a[-1, 2], a[:, 1:], a[::2, 1::2], a[None], a[..., None]
        c[1, ..., 2], c[:, None, -1], a[5:], a[2:1], a[()]
        [x.stride() for x in (a[None], a[:, None], a.t()[None, 1:], c[..., None, ::2], z[None])], z[...], z[()]
        a[np.int64(1)], a[torch.tensor(1)], a[torch.tensor(1) : np.int32(3)], a[-9:9], c[..., 0, ...]
        a[True], a[False], a[:, True], a[True, 1], a[torch.tensor(True)], z[True], z[mask()], a[True, [0, 1]]
        c[:, [-1], :], a.t()[[1]], a[np.array([[1]])]
        a[[2, 0, 2]], a[:, [-1, 0]], a[[0, 1], [1, 2]], a[[]], a[range(2)], a[(0, 1), :], a[[True, False, True]]
        a[np.array([[0, 1], [2, 2]])], a[:, np.array([1, 0], "int16")], a[np.array([True, False, True])]
        a[ints(3, 5)], a[:, ints(4, 2, 2, low=-4)], a[ints(3, 2, 1), ints(4, 3)], a[ints(3, 2, dtype="int32")]
        c[0, :, [1, 2]], c[[0, 1], :, [1, 2]], c[:, [0, 1], [1, 2]], c[[0], None, [1]], c[..., [1], None], c[[1], 1:, 2]
        a[mask(3, 4)], c[mask(2, 3)], c[:, mask(3, 4)], c[..., mask(4)]
        c[1, mask(3)], a[mask(3), 1:], a.t()[mask(4, 3)]
        a[given([1, 0, 1], "bool"), [0, 3]], a[given([1, 0, 1], "uint8")], e[[]], e[:, [1]], v.expand(3, 4)[[0, 0]]
        a[torch.tensor([2, 0], device="cpu")], a[torch.tensor([True, False, True], device="cpu")]
        a[[torch.tensor(1), torch.tensor(2)], :], a[[[0, 1], [1, 2]]], a[[slice(1), 2]]
        x = a[torch.tensor(1)]; x.zero_(); y = a[[0]]; y.zero_(); a
        a[0] = v; a[1:, 1] = 2; a[..., -1] = z; a[2, 2] = 1.5; a[None, :, :1] = t(1, 1, 3, 1); a
        a[1:] = b[:2] * 2; a[0] += v; a[:, 1] *= 3; a[()] = a + 1; a
        a[[0, 2]] = t(2, 4); a[:, [1]] = 0; a[[0, 1], [1, 2]] = z; a[[2], 1:] = v[1:]; a
        c[[0, 1], :, [1, 2]] = t(2, 3); c[0, :, perm(4)[:2]] = t(3, 2); c[:, [0]] += 1; c
        a[mask(3, 4)] = 1; a[mask(3)] = v; a[:, mask(4)] = z; c[mask(2, 3), 1] = -1; a, c
        m = mask(3, 4); a[m] = b[m] * 2; a[~m] += 1; c[:, m] = t(2, 1); a, c
        a[True] = v; b[False] = 1; z[...] = 3; e[:] = 1; a[[]] = 5; a, b, z
        x = torch.zeros(3, 4); x[1] = v; x[[0, 2], 1] = w[:2]; x[x > 0] = z; x
        a[0] = ints(5, 4); a[1] = np.float64(2); a[2, :2] = torch.tensor([1.0, 2], device="cpu"); a
        a[[0], [0]] = torch.tensor(3.0, device="cpu"); a
        a.index_put((ints(3, 5), ints(4, 5)), t(5), accumulate=True), torch.index_put(a, (perm(3),), b)
        a.index_put_((mask(3, 4),), z), b.index_put_([mask(3)], v, True)
        a.index_select(0, ints(3, 5)), torch.index_select(c, -1, ints(4, 2, dtype="int32")), a.index_select(1, ints(4))
        z.index_select(0, ints(1, 1)), a.index_select(0, ints(3, 0)), a.t().index_select(0, ints(4, 2))
        a.gather(1, ints(4, 3, 6)), torch.gather(c, 1, ints(3, 1, 5, 2))
        a.t().gather(0, ints(4, 2, 3)), z.gather(0, ints(1))
        a.gather(0, ints(3, 0, 4)), v.expand(3, 4).gather(0, ints(3, 2, 4)), a.gather(0, ints(3, 2, 1).expand(2, 4))
        a.take(ints(12, 2, 2, low=-12)), torch.take(a.t(), ints(12))
        a.take_along_dim(ints(4, 1, 2), 1), torch.take_along_dim(a, ints(12, 2, 2))
        a.masked_select(mask(3, 4)), torch.masked_select(v, mask(3, 1)), z.masked_select(mask())
        a.masked_scatter(mask(3, 4), c), v.masked_scatter(mask(2, 4), a.t()), b.masked_scatter_(mask(4), t(12))
        a.index_add(0, ints(3, 5), t(5, 4)), torch.index_add(a, 1, ints(4, 2), t(3, 2), alpha=-2)
        b.index_add_(0, ints(3, 3), a)
        a.put(perm(12)[:4] - 12, v), b.t().put_(ints(12, 2, 2), w, accumulate=True), torch.put(z, ints(1), t())
        a.select_scatter(v, 0, -1), torch.slice_scatter(a, b[:, :2], 1, 1, step=2), a.diagonal_scatter(t(2), 2)
        a.index_copy(1, perm(4)[:2], t(3, 2)), b.index_copy_(0, perm(3), a), z.index_copy(0, ints(1, 1), t())
        a.index_fill(1, ints(4, 2, low=-4), 3), torch.index_fill(a, 0, perm(3)[:2], z), b.index_fill_(0, ints(3), -1)
        a.scatter(1, perm(4).expand(2, 4), b[:2]), torch.scatter(a, 0, ints(3, 1, 4), 2.5)
        b.scatter_(1, ints(4, 3, 2), value=1)
        a.scatter_add(1, ints(4, 3, 6), t(3, 6)), torch.scatter_add(v, 0, ints(4, 4), w)
        b.t().scatter_add_(0, ints(4, 4, 3), a.t())
        [a.scatter_reduce(1, ints(4, 2, 6), t(2, 6), f, include_self=s)
            for f in ("sum", "mean", "amax", "amin") for s in (True, False)]
        a.scatter_reduce(0, ints(3, 7, 4), t(7, 4), "prod")
        b.scatter_reduce_(1, ints(4, 3, 3), t(3, 3), "prod", include_self=False)
        given([1, 2, 0]).scatter_reduce_(0, given([0, 0, 1, 1], "int64"), given([1, 1, 3, 3]), "amax")
        a.index_reduce(0, ints(3, 5), t(5, 4), "amax")
        b.index_reduce_(1, ints(4, 3), t(3, 3), "mean", include_self=False)
        """,
        second=True,
    ),
    *rows(
        """
        a.scatter(1, ints(4, 3, 2), b, reduce="add"), a.scatter_(1, ints(4, 3, 5), 2, reduce="multiply")
        a.scatter(0, ints(3, 0), b), a.scatter_add(1, ints(4, 2, 2), b)
        given([0, 1, 2]).scatter_reduce(0, given([0, 1], "int64"), given([math.nan, -math.inf]), "amin")
        """,
        grad=False,
    ),
    *rows(
        """
        a[ints(3, 5)], a[mask(3, 4)], a.gather(1, ints(4, 3, 2))
        a.scatter(0, ints(3, 1, 4), 1), a.masked_scatter(mask(3, 4), b)
        a[[0, 2]] = b[:2]; a[mask(3, 4)] = 1; a[1] = True; a[0, 0] = 2.5; a
        a.index_add(0, ints(3, 5), t(5, 4)), a.scatter_add(1, ints(4, 3, 4), b)
        a.scatter_reduce(1, ints(4, 3, 4), b, "amax")
        (a * mask(3, 4)).nonzero(), torch.nonzero(c * mask(4), as_tuple=True), torch.argwhere(v)
        z.nonzero(), e.nonzero(), z.nonzero(as_tuple=True)
        """,
        dtypes=KINDS,
    ),
    *rows(
        """
        [a.scatter_reduce(1, ints(4, 3, 4), b, f, include_self=False) for f in ("mean", "prod", "amin")]
        [x.tolist() for x in torch.unravel_index(ints(24, 5), (2, 3, 4))]
        """,
        dtypes=("int64",),
    ),
    *rows("torch.zeros(2, dtype=dtype).index_add(0, ints(2, 3), t(3)), a[ints(3, 4)]", dtypes=(*HALVES, "complex64")),
    *rows(
        """
        a[3]
        a[[0, -4]]
        a[0, -5]
        a[0, 0, 0]
        z[0]
        z[:]
        a[::-1]
        a[::0]
        a[1.0]
        a[:1.5]
        a["x"]
        a[[3]]
        a[ints(5, 2, low=3)]
        a[:, ints(1, 2) - 5]
        e[ints(1, 2)]
        a[v]
        a[ints(2, 2, dtype="int16")]
        a[mask(4)]
        a[mask(3, 4), 0]
        a[[0, 1], [0, 1, 2]]
        a[0] = t(3)
        a[0] = [1, 2, 3, 4]
        a[[0, 1]] = t(3, 4)
        a[[0, 1]] = ints(3, 2, 4)
        a[mask(4)] = 0
        a[mask(3)] = t(5)
        a[ints(5, 2, low=3)] = 1
        ints(3, 2, dtype="uint8")[0] = 300
        leaf(3)[0] = 1
        leaf(3)[[0]] = 1
        del a[0]
        x = leaf(3).exp(); x[[0]] = 1; x.sum().backward()
        a.index_select(0, ints(5, 2, low=3))
        a.index_select(0, ints(1, 2) - 1)
        a.index_select(0, ints(3, 2, 2))
        a.index_select(0, v)
        a.gather(0, ints(5, 1, 1, low=3))
        a.gather(0, ints(1, 1, 1) - 1)
        a.gather(0, ints(3, 2))
        a.gather(0, ints(3, 2, 5))
        a.gather(2, ints(3, 2, 2))
        a.take(ints(1, 1) + 12)
        a.put(ints(3, 2), v)
        a.select_scatter(z, 0, 0)
        a.take_along_dim(ints(3, 2), 0)
        a.masked_select(b)
        a.masked_scatter(a == a, v)
        a.masked_scatter(mask(3, 4), ints(3, 12))
        a.scatter(0, ints(1, 1, 1) + 3, 1)
        a.scatter(0, ints(3, 2, 2), t(1, 2))
        a.scatter(0, ints(3, 2, 2), ints(3, 2, 2))
        a.scatter(0, ints(3, 2, 2), b, reduce="max")
        a.scatter_reduce(0, ints(3, 2, 2), b, "median")
        a.index_add(0, ints(1, 3) + 3, b)
        a.index_add(0, ints(3, 2), b)
        a.index_copy(0, ints(3, 2), b)
        a.index_copy(0, ints(3, 3), t(3, 2))
        a.index_fill(0, ints(1, 1) + 3, 1)
        a.index_fill(0, ints(3, 1), v)
        """,
        raises=True,
    ),
]
