"""torch.save and torch.load: each library reads the other's files."""

import argparse
import gzip
import io
import os
import pickle
import stat
import zipfile
from collections import Counter, OrderedDict

import numpy
import pytest
import torch as real
from torch_door.comparing import assert_same, observe
from torch_door.oracle import ALL, COMPLEX, on_device

from frit import torch as ours
from frit._config import settings

both_ways = pytest.mark.parametrize(
    ("writer", "reader"), [(ours, real), (real, ours), (ours, ours)], ids=["out", "in", "own"]
)
both_formats = pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "legacy"])


def saved(obj, torch=ours, **options):
    torch.save(obj, file := io.BytesIO(), **options)
    file.seek(0)
    return file


def checkpoint(torch, unsigned):
    names = *ALL, *COMPLEX, *(("uint16", "uint32", "uint64") if unsigned else ())
    grid = torch.arange(12).view(3, 4)
    tensors = {name: grid.to(getattr(torch, name)) for name in names}
    views = [grid.t(), grid[1:, ::2], grid[2, 3], grid[:0], grid[0].expand(2, 4), grid.flip(0), torch.empty(0, 3)]
    leaves = [torch.nn.Parameter(grid / 2), torch.nn.Parameter(grid / 3, False), torch.ones(2, requires_grad=True)]
    plain = [None, 1, 2**70, 1.5, 1j, "é", b"\xff", {1, 2}, (1, [2]), Counter("aab"), OrderedDict(a=1)]
    return [tensors, views, leaves, plain, torch.bfloat16, torch.Size([2]), torch.device("cuda", 1), torch.strided]


@both_ways
@both_formats
def test_everything_comes_back(writer, reader, is_zip):
    loaded = reader.load(saved(checkpoint(writer, is_zip), writer, _use_new_zipfile_serialization=is_zip))
    assert_same(observe(reader, loaded), observe(reader, checkpoint(reader, is_zip)), exact=True)


@both_ways
@both_formats
def test_views_stay_tied(writer, reader, is_zip):
    whole = writer.zeros(4, 250)
    file = saved([whole, whole, whole[2, 5:], whole.t()], writer, _use_new_zipfile_serialization=is_zip)
    assert len(file.getvalue()) < 6000
    first, second, row, turned = reader.load(file)
    row += 1
    assert first is second
    assert (row.storage_offset(), turned.stride(), first.sum().item(), turned[5, 2].item()) == (505, (1, 250), 245, 1)


def tied_model(torch):
    nn = torch.nn
    model = nn.Sequential(nn.Embedding(5, 4), nn.BatchNorm1d(4), nn.GELU(), nn.Linear(4, 5))
    model[3].weight = model[0].weight
    return model.eval()


@both_ways
def test_state_dict_and_whole_model(writer, reader):
    model = tied_model(writer)
    model.activation = writer.nn.functional.gelu, writer.tanh
    expected = model(writer.tensor([1, 3])).tolist()
    state = reader.load(saved(model.state_dict(), writer))
    assert state._metadata == model.state_dict()._metadata
    (fresh := tied_model(reader)).load_state_dict(state)
    whole = reader.load(saved(model, writer), weights_only=False)
    assert type(whole[3]) is reader.nn.Linear and whole[3].weight is whole[0].weight
    assert whole.activation == (reader.nn.functional.gelu, reader.tanh)
    for copy in fresh, whole:
        assert copy(reader.tensor([1, 3])).tolist() == [pytest.approx(row, abs=1e-5) for row in expected]


@both_ways
def test_training_resumes(writer, reader):
    def step(weight, optimizer):
        optimizer.zero_grad()
        (weight**2).sum().backward()
        optimizer.step()

    weight = writer.nn.Parameter(writer.arange(4.0))
    step(weight, optimizer := writer.optim.AdamW([weight], 0.1))
    copy, state = reader.load(saved([weight, optimizer.state_dict()], writer))
    (resumed := reader.optim.AdamW([copy])).load_state_dict(state)
    step(weight, optimizer)
    step(copy, resumed)
    assert copy.tolist() == pytest.approx(weight.tolist(), abs=1e-6)


@both_ways
def test_attributes_of_tensors(writer, reader):
    tensors = [writer.ones(2), writer.nn.Parameter(writer.ones(2))]
    for tensor in tensors:
        tensor.note = {"n": 1}
    loaded = reader.load(saved(tensors, writer))
    assert [(type(t), t.note) for t in loaded] == [(reader.Tensor, {"n": 1}), (reader.nn.Parameter, {"n": 1})]


class Marked(ours.Tensor):
    pass


def test_a_subclass_needs_leave():
    tensor = ours.arange(2).as_subclass(Marked)
    with pytest.raises(pickle.UnpicklingError, match="Marked"):
        ours.load(saved(tensor))
    with ours.serialization.safe_globals([Marked]):
        loaded = ours.load(saved(tensor))
    assert (type(loaded), loaded.tolist()) == (Marked, [0, 1])


def test_a_conjugate_that_pytorch_has_only_flagged():
    assert ours.load(saved(real.tensor([1 + 2j]).conj(), real)).tolist() == [1 - 2j]


def test_pytorchs_plain_pickle():
    class Renaming(pickle.Unpickler):
        def find_class(self, module, name):
            return super().find_class(module.replace("torch", "frit.torch"), name)

    assert Renaming(io.BytesIO(pickle.dumps(real.arange(4)[1:]))).load().tolist() == [1, 2, 3]


@both_formats
def test_devices(engine, is_zip):
    with on_device(engine) as device:
        tensor = ours.arange(3.0) * 2
    file = saved([tensor, tensor[1:]], _use_new_zipfile_serialization=is_zip).getvalue()
    place = str(tensor.device)
    moves = [(None, place), ("cpu", "cpu"), (ours.device(device), place), ({place: "cpu"}, "cpu"), ({}, place)]
    for map_location, expected in [*moves, (lambda storage, at: storage, "cpu"), (lambda storage, at: None, place)]:
        whole, part = ours.load(io.BytesIO(file), map_location)
        part += 1
        assert (str(whole.device), whole.tolist()) == (expected, [0, 3, 5])
    assert real.load(io.BytesIO(file), "cpu")[1].tolist() == [2, 4]


def test_no_such_gpu_to_load_on(monkeypatch):
    monkeypatch.setattr(settings, "device", None)
    with pytest.raises(RuntimeError, match="map_location='cpu'"):
        ours.load(saved(ours.ones(1)), "cuda:99")


def test_the_cpu_standing_in_for_a_gpu(monkeypatch):
    monkeypatch.setattr(settings, "device", "cpu")
    assert ours.load(saved(ours.ones(1, device="cuda"))).is_cuda


@both_ways
def test_mmap_is_private(tmp_path, writer, reader):
    writer.save([writer.ones(3, dtype=writer.uint8), writer.ones(0), writer.arange(5.0)], path := tmp_path / "x.pt")
    *_, tensor = reader.load(path, mmap=True)
    assert tensor.data_ptr() % 64 == 0 and str(path) in open("/proc/self/maps").read()  # noqa: SIM115
    tensor[1] = 9
    assert (tensor.tolist(), reader.load(path)[2].tolist()) == ([0, 9, 2, 3, 4], [0, 1, 2, 3, 4])


@both_ways
def test_file_objects(tmp_path, writer, reader):
    with gzip.open(tmp_path / "x.gz", "wb") as file:
        file.write(b"header")
        writer.save(writer.arange(3), file)
    with gzip.open(tmp_path / "x.gz") as file:
        file.read(6)
        assert reader.load(file).tolist() == [0, 1, 2]


def test_other_ways_to_write_an_archive():
    real.serialization.set_crc32_options(False)
    try:
        unchecked = saved(real.arange(3), real)
    finally:
        real.serialization.set_crc32_options(True)
    with zipfile.ZipFile(saved(real.arange(3), real)) as original:
        with zipfile.ZipFile(compressed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as copy:
            for name in original.namelist():
                copy.writestr(name, original.read(name))
        compressed.seek(0)
    for file in unchecked, compressed, saved(ours.arange(3), pickle_protocol=5):
        assert ours.load(file).tolist() == [0, 1, 2]


def test_records_over_four_gigabytes_have_room(tmp_path, monkeypatch):
    monkeypatch.setattr("frit.torch._files.archive._ZIP64_FROM", 0)
    ours.save(ours.arange(3), path := tmp_path / "x.pt")
    for torch in ours, real:
        tensor = torch.load(path, mmap=True)
        assert (tensor.tolist(), tensor.data_ptr() % 64) == ([0, 1, 2], 0)


def test_safe_globals():
    options = argparse.Namespace(rate=0.1)
    with ours.serialization.safe_globals([argparse.Namespace]):
        assert ours.load(saved(options)) == options
    with pytest.raises(pickle.UnpicklingError, match=r"argparse\.Namespace.*add_safe_globals"):
        ours.load(saved(options))
    ours.serialization.add_safe_globals([entry := (argparse.Namespace, "argparse.Namespace")])
    assert (ours.serialization.get_safe_globals(), ours.load(saved(options))) == ([entry], options)
    ours.serialization.clear_safe_globals()
    assert ours.serialization.get_safe_globals() == []
    assert ours.load(saved(options), weights_only=False) == ours.load(saved(options), pickle_module=pickle) == options


@both_ways
def test_what_else_checkpoints_hold(writer, reader):
    array = numpy.arange(3.0)
    version, loaded = reader.load(saved([writer.__version__, array], writer), weights_only=False)
    assert (version, loaded.tolist()) == (str(writer.__version__), [0, 1, 2])
    with reader.serialization.safe_globals([array.__reduce__()[0], numpy.ndarray, numpy.dtype, type(array.dtype)]):
        assert reader.load(saved(array, writer)).tolist() == [0, 1, 2]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(file, records):
        file.write(b"PK")
        raise OSError("no space left")

    ours.save(ours.ones(2), path := tmp_path / "x.pt")
    monkeypatch.setattr("frit.torch._files.saving.write_archive", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        ours.save(ours.zeros(2), path)
    assert (os.listdir(tmp_path), ours.load(path).tolist()) == (["x.pt"], [1, 1])


def test_saving_keeps_links_modes_and_pipes(tmp_path):
    path, link, pipe = (tmp_path / name for name in ("x.pt", "link", "pipe"))
    path.touch(0o600)
    link.symlink_to(path)
    ours.save(1, link)
    assert (link.is_symlink(), stat.S_IMODE(path.stat().st_mode), ours.load(path)) == (True, 0o600, 1)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as end:
        ours.save(2, pipe)
        assert ours.load(io.BytesIO(end.read())) == 2


@pytest.mark.parametrize("torch", [real, ours], ids=["pytorch", "frit"])
def test_errors(tmp_path, torch):
    x = torch.ones(2)
    for error, call in [
        (RuntimeError, lambda: torch.save(x, tmp_path / "missing" / "x.pt")),
        (AttributeError, lambda: torch.save(x, 3)),
        (RuntimeError, lambda: saved([x, x.view(torch.int32)], torch)),
        (FileNotFoundError, lambda: torch.load(tmp_path / "x.pt")),
        (AttributeError, lambda: torch.load(None)),
        (EOFError, lambda: torch.load(io.BytesIO())),
        (ValueError, lambda: torch.load(saved(x, torch), mmap=True)),
        (RuntimeError, lambda: torch.load(saved(x, torch), "nowhere")),
        (RuntimeError, lambda: torch.load(saved(x, torch), pickle_module=pickle, weights_only=True)),
        (RuntimeError, lambda: torch.load(io.BytesIO(pickle.dumps([1], 2)))),
    ]:
        with pytest.raises(error):
            call()


def test_the_version_is_saved_as_a_plain_string():
    assert real.load(saved(ours.__version__, ours)) == ours.load(saved(ours.__version__, ours)) == "2.13.0"
