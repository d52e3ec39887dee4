"""Looks for every part. It loads no library into this process."""

import os
from collections.abc import Callable
from functools import partial
from importlib.metadata import distributions

from frit._cli.doctor.advice import remedy
from frit._toolchain import compilers, nvcc
from frit._toolchain.cards import NO_ANSWER, DriverAnswer, amd_cards, ask_nvidia_driver
from frit._toolchain.libraries import LIBRARIES, find_library
from frit._toolchain.rocm import find_amd_clang
from frit._toolchain.system import Finding, Found, System, UnfitError, matches, read_text, version_in
from frit._toolchain.targets import Target

GROUPS = {
    "Host": ("c", "c++", "python", "mpi", "mpi4py"),
    "NVIDIA": (
        "cuda", "cuda-bindings", "nvrtc", "cublasLt", "cufft", "cusolver", "nvmath-python",
        "cudnn", "nvidia-cudnn-frontend", "nccl", "nccl4py", "nvcc", "ccbin",
    ),
    "AMD": ("hip", "hiprtc", "clang", "rccl"),
}  # fmt: skip
_PACKAGES = ("mpi4py", "cuda-bindings", "nvmath-python", "nvidia-cudnn-frontend", "nccl4py")
CUDA_MAJOR = 13  # what the `cuda` extra is built for


def _guarded(title: str, variable: str, find: Callable[[], Finding]) -> Finding:
    try:
        return find()
    except ValueError as error:  # A variable cannot be split into words.
        return Finding(title, variable, None, [(variable, f"is unusable: {error}")])


def _compiler(language: str, system: System) -> Finding:
    """The one that the engine takes, which it does without trying it."""
    finding = compilers.find_compiler(language, system)
    try:
        return finding._replace(found=finding.found and compilers.identify(finding.found, language, system))
    except UnfitError as reason:
        assert finding.found
        return finding._replace(found=None, rejected=[*finding.rejected, (finding.found.path, str(reason))])


def _package(name: str, system: System) -> Finding:
    """Python's bindings, without which frit cannot reach a library."""
    package = next(iter(distributions(name=name, path=list(system.packages))), None)
    found = Found(str(package.locate_file("")), "a wheel", version_in(package.version)) if package else None
    if found and name == "cuda-bindings" and found.version[0] != CUDA_MAJOR:
        return Finding(name, "", None, [(found.path, f"has version {found.version[0]}, and frit needs {CUDA_MAJOR}")])
    return Finding(name, "", found, [])


def _has_nvidia_hardware(system: System) -> bool:
    return os.path.exists(system.at("/proc/driver/nvidia/version")) or any(
        read_text(f"{device}/vendor").strip() == "0x10de" and read_text(f"{device}/class").startswith("0x03")
        for device in matches(system.at("/sys/bus/pci/devices"), "*")
    )


class Survey:
    def __init__(self, system: System) -> None:
        self.system = system
        parts = {name: find_library(name, system) for names in GROUPS.values() for name in names if name in LIBRARIES}
        for language, (variable, *_) in compilers.COMPILERS.items():
            parts[language] = _guarded(f"{language.upper()} compiler", variable, partial(_compiler, language, system))
        parts |= {name: _package(name, system) for name in _PACKAGES}
        parts["python"] = compilers.find_python_headers(system)
        parts["clang"] = find_amd_clang(system)

        driver = parts["cuda"].found
        self.driver = ask_nvidia_driver(driver.path) if driver else DriverAnswer(NO_ANSWER, (), [])
        self.amd_cards = amd_cards(system)
        self.targets = [Target("cuda", name) for name in dict.fromkeys(card.target for card in self.driver.cards)]
        parts["nvcc"] = _guarded("nvcc", "CUDACXX", partial(nvcc.find_nvcc, system, self.targets))
        parts["ccbin"] = Finding("host compiler for nvcc", "CUDAHOSTCXX", None, [])
        if found := parts["nvcc"].found:
            parts["ccbin"] = _guarded(*parts["ccbin"][:2], partial(nvcc.find_host_compiler, found, system))
        self.parts = {name: parts[name] for names in GROUPS.values() for name in names}
        nvidia = bool(driver) or _has_nvidia_hardware(system)
        self.has_hardware = {"Host": True, "NVIDIA": nvidia, "AMD": bool(self.amd_cards)}

    def remedy(self, part: str) -> str:
        """For a part that is missing."""
        finding = self.parts[part]
        if self.system.environment.get(finding.variable):
            return f"unset {finding.variable}"
        if part != "ccbin":
            return remedy(part, self.system)
        newest = version_in(str(finding.rejected), "accepts up to gcc ")
        return remedy("ccbin" if newest else "c++" if self.parts["nvcc"].found else "nvcc", self.system, *newest)
