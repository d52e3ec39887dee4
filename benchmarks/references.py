"""Each program's inputs and right answer, kept in a folder that all libraries read, and the check of a result."""

import more_workloads
import numpy
import workloads

STANDARD = list(workloads.cases())
FURTHER = list(more_workloads.cases())

_BLOCK = 1 << 16
# The largest error, as a share of the answer's largest magnitude. NumPy's float32 running sum alone is off by 3e-5.
_TOLERANCES = {"float32": 1e-4, "float64": 1e-11}
# Integer answers are exact, except where rounding decides a near tie: this is the share of entries that may differ.
_NEAR_TIES = {"nearest_centre": 2e-5}


def case(name, shrink):
    return (workloads.cases(shrink) | more_workloads.cases(shrink))[name]


def _by_rows(count, rows, compute):
    return numpy.concatenate([compute(slice(start, start + rows)) for start in range(0, count, rows)])


def _option_price(*columns):
    return _by_rows(len(columns[0]), 1 << 13, lambda rows: workloads.option_price(numpy, *(c[rows] for c in columns)))


def _nearest_centre(points, centres):
    return _by_rows(len(points), 64, lambda rows: workloads.nearest_centre(numpy, points[rows], centres))


def _gravity(position, mass):
    def pull_on(rows):
        d = position.T[:, None, :] - position.T[:, rows, None]
        r2 = (d * d).sum(axis=0) + 0.01
        return (d * (mass / (r2 * numpy.sqrt(r2)))).sum(axis=-1).T

    return _by_rows(len(position), 4, pull_on)


# In one piece, these would take gigabytes and many seconds.
_IN_PIECES = {"option_price": _option_price, "nearest_centre": _nearest_centre, "gravity": _gravity}


def prepare(name, shrink, folder):
    """The answer is worked out in float64, then rounded to the dtype that the program should return."""
    program, make_inputs = case(name, shrink)
    inputs = make_inputs()
    for position, array in enumerate(inputs):
        numpy.save(folder / f"{name}.input{position}.npy", array)
    wide = [array.astype("float64") if array.dtype == "float32" else array for array in inputs]
    answer = numpy.asarray(_IN_PIECES[name](*wide) if name in _IN_PIECES else program(numpy, *wide))
    if answer.dtype == "float64" and any(array.dtype == "float32" for array in inputs):
        answer = answer.astype("float32")
    numpy.save(folder / f"{name}.answer.npy", answer)


def load_inputs(name, folder):
    return [numpy.load(path) for path in sorted(folder.glob(f"{name}.input*.npy"))]


def find_mistake(name, result, folder):
    """What is wrong with `result`, or None."""
    answer = numpy.load(folder / f"{name}.answer.npy", mmap_mode="r")
    if (result.dtype, result.shape) != (answer.dtype, answer.shape):
        return f"expected {answer.dtype} {answer.shape}, got {result.dtype} {result.shape}"
    result, answer = result.reshape(-1), numpy.asarray(answer).reshape(-1)
    if answer.dtype.kind != "f":
        differing = numpy.count_nonzero(result != answer)
        return f"{differing} entries differ" if differing > _NEAR_TIES.get(name, 0) * answer.size else None
    blocks = [slice(start, start + _BLOCK) for start in range(0, answer.size, _BLOCK)]
    extremes = [(numpy.abs(result[block] - answer[block]).max(), numpy.abs(answer[block]).max()) for block in blocks]
    error, magnitude = numpy.max(extremes, axis=0)
    if error <= _TOLERANCES[answer.dtype.name] * magnitude:  # A NaN fails this.
        return None
    return f"off by {error:.3g} where the answer reaches {magnitude:.3g}"
