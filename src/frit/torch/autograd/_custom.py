"""The call of an `autograd.Function`, on the tape."""

from collections.abc import Sequence
from typing import Any
from weakref import ref

from frit._graph.value import Value, alias, storage_of
from frit._ops.autograd.backward import Leaf
from frit._ops.autograd.rules import track_write
from frit._ops.autograd.tape import Joint, Origin, Output, PassedOn, origin_of, released_error
from frit._ops.elementwise import full
from frit._primitives.form import Form
from frit.torch._device import device_of
from frit.torch._gradient import own
from frit.torch._inplace import note_change
from frit.torch._tensor import Tensor
from frit.torch.autograd._saving import save_tensor


def _among(tensor: Tensor, others: Sequence[Any]) -> bool:
    return any(tensor is other for other in others)


def _twin(tensor: Tensor) -> Tensor:
    """The same memory, off the tape. The context may hold the original without making a cycle."""
    made = alias(Tensor, tensor)
    if type(tensor) is Tensor:
        vars(made).update((name, each) for name, each in vars(tensor).items() if not hasattr(Tensor, name))
    return made


def untracked(result: Any, context: Any, arguments: Sequence[Any]) -> Any:
    if not isinstance(result, Tensor) or _among(result, context._dirty):
        return result
    return _twin(result) if origin_of(result) is not None or _among(result, arguments) else result


class CustomCall(Joint):
    """It refers to its outputs only weakly, since they refer to it."""

    __slots__ = ("context", "forms", "function", "outputs", "saved", "tensor_places")

    def __init__(self, function: Any, context: Any, arguments: Sequence[Any], origins: list[Origin | None]) -> None:
        super().__init__(next(filter(None, origins)).form, origins)
        self.function, self.context = function, context
        self.tensor_places = [place for place, each in enumerate(arguments) if isinstance(each, Tensor)]
        self.forms: list[Form | None] = []  # of the results; None for one that is no tensor
        self.outputs: dict[int, ref[Output]] = {}
        self.saved: list[tuple[Any, int | None]] | None = []  # each with its number, if it is a tracked result

    @property
    def name(self) -> str:
        return f"{self.function.__name__}Backward"

    def _output(self, index: int, kind: type[Output] = Output) -> Output:
        found = self.outputs[index]() if index in self.outputs else None
        if found is None:
            found = kind(self.forms[index], self, index)  # type: ignore[arg-type]
            self.outputs[index] = ref(found)
        return found

    def finish(self, arguments: Sequence[Any], results: Sequence[Any]) -> list[Any]:
        """Puts the results on the tape, and saves what the context was asked to."""
        context, made, numbers = self.context, {}, {}
        storages = [storage_of(arguments[place]) for place in self.tensor_places]
        self.forms = [each._form if isinstance(each, Tensor) else None for each in results]
        for index, result in enumerate(results):
            if not isinstance(result, Tensor) or id(result) in made:
                continue
            if result._form.dtype.kind not in "fc" or _among(result, context._non_differentiable):
                made[id(result)] = untracked(result, context, arguments)
                continue
            twin = made[id(result)] = _twin(result)
            is_dirty = _among(result, context._dirty)
            twin._origin = self._output(index, PassedOn if not is_dirty and twin._storage in storages else Output)
            if is_dirty:
                _require_no_leaf(result)
                track_write(result, twin)
                made[id(result)] = result
            if is_dirty or not _among(result, arguments):
                numbers[id(result)] = index
        self.saved = [
            (None, None) if each is None else self._saved(each, numbers.get(id(each))) for each in context._to_save
        ]
        return [made.get(id(each), each) for each in results]

    def _saved(self, tensor: Tensor, number: int | None) -> tuple[Any, int | None]:
        return save_tensor(tensor if number is None else alias(Tensor, tensor)), number

    def saved_tensors(self) -> tuple[Any, ...]:
        if self.saved is None:
            raise released_error()
        tensors = tuple(None if saved is None else saved.restored(Tensor) for saved, _ in self.saved)
        for tensor, (_, number) in zip(tensors, self.saved):
            if tensor is not None and number is not None:
                tensor._origin = self._output(number)
        return tensors

    def release(self) -> None:
        if self.saved:
            self.saved = None

    def _incoming(self, gradient: Value | None, form: Form | None) -> Tensor | None:
        if form is None or (gradient is None and not self.context._materializes):
            return None
        return full(Tensor, form.viewed(form.shape), 0) if gradient is None else own(gradient, form)

    def backward(self, gradient: dict[int, Value], needed: Sequence[bool]) -> Sequence[Any]:
        incoming = [self._incoming(gradient.get(index), form) for index, form in enumerate(self.forms)]
        found = self.function.backward(self.context, *incoming)
        found, count = found if isinstance(found, tuple) else (found,), len(self.inputs)
        if len(found) < count or any(each is not None for each in found[count:]):
            raise RuntimeError(
                f"function {self.name} returned an incorrect number of gradients (expected {count}, got {len(found)})"
            )
        for place, (each, source) in enumerate(zip(found, self.inputs)):
            if each is not None:
                self._check(place, each, source)
        return found

    def _check(self, place: int, gradient: Any, source: Origin | None) -> None:
        opening = f"function {self.name} returned an invalid gradient at index {place}"
        if place not in self.tensor_places:
            raise RuntimeError(f"{opening}: that input of forward was no tensor, so expected None")
        if not isinstance(gradient, Tensor):
            raise RuntimeError(f"{opening}: expected a Tensor or None, got {type(gradient).__name__}")
        if source is None:
            return
        given, form = gradient._form, source.form
        pairs = zip(form.shape[::-1], given.shape[::-1])
        if len(given.shape) < len(form.shape) or any(extent not in (1, other) for extent, other in pairs):
            raise RuntimeError(f"{opening}: got {list(given.shape)} but expected shape {list(form.shape)}")
        if given.device is not form.device:
            raise RuntimeError(f"{opening}: expected device {device_of(form.device)} but got {gradient.device}")


def _require_no_leaf(tensor: Tensor) -> None:
    if type((tensor if tensor._base is None else tensor._base)._origin) is Leaf:
        raise RuntimeError("a leaf Variable that requires grad has been used in an in-place operation.")


def note_dirty(context: Any, results: Sequence[Any], is_tracked: bool) -> None:
    for tensor in context._dirty:
        if is_tracked and not _among(tensor, results):
            raise RuntimeError("a tensor that a Function marks as dirty must be one of its results")
        note_change(tensor)
