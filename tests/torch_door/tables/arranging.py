from torch_door.oracle import KINDS, rows

ROWS = [
    *rows(
        """
        torch.cat([a, b]), torch.concat((a, a[:, :1]), dim=-1)
        torch.concatenate([a.t(), q], axis=1), torch.cat([a.t()])
        torch.cat([a, t(0), ints(3, 1, 4)]), torch.cat([e, t(1, 3, dtype="float64")]), torch.cat([t(0), t(0)])
        x = t(2, 3, 2, 2).contiguous(memory_format=torch.channels_last)
            torch.cat([x, x], 1).stride(), torch.cat([x, t(1, 3, 2, 2)])
        x = torch.cat([a]); x.zero_(); y = torch.cat([a, b]); a.zero_(); y
        torch.stack([a, b]), torch.stack((a, b, a), -1), torch.stack([z, z]), torch.stack([a.t(), b.t()], 1)
        torch.hstack([v, z]), torch.hstack([a, b]), torch.vstack([v, a]), torch.row_stack([z]), torch.dstack([a, b])
        torch.column_stack([v, q]), torch.block_diag(a, v, z), torch.block_diag()
        a.repeat(2, 1), v.repeat((2, 1, 3)), z.repeat(2), a.t().repeat(1, 1)
        a.repeat(0, 2), a.tile(2), torch.tile(v, (2, 2))
        x = a.repeat(1, 1); x.zero_(); y = v.repeat_interleave(1); y.zero_(); a.flip(()).zero_(); b.roll(0, 0).zero_()
        a.repeat_interleave(2), c.repeat_interleave(3, dim=1)
        torch.repeat_interleave(a, ints(3, 4), -1), z.repeat_interleave(2)
        a.repeat_interleave(given([2], "int64"), 0), v.repeat_interleave(given([1, 0, 2, 0], "int64"), output_size=3)
        torch.repeat_interleave(ints(4, 5)), e.repeat_interleave(ints(3, 0), 0), v.repeat_interleave(ints(1, 4))
        a.flip(0), torch.flip(c, [0, -1]), c.flip(1, 2), a.t().flip(dims=(0,))
        a.fliplr(), torch.flipud(v), z.flip(0), e.flip(0)
        a.roll(1), a.roll(-1, 1), torch.roll(c, (1, 6), (0, 2)), a.t().roll(1, 0)
        a.roll((1, 1), (0, 0)), e.roll(1, 0), z.roll(1)
        [a.rot90(k) for k in range(-1, 4)], torch.rot90(c, 1, (2, 1))
        a.tril(), torch.triu(c, 1), a.t().tril(-1), a.triu(diagonal=-9), b.tril_(1), q.triu_(), e.tril()
        v.diag(), torch.diag(v, -1), a.diag(1), a.diag_embed()
        torch.diag_embed(a, 1, 2, 0), a[:2, :2].diagflat(1), a.trace()
        a.fill_diagonal_(1), t(7, 2).fill_diagonal_(0, wrap=True), t(2, 2, 2).fill_diagonal_(3)
        torch.meshgrid(v, t(2), z, indexing="ij"), torch.meshgrid([v, t(2), t(3)], indexing="xy"), torch.meshgrid(v)
        torch.kron(a, t(2, 2)), v.kron(a), torch.kron(z, z)
        torch.cartesian_prod(v, t(2), t(3)), torch.cartesian_prod(v)
        """,
        second=True,
    ),
    *rows(
        """
        torch.tril_indices(3, 4), torch.triu_indices(4, 3, -1, dtype=torch.int32), torch.tril_indices(0, 2, offset=1)
        torch.cat([a, b], out=torch.empty(0)), torch.stack([v, w], out=torch.empty(2, 4))
        """,
        grad=False,
    ),
    *rows("torch.cat([a, b]), a.repeat(2, 2), a.flip(0), a.roll(1, 1), a.tril(), v.diag()", dtypes=KINDS),
    *rows("a.trace()", dtypes=("int32", "complex64")),
    *rows(
        """
        torch.cat([])
        torch.cat(a)
        torch.cat([a, 1])
        torch.cat([z, z])
        torch.cat([a, v])
        torch.cat([a, q], 1)
        torch.cat([a, b], 2)
        torch.stack([])
        torch.stack([a, q])
        torch.stack([a, b], 3)
        torch.block_diag(c)
        a.repeat(2)
        a.repeat(-1, 1)
        a.repeat_interleave(-1)
        a.repeat_interleave(ints(3, 2), 0)
        v.repeat_interleave(given([1, -1, 2, 0], "int64"))
        v.repeat_interleave(given([1, 0, 2, 0], "int64"), output_size=9)
        a.flip(0, 0)
        a.flip(2)
        v.fliplr()
        a.roll((1, 2), 0)
        a.rot90(1, (0, 0))
        v.rot90()
        v.tril()
        c.diag()
        c.trace()
        v.fill_diagonal_(1)
        torch.tril_indices(-1, 2)
        torch.meshgrid(a, v)
        torch.meshgrid(v, ints(3, 2))
        torch.meshgrid(v, indexing="yx")
        torch.cartesian_prod(a, v)
        """,
        raises=True,
    ),
]
