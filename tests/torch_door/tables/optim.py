"""Optimizers, followed for several steps with each of their options."""

import copy
import inspect
import pickle

from torch_door.oracle import FLOATS, rows


def followed(optimizers, **options):
    """The last parameter has a gradient only at every other step, and the one before it never."""
    steps = """ps = [leaf(3, 4), leaf(), leaf(2), leaf(5)]
        for step in range(5):
            optimizer.zero_grad()
            for p in ps[:2] + ps[3:] * (step % 2):
                p.grad = const(*p.shape)
            optimizer.step()
        ps, optimizer.state_dict(), optimizer"""
    first, rest = steps.split("\n", 1)
    names = [name.strip() for line in optimizers.strip().splitlines() for name in line.split(";")]
    texts = (f"make = lambda ps: torch.optim.{name}; {first}; optimizer = make(ps)\n{rest}" for name in names)
    return rows(*texts, grad=False, **options)


def descend(optimizer, const, steps=2):
    for _ in range(steps):
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = const(*parameter.shape).to(parameter.dtype)
        optimizer.step()


def rectified(torch, leaf, const):
    p = leaf(3)
    descend(torch.optim.RAdam([p], 0.1, (0.5, 0.9), 0.01, 0.2), const, 12)
    return p


def averaged(torch, nn, shared, const):
    swa, model = torch.optim.swa_utils, shared(nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3)))
    averages = [
        swa.AveragedModel(model),
        swa.AveragedModel(model, multi_avg_fn=swa.get_ema_multi_avg_fn(0.5), use_buffers=True),
        swa.AveragedModel(model, avg_fn=lambda average, sample, count: average + sample * count),
    ]
    for _ in range(3):
        model(const(4, 2))
        descend(torch.optim.SGD(model.parameters(), 0.5), const)
        for average in averages:
            average.update_parameters(model)
    swa.update_bn([(const(4, 2), None) for _ in range(3)], averages[0].eval())
    return [average.state_dict() for average in averages], averages[0](const(4, 2)).detach()


def groups(torch, leaf, const):
    ps = [leaf(2), leaf(3), leaf(4)]
    optimizer = torch.optim.AdamW([{"params": ps[0], "tag": "x"}, {"params": iter(ps[1:2]), "lr": 0.5}], lr=0.1)
    descend(optimizer, const)
    optimizer.add_param_group({"params": ps[2:], "weight_decay": 0.0})
    optimizer.param_groups[0].update(lr=0.3, betas=(0.5, 0.6))
    descend(optimizer, const)
    return ps, optimizer.state_dict(), optimizer.defaults


def named(torch, nn, shared, const):
    optimizer = torch.optim.SGD(shared(nn.Linear(2, 3)).named_parameters(), 0.1)
    descend(optimizer, const)
    return optimizer.state_dict(), len(optimizer.state)


def with_closure(torch, leaf):
    p = leaf(3)
    optimizer = torch.optim.SGD([p], 0.1, momentum=0.5)

    def closure():
        optimizer.zero_grad(set_to_none=False)
        loss = (p * p).sum()
        loss.backward()
        return loss.detach()

    with torch.no_grad():
        return [optimizer.step(closure) for _ in range(3)], p, p.grad


def step_count_is_live(torch, leaf, const):
    p = leaf(3)
    optimizer = torch.optim.Adam([p], 0.1)
    descend(optimizer, const)
    state = optimizer.state[p]
    held, before = state["step"], state["step"] * 1
    descend(optimizer, const)
    seen = [before, held.clone(), held.item()]
    state["step"].zero_()
    descend(optimizer, const)
    state["step"] = torch.tensor(40.0, device="cpu")
    descend(optimizer, const)
    return seen, state, p


def resuming(torch, leaf, const):
    old, new = leaf(3), leaf(3, dtype="float64")
    first, second = torch.optim.Adam([old], 0.1, amsgrad=True), torch.optim.AdamW([new], 0.7)
    descend(first, const)
    second.load_state_dict(copy.deepcopy(first.state_dict()))
    descend(second, const)
    return new, first.state_dict(), second.state_dict()


def copying(torch, leaf, const):
    optimizer = torch.optim.Adam([leaf(3)], 0.1)
    descend(optimizer, const)
    copies = [copy.deepcopy(optimizer), pickle.loads(pickle.dumps(optimizer)), optimizer]
    for each in copies:
        descend(each, const)
    return [(each.param_groups[0]["params"], each.state_dict()["state"]) for each in copies]


def hooks(torch, leaf, const):
    optimizer, events = torch.optim.SGD([leaf(2)]), []
    optimizer.register_step_pre_hook(lambda _, args, kwargs: (args, {"closure": lambda: events.append("closure")}))
    handle = optimizer.register_step_post_hook(lambda _, args, kwargs: events.append((len(args), list(kwargs))))
    optimizer.register_state_dict_pre_hook(lambda _: events.append("saving"))
    optimizer.register_state_dict_post_hook(lambda _, state: {**state, "extra": 1})
    optimizer.register_load_state_dict_pre_hook(lambda _, state: events.append(state["extra"]))
    optimizer.register_load_state_dict_post_hook(lambda _: events.append("loaded"))
    optimizer.register_load_state_dict_post_hook(lambda _: events.append("first"), prepend=True)
    descend(optimizer, const, 1)
    handle.remove()
    descend(optimizer, const, 1)
    optimizer.load_state_dict(optimizer.state_dict())
    return events


def subclassed(torch, leaf, const):
    class Signed(torch.optim.Optimizer):
        @torch.no_grad()
        def step(self, closure=None):
            self.state["calls"] = self.state.get("calls", 0) + 1
            for p in self.param_groups[0]["params"]:
                average = self.state[p].setdefault("average", torch.zeros_like(p))
                average.mul_(0.5).add_(p.grad, alpha=0.5)
                p.sub_(average.sign() * self.param_groups[0]["lr"])

    p = leaf(3)
    optimizer = Signed([p], {"lr": 0.1})
    descend(optimizer, const)
    optimizer.load_state_dict(optimizer.state_dict())
    return p, optimizer.state_dict()


def views_as_parameters(torch, const):
    whole = const(4, 6)
    ps = [whole[:2].requires_grad_(), whole[2:].T.requires_grad_(), const(3, 2).T.requires_grad_()]
    descend(torch.optim.AdamW(ps, 0.1), const)
    return ps, whole


def signatures(torch):
    classes = (getattr(torch.optim, name) for name in ("SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "Adadelta"))
    return [[(p.name, str(p.kind), repr(p.default)) for p in inspect.signature(c).parameters.values()] for c in classes]


ROWS = [
    *followed("SGD(ps, 0.1, 0.9); AdamW(ps, 0.1)", dtypes=FLOATS),
    *followed("""
        SGD(ps); SGD(ps, 0.1, weight_decay=0.3, maximize=True); SGD(ps, 0.1, 0.8, 0.3, 0.1, foreach=True)
        SGD(ps, 0.1, 0.9, weight_decay=0.1, nesterov=True); SGD(ps, 1, 1)
        Adam(ps); Adam(ps, 0.1, (0.0, 0.5), 0.1, 0.3); Adam(ps, 0.1, (0.5, 0.1), amsgrad=True, maximize=True)
        Adam(ps, 0.1, weight_decay=0.3, decoupled_weight_decay=True); Adam(ps, 0.1, fused=True)
        AdamW(ps, 0.1, (0.9, 0.95), weight_decay=0); AdamW(ps, 0.1, weight_decay=0.5, amsgrad=True, maximize=True)
        AdamW(ps, torch.tensor(0.25, device="cpu"))
        RMSprop(ps); RMSprop(ps, 0.1, 0.8, 0.01, 0.2, 0.5); RMSprop(ps, alpha=0.5, centered=True, maximize=True)
        RAdam(ps); RAdam(ps, 0.1, weight_decay=0.3, decoupled_weight_decay=True, maximize=True)
        Adagrad(ps); Adagrad(ps, 0.1, 0.2, 0.3, 0.4, 0.01, maximize=True)
        Adadelta(ps); Adadelta(ps, 0.5, 0.6, 0.01, 0.2, maximize=True)
    """),
    *rows(groups, named, with_closure, step_count_is_live, copying, hooks, subclassed, signatures, grad=False),
    *rows(rectified, averaged, grad=False),
    *rows(resuming, views_as_parameters, grad=False),
    *rows(
        """
        torch.optim.SGD([])
        torch.optim.SGD(leaf(2))
        torch.optim.SGD([1.0])
        torch.optim.SGD([{"params": {leaf(2)}}])
        torch.optim.SGD([leaf(2) * 2])
        p = leaf(2); torch.optim.SGD([{"params": [p]}, {"params": [p]}])
        torch.optim.SGD([("x", leaf(2)), leaf(2)])
        torch.optim.SGD([("x", leaf(2))]).add_param_group({"params": [leaf(2)]})
        torch.optim.SGD([leaf(2)]).add_param_group([leaf(2)])
        torch.optim.SGD([leaf(2)], -1)
        torch.optim.SGD([leaf(2)], momentum=-1)
        torch.optim.SGD([leaf(2)], nesterov=True)
        torch.optim.Adam([leaf(2)], torch.ones(2))
        torch.optim.Adam([leaf(2)], betas=(0.9, 1.0))
        torch.optim.Adam([leaf(2)], eps=-1)
        torch.optim.AdamW([leaf(2)], weight_decay=-1)
        torch.optim.AdamW([leaf(2)], fused=True, foreach=True)
        torch.optim.RMSprop([leaf(2)], alpha=-1)
        torch.optim.Adagrad([leaf(2)], lr_decay=-1)
        torch.optim.Adadelta([leaf(2)], rho=2)
        torch.optim.Optimizer([leaf(2)], {}).step()
        torch.optim.SGD([leaf(2)]).load_state_dict(torch.optim.SGD([leaf(2), leaf(2)]).state_dict())
        p = leaf(2); o = torch.optim.Adam([p]); p.grad = const(2); o.step(); o.state[p]["exp_avg"] = const(3); o.step()
        p = leaf(2); loss = (p * p).sum(); p.grad = const(2); torch.optim.SGD([p]).step(); loss.backward()
    """,
        raises=True,
        grad=False,
    ),
]
