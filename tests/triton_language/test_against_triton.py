"""What only Triton itself can say: its random streams and its types of results."""

import os
import subprocess
import sys

import numpy
import pytest
from engines import using
from numpy.testing import assert_allclose, assert_array_equal
from triton_language import two_compilers
from triton_language.running import run


@pytest.fixture(scope="module")
def tritons(tmp_path_factory):
    file = tmp_path_factory.mktemp("interpreter") / "results.npz"
    command = [sys.executable, "-P", two_compilers.__file__, file]
    subprocess.run(command, env={**os.environ, "TRITON_INTERPRET": "1"}, check=True)
    with numpy.load(file) as results:
        return dict(results)


def test_philox_gives_tritons_stream(compiled, tritons):
    ours = two_compilers.stream_results(run)
    assert_array_equal(ours["bits"], tritons["bits"])
    assert_array_equal(ours["wide"], tritons["wide"])
    assert_array_equal(ours["floats"][:6], tritons["floats"][:6])
    assert_allclose(ours["floats"][6:], tritons["floats"][6:], rtol=0, atol=2e-6)


def test_results_have_tritons_types(tritons):
    with using("always"):
        for name, codes in two_compilers.promotion_results(run).items():
            assert_array_equal(codes, tritons[name], err_msg=name)
