"""Takes the last axes of a batch for the parts of one event."""

from typing import Any, Self

from frit.torch.distributions import constraints
from frit.torch.distributions.distribution import Distribution


class Independent(Distribution):
    arg_constraints: dict[str, constraints.Constraint] = {}
    has_rsample: Any = property(lambda self: self.base_dist.has_rsample)
    support = property(lambda self: constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims))
    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def __init__(
        self, base_distribution: Distribution, reinterpreted_batch_ndims: int, validate_args: bool | None = None
    ) -> None:
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        shape, kept = (
            base_distribution._extended_shape(),
            len(base_distribution.batch_shape) - reinterpreted_batch_ndims,
        )
        if kept < 0:
            raise ValueError(f"cannot take {reinterpreted_batch_ndims} axes from {base_distribution.batch_shape}")
        super().__init__(shape[:kept], shape[kept:], validate_args)

    def _summed(self, parts: Any) -> Any:
        count = self.reinterpreted_batch_ndims
        return parts.sum(tuple(range(-count, 0))) if count else parts

    def expand(self, batch_shape: Any) -> Self:
        whole = (*batch_shape, *self._event_shape[: self.reinterpreted_batch_ndims])
        return self._expanded(batch_shape, base_dist=self.base_dist.expand(whole))

    def sample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Any) -> Any:
        return self._summed(self.base_dist.log_prob(value))

    def entropy(self) -> Any:
        return self._summed(self.base_dist.entropy())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist}, {self.reinterpreted_batch_ndims})"
