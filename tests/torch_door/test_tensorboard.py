"""SummaryWriter logs the same events as PyTorch's."""

import importlib

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader


def library(name):
    return importlib.import_module(name), importlib.import_module(f"{name}.utils.tensorboard").SummaryWriter


def log(name, folder):
    torch, SummaryWriter = library(name)
    x = (torch.arange(54.0) / 32 - 0.25).requires_grad_()
    with SummaryWriter(folder, purge_step=3) as writer:
        writer.add_scalar("loss", x[3], torch.tensor(2))
        writer.add_scalar("rate", 0.1, 2, new_style=True, double_precision=True)
        writer.add_scalars("losses/all", {"train": 1, "test": x[0].bfloat16()}, 1)
        writer.add_text("sample", "é", 4)
        for options in {}, {"bins": 3}, {"bins": 10, "max_bins": 3}, {"bins": "auto"}:
            writer.add_histogram("weights", x, 5, **options)
        writer.add_image("colour", x.view(3, 2, 9))
        writer.add_image("grey", torch.arange(6, dtype=torch.uint8).view(2, 3), dataformats="HW")
        writer.add_images("grid", x.view(9, 1, 2, 3), 6)
    events = {}
    for path in folder.rglob("events.*"):
        for event in LegacyEventFileLoader(str(path)).Load():
            event.wall_time = 0
            events.setdefault(path.parent.relative_to(folder), []).append(event)
    return events


def test_events(tmp_path):
    ours = log("frit.torch", tmp_path / "ours")
    assert sorted(map(len, ours.values())) == [2, 2, 13] and ours == log("torch", tmp_path / "theirs")


@pytest.mark.parametrize("name", ["torch", "frit.torch"])
def test_errors(tmp_path, name):
    torch, SummaryWriter = library(name)
    with SummaryWriter(tmp_path) as writer:
        for error, add, size in (
            (AssertionError, writer.add_scalar, 2),
            (AssertionError, writer.add_image, 2),
            (ValueError, writer.add_histogram, 0),
        ):
            with pytest.raises(error):
                add("tag", torch.ones(size))
