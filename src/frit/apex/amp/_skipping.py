"""Makes any optimizer's step depend on a flag that only the device knows.

frit's own optimizers put the choice into their formulas. Another's step is recorded as it is, and then each tensor that
it changed becomes a choice between the old contents and the new. That cannot undo a change to a Python value, so the
flag is read first unless a step has been seen to make none.
"""

from collections.abc import Callable
from typing import Any

from frit import torch
from frit._graph.value import Storage, is_lent, locate, stored
from frit._ops.elementwise import where
from frit._ops.training.rewriting import skipping
from frit._ops.update import overwrite
from frit.apex.amp._state import either
from frit.torch._tensor import Tensor
from frit.torch.optim._elementwise import is_skippable
from frit.torch.optim.optimizer import Optimizer

_PLAIN = (type(None), int, float, complex, str, torch.dtype, torch.device, type(lambda: None))
_AMPS_OWN = ("step", "zero_grad", "add_param_group", "_amp_stash")


class _Snapshot:
    """All that an optimizer can reach through its attributes."""

    def __init__(self, optimizer: Any, flag: Tensor) -> None:
        self.tensors: list[Tensor] = []
        self.outline: list[Any] = []  # everything but the tensors' contents
        self.containers: list[tuple[Any, Any]] = []  # each with a copy
        self.is_complete = True  # False if it holds something that no choice on the device could put back
        stack, seen = [optimizer], set()
        while stack:
            each = stack.pop()
            if isinstance(each, Tensor):
                self.tensors.append(each)
                self.outline.append(each._form)
                self.is_complete &= each._form.device is flag._form.device and not is_lent(each)
            elif isinstance(each, _PLAIN):
                self.outline.append(each)
            elif isinstance(each, tuple):
                stack += each
            elif id(each) not in seen:
                seen.add(id(each))
                stack += self._parts(each)
        self.contents = list(map(locate, self.tensors))

    def _parts(self, holder: Any) -> list[Any]:
        container, hidden = (vars(holder), _AMPS_OWN) if isinstance(holder, Optimizer) else (holder, ())
        if not isinstance(container, dict | list):
            self.is_complete = False
            return []
        self.containers.append((container, container.copy()))
        self.outline.append(len(container))
        if isinstance(container, list):
            return container
        return [value for key, value in container.items() if not (isinstance(key, str) and key in hidden)]

    def put_back_if(self, flag: Tensor, tensors: list[Tensor]) -> None:
        """`tensors` are those that are now where its own were."""
        for tensor, (node, offset) in dict(zip(tensors, self.contents)).items():
            if locate(tensor) != (node, offset):
                old = stored(Tensor, tensor._form, Storage(node, node.nbytes), offset, None, False)
                overwrite(tensor, where(flag, old, tensor, tensor._form.dtype))

    def put_back_containers(self) -> None:
        for container, copy in self.containers:
            container.clear()
            container.extend(copy) if isinstance(container, list) else container.update(copy)


class Skipper:
    def __init__(self, optimizer: Any, step: Callable[..., Any]) -> None:
        self._optimizer, self._step = optimizer, step
        self._changes_only_tensors = False
        self.tensors: list[Tensor] = []  # that the last step may have left pending

    def step_unless(self, flags: list[Tensor], **kwargs: Any) -> Any:
        flag, is_on_one_device = either(flags), len({each._form.device for each in flags}) == 1
        if is_skippable(self._optimizer, self._step) and is_on_one_device:
            with skipping(flag):
                return self._step(**kwargs)
        is_hopeful, before = self._changes_only_tensors, _Snapshot(self._optimizer, flag)
        if not (is_hopeful and before.is_complete):
            if flag.item():
                return None
            is_hopeful, before.contents = False, []  # They would keep the step from reusing its buffers.
        result = self._step(**kwargs)
        after = _Snapshot(self._optimizer, flag)
        self._changes_only_tensors = after.is_complete and after.outline == before.outline
        self.tensors, after.contents = after.tensors, []
        with torch.no_grad():
            if is_hopeful and self._changes_only_tensors:
                before.put_back_if(flag, after.tensors)
            elif is_hopeful and flag.item():
                before.put_back_containers()
                before.put_back_if(flag, before.tensors)
        return result
