"""ElementwiseKernel: the user's statements, run for each element of the broadcast arguments."""

from collections.abc import Sequence
from math import prod
from operator import call, index
from typing import Any

from frit._ops.elementwise import broadcast_shapes
from frit._primitives.form import Form, Shape
from frit._runtime.choosing import default_device
from frit._runtime.device import Device
from frit.cupy._cuda.streams import require_stream
from frit.cupy._kernels.generated import Field, fields_of, indexer, merged, opening, quoted, words
from frit.cupy._kernels.parameters import operands_of, outputs_for, placeholders
from frit.cupy._kernels.templated import Plan, TemplatedKernel
from frit.cupy._ndarray import ndarray

_CPU_PROGRAMS, _LEAST_CHUNK = 64, 256  # for each thread; elements
_MOST_BLOCKS = 2**31 - 1
_CPU_LOOP = """const ptrdiff_t _last = min((_program + 1) * _arguments._chunk, _ind.size());
    for (ptrdiff_t i = _program * _arguments._chunk; i < _last; i++)"""
_GPU_LOOP = "for (ptrdiff_t i = _program * blockDim.x + threadIdx.x; i < _ind.size(); i += _arguments._chunk)"


class ElementwiseKernel(TemplatedKernel):
    __module__ = "frit.cupy"

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        super().__init__(in_params, out_params, name, reduce_dims, preamble, options)
        if any(parameter.name == "i" for parameter in self.params):
            raise ValueError("Can not use 'i' as a parameter name")
        self.operation, self.no_return, self.return_tuple = operation, no_return, return_tuple
        self._loop_prep, self._after_loop = loop_prep, after_loop

    def __call__(self, *args: Any, size: int = -1, stream: Any = None, block_size: int = 128) -> Any:
        require_stream(stream)
        if not 0 < index(block_size) <= 1024:
            raise ValueError(f"expected a block_size from 1 to 1024, got {block_size}")
        operands = operands_of(self.name, args, self.nin, self.nout)
        key = (size, *[each._form if type(each) is ndarray else type(each) for each in operands])
        shape, types = self._decided.get(key) or self._decided.keep(
            key, (self._shape(operands, index(size)), placeholders(self.params, operands))
        )
        if len(operands) < self.nargs and size == -1 and any(parameter.raw for parameter in self.out_params):
            raise ValueError("Output array size is Undecided: give the raw outputs, or `size`")
        outputs = outputs_for(self.out_params, operands[self.nin :], types, shape)
        if prod(shape):
            details = default_device(), shape, tuple(types.items()), block_size
            self._issue([*operands[: self.nin], *outputs], self._plan, *details)
        if self.no_return:
            return None
        return outputs[0] if self.nout == 1 and not self.return_tuple else tuple(outputs)

    def _shape(self, operands: Sequence[Any], size: int) -> Shape:
        shapes = [array.shape for each, array in zip(self.params, operands) if type(array) is ndarray and not each.raw]
        if size == -1:
            if not shapes:
                raise ValueError("Loop size is undecided: give an array that is not raw, or `size`")
            return broadcast_shapes(shapes)
        if shapes or size < 0:
            raise ValueError("`size` must not be negative, and can be used only if all of the arrays are raw")
        return (size,)

    def _plan(self, forms: Sequence[Form | None], device: Device, shape: Shape, types: Any, threads: int) -> Plan:
        read_as = list(forms)
        walked = {at: form.broadcast(shape) for at, form in enumerate(forms) if form and not self.params[at].raw}
        strides = [form.strides for form in walked.values()]
        if self.reduce_dims:
            shape, strides = merged(shape, strides)
        for (at, form), steps in zip(walked.items(), strides):
            read_as[at] = form.viewed(shape, steps)
        fields, size = fields_of(self.params, dict(types), read_as), prod(shape)
        launch = self._launcher(device, self._text(dict(types), fields, len(shape), device.is_host))
        if device.is_host:
            chunk = max(_LEAST_CHUNK, -(-size // (_CPU_PROGRAMS * device.target.processors)))
            programs = -(-size // chunk)
        else:
            programs = min(-(-size // threads), _MOST_BLOCKS)
            chunk = programs * threads
        packers, own = [field.packer() for field in fields], indexer(shape) + words(chunk)
        return lambda operands: launch(programs, threads, b"".join([*map(call, packers, operands), own]))

    def _text(self, types: Any, fields: Sequence[Field], rank: int, is_host: bool) -> str:
        """In the lambda's loop, `continue` and `return` both end the work on one element."""
        return f"""{opening(types, self.preamble, fields, f"alignas(8) CIndexer<{rank}> _ind; ptrdiff_t _chunk;")}
__device__ __forceinline__ void _run(const _Arguments& _arguments, ptrdiff_t _program) {{
    auto _ind = _arguments._ind;
{"".join(field.whole() for field in fields)}{quoted("loop_prep", self._loop_prep)};
    {_CPU_LOOP if is_host else _GPU_LOOP} {{
        _ind.set(i);
{"".join(field.element("i", "_ind") for field in fields)}
        [&]() {{ do {{{quoted("operation", self.operation)}; }} while (0); }}();
    }}{quoted("after_loop", self._after_loop)};
}}
"""
