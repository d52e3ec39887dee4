"""Runs training_step.py under PyTorch eager, torch.compile and frit, and compares frit with its targets.

Each run is a process of its own, with empty caches. All start from the same weights and data, so their losses must
agree with eager's. The exit status is 1 if they do not, or if frit fails; a missed target leaves it at 0.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from report import Target, is_right, print_problems, print_table, print_targets, write_figures


class Case(NamedTuple):
    label: str
    arguments: tuple[str, ...]
    speed: float | None  # the least multiple of eager's speed
    loss_tolerance: float  # relative to eager's first loss


CASES = {
    "big": Case("GPT-2 124M", ("big", "--device", "cuda"), 1.2, 2e-2),
    "small": Case("small GPT", ("small", "--device", "cuda"), 3, 2e-2),
    "resnet": Case("ResNet-18", ("resnet", "--device", "cuda"), 1, 2e-2),
    "resnet-nhwc": Case("ResNet-18, channels last", ("resnet", "--device", "cuda", "--channels-last"), 1, 2e-2),
    "mnist": Case("MNIST-sized convolutional network", ("mnist", "--device", "cuda", "--float32"), 1.5, 2e-2),
    "lstm-small": Case("LSTM, 35 x 20 x 200", ("lstm-small", "--device", "cuda", "--float32"), 0.7, 5e-4),
    "lstm": Case("LSTM, 35 x 20 x 650", ("lstm", "--device", "cuda", "--float32"), 0.7, 5e-4),
    "lstm-big": Case("LSTM, 100 x 64 x 1024", ("lstm-big", "--device", "cuda", "--float32"), 0.7, 5e-4),
    "lstm-half": Case("LSTM, 100 x 64 x 1024, autocast", ("lstm-big", "--device", "cuda"), 0.7, 2e-2),
    "cpu-lstm": Case("CPU: LSTM, 35 x 20 x 200", ("lstm-small", "--device", "cpu"), None, 1e-3),
    "cpu": Case("CPU: small GPT in float32", ("small", "--device", "cpu"), 1, 1e-3),
    "tiny": Case("CPU: tiny GPT in float32", ("tiny", "--device", "cpu"), None, 1e-3),
}
IMPORT = "import"
RUNNERS = ("frit", "eager", "compile", "graphs")
CACHE_VARIABLES = ("FRIT_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")
TIME_IMPORT = "import time; start = time.perf_counter(); import {}; print(time.perf_counter() - start)"


def names_among(choices):
    def parse(text):
        if unknown := [name for name in text.split(",") if name not in choices]:
            raise argparse.ArgumentTypeError(f"expected names among {', '.join(choices)}; got {', '.join(unknown)}")
        return text.split(",")

    return {"type": parse, "metavar": "NAME,..."}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*CASES, IMPORT]
    usual = "big, small, resnet, mnist and lstm if there is a card, else cpu; and import"
    parser.add_argument("--only", **names_among(everything), help=f"of {', '.join(everything)} (default: {usual})")
    runners = f"of {', '.join(RUNNERS)}, which is torch.compile with CUDA graphs (default: the first three)"
    parser.add_argument("--runners", **names_among(RUNNERS), default=RUNNERS[:3], help=runners)
    parser.add_argument("--steps", type=int, default=25, help="the median leaves out the first five (default: 25)")
    parser.add_argument("--timeout", type=float, default=300, help="seconds allowed for one run (default: 300)")
    parser.add_argument("--json", metavar="FILE", type=argparse.FileType("w"), help="also write every figure here")
    options = parser.parse_args()
    if options.only is None:
        from frit._runtime.choosing import gpu_count

        options.only = ["big", "small", "resnet", "mnist", "lstm", IMPORT] if gpu_count() else ["cpu", IMPORT]
    return options


def run_python(arguments, timeout, environment=None):
    """The last line that the child printed, read as JSON. Its own children, such as compilers, end with it."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, process_group=0) as child:
        try:
            printed, _ = child.communicate(timeout=timeout)
        except BaseException:
            os.killpg(child.pid, signal.SIGKILL)
            raise
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return json.loads(printed.splitlines()[-1])


def measure(case, runner, options):
    script = [str(Path(__file__).with_name("training_step.py")), *case.arguments, f"--steps={options.steps}", "--json"]
    arguments = ["-m", "frit", "run", "--redirect=torch", *script] if runner == "frit" else [*script, "--mode", runner]
    with tempfile.TemporaryDirectory(prefix="frit-benchmarks-", ignore_cleanup_errors=True) as caches:
        environment = os.environ | {name: f"{caches}/{name}" for name in CACHE_VARIABLES} | {"CUDA_CACHE_DISABLE": "1"}
        try:
            return run_python(arguments, options.timeout, environment) | {"mistake": None}
        except subprocess.TimeoutExpired:
            return {"failure": f"took more than {options.timeout:.0f} s"}
        except subprocess.CalledProcessError as error:
            return {"failure": f"exit status {error.returncode}"}


def find_mistake(losses, expected, tolerance):
    for step, (ours, theirs) in enumerate(zip(losses, expected, strict=True)):
        if not abs(ours - theirs) <= tolerance * expected[0]:
            return f"the loss at step {step} is {ours:.4f}, and eager's is {theirs:.4f}"
    return None


def time_imports(timeout):
    """The best of three, since the first also fills the disk cache and writes bytecode."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return {
        module: min(run_python(["-c", TIME_IMPORT.format(module)], timeout, environment) for _ in range(3))
        for module in ("frit.torch", "torch")
    }


def cells(record):
    if "failure" in record:
        return ["failed", "-", "-", "-", "-"]
    peak = f"{record['peak_bytes'] / 2**30:.2f}" if record["peak_bytes"] else "-"
    losses = [f"{record['losses'][step]:.4f}" for step in (0, -1)]
    return [f"{record['seconds'] * 1e3:.2f}", f"{record['first_seconds']:.2f}", peak, *losses]


HEADINGS = ("step ms", "first step s", "peak GiB", "first loss", "last loss")


def measure_all(names, options):
    results = {runner: {} for runner in options.runners}
    for name in names:
        for runner, records in results.items():
            start = time.perf_counter()
            records[name] = measure(CASES[name], runner, options)
            figures = ", ".join(map(" ".join, zip(HEADINGS, cells(records[name]))))
            print(f"{name}, {runner}: {figures}; took {time.perf_counter() - start:.0f} s", flush=True)
        if "eager" in results and is_right(eager := results["eager"][name]):
            for record in filter(is_right, (records[name] for records in results.values())):
                record["mistake"] = find_mistake(record["losses"], eager["losses"], CASES[name].loss_tolerance)
    return results


def targets(results):
    def ratio(key, name, top, bottom):
        pair = results[top][name], results[bottom][name]
        return pair[0][key] / pair[1][key] if all(map(is_right, pair)) else None

    for name in results.get("frit", ()):
        label, _, speed, _ = CASES[name]
        if "eager" in results and speed:
            yield Target(f"{label}: speed / eager's", ratio("seconds", name, "eager", "frit"), ">=", speed)
        if "eager" in results and name == "big":
            yield Target(f"{label}: peak memory / eager's", ratio("peak_bytes", name, "frit", "eager"), "<=", 0.8)
        if "compile" in results and name == "big":
            share = ratio("first_seconds", name, "frit", "compile")
            yield Target(f"{label}: first step / torch.compile's", share, "<=", 0.25)
            yield Target(f"{label}: speed / torch.compile's", ratio("seconds", name, "compile", "frit"), ">=", 1)
            yield Target(
                f"{label}: peak memory / torch.compile's", ratio("peak_bytes", name, "frit", "compile"), "<=", 1
            )


def main():
    options = parse_arguments()
    names = [name for name in options.only if name != IMPORT]
    results = measure_all(names, options)
    verdicts = list(targets(results))
    if IMPORT in options.only:
        ours, theirs = time_imports(options.timeout).values()
        verdicts.append(Target(f"import frit.torch / import torch ({theirs:.2f} s)", ours / theirs, "<=", 0.125))

    rows = [[f"{name}, {runner}", *cells(results[runner][name])] for name in names for runner in results]
    print_table([["run", *HEADINGS], *rows])
    print_targets(verdicts)
    print_problems(results)
    write_figures(options.json, verdicts, results=results)
    is_wrong = any(record.get("mistake") for records in results.values() for record in records.values())
    return int(is_wrong or not all(map(is_right, results.get("frit", {}).values())))


if __name__ == "__main__":
    sys.exit(main())
