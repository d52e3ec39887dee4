"""One use of attention, forward or backward, as frit's kernels, NumPy and a vendor's library are all told of it."""

from typing import NamedTuple

from frit._dtypes import DType


class Place(NamedTuple):
    """An array of (batch, heads, rows, columns), `shift` bytes on from the routine's address at `position`.

    Strides count elements, and are 0 along an axis that is broadcast.
    """

    position: int
    shift: int
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Places(NamedTuple):
    """A forward pass has the first six. Keys and values may have fewer heads: each then serves a group of queries'.

    A probability is `exp(score - statistics[..., 0] - statistics[..., 1])`. With one column, that holds the sum of
    both. With two they are the row's largest score and the logarithm of its total, which a huge bias cannot absorb.
    """

    query: Place
    key: Place
    value: Place
    mask: Place | None
    out: Place
    statistics: Place
    d_out: Place | None = None
    d_query: Place | None = None
    d_key: Place | None = None
    d_value: Place | None = None
    d_mask: Place | None = None


class Attention(NamedTuple):
    """Every extent is at least 1. With dropout, the routine is given the seed of the mask at `seed_position`."""

    places: Places
    scale: float
    causal: bool
    dropout: float
    seed_position: int
    may_use_vendor: bool

    @property
    def is_backward(self) -> bool:
        return self.places.d_out is not None

    @property
    def work(self) -> int:
        """The floating-point operations of the products that it cannot do without."""
        batch, heads, queries, size = self.places.query.shape
        keys, value_size = self.places.value.shape[2:]
        triangle = min(queries, keys) if self.causal else 0
        pairs = triangle * (triangle + 1) // 2 + (queries - triangle) * keys
        return 2 * batch * heads * pairs * (3 * size + 2 * value_size if self.is_backward else size + value_size)
