"""Apart from its imports, a program cannot tell `frit run` from `python`."""

import signal

import pytest
from cli.running import FRIT_RUN, output

IDENTITY = """
    import os, pickle, sys
    import numpy

    def function():
        pass

    print(sys.argv, sys.path, __name__, __file__, __package__, __spec__ and __spec__.name, type(__loader__))
    print(sorted(globals()), pickle.loads(pickle.dumps(function)) is sys.modules["__main__"].function)
"""


def outcome(done):
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["tools/script.py", "--device", "gpu", "-m", "--", "--help", "two words", "*", ""],
        ["link.py"],
        ["-m", "tools.script", "--profile", "-m", "x"],
        ["-m", "tools"],
        ["tools", "argument"],
    ],
)
def test_identity(project, command):
    (project.folder / "link.py").symlink_to(project.write("tools/script.py", IDENTITY))
    project.write("tools/__main__.py", IDENTITY)
    assert output(project.frit(*command)) == output(project.python(*command))


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("raise SystemExit(3)", 3),
        ("raise SystemExit('a message')", 1),
        ("raise ValueError('no good')", 1),
        ("import broken", 1),
        ("import missing_module", 1),
        ("import importlib; importlib.import_module('broken')", 1),
        ("import os, signal; os.kill(os.getpid(), signal.SIGINT); signal.pause()", -signal.SIGINT),
        ("import deprecated", 0),
        ("x = (", 1),
    ],
)
def test_endings(project, ending, status):
    project.write("broken.py", "1 / 0")
    project.write("deprecated.py", "import warnings; warnings.warn('old', DeprecationWarning, stacklevel=2)")
    project.write("script.py", f"import atexit, numpy\natexit.register(print, 'farewell')\n{ending}\n")
    ours = project.frit("script.py")
    assert outcome(ours) == outcome(project.python("script.py"))
    assert ours.returncode == status


@pytest.mark.parametrize("command", [["missing.py"], ["-m", "missing"], ["-m", "missing.inner"], ["-m", ".dot"]])
def test_missing_program(project, command):
    ours = project.frit(*command)
    assert outcome(ours) == outcome(project.python(*command))
    assert ours.returncode != 0


def test_standard_input(project):
    project.write("script.py", "print(input().upper())")
    assert output(project.frit("script.py", stdin="hello")) == "HELLO\n"
    for name in ("-", "/dev/stdin"):
        assert output(project.frit(name, stdin="import numpy; print(numpy.__name__)")) == "frit.numpy\n"


def test_interpreter_options_carry_over(project):
    project.write("script.py", "import sys; print(sys.flags, sys.warnoptions, sys._xoptions, sys.stdout.write_through)")
    options = ["-OuB", "-W", "ignore::UserWarning", "-X", "utf8", "-X", "int_max_str_digits=999"]
    assert output(project.python(*options, *FRIT_RUN, "script.py")) == output(project.python(*options, "script.py"))


def test_redirects_even_when_started_to_ignore_the_environment(project):
    project.write("script.py", "import numpy; print(numpy.__name__)")
    start = f"import sys; sys.path += {project.path}; from frit._cli.main import main; main()"
    assert output(project.python("-E", "-c", start, "run", "script.py")) == "frit.numpy\n"


def test_nothing_heavy_is_imported_before_the_script(project):
    """A script may set OMP_NUM_THREADS before NumPy loads, or have modules with the names of the standard library's."""
    project.write("script.py", "import sys; print({'numpy', 'click', 'rich', 'random', 'json'} & set(sys.modules))")
    assert output(project.frit("script.py")) == output(project.python("script.py"))


def test_existing_sitecustomize_still_runs(project):
    project.install("sitecustomize.py", "MARK = 'theirs'")
    project.write(
        "script.py",
        """
        import subprocess, sys
        code = "import sys, numpy; print(sys.modules['sitecustomize'].MARK, numpy.__name__, flush=True)"
        exec(code)
        subprocess.run([sys.executable, "-c", code])
        """,
    )
    assert output(project.frit("script.py")) == "theirs frit.numpy\n" * 2
