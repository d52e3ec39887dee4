"""`frit doctor`: its conflicts and advice on made-up machines, and its trials on this one."""

import json
import os
import re
import subprocess
import sys

import pytest

from frit._cli.doctor.advice import remedy
from frit._cli.doctor.problems import Problem, problems_in
from frit._cli.doctor.survey import Survey
from frit._toolchain.nvcc import find_nvcc


def doctor(*options, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "FRIT_DEVICE"}
    command = [sys.executable, "-c", "from frit._cli.main import main; main()", "doctor", *options]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True, timeout=600)
    assert done.stderr == ""
    return done.returncode, json.loads(done.stdout) if options else done.stdout


def workstation(tree, nvrtc="13.0", bindings="13.0.1", toolkit="13.0", gcc=14, module="580.65", **driver):
    tree.file("/etc/os-release", 'NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian\n')
    tree.file("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {module}  Sun Jul 27")
    tree.gcc("/usr/bin/gcc", gcc), tree.gcc("/usr/bin/g++", gcc), tree.nvcc("/usr/local/cuda", toolkit)
    if nvrtc:
        tree.library(f"/usr/lib64/libnvrtc.so.{nvrtc}")
    if bindings:
        metadata = f"Name: cuda-bindings\nVersion: {bindings}\n"
        tree.file(f"/usr/lib/site-packages/cuda_bindings-{bindings}.dist-info/METADATA", metadata)
    if driver.pop("has_driver", True):
        tree.driver("/usr/lib64/libcuda.so.580.65", **driver)
        tree.link("/usr/lib64/libcuda.so.1", "libcuda.so.580.65")


def test_sound_machine(tree):
    workstation(tree)
    survey = Survey(tree.system())
    assert problems_in(survey) == []
    assert survey.driver == (0, (13, 0), [("Made-up card", "sm_90")])


@pytest.mark.parametrize(
    ("changes", "variables", "message", "cure"),
    [
        ({"has_driver": False}, {}, "no usable NVIDIA driver", "sudo ubuntu-drivers install"),
        ({"cuda": 12040}, {}, "supports CUDA 12.4, and frit needs 13: driver 580", "sudo ubuntu-drivers install"),
        ({"status": 803, "module": "575.51"}, {}, "is version 580.65, and the kernel's module is 575.51", "reboot"),
        ({"status": 100}, {"CUDA_VISIBLE_DEVICES": "7"}, "leaves no card", "unset CUDA_VISIBLE_DEVICES"),
        ({"status": 100}, {}, "sees no card", "modprobe"),
        ({"status": 999}, {}, "status 999", "ubuntu-drivers"),
        ({"status": "raise(SIGSEGV)"}, {}, "crashed", "ubuntu-drivers"),
        ({"nvrtc": None}, {}, "no usable NVRTC", "pip install 'frit[cuda]'"),
        ({"nvrtc": "12.4"}, {}, "no usable NVRTC", "pip install 'frit[cuda]'"),
        ({"bindings": None}, {}, "no usable cuda-bindings", "pip install 'frit[cuda]'"),
        ({"bindings": "12.9.0"}, {}, "cuda-bindings, so the NVIDIA card may not work", "pip install 'frit[cuda]'"),
        ({"toolkit": "14.0"}, {}, "cannot run what nvcc 14.0.88 builds", "'nvidia-cuda-nvcc==13.*'"),
        ({"arch": 120}, {}, "extensions cannot be built for this card", "'nvidia-cuda-nvcc==13.*'"),
        ({"gcc": 16}, {}, "no usable host compiler for nvcc", "sudo apt install g++-15"),
        ({}, {"CC": "icc"}, "CC is 'icc', and icc does not exist", "unset CC"),
        ({}, {"CC": "'gcc"}, "No closing quotation", "unset CC"),
        ({}, {"FRIT_CUDNN_PATH": "/nowhere"}, "nowhere does not exist", "unset FRIT_CUDNN_PATH"),
    ],
)
def test_one_conflict(tree, changes, variables, message, cure):
    workstation(tree, **changes)
    (problem,) = problems_in(Survey(tree.system(**variables)))
    assert message in problem.message and cure in problem.remedy


def test_card_older_than_the_toolkit(tree):
    workstation(tree, arch=52)
    assert "CUDA 13.0 cannot build sm_52: CUDA 6.5 to 12.9 can" in problems_in(Survey(tree.system()))[0].message


def test_bare_machine_with_cards(tree):
    tree.file("/etc/os-release", "ID=fedora\n")
    tree.file("/sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 90402\n"), tree.file("/dev/kfd")
    assert [problem.remedy for problem in problems_in(Survey(tree.system()))] == [
        "sudo dnf install gcc",
        "sudo dnf install rocm-hip-devel",
        "sudo dnf install clang lld",
    ]
    tree.file("/sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n")
    tree.file("/sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n")
    assert "sudo dnf install akmod-nvidia" in str(problems_in(Survey(tree.system())))


@pytest.mark.parametrize(
    ("release", "sign", "part", "command"),
    [
        ("ID=debian", None, "python", "sudo apt install python{}.{}-dev".format(*sys.version_info)),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', None, "c++", "sudo dnf install gcc-c++"),
        ("ID='gentoo'", None, "hiprtc", "sudo emerge dev-util/hip"),
        ("ID=nixos", None, "c", "nix-shell -p gcc"),
        ("ID=ubuntu", "/usr/lib/wsl/lib/file", "cuda", "on Windows"),
        ("ID=ubuntu", "/.dockerenv", "cuda", "--gpus all"),
        ("ID=debian", "/usr/conda-meta/history", "c", "conda install -c conda-forge c-compiler"),
        ("ID=debian", "/usr/conda-meta/history", "cuda", "too old, and then: sudo apt install nvidia-open"),
        ("ID=haiku", None, "clang", "install clang and lld"),
    ],
)
def test_advice_suits_the_system(tree, release, sign, part, command):
    tree.file("/etc/os-release", release), tree.file(sign or "/nothing")
    assert command in remedy(part, tree.system())


def test_this_machine():
    status, report = doctor("--json")
    assert (status, report["ok"], report["format"]) == (0, True, 1)
    assert all(device["works"] and device["compiled"] for device in report["devices"])
    assert [device["default"] for device in report["devices"]].count(True) == 1
    assert os.path.exists(os.path.join(report["parts"]["python"]["found"]["path"], "Python.h"))

    # Scripts read these, so none may go or be renamed.
    compiler, device = report["parts"]["c"], report["devices"][0]
    for holder, keys in [
        (report, "format ok python system jobs cache driver_cuda parts devices problems"),
        (report["parts"], "c c++ python mpi cuda nvrtc cublasLt cudnn nccl nvcc ccbin hip hiprtc clang rccl"),
        (compiler, "title variable found rejected remedy"),
        (compiler["found"], "path arguments origin version kind"),
        (device, "device default card target works compiled libraries error"),
        (Problem._fields, "part message remedy"),
    ]:
        assert set(keys.split()) <= set(holder)
    assert len(compiler["found"]) == 5  # A new field of `Found` must not become public by accident.


def test_no_compiler_still_works(tmp_path):
    status, text = doctor(PATH=str(tmp_path), CC="", FRIT_DEVICE="cpu", FRIT_CACHE_DIR=os.devnull)
    assert status == 0 and re.search(r"cpu \(default\) +works, with no compiler", text)
    assert "Found no usable C compiler" in text and "cannot be written" in text and "To mend it: " in text


def test_crash_is_reported(tree):
    driver = tree.driver("/libcuda.so.1", status="raise(SIGSEGV)")
    status, report = doctor("--json", FRIT_LIBCUDA_PATH=driver, FRIT_DEVICE="cuda", FRIT_NVML_PATH=os.devnull)
    card, cpu = report["devices"]
    assert (status, card["works"], cpu["works"]) == (1, False, True)
    assert card["error"].startswith("crashed: Segmentation fault")


def test_wrong_result_is_reported(tree):
    compiler = tree.program("/cc", 'sed "s/ \\* / + /" | exec gcc "$@"')
    status, report = doctor("--json", CC=f"'{compiler}'", FRIT_DEVICE="cpu")
    assert status == 1 and report["devices"][0]["error"].startswith("ArithmeticError: the device gave")


@pytest.mark.gpu
def test_agrees_with_nvidias_own_tools():
    def printed(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    status, report = doctor("--json")
    card, parts = report["devices"][0], report["parts"]
    assert (status, card["device"], card["works"], card["compiled"]) == (0, "cuda:0", True, True), report
    assert report["problems"] == []
    listed = printed("nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader")
    name, capability, driver = listed.splitlines()[0].split(", ")
    assert card["card"].startswith(name) and card["target"] == f"sm_{capability.replace('.', '')}"
    assert re.search(rf"CUDA (\w+ )?Version *: {re.escape(report['driver_cuda'])}\b", printed("nvidia-smi"))
    if "compat" not in os.path.realpath(parts["cuda"]["found"]["path"]):
        assert parts["cuda"]["found"]["version"] in (driver, None)  # A bare libcuda.so.1 states none.
    assert f"V{parts['nvcc']['found']['version']}\n" in printed(find_nvcc().found.path, "--version")
    for part in ("cuda", "nvrtc"):
        assert os.path.realpath(parts[part]["found"]["path"]) in card["libraries"]


@pytest.mark.gpu
def test_card_needs_no_c_compiler(tmp_path, python):
    script = """
        import numpy, frit.cupy as cp, frit.torch as torch
        from frit._records import counts
        from frit._toolchain.host import find_command
        x = cp.arange(1 << 12, dtype=cp.float32).reshape(64, 64) % 7
        host = cp.asnumpy(x)
        assert numpy.array_equal(cp.asnumpy(cp.sort(x @ x + 1, axis=1).sum(0)), numpy.sort(host @ host + 1).sum(0))
        weight = torch.ones(8, device="cuda", requires_grad=True)
        (weight * weight).sum().backward()
        print(weight.grad.sum().item(), x.__cuda_array_interface__["shape"], counts.compiles > 0, find_command("c"))
    """
    variables = {"PATH": str(tmp_path), "CC": "", "CXX": "", "FRIT_CACHE_DIR": str(tmp_path), "FRIT_DEVICE": "cuda"}
    assert python(script, **variables) == "16.0 (64, 64) True None"
