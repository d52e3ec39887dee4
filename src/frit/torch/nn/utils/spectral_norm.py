"""Divides a weight by its largest singular value, which power iteration follows during training."""

from typing import Any

from frit import torch
from frit.torch.nn import functional as F
from frit.torch.nn.utils._derived import DerivedWeight


class SpectralNorm(DerivedWeight):
    suffixes = ("_orig", "_u", "_v")

    def __init__(self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        if n_power_iterations <= 0:
            raise ValueError(f"expected a positive n_power_iterations, got {n_power_iterations}")
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def matrix(self, weight: Any) -> Any:
        return weight.movedim(self.dim, 0).reshape(weight.shape[self.dim], -1)

    def unit(self, vector: Any) -> Any:
        return F.normalize(vector, dim=0, eps=self.eps)

    def first_vectors(self, weight: Any) -> list[Any]:
        return [self.unit(weight.new_empty(extent).normal_()) for extent in self.matrix(weight).shape]

    def iterate(self, matrix: Any, left: Any, right: Any, count: int) -> None:
        with torch.no_grad():
            for _ in range(count):
                right.copy_(self.unit(left @ matrix))
                left.copy_(self.unit(matrix @ right))

    def divided(self, weight: Any, left: Any, right: Any) -> Any:
        """It uses copies, since the module may be called again before the backward pass."""
        return weight / (left.clone() @ (self.matrix(weight) @ right.clone()))

    def compute_weight(self, module: Any, do_power_iteration: bool | None = None) -> Any:
        weight, left, right = self._parts(module)
        if module.training if do_power_iteration is None else do_power_iteration:
            self.iterate(self.matrix(weight), left, right, self.n_power_iterations)
        return self.divided(weight, left, right)


def output_axis(module: Any, dim: int | None) -> int:
    return int(getattr(module, "transposed", False)) if dim is None else dim


def _note_version(module: Any, state: Any, prefix: str, metadata: dict[str, Any]) -> None:
    """Without it, PyTorch would take the state for that of its first, different format."""
    hooks = [hook for hook in module._forward_pre_hooks.values() if isinstance(hook, SpectralNorm)]
    if hooks:
        metadata["spectral_norm"] = {f"{hook.name}.version": 1 for hook in hooks}


def spectral_norm(
    module: Any, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Any:
    hook = SpectralNorm(name, n_power_iterations, output_axis(module, dim), eps)
    weight = hook._take_over(module)
    module.register_parameter(f"{name}_orig", weight)
    setattr(module, name, weight.data)  # so that initialising it reaches the parameter
    for suffix, vector in zip(("_u", "_v"), hook.first_vectors(weight)):
        module.register_buffer(name + suffix, vector)
    module._register_state_dict_hook(_note_version)
    return module


def remove_spectral_norm(module: Any, name: str = "weight") -> Any:
    return SpectralNorm._hand_back(module, name, do_power_iteration=False)
