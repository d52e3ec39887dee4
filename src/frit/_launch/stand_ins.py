"""Triton's objects that a program passes in place of an array."""

from collections.abc import Sequence
from typing import Any

from frit._launch.arrays import Array, array_of, element_of, reader_of, readers


class TensorWrapper:
    """An array's memory, seen as elements of another type."""

    def __init__(self, base: Any, dtype: Any) -> None:
        self.base, self.dtype = base, dtype

    def __getattr__(self, name: str) -> Any:
        if name not in ("data", "data_ptr", "device", "element_size", "shape", "stride"):
            raise AttributeError(f"a reinterpreted array has no attribute {name!r}")
        return getattr(self.base, name)

    def __repr__(self) -> str:
        return f"TensorWrapper[{self.dtype}]({self.base})"


def _reinterpreted(wrapper: TensorWrapper) -> Array:
    array = array_of(wrapper.base)
    if array is None:
        raise TypeError(f"expected an array to reinterpret, got {type(wrapper.base).__name__}")
    array.element = element_of(wrapper.dtype)
    return array


def reinterpret(tensor: Any, dtype: Any) -> Any:
    base = tensor.base if isinstance(tensor, TensorWrapper) else tensor
    if reader_of(base) is None:
        raise TypeError(f"reinterpret expected an array, got {type(base).__name__}")
    element_of(dtype)
    return base if dtype is getattr(base, "dtype", None) else TensorWrapper(base, dtype)


class MockTensor:
    """Stands for an aligned array in `warmup`."""

    def __init__(self, dtype: Any, shape: Sequence[int] | None = None) -> None:
        self.dtype, self.shape = dtype, [1] if shape is None else shape

    @staticmethod
    def wrap_dtype(argument: Any) -> Any:
        is_torch_dtype = type(argument).__name__ == "dtype" and type(argument).__module__ in ("torch", "frit.torch")
        return MockTensor(argument) if is_torch_dtype else argument

    @staticmethod
    def data_ptr() -> int:
        return 0


readers[TensorWrapper] = _reinterpreted
