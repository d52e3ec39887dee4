from torch_door.oracle import rows

SOME = ("float32", "float64", "bfloat16")
EACH = 'for r in ("none", "mean", "sum")'
SIGNS = "s = ints(2, 3) * 2 - 1"
WEIGHT = "pos(4, grad=False)"
LABELS = 'given([[3, 0, -1, 1], [-1, 0, 0, 0], [1, 1, 2, 0]], "int64")'


def under_autocast(torch, F, device, a, ints, const):
    x, classes = a.bfloat16(), ints(4, 3)
    with torch.autocast(device, torch.bfloat16):
        by_class = F.cross_entropy(x, classes, const(4).abs()), F.nll_loss(x, classes), F.cross_entropy(x, x.abs())
        return by_class, F.mse_loss(x, x * 2), F.kl_div(x, x.abs()), F.binary_cross_entropy_with_logits(x, x.sigmoid())


ROWS = [
    *rows(
        f"""
        [F.cross_entropy(t(5, 20), ints(20, 5), reduction=r) {EACH}]
        [F.cross_entropy(t(9, 4), ints(4, 9), {WEIGHT}, ignore_index=1, reduction=r) {EACH}]
        [F.cross_entropy(t(9, 4), ints(4, 9, low=-1), ignore_index=-1, label_smoothing=0.2, reduction=r) {EACH}]
        [F.cross_entropy(t(2, 4, 3), ints(4, 2, 3), {WEIGHT}, ignore_index=0, label_smoothing=0.3, reduction=r) {EACH}]
        [F.cross_entropy(t(2, 4, 3), unit(2, 4, 3), {WEIGHT}, label_smoothing=0.1, reduction=r) {EACH}]
        F.cross_entropy(v, ints(4)), F.cross_entropy(v, unit(4)), F.cross_entropy(a, unit(3, 4))
        [F.nll_loss(t(9, 4), ints(4, 9), {WEIGHT}, ignore_index=2, reduction=r) {EACH}]
        F.nll_loss(t(2, 4, 3, 2), ints(4, 2, 3, 2)), F.nll_loss(v, ints(4)), F.nll_loss(a, ints(4, 3, dtype="uint8"))
        [(F.mse_loss(a, b, reduction=r), F.l1_loss(a, b, reduction=r)) {EACH}]
        F.smooth_l1_loss(a, b), F.smooth_l1_loss(a, b, beta=0), F.huber_loss(a, b, "none", 0.5), F.huber_loss(a, v)
        F.binary_cross_entropy_with_logits(a, unit(3, 4), {WEIGHT}, pos_weight={WEIGHT}, reduction="none")
        F.kl_div(a, unit(3, 4), reduction="batchmean"), F.kl_div(a, b, log_target=True)
        F.kl_div(a, pos(4), None, False), F.gaussian_nll_loss(a, b, 2.0)
        F.poisson_nll_loss(a, pos(3, 4)), F.poisson_nll_loss(pos(4), pos(4), False, True, eps=0.1, reduction="none")
        F.gaussian_nll_loss(a, b, pos(3, 4), eps=1.0), F.gaussian_nll_loss(a, b, pos(3), True)
        {SIGNS}; F.margin_ranking_loss(t(3), t(3), s, 0.5), F.hinge_embedding_loss(t(3), s, reduction="none")
        {SIGNS}; F.cosine_embedding_loss(a, b, s, -0.5, reduction="none"), F.cosine_embedding_loss(v, w, s[0])
        F.soft_margin_loss(a, const(3, 4).sign()), F.multilabel_soft_margin_loss(a, mask(3, 4).to(dtype), {WEIGHT})
        F.triplet_margin_loss(a, b, t(3, 4)), F.triplet_margin_loss(a, b, t(3, 4), 3, 1, swap=True, reduction="none")
        """,
        dtypes=SOME,
        second=True,
    ),
    *rows(
        f"""
        F.cross_entropy(given([[1e8, 1e8, -math.inf], [-200, 300, 0]]), given([1, 0], "int64"), reduction="none")
        F.cross_entropy(a, given([-100] * 3, "int64")), F.cross_entropy(e, ints(3, 0)), F.nll_loss(e, ints(3, 0))
        F.cross_entropy(c.transpose(1, 2), ints(4, 2, 3), reduction="none"), F.cross_entropy(a.t(), ints(3, 4))
        F.cross_entropy(a, ints(4, 3), size_average=False), F.mse_loss(a, b, reduce=False), F.l1_loss(a, b, True)
        [f(a, b, reduction=r, weight=pos(3, 4)) for f in (F.mse_loss, F.l1_loss, F.huber_loss) {EACH}]
        F.mse_loss(a.detach(), ints(3, 3, 4)), F.mse_loss(z, z * 2), F.mse_loss(e, e), F.l1_loss(a, a)
        F.binary_cross_entropy(given([0, 1, 0, 1]), given([1, 0, 0, 1], grad=False), reduction="none")
        F.binary_cross_entropy_with_logits(given([-200, 0, 200]), unit(3)), F.kl_div(t(2), given([0, 1], grad=False))
        [F.multi_margin_loss(a, ints(4, 3), p, 0.5, {WEIGHT}, reduction=r) for p in (1, 2) {EACH}]
        F.multi_margin_loss(v, ints(4), reduction="none"), F.multilabel_margin_loss(v, {LABELS}[0], reduction="none")
        [F.multilabel_margin_loss(a, {LABELS}, reduction=r) {EACH}]
        F.triplet_margin_with_distance_loss(a, b, -a)
        F.triplet_margin_with_distance_loss(a, b, -a, distance_function=F.cosine_similarity, swap=True)
        """
    ),
    *rows(
        f"[F.binary_cross_entropy(unit(3, 4), unit(3, 4), {WEIGHT}, reduction=r) {EACH}]",
        dtypes=("float32", "bfloat16"),
        second=True,
    ),
    *rows(under_autocast, precision="bfloat16"),
    *rows(
        f"""
        F.cross_entropy(a, given([0, 4, 1], "int64"))
        F.cross_entropy(a, given([0, -1, 1], "int64"))
        F.nll_loss(a, given([0, 4, 1], "int64"))
        F.cross_entropy(a, ints(4, 2))
        F.cross_entropy(a, ints(4, 3, 1))
        F.cross_entropy(c, ints(3, 2, 5))
        F.cross_entropy(a, t(3))
        F.cross_entropy(a, ints(4, 3, dtype="int32"))
        F.cross_entropy(a, ints(4, 3, 4))
        F.cross_entropy(a, b, ignore_index=0)
        F.cross_entropy(a, ints(4, 3), const(3))
        F.cross_entropy(a, ints(4, 3), const(4).double())
        F.cross_entropy(a, ints(4, 3), leaf(4))
        F.cross_entropy(a, ints(4, 3), label_smoothing=2.0)
        F.cross_entropy(a, ints(4, 3), reduction="max")
        F.cross_entropy(ints(4, 3, 4), ints(4, 3))
        F.mse_loss(a, t(3))
        F.mse_loss(ints(3, 2), ints(3, 2))
        F.mse_loss(a, b, weight=v)
        F.smooth_l1_loss(a, b, beta=-1)
        F.huber_loss(a, b, delta=0)
        F.binary_cross_entropy(unit(3) + 1, unit(3))
        F.binary_cross_entropy(unit(3), unit(3, 1))
        F.binary_cross_entropy(unit(3), unit(3).double())
        F.binary_cross_entropy_with_logits(a, v)
        F.binary_cross_entropy_with_logits(v, ints(2, 4))
        F.gaussian_nll_loss(a, b, -pos(3, 4))
        F.gaussian_nll_loss(a, b, pos(4))
        F.margin_ranking_loss(a, b, v)
        F.cosine_embedding_loss(a, b, a)
        F.multi_margin_loss(a, ints(4, 3), 3)
        F.multi_margin_loss(a, ints(4, 3) + 4)
        F.multilabel_margin_loss(a, {LABELS} + 1)
        F.triplet_margin_loss(a, b, v)
        F.triplet_margin_loss(a, b, a, 0)
        """,
        raises=True,
    ),
]
