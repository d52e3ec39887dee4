"""frit.safetensors.torch, held to the library's own module for PyTorch."""

import os

import pytest
import safetensors
import safetensors.torch as theirs
import torch as real
from torch_door.comparing import assert_same, observe
from torch_door.oracle import ALL, on_device

import frit.safetensors.torch as ours
from frit import torch

each_library = pytest.mark.parametrize(("torch", "module"), [(real, theirs), (torch, ours)], ids=["pytorch", "frit"])


def tensors(torch):
    grid = torch.arange(15).view(3, 5)
    found = {
        name: grid.to(getattr(torch, name), copy=True) for name in (*ALL, "uint16", "uint32", "uint64", "complex64")
    }
    return found | {"scalar": torch.tensor(1.5), "empty": torch.ones(0, 2), "first": grid[0], "rest": grid[1:]}


def seen(torch, result):
    return observe(torch, dict(sorted(result.items())))


def test_files_are_identical_and_load_alike(tmp_path, quick):
    with on_device(quick) as device:
        made = tensors(torch)
    ours.save_file(made, path := tmp_path / "x.safetensors", {"format": "pt"})
    assert path.read_bytes() == ours.save(made, {"format": "pt"}) == theirs.save(tensors(real), {"format": "pt"})
    for loaded in ours.load_file(path, device), ours.load(path.read_bytes()):
        assert_same(seen(torch, loaded), seen(real, tensors(real)), exact=True)
    assert {tensor.device.type for tensor in ours.load_file(path, device).values()} == {device}


def test_safe_open(tmp_path):
    def read(module):
        with module.safe_open(path, framework="pt") as file:
            part = file.get_slice("bfloat16")
            file.get_tensor("int32").zero_()
            found = [file.keys(), file.offset_keys(), file.metadata(), part.get_shape(), part.get_dtype()]
            found += [part[1:, :2].contiguous(), part[2], part[..., 1].contiguous(), file.get_tensor("scalar")]
            with pytest.raises(safetensors.SafetensorError):
                file.get_tensor("missing")
        with pytest.raises(safetensors.SafetensorError):
            file.get_tensor("scalar")
        return found

    theirs.save_file(tensors(real), path := tmp_path / "x.safetensors", {"a": "b"})
    assert_same(observe(torch, read(ours)), observe(real, read(safetensors)), exact=True)
    assert ours.load_file(path)["int32"].sum().item() == 105


def tied_model(torch):
    model = torch.nn.Sequential(torch.nn.Embedding(3, 2), torch.nn.Linear(2, 3))
    model[1].weight = model[0].weight
    return model


@each_library
def test_models_with_tied_weights(tmp_path, torch, module):
    module.save_model(model := tied_model(torch), path := str(tmp_path / "x.safetensors"))
    with safetensors.safe_open(path, "numpy") as file:
        assert (file.keys(), file.metadata()) == (["0.weight", "1.bias"], {"1.weight": "0.weight"})
    assert module.load_model(copy := tied_model(torch), path) == (set(), [])
    assert copy[1].weight.tolist() == model[0].weight.tolist()
    other = torch.nn.Linear(2, 3, bias=False)
    missing, unexpected = module.load_model(other, path, strict=False)
    assert (missing, sorted(unexpected)) == ({"weight"}, ["0.weight", "1.bias"])
    with pytest.raises(RuntimeError, match=r"1\.bias"):
        module.load_model(other, path)


@each_library
def test_errors(tmp_path, torch, module):
    x, path = torch.ones(2, 3), tmp_path / "x.safetensors"
    for error, wrong in (
        (ValueError, [x]),
        (ValueError, {"x": 1}),
        (ValueError, {"x": x.t()}),
        (RuntimeError, {"x": x, "y": x[1]}),
    ):
        with pytest.raises(error):
            module.save_file(wrong, path)
    assert os.listdir(tmp_path) == []
    with pytest.raises(FileNotFoundError):
        module.load_file(path)
    whole = module.save({"x": x})
    for damaged in b"", whole[:-1], whole.replace(b"[2,3]", b"[9,9]"), b"\xff" * 7 + whole[7:]:
        path.write_bytes(damaged)
        with pytest.raises(safetensors.SafetensorError):
            module.load_file(path)
