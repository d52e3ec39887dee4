"""Averaging of gradients over all ranks: during every backward pass, or when the program asks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from frit import torch
from frit.torch import distributed
from frit.torch._inplace import put
from frit.torch._tensor import Tensor
from frit.torch.nn.modules.module import Module
from frit.torch.nn.parallel import _reducer
from frit.torch.nn.parallel._buckets import (
    MEGABYTE,
    GradBucket,
    broadcast_all,
    buckets_of,
    capped,
    require_alike,
    tensors_in,
)

__all__ = ["DistributedDataParallel", "Reducer"]

_BY_HAND = capped(64 * MEGABYTE)  # No backward pass runs meanwhile, so buckets can be large.


def _share_parameters(module: Module) -> list[tuple[str, Tensor]]:
    """Gives them, named. Buffers stay each rank's own, as in Apex."""
    named: list[tuple[str, Tensor]] = list(module.named_parameters())
    if not named:
        raise RuntimeError(f"expected a module with parameters, but this {type(module).__name__} has none")
    require_alike(named, None)
    broadcast_all([parameter for _, parameter in named], None)
    return named


class Reducer:
    def __init__(self, module_or_grads_list: Any) -> None:
        given = module_or_grads_list
        self.module = given if isinstance(given, Module) else None
        if self.module is None:
            self.grads = tensors_in(list(given) if isinstance(given, Iterator) else given)
        else:
            self._reducer = _reducer.Reducer(_share_parameters(self.module), None, _BY_HAND)
            self._reducer.finds_unused = self._reducer.skips_frozen = True

    def reduce(self) -> None:
        if self.module is not None:
            self._reducer.reduce()
            return
        with torch.no_grad():
            for bucket in buckets_of(self.grads, _BY_HAND):
                vector = _reducer.start_reducing(bucket.packed(bucket.members), None, distributed.ReduceOp.AVG)()
                for member, average in zip(bucket.members, bucket.unpacked(vector)):
                    put(member, average)


def _start(in_float32: bool, averages: bool, divisor: float, bucket: GradBucket) -> Callable[[], Tensor]:
    vector: Any = bucket.buffer()
    if in_float32 and vector.dtype.itemsize < 4:
        vector = vector.float()
    if averages and divisor == 1:
        return _reducer.start_reducing(vector, None, distributed.ReduceOp.AVG)
    wait = _reducer.start_reducing(vector if divisor == 1 else vector / divisor, None, distributed.ReduceOp.SUM)
    return (lambda: wait() * (divisor / distributed.get_world_size())) if averages else wait


class DistributedDataParallel(Module):
    """`num_allreduce_streams`, `prof` and `allreduce_communicators` of all ranks are hints about speed."""

    def __init__(
        self,
        module: Module,
        message_size: int = 10_000_000,
        delay_allreduce: bool = False,
        shared_param: Any = None,
        allreduce_trigger_params: Any = None,
        retain_allreduce_buffers: bool = False,
        allreduce_always_fp32: bool = False,
        num_allreduce_streams: int = 1,
        allreduce_communicators: Any = None,
        gradient_average: bool = True,
        gradient_predivide_factor: float = 1.0,
        gradient_average_split_factor: Any = None,
        prof: bool = False,
    ) -> None:
        super().__init__()
        if shared_param is not None:
            raise ValueError("shared_param is no longer an option: shared parameters work without it")
        if delay_allreduce and (allreduce_trigger_params is not None or num_allreduce_streams > 1):
            raise ValueError("allreduce_trigger_params and num_allreduce_streams need delay_allreduce=False")
        groups = allreduce_communicators[0] if allreduce_communicators else ()
        if any(distributed.get_world_size(each) != distributed.get_world_size() for each in groups):
            raise NotImplementedError("frit's allreduce_communicators must have all ranks; PyTorch's DDP takes a group")
        if gradient_average_split_factor is not None:
            raise ValueError("gradient_average_split_factor is now called gradient_predivide_factor")
        if not gradient_predivide_factor > 0:
            raise ValueError(f"expected a gradient_predivide_factor above 0, got {gradient_predivide_factor}")
        self.module, self.message_size, self.delay_allreduce = module, message_size, delay_allreduce
        self.retain_allreduce_buffers, self.allreduce_always_fp32 = retain_allreduce_buffers, allreduce_always_fp32
        self.gradient_average, self.gradient_predivide_factor = gradient_average, gradient_predivide_factor
        self._triggers = None if allreduce_trigger_params is None else list(allreduce_trigger_params)
        if not set(self._triggers or ()) <= set(module.parameters()):
            raise ValueError("expected only the module's own parameters in allreduce_trigger_params")
        self._is_enabled = True
        _share_parameters(module)
        self._add_reducer()

    def _add_reducer(self) -> None:
        self.world_size = float(distributed.get_world_size())
        size, triggers = self.message_size, None if self._triggers is None else set(self._triggers)

        def is_full(number: int, last: Tensor, elements: int) -> bool:
            return elements >= size if triggers is None else last in triggers

        reducer = self._reducer = _reducer.Reducer(list(self.module.named_parameters()), None, is_full)
        reducer.finds_unused = reducer.skips_frozen = reducer.stays_armed = True
        reducer.overlaps = not self.delay_allreduce
        self._switch(self._is_enabled)
        reducer.start = partial(
            _start, self.allreduce_always_fp32, self.gradient_average, self.gradient_predivide_factor
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_reducer"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._add_reducer()

    @property
    def allreduce_buffers(self) -> list[Tensor]:
        """The reduced buckets of the latest backward pass."""
        if not self.retain_allreduce_buffers:
            raise AttributeError("allreduce_buffers needs retain_allreduce_buffers=True")
        return self._reducer.results

    def _switch(self, is_enabled: bool) -> None:
        self._is_enabled = self._reducer.is_armed = is_enabled
        self._reducer.is_put_off = not is_enabled

    def enable_allreduce(self) -> None:
        self._switch(True)

    def disable_allreduce(self) -> None:
        self._switch(False)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if not self.retain_allreduce_buffers:
            self._reducer.results = []
        return self.module(*inputs, **kwargs)
