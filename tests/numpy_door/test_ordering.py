"""What the tables' small arrays do not show of sorting, histograms and quantiles."""

import numpy
import pytest
from engines import GPU, using
from numpy_door.oracle import fallback

import frit
import frit.cupy as cp
import frit.numpy as np
from frit._ops.ordering import sorting
from frit._runtime.choosing import default_device

METHODS = """
    inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen weibull linear
    median_unbiased normal_unbiased lower higher midpoint nearest
"""


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("limits", [(-0.3, 1.7), None])
def test_numbers_beside_an_edge_fall_in_numpys_bins(engine, dtype, limits):
    edges = numpy.histogram_bin_edges(numpy.array([-0.3, 1.7], dtype), 997, limits)
    data = numpy.concatenate([edges, numpy.nextafter(edges[1:], -9), numpy.nextafter(edges[:-1], 9)])
    for got, expected in zip(cp.histogram(cp.asarray(data), 997, limits), numpy.histogram(data, 997, limits)):
        numpy.testing.assert_array_equal(got.get(), expected, strict=True)


@pytest.mark.parametrize("method", METHODS.split())
def test_quantiles_on_and_between_the_ranks(quick, method):
    data = numpy.random.default_rng(0).standard_normal((9, 10))
    data[numpy.triu_indices(9, 2, 10)] = numpy.nan
    fractions = numpy.arange(41) / 40
    found = np.nanquantile(np.array(data), fractions, 1, method=method)
    numpy.testing.assert_allclose(found, numpy.nanquantile(data, fractions, 1, method=method), atol=1e-14)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32"])
def test_descending_is_stable_with_nan_last(quick, dtype):
    data = numpy.random.default_rng(0).integers(0, 4, (3, 50)).astype(dtype)
    if dtype == "float32":
        data[:, ::9] = numpy.nan
    order = numpy.argsort(-data.astype(float), kind="stable")
    numpy.testing.assert_array_equal(cp.argsort(cp.asarray(data), descending=True).get(), order)
    ordered = cp.sort(cp.asarray(data), descending=True, stable=True)
    numpy.testing.assert_array_equal(ordered.get(), numpy.take_along_axis(data, order, 1), strict=True)


@pytest.mark.parametrize("mode", ["auto", "never"])
def test_cupys_manners_hold_on_the_cpu(mode):
    data = numpy.random.default_rng(0).integers(0, 9, 20_000)
    with using(mode):
        x = cp.asarray(data)
        numpy.testing.assert_array_equal(x.argsort().get(), data.argsort(kind="stable"))
        assert cp.unique_values(x).tolist() == cp.unique(x).tolist() == list(range(9))
        assert type(cp.median(x)) is cp.ndarray and type(np.median(np.array(data))) is numpy.float64


def test_bfloat16_has_its_nans_last(quick):
    x = cp.asarray([2, numpy.nan, -1, numpy.nan, 0]).astype("bfloat16")
    numpy.testing.assert_array_equal(cp.sort(x).astype(float).get(), [-1, 0, 2, numpy.nan, numpy.nan])
    assert float(cp.nanmedian(x)) == 0 and cp.unique(x).size == 4


def test_isin_tells_apart_integers_that_no_dtype_holds_both_of(quick):
    signed, unsigned = cp.asarray([-1, 2**62 + 1, 2**62]), cp.asarray([2**64 - 1, 2**62], "uint64")
    assert cp.isin(signed, unsigned).tolist() == [False, False, True]
    assert cp.isin(unsigned, signed).tolist() == [False, True]


def test_only_a_shape_waits_for_the_device(monkeypatch):
    with using(GPU):
        x = cp.asarray(numpy.random.default_rng(0).standard_normal(40))
        monkeypatch.setattr(default_device(), "download", None)
        ordered = cp.sort(x)
        frit.eval(cp.histogram(x)[0], cp.median(x), cp.percentile(x, x * 0), cp.digitize(x, ordered), cp.isin(x, x))
        frit.eval(cp.interp(x, ordered, x), cp.delete(x, 3), np.insert(np.asarray(numpy.ones(3)), [0, 1], 2))


@pytest.mark.filterwarnings("ignore:frit has no version")
def test_a_row_too_long_for_the_kernels_takes_the_fallback(quick, monkeypatch):
    monkeypatch.setattr(sorting, "LONGEST_ROW", 2)
    with pytest.raises(NotImplementedError, match="FRIT_FALLBACK"):
        cp.asarray([3, 1, 2]).argsort()
    with fallback("warn"):
        assert cp.asarray([3, 1, 2]).argsort().tolist() == [1, 2, 0]
