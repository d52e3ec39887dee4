"""Looks for every part, and says what is wrong among them. It loads no library into this process."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import distributions
from typing import NamedTuple

from frit._cli.doctor.advice import remedy
from frit._toolchain import compilers, nvcc
from frit._toolchain.cards import NO_ANSWER, DriverAnswer, amd_cards, ask_nvidia_driver
from frit._toolchain.hip import FIRST_HIPRTC
from frit._toolchain.libraries import LIBRARIES, find_library
from frit._toolchain.rocm import find_amd_clang
from frit._toolchain.system import Finding, Found, System, UnfitError, dotted, matches, read_text, version_in
from frit._toolchain.targets import Target, is_known, why_unbuildable

GROUPS = {
    "Host": ("c", "c++", "python", "mpi", "mpi4py"),
    "NVIDIA": (
        "cuda", "cuda-bindings", "nvrtc", "cublasLt", "cufft", "cusolver", "nvmath-python",
        "cudnn", "nvidia-cudnn-frontend", "nccl", "nccl4py", "nvcc", "ccbin",
    ),
    "AMD": ("hip", "hiprtc", "clang", "rccl"),
}  # fmt: skip
_PACKAGES = ("mpi4py", "cuda-bindings", "nvmath-python", "nvidia-cudnn-frontend", "nccl4py")
_CUDA, _FIRST_DRIVER = 13, 580  # what the `cuda` extra is built for
_STATUSES = {
    NO_ANSWER: ("crashed, or could not be loaded", None),
    34: ("is a stub", "take the toolkit's stubs folder out of LD_LIBRARY_PATH"),
    100: ("sees no card", "sudo modprobe nvidia"),
    802: ("waits for the fabric manager", "sudo systemctl start nvidia-fabricmanager"),
    803: ("does not match the kernel's module", "sudo reboot"),
    804: (
        "is a compatibility driver that this card cannot use",
        "take the toolkit's compat folder out of LD_LIBRARY_PATH",
    ),
}


class Problem(NamedTuple):
    part: str
    message: str
    remedy: str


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
    if found and name == "cuda-bindings" and found.version[0] != _CUDA:
        return Finding(name, "", None, [(found.path, f"has version {found.version[0]}, and frit needs {_CUDA}")])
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
        self._targets = [Target("cuda", name) for name in dict.fromkeys(card.target for card in self.driver.cards)]
        parts["nvcc"] = _guarded("nvcc", "CUDACXX", partial(nvcc.find_nvcc, system, self._targets))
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

    def _missing(self, part: str, loss: str) -> Iterator[Problem]:
        finding = self.parts[part]
        if finding.found is None:
            if part in ("cuda-bindings", "nvrtc") and finding.rejected:  # The engine tries another version's too.
                loss = "the NVIDIA card may not work"
            yield Problem(part, f"Found no usable {finding.title}, so {loss}.", self.remedy(part))

    def _overrides(self) -> Iterator[Problem]:
        for part, finding in self.parts.items():
            value = self.system.environment.get(finding.variable, "").strip()
            if value and finding.rejected and not (finding.found and finding.found.origin == finding.variable):
                message = f"{finding.variable} is {value!r}, and {' '.join(finding.rejected[0])}."
                yield Problem(part, message, f"unset {finding.variable}")

    def _driver_problems(self, driver: Found) -> Iterator[Problem]:
        status = self.driver.status
        module = version_in(read_text(self.system.at("/proc/driver/nvidia/version")), r"Kernel Module.*? (?=\d+\.\d)")
        hidden = self.system.environment.get("CUDA_VISIBLE_DEVICES")
        if status and module and driver.version and module != driver.version and status != 804:
            versions = f"is version {dotted(driver.version)}, and the kernel's module is {dotted(module)}"
            yield Problem("cuda", f"The driver's library {versions}.", "sudo reboot")
        elif status == 100 and hidden is not None:
            yield Problem("cuda", f"CUDA_VISIBLE_DEVICES={hidden!r} leaves no card.", "unset CUDA_VISIBLE_DEVICES")
        elif status:
            fault, cure = _STATUSES.get(status, (f"failed to start, with status {status}", None))
            yield Problem("cuda", f"The driver {driver.path} {fault}.", cure or remedy("cuda", self.system))
        if not (supported := self.driver.cuda):
            return
        toolkit, fact = self.parts["nvcc"].found, f"The driver supports CUDA {dotted(supported)}"
        if supported[0] < _CUDA:
            message = f"{fact}, and frit needs {_CUDA}: driver {_FIRST_DRIVER} or newer."
            yield Problem("cuda", message, remedy("newer cuda", self.system))
        elif toolkit and toolkit.version[0] > supported[0]:
            message = f"{fact}, and cannot run what nvcc {dotted(toolkit.version)} builds."
            yield Problem("nvcc", message, remedy("nvcc", self.system, cuda=supported[0]))

    def _nvidia_problems(self) -> Iterator[Problem]:
        for part in ("cuda", "cuda-bindings"):
            yield from self._missing(part, "the NVIDIA card cannot be used")
        yield from self._missing("nvrtc", "the NVIDIA card can only run a bundle's kernels")
        if driver := self.parts["cuda"].found:
            yield from self._driver_problems(driver)
        nvrtc = self.parts["nvrtc"].found
        for target in filter(is_known, self._targets):
            if nvrtc and len(nvrtc.version) > 1 and (reason := why_unbuildable(target, nvrtc.version)):
                cure = remedy("newer nvrtc", self.system) if target.capability > 75 else "export FRIT_DEVICE=cpu"
                yield Problem("nvrtc", f"NVRTC cannot compile for this card. {reason}.", cure)
        if self.parts["nvcc"].rejected:
            yield from self._missing("nvcc", "CUDA extensions cannot be built for this card")

    def _amd_problems(self) -> Iterator[Problem]:
        yield from self._missing("hip", "the AMD card cannot be used")
        hiprtc = self.parts["hiprtc"].found
        if not hiprtc or hiprtc.version < FIRST_HIPRTC[: len(hiprtc.version)]:
            yield from self._missing(
                "clang", f"without hipRTC {dotted(FIRST_HIPRTC)} or newer nothing compiles for AMD"
            )
        kfd = self.system.at("/dev/kfd")
        if not os.path.exists(kfd):
            yield Problem("hip", "There is no /dev/kfd.", "docker run --device /dev/kfd --device /dev/dri")
        elif not os.access(kfd, os.R_OK | os.W_OK):
            yield Problem("hip", "This user may not open /dev/kfd.", 'sudo usermod -aG render,video "$USER"')

    def problems(self) -> list[Problem]:
        """A part that this machine has no use for is no problem."""
        overrides = list(self._overrides())
        others = list(self._missing("c", "the CPU works through NumPy, with nothing fused"))
        others += self._nvidia_problems() if self.has_hardware["NVIDIA"] else []
        others += self._missing("ccbin", "CUDA extensions cannot be built") if self.parts["nvcc"].found else []
        others += self._amd_problems() if self.has_hardware["AMD"] else []
        return overrides + [problem for problem in others if all(problem.part != each.part for each in overrides)]
