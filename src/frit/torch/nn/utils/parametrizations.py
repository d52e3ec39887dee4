"""Weight norm and spectral norm, as parametrizations."""

from typing import Any

from frit.torch.nn.modules.module import Module
from frit.torch.nn.utils.parametrize import register_parametrization
from frit.torch.nn.utils.spectral_norm import SpectralNorm, output_axis
from frit.torch.nn.utils.weight_norm import WeightNorm


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self._norm = WeightNorm("", dim)

    def forward(self, weight_g: Any, weight_v: Any) -> Any:
        return self._norm.joined(weight_g, weight_v)

    def right_inverse(self, weight: Any) -> tuple[Any, Any]:
        return self._norm.lengths(weight), weight


class _OldNames:
    """Lets a module load what was saved under `nn.utils.weight_norm`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        keys = [prefix + self.name + suffix for suffix in WeightNorm.suffixes]
        for place, key in enumerate(keys if all(key in state for key in keys) else ()):
            state[f"{prefix}parametrizations.{self.name}.original{place}"] = state.pop(key)


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(_OldNames(name))
    return module


class _SpectralNorm(Module):
    FIRST_ITERATIONS = 15

    def __init__(self, weight: Any, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        super().__init__()
        self._norm = SpectralNorm("", n_power_iterations, dim, eps)
        if weight.ndim > 1:
            for name, vector in zip(("_u", "_v"), self._norm.first_vectors(weight)):
                self.register_buffer(name, vector)
            self._iterate(weight, self.FIRST_ITERATIONS)

    def _iterate(self, weight: Any, count: int) -> None:
        self._norm.iterate(self._norm.matrix(weight).T, self._v, self._u, count)  # Here the left vector goes first.

    def forward(self, weight: Any) -> Any:
        if weight.ndim == 1:
            return self._norm.unit(weight)
        if self.training:
            self._iterate(weight, self._norm.n_power_iterations)
        return self._norm.divided(weight, self._u, self._v)

    def right_inverse(self, value: Any) -> Any:
        return value


def spectral_norm(
    module: Any, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Any:
    if getattr(module, name, None) is None:
        raise ValueError(f"{module} has no parameter or buffer named {name!r}")
    norm = _SpectralNorm(getattr(module, name), n_power_iterations, output_axis(module, dim), eps)
    return register_parametrization(module, name, norm)


def __getattr__(name: str) -> object:
    raise AttributeError(f"module 'torch.nn.utils.parametrizations' has no attribute {name!r} in frit")
