"""Measures kernels under one library. kernels.py starts it, sends it a request on each line, and reads its replies.

A case is first prepared, which the libraries do side by side, and then measured, while the others stand still.
"""

import faulthandler
import importlib
import json
import os
import sys
import time
import traceback
from contextlib import contextmanager
from functools import cache, partial
from statistics import median
from unittest import mock

import kernels_cases
import torch

TOLERANCES = {torch.float32: 1e-5, torch.bfloat16: 2e-2}  # of a row's error over the row's length
REPEATS = 25


def wait(device):
    if device == "cuda":
        torch.cuda.synchronize()


def host_seconds(call, device):
    wait(device)
    start = time.perf_counter()
    call()
    wait(device)
    return time.perf_counter() - start


@cache
def cache_filler():
    return torch.ones(2**26, device="cuda")


def card_times(call, before):
    """The card sleeps until the host has queued every call, so no host time is counted. Each starts with a cold L2."""
    for cycles in (2**25, 2**27, 2**29):
        awake = torch.cuda.Event()
        pairs = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(REPEATS)]
        torch.cuda._sleep(cycles)
        awake.record()
        for start, stop in pairs:
            before()
            cache_filler().sum()  # Reading leaves no dirty lines for the timed call to write back.
            start.record()
            call()
            stop.record()
        queued_in_time = not awake.query()
        torch.cuda.synchronize()
        if queued_in_time:
            return [start.elapsed_time(stop) / 1e3 for start, stop in pairs]
    raise RuntimeError("the call waits for the card, so its time there cannot be told from the host's")


def device_seconds(device, call, before=lambda: None):
    before()
    call()
    if device == "cuda":
        card_times(call, before)  # Brings the clocks up.
        return median(card_times(call, before))
    # The best of a long run, not the median: while OpenMP's spinning threads share a core, PyTorch is ten times slower.
    times = []
    while len(times) < REPEATS or sum(times) < 2:
        before()
        times.append(host_seconds(call, device))
    return min(times)


def launch_seconds(device, call, batch=400):
    """A batch is too short to fill the card's queue, so no launch waits for the card."""
    times = []
    for _ in range(REPEATS):
        wait(device)
        start = time.perf_counter()
        for _ in range(batch):
            call()
        times.append((time.perf_counter() - start) / batch)
    return median(times)


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def find_mistake(call, answers):
    # The next call is handed this memory again, so an element that it leaves unwritten is a NaN and not an old answer.
    for result in as_tuple(call()):
        result.fill_(torch.nan)
    del result
    for result, answer in zip(as_tuple(call()), answers, strict=True):
        if result.shape != answer.shape:
            return f"shape {tuple(result.shape)} instead of {tuple(answer.shape)}"
        error = ((result.double() - answer).norm(dim=-1) / answer.norm(dim=-1)).max().item()
        if not error <= TOLERANCES[result.dtype]:
            return f"relative error {error:.3g} in the worst row"
    return None


def autotuner_of(case):
    return getattr(importlib.import_module(case.module), case.autotuned)


@contextmanager
def fixed(case, config):
    import triton

    single = triton.autotune([config], key=[])(autotuner_of(case).fn)
    with mock.patch.object(sys.modules[case.module], case.autotuned, single):
        yield


def describe(config):
    return f"{'x'.join(map(str, config.kwargs.values()))}, {config.num_warps} warps, {config.num_stages} stages"


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        traceback.print_exc(limit=-6)
        return {"failure": " ".join(f"{type(error).__name__}: {error}".split())[:300]}


class Trial:
    """One case under one library."""

    def __init__(self, name, job):
        torch.manual_seed(0)
        self.name, self.device, self.every_config = name, job["device"], job["configs"]
        self.case = case = getattr(kernels_cases, name.removeprefix("first_"))(self.device)
        self.is_kernel = job["library"] != "pytorch"
        self.call = case.bound_kernel() if self.is_kernel else partial(case.library, *case.inputs)
        self.configs = autotuner_of(case).configs if self.is_kernel and case.autotuned else []
        self.answers = as_tuple(case.library(*(x.double() if x.is_floating_point() else x for x in case.inputs)))

    def prepare(self):
        """Compiles. Autotuning is a measurement too, so it has to wait."""
        if not self.name.startswith("first_"):
            if not self.configs:
                self.call()
            elif self.device == "cuda":
                for config in self.configs:
                    with fixed(self.case, config):
                        attempt(self.call)
        wait(self.device)
        return {}

    def measure(self):
        if self.name.startswith("first_"):
            return self.with_config(self.configs[0]) if self.configs else self.timed_and_checked()
        record = self.timed_and_checked() | {"work": self.case.work, "unit": self.case.unit}
        if self.configs:
            record["config"] = describe(autotuner_of(self.case).best_config)
        if self.configs and self.every_config:
            record["configs"] = {describe(config): attempt(self.with_config, config) for config in self.configs}
        return record

    def with_config(self, config):
        with fixed(self.case, config):
            return self.timed_and_checked()

    def timed_and_checked(self):
        case = self.case
        if self.name.startswith("first_"):
            seconds = host_seconds(self.call, self.device)
        elif self.name == "launch":
            seconds = launch_seconds(self.device, self.call)
        elif self.is_kernel and case.isolate:
            seconds = device_seconds(self.device, *case.isolate(sys.modules[case.module], *case.inputs))
        else:
            seconds = device_seconds(self.device, self.call)
        return {"seconds": seconds, "mistake": find_mistake(self.call, self.answers)}


def frit_launches():
    from frit._records import counts

    return counts.launches


def main(job):
    faulthandler.enable()
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a library prints must stay out of the replies.
    trial = None

    def prepare(name):
        nonlocal trial
        trial = Trial(name, job)
        return trial.prepare()

    def measure(_name):
        if job["library"] != "frit":
            return trial.measure()
        before, record = frit_launches(), trial.measure()
        return record if frit_launches() > before else {"failure": "frit launched nothing"}

    for line in sys.stdin:
        step, name = line.split()
        faulthandler.dump_traceback_later(job["timeout"], exit=True)
        reply = attempt({"prepare": prepare, "measure": measure}[step], name)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
