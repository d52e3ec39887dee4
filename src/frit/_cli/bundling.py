"""`frit build`: compiles a recording's kernels for some targets, with no device."""

import os
from collections.abc import Callable
from functools import partial

import click
from rich.console import Console
from rich.progress import Progress

from frit._cli.caching import size_text
from frit._compiler.pipeline import compile_kernel
from frit._compiler.stored import restored
from frit._launch.variant import MAX_THREADS
from frit._runtime.cpu.device import thread_pool_job
from frit._runtime.device import Source, Target
from frit._runtime.modules.host import cpu_job
from frit._runtime.modules.module import Unit, binary_of
from frit._runtime.targets import compiler_for, target_named
from frit._toolchain import build as compiling
from frit._toolchain import bundle, bundle_format, host, recording
from frit._toolchain.build import CompileError, Job
from frit._toolchain.targets import parse_targets


def _note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def _names(spelling: str) -> list[str]:
    """The targets as a bundle names them: sm_90, gfx942, cpu:x86-64-v3."""
    names = []
    for word in spelling.replace(",", " ").replace(";", " ").split() or [spelling]:
        if word.startswith("cpu:"):
            if word[4:] not in (kinds := bundle.buildable_processors()):
                raise ValueError(f"expected `cpu:` to be followed by one of {', '.join(kinds)}; got {word!r}")
            names.append(word)
            continue
        for each in parse_targets(word):
            is_cpu = each.kind == "cpu"
            names.append(f"cpu:{bundle.runnable_processors()[-1]}" if is_cpu else target_named(each.name).name)
            if each.is_ptx:
                _note(f"a bundle holds no PTX, so {each.name} is built as {names[-1]}")
    return list(dict.fromkeys(names))


class _Section:
    """The part of a bundle for one target. Making it finds the compiler; `build` does the work."""

    def __init__(self, name: str, path: str, entries: list[recording.Entry]) -> None:
        self.name, self._path, gpu = name, path, not name.startswith("cpu")
        devices = [each for each in entries if each["kind"] == "device" and (each["target"] != "cpu") == gpu]
        if not devices:
            kind, option = ("a GPU", "sim") if gpu else ("the CPU", "cpu")
            raise ValueError(f"{path} has no run on {kind}, which {name} needs: record one with `--device {option}`")
        alike = [each for each in devices if each["target"] == name or not gpu]
        self.processors = sorted({each["processors"] for each in alike or devices})
        self._march = name[4:] if name.startswith("cpu:x86-64") else None
        self._target = target_named(name) if gpu else Target("c", self.processors[0])
        self._compiler = compiler_for(self._target) if gpu else host.kernel_compiler(self._march)
        self._kernels, self._modules = (
            [each for each in entries if each["kind"] == kind and each["gpu"] == gpu] for kind in ("kernel", "module")
        )
        self.steps = 2 * len(self._kernels) + len(self._modules)
        self.remarks = [] if alike else [f"no run was recorded on {name}, which may ask for other tiles"]

    def _source(self, entry: recording.Entry) -> Source | None:
        with bundle_format.decoding(self._path, recording.KIND):
            kernel = restored(entry["ir"])
        target, reason = self._target, "it needs too many threads"
        try:
            if target.language == "c" or kernel.warps * target.lanes <= MAX_THREADS:
                source, reason = compile_kernel(kernel, target), "it needs too much shared memory"
                if source.shared_bytes <= target.shared_bytes:
                    return source
        except NotImplementedError as error:
            reason = str(error)
        self.remarks.append(f"{kernel.name} is left out for {self.name}: {reason}")
        return None

    def _own_jobs(self) -> list[Job]:
        """For the texts that are not written in the tile language."""
        if self._target.language == "cuda":
            from frit._runtime.cuda.kernel import ADDRESSES

            return [Job(self._compiler, ADDRESSES.name, ADDRESSES.text)]
        return [thread_pool_job()] if self._target.language == "c" else []

    def _module_job(self, unit: Unit) -> Job:
        if self._target.language == "c":
            return cpu_job(unit, self._march)
        from frit._runtime.modules.card import card_job

        return card_job(unit, self._target.capability)

    def build(self, advance: Callable[[], object]) -> dict[str, bytes]:
        """The binaries, by text."""
        jobs = self._own_jobs()
        for entry in self._kernels:
            if source := self._source(entry):
                jobs.append(Job(self._compiler, source.name, source.text))
            advance()
        binaries = dict(zip((job.text for job in jobs), compiling.build(jobs, advance)))
        for entry in self._modules:
            if self._target.language == "hip":
                self.remarks.append(f"kernels in CUDA C++ are left out for {self.name}")
                break
            unit = Unit(entry["text"], entry["options"], entry["expressions"])
            binaries[unit.key] = binary_of(self._module_job(unit), unit.options)
            advance()
        return binaries


def _build(path: str, spelling: str, output: str) -> None:
    entries = recording.read(path)
    sections = [_Section(name, path, entries) for name in _names(spelling)]
    bundle_format.check_replaceable(output, bundle.KIND)
    if not os.access(folder := os.path.dirname(os.path.realpath(output)), os.W_OK):
        raise ValueError(f"cannot write {output}: the folder {folder} is missing or read-only")
    binaries: dict[tuple[str, str], bytes] = {}
    with Progress(console=Console(stderr=True)) as bar:
        for section, task in [(each, bar.add_task(each.name, total=each.steps)) for each in sections]:
            built = section.build(partial(bar.advance, task))
            binaries |= {(section.name, text): binary for text, binary in built.items()}
            bar.update(task, completed=section.steps)
    bundle.write(output, {section.name: section.processors for section in sections}, binaries)
    for remark in dict.fromkeys(remark for section in sections for remark in section.remarks):
        _note(remark)
    has_cpu = any(section.name.startswith("cpu") for section in sections)
    if not has_cpu and any(entry.get("gpu") is False for entry in entries):
        _note("the program also ran kernels on the CPU; add the target `cpu` for those")
    names = ", ".join(section.name for section in sections)
    click.echo(f"{output}: {len(binaries)} binaries for {names}, {size_text(os.path.getsize(output))}")


@click.command()
@click.argument("file")
@click.option("--targets", metavar="LIST", required=True, help="Such as 'sm_80,sm_90a,gfx942,cpu', or native.")
@click.option("-o", "--output", metavar="BUNDLE", required=True, help="The file to write.")
def build(file: str, targets: str, output: str) -> None:
    """Compile the kernels that `frit run --record FILE` noted.

    It needs the targets' compilers, and no GPU. With FRIT_BUNDLE=BUNDLE, the program then needs no compiler.
    """
    try:
        _build(file, targets, output)
    except (ValueError, CompileError, OSError) as error:
        raise click.ClickException(str(error)) from None
