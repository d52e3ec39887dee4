"""frit's arrays beside NumPy's own, its subclasses, and other libraries' objects."""

import gc
import io
import sys

import numpy
import pandas
import pytest
from engines import GPU, using
from numpy_door.oracle import check, fallback
from PIL import Image

import frit.numpy as np

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


@pytest.fixture
def cpu():
    with using("never"):
        yield


@pytest.fixture
def gpu():
    with using(GPU):
        yield


def test_real_arrays_as_operands(quick):
    x, real = np.array([1.0, 2.0]), numpy.array([10.0, 20.0])
    results = [x + real, real + x, numpy.add(real, x), numpy.concatenate([x, real])[2:] + x]
    real[0] = 0
    assert [(type(result), result.tolist()) for result in results] == [(np.ndarray, [11, 22])] * 4
    assert np.add(x, x, out=real) is real
    real += x
    assert (type(real), real.tolist()) == (numpy.ndarray, [3, 6])
    assert real[np.array([1])].tolist() == [6]
    assert np.reshape(real, (2, 1)).base is real


def test_libraries_get_real_arrays_from_the_real_numpy(quick):
    library = {"np": numpy}
    source = "def work(x, rng): return np.ravel(x), np.ones(2) * x, np.zeros_like(x), rng.random(2)"
    exec(compile(source, "/lib/site-packages/library.py", "exec"), library)
    assert {type(result) for result in library["work"](np.ones(2), np.random.default_rng(0))} == {numpy.ndarray}


def test_memory_is_shared_on_the_cpu(cpu):
    real = numpy.zeros(3)
    x = np.asarray(real)
    before = x + 1
    real[0] = 5
    x[1] = 7
    x += 1
    assert (real.tolist(), x.tolist(), before.tolist()) == ([6, 8, 1], [6, 8, 1], [1, 1, 1])
    y = np.ones(4) * 2
    for position, exported in enumerate((numpy.asarray(y), numpy.from_dlpack(y), numpy.asarray(y.data), y.__array__())):
        exported[position] = 9
    assert y.tolist() == [9] * 4
    copied = numpy.array(y)
    copied[0] = 0
    assert y[0] == 9


def test_an_export_outlives_its_array(cpu):
    exported = numpy.asarray((np.arange(6.0) + 1)[::-2])
    gc.collect()
    assert (np.zeros(6) - 1).sum() == -6
    assert exported.tolist() == [6, 4, 2]
    assert not numpy.asarray(np.broadcast_to(np.ones(2), (2, 2))).flags.writeable


def test_a_gpu_exports_read_only_copies(gpu):
    x = np.array([1.0, 2.0])
    for exported in (numpy.asarray(x), x.__array__(), x.view(numpy.recarray), np.ma.asarray(x)):
        with pytest.raises(ValueError, match="read-only"):
            exported[0] = 0
    numpy.array(x)[0] = 0
    assert x.tolist() == [1, 2]


def test_a_writable_buffer_stays_shared(engine):
    memory = bytearray(16)
    np.frombuffer(memory)[1] = 1.0
    np.ndarray((1,), float, memory)[0] = 2.0
    assert numpy.frombuffer(memory).tolist() == [2, 1]


def test_buffers_and_pillow(quick):
    pixels = numpy.arange(24, dtype="uint8").reshape(2, 4, 3)
    x = np.array(pixels)
    assert Image.fromarray(x).tobytes() == bytes(x) == bytes(x.__buffer__(0)) == pixels.tobytes()
    assert Image.fromarray(x[::-1]).tobytes() == pixels[::-1].tobytes()
    assert type(np.asarray(Image.fromarray(pixels))) is np.ndarray


@pytest.mark.parametrize(
    "line",
    [
        "np.array(['a', 'bc'])",
        "np.zeros(2, object)",
        "np.zeros(2, [('x', 'f4')])",
        "np.arange('2020-01', '2020-03', dtype='datetime64[M]')",
        "np.full(2, 'x')",
        "v.astype(str)",
        "v.astype('>f8')",
        "v + np.longdouble(1)",
        "np.where(k, 'yes', 'no')",
        "np.array(['a', 'b', 'c', 'd'])[k]",
        "v == 'text'",
        "v + 'text'",
        "v == None",
        "np.concatenate([v, ['a']])",
    ],
)
def test_other_dtypes_stay_numpys(quick, line):
    check(np, line)


def test_subclasses_stay_numpys(quick, tmp_path):
    class Tagged(np.ndarray):
        def __new__(cls, data):
            return np.array(data).view(cls)

    x, tagged = np.ones(2), Tagged([1.0, 2.0])
    assert Tagged.__bases__ == (numpy.ndarray,)
    assert type(x + tagged) is type(np.sqrt(tagged)) is type(np.asanyarray(tagged)) is Tagged
    assert type(tagged.view(np.ndarray)) is numpy.ndarray
    assert isinstance(tagged, np.ndarray) and isinstance(x, np.ndarray) and not isinstance([], np.ndarray)
    masked = np.ma.masked_array(np.array([1.0, 2.0]), np.array([False, True]))
    assert (x + masked).sum() == np.sum(masked * x) + 1 == 2
    mapped = np.memmap(tmp_path / "mapped", float, "w+", shape=2)
    mapped[:] = x
    assert type(mapped) is numpy.memmap and (mapped + x).tolist() == [2, 2]


def test_pandas_keeps_its_own_behaviour(quick):
    x, series = np.array([1.0, 2.0]), pandas.Series([1.0, 4.0], ["p", "q"])
    for result in (np.sqrt(series), x + series, series + x, np.add(x, series), np.clip(series, 0, x)):
        assert type(result) is pandas.Series and list(result.index) == ["p", "q"]
    assert np.mean(series) == 2.5
    assert type(np.asarray(series)) is np.ndarray
    assert pandas.DataFrame(np.eye(2)).sum().tolist() == [1, 1]


def test_operators_defer_to_classes_that_ask(quick):
    class Other:
        __array_ufunc__ = None

        def __radd__(self, other):
            return type(other)

    assert np.ones(2) + Other() is np.ndarray


def test_files_and_testing_are_numpys_own(quick):
    x, file = np.arange(6.0).reshape(2, 3), io.BytesIO()
    np.save(file, x)
    file.seek(0)
    loaded = np.load(file)
    assert type(loaded) is np.ndarray
    np.testing.assert_array_equal(loaded, x)
    with pytest.raises(AssertionError):
        np.testing.assert_allclose(loaded, x + 1)
    assert np.array2string(x, precision=1) == numpy.array2string(numpy.arange(6.0).reshape(2, 3), precision=1)
    assert np.shares_memory(x, x[1]) and not np.shares_memory(x[0], x[1])


def test_resize_and_setflags(quick):
    check(np, "c = a.copy(); c.resize((4, 4), refcheck=False); d = f.copy('F'); d.resize(2, 2, refcheck=False); c, d")
    check(np, "a.resize(2, 6); b.setflags(write=False); a, b")
    check(np, "a[1:].resize(20)")


def test_a_huge_array_prints_from_its_corners(engine, monkeypatch):
    real = numpy.arange(1 << 22, dtype="float32").reshape(2, 2048, 1024)
    x, downloaded = np.array(real), []
    device = x._form.device
    download = device.download
    monkeypatch.setattr(device, "download", lambda *args: downloaded.append(args[2]) or download(*args))
    assert (repr(x), str(x)) == (repr(real), str(real))
    assert sum(downloaded) < real.nbytes / 16


def test_iteration_downloads_in_chunks_and_sees_writes(gpu, monkeypatch):
    x, downloads = np.array(numpy.arange(1000.0)), []
    device = x._form.device
    download = device.download
    monkeypatch.setattr(device, "download", lambda *args: downloads.append(args) or download(*args))
    assert sum(x) == 499500
    assert len(downloads) == 1
    y = np.array([1.0, 0.0, 0.0, 0.0])
    for position, element in zip(range(1, 4), y):
        y[position] = element * 2
    assert y.tolist() == [1, 2, 4, 8]


@pytest.mark.parametrize(
    "draw",
    [
        "np.random.seed(1); np.random.rand(3), np.random.randint(9, size=2), np.random.randn(), np.random.choice(v, 2)",
        "np.random.seed(2); np.random.shuffle(a); s = [v, w, z]; np.random.shuffle(s); s, np.random.permutation(w)",
        "r = np.random.default_rng(3); r.normal(v), r.choice(a, 2), r.integers(5), r.random(out=b), r.shuffle(q, 1)",
        "r = np.random.RandomState(4); r.randn(3), r.multivariate_normal(v, np.eye(4)), r.shuffle(v), r.randn()",
        "r = np.random.Generator(np.random.PCG64(5)); r.spawn(1)[0].random(2), np.random.default_rng(r) is r",
        "import pickle; r = np.random.RandomState(6); r.randn(); pickle.loads(pickle.dumps(r)).randn(2), r.randn(2)",
        "import copy; r = np.random.default_rng(7); copy.deepcopy(r).random(2), r.random(2)",
        "r = np.random.RandomState(8); s = r.get_state(); r.rand(); r.set_state(s); r.rand(2)",
    ],
)
def test_random_streams_are_numpys(engine, draw):
    check(np, draw)


def test_generators_are_numpys_classes_too():
    assert isinstance(np.random.default_rng(0), numpy.random.Generator)
    assert isinstance(numpy.random.default_rng(0), np.random.Generator)
    assert not isinstance(np.random.RandomState(0), np.random.Generator)


def test_the_buffer_protocol_where_python_has_it(cpu):
    x = np.array([1.0, 2.0])
    memory = memoryview(x) if sys.version_info >= (3, 12) else x.__buffer__(0)
    memory[0] = 5.0
    assert x.tolist() == [5, 2]
