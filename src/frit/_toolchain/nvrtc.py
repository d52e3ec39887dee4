"""NVIDIA's run-time compiler, which turns CUDA text into a cubin. It needs no card and no driver."""

import os
from functools import cache
from typing import Any

from frit._toolchain.build import CompileError, Job, build

_EXACT_ARITHMETIC = ("--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true")
# Each with the first version that has it. NVRTC's own cache would start the driver and spoil it for forked children.
_NEWER_OPTIONS = {"--minimal": (12, 4), "--no-cache": (12, 9)}


@cache
def _bindings() -> Any:
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()  # The first call loads the library.
    except (ImportError, RuntimeError, OSError) as error:
        raise CompileError(f"cannot load NVRTC, which comes with frit's `cuda` extra: {error}") from error
    return nvrtc


def is_installed() -> bool:
    try:
        _bindings()
    except CompileError:
        return False
    return True


def _checked(result: tuple[Any, ...]) -> Any:
    """The bindings return a status, then the call's outputs."""
    if result[0]:
        raise CompileError(f"NVRTC failed with {result[0].name}")
    return result[-1]


def _library_stamp() -> str:
    """Tells patch releases apart, which `nvrtcVersion` does not."""
    from cuda.pathfinder import load_nvidia_dynamic_lib

    path = load_nvidia_dynamic_lib("nvrtc").abs_path
    return str(os.path.getsize(path)) if path else ""


class Nvrtc:
    def __init__(self, arch: str) -> None:
        """`arch` is spelled like `sm_90`."""
        version = _bindings().nvrtcVersion()[1:]
        options = [f"--gpu-architecture={arch}", "--std=c++17", *_EXACT_ARITHMETIC]
        options += [option for option, first in _NEWER_OPTIONS.items() if version >= first]
        self._options = [option.encode() for option in options]
        self.identity = f"nvrtc {version} {_library_stamp()} {options}"

    def compile(self, name: str, text: str) -> bytes:
        nvrtc = _bindings()
        program = _checked(nvrtc.nvrtcCreateProgram(text.encode(), b"kernel.cu", 0, [], []))
        try:
            (status,) = nvrtc.nvrtcCompileProgram(program, len(self._options), self._options)
            if status:
                log = bytes(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
                _checked(nvrtc.nvrtcGetProgramLog(program, log))
                message = log.rstrip(b"\0").decode(errors="replace")
                raise CompileError(f"NVRTC could not compile {name} ({status.name}):\n{message}")
            cubin = bytes(_checked(nvrtc.nvrtcGetCUBINSize(program)))
            _checked(nvrtc.nvrtcGetCUBIN(program, cubin))
            return cubin
        finally:
            nvrtc.nvrtcDestroyProgram(program)


def compile_cubin(text: str, arch: str) -> bytes:
    """Goes through the disk cache."""
    return build([Job(Nvrtc(arch), "a kernel", text)])[0]
