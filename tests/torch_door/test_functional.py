"""What the tables cannot show of `nn.functional`: randomness, large sizes, kernels, memory and a GPU's autocast."""

import re

import numpy
import pytest
from engines import GPU, using
from torch_door.oracle import check, on_device, rows

import frit
import frit.torch as torch
from frit._records import counts
from frit.torch.nn import functional as F


@pytest.fixture
def device(engine):
    with on_device(engine) as name:
        yield name


@pytest.fixture
def gpu():
    with using(GPU), on_device(GPU):
        yield


@pytest.fixture
def interpreted():
    with using("never"):
        torch.manual_seed(0)
        yield


def host(tensor):
    return tensor.detach().cpu().numpy()


def stored(*shape, dtype=torch.float32):
    """In memory, so that it adds nothing to a kernel. Its elements are arbitrary."""
    tensor = torch.from_numpy(numpy.zeros(shape, numpy.float32)).to(dtype).cuda()
    frit.eval(tensor)
    return tensor


def kernels(*tensors):
    """For each kernel that would run, the forms that it stores."""
    launches = re.split(r"^\d+\. ", frit.explain(*tensors), flags=re.MULTILINE)[1:]
    return [re.findall(r"^   stores \w+ -> (\w+\[.*?\])", launch, re.MULTILINE) for launch in launches]


def test_layer_norm_of_large_and_close_numbers(device):
    result = F.layer_norm(torch.tensor([10000.0, 10001, 10002, 10003]), (4,))
    numpy.testing.assert_allclose(host(result), [-1.3416, -0.4472, 0.4472, 1.3416], atol=1e-4)


def test_layer_norm_of_more_rows_than_a_grid_has(device):
    data = numpy.random.default_rng(0).standard_normal((65537, 20)).astype(numpy.float32)
    centred = data - data.mean(1, keepdims=True, dtype=numpy.float64)
    expected = centred / numpy.sqrt((centred**2).mean(1, keepdims=True) + 1e-5)
    numpy.testing.assert_allclose(host(F.layer_norm(torch.tensor(data), data.shape[1:])), expected, atol=1e-4)


def test_a_replayed_dropout_has_new_masks_and_their_gradients(device):
    masks = set()
    for _ in range(5):
        x = torch.ones(1000, requires_grad=True)
        y = F.dropout(x, 0.25)
        y.sum().backward()
        numpy.testing.assert_array_equal(host(x.grad), host(y))
        assert set(host(y)) == {0, numpy.float32(4 / 3)} and 180 < (host(y) == 0).sum() < 320
        masks.add(host(y).tobytes())
    assert len(masks) == 5


def test_a_target_out_of_range_names_its_line(device):
    with pytest.raises(IndexError, match=r"Target 30 .*test_functional.py"):
        F.cross_entropy(torch.zeros(2, 30), torch.tensor([1, 30])).item()


@pytest.mark.parametrize(
    "function, shape, leading",
    [
        (F.dropout1d, (9, 9, 3), 2),
        (F.dropout1d, (81, 3), 1),
        (F.dropout2d, (9, 9, 3, 2), 2),
        (F.dropout3d, (9, 9, 2, 2, 2), 2),
        (F.dropout3d, (81, 2, 2, 2), 1),
        (F.feature_alpha_dropout, (9, 9, 3), 2),
    ],
)
def test_channels_are_dropped_whole(interpreted, function, shape, leading):
    channels = host(function(torch.ones(shape), 0.5, True)).reshape(numpy.prod(shape[:leading]), -1)
    assert (channels == channels[:, :1]).all() and 20 < (channels[:, 0] > 0).sum() < 60


def test_alpha_dropout_keeps_the_mean_and_the_variance(interpreted):
    x = torch.randn(100_000, requires_grad=True)
    y = F.alpha_dropout(x, 0.3, True)
    y.sum().backward()
    assert abs(host(y).mean()) < 0.02 and abs(host(y).std() - 1) < 0.02
    numpy.testing.assert_array_equal(host(x.grad) == 0, host(y) == numpy.median(host(y)[host(x.grad) == 0]))


def test_rrelu_draws_a_slope_for_each_element(interpreted):
    x = torch.full((1000,), -1.0, requires_grad=True)
    y = F.rrelu(x, 0.2, 0.4, training=True)
    y.sum().backward()
    numpy.testing.assert_array_equal(host(x.grad), -host(y))
    assert 0.2 <= host(x.grad).min() < 0.21 and 0.39 < host(x.grad).max() <= 0.4


def test_hard_gumbel_softmax_samples_the_distribution(interpreted):
    logits = torch.tensor([0.1, 0.2, 0.7]).log().requires_grad_()
    chosen = F.gumbel_softmax(logits.expand(20_000, 3), hard=True).mean(0)
    numpy.testing.assert_allclose(host(chosen), [0.1, 0.2, 0.7], atol=0.015)
    chosen[0].backward()
    assert logits.grad[0] > 0 > logits.grad[2]


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_embedding_gradient_kernels(compiled, dtype):
    check(*rows("F.embedding(ints(40, 3, 7), t(40, 131))", dtypes=(dtype,)), compiled)


def test_an_embedding_gradient_does_not_cut_the_graph(gpu):
    table, indices = stored(9, 4).requires_grad_(), stored(5, dtype=torch.int64)
    before = counts.launches
    torch.autograd.grad(F.embedding(indices, table).sum(), table)
    assert counts.launches == before


def test_sparse_gradients_are_refused():
    with pytest.raises(NotImplementedError, match="sparse"):
        F.embedding(torch.tensor([0]), torch.ones(2, 2), sparse=True)


@pytest.mark.parametrize(
    "function",
    [lambda x: F.layer_norm(x, (768,)), lambda x: F.rms_norm(x, (768,)), lambda x: F.softmax(x, 1), F.gelu, F.dropout],
)
def test_one_kernel_each_way(gpu, function):
    x, upstream = stored(512, 768).requires_grad_(), stored(512, 768)
    y = function(x)
    (forward,) = kernels(y)
    assert [form for form in forward if "768" in form] == ["float32[512, 768]"]
    frit.eval(y)
    assert kernels(*torch.autograd.grad(y, x, upstream)) == [["float32[512, 768]"]]


def test_cross_entropy_stores_nothing_as_large_as_the_logits_but_their_gradient(gpu):
    logits, target = stored(300, 9000, dtype=torch.bfloat16).requires_grad_(), stored(300, dtype=torch.int64)
    with torch.autocast("cuda", torch.bfloat16):
        loss = F.cross_entropy(logits, target, ignore_index=-1)
    found = kernels(loss, *torch.autograd.grad(loss, logits))
    assert loss.dtype is torch.float32
    assert [forms for forms in found if "9000" in str(forms)] == [["bfloat16[300, 9000]"]]


def test_new_numbers_compile_nothing(compiled):
    def step(number):
        x = torch.ones(4, 20, requires_grad=True)
        y = F.leaky_relu(F.layer_norm(F.dropout(x, number), (20,), eps=number), number)
        F.cross_entropy(y, torch.zeros(4, dtype=torch.int64), label_smoothing=number).backward()
        frit.synchronize()

    with on_device(compiled):
        step(0.1)
        before = counts.lowerings, counts.plans
        step(0.2)
    assert (counts.lowerings, counts.plans) == before


def test_autocast_on_a_gpu(gpu):
    x = torch.ones(2, 4, 4, 4, dtype=torch.bfloat16)
    with torch.autocast("cuda", torch.bfloat16):
        wide = [F.softmax(x, 1), x.log_softmax(1), F.layer_norm(x, (4,), torch.ones(4)), F.group_norm(x, 2)]
        wide += [F.softplus(x), F.normalize(x), F.cosine_similarity(x, x), F.interpolate(x, 3), F.mse_loss(x, x)]
        narrow = [F.gelu(x), F.dropout(x), F.softmax(x, 1, dtype=x.dtype), F.prelu(x.float(), torch.ones(1))]
        narrow += [F.instance_norm(x), F.pad(x, (1, 1, 1, 1), "reflect")]
        with pytest.raises(RuntimeError, match="unsafe to autocast"):
            F.binary_cross_entropy(x, x)
    assert {each.dtype for each in wide} == {torch.float32} and {each.dtype for each in narrow} == {torch.bfloat16}
