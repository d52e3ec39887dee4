"""ReductionKernel: the user's expressions to map each element, join two terms, and finish each result.

A long fold is cut into pieces, whose sums a second launch of the same kernel joins.
"""

from collections.abc import Sequence
from math import prod
from operator import call
from typing import Any, NamedTuple

from frit._ops.elementwise import broadcast_shapes
from frit._primitives.form import Form, Shape, form_of
from frit._runtime.choosing import default_device
from frit._runtime.device import Device
from frit.cupy._cuda.streams import require_stream
from frit.cupy._kernels.generated import Field, c_type, fields_of, indexer, merged, opening, quoted, words
from frit.cupy._kernels.parameters import element_of, operands_of, outputs_for, placeholders
from frit.cupy._kernels.templated import Plan, TemplatedKernel
from frit.cupy._ndarray import ndarray
from frit.numpy._arguments import axes_of

_THREADS, _WARP, _SUM_BYTES = 256, 32, 128
_CPU_PIECE = 4096  # terms, which bounds the error of a sum taken in order
_MEMBERS = "ptrdiff_t _length, _pieces, _piece_length, _across, _is_by_rows, _is_joining; void* _sums;"
_ON_THE_CPU = """
    for (ptrdiff_t _i = _start; _i < min(_start + _across, _out_ind.size()); _i++) _finish(_i, _fold(_i, 0, 1));
"""
_ON_A_GPU = f"""
    __shared__ __align__(16) char _shared_bytes[{_THREADS} * sizeof(_type_reduce)];
    _type_reduce* _shared = (_type_reduce*)_shared_bytes;
    const int _down = {_THREADS} / _across, _thread = threadIdx.x, _apart = _arguments._is_by_rows ? 1 : _across;
    const int _lane = _arguments._is_by_rows ? _thread % _down : _thread / _across;
    const ptrdiff_t _i = _start + (_arguments._is_by_rows ? _thread / _down : _thread % _across);
    const bool _is_inside = _i < _out_ind.size();
    if (_is_inside) _shared[_thread] = _fold(_i, _lane, _down);
    for (int _half = _down / 2; _half; _half /= 2) {{
        __syncthreads();
        if (_is_inside && _lane < _half) _shared[_thread] = _join(_shared[_thread], _shared[_thread + _half * _apart]);
    }}
    if (_is_inside && !_lane) _finish(_i, _shared[_thread]);
"""


class _Schedule(NamedTuple):
    """The first of _MEMBERS. A program folds one piece of each of `across` results."""

    length: int
    pieces: int
    piece_length: int
    across: int
    is_by_rows: bool  # whether neighbouring threads take neighbouring terms, rather than neighbouring results

    def programs(self, results: int) -> int:
        return -(-results // self.across) * self.pieces


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def _schedule(device: Device, results: int, length: int, is_by_rows: bool, may_split: bool) -> _Schedule:
    if device.is_host:
        across, wanted = max(1, _CPU_PIECE // max(length, 1)), length // _CPU_PIECE
    else:
        across = max(1, _THREADS // _power_of_two(length // 4))
        across = min(_power_of_two(results), across if is_by_rows else max(across, _WARP))
        wanted = min(8 * device.target.processors * across // results, length * across // (16 * _THREADS))
    pieces = max(wanted, 1) if may_split else 1
    return _Schedule(length, pieces, -(-length // pieces), across, is_by_rows)


class ReductionKernel(TemplatedKernel):
    __module__ = "frit.cupy"

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: Any,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        super().__init__(in_params, out_params, name, reduce_dims, preamble, options)
        if not self.nout:
            raise ValueError("a reduction needs an output parameter")
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr, reduce_expr, post_map_expr
        self.identity, self.reduce_type = "" if identity is None else str(identity), reduce_type

    def __call__(
        self, *args: Any, out: Any = None, axis: Any = None, keepdims: bool = False, stream: Any = None
    ) -> Any:
        require_stream(stream)
        if out is not None and (len(args) != self.nin or self.nout != 1):
            raise ValueError("`out` is for a kernel with one output, which is not also given by position")
        operands = operands_of(self.name, args if out is None else (*args, out), self.nin, self.nout)
        inputs, types = operands[: self.nin], placeholders(self.params, operands)
        walked = [array for each, array in zip(self.params, inputs) if type(array) is ndarray and not each.raw]
        if not walked:
            raise ValueError("Loop size is undecided: give an array that is not raw")
        shape = broadcast_shapes([array.shape for array in walked])
        axes = tuple(sorted(axes_of(axis, max(walked, key=lambda array: array.ndim))))
        if not self.identity and any(not shape[each] for each in axes):
            raise ValueError(f"zero-size array to reduction operation {self.name} which has no identity")
        result = tuple(1 if at in axes else extent for at, extent in enumerate(shape) if keepdims or at not in axes)
        outputs = outputs_for(self.out_params, operands[self.nin :], types, result)
        if prod(result):
            self._issue([*inputs, *outputs], self._plan, default_device(), shape, axes, tuple(types.items()))
        return outputs[0] if self.nout == 1 else tuple(outputs)

    def _plan(self, forms: Sequence[Form | None], device: Device, shape: Shape, axes: Shape, types: Any) -> Plan:
        walked = {at: form for at, form in enumerate(forms) if form and not self.params[at].raw}
        inputs = {at: form.broadcast(shape) for at, form in walked.items() if at < self.nin}
        (kept, outer), (folded, inner) = (
            merged(tuple(shape[axis] for axis in part), [form.permuted(part).strides for form in inputs.values()])
            for part in ([axis for axis in range(len(shape)) if axis not in axes], axes)
        )
        read_as = list(forms)
        for (at, form), first, last in zip(inputs.items(), outer, inner):
            read_as[at] = form_of(device, form.dtype, kept + folded, first + last)
        fields, results, length = fields_of(self.params, dict(types), read_as), prod(kept), prod(folded)
        launch = self._launcher(device, self._text(dict(types), fields, len(kept), len(folded), device.is_host))
        is_by_rows = results == 1 or all(abs(last[-1]) <= 1 for last in inner)
        first = _schedule(device, results, length, is_by_rows, may_split=True)
        second = _schedule(device, results, first.pieces, True, may_split=False)
        packers, walkers = (
            [field.packer() for field in fields],
            indexer(kept + folded) + indexer(kept) + indexer(folded),
        )

        def plan(operands: Sequence[Any]) -> None:
            given = b"".join([*map(call, packers, operands), walkers])
            sums = device.allocate(results * first.pieces * _SUM_BYTES) if first.pieces > 1 else None
            launch(first.programs(results), _THREADS, given + words(*first, False, sums.address if sums else 0))
            if sums:
                launch(second.programs(results), _THREADS, given + words(*second, True, sums.address))

        return plan

    def _text(self, types: Any, fields: Sequence[Field], kept: int, folded: int, is_host: bool) -> str:
        """`_i` counts results, and `_J` the terms of one."""
        walkers = f"alignas(8) CIndexer<{kept + folded}> _in_ind; CIndexer<{kept}> _out_ind; CIndexer<{folded}> _term;"
        inputs = "".join(field.element("_i * _length + _J", "_in_ind") for field in fields[: self.nin])
        outputs = "".join(
            f"        auto& {field.parameter.name} = _arguments._given_{field.parameter.name}[_i];\n"
            for field in fields[self.nin :]
            if field.is_walked
        )
        sum_type = self.reduce_type or c_type(element_of(self.out_params[0], types))
        return f"""{opening(types, self.preamble, fields, f"{walkers} {_MEMBERS}")}
typedef {quoted("reduce_type", sum_type)} _type_reduce;
static_assert(sizeof(_type_reduce) <= {_SUM_BYTES}, "expected a reduce_type of at most {_SUM_BYTES} bytes");

__device__ __forceinline__ void _run(const _Arguments& _arguments, ptrdiff_t _program) {{
    auto _in_ind = _arguments._in_ind;
    auto _out_ind = _arguments._out_ind;
    auto _term = _arguments._term;
    const ptrdiff_t _length = _arguments._length, _pieces = _arguments._pieces, _across = _arguments._across;
    const ptrdiff_t _piece = _program % _pieces, _start = _program / _pieces * _across;
    _type_reduce* _sums = (_type_reduce*)_arguments._sums;
{"".join(field.whole() for field in fields)}
    auto _join = [&](_type_reduce a, _type_reduce b) -> _type_reduce {{
        return ({quoted("reduce_expr", self.reduce_expr)});
    }};
    auto _fold = [&](ptrdiff_t _i, ptrdiff_t _lane, ptrdiff_t _step) -> _type_reduce {{
        _type_reduce _sum = _type_reduce({quoted("identity", self.identity)});
        const ptrdiff_t _first = _piece * _arguments._piece_length, _end = _first + _arguments._piece_length;
        const ptrdiff_t _last = _end < _length ? _end : _length;
        if (_arguments._is_joining) {{
            for (ptrdiff_t _J = _lane; _J < _last; _J += _step) _sum = _join(_sum, _sums[_i * _length + _J]);
            return _sum;
        }}
        _out_ind.set(_i);
        for (int _axis = 0; _axis < {kept}; _axis++) _in_ind.index_[_axis] = _out_ind.index_[_axis];
        for (ptrdiff_t _J = _first + _lane; _J < _last; _J += _step) {{
            const ptrdiff_t _j = _J * _out_ind.size() + _i;
            _term.set(_J);
            for (int _axis = 0; _axis < {folded}; _axis++) _in_ind.index_[{kept} + _axis] = _term.index_[_axis];
{inputs}
            _sum = _join(_sum, static_cast<_type_reduce>({quoted("map_expr", self.map_expr)}));
        }}
        return _sum;
    }};
    auto _finish = [&](ptrdiff_t _i, _type_reduce a) {{
        if (_pieces > 1) {{
            _sums[_i * _pieces + _piece] = a;
            return;
        }}
{outputs}{quoted("post_map_expr", self.post_map_expr)};
    }};
{_ON_THE_CPU if is_host else _ON_A_GPU}}}
"""
