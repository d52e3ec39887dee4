"""Makes a module's tensor a function of others, which is worked out at each use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from frit import torch
from frit.torch._tensor import Tensor
from frit.torch.nn.modules.container import ModuleDict, ModuleList
from frit.torch.nn.parameter import Parameter

_caches: list[dict[tuple[int, str], Tensor]] = []


@contextmanager
def cached() -> Iterator[None]:
    """Within it, each tensor is worked out only once."""
    _caches.append({})
    try:
        yield
    finally:
        _caches.pop()


class ParametrizationList(ModuleList):
    """The functions, with their first argument as `original`, or their several as `original0` and so on."""

    def __init__(self, modules: Any, original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        self.unsafe, sources = unsafe, self._sources_of(original)
        self.is_tensor = isinstance(sources, Tensor)
        self.ntensors = 1 if self.is_tensor else len(sources)
        if self.is_tensor:
            original.data = sources  # It stays the same object, which an optimizer may hold.
            sources = [original]
        elif isinstance(original, Parameter):
            sources = [Parameter(source, original.requires_grad) for source in sources]
        for name, source in zip(self._names(), sources):
            (self.register_parameter if isinstance(source, Parameter) else self.register_buffer)(name, source)

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{place}" for place in range(self.ntensors)]

    def _sources_of(self, value: Any) -> Any:
        with torch.no_grad():
            for function in reversed(list(self)):
                value = function.right_inverse(value) if hasattr(function, "right_inverse") else value
        return value

    def right_inverse(self, value: Tensor) -> None:
        if not all(hasattr(function, "right_inverse") for function in self):
            raise RuntimeError("a parametrized tensor can be assigned only if each function has a right_inverse")
        sources = self._sources_of(value)
        for name, source in zip(self._names(), [sources] if self.is_tensor else sources, strict=True):
            getattr(self, name).data = source

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._names()]
        for function in self:
            values = [function(*values)]
        return values[0]


def _computed(name: str) -> property:
    def get(module: Any) -> Tensor:
        cache, key = _caches[0] if _caches else {}, (id(module), name)
        if key not in cache:
            cache[key] = module.parametrizations[name]()
        return cache[key]

    return property(get, lambda module, value: module.parametrizations[name].right_inverse(value))


def is_parametrized(module: Any, tensor_name: str | None = None) -> bool:
    found = module._modules.get("parametrizations")
    return isinstance(found, ModuleDict) and (len(found) > 0 if tensor_name is None else tensor_name in found)


def type_before_parametrizations(module: Any) -> type:
    return type(module).__base__ if is_parametrized(module) else type(module)  # type: ignore[return-value]


def _set_class(module: Any, plain: type) -> None:
    """A new one each time, since a deep copy of the module shares the old."""
    properties = {name: _computed(name) for name in module._modules.get("parametrizations", ())}
    module.__class__ = type(f"Parametrized{plain.__name__}", (plain,), properties) if properties else plain


def register_parametrization(module: Any, tensor_name: str, parametrization: Any, *, unsafe: bool = False) -> Any:
    parametrization.train(module.training)
    is_again, plain = is_parametrized(module, tensor_name), type_before_parametrizations(module)
    if not is_again and module._parameters.get(tensor_name) is None and module._buffers.get(tensor_name) is None:
        raise ValueError(f"{module} has no parameter or buffer named {tensor_name!r}")
    before = getattr(module, tensor_name)
    shape, dtype = before.shape, before.dtype
    functions = parametrization if is_again else ParametrizationList([parametrization], before, unsafe)
    if not unsafe:
        after = functions(before) if is_again else functions()
        if not isinstance(after, Tensor) or (after.shape, after.dtype) != (shape, dtype):
            raise ValueError(f"unless unsafe=True, a parametrization must give a tensor of {shape} and {dtype}")
    if is_again:
        module.parametrizations[tensor_name].append(parametrization)
        return module
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = functions
    _set_class(module, plain)
    return module


def remove_parametrizations(module: Any, tensor_name: str, leave_parametrized: bool = True) -> Any:
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{tensor_name!r} is not parametrized in {module}")
    functions, plain = module.parametrizations[tensor_name], type_before_parametrizations(module)
    if not (functions.is_tensor or leave_parametrized):
        raise ValueError(f"{tensor_name!r} is made of several tensors, so it has no original to go back to")
    kept = functions.original if functions.is_tensor else functions()
    if not functions.is_tensor:
        kept = Parameter(kept) if kept.requires_grad else kept
    elif leave_parametrized:
        kept.data = functions().detach()
    del module.parametrizations[tensor_name]
    if not module.parametrizations:
        del module.parametrizations
    _set_class(module, plain)
    (module.register_parameter if isinstance(kept, Parameter) else module.register_buffer)(tensor_name, kept)
    return module
