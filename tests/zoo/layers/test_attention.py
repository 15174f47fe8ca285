import math

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from support import copy_weights
from zoo import layers
from zoo.layers.recurrent import RecurrentEncoder

MASK = torch.arange(5) < torch.tensor([5, 3])[:, None]
FUTURE = torch.ones(5, 5, dtype=torch.bool).triu(1)


def reference_attention():
    reference = nn.MultiheadAttention(8, 2, batch_first=True)
    for bias in (reference.in_proj_bias, reference.out_proj.bias):
        nn.init.normal_(bias)
    return reference


def cross_weights(reference):
    (query, key_value), (query_bias, key_value_bias) = (
        each.split([8, 16]) for each in (reference.in_proj_weight, reference.in_proj_bias)
    )
    values = [query, query_bias, key_value, key_value_bias, *reference.out_proj.parameters()]
    return dict(zip(layers.CrossAttention(8, 2).state_dict(), values, strict=True))


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("padded", [False, True])
def test_self_attention_equals_torchs(causal, padded):
    reference, ours, x = reference_attention(), layers.MultiHeadAttention(8, 2, causal=causal), torch.randn(2, 5, 8)
    copy_weights(reference, ours)
    masks = {"key_padding_mask": ~MASK if padded else None, "attn_mask": FUTURE if causal else None}
    output, weights = reference(x, x, x, average_attn_weights=False, **masks)
    assert_close(ours(x, MASK if padded else None), output)
    assert_close(ours.weights(x, MASK if padded else None), weights)


def test_cross_attention_equals_torchs_and_serves_a_beam():
    reference, ours, x, memory = (
        reference_attention(),
        layers.CrossAttention(8, 2),
        torch.randn(6, 4, 8),
        torch.randn(2, 5, 8),
    )
    ours.load_state_dict(cross_weights(reference))
    copies = memory.repeat_interleave(3, 0)
    output, weights = reference(x, copies, copies, ~MASK.repeat_interleave(3, 0), average_attn_weights=False)
    assert_close(ours(x, ours.remember(memory), MASK), output)
    assert_close(ours.weights(x[::3], memory, MASK), weights[::3])


def test_a_cache_gives_what_one_pass_gives():
    attention, x, cache = layers.MultiHeadAttention(8, 2, causal=True), torch.randn(2, 6, 8), []
    assert_close(torch.cat([attention(part, cache=cache) for part in x.split([2, 1, 3], 1)], 1), attention(x))


@pytest.mark.parametrize("norm", ["pre", "post"])
@pytest.mark.parametrize("decoder", [False, True])
def test_blocks_equal_torchs(norm, decoder):
    kind = nn.TransformerDecoderLayer if decoder else nn.TransformerEncoderLayer
    reference = kind(8, 2, 16, dropout=0, batch_first=True, norm_first=norm == "pre")
    for parameter in reference.parameters():
        nn.init.normal_(parameter, std=0.5)
    ours = layers.TransformerBlock(8, 2, 16, activation="relu", norm=norm, causal=decoder, cross=decoder)
    copy_weights(reference.self_attn, ours.attention)
    copy_weights(nn.Sequential(reference.linear1, reference.linear2), ours.feed_forward)
    ours.attention_norm, ours.feed_forward_norm = reference.norm1, reference.norm3 if decoder else reference.norm2
    x, memory = torch.randn(2, 2, 5, 8)
    if decoder:
        ours.cross_attention.load_state_dict(cross_weights(reference.multihead_attn))
        ours.cross_attention_norm = reference.norm2
        assert_close(
            ours(x, memory=memory, memory_mask=MASK), reference(x, memory, FUTURE, memory_key_padding_mask=~MASK)
        )
    else:
        assert_close(ours(x, MASK), reference(x, src_key_padding_mask=~MASK))


def test_additive_attention_follows_its_formula():
    attention, queries, keys = layers.AdditiveAttention(3, 4, 6), torch.randn(2, 2, 3), torch.randn(2, 5, 4)
    scores = torch.stack(
        [attention.score @ (attention.query(queries[1, 0]) + attention.key(k)).tanh() for k in keys[1, :3]]
    )
    assert_close(attention(queries, attention.key(keys), keys, MASK[:, None])[1, 0], scores.softmax(0) @ keys[1, :3])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("attention", [layers.DotProductAttention(), layers.AdditiveAttention(4, 4, 4)])
def test_a_query_that_may_look_nowhere_gets_zeros(attention, dtype):
    x, mask = torch.randn(2, 3, 4, dtype=dtype, requires_grad=True), torch.tensor([[[True] * 3], [[False] * 3]])
    output = attention.to(dtype)(x, x, x, mask)
    output.sum().backward()
    assert output[0].all()
    assert not output[1].any()
    assert x.grad.isfinite().all()


def test_sinusoids_alternate_by_column_and_are_added():
    table = layers.SinusoidalPositions()(torch.ones(1, 3, 6), start=4)[0] - 1
    expected = [[wave(i / 10000 ** (2 * j / 6)) for j in range(3) for wave in (math.sin, math.cos)] for i in (4, 5, 6)]
    assert_close(table, torch.tensor(expected))


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM"])
def test_cells_equal_the_fused_layers(name):
    fused, cell, xs = getattr(nn, name)(3, 4), getattr(layers, f"{name}Cell")(3, 4), torch.randn(6, 2, 3)
    cell.input.weight, cell.recurrent.weight, cell.input.bias, cell.recurrent.bias = fused.parameters()
    state = tuple(torch.zeros(2, 2, 4)) if name == "LSTM" else torch.zeros(2, 4)
    for x, expected in zip(xs, fused(xs)[0], strict=True):
        state = cell(x, state)
        assert_close(state[0] if name == "LSTM" else state, expected)


def test_the_textbooks_gru_resets_before_the_product():
    cell, x, h = layers.GRUCell(3, 4, reset_first=True), torch.randn(2, 3), torch.randn(2, 4)
    reset, update, _ = (cell.input(x) + cell.recurrent(h)).sigmoid().chunk(3, 1)
    candidate = (cell.input(x) + cell.recurrent(reset * h))[:, 8:].tanh()
    assert_close(cell(x, h), update * h + (1 - update) * candidate)


def test_the_encoder_equals_a_packed_bidirectional_gru():
    reference, ours = nn.GRU(3, 4, 2, batch_first=True, bidirectional=True), RecurrentEncoder(nn.GRU, 3, 8, 2, 0, True)
    copy_weights(reference, ours)
    x = torch.randn(2, 5, 3)
    packed, final = reference(nn.utils.rnn.pack_padded_sequence(x, [5, 3], batch_first=True))
    outputs, state = ours(x, MASK)
    assert_close(outputs[MASK], nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0][MASK])
    assert_close(state, final.transpose(0, 1).reshape(2, 2, 8))


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropout, x = layers.Dropout(0.3), torch.ones(100_003)
    assert dropout(x).unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert [(lane == 0).float().mean().item() for lane in dropout(x)[:-3].view(-1, 4).T] == pytest.approx(
        [0.3] * 4, abs=0.01
    )
    assert dropout.eval()(x).equal(x)
