"""Logs for TensorBoard, written with the `tensorboard` package."""

from frit.torch.utils.tensorboard.writer import SummaryWriter

__all__ = ["SummaryWriter"]
