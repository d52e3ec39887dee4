"""Exchange with the real CuPy, PyTorch and JAX. Delays make sure that a missing wait gives a wrong result."""

import os
import subprocess
import sys

import numpy
import pytest
import torch
from engines import environment, using
from triton_launch.launch_kernels import add, blocks

import frit
import frit.cupy as cp
import frit.numpy as np
import frit.torch as ft

pytestmark = pytest.mark.gpu
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

N = 1 << 16
DELAY_CYCLES = 50_000_000
ROUNDS = (1, 2, 3)  # The first compiles and allocates, which may wait for the card.


@pytest.fixture(autouse=True)
def card():
    with using("cuda") as device:
        yield device


@pytest.fixture
def delay_frit(card):
    def delay():
        with torch.cuda.stream(torch.cuda.ExternalStream(card.streams.handle)):
            torch.cuda._sleep(DELAY_CYCLES)

    return delay


@pytest.fixture(params=["default", "side"])
def stream(request):
    with torch.cuda.stream(torch.cuda.Stream() if request.param == "side" else None):
        yield


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def made(door, value):
    return cp.full(N, value, "float32") if door is cp else ft.full((N,), float(value), device="cuda")


EXPORTS = {"dlpack": torch.from_dlpack, "interface": lambda x: torch.as_tensor(x, device="cuda")}
IMPORTS = {"cupy": cp.from_dlpack, "torch": ft.from_dlpack, "asarray": cp.asarray, "as_tensor": ft.as_tensor}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("door", [cp, ft], ids=["cupy", "torch"])
def test_a_slow_fill_is_handed_over_at_once(stream, delay_frit, door, export):
    for value in ROUNDS:
        delay_frit()
        x = made(door, value)
        theirs = EXPORTS[export](x)
        assert theirs.is_cuda and theirs.eq(value).all()
        assert theirs.data_ptr() == x.__cuda_array_interface__["data"][0]


@pytest.mark.parametrize("way", IMPORTS)
def test_a_slow_fill_is_taken_over_at_once(stream, way):
    for value in ROUNDS:
        theirs = torch.empty(N, device="cuda")
        torch.cuda._sleep(DELAY_CYCLES)
        x = IMPORTS[way](theirs.fill_(value))
        assert (x == value).all()
        assert theirs.data_ptr() == x.__cuda_array_interface__["data"][0]


@pytest.mark.parametrize("way", ["exported", "imported"])
def test_both_sides_see_changes_in_program_order(stream, delay_frit, way):
    x = made(cp, 0) if way == "exported" else cp.from_dlpack(torch.zeros(N, device="cuda"))
    theirs = torch.from_dlpack(x)
    for value in ROUNDS:
        torch.cuda._sleep(DELAY_CYCLES)
        theirs.fill_(value)
        assert (x.get() == value).all()
        torch.cuda._sleep(DELAY_CYCLES)
        theirs.add_(10)
        x *= 2
        delay_frit()
        read, spread = x + 0, x[:2, None] + cp.zeros(9)
        theirs.zero_()
        delay_frit()
        x += 5
        assert theirs.eq(5).all() and (read == 2 * value + 20).all() and (spread == 2 * value + 20).all()


def test_kernels_keep_lent_memory_in_step(stream, delay_frit):
    x, out = made(cp, 0), made(cp, 0)
    for _ in range(2):  # The second launch takes the shortcut, which lent memory must not.
        add[blocks](x, x, out, N)
    source, result = torch.from_dlpack(x), torch.from_dlpack(out)
    for value in ROUNDS:
        torch.cuda._sleep(DELAY_CYCLES)
        source.fill_(value)
        add[blocks](x, x, out, N)
        assert result.eq(2 * value).all()


def test_a_write_that_is_queued_when_the_loan_ends_is_not_lost(stream):
    for value in ROUNDS:
        x = made(cp, 0)
        theirs = torch.from_dlpack(x)
        torch.cuda._sleep(DELAY_CYCLES)
        theirs.fill_(value)
        del theirs
        assert (x == value).all()


def test_neither_side_reuses_memory_that_the_other_still_reads(stream, delay_frit):
    for value in ROUNDS:
        theirs = torch.from_dlpack(made(cp, value))
        torch.cuda._sleep(DELAY_CYCLES)
        read = theirs + 0
        del theirs
        frit.eval(made(cp, -1))
        assert read.eq(value).all()

        x = cp.from_dlpack(torch.full((N,), float(value), device="cuda"))
        delay_frit()
        read = x + 0
        del x
        torch.full((N,), -1.0, device="cuda")
        assert (read == value).all()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("way", ["from_dlpack", "asarray"])
def test_cupy_both_ways(cupy, delay_frit, way, step):
    take, give = getattr(cupy, way), getattr(cp, way)
    for value in ROUNDS:
        delay_frit()
        x = (cp.arange(12.0) * value).reshape(3, 4).T[::step, 1:]
        theirs = take(x)
        with cupy.cuda.Stream(non_blocking=True) as side:  # It is newer than the exchange.
            assert theirs.get().tolist() == (numpy.arange(12.0) * value).reshape(3, 4).T[::step, 1:].tolist()
            theirs = cupy.zeros((3, 4))
            with torch.cuda.stream(torch.cuda.ExternalStream(side.ptr)):
                torch.cuda._sleep(DELAY_CYCLES)
            theirs += value
            x = give(theirs.T[::step])
        x += 1
        assert (x.get() == value + 1).all() and (theirs.get() == value + 1).all()
    assert type(cp.add(x, theirs.T)) is cp.ndarray


def test_jax_both_ways(jax, delay_frit):
    for value in ROUNDS:
        delay_frit()
        x = made(cp, value)
        theirs = jax.numpy.from_dlpack(x)
        assert (theirs + 1 == value + 1).all()
        assert theirs.unsafe_buffer_pointer() == x.__cuda_array_interface__["data"][0]
        for door in cp, ft:
            theirs = jax.numpy.ones((512, 512)) @ jax.numpy.full((512, 512), float(value))
            x = door.from_dlpack(theirs)
            assert (x == 512 * value).all()
            assert theirs.unsafe_buffer_pointer() == x.__cuda_array_interface__["data"][0]


def test_dtypes_and_empty_arrays():
    for dtype in torch.bfloat16, torch.float16, torch.bool, torch.complex64, torch.int8:
        for shape in (), (0, 3), (2, 3):
            theirs = torch.ones(shape, dtype=dtype, device="cuda")
            for take in ft.from_dlpack, ft.as_tensor:
                back = torch.from_dlpack(take(theirs).clone())
                assert back.dtype == dtype and torch.equal(back, theirs)


def test_between_the_host_and_the_card():
    assert numpy.from_dlpack(cp.arange(3), device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="without a copy"):
        numpy.from_dlpack(cp.arange(3), device="cpu", copy=False)
    assert cp.from_dlpack(torch.arange(3).pin_memory()).tolist() == [0, 1, 2]
    assert torch.from_dlpack(np.from_dlpack(torch.arange(3, device="cuda")) + 1).tolist() == [1, 2, 3]
    assert not ft.from_dlpack(torch.arange(3, device="cuda"), device="cpu").is_cuda


def test_exchanged_arrays_may_live_until_exit():
    script = """
import cupy, frit.cupy as cp
cycle = [cupy.from_dlpack(cp.ones(3)), cp.ones(3).__dlpack__(), cp.from_dlpack(cupy.ones(3)), cupy.asarray(cp.ones(3))]
cycle.append(cycle)
"""
    pytest.importorskip("cupy")
    done = subprocess.run([sys.executable, "-c", script], env=environment("cuda"), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
