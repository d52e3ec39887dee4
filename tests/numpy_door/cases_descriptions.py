"""Functions that describe types, format text or read files. They are NumPy's own, given the door's arrays."""
# ruff: noqa: E501

EXACT = """
    np.array2string(n, precision=2), np.array_repr(f), np.array_str(e), np.base_repr(i[0], 3), np.binary_repr(i[2], 4)
    np.format_float_positional(0.1), np.format_float_scientific(np.float32(3), 2), np.typename("d"), sorted(np.get_printoptions())
    np.can_cast(a, "int16"), np.common_type(a).__name__, np.min_scalar_type(a).name, np.mintypecode([a, "f"]), np.promote_types(dtype, "int8").name
    np.isdtype(a.dtype, "integral"), np.issubdtype(a.dtype, np.inexact), np.isscalar(a), np.iterable(a), np.iterable(z), np.broadcast_shapes(a.shape, (2, 1, 1))
    c = np.printoptions(precision=1); c.__enter__(); np.set_printoptions(threshold=2); s = str(a); c.__exit__(None, None, None); s, str(a)
    from io import BytesIO; c = BytesIO(); np.save(c, f); c.seek(0); np.load(c).strides, c.getvalue().hex()
    from io import BytesIO; c, d = BytesIO(), BytesIO(); np.savez(c, a); np.savez_compressed(d, x=v); c.seek(0); d.seek(0); np.load(c)["arr_0"].copy(), np.load(d)["x"].copy()
    from io import StringIO; c = StringIO(); np.savetxt(c, n.real.T); s = c.getvalue().splitlines(); np.loadtxt(s), np.genfromtxt(s), np.fromstring(s[0], sep=" ")
    from tempfile import TemporaryFile; c = TemporaryFile(); a.T.tofile(c); c.seek(0); s = np.fromfile(c, dtype); c.close(); s
    np.frombuffer(a.tobytes(), dtype).copy(), np.fromiter(v.tolist(), dtype), np.from_dlpack(f).copy()
"""

SKIPPED = {r"common_type|isdtype|save|dlpack": ["bfloat16"]}
NOT_SMOOTH = r"save"
REFUSED = r"tofile|tobytes|tolist|dlpack|min_scalar_type"
