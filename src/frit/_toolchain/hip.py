"""Turns HIP text into a code object: with ROCm's run-time compiler, hipRTC, else with clang. Neither needs a card.

A code object names no `xnack` or `sramecc` setting, so it loads under any.
"""

import os
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p, create_string_buffer
from functools import cache

from frit._toolchain.build import CompileError, Compiler
from frit._toolchain.host import HostCompiler
from frit._toolchain.libraries import find_library
from frit._toolchain.rocm import FIRST_CLANG, find_amd_clang
from frit._toolchain.system import Found, dotted
from frit._toolchain.vendor import open_library

FIRST_HIPRTC = (6, 2)  # the first that is built on FIRST_CLANG

_EXACT_ARITHMETIC = (
    "-ffp-contract=off",
    "-fno-gpu-flush-denormals-to-zero",
    "-fhip-fp32-correctly-rounded-divide-sqrt",
)
_OPTIONS = ("-O3", "-std=c++17", "-w", "-fno-strict-aliasing", *_EXACT_ARITHMETIC)
_WITHOUT_ROCM = ("--offload-device-only", "--no-gpu-bundle-output", "-nogpulib", "-nogpuinc")
# Newer clangs prefer version 6, which no runtime before ROCm 6.3 loads. Only generic targets need it.
_FOR_OLD_RUNTIMES = "-mcode-object-version=5"


def _stamp(found: Found) -> str:
    return f"{dotted(found.version)} {os.path.getsize(found.path)}"


class AmdClang(HostCompiler):
    def __init__(self, processor: str, clang: Found) -> None:
        options = [f"--offload-arch={processor}", *_WITHOUT_ROCM, *_OPTIONS]
        if not processor.endswith("-generic"):
            options.append(_FOR_OLD_RUNTIMES)
        self._command = [*clang.command, *options, "-x", "hip", "-"]
        self.identity = f"clang {_stamp(clang)} {options}"


class Hiprtc:
    def __init__(self, processor: str, found: Found) -> None:
        options = [f"--offload-arch={processor}", *_OPTIONS]
        self._options = (c_char_p * len(options))(*map(str.encode, options))
        self.identity = f"hiprtc {_stamp(found)} {options}"

    def compile(self, name: str, text: str) -> bytes:
        try:
            library, program = open_library("hiprtc"), c_void_p()
        except OSError as error:
            raise CompileError(f"cannot load hipRTC: {error}") from error
        _check(library, library.hiprtcCreateProgram(byref(program), text.encode(), b"kernel.hip", 0, None, None))
        try:
            if status := library.hiprtcCompileProgram(program, len(self._options), self._options):
                log = _fetch(library, program, "hiprtcGetProgramLog").rstrip(b"\0").decode(errors="replace")
                raise CompileError(f"hipRTC could not compile {name} ({_meaning(library, status)}):\n{log}")
            return _fetch(library, program, "hiprtcGetCode")
        finally:
            library.hiprtcDestroyProgram(byref(program))


def _meaning(library: CDLL, status: int) -> str:
    library.hiprtcGetErrorString.restype = c_char_p
    return (library.hiprtcGetErrorString(status) or b"an unknown error").decode()


def _check(library: CDLL, status: int) -> None:
    if status:
        raise CompileError(f"hipRTC failed with {_meaning(library, status)}")


def _fetch(library: CDLL, program: c_void_p, getter: str) -> bytes:
    size = c_size_t()
    _check(library, library[f"{getter}Size"](program, byref(size)))
    result = create_string_buffer(size.value + 1)
    _check(library, library[getter](program, result))
    return result.raw[: size.value]


@cache
def find_hip_compiler() -> tuple[type[Hiprtc] | type[AmdClang], Found]:
    """Raises CompileError if there is none."""
    hiprtc = find_library("hiprtc")
    # A wheel's file may be named with the major version alone, or with none.
    if hiprtc.found and hiprtc.found.version >= FIRST_HIPRTC[: len(hiprtc.found.version)]:
        return Hiprtc, hiprtc.found
    if not hiprtc.found and os.environ.get(hiprtc.variable):
        raise CompileError(hiprtc.complaint())
    clang = find_amd_clang()
    if clang.found:
        return AmdClang, clang.found
    reasons = (
        f"{each.found.path} is version {dotted(each.found.version)}" if each.found else each.complaint()
        for each in (hiprtc, clang)
    )
    raise CompileError(
        f"AMD kernels need hipRTC from ROCm {dotted(FIRST_HIPRTC)} or newer, or clang {dotted(FIRST_CLANG)} or newer "
        f"with lld: {'; '.join(reasons)}"
    )


def hip_compiler(processor: str) -> Compiler:
    """`processor` is spelled like `gfx942`."""
    kind, found = find_hip_compiler()
    return kind(processor, found)
