"""nn.Module itself, and the containers."""

import copy
import pickle
from collections import OrderedDict

from torch_door.oracle import rows


def build(torch, nn):
    """A model with a tie, a shared child, an absent child and both kinds of buffer."""

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale = nn.Parameter(torch.ones(4))
            self.body = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4, bias=False))
            self.body[2].weight = self.body[0].weight
            self.again = self.body[1]
            self.add_module("absent", None)
            self.register_buffer("count", torch.tensor(3))
            self.register_buffer("table", torch.ones(2), persistent=False)
            self.shift = nn.Buffer(torch.ones(4))

        def forward(self, x, times=1):
            return self.again(self.body(x) * self.scale + self.shift) * times

        def extra_repr(self):
            return "one\ntwo"

    return Model()


def names(pairs):
    return [name for name, _ in pairs]


def members(torch, nn):
    model = build(torch, nn)
    walks = model.named_parameters, model.named_buffers, model.named_modules
    return (
        repr(model),
        [(names(walk()), names(walk(prefix="p", remove_duplicate=False))) for walk in walks],
        [names(model.named_children()), names(model.named_parameters(recurse=False))],
        [len(list(walk())) for walk in (model.parameters, model.buffers, model.modules, model.children)],
        [name in dir(model) for name in ("scale", "body", "count", "forward", "training")],
        [tuple(p.shape) for p in nn.ModuleList([nn.Linear(1, 2), model, nn.Linear(3, 5), model]).parameters()],
        sorted(vars(model)),
    )


def reassigning(torch, nn):
    model = build(torch, nn)
    model.scale, model.count, model.again, model.plain = None, torch.tensor(5), None, torch.ones(1)
    before = list(model.state_dict())
    model.plain = nn.Parameter(model.plain)
    model.table, model.count = nn.Parameter(torch.ones(1)), nn.ReLU()
    del model.shift, model.body
    model._parameters["direct"] = torch.zeros(1)
    return before, model.state_dict(), repr(model), hasattr(model, "shift"), model.direct


def by_path(torch, nn):
    model = build(torch, nn)
    model.set_submodule("body.1", nn.GELU(), strict=True)
    model.set_submodule("body.last", nn.ReLU())
    model.register_module("other", nn.Tanh())
    found = model.get_parameter("body.2.weight") is model.body[0].weight, model.get_submodule("") is model
    return found, model.get_submodule("body"), model.get_buffer("count"), model.other


def modes_and_apply(torch, nn):
    model, order = build(torch, nn), []
    same = model.apply(lambda module: order.append(type(module).__name__)) is model.eval()
    model.body.train().requires_grad_(False)
    return same, order, [m.training for m in model.modules()], [p.requires_grad for p in model.parameters()]


def zeroing(torch, nn, shared, const):
    model = shared(build(torch, nn))
    model(const(2, 4)).sum().backward()
    gradient = model.scale.grad
    model.zero_grad(set_to_none=False)
    kept = model.scale.grad is gradient
    model.zero_grad()
    return kept, gradient, model.scale.grad


def casting(torch, nn, shared, const, device):
    model, seen = shared(build(torch, nn)), []
    model(const(2, 4)).sum().backward()
    scale = model.scale
    casts = [model.double, lambda: model.to(torch.float32), lambda: model.to(device, torch.float64, True), model.float]
    casts += [model.half, lambda: model.to(torch.ones(1)), model.bfloat16, lambda: model.to(dtype=torch.float32)]
    for cast in [*casts, model.cpu, lambda: model.to(device=device), lambda: model.type(torch.float64)]:
        seen.append([cast() is model, model.scale is scale, scale.dtype, scale.grad.dtype, model.count.dtype])
    return seen, model.shift.dtype, model.body[0].weight is model.body[2].weight, scale.is_leaf


def channels_last(torch, nn, shared, t):
    layer = shared(nn.Conv2d(2, 3, 2)).to(memory_format=torch.channels_last)
    return layer.weight.stride(), layer(t(1, 2, 3, 3)).contiguous()


def state_layout(torch, nn, shared):
    model = shared(build(torch, nn))
    state = model.state_dict()
    state["scale"].add_(1)
    return type(state), state, state._metadata, model.scale, model.body.state_dict(prefix="x.", keep_vars=True)


def loading(torch, nn, shared, const):
    model = shared(build(torch, nn))
    scale = model.scale
    state = {"scale": const(4, dtype="float64"), "count": torch.tensor([7]), "table": 1, "body.9.x": 2, "body.0.x": 3}
    keys = model.load_state_dict(state, strict=False)
    return keys, repr(keys), repr(model.load_state_dict(model.state_dict())), model.state_dict(), model.scale is scale


def loading_by_assignment(nn, const):
    layer = nn.BatchNorm1d(2)
    layer.bias.requires_grad_(False)
    state = {name: const(2, dtype="float64") for name in ("weight", "bias", "running_mean", "running_var")}
    layer.load_state_dict(state, assign=True)
    state["weight"].add_(1)
    return layer.state_dict(keep_vars=True), layer.running_mean is state["running_mean"]


def loading_says_what_is_wrong(nn, const):
    try:
        nn.Linear(2, 2).load_state_dict({"weight": const(3), "other": const(1)})
    except RuntimeError as error:
        phrases = 'Missing key(s) in state_dict: "bias"', 'Unexpected key(s) in state_dict: "other"'
        return [phrase in str(error) for phrase in (*phrases, "size mismatch for weight")]


def state_hooks(nn, shared):
    class Noted(nn.Linear):
        def get_extra_state(self):
            return {"note": 1}

        def set_extra_state(self, state):
            events.append(state)

    model, events = nn.Sequential(Noted(1, 1)), []
    layer = model[0]
    layer.register_state_dict_pre_hook(lambda module, *rest: events.append(rest))
    layer.register_state_dict_post_hook(lambda module, state, prefix, meta: state.update(old=state.pop("0.bias")))
    model.register_load_state_dict_pre_hook(lambda module, state, *rest: state.update({"0.bias": state["old"]}))
    layer._register_load_state_dict_pre_hook(lambda state, prefix, *rest: events.append(prefix))
    model.register_load_state_dict_post_hook(lambda module, keys: keys.unexpected_keys.remove("old"))
    state = model.state_dict()
    return list(state), model.load_state_dict(state), events


def without_prefix(nn):
    state = nn.ModuleDict({"module": nn.Sequential(nn.Linear(1, 1)), "more": nn.PReLU()}).state_dict()
    nn.modules.utils.consume_prefix_in_state_dict_if_present(state, "module.")
    return list(state), sorted(state._metadata), nn.modules.utils._pair(2), nn.modules.utils._ntuple(3)([1, 2])


def forward_hooks(torch, nn, shared, a):
    model, events = shared(build(torch, nn)), []
    handles = [
        model.register_forward_pre_hook(lambda module, args: args[0] * 2),
        model.register_forward_pre_hook(lambda module, args, kwargs: (args, {"times": 3}), with_kwargs=True),
        model.register_forward_pre_hook(lambda module, args: (args[0] + 1,), prepend=True),
        model.register_forward_hook(lambda module, args, result: result + 1),
        model.register_forward_hook(lambda *all: events.append(all[1:]), with_kwargs=True, prepend=True),
    ]
    hooked = model(a)
    for handle in handles:
        handle.remove()
    with model.register_forward_hook(lambda module, args, result: 7):
        events.append(model(a))
    return hooked, model(a), events


def hooks_when_forward_fails(nn):
    layer, events = nn.Module(), []
    layer.register_forward_hook(lambda *args: events.append("skipped"))
    layer.register_forward_hook(lambda module, args, result: events.append((args, result)), always_call=True)
    try:
        layer(1)
    except NotImplementedError:
        return events


def backward_hooks(torch, nn, shared, leaf, const):
    model, events, x = shared(build(torch, nn)), [], leaf(2, 4)
    model.register_full_backward_hook(lambda module, inputs, outputs: events.append((inputs, outputs)))
    model.body.register_full_backward_hook(
        lambda module, inputs, outputs: (inputs[0] is not None and (inputs[0] * 2,)) or None
    )
    model.body[1].register_full_backward_pre_hook(lambda module, outputs: (outputs[0] + 1,))
    model(x, 3).sum().backward()
    model(const(2, 4)).sum().backward()
    return events, x.grad, model.body[0].bias.grad


def hooks_for_every_module(nn, leaf):
    registry, events = nn.modules.module, []
    with (
        registry.register_module_forward_pre_hook(lambda module, args: events.append(f"before {module}")),
        registry.register_module_forward_hook(lambda module, args, result: result * 2),
        registry.register_module_full_backward_pre_hook(lambda module, outputs: events.append(outputs)),
        registry.register_module_full_backward_hook(lambda module, inputs, outputs: events.append(inputs)),
    ):
        nn.Sequential(nn.Tanh())(leaf(3)).sum().backward()
    return events, nn.Identity()(1)


def copying(nn, shared, a):
    model = shared(nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 4)))
    model[2].weight = model[0].weight
    copies = copy.deepcopy(model), pickle.loads(pickle.dumps(model))
    model[0].weight.data.zero_()
    return [(each, each.state_dict(keep_vars=True), each[0].weight is each[2].weight, each(a)) for each in copies]


def sequential(nn, shared, a):
    model = nn.Sequential(OrderedDict(first=nn.Linear(4, 2), second=nn.Tanh(), third=nn.ReLU()))
    seen = [shared(model)(a), repr(model[1:]), model[-1], len(model), repr(model + model[:1]), repr(2 * model[1:])]
    model[1] = nn.GELU()
    seen.append(repr(model))
    del model[0]
    model.append(nn.ELU()).insert(-1, nn.SiLU()).extend(nn.Sequential(nn.Mish()))
    model += nn.Sequential(nn.SELU())
    seen.append(model.pop(1))
    del model[:2]
    model *= 2
    return seen, model


def module_list(nn):
    layers = nn.ModuleList(nn.Sequential(nn.ReLU()) for _ in range(3))
    layers += [nn.Tanh()]
    layers.append(nn.ELU()).extend([nn.ELU()]).insert(1, nn.GELU())
    layers[-1] = nn.SiLU()
    seen = [repr(layers), layers[1::2], layers.pop(0), layers + layers[:1], nn.ModuleList(), list(reversed(layers))]
    del layers[:2]
    return seen, layers, len(layers)


def module_dict(nn):
    layers = nn.ModuleDict({"b": nn.ReLU(), "a": nn.Tanh()})
    layers.update([("c", nn.ELU())])
    layers["d"] = nn.GELU()
    del layers["a"]
    seen = [repr(layers), layers.pop("c"), layers.b, "b" in layers, list(layers.items()), list(layers.values())]
    layers.clear()
    return seen, len(layers), list(layers.keys())


def parameter_list(nn, const):
    values = nn.ParameterList([const(2, 3), 4])
    values += [nn.Parameter(const(1))]
    values.append(const(2)).cpu()
    values[1] = "text"
    return values, list(values), values[2:], values[-1], values.state_dict()


def parameter_dict(nn, const):
    values = nn.ParameterDict({"b": const(2, 3), "a": 4})
    values.update([("c", const(1))])
    seen = [values.setdefault("d", const(2)), values.pop("c"), values.get("c"), "a" in values, len(values)]
    return seen, values.cpu(), list(values.copy().items()), values.state_dict()


ROWS = [
    *rows(members, reassigning, by_path, modes_and_apply, zeroing, casting, state_layout, loading, grad=False),
    *rows(loading_by_assignment, loading_says_what_is_wrong, state_hooks, without_prefix, grad=False),
    *rows(hooks_when_forward_fails, copying, grad=False),
    *rows(backward_hooks, hooks_for_every_module, grad=False, layout=False),
    *rows(module_list, module_dict, parameter_list, parameter_dict, grad=False),
    *rows(channels_last, forward_hooks, sequential),
    *rows(
        """
        [(p.shape, p.requires_grad) for p in nn.Linear(2, 3).to_empty(device=device).parameters()]
        shared(nn.Linear(2, 3)).cpu().share_memory().state_dict()
        [nn.Linear.__module__.removeprefix("frit."), nn.MultiheadAttention.__module__.removeprefix("frit.")]
    """,
        grad=False,
    ),
    *rows(
        """
        nn.Module()(a)
        nn.Module(1)
        nn.Linear(1, 1).weight = a
        nn.Sequential(nn.ReLU())[0] = 3
        nn.BatchNorm1d(1).running_mean = 3
        nn.Module().register_parameter("x", a)
        nn.Module().register_parameter("x.y", None)
        nn.Module().register_buffer("", None)
        nn.Module().register_buffer("forward", None)
        nn.Module().register_buffer(1, None)
        nn.Module().add_module("x", torch.relu)
        nn.Module().set_submodule("", nn.ReLU())
        nn.Module().train("yes")
        nn.Module().to(torch.int64)
        nn.Module().load_state_dict([])
        nn.Module().get_extra_state()
        nn.PReLU().load_state_dict({"weight": 1.0})
        nn.PReLU().load_state_dict({"weight": v}, strict=False)
        m = nn.ReLU(); m.register_forward_pre_hook(lambda *args: 1, with_kwargs=True); m(a)
        m = nn.ReLU(); m.register_full_backward_hook(lambda *args: (v, v)); m(leaf(4)).sum().backward()
        nn.Sequential(nn.ReLU())[1]
        nn.Sequential([nn.ReLU()])
        nn.Sequential() + nn.ReLU()
        nn.Sequential() * 0
        nn.ModuleList([nn.ReLU()])[-2]
        nn.ModuleList([nn.ReLU()])(a)
        nn.ModuleList(nn.ReLU())
        nn.ModuleDict()["x"]
        nn.ParameterList(a)
        nn.ParameterList()[0]
    """,
        raises=True,
        grad=False,
    ),
    *rows(
        """
        nn.Module().missing
        del nn.Module().missing
        object.__new__(nn.Module).x = nn.ReLU()
        object.__new__(nn.Module).x = nn.Parameter(a)
        object.__new__(nn.ReLU)(a)
        nn.Linear(1, 1).get_submodule("weight")
        nn.Linear(1, 1).get_parameter("in_features")
        nn.Linear(1, 1).get_buffer("weight")
        nn.Module().set_submodule("x", nn.ReLU(), strict=True)
    """,
        raises=AttributeError,
        grad=False,
    ),
]
