"""Files go through NumPy's own readers and writers, so each gives the bytes and the arrays that NumPy gives."""

import io

import numpy
import pytest
from engines import GPU, using
from numpy_door.oracle import DOORS, DTYPES, _inputs, assert_values, fallback

import frit.cupy

TEXTS = {
    "plain": b"1,2.5\n3,4\n",
    "windows": b"1,2.5\r\n3,4\r\n\r\n",
    "byte order mark": b"\xef\xbb\xbf1,2.5\n3,4\n",
    "title": b"# survey\nx,y\n1,2.5\n3,4\n",
    "semicolons": b"1;2,5\n3;4\n",
    "gaps": b"1,\n,4\nnan,-inf\n",
    "ragged": b"1,2\n3\n",
    "quoted": b'"1","2.5"\n"3","4"\n',
    "one number": b"7",
    "empty": b"",
}
READERS = [
    ("loadtxt", {}),
    ("loadtxt", {"dtype": "float32", "quotechar": '"', "unpack": True, "encoding": "utf-8-sig"}),
    ("loadtxt", {"skiprows": 2, "usecols": (1,), "ndmin": 2}),
    ("loadtxt", {"dtype": str}),
    ("genfromtxt", {}),
    ("genfromtxt", {"filling_values": -1, "dtype": int, "invalid_raise": False}),
    ("genfromtxt", {"names": True, "skip_header": 1}),
    ("genfromtxt", {"usemask": True}),
]


@pytest.fixture(params=[(door, engine) for door in DOORS for engine in ("never", GPU)], ids="-".join)
def xp(request):
    with using(request.param[1]), fallback("error"):
        yield DOORS[request.param[0]]


def assert_same(xp, got, expected):
    is_plain = type(expected) is numpy.ndarray and expected.dtype.name in DTYPES and expected.dtype.isnative
    assert type(got) is (xp.ndarray if is_plain else type(expected))
    if is_plain:
        assert_values(frit.cupy.asnumpy(got), expected)
        assert got.flags.f_contiguous == expected.flags.f_contiguous
    else:
        assert repr(got) == repr(expected)


def written(writer, *args, **kwargs):
    file = io.BytesIO()
    writer(file, *args, **kwargs)
    return file.getvalue()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("text", TEXTS)
def test_reading_text(xp, text, tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(TEXTS[text])
    for reader, options in READERS:
        try:
            expected = getattr(numpy, reader)(path, delimiter=",", **options)
        except Exception as error:
            with pytest.raises(type(error)) as raised:
                getattr(xp, reader)(path, delimiter=",", **options)
            assert str(raised.value) == str(error)
        else:
            assert_same(xp, getattr(xp, reader)(path, delimiter=",", **options), expected)


def test_writing_text(xp):
    for dtype, options in [
        ("float64", {}),
        ("int8", {"fmt": "%d", "delimiter": ";", "header": "é"}),
        ("complex64", {}),
    ]:
        host = _inputs(dtype)["n"]
        assert written(xp.savetxt, xp.array(host).T[::-1], **options) == written(numpy.savetxt, host.T[::-1], **options)
    with pytest.raises(ValueError, match="1D or 2D"):
        written(xp.savetxt, xp.array(_inputs("int8")["t"]))


@pytest.mark.parametrize("dtype", [name for name in DTYPES if name != "bfloat16"])
def test_npy(xp, dtype):
    for host in map(_inputs(dtype).get, "nfze"):
        saved = written(xp.save, xp.array(host))
        assert saved == written(numpy.save, host)
        assert_same(xp, xp.load(io.BytesIO(saved)), host)


@pytest.mark.parametrize("writer", ["savez", "savez_compressed"])
def test_npz(xp, writer, tmp_path):
    host = _inputs("float32")
    others = {"words": numpy.array(["a", "bc"]), "swapped": numpy.arange(3, dtype=">i4")}
    getattr(xp, writer)(tmp_path / "all", xp.array(host["f"]), rows=xp.array(host["a"])[::2], **others)
    with xp.load(tmp_path / "all.npz") as archive, numpy.load(tmp_path / "all.npz") as expected:
        assert sorted(archive) == ["arr_0", "rows", "swapped", "words"]
        assert_values(expected["rows"], host["a"][::2])
        for name, got in archive.items():
            assert_same(xp, got, expected[name])
        assert_same(xp, archive.f.arr_0, host["f"])


def test_memory_maps_and_bad_files(xp, tmp_path):
    numpy.save(tmp_path / "x.npy", numpy.arange(3))
    mapped = xp.load(tmp_path / "x.npy", mmap_mode="r")
    assert (type(mapped), mapped.tolist()) == (xp.ndarray if xp is frit.cupy else numpy.memmap, [0, 1, 2])
    with pytest.raises(ValueError, match="allow_pickle"):
        xp.load(io.BytesIO(written(numpy.save, numpy.array([{}]))))
    with pytest.raises(ValueError, match="EOF"):
        xp.load(io.BytesIO(written(numpy.save, numpy.arange(3))[:-1]))
    with pytest.raises(FileNotFoundError):
        xp.load(tmp_path / "absent.npy")


def test_raw_data(xp, tmp_path):
    expected = numpy.array([1, 2, 3], "int16")
    xp.array(expected).tofile(tmp_path / "raw")
    assert_same(xp, xp.fromfile(tmp_path / "raw", "int16"), expected)
    assert_same(xp, xp.frombuffer(expected.tobytes(), "int16"), expected)
    assert_same(xp, xp.fromstring("1 2 3", "int16", sep=" "), expected)
    assert_same(xp, xp.fromiter(range(1, 4), "int16"), expected)
