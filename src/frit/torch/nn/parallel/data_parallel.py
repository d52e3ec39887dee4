"""Many programs wrap their model in DataParallel however many GPUs there are. frit serves at most one."""

from collections.abc import Sequence
from typing import Any

from frit import torch
from frit._ops.nests import mapped
from frit.torch.nn.modules.module import Module


def _card(name: Any) -> Any:
    return torch.device("cuda", name) if isinstance(name, int) else torch.device(name)


class DataParallel(Module):
    """On one device nothing is split or gathered, so `dim` and `output_device` have no effect, as in PyTorch."""

    def __init__(
        self, module: Module, device_ids: Sequence[Any] | None = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        count = torch.cuda.device_count()
        cards = [_card(name) for name in (range(count) if device_ids is None or not count else device_ids)]
        if len(cards) > 1:
            raise NotImplementedError(f"frit cannot split a batch over {len(cards)} GPUs yet: name one in device_ids")
        self.module, self.device_ids, self.dim = module, [card.index or 0 for card in cards], dim
        if cards:
            self.output_device = self.device_ids[0] if output_device is None else output_device
            module.to(cards[0])

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.device_ids:
            card = _card(self.device_ids[0])
            inputs, kwargs = mapped(lambda x: x.to(card) if isinstance(x, torch.Tensor) else x, (inputs, kwargs))
        return self.module(*inputs, **kwargs)
