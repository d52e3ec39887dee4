"""The kernel benchmark works from end to end, and its check of results can fail."""

import json

from cli.running import REPOSITORY, Project, output

BENCHMARKS = REPOSITORY / "benchmarks"


def test_it_measures_both_sides(tmp_path):
    options = "--device", "cpu", "--only", "softmax,launch", "--json", "figures.json"
    printed = output(Project(tmp_path).python(BENCHMARKS / "kernels.py", *options))
    figures = json.loads((tmp_path / "figures.json").read_text())
    ours, theirs = (figures["results"][library]["softmax"] for library in ("frit", "pytorch"))
    assert (ours["mistake"], theirs["mistake"]) == (None, None)
    [target] = figures["targets"]
    assert target["value"] == theirs["seconds"] / ours["seconds"]
    assert target["measure"] in printed


def test_it_finds_one_wrong_element(tmp_path):
    project = Project(tmp_path)
    project.path.append(str(BENCHMARKS))
    program = """
        import torch
        from kernels_measure import find_mistake

        for value in (1.0, 1.01, torch.nan):
            def call():
                result = torch.ones(1000, 64)
                result[500, 3] = value
                return result

            print(find_mistake(call, (torch.ones(1000, 64).double(),)))
    """
    assert output(project.python(project.write("wrong.py", program))).splitlines() == [
        "None",
        "relative error 0.00125 in the worst row",
        "relative error nan in the worst row",
    ]
