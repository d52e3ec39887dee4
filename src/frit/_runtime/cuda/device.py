"""An NVIDIA card, driven through cuda-bindings on one stream, but for kernels that other libraries' arrays call for."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cuda.bindings import driver

from frit._config import settings
from frit._memo import Memo
from frit._runtime.card import CardDevice
from frit._runtime.cuda.capture import Capture
from frit._runtime.cuda.context import Context, check
from frit._runtime.cuda.kernel import Kernel
from frit._runtime.cuda.replay import Replay
from frit._runtime.cuda.streams import Streams, keeping_context
from frit._runtime.device import Boxes, Launch, Library, Product, Source, Target
from frit._runtime.targets import compiler_for
from frit._toolchain.build import Compiler, Job, obtain
from frit._toolchain.vendor import load_override, prepare_library

if TYPE_CHECKING:
    from frit._runtime.cuda.blas import Blas, Multiply
    from frit._runtime.cuda.dnn import Dnn


class CudaDevice(CardDevice):
    can_capture = True

    def __init__(self, index: int) -> None:
        self._context = context = Context(index)
        self.card = index
        super().__init__(f"cuda:{index}", context)
        major, minor = (context.attribute(f"COMPUTE_CAPABILITY_{part}") for part in ("MAJOR", "MINOR"))
        facts = ("MULTIPROCESSOR_COUNT", "WARP_SIZE", "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN")
        processors, lanes, shared_bytes = map(context.attribute, facts)
        self.target = Target("cuda", processors, lanes, 10 * major + minor, shared_bytes, f"sm_{major}{minor}")
        self.streams = Streams(context)
        self._products: Memo[Product, Multiply | None] = Memo(512)

    @cached_property
    def _compiler(self) -> Compiler:
        return compiler_for(self.target)

    def load(self, sources: Sequence[Source]) -> list[Kernel]:
        cubins = obtain(self.target.name, sources, lambda source: Job(self._compiler, source.name, source.text))
        return [self._with_room(partial(Kernel, self._context, *pair)) for pair in zip(sources, cubins)]

    def launch(self, kernel: Kernel, programs: int, arguments: bytes, stream: int | None = None) -> None:
        """`stream` is the handle of another library's."""
        if programs < 1:
            return
        context = self._context
        if stream is not None and context.has_siblings and not context.is_current():
            with keeping_context():
                context.enter()
                return self.launch(kernel, programs, arguments, stream)
        context.enter()
        kernel.arguments.value = arguments
        call = (
            kernel.function, programs, 1, 1, kernel.threads, 1, 1, kernel.shared_bytes,
            context.stream if stream is None else self.streams.of(stream), kernel.parameters, 0,
        )  # fmt: skip
        self.launched += 1
        result = driver.cuLaunchKernel(*call)
        if result[0]:
            if result[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
                self.pool.release()
                result = driver.cuLaunchKernel(*call)
            try:
                check(result)
            except Exception as error:
                error.add_note(f"while launching {kernel.name} on {programs} blocks of {kernel.threads} threads")
                raise

    def attribute(self, name: str) -> int:
        return self._context.attribute(name)

    def tensor_map(self, address: int, boxes: Boxes) -> tuple[int, ...]:
        self._context.enter()
        wide, narrow = driver.cuuint64_t, driver.cuuint32_t
        result = driver.cuTensorMapEncodeTiled(
            driver.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_UINT16,
            len(boxes.extents),
            address,
            list(map(wide, boxes.extents)),
            list(map(wide, boxes.strides)),
            list(map(narrow, (64, boxes.rows, 1))),
            list(map(narrow, (1, 1, 1))),
            driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
            driver.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_128B,
            driver.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
        return tuple((ctypes.c_uint64 * 16).from_address(check(result).getPtr()))

    def replayer(self) -> Callable[[Sequence[Launch]], None]:
        replay = Replay(self._context, self)
        return lambda launches: self._with_room(partial(replay, launches))

    def capture(self, issue: Callable[[], None]) -> Capture | None:
        try:
            return Capture(self._context, self, issue)
        except Exception:  # Libraries differ in what they raise for a call that cannot be captured.
            return None

    @cached_property
    def _blas(self) -> "Blas | None":
        self._context.enter()
        prepare_library("cublasLt")
        try:
            from frit._runtime.cuda.blas import Blas

            return Blas(self._context, self.pool)
        except (ImportError, RuntimeError):  # The second is how nvmath says that the library itself is missing.
            return None

    def _library(self, module: str, name: str, *needs: str) -> Library | None:
        self._context.enter()
        for library in needs:
            prepare_library(library)
        try:
            return getattr(import_module(f"frit._runtime.cuda.{module}"), name)(self._context, self)
        except (ImportError, RuntimeError):
            return None

    @cached_property
    def solver(self) -> Library | None:
        return self._library("solver", "Solver", "cublasLt", "cublas", "cusolver")

    @cached_property
    def fourier(self) -> Library | None:
        return self._library("fourier", "Fourier", "cufft")

    @cached_property
    def dnn(self) -> "Dnn | None":
        if not settings.cudnn or find_spec("cudnn") is None:
            return None
        load_override("cudnn")
        try:
            from frit._runtime.cuda.dnn import Dnn

            return Dnn(self._context, self.pool)
        except Exception:  # The frontend is there, but not a library that it needs.
            return None

    def matmul(self, product: Product) -> "Multiply | None":
        if product in self._products:
            return self._products[product]
        return self._products.keep(product, self._blas.plan(product) if self._blas else None)
