"""The instructions in kernels' binaries."""

import subprocess
from importlib.metadata import distribution
from pathlib import Path

from frit._runtime.targets import compiler_for, target_named
from frit._toolchain.build import Job, build
from frit._toolchain.nvrtc import Nvrtc
from frit._toolchain.rocm import find_amd_clang

EM_AMDGPU = 224


def amd_instructions(binary):
    """LLVM's disassembler lies beside its clang."""
    program = Path(find_amd_clang().found.path).resolve().with_name("llvm-objdump")
    return subprocess.run([program, "-d", "-"], input=binary, capture_output=True, check=True).stdout.decode()


def amd_assembly(text, processor):
    return amd_instructions(build([Job(compiler_for(target_named(processor)), "a kernel", text)])[0])


def compile_cubin(text, arch):
    return build([Job(Nvrtc(arch), "a kernel", text)])[0]


def instructions_in(path):
    """Of a code object or a cubin. Triton's wheel has NVIDIA's disassembler."""
    binary = path.read_bytes()
    if binary[18] == EM_AMDGPU:
        return amd_instructions(binary)
    program = distribution("triton").locate_file("triton/backends/nvidia/bin/nvdisasm")
    return subprocess.run([program, "-c", path], capture_output=True, check=True, text=True).stdout
