"""The compiled kernels of convolution and pooling, on sizes that reach each of their routes."""

import pytest
from engines import GPU, using
from torch_door.oracle import check, rows

from frit._kernels import convolution_problem
from frit.torch._flags import flags
from frit.torch.nn._functional.convolution import _setup

ROWS = [
    *rows(
        """
        F.conv2d(t(2, 64, 5, 4), t(72, 64, 3, 2) / 16, t(72), (2, 1), 1)
        F.conv2d(t(3, 6, 9, 8), t(10, 3, 3, 3) / 4, None, 3, 2, 2, groups=2)
        F.conv2d(t(2, 8, 7, 7), t(8, 1, 3, 3) / 4, t(8), 2, 1, groups=8)
        F.max_pool2d(t(3, 16, 9, 8), 3, 2, 1, return_indices=True)
        """,
        dtypes=("bfloat16",),
    ),
    *rows("""
        F.conv_transpose1d(t(2, 20, 150) / 4, t(20, 16, 4) / 4, t(16), 3, 1, 1)
        F.conv3d(t(1, 4, 4, 3, 5), t(6, 2, 2, 1, 3) / 4, None, (1, 2, 2), 1, groups=2)
        F.avg_pool2d(t(2, 70, 6, 8), (3, 4), (2, 3), (1, 2), ceil_mode=True, count_include_pad=False)
        F.adaptive_avg_pool2d(t(2, 3, 7, 4), (3, 6))
    """),
    *rows(
        """
        F.conv1d(t(2, 3, 40), t(5, 3, 4), padding="same")
        F.max_pool1d(given([[[1, np.nan, np.nan, 2, 2, -np.inf, -np.inf, -np.inf, -np.inf]]]), 2, 1, 1, 2, False, True)
        """,
        dtypes=("float64",),
    ),
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_kernels_match_pytorch(compiled, row):
    check(row, compiled)


@pytest.fixture
def as_if_large(monkeypatch):
    """Only large problems get TF32, a fourth colour, or cuDNN."""
    monkeypatch.setattr(convolution_problem, "LARGE_WORK", 0)
    _setup.cache_clear()
    with using(GPU) as device:
        yield device
    _setup.cache_clear()


def test_colour_images_in_tf32(as_if_large):
    # TF32 has float16's precision.
    (row,) = rows("F.conv2d(t(2, 3, 7, 6) / 4, t(8, 3, 3, 3) / 4, None, 2, 1)", precision="float16", second=True)
    check(row, GPU)


@pytest.mark.gpu
@pytest.mark.parametrize(
    "row",
    rows(
        """
        F.conv1d(t(2, 32, 12) / 4, t(24, 32, 3) / 4, None, 2, 1)
        F.conv2d(t(2, 32, 6, 5) / 4, t(16, 16, 3, 2) / 4, None, (2, 1), (2, 1), (2, 1), 2)
        F.conv2d(t(2, 32, 5, 5) / 4, t(32, 1, 3, 3) / 4, None, 1, 1, groups=32)
        F.conv3d(t(1, 32, 3, 4, 3) / 4, t(8, 32, 2, 3, 1) / 4, None, 1, 1)
        F.conv_transpose2d(t(2, 8, 3, 4) / 4, t(8, 32, 3, 3) / 4, None, 2, 1, 1)
        """,
        dtypes=("bfloat16", "float32", "float64"),
    ),
    ids=lambda row: row.name,
)
def test_cudnn_keeps_full_precision_when_tf32_is_off(as_if_large, row, monkeypatch):
    monkeypatch.setattr(flags, "cudnn_tf32", False)
    check(row, GPU)
