"""What is found, and what is rejected, on made-up machines."""

import os
import shutil
import sys

import pytest

from frit._runtime.choosing import gpu_count
from frit._toolchain.cards import Card, amd_cards
from frit._toolchain.compilers import find_compiler, find_python_headers
from frit._toolchain.libraries import LIBRARIES, find_library
from frit._toolchain.nvcc import find_host_compiler, find_nvcc
from frit._toolchain.rocm import find_amd_clang
from frit._toolchain.targets import parse_targets

PYTHON = "{}.{}".format(*sys.version_info)
HEADERS = f"include/python{PYTHON}{sys.abiflags}"


def pip(tree):
    wheels = "/venv/lib/site-packages/nvidia"
    tree.library(f"{tree.multiarch}/libnvrtc.so.13")
    tree.nvcc("/usr/local/cuda", "12.4")
    return tree.system("/venv"), {
        "cuda": tree.library(f"{tree.multiarch}/libcuda.so.1"),
        "nvrtc": tree.library(f"{wheels}/cu13/lib/libnvrtc.so.13"),
        "cudnn": tree.library(f"{wheels}/cudnn/lib/libcudnn.so.9"),
        "nccl": tree.library(f"{wheels}/nccl/lib/libnccl.so.2"),
        "mpi": tree.library("/venv/lib/libmpi.so.12"),
        "nvcc": tree.nvcc(f"{wheels}/cu13", "13.0"),
        "host": tree.gcc("/usr/bin/g++", 13),
    }


def conda(tree):
    tree.library("/usr/lib64/libnvrtc.so.13")
    return tree.system("/conda", CONDA_PREFIX="/conda", PATH="/conda/bin:/usr/bin"), {
        "c": tree.gcc(f"/conda/bin/{tree.machine}-conda-linux-gnu-gcc", 14),
        "python": tree.headers(f"/conda/{HEADERS}", PYTHON),
        "nvrtc": tree.library("/conda/lib/libnvrtc.so.13", ".0.88"),
        "cudnn": tree.library("/conda/lib/libcudnn.so.9", ".12.0"),
        "hip": tree.library("/conda/lib/libamdhip64.so.6", ".3.1"),
        "nvcc": tree.nvcc("/conda", "13.0"),
        "host": tree.gcc(f"/conda/bin/{tree.machine}-conda-linux-gnu-g++", 14),
    }


def debian(tree):
    tree.gcc("/usr/bin/g++", 14), tree.gcc("/usr/bin/g++-9", 9), tree.clang("/usr/bin/clang", 14)
    tree.program("/usr/lib/llvm-19/bin/ld.lld", "")
    hip = tree.library(f"{tree.multiarch}/libamdhip64.so.5", ".2.21153")
    return tree.system(), {
        "c": tree.gcc("/usr/bin/gcc", 14),
        "python": tree.headers(f"/usr/{HEADERS}", PYTHON),
        "cuda": tree.library("/usr/lib/x86_64-linux-gnu/nvidia/current/libcuda.so.1"),
        "nvcc": tree.nvcc("/usr", "12.4", newest_gcc=13),
        "host": tree.gcc("/usr/bin/g++-13", 13),
        "hip": hip,
        "hiprtc": hip,
        "rccl": tree.library(f"{tree.multiarch}/librccl.so.1"),
        "clang": tree.link("/usr/bin/clang-19", tree.clang("/usr/lib/llvm-19/bin/clang", 19)),
        "mpi": tree.library(f"{tree.multiarch}/libmpich.so.12"),
    }


def fedora(tree):
    tree.library("/usr/lib/libcuda.so.1", is_32_bit=True)
    tree.nvcc("/usr/local/cuda-9.2", "9.2"), tree.nvcc("/usr/local/cuda-12.9", "12.9")
    tree.program("/usr/lib64/rocm/llvm/bin/ld.lld", "")
    tree.gcc("/usr/bin/g++", 16)
    return tree.system(), {
        "cuda": tree.library("/usr/lib64/libcuda.so.1", "-580.65"),
        "nvrtc": tree.library("/usr/local/cuda-13.0/lib64/libnvrtc.so.13"),
        "nvcc": tree.nvcc("/usr/local/cuda-13.0", "13.0"),
        "host": tree.gcc("/opt/rh/gcc-toolset-14/root/usr/bin/g++", 14),
        "hip": tree.library("/usr/lib64/libamdhip64.so.6"),
        "hiprtc": tree.library("/usr/lib64/libhiprtc.so.6"),
        "clang": tree.clang("/usr/lib64/rocm/llvm/bin/clang", 18),
    }


def gentoo(tree):
    tree.gcc("/usr/bin/g++", 15), tree.gcc("/usr/x86_64-pc-linux-gnu/gcc-bin/15/g++", 15)
    tree.program("/usr/lib/llvm/20/bin/ld.lld", "")
    tree.file("/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n/opt/nccl/lib  # by hand\n")
    return tree.system(), {
        "nvrtc": tree.library("/opt/cuda/lib64/libnvrtc.so.13"),
        "nccl": tree.library("/opt/nccl/lib/libnccl.so.2"),
        "nvcc": tree.nvcc("/opt/cuda", "12.9", newest_gcc=14),
        "host": tree.gcc("/usr/x86_64-pc-linux-gnu/gcc-bin/14/g++", 14),
        "clang": tree.clang("/usr/lib/llvm/20/bin/clang", 20),
    }


def nix(tree):
    variables = {"PATH": "/nix/store/a-gcc/bin", "CUDA_PATH": "/nix/store/b-cuda", "ROCM_PATH": "/nix/store/c-clr"}
    tree.link("/run/opengl-driver", tree.at("/nix/store/d-drivers"))
    tree.library("/nix/store/d-drivers/lib/libcuda.so.1")
    return tree.system("/nix/store/e-python", **variables), {
        "c": tree.gcc("/nix/store/a-gcc/bin/gcc", 14),
        "python": tree.headers(f"/nix/store/e-python/{HEADERS}", PYTHON),
        "cuda": tree.at("/run/opengl-driver/lib/libcuda.so.1"),
        "nvrtc": tree.library("/nix/store/b-cuda/lib/libnvrtc.so.13"),
        "nvcc": tree.nvcc("/nix/store/b-cuda", "13.0"),
        "hip": tree.library("/nix/store/c-clr/lib/libamdhip64.so.6"),
    }


def wsl(tree):
    tree.library("/usr/local/cuda/lib64/stubs/libcuda.so.1")
    return tree.system(LD_LIBRARY_PATH="/usr/local/cuda/lib64/stubs"), {
        "cuda": tree.library("/usr/lib/wsl/lib/libcuda.so.1"),
        "nvml": tree.library("/usr/lib/wsl/lib/libnvidia-ml.so.1"),
        "nvcc": tree.nvcc("/usr/local/cuda", "13.0"),
    }


def rocm(tree):
    tree.library("/opt/rocm-6.4.1/lib/libamdhip64.so.6"), tree.program("/opt/rocm-7.0.0/llvm/bin/ld.lld", "")
    return tree.system(), {
        "hip": tree.library("/opt/rocm-7.0.0/lib/libamdhip64.so.7"),
        "rccl": tree.library("/opt/rocm-7.0.0/lib/librccl.so.1"),
        "clang": tree.clang("/opt/rocm-7.0.0/llvm/bin/clang", 20),
    }


def find(part, system):
    if part == "host":
        return find_host_compiler(find_nvcc(system).found, system)
    if part in ("c", "c++"):
        return find_compiler(part, system)
    finder = {"python": find_python_headers, "nvcc": find_nvcc, "clang": find_amd_clang}.get(part)
    return finder(system) if finder else find_library(part, system)


@pytest.mark.parametrize("layout", [pip, conda, debian, fedora, gentoo, nix, wsl, rocm])
def test_layout(tree, layout):
    system, expected = layout(tree)
    assert {part: (found := find(part, system).found) and found.path for part in expected} == expected


@pytest.mark.parametrize("part", [*LIBRARIES, "c", "c++", "python", "nvcc", "clang"])
def test_missing(tree, part):
    finding = find(part, tree.system())
    assert (finding.found, finding.rejected) == (None, [])
    assert finding.title in finding.complaint() and finding.variable in finding.complaint()


@pytest.mark.parametrize("name", LIBRARIES)
def test_library_override_is_a_file_or_a_folder_and_is_final(tree, name):
    library = LIBRARIES[name]
    file = library.patterns[0].replace("[0-9]*", str(library.major or 1))
    usual, chosen = tree.library(f"/usr/lib64/{file}"), tree.library(f"/my own/lib/{file}")
    assert find_library(name, tree.system()).found.path == usual
    for value in (f"/my own/lib/{file}", "/my own/lib", "/my own"):
        assert find_library(name, tree.system(**{library.variable: value})).found[:2] == (chosen, library.variable)
    for value, reason in (("/nowhere", "does not exist"), ("/usr/..", "holds no such library")):
        finding = find_library(name, tree.system(**{library.variable: value}))
        assert finding.found is None and reason in finding.complaint()


def test_program_overrides(tree):
    debian(tree)
    tree.program("/mine/ld.lld", "")
    chosen = {
        ("c", "CC"): tree.gcc("/mine/bin/gcc", 11),
        ("c++", "CXX"): tree.gcc("/mine/bin/g++", 11),
        ("host", "CUDAHOSTCXX"): tree.gcc("/mine/bin/g++", 11),
        ("host", "NVCC_CCBIN"): tree.gcc("/mine/bin/g++", 11),
        ("nvcc", "FRIT_NVCC_PATH"): tree.nvcc("/mine", "13.0"),
        ("nvcc", "CUDACXX"): tree.nvcc("/mine", "13.0"),
        ("clang", "FRIT_AMD_CLANG_PATH"): tree.clang("/mine/clang", 18),
        ("python", "FRIT_PYTHON_INCLUDE_PATH"): tree.headers("/mine/python", PYTHON),
    }
    for (part, variable), path in chosen.items():
        system = tree.system()
        system.environment[variable] = path if variable.startswith("FRIT") else f"'{path}'"
        assert find(part, system).found[:2] == (path, variable)
    assert find_nvcc(tree.system(CUDA_HOME="/mine")).found.version == (13, 0, 88)
    assert find_amd_clang(tree.system(FRIT_LLD_PATH="/mine")).found.arguments == ("-B", tree.at("/mine"))


def test_unfit_libraries_are_passed_over_with_reasons(tree):
    tree.library("/a/libnvrtc.so.12", ".4.127"), tree.library("/b/libnvrtc.so.13", is_32_bit=True)
    tree.file("/c/libnvrtc.so.13", "text"), tree.link("/d/libnvrtc.so.13", "gone")
    tree.library("/stubs/libnvrtc.so.13"), tree.library("/e/libnvrtc.so.13"), tree.file("/e/libnvrtc-builtins.so.13.2")
    finding = find_library("nvrtc", tree.system(LD_LIBRARY_PATH="/a:/b:/c:/d:/stubs:/e"))
    assert finding.found[:3] == (tree.at("/e/libnvrtc.so.13"), "LD_LIBRARY_PATH", (13, 2))
    reasons = ["version 12, and frit needs 13", "another processor", "not a shared library", "broken link", "a stub"]
    assert all(reason in given for reason, (_, given) in zip(reasons, finding.rejected, strict=True))


def test_loader_cache_is_read_without_ldconfig(tree):
    tree.file("/etc/ld.so.cache", b"glibc-ld.so.cache1.1\xff\0libcuda.so.1\0/odd/place/libcuda.so.1\0")
    path = tree.library("/odd/place/libcuda.so.1")
    assert find_library("cuda", tree.system()).found.path == path


def test_order_of_compilers(tree):
    for name in ("clang-19", "gcc-9", "gcc-13", "cc", "clang", "gcc"):
        path = tree.gcc(f"/usr/bin/{name}", 1)
        assert find_compiler("c", tree.system()).found.path == path
    assert find_compiler("c", tree.system(CC="clang -m64 '-DA=b c'")).found.command[1:] == ("-m64", "-DA=b c")
    finding = find_compiler("c", tree.system(CC="icc"))
    assert finding.found.path == path and finding.rejected == [("icc", "does not exist (from CC)")]


def test_python_may_be_started_by_a_script(tree, monkeypatch):
    library = tree.library("/usr/lib64/libnvrtc.so.13")
    monkeypatch.setattr(sys, "executable", tree.program("/bin/python", ""))
    assert find_library("nvrtc", tree.system()).found.path == library


def test_headers_of_another_python(tree):
    tree.headers(f"/usr/{HEADERS}", "2.7")
    assert f"is for Python 2.7.4, not {PYTHON}" in find_python_headers(tree.system()).complaint()


def test_toolkit_is_chosen_by_targets(tree):
    new, old = tree.nvcc("/usr/local/cuda", "13.0"), tree.nvcc("/usr/local/cuda-12.4", "12.4", offered=(52, 90))
    assert find_nvcc(tree.system(), parse_targets("9.0a")).found.path == new
    finding = find_nvcc(tree.system(), parse_targets("5.2 9.0"))
    assert finding.found.path == old and "CUDA 13.0 cannot build sm_52: CUDA 6.5 to 12.9 can" in finding.rejected[0][1]
    assert "cannot build sm_120: CUDA 12.8 or newer can" in find_nvcc(tree.system(), parse_targets("12.0")).complaint()


def test_broken_programs(tree):
    tree.program("/a/nvcc", "echo no licence; exit 3"), tree.program("/b/nvcc", ""), tree.file("/c/nvcc")
    reasons = [reason.partition(" (")[0] for _, reason in find_nvcc(tree.system(PATH="/a:/b:/c")).rejected]
    assert reasons == ["failed with status 3: no licence", "is not nvcc", "is not executable"]


def test_host_compiler_of_nvcc(tree):
    tree.nvcc("/usr", "12.4", newest_gcc=13)
    new = tree.gcc("/usr/bin/g++", 14)
    tree.clang("/usr/bin/clang++", 19)
    complaint = find("host", tree.system()).complaint()
    assert "is gcc 14, and CUDA 12.4 accepts up to gcc 13" in complaint and "accepts up to clang 18" in complaint
    assert find("host", tree.system(NVCCFLAGS="-O2 --allow-unsupported-compiler")).found.path == new

    old = tree.gcc("/usr/bin/old", 12)
    tree.gcc("/usr/bin/ccache", 99)
    for variables in ({"NVCCFLAGS": "-ccbin old"}, {"NVCCFLAGS": "--compiler-bindir=old"}, {"CXX": "ccache old"}):
        assert find("host", tree.system(**variables)).found.path == old
    assert find("host", tree.system(CUDAHOSTCXX="g++", CXX="old")).found is None


def test_unfit_clangs(tree):
    tree.clang("/a/clang", 14), tree.clang("/b/clang", 19, targets="x86-64"), tree.clang("/c/clang", 19)
    complaint = find_amd_clang(tree.system(PATH="/a:/b:/c")).complaint()
    assert "need 18 or newer" in complaint and "without the amdgcn target" in complaint and "no ld.lld" in complaint


def test_amd_cards(tree):
    for node, (name, number) in enumerate([("", 0), ("aldebaran", 90010), ("", 90402), ("navi", 110000)]):
        tree.file(
            f"/sys/class/kfd/kfd/topology/nodes/{node}/properties", f"simd_count 4\ngfx_target_version {number}\n"
        )
        tree.file(f"/sys/class/kfd/kfd/topology/nodes/{node}/name", f"{name}\n")
    assert amd_cards(tree.system()) == [Card("aldebaran", "gfx90a"), Card("gfx942", "gfx942"), Card("navi", "gfx1100")]


@pytest.mark.parametrize("folder", ["/usr/lib/wsl/lib", "/run/opengl-driver/lib", "/overridden"])
def test_bindings_get_the_driver_that_was_found(tree, python, folder):
    driver = tree.driver(f"{folder}/libcuda.so.1", cuda=13370)
    script = f"""
        from frit._toolchain.system import THIS_SYSTEM
        THIS_SYSTEM.root = {str(tree.root)!r}
        from frit._runtime.choosing import gpu_count
        from frit._toolchain.targets import parse_targets
        count = gpu_count()
        from cuda.bindings import driver
        print(count, driver.cuDriverGetVersion()[1], parse_targets("native")[0].name)
    """
    # A machine's real driver would come first.
    variables = {"FRIT_LIBCUDA_PATH": driver} if folder == "/overridden" or gpu_count() else {}
    assert python(script, FRIT_NVML_PATH=os.devnull, **variables) == "1 13370 sm_90"


def test_overridden_nvrtc_is_the_one_that_compiles(tmp_path, python):
    source = os.path.dirname(os.path.realpath(find_library("nvrtc").found.path))
    for name in os.listdir(source):
        if name.startswith("libnvrtc") and ".so." in name and ".alt" not in name:
            shutil.copy(os.path.join(source, name), tmp_path, follow_symlinks=False)
    script = """
        import os, re
        from frit._toolchain.nvrtc import Nvrtc
        assert Nvrtc("sm_80").compile("kernel", "__global__ void k() {}")
        print(*{os.path.dirname(path) for path in re.findall("/.*libnvrtc.*", open("/proc/self/maps").read())})
    """
    try:
        assert python(script, FRIT_NVRTC_PATH=str(tmp_path)) == str(tmp_path)
    finally:
        shutil.rmtree(tmp_path)


def test_bad_overrides_are_not_passed_over(python):
    script = """
        import pytest
        from frit._runtime.choosing import gpu_count
        from frit._toolchain.nvrtc import Nvrtc
        with pytest.warns(UserWarning, match="/nowhere does not exist .from FRIT_LIBCUDA_PATH"):
            print(gpu_count())
        with pytest.raises(RuntimeError, match="/nowhere does not exist .from FRIT_NVRTC_PATH"):
            Nvrtc("sm_80")
    """
    assert python(script, FRIT_LIBCUDA_PATH="/nowhere", FRIT_NVRTC_PATH="/nowhere") == "0"


def test_cudnns_frontend_is_given_the_override(tree, python):
    library = tree.driver("/own/lib/libcudnn.so.9")  # Any library that loads will do.
    script = f"""
        import ctypes, sys, types
        handles, sys.modules["cudnn"] = [], types.ModuleType("cudnn")
        sys.modules["cudnn"]._pybind_module = types.SimpleNamespace(_set_dlhandle_cudnn=handles.append)
        from frit._runtime.cuda.dnn import _frontend
        _frontend()
        print(handles == [ctypes.CDLL({library!r})._handle])
    """
    assert python(script, FRIT_CUDNN_PATH=tree.at("/own")) == "True"
