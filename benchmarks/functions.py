"""Times single array functions under frit, beside CuPy on a card and beside NumPy on the CPU, and checks each result.

The exit status is 1 if a result is not the peer's or frit fails; a missed target leaves it at 0.
"""

import argparse
import os
import sys
import traceback
from functools import cache
from importlib.util import find_spec
from statistics import geometric_mean, median

import numpy
import report
from libraries import PEERS, Frit
from measure import time_calls, upload

SHRINKS = {"cuda": 1, "cpu": 4, "sim": 128}
TOLERANCE = 1e-3  # as a share of the largest magnitude; float32 sums differ with their order


@cache
def _generator(xp):
    return xp.random.default_rng(0)


def cases(shrink):
    """Each program, and a function that makes its inputs. A vector has `shrink` squared times fewer elements."""
    rng, length, side = numpy.random.default_rng(0), (1 << 26) // shrink**2, 4096 // shrink

    @cache
    def normal(*shape):
        return rng.standard_normal(shape, "float32")

    def floats():
        return [normal(length)]

    def integers(limit):
        return rng.integers(0, limit, length, "int32")

    def system():
        return [normal(side, side) + side * numpy.eye(side, dtype="float32"), normal(side, 16)]

    def chain():
        return [normal(64, side // 8, side // 8), normal(side // 8, side // 8), normal(64, side // 8, side // 16)]

    return {
        "sort": (lambda xp, x: xp.sort(x), floats),
        "sort_integers": (lambda xp, x: xp.sort(x), lambda: [integers(1 << 31)]),
        "argsort": (lambda xp, x: xp.argsort(x), floats),
        "cumsum": (lambda xp, x: xp.cumsum(x), floats),
        "selection": (lambda xp, x: x[x > 0], floats),
        "gather": (lambda xp, x, at: x[at], lambda: [normal(length), integers(length).astype("int64")]),
        "bincount": (lambda xp, x: xp.bincount(x), lambda: [integers(1000)]),
        "histogram": (lambda xp, x: xp.histogram(x, 256, (-4, 4))[0], floats),
        "unique": (lambda xp, x: xp.unique(x), lambda: [integers(length // 16)]),
        "normal": (lambda xp: _generator(xp).standard_normal(length, dtype="float32"), list),
        "fft": (lambda xp, x: xp.fft.fft(x), lambda: [normal(length).view("complex64").reshape(-1, side)]),
        "solve": (lambda xp, a, b: xp.linalg.solve(a, b), system),
        "einsum": (lambda xp, *factors: xp.einsum("bij,jk,bkl->bil", *factors, optimize=True), chain),
    }


def find_mistake(name, result, answer):
    if (result.dtype, result.shape) != (answer.dtype, answer.shape):
        return f"expected {answer.dtype} {answer.shape}, got {result.dtype} {result.shape}"
    if name == "normal":  # The libraries have streams of their own.
        mean, deviation, bound = result.mean(dtype=float), result.std(dtype=float), 6 / result.size**0.5
        return None if abs(mean) < bound and abs(deviation - 1) < bound else f"mean {mean}, deviation {deviation}"
    if name in ("cumsum", "fft", "solve", "einsum"):
        error, magnitude = numpy.abs(result - answer).max(), numpy.abs(answer).max()
        return None if error <= TOLERANCE * magnitude else f"off by {error:.3g} where it reaches {magnitude:.3g}"
    differing = numpy.count_nonzero(result != answer)
    return f"{differing} entries differ" if differing else None


def measure(library, program, host_inputs):
    """The record, and the result of a call after those that were timed."""
    try:
        program, inputs = library.bind(program), upload(library, host_inputs)
        time_calls(library, program, inputs, seconds=0.05, calls=4)
        seconds = median(time_calls(library, program, inputs, seconds=0.1, calls=5))
        return {"seconds": seconds, "mistake": None}, library.to_host(program(*inputs))
    except Exception as error:
        traceback.print_exc(limit=-6)
        return {"failure": f"{type(error).__name__}: {error}".splitlines()[0]}, None


def targets(speeds, peer):
    for name, speed in speeds.items():
        yield report.Target(f"{name}: speed / {peer}'s", speed, ">=", 0.8)
    if peer == "cupy":
        mean = None if None in speeds.values() else geometric_mean(speeds.values())
        yield report.Target("geometric mean", mean, ">=", 1)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=SHRINKS, help="default: cuda if there is a card, else cpu")
    parser.add_argument("--only", metavar="NAME,...", help="functions to run (default: all)")
    parser.add_argument("--shrink", type=int, help=f"divides each side, by 1 to 128 (default: {SHRINKS})")
    parser.add_argument("--json", metavar="FILE", type=argparse.FileType("w"), help="also write every figure here")
    options = parser.parse_args()
    if options.device is None:
        from frit._runtime.choosing import gpu_count

        options.device = "cuda" if gpu_count() else "cpu"
    if options.device == "cuda" and not find_spec("cupy"):
        parser.error("on a card, frit is compared with CuPy, which is not installed")
    if options.shrink is None:
        options.shrink = SHRINKS[options.device]
    if options.shrink not in [1 << bit for bit in range(8)]:
        parser.error(f"expected --shrink to be a power of two from 1 to 128, got {options.shrink}")
    names = list(cases(options.shrink))
    options.only = names if options.only is None else options.only.split(",")
    if unknown := [name for name in options.only if name not in names]:
        parser.error(f"expected names among {', '.join(names)}; got {', '.join(map(repr, unknown))}")
    return options


def main():
    from frit._config import settings

    options = parse_arguments()
    settings.device, settings.fallback = options.device, "error"
    peer = "cupy" if options.device == "cuda" else "numpy"
    libraries = {"frit": Frit(options.device), peer: PEERS[peer](options.device)}
    programs, results, speeds = cases(options.shrink), {name: {} for name in libraries}, {}
    print(f"device {options.device}, shrink {options.shrink}, {os.cpu_count()} cores")
    for name in options.only:
        program, make_inputs = programs[name]
        inputs = make_inputs()
        (ours, result), (theirs, answer) = (measure(library, program, inputs) for library in libraries.values())
        if result is not None and answer is not None:
            ours["mistake"] = find_mistake(name, result, answer)
        results["frit"][name], results[peer][name] = ours, theirs
        speeds[name] = theirs["seconds"] / ours["seconds"] if report.is_right(ours) and answer is not None else None
        times = (f"{library} {1e3 * results[library][name].get('seconds', numpy.nan):9.3f} ms" for library in results)
        print(name.ljust(14), *times, sep="  ", flush=True)
    found = list(targets(speeds, peer))
    report.print_targets(found)
    report.print_problems(results)
    report.write_figures(options.json, found, device=options.device, shrink=options.shrink, results=results)
    return int(None in speeds.values())


if __name__ == "__main__":
    sys.exit(main())
