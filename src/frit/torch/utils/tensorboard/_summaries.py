"""Each kind of value, as the fields of TensorBoard's `Summary.Value`."""

import io
from itertools import accumulate, repeat
from operator import mul
from typing import Any

import numpy

from frit import torch

GRID_COLUMNS = 8
_GROWING = numpy.array(list(accumulate(repeat(1.1, 773), mul, initial=1e-12)))  # up to 1e20
_USUAL_EDGES = numpy.concatenate([-_GROWING[::-1], [0], _GROWING])


def _array(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return (value.float() if value.dtype is torch.bfloat16 else value).numpy(force=True)
    return numpy.asarray(value)


def _for_plugin(name: str, **tensor: Any) -> dict[str, Any]:
    return {"tensor": tensor, "metadata": {"plugin_data": {"plugin_name": name}}}


def scalar(value: Any, as_tensor: bool = False, is_double: bool = False) -> dict[str, Any]:
    array = _array(value)
    if array.size != 1:
        raise AssertionError(f"add_scalar: expected one number, got {array.size}")
    number = float(array.item())
    if not as_tensor:
        return {"simple_value": number}
    kind = "double" if is_double else "float"
    return _for_plugin("scalars", dtype=f"DT_{kind.upper()}", **{f"{kind}_val": [number]})


def text(string: str) -> dict[str, Any]:
    return _for_plugin("text", dtype="DT_STRING", tensor_shape={"dim": [{"size": 1}]}, string_val=[string.encode()])


def histogram(values: Any, bins: Any, max_bins: int | None) -> dict[str, Any]:
    numbers = _array(values).astype(float).ravel()
    counts, edges = numpy.histogram(numbers, _USUAL_EDGES if isinstance(bins, str) and bins == "tensorflow" else bins)
    if max_bins is not None and len(counts) > max_bins:
        starts = numpy.arange(0, len(counts), len(counts) // max_bins)
        counts, edges = numpy.add.reduceat(counts, starts), numpy.append(edges[starts], edges[-1])
    if not counts.any():
        raise ValueError("add_histogram: no value falls in any bin")
    first, last = numpy.flatnonzero(counts)[[0, -1]]
    # Buckets have only upper limits, so an empty one in front gives the first its lower limit.
    fields = {"bucket": [0, *counts[first : last + 1]], "bucket_limit": edges[first : last + 2]}
    fields |= {"min": numbers.min(), "max": numbers.max(), "num": numbers.size}
    return {"histo": fields | {"sum": numbers.sum(), "sum_squares": numbers @ numbers}}


def image(pixels: Any, axes: str) -> dict[str, Any]:
    """Bytes, or other numbers from 0 to 1. A batch becomes a grid."""
    from PIL import Image

    array, axes = _array(pixels), axes.upper()
    if array.ndim != len(axes) or sorted(axes) != sorted({"H", "W", *axes} & set("NHWC")):
        raise AssertionError(f"an image of shape {array.shape} does not have the axes {axes}")
    absent = "".join(axis for axis in "NC" if axis not in axes)
    array = array.reshape(array.shape + (1,) * len(absent)).transpose([(axes + absent).index(axis) for axis in "NHWC"])
    if array.dtype != numpy.uint8:
        array = (array.astype(numpy.float32) * 255).clip(0, 255).astype(numpy.uint8)
    columns = min(len(array), GRID_COLUMNS)
    array = numpy.pad(array, [(0, -len(array) % columns), (0, 0), (0, 0), (0, 0)])
    grid = numpy.vstack([numpy.hstack(row) for row in array.reshape(-1, columns, *array.shape[1:])])
    grid = grid.repeat(3, axis=2) if grid.shape[2] == 1 else grid
    Image.fromarray(grid).save(encoded := io.BytesIO(), "PNG")
    return {"image": dict(zip(("height", "width", "colorspace"), grid.shape), encoded_image_string=encoded.getvalue())}
