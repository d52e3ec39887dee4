"""The system's C and C++ compilers, which build shared libraries for this machine."""

import errno
import os
import warnings
from collections.abc import Sequence
from functools import cache

from frit._toolchain.build import CompileError
from frit._toolchain.compilers import COMPILERS, find_compiler, words_in
from frit._toolchain.processor import processor_identity

_LIBRARY_FLAGS = ("-fPIC", "-shared", "-pipe", "-nostartfiles", "-fno-strict-aliasing", "-ffp-contract=off")
_MEMORY_FOLDER = "/dev/shm"


@cache
def find_command(language: str) -> tuple[str, ...] | None:
    """The program, by its full path, and any arguments that `CC` or `CXX` gives it."""
    variable, *usual = COMPILERS[language]
    found = find_compiler(language).found
    if (words := words_in(variable)) and (found is None or found.origin != variable):
        warnings.warn(f"{variable} names {words[0]!r}, which was not found; trying {', '.join(usual)}", stacklevel=2)
    return found.command if found else None


def require_command(language: str) -> tuple[str, ...]:
    if command := find_command(language):
        return command
    variable, *usual = COMPILERS[language]
    raise CompileError(f"found no {language.upper()} compiler: install {' or '.join(usual[:2])}, or set {variable}")


def stamp(word: str) -> str:
    """Tells one installed version of a program from another without running it."""
    import shutil

    program = None if word.startswith("-") else shutil.which(word)
    if program is None:
        return word
    status = os.stat(program)
    return f"{os.path.realpath(program)}:{status.st_size}:{status.st_mtime_ns}"


class HostCompiler:
    def __init__(self, language: str, flags: Sequence[str], libraries: Sequence[str] = ()) -> None:
        command = require_command(language)
        arguments = [*_LIBRARY_FLAGS, *flags, "-x", language, "-", "-lm", *libraries]
        self._command = [*command, *arguments]
        self.identity = " ".join([*map(stamp, command), *arguments, processor_identity()])

    def compile(self, name: str, text: str) -> bytes:
        try:
            return self._compile_in(None, name, text)
        except (OSError, CompileError) as error:
            # A full cache often means a full temporary folder too.
            if os.strerror(errno.ENOSPC) not in str(error) or not os.path.isdir(_MEMORY_FOLDER):
                raise
            return self._compile_in(_MEMORY_FOLDER, name, text)

    def _compile_in(self, parent: str | None, name: str, text: str) -> bytes:
        import subprocess
        import tempfile

        with tempfile.TemporaryDirectory(prefix="frit-", dir=parent) as folder:
            output = os.path.join(folder, "library.so")
            done = subprocess.run(
                [*self._command, "-o", output],
                input=text.encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "TMPDIR": folder, "LC_ALL": "C"},
            )
            # The status alone is not enough: it reads 0 in a program that ignores SIGCHLD.
            if done.returncode or not os.path.exists(output):
                message = done.stdout.decode(errors="replace")
                raise CompileError(
                    f"{self._command[0]} could not compile {name} (status {done.returncode}):\n{message}"
                )
            with open(output, "rb") as file:
                return file.read()


def kernel_compiler(march: str | None = "native") -> HostCompiler:
    """For the CPU's kernels: as fast as the processor allows, with no change to any rounding."""
    flags = ["-O3", *([f"-march={march}"] if march else []), "-fopenmp-simd", "-fno-math-errno", "-fno-trapping-math"]
    if os.uname().machine == "x86_64":
        flags.append("-mprefer-vector-width=512")
    if "gcc" in os.path.basename(os.path.realpath((find_command("c") or ("",))[0])):
        # The first turns selections into branches that cannot be vectorised. The others take minutes on boolean chains.
        flags += ["-fno-tree-pre", "-fno-thread-jumps", "-fno-tree-vrp", "-fno-tree-dominator-opts"]
    return HostCompiler("c", flags)
