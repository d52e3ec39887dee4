"""The command for each kind of step, and how each program tells which files it read."""

import os
import re
from collections.abc import Sequence

from frit._toolchain.host import stamp
from frit._toolchain.processor import processor_identity
from frit._toolchain.system import read_text
from frit.build._steps import Step, digest, is_plain

_PASSING_ON = (
    "-Xcompiler",
    "--compiler-options",
    "-Xptxas",
    "-Xclang",
    "-Xlinker",
)  # the next flag, to another program


def _write(path: str, data: bytes) -> str:
    with open(path, "wb") as file:
        file.write(data)
    return path


def take_option(flags: Sequence[str], option: str) -> tuple[list[str], list[str]]:
    """The values of an option such as -I, whether joined to it or not, and the other flags."""
    values, others, rest = [], [], iter(flags)
    for flag in rest:
        if flag.startswith(option):
            values.append(flag.removeprefix(option) or next(rest, ""))
        else:
            others += [flag, next(rest, "")] if flag in _PASSING_ON else [flag]
    return values, others


class Compile(Step):
    """With gcc or clang."""

    def __init__(self, program: Sequence[str], flags: Sequence[str], source: str, version: str = "") -> None:
        """`version` is for a script, which stays the same when the compiler behind it changes."""
        self.program, self.flags, self.source = program, flags, source
        processor = processor_identity() if any(flag.endswith("=native") for flag in flags) else os.uname().machine
        identity = [*map(stamp, program), version, *flags, source, processor]
        super().__init__(f"compile {source}", identity, [os.path.dirname(source), *take_option(flags, "-I")[0]])

    def prepare(self, scratch: str, output: str) -> list[str]:
        return [*self.program, *self.flags, "-MD", "-MF", f"{scratch}/rule", "-c", self.source, "-o", output]

    def files_read(self, scratch: str, printed: str) -> list[str]:
        """From a rule in the syntax of make."""
        needs = read_text(f"{scratch}/rule").partition(":")[2].replace("\\\n", " ")
        return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\ |[^ \n])+", needs)]


class CompileHip(Compile):
    """clang's rule leaves out what only the device's pass includes, so each pass adds its headers to a list."""

    def prepare(self, scratch: str, output: str) -> list[str]:
        listing = ("-header-include-file", f"{scratch}/headers", "-sys-header-deps")
        return [*super().prepare(scratch, output), *(word for each in listing for word in ("-Xclang", each))]

    def files_read(self, scratch: str, printed: str) -> list[str]:
        headers = [re.sub(r"\\(.)", r"\1", line) for line in read_text(f"{scratch}/headers").splitlines()]
        return [*super().files_read(scratch, printed), *headers]


class CompileCuda(Compile):
    """nvcc pastes its arguments into commands for a shell. So it never sees an odd path, only a link to it, and an
    odd macro goes into a header."""

    def __init__(self, program: Sequence[str], flags: Sequence[str], source: str, version: str) -> None:
        super().__init__(program, flags, source, version)
        self._folders, flags = take_option(flags, "-I")
        self._macros, self._others = take_option(flags, "-D")
        if odd := [flag for flag in self._others if re.search(r"[$`;|&<>()\n]", flag)]:
            raise ValueError(f"nvcc would hand the flag {odd[0]!r} to a shell; only -I and -D may hold such characters")
        self._links: dict[str, str] = {}

    def _plain(self, scratch: str, path: str, ending: str = "") -> str:
        if is_plain(path):
            return path
        link = f"{scratch}/link{len(self._links)}-{ending}"
        os.symlink(os.path.join(os.getcwd(), path), link)
        self._links[link] = path
        return link

    def prepare(self, scratch: str, output: str) -> list[str]:
        source, options = self.source, []
        if not is_plain(os.path.realpath(source)) or not is_plain(source):
            # nvcc would follow a link to the source itself, so it gets a file that includes one.
            folder, name = os.path.split(source)
            folder = self._plain(scratch, folder)
            included = f"{folder}/{name}" if is_plain(name) else self._plain(scratch, source, ".cu")
            options += [] if is_plain(name) else [f"-I{folder}"]
            unit = f"{scratch}/unit_{digest(os.fsencode(source))}.cu"
            source = _write(unit, f'#include "{included}"\n'.encode())
        options += [f"-I{self._plain(scratch, folder)}" for folder in self._folders]
        options += [f"-D{macro}" for macro in self._macros if is_plain(macro.replace("=", ""))]
        if odd := [macro.partition("=") for macro in self._macros if not is_plain(macro.replace("=", ""))]:
            text = "".join(f"#define {name} {value if equals else 1}\n" for name, equals, value in odd)
            options += ["-include", _write(f"{scratch}/macros.h", os.fsencode(text))]
        return [*self.program, *self._others, *options, "-MD", "-MF", f"{scratch}/rule", "-c", source, "-o", output]

    def restore_paths(self, text: str) -> str:
        for link, path in self._links.items():
            text = text.replace(link, path)
        return text

    def files_read(self, scratch: str, printed: str) -> list[str]:
        files = map(self.restore_paths, super().files_read(scratch, printed))
        return [path for path in files if not path.startswith(f"{scratch}/")]


class Link(Step):
    def __init__(self, name: str, program: Sequence[str], objects: Sequence[bytes], flags: Sequence[str]) -> None:
        self.program, self.objects, self.flags = program, objects, flags
        identity = [*map(stamp, program), *map(digest, objects), *flags]
        super().__init__(f"link {name}", identity, take_option(flags, "-L")[0])

    def prepare(self, scratch: str, output: str) -> list[str]:
        objects = [_write(f"{scratch}/{number}.o", data) for number, data in enumerate(self.objects)]
        return [*self.program, *objects, *self.flags, "-o", output]

    def files_read(self, scratch: str, printed: str) -> list[str]:
        """From the linker's --trace. A line is `file`, `archive(member)`, `(archive)member` or `-lname (file)`."""
        lines = printed.splitlines()
        pieces = [*lines, *(line.rpartition("(")[0] for line in lines), *re.findall(r"\((.*)\)", printed)]
        files = [path for path in pieces if os.path.isfile(path) and not path.startswith(f"{scratch}/")]
        return [self.program[0], *files]
