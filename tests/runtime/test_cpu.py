"""The cpu device's memory and its thread pool."""

import struct

import numpy
import pytest

from frit._runtime.cpu.device import CpuDevice
from frit._runtime.device import Source
from frit._runtime.devices import get_device

# No program ends until all have begun, so each needs a thread of its own. Each also fills half a megabyte of stack.
MEETING = """
void meet(const void* packed, long long first, long long last) {
    _Atomic long long* counters = *(_Atomic long long* const*)packed;
    volatile char tiles[512 << 10];
    for (int i = 0; i < sizeof tiles; i += 512) tiles[i] = 1;
    counters[0] += last - first;
    for (long long patience = 20000000000; counters[0] < 4; patience--)
        if (!patience) return;
    counters[1] += last - first;
}
"""
MEETING_SCRIPT = f"""
import os, struct, threading, time
from frit._runtime.device import Source, lock
from frit._runtime.devices import get_device
cpu = get_device("cpu")
(kernel,) = cpu.load([Source("meet", {MEETING!r})])

def meet():
    with lock:
        counters = cpu.allocate(16)
        counters.host[:] = 0
        cpu.launch(kernel, 4, struct.pack("P", counters.address))
        print(counters.host.view("i8")[1], end=" ", flush=True)
"""
COUNT = Source(
    "count",
    "void count(const void* a, long long first, long long last) { while (first < last) (*(int**)a)[first++]++; }",
)


@pytest.mark.parametrize("nbytes", [0, 1, 100, (1 << 20) + 1])
def test_host_is_the_same_memory(nbytes):
    cpu = get_device("cpu")
    buffer = cpu.allocate(nbytes)
    assert (buffer.host.shape, buffer.host.dtype) == ((nbytes,), numpy.uint8)
    buffer.host[:] = 7
    assert cpu.download(buffer, 0, nbytes).sum() == 7 * nbytes


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_launches_of_every_size_in_quick_succession(monkeypatch, threads):
    monkeypatch.setenv("FRIT_THREADS", str(threads))
    cpu = CpuDevice()
    assert cpu.target.processors == threads
    (kernel,) = cpu.load([COUNT])
    runs = numpy.zeros(1000, numpy.int32)
    for programs in range(1001):
        cpu.launch(kernel, programs, struct.pack("P", runs.ctypes.data))
    assert numpy.array_equal(runs, numpy.arange(1000, 0, -1))


@pytest.mark.parametrize("value", ["0", "-2", "many"])
def test_bad_thread_count(monkeypatch, value):
    monkeypatch.setenv("FRIT_THREADS", value)
    with pytest.raises(ValueError, match=f"FRIT_THREADS.*'{value}'"):
        CpuDevice()


def test_workers_join_in_and_wake_from_sleep(python):
    assert python(MEETING_SCRIPT + "meet(); time.sleep(0.1); meet()", FRIT_THREADS="4") == "4 4"


def test_forked_child_gets_its_own_workers_and_a_free_lock(python):
    script = """
meet()
held = threading.Event()
def hold():
    with lock:
        held.set()
        time.sleep(0.2)
threading.Thread(target=hold).start()
held.wait()
if not os.fork():
    meet()
    other = threading.Thread(target=meet)
    other.start()
    other.join()
    os._exit(0)
os.wait()
meet()
"""
    assert python(MEETING_SCRIPT + script, FRIT_THREADS="4") == "4 4 4 4"


def test_is_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("FRIT_CACHE_DIR", str(tmp_path))
    cpu = get_device("cpu")
    assert not cpu.is_cached(COUNT)
    cpu.load([COUNT])
    assert cpu.is_cached(COUNT)


def test_without_a_compiler(python, tmp_path):
    script = """
        from frit._runtime.device import Source
        from frit._runtime.devices import get_device
        cpu = get_device("cpu")
        print(cpu.can_compile(), cpu.is_cached(Source("k", "")), cpu.allocate(3).nbytes)
    """
    assert python(script, PATH=str(tmp_path), CC="") == "False False 3"
