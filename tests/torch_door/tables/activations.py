from torch_door.oracle import FLOATS, rows

SOME = ("float32", "float64", "bfloat16")
CORNERS = "x = given([-90, -20, -6, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 20, 21, 90])"

ROWS = [
    *rows(
        """
        F.relu(c), torch.relu(c), c.relu(), F.relu6(c * 4), F.leaky_relu(c), F.leaky_relu(c, -2)
        F.gelu(c), F.gelu(c, approximate="tanh"), F.silu(c), F.mish(c)
        F.elu(c), F.elu(c, 0.3), F.celu(c, 2), F.selu(c), torch.selu(c), torch.celu(c)
        F.hardtanh(c), F.hardtanh(c, -0.25, 0.5), F.hardswish(c * 3), F.threshold(c, 0.25, 7), torch.threshold(c, 0, 1)
        F.hardshrink(c), c.hardshrink(1), torch.hardshrink(c), F.softshrink(c, 0.25), F.tanhshrink(c), F.softsign(c)
        F.softplus(c), F.softplus(c, 2, 1), F.logsigmoid(c), F.sigmoid(c), F.tanh(c), F.glu(c), F.glu(c, 0)
        F.prelu(c, t(3)), torch.prelu(c, t(1)), z.prelu(t())
        F.softmax(c, -1), torch.softmax(c, 0), c.softmax(dim=1), F.softmin(c, 1)
        F.log_softmax(c, -1), torch.log_softmax(c, 0), c.log_softmax(1)
        """,
        dtypes=FLOATS,
        second=True,
    ),
    *rows("F.hardsigmoid(c * 3), F.rrelu(c), torch.rrelu(c, 0.25, 0.25, True)", dtypes=("float32", "bfloat16")),
    *rows(
        f"""
        {CORNERS}; F.relu(x), F.relu6(x), F.leaky_relu(x), F.hardtanh(x), F.threshold(x, 1, 2), F.hardshrink(x)
        {CORNERS}; F.gelu(x), F.gelu(x, approximate="tanh"), F.silu(x), F.mish(x), F.elu(x, 2), F.selu(x)
        {CORNERS}; F.softplus(x), F.logsigmoid(x), F.hardsigmoid(x), F.hardswish(x), F.softshrink(x)
        F.softmax(given([[1e4, 1e4 + 1], [-math.inf, 2]]), 1), F.log_softmax(given([[1e8, 1e8], [-300, 2]]), 1)
        F.softmax(t(2, 300), 1), F.log_softmax(t(40, 3), 0), F.softmax(a.t(), 0), F.relu(a.t()), F.gelu(a.t())
        F.softmax(z, 0), F.softmax(e, 0), F.log_softmax(e, 1), F.relu(e), F.gelu(z), F.softmax(c), F.softmin(a)
        F.softmax(c.bfloat16(), 1, dtype=torch.float32).bfloat16(), c.log_softmax(1, torch.float64)
        F.relu(a, True), b.relu_(), torch.relu_(c), F.relu_(v), F.leaky_relu(w, 0.5, True), F.leaky_relu_(q)
        F.elu(a, 2, True), F.elu_(b), F.celu_(c), F.selu_(v), F.celu(w, inplace=True), torch.selu_(q), torch.celu_(z)
        F.silu(a, True), F.mish(b, True), F.hardswish(c, True), F.hardsigmoid(v, True), F.relu6(w, True), F.rrelu_(q)
        F.hardtanh_(a), F.threshold_(b, 0, 1), torch.threshold_(v, 1, 0), F.relu(c[:, 1], True), torch.rrelu_(w)
        F.gumbel_softmax(a, 0.5).detach().sum(1), F.gumbel_softmax(a, hard=True, dim=0).detach().sort(0)[0]
        """
    ),
    *rows(
        """
        x = given([math.nan, -math.inf, math.inf]); F.relu(x), F.hardtanh(x), F.elu(x), F.softplus(x), F.softshrink(x)
        F.softmax(given([[-math.inf, -math.inf], [math.nan, 1]]), 1)
        """,
        grad=False,
    ),
    *rows(
        """
        F.relu(c), F.relu6(c * 2), F.hardtanh(c, 1, 3), F.threshold(c, 2, 9), F.softsign(c), F.tanhshrink(c)
        F.softmax(c, 0, dtype=torch.float32)
        """,
        dtypes=("int64", "uint8"),
    ),
    *rows(
        """
        F.relu(mask(3))
        F.relu([1.0])
        F.gelu(ints(3, 2))
        F.gelu(a, approximate="fast")
        F.leaky_relu(ints(3, 2))
        F.relu(leaf(3), True)
        y = F.relu(leaf(3)); y.add_(1); y.sum().backward()
        F.softmax(a, 2)
        F.softmax(ints(3, 2), 0)
        F.glu(a, 0)
        F.prelu(c, t(4))
        F.prelu(c, t(3).double())
        F.celu(a, 0)
        F.hardtanh(a, 1, 0)
        F.softshrink(a, -1)
        F.rrelu(a, 0.5, 0.25, True)
        """,
        raises=True,
    ),
    *rows(
        """
        F.dropout(a, 0), F.dropout(a, 1), F.dropout(a, 0.5, False) is a, F.dropout(b, 1, True, True), F.dropout(e)
        F.dropout1d(c, 1), F.dropout2d(c[None], 1), F.dropout3d(c[None], 0), F.dropout(a.t(), 1)
        F.alpha_dropout(a), F.alpha_dropout(a, 1, True), F.feature_alpha_dropout(c), torch.alpha_dropout(a, 0, True)
        torch.dropout(a, 1, True), torch.dropout_(b, 1, True), torch.feature_alpha_dropout(c, 0.5, False)
        torch.alpha_dropout_(a, 0, True), torch.feature_alpha_dropout_(c, 0, True)
        """,
        dtypes=SOME,
    ),
    *rows("F.dropout(a, 1.5)", "F.dropout(ints(3, 2))", "F.dropout1d(v)", "F.dropout2d(v)", raises=True),
]
