"""Lines of code that frit serves itself. `oracle` names their inputs. EXACT ones must give NumPy's very bits."""
# ruff: noqa: E501

CREATION = """
    np.array(a), np.array(f), np.array(f, order="C"), np.array(a, order="F"), np.array(v, ndmin=3)
    np.asarray(a), np.asarray(a, dtype), np.asarray(a, "complex128"), np.asarray(f, order="F"), np.asanyarray(a.T)
    np.asarray(a, order="F", copy=False)
    np.array([v, w]), np.array([[1, 2], [3, 0]], dtype), np.array(1, dtype), np.array([z, z]), np.array([[v], [w]])
    np.array([a, v])
    np.ascontiguousarray(a.T), np.ascontiguousarray(a), np.ascontiguousarray(z), np.asfortranarray(a)
    np.copy(f), f.copy(), f.copy("K"), t[:, ::-1].transpose(1, 0, 2).copy("K"), f.copy("A"), e.copy()
    np.zeros((2, 3), dtype), np.ones(3, dtype), np.ones((2, 3), dtype, "F"), np.zeros((), dtype), np.zeros(0)
    np.empty((2, 3), dtype).shape, np.empty_like(f).strides, np.ndarray((2, 3), dtype).shape
    np.zeros(-1)
    np.zeros(2.0)
    np.zeros(2, order="K")
    np.full((2, 3), 1, dtype), np.full((2, 4), v), np.full(2, 1.5), np.full(2, z), np.full(2, 1.5, dtype)
    np.full(2, 300, dtype)
    np.zeros_like(f), np.ones_like(a.T, int), np.full_like(a, 3), np.zeros_like(f, shape=(2, 2)), np.ones_like(z)
    np.arange(5, dtype=dtype)
    np.arange(5), np.arange(2, 20, 3), np.arange(5, 0, -2), np.arange(0), np.arange(3, 1), np.arange(3.0), np.arange(stop=2)
    np.arange(0.1, 2, 0.3), np.arange(1, 0, -0.1, "float32"), np.arange(0, -1, -0.25), np.arange(0.5, 6, 1.5, int)
    np.arange(0, 1, 0)
    np.linspace(0, 1, 7), np.linspace(-3, 9, 5, False), np.linspace(2, 2, 3), np.linspace(0, 1, 1), np.linspace(0, 1, 0)
    np.linspace(0, 9, 5, dtype=dtype), np.linspace(0, 1, 4, retstep=True)[0], np.linspace(np.float32(0), 1, 9)
    np.eye(3, dtype=dtype), np.eye(2, 4, 1, dtype), np.eye(3, k=-1, order="F"), np.identity(2, dtype), np.eye(0)
    np.eye(2, k=2**63), np.tri(2, 3, 9), np.tri(2, 3, -9), np.triu(a, 9), np.triu(a, -9)
    np.tri(3, 4, 1, dtype), np.tril(a), np.triu(t, 1), np.tril(v), np.triu(a.T, -1)
    np.diag(v), np.diag(v, 1), np.diag(v, -2), np.diag(a), np.diag(a, 1)
    np.diag(t)
    np.meshgrid(v, w[:2]), np.meshgrid(v, w[:2], i, indexing="ij"), np.meshgrid(v, w, sparse=True)
    np.indices((2, 3)), np.indices((2, 3), float, True), np.fromfunction(lambda y, x: y * 3 + x, (2, 3))
    np.mgrid[0:3, 1:5:2], np.mgrid[0:1:5j], np.mgrid[0:1:3j, 0:2], tuple(np.ogrid[0:3, 0:2]), np.ogrid[0:3]
    abs(a.real).astype("float32"), abs(a.real).astype("uint8"), f.astype(bool), a.astype(dtype, copy=False), a.astype(complex, "F")
    a.astype("int8", casting="safe")
    np.astype(a, "complex64")
    np.copyto(a, v), np.copyto(b, a, where=m), np.copyto(t, True), np.copyto(q, q.T)
    np.copyto(a, 1.5)
    np.copyto(v, a)
    a.fill(1), t[:, 1].fill(0), v.fill(z)
"""

SHAPES = """
    a.reshape(4, 3), a.reshape((2, -1)), np.reshape(a, -1), a.T.reshape(12), t[:, ::2].reshape(4, 4), z.reshape(1)
    a.reshape(2, 6, order="F"), f.reshape(6, 4, order="A"), e.reshape(3, 0), np.reshape(a, 12, copy=True), v[:1].reshape(())
    a.reshape(5, -1)
    a.reshape(-1, -1)
    np.reshape(a.T, 12, copy=False)
    a.ravel(), a.T.ravel(), f.ravel("F"), f.ravel("K"), f.ravel("A"), v[::2].ravel(), np.ravel(z), a[::-1].ravel("K")
    a.flatten(), f.flatten("F"), t.transpose(1, 0, 2).flatten("K"), e.flatten()
    a.T, t.transpose(), t.transpose(1, 0, 2), t.transpose((2, 0, 1)), np.transpose(t, [0, -1, 1]), t.mT, z.T
    t.transpose(0, 0, 1)
    t.swapaxes(0, 2), np.swapaxes(a, 0, 1), np.moveaxis(t, 0, -1), np.moveaxis(t, (0, 1), (2, 0)), np.rollaxis(t, 2)
    np.swapaxes(a, 0, 2)
    t[:1, :, 2:3].squeeze(), np.squeeze(t[:1], 0), np.expand_dims(a, 1), np.expand_dims(a.T, (0, -1)), np.squeeze(a)
    a.squeeze(0)
    np.broadcast_to(v, (2, 4)), np.broadcast_to(z, 3), np.broadcast_arrays(a, v, z)
    np.broadcast_to(a, (4, 4))
    np.atleast_1d(z), np.atleast_2d(v), np.atleast_3d(a), np.atleast_2d(a, z)
    np.flip(t), np.flip(t, 1), np.fliplr(a), np.flipud(a), np.rot90(a), np.rot90(t, 3, (1, 2)), np.flip(z), np.flip(e)
    a.diagonal(), np.diagonal(t, 1, 1, 2), a.diagonal(-1), a.diagonal(9)
    np.split(a, 2, 1), np.array_split(v, 3), np.split(v, [1, 3]), np.hsplit(a, 2), np.vsplit(a, 3), np.dsplit(t, 2)
    np.split(v, 3)
    np.lib.stride_tricks.sliding_window_view(a, (2, 2))
    a.view(), a.view("uint8"), a.T.view(f"u{min(a.itemsize, 8)}") if a.itemsize < 16 else 0, a.view("uint8").view(dtype)
    a.T.view("complex128" if a.itemsize < 16 else "uint8")
    np.roll(a, 1), np.roll(t, (1, -2), (0, 2)), np.roll(f, 5, 1), np.roll(v, 0), np.roll(e, 1, 0)
    np.tile(v, 2), np.tile(a, (2, 1, 2)), np.tile(t, 2), np.tile(z, 3), np.tile(a, 0), np.tile(f, 1)
    np.repeat(a, 2), a.repeat(2, 0), np.repeat(a, [1, 0, 3], 0), np.repeat(v, abs(i)), np.repeat(z, 2), np.repeat(a, [2], 1)
    np.repeat(v, i)
    np.repeat(v, [1, 2])
    np.pad(a, 1), np.pad(a, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))), np.pad(f, (1, 2), constant_values=1)
    np.pad(a, 2, "edge"), np.pad(a, (5, 1), "wrap"), np.pad(f, 4, "reflect"), np.pad(v, 6, "symmetric"), np.pad(a, 0, "edge")
    np.pad(a, -1)
    np.concatenate([a, b]), np.concatenate((a, b, a), 1), np.concatenate([f, f], -1), np.concatenate([a, v], None)
    np.concatenate([v, i]), np.concatenate(t), np.concatenate([e, a.T]), np.concatenate([v, w], dtype=complex)
    np.concatenate([a[:1], a[1:]], out=b)
    np.concatenate([a, v])
    np.concatenate([a, q], 1)
    np.concatenate([z, z])
    np.concatenate([v, w], dtype="int8")
    np.stack([a, b]), np.stack([a, b], -1), np.stack([z, z]), np.stack([f, f], 1), np.hstack([v, z]), np.hstack([a, b])
    np.vstack([a, v]), np.dstack([a, b]), np.column_stack([v, w, q]), np.append(a, v), np.append(a, b, 1), np.append(v, 1)
    np.stack([a, v])
"""

INDEXING = """
    a[1], a[-1, 2], a[:, 1], a[::-1, 1::2], t[..., None, 1], a[None], a[...], a[1, 2, ...], z[()], z[...], a[5:], a[2:0:-1]
    a[np.int8(1)], a[np.int64(1), np.uint8(2)], a[np.int64(1) :], a[()]
    a[3]
    a[0, -5]
    a[0, 0, 0]
    a[..., ...]
    a[1.0]
    a[1.0:]
    a[::0]
    a["x"]
    a[i], a[:, i], a[i, i], t[j], t[:, j], t[..., j], t[j, :, j], t[1, :, i], t[:, 1, i], t[:, j, j], f[:, i], f[j], v[j.T]
    a[[0, 2]], a[[0, 1], [1, 2]], a[[]], a[[[0], [2]], [1, 3]], t[None, j, None], t[j, None, j], a[::-1][i], t[0, ..., i]
    a[i[0, ...]], a[i[0, ...], i[1, ...]], v[i[0, ...]], v[i.astype("uint8") % 4], v[range(2)]
    a[m], a[:, k], t[:, m], t[..., k], a[k[:3], 1], a.T[m.T], t[0, m], a[k[:3], i[:2]], a[m & False], v[[True] * 4], f[:, m]
    a[True], a[False], z[True], a[m[0, 0, ...]], a[..., True]
    a[k]
    a[[3]]
    a[i + 1]
    a[:, i - 4]
    e[i]
    a[i, j]
    a[i * 1.0]
    a[1] = v; a[:, 0] = 1; a[2, 3] = 0; t[..., ::-1] = b; z[()] = 1; q[1:] = q[:-1]; w[None] = v; v[1] = z; a
    a[0] = [1, 0, 1, 1]; b[...] = t[:1]; q[:] = q.T; t[0] = i; v[::2] = np.float32(1); a
    a[0, 0] = 2.75; b[0] = 2.75; a
    a[0] = 300; a
    a[0, 0] = -1; a
    a[0] = 1j; a
    a[0] = b; a
    i[0] = j[0]; i
    a[i] = q; b[:, i[:2]] = 1; t[1, j, j] = w[:2]; v[[0, 0, 1]] = w[:3]; q[i, i] = w; f[j, :, j] = w[:3]; a
    a[m] = 0; b[m] = t[0][m]; t[:, m] = 1; q[k] = v; f[..., k] = w[:3]; v[k] = z; n[k[:3], :] = 1; a
    a[m] = q; a
    a[k[:0]] = 1; a[k[:0]], a[m[:, :0]], a[m[:0]], a
    a[m.T[:, :0]]
    a[k] = 1; a
    a[[5]] = 1; a
    a[m] += b[m]; b[i] += v; t[:, 1:] += t[:, :-1]; q += q.T; v[1] += w[0]; a
    np.broadcast_to(v, (2, 4))[0] = 1; v
    a.flags.writeable = False; a[0, 0] = 1; a
    a.flags["W"] = False; a += a; a
    a.take(i), np.take(a, j, 1), np.take(a, 1), np.take(f, [1, 0], 0), np.take(v, i * 3, mode="wrap"), v.take(i * 3, mode="clip")
    np.take(v, i, out=w)
    np.take(v, [4])
    np.take_along_axis(a, abs(j[:, :1] - j[:1, :]).T[:1], 1), np.take_along_axis(a, i[None], 0), np.take_along_axis(a, i, None)
    np.take_along_axis(a, i, 0)
    [x.copy() for x in np.nonzero(n)], t.nonzero()[1].copy(), np.flatnonzero(a), np.argwhere(a), np.argwhere(z), np.where(m)[0].copy(), np.argwhere(e)
    np.nonzero(z)
    np.where(m, a, b), np.where(k, a, 0), np.where(a, 1, 2.5), np.where(m, np.float32(1), v), np.where(m.T, a.T, 1), np.where(z, z, z)
    np.where(m, a, -300)
    np.where(m, a)
    np.bincount(abs(i)), np.bincount(abs(i), minlength=6), np.bincount(i[:0]), np.bincount(k), np.bincount(abs(i), i * 0.5)
    np.bincount(i)
    np.bincount(i * 1.0)
    np.add.at(v, i[:2], w[:2]), np.add.at(a, (i[:2], i[2:]), True), np.add.at(b, m, z)
    a.flat[5], a.T.flat[1:6:2], a.flat[i], list(a.T.flat), len(a.flat), a.flat.copy()
    a.flat[::5] = 1; b.T.flat[1:4] = v[:2]; q.flat = w[:3]; a
"""

PROTOCOLS = """
    a.shape, a.ndim, a.size, a.itemsize, a.nbytes, a.strides, f.strides, a[::-1, ::2].strides, a.dtype == dtype, len(a)
    [getattr(x.flags, name) for x in (a, f, a[:, ::2], v, z) for name in ("c_contiguous", "f_contiguous", "owndata")]
    a.base is None, a[1:][1:].base is a, a.flags["C"], repr(f.flags), a.flatten().base is None
    np.shape(a), np.ndim(a), np.size(a, 1), np.result_type(a, 1) == (a + 1).dtype, np.iscomplexobj(a), np.isfortran(f)
    list(a), list(v), list(reversed(v)), [row[0] for row in t], a[1, 1] in a, 77 in a
    len(z)
    list(z)
    hash(a)
    bool(z), bool(v[:1]), complex(z), z.item(), a.item(5), a.item(1, -1), a.item((0, 1)), a.tolist(), z.tolist(), e.tolist()
    int(z), float(z)
    [0, 1, 2][i[0, ...]], range(5)[z]
    bool(a)
    bool(e)
    float(v)
    a.item()
    a.item(12)
    a.tobytes().hex(), f.tobytes("A").hex(), a[::-1].tobytes("F").hex()
    repr(n), str(n), repr(e), repr(z), str(z), f"{a}", repr(np.zeros((40, 40), dtype))
    f"{z:.2f}"
    f"{a:.2f}"
    c = a[:]; c.shape = (2, -1); c[0, 0] = 1; c
    c = a.T; c.shape = 12; c
    import copy, pickle; copy.copy(f), copy.deepcopy([f, a[::2]]), np.asarray(pickle.loads(pickle.dumps(f)))
    a.real, a.imag, np.real(f), np.imag(f), a.conj(), np.conj(a)
    a.real = 1; a.imag = v.real; a
"""

ARITHMETIC = """
    a + b, a + 1, 1 + a, a + 0.1, a + 1j, a + True, a + np.float32(2), np.int16(2) + a, a + v, a + z, z + z, e + 1, f + f, f + t
    a - b, 1 - a, -a, +a
    a + 200
    a + -1
    a + 2**70
    a + q
    a < b, a <= 1, 0.5 > a, a == b, n != n, a >= v, np.float64(1) < a
    a < 300, a == -1, -200 < a, a * 1 != 2**70, np.greater(a * 1, -(2**70))
    a.real.astype("int64") < abs(b.real).astype("uint64")
    a // b, a % b, a // 2, 7 % a, divmod(a, b), np.divmod(a, 3), np.fmod(a, b)
    a & b, a | 1, 1 ^ a, ~a, a << 2, a >> abs(b)
    a.real * b.real, a.real / b.real, 2 / a.real, a.real * 0.1, np.sqrt(a.real), abs(a.real), a.real**2, a.real**0.5
    a += b; b += 1; t += v; z += z; f += t; q[1:] += q[:-1]; c = v[:]; v += w; a, c
    a *= 1.5; a
    v += a; v
    a //= 2; b %= 3; t **= 2; a
    np.add(a, b, out=a), np.add(b, 1, b) if dtype != bool else 0, np.add(v, w, out=(q,)), np.add(True, False, out=w)
    np.add(a, b, out=v)
    np.add(a, 1.5, out=a)
    np.add(abs(a.real), 1.5, out=a, casting="unsafe")
    np.add(a, b, dtype="complex128"), np.add(f, f, order="C"), np.add(a, b, order="F"), np.add(f, f, order="A")
    np.add(a, b, dtype="float32")
    np.add(a, i, casting="no")
    np.add(a, b, signature=("complex128",) * 3)
    np.add(a, b, out=t, where=m), np.maximum(v, w, out=w, where=[True, False, True, False])
    np.add(a, b, out=a, where=i)
    np.add(a)
    np.add(a, b, nonsense=1)
    np.divmod(a, 2, out=(a, b))
    np.add.outer(v, a), np.equal.outer(v, w)
    np.clip(a.real, 0, 2), a.real.clip(max=1), np.clip(a.real, v.real, 3), np.clip(a.real, -300, 300), np.clip(a.real, 0.5, None)
    np.clip(a, w, v, out=b), np.clip(z, z, z)
    np.isclose(a, b), np.isclose(n, n), np.isclose(n, n, equal_nan=True), np.isclose(a, 1, atol=2), np.isclose(z, z), np.isclose(1, a, 0.5)
    np.allclose(a, a), np.allclose(a, b), np.array_equal(a, a), np.array_equal(n, n), np.array_equal(n, n, True), np.array_equal(a, v)
    np.round(a), a.round(), np.around(z)
"""

FOLDS = """
    a.max(), a.min(0), np.max(t, (0, 2)), np.amin(f, 1, keepdims=True), n.max(1), e.max(1), z.max(), np.max(f, ()), z.min(0)
    a.max(1, initial=1), e.max(0, initial=1), np.min(a, 0, initial=1, where=m), np.max(a, 0, v), np.nanmax(n, 0), np.nanmin(n)
    e.max(0)
    a.max(where=m)
    a.max(2)
    a.max((0, 0))
    a.max(1.0)
    a.max(0, out=q)
    a.any(), a.all(0), np.any(t, (1, 2), keepdims=True), e.all(), e.any(0), np.all(a, 1, where=m), np.any(a, 0, out=k)
    a.argmax(), a.argmin(0), np.argmax(f, -1, keepdims=True), n.argmax(1), n.argmin(), a.T.argmax(), z.argmax(), e.argmax(1), f.argmin(1)
    np.argmax(a, 0, out=i), np.nanargmax(n.real, 1), np.nanargmin(n.real)
    e.argmax(0)
    a.argmax((0, 1))
    np.nanargmax(n[:2, 1:3] * n[0, 1])
    np.count_nonzero(a), np.count_nonzero(t, (0, 1)), np.count_nonzero(n, 1, keepdims=True)
    np.ptp(a), np.ptp(t, 1)
    np.diff(a), np.diff(f, axis=0), np.diff(v, prepend=z, append=w), np.diff(a, 0), np.diff(e, axis=0)
    np.maximum.reduce(a), np.logical_and.reduce(a, 1), np.logical_xor.reduce(a, None), np.minimum.accumulate(a, 1), np.logical_or.accumulate(v)
    np.bitwise_or.reduce(a), np.bitwise_and.reduce(a, 1), np.bitwise_xor.accumulate(a)
"""

# Equal to NumPy bit for bit under FRIT_JIT=never, half types aside. Kernels may add in another order.
SUMS = """
    a.sum(), a.sum(0), np.sum(t, (0, 2)), f.sum(1, keepdims=True), f.sum(-1), e.sum(0), z.sum(), n.sum(1), a.sum(()), a.T.sum()
    a.sum(dtype=complex), abs(a.real).sum(0, "float32"), a.sum(0, dtype), np.sum(a, 0, out=v), np.add.reduce(t), e.sum(initial=1)
    a.prod(1), v.prod(), e.prod(0), np.multiply.reduce(a), np.nansum(n[:, :3], 1), np.nanprod(n[:2, :3], 0)
    a.mean(), a.mean(0), np.mean(f, (0, 2), keepdims=True), z.mean(), a.mean(1, "complex128"), np.average(t, 1), n.real.mean(1)
    a.real.var(), a.real.std(0), np.var(f.real, (0, 2), ddof=1), np.std(t.real, 1, keepdims=True, correction=1), z.real.var()
    a.cumsum(), a.cumsum(0), np.cumsum(f, 1), z.cumsum(), e.cumsum(0), a.cumsum(1, complex), np.cumsum(a, 1, out=b), np.add.accumulate(a)
    np.nancumsum(n[:, :3], 1), np.trace(a), t.trace(1, 1, 2), np.diff(a, 2)
"""

ROUNDED = """
    a * b, a / b, 2 / a, abs(a), a**2, a**0.5, np.angle(a), np.angle(a, True)
    a**3, a**1.5, abs(a) ** -1.5, np.power(a, 4), a ** np.float32(2), 2 ** abs(a), abs(a) ** abs(b), np.float_power(a, 2), z**3
    a**-1, a**-2
    a ** (i - 1)
    a **= 3; b **= 0.5; a
    np.round(a, 1), np.round(a * 9, -1), np.round(a, 2, b)
    np.nan_to_num(n), np.nan_to_num(n, nan=1, posinf=2, neginf=3), np.nan_to_num(z), np.nan_to_num(n, False)
    a.sum(1, initial=1), np.sum(a, 0, where=m), np.prod(a, 0, initial=2, where=k), a.mean(1, where=k), np.var(a, 1, where=k)
    a.var(), a.std(0), a.cumprod(1), np.nancumprod(n[:2, :3], 1), np.var(a, 0, mean=a.mean(0, keepdims=True))
    np.nanmean(n[:2, :3], 1), np.nanvar(n[:2, :3]), np.nanstd(n[:2, :3], 0, ddof=1), np.mean(a, 0, out=(v + 1j).astype("complex128"))
    np.average(a, weights=m), np.average(a, 1, i + 2), np.average(t, (2, 1), m.T + 1, True), np.average(a, 0, returned=True)
    np.average(a, weights=i)
    np.average(a, 1, i * 0)
    np.linalg.norm(v), np.linalg.norm(t), np.linalg.norm(a, "fro"), np.linalg.norm(t, axis=1, keepdims=True), np.linalg.norm(e)
    [np.linalg.norm(a, order, 1) for order in (0, 1, 2, 3, np.inf, -np.inf)], [np.linalg.norm(a, order) for order in (1, -1, np.inf)]
    np.linalg.norm(v, "fro")
    np.linalg.norm(t, 1)
    a @ q, a @ v, v @ q, v @ w, t @ q, t @ t.mT, v @ t.mT, a.T @ b, e @ a, e.T @ e, a[::-1, ::2] @ q[::2], a @ i, np.matmul(a, q, out=b)
    a @= q; a
    a @ b
    a @ z
    a.dot(q), np.dot(v, w), np.dot(t, v), np.dot(t, t.mT), np.dot(a, 2), np.dot(z, z), np.dot(v, q, w), np.vdot(a, b)
    np.inner(v, w), np.inner(t, a), np.outer(a, v), np.tensordot(t, a), np.tensordot(t, t, ([0, 2], [0, 2])), np.tensordot(v, w, 0)
    np.dot(a, b)
    np.tensordot(t, a, 1)
"""

EXACT = CREATION + SHAPES + INDEXING + PROTOCOLS + ARITHMETIC + FOLDS
