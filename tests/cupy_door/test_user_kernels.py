"""ElementwiseKernel and ReductionKernel, held to NumPy. Each text is compiled once for each engine, so few are used."""

import pickle

import numpy
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

import frit
import frit.cupy as cp
from frit._records import counts

rng = numpy.random.default_rng(0)
axpy = cp.ElementwiseKernel("T a, T x, T y", "T z", "z = a * x + y // {a} %s ${y}", "axpy")
norm = cp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "sqrt")


def test_broadcasting_views_and_outputs(compiled):
    x, y = rng.integers(9, size=(2, 30, 40)).astype("float32")
    assert_array_equal(axpy(2, cp.asarray(x), cp.asarray(y)).get(), 2 * x + y)
    assert_array_equal(axpy(2, cp.asarray(x)[::-1, :1], cp.asarray(y).T[:, 0]).get(), 2 * x[::-1, :1] + y[0])
    out = cp.zeros((30, 80), "float32")
    view = out[:, ::2]
    assert axpy(3, cp.asarray(x)[:, :1], cp.asarray(y)[0], view) is view
    assert_array_equal(out.get()[:, ::2], 3 * x[:, :1] + y[0])
    assert not out.get()[:, 1::2].any()
    before = counts.compiles
    assert axpy(5, cp.asarray(x[0, 0]), cp.asarray(y[0, 0])).get() == 5 * x[0, 0] + y[0, 0]
    assert axpy(5, cp.asarray(x[:0]), cp.asarray(y[:0])).shape == (0, 40)
    assert pickle.loads(pickle.dumps(axpy))(1, cp.asarray(x), cp.asarray(y)).dtype == "float32"
    assert counts.compiles == before


def test_every_element_type(compiled):
    kinds = ["?", "b", "B", "h", "H", "i", "I", "l", "L", "e", "f", "d", "F", "D"]
    names = [numpy.dtype(kind).name for kind in kinds]
    kernel = cp.ElementwiseKernel(
        ", ".join(f"{name} x{name}, {name} k{name}" for name in names),
        ", ".join(f"{name} y{name}" for name in names),
        "".join(f"y{name} = x{name} * k{name} - x{name} / k{name};" for name in names),
    )
    hosts = [numpy.array([0, 4, 8] if kind not in "FD" else [0, 4 + 2j, -8j]).astype(kind) for kind in kinds]
    results = kernel(*(each for host in hosts for each in (cp.asarray(host), 2)))
    assert not results[0].any()
    for result, host in zip(results[1:], hosts[1:]):
        assert_array_equal(result.get(), (host * 1.5).astype(host.dtype), strict=True)


def test_raw_arguments_and_the_index(compiled):
    kernel = cp.ElementwiseKernel(
        "raw T x, int32 bins",
        "raw T y, raw int64 tally",
        "y[_ind.size() - 1 - i] = twice(x[i]) + offset; if (i % 2) continue; atomicAdd(&tally[i % bins], 1)",
        preamble="T twice(T value) { return FACTOR * value; }",
        options=("-DFACTOR=2",),
        loop_prep="const T offset = x.shape()[0] + x.size()",
        no_return=True,
    )
    host = numpy.arange(3000.0).reshape(50, 60)
    y, tally = cp.empty(3000), cp.zeros(3, "int64")
    assert kernel(cp.asarray(host).T, 3, y, tally, size=3000) is None
    assert_array_equal(y.get(), 2 * host.T.ravel()[::-1] + 3060)
    assert tally.tolist() == [500] * 3


def test_coordinates_without_reduce_dims(compiled):
    kernel = cp.ElementwiseKernel("", "int64 y", "y = _ind.get()[0] * 10 + _ind.get()[1]", reduce_dims=False)
    assert kernel(cp.empty((2, 3), "int64")).tolist() == [[0, 1, 2], [10, 11, 12]]


def test_the_functions_of_cuda(compiled):
    special, x = scipy.special, numpy.array([1e-12, 1e-3, 0.3, 0.75, 0.999])
    z = x + 1j * x[::-1]
    wanted = {
        **{f"{name}(x)": getattr(special, name)(x) for name in ("erfinv", "erfcinv", "erfc")},
        **{"erfcx(9 * x)": special.erfcx(9 * x), "normcdfinv(x)": special.ndtri(x), "normcdf(x)": special.ndtr(x)},
        **{"rsqrt(x)": x**-0.5, "cospi(3 * x)": numpy.cos(3 * numpy.pi * x), "pow(x, 2) + sqrt(4.0f)": x * x + 2},
        **{"max(x, 0.5f) + min(2, 3) + abs(-1)": numpy.maximum(x, 0.5) + 3, "abs(z) * M_PI": abs(z) * numpy.pi},
        **{f"{name}(-z)": getattr(numpy, name)(-z) for name in ("exp", "log", "sqrt", "tan", "tanh", "conj")},
        "pow(z, 3) / (1.0 - z)": z**3 / (1 - z),
    }
    body = "".join(f"y[{row} * _ind.size() + i] = {text};" for row, text in enumerate(wanted))
    out = cp.empty((len(wanted), x.size), complex)
    cp.ElementwiseKernel("float64 x, complex128 z", "raw complex128 y", body)(cp.asarray(x), cp.asarray(z), out)
    assert_allclose(out.get(), list(wanted.values()), rtol=1e-12)


def test_it_keeps_its_place_among_lazy_work(compiled):
    x = cp.ones(5, "float32") * 3
    earlier, twin = x + 1, x.copy()
    axpy(2, x, earlier, x)
    later = x + 1
    x[:] = 0
    assert (earlier[0], twin[0], later[0]) == (4, 3, 11)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((9000,), None), ((3, 5000), 1), ((5000, 3), 0), ((70, 3), -1), ((4, 5, 6), (0, 2)), ((3, 0), 1), ((), None)],
)
def test_reductions(compiled, shape, axis):
    host = rng.normal(size=shape)
    for keepdims in (False, True):
        wanted = numpy.sqrt((host * host).sum(axis, keepdims=keepdims))
        assert_allclose(norm(cp.asarray(host), axis=axis, keepdims=keepdims).get(), wanted, 1e-13, strict=True)


def test_a_reduction_with_its_own_type_and_two_outputs(compiled):
    kernel = cp.ReductionKernel(
        "T x, T weight, T shift",
        "T best, int64 place",
        "Best(x * weight, _J)",
        "a.value > b.value ? a : b",
        "best = a.value + shift; place = a.place + _in_ind.size() / _out_ind.size()",
        None,
        reduce_type="Best",
        preamble="struct Best { T value; int place; __device__ Best(T v = -1e9, int p = 0) : value(v), place(p) {} };",
    )
    host, weights = rng.normal(size=(2, 9001)), rng.normal(size=9001)
    places = cp.zeros((2, 2), "int64")
    best, _ = kernel(cp.asarray(host), cp.asarray(weights), 1, cp.empty(2), places[:, 1], axis=1)
    assert_allclose(best.get(), (host * weights).max(1) + 1)
    assert_array_equal(places.get()[:, 1], (host * weights).argmax(1) + 9001)
    with pytest.raises(ValueError, match="no identity"):
        kernel(cp.ones(0), 1, 1)


def test_a_compile_error_shows_the_compilers_message(compiled):
    with pytest.raises(cp.cuda.compiler.CompileException, match=r"operation\W+2\b.*nonsense"):
        cp.ElementwiseKernel("T x", "T y", "y = x;\ny += nonsense")(cp.ones(2))


@pytest.mark.parametrize(
    ("line", "error"),
    [
        *(
            (f"cp.ElementwiseKernel({text})", ValueError)
            for text in ("'T i', '', ''", "'x', '', ''", "'T x', 'T x', ''")
        ),
        ("cp.ElementwiseKernel('T x;', 'T y', '')", ValueError),
        ("cp.ElementwiseKernel('T x', 'T y', '', 'a() {} void b')", ValueError),
        ("cp.ElementwiseKernel('float31 x', 'T y', '')", TypeError),
        ("cp.ElementwiseKernel('object x', 'T y', '')", TypeError),
        ("cp.ElementwiseKernel('T x', 'U y', '')(x)", TypeError),
        ("cp.ElementwiseKernel('float32 x', 'float32 y', '')(x)", TypeError),
        ("cp.ElementwiseKernel('T x', 'raw T y', '')(x)", ValueError),
        *((f"axpy({text})", TypeError) for text in ("x, x", "1, x, x.astype('f')", "1, x, x.get()", "1, x, x, 0")),
        *((f"axpy({text})", ValueError) for text in ("1, 2, 3", "1, x, x, size=3", "1, x, x[:2]", "1, x, x, x[:1]")),
        ("axpy(1, x, x, cp.broadcast_to(x[0], (3,)))", ValueError),
        ("axpy(1, x, x, stream=1)", TypeError),
        *((f"norm({text})", ValueError) for text in ("x, axis=1", "x, out=x", "x, x[0], out=x[0]", "1.0")),
        ("frit.grad(lambda x: norm(x))(x)", TypeError),
    ],
)
def test_bad_calls(quick, line, error):
    with pytest.raises(error):
        eval(line, globals(), {"x": cp.ones(3), "frit": frit})
