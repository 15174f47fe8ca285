import pytest
import torch
import torch.nn.functional as F
from scipy.integrate import solve_ivp
from torch.utils._python_dispatch import TorchDispatchMode

import zoo
from zoo import layers

both_ways = pytest.mark.parametrize("causal", [False, True])
cheap_kinds = pytest.mark.parametrize("kind", ["truncated", "linear"])


def inputs(T):
    q, k, v = (torch.randn(2, 3, T, 4, dtype=torch.float64, requires_grad=True) for _ in range(3))
    return q, k, v, (torch.arange(T) < torch.tensor([T, T // 2 + 1])[:, None])[:, None, None]


def assert_same_with_gradients(ours, reference, *of):
    torch.testing.assert_close(ours, reference)
    torch.testing.assert_close(*(torch.autograd.grad(each.sin().sum(), of) for each in (ours, reference)))


@both_ways
@pytest.mark.parametrize(("T", "window"), [(1, 2), (5, 2), (70, 1), (64, 3), (101, 20)])
def test_truncated_attention_is_full_attention_under_a_band(T, window, causal):
    q, k, v, mask = inputs(T)
    back = torch.arange(T)[:, None] - torch.arange(T)
    band = (back <= window) & (back >= (0 if causal else -window))
    layer, reference = (
        layers.TruncatedAttention(window, causal=causal),
        F.scaled_dot_product_attention(q, k, v, band & mask),
    )
    torch.testing.assert_close(layer.weights(q, k, v, mask) @ v, reference)
    assert_same_with_gradients(layer(q, k, v, mask), reference, q, k, v)


@both_ways
@pytest.mark.parametrize("T", [1, 5, 150])
def test_linear_attention_is_its_quadratic_formula(T, causal):
    q, k, v, mask = inputs(T)
    scores = (F.elu(q) + 1) @ (F.elu(k) + 1).mT * mask
    scores = scores.tril() if causal else scores
    layer, reference = layers.LinearAttention(causal), scores / scores.sum(3, keepdim=True) @ v
    torch.testing.assert_close(layer.weights(q, k, v, mask) @ v, reference)
    assert_same_with_gradients(layer(q, k, v, mask), reference, q, k, v)


@cheap_kinds
def test_a_query_with_no_key_gets_zeros(kind):
    q, k, v, mask = inputs(70)
    assert not layers.MultiHeadAttention(4, 1, kind=kind).attend(q, k, v, mask & False).any()


@cheap_kinds
@pytest.mark.parametrize("step", [1, 7, 45])
def test_a_part_at_a_time_equals_the_parallel_form(kind, step):
    layer, x, cache = layers.MultiHeadAttention(8, 2, causal=True, kind=kind, window=3), torch.randn(2, 90, 8), []
    torch.testing.assert_close(torch.cat([layer(part, cache=cache) for part in x.split(step, 1)], 1), layer(x))
    assert kind != "linear" or [part.shape for part in cache] == [(2, 2, 4, 4), (2, 2, 4, 1)]


class Largest(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        self.size = max(self.size, result.numel() if torch.is_tensor(result) else 0)
        return result


@cheap_kinds
@both_ways
def test_no_tensor_grows_with_the_square_of_the_length(kind, causal):
    sizes, layer = [], layers.MultiHeadAttention(8, 2, causal=causal, kind=kind)
    for T in (512, 2048):
        with Largest() as largest:
            layer(torch.randn(1, T, 8), torch.ones(1, T, dtype=torch.bool)).sum().backward()
        sizes.append(largest.size)
    assert sizes[1] <= 4 * sizes[0]


def test_floater_follows_its_differential_equation_from_any_start():
    layer, zeros = layers.FloaterPositions(8).double().requires_grad_(False), torch.zeros(1, 20, 8, dtype=torch.float64)
    layer.inner.weight[:, 0] = 0.5  # so that time matters
    times = layer.STEP * torch.arange(20).double()
    path = solve_ivp(lambda t, p: layer.slope(float(t), torch.tensor(p)), (0, 2), layer.first, t_eval=times, rtol=1e-8)
    torch.testing.assert_close(layer(zeros)[0], torch.tensor(path.y.T), atol=0.03, rtol=0)
    torch.testing.assert_close(layer(zeros[:, :5], start=15), layer(zeros)[:, 15:])


@pytest.mark.parametrize("attention", ["full", "truncated", "linear"])
@pytest.mark.parametrize("positions", ["none", "sinusoidal", "learned", "floater"])
def test_a_language_model_steps_as_it_trains_and_never_sees_ahead(attention, positions):
    net = zoo.TransformerLM(8, 2, layers=2, attention=attention, window=2, positions=positions, context=24).net.eval()
    tokens, state, steps = torch.randint(256, (2, 30)), [], []
    for token in tokens.split(1, 1):
        features, state = net(token, state)
        steps.append(features)
    torch.testing.assert_close(torch.cat(steps, 1), net(tokens)[0], atol=1e-4, rtol=1e-4)
