"""The exception of a kernel that does not compile."""

from frit._toolchain.build import CompileError

CompileException = CompileError
