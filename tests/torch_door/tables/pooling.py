from torch_door.oracle import FLOATS, rows

ROWS = [
    *rows(
        """
        F.max_pool2d(t(2, 3, 7, 6), 3, 2, 1, return_indices=True)
        F.adaptive_max_pool2d(t(2, 3, 7, 5), (3, None), return_indices=True)
        """,
        dtypes=FLOATS,
        second=True,
        exact=True,
    ),
    *rows(
        """
        F.max_pool1d(t(2, 3, 9), 2)
        F.max_pool1d(t(3, 9), 3, 2, 1, 2, True, True)
        F.max_pool2d(t(2, 3, 7, 8), (3, 2), (2, 3), (0, 1), (1, 2), ceil_mode=True)
        F.max_pool2d(t(1, 2, 5, 5), 2, 2, 1, ceil_mode=True)
        F.max_pool2d(t(1, 2, 3, 3), 4, stride=[], ceil_mode=True)
        F.max_pool2d(t(2, 5, 4, 3).permute(0, 3, 1, 2), 2, return_indices=True)
        F.max_pool2d(t(3, 5, 4).transpose(1, 2), 2, 1)
        F.max_pool2d(t(0, 3, 4, 4), 2)
        F.max_pool2d(t(2, 3, 6, 6).round(), 3, 1, 1, return_indices=True)
        F.max_pool1d(given([[[1, np.nan, np.nan, 2, -np.inf, -np.inf, -np.inf]]]), 3, 1, 1, return_indices=True)
        F.max_pool3d(t(2, 2, 4, 5, 3), 2, (2, 1, 2), 1, return_indices=True)
        F.max_pool1d_with_indices(t(2, 5), 2), F.max_pool2d_with_indices(c, 2), F.max_pool3d_with_indices(c[None], 2)
        torch.max_pool2d(t(1, 2, 4, 4), 2)
        y, where = F.max_pool2d(t(1, 2, 4, 4), 2, return_indices=True); y.view(-1)[::2] *= 3; y, where
        F.adaptive_max_pool1d(t(2, 3, 4), 7), F.adaptive_max_pool1d_with_indices(t(3, 7), 3)
        F.adaptive_max_pool2d(t(2, 3, 4, 5), 1), F.adaptive_max_pool2d_with_indices(c, 2)
        F.adaptive_max_pool3d(t(1, 2, 5, 4, 3), (2, 3, 2)), F.adaptive_max_pool3d_with_indices(c[None], 2)
        """,
        exact=True,
    ),
    *rows(
        """
        F.avg_pool2d(t(2, 3, 7, 6), 3, 2, 1)
        F.adaptive_avg_pool2d(t(2, 3, 7, 5), (3, 2))
        F.adaptive_avg_pool2d(t(2, 3, 7, 5), 1)
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows("""
        F.avg_pool1d(t(2, 3, 9), 2), F.avg_pool1d(t(3, 8), 3, 2, 1, True, False)
        F.avg_pool2d(t(2, 3, 6, 8), (3, 4), (2, 3), (1, 2), ceil_mode=True)
        F.avg_pool2d(t(2, 3, 6, 8), (3, 4), (2, 3), (1, 2), ceil_mode=True, count_include_pad=False)
        F.avg_pool2d(t(3, 5, 5), 2, ceil_mode=True), F.avg_pool2d(t(3, 4, 4), 4), F.avg_pool2d(t(3, 4, 4), 4, 8, 1)
        F.avg_pool2d(t(2, 3, 4, 4), 4, divisor_override=3)
        F.avg_pool2d(t(2, 5, 4, 3).permute(0, 3, 1, 2), 2)
        F.avg_pool2d(t(0, 3, 4, 4), 2)
        F.avg_pool3d(t(2, 2, 4, 5, 3), 2, (2, 1, 2), 1, count_include_pad=False)
        F.adaptive_avg_pool1d(t(2, 3, 4), 7), F.adaptive_avg_pool1d(t(3, 8), 4)
        F.adaptive_avg_pool2d(t(3, 2, 6), (5, None))
        F.adaptive_avg_pool3d(t(1, 2, 5, 4, 3), (2, 3, 2))
        x = F.conv2d(t(2, 3, 6, 6), t(4, 3, 2, 2) / 4); F.max_pool2d(x, 2).view(2, -1), F.avg_pool2d(x, 2).view(2, -1)
    """),
    *rows("F.adaptive_avg_pool2d(t(2, 3, 4, 4), (0, 2))", grad=False),
    *rows(
        """
        F.max_pool2d(t(4, 4), 2)
        F.max_pool2d(t(2, 0, 4, 4), 2)
        F.max_pool2d(t(2, 3, 0, 4), 2, padding=1)
        F.max_pool2d(t(2, 3, 4, 4), 5)
        F.max_pool2d(t(2, 3, 4, 4), 0)
        F.max_pool2d(t(2, 3, 4, 4), 2.0)
        F.max_pool2d(t(2, 3, 4, 4), (2, 2, 2))
        F.max_pool2d(t(2, 3, 4, 4), 2, padding=2)
        F.max_pool2d(t(2, 3, 4, 4), 2, dilation=0)
        F.max_pool2d(mask(2, 3, 4, 4), 2)
        F.avg_pool2d(t(2, 3, 4, 4), 2, stride=0)
        F.avg_pool2d(t(2, 3, 4, 4), 2, divisor_override=0)
        F.adaptive_avg_pool2d(t(2, 3, 4, 4), -1)
        F.adaptive_avg_pool2d(t(2, 3, 4, 4), (2,))
        F.adaptive_avg_pool2d(ints(5, 2, 3, 4, 4), 2)
        F.adaptive_max_pool2d(t(4, 4), 2)
        """,
        raises=True,
    ),
]
