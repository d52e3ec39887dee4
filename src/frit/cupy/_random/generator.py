"""Generator and its bit generators."""

from typing import Any

from frit import _dtypes as dtypes
from frit._ops import random
from frit._ops.elementwise import assign, cast
from frit._runtime.choosing import default_device
from frit.cupy._ndarray import ndarray
from frit.cupy._random.arguments import element_of, shape_for, stream_of
from frit.cupy._random.choices import Sampler


class BitGenerator:
    """The three kinds differ in name only. `size`, the number of states that CuPy keeps, is a hint for speed."""

    def __init__(self, seed: Any = None, *, size: int = -1) -> None:
        self._stream = stream_of(seed)

    def random_raw(self, size: Any = None, output: bool = True) -> Any:
        drawn = cast(random.bits(ndarray, self._stream, default_device(), shape_for(size)), dtypes.uint32)
        return drawn if output else None


class XORWOW(BitGenerator):
    pass


class MRG32k3a(BitGenerator):
    pass


class Philox4x3210(BitGenerator):
    pass


def _size_for(size: Any, dtype: Any, out: Any) -> Any:
    if out is None:
        return size
    if type(out) is not ndarray or out._form.dtype is not element_of(dtype, "f"):
        raise TypeError(f"expected an output that is a cupy.ndarray of the dtype {dtype!r}")
    if size is not None and shape_for(size) != out.shape:
        raise ValueError(f"expected an output of shape {shape_for(size)}, got {out.shape}")
    return out.shape


def _filled(out: Any, drawn: Any) -> Any:
    if out is None:
        return drawn
    assign(out, drawn)
    return out


class Generator(Sampler):
    def __init__(self, bit_generator: BitGenerator) -> None:
        if not isinstance(bit_generator, BitGenerator):
            raise TypeError(f"expected a cupy.random.BitGenerator, got {type(bit_generator).__name__}")
        self.bit_generator, self._stream = bit_generator, bit_generator._stream

    def random(self, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _filled(out, self.uniform(size=_size_for(size, dtype, out), dtype=dtype))

    def integers(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False) -> Any:
        return self._integers(low, high, size, dtype, endpoint)

    def standard_normal(self, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _filled(out, super().standard_normal(_size_for(size, dtype, out), dtype))

    def standard_exponential(self, size: Any = None, dtype: Any = float, method: str = "inv", out: Any = None) -> Any:
        if method != "inv":
            raise NotImplementedError(f"frit does not have the method {method!r}, only 'inv'")
        return _filled(out, super().standard_exponential(_size_for(size, dtype, out), dtype))

    def standard_gamma(self, shape: Any, size: Any = None, dtype: Any = float, out: Any = None) -> Any:
        return _filled(out, super().standard_gamma(shape, _size_for(size, dtype, out), dtype))


def default_rng(seed: Any = None) -> Generator:
    if isinstance(seed, Generator):
        return seed
    return Generator(seed if isinstance(seed, BitGenerator) else XORWOW(seed))
