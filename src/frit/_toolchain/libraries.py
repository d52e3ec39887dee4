"""Finds the vendors' shared libraries, without loading them."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from frit._toolchain.system import (
    THIS_SYSTEM,
    Finding,
    Found,
    System,
    UnfitError,
    choose,
    files_in,
    matches,
    version_in,
)

CUDA_VARIABLES = ("CUDA_PATH", "CUDA_HOME")
CUDA_FOLDERS = ("/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/opt/cuda-*", "/usr/lib/cuda")
ROCM_VARIABLES = ("ROCM_PATH", "ROCM_HOME", "HIP_PATH")
_NIX_FOLDERS = ("/run/opengl-driver", "/run/current-system/sw")
ROCM_FOLDERS = ("/opt/rocm", "/opt/rocm-*", *_NIX_FOLDERS)
_DRIVER_FOLDERS = ("/usr/lib/wsl", *_NIX_FOLDERS, "/usr/local/nvidia")
_BELOW_A_HOME = ("", "lib/", "lib64/")


class Library(NamedTuple):
    title: str
    variable: str
    patterns: tuple[str, ...]
    homes: tuple[str, ...] = ()  # variables that name an installation
    folders: tuple[str, ...] = ()
    wheels: tuple[str, ...] = ()
    major: int | None = None  # the only one that frit's bindings can use


def _nvidia(title: str, name: str, major: int, *homes: str) -> Library:
    wheels = ("nvidia/cu[0-9]*", f"nvidia/*{name}")
    folders = (*CUDA_FOLDERS, *_NIX_FOLDERS)
    variable = f"FRIT_{name.upper()}_PATH"
    return Library(title, variable, (f"lib{name}.so.[0-9]*",), (*homes, *CUDA_VARIABLES), folders, wheels, major)


def _amd(title: str, variable: str, *names: str) -> Library:
    patterns = tuple(f"lib{name}.so{ending}" for name in names for ending in (".[0-9]*", ""))
    return Library(title, variable, patterns, ROCM_VARIABLES, ROCM_FOLDERS, ("_rocm_sdk_*",))


def _of_driver(title: str, variable: str, name: str) -> Library:
    # Debian keeps the files in a folder of their own, and links to them only once an alternative is chosen.
    return Library(title, variable, (name,), folders=(*_DRIVER_FOLDERS, "/usr/lib/x86_64-linux-gnu/nvidia/current"))


LIBRARIES = {
    "cuda": _of_driver("NVIDIA driver", "FRIT_LIBCUDA_PATH", "libcuda.so.1"),
    "nvml": _of_driver("NVML", "FRIT_NVML_PATH", "libnvidia-ml.so.1"),
    "nvrtc": _nvidia("NVRTC", "nvrtc", 13),
    "cublas": _nvidia("cuBLAS", "cublas", 13),
    "cublasLt": _nvidia("cuBLASLt", "cublasLt", 13),
    "cufft": _nvidia("cuFFT", "cufft", 12),
    "cusolver": _nvidia("cuSOLVER", "cusolver", 12),
    "cudnn": _nvidia("cuDNN", "cudnn", 9, "CUDNN_PATH"),
    "nccl": _nvidia("NCCL", "nccl", 2, "NCCL_HOME"),
    "hip": _amd("HIP runtime", "FRIT_HIP_PATH", "amdhip64"),
    "hiprtc": _amd("hipRTC", "FRIT_HIPRTC_PATH", "hiprtc", "amdhip64"),  # Old releases keep it in the runtime.
    "rccl": _amd("RCCL", "FRIT_RCCL_PATH", "rccl"),
    "mpi": Library("MPI", "MPI4PY_LIBMPI", ("libmpi.so.[0-9]*", "libmpi.so", "libmpich.so.[0-9]*")),
}
DRIVER_PARTS = ("cuda", "nvml")


def _candidates(name: str, system: System) -> Iterator[Found]:
    library = LIBRARIES[name]
    below = [folder + pattern for pattern in library.patterns for folder in _BELOW_A_HOME]
    if chosen := system.override(library.variable, *below):
        return iter(chosen)
    start = library.patterns[0].partition(".")[0]
    loader = files_in(system.loader_folders(start), *library.patterns)
    usual = files_in(system.usual(*library.folders), *below)
    if name in DRIVER_PARTS:
        return chain(loader, usual)
    homes = files_in(system.named(*library.homes), *below)
    installed = files_in(chain(system.wheels(*library.wheels), system.environments()), *below)
    if name == "cudnn":  # Its frontend looks there first.
        installed = chain(files_in(system.named("LD_LIBRARY_PATH"), *library.patterns), installed)
    # NVIDIA's are in the order of cuda-pathfinder, which loads them.
    return chain(installed, loader, homes, usual) if library.major else chain(homes, installed, usual, loader)


def _architecture(path: str) -> bytes:
    """The word size and the processor, from the header of an ELF file."""
    try:
        with open(path, "rb") as file:
            header = file.read(20)
    except OSError as error:
        raise UnfitError(
            "holds no such library" if os.path.isdir(path) else f"is unreadable: {error.strerror}"
        ) from None
    if not header.startswith(b"\x7fELF"):
        raise UnfitError("is not a shared library")
    return header[4:5] + header[18:]


def _examine(library: Library, candidate: Found) -> Found:
    folder, file = os.path.split(os.path.realpath(candidate.path))
    if os.path.basename(folder) == "stubs":
        raise UnfitError("is a stub, which is only for linking")
    # `sys.executable` may be a script that starts Python, or empty.
    python = "/proc/self/exe" if os.path.exists("/proc/self/exe") else sys.executable
    if _architecture(candidate.path) != _architecture(python):
        raise UnfitError("was built for another processor")
    version = version_in(file, r"\.so\.")
    if version == (1,) and file in library.patterns:  # All drivers have this name.
        return candidate
    if library.major and version and version[0] != library.major:
        raise UnfitError(f"is version {version[0]}, and frit needs {library.major}")
    if library.title == "NVRTC" and len(version) == 1:  # A wheel has the minor version only in this name.
        builtins = matches(folder, f"libnvrtc-builtins.so.{version[0]}.*")
        version = version_in(builtins[0], r"builtins\.so\.") if builtins else version
    return candidate._replace(version=version)


def find_library(name: str, system: System = THIS_SYSTEM) -> Finding:
    library = LIBRARIES[name]
    return choose(library.title, library.variable, _candidates(name, system), partial(_examine, library))
