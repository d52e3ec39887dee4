"""The one parser for names of GPU targets."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# As in TORCH_CUDA_ARCH_LIST.
_GENERATIONS = {
    "kepler": "3.5+ptx",
    "kepler+tesla": "3.7",
    "maxwell": "5.0 5.2+ptx",
    "maxwell+tegra": "5.3",
    "pascal": "6.0 6.1+ptx",
    "volta": "7.0+ptx",
    "volta+tegra": "7.2",
    "turing": "7.5+ptx",
    "ampere": "8.0 8.6+ptx",
    "ampere+tegra": "8.7",
    "ada": "8.9+ptx",
    "hopper": "9.0+ptx",
    "blackwell": "10.0 10.3 12.0 12.1+ptx",
    "blackwell+tegra": "11.0",
}
SUFFIXES = {"": (0, (0,)), "a": (90, (12, 0)), "f": (100, (12, 9))}  # the first capability and toolkit with each
_NVIDIA = re.compile(r"(?:(sm|compute)_?)?([1-9][0-9]?)\.?([0-9])([af]?)(\+ptx|-real|-virtual)?")
_AMD = re.compile(r"(gfx(?:[6-9]|1[0-9])[0-9][0-9a-f]|gfx[0-9]+(?:-[0-9])?-generic)((?::(?:sramecc|xnack)[+-])*)")
_SPELLINGS = "sm_90a, compute_80, 8.6, 9.0+PTX, Ampere, gfx942:xnack-, cpu or native"


class Target(NamedTuple):
    kind: str  # cuda, hip or cpu
    name: str  # as compilers spell it: sm_90a, compute_80 (PTX), gfx942:xnack-

    @property
    def processor(self) -> str:
        """Without AMD's features, and `sm_` for PTX too."""
        return self.name.partition(":")[0].replace("compute_", "sm_")

    @property
    def is_ptx(self) -> bool:
        return self.name.startswith("compute_")

    @property
    def capability(self) -> int:
        """NVIDIA's, such as 90."""
        return int(self.name.partition("_")[2].rstrip("af"))


def _native() -> list[str]:
    from frit._toolchain.cards import amd_cards, ask_nvidia_driver

    if cards := ask_nvidia_driver().cards + amd_cards():
        return [card.target for card in cards]
    raise ValueError("the target 'native' needs a GPU, and none was found; name the targets, such as sm_90 or gfx942")


def _parse_word(word: str) -> list[Target]:
    lower = word.lower()
    if lower == "cpu":
        return [Target("cpu", "cpu")]
    if lower == "native":
        return parse_targets(_native())
    if generation := _GENERATIONS.get(lower.removesuffix("+ptx")):
        return parse_targets(generation.removesuffix("+ptx") + "+ptx" if lower.endswith("+ptx") else generation)
    if match := _AMD.fullmatch(lower):
        features = sorted(set(match[2].split(":")[1:]))
        if len({feature[:-1] for feature in features}) < len(features):
            raise ValueError(f"the target {word!r} turns a feature both on and off")
        return [Target("hip", ":".join([match[1], *features]))]
    if match := _NVIDIA.fullmatch(lower):
        prefix, major, minor, suffix, ending = match.groups()
        if int(major + minor) < (first := SUFFIXES[suffix][0]):
            raise ValueError(f"there is no target {word!r}: the suffix {suffix!r} starts with sm_{first}")
        only_ptx = prefix == "compute" or ending == "-virtual"
        prefixes = ["compute"] if only_ptx else ["sm", "compute"] if ending == "+ptx" else ["sm"]
        if not (only_ptx and ending == "-real"):
            return [Target("cuda", f"{each}_{major}{minor}{suffix}") for each in prefixes]
    raise ValueError(f"expected a target such as {_SPELLINGS}; got {word!r}")


def parse_targets(spelling: str | Iterable[str]) -> list[Target]:
    """In the order given, each once. Spaces, commas and semicolons separate them. `9.0+PTX` is two targets."""
    texts = list(spelling) if isinstance(spelling, Iterable) and not isinstance(spelling, str) else [spelling]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"expected targets as a string or a list of strings; got {spelling!r}")
    words = re.findall(r"[^\s,;]+", " ".join(texts))
    if not words:
        raise ValueError(f"expected at least one target, such as {_SPELLINGS}; got {spelling!r}")
    return list(dict.fromkeys(target for word in dict.fromkeys(words) for target in _parse_word(word)))
