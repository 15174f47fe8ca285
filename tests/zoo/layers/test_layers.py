import pytest
import torch
import torch.nn.functional as F
from torch import nn

from zoo.layers import AvgPool, Dense, dense, initialize
from zoo.layers.gru import FastGRU


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch was built without oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_dense_equals_linear_up_to_second_derivatives(monkeypatch, bias):
    monkeypatch.setattr(dense, "HAS_WIDE_KERNELS", True)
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
def test_the_fast_gru_has_torchs_outputs_and_first_and_second_derivatives(monkeypatch, wide):
    monkeypatch.setattr(dense, "HAS_WIDE_KERNELS", wide and torch.backends.mkldnn.is_available())
    monkeypatch.setattr(dense, "MIN_MULTIPLICATIONS", 0)
    ours, reference = FastGRU(3, 5, 2, batch_first=True), nn.GRU(3, 5, 2, batch_first=True)
    ours.load_state_dict(reference.state_dict())
    x, state = torch.randn(4, 6, 3, requires_grad=True), torch.randn(2, 4, 5, requires_grad=True)

    def results(layer):
        outputs, last = layer(x, state)
        loss, of = outputs.sin().sum() + last.cos().sum(), [x, state, *layer.parameters()]
        slopes = torch.autograd.grad(loss, of, create_graph=True)
        curvature = torch.autograd.grad(sum(slope.square().sum() for slope in slopes), of, retain_graph=True)
        return outputs, last, torch.autograd.grad(loss, of), curvature

    torch.testing.assert_close(results(ours), results(reference), atol=1e-4, rtol=1e-4)
