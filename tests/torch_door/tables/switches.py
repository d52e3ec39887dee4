"""Autocast, loss scaling, and the switches of `torch.backends` and the compilers."""

from torch_door.oracle import rows

AUTOCAST = """
    with torch.autocast("cpu"): y = a @ q
        y, a @ q
    with torch.autocast("cpu", torch.float16): y = F.linear(a, q, v)
        y
    with torch.autocast("cpu"), torch.autocast("cpu", enabled=False): y = a @ q
        y
    with torch.autocast("cpu", torch.float16), torch.autocast("cpu"): y = a @ q
        y
    with torch.autocast("cpu", torch.float32): y = a @ q; seen = torch.is_autocast_enabled("cpu")
        y, seen
    with torch.cpu.amp.autocast(): y = a.double() @ q.double(), a @ q
        y
    torch.amp.autocast("cpu")(torch.matmul)(a, q), torch.is_autocast_enabled("cpu"), torch.is_autocast_enabled()
    with torch.autocast("cpu", torch.float16, cache_enabled=False):
            seen = torch.is_autocast_cpu_enabled(), str(torch.get_autocast_cpu_dtype())
            caching = torch.is_autocast_cache_enabled()
        seen, caching, str(torch.get_autocast_dtype("cpu")), str(torch.get_autocast_gpu_dtype())
    with torch.autocast("cpu", enabled=False):
            torch.set_autocast_enabled("cpu", True); torch.set_autocast_dtype("cpu", torch.float16); y = a @ q
            torch.set_autocast_cpu_dtype(torch.bfloat16); u = a @ q; torch.set_autocast_cpu_enabled(False); x = a @ q
            torch.clear_autocast_cache()
        y, u, x, torch.amp.is_autocast_available("cpu")
"""

SWITCHES = """
    torch.compile(torch.exp, disable=True)(a), torch.compile(disable=True, mode="max-autotune")(torch.sin)(a)
    torch.compiler.disable(torch.exp)(a), torch.compiler.disable()(torch.exp)(a), torch.compiler.is_compiling()
    torch.jit.is_scripting(), torch.jit.is_tracing(), torch.jit.annotate(list[int], [1]), torch.jit.unused(lambda: 1)()
    torch.set_float32_matmul_precision("medium")
        seen = torch.get_float32_matmul_precision(), torch.backends.cuda.matmul.allow_tf32
        torch.set_float32_matmul_precision("highest"); seen, torch.backends.cuda.matmul.allow_tf32
    cudnn = torch.backends.cudnn
        state = lambda: (cudnn.enabled, cudnn.benchmark, cudnn.deterministic, cudnn.allow_tf32)
        with cudnn.flags(benchmark=True, deterministic=True, allow_tf32=False): seen = state()
        seen, state(), torch.backends.mps.is_available(), torch.backends.cuda.flash_sdp_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
        seen = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
        level = torch.get_deterministic_debug_mode(); torch.set_deterministic_debug_mode("default")
        seen, level, torch.are_deterministic_algorithms_enabled()
    before = torch.get_num_threads(); torch.set_num_threads(1); seen = torch.get_num_threads()
        torch.set_num_threads(before); seen
    torch.cpu.synchronize(), torch.cpu.is_available(), torch.cpu.device_count(), torch.cpu.current_device()
    x = const(3); x.is_shared(), x.share_memory_() is x, x.is_shared(), x[1:].is_shared(), x.add_(1).is_shared(), x
"""

ERRORS = """
    torch.autocast(torch.device("cpu"))
    torch.autocast("abacus")
    torch.use_deterministic_algorithms(1)
    torch.set_deterministic_debug_mode("loud")
    torch.set_num_threads(0)
    torch.compile(torch.exp, mode="default", options={"max_autotune": True})
    torch.amp.GradScaler("cpu", growth_factor=0.5)
    torch.amp.GradScaler("cpu").scale(1.0)
    torch.amp.GradScaler("cpu").update()
    torch.amp.GradScaler("cpu").load_state_dict({})
"""


def custom_functions_follow_autocast(torch, a, q):
    def define(cast_inputs):
        seen = []

        class Product(torch.autograd.Function):
            @staticmethod
            @torch.amp.custom_fwd(device_type="cpu", cast_inputs=cast_inputs)
            def forward(ctx, x, y):
                ctx.save_for_backward(y)
                return x @ y

            @staticmethod
            @torch.amp.custom_bwd(device_type="cpu")
            def backward(ctx, gradient):
                seen.append(torch.is_autocast_enabled("cpu"))
                return gradient @ ctx.saved_tensors[0].t(), None

        x = a.detach().bfloat16().requires_grad_()
        with torch.autocast("cpu"):
            y = Product.apply(x, q.detach())
        y.sum().backward()
        return y.detach(), x.grad, seen

    return define(None), define(torch.float32)


def scaled_training(torch, leaf, const):
    """The third step overflows, and the scale grows after each two good ones."""
    weights, seen = [leaf(3, 4), leaf(), leaf(2)], []
    optimizer = torch.optim.AdamW(weights, lr=0.1)
    scaler = torch.amp.GradScaler(weights[0].device.type, init_scale=64.0, growth_interval=2)
    for step in range(6):
        optimizer.zero_grad()
        loss = (weights[0] * const(3, 4)).sin().sum() * weights[1] * (float("inf") if step == 2 else 1)
        scaler.scale(loss).backward()
        if step % 2:
            scaler.unscale_(optimizer)
            seen.append(weights[0].grad.clone())
        scaler.step(optimizer)
        scaler.update(8.0 if step == 4 else None)
        seen.append(([each.detach().clone() for each in weights], scaler.state_dict()))
    return seen


def scaler_state(torch, a):
    import pickle

    scaler, off = torch.cpu.amp.GradScaler(3.0), torch.amp.GradScaler("cpu", enabled=False)
    scaled = scaler.scale([a, (a.sum(),)]), off.scale(a)
    scaler.set_growth_factor(3.0), scaler.set_backoff_factor(0.25), scaler.set_growth_interval(7)
    scaler.update(torch.tensor(5.0))
    other = torch.GradScaler("cpu")
    other.load_state_dict(scaler.state_dict())
    numbers = other.get_scale(), other.get_growth_factor(), other.get_backoff_factor(), other.get_growth_interval()
    return scaled, numbers, pickle.loads(pickle.dumps(other)).state_dict(), off.state_dict(), off.get_scale()


def misuse(torch, weight, *calls):
    optimizer, scaler = torch.optim.SGD([weight], lr=0.1), torch.amp.GradScaler("cpu", init_scale=2.0)
    scaler.scale(weight.sum()).backward()
    for call in calls:
        getattr(scaler, call)(optimizer)


MISUSES = [
    lambda torch, leaf: misuse(torch, leaf(2), "unscale_", "unscale_"),
    lambda torch, leaf: misuse(torch, leaf(2), "step", "step"),
    lambda torch, leaf: misuse(torch, leaf(2), "step", "unscale_"),
    lambda torch, leaf: misuse(torch, leaf(2, dtype="float16"), "step"),
]

ROWS = [
    *rows(AUTOCAST, precision="bfloat16", cpu=True),
    *rows(custom_functions_follow_autocast, precision="bfloat16", cpu=True, grad=False),
    *rows(SWITCHES, scaler_state, cpu=True, grad=False),
    *rows(
        """
        own = torch.__version__; own >= "2.2", own > (2, 9), own < "10", own == str(own), own != 2, own.split(".")[0]
        V = torch.torch_version.TorchVersion; V("2.1.0") == "2.1", V("2.1.0rc1") < "2.1", V("2.1.0+cpu") <= (2, 1, 1)
        torch._assert(a.numel() == 12, "no"), torch._check(True), isinstance(1.5, torch.types.Number)
        memory = bytearray(range(12)); x = torch.frombuffer(memory, dtype=torch.int16, offset=2, count=3)
            memory[2] = 9; x
        torch.frombuffer(bytearray(b"\\x80?"), dtype=torch.bfloat16)
        mp = torch.multiprocessing; mp.set_sharing_strategy("file_descriptor"); mp.current_process().name
        """,
        cpu=True,
        grad=False,
    ),
    *rows(
        """
        torch._assert(z > 9, "no")
        torch._check(False, lambda: "no")
        torch.frombuffer(bytearray(3), dtype=torch.int16)
        """,
        raises=True,
        cpu=True,
        grad=False,
    ),
    *rows(scaled_training, grad=False),
    *rows(ERRORS, *MISUSES, raises=True, cpu=True, grad=False),
]
