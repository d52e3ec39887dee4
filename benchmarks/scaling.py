"""Runs programs at a usual size and at ten times that, and compares their processor time and peak memory.

Each run has a process of its own, and follows a small one that does the importing. Compilers' own time is left out.
FRIT_DEVICE and FRIT_JIT choose the engine. The exit status is 1 if a program fails; a missed target leaves it at 0.
"""

import argparse
import io
import json
import os
import resource
import subprocess
import sys
import time

import psutil
from report import Target, print_table, print_targets

FACTOR, ABOUT = 10, 14
LEAST_BYTES = 8 << 20  # Less than this is lost in the allocators' own steps.
PROGRAMS = {}


def usually(size):
    return lambda program: PROGRAMS.setdefault(program.__name__, (program, size))


def train(torch, parameters, loss_of):
    optimizer = torch.optim.AdamW(parameters)
    for _ in range(4):
        optimizer.zero_grad()
        loss_of().backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()


@usually(10_000)
def graph_length(torch, n):
    x = torch.ones(100)
    for _ in range(n):
        x = x * 0.5 + 1
    return x


@usually(1_000)
def graph_width(torch, n):
    x = torch.ones(100)
    return torch.stack([x * k for k in range(n)]).sum(0) + sum([torch.full((100,), k) for k in range(n)])


@usually(1_000)
def rows_written(torch, n):
    x = torch.ones(n, 100)
    for row in range(1, n):
        x[row] = x[row - 1] * 0.5 + 1
    return x


@usually(1_000)
def tape_length(torch, n):
    inputs, weights = torch.ones(n, 4, 16, requires_grad=True), torch.full((16, 32), 0.01, requires_grad=True)
    states = [torch.zeros(4, 16)]
    for x in inputs:
        gate, update = (states[-1] @ weights).chunk(2, 1)
        states.append(gate.sigmoid() * (update + x).tanh())
    torch.stack(states).sum().backward()
    return inputs.grad


@usually(500)
def gradients_hooked(torch, n):
    x = torch.ones(100, requires_grad=True)
    branches = [x * k for k in range(n)]
    for branch in branches:
        branch.register_hook(lambda gradient: gradient * 2)
    torch.stack(branches).square().sum().backward()
    return x.grad


@usually(1_000)
def slices_differentiated(torch, n):
    x = torch.ones(n, 100, requires_grad=True)
    sum(x[row : row + 2].square().sum() for row in range(n)).backward()
    return x.grad


@usually(300)
def rows_written_and_differentiated(torch, n):
    x, out = torch.ones(100, requires_grad=True), torch.zeros(n, 100)
    for row in range(n):
        out[row] = x * row
    out.square().sum().backward()
    return x.grad


@usually(12)
def model_depth(torch, n):
    layer = torch.nn.TransformerEncoderLayer(32, 2, 64, batch_first=True, norm_first=True)
    model, x = torch.nn.TransformerEncoder(layer, n, enable_nested_tensor=False), torch.ones(2, 8, 32)
    train(torch, list(model.parameters()), lambda: model(x).square().mean())


@usually(200)
def parameter_count(torch, n):
    parameters = [torch.ones(8 + k % 5, requires_grad=True) for k in range(n)]
    train(torch, parameters, lambda: torch.cat(parameters).square().sum())


@usually(2_000)
def array_size(torch, n):
    x = torch.rand(n, 1000, requires_grad=True)
    (x.softmax(1).cumsum(0) * x.sort(1).values).sum().backward()
    return x.grad


@usually(500)
def distinct_shapes(torch, n):
    for k in range(n):
        x = torch.ones(17 + k % 100, 17 + k // 100, requires_grad=True)
        (x @ x.t()).softmax(1).square().sum().backward()


@usually(3_000)
def distinct_call_sites(torch, n):
    names = {"x": torch.ones(10), "picks": torch.arange(5)}
    for k in range(n):
        exec(compile("x[picks + 1].sum().item()", f"<line {k}>", "exec"), names)


@usually(500)
def tensors_saved(torch, n):
    torch.save({k: torch.full((100,), k) for k in range(n)}, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


def measure(name, size):
    import frit
    from frit import torch

    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    program, usual = PROGRAMS[name]
    for n in (max(usual // FACTOR, 2), size):
        start, resident = time.process_time(), psutil.Process().memory_info().rss
        result = program(torch, n)
        frit.synchronize()
        del result
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([time.process_time() - start, max(peak - resident, LEAST_BYTES)]))


def measured(name, size):
    command = [sys.executable, __file__, "--measure", name, str(size)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads spin, which counts as processor time.
    done = subprocess.run(command, stdout=subprocess.PIPE, env=environment)
    return None if done.returncode else json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(PROGRAMS), help="among: %(default)s")
    parser.add_argument("--times", type=float, default=1, help="multiplies the usual sizes")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(options.measure[0], int(options.measure[1]))
    if unknown := set(options.only.split(",")) - PROGRAMS.keys():
        parser.error(f"there is no program {', '.join(unknown)}")
    rows, targets = [["program", "size", "seconds", f"at {FACTOR}x", "peak MB", f"at {FACTOR}x"]], []
    for name in options.only.split(","):
        size = max(round(PROGRAMS[name][1] * options.times), 2)
        small, large = measured(name, size), measured(name, FACTOR * size)
        for place, what in enumerate(("time", "memory")):
            ratio = large[place] / small[place] if small and large else None
            targets.append(Target(f"{name}: {what} at {FACTOR}x / at 1x", ratio, "<=", ABOUT))
        if small and large:
            seconds, sizes = zip(small, large)
            rows.append([name, str(size), *(f"{x:.2f}" for x in seconds), *(f"{x / 1e6:.0f}" for x in sizes)])
    print_table(rows)
    print_targets(targets)
    return int(any(target.value is None for target in targets))


if __name__ == "__main__":
    sys.exit(main())
