"""Makes `safetensors.safe_open(file, "pt")` give frit's tensors. Its native code would need PyTorch's storages."""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

_PACKAGE = "safetensors"
_TORCH_NAMES = ("pt", "torch", "pytorch")


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        real = module.safe_open

        def safe_open(filename: Any, framework: str, *args: Any, **kwargs: Any) -> Any:
            if framework not in _TORCH_NAMES:
                return real(filename, framework, *args, **kwargs)
            from frit import safetensors

            return safetensors.safe_open(filename, framework, *args, **kwargs)

        vars(module)["safe_open"] = safe_open


class SafeOpenFinder:
    """A finder for `sys.meta_path`, so that programs which never use the package do not pay for importing it."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _PACKAGE else None
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None
        spec.loader = _PatchingLoader(name, spec.loader.path)
        return spec
