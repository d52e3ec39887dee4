"""A tensor that PyTorch's backward pass does not need may be changed after use, so frit's must not mind either."""

import warnings

import pytest
import torch as real
from engines import GPU, using
from torch_door.comparing import tensors_in
from torch_door.gradient_running import Program, check
from torch_door.inputs import Inputs
from torch_door.oracle import evaluate_row, on_device
from torch_door.test_tables import EVERY_ROW, TOPICS, load

import frit.torch
from frit._ops.autograd.tape import Saved, origin_of

# These are not about single functions, or take their gradients themselves.
_LEFT_OUT = "creation custom_functions data nn_module optim printing schedulers storage switches transforms"


class _Varied(Inputs):
    """`variant` is "plain", "turned" for inputs in Fortran order, or the place of the only one that is tracked."""

    def __init__(self, torch, dtype, states, variant):
        super().__init__(torch, "cpu", dtype, True, states)
        self.variant = variant

    def given(self, data, dtype=None, grad=True):
        x = super().given(data, dtype, grad and self.variant in ("plain", "turned", len(self.made)))
        if self.variant == "turned":
            backwards = list(reversed(range(x.ndim)))
            x = self.made[-1] = x.permute(backwards).contiguous().permute(backwards).clone()
        return x

    def run(self, row):
        """The results, and every tensor that the program could go on to change."""
        self.torch.manual_seed(0)
        results = tensors_in(self.torch, evaluate_row(row.code, self))
        return results, [*self.made, *results, *self.leaves]


def _reached(root, sources):
    found = [root] if root else []
    seen = set(found)
    for each in found:
        found += (new := {source for source in sources(each) if source} - seen)
        seen |= new
    return found


def _saved_by_pytorch(result):
    nodes = _reached(result.grad_fn, lambda node: [source for source, _ in node.next_functions])
    if any(type(node).__name__ == "CopySlices" for node in nodes):
        raise RuntimeError("it hides what it has saved")
    names = [(node, name) for node in nodes for name in dir(node) if name.startswith(("_saved_", "saved_tensors"))]
    return tensors_in(real, [getattr(node, name) for node, name in names])


def _checked_by_pytorch(results, tensors):
    """For each result, the places of the tensors that share their version with one that it has saved."""
    saved = [_saved_by_pytorch(result) for result in results]
    checked = [set() for _ in results]
    for place, tensor in enumerate(tensors):
        before = [[x._version for x in each] for each in saved]
        real.autograd.graph.increment_version(tensor)
        for places, each, versions in zip(checked, saved, before):
            places.update([place] * (versions != [x._version for x in each]))
    return checked


def _checked_by_frit(result, tensors):
    origins = _reached(origin_of(result), lambda origin: origin.inputs)
    storages = [each.storage for origin in origins for each in getattr(origin, "kept", ()) if isinstance(each, Saved)]
    return {place for place, x in enumerate(tensors) if x._node is None and x._storage in storages}


def _needless(row, variant):
    """The pairs of a result and a tensor whose change only frit would refuse. None if PyTorch cannot say."""
    dtype, states = "float32" if "float32" in row.dtypes else row.dtypes[0], []
    try:
        allowed = _checked_by_pytorch(*_Varied(real, dtype, states, variant).run(row))
    except (RuntimeError, TypeError, ValueError):
        return None
    results, tensors = _Varied(frit.torch, dtype, states, variant).run(row)
    return [(at, place) for at, x in enumerate(results) for place in _checked_by_frit(x, tensors) - allowed[at]]


@pytest.mark.parametrize("variant", ["plain", "turned", 0, 1, 2] if EVERY_ROW else ["plain"])
@pytest.mark.parametrize("topic", [topic for topic in TOPICS if topic not in _LEFT_OUT.split()])
def test_no_row_checks_more_than_in_pytorch(topic, variant):
    with using("never"), warnings.catch_warnings(action="ignore"):
        found = {row.source: _needless(row, variant) for row in load(topic) if row.grad and not row.raises}
    assert [] in found.values()
    assert not {source: pairs for source, pairs in found.items() if pairs}


@pytest.mark.parametrize(
    "lines",
    [
        "y = F.cross_entropy(x, ints(1, 4, 4)); x[1] *= 2",
        "y = F.cross_entropy(x[1:].t(), ints(1, 3, 4)); x.zero_()",
        "to = ints(1, 2, 4, 2).t(); y = F.cross_entropy(x.view(2, 2, 4), to); to.zero_()",
        "x = x.view(2, 4, 2).transpose(0, 2); y = torch.einsum('abc,abc->ab', x, x); x.zero_()",
        "x = x.view(2, 2, 4).transpose(0, 1); y = F.linear(x, t(1, 3, 4)) + x @ t(2, 4, 3); x.zero_()",
        "y = t(1, 3, 4) @ x.view(2, 4, 2); x.zero_()",
        "x = t(1, 2, 8, 3).unfold(1, 4, 2).lerp(t(2, 2, 3, 3, 4), 0.3); y = x @ t(3, 4, 2); x.zero_()",
        "x = t(1, 3, 2, 4).transpose(0, 1) + t(2, 2, 3, 4); y = F.linear(x, t(3, 2, 4)); x.zero_()",
        "y = F.group_norm(x[:, 1:], 1) + F.instance_norm(x[None, :, 1:])[0]; x.zero_()",
        "w = t(1, 4) + 1; y = F.instance_norm(x[None], weight=w); w.zero_()",
        "y = 3 / x; x += 1",
        "y = x ** 0.5; y += 1",
        "y = x.sin().erfinv(); y += 1",
        "y = x.sigmoid().logit(0.1); y += 1",
        "y = F.lp_pool1d(x, 2, 2); y += 1",
        "y = torch.polar(x, x).real; x.neg_()",
        "y = torch.cdist(x, t(1, 2, 3, 4), compute_mode='use_mm_for_euclid_dist'); x.neg_()",
        "at = ints(1, 4, 4, 2); y = x.take_along_dim(at, 1); at.zero_()",
        "y = F.conv1d(x, t(1, 2, 4, 2), padding='same'); x.neg_()",
        "y = F.scaled_dot_product_attention(x, x, t(1, 4, 4)); x.neg_()",
        "q = x.t()[None, None]; y = F.scaled_dot_product_attention(q, q, t(1, 1, 1, 4, 4)); x.neg_()",
        "q, mask = x[None, None], x > 1; y = F.scaled_dot_product_attention(q, q, q, mask); mask.zero_()",
        "y = torch.linalg.inv(x); x.zero_()",
        "y = torch.linalg.qr(x).R.abs(); x.zero_()",
        "y = torch.linalg.svdvals(x); x.zero_()",
        "y = torch.linalg.eigvalsh(x); x.zero_()",
        "scale = const(1, 4).exp(); y = torch.distributions.Normal(x, scale).log_prob(x * 2); scale *= 2",
        "y = checkpoint(lambda a: torch.kron(a, a.sin()), x, use_reentrant=False); y += 1",
    ],
)
@pytest.mark.filterwarnings("ignore:Using padding")
def test_the_gradient_is_pytorchs_after_such_a_change(quick, lines):
    ending = "(y * const(9, *y.shape)).sum().backward(); see_gradients()"
    check(Program(("x = t(0, 4, 4).abs() + 0.5", lines, ending), "float64", 4, False), quick)


def test_memory_that_is_shared_with_numpy_may_be_changed_too():
    x, factors = frit.torch.ones(2, requires_grad=True), frit.torch.tensor([2.0, 3.0])
    shared = factors.numpy()
    y = frit.torch.kron(x, factors)
    shared[0], factors[1] = 7, 8
    y.sum().backward()
    assert x.grad.tolist() == [5, 5]


@pytest.mark.parametrize("name", ["layer_norm", "soft_margin_loss"])
def test_what_autocast_would_have_copied_may_be_changed(name):
    def gradient(changes):
        leaf = torch.tensor([[1.0, 2.0, 4.0]], requires_grad=True)
        x = leaf.bfloat16()
        with torch.autocast("cuda", torch.bfloat16):
            y = getattr(torch.nn.functional, name)(x, (3,) if name == "layer_norm" else x)
        if changes:
            x.zero_()
        y.flatten()[0].backward()
        return leaf.grad.tolist()

    torch = frit.torch
    with using(GPU), on_device(GPU):
        assert gradient(True) == gradient(False)


def test_checks_go_on_after_a_function_without_them_has_raised():
    x = frit.torch.ones(2, 2, requires_grad=True) * 2
    with pytest.raises(RuntimeError, match="cdist expects"):
        frit.torch.cdist(x, x[0])
    y = x.sin()
    x.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        y.sum().backward()
