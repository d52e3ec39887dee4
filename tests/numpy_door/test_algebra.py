"""What the tables cannot say of linear algebra and the FFT: failures, large stacks, complex gradients and routes."""

import numpy
import pytest
from engines import GPU, using
from numpy_door.oracle import DOORS, assert_values, fallback

import frit
import frit.cupy as cp
import frit.numpy as np
from frit._graph.evaluate import is_computed
from frit._ops import einsum
from frit._primitives.calls import hosted
from frit._records import counts
from frit._runtime.choosing import default_device


@pytest.fixture(autouse=True)
def no_fallback():
    with fallback("error"):
        yield


def numbers(shape, dtype="float64", seed=0):
    real, imaginary = numpy.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if numpy.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(a):
    return a.conj().mT


def positive(xp, a):
    return a @ adjoint(a) / a.shape[-1] + xp.eye(a.shape[-2], dtype=a.dtype)


ONE_BAD = {
    "inv": numpy.stack([numpy.eye(3), numpy.ones((3, 3))]),
    "cholesky": numpy.stack([numpy.eye(3), -numpy.eye(3)]),
    **dict.fromkeys(["eigvalsh", "eigvals", "svdvals"], numpy.stack([numpy.eye(3), numpy.full((3, 3), numpy.nan)])),
}


@pytest.mark.parametrize("name", ONE_BAD)
def test_numpy_raises_at_the_call_and_cupy_spoils_only_that_matrix(quick, name):
    with pytest.raises(numpy.linalg.LinAlgError):
        getattr(np.linalg, name)(np.array(ONE_BAD[name]))
    good, bad = getattr(cp.linalg, name)(cp.array(ONE_BAD[name])).get()
    numpy.testing.assert_allclose(good, getattr(numpy.linalg, name)(numpy.eye(3)))
    assert not numpy.isfinite(bad).all()


@pytest.mark.parametrize("name", ["inv", "det"])
def test_nan_is_not_taken_for_a_singular_matrix(quick, name):
    assert numpy.isnan(getattr(np.linalg, name)(np.full((3, 3), numpy.nan)).tolist()).any()


def test_cupy_does_not_raise_where_numpy_serves_the_call():
    with using("auto"):
        assert numpy.isnan(cp.linalg.solve(cp.zeros((2, 2)), cp.ones(2)).get()).all()
        with pytest.raises(numpy.linalg.LinAlgError):
            np.linalg.solve(np.zeros((2, 2)), np.ones(2))


def test_cupy_never_waits_for_a_factorisation(quick):
    a = cp.array(positive(numpy, numbers((4, 4))))
    results = [cp.linalg.inv(a), cp.linalg.cholesky(a), cp.linalg.det(a), cp.linalg.pinv(a), cp.fft.rfft2(a)]
    assert not any(map(is_computed, [*results, *cp.linalg.eigh(a), *cp.linalg.eig(a), *cp.linalg.qr(a)]))


def rebuilt(xp, a):
    """Each factorisation, as results that do not depend on signs."""
    square, linalg = positive(xp, a), xp.linalg
    (u, s, vh), (q, r), (w, v) = linalg.svd(a, full_matrices=False), linalg.qr(a), linalg.eigh(square)
    return [
        *(linalg.solve(square, a), linalg.inv(square), linalg.slogdet(square)[1], linalg.cholesky(square)),
        *(s, (u * s[..., None, :]) @ vh, abs(r), q @ r, w, (v * w[..., None, :]) @ adjoint(v)),
    ]


def transformed(xp, a):
    return [xp.fft.fft(a, axis=0), xp.fft.ifftn(a), xp.fft.rfft2(a.real), xp.fft.irfft2(a), xp.fft.irfft(a, axis=0)]


# On a card these reach the routines for one matrix, for many small ones, and for a few large ones.
@pytest.mark.parametrize("shape", [(40, 33), (300, 4, 6), (3, 40, 36), (2, 130, 130)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_stacks(quick, shape, dtype):
    a = numbers(shape, dtype)
    for function in (rebuilt, transformed):
        for got, expected in zip(function(cp, cp.array(a)), function(numpy, a), strict=True):
            assert_values(got.get(), expected, ulps=1000)


def test_a_device_with_no_library_works_on_copies(monkeypatch):
    monkeypatch.setattr(hosted, "InProcessDevice", type(None))
    a = numbers((2, 3, 5), "float32")
    with using("sim") as device:
        downloads, download = [], device.download
        monkeypatch.setattr(device, "download", lambda *given: downloads.append(given) or download(*given))
        results = cp.fft.rfft(cp.array(a)[1]), cp.linalg.svdvals(cp.array(a))
        frit.eval(*results)
        assert len(downloads) == 2
        assert_values(results[0].get(), numpy.fft.rfft(a[1]), ulps=16)
        assert_values(results[1].get(), numpy.linalg.svdvals(a), ulps=16)


def test_only_the_hermitian_part_of_a_half_spectrum_counts():
    a = numbers((3, 4, 3), "complex128")
    with using(GPU):
        assert_values(cp.fft.irfftn(cp.array(a)).get(), numpy.fft.irfftn(a), ulps=16)


@pytest.mark.gpu
@pytest.mark.parametrize("solves", [False, True])
def test_a_hot_loop_is_captured_unless_a_routine_waits(solves):
    def step(xp, x, a):
        x = xp.fft.irfft2(xp.fft.rfft2(xp.fft.ifft(xp.fft.fft(x) * 0.9).real + 0.1) * 0.9)
        for _ in range(4):  # A plan of few tasks is not worth capturing.
            x = xp.fft.irfft(xp.fft.rfft(xp.sin(x)) * 0.9)
        return xp.linalg.solve(a, x) if solves else x

    expected, matrix = numbers((2, 16, 16)), positive(numpy, numbers((2, 16, 16), seed=1))
    with using("cuda"):
        x, a, before = cp.array(expected), cp.array(matrix), counts.replays
        for _ in range(40):
            x, expected = step(cp, x, a), step(numpy, expected, matrix)
            frit.eval(x)
        assert default_device().solver and default_device().fourier
        assert solves or counts.replays > before
        assert_values(x.get(), expected, ulps=1000)


def phase_free(vectors):
    return vectors[..., :, None, :] * vectors[..., None, :, :].conj()


SMOOTH = {
    "solve": lambda xp, a: xp.linalg.solve(a[..., :3], a[0]),
    "inv": lambda xp, a: xp.linalg.inv(a[..., :3]),
    "det": lambda xp, a: xp.linalg.det(a[..., :3]),
    "sign": lambda xp, a: xp.linalg.slogdet(a[..., :3])[0],
    "slogdet": lambda xp, a: xp.linalg.slogdet(a[..., :3])[1],
    "cholesky": lambda xp, a: xp.linalg.cholesky(positive(xp, a) + xp.tril(a[..., :3], -1) / 9),
    "eigvalsh": lambda xp, a: xp.linalg.eigvalsh(a[..., :3], "U"),
    "eigh": lambda xp, a: phase_free(xp.linalg.eigh(a[..., :3])[1]),
    "svdvals": lambda xp, a: xp.linalg.svdvals(a),
    "svd": lambda xp, a: phase_free(xp.linalg.svd(a, full_matrices=False)[2].mT),
    "pinv": lambda xp, a: xp.linalg.pinv(a.mT),
    "qr": lambda xp, a: xp.concatenate(xp.linalg.qr(a.mT), axis=1),
    "eigvals": lambda xp, a: xp.exp(xp.linalg.eigvals(a[..., :3])).sum(-1),
    "fft": lambda xp, a: xp.fft.ifftn(xp.fft.fft(a, 5) ** 2, norm="ortho"),
    "rfft": lambda xp, a: xp.fft.rfft2(a.real * a.imag, (4, 5)),
    "irfft": lambda xp, a: xp.fft.irfft2(a * a),
}


def loss_of(xp, name):
    def loss(parts):
        result = SMOOTH[name](xp, parts[0] + 1j * parts[1]).ravel()
        return (result * xp.exp(1j * xp.arange(result.size))).real.sum()

    return loss


@pytest.mark.parametrize("name", SMOOTH)
def test_first_and_second_derivatives_of_complex_stacks(quick, name):
    point, way, step = numbers((2, 2, 3, 4)), numbers((2, 2, 3, 4), seed=1), 1e-4
    before, here, after = (loss_of(numpy, name)(point + each * way) for each in (-step, 0, step))

    def slope(parts):
        return (frit.grad(loss_of(cp, name))(parts) * cp.array(way)).sum()

    first, gradient = frit.value_and_grad(slope)(cp.array(point))
    assert float(first) == pytest.approx((after - before) / (2 * step), rel=1e-4)
    assert (gradient.get() * way).sum() == pytest.approx((after - 2 * here + before) / step**2, rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("case", ["np.linalg.svd(a)[0]", "np.linalg.qr(a.T)[0]"])
def test_a_missing_derivative_is_refused(case):
    with using("auto"), pytest.raises(NotImplementedError, match="no derivative"):
        frit.grad(lambda a: abs(eval(case, {"np": np, "a": a})).sum())(np.array(numbers((4, 3))))


def test_einsum_contracts_before_it_takes_outer_products():
    shapes = ((9, 9), (9, 9), (9, 9, 9, 9), (9, 9), (9, 9))
    plan = einsum._plan(einsum.parsed("ea,fb,abcd,gc,hd->efgh", tuple(map(len, shapes))), shapes)
    assert [len(step.inner) for step in plan.steps] == [1, 1, 1, 1]


@pytest.mark.parametrize(("mode", "length"), [("full", 700), ("same", 700), ("same", 2100)])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_long_convolutions(quick, mode, length, dtype):
    a, v = numbers((length,), dtype), numbers((length + 200,), dtype, seed=1)
    for xp in DOORS.values():
        assert_values(xp.correlate(xp.array(a), xp.array(v), mode), numpy.correlate(a, v, mode), ulps=16)


def test_numpys_poly1d_evaluates_on_the_device(quick):
    x = np.linspace(0, 1, 50000)
    y = (np.poly1d([1.0, 2.0]) ** 2).deriv()(x)
    assert type(y) is np.ndarray and not is_computed(y)
    assert_values(y, 2 * numpy.linspace(0, 1, 50000) + 4, ulps=2)


def test_cupys_poly1d(quick):
    p = cp.poly1d(cp.array([0.0, 1.0, -3.0, 2.0]), variable="z")
    assert (p.order, len(p), float(p[1]), float(p[7]), str(p)) == (
        2,
        2,
        -3,
        0,
        str(numpy.poly1d([1, -3, 2], variable="z")),
    )
    numpy.testing.assert_allclose(sorted(p.roots.tolist()), [1, 2])
    assert p == cp.poly1d([1.0, 2.0], r=True) and p != p + 1 and (cp.ones(2) - p).coeffs.tolist() == [-1, 4, -1]
    p[4] = 5
    assert p.get() == numpy.poly1d([5, 0, 1, -3, 2])
    with pytest.raises(TypeError):
        numpy.asarray(p)


def test_polyfit_warns_of_a_poor_fit(quick):
    with pytest.warns(numpy.exceptions.RankWarning):
        cp.polyfit(cp.ones(5), cp.arange(5.0), 2)
