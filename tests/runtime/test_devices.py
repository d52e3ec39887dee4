"""Naming, counting and choosing devices."""

import pytest

from frit._runtime.cuda import census
from frit._runtime.devices import get_device, opened_devices


def test_one_object_for_each_name():
    assert get_device("cpu") is get_device("cpu")
    assert get_device("sim") is get_device("sim:sm_90")
    assert {"cpu", "sim:sm_90"} <= {device.name for device in opened_devices()}


@pytest.mark.parametrize(
    "name", ["", "gpu", "CPU", "cpu:0", "cuda:", "cuda:-1", "cuda:x", "sim:sm_10", "hip:x", "sim:gfx1"]
)
def test_bad_name(name):
    with pytest.raises(ValueError, match=f"cpu, cuda, cuda:N, sim or sim:sm_90; got '{name}'"):
        get_device(name)


def test_card_without_a_driver(monkeypatch):
    monkeypatch.setattr(census, "has_driver", lambda: False)
    with pytest.raises(RuntimeError, match="no NVIDIA driver"):
        get_device("cuda:99")


@pytest.mark.parametrize(("chosen", "expected"), [("", "cpu"), ("sim", "sim:sm_90")])
def test_default_device(python, chosen, expected):
    script = """
        import sys
        from frit._runtime.devices import opened_devices
        from frit._runtime.choosing import default_device
        assert not opened_devices() and not {"subprocess", "cuda.bindings"} & set(sys.modules)
        print(default_device().name)
    """
    assert python(script, FRIT_DEVICE=chosen, CUDA_VISIBLE_DEVICES="") == expected


def test_card_without_the_extra_warns_once(python):
    script = """
        import sys, warnings
        from frit._runtime import choosing
        from frit._runtime.cuda import census
        census.count_cards = lambda: 1
        sys.modules["cuda.bindings"] = None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            print(choosing.default_device().name, choosing.default_device().name, len(caught), caught[0].message)
    """
    output = python(script, FRIT_DEVICE="")
    assert output.startswith("cpu cpu 1 ") and "frit[cuda]" in output


@pytest.mark.parametrize(
    ("visible", "expected"),
    [(None, 4), ("", 0), ("-1", 0), ("3", 1), ("2,0", 2), ("1,1", "asked"), ("0,7", "asked"), ("GPU-1a2b", "asked")],
)
def test_visible_cards(monkeypatch, visible, expected):
    monkeypatch.setattr(census, "has_driver", lambda: True)
    monkeypatch.setattr(census, "_count_by_nvml", lambda: 4)
    monkeypatch.setattr(census, "_count_in_another_process", lambda: "asked")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert census.count_cards() == expected


def test_both_ways_of_counting_agree():
    assert census._count_in_another_process() == census.count_cards()


@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_count_then_fork_then_compute(python, name):
    script = f"""
        import os, numpy
        from frit._runtime.devices import get_device
        from frit._runtime.choosing import gpu_count
        gpu_count()
        if not os.fork():
            device = get_device({name!r})
            buffer = device.allocate(3)
            device.upload(buffer, 0, numpy.uint8([1, 2, 3]))
            print(device.download(buffer, 0, 3))
        else:
            os.wait()
    """
    assert python(script) == "[1 2 3]"
