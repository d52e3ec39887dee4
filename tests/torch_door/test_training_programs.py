"""Random training loops that do all they can to see that a step works in place, against PyTorch."""

import copy
import gc
import itertools
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import torch as real
from engine.interrupting import interrupted
from engines import using

import frit
from frit import torch
from frit._fusion.in_place import InPlace
from frit._graph.value import locate
from frit._ops.training import sweeps
from frit.apex import optimizers

slow = pytest.mark.slow

START = """
def noise(*shape): return torch.tensor(rng.standard_normal(shape))
def made(): return [noise(4, 4).requires_grad_() for _ in range(6)]
def loss_of(ps): return sum((p * noise(4, 4)).sin().sum() for p in ps if p.requires_grad)
def state(p, name): return opt.state[p].get(name, p.detach())
ps, twins, seen = made(), made(), []
"""
LAYOUTS = [
    "pass",
    "pass",
    "ps[1].data = ps[0].data",
    "ps[1] = ps[0].detach().t().requires_grad_()",
    "flat = noise(6, 4, 4); ps = [each.detach().requires_grad_() for each in flat]; seen.append(flat)",
    "flat = noise(2, 4, 4); ps[2].data = flat[0]; seen.append(flat)",
    "ps[3].data = noise(4, 4).t()",
    "ps.append(ps[0])",
]
OPTIMIZERS = [
    "optim.AdamW(%s, 0.1)",
    "optim.Adam(%s, 0.1, amsgrad=True, maximize=True)",
    "optim.Adam(%s, 0.1, weight_decay=0.1)",
]
APEXS = ["apex.FusedAdam(%s, 0.1)", "apex.FusedAdagrad(%s, 0.1)", "apex.FusedSGD(%s, 0.1, 0.9, 0, 0.1, True)"]
GRADIENTS = [
    "opt.zero_grad(); loss_of(ps).backward()",
    "opt.zero_grad(); loss_of(ps).backward(); start(*[p.grad for p in ps if p.grad is not None])",
    "opt.zero_grad(False); loss_of(ps).backward()",
    "loss_of(ps).backward()",
    "opt.zero_grad(); loss_of([p for p in ps if p is not a]).backward()",
    "for p in ps: p.grad = noise(4, 4)",
    "for p in ps: p.grad = noise(4, 4) * 3",
    "with torch.no_grad():\n for p in ps: p.grad = p * 2",
    "for p in ps: p.grad = noise(4, 4)\na.grad = b.grad",
    "for p in ps: p.grad = noise(4, 4)\na.grad = b.grad.detach()",
    "for p, g in zip(ps, noise(len(ps), 4, 4)): p.grad = g",
]
# With `a` and `b`, two of the parameters. What is `seen` is read only later.
MEDDLING = [
    "seen.append(a.detach().clone())",
    "seen.append(a.detach())",
    "seen.append(a.data[1:, ::2])",
    "seen.append(a.detach() * 2)",
    "seen.append((a * b).sum())",
    "seen.append(a.detach() @ b.detach())",
    "seen.append(a.detach().float())",
    "seen += copy.deepcopy(ps)",
    "seen.append(state(a, 'exp_avg'))",
    "seen.append(state(a, 'exp_avg_sq').clone())",
    "seen += [each for own in copy.deepcopy(opt.state_dict())['state'].values() for each in own.values()]",
    "seen.append(a.detach().numpy())",
    "a.detach().numpy()[0] += 1",
    "seen.append(state(a, 'exp_avg').numpy())",
    "seen += [p.grad for p in ps if p.grad is not None]",
    "seen += [p.grad.clone() for p in ps if p.grad is not None]",
    "if a.grad is not None: a.grad[0] += 5",
    "if a.grad is not None: a.grad.mul_(2)",
    "seen.append(torch.nn.utils.clip_grad_norm_(ps, 2.0))",
    "seen.append(torch.nn.utils.clip_grad_norm_(ps, 1.0).mul_(2))",
    "seen.append(torch.nn.utils.get_total_norm([p.grad for p in ps if p.grad is not None]).add_(1))",
    "seen.append(torch.nn.utils.get_total_norm(ps))",
    "for mean, p in zip(twins, ps): mean.data.lerp_(p.data, 0.1)",
    "for mean, p in zip(twins, ps): mean.data.copy_(p.data)",
    "for p in twins: p.grad = noise(4, 4)\nother.step()",
    "a.data.copy_(b.data.clone())",
    "a.data[0] = 1",
    "a.data = a.data * 0.5",
    "state(a, 'exp_avg').copy_(state(b, 'exp_avg').clone())",
    "opt.param_groups[0]['lr'] *= 0.5",
    "opt.param_groups[0].update(betas=(0.5, 0.9), eps=1e-3)",
    "ps += made(); opt.add_param_group({'params': ps[-6:], 'lr': 0.01})",
    "opt.load_state_dict(copy.deepcopy(opt.state_dict()))",
    "saved = copy.deepcopy(opt.state_dict()); opt.step(); opt.load_state_dict(saved)",
    "kept = (a * a).sum(); kept.backward(retain_graph=True); opt.step(); seen.append(is_refused(kept.backward))",
    "kept = (a.detach().clone() * twins[0]).sum(); opt.step(); seen += torch.autograd.grad(kept, twins[0])",
    "seen[:] = map(read, seen)",
    "seen[:] = map(read, seen)",
]


def program(seed, choices=OPTIMIZERS):
    rng, layout = random.Random(seed), LAYOUTS[seed % len(LAYOUTS)]
    # PyTorch's own loops differ on whether a penalty sees what the step has done through a second name.
    optimizer = rng.choice(choices[: 2 if layout.startswith("ps[1]") else None])
    lines = [START, layout, f"opt, other = {optimizer % 'ps'}, {optimizer % 'twins'}"]
    usual = rng.choice(GRADIENTS)
    for _ in range(8):
        lines.append("a, b = ps[{}], ps[{}]".format(*rng.sample(range(6), 2)))
        lines += [usual if rng.random() < 0.7 else rng.choice(GRADIENTS), *rng.sample(MEDDLING, rng.randrange(3))]
        lines += ["torch.nn.utils.clip_grad_norm_(ps, 3.0)"] * rng.randrange(2)
        lines += ["opt.step()", *rng.sample(MEDDLING, rng.randrange(2))]
    return [*lines, "seen += ps + twins + [each for own in opt.state.values() for each in own.values()]"]


def read(each):
    return numpy.array(each.tolist() if hasattr(each, "tolist") else each)


def is_refused(call):
    try:
        call()
    except RuntimeError:
        return True
    return False


def names_after(lines, library=torch):
    names = {"torch": library, "optim": library.optim, "apex": optimizers, "rng": numpy.random.default_rng(0)}
    names |= {
        "copy": copy,
        "read": read,
        "is_refused": is_refused,
        "start": frit.eval if library is torch else lambda *_: None,
    }
    for line in lines:
        exec(line, names)
    return names


def outcome(lines, library=torch):
    return list(map(read, names_after(lines, library)["seen"]))


def assert_follows(lines, expected):
    with using("always"):
        for each, other in zip(outcome(lines), expected, strict=True):
            numpy.testing.assert_allclose(each, other, 1e-6, 1e-9, err_msg="\n".join(lines))


@pytest.mark.filterwarnings("ignore:.*param")
@pytest.mark.parametrize("seed", [*range(4), *[pytest.param(seed, marks=slow) for seed in range(4, 40)]])
def test_a_loop_does_as_in_pytorch(seed):
    assert_follows(lines := program(seed), outcome(lines, real))


@slow
@pytest.mark.filterwarnings("ignore:.*parameter")
@pytest.mark.parametrize("seed", range(16))
def test_apexs_optimizers_do_as_without_kernels(seed):
    with using("never"):
        expected = outcome(lines := program(seed, APEXS))
    assert_follows(lines, expected)


STEP = "torch.nn.utils.clip_grad_norm_(ps, 1.0); opt.step()"
STEADY = [START, "opt = optim.AdamW(ps, 0.1)", GRADIENTS[1], STEP, GRADIENTS[1]]


def test_a_step_that_raises_leaves_nothing_of_its_rehearsal_to_compute():
    with using("always"):
        names = names_after([*STEADY, "opt.state[ps[-1]]['exp_avg_sq'] = noise(3)"])
        with pytest.raises(RuntimeError, match="cannot update") as caught:
            exec(STEP, names)
        frit.synchronize()  # The traceback is still held.
        assert "_rehearsed" in [entry.name for entry in caught.traceback]


@slow
@pytest.mark.parametrize("is_remembered", [False, True])
def test_an_interrupt_leaves_each_parameter_old_or_new(is_remembered):
    with using("always"):
        old, new = (outcome([*STEADY, *[STEP] * steps, "seen = ps"]) for steps in (0, 1))
        for after in itertools.count(1, 7 if is_remembered else 97):
            names = names_after(STEADY)
            if not is_remembered:
                sweeps._sweeps.clear()
            with torch.enable_grad(), interrupted(after) as state:  # As in PyTorch, one may come as a mode ends.
                try:
                    exec(STEP, names)
                finally:
                    frit.synchronize()
            assert all((read(p) == a).all() or (read(p) == b).all() for p, a, b in zip(names["ps"], old, new)), after
            if not state.happened:
                break
        assert after > 100


def test_threads_share_a_plan_and_it_keeps_no_parameter_alive(monkeypatch):
    runners, run = [], InPlace.run
    monkeypatch.setattr(InPlace, "run", lambda self, *given: runners.append(self) or run(self, *given))
    loops = [
        [*STEADY, f"opt.param_groups[0]['lr'] = {rate}", *[STEP, GRADIENTS[1]] * 10, "seen = ps"] for rate in (1, 2)
    ]
    with using("always"), ThreadPoolExecutor(2) as pool:
        numpy.testing.assert_array_equal(list(pool.map(outcome, loops)), list(map(outcome, loops)))
        assert len(runners) >= 80 and len(set(runners)) <= 3
        names = names_after([*STEADY, STEP])
        nodes = [weakref.ref(locate(each)[0]) for p in names["ps"] for each in (p, p.grad)]
        names.clear()
        gc.collect()
        assert not any(node() for node in nodes)
