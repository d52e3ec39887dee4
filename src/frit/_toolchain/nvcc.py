"""Finds nvcc, and a C++ compiler that it accepts. Only native extensions need them."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from frit._toolchain.compilers import command_of, compiler_candidates, identify, require_program, words_in
from frit._toolchain.libraries import CUDA_FOLDERS, CUDA_VARIABLES
from frit._toolchain.system import (
    THIS_SYSTEM,
    Finding,
    Found,
    System,
    UnfitError,
    choose,
    dotted,
    files_in,
    read_text,
    version_in,
)
from frit._toolchain.targets import Target
from frit._toolchain.toolkits import why_unbuildable

_HOST_OPTIONS = ("-ccbin", "--compiler-bindir")
# Gentoo's and Red Hat's side-by-side releases, and the links that Debian's and Fedora's toolkits bring.
_HOST_FOLDERS = (
    "/usr/*-linux-gnu/gcc-bin/*",
    "/opt/rh/gcc-toolset-*/root/usr/bin",
    "/usr/lib/nvidia-cuda-toolkit/bin",
    "/usr/bin/cuda",
)


class Folders(NamedTuple):
    headers: list[str]
    libraries: list[str]


def _examine(system: System, targets: Sequence[Target], nvcc: Found) -> Found:
    printed = system.run(require_program(nvcc).path, "--version")
    if not (version := version_in(printed, r"release [\d.]+, V")):
        raise UnfitError("is not nvcc")
    if targets:
        offered = None
        if version >= (11, 1):
            offered = [int(n) for n in re.findall(r"compute_(\d+)", system.run(nvcc.path, "--list-gpu-arch"))]
        if reason := next(filter(None, (why_unbuildable(target, version, offered) for target in targets)), None):
            raise UnfitError(f"does not serve: {reason}")
    return nvcc._replace(version=version)


def find_nvcc(system: System = THIS_SYSTEM, targets: Sequence[Target] = ()) -> Finding:
    """The first that can build all of `targets`."""
    homes = chain(system.named(*CUDA_VARIABLES[::-1]), system.wheels("nvidia/cu[0-9]*"), system.environments())
    candidates = system.override("FRIT_NVCC_PATH", "nvcc", "bin/nvcc") or chain(
        command_of(words_in("CUDACXX", system), "CUDACXX", system),
        files_in(homes, "bin/nvcc"),
        files_in(system.path(), "nvcc"),
        files_in(system.usual(*CUDA_FOLDERS), "bin/nvcc"),
    )
    return choose("nvcc", "FRIT_NVCC_PATH", candidates, partial(_examine, system, targets))


def toolkit_folders(nvcc: Found, host: Found, system: System = THIS_SYSTEM) -> Folders:
    """As nvcc tells them, since it is often a script or a link far from its toolkit."""
    plan = system.run(nvcc.path, "--dryrun", "-ccbin", host.path, "-x", "cu", "-E", os.devnull)

    def stated(name: str) -> list[str]:
        words = shlex.split(" ".join(re.findall(rf"^#\$ {name}=(.*)", plan, re.MULTILINE)))
        return [os.path.normpath(word[word.index("/") :]) for word in words if "/" in word]

    return Folders(stated("(?:SYSTEM_)?INCLUDES"), stated("LIBRARIES"))


def _newest_hosts(headers: list[str], system: System) -> dict[str, int]:
    """The last major version of gcc and of clang that a toolkit accepts, from the checks in its own header."""
    folders = [*headers, system.at("/usr/include")]
    checks = next(filter(None, (read_text(os.path.join(folder, "crt/host_config.h")) for folder in folders)), "")
    gcc = version_in(checks, "gcc versions later than ")
    clang = version_in(checks, "unsupported clang version! clang version must be less than ")
    return ({"gcc": gcc[0]} if gcc else {}) | ({"clang": clang[0] - 1} if clang else {})


def _examine_host(system: System, nvcc: Found, flags: Sequence[str], host: Found) -> Found:
    if host.arguments and not host.arguments[0].startswith("-"):  # nvcc cannot run a launcher such as ccache.
        host = next(command_of(list(host.arguments), host.origin, system))
    if os.path.isdir(host.path):
        host = host._replace(path=os.path.join(host.path, "g++"))
    if re.search(r'[$`"\\]', host.path):
        raise UnfitError("has a path that nvcc's own shell would misread")
    host = identify(require_program(host), "c++", system)
    newest = _newest_hosts(toolkit_folders(nvcc, host, system).headers, system).get(host.kind)
    if newest and host.version[0] > newest and not any(flag.endswith("-allow-unsupported-compiler") for flag in flags):
        toolkit = dotted(nvcc.version[:2])
        raise UnfitError(f"is {host.kind} {host.version[0]}, and CUDA {toolkit} accepts up to {host.kind} {newest}")
    return host


def split_host_option(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """The host compilers that nvcc's flags name, and the other flags."""
    named, others, rest = [], [], iter(flags)
    for flag in rest:
        option, _, value = flag.partition("=")
        if option in _HOST_OPTIONS:
            named.append(value or next(rest, ""))
        else:
            others.append(flag)
    return named, others


def _host_candidates(system: System, flags: Sequence[str]) -> Iterator[Found]:
    if named := split_host_option(flags)[0]:
        return command_of(named[-1:], "nvcc's flags", system)
    for variable in ("CUDAHOSTCXX", "NVCC_CCBIN"):
        if words := words_in(variable, system):
            return command_of(words, variable, system)
    return chain(compiler_candidates("c++", system), files_in(system.usual(*_HOST_FOLDERS), "g++"))


def find_host_compiler(nvcc: Found, system: System = THIS_SYSTEM, flags: Sequence[str] = ()) -> Finding:
    """One that is named outright is the only candidate. `flags` are for nvcc, beside those of the environment."""
    flags = [*words_in("NVCC_PREPEND_FLAGS", system), *words_in("NVCCFLAGS", system), *flags]
    examine = partial(_examine_host, system, nvcc, flags)
    return choose("host compiler for nvcc", "CUDAHOSTCXX", _host_candidates(system, flags), examine)
