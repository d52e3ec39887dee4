"""The binaries of FRIT_BUNDLE. Each is found by its target and the text that it was compiled from, so one that is
found is right for the caller, whichever release of frit built it.
"""

import os
import re
import warnings
from collections.abc import Mapping
from functools import lru_cache

KIND = "bundle"
_ABOUT = "targets"

# The levels of x86-64, each with what it needs beyond the one before, as Linux spells it.
_LEVELS = {
    "x86-64": "",
    "x86-64-v2": "cx16 lahf_lm popcnt pni sse4_1 sse4_2 ssse3",
    "x86-64-v3": "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
    "x86-64-v4": "avx512f avx512bw avx512cd avx512dq avx512vl",
}


def buildable_processors() -> list[str]:
    """The kinds of processor for which this machine's compiler builds, least able first."""
    machine = os.uname().machine
    return list(_LEVELS) if machine == "x86_64" else [machine]


def runnable_processors() -> list[str]:
    """Those of them whose code runs here."""
    from frit._toolchain.processor import processor_identity

    names, flags = buildable_processors(), set(processor_identity().split())
    lacking = (place for place, name in enumerate(names) if not flags.issuperset(_LEVELS.get(name, "").split()))
    return names[: next(lacking, None)]


@lru_cache(16)
def _serving(target: str) -> list[str]:
    """The targets whose binaries run on this one, best first."""
    if target == "cpu":
        return [f"cpu:{name}" for name in reversed(runnable_processors())]
    if match := re.fullmatch(r"sm_(\d+)(\d)", target):
        return [f"sm_{match[1]}{minor}" for minor in range(int(match[2]), -1, -1)]
    return [target]


class Bundle:
    def __init__(self, path: str) -> None:
        import json

        from frit._toolchain import bundle_format

        self.path, self._form, self._parts = path, bundle_format, bundle_format.read(path, KIND)
        self.missed: set[str] = set()  # the targets that a warning has named
        with bundle_format.decoding(path, KIND):
            # For each target, the counts of processors that its kernels were planned for.
            self.targets: dict[str, list[int]] = json.loads(bundle_format.unpacked(self._parts[_ABOUT]))
            for counts in self.targets.values():
                if not counts or any(type(count) is not int or count < 1 for count in counts):
                    raise ValueError("a target has no count of processors")

    def serving(self, target: str) -> list[str]:
        return [name for name in _serving(target) if name in self.targets]

    def find(self, target: str, text: str) -> bytes | None:
        digest = self._form.name_of(text)
        for name in self.serving(target):
            if (part := self._parts.get(f"{name}/{digest}")) is not None:
                with self._form.decoding(self.path, KIND):
                    return self._form.unpacked(part)
        return None

    def lack(self, target: str, name: str) -> str:
        if self.serving(target):
            advice = "the program, its sizes or frit may have changed: record and build it again"
            return f"the bundle {self.path} lacks {name} for {target} ({advice})"
        return f"the bundle {self.path} is for {', '.join(self.targets)}, not for {_serving(target)[0]}"


_opened = lru_cache(1)(Bundle)


def active() -> Bundle | None:
    path = os.environ.get("FRIT_BUNDLE")
    return _opened(path) if path else None


def find(target: str, text: str) -> bytes | None:
    """`target` is `cpu`, or a GPU's name, like `sm_90` or `gfx942`."""
    if (bundle := active()) is None:
        return None
    binary = bundle.find(target, text)
    # A bundle for cards alone leaves the CPU's work as it would be without one.
    if binary is None and target not in bundle.missed and (target != "cpu" or bundle.serving(target)):
        bundle.missed.add(target)
        warnings.warn(bundle.lack(target, "kernels"), stacklevel=2)
    return binary


def serves(target: str) -> bool:
    bundle = active()
    return bool(bundle and bundle.serving(target))


def write(path: str, targets: Mapping[str, list[int]], binaries: Mapping[tuple[str, str], bytes]) -> None:
    """`binaries` are by target and text."""
    import json

    from frit._toolchain import bundle_format as form

    parts = {f"{target}/{form.name_of(text)}": form.packed(binary) for (target, text), binary in binaries.items()}
    form.write(path, KIND, parts | {_ABOUT: form.packed(json.dumps(targets, sort_keys=True).encode())})
