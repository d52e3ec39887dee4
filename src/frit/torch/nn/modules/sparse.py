"""Tables of vectors that are looked up by index."""

from typing import Any, Self

from frit.torch._tensor import Tensor
from frit.torch.nn import functional as F
from frit.torch.nn import init
from frit.torch.nn.modules._printing import listed, shown
from frit.torch.nn.modules._weights import add_parameter
from frit.torch.nn.modules.module import Module
from frit.torch.nn.parameter import Parameter


class _Table(Module):
    def _make_table(self, rows: int, width: int, padding_idx: int | None, given: Any, device: Any, dtype: Any) -> None:
        name = type(self).__name__
        if padding_idx and not -rows <= padding_idx < rows:
            raise AssertionError(f"{name}: padding_idx {padding_idx} is out of range for {rows} rows")
        self.num_embeddings, self.embedding_dim = rows, width
        self.padding_idx = padding_idx and padding_idx % rows
        if given is None:
            add_parameter(self, "weight", (rows, width), device, dtype)
            self.reset_parameters()
        elif given.shape != (rows, width):
            raise AssertionError(f"{name}: expected a weight of shape {(rows, width)}, got {tuple(given.shape)}")
        else:
            self.weight = Parameter(given)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx].zero_()

    @classmethod
    def _holding(cls: Any, embeddings: Tensor, freeze: bool, **settings: Any) -> Any:
        if embeddings.dim() != 2:
            raise AssertionError(f"from_pretrained: expected a matrix, got {embeddings.dim()} dimensions")
        return cls(*embeddings.shape, _weight=embeddings, **settings).requires_grad_(not freeze)


class Embedding(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, device, dtype)
        self.weight.requires_grad_(not _freeze)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        return cls._holding(
            embeddings,
            freeze,
            padding_idx=padding_idx,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            sparse=sparse,
        )

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(
            input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        )

    def extra_repr(self) -> str:
        settings = shown(self, padding_idx=None, max_norm=None, norm_type=2, scale_grad_by_freq=False, sparse=False)
        return listed(self.num_embeddings, self.embedding_dim, settings)


class EmbeddingBag(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self.mode, self.include_last_offset = mode, include_last_offset
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, device, dtype)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        settings = {
            "mode": mode,
            "sparse": sparse,
            "include_last_offset": include_last_offset,
            "padding_idx": padding_idx,
        }
        return cls._holding(
            embeddings,
            freeze,
            max_norm=max_norm,
            norm_type=norm_type,
            scale_grad_by_freq=scale_grad_by_freq,
            **settings,
        )

    def forward(self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None) -> Tensor:
        settings = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        return F.embedding_bag(
            input, self.weight, offsets, *settings, per_sample_weights, self.include_last_offset, self.padding_idx
        )

    def extra_repr(self) -> str:
        settings = shown(self, max_norm=None, norm_type=2, scale_grad_by_freq=False)
        return listed(
            self.num_embeddings, self.embedding_dim, settings, f"mode={self.mode!r}", shown(self, padding_idx=None)
        )
