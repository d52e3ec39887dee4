"""Which CUDA toolkit can build each of NVIDIA's targets."""

from collections.abc import Collection

from frit._toolchain.system import Version, dotted
from frit._toolchain.targets import SUFFIXES, Target

# Capability -> the first toolkit that builds it, and the last, if one has dropped it since.
_TOOLKITS: dict[int, tuple[Version, Version]] = {
    30: ((4, 2), (10, 2)), 32: ((6, 0), (10, 2)), 35: ((5, 0), (11, 8)), 37: ((6, 5), (11, 8)),
    50: ((6, 0), (12, 9)), 52: ((6, 5), (12, 9)), 53: ((7, 0), (12, 9)),
    60: ((8, 0), (12, 9)), 61: ((8, 0), (12, 9)), 62: ((8, 0), (12, 9)), 70: ((9, 0), (12, 9)), 72: ((10, 0), (12, 9)),
    75: ((10, 0), ()), 80: ((11, 0), ()), 86: ((11, 1), ()), 87: ((11, 4), ()), 88: ((13, 0), ()), 89: ((11, 8), ()),
    90: ((11, 8), ()), 100: ((12, 8), ()), 101: ((12, 8), (12, 9)), 103: ((12, 9), ()), 110: ((13, 0), ()),
    120: ((12, 8), ()), 121: ((12, 9), ()),
}  # fmt: skip


def is_known(target: Target) -> bool:
    return target.capability in _TOOLKITS


def why_unbuildable(target: Target, toolkit: Version, offered: Collection[int] | None = None) -> str | None:
    """For an NVIDIA target. `offered` has the capabilities that the compiler itself lists, which settle the matter."""
    known = is_known(target)
    first, last = _TOOLKITS.get(target.capability, ((), ()))
    suffix_since = SUFFIXES[target.name[-1].strip("0123456789")][1]
    first, toolkit = max(first, suffix_since), toolkit[:2]
    if offered is None:
        listed = known and first <= toolkit and not (last and toolkit > last)
    else:
        listed = target.capability in offered
    if listed and toolkit >= suffix_since:
        return None
    if not known:
        advice = "no toolkit that frit knows of can; check the name, or try the newest"
    else:
        advice = f"CUDA {dotted(first)} {f'to {dotted(last)}' if last else 'or newer'} can"
    return f"CUDA {dotted(toolkit)} cannot build {target.name}: {advice}"
