"""`autograd.Function`, and checkpointing."""

import importlib

from torch_door.oracle import WIDE, rows


def define(torch, forward, backward, **others):
    methods = {"forward": forward, "backward": backward, **others}
    return type("Custom", (torch.autograd.Function,), {name: staticmethod(f) for name, f in methods.items()}).apply


def saves_inputs(torch, a, v):
    def forward(ctx, x, power, y):
        ctx.save_for_backward(x, None, y)
        ctx.power = power
        return x**power * y

    def backward(ctx, gradient):
        x, nothing, y = ctx.saved_tensors
        return gradient * y * ctx.power * x ** (ctx.power - 1), nothing, gradient * x**ctx.power

    return define(torch, forward, backward)(a, 3, v)


def saves_its_result(torch, a):
    def forward(ctx, x):
        result = x.exp()
        ctx.save_for_backward(result)
        return result

    return define(torch, forward, lambda ctx, gradient: gradient * ctx.saved_tensors[0])(a).sin()


def saves_a_result_that_is_dropped(torch, a):
    def forward(ctx, x):
        results = x.sin(), x.cos()
        ctx.save_for_backward(*results)
        return results

    def backward(ctx, first, second):
        sine, cosine = ctx.saved_tensors
        return first * cosine - second * sine

    return define(torch, forward, backward)(a)[0]


def sets_up_its_context(torch, a):
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(inputs[0])
        ctx.factor = inputs[1]

    def backward(ctx, gradient):
        return gradient * 2 * ctx.saved_tensors[0] * ctx.factor, None

    apply = define(torch, lambda x, factor=2.0: x * x * factor, backward, setup_context=setup_context)
    return apply(a), apply(a, 5.0)


def has_mixed_results(torch, a):
    def forward(ctx, x):
        doubled, signs = x * 2, x.sign()
        ctx.mark_non_differentiable(signs)
        return doubled, signs, x > 0, "text", None, doubled

    def backward(ctx, doubled, signs, flags, text, nothing, again):
        assert (text, nothing, flags.dtype, signs.shape) == (None, None, torch.bool, doubled.shape)
        return (doubled + again) * 2 + signs, None

    return define(torch, forward, backward)(a)


def does_not_materialize(torch, a):
    def forward(ctx, x):
        ctx.set_materialize_grads(False)
        return x * 2, x * 3

    return define(torch, forward, lambda ctx, first, second: second * (3 if first is None else 7))(a)[1]


def returns_its_input_and_a_view(torch, a):
    same, turned = define(torch, lambda ctx, x: (x, x.t()), lambda ctx, g, h: -g + 2 * h.t())(a)
    return same, turned, same is a, a * 2


def changes_its_input(torch, a, b):
    def forward(ctx, x):
        ctx.mark_dirty(x.exp_())
        ctx.save_for_backward(x)
        return x

    apply = define(torch, forward, lambda ctx, gradient: gradient * ctx.saved_tensors[0])
    before = b[:2]
    return apply(a) is a, apply(b[1]), before


def has_its_result_changed(torch, a):
    return define(torch, lambda ctx, x: x * 2, lambda ctx, gradient: gradient * 2)(a).mul_(a)


def gives_a_wider_gradient(torch, v):
    return define(torch, lambda ctx, x: x.expand(3, 4) * 2, lambda ctx, gradient: gradient.double() * 2)(v)


def knows_what_is_needed(torch, a, const):
    seen = []

    def forward(ctx, x, y, flag):
        seen.append((ctx.needs_input_grad, torch.is_grad_enabled(), (x * 2).requires_grad))
        return x

    apply = define(torch, forward, lambda ctx, gradient: (gradient, None, None))
    with torch.no_grad():
        apply(a, const(2), True)
    return apply(a, const(2), True), seen


def gets_its_own_tensors_back(torch, leaf):
    weight, seen = leaf(3), []
    weight.note = "kept"

    def backward(ctx, gradient):
        seen.append((ctx.saved_tensors[0] is weight, ctx.saved_tensors[0].note, torch.is_grad_enabled()))
        return gradient

    def forward(ctx, x):
        ctx.save_for_backward(x)
        ctx.inputs = "its own"
        return x * 1

    y = define(torch, forward, backward)(weight)
    y.sum().backward()
    return seen, y.grad_fn.name(), y.grad_fn.inputs, y.grad_fn.next_functions[0][0].variable is weight


def runs_a_pass_of_its_own(torch, a):
    def forward(ctx, x):
        with torch.enable_grad():
            inner = x.detach().requires_grad_()
            result = inner.sin()
        ctx.save_for_backward(inner, result)
        return result.detach()

    def backward(ctx, gradient):
        inner, result = ctx.saved_tensors
        result.backward(gradient)
        return inner.grad

    return define(torch, forward, backward)(a)


def doubling(torch, backward, once=False):
    def forward(ctx, x, *others):
        ctx.save_for_backward(x)
        return x * 2

    return define(torch, forward, torch.autograd.function.once_differentiable(backward) if once else backward)


def is_differentiable_once(torch, a):
    return doubling(torch, lambda ctx, gradient: gradient * 2, once=True)(a)


def differentiates_twice_what_cannot_be(torch, leaf):
    x = leaf(3)
    y = doubling(torch, lambda ctx, gradient: gradient * 2, once=True)(x)
    torch.autograd.grad((y * y).sum(), x, create_graph=True)[0].sum().backward()


def changes_what_was_saved(torch, leaf):
    x = leaf(3) * 1
    y = doubling(torch, lambda ctx, gradient: gradient * ctx.saved_tensors[0])(x)
    x.add_(1)
    y.sum().backward()


def goes_back_twice(torch, leaf):
    y = doubling(torch, lambda ctx, gradient: gradient * ctx.saved_tensors[0])(leaf(3)).sum()
    y.backward()
    y.backward()


def changes_a_leaf(torch, leaf):
    define(torch, lambda ctx, x: ctx.mark_dirty(x) or x, None)(leaf(3))


ERRORS = [
    differentiates_twice_what_cannot_be,
    changes_what_was_saved,
    goes_back_twice,
    changes_a_leaf,
    lambda torch, leaf: doubling(torch, lambda ctx, g: g)(leaf(3), 1).sum().backward(),
    lambda torch, leaf: doubling(torch, lambda ctx, g: (g, g))(leaf(3), 1).sum().backward(),
    lambda torch, leaf: doubling(torch, lambda ctx, g: (g, g))(leaf(3)).sum().backward(),
    lambda torch, leaf: doubling(torch, lambda ctx, g: g[:2])(leaf(3)).sum().backward(),
    lambda torch, leaf: doubling(torch, lambda ctx, g: 1.0)(leaf(3)).sum().backward(),
    lambda torch, leaf: define(torch, lambda ctx, x: ctx.save_for_backward(2) or x * 2, None)(leaf(3)),
    lambda torch, leaf: define(torch, lambda ctx, x: ctx.mark_dirty(x) or x * 2, None)(leaf(3) * 1),
    lambda torch, leaf: define(torch, lambda ctx, x: x, None)(leaf(3) * 1).add_(1),
    lambda torch, leaf: define(torch, lambda ctx, x: x[1:], None)(leaf(3) * 1)[0].add_(1),
    lambda torch, leaf: torch.autograd.Function.apply(leaf(3)),
]


def checkpointing(torch):
    return importlib.import_module(f"{torch.__name__}.utils.checkpoint")


def recomputes(torch, a, q):
    def block(x, scale, *, shift):
        return {"y": (x @ q).tanh() * scale, "z": (x + shift).exp()}

    return checkpointing(torch).checkpoint(block, a, 2.0, shift=1.0, use_reentrant=False)


def recomputes_within_another(torch, a):
    def run(function, x):
        return checkpointing(torch).checkpoint(function, x, use_reentrant=False)

    return run(lambda x: run(lambda y: saves_its_result(torch, y) * y, x.sin()).cos(), a)


def recomputes_reentrantly(torch, leaf):
    x, weight = leaf(3, 4), leaf(4, 4)
    y, z = checkpointing(torch).checkpoint(lambda u, n: ((u @ weight).tanh() * n, u.exp()), x, 2, use_reentrant=True)
    (y * z).sum().backward()
    return x.grad, weight.grad


def recomputes_in_segments(torch, nn, shared, leaf):
    model, x, seen = shared(nn.Sequential(*(nn.Linear(4, 4) if n % 2 else nn.Tanh() for n in range(7)))), leaf(3, 4), []
    for reentrant in (True, False):
        checkpointing(torch).checkpoint_sequential(model, 3, x, use_reentrant=reentrant).sum().backward()
        seen.append([x.grad.clone(), *(each.grad.clone() for each in model.parameters())])
    return seen


def recomputes_something_else(torch, leaf):
    sizes = iter((3, 2))
    checkpointing(torch).checkpoint(lambda x: x[: next(sizes)].exp(), leaf(3), use_reentrant=False).sum().backward()


def asks_a_reentrant_one_for_certain_gradients(torch, leaf):
    x = leaf(3)
    torch.autograd.grad(checkpointing(torch).checkpoint(torch.exp, x, use_reentrant=True).sum(), x)


def changes_the_input_of_a_checkpoint(torch, leaf):
    x = leaf(3) * 1
    y = checkpointing(torch).checkpoint(torch.exp, x, use_reentrant=False)
    x.add_(1)
    y.sum().backward()


ROWS = [
    *rows(saves_inputs, saves_its_result, saves_a_result_that_is_dropped, dtypes=WIDE, second=True),
    *rows(sets_up_its_context, recomputes, recomputes_within_another, second=True),
    *rows(has_mixed_results, does_not_materialize, returns_its_input_and_a_view, changes_its_input),
    *rows(has_its_result_changed, gives_a_wider_gradient, knows_what_is_needed, runs_a_pass_of_its_own),
    *rows(is_differentiable_once),
    *rows(gets_its_own_tensors_back, recomputes_reentrantly, recomputes_in_segments, grad=False),
    *rows(*ERRORS, recomputes_something_else, asks_a_reentrant_one_for_certain_gradients, raises=True, grad=False),
    *rows(changes_the_input_of_a_checkpoint, raises=True, grad=False),
    *rows(lambda torch, a: checkpointing(torch).checkpoint(torch.exp, input=a, use_reentrant=True), raises=True),
]
