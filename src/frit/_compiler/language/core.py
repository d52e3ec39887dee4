"""The types and basic operations under their Triton names, for `triton.language.core` and frit's own kernels."""

# ruff: noqa: F401

from builtins import slice, tuple

from frit._compiler.language.library.assembly import inline_asm_elementwise
from frit._compiler.language.library.blocks import (
    advance,
    load_tensor_descriptor,
    make_block_ptr,
    make_tensor_descriptor,
    store_tensor_descriptor,
    tensor_descriptor,
)
from frit._compiler.language.library.debugging import (
    debug_barrier,
    device_assert,
    device_print,
    static_assert,
    static_print,
)
from frit._compiler.language.library.elementwise import (
    PropagateNan,
    add,
    cast,
    clamp,
    maximum,
    minimum,
    mul,
    sub,
    where,
)
from frit._compiler.language.library.folds import associative_scan, map_elementwise, reduce
from frit._compiler.language.library.grid import num_programs, program_id
from frit._compiler.language.library.hints import assume, max_constancy, max_contiguous, multiple_of
from frit._compiler.language.library.loops import condition, range, static_range
from frit._compiler.language.library.memory import (
    atomic_add,
    atomic_and,
    atomic_cas,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_xchg,
    atomic_xor,
    load,
    store,
)
from frit._compiler.language.library.ordering import gather, histogram
from frit._compiler.language.library.products import dot
from frit._compiler.language.library.shapes import (
    arange,
    broadcast,
    broadcast_to,
    cat,
    expand_dims,
    full,
    join,
    permute,
    reshape,
    split,
    trans,
    view,
    zeros,
)
from frit._compiler.language.promotion import MOST_ELEMENTS as TRITON_MAX_TENSOR_NUMEL
from frit._compiler.language.tensor import tensor, to_tensor
from frit._compiler.language.types import (
    CONSTEXPR_0,
    bfloat16,
    block_type,
    const,
    constexpr,
    dtype,
    float8e4b8,
    float8e4b15,
    float8e4nv,
    float8e5,
    float8e5b16,
    float16,
    float32,
    float64,
    get_int_dtype,
    int1,
    int8,
    int16,
    int32,
    int64,
    pi32_t,
    pointer_type,
    uint8,
    uint16,
    uint32,
    uint64,
    void,
)
