"""What ElementwiseKernel and ReductionKernel share."""

from collections.abc import Callable, Sequence
from typing import Any

from frit._memo import Memo
from frit._runtime.device import Device
from frit.cupy._kernels.generated import Launcher, launcher
from frit.cupy._kernels.issuing import issuing, texts_of
from frit.cupy._kernels.parameters import identifier, parse
from frit.cupy._ndarray import ndarray

Plan = Callable[[Sequence[Any]], None]  # launches the kernel, given all its operands


class TemplatedKernel:
    def __init__(
        self, in_params: str, out_params: str, name: str, reduce_dims: bool, preamble: str, options: Sequence[str]
    ) -> None:
        self.name = self.__name__ = identifier(name, "kernel")
        self.in_params, self.out_params = parse(in_params, out_params)
        self.params = self.in_params + self.out_params
        self.nin, self.nout, self.nargs = len(self.in_params), len(self.out_params), len(self.params)
        self.reduce_dims, self.preamble, self.options = reduce_dims, preamble, texts_of(options, "options")
        self._forget()

    def _forget(self) -> None:
        self._launchers: dict[tuple[Device, str], Launcher] = {}
        self._plans: Memo[tuple[Any, ...], Plan] = Memo(256)
        self._decided: Memo[tuple[Any, ...], Any] = Memo(256)  # what a call works out from its operands' forms

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_launchers", "_plans", "_decided")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _launcher(self, device: Device, text: str) -> Launcher:
        if (device, text) not in self._launchers:
            self._launchers[device, text] = launcher(device, self.name, text, self.options)
        return self._launchers[device, text]

    def _issue(self, operands: Sequence[Any], make_plan: Callable[..., Plan], *details: Any) -> None:
        """`make_plan` gets each operand's form, or None for a number, and the details, which are hashable."""
        forms = tuple([operand._form if type(operand) is ndarray else None for operand in operands])
        arrays = [pair for pair in zip(self.params, operands) if type(pair[1]) is ndarray]
        read, written = ([array for each, array in arrays if each.is_const is wanted] for wanted in (True, False))
        with issuing(read, written):
            key = (forms, *details)
            (self._plans.get(key) or self._plans.keep(key, make_plan(*key)))(operands)
