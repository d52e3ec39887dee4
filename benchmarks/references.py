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


def _in_float64(program, *inputs):
    """The program's answer, rounded to the dtype that it should return."""
    wide = [array.astype("float64") if array.dtype == "float32" else array for array in inputs]
    answer = numpy.asarray(program(numpy, *wide))
    is_single = answer.dtype == "float64" and any(array.dtype == "float32" for array in inputs)
    return answer.astype("float32") if is_single else answer


def _pull(xp, targets, position, mass):
    d = position.T[:, None, :] - targets.T[:, :, None]
    r2 = xp.sum(d * d, axis=0) + 0.01
    return xp.sum(d * (mass / (r2 * xp.sqrt(r2))), axis=-1).T


def _answer(name, program, inputs):
    """Works a few rows at a time where one piece would take gigabytes and many seconds."""

    def in_pieces(height, program, cut, whole=()):
        rows = [slice(start, start + height) for start in range(0, len(cut[0]), height)]
        return numpy.concatenate([_in_float64(program, *(array[part] for array in cut), *whole) for part in rows])

    if name in ("option_price", "add"):
        return in_pieces(8192, program, inputs)
    if name == "nearest_centre":
        return in_pieces(64, program, inputs[:1], inputs[1:])
    if name == "gravity":
        return in_pieces(8, _pull, inputs[:1], inputs)
    return _in_float64(program, *inputs)


def prepare(name, shrink, folder):
    program, make_inputs = case(name, shrink)
    inputs = make_inputs()
    for position, array in enumerate(inputs):
        numpy.save(folder / f"{name}.input{position}.npy", array)
    numpy.save(folder / f"{name}.answer.npy", _answer(name, program, inputs))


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
