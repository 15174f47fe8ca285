import pytest
import torch

from support import assert_same


@pytest.mark.parametrize(("distortion", "side"), [("rotated", 28), ("rts", 42), ("cluttered", 60)])
def test_evaluation_is_fixed_and_training_is_drawn_anew(real, distortion, side):
    data, rows = real("DistortedMNIST", distortion=distortion), torch.arange(200)
    x, y = data.gatherer("test")(rows, None)
    assert x.shape == (200, 1, side, side)
    assert abs(x.mean()) < 0.1
    assert_same(real("DistortedMNIST", distortion=distortion, seed=7).gatherer("test")(rows[5:9], None)[0], x[5:9])
    assert_same(y, real("MNIST").gatherer("test")(rows, None)[1])
    first, again, second = (data.gatherer("train")(rows, (0, epoch, 0, 0))[0] for epoch in (0, 0, 1))
    assert_same(first, again)
    assert not first.equal(second)


@pytest.mark.parametrize(
    ("distortion", "least", "most"), [("rotated", 0.95, 1.05), ("rts", 0.45, 1.5), ("cluttered", 0.999, 8)]
)
def test_the_digit_keeps_its_ink(real, distortion, least, most):
    def ink(data):
        return data.codec.decode(data.gatherer("val")(torch.arange(300), None)[0]).sum((1, 2, 3))

    ratio = ink(real("DistortedMNIST", distortion=distortion)) / ink(real("MNIST"))
    assert least < ratio.quantile(0.01) < ratio.max() < most
