"""Linear algebra, Fourier transforms, contractions and polynomials.

Vectors that are only defined up to a sign are compared by magnitude or through a product. What NumPy raises for a
matrix that cannot be factorised, and CuPy does not, is in `test_algebra.py`.
"""

# ruff: noqa: E501

_FIVE = "np.eye(4, dtype=dtype) * np.asarray(40).astype(dtype)"
# `r` is a regular matrix, `p` a positive definite one, and `u` and `h` are stacks of those.
_SETUPS = {
    "r": f"r = q + {_FIVE} if dtype != bool else np.tril(q) | np.eye(4, dtype=bool)",
    "p": f"p = np.tril(q, -1) + np.tril(q, -1).conj().T + {_FIVE} if dtype != bool else np.eye(4, dtype=bool)",
    "u": "u = np.stack([r, r.T, r[::-1]])",
    "h": "h = np.stack([p, p[::-1, ::-1]])",
}


def _after(names, text):
    setup = "; ".join(_SETUPS[name] for name in names)
    return "".join(f"{setup}; L = np.linalg; {line.strip()}\n" for line in text.strip().splitlines())


EXACT = """
    np.einsum("ij->ji", a), np.einsum("ii->i", q), np.einsum("...j", t), np.einsum(t, [2, 0, 1]), np.einsum("Ba", a), np.einsum("", z)
    np.einsum("ij,jk", a, a), np.einsum("i", a), np.einsum("...j->j", a), np.einsum("ij->ik", a), np.einsum("i,i", v), np.einsum(v, [60])
    np.linalg.diagonal(t), np.linalg.diagonal(a, offset=1), np.linalg.matrix_transpose(t), np.linalg.matrix_transpose(v), np.linalg.outer(a, v)
    np.fft.fftshift(a), np.fft.ifftshift(a), np.fft.fftshift(t, 1), np.fft.ifftshift(f, (0, -2)), np.fft.fftshift(e), np.fft.fftshift(n[::-1])
    np.fft.fftfreq(5), np.fft.fftfreq(8, 0.1), np.fft.rfftfreq(5, 2), np.fft.rfftfreq(8), np.fft.fftfreq(1), np.fft.fftfreq(2.0), np.fft.fftfreq(0)
    np.fft.fft(z), np.fft.fft(e, axis=0), np.fft.fft(v, 0), np.fft.fft(v, norm="none"), np.fft.fftn(a, (2,), (0, 1)), np.fft.irfft(v[:1]), np.fft.fft2(v)
    np.linalg.inv(a), np.linalg.det(v), np.linalg.solve(q, a), np.linalg.qr(q, "none"), np.linalg.eigh(q, "X"), np.linalg.svd(v), np.linalg.cond(e)
    np.linalg.lstsq(a, v), np.linalg.matrix_power(a, 2), np.linalg.matrix_power(q, 0.5), np.linalg.tensorinv(t, 0), np.linalg.norm(a, 3), np.linalg.multi_dot([a])
    np.convolve(a, v), np.convolve(v, v[:0]), np.correlate(v, w, "none"), np.cov(t), np.cov(a, ddof=0.5), np.cross(a, b), np.vecdot(a, a.T), np.vecdot(z, v)
    np.polyadd(v, w[:2]), np.polysub(v[:1], w), np.polyadd(a, b), np.polysub(z, v), np.polyfit(v, a, 1), np.polyfit(v, w, -1), np.poly(a), np.roots(a)
    c = v.copy(); c[2:] = 0; P = np.polynomial.polyutils; np.polynomial.polyutils.trimseq(c), P.trimseq(v[:0]), P.trimseq(c[2:])
    np.polynomial.polyutils.as_series([v, w[:2]]), np.polynomial.polyutils.as_series(a, False), np.polynomial.polyutils.trimcoef(v, 2), np.polynomial.polyutils.trimcoef(v, -1)
"""

ROUNDED = """
    np.einsum("ij,jk", a, q), np.einsum("ij,ij->i", a, b), np.einsum("i,i", v, w), np.einsum("ii", q), np.einsum("ijk->j", t), np.einsum("i,j", v, w)
    np.einsum("...j,j", t, v), np.einsum("bij,bkj->bik", t, t), np.einsum("ij,ij", a[:1], b), np.einsum(a, [0, 1], v, [1], [0]), np.einsum("ij,jk", e, a)
    np.einsum("ij,kj->ki", a, b, order="C"), np.einsum("ij,jk", a, q, order="F"), np.einsum("ij,jk", a, q, out=b), np.einsum("ij,j", n.real, v.real), np.einsum(",i", z, v)
    np.einsum("i,i", v, w, dtype="complex128"), np.einsum("i,i", v, w, dtype="int8"), np.einsum("ij,j", a, i), np.einsum("ji,jk", e, e), np.einsum("ij->", a[::-1, ::2])
    np.kron(a, b), np.kron(v, a), np.kron(t, w), np.kron(z, v), np.kron(e, a), np.kron(a.T, i), np.kron(n, v[::-2])
    np.cross(v[:3], w[1:]), np.cross(a[:, :3], w[1:]), np.cross(a, b, axis=0), np.cross(t, a.T, 1, 1, 0), np.cross(e, v[:3]), np.linalg.cross(a, b, axis=0)
    np.vecdot(a, b), np.vecdot(v, w), np.vecdot(t, v), np.vecdot(a, b, axis=0, keepdims=True), np.vecdot(e, e, axis=0), np.vecdot(q, v, out=w), np.linalg.vecdot(a, i)
    np.linalg.matmul(a, q), np.matmul(a, q, dtype="complex128"), np.linalg.outer(v, w), np.linalg.tensordot(t, a), np.linalg.trace(t, offset=1)
    [np.convolve(v, taps, mode) for mode in ("full", "same", "valid") for taps in (w, w[:3], w[::-2], a.ravel())], np.convolve(z, v), np.convolve(v, i)
    [np.correlate(v, taps, mode) for mode in ("full", "same", "valid") for taps in (w, w[:3], w[::-2], a.ravel(), a.ravel()[:5])], np.correlate(v[:3], w, "same")
    np.convolve(a.ravel().real, n[0].real), np.convolve(n.ravel().real, v.real)
    np.polyval(v, a), np.polyval(v, 2), np.polyval([1, 2.5], a), np.polyval(a, v), np.polyval(v[:0], w), np.polyval(v, e), np.polymul(v, w[:3]), np.polymul(z, v)
    np.polynomial.polynomial.polyval(a, v), np.polynomial.polynomial.polyval(v, a), np.polynomial.polynomial.polyval(v, a, False), np.polynomial.polynomial.polyval(2, v)
    np.polynomial.polynomial.polyvalfromroots(a, v), np.polynomial.polynomial.polyvalfromroots(v, a, False), np.polynomial.polynomial.polyvander(a, 3), np.polynomial.polynomial.polycompanion(v)
    np.poly(v), np.poly(v[:0]), np.poly(np.concatenate([v[:1], v[:1].conj()]))
    p = np.poly1d(v); s = np.poly1d(w[:2]); [np.asarray(each.coeffs) for each in (p + s, s - p, p * s, p * 2, p / 2, s**2, -p, p(s), p.deriv(), p.integ(2, 1))], p(a), p.order
    np.fft.fft(v), np.fft.ifft(a), np.fft.fft(a, axis=0), np.fft.fft(t, 5, 1), np.fft.ifft(f, 2, norm="ortho"), np.fft.fft(a[::-1, ::2], norm="forward"), np.fft.fft(e), np.fft.fft(v, 1)
    np.fft.rfft(v), np.fft.rfft(a, axis=0), np.fft.rfft(t, 7, 1, "ortho"), np.fft.rfft(v[1:]), np.fft.rfft(f), np.fft.rfft(e), np.fft.ihfft(a), np.fft.ihfft(v, 1, norm="forward")
    np.fft.irfft(v), np.fft.irfft(a, axis=0), np.fft.irfft(t, 7, 1, "ortho"), np.fft.irfft(f, 3), np.fft.irfft(e), np.fft.irfft(v, 1), np.fft.hfft(a), np.fft.hfft(v, 9, norm="forward")
    np.fft.fft2(t), np.fft.ifft2(a, (2, 6)), np.fft.fftn(t), np.fft.ifftn(f, axes=(2, 0), norm="ortho"), np.fft.fftn(t.reshape(2, 3, 2, 2)), np.fft.fftn(a, axes=(0, 0)), np.fft.fftn(a, axes=())
    np.fft.rfft2(t), np.fft.rfftn(t), np.fft.rfftn(t, (3, -1), (2, 0)), np.fft.rfft2(a.T), np.fft.rfftn(t.reshape(2, 3, 2, 2)), np.fft.rfft2(t, axes=(0, 1))
    np.fft.irfft2(t), np.fft.irfftn(t), np.fft.irfftn(t, (3, 5), (2, 0)), np.fft.irfft2(a.T), np.fft.irfftn(t.reshape(2, 3, 2, 2)), np.fft.irfft2(t, axes=(0, 1))
    np.fft.fft(a, out=np.zeros((3, 4), "complex64")), np.fft.irfft(a[:, :3], out=b), np.fft.fft(a, out=np.zeros(3, complex)), np.isfinite(np.fft.fft(n)).all(1)
    np.cov(a), np.cov(v), np.cov(v, w), np.cov(a, b, rowvar=False), np.cov(a, bias=True), np.cov(a[::-1], ddof=2), np.cov(e), np.cov(a, dtype="complex64").astype("complex64")
    np.cov(a, fweights=i + 1), np.cov(a, aweights=abs(w) + 1), np.cov(a, None, True, True, None, i + 1, k), np.cov(a, fweights=i), np.cov(a, aweights=i[:2] + 1)
    np.corrcoef(a), np.corrcoef(v), np.corrcoef(v, w), np.corrcoef(a, b, rowvar=False), np.corrcoef(n.real)
    np.linalg.vector_norm(t), np.linalg.vector_norm(t, axis=(0, 2), ord=1, keepdims=True), np.linalg.vector_norm(a, ord=np.inf), np.linalg.matrix_norm(t), np.linalg.matrix_norm(t, ord=-1, keepdims=True)
"""

_FACTORED = """
    np.linalg.solve(q[:0, :0], v[:0]), np.linalg.inv(t[:0, :, :3]), np.linalg.det(t[:, :0, :0]), np.linalg.slogdet(q[:0, :0]), np.linalg.cholesky(q[:0, :0]), np.linalg.eigh(q[:0, :0])
    np.linalg.svd(e), np.linalg.svd(e.T, False), np.linalg.qr(e), np.linalg.qr(e.T, "complete"), np.linalg.pinv(e), np.linalg.lstsq(e, v[:0]), np.linalg.eigvals(q[:0, :0]).size
    np.linalg.svdvals(a), np.linalg.svd(t, compute_uv=False), np.linalg.svdvals(f.mT), +np.linalg.svd(q, hermitian=True, compute_uv=False), np.linalg.eigvalsh(q), np.linalg.eigvalsh(t[..., :3], "U")
    [(u * s[..., None, :]) @ vh for u, s, vh in (np.linalg.svd(x, False) for x in (a, a.T, t, t.mT, q))], [each.shape for x in (a, t, t.mT) for each in np.linalg.svd(x)]
    [abs(each) for x in (a, t.mT) for each in np.linalg.svd(x + np.arange(x.size).reshape(x.shape).astype(dtype) ** 2 / 9, False)]
    u, s, vh = np.linalg.svd(q, hermitian=True); (u * s) @ vh
    [(x * y[..., None, :]) @ x.conj().mT for y, x in (np.linalg.eigh(q), np.linalg.eigh(q.T, "U"), np.linalg.eigh(t[..., 1:]))]
    [x @ y for x, y in (np.linalg.qr(a), np.linalg.qr(a.T), np.linalg.qr(t.mT), np.linalg.qr(a.T, "complete"))], [each.shape for each in np.linalg.qr(t.mT, "complete")]
    np.linalg.norm(a, 2), np.linalg.norm(t, "nuc", (2, 0), True), np.linalg.matrix_norm(t, ord=-2), np.linalg.matrix_rank(a), np.linalg.matrix_rank(t, 2.5), np.linalg.matrix_rank(v)
    np.linalg.matrix_rank(np.concatenate([a, a]).T), np.linalg.matrix_rank(q, hermitian=True), np.linalg.matrix_rank(t, rtol=v[:2].real * 0 + 0.3)
    np.linalg.matrix_power(q, 0), np.linalg.matrix_power(q, 1), np.linalg.matrix_power(t[..., 1:], 3), np.linalg.multi_dot([a, q, v]), np.linalg.multi_dot([v, q, b.T, a]), np.linalg.multi_dot([a, q])
    np.einsum("ij,jk,kl->il", a, q, q, order="C"), np.einsum("i,ij,j", v, q, w), np.einsum("i,ij,j->j", v, q, w, optimize=True), np.einsum("ea,fb,ab,gb->efg", a, b, q, a, order="C")
    np.matvec(t, v), np.vecmat(v, t.mT), np.matvec(q, v, out=w), np.matvec(v, v)
"""
_FACTORED += _after(
    "ru",
    """
    np.linalg.solve(r, v), L.solve(r, a.T), L.solve(u, v), L.solve(u, q), L.solve(r.T, t.mT), L.solve(r, i)
    np.linalg.inv(r), L.inv(u), L.inv(r[::2, ::2]), L.matrix_power(r, -2), np.linalg.tensorinv(r.reshape(2, 2, 4)), np.linalg.tensorsolve(r.reshape(2, 4, 2), v, (0, 2))
    np.linalg.det(r), L.det(u), np.linalg.slogdet(r[::-1]), L.slogdet(u), L.det(r[[1, 0, 2, 3]]), L.det(r * 0), L.slogdet(r * 0)
    np.linalg.qr(r), L.qr(u[:2, :, :3]), L.qr(r[:3], "r"), L.qr(r[:, :2], "raw")
    np.linalg.pinv(r[:3]), L.pinv(u[..., :2]), L.pinv(np.concatenate([r[:2], r[:2]]), 1e-4), L.pinv(r / 2, hermitian=True, rtol=None)
    np.linalg.lstsq(r[:, :2], v), L.lstsq(r[:3], a), L.lstsq(r[:, [0, 1, 1]], q, 1e-4)
    np.linalg.cond(r), L.cond(u, -2), L.cond(r, 1), L.cond(u, "fro"), L.cond(r * 0, np.inf), L.cond(r[:3])
    """,
)
_FACTORED += _after(
    "ph", "np.linalg.cholesky(p), L.cholesky(h), L.cholesky(np.tril(p)), L.cholesky(np.triu(h), upper=True)"
)
_FACTORED += """
    x = q + np.diag(np.arange(4) * 9).astype(dtype); w = np.linalg.eigvals(x); w, y = np.linalg.eig(x); [each.astype(w.dtype.char.upper()) for each in (w.sum(), (w * w).sum(), (x @ y - y * w) / 30, (y * y.conj()).sum(0))]
    np.polyfit(np.arange(4).astype(dtype) - 1.5, w, 2), np.polyfit(np.arange(4.0), a.T, 1, w=i + 2.0, cov=True), np.polyfit(np.arange(4.0), v, 1, full=True)
    c = np.concatenate([v[:1] * 0, v, v[:1] * 0]); x = np.roots(c); x.sum(), (x * x).sum(), x.shape, np.roots(v * 0), np.roots(c[-2:]), np.poly(q[:2, :2])
"""
WITHIN = {256: _FACTORED}

# NumPy does not know that bfloat16 is a float.
SKIPPED = {
    r"einsum|convolve|correlate|cov|corrcoef|poly|roots|vec|matrix_power|multi_dot|cross|kron|matmul": ["bfloat16"],
    r"fft\.[ihr]*fft[2n]?\(|linalg": ["bfloat16"],
    r"\.qr\(r\)": ["bool"],  # A column that is already reduced may get either sign.
    r"fft\.i.*fft|ortho|norm\(a, 2|nuc|ord=-2": ["float16"],  # NumPy's scale is a float16, and its SVD refuses them.
}
NOT_SMOOTH = r"roots|trim|as_series|r \* 0|poly1d"
REFUSED = r"\.eig\(|np\.poly\(q|\.qr\((a|e)|.raw.|svd\(e"
NUMPY_ONLY = r"matvec|vecmat|multi_dot"
