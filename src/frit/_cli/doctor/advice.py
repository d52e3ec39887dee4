"""The command that installs each part, on each kind of system."""

import os
import re
import shlex
import sys

from frit._toolchain.system import System, dotted, read_text

_INSTALLERS = {
    "debian": "sudo apt install",
    "fedora": "sudo dnf install",
    "gentoo": "sudo emerge",
    "arch": "sudo pacman -S",
    "nixos": "nix-shell -p",
    "conda": "conda install -c conda-forge",
}
# A part -> its name in words, then its packages in the order above. None: it has none there.
_PACKAGES = {
    "c": ("gcc", "gcc", "gcc", "sys-devel/gcc", "gcc", "gcc", "c-compiler"),
    "c++": ("g++", "g++", "gcc-c++", "sys-devel/gcc", "gcc", "gcc", "cxx-compiler"),
    "python": (
        "Python's headers", "python{python}-dev", "python{python}-devel", "dev-lang/python:{python}", "python",
        "python3", "python={python}",
    ),
    "ccbin": ("g++ {gcc}", "g++-{gcc}", "gcc{gcc}-c++", "sys-devel/gcc:{gcc}", "gcc{gcc}", "gcc{gcc}", "gxx={gcc}"),
    "cuda": ("NVIDIA's driver", None, None, "x11-drivers/nvidia-drivers", "nvidia-open", None, None),
    "hip": ("ROCm", "libamdhip64-dev", "rocm-hip-devel", "dev-util/hip", "hip-runtime-amd", "rocmPackages.clr", None),
    "clang": (
        "clang and lld", "clang-19 lld-19", "clang lld", "llvm-core/clang llvm-core/lld", "clang lld",
        "llvmPackages.clang-unwrapped lld", "clang lld",
    ),
    "rccl": ("RCCL", "librccl1", "rccl", "dev-libs/rccl", "rccl", "rocmPackages.rccl", None),
}  # fmt: skip
_WHEELS = {
    "cudnn": ("frit[cudnn]", "nvidia-cudnn-cu13"),
    "nccl": ("frit[nccl]",),
    "mpi": ("frit[mpi]", "mpich"),
    "nvcc": ("nvidia-cuda-nvcc=={cuda}.*", "nvidia-cuda-runtime=={cuda}.*", "nvidia-cuda-cccl=={cuda}.*"),
    "newer nvrtc": ("--upgrade", "nvidia-cuda-nvrtc==13.*"),
}
_DRIVERS = {
    "wsl": "install NVIDIA's driver on Windows, never inside WSL, and then run there: wsl --shutdown",
    "container": "start the container with the card: docker run --gpus all",
    "ubuntu": "sudo ubuntu-drivers install",
    "debian": "add NVIDIA's own repository, as Debian's driver is too old, and then: sudo apt install nvidia-open",
    "fedora": "add RPM Fusion, and then: sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda",
    "nixos": 'set services.xserver.videoDrivers = [ "nvidia" ]; and then: sudo nixos-rebuild switch',
}


def kinds_of(system: System) -> list[str]:
    """Such as wsl, ubuntu, debian: the most particular first."""
    release = read_text(system.at("/etc/os-release")) or read_text(system.at("/usr/lib/os-release"))
    stated = dict(re.findall(r"^(ID|ID_LIKE)=[\"']?([^\"'\n]*)", release, re.MULTILINE))
    signs = {"/usr/lib/wsl": "wsl", "/.dockerenv": "container", "/run/.containerenv": "container"}
    kinds = [kind for path, kind in signs.items() if os.path.exists(system.at(path))]
    kinds += ["conda"] * os.path.isdir(os.path.join(system.prefix, "conda-meta"))
    return [*dict.fromkeys(kinds), *stated.get("ID", "").split(), *stated.get("ID_LIKE", "").split()]


def remedy(part: str, system: System, gcc: int = 0, cuda: int = 13) -> str:
    kinds = kinds_of(system)
    figures = {"python": dotted(sys.version_info[:2]), "gcc": gcc, "cuda": cuda}
    if part == "newer cuda":
        if "container" in kinds:
            return "upgrade NVIDIA's driver on the host, outside this container"
        part = "cuda"
    if part == "cuda" and (kind := next((kind for kind in kinds if kind in _DRIVERS), None)):
        return _DRIVERS[kind]
    part = {"hiprtc": "hip", "mpi4py": "mpi", "nvidia-cudnn-frontend": "cudnn", "nccl4py": "nccl"}.get(part, part)
    if part not in _PACKAGES:
        wheels = [wheel.format(**figures) for wheel in _WHEELS.get(part, ["frit[cuda]"])]
        return shlex.join([sys.executable, "-m", "pip", "install", *wheels])
    words, *names = _PACKAGES[part]
    packages = dict(zip(_INSTALLERS, names))
    kind = next((kind for kind in kinds if packages.get(kind)), None)
    return (f"{_INSTALLERS[kind]} {packages[kind]}" if kind else f"install {words}").format(**figures)
