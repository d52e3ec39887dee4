"""A file that is truncated, lies, or asks to run code gets an error from torch.load, and has no other effect."""

import codecs
import io
import os
import pickle
import random
import struct
import zipfile
from collections import OrderedDict

import pytest

from frit import torch
from frit.torch._utils import _rebuild_from_type_v2, _rebuild_tensor_v2

CLEAR_ERRORS = RuntimeError, pickle.UnpicklingError, EOFError


class Call:
    def __init__(self, function, *arguments, state=None):
        self.parts = function, arguments, state

    def __reduce__(self):
        return self.parts


class Reference(tuple):
    pass


def storage(length=6, key="0"):
    return Reference(("storage", torch.FloatStorage, key, "cpu", length))


def tensor(size=(6,), stride=(1,), offset=0, memory=None, state=None):
    return Call(_rebuild_tensor_v2, memory or storage(), offset, size, stride, False, {}, state=state)


def archive(obj, data=bytes(24), compression=zipfile.ZIP_STORED):
    """`obj` is pickled, unless it is a pickle already."""
    if not isinstance(obj, bytes):
        pickler = pickle.Pickler(written := io.BytesIO(), 2)
        pickler.persistent_id = lambda part: tuple(part) if isinstance(part, Reference) else None
        pickler.dump(obj)
        obj = written.getvalue()
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as records:
        records.writestr("x/data.pkl", obj)
        records.writestr("x/data/0", data)
    return file.getvalue()


def load(data, **options):
    return torch.load(io.BytesIO(data), **options)


def test_these_files_load_when_they_are_honest():
    assert load(archive(tensor((2, 2), (3, 1), 1))).tolist() == [[0, 0], [0, 0]]
    assert load(archive(tensor((10**12,), (0,)))).shape == (10**12,)


@pytest.mark.parametrize("weights_only", [True, False])
@pytest.mark.parametrize(
    ("lie", "message"),
    [
        (tensor((7,)), "outside its storage"),
        (tensor(offset=1), "outside its storage"),
        (tensor((2,), (2**40,)), "outside its storage"),
        (tensor((), (), 6), "outside its storage"),
        (tensor(offset=-1), "not counts"),
        (tensor((2,), (-1,)), "not counts"),
        (tensor((-1,)), "not counts"),
        (tensor((2.0,)), "not counts"),
        (tensor((2, 3)), "not counts"),
        (tensor((1,) * 1000, (1,) * 1000), "not counts"),
        (tensor((2**40, 2**40), (0, 0)), "too large"),
        (tensor(memory=storage(2**50)), "has a record of 24"),
        (tensor(memory=storage(-6)), "unknown way"),
        (tensor(memory=storage(key="../1")), "no record"),
        (tensor(memory="text"), "not made of a storage"),
        ([tensor(), tensor((60,), memory=storage(60))], "outside its storage"),
    ],
)
def test_lies_about_tensors(lie, message, weights_only):
    with pytest.raises(RuntimeError, match=message):
        load(archive(lie), weights_only=weights_only)


def test_code_runs_only_when_asked_for(tmp_path):
    file = archive(Call(os.mkdir, str(tmp_path / "made")))
    with pytest.raises(pickle.UnpicklingError, match=r"posix\.mkdir"):
        load(file)
    assert os.listdir(tmp_path) == []
    load(file, weights_only=False)
    assert os.listdir(tmp_path) == ["made"]


NESTED_TUPLE = b")" + b"2\x86" * 60  # 2**60 parts, if each is counted wherever it occurs


@pytest.mark.parametrize(
    "content",
    [
        Call(bytearray, 10**12),
        Call(torch.UntypedStorage, 10**12),
        Call(torch.Tensor, 10**12),
        Call(set, tensor((10**12,), (0,))),
        Call(torch.Size, tensor((10**12,), (0,))),
        Call(codecs.encode, b"a", "hex"),
        Call(torch.load, "another file"),
        Call(OrderedDict, state={"append": bytearray}),
        tensor(state=(None, {"_offset": 10**9})),
        b"ctorch\nTensor\nN}Vmark\nK\x01s\x86b.",
        b"ctorch\nTensor\n)\x81.",
        b"(Va\niposix\nmkdir\n.",
        b"}" + NESTED_TUPLE + b"Ns.",
        b"(" + NESTED_TUPLE + b"\x91.",
        b"\x96" + struct.pack("<Q", 2**50) + b".",
        b"\x8e" + struct.pack("<Q", 2**50) + b".",
        b"\xff",
    ],
    ids=lambda content: "pickle" if isinstance(content, bytes) else content.parts[0].__name__,
)
def test_allowed_names_cannot_be_misused(content):
    with pytest.raises((pickle.UnpicklingError, RuntimeError), match=r"torch\.load"):
        load(archive(content))
    assert not hasattr(torch.Tensor, "mark")


def test_attributes_cannot_move_a_tensor():
    state = {"_offset": 10**9}
    file = archive(Call(_rebuild_from_type_v2, _rebuild_tensor_v2, torch.Tensor, tensor().parts[1], (state, state)))
    assert load(file).storage_offset() == 0


def test_lies_about_records():
    honest = archive(tensor())
    entry = honest.rindex(b"PK\x01\x02")
    for position, numbers in (20, (2**31, 2**31)), (24, (2**31,)), (42, (2**31,)), (42, (1,)), (16, (1,)):
        lying = bytearray(honest)
        struct.pack_into(f"<{len(numbers)}I", lying, entry + position, *numbers)
        with pytest.raises(RuntimeError, match="damaged"):
            load(lying)
    with pytest.raises(RuntimeError, match="would expand"):
        load(archive(tensor(memory=storage(2**23)), bytes(2**25), zipfile.ZIP_DEFLATED))


def test_the_old_format_lying_about_a_size():
    torch.save(torch.zeros(70_000, dtype=torch.uint8), file := io.BytesIO(), _use_new_zipfile_serialization=False)
    with pytest.raises(RuntimeError, match="larger than the whole file"):
        load(file.getvalue().replace(struct.pack("<i", 70_000), struct.pack("<i", 2**31 - 1)))


@pytest.mark.parametrize("is_zip", [True, False])
def test_truncated_or_changed_anywhere(is_zip):
    torch.save({"w": torch.arange(6.0).view(2, 3)}, file := io.BytesIO(), _use_new_zipfile_serialization=is_zip)
    data, chance = file.getvalue(), random.Random(0)
    for position in range(len(data)):
        with pytest.raises(CLEAR_ERRORS):
            load(data[:position])
        changed = bytearray(data)
        changed[position] ^= chance.randrange(1, 256)
        try:
            loaded = load(changed)
        except CLEAR_ERRORS:
            continue
        assert not is_zip or loaded["w"].tolist() == [[0, 1, 2], [3, 4, 5]]  # Only zip has checksums.
