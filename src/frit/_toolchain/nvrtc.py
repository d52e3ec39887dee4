"""NVIDIA's run-time compiler, which turns CUDA text into a cubin. It needs no card and no driver."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from frit._toolchain.build import CompileError
from frit._toolchain.targets import Target
from frit._toolchain.toolkits import why_unbuildable
from frit._toolchain.vendor import prepare_library

_EXACT_ARITHMETIC = ("--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true")
# Each with the first version that has it. NVRTC's own cache would start the driver and spoil it for forked children.
_NEWER_OPTIONS = {"--minimal": (12, 4), "--no-cache": (12, 9)}


@cache
def _bindings() -> Any:
    try:
        from cuda.bindings import nvrtc

        prepare_library("nvrtc")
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


def _require_buildable(arch: str) -> None:
    nvrtc = _bindings()
    offered = _checked(nvrtc.nvrtcGetSupportedArchs())
    if reason := why_unbuildable(Target("cuda", arch), nvrtc.nvrtcVersion()[1:], offered):
        raise CompileError(f"the NVRTC of {reason}")


def _log(program: Any) -> str:
    nvrtc = _bindings()
    log = bytes(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
    _checked(nvrtc.nvrtcGetProgramLog(program, log))
    return log.rstrip(b"\0").decode(errors="replace")


class Nvrtc:
    _expressions: Sequence[str] = ()

    def __init__(self, arch: str) -> None:
        """`arch` is spelled like `sm_90`."""
        _require_buildable(arch)
        self._configure([f"--gpu-architecture={arch}", "--std=c++17", *_EXACT_ARITHMETIC], _NEWER_OPTIONS)

    def _configure(self, options: list[str], newer: Iterable[str]) -> None:
        version = _bindings().nvrtcVersion()[1:]
        options += [option for option in newer if version >= _NEWER_OPTIONS[option]]
        self._options = [option.encode() for option in options]
        self.identity = f"nvrtc {version} {_library_stamp()} {options}"

    def compile(self, name: str, text: str) -> bytes:
        nvrtc = _bindings()
        program = _checked(nvrtc.nvrtcCreateProgram(text.encode(), b"kernel.cu", 0, [], []))
        try:
            for expression in self._expressions:
                _checked(nvrtc.nvrtcAddNameExpression(program, expression.encode()))
            (status,) = nvrtc.nvrtcCompileProgram(program, len(self._options), self._options)
            if status:
                raise CompileError(f"NVRTC could not compile {name} ({status.name}):\n{_log(program)}")
            return self._binary(program)
        finally:
            nvrtc.nvrtcDestroyProgram(program)

    def _binary(self, program: Any) -> bytes:
        cubin = bytes(_checked(_bindings().nvrtcGetCUBINSize(program)))
        _checked(_bindings().nvrtcGetCUBIN(program, cubin))
        return cubin


class UserNvrtc(Nvrtc):
    """For users' own text, with NVRTC's defaults and their options. Its binaries must be unpacked."""

    def __init__(self, arch: str, options: Sequence[str], expressions: Sequence[str]) -> None:
        _require_buildable(arch)
        # The code is for this card, whatever other one the options name.
        kept = [option for option in options if not re.match(r"--?(arch|gpu-architecture)\b", option)]
        if not any(re.search("default-(device|execution)", option) for option in kept):
            kept.append("-default-device")  # As in CuPy, a function needs no `__device__`.
        self._configure([f"--gpu-architecture={arch}", *kept], ["--no-cache"])
        self._expressions = expressions
        self.identity += f" for a user, with {list(expressions)}"

    def _binary(self, program: Any) -> bytes:
        lowered = {
            expression: _checked(_bindings().nvrtcGetLoweredName(program, expression.encode())).decode()
            for expression in self._expressions
        }
        return json.dumps([lowered, _log(program)]).encode() + b"\n" + super()._binary(program)

    @staticmethod
    def unpack(binary: bytes) -> tuple[bytes, dict[str, str], str]:
        """The cubin, the symbol of each name expression, and the compiler's log."""
        notes, _, cubin = binary.partition(b"\n")
        lowered, log = json.loads(notes)
        return cubin, lowered, log
