"""Padding and cropping."""

from collections.abc import Sequence
from operator import index

from frit._ops.nn import taps
from frit._ops.nn.padding import Margins, padded
from frit._ops.nn.resampling import Sampling, resampled
from frit.torch._arguments import require_tensor
from frit.torch._autocast import widened
from frit.torch._device import device_of
from frit.torch._images import has_channels_last
from frit.torch._scalars import fitting
from frit.torch._tensor import Tensor

__all__ = ["pad"]
_METHODS = {"reflect": taps.reflected, "replicate": taps.replicated, "circular": taps.wrapped}


def _with_constant(input: Tensor, margins: Margins, value: float) -> Tensor:
    form = input._form
    margins = ((0, 0),) * (len(form.shape) - len(margins)) + margins
    if any(extent + min(before, 0) + min(after, 0) < 0 for extent, (before, after) in zip(form.shape, margins)):
        raise RuntimeError(f"pad: the margins {margins} crop more than all of {list(form.shape)}")
    return padded(input, margins, fitting(value, form.dtype), has_channels_last(form))


def _with_copies(input: Tensor, margins: Margins, mode: str) -> Tensor:
    shape, samplings = input._form.shape, []
    if not 1 <= len(margins) <= 3 or len(shape) - len(margins) not in (1, 2):
        raise NotImplementedError(f"pad: mode {mode!r} pads 1 to 3 dimensions, and leaves the first one or two")
    for extent, pair in zip(shape[-len(margins) :], margins):
        left = extent + sum(min(margin, 0) for margin in pair)
        widest = {"reflect": extent - 1, "circular": left}.get(mode, max(pair))
        if max(pair) > widest or not extent or extent + sum(pair) < 1:
            raise RuntimeError(f"pad: in mode {mode!r}, a dimension of {extent} cannot have the margins {pair}")
        samplings.append(Sampling(_METHODS[mode], extent, extent + sum(pair), pair[:1]))
    on_cpu = mode != "circular" and device_of(input._form.device).type == "cpu"
    if on_cpu and (mode, len(margins)) != ("reflect", 3):
        (input,) = widened(input, cpu=True)
    return resampled(
        input, tuple(samplings), on_cpu and len(shape) == len(margins) + 2 and has_channels_last(input._form)
    )


def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None) -> Tensor:
    numbers, rank = list(map(index, pad)), require_tensor(input, "pad").ndim
    if len(numbers) % 2 or len(numbers) > 2 * rank:
        raise RuntimeError(f"pad: expected pairs of margins for at most {rank} dimensions, got {numbers}")
    margins = tuple(zip(numbers[::2], numbers[1::2]))[::-1]
    if mode == "constant":
        return _with_constant(input, margins, 0.0 if value is None else value)
    if value:
        raise RuntimeError(f"pad: mode {mode!r} takes no value")
    if mode not in _METHODS:
        raise NotImplementedError(f"pad: mode must be 'constant', 'reflect', 'replicate' or 'circular', got {mode!r}")
    return _with_copies(input, margins, mode)
