"""Attention by products of queries and keys: in full, and two forms whose cost is linear in the length.

All take `(B, heads, T, d)` queries and `(B, heads, S, d)` keys and values. With `causal`, the queries stand for the
last T positions, and none sees a later one. A `cache` is a list, empty at first, that holds what is needed of earlier
calls. `weights` takes what `forward` takes, and gives the `(B, heads, T, S)` weights that `forward` never stores. A
query that may look nowhere gets zeros.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.errors import choose, require

Cache = list[Tensor] | None


def masked_softmax(scores: Tensor, mask: Tensor | None = None) -> Tensor:
    """A softmax over the last axis's entries where the mask is True."""
    if mask is None:
        return scores.softmax(-1)
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1) * mask


def _weights(q: Tensor, k: Tensor, mask: Tensor | None) -> Tensor:
    return masked_softmax(q / q.shape[-1] ** 0.5 @ k.mT, mask)


def _after(cache: Cache, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    return (torch.cat([cache[0], k], -2), torch.cat([cache[1], v], -2)) if cache else (k, v)


def _real_keys(k: Tensor, mask: Tensor | None) -> Tensor:
    """`(B, 1, S, 1)`."""
    require(mask is None or mask.shape[-2] == 1, "Truncated and linear attention take a mask for padding alone.")
    return torch.ones_like(k[:, :1, :, :1], dtype=torch.bool) if mask is None else mask.mT


class DotProductAttention(nn.Module):
    """`softmax(q kᵀ / √d) v` (Vaswani et al. 2017)."""

    def __init__(self, dropout: float = 0.0, causal: bool = False) -> None:
        super().__init__()
        self.dropout, self.causal = dropout, causal

    def _visible(self, q: Tensor, k: Tensor, mask: Tensor | None) -> Tensor | None:
        T, S = q.shape[-2], k.shape[-2]
        if not self.causal or T == 1:
            return mask
        earlier = torch.ones(T, S, dtype=torch.bool, device=q.device).tril(S - T)
        return earlier if mask is None else earlier & mask

    def weights(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        k, _ = _after(cache, k, v)
        return _weights(q, k, self._visible(q, k, mask))

    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        if cache is not None:
            k, v = cache[:] = _after(cache, k, v)
        return self._attend(q, k, v, mask)

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        if self.causal and mask is None and q.shape[-2] == k.shape[-2] and _fuses_well(q):  # the kernel needs no mask
            return F.scaled_dot_product_attention(q, k, v, None, self.dropout * self.training, is_causal=True)
        return self._under(self._visible(q, k, mask), q, k, v)

    def _under(self, mask: Tensor | None, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        if _fuses_well(q):
            return F.scaled_dot_product_attention(q, k, v, mask, self.dropout * self.training)
        return F.dropout(_weights(q, k, mask), self.dropout, self.training) @ v


def _fuses_well(q: Tensor) -> bool:
    return not (q.is_cpu and q.dtype == torch.bfloat16 and q.requires_grad)  # there its backward is ten times slower


class TruncatedAttention(DotProductAttention):
    """Each query sees the `window` positions on either side of it. Only blocks along the diagonal are computed."""

    def __init__(self, window: int, dropout: float = 0.0, causal: bool = False) -> None:
        super().__init__(dropout, causal)
        require(window >= 1, f"window must be at least 1, not {window}.")
        self.before, self.after = window, 0 if causal else window

    def _band(self, T: int, S: int, first: int, device: torch.device) -> Tensor:
        return torch.ones(T, S, dtype=torch.bool, device=device).triu(first - self.before).tril(first + self.after)

    def _visible(self, q: Tensor, k: Tensor, mask: Tensor | None) -> Tensor:
        T, S = q.shape[-2], k.shape[-2]
        return self._band(T, S, S - T, q.device) & _real_keys(k, mask).mT

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
        B, T, S = len(q), q.shape[2], k.shape[2]
        rows = max(self.before, 16)  # queries in a block
        span, spare = self.before + rows + self.after, -T % rows
        if span >= S:
            return self._under(self._visible(q, k, mask), q, k, v)

        def blocks(x: Tensor, size: int, before: int, after: int) -> Tensor:  # (B * blocks, heads, size, d)
            return F.pad(x, (0, 0, before, after + spare)).unfold(2, size, rows).permute(0, 2, 1, 4, 3).flatten(0, 1)

        k, v, real = (blocks(x, span, self.before - (S - T), self.after) for x in (k, v, _real_keys(k, mask)))
        visible = self._band(rows, span, self.before, q.device) & real.mT
        mixed = self._under(visible, blocks(q, rows, 0, 0), k.contiguous(), v.contiguous())
        return mixed.unflatten(0, (B, -1)).transpose(1, 2).flatten(2, 3)[:, :, :T]


class LinearAttention(nn.Module):
    """Weights in proportion to `φ(q)·φ(k)`, with `φ = elu + 1` (Katharopoulos et al. 2020, arxiv.org/abs/2006.16236).

    Without a softmax, `φ(k)ᵀ v` can be summed over the keys first. Causal, that makes it a recurrent network: its cache
    is the sums of `φ(k)ᵀ v` and of `φ(k)` so far, and does not grow.
    """

    CHUNK = 64  # positions that the causal form takes in parallel

    def __init__(self, causal: bool = False) -> None:
        super().__init__()
        self.causal = causal

    @staticmethod
    def _features(q: Tensor, k: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        q, k = (x.clamp(max=0).exp() + x.relu() for x in (q, k))  # elu + 1, ten times as fast as by F.elu on a CPU
        return q, k * _real_keys(k, mask)[:, :, -k.shape[2] :]

    def weights(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        require(not cache, "Linear attention keeps no single keys of earlier calls, so it has no weights for them.")
        q, k = self._features(q, k, mask)
        return F.normalize((q @ k.mT).tril() if self.causal else q @ k.mT, p=1, dim=3)

    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None = None, cache: Cache = None) -> Tensor:
        exact = torch.promote_types(v.dtype, torch.float32)  # sums over thousands of keys are too much for 16 bits
        with torch.autocast(q.device.type, enabled=False):
            q, k = self._features(q.to(exact), k.to(exact), mask)
            values = F.pad(v.to(exact), (0, 1), value=1)  # the last column sums the weights
            earlier = torch.cat(cache, 3) if cache else q.new_zeros(*q.shape[:2], q.shape[3], values.shape[3])
            if self.causal:
                mixed, sums = self._in_order(q, k, values, earlier)
            else:
                mixed = q @ (sums := earlier + k.mT @ values)
        if cache is not None:
            cache[:] = sums[..., :-1], sums[..., -1:]
        return (mixed[..., :-1] / mixed[..., -1:].clamp(min=1e-12)).to(v.dtype)

    def _in_order(self, q: Tensor, k: Tensor, v: Tensor, earlier: Tensor) -> tuple[Tensor, Tensor]:
        T, rows = q.shape[2], min(self.CHUNK, q.shape[2])
        q, k, v = (F.pad(x, (0, 0, 0, -T % rows)).unflatten(2, (-1, rows)) for x in (q, k, v))
        sums = torch.cat([earlier[:, :, None], k.mT @ v], 2).cumsum(2)  # before each chunk, and after the last
        return (q @ sums[:, :, :-1] + (q @ k.mT).tril() @ v).flatten(2, 3)[:, :, :T], sums[:, :, -1]


def attention_by_name(name: str, window: int, dropout: float, causal: bool) -> DotProductAttention | LinearAttention:
    """full, truncated to `window` positions on either side, or linear."""
    kinds: dict[str, Callable[[], DotProductAttention | LinearAttention]] = {
        "full": lambda: DotProductAttention(dropout, causal),
        "truncated": lambda: TruncatedAttention(window, dropout, causal),
        "linear": lambda: LinearAttention(causal),
    }
    return choose("kind of attention", name, kinds)()
