"""A plain RNN and a GRU that train at full speed on a CPU, where torch has a fused kernel only for the LSTM.

torch differentiates each step by itself. Here only what depends on the step before stays in the loop, and the rest is
done for all steps at once. Time comes first: states are `(T + 1, B, H)`, with the given one before the others.
"""

from itertools import pairwise
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.layers.dense import adding_product, dense, is_plain_cpu_work

aten = torch.ops.aten
FEWEST_STEPS = 4


class _Fast(nn.RNNBase):
    """A subclass gives the loop over time in either direction."""

    torchs_own: ClassVar[Any]

    def forward(self, x: Any, state: Tensor | None = None) -> tuple[Any, Tensor]:
        usual = self.batch_first and self.bias and not self.bidirectional and self.mode != "RNN_RELU"
        long = torch.is_tensor(x) and x.ndim == 3 and x.shape[1] >= FEWEST_STEPS
        if not (usual and long and self.training and is_plain_cpu_work(x)):
            return super().forward(x, state)
        state = x.new_zeros(self.num_layers, len(x), self.hidden_size) if state is None else state
        x, lasts = x.transpose(0, 1), list[Tensor]()
        for h, weights in zip(state, self.all_weights, strict=True):
            x = _Layer.apply(self, (F.dropout(x, self.dropout) if lasts else x).contiguous(), h, *weights)
            lasts.append(x[-1])
        return x.transpose(0, 1), torch.stack(lasts)

    def forwards(self, from_x: Tensor, states: Tensor, W: Tensor, b: Tensor) -> tuple[Tensor, ...]:
        """Fill in the states, given the input's share in the gates. Gives what `backwards` needs besides."""
        raise NotImplementedError

    def backwards(self, by_states: Tensor, states: Tensor, W: Tensor, *kept: Tensor) -> tuple[Tensor, Tensor]:
        """Add to each state's gradient what comes through the next. Gives those of the input's and state's shares."""
        raise NotImplementedError


class FastRNN(_Fast, nn.RNN):
    """`nn.RNN`, with the same parameters and results."""

    torchs_own = torch.rnn_tanh

    def forwards(self, from_x: Tensor, states: Tensor, W: Tensor, b: Tensor) -> tuple[Tensor, ...]:
        add_product = adding_product(W, states.shape[1])
        torch.add(from_x, b, out=states[1:])
        for before, h in pairwise(states):
            add_product(h, before).tanh_()
        return ()

    def backwards(self, by_states: Tensor, states: Tensor, W: Tensor, *kept: Tensor) -> tuple[Tensor, Tensor]:
        add_product, slopes = adding_product(W.T, states.shape[1]), 1 - states[1:].square()
        for slope, (by_before, by_h) in reversed(list(zip(slopes, pairwise(by_states), strict=True))):
            add_product(by_before, slope.mul_(by_h))
        return slopes, slopes


class FastGRU(_Fast, nn.GRU):
    """`nn.GRU`, with the same parameters and results."""

    torchs_own = torch.gru

    def forwards(self, from_x: Tensor, states: Tensor, W: Tensor, b: Tensor) -> tuple[Tensor, ...]:
        _, B, H = states.shape
        add_product, candidates = adding_product(W, B), from_x[..., 2 * H :].clone()
        from_x[..., 2 * H :] = 0  # the state's share in the candidate stays apart, for the reset gate to scale
        kept = *from_x.add_(b).split(H, 2), candidates
        steps = zip(pairwise(states), from_x, from_x[..., : 2 * H], *kept, strict=True)
        for (before, h), sums, gates, r, z, from_h, n in steps:
            add_product(sums, before)
            gates.sigmoid_()  # r and z are its halves
            torch.lerp(n.addcmul_(r, from_h).tanh_(), before, z, out=h)
        return kept

    def backwards(self, by_states: Tensor, states: Tensor, W: Tensor, *kept: Tensor) -> tuple[Tensor, Tensor]:
        r, z, from_h, n = kept
        T, B, H = n.shape
        slopes, by_n = n.new_empty(T, B, 3, H), aten.tanh_backward(1 - z, n)  # of a state, by the sums in r, z and n
        aten.sigmoid_backward.grad_input(by_n * from_h, r, grad_input=slopes[:, :, 0])
        aten.sigmoid_backward.grad_input(states[:-1] - n, z, grad_input=slopes[:, :, 1])
        torch.mul(by_n, r, out=slopes[:, :, 2])
        add_product, by_sums = adding_product(W.T, B), slopes.flatten(2)
        steps = zip(pairwise(by_states), by_states[1:, :, None], slopes, by_sums, z, strict=True)
        for (by_before, by_h), for_each_gate, slope, by_sum, share in reversed(list(steps)):
            slope.mul_(for_each_gate)  # by_sum is a view of it
            add_product(by_before.addcmul_(by_h, share), by_sum)
        return torch.cat([by_sums[..., : 2 * H], by_n.mul_(by_states[1:])], 2), by_sums


class _Layer(torch.autograd.Function):
    """From `(T, B, inputs)` and a first state to the `(T, B, H)` states after it."""

    @staticmethod
    def forward(ctx: Any, layer: _Fast, *inputs: Tensor) -> Tensor:
        x, h, W_x, W_h, b_x, b_h = inputs
        states = h.new_empty(len(x) + 1, *h.shape)
        states[0], ctx.layer = h, layer
        ctx.save_for_backward(*inputs, states, *layer.forwards(dense(x, W_x, b_x), states, W_h, b_h))
        return states[1:].clone()  # the caller may change it in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, h, W_x, W_h, b_x, b_h, states, *kept = ctx.saved_tensors
        if torch.is_grad_enabled():  # second derivatives need the steps as autograd sees them
            # Views, because a state may itself come from these weights, and autograd follows that path afterwards.
            inputs = [each.view_as(each).requires_grad_() for each in (x, h, W_x, W_h, b_x, b_h)]
            again = ctx.layer.torchs_own(inputs[0], inputs[1][None], inputs[2:], True, 1, 0.0, True, False, False)[0]
            return None, *torch.autograd.grad(again, inputs, grad, create_graph=True)
        by_states = torch.empty_like(states)
        by_states[0], by_states[1:] = 0, grad
        by_x, by_h = (each.flatten(0, 1) for each in ctx.layer.backwards(by_states, states, W_h, *kept))
        return (
            None,
            dense(by_x, W_x.T).view_as(x) if ctx.needs_input_grad[1] else None,
            by_states[0],
            dense(by_x.T, x.flatten(0, 1).T),
            dense(by_h.T, states[:-1].flatten(0, 1).T),
            by_x.sum(0),
            by_h.sum(0),
        )
