"""FusedAdam with its state sharded. It averages the gradients itself, so the model needs no DistributedDataParallel."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakSet

from frit import torch
from frit._ops.training.optimizers import clipping_scale
from frit._ops.training.rewriting import condition, skipping
from frit.apex.optimizers import FusedAdam
from frit.torch import distributed
from frit.torch._tensor import Tensor
from frit.torch.amp.grad_scaler import OptState
from frit.torch.distributed.optim._sharded import ShardedOptimizer
from frit.torch.distributed.optim._shares import EvenShares
from frit.torch.nn.parallel._buckets import MEGABYTE, broadcast_all, capped, require_alike
from frit.torch.nn.parallel._reducer import Reducer, start_averaging
from frit.torch.nn.utils._gradients import gradients_of
from frit.torch.optim.optimizer import ParamsT, StateDict

__all__ = ["DistributedFusedAdam"]

_reducers: WeakSet[Reducer] = WeakSet()


class _Adam(FusedAdam):
    def _state_dtype(self, parameter: Tensor) -> Any:
        return parameter.dtype


class DistributedFusedAdam(ShardedOptimizer):
    """Clipping and unscaling only change `_factor`, by which the next step multiplies the gradients in `dtype`."""

    _takes_grad_scaler = True

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        bias_correction: bool = True,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        adam_w_mode: bool = True,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        dtype: Any = torch.float32,
        grad_sync_dtype: Any = None,
        param_sync_dtype: Any = None,
        device: Any = "cuda",
        process_group: Any = None,
        distributed_process_group: Any = None,
        redundant_process_group: Any = None,
        average_grad_sync: bool = True,
        overlap_grad_sync: bool = True,
        overlap_param_sync: bool = False,
        bucket_cap_mb: float = 100.0,
        pipeline_size: int = 2,
        contiguous_param_buffer: bool = False,
        contiguous_grad_buffer: bool = False,
        store_params: bool = True,
        store_param_remainders: bool = False,
        with_scaled_states: bool = False,
        nccl_ub: bool = False,
        capturable: bool = False,
    ) -> None:
        """The state lies beside its parameters, whatever the `device`."""
        self.dtype, self.grad_sync_dtype, self.param_sync_dtype = (
            dtype,
            grad_sync_dtype or dtype,
            param_sync_dtype or dtype,
        )
        dtypes = dtype, self.grad_sync_dtype, self.param_sync_dtype
        if with_scaled_states or not all(each.is_floating_point for each in dtypes):
            raise NotImplementedError("frit's DistributedFusedAdam has no with_scaled_states, and only floating dtypes")
        self.process_group, self.redundant_process_group = process_group, redundant_process_group
        sharing = process_group if distributed_process_group is None else distributed_process_group
        self.distributed_process_group = sharing
        self.process_group_size, self.distributed_size = map(distributed.get_world_size, (process_group, sharing))
        self.redundant_size = (
            1 if redundant_process_group is None else distributed.get_world_size(redundant_process_group)
        )
        if self.process_group_size != self.distributed_size * self.redundant_size:
            raise RuntimeError(
                f"expected the {self.process_group_size} ranks of process_group to be the {self.distributed_size} of "
                f"distributed_process_group times the {self.redundant_size} of redundant_process_group"
            )
        self.average_grad_sync, self.overlap_grad_sync = average_grad_sync, overlap_grad_sync
        self.store_params, self._bucket_bytes = store_params or store_param_remainders, bucket_cap_mb * MEGABYTE
        formula = {
            "lr": lr,
            "bias_correction": bias_correction,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
        }
        super().__init__(params, _Adam, formula | {"adam_w_mode": adam_w_mode, "amsgrad": amsgrad}, sharing)
        self._reducer: Any = None
        self._watch(self._parameters)
        self._forget_factor()

    def _deal(self, parameters: list[Tensor]) -> EvenShares:
        sent = self.param_sync_dtype
        return EvenShares(parameters, self._group, self._bucket_bytes, self.dtype, self.store_params, sent)

    def _watch(self, added: list[Tensor]) -> None:
        """The reducer keeps the model's own parameters, even if master weights come to take their place here."""
        known = [] if self._reducer is None else [parameter for _, parameter in self._reducer.named]
        named = [(f"parameter {number}", each) for number, each in enumerate(dict.fromkeys(known + added))]
        require_alike(named, self.process_group)
        broadcast_all(added, self.process_group)
        reducer = self._reducer = Reducer(named, self.process_group, capped(self._bucket_bytes))
        reducer.start = partial(start_averaging, self.process_group, self.grad_sync_dtype)
        reducer.finds_unused = reducer.skips_frozen = reducer.stays_armed = reducer.drops_local = True
        reducer.is_armed = self.overlap_grad_sync
        for earlier in _reducers:  # One that the program has dropped would be collected at another time on each rank.
            if not set(added).isdisjoint(parameter for _, parameter in earlier.named):
                earlier.is_armed = earlier.stays_armed = False
        _reducers.add(reducer)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        super().add_param_group(param_group)
        if hasattr(self, "_reducer"):
            self._watch(param_group["params"])

    def _forget_factor(self) -> None:
        """Gradients are always averaged, never summed, so that those which accumulate can be reduced again."""
        self._factor: Any = 1.0 if self.average_grad_sync else float(self.process_group_size)
        self._reducer.is_averaged, self._reducer.results = False, []

    def parameters(self) -> Iterator[Tensor]:
        return iter(self._all_parameters())

    def init_params(self, params: Iterable[Tensor] | None = None, **dtypes: Any) -> None:
        """A hint about when to make the state, and which parameters to put in one bucket."""
        if any(wanted not in (None, getattr(self, name)) for name, wanted in dtypes.items()):
            raise NotImplementedError("frit's DistributedFusedAdam has the same dtypes for all parameters")

    init_params_bucket = init_params

    def init_param_buffer(self) -> None:
        """A hint about memory."""

    def param_sync(self) -> None:
        """A step leaves the parameters of all ranks equal already."""

    def zero_grad(self, set_to_none: bool = False) -> None:
        super().zero_grad(set_to_none)
        self._forget_factor()

    @contextmanager
    def no_sync(self, greedy_grad_copy: bool = False) -> Iterator[None]:
        reducer = self._reducer
        before = reducer.is_armed, reducer.is_put_off
        reducer.is_armed, reducer.is_put_off = False, True
        try:
            yield
        finally:
            reducer.is_armed, reducer.is_put_off = before

    def grad_sync(self) -> None:
        if not self._reducer.is_averaged:
            self._reducer.reduce()

    _finish_gradients = grad_sync  # Loss scalers call it, so that all ranks see the same overflow.

    def grad_norm(self, parameters: Any = None, norm_type: float = 2.0, force: bool = False) -> Tensor:
        self.grad_sync()
        gradients = gradients_of(self.parameters() if parameters is None else parameters)
        widened = [each.to(torch.promote_types(each.dtype, torch.float32)) for each in gradients]
        norm: Tensor = torch.nn.utils.get_total_norm(widened, norm_type) * self._factor
        return norm

    def clip_grad_norm(self, max_norm: float, parameters: Any = None, norm_type: float = 2.0) -> Tensor:
        if not max_norm > 0:
            raise AssertionError(f"expected a max_norm above 0, got {max_norm}")
        norm = self.grad_norm(parameters, norm_type)
        self._factor = clipping_scale(norm, float(max_norm)) * self._factor
        return norm

    def unscale_grads(self, *args: Any, inv_scale: Any = None, grad_scaler: Any = None) -> dict[Any, Tensor]:
        """Gives, by device, 1 if a gradient is not finite and else 0."""
        inv_scale = args[0] if inv_scale is None and args else inv_scale
        is_scaled = grad_scaler is not None and grad_scaler.is_enabled()
        if is_scaled == (inv_scale is not None):
            raise ValueError("unscale_grads needs either inv_scale or an enabled grad_scaler")
        self.grad_sync()
        if is_scaled:
            turn = grad_scaler._turns[id(self)]
            if turn.stage is not OptState.READY:
                raise RuntimeError("unscale_grads() must come before step(), and only once since the last update()")
            overflow, inv_scale = grad_scaler._hand_over(self)
            turn.stage = OptState.UNSCALED
        else:
            overflow = ~self.grad_norm().isfinite()
        self._factor = inv_scale.view(()) * self._factor
        return {overflow.device: overflow.float()}

    def step(self, closure: Callable[[], Any] | None = None, *, grad_scaler: Any = None) -> Any:  # type: ignore[override]
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self.grad_sync()
        skip, factor = condition.skip, self._factor
        if grad_scaler is not None and grad_scaler.is_enabled():
            skip, inverse = grad_scaler._hand_over(self)
            factor = factor if inverse is None else inverse * factor
        self._before_step()
        if isinstance(factor, Tensor) or factor != 1:
            for piece in self.optim._all_parameters():
                piece.grad = None if piece.grad is None else (piece.grad * factor).to(piece.dtype)
        with skipping(skip):
            self._step_shares()
        self._forget_factor()
        return loss

    def state_dict(self, *, state_dict_format: int | None = None, gather_on_root: bool | None = None) -> StateDict:
        """All ranks call it, and each gets the whole."""
        if state_dict_format not in (None, 2) or gather_on_root is False:
            raise NotImplementedError("frit's DistributedFusedAdam has one format, which holds the state of all ranks")
        return self._state_dict_with(self._consolidated(None))
