"""`torch.cuda` and its neighbours, which the oracle cannot answer for without a card."""

import os
import subprocess
import sys

import pytest
from engines import GPU, using

from frit import torch
from frit._config import settings
from frit._graph.evaluate import is_computed
from frit._runtime.choosing import gpu_count
from frit.torch._flags import flags


def test_a_card_is_available_unless_the_default_device_is_the_cpu(engine):
    expected = engine == GPU
    assert (torch.cuda.is_available(), torch.cuda.device_count() > 0) == (expected, expected)
    assert torch.cuda.current_device() == 0 and torch.cuda.is_bf16_supported()
    assert torch.ones(1).cuda().device == torch.device("cuda", 0) and torch.cuda.is_initialized()
    assert torch.accelerator.current_accelerator() == (torch.device("cuda") if expected else None)
    assert (torch.accelerator.is_available(), torch.mps.is_available(), torch.xpu.device_count()) == (
        expected,
        False,
        0,
    )
    assert torch.cuda.LongTensor([1]).type() == "torch.cuda.LongTensor"


def test_with_no_card_what_needs_one_says_so():
    program = """if True:
        import warnings
        from frit import torch
        torch.cuda.manual_seed(1), torch.cuda.manual_seed_all(1), torch.cuda.empty_cache()
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            with torch.autocast("cuda"):
                print(torch.is_autocast_enabled(), torch.amp.GradScaler().is_enabled(), len(heard))
        print(torch.cuda.is_available(), torch.cuda.device_count(), torch.cuda.max_memory_allocated())
        torch.cuda.set_device(0)
    """
    variables = {**os.environ, "FRIT_DEVICE": "", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run([sys.executable, "-c", program], env=variables, capture_output=True, text=True)
    assert done.stdout == "False False 2\nFalse 0 0\n"
    assert "RuntimeError: Found no NVIDIA GPU" in done.stderr


def test_properties(compiled):
    found = torch.cuda.get_device_properties("cuda:0")
    assert (found.name, (found.major, found.minor)) == (
        torch.cuda.get_device_name(),
        torch.cuda.get_device_capability(0),
    )
    free, total = torch.cuda.mem_get_info()
    assert (
        found.name and found.major >= 7 and found.multi_processor_count > 0 and 0 < free <= total == found.total_memory
    )
    with pytest.raises(ValueError, match="Expected a cuda device"):
        torch.cuda.get_device_name("cpu")


def test_choosing_a_card(compiled):
    with torch.cuda.device(0), torch.cuda.device_of(torch.ones(1)), torch.cuda.device(-1):
        torch.cuda.set_device(torch.device("cuda:0"))
        assert torch.ones(1, device="cuda").get_device() == torch.cuda.current_device() == 0


@pytest.mark.gpu
def test_a_card_that_is_not_there():
    with using("cuda"), pytest.raises(RuntimeError, match="invalid device ordinal"):
        torch.cuda.set_device(gpu_count())


def test_memory_figures(compiled):
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    start, nbytes = torch.cuda.memory_allocated(), 4 << 20
    x = torch.empty(nbytes // 4, device="cuda")
    assert torch.cuda.memory_allocated() == start + nbytes <= torch.cuda.memory_reserved()
    del x
    assert (torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated()) == (start, start + nbytes)
    torch.cuda.empty_cache()
    assert torch.cuda.memory_reserved() <= torch.cuda.max_memory_reserved() - nbytes
    assert f"{torch.cuda.memory_stats()['allocated_bytes.all.peak']:,}" in torch.cuda.memory_summary()


def test_running_out_of_memory(compiled):
    torch.cuda.set_per_process_memory_fraction(0.001)
    try:
        with pytest.raises(torch.cuda.OutOfMemoryError, match="out of memory") as caught:
            torch.empty(torch.cuda.mem_get_info()[1] // 100, dtype=torch.uint8, device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert isinstance(caught.value, RuntimeError) and torch.OutOfMemoryError is torch.cuda.OutOfMemoryError


def test_seeds_and_states(quick):
    torch.cuda.manual_seed(5)
    on_cpu, state, states = torch.get_rng_state(), torch.cuda.get_rng_state(), torch.cuda.get_rng_state_all()
    first = torch.rand(4, device="cuda").tolist()
    assert torch.cuda.initial_seed() == 5 and torch.rand(4, device="cuda").tolist() != first
    for rewind, given in [
        (torch.cuda.set_rng_state, state),
        (torch.cuda.set_rng_state_all, states),
        (torch.cuda.manual_seed_all, 5),
    ]:
        rewind(given)
        assert torch.rand(4, device="cuda").tolist() == first
    torch.cuda.seed()
    assert torch.cuda.initial_seed() != 5 and torch.get_rng_state().tolist() == on_cpu.tolist()


def test_events_enclose_the_work_between_them(compiled):
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with pytest.raises(ValueError, match="recorded"):
        start.elapsed_time(end)
    before = torch.ones(64, device="cuda").sum()
    start.record()
    between = before.exp()
    assert is_computed(before) and not is_computed(between)
    end.record()
    end.synchronize()
    assert is_computed(between) and end.query() and start.elapsed_time(end) > 0
    with pytest.raises(ValueError, match="enable_timing"):
        start.elapsed_time(torch.cuda.current_stream().record_event())


def test_streams_keep_program_order(quick):
    side, main = torch.cuda.Stream(), torch.cuda.current_stream()
    batch = torch.arange(4.0).pin_memory()
    assert batch.is_pinned() and batch[1:].is_pinned() and not batch.clone().is_pinned()
    with torch.cuda.stream(side):
        assert torch.cuda.current_stream() is side
        x = batch.to("cuda", non_blocking=True) * 2
    main.wait_stream(side)
    x.record_stream(main)
    side.synchronize()
    assert torch.cuda.current_stream() is main is torch.cuda.default_stream() and is_computed(x)
    assert x.tolist() == [0, 2, 4, 6]
    with pytest.raises(RuntimeError, match="cannot pin"):
        x.pin_memory()


def test_nvtx_ranges_nest():
    with torch.cuda.nvtx.range("step {}", 1):
        assert (torch.cuda.nvtx.range_push("inner"), torch.cuda.nvtx.range_pop()) == (1, 1)
    assert torch.cuda.nvtx.range_pop() < 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_writes_to_shared_memory():
    x = torch.zeros(3).share_memory_()
    earlier = x + 1
    if (child := os.fork()) == 0:
        try:
            settings.jit = "never"
            x.add_(2)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert (x.tolist(), earlier.tolist()) == ([2, 2, 2], [1, 1, 1])


@pytest.mark.parametrize(
    ("scope", "dtype"),
    [(torch.cuda.amp.autocast, torch.float16), (lambda: torch.autocast("cuda", torch.bfloat16), torch.bfloat16)],
)
def test_autocast_acts_on_one_type_of_device(quick, scope, dtype):
    on_card, on_cpu = torch.ones(2, 2, device="cuda"), torch.ones(2, 2)
    with scope():
        assert ((on_card @ on_card).dtype, (on_cpu @ on_cpu).dtype) == (dtype, torch.float32)
    assert torch.cuda.amp.GradScaler(4.0).scale(on_card).tolist() == [[4, 4], [4, 4]]


def test_switches_reach_the_operations(monkeypatch):
    for name in ("matmul_tf32", "cudnn_tf32", "cudnn_enabled"):
        monkeypatch.setattr(flags, name, getattr(flags, name))
    torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.enabled = True, False
    torch.backends.cudnn.conv.fp32_precision = "ieee"
    assert (flags.matmul_tf32, flags.cudnn_tf32, flags.cudnn_enabled) == (True, False, False)
    assert torch.get_float32_matmul_precision() == "high"
    torch.backends.fp32_precision = "tf32"
    assert torch.backends.cudnn.allow_tf32
    with pytest.raises(AttributeError):
        torch.backends.cuda.matmul.allow_tf23 = True


def test_compile_hands_back_its_argument():
    model = torch.nn.Linear(2, 2)
    torch._dynamo.config.suppress_errors = torch._inductor.config.triton.cudagraphs = True
    assert torch._inductor.config.triton.cudagraphs and not torch._inductor.config.fx_graph_cache
    assert torch.compile(model) is torch.compile(mode="reduce-overhead", fullgraph=True)(model) is model
    with pytest.raises(NotImplementedError, match="FX graph"):
        torch.compile(model, backend=print)


@pytest.mark.parametrize("call", [torch.jit.script, torch.jit.trace, torch.jit.load, torch.onnx.export])
def test_what_is_not_offered_says_so(call):
    with pytest.raises(NotImplementedError, match="does not offer"):
        call(torch.nn.Linear(2, 2))
