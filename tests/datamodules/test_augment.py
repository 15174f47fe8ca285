import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torchvision import transforms
from torchvision.transforms import v2

from datamodules import Digits
from datamodules.images import augment
from support import assert_same


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def images():
    return torch.randint(1, 256, (200, 6, 6, 3), dtype=torch.uint8).permute(0, 3, 1, 2)


def test_each_crop_is_its_own_window_of_the_padded_image(images, rng):
    padded, offsets = F.pad(images, (1, 1, 1, 1)), []
    for source, crop in zip(padded, augment.random_crop(images, 1, rng), strict=True):
        offsets += [(i, j) for i in range(3) for j in range(3) if source[:, i : i + 6, j : j + 6].equal(crop)]
    assert len(offsets) == len(images)
    assert len(set(offsets)) == 9


def test_about_half_are_mirrored_and_the_rest_are_untouched(images, rng):
    out = augment.random_flip(images, rng)
    mirrored, same = ((out == other).flatten(1).all(1) for other in (images.flip(3), images))
    assert (mirrored ^ same).all()
    assert 80 < mirrored.sum() < 120


def test_rotation_and_zoom_stay_within_their_limits(rng):
    dots = torch.zeros(200, 1, 41, 41)
    dots[:, :, 19:22, 29:32] = 1  # 10 pixels right of the centre
    out = augment.random_affine(dots, 30, 0.2, rng)[:, 0]
    place = torch.arange(41.0) - 20
    dy, dx = ((out.sum(axis) * place).sum(1) / out.sum((1, 2)) for axis in (2, 1))
    angle, radius = torch.atan2(dy, dx).rad2deg(), torch.hypot(dy, dx)
    assert [angle.min(), angle.max()] == pytest.approx([-30, 30], abs=2)
    assert [radius.min(), radius.max()] == pytest.approx([8, 12], abs=0.3)


def test_cutout_blanks_one_square_in_all_channels(images, rng):
    holes = augment.cutout(images.float(), 3, rng) == 0
    assert (holes == holes[:, :1]).all()
    assert set(holes[:, 0].sum((1, 2)).tolist()) == {4, 6, 9}  # in a corner, at an edge, inside


def test_mixup_blends_images_and_labels_by_the_same_shares(rng):
    labels = torch.arange(10)
    x, y = augment.mixup(labels.float().view(10, 1, 1, 1), labels, 10, 1.0, rng)
    torch.testing.assert_close(x.flatten(), y @ labels.float())
    torch.testing.assert_close(y.sum(1), torch.ones(10))
    assert y.diagonal().unique().numel() == 10


def first_batch(**options):
    return next(iter(Digits(seed=0, **options).train_dataloader()))[0]


@pytest.mark.parametrize(
    "transform",
    [
        v2.RandomHorizontalFlip(),
        v2.RandomResizedCrop(12),
        v2.TrivialAugmentWide(),
        v2.RandomErasing(1),
        [v2.RandomVerticalFlip(), v2.RGB()],
        transforms.AutoAugment(),
        transforms.RandomAffine(20),
    ],
    ids=lambda transform: type(transform).__name__,
)
def test_torchvision_transforms_are_seeded_and_leave_the_global_stream_alone(transform):
    state = torch.get_rng_state()
    out = first_batch(transform=transform)
    assert out.shape == (32, 1, 8, 8)
    assert not out.equal(first_batch())
    assert_same(out, first_batch(transform=transform))
    assert_same(state, torch.get_rng_state())


def test_a_tutorial_pipeline_is_not_standardised_twice():
    steps = [transforms.RandomHorizontalFlip(), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
    assert_same(first_batch(transform=transforms.Compose(steps)), first_batch(transform=steps[0]))
