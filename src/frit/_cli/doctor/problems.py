"""Says what is wrong among the parts that were found, and how to mend it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from frit._cli.doctor.advice import remedy
from frit._cli.doctor.survey import CUDA_MAJOR, Survey
from frit._toolchain import bundle, cache
from frit._toolchain.cards import NO_ANSWER
from frit._toolchain.hip import FIRST_HIPRTC
from frit._toolchain.system import Found, dotted, read_text, version_in
from frit._toolchain.toolkits import is_known, why_unbuildable

_FIRST_DRIVER = 580  # that supports CUDA_MAJOR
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


def _missing(survey: Survey, part: str, loss: str) -> Iterator[Problem]:
    finding = survey.parts[part]
    if finding.found is None:
        if part in ("cuda-bindings", "nvrtc") and finding.rejected:  # The engine tries another version's too.
            loss = "the NVIDIA card may not work"
        yield Problem(part, f"Found no usable {finding.title}, so {loss}.", survey.remedy(part))


def _overrides(survey: Survey) -> Iterator[Problem]:
    for part, finding in survey.parts.items():
        value = survey.system.environment.get(finding.variable, "").strip()
        if value and finding.rejected and not (finding.found and finding.found.origin == finding.variable):
            message = f"{finding.variable} is {value!r}, and {' '.join(finding.rejected[0])}."
            yield Problem(part, message, f"unset {finding.variable}")


def _driver_problems(survey: Survey, driver: Found) -> Iterator[Problem]:
    status = survey.driver.status
    module = version_in(read_text(survey.system.at("/proc/driver/nvidia/version")), r"Kernel Module.*? (?=\d+\.\d)")
    hidden = survey.system.environment.get("CUDA_VISIBLE_DEVICES")
    if status and module and driver.version and module != driver.version and status != 804:
        versions = f"is version {dotted(driver.version)}, and the kernel's module is {dotted(module)}"
        yield Problem("cuda", f"The driver's library {versions}.", "sudo reboot")
    elif status == 100 and hidden is not None:
        yield Problem("cuda", f"CUDA_VISIBLE_DEVICES={hidden!r} leaves no card.", "unset CUDA_VISIBLE_DEVICES")
    elif status:
        fault, cure = _STATUSES.get(status, (f"failed to start, with status {status}", None))
        yield Problem("cuda", f"The driver {driver.path} {fault}.", cure or remedy("cuda", survey.system))
    if not (supported := survey.driver.cuda):
        return
    toolkit, fact = survey.parts["nvcc"].found, f"The driver supports CUDA {dotted(supported)}"
    if supported[0] < CUDA_MAJOR:
        message = f"{fact}, and frit needs {CUDA_MAJOR}: driver {_FIRST_DRIVER} or newer."
        yield Problem("cuda", message, remedy("newer cuda", survey.system))
    elif toolkit and toolkit.version[0] > supported[0]:
        message = f"{fact}, and cannot run what nvcc {dotted(toolkit.version)} builds."
        yield Problem("nvcc", message, remedy("nvcc", survey.system, cuda=supported[0]))


def _nvidia_problems(survey: Survey) -> Iterator[Problem]:
    for part in ("cuda", "cuda-bindings"):
        yield from _missing(survey, part, "the NVIDIA card cannot be used")
    yield from _missing(survey, "nvrtc", "the NVIDIA card can only run a bundle's kernels")
    if driver := survey.parts["cuda"].found:
        yield from _driver_problems(survey, driver)
    nvrtc = survey.parts["nvrtc"].found
    for target in filter(is_known, survey.targets):
        if nvrtc and len(nvrtc.version) > 1 and (reason := why_unbuildable(target, nvrtc.version)):
            cure = remedy("newer nvrtc", survey.system) if target.capability > 75 else "export FRIT_DEVICE=cpu"
            yield Problem("nvrtc", f"NVRTC cannot compile for this card. {reason}.", cure)
    if survey.parts["nvcc"].rejected:
        yield from _missing(survey, "nvcc", "CUDA extensions cannot be built for this card")


def _amd_problems(survey: Survey) -> Iterator[Problem]:
    yield from _missing(survey, "hip", "the AMD card cannot be used")
    hiprtc = survey.parts["hiprtc"].found
    if not hiprtc or hiprtc.version < FIRST_HIPRTC[: len(hiprtc.version)]:
        yield from _missing(survey, "clang", f"without hipRTC {dotted(FIRST_HIPRTC)} or newer nothing compiles for AMD")
    kfd = survey.system.at("/dev/kfd")
    if not os.path.exists(kfd):
        yield Problem("hip", "There is no /dev/kfd.", "docker run --device /dev/kfd --device /dev/dri")
    elif not os.access(kfd, os.R_OK | os.W_OK):
        yield Problem("hip", "This user may not open /dev/kfd.", 'sudo usermod -aG render,video "$USER"')


def problems_in(survey: Survey) -> list[Problem]:
    """A part that this machine has no use for is no problem."""
    overrides = list(_overrides(survey))
    others = list(_missing(survey, "c", "the CPU works through NumPy, with nothing fused"))
    others += _nvidia_problems(survey) if survey.has_hardware["NVIDIA"] else []
    others += _missing(survey, "ccbin", "CUDA extensions cannot be built") if survey.parts["nvcc"].found else []
    others += _amd_problems(survey) if survey.has_hardware["AMD"] else []
    return overrides + [problem for problem in others if all(problem.part != each.part for each in overrides)]


def storage_problems() -> list[Problem]:
    problems = []
    folder = os.path.abspath(cache.folder())
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        message = f"The cache {cache.folder()} cannot be written, so each run compiles anew."
        problems.append(Problem("cache", message, "export FRIT_CACHE_DIR=a folder of your own"))
    for part, variable, check in (("cache", "FRIT_CACHE_LIMIT", cache.limit), ("bundle", "FRIT_BUNDLE", bundle.active)):
        try:
            check()
        except (OSError, ValueError) as error:
            problems.append(Problem(part, f"{error}.", f"unset {variable}"))
    return problems
