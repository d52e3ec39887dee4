"""Plots of arrays. The data are exact, so the pixels must be the same too."""

import zlib

import matplotlib
import matplotlib.pyplot as plt
import numpy as np

matplotlib.use("Agg")
rng = np.random.default_rng(2)
t = np.arange(33) / 8
wave = (t - 1) * (t - 2) * (t - 3)
samples = rng.normal(size=200) * 2 + 1
X, Y = np.meshgrid(np.linspace(-2, 2, 17), np.linspace(-1, 1, 9))
Z = X * X - X * Y

figure, axes = plt.subplots(3, 4, figsize=(8, 6), dpi=50)
print(isinstance(axes, np.ndarray), axes.shape)
lines, bars, dots, heat, levels, mesh, arrows, boxes, errors, slices, density, picture = np.ravel(axes)

(line,) = lines.plot(t, wave, "o-", label=f"peak {wave.max():.1f}")
lines.plot(t, np.column_stack([wave / 2, -wave]))
lines.plot(wave[::-1])
lines.fill_between(t, wave - 1, wave + 1, where=wave > 0, alpha=0.3)
lines.axhline(wave.max(), color=np.array([1, 0, 0]) * 0.5)
lines.set_xticks(np.arange(0, 5, 2))
lines.set_xlim(np.array([0, 2]) * 2)
lines.annotate("low", (t[wave.argmin()], wave.min()))
lines.legend()
line.set_ydata(wave * 2)
print(line.get_xydata()[:2], lines.get_ylim())

counts, edges, _ = bars.hist(samples, bins=np.linspace(-5, 7, 7))
bars.hist([samples[:50], samples[50:] + 1], bins=4, histtype="step")
bars.bar(np.arange(3) - 0.2, np.array([3, 1, 2]) * 5, width=0.4, yerr=np.ones(3))
print(counts, edges, np.diff(edges) @ counts)

dots.scatter(samples[:30], samples[30:60], c=np.arange(30) % 3, s=np.abs(samples[:30]) * 10)
shown = heat.imshow(Z, extent=[X.min(), X.max(), Y.min(), Y.max()], origin="lower")
figure.colorbar(shown, ticks=np.arange(3) * 2)
shown.set_data(Z.T[::-1].T)
print(shown.get_clim(), levels.contourf(X, Y, Z, levels=np.arange(-1, 8, 2)).levels)
mesh.pcolormesh(X, Y, np.ma.masked_where(Z > 3, Z))
arrows.quiver(X[::2, ::4], Y[::2, ::4], -Y[::2, ::4], X[::2, ::4])
print([median.get_ydata()[0] for median in boxes.boxplot(samples.reshape(50, 4))["medians"]])
errors.errorbar(t[::4], wave[::4], yerr=np.abs(wave[::4]) / 4)
errors.step(t, np.where(wave > 0, wave, np.nan))
slices.pie(np.arange(1, 5), colors=plt.cm.viridis(np.arange(4) / 4))
print(density.hist2d(samples[:100], samples[100:], bins=3)[0])
picture.imshow(np.stack([Z > 1, Z > 2, X > 0], axis=-1).astype(np.uint8) * 255)

surface = plt.figure(figsize=(2, 2), dpi=50)
surface.add_subplot(projection="3d").plot_surface(X, Y, Z)
for drawing in (figure, surface):
    drawing.canvas.draw()
    pixels = np.asarray(drawing.canvas.buffer_rgba())
    print(pixels.shape, (pixels[..., :3] < 255).any(axis=-1).sum(), zlib.crc32(pixels.tobytes()))

plt.imsave("field.png", Z, cmap="gray")
print(np.round(plt.imread("field.png")[0, :4, 0] * 255))
