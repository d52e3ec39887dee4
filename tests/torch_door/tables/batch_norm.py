from torch_door.oracle import FLOATS, HALVES, WIDE, rows

ROWS = [
    *rows(
        """
        F.batch_norm(t(4, 3, 2, 5), const(3), pos(3, grad=False), t(3), t(3), training=True, momentum=0.3)
        F.batch_norm(t(4, 3, 2, 5), const(3), pos(3, grad=False), t(3), t(3), eps=0.1)
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows(
        """
        F.batch_norm(t(37, 3), None, None, training=True)
        F.batch_norm(t(1, 3, 6), None, None, t(3), training=True)
        F.batch_norm(const(3, 2, 2, 3, 2), None, None, t(2), t(2), training=True)
        F.batch_norm(t(2, 6, 3).transpose(1, 2), None, None, t(3), t(3), training=True)
        F.batch_norm(t(2, 5, 4, 3).permute(0, 3, 1, 2), None, None, t(3), t(3), training=True)
        F.batch_norm(t(1, 3), const(3), pos(3, grad=False))
        F.batch_norm(t(5, 3), const(6)[::2], pos(6, grad=False)[::2], training=True)
        """,
        dtypes=WIDE,
        second=True,
    ),
    *rows(
        """
        f = dict(dtype="float32"); mean, variance = const(3, **f), pos(3, grad=False, **f)
            [F.batch_norm(t(4, 3, 5), mean, variance, t(3, **f), t(3, **f), mode) for mode in (True, False)]
        """,
        dtypes=HALVES,
    ),
    *rows("module(nn.BatchNorm2d(3), t(4, 3, 2, 2))"),
    *rows("F.batch_norm(t(0, 3, 2), const(3), const(3), training=True)", grad=False),
    *rows(
        """
        F.batch_norm(t(4, 3), None, None)
        F.batch_norm(t(4, 3), const(3), None, training=True)
        F.batch_norm(t(4, 3), const(2), const(2))
        F.batch_norm(t(4, 3), None, None, t(4), training=True)
        F.batch_norm(t(4), const(4), const(4))
        F.batch_norm(t(1, 3, 1), None, None, training=True)
        F.batch_norm(t(4, 3, dtype="float64"), const(3), const(3))
        F.batch_norm(ints(5, 4, 3), const(3), const(3))
        F.batch_norm(t(4, 3), leaf(3), const(3))
        F.batch_norm(t(4, 3), const(3), const(3), momentum=None)
        """,
        raises=True,
    ),
]
