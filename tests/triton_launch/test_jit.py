"""Binding, specialisation, grids, options and the handle of a compiled kernel."""

import sys
import threading
from collections import namedtuple

import numpy
import pytest
import torch
from engines import GPU, using
from triton_launch.launch_kernels import add, add_body, blocks, put

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl
from frit._launch import jit as jit_module
from frit._launch import shortcut
from frit._records import counts, profile
from frit.triton.runtime.errors import OutOfResources

SCALE = tl.constexpr(2)
Pair = namedtuple("Pair", "array number")


@pytest.fixture(autouse=True)
def on_the_cpu():
    with using("always"):
        yield


@pytest.fixture(params=["general", "numpy", "torch"])
def wrap(request, monkeypatch):
    """Repeated launches take a shortcut, which has its own way with tensors. They must do as the general path does."""
    if request.param == "general":
        monkeypatch.setattr(shortcut, "_recipe", lambda kernel, placement: None)
    for kernel in (add, put):
        kernel._shortcuts.clear()
        kernel._entry = kernel._bind_and_dispatch
    return torch.from_numpy if request.param == "torch" else numpy.asarray


def lowerings(launch):
    before = counts.lowerings
    launch()
    return counts.lowerings - before


def test_every_way_to_pass_arguments(wrap):
    x = numpy.arange(50, dtype=numpy.float32)
    for launch in (
        lambda x, out: add[(2,)](x, x, out, 50),
        lambda x, out: add[2, 1](x, x, out, 50, 32),
        lambda x, out: add[[2]](x, out=out, n=50, y=x, num_warps=4, num_stages=3, num_ctas=1),
        lambda x, out: add[blocks](x, x, out, numpy.int64(50), BLOCK=tl.constexpr(32)),
        lambda x, out: add.run(x, x, out, 50, grid=(numpy.int32(2),), warmup=False),
    ):
        for _ in range(3):
            out, before = numpy.zeros_like(x), counts.launches
            launch(wrap(x), wrap(out))
            assert (out == 2 * x).all() and counts.launches == before + 1


@pytest.mark.parametrize("library", [numpy, torch, cp])
def test_a_repeated_launch_skips_the_general_path(library, monkeypatch):
    x = library.ones(50, dtype=library.float32)
    add[blocks](x, x, x, 50)
    monkeypatch.setattr(jit_module, "Call", None)
    add[blocks](x, x, x, 49)
    assert x.tolist() == [4] * 49 + [2]


def test_without_fp_fusion_a_product_is_rounded():
    @triton.jit
    def kernel(x):
        tl.store(x, tl.load(x) * tl.load(x) + tl.load(x + 1))

    x = numpy.array([1 + 2**-12, -1], numpy.float32)
    kernel[(1,)](x, enable_fp_fusion=False)
    assert x[0] == 2**-11


def test_parameters_may_have_the_names_of_the_launchers_own(wrap):
    @triton.jit
    def kernel(key, grid, options, p0, type=5, *, lock: tl.constexpr = 7):
        tl.store(key, grid + options + p0 + type + lock)

    out = numpy.zeros(1, numpy.int32)
    for _ in range(2):
        kernel[(1,)](p0=200, options=30, grid=4000, key=wrap(out))
        assert out[0] == 4242
    with pytest.raises(TypeError, match=r"kernel\(\) missing .* 'p0'"):
        kernel[(1,)](wrap(out), 2, 3)


def test_tuples_none_and_constants():
    @triton.jit
    def kernel(pair, nested, absent, flag, kind, NAME: tl.constexpr):
        total = pair.number + nested[0] + tl.load(nested[1][0])
        if absent is None and NAME == "double":
            total *= 2
        tl.store(pair.array, tl.where(flag, total, 0).to(kind))

    out, three = numpy.zeros(1, numpy.float32), numpy.full(1, 3, numpy.float32)
    kernel[(1,)](Pair(out, 1), (0.75, (three,)), None, True, tl.int32, "double")
    assert out[0] == 9


def test_one_kernel_for_each_class_of_argument(wrap):
    kernel, memory = triton.jit(add_body), numpy.zeros(80, numpy.float32)
    start = -memory.ctypes.data % 16 // 4

    def compiles(n, shift=0, **options):
        x = wrap(memory[start + shift :])
        return lowerings(lambda: kernel[(1,)](x, x, x, n, **options))

    assert [compiles(n) for n in (5, 7, 16, 48, 1, 5, 2**31 - 1, 2**31 + 1)] == [1, 0, 1, 0, 1, 0, 0, 1]
    assert [compiles(5, shift) for shift in (4, 1, 2, 0)] == [0, 1, 0, 0]
    assert [compiles(5, num_warps=8), compiles(5, num_warps=4), compiles(5, BLOCK=16)] == [1, 0, 1]


@pytest.mark.parametrize(
    "option, expected", [("do_not_specialize", [1, 0, 0, 0]), ("do_not_specialize_on_alignment", [1, 0, 0, 1])]
)
def test_specialising_less(option, expected):
    kernel, x = triton.jit(**{option: [0, 1, "out", "n"]})(add_body), numpy.zeros(40, numpy.float32)
    calls = [(x, 5), (x, 16), (x[1:], 5), (x, 1)]
    assert [lowerings(lambda a=a, n=n: kernel[(1,)](a, a, a, n)) for a, n in calls] == expected


def test_integers_keep_their_values(wrap):
    out = numpy.zeros(1, numpy.float64)
    for value in (3, -(2**31), 2**31, -(2**31) - 1, 2**63 + 2048, 1, 0, True, 3) * 2:
        put[(1,)](wrap(out), value)
        assert out[0] == value
    with pytest.raises(OverflowError, match=r"argument value of put: .* 18446744073709551616"):
        put[(1,)](wrap(out), 2**64)


def test_equal_constexprs_of_different_types_differ(wrap):
    @triton.jit
    def kernel(out, VALUE: tl.constexpr):
        tl.store(out, VALUE)

    out = numpy.ones(1, numpy.float32)
    for given in (lambda value: value, tl.constexpr):
        for value in (0.0, -0.0, 0, -0.0, 0.0):
            kernel[(1,)](wrap(out), given(value))
            assert out.tobytes() == numpy.float32(value).tobytes()


def test_annotations_choose_types():
    @triton.jit
    def kernel(out: tl.pointer_type(tl.float64), fine: tl.float64, coarse, wide: tl.int64):
        tl.store(out, fine)
        tl.store(out + 1, coarse)
        tl.store(out + 2, wide * wide)

    out = numpy.zeros(3)
    kernel[(1,)](out.ctypes.data, 0.1, 0.1, 2**20)
    assert out.tolist() == [0.1, float(numpy.float32(0.1)), 2**40]


@pytest.mark.parametrize("kind, fits, too_far", [(tl.int8, 3, 301), (tl.uint32, 3, -3), (tl.uint64, 2**40, -(2**40))])
def test_an_integer_must_fit_its_annotation_at_every_launch(wrap, kind, fits, too_far):
    @triton.jit
    def kernel(out, value: kind):
        tl.store(out, value)

    out = numpy.zeros(1)
    for _ in range(2):
        kernel[(1,)](wrap(out), fits)
    with pytest.raises(OverflowError, match=f"argument value of kernel: .* fits {kind}, got {too_far}"):
        kernel[(1,)](wrap(out), too_far)
    assert out[0] == fits


def test_a_changed_global_is_compiled_in_again(wrap, monkeypatch):
    @triton.jit
    def scaled(value):
        return value * SCALE

    @triton.jit
    def kernel(out, value):
        tl.store(out, scaled(value))

    out = numpy.zeros(1, numpy.int32)
    for scale in (2, 2, 3, 3, 2):
        monkeypatch.setattr(sys.modules[__name__], "SCALE", tl.constexpr(scale))
        kernel[(1,)](wrap(out), 5)
        assert out[0] == 5 * scale


def test_a_grid_of_three_axes(wrap):
    @triton.jit
    def kernel(out):
        i, j, k = tl.program_id(0), tl.program_id(1), tl.program_id(2)
        tl.store(out + (i * tl.num_programs(1) + j) * tl.num_programs(2) + k, 100 * i + 10 * j + k)

    for grid in ((2, 3, 4), (4, 2, 3), (2, 3, 4)):
        out = numpy.zeros(grid, numpy.int32)
        kernel[grid](wrap(out))
        assert (out == numpy.tensordot([100, 10, 1], numpy.indices(grid), 1)).all()


def test_empty_and_bad_grids(wrap):
    out = wrap(numpy.zeros(1))
    put[(1,)](out, 3)
    before = counts.launches
    for grid in ((0,), (4, 0), lambda meta: (0,)):
        put[grid](out, 5)
    assert out[0] == 3 and counts.launches == before
    for grid in (None, 4, (1.5,), "a", lambda meta: 2):
        with pytest.raises(TypeError, match="expected the grid to be a tuple of integers"):
            put[grid](out, 5)
    for grid in ((), (-1,), (1, 1, 1, 1), (2**31,), (2**16, 2**16)):
        with pytest.raises(ValueError, match="expected a grid of"):
            put[grid](out, 5)


@pytest.mark.parametrize(
    "keywords, error, message",
    [
        ({"num_warps": 3}, ValueError, "power of two; got 3"),
        ({"num_stages": -1}, ValueError, "num_stages"),
        ({"num_wraps": 4}, KeyError, "num_wraps is neither a parameter of add_body"),
        ({"extern_libs": {"a": "b"}}, NotImplementedError, "extern_libs"),
        ({"BLOCK": {}}, TypeError, "argument BLOCK of add_body: .* hashed"),
        ({"y": [1.0]}, TypeError, "argument y of add_body: .* got list"),
        ({"y": numpy.zeros(1, complex)}, TypeError, "argument y of add_body: .* complex128"),
    ],
)
def test_bad_keywords(wrap, keywords, error, message):
    x = wrap(numpy.zeros(4, numpy.float32))
    with pytest.raises(error, match=message):
        add[(1,)](**{"x": x, "y": x, "out": x, "n": 4} | keywords)


def test_warmup_compiles_and_its_handle_launches():
    kernel, x = triton.jit(add_body), torch.arange(50.0)
    out, before = torch.zeros(50), counts.launches
    handle = kernel.warmup(torch.float32, x, out, 50, BLOCK=32, num_warps=2, grid=(1,))
    handle._init_handles()
    assert counts.launches == before and "add_body" in handle.asm["c"]
    assert handle.n_regs >= 1 and handle.metadata.shared >= 1 and handle.metadata.num_warps == 2
    assert lowerings(lambda: handle[(2, 1, 1)](x, x, out, 50, 32)) == 0
    assert torch.equal(out, 2 * x)


def test_kernels_beyond_the_devices_limits():
    @triton.jit
    def product(x, N: tl.constexpr, K: tl.constexpr):
        n, k = tl.arange(0, N), tl.arange(0, K)
        a, b = tl.load(x + n[:, None] * K + k[None, :]), tl.load(x + k[:, None] * N + n[None, :])
        tl.store(x + n[:, None] * N + n[None, :], tl.dot(a, b))

    with using(GPU) as device:
        x = cp.zeros(1, cp.float16)
        with pytest.raises(OutOfResources, match=f"threads.* {64 * device.target.lanes}.* 1024"):
            put[(1,)](x, 2, num_warps=64)
        with pytest.raises(OutOfResources, match=f"shared memory.* {device.target.shared_bytes}"):
            product.warmup(x, 128, 1024, grid=(1,), num_warps=8)


def test_the_kernels_kept_are_bounded(monkeypatch):
    for module in (jit_module, shortcut):
        monkeypatch.setattr(module, "KERNELS_KEPT", 2)
    kernel, x = triton.jit(add_body), numpy.zeros(4, numpy.float32)
    assert [lowerings(lambda s=s: kernel[(1,)](x, x, x, 4, num_stages=s)) for s in (1, 2, 3, 3, 1)] == [1, 1, 1, 0, 1]


def test_threads_share_a_kernel(wrap):
    kernel, totals = triton.jit(add_body), [numpy.zeros(100, numpy.float32) for _ in range(4)]

    def work(step):
        total, steps = wrap(totals[step]), wrap(numpy.full(100, step, numpy.float32))
        for _ in range(200):
            kernel[blocks](total, steps, total, 100)

    threads = [threading.Thread(target=work, args=(step,)) for step in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [set(total) for total in totals] == [{0}, {200}, {400}, {600}]


def test_the_profile_books_launches_under_their_line(wrap, monkeypatch):
    out = wrap(numpy.zeros(1))
    put[(1,)](out, 3)
    monkeypatch.setattr(profile, "enabled", True)
    monkeypatch.setattr(profile, "timings", {})
    for _ in range(3):
        put[(1,)](out, 3)
    [((name, line), timing)] = profile.timings.items()
    assert name == "put" and line.startswith(__file__) and timing.calls == 3
