"""The classes from before dtypes, such as `torch.FloatTensor`, and the arguments that they and `torch.Tensor` take."""

from typing import Any

import numpy

from frit import _dtypes as dtypes
from frit._dtypes import DType
from frit._graph.record import allocate
from frit._graph.value import view
from frit._primitives.form import form_of
from frit.torch._device import open_device
from frit.torch._dtype import defaults, dtype, dtype_of
from frit.torch._functions.creation import shape_of
from frit.torch._functions.exchange import as_tensor, from_data
from frit.torch._layout import strided
from frit.torch._tensor import Size, Tensor

_NAMES = {
    **{"Half": "float16", "BFloat16": "bfloat16", "Float": "float32", "Double": "float64", "Bool": "bool"},
    **{"Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32", "Long": "int64"},
}
_UNNAMED = {
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
    **{f"uint{n}": f"UInt{n}" for n in (16, 32, 64)},
}
_PREFIXES = {element: prefix for prefix, element in _NAMES.items()} | _UNNAMED


def constructed(element: DType | None, args: tuple[Any, ...], device: Any) -> Tensor:
    """Integers are sizes, a sequence is data, and a tensor is aliased. An `element` of None is the default float."""
    if len(args) == 1 and isinstance(args[0], Tensor):
        given = args[0]._form
        if element is not None and (given.dtype is not element or given.device is not open_device(device)):
            raise TypeError(f"expected a tensor of {element} on {device}, got one of {given.dtype} on {args[0].device}")
        return view(args[0], given)
    element, place = element or defaults.floating, open_device(device)
    if len(args) == 1 and not isinstance(args[0], int | numpy.integer | Size):
        if isinstance(args[0], numpy.ndarray):
            return as_tensor(args[0], dtype_of(element), device)
        if not hasattr(args[0], "__len__"):
            raise TypeError(f"new(): data must be a sequence (got {type(args[0]).__name__})")
        return from_data(args[0], element, place)
    return allocate(Tensor, form_of(place, element, shape_of(args or (0,))))


def type_name(tensor: Tensor) -> str:
    return f"torch.{'cuda.' if tensor.is_cuda else ''}{_PREFIXES[tensor._form.dtype.name]}Tensor"


class tensortype(type):
    """Calling one gives a plain Tensor, and `isinstance` looks at a tensor's dtype and device."""

    dtype: dtype
    is_cuda: bool

    def __call__(cls, *args: Any, device: Any = None) -> Tensor:
        kind = "cuda" if cls.is_cuda else "cpu"
        if device is not None and (open_device(device) is open_device("cpu")) is cls.is_cuda:
            raise RuntimeError(f"legacy constructor expects device type: {kind} but {device} was passed")
        return constructed(cls.dtype._element, args, kind if device is None else device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and (instance.dtype, instance.is_cuda) == (cls.dtype, cls.is_cuda)


def _types(module: str) -> dict[str, tensortype]:
    facts = {"__module__": module, "is_cuda": module.endswith("cuda"), "is_sparse": False, "layout": strided}
    return {
        f"{prefix}Tensor": tensortype(f"{prefix}Tensor", (), {"dtype": dtype_of(dtypes.BY_NAME[name]), **facts})
        for prefix, name in _NAMES.items()
    }


CPU_TYPES, CUDA_TYPES = _types("frit.torch"), _types("frit.torch.cuda")


def type_named(given: Any) -> tensortype:
    """From the class itself or its full name."""
    if given is Tensor or given == "torch.Tensor":
        return CPU_TYPES[f"{_PREFIXES[defaults.floating.name]}Tensor"]
    if isinstance(given, tensortype):
        return given
    if not isinstance(given, str):
        raise TypeError(f"expected a dtype, a tensor type or its name, got {given!r}")
    module, _, name = given.rpartition(".")
    found = {"torch": CPU_TYPES, "torch.cuda": CUDA_TYPES}.get(module, {}).get(name)
    if found is None:
        raise ValueError(f"invalid type: {given!r}")
    return found
