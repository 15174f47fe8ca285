"""A GRU that trains at full speed on a CPU, where torch has no fused kernel for one."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.layers.dense import dense, is_plain_cpu_work, product_with

FEWEST_STEPS = 4


class FastGRU(nn.GRU):
    """`nn.GRU`, with the same parameters and results.

    On a CPU, torch differentiates each step by itself. Here only what depends on the step before stays in the loop, and
    the rest is done for all steps at once.
    """

    def forward(self, x: Any, state: Tensor | None = None) -> tuple[Any, Tensor]:
        usual = self.batch_first and self.bias and not self.bidirectional and torch.is_tensor(x) and x.ndim == 3
        if not (usual and self.training and x.shape[1] >= FEWEST_STEPS and is_plain_cpu_work(x)):
            return super().forward(x, state)
        state = x.new_zeros(self.num_layers, len(x), self.hidden_size) if state is None else state
        x, lasts = x.transpose(0, 1), list[Tensor]()  # (T, B, inputs)
        for h, (W_x, W_h, b_x, b_h) in zip(state, self.all_weights, strict=True):
            x = _Steps.apply(dense(F.dropout(x, self.dropout) if lasts else x, W_x, b_x), h, W_h, b_h)
            lasts.append(x[-1])
        return x.transpose(0, 1), torch.stack(lasts)


def _steps(from_x: Tensor, h: Tensor, W: Tensor, b: Tensor, times_W: Any) -> list[tuple[Tensor, ...]]:
    """For each step: its state, the reset and update gates, the candidate, and the last state's share in that."""
    steps, H = list[tuple[Tensor, ...]](), h.shape[1]
    for gates_x, candidate_x in zip(from_x[:, :, : 2 * H], from_x[:, :, 2 * H :], strict=True):
        gates_h, candidate_h = times_W(h, b).split(2 * H, 1)
        r, z = (gates_x + gates_h).sigmoid_().chunk(2, 1)
        n = candidate_x.addcmul(r, candidate_h).tanh_()
        steps.append((h := n.lerp(h, z), r, z, n, candidate_h))
    return steps


class _Steps(torch.autograd.Function):
    """From the input's `(T, B, 3H)` share in the gates, and a first state, to all `(T, B, H)` states."""

    @staticmethod
    def forward(ctx: Any, from_x: Tensor, h: Tensor, W: Tensor, b: Tensor) -> Tensor:
        states, *rest = map(torch.stack, zip(*_steps(from_x, h, W, b, product_with(W, len(h))), strict=True))
        ctx.save_for_backward(from_x, h, W, b, states, *rest)
        return states

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        from_x, first, W, b, states, r, z, n, candidate_h = ctx.saved_tensors
        if torch.is_grad_enabled():  # second derivatives need the steps as autograd sees them
            again = _steps(from_x, first, W, b, lambda h, b: F.linear(h, W, b))
            states, r, z, n, candidate_h = map(torch.stack, zip(*again, strict=True))
        before = torch.cat([first[None], states[:-1]])
        by_n = torch.ops.aten.tanh_backward(1 - z, n)  # each is a state's slope by one gate's sum
        by_r = torch.ops.aten.sigmoid_backward(by_n * candidate_h, r)
        by_z = torch.ops.aten.sigmoid_backward(before - n, z)
        slopes = torch.stack([by_r, by_z, by_n * r], 2)  # (T, B, 3, H)
        times_W, carried, of_states, of_sums = product_with(W.T, len(first)), torch.zeros_like(first), [], []
        for own, slope, kept in reversed(list(zip(grad, slopes, z, strict=True))):
            of_states.append(whole := own + carried)
            of_sums.append(sums := (slope * whole[:, None]).flatten(1))
            carried = times_W(sums).addcmul(whole, kept)
        of_h, of_n = torch.stack(of_sums[::-1]), torch.stack(of_states[::-1]) * by_n
        of_x = torch.cat([of_h[:, :, : -n.shape[2]], of_n], 2)
        return of_x, carried, dense(of_h.flatten(0, 1).T, before.flatten(0, 1).T), of_h.sum((0, 1))
