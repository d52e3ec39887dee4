"""The layers of `nn`: repr, names, results, gradients and buffers, in training and in evaluation."""

from torch_door.oracle import FLOATS, rows


def applied(layers, *inputs, **options):
    """A row for each layer in a text, on the same inputs."""
    names = [name.strip() for line in layers.strip().splitlines() for name in line.split(";")]
    return rows(*(f"module(nn.{name}, {', '.join(inputs)})" for name in names), **options)


ROWS = [
    *applied("Linear(4, 3); LayerNorm(4); RMSNorm(4, eps=1e-3); GELU()", "c", dtypes=FLOATS),
    *applied(
        """
        Linear(4, 3, bias=False); Identity(1, unused=2); Flatten(); Flatten(0, 1); Unflatten(2, (2, -1))
        ReLU(); ReLU6(); SiLU(); Mish(); SELU(); Hardsigmoid(); Hardswish()
        GELU("tanh"); Sigmoid(); Tanh(); LogSigmoid(); Softsign(); Tanhshrink(); ELU(0.5); CELU(2)
        LeakyReLU(); LeakyReLU(0.2); Threshold(0.1, 2); Softplus(2, 1); GLU(); Hardshrink(); Softshrink(0.2)
        Hardtanh(-0.5, 1); PReLU(); PReLU(3, 0.1); Softmax(1); Softmin(-1); LogSoftmax(2); Softmax2d()
        LayerNorm([3, 4], 1e-2, bias=False); LayerNorm(4, elementwise_affine=False); RMSNorm((3, 4), None, False)
        GroupNorm(1, 3); GroupNorm(3, 3, 1e-2, False); LocalResponseNorm(2, 0.1)
        SyncBatchNorm(3); SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(nn.BatchNorm1d(3, 0.1, 0.5)))
        BatchNorm1d(3); BatchNorm1d(3, 1e-2, None); BatchNorm1d(3, affine=False, track_running_stats=False)
        InstanceNorm1d(3); InstanceNorm1d(3, affine=True, track_running_stats=True); InstanceNorm2d(2, affine=True)
        Conv1d(3, 2, 2); Conv1d(3, 6, 2, padding="same", groups=3, bias=False); ConvTranspose1d(3, 2, 3, 2, 1, 1)
        Conv1d(3, 2, 2, padding="same", padding_mode="circular"); Conv2d(2, 3, 2, padding="valid")
        MaxPool1d(2); MaxPool1d(3, 2, 1, return_indices=True); AvgPool1d(2); AvgPool1d(3, 2, 1, True, False)
        AdaptiveAvgPool1d(3); AdaptiveMaxPool1d(2, True); Upsample(7); Upsample(scale_factor=2, mode="linear")
        ConstantPad1d((1, 2), 3.5); ZeroPad1d(1); ReflectionPad1d(2); ReplicationPad1d((0, 2)); CircularPad1d(1)
        Dropout(0.0); Dropout(1.0); Dropout1d(1.0); AlphaDropout(0.0); FeatureAlphaDropout(0.0)
        RReLU(0.25, 0.25)
        """,
        "c",
    ),
    *applied(
        """
        Conv2d(4, 6, 3); Conv2d(4, 6, (3, 2), 2, (1, 0), (1, 2), 2, False)
        Conv2d(4, 2, 3, padding=(1, 2), padding_mode="reflect"); Conv2d(4, 2, 3, padding=1, padding_mode="replicate")
        ConvTranspose2d(4, 2, 3); ConvTranspose2d(4, 6, (2, 3), 2, 1, (1, 0), 2, False, 2)
        BatchNorm2d(4, momentum=0.3); InstanceNorm2d(4); GroupNorm(2, 4); Dropout2d(1.0)
        MaxPool2d(2); MaxPool2d(3, 2, 1, ceil_mode=True); MaxPool2d(2, 1, dilation=2, return_indices=True)
        AvgPool2d(2); AvgPool2d(3, 2, 1, True, False); AvgPool2d(2, divisor_override=3)
        AdaptiveAvgPool2d(1); AdaptiveAvgPool2d((2, None)); AdaptiveMaxPool2d((3, 2))
        Upsample(scale_factor=(2, 3)); Upsample((7, 9), mode="bilinear", align_corners=True)
        UpsamplingNearest2d(scale_factor=2); UpsamplingBilinear2d((5, 5)); PixelShuffle(2); PixelUnshuffle(2)
        ConstantPad2d(1, 2); ZeroPad2d((1, 0, 2, 1)); ReflectionPad2d(1); ReplicationPad2d(2); CircularPad2d(1)
        Unfold(2, 1, 1, 2)
        """,
        "t(2, 4, 4, 6)",
    ),
    *applied(
        """
        Conv3d(2, 3, 2); ConvTranspose3d(2, 3, 2); BatchNorm3d(2); InstanceNorm3d(2); Dropout3d(1.0)
        MaxPool3d(2); AvgPool3d(2); AdaptiveAvgPool3d(2); AdaptiveMaxPool3d(1)
        ConstantPad3d(1, 2); ZeroPad3d(1); ReflectionPad3d(1); ReplicationPad3d(1); CircularPad3d(1)
        """,
        "t(2, 2, 3, 4, 2)",
    ),
    *applied(
        """
        ReLU(True); ReLU6(True); SiLU(True); Mish(True); SELU(True); Hardsigmoid(True); Hardswish(True); ELU(0.5, True)
        CELU(2, True); LeakyReLU(0.2, True); Threshold(0.1, 2, True); Hardtanh(inplace=True); Dropout(1.0, True)
        """,
        "a, modes=['train']",
    ),
    *applied("Fold((3, 3), 2)", "t(2, 8, 4)"),
    *applied(
        "Bilinear(4, 4, 2); Bilinear(4, 4, 2, False); CosineSimilarity(); PairwiseDistance(1, keepdim=True)", "a, b"
    ),
    *applied(
        """
        Embedding(5, 3); Embedding(5, 3, padding_idx=-1); Embedding(5, 3, max_norm=1.0, norm_type=1.0)
        Embedding(5, 3, scale_grad_by_freq=True); EmbeddingBag(5, 3); EmbeddingBag(5, 3, mode="sum", padding_idx=1)
        """,
        "ints(5, 2, 4)",
    ),
    *rows("""
        layer = nn.Embedding.from_pretrained(const(5, 3), padding_idx=0); layer, layer.weight, layer(ints(5, 4))
        layer = nn.EmbeddingBag.from_pretrained(const(5, 3), False, mode="max")
            layer, layer(ints(5, 4), torch.tensor([0, 3]))
        nn.Embedding(4, 3, padding_idx=2).weight[2].detach()
        module(nn.ConvTranspose2d(2, 1, 3, 2), t(1, 2, 3, 3), output_size=(1, 1, 8, 7))
        layer = shared(nn.BatchNorm1d(4, momentum=None)); layer(a); layer(b); layer.state_dict()
        layer = shared(nn.BatchNorm1d(4)); layer.track_running_stats = False; layer(a), layer.state_dict()
        layer = nn.BatchNorm1d(4); layer(a); layer.reset_running_stats(); layer.state_dict()
        module(nn.Dropout(), a, modes=["eval"]), module(nn.RReLU(), b, modes=["eval"])
        nn.Dropout(0.75)(torch.ones(200)).unique()
        [nn.BatchNorm2d(3).state_dict(), nn.LayerNorm(3).state_dict(), nn.GroupNorm(1, 2).state_dict()]
        nn.PReLU(2).weight
        nn.Linear(2, 3, dtype=torch.float64).bias.dtype, nn.Conv1d(1, 1, 1, dtype=torch.half).weight.dtype
        nn.Linear(0, 3).bias
    """),
    # The largest of many initial weights shows their bound.
    *rows(
        """
        [round(p.abs().max().item(), 2) for p in nn.Linear(16, 2000).parameters()]
        [round(p.abs().max().item(), 2) for p in nn.Conv2d(8, 2000, 2, groups=2).parameters()]
        [round(p.abs().max().item(), 2) for p in nn.ConvTranspose1d(3, 2500, 1).parameters()]
        [round(p.abs().max().item(), 2) for p in nn.Bilinear(16, 2, 2000).parameters()]
        [round(p.abs().max().item(), 2) for p in nn.GRUCell(2, 100).parameters()]
        [round(p.abs().max().item(), 2) for p in nn.MultiheadAttention(100, 2).parameters()]
        round(nn.Embedding(100, 100).weight.std().item(), 1)
    """,
        grad=False,
    ),
    *applied(
        """
        L1Loss(); MSELoss(reduction="none"); MSELoss(size_average=False); L1Loss(reduce=False); SmoothL1Loss(beta=0.3)
        HuberLoss("sum", 0.5); KLDivLoss(reduction="batchmean"); KLDivLoss(reduction="sum", log_target=True)
        BCELoss(); BCELoss(const(4)); BCEWithLogitsLoss(const(4), pos_weight=const(4)); CrossEntropyLoss()
        PoissonNLLLoss(False, True); SoftMarginLoss(); MultiLabelSoftMarginLoss(const(4))
        """,
        "unit(3, 4), unit(3, 4, grad=False)",
    ),
    *applied(
        """
        CrossEntropyLoss(); CrossEntropyLoss(pos(4, grad=False), ignore_index=1, label_smoothing=0.1)
        NLLLoss(); NLLLoss(pos(4, grad=False), reduction="sum"); MultiMarginLoss(2, 0.5)
        """,
        "a, ints(4, 3)",
    ),
    *applied("GaussianNLLLoss(full=True); TripletMarginLoss(0.5, swap=True)", "a, b, pos(3, 4)"),
    *applied("HingeEmbeddingLoss(0.5)", "v, given([1, -1, -1, 1], grad=False)"),
    *applied("MarginRankingLoss(0.5)", "v, w, given([1, -1, -1, 1], grad=False)"),
    *applied("CosineEmbeddingLoss(0.1)", "a, b, given([1, -1, -1], grad=False)"),
    *rows(
        """
        nn.Linear(4, 3)(t(2, 5))
        nn.Unflatten(1, 4)
        nn.Dropout(1.5)
        nn.Hardtanh(1, 0)
        nn.Softmax2d()(a)
        nn.GroupNorm(2, 3)
        nn.BatchNorm2d(4)(a)
        nn.InstanceNorm1d(3)(v)
        nn.InstanceNorm1d(2, affine=True)(c)
        nn.Conv2d(3, 4, 1, groups=2)
        nn.Conv2d(3, 4, 1, groups=0)
        nn.Conv2d(3, 4, 1, padding="full")
        nn.Conv2d(3, 4, 1, stride=2, padding="same")
        nn.Conv2d(3, 4, 1, padding_mode="wrap")
        nn.ConvTranspose2d(3, 4, 1, padding_mode="reflect")
        nn.ConvTranspose1d(3, 4, 1, 2)(c, output_size=[12])
        nn.ConvTranspose1d(3, 4, 1, 2)(c, output_size=[4, 7])
        nn.Embedding(3, 4, padding_idx=3)
        nn.Embedding(3, 4, _weight=q)
        nn.Embedding.from_pretrained(v)
        nn.MSELoss(reduction="most")(a, b)
    """,
        raises=True,
        grad=False,
    ),
]
