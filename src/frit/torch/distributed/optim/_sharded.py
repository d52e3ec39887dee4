"""An optimizer that runs another over this rank's share of the parameters, and so has only that share of the state."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from frit import torch
from frit._graph.evaluate import evaluate
from frit._ops.nests import mapped
from frit.torch import distributed
from frit.torch._tensor import Tensor
from frit.torch.distributed.algorithms.join import Join, Joinable, JoinHook
from frit.torch.distributed.optim._shares import State, WholeShares
from frit.torch.optim._elementwise import is_skippable
from frit.torch.optim.optimizer import Optimizer, ParamsT, StateDict, _end_turn


def _settings(group: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in group.items() if name not in ("params", "param_names")}


def _on_host(value: Any) -> Any:
    return value.detach().to("cpu", copy=True) if isinstance(value, Tensor) else value


class _Shadow(JoinHook):
    def __init__(self, optimizer: Optimizer) -> None:
        self.main_hook = optimizer.step  # type: ignore[method-assign]


class ShardedOptimizer(Optimizer, Joinable):
    """Its checkpoints are those of the same optimizer in one process, so any number of ranks can load them."""

    def __init__(self, params: ParamsT, inner_class: Any, defaults: dict[str, Any], group: Any) -> None:
        if distributed.get_rank(group) < 0:
            raise ValueError(f"this rank is no member of the process group given to {type(self).__name__}")
        Joinable.__init__(self)
        Optimizer.__init__(self, params, defaults)
        self._inner_class, self._options, self._group = inner_class, dict(defaults), group
        self._has_state = False
        self._build()
        self.defaults = self.optim.defaults

    def _deal(self, parameters: list[Tensor]) -> WholeShares:
        raise NotImplementedError

    @property
    def _is_skippable(self) -> bool:
        return is_skippable(self.optim, self.optim.step)

    def _layout(self) -> list[list[tuple[int, Any]]]:
        return [[(id(each), each._form) for each in group["params"]] for group in self.param_groups]

    def _build(self) -> None:
        self._parameters, self._built_for = self._all_parameters(), self._layout()
        with torch.no_grad():
            self._shares = self._deal(list({id(each): each for each in self._parameters}.values()))
        pieces = self._shares.pieces
        groups = [
            _settings(group) | {"params": [pieces[id(each)].tensor for each in group["params"] if id(each) in pieces]}
            for group in self.param_groups
        ]
        self.optim = self._inner_class(groups, **self._options)
        self._take_settings()

    def _take_settings(self) -> None:
        for group, inner in zip(self.param_groups, self.optim.param_groups):
            group.update(_settings(inner))

    def _follow(self) -> None:
        """Deals again if the program has added, converted or replaced parameters, as master weights do."""
        if self._layout() != self._built_for:
            sizes = [len(group) for group in self._built_for]
            if self._has_state and sizes[:-1] != [
                len(group["params"]) for group in self.param_groups[: len(sizes) - 1]
            ]:
                raise RuntimeError("once a sharded optimizer has state, parameters can be added only at the end")
            state = self._whole_state(None) if self._has_state else {}
            self._build()
            if state:
                self._load(state)

    def _step_shares(self, **keywords: Any) -> None:
        """The pieces have been fetched."""
        for group, inner in zip(self.param_groups, self.optim.param_groups):
            inner.update(_settings(group))
        self.optim.step(**keywords)
        _end_turn(self.optim._all_parameters(), self.optim._state_tensors())  # A loss scaler may have put it off.
        self._has_state = True
        self._take_settings()
        with torch.no_grad():
            self._shares.publish()

    def _before_step(self) -> None:
        Join.notify_join_context(self)
        self._follow()
        with torch.no_grad():
            self._shares.fetch()

    def step(self, closure: Callable[[], Any] | None = None, **kwargs: Any) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self._before_step()
        self._step_shares(**kwargs)
        return loss

    def _gathered(self, own: Any, to: int | None) -> list[Any]:
        found: list[Any] = [None] * self._shares.ranks
        if to is None:
            distributed.all_gather_object(found, own, self._group)
            return found
        distributed.gather_object(own, found if to == self._shares.rank else None, group=self._group, group_dst=to)
        return found if to == self._shares.rank else []

    def _whole_state(self, to: int | None) -> dict[int, State]:
        """On the host, by the parameters' numbers; for that rank of the group alone, or else for all."""
        shares, whole = self._shares, {}
        numbers = {id(parameter): number for number, parameter in reversed(list(enumerate(self._parameters)))}
        for members in shares.rounds():
            pieces = [shares.pieces[id(member)] for member in members if id(member) in shares.pieces]
            own = {
                numbers[id(each.parameter)]: shares.exported(each, self.optim.state.get(each.tensor, {}))
                for each in pieces
            }
            found = self._gathered(mapped(_on_host, own), to)
            for member in members:
                number = numbers[id(member)]
                if states := [each[number] for each in found if each.get(number)]:
                    whole[number] = shares.joined(member, states)
        return dict(sorted(whole.items()))

    def _consolidated(self, to: int | None) -> dict[int, State]:
        self._follow()
        return self._whole_state(to)

    def _state_dict_with(self, state: dict[int, State]) -> StateDict:
        self.state.update({self._parameters[number]: each for number, each in state.items()})
        try:
            saved = super().state_dict()
        finally:
            self.state.clear()
        for group in saved["param_groups"]:
            if "step" in group:  # Apex's optimizers count there, on the device if steps may be skipped.
                group["step"] = int(group["step"])
        return saved

    def _load(self, state: dict[int, State]) -> None:
        """The inner optimizer loads its part as a checkpoint of its own, and so chooses the dtypes and devices."""
        places = {id(tensor): place for place, tensor in enumerate(self.optim._all_parameters())}
        own = {}
        with torch.no_grad():
            for number, each in state.items():
                if piece := self._shares.pieces.get(id(self._parameters[number])):
                    own[places[id(piece.tensor)]] = self._shares.imported(piece, each)
        groups = [
            _settings(group) | {"params": [places[id(tensor)] for tensor in inner["params"]]}
            for group, inner in zip(self.param_groups, self.optim.param_groups)
        ]
        self.optim.load_state_dict(
            {"state": {place: each for place, each in own.items() if each}, "param_groups": groups}
        )
        evaluate(
            self.optim._all_parameters() + self.optim._state_tensors()
        )  # Until then the pieces would keep the whole checkpoint alive.
        self._has_state = True

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Every rank is given the whole, and keeps its share."""
        state_dict = self._through(self._optimizer_load_state_dict_pre_hooks, state_dict.copy())
        groups = state_dict["param_groups"]
        saved, own = ([len(group["params"]) for group in side] for side in (groups, self.param_groups))
        if saved != own:
            raise ValueError(f"load_state_dict: expected parameter groups of sizes {own}, got {saved}")
        numbers = {key: number for number, key in enumerate(key for group in groups for key in group["params"])}
        state = {numbers[key]: each for key, each in state_dict["state"].items()}
        parameters = self._all_parameters()
        for number, each in state.items():
            self._shares.check(parameters[number], each)
        for group, loaded in zip(self.param_groups, groups):
            group.update(deepcopy(_settings(loaded)))
        self._build()
        self._load(state)
        for hook in self._optimizer_load_state_dict_post_hooks.values():
            hook(self)

    def __getstate__(self) -> dict[str, Any]:
        raise TypeError(f"a {type(self).__name__} holds only one rank's state: save its state_dict() instead")

    def join_hook(self, **kwargs: Any) -> JoinHook:
        return _Shadow(self)

    @property
    def join_device(self) -> Any:
        return self._parameters[0].device

    @property
    def join_process_group(self) -> Any:
        return distributed.group.WORLD if self._group is None else self._group
