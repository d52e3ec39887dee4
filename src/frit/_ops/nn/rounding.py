"""The last step of a formula whose result has a set layout, whatever its inputs' is."""

from frit._dtypes import DType
from frit._ops.elementwise import copy
from frit._ops.nn.channels import channels_last_order
from frit._ops.operand import Operand


def in_c_order(value: Operand, dtype: DType) -> Operand:
    return value.to(dtype) if value._form.contiguous else copy(value, dtype, range(len(value.shape)))


def as_images(value: Operand, dtype: DType, channels_last: bool) -> Operand:
    return copy(value, dtype, channels_last_order(len(value.shape))) if channels_last else in_c_order(value, dtype)
