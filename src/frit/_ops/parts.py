"""The real and imaginary parts of complex values."""

from typing import Any

from frit._dtypes import DType
from frit._graph.record import allocate
from frit._graph.value import V, view
from frit._ops.elementwise import assign, laid_out, result_order
from frit._primitives.form import form_of


def parts(value: V) -> tuple[V, V]:
    """Views of a complex value's two parts."""
    form = value._form
    part = form_of(form.device, form.dtype.real, form.shape, tuple(2 * stride for stride in form.strides))
    return view(value, part), view(value, part, 1)


def from_parts(real: V, imaginary: Any, dtype: DType) -> V:
    form = real._form
    result = allocate(real._cls, laid_out(form.device, dtype, form.shape, result_order([form])))
    for target, source in zip(parts(result), (real, imaginary)):
        assign(target, source)
    return result
