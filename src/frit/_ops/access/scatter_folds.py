"""Folds the values that picks send to each element of a result. The picks are within bounds, and not negative."""

from collections.abc import Sequence
from math import inf, prod

from frit import _dtypes as dtypes
from frit._graph.value import Value, view
from frit._ops.access.positions import Pick, gather, iota, scatter, scatter_maximum
from frit._ops.autograd.rules import differentiable
from frit._ops.elementwise import copy, full
from frit._ops.operand import Operand, operand
from frit._ops.ordering.sorting import argsort, order_keys, search
from frit._primitives.form import Shape, contiguous_strides, form_of

FOLDS = ("sum", "prod", "mean", "amax", "amin")


def _at(values: Operand, places: Operand) -> Operand:
    return gather(values, [(0, places)], 0, trusted=True)


def _added(start: Operand, places: Operand, source: Operand | int) -> Operand:
    """In a type that every device adds atomically."""
    total = copy(start, start.dtype.working if start.dtype.kind in "fc" else dtypes.int64)
    scatter(total, [(0, places)], 0, source, trusted=True, accumulate=True)
    return total


def _multiplied(start: Operand, places: Operand, source: Operand) -> Operand:
    """Sorting brings each element's factors together, and each round then doubles how many one product holds."""
    order = argsort(places)
    places, products, turns = _at(places, order), _at(source, order), iota(Operand, places.shape[0], places.device)
    for bit in range((places.shape[0] - 1).bit_length()):
        earlier = (turns - (1 << bit)).call("maximum", 0)
        joins = (turns >= 1 << bit) & _at(places, earlier).equals(places)
        products = products * joins.where(_at(products, earlier), products.filled(1))
    slots = iota(Operand, start.shape[0], start.device)
    last = (search(places, slots, right=True) - 1).call("maximum", 0)
    return start * _at(places, last).equals(slots).where(_at(products, last), start.filled(1))


@differentiable
def _greatest(start: Value, places: Value, source: Value) -> Operand:
    """Of signed integers or floats, of 32 or 64 bits. The atomic maximum of their keys lets NaN win."""
    form, keys = start._form, copy(order_keys(operand(start)))
    scatter_maximum(keys, [(0, places)], order_keys(operand(source)))
    if form.dtype.kind != "f":
        return keys
    magnitudes = abs(keys)
    magnitudes = view(magnitudes, form_of(form.device, form.dtype, form.shape))
    return (keys < 0).where(-magnitudes, magnitudes)


@_greatest.gradient("start", "source")
def _(gradient: Operand, start: Operand, places: Operand, source: Operand, result: Operand) -> tuple[Operand, Operand]:
    """Equal winners share it."""
    stays, wins = start.equals(result), source.equals(_at(result, places))
    share = gradient / _added(stays, places, wins).call("maximum", 1)
    return stays.where(share, 0), wins.where(_at(share, places), 0)


def _extreme(start: Operand, places: Operand, source: Operand, is_greatest: bool) -> Operand:
    is_float = start.dtype.kind == "f"
    start, source = (each.to(each.dtype.working if is_float else dtypes.int64) for each in (start, source))
    if is_greatest:
        return _greatest(start, places, source)
    return -_greatest(-start, places, -source) if is_float else ~_greatest(~start, places, ~source)


def _places(picks: Sequence[Pick], shape: Shape, source: Shape) -> Operand:
    strides = contiguous_strides(shape)
    first, *others = (operand(index).to(dtypes.int64) * strides[axis] for axis, index in picks)
    return sum(others, first).broadcast(source).reshape((prod(source),))


def scatter_fold(start: Value, picks: Sequence[Pick], source: Value, fold: str, includes_start: bool) -> Operand:
    """There is a pick for each axis, and they broadcast to the source. An element that gets no value stays as it is."""
    shape, dtype = start._form.shape, start._form.dtype
    places = _places(picks, shape, source._form.shape)
    values, old = operand(source).reshape(places.shape), operand(start).reshape((prod(shape),))
    counts = _added(full(Operand, places._form.viewed(old.shape), int(includes_start)), places, 1)
    if not includes_start:
        low, high = (-inf, inf) if dtype.kind in "fc" else (0, 1) if dtype.kind == "b" else dtype.limits
        old = (counts > 0).where(old.filled({"prod": 1, "amax": low, "amin": high}.get(fold, 0)), old)
    if fold in ("amax", "amin"):
        result = _extreme(old, places, values, fold == "amax")
    else:
        result = _multiplied(old, places, values) if fold == "prod" else _added(old, places, values)
    if fold == "mean":
        counts = counts.call("maximum", 1)
        result = result / counts if dtype.kind in "fc" else result // counts
    return result.to(dtype).reshape(shape)
