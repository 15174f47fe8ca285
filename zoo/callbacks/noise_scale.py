"""The gradient noise scale (McCandlish, Kaplan, Amodei et al. 2018, arxiv.org/abs/1812.06162).

It is the summed variance of one sample's gradient over the squared norm of the true gradient. Below that batch size,
doubling the batch nearly halves the updates that training needs; above it, larger batches gain little.
"""

from collections.abc import Iterable

from torch import Tensor


def noise_and_signal(gradients: Iterable[Tensor], batch_size: int) -> tuple[float, float]:
    """Unbiased estimates of the two, from the gradients of two or more independent batches at the same weights."""
    count, squares, total = 0, 0.0, None
    for gradient in gradients:
        count, squares = count + 1, squares + gradient.square().sum().item()
        total = gradient if total is None else total + gradient
    assert total is not None
    square_of_mean = (total / count).square().sum().item()
    noise = batch_size * (squares - count * square_of_mean) / (count - 1)
    return noise, square_of_mean - noise / (batch_size * count)


def noise_scale(noise: float, signal: float) -> float | None:
    """Their ratio, or None where the gradient is lost in the noise of its estimate."""
    return noise / signal if signal > 0 else None
