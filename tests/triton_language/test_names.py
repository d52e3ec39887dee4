"""The names that real kernels use, and the types as the host sees them."""

from importlib import import_module
from operator import attrgetter

import pytest

import frit.triton.language as tl

LANGUAGE = """
constexpr arange store load program_id float32 where zeros sum int64 maximum int32 exp full minimum cdiv log abs dot
bfloat16 max float16 sqrt atomic_add cast cumsum int1 num_programs trans uint32 static_range floor range min
make_block_ptr sigmoid ceil float64 reduce math.rsqrt multiple_of philox static_assert zeros_like debug_barrier sin
dtype int16 int8 tensor argmax cos device_assert exp2 float8e4nv math.exp2 math.log2 max_contiguous reshape rsqrt
uint8 associative_scan broadcast_to clamp fdiv float8e5 make_tensor_descriptor math.floor math.tanh split uint64
advance argmin atomic_cas atomic_xchg join math.log permute pointer_type sort atomic_max cat fma
inline_asm_elementwise log2 math math.erf math.exp math.fma rand reduce_or uint16 uint_to_uniform_float
"""
LIBDEVICE = """
tanh pow rsqrt exp erf atan2 finitef isfinited isnan acos asin atan exp2 fast_expf isinf rint tan
"""


def test_the_language_has_every_name():
    assert all(attrgetter(*LANGUAGE.split())(tl))


@pytest.mark.parametrize("path", ["extra.libdevice", "extra.cuda.libdevice", "math"])
def test_libdevice_has_every_name(path):
    module = import_module(f"frit.triton.language.{path}")
    assert [name for name in LIBDEVICE.split() if not callable(getattr(module, name, None))] == []


def test_the_private_names_that_libraries_import():
    assert (tl.standard._log2(64), tl.core._unwrap_if_constexpr(tl.core.CONSTEXPR_0)) == (6, 0)
    assert tl.core.get_int_dtype(bitwidth=16, signed=False) is tl.uint16


def test_types_answer_tritons_queries():
    assert (str(tl.float32), repr(tl.bfloat16), tl.dtype("fp16")) == ("fp32", "triton.language.bfloat16", tl.float16)
    assert (tl.int1.is_int_unsigned(), tl.float8e5.is_standard_floating(), tl.float8e5.is_fp8()) == (True, False, True)
    assert (tl.int8.get_int_min_value(), tl.uint16.get_int_max_value(), tl.float16.fp_mantissa_width) == (
        -128,
        65535,
        10,
    )
    assert tl.pointer_type(tl.int32) == tl.pi32_t != tl.int32


def test_a_constexpr_acts_as_its_value_on_the_host():
    size = tl.constexpr(4)
    assert (2 * size + 1, size // 3, 1 << size, "abcde"[size], float(size), {4: "found"}[size]) == (
        9,
        1,
        16,
        "e",
        4,
        "found",
    )
    assert size > 3 and not size < 3
