from torch_door.oracle import KINDS, rows

SOME = ("float32", "float64", "bfloat16")
LAST = "x = t(2, 4, 4, 6).contiguous(memory_format=torch.channels_last)"
COPYING = 'for m in ("reflect", "replicate", "circular")'
EITHER = "for k in (False, True)"
GRID = "x, g = t(2, 2, 4, 5), t(2, 3, 4, 2, low=-2, high=2)"
PADDINGS = ("zeros", "border", "reflection")

ROWS = [
    *rows(
        *(
            f"{GRID}; [F.grid_sample(x, g, {mode!r}, {padding!r}, k) {EITHER}]"
            for mode in ("bilinear", "nearest", "bicubic")
            for padding in PADDINGS
        )
    ),
    *rows(
        """
        F.pad(c, (1, 2)), F.pad(c, (0, 0, 2, 0), value=1), F.pad(c, (1, -2, 0, 0, -1, 3)), F.pad(a, (-1, -1))
        F.pixel_shuffle(t(2, 8, 2, 3), 2), torch.pixel_shuffle(t(9, 1, 2), 3), F.pixel_shuffle(c, 1)
        F.pixel_unshuffle(t(2, 2, 4, 6), 2), torch.pixel_unshuffle(t(1, 3, 3), 3), F.channel_shuffle(t(2, 6, 2), 2)
        """,
        dtypes=KINDS,
        exact=True,
        second=True,
    ),
    *rows(
        f"""
        [F.pad(c, (3, 1), m) {COPYING}], [F.pad(a, (-1, 2), m) {COPYING}]
        [F.pad(t(2, 2, 3, 4), (1, 2, 2, 0), m) {COPYING}], F.pad(c, (9, 0, 0, 7), "replicate")
        [F.pad(t(1, 2, 3, 3, 4), (1, -1, 0, 1, 2, 1), m) {COPYING}]
        F.interpolate(c, 9), F.interpolate(t(1, 2, 3, 4), scale_factor=2), F.interpolate(t(1, 1, 5, 3, 4), (2, 7, 4))
        F.interpolate(c, 7, mode="nearest-exact"), F.interpolate(t(1, 2, 5, 7), None, (1.7, 0.6), "nearest-exact")
        [F.interpolate(c, n, mode="linear", align_corners=k) for n in (1, 3, 9) {EITHER}]
        [F.interpolate(t(2, 2, 3, 5), (7, 4), mode=m, align_corners=k) for m in ("bilinear", "bicubic") {EITHER}]
        F.interpolate(t(1, 2, 2, 3, 4), scale_factor=1.5, mode="trilinear"), F.interpolate(c, 3, mode="area")
        """,
        dtypes=SOME,
        second=True,
    ),
    *rows(
        f"""
        F.pad(e, (1, 1, 1, 1), value=2.5), F.pad(a.t(), (1, 0), value=-math.inf)
        F.pad(a.t(), (0, 0)), F.pad(v, (-4, 1))
        {LAST}; F.pad(x, (1, 1)), F.interpolate(x, 3), F.interpolate(x, 9, mode="bicubic"), F.channel_shuffle(x, 2)
        [F.interpolate(t(1, 2, 5, 7), None, 1.7, "bilinear", recompute_scale_factor=k) {EITHER}]
        F.interpolate(t(1, 2, 5, 7), None, 1.1, "bilinear"), F.interpolate(c[None], None, 1.6, "bicubic")
        F.interpolate(t(0, 2, 3), 5)
        [F.interpolate(t(1, 2, 9, 4), (3, 7), None, m, k, None, True) for m in ("bilinear", "bicubic") {EITHER}]
        F.upsample(c, 5), F.upsample_nearest(c, None, 2), F.upsample_bilinear(c[None], 5), torch.channel_shuffle(c, 3)
        F.interpolate(ints(256, 1, 2, 3, 4, dtype="uint8"), 7)
        F.grid_sample(t(1, 2, 3, 4, 5), t(1, 2, 2, 3, 3, low=-1.2, high=1.2))
        [(F.affine_grid(t(2, 2, 3), (2, 1, 4, 5), k), F.affine_grid(t(1, 3, 4), (1, 1, 2, 1, 3), k)) {EITHER}]
        """
    ),
    *rows(
        """
        F.pad(a, (1,))
        F.pad(v, (1, 1, 1, 1))
        F.pad(v, (-3, -2))
        F.pad(a, (1.5, 1))
        F.pad(a, (4, 0), "reflect")
        F.pad(a, (5, 0), "circular")
        F.pad(v, (1, 1), "reflect")
        F.pad(a, (1, 1), "mirror")
        F.pad(a, (1, 1), "replicate", 2)
        F.interpolate(c)
        F.interpolate(c, 2, 2)
        F.interpolate(c, (2, 2))
        F.interpolate(c, 2.5)
        F.interpolate(c, 0)
        F.interpolate(a, 2)
        F.interpolate(c, 2, mode="bilinear")
        F.interpolate(c, 2, align_corners=True)
        F.interpolate(c, 2, mode="linear", antialias=True)
        F.interpolate(ints(3, 1, 1, 3), 2)
        F.pixel_shuffle(c, 2)
        F.pixel_unshuffle(c, 2)
        F.channel_shuffle(c, 2)
        F.grid_sample(c[None], t(1, 2, 2, 3))
        F.grid_sample(c[None], t(1, 2, 2, 2), "cubic")
        F.affine_grid(t(1, 3, 3), (1, 1, 2, 2))
        """,
        raises=True,
    ),
]
