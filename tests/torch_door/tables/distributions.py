"""`torch.distributions`."""

from torch_door.oracle import WIDE, rows

D = "torch.distributions"
# With a value in the support.
KINDS = {
    "Normal(a, pos(4))": "t(2, 1, 4)",
    "Normal(1, 2.0)": "v",
    "Uniform(-pos(3, 1), 1)": "unit(4)",
    "Bernoulli(unit(3, 4))": "mask(4).to(dtype)",
    "Bernoulli(logits=a)": "mask(2, 3, 4).to(dtype)",
    "Categorical(pos(3, 4))": "ints(4, 2, 3)",
    "Categorical(logits=c)": "ints(4, 3)",
    "Categorical(logits=v)": "ints(4)",
    "OneHotCategorical(logits=a)": "F.one_hot(ints(4, 3), 4).to(dtype)",
    "OneHotCategoricalStraightThrough(pos(4))": "F.one_hot(ints(4, 3), 4).to(dtype)",
    f"Independent({D}.Normal(c, 2), 2)": "a",
}
FACTS = """d = {}; drawn = d.sample((5, 2)); wide = d.expand((2, *d.batch_shape))
    shapes = d.batch_shape, d.event_shape, drawn.shape, d.sample().shape, wide.sample().shape
    kind = str(drawn.dtype), drawn.requires_grad, d.has_rsample, d.support.check(drawn)
    repr(d), shapes, kind, d.log_prob({}), d.entropy(), d.mean, d.mode * 1.0, d.stddev, d.variance, wide.entropy()"""
DIVERGENCE = f"{D}.kl_divergence({D}.{{0}}, {D}.{{0}})"

ROWS = [
    *rows(*(FACTS.format(f"{D}.{kind}", value) for kind, value in KINDS.items()), layout=False),
    *rows(*map(DIVERGENCE.format, KINDS), dtypes=WIDE, layout=False),
    *rows(
        f"""
        d = {D}.Normal(a, pos(4)); d.cdf(b), d.icdf(unit(4)), d.perplexity()
        d = {D}.Uniform(-pos(4), pos(4), validate_args=False); d.cdf(a * 3), d.icdf(unit(4)), d.log_prob(a * 3)
        d = {D}.Categorical(logits=a); d.probs, d.logits, d.param_shape, d.enumerate_support(False)
        {D}.Bernoulli(unit(3)).enumerate_support(), {D}.OneHotCategorical(pos(2, 3)).enumerate_support()
        {D}.Categorical(logits=a.masked_fill(torch.arange(4) == 1, -math.inf)).entropy()
        {D}.Categorical(torch.eye(3)).sample((2,)), {D}.Bernoulli(torch.eye(3)).sample()
        {D}.Normal(a, 1e-12).rsample((2,)), {D}.OneHotCategoricalStraightThrough(logits=a * 1e4).rsample().detach()
        x = {D}.Normal(3, 2).sample((20000,)); x.mean().round(), x.std().round()
        x = {D}.Uniform(-2, 6).sample((20000,)); x.min().round(), x.mean().round(), x.max().round()
        ({D}.Categorical(torch.tensor([1.0, 3, 6])).sample((20000,)).bincount() / 2000).round()
        {D}.kl.kl_divergence({D}.Normal(a, pos(4)), {D}.Normal(0, 1))
        {D}.Normal(0, -1, validate_args=False).scale
        d = {D}.TransformedDistribution({D}.Normal(v, 1), [{D}.TanhTransform(), {D}.AffineTransform(unit(3, 1), -2)])
            d.log_prob(unit(4)), d.batch_shape, d.sample((2,)).shape, d.expand((2, 3, 4)).rsample().shape
        d = {D}.TransformedDistribution({D}.Independent({D}.Normal(a, 2), 1), {D}.SigmoidTransform())
            d.log_prob(unit(4)), d.event_shape, d.transforms[0](b)
        f, x = {D}.TanhTransform(cache_size=1), a * 20; f.inv(f(x)) is x, f.log_abs_det_jacobian(x, f(x)), f.sign
        f = {D}.ExpTransform().inv; x = pos(3); f(x), f.inv(v), f.log_abs_det_jacobian(x, f(x))
        """,
        layout=False,
    ),
    *rows(
        f"""
        {D}.Normal(a, 0).sample().tolist()
        {D}.Normal(a * math.nan, 1).sample().tolist()
        {D}.Normal("0", 1)
        {D}.Normal(a, 1).log_prob(t(5))
        {D}.Normal(a, 1).log_prob(0.5)
        {D}.Uniform(1, 0)
        {D}.Bernoulli(1.5)
        {D}.Bernoulli(0.5).log_prob(unit(2))
        {D}.Categorical()
        {D}.TanhTransform(2)
        {D}.TransformedDistribution({D}.Normal(0, 1), [abs])
        {D}.Categorical(z)
        {D}.Categorical(torch.tensor([-1.0, 2]))
        {D}.Categorical(logits=a).log_prob(torch.tensor(0.5))
        {D}.Categorical(logits=a).rsample()
        {D}.Independent({D}.Normal(v, 1), 2)
        {D}.kl_divergence({D}.Normal(0, 1), {D}.Categorical(logits=v))
        """,
        raises=True,
        grad=False,
    ),
]
