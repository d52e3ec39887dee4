"""On a card: the arrays of the real PyTorch and CuPy, on their own streams."""

import numpy
import pytest
import torch
from engines import using
from triton_launch.launch_kernels import add, blocks

import frit.cupy as cp
import frit.triton as triton

pytestmark = pytest.mark.gpu

N = 1 << 16
DELAY_CYCLES = 50_000_000  # long enough for a kernel on another stream to overtake


@pytest.fixture(autouse=True)
def on_the_card():
    with using("cuda"):
        yield


def test_tensors_run_on_the_current_stream():
    x, out = torch.zeros(N, device="cuda"), torch.zeros(N, device="cuda")
    torch.cuda.synchronize()
    for value in (1, 2, 3):  # The first compiles, and the others take the shortcut.
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(DELAY_CYCLES)
            x.fill_(value)
            add[blocks](x, x, out, N)
            assert out.eq(2 * value).all()


def test_cupys_arrays_run_on_the_current_stream():
    cupy = pytest.importorskip("cupy")
    for value in (1, 2, 3):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            x, out = cupy.zeros(N, "f4"), cupy.zeros(N, "f4")
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                torch.cuda._sleep(DELAY_CYCLES)
            x.fill(value)
            add[blocks](x, x, out, N)
            assert (out.get() == 2 * value).all()


def test_frits_stream_is_kept_in_step_with_another():
    for value in (1, 2, 3):
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(DELAY_CYCLES)
            x, out = torch.full((N,), float(value), device="cuda"), cp.zeros(N, cp.float32)
            add[blocks](x, cp.ones(N, cp.float32) * value, out, N)
            assert ((out + 1).get() == 2 * value + 1).all()


def test_launches_can_be_captured_and_timed():
    x = torch.ones(N, device="cuda")
    total, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
    handle = add[blocks](x, total, total, N)
    with torch.cuda.graph(graph):
        add[blocks](x, total, total, N)
    graph.replay()
    graph.replay()
    assert total.eq(3).all() and handle.n_regs > 1 and handle.n_spills == 0
    for bench in (triton.testing.do_bench, triton.testing.do_bench_cudagraph):
        assert bench(lambda: add[blocks](x, x, total, N), rep=2) > 0


@pytest.mark.parametrize("host", [torch.zeros(4), numpy.zeros(4, numpy.float32)], ids=["torch", "numpy"])
def test_a_host_array_is_refused_after_launches_that_had_none(host):
    x = torch.zeros(4, device="cuda")
    for _ in range(2):
        add[(1,)](x, x, x, 4)
    with pytest.raises(ValueError, match="argument y of add_body is in host memory"):
        add[(1,)](x, host, x, 4)
