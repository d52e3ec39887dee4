"""The benchmark runner works from end to end, and its check of results can fail."""

import json

import numpy
import pytest
from cli.running import REPOSITORY, output
from engines import GPU

BENCHMARKS = REPOSITORY / "benchmarks"


def test_runner(project):
    options = ["--device", GPU, "--shrink", 128, "--peers", "none", "--only", "total,gravity", "--json", "figures.json"]
    printed = output(project.python(BENCHMARKS / "arrays.py", *options))
    records = json.loads((project.folder / "figures.json").read_text())["results"]["frit"]
    assert {name: record["mistake"] for name, record in records.items()} == {"gravity": None, "total": None}
    assert records["gravity"]["top_level_peak_bytes"] < records["gravity"]["square_bytes"]
    assert "total: bandwidth" in printed


@pytest.mark.parametrize("name", ["option_price", "gravity", "nearest_centre", "life", "asian_option"])
def test_one_wrong_entry_is_caught(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import references

    references.prepare(name, 64, tmp_path)
    result = references.case(name, 64)[0](numpy, *references.load_inputs(name, tmp_path))
    assert references.find_mistake(name, result, tmp_path) is None
    assert references.find_mistake(name, result[1:], tmp_path)
    for error in [1, numpy.nan] if result.dtype.kind == "f" else [1]:
        result.flat[-1] += error
        assert references.find_mistake(name, result, tmp_path)


def test_functions_beside_their_peer(project):
    options = ["--device", GPU, "--shrink", 128, "--only", "selection,bincount", "--json", "figures.json"]
    printed = output(project.python(BENCHMARKS / "functions.py", *options))
    records = json.loads((project.folder / "figures.json").read_text())["results"]["frit"]
    assert {name: record["mistake"] for name, record in records.items()} == {"selection": None, "bincount": None}
    assert "bincount: speed" in printed


@pytest.mark.parametrize("name", ["sort", "cumsum", "normal"])
def test_a_wrong_function_is_caught(name, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import functions

    program, make_inputs = functions.cases(128)[name]
    answer = program(numpy, *make_inputs())
    assert functions.find_mistake(name, answer, answer) is None
    assert functions.find_mistake(name, answer[1:], answer) and functions.find_mistake(name, answer * 1.2, answer)
