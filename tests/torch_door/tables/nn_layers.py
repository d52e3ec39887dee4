"""The layers of `nn`: repr, names, results, gradients and buffers, in training and in evaluation."""

from torch_door.oracle import FLOATS, rows

ROWS = [
    *rows("module(nn.Linear(4, 3), t(2, 4))", dtypes=FLOATS),
]
