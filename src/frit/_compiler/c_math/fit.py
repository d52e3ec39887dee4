"""Derives the constants and polynomials of `fitted.py`. To rewrite that file, install mpmath and run this one."""

import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mpmath import mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

PRECISIONS = (24, 53)
NODES = 120


class Fit(NamedTuple):
    """Each pair is for float32 and float64. `weight` turns the polynomial's error into its caller's relative error."""

    target: Callable[[Any], Any]
    weight: Callable[[Any], Any]
    start: float
    stops: tuple[float, float]
    terms: tuple[int, int]


def odd_tail(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The P for which function(x) = x + x**3 * P(x**2)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def even_tail(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The P for which function(x) = 1 + x**2 * P(x**2)."""
    return lambda z: (function(mp.sqrt(z)) - 1) / z


FITS = {
    "exp": Fit(lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), -0.347, (0.347, 0.347), (5, 10)),
    "exp2": Fit(lambda r: (2**r - 1) / r, lambda r: r / 2**r, -0.5, (0.5, 0.5), (6, 11)),
    "sinh": Fit(odd_tail(mp.sinh), abs, 0, (0.1204, 0.1204), (3, 5)),
    "cosh": Fit(even_tail(mp.cosh), abs, 0, (0.1204, 0.1204), (3, 6)),
    "log": Fit(lambda z: 2 * odd_tail(mp.atanh)(z), lambda z: z / 2, 0, (0.0295, 0.0295), (3, 7)),
    "long_log": Fit(lambda z: (6 * odd_tail(mp.atanh)(z) - 2) / 3 / z, lambda z: z**2 / 2, 0, (0.0295, 0.0295), (3, 7)),
    "cbrt": Fit(lambda f: 1 / mp.cbrt(1 + f), lambda f: mp.cbrt(1 + f), -0.293, (0.4143, 0.4143), (6, 12)),
    # Beyond (pi / 4)**2, since the quadrant of a large angle is found from a rounded product.
    "sin": Fit(odd_tail(mp.sin), abs, 0, (0.7, 0.625), (3, 6)),
    "cos": Fit(even_tail(mp.cos), abs, 0, (0.7, 0.625), (4, 7)),
    "asin": Fit(odd_tail(mp.asin), abs, 0, (0.25, 0.25), (5, 12)),
    "atan": Fit(odd_tail(mp.atan), abs, 0, (1, 1), (8, 20)),
    "erf": Fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda z: 1.2, 0, (1, 1), (7, 12)),
    "log_erfc": Fit(lambda t: mp.log(mp.erfc(1 + t)), lambda t: mp.erfc(1 + t) / mp.erf(1 + t), 0, (3, 5), (7, 17)),
}


def rounded(number: Any, bits: int) -> Any:
    with mp.workprec(bits):
        return +number


def literal(number: Any) -> str:
    digits, exponent = float(number).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}"


def coefficients(name: str, column: int) -> str:
    """Least squares at Chebyshev nodes. Each coefficient is rounded in turn, and the later ones make up for it."""
    fit = FITS[name]
    start, stop, terms = fit.start, fit.stops[column], fit.terms[column]
    nodes = [start + (stop - start) * (1 + mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
    errors = mp.matrix([fit.target(x) * fit.weight(x) for x in nodes])
    basis = mp.matrix([[x**power * fit.weight(x) for power in range(terms)] for x in nodes])
    found = []
    for power in range(terms):
        free = basis[:, power:]
        found.append(rounded(mp.lu_solve(free.T * free, free.T * errors)[0], PRECISIONS[column]))
        errors -= found[-1] * basis[:, power]
    worst = float(mp.log(mp.norm(errors, mp.inf), 2))
    print(f"{name}, {PRECISIONS[column]} bits: relative error 2**{worst:.1f}")
    return " ".join(map(literal, found))


def constants() -> dict[str, tuple[str, ...]]:
    table = {}

    def split(number: Any, *names: str, first: tuple[int, int] = PRECISIONS) -> None:
        """Names parts that sum to the number. A short `first` part can be multiplied by an exponent exactly."""
        rests = [+number, +number]
        for name in names:
            parts = [rounded(rest, bits) for rest, bits in zip(rests, first if name == names[0] else PRECISIONS)]
            rests = [rest - part for rest, part in zip(rests, parts)]
            table[name] = tuple(f"({literal(part)})" for part in parts)

    split(mp.ln2, "LN2_HIGH", "LN2_LOW", first=(16, 42))
    split(mp.log10(2), "LOG10_2_HIGH", "LOG10_2_LOW", first=(16, 42))
    split(1 / mp.ln2, "LOG2_E", "LOG2_E_LOW")
    split(1 / mp.ln10, "LOG10_E", "LOG10_E_LOW")
    split(mp.pi / 2, "HALF_PI", "HALF_PI_LOW", "HALF_PI_LOWEST")
    split(2 / mp.pi, "TWO_OVER_PI")
    split(mp.mpf(2) / 3, "TWO_THIRDS", "TWO_THIRDS_LOW")
    split(mp.sqrt(0.5), "SQRT_HALF")
    split(mp.cbrt(2), "CBRT_2")
    return table


def main() -> None:
    mp.prec = 400
    lines = [
        '"""Numbers for float32 and for float64, written by `fit.py`. Coefficients start with the constant term."""'
    ]
    lines += ["", "CONSTANTS = {"]
    lines += [f'    "{name}": ("{single}", "{double}"),' for name, (single, double) in constants().items()]
    lines += ["}", "POLYNOMIALS = {"]
    for name in FITS:
        lines.append(f'    "frit_{name}_poly_T": (')
        for column in range(len(PRECISIONS)):
            rows = textwrap.wrap(coefficients(name, column), 108, break_on_hyphens=False)
            lines += [*(f'        "{row} "' for row in rows[:-1]), f'        "{rows[-1]}",']
        lines.append("    ),")
    Path(__file__).with_name("fitted.py").write_text("\n".join([*lines, "}", ""]))


if __name__ == "__main__":
    main()
