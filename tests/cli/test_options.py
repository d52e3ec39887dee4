"""Devices, the profile, bad settings, and faults that are still unreported at exit."""

import re

import pytest
from cli.running import output
from engines import GPU


def test_help(project):
    assert "run" in output(project.python("-m", "frit", "--help"))
    assert "--profile" in output(project.frit("--help"))


def test_device_option_overrides_the_variable(project):
    project.write("script.py", "from frit._runtime.choosing import default_device; print(default_device().name)")
    assert output(project.frit("script.py", FRIT_DEVICE="cpu")) == "cpu\n"
    assert output(project.frit("--device", GPU, "script.py", FRIT_DEVICE="cpu")).startswith(f"{GPU}:")


@pytest.mark.parametrize(
    ("options", "variables", "complaint"),
    [
        (["--device", "gpu"], {}, "got 'gpu'"),
        (["--device", "cuda:99"], {}, "cuda:99"),
        (["--device", "hip:0"], {}, "AMD"),
        ([], {"FRIT_DEVICE": "tpu"}, "got 'tpu'"),
        ([], {"FRIT_JIT": "yes"}, "FRIT_JIT must be one of"),
        ([], {"FRIT_FALLBACK": "no"}, "FRIT_FALLBACK must be one of"),
        ([], {"FRIT_THREADS": "0"}, "FRIT_THREADS must be"),
        (["--redirect", "numpy,jax"], {}, "(numpy, cupy, torch, torchvision, apex, triton); got 'jax'"),
        (["--redirect", ""], {}, "got ''"),
        (["--also", "no_such_package"], {}, "got 'no_such_package'"),
        (["--also", "numpy"], {}, "needs the real NumPy"),
        (["--also", "pandas", "--redirect", "cupy"], {}, "--also extends"),
    ],
)
def test_bad_setting_is_one_line(project, options, variables, complaint):
    project.write("script.py", "print('started')")
    done = project.frit(*options, "script.py", **variables)
    [line] = done.stderr.splitlines()
    assert complaint in line
    assert (done.returncode, done.stdout) == (1, "")


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_profile(project, device):
    project.write(
        "script.py",
        """
        import numpy as np
        x, bold = np.array([1.0, 2.0] * 500), slice(10, None)
        for _ in range(3):
            total = (x[bold] * 2).sum()  # [/red] :smile:
        print(total)
        np.polyint(x[:3])
        raise ValueError("the end")
        """,
    )
    cache = str(project.folder / "cache")
    done = project.frit("--profile", "--device", device, "script.py", FRIT_JIT="always", FRIT_CACHE_DIR=cache)
    assert (done.returncode, done.stdout) == (1, "2970.0\n")
    report = done.stderr.partition("ValueError: the end")[2]
    source = re.escape("total = (x[bold] * 2).sum()  # [/red] :smile:")
    assert re.search(rf"^ *[\d.]+ +\d+% +3 +[\d.]+ +\S.* script\.py:4 +{source} *$", report, re.MULTILINE), report
    assert re.search(r"compiles: [1-9]\d*, in [\d.]+ s", report)
    assert re.search(r"fallbacks to NumPy: numpy\.polyint \(1\)", report)


def test_profile_is_ordered_and_sums_its_tail(project):
    project.write(
        "script.py",
        """
        from frit._records import profile
        for index in range(1, 31):
            profile.book(f"kernel{index}", "", index / 1000, index * 2_000_000)
        """,
    )
    rows = [line.split() for line in project.frit("--profile", "script.py").stderr.splitlines() if "%" in line]
    assert [row[4] for row in rows[:-1]] == [f"kernel{index}" for index in range(30, 5, -1)]
    assert rows[-1] == ["15.000", "3%", "5", "2.0", "5", "more"]


def test_children_print_no_profile(project):
    project.write(
        "script.py",
        """
        import os, subprocess, sys
        subprocess.run([sys.executable, "-c", "pass"])
        if os.fork():
            os.wait()
        """,
    )
    assert project.frit("--profile", "script.py").stderr.count("frit profile") == 1


def test_unreported_bad_index_fails_the_run(project):
    project.write(
        "script.py",
        """
        import cupy, frit
        log = open("log.txt", "w")
        log.write("never closed")
        picked = cupy.arange(5)[cupy.array([1, 3]) * 3]
        frit.eval(picked)
        print("finished")
        """,
    )
    done = project.frit("--device", GPU, "script.py")
    assert (done.returncode, done.stdout) == (1, "finished\n")
    assert re.fullmatch(r"IndexError: index 9 .*script\.py:4\)\n", done.stderr)
    assert (project.folder / "log.txt").read_text() == "never closed"


def test_exit_computes_nothing(project):
    project.write("script.py", "import numpy as np; unread = np.exp(np.arange(1e6))")
    assert "kernel calls: 0," in project.frit("--profile", "script.py").stderr
