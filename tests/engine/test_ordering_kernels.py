"""The kernels that sort, count, search and pack, at the sizes where their tiles begin and end."""

import numpy
import pytest
from engines import GPU, using

import frit.cupy as cp
from frit._dtypes import ALL, float16
from frit._kernels import radix_sort
from frit._ops.ordering import counting, sorting

REAL = [dtype for dtype in ALL if dtype.kind != "c"]
LONG = 1_000_001 if GPU == "cuda" else 4500


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(sorting, "FEW_TO_MERGE", 0)
    with using(GPU):
        yield


def random_bits(dtype, shape):
    """Half of them repeat. Floats have zeros, infinities and NaNs of both signs."""
    rng, count = numpy.random.default_rng(dtype.itemsize), numpy.prod(shape)
    data = rng.integers(0, 2 if dtype.kind == "b" else 256, count * dtype.itemsize, "uint8").view(dtype.numpy)
    data[::2] = rng.choice(data[:50], len(data[::2]))
    if dtype.kind == "f":
        special = numpy.array([0.0, -0.0, numpy.inf, -numpy.inf, numpy.nan, -numpy.nan]).astype(dtype.numpy)
        data[::7] = rng.choice(special, len(data[::7]))
    return data.reshape(shape)


def widened(data):
    with numpy.errstate(all="ignore"):
        return data.astype("float32") if data.dtype.name == "bfloat16" else data


@pytest.mark.parametrize("dtype", REAL, ids=str)
def test_radix_sort_is_stable_and_keeps_every_bit(dtype):
    data = random_bits(dtype, (LONG,))
    expected = numpy.argsort(widened(data), kind="stable")
    values, order = sorting.sort_with_order(cp.asarray(data))
    numpy.testing.assert_array_equal(order.get(), expected)
    assert values.get().tobytes() == data[expected].tobytes()


@pytest.mark.parametrize("shape", [(3, 1025), (2, 4096), (1, 8193)])
def test_radix_sort_of_rows(shape):
    data = numpy.random.default_rng(0).integers(-2000, 2000, shape).astype("int16")
    rows = cp.asarray(data)
    numpy.testing.assert_array_equal(sorting.sort(rows).get(), numpy.sort(data))
    numpy.testing.assert_array_equal(sorting.argsort(rows, True).get(), numpy.argsort(-data, kind="stable"))


def test_radix_sort_in_its_larger_tiles(monkeypatch):
    monkeypatch.setattr(radix_sort, "LONG_ROW", 0)
    data = random_bits(float16, (2, LONG + 8192))
    numpy.testing.assert_array_equal(cp.argsort(cp.asarray(data)).get(), numpy.argsort(data, kind="stable"))


def test_radix_sort_of_many_tiles():
    data = numpy.random.default_rng(0).integers(0, 256, 20_000_001 if GPU == "cuda" else 65 * 4096 + 1, "uint8")
    numpy.testing.assert_array_equal(sorting.sort(cp.asarray(data)).get(), numpy.sort(data, kind="stable"))


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "int64"])
@pytest.mark.parametrize("length", [1, 512, 2049, LONG])
def test_packing(dtype, length):
    rng = numpy.random.default_rng(length)
    data = rng.integers(0, 9, length + 1).astype(dtype)
    for share in (0, 0.3, 1):
        mask = rng.random(length + 1) < share
        numpy.testing.assert_array_equal(cp.asarray(data)[1:][cp.asarray(mask)[1:]].get(), data[1:][mask[1:]])
        numpy.testing.assert_array_equal(cp.flatnonzero(cp.asarray(mask)).get(), numpy.flatnonzero(mask))


@pytest.mark.parametrize(
    ("length", "count"), [(1, 1), (20 * LONG, 3), (LONG, 2049), (4 * LONG, 12289), (LONG, 1000), (100, 70000)]
)
def test_tally(length, count):
    rng = numpy.random.default_rng(count)
    bins, weights = rng.integers(0, count, length, "int32"), rng.integers(-9, 9, length).astype(float)
    numpy.testing.assert_array_equal(counting.tally(cp.asarray(bins), count).get(), numpy.bincount(bins, None, count))
    sums = counting.weighted_tally(cp.asarray(weights), cp.asarray(bins), count)
    numpy.testing.assert_array_equal(sums.get(), numpy.bincount(bins, weights, count))


@pytest.mark.parametrize("dtype", [dtype for dtype in REAL if dtype.name in ("bool", "uint64", "float32")], ids=str)
@pytest.mark.parametrize("side", ["left", "right"])
def test_search(dtype, side):
    wanted = random_bits(dtype, (600,))
    for length in (1, 2, 7, 64, 500):
        row = numpy.sort(wanted[:length])
        found = sorting.insertion_points(cp.asarray(row), cp.asarray(wanted), side == "right")
        numpy.testing.assert_array_equal(found.get(), numpy.searchsorted(row, wanted, side))
