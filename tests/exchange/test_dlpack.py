"""DLPack without a card: with NumPy, the real PyTorch, and between frit's own doors."""

import gc
import subprocess
import sys
import threading
import weakref

import numpy
import pytest
import torch
from engine.support import counting
from engines import environment, using

import frit
import frit.cupy as cp
import frit.numpy as np
import frit.torch as ft
from frit._dtypes import ALL
from frit._graph.capsules import _opened, unpacked
from frit._runtime.choosing import default_device


@pytest.fixture(params=["never", "always"])
def cpu(request):
    with using(request.param):
        yield


@pytest.fixture
def cold():
    with using("never"):
        yield


@pytest.fixture(params=[np, cp, ft], ids=["numpy", "cupy", "torch"])
def xp(request):
    return request.param


class Legacy:
    """A producer from before capsules had versions."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_an_export_shares_memory(cpu, xp):
    x = xp.arange(6) + 1
    earlier = x * 2
    theirs = torch.from_dlpack(x)
    theirs[0] = 50
    between = x + 0
    theirs[1] = 60
    x += 1
    assert theirs.tolist() == x.tolist() == [51, 61, 4, 5, 6, 7]
    assert (earlier.tolist(), between.tolist()) == ([2, 4, 6, 8, 10, 12], [50, 2, 3, 4, 5, 6])


@pytest.mark.parametrize("wrap", [lambda x: x, Legacy], ids=["versioned", "legacy"])
def test_an_import_shares_memory(cpu, xp, wrap):
    theirs = torch.arange(6)
    x = xp.from_dlpack(wrap(theirs))
    earlier, spread = x * 2, x[:2, None] + xp.zeros(9, dtype=x.dtype)
    theirs[0] = 50
    x += 1
    assert theirs.tolist() == x.tolist() == [51, 2, 3, 4, 5, 6]
    assert (earlier.tolist(), spread.tolist()) == ([0, 2, 4, 6, 8, 10], [[0] * 9, [1] * 9])


@pytest.mark.parametrize("name", [dtype.name for dtype in ALL])
def test_every_dtype(cold, name):
    theirs = torch.tensor([0, 1, 3]).to(getattr(torch, name))
    x = ft.from_dlpack(theirs)
    back = torch.from_dlpack(x)
    assert (str(x.dtype), x.tolist()) == (str(theirs.dtype), theirs.tolist())
    assert (back.dtype, back.data_ptr()) == (theirs.dtype, theirs.data_ptr())


@pytest.mark.parametrize("key", ["T", "T[1:, ::2]", "T[::-1]", "T[1, 2, ...]", "T[:0]", "T[None, 2]"])
@pytest.mark.parametrize("door", [np, cp])
def test_layouts(cold, door, key):
    theirs = eval(f"a.{key}", {"a": numpy.arange(12.0).reshape(3, 4)})
    ours = eval(f"a.{key}", {"a": door.arange(12.0).reshape(3, 4)})
    for crossed in numpy.from_dlpack(ours), door.from_dlpack(theirs):
        assert (crossed.shape, crossed.tolist()) == (theirs.shape, theirs.tolist())
        assert crossed.strides == theirs.strides or not theirs.size


def test_a_negative_stride_that_was_divided_as_unsigned(cold):
    """That is how CuPy exports one."""
    capsule = numpy.arange(4.0)[::-1].__dlpack__()
    _opened(capsule)[1].tensor.strides[0] = (2**64 - 8) // 8
    assert unpacked(capsule)[0].strides == (-1,)


def test_read_only_memory_stays_so(cold):
    ours = cp.broadcast_to(cp.ones(2), (2, 2))
    ours.flags.writeable = False
    assert not numpy.from_dlpack(ours).flags.writeable
    with pytest.raises(BufferError):
        ours.__dlpack__()  # Only a versioned capsule can say so.
    with pytest.raises(ValueError, match="read-only"):
        cp.from_dlpack(numpy.frombuffer(bytes(8)))[0] = 1


def test_copies_on_request(cold, xp):
    theirs, ours = numpy.zeros(2), xp.zeros(2)
    xp.from_dlpack(theirs, copy=True)[0] = 1
    xp.from_dlpack(ours, copy=True)[0] = 1
    numpy.from_dlpack(ours, copy=True)[0] = 1
    xp.from_dlpack(theirs, copy=False)[1] = 2
    numpy.from_dlpack(ours, copy=False)[1] = 2
    assert theirs.tolist() == ours.tolist() == [0, 2]


def test_elements_that_are_not_aligned_are_copied(cold):
    theirs = numpy.frombuffer(bytearray(25), offset=1)
    theirs[:] = 1, 2, 3
    assert cp.from_dlpack(theirs[::-1]).tolist() == [3, 2, 1]
    with pytest.raises(BufferError, match="aligned"):
        cp.from_dlpack(theirs, copy=False)


def test_bad_requests(cold):
    x = cp.ones(2)
    with pytest.raises(BufferError, match="device"):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(TypeError):
        x.__dlpack__(stream="default")
    with pytest.raises(RuntimeError, match="stream"):
        np.ones(2).__dlpack__(stream=1)
    with pytest.raises(AttributeError, match="__dlpack__"):
        cp.from_dlpack([1])
    with pytest.raises(ValueError, match="device"):
        cp.from_dlpack(x, device="elsewhere")
    with pytest.raises(BufferError, match="no dtype"):
        cp.from_dlpack(torch.ones(2).to(torch.float8_e5m2))
    with pytest.raises(ValueError, match="negative strides"):
        ft.from_dlpack(numpy.ones(3)[::-1])
    for consumer in numpy, cp, ft:
        with pytest.raises(BufferError, match="detach"):
            consumer.from_dlpack(ft.ones(2, requires_grad=True))


def test_a_capsule_is_consumed_once(engine):
    x = ft.ones(2, device="cuda")
    capsule = ft.utils.dlpack.to_dlpack(x)
    again = ft.utils.dlpack.from_dlpack(capsule)
    again += 1
    assert (again.device, x.tolist()) == (x.device, [2, 2])
    with pytest.raises(RuntimeError, match="only once"):
        ft.from_dlpack(capsule)
    assert cp.fromDlpack(cp.arange(2).toDlpack()).tolist() == [0, 1]


def test_the_cupy_and_pytorch_doors_share(engine):
    x, t = cp.zeros(3), ft.zeros(3, device="cuda")
    for position, shared in enumerate([ft.from_dlpack(x), ft.as_tensor(x), ft.as_tensor(x, device="cuda")]):
        assert shared.is_cuda
        shared[position] = 1
    for position, shared in enumerate([cp.from_dlpack(t), cp.asarray(t)]):
        shared[position] = 2
    ft.tensor(x)[0] = cp.array(t)[0] = 9
    assert (x.tolist(), t.tolist(), cp.add(x, t).tolist()) == ([1, 1, 1], [2, 2, 0], [3, 3, 1])


def test_an_exchange_within_frit_stays_lazy(cold):
    with counting() as spent:
        cp.from_dlpack(np.from_dlpack(ft.ones(4) + 1)) * 2
    assert spent.launches == spent.interpreted == 0


def test_host_memory_is_copied_to_a_gpu_and_back(compiled):
    theirs = numpy.arange(3)
    x = cp.from_dlpack(theirs)
    assert numpy.from_dlpack(x + 1, device="cpu").tolist() == [1, 2, 3]
    assert ft.from_dlpack(theirs, device="cuda").is_cuda
    if not default_device().is_host:
        with pytest.raises(BufferError, match="without a copy"):
            cp.from_dlpack(theirs, copy=False)


def test_the_producer_gets_its_memory_back(cold, xp):
    theirs = numpy.ones(3)
    watch = weakref.ref(theirs)
    x = xp.from_dlpack(theirs)[1:]
    del theirs
    assert watch() is not None
    del x
    assert watch() is None


def drop_in_a_thread(held):
    thread = threading.Thread(target=held.clear)
    thread.start()
    thread.join()


def drop_while_raising(held):
    with pytest.raises(ZeroDivisionError):
        [held.pop(), 1 / 0]


@pytest.mark.parametrize("drop", [list.clear, drop_in_a_thread, drop_while_raising])
@pytest.mark.parametrize("export", [torch.from_dlpack, lambda x: x.__dlpack__()], ids=["consumed", "unused"])
def test_frit_gets_its_memory_back(cold, export, drop):
    gc.collect()
    pool = default_device().pool
    before = pool.used_bytes
    held = [export(cp.ones(1 << 16) + 1)]
    assert pool.used_bytes >= before + (8 << 16)
    drop(held)
    assert pool.used_bytes == before


def test_exchanged_arrays_may_live_until_exit():
    script = """
import builtins, numpy, frit.cupy as cp
builtins.kept = cycle = [numpy.from_dlpack(cp.ones(3)), cp.ones(3).__dlpack__(), cp.from_dlpack(numpy.ones(3))]
cycle += [cycle, cp.from_dlpack(cycle[0]), numpy.from_dlpack(cycle[2])]
"""
    done = subprocess.run([sys.executable, "-c", script], env=environment("never"), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_simulator_keeps_promise_3():
    with using("sim"):
        x = cp.arange(6.0)
        earlier = x * 2
        theirs = numpy.from_dlpack(x)
        theirs[0] = 50
        between, spread = x + 0, x[:2, None] + cp.zeros(9)
        theirs[:2] = 60
        x[...] = x + 1
        assert theirs.tolist() == [61, 61, 3, 4, 5, 6]
        assert (earlier[0], between[0], spread[:, 3].tolist()) == (0, 50, [50, 1])
        del theirs
        with counting() as spent:
            x += 1
        assert spent.launches == 0


def test_work_on_lent_gpu_memory_lies_between_two_waits(monkeypatch):
    with using("sim") as device:
        x, other, events = cp.ones(6), cp.ones(6), []
        frit.eval(x, other)
        theirs = numpy.from_dlpack(x)
        for name in "follow_others", "lead_others":
            monkeypatch.setattr(device, name, lambda name=name: events.append((name, device.launched)))
        for use in "x + 1", "x.fill(2)", "x[1:] = other[1:]", "other[1:] = x[1:]":
            events.clear()
            before = device.launched
            exec(use, {"x": x, "other": other})
            assert (events[0], events[-1]) == (("follow_others", before), ("lead_others", before + 1)), use
        events.clear()
        x.get()
        del theirs
        assert [name for name, _ in events] == ["follow_others"] * 2


def test_an_address_stays_valid(engine):
    x = ft.ones(8, device="cuda")
    address, earlier = x.data_ptr(), x * 2
    x += 1
    x.copy_(x.flip(0) * 2)
    assert (x.data_ptr(), x[2:].data_ptr(), x.tolist(), earlier.tolist()) == (address, address + 8, [4] * 8, [2] * 8)


@pytest.mark.parametrize("device", ["never", "sim"])
def test_only_a_card_has_the_cuda_array_interface(device):
    class Mislabelled:
        memory = numpy.ones(2)
        __cuda_array_interface__ = memory.__array_interface__

    with using(device):
        assert not hasattr(cp.ones(2), "__cuda_array_interface__")
        assert not hasattr(ft.ones(2, device="cuda"), "__cuda_array_interface__")
        with pytest.raises(ValueError, match="on no card"):
            cp.asarray(Mislabelled())
