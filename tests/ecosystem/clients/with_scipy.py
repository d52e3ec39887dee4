from common import cp, rng, same
from scipy import fft, signal, special, stats

x, weights = rng.normal(size=(6, 20)), rng.normal(size=(3, 4))
for call in (
    lambda x, w: fft.rfft(x),
    lambda x, w: fft.ifft(fft.fft(x * 1j, axis=0), n=8),
    lambda x, w: fft.fftshift(fft.irfftn(fft.rfftn(x))),
    lambda x, w: special.softmax(x, axis=1),
    lambda x, w: special.logsumexp(x, axis=0),
    lambda x, w: special.erf(x),
    lambda x, w: stats.zscore(x, axis=1, ddof=1),
    lambda x, w: stats.skew(x),
    lambda x, w: signal.fftconvolve(x, w),
    lambda x, w: signal.fftconvolve(x[0], w[0], mode="same"),
):
    same(call(cp.asarray(x), cp.asarray(weights)), call(x, weights))
