"""Learning-rate schedules: every step's settings, a checkpoint, and a resumed run."""

from torch_door.oracle import rows

SETUP = """L = torch.optim.lr_scheduler
    new = lambda: torch.optim.{}([{{"params": [leaf(1)]}}, {{"params": [leaf(1)], "lr": 0.5}}], 2.0)
    settings = lambda o: [{{k: g[k] for k in sorted(g) if k != "params"}} for g in o.param_groups]
    o = new(); s = make(o, -1); seen = []
    """
FOLLOW = """for step in range(12):
        seen.append([settings(o), s.get_last_lr()])
        if step == 6:
            saved, state = o.state_dict(), s.state_dict()
            o = new(); s = make(o, -1); o.load_state_dict(saved); s.load_state_dict(state)
        s.step()
    seen, {key: value for key, value in sorted(s.state_dict().items())}"""
RESTART = """for step in range(12):
        s.step()
        s = make(o, s.last_epoch) if step in (2, 6) else s
        seen.append(settings(o))
    seen"""
JUMP = "[(s.step(epoch), s.last_epoch, s.get_last_lr()) for epoch in (3, 1, 8, 9)]"
PLATEAU = """for loss in 5, 4, 4, 3.9, 4.2, 4.1, 2, 2, 2.5, 3, 3, 3, 6, 6, 6:
        s.step(torch.tensor(loss))
        seen.append(s.get_last_lr())
    seen, dict(sorted(s.state_dict().items()))"""

SIMPLE = [
    "LambdaLR(o, [lambda e: 1 / (1 + e), lambda e: 0.9**e], last)",
    "MultiplicativeLR(o, lambda e: 0.9, last)",
    "StepLR(o, 3, 0.5, last)",
    "MultiStepLR(o, [0, 3, 3, 8], 0.5, last)",
    "ConstantLR(o, 0.25, 7, last)",
    "LinearLR(o, 0.1, 0.8, 9, last)",
    "LinearLR(o, 1.0, 0.0, 4, last)",
    "ExponentialLR(o, 0.8, last)",
    "PolynomialLR(o, 9, 2.0, last)",
    "CosineAnnealingLR(o, 5, 0.1, last)",
    "CosineAnnealingWarmRestarts(o, 3, 1, 0.1, last)",
    "CosineAnnealingWarmRestarts(o, 2, 2, last_epoch=last)",
    "CyclicLR(o, 0.1, [1, 2], 2, 3, last_epoch=last)",
    "CyclicLR(o, 0.1, 1, 2, mode='triangular2', cycle_momentum=False, last_epoch=last)",
    "CyclicLR(o, 0.1, 1, 2, mode='exp_range', gamma=0.9, last_epoch=last)",
    "CyclicLR(o, 0.1, 1, 2, scale_fn=lambda x: 1 / (1 + x), scale_mode='iterations', last_epoch=last)",
    "OneCycleLR(o, [1, 2], 14, last_epoch=last)",
    "OneCycleLR(o, 1, None, 7, 2, 0.25, 'linear', three_phase=True, last_epoch=last)",
]
COMBINED = [
    "SequentialLR(o, [L.LinearLR(o, 0.1, total_iters=3), L.CosineAnnealingLR(o, 5), L.ConstantLR(o)], [3, 9])",
    "ChainedScheduler([L.ConstantLR(o, 0.5, 3), L.ExponentialLR(o, 0.9), L.CosineAnnealingLR(o, 4)])",
    "SequentialLR(o, [L.ChainedScheduler([L.StepLR(o, 2), L.LinearLR(o)]), L.ExponentialLR(o, 0.5)], [5])",
]
PLATEAUS = [
    "ReduceLROnPlateau(o, patience=1, threshold=0.1, cooldown=1, min_lr=[0.01, 0.1])",
    "ReduceLROnPlateau(o, 'max', 0.5, 2, 0.5, 'abs', eps=0.2)",
]


def run(schedulers, body, optimizer="SGD"):
    texts = (f"make = lambda o, last: L.{each}; {SETUP.format(optimizer)}{body}" for each in schedulers)
    return rows(*texts, dtypes=("float64",), grad=False, cpu=True)


def subclassed(torch, leaf):
    class Warmup(torch.optim.lr_scheduler._LRScheduler):
        def get_lr(self):
            return [base * self._step_count / (self.last_epoch + 3) for base in self.base_lrs]

    rate = torch.tensor(0.5)
    scheduler = Warmup(torch.optim.SGD([leaf(1)], rate))
    return [(scheduler.step(), scheduler.get_last_lr(), rate.clone()) for _ in range(3)]


WRONG = """
    StepLR(None, 1); StepLR(o, 1, last_epoch=3); LambdaLR(o, [abs, abs]); ConstantLR(o, 2); LinearLR(o, 0)
    CosineAnnealingWarmRestarts(o, 0); CosineAnnealingWarmRestarts(o, 2).step(-1); CyclicLR(o, 0.1, 1, mode="square")
    CyclicLR(torch.optim.Adagrad([leaf(1)]), 0.1, 1); OneCycleLR(o, 1); OneCycleLR(o, 1, 5, pct_start=2.0)
    OneCycleLR(o, 1, 5, anneal_strategy="step"); OneCycleLR(o, 1, 5).step(7); ReduceLROnPlateau(o, factor=1)
    LRScheduler(o); ReduceLROnPlateau(o, "least"); ChainedScheduler([]); ChainedScheduler([L.ReduceLROnPlateau(o)])
    SequentialLR(o, [L.StepLR(o, 1)], [1]); SequentialLR(torch.optim.SGD([leaf(1)]), [L.StepLR(o, 1)], [])
"""

ROWS = [
    *run(SIMPLE + COMBINED, FOLLOW),
    *run([SIMPLE[12], SIMPLE[16]], FOLLOW, "Adam"),
    *run(SIMPLE, RESTART),
    *run(SIMPLE[:12], JUMP),
    *run(PLATEAUS, PLATEAU),
    *rows(subclassed, grad=False),
    *rows(
        *(
            f"L = torch.optim.lr_scheduler; o = torch.optim.SGD([leaf(1)]); L.{call.strip()}"
            for line in WRONG.strip().splitlines()
            for call in line.split(";")
        ),
        raises=True,
        grad=False,
    ),
]
