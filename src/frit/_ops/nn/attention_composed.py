"""Attention out of ordinary operations, which holds all the scores at once.

It serves second derivatives, and the shapes that the kernels do not take: empty ones, and very wide heads.
"""

from math import inf
from typing import Any

from frit import _dtypes as dtypes
from frit._graph.value import Value
from frit._kernels.attention_dropout import boost_of, is_kept, threshold_of
from frit._ops.access.positions import iota
from frit._ops.autograd.tape import switched
from frit._ops.matmul import matmul
from frit._ops.nn.attention_layout import Settings
from frit._ops.operand import Operand, operand


def _transposed(x: Operand) -> Operand:
    return x.permute((0, 1, 3, 2))


def _product(left: Operand, right: Operand) -> Operand:
    return matmul(left, right, left.dtype)


class Composed:
    """The queries of the heads that share keys are stacked, as the rows of one matrix."""

    def __init__(self, query: Value, key: Value, value: Value, mask: Value | None, settings: Settings, seed: int):
        self.rows, self.settings, self.seed = query._form.shape[:3], settings, seed
        self.key, self.value = (operand(each).to(each._form.dtype.working) for each in (key, value))
        self.query = self._stacked(operand(query))
        scores = self._unstacked(_product(self.query, _transposed(self.key))) * settings.scale
        if mask is not None:
            scores = operand(mask).where(scores, -inf) if mask._form.dtype is dtypes.bool_ else scores + mask
        if settings.causal:
            scores = (self._positions(3) <= self._positions(2)).where(scores, -inf)
        self.probabilities = self._softmax(scores) if scores._form.size else scores

    def _stacked(self, x: Operand) -> Operand:
        (batch, heads, queries), key_heads = self.rows, self.key.shape[1]
        return x.to(self.key.dtype).reshape((batch, key_heads, heads // max(key_heads, 1) * queries, x.shape[3]))

    def _unstacked(self, x: Operand) -> Operand:
        return x.reshape((*self.rows, x.shape[3]))

    def _positions(self, axis: int) -> Operand:
        extent = (*self.rows, self.key.shape[2])[axis]
        return iota(Operand, extent, self.key.device).reshape((extent, *(1,) * (3 - axis)))

    @staticmethod
    def _softmax(scores: Operand) -> Operand:
        with switched(False):
            largest = scores.max((3,), keepdims=True)
        weights = (scores - largest.equals(-inf).where(0, largest)).call("exp")
        total = weights.sum((3,), keepdims=True)
        return weights / total.equals(0).where(1, total)

    def _dropped(self, x: Operand) -> Operand:
        if not (probability := self.settings.dropout):
            return x
        head = self._positions(0) * self.rows[1] + self._positions(1)
        words = (each.to(dtypes.uint32) for each in (head, self._positions(2), self._positions(3)))
        kept = is_kept(self.seed & 0xFFFFFFFF, self.seed >> 32, threshold_of(probability), *words)
        return kept.where(x * boost_of(probability), 0)

    def result(self) -> Operand:
        return self._unstacked(_product(self._stacked(self._dropped(self.probabilities)), self.value))

    def gradients(self, d_out: Operand) -> tuple[Any, ...]:
        """Of the query, key, value and mask."""
        p, d_out = self.probabilities, self._stacked(d_out)
        d_p = self._dropped(self._unstacked(_product(d_out, _transposed(self.value))))
        d_scores = p * (d_p - (p * d_p).sum((3,), keepdims=True))
        d_products = self._stacked(d_scores * self.settings.scale)
        return (
            self._unstacked(_product(d_products, self.key)),
            _product(_transposed(d_products), self.query),
            _product(_transposed(self._stacked(self._dropped(p))), d_out),
            d_scores,
        )
