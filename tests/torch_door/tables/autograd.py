"""Grad modes, hooks, the graph's nodes, and the functions of `torch.autograd`."""

from torch_door.oracle import rows

MODES = """
    with torch.no_grad(): y = a * 2; inside = torch.is_grad_enabled()
        y, inside, torch.is_grad_enabled(), a * 3
    with torch.no_grad(), torch.enable_grad(): y = a * 2
        y
    with torch.set_grad_enabled(False): y = a * 2
        y, a * 2
    torch.set_grad_enabled(False); y = a * 2; torch.set_grad_enabled(True); y, a * 2
    f = torch.set_grad_enabled(False)(lambda x: x * 2); torch.is_grad_enabled(), f(a), f(b), a * 2
    torch.no_grad()(lambda x: x * 2)(a), torch.no_grad(lambda x: x * 2)(a), torch.enable_grad(torch.exp)(a)
    torch.inference_mode()(lambda x: x * 2)(a), torch.inference_mode(lambda x: x * 2)(a)
    with torch.inference_mode(): seen = torch.is_inference_mode_enabled(), torch.is_grad_enabled()
        seen, torch.is_inference_mode_enabled()
    with torch.inference_mode(), torch.enable_grad(): y = a * 2
        y
    with torch.inference_mode(), torch.inference_mode(False): y = a * 2
        y
    x = leaf(3)
        with torch.no_grad(): x.mul_(2)
        x, x * x
    y = a * 2; y.detach_(); y, y.is_leaf, torch.detach_(b * 2)
    x = torch.autograd.Variable(a, requires_grad=True); x.detach(), x.is_leaf, isinstance(a, torch.autograd.Variable)
"""

NODES = """
    x = leaf(3); [y.grad_fn.name() for y in (x + x, x - 1, x * 2, x / 2, -x, x.exp(), x.sum(), x.clone(), x ** 2)]
    x = leaf(3); y = x * x.exp(); [(type(node).__name__, n) for node, n in y.grad_fn.next_functions], x.grad_fn
    x = leaf(3); y = x * const(3); first, second = y.grad_fn.next_functions; first[0].variable is x, second, y.output_nr
    x = leaf(3); y = x.exp(); y.grad_fn is y.grad_fn, y.grad_fn.next_functions[0][0].name()
    x, seen = leaf(3), []; node = x.exp().grad_fn.next_functions[0][0]
        node.register_hook(lambda *_: seen.append(x.grad.clone())); (x * x).sum().backward(); seen
"""

HOOKS = """
    x, seen = leaf(3), []; y = x * 2; y.register_hook(seen.append); (y * y).sum().backward(); seen, x.grad
    x = leaf(3); y = x * 2; y.register_hook(lambda g: g * 3); y.register_hook(torch.exp); y.mean().backward(); x.grad
    x = leaf(3); x.register_hook(lambda g: g + 1); (x * x + x).sum().backward(); x.sum().backward(); x.grad
    x = leaf(3); x.register_hook(lambda g: g + 1).remove(); x.sum().backward(); x.grad
    x = leaf(3); x.register_hook(lambda g: g * 5); torch.autograd.grad(x.exp().sum(), x), x.grad
    x = leaf(3); x.register_hook(torch.neg); x.requires_grad_(False).requires_grad_(); x.sum().backward(); x.grad
    x = leaf(4); y = x * 2; y[1:].register_hook(torch.neg); u = y[:2]; u.register_hook(torch.exp)
        (u.sum() + y.sum()).backward(); x.grad
    x = leaf(3); y = x * 2; y.register_hook(torch.neg); y.mul_(3); y.register_hook(torch.exp)
        y.sum().backward(); x.grad
    x = leaf(3); y = x * 2; y.retain_grad(); y.register_hook(torch.neg)
        (y * y).sum().backward(); y.grad, y.retains_grad
    x = leaf(3); y = x * 2; y.retain_grad(); y.mul_(3); (y * y).sum().backward(); y.grad, x.grad
    x = leaf(3); y = x + 2; y.retain_grad(); y.sum().backward(); y.mean().backward(); y.grad, x.retains_grad
    x = leaf(3); y = x * 2; y.retain_grad(); y.exp().sum().backward(inputs=[y]); y.grad, x.grad
    x, seen = leaf(3), []; x.register_post_accumulate_grad_hook(lambda p: seen.append(p.grad.clone()))
        (x * x).sum().backward(); x.sum().backward(); seen
    x = leaf(3); x.register_post_accumulate_grad_hook(lambda p: p.sub_(p.grad).__setattr__("grad", None))
        (x * x).sum().backward(); x, x.grad
"""

PASSES = """
    x, y = leaf(3), leaf(3); torch.autograd.backward([(x * y).sum(), x * 2], [None, const(3)]); x.grad, y.grad
    x, y = leaf(3), leaf(3); (x * y).sum().backward(inputs=[y]); x.grad, y.grad
    x = leaf(3); y = x.exp().sum(); y.backward(retain_graph=True); y.backward(); x.grad
    x = leaf(3); (x ** 3).sum().backward(create_graph=True); x.grad
    x, y = leaf(3), leaf(3); torch.autograd.grad(x.sum(), [x, y], allow_unused=True)[1]
    x, y = leaf(3), leaf(3); torch.autograd.grad(x.sum(), [x, y], materialize_grads=True)[1]
    x = leaf(3); torch.autograd.grad(x.exp(), x, const(2, 3), is_grads_batched=True)
    x = leaf(3)
        with torch.autograd.detect_anomaly(): x.exp().sum().backward(); seen = torch.is_anomaly_enabled()
        x.grad, seen, torch.is_anomaly_enabled()
    x, seen = leaf(3), []; pack = lambda t: seen.append(t.shape) or t.detach() * 2
        with torch.autograd.graph.saved_tensors_hooks(pack, lambda t: t / 2): y = (x.sin() * x).exp()
        y, seen
    x = leaf(3)
        with torch.autograd.graph.save_on_cpu(): y = x.sin() * x
        y
    with torch.autograd.profiler.record_function("label"): y = a * 2
        y
"""

FUNCTIONAL = """
    torch.autograd.functional.jacobian(lambda x: x.exp().sum(0), a)
    torch.autograd.functional.jacobian(lambda x, y: (x * y, x.sum(), const(2)), (v, w), create_graph=False)
    torch.autograd.functional.jacobian(lambda x: x.sin() * x[0], leaf(2), create_graph=True)
    torch.autograd.functional.hessian(lambda x: (x ** 3).sum() * x[0], v)
    torch.autograd.functional.hessian(lambda x, y: (x * x * y).sum(), (v, w))
    torch.autograd.functional.vjp(lambda x, y: x.exp() * y, (v, w), const(4))
    torch.autograd.functional.vjp(lambda x: x.exp().sum(), leaf(4), create_graph=True)
    torch.autograd.functional.jvp(lambda x, y: (x.exp() * y, x.sum()), (v, w), (const(4), const(4)))
    torch.autograd.functional.hvp(lambda x: (x ** 3).sum() * x[0], v, const(4))
    torch.autograd.functional.vhp(lambda x: (x ** 3).sum() * x[0], v, const(4))
"""

CHECKS = """
    torch.autograd.gradcheck(lambda x, y: (x.exp() * y, x.sum()), (leaf(2, 2), leaf(2)))
    torch.autograd.gradcheck(lambda x: x * x.detach(), leaf(3), raise_exception=False)
    torch.autograd.gradgradcheck(lambda x: x.sin() * x, [leaf(3)])
"""

ERRORS = """
    torch.set_grad_enabled(1)
    const(3).register_hook(print)
    const(3).retain_grad()
    (leaf(3) * 2).register_post_accumulate_grad_hook(print)
    x = leaf(3); x.register_hook(lambda g: g[:2]); x.sum().backward()
    x = leaf(3); x.register_hook(lambda g: g.double()); x.sum().backward()
    (leaf(3) * 2)[1:].detach_()
    leaf(3).exp().backward()
    const(3).sum().backward()
    y = leaf(3).exp().sum(); y.backward(); y.backward()
    y = leaf(3).exp(); y.add_(1); y.sum().backward()
    y = leaf(3).exp(); torch.autograd.graph.increment_version(y); y.sum().backward()
    torch.autograd.grad(leaf(3).sum(), leaf(3))
    with torch.autograd.set_detect_anomaly(True): ((leaf(3) * 0).sqrt() * 0).sum().backward()
    with torch.autograd.graph.saved_tensors_hooks(lambda t: t, lambda t: 1): leaf(3).exp().sum().backward()
    torch.autograd.Variable([1.0])
    torch.autograd.gradcheck(lambda x: x * x.detach(), leaf(3, dtype="float64"))
    torch.autograd.gradcheck(torch.exp, const(3))
    torch.autograd.functional.jacobian(lambda x, y: x * 2, (v, w), strict=True)
    torch.autograd.functional.jacobian(lambda x: 1.0, v)
    torch.autograd.functional.hessian(torch.exp, v)
    torch.autograd.functional.vjp(torch.exp, v)
    torch.autograd.functional.jvp(torch.exp, v, const(3))
"""


def generators_switch_only_their_own_code(torch, a):
    @torch.no_grad()
    def steps():
        try:
            given = yield a * 2
            yield given * 2
        except KeyError:
            yield a * 3
        return torch.is_grad_enabled()

    running = steps()
    seen = [next(running), a * 2, running.send(a), running.throw(KeyError())]
    try:
        next(running)
    except StopIteration as end:
        return seen, end.value, torch.is_grad_enabled()


def threads_have_their_own_mode(torch, a):
    from concurrent.futures import ThreadPoolExecutor

    with torch.no_grad(), ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: a * 2).result(), a * 2


def a_bad_index_leaves_no_gradient(F, leaf, ints):
    table = leaf(3, 2)
    try:
        F.embedding(ints(3, 4) + 3, table).sum().backward()
    except IndexError:
        return "raised", table.grad


ROWS = [
    *rows(MODES, generators_switch_only_their_own_code, threads_have_their_own_mode),
    *rows(NODES, HOOKS, grad=False, layout=False),
    *rows(PASSES, FUNCTIONAL, layout=False),
    *rows(
        """
        x = leaf(3); y = (x * x).sum(); x.requires_grad_(False).requires_grad_(); y.backward(); x.grad
        x = leaf(3); y = (x * x).sum(); x.requires_grad_(False); y.backward(); x.grad
        x = leaf(3); y = (x * x).sum(); x.data.add_(1); y.backward(); x.grad
        x = leaf(3); y = (x * x).sum(); x.data[1:].detach().zero_(); y.backward(); x.grad
        x = leaf(3, 4); y = x.sigmoid(); y.data.masked_fill_(mask(3, 4), 0); y.sum().backward(); x.grad
        """,
        grad=False,
    ),
    *rows(a_bad_index_leaves_no_gradient, grad=False, cpu=True),
    *rows(CHECKS, dtypes=("float64",), grad=False),
    *rows("torch.autograd.gradcheck(lambda x: (x * x, x.abs()), leaf(2))", dtypes=("complex128",), grad=False),
    *rows(ERRORS, raises=True, grad=False),
]
