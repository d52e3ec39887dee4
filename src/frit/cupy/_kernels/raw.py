"""RawKernel and RawModule: CUDA C++ as the user wrote it."""

import struct
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy

from frit._runtime.choosing import default_device
from frit._runtime.device import Device, lock
from frit._runtime.modules.module import Extents, Function, Module, Unit, compile_module
from frit.cupy._cuda.memory import MemoryPointer, UnownedMemory
from frit.cupy._cuda.streams import require_stream
from frit.cupy._kernels.issuing import address_of, issuing, texts_of
from frit.cupy._ndarray import DOOR, ndarray

_POINTER = struct.Struct("Q")
_WIDTHS: dict[type, Any] = {bool: numpy.bool_, int: numpy.int64, float: numpy.float64, complex: numpy.complex128}
_FIXED = "max_threads_per_block shared_size_bytes const_size_bytes local_size_bytes num_regs ptx_version binary_version"
_SETTABLE = ("max_dynamic_shared_size_bytes", "preferred_shared_memory_carveout")
_ATTRIBUTES = (*_FIXED.split(), "cache_mode_ca", *_SETTABLE)


def _extents(given: Any, what: str) -> Extents:
    if not isinstance(given, tuple):
        raise TypeError(f"expected a tuple for the {what}, got {type(given).__name__}")
    if not 1 <= len(given) <= 3:
        raise ValueError(f"expected 1 to 3 extents for the {what}, got {given}")
    x, y, z = (*map(index, given), 1, 1)[:3]
    return x, y, z


def _bytes_of(argument: Any) -> bytes:
    if type(argument) is ndarray:
        return _POINTER.pack(address_of(argument))
    if argument is None or isinstance(argument, MemoryPointer):
        return _POINTER.pack(0 if argument is None else argument.ptr)
    if type(argument) in _WIDTHS:
        return _WIDTHS[type(argument)](argument).tobytes()
    if isinstance(argument, numpy.generic | numpy.ndarray) and argument.size == 1 and argument.dtype.kind in "biufcV":
        return argument.tobytes()  # A record is a struct, passed by value.
    raise TypeError(f"Unsupported type {type(argument)} for a kernel's argument")


class RawModule:
    __module__ = "frit.cupy"

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | None = None,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool | None = None,
    ) -> None:
        if not isinstance(code if path is None else path, str) or (code is not None and path is not None):
            raise TypeError("expected a string for exactly one of `code` and `path`")
        if backend not in ("nvrtc", "nvcc"):
            raise ValueError(f"expected the backend 'nvrtc' or 'nvcc', got {backend!r}")
        if backend == "nvcc" or translate_cucomplex or enable_cooperative_groups or jitify:
            raise NotImplementedError(
                "frit does not have the nvcc backend, translate_cucomplex, enable_cooperative_groups or jitify"
            )
        if path is not None and name_expressions:
            raise ValueError("name_expressions need `code`, not a compiled module")
        self.code, self.file_path, self.options, self.backend = code, path, texts_of(options, "options"), backend
        self.name_expressions = texts_of(name_expressions or (), "name_expressions")
        self._modules: dict[Device, Module] = {}

    def _loaded(self, device: Device, known: Sequence[str] = ()) -> Module:
        if device in self._modules:
            return self._modules[device]
        if self.code is not None:
            module = compile_module(device, Unit(self.code, self.options, self.name_expressions), known)
        elif device.card is None:
            raise NotImplementedError("a compiled module needs a card; give its source as `code`")
        else:
            from frit._runtime.modules.card import CardModule

            with open(str(self.file_path), "rb") as file:
                module = CardModule(device, file.read(), {})
        return self._modules.setdefault(device, module)

    def compile(self, log_stream: Any = None) -> None:
        with lock:
            log = self._loaded(default_device()).log
        if log_stream is not None:
            log_stream.write(log)

    def get_function(self, name: str) -> "RawKernel":
        self.compile()
        kernel = object.__new__(RawKernel)
        kernel._bind(self, name)
        kernel.compile()
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        with lock:
            module = self._loaded(default_device())
            return MemoryPointer(UnownedMemory(*module.variable(name), module), 0)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_modules": {}}


class RawKernel:
    __module__ = "frit.cupy"

    def __init__(self, code: str, name: str, options: Sequence[str] = (), backend: str = "nvrtc", **flags: Any) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise ValueError(f"expected an identifier for the kernel's name, got {name!r}")
        self._bind(RawModule(code=code, options=options, backend=backend, **flags), name)

    def _bind(self, module: RawModule, name: str) -> None:
        self._module, self.name = module, name
        self.code, self.options, self.backend = module.code, module.options, module.backend
        self._functions: dict[Device, Function] = {}

    def _function(self) -> Function:
        device = default_device()
        if device not in self._functions:
            with lock:
                known = [self.name] * (self.name in str(self.code))
                self._functions[device] = self._module._loaded(device, known).function(self.name)
        return self._functions[device]

    def compile(self, log_stream: Any = None) -> None:
        self._function()
        self._module.compile(log_stream)

    def __call__(self, grid: Any, block: Any, args: Any, *, shared_mem: int = 0, stream: Any = None) -> None:
        """Any array may be written. A Python int is a `long long`, and a float a `double`."""
        require_stream(stream)
        if not isinstance(args, tuple | list):
            raise TypeError(f"expected a tuple of arguments, got {type(args).__name__}")
        function, shape = self._function(), (_extents(grid, "grid"), _extents(block, "block"))
        args = [each if type(each) is ndarray or (shared := DOOR.from_gpu(each)) is None else shared for each in args]
        with issuing((), [each for each in args if type(each) is ndarray]):
            function.launch(*shape, index(shared_mem), list(map(_bytes_of, args)))

    @property
    def attributes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _ATTRIBUTES}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_functions": {}}


def _attribute(name: str) -> property:
    def write(kernel: RawKernel, value: int) -> None:
        kernel._function().set_attribute(name.upper(), index(value))

    return property(lambda kernel: kernel._function().attribute(name.upper()), write if name in _SETTABLE else None)


for _name in _ATTRIBUTES:
    setattr(RawKernel, _name, _attribute(_name))
