"""Padding, choosing and putting, index helpers, calculus, windows, bits, and the ufuncs' methods."""
# ruff: noqa: E501

BUILDING = """
    np.pad(a, 1, "maximum"), np.pad(f, (2, 1), "minimum", stat_length=2), np.pad(n.real, ((0, 1), (2, 0)), "maximum", stat_length=((1, 2), (3, 9)))
    np.pad(a, 1, "empty")[1:-1, 1:-1], np.pad(e, ((0, 0), (1, 1)), "mean"), np.pad(a[:1], 2, "reflect"), np.pad(a[:1], 2, "symmetric", reflect_type="odd")
    np.pad(a, 2, "reflect", reflect_type="even"), np.pad(a, (3, 2), "symmetric"), np.pad(v, 3, "wrap"), np.pad(v, 1, constant_values=z), np.pad(z, 1, "edge")
    np.pad(v, 2, lambda line, widths, axis, options: line[: widths[0]].fill(options["x"]), x=1), np.pad(a, 1, lambda line, *rest: line[:1].fill(line[1]))
    np.pad(e, 1, "edge")
    np.pad(a, 1, "maximum", stat_length=0)
    np.pad(a, 1, "edge", stat_length=1)
    np.pad(a, 1, "nonsense")
    np.pad(a, 1.5)
    np.r_[v, 1, w], np.r_[a, b], np.r_["1", a, b], np.r_["0,2", v, w], np.r_["1,2,0", v, w], np.r_[v, 0:3], np.r_[0:1:3j, z], np.r_[v, 1.5], np.r_[v], np.r_[[1, 0], v]
    np.c_[v, w], np.c_[a, v[:3]], np.c_[0:4, v], np.c_[z, 1], np.c_[t, t], np.r_["0,3,1", v, w], np.r_[0:3, 5], np.r_[v, np.float32(1)]
    np.r_[v, "0"]
    np.r_[a, v]
    np.block([[a, b], [a, b]]), np.block([v, 1, w]), np.block([[a], [v]]), np.block([[[v]], [[w]]]), np.block(a), np.block([z, z])
    np.block([[a], b])
    np.block([(a, b)])
    np.resize(a, (2, 9)).copy(), np.resize(f, 5).copy(), np.resize(e, (2, 2)), np.resize(z, 3).copy(), np.resize(a, (0, 2))
    np.resize(a, -1)
    np.row_stack([a, v]), np.concat([a, b]), np.concatenate([v, 1], None), np.permute_dims(t, (1, 0, 2)), np.matrix_transpose(t), np.unstack(a), np.unstack(v), np.unstack(t, axis=-1), np.amax(a, 0), np.argmin(n, 1)
    np.diagflat(a[:2, :2]), np.diagflat(v, -1), np.diagflat(z, 1), np.diagflat(e)
    np.require(f, requirements="C"), np.require(a, dtype, ["C_CONTIGUOUS", "W"]), np.require(a[1:], requirements="O"), np.require(a, complex, "F"), np.require(np.broadcast_to(v, (2, 4)), None, "CW")
    np.require(a, requirements="CF")
    np.asarray_chkfinite(a), np.asarray_chkfinite(n), np.asarray_chkfinite(f, order="C"), np.asarray_chkfinite(e)
    np.lib.stride_tricks.as_strided(v[1:], (2, 2), v.strides * 2), np.lib.stride_tricks.as_strided(a.T), np.lib.stride_tricks.as_strided(a, (2,), writeable=False)
    np.shares_memory(a, a[1:]), np.shares_memory(a[:, ::2], a[:, 1::2]), np.may_share_memory(a[:, ::2], a[:, 1::2]), np.may_share_memory(a, b), np.may_share_memory(v[:2], v[2:])
    c = np.broadcast(a, v, 1); c.shape, c.size, c.nd, c.numiter, list(c)[5][:2], c.index, np.broadcast(c, t).shape, isinstance(c, np.broadcast)
    np.broadcast(a, q)
    isinstance(a.flat, np.flatiter), isinstance(a, np.flatiter), isinstance(np.add, np.ufunc), a[np.s_[1:, ::2]], a[np.index_exp[1]], a[np.newaxis]
"""

CHOOSING = """
    np.choose(abs(i), [v, w, 1]), np.choose(m, (a, v)), abs(i).choose(a), np.choose(i * 3, a, mode="wrap"), np.choose(i * 3, [a, b], mode="clip"), np.choose(m.T, [a.T, b.T])
    np.choose(abs(i), [v, w, z] * 6), np.choose(i[1], [z, z]), np.choose(k, [v, w], out=w), np.choose(abs(i)[:, None], v), np.choose(i[:0, None], [e, e]), np.choose(m, [n, a])
    np.choose(i, [v, w, v])
    np.choose(i * 1.0, [v, w, v])
    np.choose(k, [v, a.T])
    np.select([m, k], [a, v]), np.select([m, ~m], [n, True], z), np.select([k], [1.5], v), np.select([m.T], [a.T]), np.select([e == 0], [e]), np.select([z == 0], [z])
    np.select([m], [a, b])
    np.select([i], [v])
    np.piecewise(a, [m, ~m], [lambda x: x + x, 1]), np.piecewise(v, k, [1, lambda x: x + x]), np.piecewise(a, [m], [lambda x, y: x + y], True), np.piecewise(n, [m], [np.conj]), np.piecewise(z, True, [1])
    np.piecewise(a, [m], [1, 2, 3])
    np.put(a, [0, -1, 5], v[:2]), np.put(a.T, i, w), np.put(v, i * 3, w, "wrap"), np.put(f, i * 30, 1, mode="clip"), q[1:].put(j, z), np.put(v, [], []), np.put(v, 1, [1, 0]), np.put(z, 0, 1)
    np.put(v, [4], 1); v
    np.put(a.T, [-13], 1); a
    np.put(e, 0, 1)
    np.put(v, i * 1.0, 1)
    np.putmask(a, m, b), np.putmask(a.T, m, v[:3]), np.putmask(v, k, 1), np.putmask(n, n != n, z), np.putmask(v, i, [1, 0]), np.putmask(a[1:], m[1:], a[:2] * 1), np.putmask(e, e, 1)
    np.putmask(a, k, 1)
    np.putmask(v, k, i * 0.5)
    np.put_along_axis(a, i[None], v, 0), np.put_along_axis(a.T, i[:, None], 1, -1), np.put_along_axis(a, i[1:], z, None), np.put_along_axis(t, j[:, None], n[:, :2], 2)
    np.put_along_axis(a, i, 1, 0)
    np.put_along_axis(a, i[None] + 1, 1, 0); a
    np.fill_diagonal(a, 1), np.fill_diagonal(q.T, v), np.fill_diagonal(q, w[:3]), np.fill_diagonal(t.reshape(8, 3), v, True), np.fill_diagonal(t[:, :2, :2], z), np.fill_diagonal(e, 1), np.fill_diagonal(a.T, [1, 0])
    np.fill_diagonal(v, 1)
    np.fill_diagonal(t, 1)
    np.apply_along_axis(lambda x: x[::-1], 1, t), np.apply_along_axis(lambda x, y: x[y], 0, n, 1), np.apply_along_axis(np.diag, -1, a), np.apply_along_axis(np.max, 0, v)
    np.apply_along_axis(np.max, 1, e)
    np.apply_over_axes(np.max, t, [0, -1]), np.apply_over_axes(np.flip, n, 1)
    np.apply_over_axes(lambda x, axis: x.ravel(), t, 0)
    np.vectorize(lambda x, y: x if x > y else y, [dtype])(a.real, v.real), np.vectorize(lambda x: (x, x != 0), [dtype, bool])(n), np.vectorize(lambda x: 1, "i")(e)
"""

INDICES = """
    [x.copy() for x in np.unravel_index(abs(i) * 5, (3, 4))], [x.copy() for x in np.unravel_index(abs(j).T, (2, 1, 3), "F")], np.unravel_index(a.argmax(), a.shape), np.unravel_index(i[:0], 3), np.unravel_index(7, (3, 4))
    np.unravel_index(i, (3, 4))[0]
    np.unravel_index(i * 1.0, (3, 4))
    np.ravel_multi_index((abs(i), k), (3, 4)), np.ravel_multi_index(j, (2, 3), "wrap", "F"), np.ravel_multi_index((i, 7), (2, 3), ("wrap", "clip")), np.ravel_multi_index(abs(i), (3, 3, 3, 3)), np.ravel_multi_index((i[:0],), 3)
    np.ravel_multi_index((i, i), (3, 4))
    np.ravel_multi_index((i,), (3, 4))
    np.ix_(i, [0, 1]), a[np.ix_(i, k)], np.ix_(v[::2], [], i)
    np.ix_(j)
    np.diag_indices(3), np.diag_indices(0, 3), np.diag_indices_from(q), q[np.diag_indices(4)]
    np.diag_indices_from(a)
    np.tril_indices(4), np.tril_indices(3, -1, 5), np.triu_indices(4, 1), np.triu_indices(5, -2, 2), np.tril_indices(0), np.triu_indices(2, 5), np.tril_indices_from(a, 1), np.triu_indices_from(a.T)
    np.tril_indices_from(t)
    [x.copy() for x in np.mask_indices(3, np.triu, 1)], q[np.mask_indices(4, np.tril)]
"""

BITS = """
    np.packbits(a), np.packbits(t, 1), np.packbits(f, -1, "little"), np.packbits(e, 0), np.packbits(z), np.packbits(np.tile(m, 5)[:, ::-1], 1)
    np.packbits(m, bitorder="nonsense")
    np.unpackbits(a), np.unpackbits(t, 1, 5), np.unpackbits(f, 0, -3, "little"), np.unpackbits(v[::2], count=20), np.unpackbits(e, 1), np.unpackbits(z)
    np.unpackbits(v, count=-33)
    a.byteswap().tobytes().hex(), f.byteswap().strides, t[:, ::2].byteswap(True).byteswap(True), z.byteswap().byteswap()
    a.getfield("uint8", a.itemsize - 1), a.T.getfield(a.real.dtype), a.setfield(0, "uint8"), a.conj(b)
    a.getfield("uint8", a.itemsize)
    np.frexp(n), np.modf(n), np.modf(f), np.ldexp(n, i), np.ldexp(a, -3), np.spacing(n), np.bitwise_count(a), np.frexp(z), np.frexp(e)
    np.modf(a, out=(a, b)), np.frexp(v, w, i), np.ldexp(a, j[0, 1], out=b, where=m)
    np.fix(n), np.fix(a, b), np.fix(z), np.isposinf(n), np.isneginf(n.T), np.isposinf(n, m), np.isneginf(z), np.isneginf(e)
    np.iscomplex(n), np.isreal(n), np.iscomplex(z), np.isreal(z), np.isreal(a.T), np.isrealobj(a), np.real_if_close(n), np.real_if_close(a.real + 1e-20j).copy(), np.real_if_close(a, 1e30)
    np.array_equiv(a, a), np.array_equiv(np.tile(v, (2, 1)), v), np.array_equiv(a, v), np.array_equiv(a, q), np.array_equiv(n, n), np.array_equiv(e, 1)
    np.clip(a.real, 0, 2, dtype="float64"), np.clip(a.real, 0, 2, out=b, where=m), a.real.clip(0.5, 2.5, b, casting="unsafe"), np.clip(f.real, None, 2, order="C")
"""

METHODS = """
    np.subtract.reduce(i), np.subtract.reduce(j, 1), np.subtract.accumulate(j, 1), np.floor_divide.reduce(i, initial=9), np.subtract.reduce(j, 0, where=k[:2], initial=1), np.subtract.reduce(i, keepdims=True)
    np.gcd.reduce(a), np.gcd.reduce(a[:1]), np.lcm.reduce(t, 1), np.gcd.accumulate(a, 1), np.lcm.accumulate(f), np.left_shift.reduce(abs(a), 1), np.equal.reduce(m), np.less.accumulate(m, 1)
    np.copysign.reduce(n), np.heaviside.accumulate(a), np.nextafter.reduce(v), np.fmod.reduce(f, 1), np.copysign.reduce(e, 1), np.copysign.reduce(a, out=v), np.copysign.accumulate(e), np.copysign.reduce(z)
    np.subtract.reduce(a, None)
    np.subtract.reduce(e)
    np.subtract.reduce(a, where=m)
    np.power.reduce(i), np.power.accumulate(i), np.power.reduceat(i, [0, 2]), np.power.reduceat(i, [0, 3]), np.power.accumulate(i[2:])
    np.negative.reduce(a)
    np.divmod.accumulate(a)
    np.sin.outer(v, w)
    np.maximum.reduceat(n.real, [0, 2, 1, 1], 1), np.minimum.reduceat(f, abs(j[0])).copy(), np.logical_or.reduceat(a, [1]), np.add.reduceat(i, abs(i)), np.subtract.reduceat(i, [0, 3]), np.maximum.reduceat(v, []), np.maximum.reduceat(v, abs(i), out=w)
    np.add.reduceat(v, [4])
    np.add.reduceat(v, i)
    np.add.reduceat(v, j)
    np.maximum.at(v, i, w), np.minimum.at(a, (i, i), z), np.bitwise_xor.at(a, i, v), np.negative.at(v, i), np.add.at(a, np.s_[1:], v), np.add.at(v, 1, True), np.logical_and.at(a, m, False), np.fmax.at(a.T, i, n[0, :3]), np.maximum.at(v, [], 1)
    np.subtract.at(i, [0, 0, 1], [1, 2, 3]), np.add.at(i, [0, 0], 1.5), np.power.at(i, [0, 0], 2), np.floor_divide.at(i, [2, 2], -2)
    np.maximum.at(v, [4], 1); v
    np.maximum.at(v, i)
    np.negative.at(v, i, 1)
    np.ldexp.outer(v, i), np.divmod.outer(v, w), np.maximum.accumulate(a, (1,)), a.max(0, initial=z)
"""

EXACT = BUILDING + CHOOSING + INDICES + BITS + METHODS

SUMS = """
    np.cumulative_sum(v), np.cumulative_sum(f, axis=1, include_initial=True).copy(), np.cumulative_sum(z), np.cumulative_sum(e, axis=0, include_initial=True), np.cumulative_sum(v, out=w), np.cumulative_sum(n[:, :3], axis=-1, dtype=complex)
    np.cumulative_sum(a)
"""

ROUNDED = """
    np.cumulative_prod(v, include_initial=True), np.cumulative_prod(a, axis=0), np.cumprod(f, 0), np.cumulative_prod(v, out=w)
    np.pad(a, 2, "mean"), np.pad(f, 1, "mean", stat_length=(1, 2)), np.pad(a.real, (1, 2), "median"), np.pad(v.real, 1, "median", stat_length=3)
    np.pad(a, 3, "linear_ramp"), np.pad(f, (1, 2), "linear_ramp", end_values=(1, 5)), np.pad(v, (0, 4), "linear_ramp", end_values=1.5)
    np.pad(a, 2, "reflect", reflect_type="odd"), np.pad(v, (9, 13), "reflect", reflect_type="odd"), np.pad(v, (11, 2), "symmetric", reflect_type="odd")
    np.linspace(v, w, 5), np.linspace(0, a, 3, False, axis=-1), np.linspace(z, 2, 4, retstep=True), np.linspace(v, [1, 2, 3, 4], 1), np.linspace(v, v, 3, dtype=dtype), np.linspace(e, 1, 2), np.linspace(v, 1, 0)
    np.linspace(v, a.T)
    np.logspace(0, 2, 5), np.logspace(v / 4, 1, 3, base=2), np.logspace(0, 1, 4, False, abs(v.real) + 1, axis=-1), np.logspace(0, 2, 4, dtype="float32"), np.logspace(0, 1, 0)
    np.geomspace(1, 100, 4), np.geomspace(abs(v.real) + 1, 9, 3, axis=1), np.geomspace(-1, -abs(z * 1.0) - 1, 3, False)
    np.geomspace(v * 0, 1)
    np.vander(v), np.vander(v[::2], 3, True), np.vander(n[0], 2), np.vander(v, 0), np.vander(v[:0])
    np.vander(a)
    np.gradient(v), np.gradient(f), np.gradient(a, 0.5, edge_order=2), np.gradient(t, 2, i[0], axis=(0, -1)), np.gradient(n.real, axis=1), np.gradient(n.real, np.arange(4), axis=1)
    np.gradient(a, np.array([0, 1, 3]), np.array([0, 0.5, 2, 3]), edge_order=2), np.gradient(v, [0, 2, 3, 7]), np.gradient(v, np.cumsum(abs(w.real) + 1.0))
    np.gradient(t, edge_order=2)
    np.gradient(a, 1, 2, 3)
    np.gradient(a, v, v)
    np.gradient(e)
    np.trapezoid(a), np.trapezoid(f, axis=0, dx=0.5), np.trapezoid(a, v), np.trapezoid(a, b, axis=0), np.trapezoid(v, [0, 1, 3, 4]), np.trapezoid(e, axis=0), np.trapezoid(n.real)
    np.trapezoid(a, v[:3])
    np.ediff1d(a), np.ediff1d(f, v, z), np.ediff1d(n.real), np.ediff1d(e, w), np.ediff1d(v, to_begin=[1, 0]), np.ediff1d(v, 1.5)
    np.unwrap(a * 2), np.unwrap(f, axis=0, period=4), np.unwrap(v, period=3), np.unwrap(a, 4.5), np.unwrap(n), np.unwrap(e), np.unwrap(np.arange(0, 12, 2) % 4, period=4)
    np.bartlett(6), np.blackman(7), np.hamming(4), np.hanning(5), np.kaiser(6, 14), np.kaiser(5, 0.5), np.hanning(1), np.hamming(0), np.kaiser(1, 2), np.bartlett(-1)
    np.i0(a), np.i0(f * 3), np.i0(n), np.i0(z), np.i0(e), np.sinc(a), np.sinc(f / 4), np.sinc(n.real), np.sinc(z), np.sinc(v * 0)
    np.logaddexp.reduce(a), np.logaddexp2.reduce(t, (0, 2)), np.logaddexp.reduce(n, 1), np.logaddexp.reduce(e), np.logaddexp.accumulate(a, 1), np.hypot.reduce(f, None), np.hypot.reduce(a[:1]), np.hypot.accumulate(v), np.hypot.reduce(a, where=m)
    np.subtract.reduce(a, 1), np.divide.reduce(a[:2] * 1.0), np.subtract.accumulate(f, 1), np.arctan2.reduce(t, 0), np.subtract.reduce(t, -1, keepdims=True), np.subtract.reduce(a, 0, complex), np.subtract.accumulate(a, 1, out=b)
    np.add.reduceat(a, [0, 1, 3, 2], 1), np.multiply.reduceat(t, [0, 2], -2), np.add.reduceat(v, [1], dtype=complex), np.logaddexp.reduceat(v, [0, 2])
    np.multiply.at(v, i, w), np.subtract.at(a, (i, i), v), np.square.at(v, [0, 0])
"""

SKIPPED = {
    r"i0|sinc|gradient|space|ramp|trapez|unwrap|odd|mean|median|real_if|chkfinite|select.*1\.5|\.(reduce|accumulate|at)": [
        "bfloat16"
    ],
    r"gradient": ["bool"],
    r"^(?!.*(byte|bit|field|exp))": ["int16", "uint16", "uint32"],  # They take the same ways as their neighbours.
    r"i0\(f": ["float16"],  # NumPy overflows on the way.
}
NUMPY_ONLY = r"block|byteswap|[gs]etfield|spacing|geomspace"
REFUSED = r"as_strided|byteswap|[gs]etfield|vectorize"
