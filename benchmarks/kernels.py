"""Times the same Triton kernels under frit and under Triton, checks every result, and compares frit with its targets.

The kernels are those of examples/triton and two of Liger's. PyTorch's own operations are timed for reference: its
matmul is cuBLAS on a card and NumPy's BLAS on the CPU, where Triton does not run. Each library has a process of its
own, with empty caches. first_add is that process's first kernel, so it includes whatever a compiler does only once.
The exit status is 1 if any result is wrong or frit fails; a missed target leaves it at 0.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from report import Target, is_right, print_problems, print_table, print_targets, write_figures

FIRST_CALLS = ("first_add", "first_softmax", "first_matmul")
BANDWIDTH_BOUND = ("add", "softmax", "layer_norm", "rms_norm", "cross_entropy")
CASES = (*FIRST_CALLS, "launch", *BANDWIDTH_BOUND, "matmul", "attention")
LIBRARIES = {"cuda": ("frit", "triton", "pytorch"), "cpu": ("frit", "pytorch")}
# For each device, the peer and the least share of its speed. For each cost, the greatest share of Triton's.
SPEED_TARGETS = {
    "cuda": ("triton", dict.fromkeys(BANDWIDTH_BOUND, 0.97) | {"matmul": 0.95, "attention": 0.8}),
    "cpu": ("pytorch", {"softmax": 1, "layer_norm": 1, "matmul": 0.5}),
}
COST_TARGETS = dict.fromkeys(FIRST_CALLS, 0.5) | {"launch": 0.7}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=LIBRARIES, help="default: cuda if there is a card, else cpu")
    parser.add_argument("--only", metavar="NAME,...", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--configs", action="store_true", help="also time and check each config of an autotuned kernel")
    parser.add_argument("--timeout", type=float, default=120, help="seconds allowed for one step (default: 120)")
    parser.add_argument("--json", metavar="FILE", type=argparse.FileType("w"), help="also write every figure here")
    options = parser.parse_args()
    names = CASES if options.only is None else options.only.split(",")
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"expected names among {', '.join(CASES)}; got {', '.join(map(repr, unknown))}")
    options.only = [name for name in CASES if name in names]
    if options.device is None:
        from frit._runtime.choosing import gpu_count

        options.device = "cuda" if gpu_count() else "cpu"
    return options


class Worker:
    """A library's process. A failure may leave the card unusable there, so the next request starts a new one."""

    def __init__(self, library, options, folder):
        self.library, self.options, self.folder = library, options, folder
        self.process = None

    def start(self):
        options, caches = self.options, tempfile.mkdtemp(dir=self.folder)
        environment = os.environ | {"FRIT_CACHE_DIR": f"{caches}/frit", "TRITON_CACHE_DIR": f"{caches}/triton"}
        environment |= {"CUDA_CACHE_DISABLE": "1", "FRIT_DEVICE": options.device}
        if options.device == "cpu":
            environment["CUDA_VISIBLE_DEVICES"] = ""
            # Left to itself, malloc gives some results fresh pages, and their faults cost more than the kernel does.
            environment |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
        job = {"library": self.library, "device": options.device}
        job |= {"configs": options.configs, "timeout": options.timeout}
        runner = ["-m", "frit", "run", "--redirect", "triton"] if self.library == "frit" else []
        command = [sys.executable, *runner, Path(__file__).with_name("kernels_measure.py"), json.dumps(job)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, bufsize=0)

    def ask(self, step, name):
        if self.process is None:
            self.start()
        with suppress(BrokenPipeError):  # The missing reply reports it.
            self.process.stdin.write(f"{step} {name}\n".encode())

    def reply(self):
        line = self.process.stdout.readline()
        record = json.loads(line) if line else {"failure": f"exit status {self.process.wait()}"}
        if any("failure" in part for part in (record, *record.get("configs", {}).values())):
            self.stop()
        return record

    def stop(self):
        if self.process is not None:
            with self.process:
                self.process.kill()
            self.process = None


def measure(name, workers):
    """Each library's record of one case."""
    for worker in workers:
        worker.ask("prepare", name)
    records = {worker.library: worker.reply() for worker in workers}
    for worker in workers:
        if "failure" not in records[worker.library]:
            worker.ask("measure", name)
            records[worker.library] = worker.reply()
    return records


def measure_all(options):
    results = {library: {} for library in LIBRARIES[options.device]}
    with tempfile.TemporaryDirectory(prefix="frit-benchmarks-") as folder:
        workers = [Worker(library, options, folder) for library in results]
        try:
            for name in options.only:
                start = time.perf_counter()
                records = measure(name, workers)
                for library, record in records.items():
                    results[library][name] = record
                times = ", ".join(f"{library} {microseconds(record)}" for library, record in records.items())
                print(f"{name}: {times} us; took {time.perf_counter() - start:.1f} s", file=sys.stderr)
        finally:
            for worker in workers:
                worker.stop()
    return results


def time_ratio(top, bottom):
    return top["seconds"] / bottom["seconds"] if is_right(top) and is_right(bottom) else None


def targets(results, device):
    peer, speeds = SPEED_TARGETS[device]
    for name, ours in results["frit"].items():
        if name in speeds:
            label = "BLAS" if (name, device) == ("matmul", "cpu") else peer
            yield Target(f"{name}: speed / {label}'s", time_ratio(results[peer][name], ours), ">=", speeds[name])
        elif name in COST_TARGETS and "triton" in results:
            ratio = time_ratio(ours, results["triton"][name])
            yield Target(f"{name}: time / triton's", ratio, "<=", COST_TARGETS[name])


def microseconds(record):
    if record is None:
        return "-"
    if not is_right(record):
        return "failed" if "failure" in record else "WRONG"
    return f"{1e6 * record['seconds']:.1f}"


def rate(name, record):
    if name in COST_TARGETS or not is_right(record):
        return "-"
    return f"{record['work'] / record['seconds'] / 1e9:.0f} {record['unit']}"


def print_measurements(results):
    rows = [["case", *(f"{library} us" for library in results), *results]]
    for name in results["frit"]:
        records = [records[name] for records in results.values()]
        rows.append([name, *map(microseconds, records), *(rate(name, record) for record in records)])
    print_table(rows)
    for library, records in results.items():
        for name, record in records.items():
            if "config" in record:
                print(f"{library} chose for {name}: {record['config']}")


def by_config(results):
    """The records of each config, in the form of the results."""
    return {
        library: {
            f"{name} {config}": part
            for name, record in records.items()
            for config, part in record.get("configs", {}).items()
        }
        for library, records in results.items()
        if library != "pytorch"
    }


def print_configs(configs):
    if names := dict.fromkeys(name for records in configs.values() for name in records):
        rows = [[name, *(microseconds(records.get(name)) for records in configs.values())] for name in names]
        print_table([["config", *(f"{library} us" for library in configs)], *rows])


def main():
    options = parse_arguments()
    results = measure_all(options)
    configs, verdicts = by_config(results), list(targets(results, options.device))

    print(f"device {options.device}, {os.cpu_count()} cores")
    print_measurements(results)
    print_configs(configs)
    print_targets(verdicts)
    print_problems(results)
    print_problems(configs)
    write_figures(options.json, verdicts, device=options.device, results=results)
    every_record = [record for records in (*results.values(), *configs.values()) for record in records.values()]
    return int(
        any(record.get("mistake") for record in every_record) or not all(map(is_right, results["frit"].values()))
    )


if __name__ == "__main__":
    sys.exit(main())
