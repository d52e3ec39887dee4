"""What a tensor can say of itself without computing anything."""

from typing import Any

from frit._graph.value import locate
from frit.torch._arguments import axis_of
from frit.torch._layout import contiguous_format, layout, order_of, preserve_format, strided
from frit.torch._registry import attribute, function, method, operation
from frit.torch._tensor import Size, Tensor


def _entry(entries: tuple[int, ...], dim: Any) -> int:
    if not entries:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    return entries[axis_of(dim, len(entries))]


@method()
def size(self: Tensor, dim: int | None = None) -> Any:
    return Size(self._form.shape) if dim is None else _entry(self._form.shape, dim)


@method()
def stride(self: Tensor, dim: int | None = None) -> Any:
    return self._form.strides if dim is None else _entry(self._form.strides, dim)


@method("dim", "ndimension")
def rank(self: Tensor) -> int:
    return len(self._form.shape)


@method("nelement")
@operation(out=False)
def numel(input: Tensor) -> int:
    return input._form.size


@method()
def __len__(self: Tensor) -> int:
    if not self._form.shape:
        raise TypeError("len() of a 0-d tensor")
    return self._form.shape[0]


@method()
def storage_offset(self: Tensor) -> int:
    return locate(self)[1]


@attribute("itemsize")
@method()
def element_size(self: Tensor) -> int:
    return self._form.dtype.itemsize


@attribute()
def nbytes(self: Tensor) -> int:
    return self._form.nbytes


@method()
def is_contiguous(self: Tensor, memory_format: Any = contiguous_format) -> bool:
    if memory_format is contiguous_format or memory_format is preserve_format:
        return self._form.contiguous
    try:
        return self._form.permuted(order_of(memory_format, self._form)).contiguous
    except RuntimeError:
        return False


@function()
def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


@operation(out=False)
def is_floating_point(input: Tensor) -> bool:
    return input._form.dtype.kind == "f"


@operation(out=False)
def is_complex(input: Tensor) -> bool:
    return input._form.dtype.kind == "c"


@operation(out=False)
def is_signed(input: Tensor) -> bool:
    return input.dtype.is_signed


@operation(out=False)
def get_device(input: Tensor) -> int:
    return -1 if input.device.index is None else input.device.index


@attribute()
def is_cuda(self: Tensor) -> bool:
    return self.device.type == "cuda"


@attribute()
def is_cpu(self: Tensor) -> bool:
    return self.device.type == "cpu"


@attribute("layout")
def layout_of(self: Tensor) -> layout:
    return strided


@attribute("is_sparse", "is_meta", "is_quantized", "is_nested", "is_mps", "is_xpu", "is_mkldnn")
def is_of_a_kind_that_frit_lacks(self: Tensor) -> bool:
    return False


@attribute("_version")
def version(self: Tensor) -> int:
    return 0 if self._node is not None else self._storage.version
