"""What a row makes its inputs with. NumPy draws the data, so both libraries get the same."""

import numpy
from torch_door.comparing import dtype_name, to_numpy


def _draw(rng, shape, dtype, low=None, high=None):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if "int" in dtype:
        low = low if low is not None else 0 if dtype.startswith("u") else -5
        return rng.integers(numpy.ceil(low), 6 if high is None else high, shape)
    if "complex" in dtype:
        return _draw(rng, shape, "float64", low, high) + 1j * _draw(rng, shape, "float64", low, high)
    if low is None and high is None:
        return rng.standard_normal(shape)
    return rng.uniform(-2 if low is None else low, low + 3 if high is None else high, shape)


class Inputs:
    """One run of a row on one library. `states` carries the weights of modules from PyTorch's run to frit's."""

    MAKERS = ("t", "pos", "unit", "const", "leaf", "given", "ints", "mask", "perm", "shared", "module")

    def __init__(self, torch, device, dtype, differentiable, states):
        self.torch, self.device, self.dtype, self.differentiable = torch, device, dtype, differentiable
        self.states, self.rng = states, numpy.random.default_rng(0)
        self.made, self.leaves = [], []

    def _tensor(self, data, dtype):
        data = numpy.array(data, "float32" if dtype == "bfloat16" else dtype)
        return self.torch.tensor(data, device=self.device).to(getattr(self.torch, dtype))

    def _name(self, dtype):
        return dtype_name(dtype or self.dtype)

    def upstream(self, result):
        dtype = dtype_name(result.dtype)
        return self._tensor(_draw(self.rng, tuple(result.shape), dtype), dtype).to(result.device)

    def given(self, data, dtype=None, grad=True):
        """An input with these values. A dtype, here and below, is a name or PyTorch's object."""
        dtype = self._name(dtype)
        tensor = self._tensor(data, dtype)
        if grad and self.differentiable and ("float" in dtype or "complex" in dtype):
            self.leaves.append(tensor.requires_grad_())
            tensor = tensor.clone()
        self.made.append(tensor)
        return tensor

    def t(self, *shape, low=None, high=None, dtype=None, grad=True):
        """Standard normal floats, or integers from -5 to 5; uniform in [low, high) if either is given."""
        return self.given(_draw(self.rng, shape, self._name(dtype), low, high), dtype, grad)

    def pos(self, *shape, **options):
        return self.t(*shape, low=0.5, high=4, **options)

    def unit(self, *shape, **options):
        return self.t(*shape, low=0.05, high=0.95, **options)

    def const(self, *shape, **options):
        """Never needs a gradient."""
        return self.t(*shape, grad=False, **options)

    def leaf(self, *shape, **options):
        """Always needs a gradient, and is not a copy."""
        self.leaves.append(self.const(*shape, **options).requires_grad_())
        return self.leaves[-1]

    def ints(self, high, *shape, low=0, dtype="int64"):
        return self.t(*shape, low=low, high=high, dtype=dtype)

    def mask(self, *shape):
        return self.t(*shape, dtype="bool")

    def perm(self, count):
        return self.given(self.rng.permutation(count), "int64")

    def shared(self, module):
        """The module, in the row's dtype and with the same weights on both sides. Its gradients are compared."""
        if "float" in self.dtype:
            module.to(getattr(self.torch, self.dtype))
        if self.torch.__name__ == "torch":
            # Weights that start as all ones or zeros would hide mistakes.
            for tensor in module.state_dict().values():
                if tensor.is_floating_point() and tensor.unique().numel() == 1:
                    tensor.add_(self.torch.rand(tensor.shape) / 2)
            self.states.append({name: (to_numpy(x), dtype_name(x.dtype)) for name, x in module.state_dict().items()})
        else:
            module.load_state_dict({name: self._tensor(*entry) for name, entry in self.states.pop(0).items()})
        self.leaves += module.parameters()
        return module

    def module(self, module, *args, modes=("train", "eval"), **kwargs):
        """All that is compared of a module: its repr, its names, and its results and buffers in each mode."""
        self.shared(module)
        seen = {"repr": repr(module), "parameters": [name for name, _ in module.named_parameters()]}
        for mode in modes:
            seen[mode] = module.train(mode == "train")(*args, **kwargs)
            seen[f"buffers after {mode}"] = {name: buffer.clone() for name, buffer in module.named_buffers()}
        return seen
