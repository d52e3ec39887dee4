"""More programs in the style of workloads.py, with other dtypes, other access patterns and odd sizes."""

import numpy
from workloads import _normal, _uniform


def _integers(high, shape, dtype):
    return numpy.random.default_rng(0).integers(0, high, shape, dtype=dtype)


def _complex_plane(side):
    return numpy.linspace(-2, 0.6, side)[None, :] + 1j * numpy.linspace(-1.2, 1.2, side)[:, None]


def _with_interior(grid, values):
    interior = (slice(1, -1),) * grid.ndim
    if hasattr(grid, "at"):  # JAX arrays cannot be assigned to
        return grid.at[interior].set(values)
    grid[interior] = values
    return grid


def layer_norm(xp, x, gain, bias):
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    variance = xp.mean(centred**2, axis=-1, keepdims=True)
    return centred / xp.sqrt(variance + 1e-5) * gain + bias


def mandelbrot(xp, c):
    z, steps = xp.zeros_like(c), 0
    for _ in range(24):
        inside = xp.abs(z) < 2
        z = xp.where(inside, z * z + c, z)
        steps = steps + inside
    return steps


def life(xp, board):
    for _ in range(5):
        above = board[:-2, :-2] + board[:-2, 1:-1] + board[:-2, 2:]
        below = board[2:, :-2] + board[2:, 1:-1] + board[2:, 2:]
        neighbours = above + board[1:-1, :-2] + board[1:-1, 2:] + below
        board = _with_interior(board, (neighbours == 3) | ((neighbours == 2) & (board[1:-1, 1:-1] == 1)))
    return board


def logistic_gradient(xp, features, labels, weights):
    predicted = 1 / (1 + xp.exp(-(features @ weights)))
    return features.T @ (predicted - labels) / len(labels) + 0.01 * weights


def embedding_bag(xp, table, tokens):
    return xp.mean(table[tokens], axis=1)


def asian_option(xp, noise):
    paths = 100 * xp.exp(xp.cumsum(0.0001 + 0.0126 * noise, axis=1))
    gain = xp.mean(paths, axis=1) - 100
    return xp.where(gain > 0, gain, 0.0)


def rgb_to_grey(xp, image, weights):
    return xp.sum(image * weights, axis=-1) / 255


def channel_loudness(xp, recording):
    return 20 * xp.log10(xp.sqrt(xp.mean(recording**2, axis=1)) / xp.max(xp.abs(recording), axis=1))


def column_range(xp, table):
    return xp.max(table, axis=0) - xp.min(table, axis=0)


def diffusion_3d(xp, u):
    for _ in range(3):
        centre = u[1:-1, 1:-1, 1:-1]
        around = u[:-2, 1:-1, 1:-1] + u[2:, 1:-1, 1:-1] + u[1:-1, :-2, 1:-1] + u[1:-1, 2:, 1:-1]
        around = around + u[1:-1, 1:-1, :-2] + u[1:-1, 1:-1, 2:]
        u = _with_interior(u, centre + 0.1 * (around - 6 * centre))
    return u


def cases(shrink=1):
    """Name -> (function, maker of host inputs). `shrink` divides each side, for a CPU."""
    side, n = 8192 // shrink, 2**26 // shrink**2
    samples, words, edge = n // 128 + 1, 50257 // shrink, round((n / 2) ** (1 / 3)) | 1
    luma = numpy.float32([0.299, 0.587, 0.114])
    makers = {
        layer_norm: lambda: (_normal(n // 1024, 768), _uniform(0.5, 2, 768, 1), _normal(768, seed=2)),
        mandelbrot: lambda: (_complex_plane(side // 4 - 1),),
        life: lambda: (_integers(2, (side + 2, side + 2), "uint8"),),
        logistic_gradient: lambda: (
            _normal(samples, 100),
            _uniform(0, 1, samples, 1).round(),
            _normal(100, seed=2) / 10,
        ),
        embedding_bag: lambda: (_normal(words, 128), _integers(words, (n // 2048, 20), "int64")),
        asian_option: lambda: (_normal(n // 512, 252, dtype="float64"),),
        rgb_to_grey: lambda: (_integers(256, (side // 2 + 1, side - 3, 3), "uint8"), luma),
        channel_loudness: lambda: (_normal(6, n // 8 + 1),),
        column_range: lambda: (_normal(n // 64 + 3, 37),),
        diffusion_3d: lambda: (_normal(edge, edge, edge),),
    }
    return {program.__name__: (program, make) for program, make in makers.items()}
