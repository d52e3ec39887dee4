"""Weights that a forward pre-hook works out afresh from other parameters."""

from typing import Any

from frit.torch.nn.parameter import Parameter


class DerivedWeight:
    """It is the hook. `suffixes` are those of the parameters and buffers that stand in for the weight."""

    name: str
    suffixes: tuple[str, ...]

    def compute_weight(self, module: Any) -> Any:
        raise NotImplementedError

    def __call__(self, module: Any, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))

    def _parts(self, module: Any) -> list[Any]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    @classmethod
    def _key_in(cls, module: Any, name: str) -> int | None:
        hooks = module._forward_pre_hooks.items()
        return next((key for key, hook in hooks if isinstance(hook, cls) and hook.name == name), None)

    def _take_over(self, module: Any) -> Parameter:
        """Gives the weight, which is no longer the module's."""
        if self._key_in(module, self.name) is not None:
            raise RuntimeError(f"{self.name!r} already has a {type(self).__name__}")
        weight = getattr(module, self.name)
        del module._parameters[self.name]
        module.register_forward_pre_hook(self)
        return weight

    @classmethod
    def _hand_back(cls, module: Any, name: str, **options: Any) -> Any:
        if (key := cls._key_in(module, name)) is None:
            raise ValueError(f"{name!r} has no {cls.__name__} in {module}")
        hook = module._forward_pre_hooks.pop(key)
        weight = hook.compute_weight(module, **options).detach()
        for suffix in ("", *cls.suffixes):
            delattr(module, name + suffix)
        module.register_parameter(name, Parameter(weight))
        return module
