"""The switches of matrix products and attention on a GPU."""

from frit.torch._attention_backends import *  # noqa: F403
from frit.torch.backends._switches import precision as _precision
from frit.torch.backends._switches import switch as _switch


class cuBLASModule:
    """The other switches only permit less precise sums, which frit never uses."""

    __slots__ = (
        "allow_bf16_reduced_precision_reduction",
        "allow_fp16_accumulation",
        "allow_fp16_reduced_precision_reduction",
    )

    allow_tf32 = _switch("matmul_tf32")
    fp32_precision = _precision("matmul_tf32")

    def __init__(self) -> None:
        self.allow_fp16_reduced_precision_reduction = self.allow_bf16_reduced_precision_reduction = True
        self.allow_fp16_accumulation = False


matmul = cuBLASModule()


def is_built() -> bool:
    return True
