"""The programs in examples/pytorch give the same results under `frit run` as under `python`."""

import re

import pytest
import torch
from cli.running import REPOSITORY, Project, output

EXAMPLES = REPOSITORY / "examples" / "pytorch"


def compare_logits(folder, script, *arguments):
    """Runs it on frit and on PyTorch, and gives what each printed."""
    project = Project(folder)
    done = project.frit(EXAMPLES / script, *arguments, "--logits", "ours.pt")
    assert "left real" not in done.stderr
    printed = output(done), output(project.python(EXAMPLES / script, *arguments, "--logits", "theirs.pt"))
    torch.testing.assert_close(torch.load(folder / "ours.pt"), torch.load(folder / "theirs.pt"), rtol=0, atol=1e-3)
    return printed


def test_they_do_not_mention_frit():
    assert {"frit" in path.read_text().lower() for path in EXAMPLES.glob("*.py")} == {False}


def test_a_small_gpt_learns_a_text(tmp_path):
    project = Project(tmp_path)
    text = project.write("text.txt", "glaze, fire, cool. " * 20)
    options = "--steps=100", "--layers=1", "--heads=2", "--context=8", "--batch=8", "--sample=12", "--save=weights.pt"
    done = project.frit(EXAMPLES / "train_gpt.py", text, *options)
    first, *_, last = map(float, re.findall(r"loss (\S+)", output(done)))
    assert (done.stderr, first > 5, last < 1) == ("", True, True)
    assert torch.load(tmp_path / "weights.pt", "cpu")["wte.weight"].shape == (256, 64)


@pytest.mark.network
def test_gpt2(tmp_path):
    ours, theirs = compare_logits(tmp_path, "generate.py", "One, two, three,", "--tokens=3", "--top-k=1")
    assert ours == theirs == "One, two, three, four, five\n"


@pytest.mark.network
def test_resnet(tmp_path):
    from matplotlib.cbook import get_sample_data

    ours, theirs = compare_logits(tmp_path, "classify.py", get_sample_data("grace_hopper.jpg", asfileobj=False))
    assert "military uniform" in ours and re.sub(r"[\d. ]", "", ours) == re.sub(r"[\d. ]", "", theirs)
