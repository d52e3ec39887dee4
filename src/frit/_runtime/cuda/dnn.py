"""cuDNN's graphs as routines: functions of addresses.

This drives the frontend's compiled graph builder. The Python layer above that offers engines that import PyTorch,
and takes several times as long to issue a call.
"""

import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from frit import _dtypes
from frit._dtypes import DType
from frit._runtime.cuda.context import Context
from frit._runtime.device import Routine
from frit._runtime.pool import Pool
from frit._toolchain.vendor import open_library, prepare_library

ALIGNMENT = 16
_TYPE_NAMES = {
    _dtypes.float16: "HALF",
    _dtypes.bfloat16: "BFLOAT16",
    _dtypes.float32: "FLOAT",
    _dtypes.float64: "DOUBLE",
}


def _frontend() -> Any:
    from cuda.pathfinder import load_nvidia_dynamic_lib

    # cuDNN opens these by name, which finds a wheel's copy only if it is loaded already.
    prepare_library("nvrtc")
    prepare_library("cublasLt")
    with suppress(RuntimeError):
        load_nvidia_dynamic_lib("cudart")
    import cudnn

    # The frontend has opened a cuDNN if it knows of one, but it knows few places and no override.
    with suppress(OSError, AttributeError):  # The name is private to it.
        cudnn._pybind_module._set_dlhandle_cudnn(open_library("cudnn")._handle)

    return cudnn


class Graph:
    """Operations are added through `builder`. Each tensor lies `shift` bytes on from the routine's address at
    `position`. Strides count elements."""

    def __init__(self, library: Any, handle: int, dtype: DType) -> None:
        self.library, native, working = library, library._pybind_module, dtype.working
        self.builder = (getattr(native, "backend_graph", None) or native.pygraph)(
            io_data_type=self.type_of(dtype),
            intermediate_data_type=self.type_of(working),
            compute_data_type=self.type_of(working),
            handle=handle,
        )
        self.places: list[tuple[int, int, int]] = []  # a tensor's identifier, position and shift

    def type_of(self, dtype: DType) -> Any:
        return getattr(self.library.data_type, _TYPE_NAMES[dtype])

    def input(self, position: int, dtype: DType, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> Any:
        tensor = self.builder._make_tensor(dim=list(shape), stride=list(strides), data_type=self.type_of(dtype))
        return self._place(tensor, position, shift)

    def output(
        self, tensor: Any, position: int, dtype: DType, shape: Sequence[int], strides: Sequence[int], shift: int = 0
    ) -> None:
        tensor.set_output(True)
        tensor.set_dim(list(shape))
        tensor.set_stride(list(strides))
        tensor.set_data_type(self.type_of(dtype))
        self._place(tensor, position, shift)

    def _place(self, tensor: Any, position: int, shift: int) -> Any:
        self.places.append((len(self.places) + 1, position, shift))
        tensor.set_uid(len(self.places))
        return tensor


class Dnn:
    def __init__(self, context: Context, pool: Pool) -> None:
        self._context, self._pool = context, pool
        self.library = _frontend()
        self.refusal: str | None = None  # why the library last turned work down
        native = self.library._pybind_module
        context.enter()
        try:
            self._handle = native.create_handle()
        except RuntimeError:  # It needs some of the card's memory, which the pool may be sitting on.
            pool.release()
            self._handle = native.create_handle()
        (getattr(native, "_raw_set_stream", None) or native.set_stream)(self._handle, int(context.stream))

    def plan(
        self,
        dtype: DType,
        describe: Callable[[Graph], None],
        otherwise: Callable[[], Routine],
        without: Sequence[str] = (),
        max_workspace_bytes: int | None = None,
    ) -> Routine:
        """The routine for the graph that `describe` fills. `otherwise` makes the one that serves if the library fails,
        or when an address is misaligned. `without` names the numerical notes of engines to leave out."""
        library = self.library
        self._context.enter()
        try:
            graph = Graph(library, self._handle, dtype)
            describe(graph)
            builder = graph.builder
            builder.validate()
            builder.build_operation_graph()
            builder.create_execution_plans([library.heur_mode.A, library.heur_mode.FALLBACK])
            if without:
                builder.deselect_numeric_notes([getattr(library.numerical_note, name) for name in without])
            if max_workspace_bytes is not None:
                builder.deselect_workspace_greater_than(max_workspace_bytes)
            builder.check_support()
            builder.build_plans()
            return self._routine(graph, builder.get_workspace_size(), otherwise)
        except Exception as error:  # Its versions differ in what they raise, and in what they accept.
            self.refusal = repr(error)
        return otherwise()

    def _routine(self, graph: Graph, workspace_bytes: int, otherwise: Callable[[], Routine]) -> Routine:
        places, handle = graph.places, self._handle
        execute = [graph.builder._execute]  # Emptied when the library can no longer be used.
        enter, allocate = self._context.enter, self._pool.allocate
        substitute: Routine | None = None

        def issue(*given: Any) -> None:
            nonlocal substitute
            addresses, bits = {}, 0
            for identifier, position, shift in places:
                addresses[identifier] = address = given[position] + shift
                bits |= address
            if execute and not bits % ALIGNMENT:
                workspace = allocate(max(workspace_bytes, 1))
                enter()
                try:
                    execute[0](addresses, workspace.address, handle)
                    return
                except Exception as error:
                    execute.clear()
                    self.refusal = repr(error)
            substitute = substitute or otherwise()
            substitute(*given)

        # This also runs at exit, when the frontend would print a page of warnings about any graph still alive.
        weakref.finalize(issue, execute.clear)
        return issue
