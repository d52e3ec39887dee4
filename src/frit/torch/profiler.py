"""What programs that do not profile still import."""

from enum import Enum

from frit.torch.autograd.profiler import profile, record_function

__all__ = ["ProfilerActivity", "profile", "record_function"]


class ProfilerActivity(Enum):
    CPU = 0
    CUDA = 2
