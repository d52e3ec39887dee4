"""Turns either library's results into plain data, and compares those."""

import re
from dataclasses import dataclass

import numpy

# An element may be off by this much of its own size plus a typical element's, the latter taken as at least 1.
TOLERANCES = {
    "float64": 1e-11,
    "complex128": 1e-11,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float16": 3e-3,
    "bfloat16": 2.4e-2,
}


@dataclass
class Seen:
    facts: dict
    values: numpy.ndarray


def dtype_name(dtype):
    return str(dtype).removeprefix("torch.")


def to_numpy(tensor):
    tensor = tensor.detach()
    if dtype_name(tensor.dtype) == "bfloat16":
        tensor = tensor.float()
    if type(tensor).__module__ == "torch":
        tensor = tensor.resolve_conj().resolve_neg()
    return numpy.array(tensor.cpu().numpy())


def tensors_in(torch, result):
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, tuple | list):
        return [tensor for part in result for tensor in tensors_in(torch, part)]
    return [result] if isinstance(result, torch.Tensor) else []


def observe(torch, result, layout=True, tracking=True):
    if isinstance(result, torch.Tensor):
        facts = {"type": type(result).__name__, "dtype": dtype_name(result.dtype), "shape": tuple(result.shape)}
        if layout:
            facts["contiguous"] = result.is_contiguous()
        if tracking:
            facts["requires_grad"] = result.requires_grad
        return Seen(facts, to_numpy(result))
    if isinstance(result, numpy.ndarray | numpy.generic):
        facts = {"type": type(result).__name__, "dtype": result.dtype.name, "shape": result.shape}
        return Seen(facts, numpy.array(result))
    if isinstance(result, float | complex):
        return Seen({"type": type(result).__name__}, numpy.array(result))
    if isinstance(result, dict):
        return {key: observe(torch, part, layout, tracking) for key, part in result.items()}
    if isinstance(result, tuple | list):
        return [type(result).__name__, *(observe(torch, part, layout, tracking) for part in result)]
    if result is None or isinstance(result, int | str | bytes | set | range | slice):
        return result
    if isinstance(result, type):
        return f"class {result.__name__}"
    if type(result).__repr__ is object.__repr__ or not type(result).__module__.startswith(("torch", "frit")):
        raise AssertionError(f"cannot compare a {type(result).__name__}: have the row return plain data")
    return repr(result)


def _assert_close(actual, expected, tolerance, where):
    if expected.dtype.kind not in "fc" or not tolerance:
        numpy.testing.assert_array_equal(actual, expected, err_msg=where)
        return
    wide = numpy.promote_types(expected.dtype, "float64")
    actual, expected = actual.astype(wide), expected.astype(wide)
    sizes = numpy.abs(expected[numpy.isfinite(expected)])
    typical = max(1.0, numpy.quantile(sizes, 0.25, method="lower")) if sizes.size else 1.0
    numpy.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * typical, err_msg=where)


def _as_the_oracle_prints(text):
    """Older releases of PyTorch leave the bias out of a norm's repr."""
    import torch

    return (
        text if "bias" in repr(torch.nn.GroupNorm(1, 1, device="meta")) else re.sub(r"(Norm.*), bias=\w+", r"\1", text)
    )


def assert_same(actual, expected, dtypes=("float32",), exact=False, where=""):
    """Takes what `observe` gave. The tolerance is that of the narrowest among `dtypes` and the value's own."""
    assert type(actual) is type(expected), f"{where}: frit gives {actual!r}, PyTorch {expected!r}"
    if isinstance(expected, Seen):
        assert actual.facts == expected.facts, f"{where}: frit gives {actual.facts}, PyTorch {expected.facts}"
        tolerance = max(TOLERANCES.get(dtype, 0) for dtype in (*dtypes, expected.facts.get("dtype", "float64")))
        _assert_close(actual.values, expected.values, 0 if exact else tolerance, where)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected), f"{where}: frit has keys {list(actual)}, PyTorch {list(expected)}"
        for key in expected:
            assert_same(actual[key], expected[key], dtypes, exact, f"{where}[{key!r}]")
    elif isinstance(expected, list):
        ours, theirs = (f"a {parts[0]} of {len(parts) - 1}" for parts in (actual, expected))
        assert ours == theirs, f"{where}: frit gives {ours}, PyTorch {theirs}"
        for index, pair in enumerate(zip(actual[1:], expected[1:])):
            assert_same(*pair, dtypes, exact, f"{where}[{index}]")
    else:
        actual = _as_the_oracle_prints(actual) if isinstance(actual, str) and "Norm" in actual else actual
        assert actual == expected, f"{where}: frit gives {actual!r}, PyTorch {expected!r}"
