"""Collectives on values. Each is issued at the call, and gives a `Transfer`."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.value import Value, alias, view
from frit._graph.write import write
from frit._ops.elementwise import cast, compute_in, copy, full
from frit._ops.exchange.in_flight import Transfer, memory_of, on_device
from frit._primitives.form import form_of
from frit._runtime.collectives.communicator import Message
from frit._runtime.collectives.group import Group
from frit._runtime.device import Device

Letter = tuple[int, Value, int]  # a peer, what is sent or received, and a tag

_ON_TRUTHS = {"add": "maximum", "multiply": "minimum", "bitwise_or": "maximum", "bitwise_and": "minimum"}


def _flat(value: Value, dtype: DType | None = None) -> Value:
    """Its elements as they are now, in C order and off the tape."""
    dense = copy(alias(Value, value), dtype, range(len(value._form.shape)))
    return view(dense, dense._form.viewed((dense._form.size,)))


def _piece(flat: Value, start: int, count: int) -> Value:
    return view(flat, flat._form.viewed((count,)), start)


def _seen_as(flat: Value, dtype: DType) -> Value:
    return view(flat, form_of(flat._form.device, dtype, (flat._form.nbytes // dtype.itemsize,)))


def _terms(transfer: Transfer, value: Value) -> str:
    return f"{transfer.what} of {value._form.size} {value._form.dtype.name}"


def _mean(total: Value, count: int) -> Value:
    """That of integers is rounded towards zero."""
    dtype = total._form.dtype
    if not dtype.is_integer:
        return compute_in(dtype, "divide", total, count)
    wide = dtypes.integer(dtype.kind, 8)
    return compute_in(
        wide, "floor_divide", compute_in(wide, "subtract", total, compute_in(wide, "fmod", total, count)), count
    )


def _reduction_for(dtype: DType, reduction: str) -> str:
    if dtype.kind == "c" and reduction not in ("add", "mean"):
        raise ValueError(f"complex numbers can only be summed or averaged across ranks, not reduced by {reduction}")
    if (reduction.startswith("bitwise") and dtype.kind == "f") or (reduction == "mean" and dtype.kind == "b"):
        raise TypeError(f"cannot reduce {dtype} across ranks by {reduction}")
    return _ON_TRUTHS.get(reduction, reduction) if dtype.kind == "b" else reduction


def _reduce(
    transfer: Transfer, source: Value, target: Value | None, reduction: str, root: int | None, scatters: bool
) -> Transfer:
    dtype, engine, size = source._form.dtype, transfer.communicator, transfer.group.size
    if not transfer.terms:
        where = "" if root is None else f" to rank {transfer.group.ranks[root]}"
        transfer.terms = f"{_terms(transfer, source)} by {reduction}{where}"
    reduction = _reduction_for(dtype, reduction)
    flat = _flat(source)
    if engine is None or not flat._form.size:
        if target is not None:
            transfer.deliver(target, lambda: flat)
        return transfer.start(None)
    divides = reduction == "mean" and not engine.can_reduce(reduction)
    if not divides and not engine.can_reduce(reduction):
        raise ValueError(f"{engine.name} cannot reduce by {reduction}")
    plain = dtypes.uint8 if dtype.kind == "b" else dtype.real
    working = engine.working_dtype(plain)
    flat = _flat(_seen_as(flat, plain), working)
    result = transfer.room(working, 0 if target is None else flat._form.size // (size if scatters else 1))
    if target is not None:
        transfer.deliver(target, lambda: _seen_as(cast(_mean(result, size) if divides else result, plain), dtype))
    arguments = transfer.source(flat), memory_of(result), working, "add" if divides else reduction
    return (
        transfer.start(engine.reduce_scatter, *arguments)
        if scatters
        else transfer.start(engine.reduce, *arguments, root)
    )


def reduce(group: Group, value: Value, reduction: str, root: int | None = None) -> Transfer:
    """To every rank if `root` is None."""
    transfer = Transfer(group, "all_reduce" if root is None else "reduce", value._form.device)
    return _reduce(transfer, value, value if root in (None, group.rank) else None, reduction, root, False)


def reduce_scatter(group: Group, target: Value, source: Value, reduction: str) -> Transfer:
    return _reduce(Transfer(group, "reduce_scatter", source._form.device), source, target, reduction, None, True)


def broadcast(group: Group, value: Value, root: int) -> Transfer:
    transfer = Transfer(group, "broadcast", value._form.device)
    transfer.terms = f"{_terms(transfer, value)} from rank {group.ranks[root]}"
    if transfer.communicator is None or not value._form.size:
        return transfer.start(None)
    if root == group.rank:
        return transfer.start(transfer.communicator.broadcast, transfer.source(_flat(value)), root)
    result = transfer.room(value._form.dtype, value._form.size)
    transfer.deliver(value, lambda: result)
    return transfer.start(transfer.communicator.broadcast, memory_of(result), root)


def all_gather(group: Group, targets: Sequence[Value], source: Value) -> Transfer:
    """The targets, one after another, take all the ranks' elements."""
    transfer, form, flat = Transfer(group, "all_gather", source._form.device), source._form, _flat(source)
    engine, transfer.terms = transfer.communicator if form.size else None, _terms(transfer, source)
    result = flat if engine is None else transfer.room(form.dtype, form.size * group.size)
    counts = [target._form.size for target in targets]
    for target, start, count in zip(targets, accumulate(counts, initial=0), counts):
        transfer.deliver(target, partial(_piece, result, start, count))
    if engine is None:
        return transfer.start(None)
    return transfer.start(engine.all_gather, transfer.source(flat), memory_of(result))


def _received(transfer: Transfer, receive: int, result: Value, target: Value) -> Value:
    """Past the end of a short message, the target stays as it is."""
    if missing := transfer.request.shortfall(receive):
        old, start = on_device(_flat(target), result._form.device), result._form.nbytes - missing
        tail, old_tail = (_piece(_seen_as(each, dtypes.uint8), start, missing) for each in (result, old))
        write(tail, old_tail, old_tail._form)
    return result


def exchange(
    group: Group, what: str, sends: Sequence[Letter], receives: Sequence[Letter], is_paired: bool = False
) -> Transfer:
    """Letters with the tag -1 make up a collective. One that `is_paired` is alone, and no third rank knows of it."""
    letters = [*sends, *receives]
    transfer = Transfer(group, what, letters[0][1]._form.device, letters[0][0] if is_paired else None)
    engine, outgoing = transfer.communicator, []
    incoming: list[Message] = []

    def number(peer: int) -> int:
        return peer if engine is None or engine.size == group.size else int(peer > group.rank)

    own = [_flat(value) for peer, value, _ in sends if peer == group.rank]
    own_targets = [value for peer, value, _ in receives if peer == group.rank]
    if [each._form.size for each in own] != [each._form.size for each in own_targets]:
        raise ValueError(f"{what}: what rank {group.world.rank} sends to itself differs from what it expects of itself")
    for target, flat in zip(own_targets, own):
        transfer.deliver(target, partial(_piece, flat, 0, flat._form.size))
    for peer, value, tag in sends:
        if peer != group.rank:
            outgoing.append(Message(number(peer), transfer.source(_flat(value)), tag))
    for peer, value, tag in receives:
        if peer != group.rank:
            result = transfer.room(value._form.dtype, value._form.size)
            transfer.deliver(value, partial(_received, transfer, len(incoming), result, alias(Value, value)))
            incoming.append(Message(number(peer), memory_of(result), tag))
    ways = [(group.rank, peer) for peer, _, _ in sends] + [(peer, group.rank) for peer, _, _ in receives]
    is_collective = letters[0][2] < 0
    if is_collective:  # Sizes may differ from rank to rank, and each receiver checks its own.
        transfer.terms = f"{what} of {letters[0][1]._form.dtype.name}"
    transfer.is_owed = is_collective or bool(sends)
    return transfer.start(engine.exchange if engine else None, outgoing, incoming, ways=None if is_collective else ways)


def barrier(group: Group, device: Device) -> Transfer:
    token = full(Value, form_of(device, dtypes.int32, (1,)), 0)
    transfer = Transfer(group, "barrier", device)
    transfer.terms = "barrier"
    return _reduce(transfer, token, token, "add", None, False)
