from torch_door.oracle import FLOATS, rows


def under_autocast(torch, device, a, q, v, c):
    with torch.autocast(device, torch.bfloat16):
        return a @ q, a.mm(q.bfloat16()), torch.addmm(v, a, q), c.bmm(c.mT), torch.einsum("ij,jk", a, q), v.outer(v)


ROWS = [
    *rows(
        """
        torch.linalg.matmul(c, q), torch.linalg.multi_dot([t(3), a, q, v]), torch.linalg.vecdot(a, v)
        torch.linalg.cross(t(3, 3), t(1, 3)), torch.linalg.diagonal(c, offset=1)
    """,
        dtypes=("float32", "complex64"),
    ),
    *rows("torch.linalg.multi_dot([a])", "torch.linalg.vecdot(ints(3, 2), ints(3, 2))", raises=True),
    *rows(
        """
        a @ q, v @ w, a @ v, v @ q, c @ q, c @ v, t(3) @ c, torch.matmul(t(2, 1, 2, 3), c), a.t().matmul(b)
        a.mm(q.t()), torch.bmm(c, c.mT), a.mv(v), v.dot(w), torch.vdot(v, w), v.outer(t(3)), torch.ger(v, w)
        torch.addmm(v, a, q), b.addmm(a, q, beta=2, alpha=-1)
        torch.addmm(t(3, 1), a, q), torch.addmv(t(3), a, v, alpha=2)
        torch.baddbmm(t(3), c, c.mT, beta=3), torch.addbmm(t(3, 3), c, c.mT), torch.addr(q, v, w, beta=2, alpha=3)
        torch.einsum("ij,jk->ik", a, q), torch.tensordot(c, a, 2)
        torch.inner(a, c), torch.cross(t(2, 3), t(1, 3), dim=1)
        """,
        dtypes=(*FLOATS, "int64", "complex64"),
        second=True,
    ),
    *rows(
        """
        e @ a, e.t() @ e, t(0) @ t(0), v.expand(3, 4) @ q
        c[:, ::2] @ q[:, 1:], a[None].expand(2, 3, 4) @ c.mT, t(1, 1) @ t(1, 1)
        b.addmm_(a, q), t(3).addmv_(a, v), t(4, 4).addr_(v, w)
        t(2, 3, 3).baddbmm_(c, c.mT, alpha=0.5), t(3, 3).addbmm_(c, c.mT)
        torch.addmm(given([math.nan] * 4), a, q, beta=0), torch.baddbmm(given(math.inf), c, c.mT, beta=0, alpha=0.5)
        a @= q; a
        torch.tensordot(a, b, ([0], [0])), torch.tensordot(v, w, 0), torch.tensordot(c, c, [[2, 0], [2, 0]]), z.inner(a)
        t(3, 3).cross(t(3, 3)), torch.outer(v, ints(3, 2))
        torch.einsum("ii", q), torch.einsum("ii->i", q), torch.einsum("ij->ji", a)
        torch.einsum("ij->", a), torch.einsum("ba", a)
        torch.einsum("i,i", v, w), torch.einsum("i,j", v, w)
        torch.einsum("ij,ij->ij", a, b), torch.einsum(",i->i", z, v)
        torch.einsum("bij,bkj->bik", c, c)
        torch.einsum("ij,ij->i", a, t(1, 4))
        torch.einsum("...j,jk->...k", c, q), torch.einsum("...ij,...j", c, t(1, 4))
        torch.einsum("i...->i", c), torch.einsum("i...j->...", c)
        torch.einsum("ij,jk,kl,l->i", a, q, q, v), torch.einsum("bi,kij,bj->bk", t(5, 3), c, t(5, 4))
        torch.einsum("iij,jZ", t(2, 2, 4), q)
        torch.einsum("ij,jk", e.t(), e), torch.einsum("ij,jk", t(3, 1), q)
        torch.einsum(a, [0, 1], q, [1, 2], [2, 0]), torch.einsum(c, [..., 0], v, [0])
        torch.einsum("ij->ji", a).zero_(); a
        """,
        second=True,
    ),
    *rows(
        """
        [torch.cdist(c, q, p) for p in (0, 0.5, 1, 2, 3, math.inf)], torch.cdist(a, a), torch.cdist(e, t(2, 3))
        torch.cdist(t(30, 4), c), torch.cdist(a, q, compute_mode="use_mm_for_euclid_dist")
        """,
        dtypes=("float64",),
    ),
    *rows('torch.einsum("b i j, j k -> k b", [c, q])', layout=False),
    *rows(under_autocast, precision="bfloat16"),
    *rows('torch.mm(a, q, out=torch.empty(3, 4)), torch.einsum("ij->i", ints(5, 2, 3, dtype="int32"))', grad=False),
    *rows(
        """
        a @ b
        a @ z
        a @ 2
        v @ t(3)
        c @ t(3, 4, 2)
        a @ q.double()
        mask(2, 2) @ mask(2, 2)
        c.mm(q)
        c.bmm(t(1, 4, 2))
        a.mv(q)
        v.dot(t(3))
        a.outer(v)
        a.inner(t(3))
        torch.addmm(t(3), a, q)
        torch.addmm(v.double(), a, q)
        torch.tensordot(a, q, 2)
        torch.tensordot(a, q, ([0], [0, 1]))
        torch.cross(q, q)
        torch.cdist(a, t(2, 3))
        torch.cdist(a, b, -1)
        torch.cdist(a, b, compute_mode="fast")
        torch.einsum("ij")
        torch.einsum("ij,jk", a)
        torch.einsum("ijk", a)
        torch.einsum("ii", a)
        torch.einsum("ij,jk", a, b)
        torch.einsum("ij->ii", a)
        torch.einsum("ij->k", a)
        torch.einsum("i1", a)
        torch.einsum("...i...", c)
        torch.einsum("ij,jk", a, q.double())
        torch.einsum(a, [0, 52])
        """,
        raises=True,
    ),
]
