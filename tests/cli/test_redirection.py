"""Which imports get a door, and which get the real library."""

import pytest
from cli.running import output

SAY_NUMPY = "import numpy; print(numpy.__name__)"


def test_every_form_of_import(project):
    project.write(
        "script.py",
        """
        import importlib
        import frit.numpy as door

        linalg = importlib.import_module("frit.numpy.linalg")

        import numpy
        assert numpy is door
        import numpy.linalg
        assert numpy is door and numpy.linalg is linalg
        import numpy.linalg as alias
        assert alias is linalg
        from numpy import zeros, linalg as alias
        assert zeros is door.zeros and alias is linalg
        from numpy.lib.stride_tricks import sliding_window_view
        assert sliding_window_view is door.lib.stride_tricks.sliding_window_view

        assert importlib.import_module("numpy") is door
        assert importlib.import_module("numpy.linalg") is linalg
        assert importlib.import_module(".linalg", "numpy") is linalg
        assert importlib.__import__("numpy") is __import__("numpy") is __import__("numpy.linalg") is door
        assert __import__("numpy", globals(), locals(), [], 0) is door
        assert __import__("numpy.linalg", fromlist=["norm"]) is linalg

        namespace = {}
        exec("from numpy import *", namespace)
        assert namespace["arange"] is door.arange
        try:
            import numpy.missing
        except ModuleNotFoundError:
            print("done")
        """,
    )
    assert output(project.frit("script.py")) == "done\n"


def test_only_own_code_gets_the_door(project):
    project.write("local.py", SAY_NUMPY)
    project.write("package/inner.py", f"{SAY_NUMPY}\nfrom .numpy import NAME")
    project.write("package/numpy.py", "NAME = print('relative')")
    project.install("library.py", f"{SAY_NUMPY}\nimport importlib; print(importlib.import_module('numpy').__name__)")
    project.write("target/targeted.py", SAY_NUMPY)
    project.write("target/targeted-1.0.dist-info/METADATA")
    project.path.append(str(project.folder / "target"))
    project.write(
        "script.py",
        """
        import local, package.inner, library, targeted, pkgutil, sys
        print(pkgutil.resolve_name("numpy").__name__, sys.modules["numpy"].__name__)
        """,
    )
    assert output(project.frit("script.py")).split() == ["frit.numpy"] * 2 + ["relative"] + ["numpy"] * 5


def test_also(project):
    for name in ("first/__init__.py", "first/inner.py", "second.py", "third.py", "first_of_all.py"):
        project.install(name, SAY_NUMPY)
    project.write("script.py", "import first.inner, second, third, first_of_all")
    done = project.frit("--also", "first,second", "--also", "third", "script.py")
    assert output(done).split() == ["frit.numpy"] * 4 + ["numpy"]


def test_installed_module_counts_when_it_is_the_program(project):
    project.install("tool.py", f"{SAY_NUMPY}\nimport helper")
    project.install("helper.py", SAY_NUMPY)
    assert output(project.frit("-m", "tool")).split() == ["frit.numpy", "numpy"]


def test_c_code_under_the_users_frame_gets_the_real_numpy(project):
    project.write(
        "save.py",
        "import numpy, pickle; pickle.dump([numpy.eye(2), numpy.ma.array([1]), numpy.random.default_rng(0)], "
        "open('saved', 'wb'))",
    )
    output(project.python("save.py"))
    project.write(
        "script.py",
        """
        import ctypes, pickle
        print([type(item) for item in pickle.load(open("saved", "rb"))])
        ctypes.pythonapi.PyImport_ImportModule.restype = ctypes.py_object
        print([ctypes.pythonapi.PyImport_ImportModule(name).__name__ for name in (b"numpy", b"numpy.polynomial")])
        """,
    )
    assert output(project.frit("script.py")) == output(project.python("script.py"))


def test_cupy_is_redirected_everywhere(project):
    project.install("library.py", "import cupy")
    project.write(
        "script.py",
        """
        import importlib.util
        assert importlib.util.find_spec("cupy")
        import cupy, cupy.cuda, library, numpy
        import frit.cupy, frit.cupy.cuda
        assert cupy is library.cupy is importlib.import_module("cupy") is frit.cupy
        assert cupy.cuda is frit.cupy.cuda
        import cupyx.scipy.sparse, frit.cupyx
        assert cupyx is frit.cupyx and cupyx.scipy.special.expit(0) == 0.5
        print(cupy.__spec__.name, numpy.__name__, cupy.asnumpy(cupy.arange(3) * 2))
        for name in ("cupy.missing", "cupyx.missing"):
            try:
                importlib.import_module(name)
            except ModuleNotFoundError as error:
                print(error)
        """,
    )
    result, missing, companion = output(project.frit("script.py")).splitlines()
    assert result == "frit.cupy numpy [0 2 4]"
    assert "cupy.missing" in missing
    assert "frit has no cupyx.missing" in companion


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("import torch", "numpy"),
        ("from torchvision.models import resnet18", "numpy"),
        ("import os, triton.language as tl", "numpy"),
        ("from frit import cupy", "numpy"),
        ("importlib.import_module('apex')", "numpy"),
        ("__import__('cupyx')", "numpy"),
        ("from package import outer", "numpy"),
        ("import package.harmless, library, torchlike", "frit.numpy"),
        ("print('import torch')  # import cupy", "frit.numpy"),
    ],
)
def test_programs_that_use_a_device_library_keep_numpy(project, use, expected):
    project.write("package/outer.py", "from .deep.inner import thing")
    project.write("package/deep/inner.py", "import torch")
    project.write("package/harmless.py", "import script\nfrom . import harmless, unfinished\nfrom ... import far")
    project.write("package/unfinished.py", "x = (")
    project.install("library.py", "import torch")
    project.write("script.py", f"{SAY_NUMPY}\ndef later():\n    {use}")
    assert output(project.frit("script.py")).split() == [expected]


def test_a_modules_package_is_looked_at_too(project):
    project.write("package/__init__.py", "def later():\n    import torch")
    project.write("package/tool.py", SAY_NUMPY)
    assert output(project.frit("-m", "package.tool")) == "numpy\n"


def test_redirect_states_the_set(project):
    project.install("torch/__init__.py")
    project.install("cupy.py")
    project.write("script.py", "import cupy, numpy, torch; print(cupy.__name__, numpy.__name__, torch.__name__)")
    assert output(project.frit("script.py")) == "frit.cupy numpy torch\n"
    assert output(project.frit("--redirect", "numpy", "script.py")) == "cupy frit.numpy torch\n"
    assert output(project.frit("--redirect", "cupy,numpy", "script.py")) == "frit.cupy frit.numpy torch\n"
    assert "--also has no effect" in project.frit("--also", "torch", "script.py").stderr


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(project, method):
    project.write(
        "script.py",
        """
        import multiprocessing, sys
        import numpy as np

        def work(n):
            return np.__name__, __import__("cup" + "y").__name__, np.arange(n) * 2

        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
                print(*pool.apply(work, [3]))
        """,
    )
    assert output(project.frit("script.py", method)) == "frit.numpy frit.cupy [0 2 4]\n"


def test_subprocesses(project):
    project.write("plain.py", SAY_NUMPY)
    project.write("trainer.py", f"{SAY_NUMPY}\ndef later():\n    import torch")
    project.install("tool.py", SAY_NUMPY)
    project.write(
        "script.py",
        """
        import subprocess, sys
        for command in ["plain.py"], ["-m", "plain"], ["-c", "import plain"], ["trainer.py"], ["-m", "tool"]:
            subprocess.run([sys.executable, *command], check=True)
        subprocess.run([sys.executable, "-m", "frit", "run", "--redirect", "cupy", "plain.py"], check=True)
        """,
    )
    assert output(project.frit("script.py")).split() == ["frit.numpy"] * 3 + ["numpy"] * 3


def test_another_python_is_left_alone(project):
    output(project.python("-m", "venv", "--without-pip", "other"))
    project.write(
        "script.py",
        """
        import subprocess
        subprocess.run(["other/bin/python", "-c", "import sys; print('frit' in sys.modules)"], check=True)
        """,
    )
    done = project.frit("script.py")
    assert (output(done), done.stderr) == ("False\n", "")
