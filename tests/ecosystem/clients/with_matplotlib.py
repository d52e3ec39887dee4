import numpy
from common import cp, rng
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

x, image = rng.normal(size=40), rng.random((6, 8))


def drawn(convert):
    canvas = FigureCanvasAgg(Figure((4, 3), dpi=50))
    lines, points, bars, picture = canvas.figure.subplots(2, 2).flat
    lines.plot(convert(numpy.arange(40)), convert(x) * 2)
    lines.plot(convert(image))
    points.scatter(convert(x), convert(x) ** 2, c=convert(x))
    bars.hist(convert(x))
    picture.imshow(convert(image))
    picture.contour(convert(image))
    canvas.draw()
    return bytes(canvas.buffer_rgba())


assert drawn(cp.asarray) == drawn(numpy.asarray) != drawn(lambda data: -numpy.asarray(data))
