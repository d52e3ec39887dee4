"""Times array programs under frit and its peers, checks every result, and compares frit with its targets.

Each library runs in a process of its own, with empty caches, so its first call of a program includes compiling.
The exit status is 1 if any result is wrong or frit fails; a missed target leaves it at 0.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import references
import report
from libraries import PEERS

SHRINKS = {"cuda": 1, "cpu": 4, "sim": 64}
CACHE_VARIABLES = ("FRIT_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=SHRINKS, help="default: cuda if there is a card, else cpu")
    parser.add_argument("--only", metavar="NAME,...", help="programs to run (default: all)")
    parser.add_argument("--peers", metavar="NAME,...", help=f"of {', '.join(PEERS)}; or none (default: all installed)")
    parser.add_argument("--shrink", type=int, help=f"divides each side, by 1 to 128 (default: {SHRINKS})")
    parser.add_argument("--timeout", type=float, default=120, help="seconds allowed for one program (default: 120)")
    parser.add_argument("--json", metavar="FILE", type=argparse.FileType("w"), help="also write every figure here")
    options = parser.parse_args()

    def choose(text, available):
        names = available if text is None else text.split(",")
        if unknown := [name for name in names if name not in available]:
            parser.error(f"expected names among {', '.join(available)}; got {', '.join(map(repr, unknown))}")
        return [name for name in available if name in names]

    if options.device is None:
        from frit._runtime.choosing import gpu_count

        options.device = "cuda" if gpu_count() else "cpu"
    if options.shrink is None:
        options.shrink = SHRINKS[options.device]
    if not 1 <= options.shrink <= 128:
        parser.error(f"expected --shrink from 1 to 128, got {options.shrink}")
    usable = [name for name, peer in PEERS.items() if options.device in peer.devices and find_spec(peer.package)]
    options.peers = [] if options.peers == "none" else choose(options.peers, usable)
    options.only = choose(options.only, references.STANDARD + references.FURTHER)
    return options


def start_worker(library, names, options, folder):
    """The process, and the folder in which it leaves a record for each program."""
    private = Path(tempfile.mkdtemp(dir=folder))
    job = {"library": library, "names": names, "folder": str(folder), "records": str(private)}
    job |= {"device": options.device, "shrink": options.shrink, "timeout": options.timeout}
    environment = os.environ | {variable: str(private / variable) for variable in CACHE_VARIABLES}
    environment |= {"CUDA_CACHE_DISABLE": "1", "FRIT_DEVICE": options.device, "FRIT_FALLBACK": "error"}
    command = [sys.executable, Path(__file__).with_name("measure.py"), json.dumps(job)]
    return subprocess.Popen(command, env=environment), private


def prepare(options, folder):
    """Makes inputs and answers. Meanwhile each library runs once, so that none pays for reading shared files first."""
    rehearsals = [start_worker(library, [], options, folder)[0] for library in ("frit", *options.peers)]
    with ProcessPoolExecutor(min(len(options.only), os.cpu_count() or 1)) as pool:
        for future in [pool.submit(references.prepare, name, options.shrink, folder) for name in options.only]:
            future.result()
    for process in rehearsals:
        try:
            process.wait(options.timeout)
        except subprocess.TimeoutExpired:
            process.kill()


def measure(library, options, folder):
    """A record for each program. After a failure or a crash, a new process takes the programs that are left."""
    records = {}
    while names := [name for name in options.only if name not in records]:
        process, private = start_worker(library, names, options, folder)
        status = process.wait()
        for name in names:
            path = private / f"{name}.json"
            records[name] = json.loads(path.read_text()) if path.exists() else {"failure": f"exit status {status}"}
            if "failure" in records[name]:
                break
    return records


def time_imports():
    times = {"numpy": [], "frit.numpy": []}
    for _ in range(7):
        for module, seconds in times.items():
            code = f"from time import perf_counter as now; start = now(); import {module}; print(now() - start)"
            seconds.append(float(subprocess.check_output([sys.executable, "-c", code])))
    return {module: median(seconds) for module, seconds in times.items()}


def timed_stage(label, function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    print(f"{label}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return result


def main():
    options = parse_arguments()
    baseline = "cupy" if options.device == "cuda" else "numpy"
    with tempfile.TemporaryDirectory(prefix="frit-benchmarks-") as name:
        folder = Path(name)
        timed_stage("inputs and answers", prepare, options, folder)
        results = {name: timed_stage(name, measure, name, options, folder) for name in ("frit", *options.peers)}
    import_seconds = timed_stage("imports", time_imports)
    targets = list(report.targets(results, baseline, import_seconds))

    print(f"device {options.device}, shrink {options.shrink}, {os.cpu_count()} cores; speed-up is over {baseline}")
    report.print_measurements(results, baseline)
    report.print_targets(targets)
    report.print_problems(results)
    settings = {"device": options.device, "shrink": options.shrink}
    report.write_figures(options.json, targets, **settings, results=results, imports=import_seconds)
    any_wrong = any(record.get("mistake") for records in results.values() for record in records.values())
    return int(any_wrong or not all(map(report.is_right, results["frit"].values())))


if __name__ == "__main__":
    sys.exit(main())
