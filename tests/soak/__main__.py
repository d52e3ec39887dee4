"""Runs random programs against NumPy and PyTorch, and damaged files through frit's readers.

    PYTHONPATH=tests python -m soak                       every run in full; the card's only if there is one
    PYTHONPATH=tests python -m soak compiled=500 sim=20   those runs, with that many trials
    PYTHONPATH=tests python -m soak compiled:1234         one trial, in this process

Each outcome is appended to the log. A trial that has passed there is not run again, so the same command resumes.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from collections import Counter
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path

from soak.trials import KINDS, RUNS, Trial, prepared
from soak.workers import outcomes

OUTCOMES = ("passed", "failed", "crashed", "hung", "not run")


def _has_card():
    """Asked in another process, since a worker cannot inherit a GPU."""
    code = "from frit._runtime.choosing import gpu_count; raise SystemExit(not gpu_count())"
    return subprocess.run([sys.executable, "-c", code]).returncode == 0


def _counts(words):
    if not words:
        return {run: count for run, (_, count) in RUNS.items() if count and (run != "card" or _has_card())}
    counts = {}
    for run, _, count in (word.partition("=") for word in words):
        if run not in RUNS or not (count.isdecimal() or not count):
            raise ValueError(f"expected RUN or RUN=COUNT, with a run among {', '.join(RUNS)}; got {run}={count}")
        counts[run] = int(count or RUNS[run][1])
    return counts


def _read(log):
    """The latest entry for each trial. A line that was cut short counts for nothing."""
    entries = {}
    for line in log.read_text().splitlines() if log.exists() else ():
        with suppress(ValueError):
            entry = json.loads(line)
            entries[entry["trial"]] = entry
    return entries


def _run(trials, options):
    ready = cache(partial(prepared, {trial.kind for trial in trials}))
    if all(trial.run != "card" for trial in trials):  # Importing PyTorch may start the driver, which forking spoils.
        ready()
    results = outcomes(trials, lambda trial: ready()(trial), options.jobs, options.seconds, options.patience)
    options.log.parent.mkdir(parents=True, exist_ok=True)
    with options.log.open("a", buffering=1) as log, closing(results):
        log.write("\n")
        for trial, outcome, seconds, failure in results:
            entry = {"trial": str(trial), "outcome": outcome, "seconds": round(seconds, 4)}
            log.write(json.dumps(entry | ({"failure": failure} if failure else {})) + "\n")
            if failure:
                print(f"{trial} {outcome}: {failure.strip().splitlines()[-1][:200]}", flush=True)


def _tally(trials, entries):
    """Prints it, and gives the exit status: 0 only if every trial has passed."""
    rows, wrong = {}, []
    for trial in trials:
        entry = entries.get(str(trial), {"outcome": "not run", "seconds": 0})
        rows.setdefault(f"{trial.run} {trial.kind}", Counter()).update({entry["outcome"]: 1, "s": entry["seconds"]})
        wrong += [str(trial)] * ("failure" in entry)
    print(f"{'':22}" + "".join(f"{title:>9}" for title in (*OUTCOMES, "CPU s")))
    for name, row in sorted(rows.items()):
        print(f"{name:22}" + "".join(f"{row[column]:9.0f}" for column in (*OUTCOMES, "s")))
    if wrong:
        print(f"To replay: {' '.join(wrong[:20])}{' ...' * (len(wrong) > 20)}")
    return 1 if wrong else 2 if any(row["not run"] for row in rows.values()) else 0


def main():
    parser = argparse.ArgumentParser("soak", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", nargs="*", help=f"RUN, RUN=COUNT or RUN:SEED; the runs are {', '.join(RUNS)}")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--only", action="append", choices=KINDS, help="leaves out the seeds of other kinds")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=float, default=math.inf, help="when to stop; 0 only prints the tally")
    parser.add_argument("--patience", type=float, default=300, help="the seconds after which a trial has hung")
    parser.add_argument("--log", type=Path, default=Path("build/soak/log.jsonl"))
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.setdefault("FRIT_CACHE_DIR", str(options.log.parent.resolve() / "cache"))
    try:
        alone = [Trial.named(word) for word in options.what if ":" in word]
        counts = {} if alone else _counts(options.what)
    except ValueError as error:
        parser.error(str(error))
    for trial in alone:
        prepared([trial.kind])(trial)
        print(f"{trial} passed")
    if alone:
        return 0
    trials = [Trial(run, options.first + number) for run, count in counts.items() for number in range(count)]
    trials = [trial for trial in trials if trial.kind in (options.only or KINDS)]
    trials.sort(key=lambda trial: (trial.seed - options.first) / counts[trial.run])  # The runs advance together.
    entries = _read(options.log)
    left = [trial for trial in trials if entries.get(str(trial), {}).get("outcome") != "passed"]
    if left and options.seconds:
        with suppress(KeyboardInterrupt):
            _run(left, options)
    return _tally(trials, _read(options.log))


if __name__ == "__main__":
    sys.exit(main())
