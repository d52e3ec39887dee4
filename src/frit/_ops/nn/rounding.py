"""The last step of a formula whose result is in C order, whatever its inputs' layout."""

from frit._dtypes import DType
from frit._ops.elementwise import copy
from frit._ops.operand import Operand


def in_c_order(value: Operand, dtype: DType) -> Operand:
    return value.to(dtype) if value._form.contiguous else copy(value, dtype, range(len(value.shape)))
