"""Whose arrays a kernel takes, and what it does to those of frit that are pending or shared."""

import numpy
import pytest
import torch
from engines import GPU, using
from triton_launch.launch_kernels import add, blocks, put

import frit.cupy as cp
import frit.numpy as fnp
import frit.triton as triton
import frit.triton.language as tl
from frit._config import settings
from frit._graph.evaluate import is_computed
from frit.triton.tools.tensor_descriptor import TensorDescriptor


@pytest.fixture(params=["always", "sim"])
def host(request):
    """The devices that take host arrays."""
    with using(request.param) as device:
        yield device


@pytest.mark.parametrize("xp", [cp, fnp], ids=["cupy", "numpy"])
def test_laziness_stays_invisible(compiled, xp):
    for _ in range(2):  # the second time by the shortcut
        x = xp.arange(50, dtype=xp.float32) * 2
        out = x + 1
        earlier, copy, view = out * 10, out.copy(), out[10:]
        add[blocks](x, out, out, 50)
        later, base = out * 10, numpy.arange(50)
        assert earlier.tolist() == (20 * base + 10).tolist() and copy.tolist() == (2 * base + 1).tolist()
        assert later.tolist() == (40 * base + 10).tolist() and view.tolist() == (4 * base + 1)[10:].tolist()


def test_a_write_to_a_copy_or_a_view_goes_only_there(compiled):
    x = cp.ones(50, cp.float32)
    copy = x.copy()
    add[blocks](x, x, copy[3:], 47)
    assert x.tolist() == [1] * 50 and copy.tolist() == [1] * 3 + [2] * 47


def test_an_array_that_is_only_read_leaves_its_readers_pending(compiled):
    x, out = cp.asarray(numpy.ones(50, numpy.float32)), cp.empty(50, cp.float32)
    reader = x * 3
    add[blocks](x, x, out, 50)
    assert not is_computed(reader) and out.tolist() == [2] * 50


def test_host_arrays_of_any_library_mix(host):
    class Bare:
        dtype = numpy.dtype(numpy.float32)

        def data_ptr(self):
            return memory.ctypes.data

    memory, before = numpy.arange(50, dtype=numpy.float32), host.launched
    out = torch.zeros(53)
    add[blocks](memory, cp.ones(50, cp.float32), out[3:], 50)
    add[blocks](Bare(), out[3:], out[3:], 50)
    assert out.tolist() == [0] * 3 + (2 * memory + 1).tolist() and host.launched >= before + 2


def test_tensors_change_device_with_the_setting():
    x = torch.ones(50)
    for engine in ("always", "always", "sim", "sim", "always"):
        with using(engine) as device:
            before = device.launched
            add[blocks](x, x, x, 50)
            assert device.launched == before + 1
    assert x.tolist() == [32] * 50


def test_tensors_without_memory(host):
    x = torch.ones(50)
    add[(1,)](x, x, x, 5)
    add[(1,)](*[torch.empty(0)] * 3, 0)
    with pytest.raises(ValueError, match=r"argument x of add_body: .* on meta"):
        add[(1,)](x.to("meta"), x, x, 5)


def test_only_arrays_that_may_be_written_must_be_writable():
    @triton.jit
    def kernel(source, first, second, counter, n, flag):
        target = first
        if flag:
            target = second
        for _ in range(n):
            tl.store(target + tl.load(source), 7)
            source += 1
            target += 1
        tl.atomic_add(counter, 1)

    def read_only(array):
        array.flags.writeable = False
        return array

    def arrays(frozen):
        made = {name: numpy.zeros(4, numpy.int32) for name in ("source", "first", "second", "counter")}
        return made | {frozen: read_only(made[frozen])}

    with using("always"):
        kernel[(1,)](**(given := arrays("source")), n=2, flag=True)
        assert given["second"].tolist() == [7, 7, 0, 0]
        for name in ("first", "second", "counter"):
            with pytest.raises(ValueError, match=f"argument {name} of kernel is read-only"):
                kernel[(1,)](**arrays(name), n=2, flag=True)
        with pytest.raises(ValueError, match="argument out of put is read-only"):
            put[(1,)](fnp.broadcast_to(fnp.zeros(1), (4,)), 3)


def test_a_host_array_among_a_cards_is_named():
    class OnCard:
        dtype, device = torch.float32, torch.device("cuda", 0)

        def data_ptr(self):
            return 0

    x = cp.zeros(4, cp.float32) if GPU == "cuda" else OnCard()
    with pytest.raises(ValueError, match=r"argument y of add_body is in host memory, but argument x .* on cuda:0"):
        add[(1,)](x, numpy.zeros(4, numpy.float32), x, 4)


def test_reinterpret(compiled):
    bits = cp.zeros(1, cp.int32)
    put[(1,)](triton.reinterpret(bits, tl.float32), 1.5)
    assert bits.tolist() == [0x3FC00000]
    with pytest.raises(TypeError, match="expected an array, got list"):
        triton.reinterpret([], tl.float32)


def test_descriptors_from_the_host(compiled):
    @triton.jit
    def kernel(source, target):
        target.store([0, 0], source.load([tl.program_id(0) + 2, 8]) + 1)

    values = numpy.arange(60, dtype=numpy.float32).reshape(5, 12)
    x, out = cp.asarray(values), cp.zeros((4, 8), cp.float32)
    kernel[(1,)](TensorDescriptor.from_tensor(x, [4, 8]), TensorDescriptor(out, [4, 8], [8, 1], [4, 8]))
    assert out.tolist() == (numpy.pad(values[2:, 8:], ((0, 1), (0, 4))) + 1).tolist()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"shape": [8]}, "one rank"),
        ({"shape": [0, 8]}, "positive extents"),
        ({"strides": [7, 1]}, "multiples of 16 bytes"),
        ({"strides": [8, 2]}, "and then 1"),
        ({"block_shape": [3, 8]}, "powers of two"),
        ({"base": torch.zeros(65)[1:]}, "aligned"),
        ({"base": torch.zeros(64, dtype=torch.int32), "padding": "nan"}, "the padding zero;"),
    ],
)
def test_bad_descriptors(change, message):
    with pytest.raises(ValueError, match=message):
        TensorDescriptor(
            **{"base": torch.zeros(64), "shape": [8, 8], "strides": [8, 1], "block_shape": [4, 8]} | change
        )


def test_checked_accesses(compiled, monkeypatch):
    x, short = cp.ones(50, cp.float32), cp.ones(64, cp.float32)[:40]
    monkeypatch.setattr(settings, "check", True)
    add[blocks](x, x, x, 50)
    assert x.tolist() == [2] * 50
    with pytest.raises(IndexError, match=r"(?s)add_body, program \(1,.*`y`.*launch_kernels\.py"):
        add[blocks](x, short, x, 50)


def test_checks_reach_a_kernel_that_has_a_shortcut(monkeypatch):
    x = torch.ones(64)
    with using("always"):
        for _ in range(2):
            add[blocks](x, x[:40], x, 50)
        monkeypatch.setattr(settings, "check", True)
        for _ in range(2):
            with pytest.raises(IndexError):
                add[blocks](x, x[:40], x, 50)


def test_every_launch_prints(capsys):
    @triton.jit
    def kernel(x):
        tl.device_print("seen", tl.load(x))

    with using("always"):
        for value in (41, 42, 43):
            kernel[(1,)](torch.tensor([value]))
            assert str(value) in capsys.readouterr().out
