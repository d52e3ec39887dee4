"""Sorting, sets, searching, histograms, quantiles, and keeping or dropping elements. `collected.py` has the format."""

EXACT = """
    np.sort(a), np.sort(t, 1), np.sort(f), np.sort(f, 0), np.sort(t, None), np.sort(a[::-1, ::2], 0), np.sort(n)
    np.sort(e), np.sort(e, 0), np.sort(v[:1]), np.sort(z), np.sort(z, None), np.sort(a, 2), np.sort(n, 0, 'stable')
    np.sort(a, kind='slow'), np.sort(a, order='x'), np.sort(a, kind='stable', stable=True), np.sort(a, stable=True)
    a.sort(), f.sort(1), a[:, ::2].sort(axis=0), n.sort(), a.sort(None), np.broadcast_to(v, (2, 4)).sort()
    np.argsort(a, stable=True), f.argsort(1, 'stable'), np.argsort(n, None, 'stable'), np.argsort(z), np.argsort(e)
    np.argsort(np.tile(n, (2, 9)), kind='stable'), np.argsort(a, 3), np.sort(np.tile(t, 5))
    np.lexsort((v, k)), np.lexsort(a), np.lexsort((n, m), 0), np.lexsort(f), np.lexsort((e, e)), np.lexsort(v)
    np.lexsort(()), np.lexsort((v, a)), np.lexsort((v, w), 1), np.sort_complex(v), np.sort_complex(n)
    np.sort_complex(e), np.partition(a, 2)[:, 2], np.partition(t, (0, 1, -1), 1), np.partition(n, 5, None)[5]
    np.partition(e, 1), np.partition(a, 4), np.partition(a, 1.0), np.partition(a, 1, kind='quick'), np.partition(z, 0)
    a.argpartition(-5), a.partition([0, 1, 2], 0), v[np.argpartition(v, 1)[1]]
    np.take_along_axis(t, t.argpartition((0, 1), 1), 1)
    np.unique(a), np.unique(n), np.unique(n, equal_nan=False), np.unique(e), np.unique(z), np.unique(np.tile(f, 2))
    np.unique(np.tile(n, 2), True, True, True), np.unique(a[:, ::2], return_counts=True), np.unique(e, True, True, True)
    np.unique(np.tile(a, (2, 2)), True, True, True, 0), np.unique(np.tile(t, 2), axis=-1), np.unique(v, axis=0)
    np.unique(a, axis=2), np.unique(e, axis=0), np.unique(z, return_inverse=True), np.unique(e, axis=1).shape
    np.unique_all(n), np.unique_counts(a), np.unique_inverse(f), np.sort(np.unique_values(n)), np.unique_all(z)
    np.isin(a, b[0]), np.isin(n, n), np.isin(f, np.tile(t[0], 3), invert=True), np.isin(a, e), np.isin(e, a)
    np.isin(z, v), np.isin(a, i), np.isin(n, np.tile(n, 3)), np.isin(a, v, kind='table'), np.isin(a, v, kind='hash')
    np.union1d(a, v), np.union1d(n, k + 1)
    np.union1d(e, e), np.setdiff1d(t, t[0]), np.setdiff1d(n, n), np.setdiff1d(e, a)
    np.setdiff1d(np.unique(t)[::-1], t[1], True), np.setxor1d(t[:, :2], t[:, 1:]), np.setxor1d(n, n), np.setxor1d(e, e)
    np.intersect1d(t, t[1]), np.intersect1d(n, n), np.intersect1d(t[:, 1:], f, return_indices=True)
    np.intersect1d(a, i), np.intersect1d(a, e), np.intersect1d(e, a, False, True)
    np.intersect1d(np.unique(a), np.unique(a[1]), True, True)
    np.searchsorted(np.sort(t, None), f), np.sort(n, None).searchsorted(n, 'right'), np.searchsorted(np.sort(v), 1)
    np.searchsorted(np.sort(n, None), n), np.searchsorted(v, a, sorter=v.argsort()), np.searchsorted(np.sort(i), a)
    np.searchsorted(e.ravel(), v), np.searchsorted(v, e), np.searchsorted(a, v), np.searchsorted(v, w, 'middle')
    np.searchsorted(v, w, sorter=i[:2]), np.searchsorted(v, w, sorter=i * 0 + 9), np.searchsorted(v, w, sorter=k)
    np.digitize(n, np.sort(v)), np.digitize(a, np.sort(a[0])[::-1], True), np.digitize(f, np.arange(3))
    np.digitize(a, i), np.digitize(z, np.arange(3)[::-1]), np.digitize(e, v[:1]), np.digitize(v, a)
    np.digitize(v, np.arange(0)), np.bincount(i + 1), np.bincount(k, v), np.bincount(i[:0], minlength=2), np.bincount(i)
    np.bincount(v * v), np.histogram(a, 4, (-2, 2)), np.histogram(n, 7, (-3, 4)), np.histogram(f, np.arange(-3, 4))
    np.histogram(e, 3), np.histogram(n, [-2, 0, 0, 1]), np.histogram(a, i)[0], np.histogram(a, 0), np.histogram(a, 2.5)
    np.histogram(a, j), np.histogram(a, 3, (1, 0)), np.histogram(a, 3, (0, np.inf)), np.histogram(a, weights=v)
    np.histogram(a, [1, 0]), np.histogram(t), np.histogram(a[:, ::2], 300), np.histogram(z, 2), np.histogram(n)[0]
    np.histogram_bin_edges(t, 5), np.histogram2d(v, w, 3)[0] + 0, np.histogram2d(v, i, (2, 3), [(-4, 4), (0, 2)])[0] + 0
    np.histogram2d(v, w, np.arange(-4, 5, 2))[0] + 0, np.histogram2d(v, w[1:])[0] + 0
    np.histogramdd(q[:, :3], (2, 1, 3))[0] + 0, np.histogramdd(v, [np.arange(3)])[0] + 0, np.histogramdd(e, 2)[0] + 0
    np.histogramdd([v, w], 2, [None, (0, 3)])[0] + 0, np.histogramdd(a, (1, 2))[0] + 0, np.histogramdd(a, 0)[0] + 0
    np.histogramdd(t)[0] + 0, np.quantile(a, [0.3, 0.5], 1, method='lower'), np.quantile(t, 0.4, method='higher')
    np.quantile(a, 1, 0), np.percentile(n, [50, 70], 0, method='nearest')
    np.quantile(t, [0, 0.25, 0.6, 1], 2, method='inverted_cdf')
    np.quantile(t, [0, 0.375, 0.625, 0.9], 2, method='closest_observation'), np.quantile(a, 1.5), np.percentile(a, -1)
    np.quantile(a, 0.5, method='best'), np.quantile(a, 0.5, 2), np.quantile(e, 0.5), np.quantile(a + 0, i * 1.0)
    np.quantile(a, [0, 0.4, 1], 1, method='inverted_cdf', weights=k * 2.0), np.quantile(a, 0.5, weights=m)
    np.percentile(n, 60, method='inverted_cdf', weights=m + 1).item()
    np.quantile(v, 0.5, method='inverted_cdf', weights=i)
    np.nanquantile(n, [0.2, 1], 1, method='inverted_cdf', weights=m + 1).tolist()
    np.compress(k, a, 1), np.compress(k[:2], f, 1), np.compress(k, a), a.compress(i[:3], 0), np.compress(k, a, 0)
    np.compress(m, a), np.compress(k, a, 1, out=b[:, 1:]), np.compress(k[:0], e, 0), np.compress(n[0], n, -1)
    np.extract(m, n), np.extract(t, f), np.extract(k, a), np.extract(e, e), np.extract(m, v), a[m], n[m.T.T], f[t != 0]
    np.place(a, m, v), np.place(f, t.T, w[:1]), np.place(a[:, ::2], m[:, :2], n), np.place(a, m, [1, 0])
    np.place(a, m, 1), np.place(a, k, v), np.place(a, m, e), np.place(a, m & False, e), np.place(e, e, v)
    np.place(i, k, v), np.trim_zeros(np.pad(v, 2)).tolist(), np.trim_zeros(v * (i == 0), 'f').shape
    np.trim_zeros(v * False, 'b').shape, np.trim_zeros(v), np.trim_zeros(np.pad(n, 1), 'B', 1).shape, np.trim_zeros(e)
    np.trim_zeros(z), np.trim_zeros(v, 'x'), np.delete(a, 1, 0), np.delete(f, -1, 1), np.delete(n, 5)
    np.delete(a, i, 1), np.delete(a, k, 1), np.delete(t, j, 2)
    np.delete(a, slice(1, 3), 1), np.delete(f, slice(None, None, -2), 2), np.delete(v, slice(2, 2)), np.delete(v, [])
    np.delete(v, 4), np.delete(v, [0, 7]), np.delete(v, k[1:]), np.delete(v, [0.5, 1]), np.delete(e, 0, 1)
    np.delete(z, 0), np.insert(v, 1, z), np.insert(a, 1, v, 0), np.insert(a, -1, b[:, 0], 1)
    np.insert(a, [1], b[:, :2], 1), np.insert(n, 2, 1)
    np.insert(v, i, w), np.insert(f, [3, 0, 3], t[:, :, :1], 1), np.insert(a, slice(0, 4, 2), z, 1), np.insert(v, k, 0)
    np.insert(v, 5, z), np.insert(v, [0, 9], z), np.insert(v, j, z), np.insert(a, 0, w[:3], 0), np.insert(v, [], z)
    np.insert(e, 0, v[:3], 0), np.insert(v, i, w[:3]), np.insert(v, 1.0, z), np.insert(i, 2, v)
"""

ROUNDED = """
    np.median(a), np.median(t, 1), np.median(f, (0, 2), keepdims=True), np.median(n, 0), np.median(n, 1), np.median(z)
    np.median(e), np.median(e, 0), np.median(e, 1), np.median(a, 2), np.median(a, 0, out=np.zeros(4, complex))
    np.nanmedian(n), np.nanmedian(n, 0), np.nanmedian(n[:1, :3], 0), np.nanmedian(t, (1, 2), keepdims=True)
    np.nanmedian(e, 0), np.quantile(t, 0.3), np.quantile(a, [0.1, 0.75], 1), np.quantile(t, 0.5, (0, 2), keepdims=True)
    np.quantile(z, 0.5), np.percentile(a, np.abs(j) * 30, 0), np.percentile(n, 40, 1)
    np.percentile(a[:, ::2], [0, 100]), np.quantile(e, 0.5, 1)
    np.percentile(a + 0, 25, 0, (v + 0) / 2), np.quantile(a, np.asarray(0.25, 'float32'), 0), np.quantile(a, [])
    np.quantile(a, [0, 0.5, 0.7], method='midpoint'), np.quantile(a, [0, 0.5, 0.7, 1], method='averaged_inverted_cdf')
    [np.quantile(t, [0.01, 0.4, 1], method=way) for way in ('hazen', 'weibull', 'interpolated_inverted_cdf')]
    np.percentile(t, 35, method='median_unbiased'), np.percentile(t, 35, method='normal_unbiased')
    np.nanquantile(n, 0.4), np.nanquantile(n[:1], [0.5], 0), np.nanpercentile(n, 30, 0), np.nanpercentile(e, 50, 0)
    np.interp(a, np.arange(-3, 4, 2), w), np.interp(n, np.arange(4), n[2], -7, 7), np.interp(z, np.sort(v), np.sort(v))
    np.interp(np.arange(-2, 9) / 2, np.arange(12)[::3] / 3, n[0]), np.interp(f.real, np.arange(4) * 0.7, v, period=-2.5)
    np.interp(i, i[:1], v[:1], 0), np.interp(e, i[:1], v[:1]), np.interp(i, i[:0], v[:0]), np.interp(a, i, v[1:])
    np.interp(a, j, j), np.interp(i, i, v, period=0), np.histogram(i, 3, weights=v), np.histogram(a, 3, (-3, 3), True)
    np.histogram(m, [0, 0.5, 2], None, True, m + 1), np.histogram2d(i, k, 2, weights=v)[0] + 0
    np.histogramdd(q[:, :2], [2, [-9, 1, 9]], density=True)[0] + 0
"""

_HALVES, _COMPLEX = ["float16", "bfloat16"], ["complex64", "complex128"]
SKIPPED = {
    # NumPy does not know bfloat16's NaN, nor that it is a float.
    r"\bn\b|hist|median|quantile|percentile|interp|isin|unique\(.*(axis|0\))": ["bfloat16"],
    # It rounds the gap between two float16 before it interpolates.
    r"(quantile|percentile)\(a, (\[0.1|np)": ["float16"],
    # It spaces float16 edges with rounding at each step, and gives complex numbers bins with no meaning.
    r"hist\w*\((?![im],)": ["float16", *_COMPLEX],
}
NUMPY_ONLY = r"insert|nanquantile|nanpercentile|bin_edges"
NOT_SMOOTH = r"np\.tile|intersect1d.*\bf\b"
