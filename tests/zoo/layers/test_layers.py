import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

import zoo
from zoo.layers import AvgPool, Conv2d, Dense, dense, initialize, winograd
from zoo.layers.batchnorm_edit import batchnorms
from zoo.layers.folding import fold_batchnorm
from zoo.layers.unrolled import FastGRU, FastRNN


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch was built without oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_dense_equals_linear_up_to_second_derivatives(monkeypatch, bias):
    monkeypatch.setattr(dense, "ONEDNN_IS_WIDER", True)
    monkeypatch.setattr(dense, "MIN_MULTIPLICATIONS", 0)
    layer, x = Dense(7, 5, bias), torch.randn(6, 7, requires_grad=True)
    assert "Product" in layer(x).grad_fn.name()

    def derivatives(forward):
        inputs = [x, *layer.parameters()]
        first = torch.autograd.grad(forward().tanh().sum(), inputs)
        again = torch.autograd.grad(forward().tanh().sum(), inputs, create_graph=True)
        return forward(), first, torch.autograd.grad(sum(g.square().sum() for g in again), inputs)

    torch.testing.assert_close(
        derivatives(lambda: layer(x)), derivatives(lambda: F.linear(x, layer.weight, layer.bias))
    )


@pytest.mark.parametrize("shape", [(2, 6, 9, 8), (2, 16, 4, 4)])
def test_average_pooling_equals_torchs(shape):
    x = torch.randn(shape)
    torch.testing.assert_close(AvgPool(2)(x), F.avg_pool2d(x, 2))


@pytest.mark.parametrize(("scheme", "variance"), [("xavier", 2 / (400 + 100)), ("he", 2 / 400)])
def test_initial_variance(scheme, variance):
    net = nn.Sequential(nn.Linear(400, 100), nn.Linear(100, 300))
    initialize(net, scheme)
    assert net[0].weight.var().item() == pytest.approx(variance, rel=0.03)
    assert net[1].weight.var().item() == pytest.approx(2 / (100 + 300), rel=0.03)
    assert not net[0].bias.any()


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kinds", [(FastGRU, nn.GRU), (FastRNN, nn.RNN)])
def test_unrolled_layers_have_torchs_outputs_and_first_and_second_derivatives(monkeypatch, wide, kinds):
    monkeypatch.setattr(dense, "ONEDNN_IS_WIDER", wide and torch.backends.mkldnn.is_available())
    monkeypatch.setattr(dense, "MIN_MULTIPLICATIONS", 0)
    ours, reference = (kind(3, 5, 2, batch_first=True) for kind in kinds)
    ours.load_state_dict(reference.state_dict())
    x, state = torch.randn(4, 6, 3, requires_grad=True), torch.randn(2, 4, 5, requires_grad=True)

    def results(layer):
        outputs, last = layer(x, state)
        loss, of = outputs.sin().sum() + last.cos().sum(), [x, state, *layer.parameters()]
        slopes = torch.autograd.grad(loss, of, create_graph=True)
        curvature = torch.autograd.grad(sum(slope.square().sum() for slope in slopes), of, retain_graph=True)
        return outputs, last, torch.autograd.grad(loss, of), curvature

    torch.testing.assert_close(results(ours), results(reference), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("size", [(8, 8), (7, 10), (3, 3), (1, 5)])
def test_winograds_convolution_equals_torchs_up_to_second_derivatives(monkeypatch, bias, layout, size):
    for name, value in {"FEWEST_CHANNELS": 0, "FEWEST_TILES": 0, "TILES_AT_ONCE": 4}.items():
        monkeypatch.setattr(winograd, name, value)
    layer = Conv2d(3, 4, 3, padding=1, bias=bias).to(memory_format=layout)
    x = torch.randn(5, 3, *size).contiguous(memory_format=layout).requires_grad_()
    assert "Winograd" in layer(x).grad_fn.name()

    def results(forward):
        of = [x, *layer.parameters()]
        slopes = torch.autograd.grad(forward().tanh().mean(), of, create_graph=True)
        curvature = torch.autograd.grad(sum(slope.square().sum() for slope in slopes), of)
        return forward(), torch.autograd.grad(forward().relu_().square().mean(), of), curvature

    expected = results(lambda: F.conv2d(x, layer.weight, layer.bias, padding=1))
    torch.testing.assert_close(results(lambda: layer(x)), expected, atol=1e-5, rtol=1e-4)


def test_a_wide_convolution_rounds_little_and_is_counted_in_full():
    layer, x = Conv2d(256, 256, 3, padding=1), torch.randn(16, 256, 8, 8)
    y, exact = layer(x), F.conv2d(x.double(), layer.weight.double(), layer.bias.double(), padding=1)
    assert "Winograd" in y.grad_fn.name()
    assert (y - exact).abs().max() < 1e-4 * exact.std()
    with FlopCounterMode(display=False) as counter:
        layer(x)
    assert counter.get_total_flops() == 2 * 9 * 256 * y.numel()


@pytest.mark.parametrize("odd", [{"stride": 2}, {"padding": 0}, {"dilation": 2}, {"padding_mode": "reflect"}])
def test_other_convolutions_are_torchs_own(odd):
    layer = Conv2d(256, 256, 3, **{"padding": 1} | odd)
    assert "Winograd" not in layer(torch.randn(16, 256, 8, 8)).grad_fn.name()


@pytest.mark.parametrize("name", ["ResNet", "InceptionV2", "LeNet"])
def test_folding_batchnorm_changes_no_output(name):
    options = {"batch_norm": "written-out"} if name == "LeNet" else {"width": 0.125}
    net, x = getattr(zoo, name)(num_classes=10, in_channels=1, image_size=28, **options).net, torch.randn(8, 1, 28, 28)
    for _ in range(20):  # so that the running statistics matter
        net(3 * x + 1)
    expected, before = net.eval()(x), len(batchnorms(net))
    fold_batchnorm(net)
    assert len(batchnorms(net)) == (2 if name == "LeNet" else 0) <= before  # LeNet's dense layers keep theirs
    torch.testing.assert_close(net(x), expected, atol=1e-4, rtol=1e-4)


def test_a_state_carried_between_calls_counts_once_in_differentiable_gradients():
    layer, x = FastGRU(3, 5, batch_first=True), torch.randn(4, 6, 3)
    loss, of = layer(x, layer(x)[1])[0].sum(), [*layer.parameters()]
    torch.testing.assert_close(torch.autograd.grad(loss, of, create_graph=True), torch.autograd.grad(loss, of))
