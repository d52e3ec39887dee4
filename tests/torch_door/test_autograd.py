"""What the oracle cannot show of autograd: memory, random draws, kernels and cycles."""

import gc
import subprocess
import sys
import textwrap
import weakref

import pytest
from engines import environment

import frit
from frit import torch, triton
from frit._graph.exchange import peek
from frit.torch._device import open_device
from frit.torch.utils.checkpoint import checkpoint
from frit.triton import language as tl

PLACES = pytest.mark.parametrize("device", ["cpu", "cuda"])


@triton.jit
def cube_kernel(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + at, at < count)
    tl.store(target + at, x * x * x, at < count)


@triton.jit
def cube_gradient_kernel(source, gradient, count, BLOCK: tl.constexpr):
    """It leaves its result in the place of the gradient that it is given."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(source + at, at < count)
    tl.store(gradient + at, 3 * x * x * tl.load(gradient + at, at < count), at < count)


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        y = torch.empty_like(x)
        cube_kernel[(triton.cdiv(x.numel(), 32),)](x, y, x.numel(), BLOCK=32)
        ctx.save_for_backward(x)
        return y

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        cube_gradient_kernel[(triton.cdiv(x.numel(), 32),)](x, gradient, x.numel(), BLOCK=32)
        return gradient


@PLACES
def test_a_function_launches_kernels(compiled, device):
    for _ in range(2):  # The second launch takes the shortcut.
        x = torch.arange(50.0, device=device).requires_grad_()
        y = Cube.apply(x + 1) + x
        y.sum().backward()
        assert y.tolist() == [(n + 1) ** 3 + n for n in range(50)]
        assert (x.grad.device.type, x.grad.tolist()) == (device, [3 * (n + 1) ** 2 + 1 for n in range(50)])


def test_kernels_take_tensors_under_frit_run(compiled, tmp_path):
    script = tmp_path / "script.py"
    text = """
        import torch, triton
        import triton.language as tl

        @triton.jit
        def double(x):
            tl.store(x + tl.arange(0, 2), 2 * tl.load(x + tl.arange(0, 2)))

        x = torch.ones(2, device=triton.runtime.driver.active.get_active_torch_device())
        earlier = []
        for _ in range(3):
            earlier.append(x + 0)
            double[(1,)](x)
        print(x.is_cuda == torch.cuda.is_available(), [each.tolist()[0] for each in (*earlier, x)])
    """
    script.write_text(textwrap.dedent(text))
    done = subprocess.run([sys.executable, "-m", "frit", "run", script], env=environment(compiled), capture_output=True)
    assert done.stdout.decode() == "True [1.0, 2.0, 4.0, 8.0]\n", done.stderr.decode()


class Exponential(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.result = x.exp()
        ctx.save_for_backward(x, ctx.result)
        return ctx.result

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.saved_tensors[1]


@pytest.mark.parametrize("goes_back", [False, True])
@pytest.mark.parametrize("reentrant", [False, True])
def test_the_graph_has_no_cycles(goes_back, reentrant):
    gc.collect()
    gc.disable()
    try:
        x = torch.ones(3, requires_grad=True) * 2
        x += Exponential.apply(x.clone())
        x.retain_grad()
        x.register_hook(torch.neg)
        y = checkpoint(Exponential.apply, x, use_reentrant=reentrant)
        watched = [weakref.ref(each) for each in (x, y, x._origin, y._origin, y.grad_fn._origin)]
        if goes_back:
            y.sum().backward()
        del x, y
        assert [each() for each in watched] == [None] * 5
    finally:
        gc.enable()


@PLACES
@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_repeats_its_draws_and_its_autocast(quick, device, reentrant):
    def block(x, weight):
        return torch.nn.functional.dropout(x @ weight, 0.5).tanh()

    def train(call):
        torch.manual_seed(1)
        x, weight = (torch.randn(8, 8, device=device).requires_grad_() for _ in range(2))
        with torch.autocast(device, torch.bfloat16):
            y = call(call(x, weight), weight)
        between = torch.rand(2, device=device)
        y.float().sum().backward()
        return [each.tolist() for each in (y, x.grad, weight.grad, between, torch.rand(2, device=device))]

    assert train(lambda *args: checkpoint(block, *args, use_reentrant=reentrant)) == train(block)


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_of_library_calls_trains_alike(quick, reentrant):
    nn = torch.nn

    def train(call):
        torch.manual_seed(0)
        layers = nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2), nn.LayerNorm(2))
        layers.cuda()
        optimizer = torch.optim.SGD(layers.parameters(), lr=0.1)

        def block(x):
            y = layers(x)
            return nn.functional.scaled_dot_product_attention(y, y, y, is_causal=True)

        for _ in range(5):
            optimizer.zero_grad()
            call(block, torch.randn(2, 2, 6, 6, device="cuda").requires_grad_()).sin().mean().backward()
            optimizer.step()
        return torch.cat([each.flatten() for each in layers.parameters()]).tolist()

    found = train(lambda block, x: checkpoint(block, x, use_reentrant=reentrant))
    assert found == pytest.approx(train(lambda block, x: block(x)), abs=1e-4)


def test_a_checkpoint_may_draw_afresh():
    x = torch.ones(64, requires_grad=True)
    y = checkpoint(torch.nn.functional.dropout, x, use_reentrant=True, preserve_rng_state=False)
    y.sum().backward()
    assert x.grad.tolist() != y.tolist()


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_saves_memory(engine, reentrant):
    blocks, rows, width, hidden = 8, 256, 4, 64
    pool = open_device("cuda").pool

    def block(x, up, down):
        return x + (x @ up).tanh() @ down

    def peak(call):
        x = torch.ones(rows, width, device="cuda", requires_grad=True)
        shapes = (width, hidden), (hidden, width)
        weights = [
            [torch.full(shape, 0.01, device="cuda", requires_grad=True) for shape in shapes] for _ in range(blocks)
        ]
        frit.synchronize()
        pool.reset_peak()
        start = pool.used_bytes
        for pair in weights:
            x = call(x, *pair)
        x.sum().backward()
        return pool.peak_bytes - start, weights[0][0].grad.sum().item()

    plain, expected = peak(block)
    saving, found = peak(lambda *args: checkpoint(block, *args, use_reentrant=reentrant))
    activation = rows * hidden * 4
    assert found == pytest.approx(expected, rel=1e-4)
    assert plain >= blocks * activation
    assert saving <= 5 * activation


def test_an_infinite_gradient_skips_the_step_and_halves_the_scale(engine):
    weights = [torch.ones(shape, device="cuda", requires_grad=True) for shape in [(4, 3), (3,), (0,)]]
    optimizer, scaler = torch.optim.Adam(weights), torch.amp.GradScaler()

    def step(bad):
        optimizer.zero_grad()
        scaler.scale(sum((each * each).sum() for each in weights)).backward()
        if bad is not None:
            weights[0].grad[2, 1] = bad
        scaler.step(optimizer)
        scaler.update()
        state = [[each, *optimizer.state[each].values()] for each in weights]
        return [[tensor.tolist() for tensor in tensors] for tensors in state], scaler.get_scale()

    before, scale = step(None)
    assert step(float("inf")) == (before, scale / 2)
    assert step(float("nan")) == (before, scale / 4)
    after, last_scale = step(None)
    assert after != before and last_scale == scale / 4 and optimizer.state[weights[0]]["step"] == 2


def test_a_scaled_step_reads_one_flag_and_compiles_once(compiled, monkeypatch):
    from frit._records import counts
    from frit.torch._functions import exchange

    weights = [torch.ones(8, device="cuda", requires_grad=True) for _ in range(3)]
    optimizer, scaler, reads = torch.optim.SGD(weights, lr=0.1), torch.amp.GradScaler(growth_interval=2), []
    monkeypatch.setattr(exchange, "peek", lambda value: reads.append(value._form.nbytes) or peek(value))
    for step in range(8):
        if step == 3:
            before = counts.plans
        optimizer.zero_grad()
        scaler.scale(sum(each.sin().sum() for each in weights)).backward()
        scaler.step(optimizer)
        scaler.update()
    assert (reads, counts.plans) == ([1] * 8, before)
    assert scaler.get_scale() == 2.0**20


def test_the_scale_stays_finite():
    weight = torch.ones(1, requires_grad=True)
    optimizer, scaler = torch.optim.SGD([weight], lr=0), torch.amp.GradScaler("cpu", 2.0**127, growth_interval=1)
    scaler.scale(weight.sum() * 0).backward()
    scaler.step(optimizer)
    scaler.update()
    assert scaler.get_scale() == 2.0**127


def test_deterministic_sums_are_added_in_order(compiled):
    terms = [1e8, 1.0, -1e8, 1.0] * 64
    table = torch.zeros(2, device="cuda", requires_grad=True)
    torch.use_deterministic_algorithms(True)
    try:
        table[torch.ones(256, dtype=torch.long, device="cuda")].backward(torch.tensor(terms, device="cuda"))
    finally:
        torch.use_deterministic_algorithms(False)
    assert table.grad.tolist() == [0, 1]
