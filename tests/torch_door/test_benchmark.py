"""The training benchmark works from end to end, and its check of the losses can fail."""

import json
import math

from cli.running import REPOSITORY, Project, output

BENCHMARKS = REPOSITORY / "benchmarks"


def test_it_runs_both_libraries(tmp_path):
    options = "--only", "tiny", "--runners", "frit,eager", "--steps", 3, "--json", "figures.json"
    printed = output(Project(tmp_path).python(BENCHMARKS / "training.py", *options))
    results = json.loads((tmp_path / "figures.json").read_text())["results"]
    assert [(len(record["tiny"]["losses"]), record["tiny"]["mistake"]) for record in results.values()] == [
        (3, None)
    ] * 2
    assert "tiny, frit" in printed


def test_one_wrong_loss_is_caught(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from training import find_mistake

    assert find_mistake([4.0, 3.001], [4.0, 3.0], 1e-3) is None
    assert all("step 1" in find_mistake([4.0, wrong], [4.0, 3.0], 1e-3) for wrong in (3.01, math.nan))
