"""Who gets frit's `triton` under `frit run`."""

import pytest
from cli.running import Project, output

ASKS = """
    import importlib, importlib.metadata, importlib.util
    import triton.language as tl
    import triton.runtime.jit
    from triton.tools.tensor_descriptor import TensorDescriptor

    found = [tl.__name__, triton.__name__, importlib.import_module("triton").__name__, __import__("triton").__name__]
    found += [importlib.util.find_spec("triton").name, importlib.metadata.version("triton")]
    assert importlib.util.find_spec("triton.experimental.gluon") is None
"""
ANSWERS = "['frit.triton.language', 'frit.triton', 'frit.triton', 'frit.triton', 'frit.triton', '3.6.0']"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("options", [(), ("--redirect", "triton")])
def test_everyone_but_pytorch_gets_the_door(project, options):
    project.install("triton/__init__.py", "from triton.inner import name")
    project.install("triton/inner.py", "name = 'real'")
    project.install("triton-1.0.dist-info/METADATA", "Name: triton\nVersion: 1.0\n")
    project.install(
        "torch/__init__.py", "import triton, importlib.metadata as m; found = triton.name, m.version('triton')"
    )
    project.install("library.py", ASKS)
    project.write("main.py", "import torch, library, triton; print(library.found, triton.__name__, *torch.found)")
    assert output(project.frit(*options, "main.py")) == f"{ANSWERS} frit.triton real 1.0\n"


def test_it_needs_no_real_triton_and_pytorch_then_finds_none(project):
    project.install("triton.py", "raise ModuleNotFoundError('not installed')")
    project.install("library.py", ASKS)
    project.write(
        "main.py",
        """
        import library, torch, triton, triton.language as tl
        from torch.utils._triton import has_triton_package

        @triton.jit
        def put(out):
            tl.store(out, 7)

        put[(1,)](out := torch.zeros(1))
        print(library.found, has_triton_package(), out.item())
        """,
    )
    assert output(project.frit("main.py")) == f"{ANSWERS} False 7.0\n"


def test_it_is_left_alone_when_not_named(project):
    project.install("triton.py")
    project.write("main.py", "import triton; print(triton.__name__)")
    assert output(project.frit("--redirect", "cupy", "main.py")) == "triton\n"


def test_the_door_loads_no_other_library_and_no_engine(project):
    unwanted = "{'torch', 'triton', 'cupy', 'cuda', 'ml_dtypes', 'subprocess', 'frit._fusion'}"
    script = f"import sys; absent = {unwanted} - set(sys.modules); import frit.triton; print(absent & set(sys.modules))"
    assert output(project.python("-c", script)) == "set()\n"
