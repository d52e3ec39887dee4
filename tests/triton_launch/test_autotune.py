"""Autotuning and heuristics."""

import numpy
import pytest
import torch
from engines import GPU, using

import frit.cupy as cp
import frit.triton as triton
import frit.triton.language as tl
from frit._records import counts
from frit._toolchain import cache
from frit.triton.runtime.errors import AutotunerError, OutOfResources

CONFIGS = [triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 32}, num_warps=2)]


@triton.jit
def accumulate(x, total, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK <= 64)
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + at, tl.load(total + at, mask=at < n) + tl.load(x + at, mask=at < n), mask=at < n)


def blocks(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


class Script:
    """A `do_bench` that runs the function once, and claims the given times in turn."""

    def __init__(self, *times):
        self.times, self.calls = times, 0

    def __call__(self, fn, quantiles):
        fn()
        self.calls += 1
        return [self.times[(self.calls - 1) % len(self.times)]] * len(quantiles)


def tuned(configs=CONFIGS, **options):
    return triton.autotune(configs, key=["n"], **{"cache_results": False} | options)(accumulate)


def launch(kernel, n=50, dtype=numpy.float32, **keywords):
    total = numpy.zeros(n, dtype)
    kernel[blocks](numpy.ones(n, dtype), total, n, **keywords)
    return set(total.tolist())


@pytest.fixture(autouse=True)
def on_the_cpu():
    with using("always"):
        yield


@pytest.mark.parametrize("option, first", [("reset_to_zero", 1), ("restore_value", 6)])
def test_the_first_call_is_right_too(compiled, option, first):
    kernel = tuned(**{option: ["total"]}, warmup=1, rep=2)
    x, total = cp.ones(50, cp.float32), cp.full(50, 5, cp.float32)
    kernel[blocks](x, total, 50)
    assert total.tolist() == [first] * 50
    kernel[blocks](x, total, 50)
    assert total.tolist() == [first + 1] * 50 and kernel.best_config in CONFIGS


def test_tensors_that_need_gradients_are_restored():
    total = torch.full((50,), 5.0, requires_grad=True)
    tuned(restore_value=["total"], do_bench=Script(1, 2))[blocks](torch.ones(50), total, 50)
    assert total.tolist() == [6] * 50


def test_the_fastest_is_chosen_once_for_each_key():
    kernel = tuned(do_bench=(script := Script(2, 1, 1, 2)), reset_to_zero=["total"])
    seen = []
    for n, dtype in ((50, "f4"), (50, "f4"), (51, "f4"), (50, "f4"), (50, "f8")):
        assert launch(kernel, n, dtype) == {1}
        seen.append((kernel.best_config.kwargs["BLOCK"], script.calls))
    assert seen == [(32, 2), (32, 2), (16, 4), (32, 4), (32, 6)]


def test_one_configuration_is_not_timed():
    before = counts.launches
    assert launch(tuned(CONFIGS[:1])) == {1} and counts.launches == before + 1


def test_choices_are_kept_on_disk_and_survive_corruption(monkeypatch):
    written, write = [], cache.write
    launch(tuned(do_bench=Script(1)))  # so that only choices are written from here on
    monkeypatch.setattr(cache, "write", lambda name, data: (written.append(name), write(name, data)))

    def fresh(*times):
        kernel = tuned(do_bench=(script := Script(*times)), reset_to_zero=["total"], cache_results=True)
        assert launch(kernel, 53) == {1}
        return kernel.best_config.kwargs["BLOCK"], script.calls

    assert fresh(2, 1) == (32, 2) and fresh(1, 2) == (32, 0)
    with open(f"{cache.folder()}/{written[0]}", "r+b") as file:
        file.truncate(9)
    assert fresh(1, 2) == (16, 2) and fresh(2, 1) == (16, 0)


def test_configurations_are_compiled_together(monkeypatch):
    with using("always") as device:
        batches, load = [], device.load
        monkeypatch.setattr(device, "load", lambda sources: (batches.append(len(sources)), load(sources))[1])
        launch(triton.autotune(CONFIGS, ["n"], do_bench=Script(1), cache_results=False)(triton.jit(accumulate.fn)))
    assert batches == [2]


def test_configurations_that_cannot_run_are_skipped():
    unfit = [triton.Config({"BLOCK": 16}, num_warps=64), triton.Config({"BLOCK": 128})]
    with using(GPU):
        x, total = cp.ones(50, cp.float32), cp.zeros(50, cp.float32)
        kernel = tuned([*unfit, CONFIGS[0]], do_bench=Script(1), reset_to_zero=["total"])
        kernel[blocks](x, total, 50)
        assert kernel.best_config == CONFIGS[0] and total.tolist() == [1] * 50
        with pytest.raises(OutOfResources, match="threads"):
            tuned(unfit)[blocks](x, total, 50)


def test_hooks():
    events = []
    configs = [triton.Config({"BLOCK": 16}, pre_hook=lambda named: events.append(named["BLOCK"])), CONFIGS[1]]
    kernel = tuned(
        configs,
        do_bench=Script(1, 2),
        pre_hook=lambda named, reset_only=False: events.append("reset" if reset_only else f"before {named['n']}"),
        post_hook=lambda named, exception: events.append(f"after {exception}"),
    )
    launch(kernel)
    assert events[-7:] == [16, "before 50", "after None", "before 50", "after None", "reset", 16]


def test_pruning():
    configs = [*CONFIGS, triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 8})]
    pruning = {
        "early_config_prune": lambda configs, named, **_: [c for c in configs if c.kwargs["BLOCK"] < named["n"]],
        "perf_model": lambda BLOCK, n, **_: n / BLOCK,
        "top_k": 0.5,
    }
    kernel = tuned(configs, prune_configs_by=pruning, do_bench=Script(1))
    launch(kernel)
    assert list(kernel.configs_timings) == CONFIGS[::-1]
    with pytest.raises(AutotunerError, match="left no configuration"):
        launch(kernel, 4)


def test_a_choice_made_on_one_device_is_not_used_on_another():
    kernel = tuned([triton.Config({"BLOCK": 16}, num_warps=64), CONFIGS[1]], do_bench=Script(1, 2))
    launch(kernel)
    assert kernel.best_config.num_warps == 64
    with using("sim"):
        launch(kernel)
    assert kernel.best_config == CONFIGS[1]


def test_misuse():
    with pytest.raises(ValueError, match="chooses BLOCK"):
        launch(tuned(), BLOCK=16)
    with pytest.raises(ValueError, match="totals"):
        tuned(reset_to_zero=["totals"])
    with pytest.raises(ValueError, match="topk"):
        tuned(prune_configs_by={"topk": 1})


def test_heuristics_see_the_configuration_and_each_other():
    @triton.autotune(CONFIGS, ["n"], do_bench=Script(2, 1), cache_results=False)
    @triton.heuristics(
        {"EVEN": lambda named: named["n"] % named["BLOCK"] == 0, "CODE": lambda named: 7 + named["EVEN"]}
    )
    @triton.jit
    def kernel(out, n, BLOCK: tl.constexpr, EVEN: tl.constexpr, CODE: tl.constexpr):
        tl.store(out, BLOCK * 10 + CODE)

    out = numpy.zeros(1, numpy.int32)
    kernel[(1,)](out, 64)
    assert out[0] == 328 and len(kernel.warmup(out, 64, grid=(1,))) == 2
