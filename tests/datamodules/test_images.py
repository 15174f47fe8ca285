import numpy as np
import pytest
import torch
import torchvision
from PIL import Image

from datamodules import Codec, Digits, ImageCodec, UserError
from datamodules.images import files
from datamodules.storage import data_dir
from support import assert_same

AUGMENTED = {"crop": 1, "flip": True, "rotate": 10, "scale": 0.1, "cutout": 2, "mixup": 0.2}


def whole(loader):
    return [torch.cat(parts) for parts in zip(*loader, strict=True)]


def test_splits_are_disjoint_stratified_and_the_same_for_every_seed():
    data, other = Digits(seed=0), Digits(seed=1)
    assert [data.size(split) for split in ("train", "val", "test")] == [1257, 180, 360]
    loaders = (data.train_dataloader(), data.val_dataloader(), data.test_dataloader())
    assert len(torch.cat([whole(loader)[0] for loader in loaders]).unique(dim=0)) == 1797
    assert set(whole(data.val_dataloader())[1].bincount().tolist()) <= {17, 18, 19}
    assert_same(data.indices("val"), other.indices("val"))


def test_a_training_subset_is_balanced_and_leaves_validation_alone():
    data = Digits(train_size=100)
    assert set(data.class_counts().tolist()) <= {9, 10, 11}
    assert data.fingerprint("val") == Digits().fingerprint("val")
    assert Digits(train_size=0.5).size("train") == 628


def test_the_codec_standardises_the_training_split():
    x, _ = whole(Digits(train_size=200).train_dataloader())
    assert [x.mean(), x.std()] == pytest.approx([0, 1], abs=1e-3)


def test_augmentation_follows_the_seed_and_touches_training_alone():
    data = Digits(seed=3, image_size=12, **AUGMENTED)
    x, y = whole(data.train_dataloader())
    assert (x.shape, y.shape) == ((1257, 1, 12, 12), (1257, 10))
    assert_same(x, whole(Digits(seed=3, image_size=12, **AUGMENTED).train_dataloader())[0])
    assert_same(whole(data.val_dataloader()), whole(Digits(image_size=12).val_dataloader()))


@pytest.mark.parametrize(
    "options",
    [{"val_size": 5000}, {"train_size": 9999}, {"train_size": 0}, {"batch_size": 0}, {"scale": 1}, {"crop": -1}],
)
def test_impossible_options_are_named(options):
    with pytest.raises(UserError, match=next(iter(options))):
        Digits(**options).train_dataloader()


def test_colour_is_standardised_per_channel_and_decodes_again():
    codec = ImageCodec(("a", "b"), 5, (0.2, 0.4, 0.6), (0.1, 0.2, 0.3))
    pixels = torch.randint(256, (4, 3, 5, 5), dtype=torch.uint8)
    expected = torchvision.transforms.Normalize(codec.mean, codec.std)(pixels / 255)
    torch.testing.assert_close(codec.encode(pixels), expected)
    assert_same(codec.decode(expected), pixels)
    assert Codec.from_dict(codec.to_dict()) == codec


@pytest.fixture
def picture():
    return np.random.default_rng(0).integers(256, size=(8, 8), dtype=np.uint8)


def test_a_picture_is_the_same_however_it_was_saved(picture):
    image, codec = Image.fromarray(picture), Digits().codec
    turned = Image.Exif()
    turned[0x0112] = 6  # to be shown turned clockwise
    image.transpose(Image.Transpose.ROTATE_90).save("turned.png", exif=turned)
    Image.fromarray(picture.astype(np.uint16) * 257).save("deep.png")
    ink = np.dstack([np.zeros_like(picture)] * 3 + [255 - picture])  # black ink on a transparent sheet
    Image.fromarray(ink).save("transparent.png")
    names = {"grey.PNG": "L", "图.bmp": "RGB", "palette.gif": "P", "print.tif": "CMYK"}
    for name, mode in names.items():
        image.convert(mode).save(name)
    forms = [*names, "turned.png", "deep.png", "transparent.png", image, picture / 255, torch.from_numpy(picture)]
    torch.testing.assert_close(codec.read(forms), codec.read([picture] * len(forms)), atol=1e-4, rtol=0)


def test_bad_pictures_are_named(picture, tmp_path, monkeypatch):
    Image.fromarray(picture).save("whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:60])
    (tmp_path / "empty.jpg").touch()
    for name in ("cut.png", "empty.jpg", "absent.png"):
        with pytest.raises(UserError, match=name):
            files.read_image(name, files.Framing(8))
    with pytest.raises(UserError, match="from 0 to 1"):
        files.read_image(picture.astype(float), files.Framing(8))
    monkeypatch.setattr(files, "MAX_PIXELS", 63)
    with pytest.raises(UserError, match="more than 63 pixels"):
        files.read_image("whole.png", files.Framing(8))


@pytest.mark.parametrize("name", ["MNIST", "FashionMNIST"])
def test_real_idx_sets_equal_torchvisions(real, name):
    data = real(name)
    assert [data.size(split) for split in ("train", "val", "test")] == [55000, 5000, 10000]
    for train, split, loader in ((False, "test", data.test_dataloader()), (True, "val", data.val_dataloader())):
        reference, rows = getattr(torchvision.datasets, name)(data_dir(), train=train), data.indices(split)
        x, y = whole(loader)
        assert_same([data.codec.decode(x)[:, 0], y], [reference.data[rows], reference.targets[rows]])


def test_real_cifar10_has_its_known_statistics(real):
    data = real("CIFAR10")
    assert data.class_counts().tolist() == [4500] * 10
    assert data.codec.mean == pytest.approx((0.4914, 0.4822, 0.4465), abs=1e-3)
    x, y = whole(data.test_dataloader())
    assert [data.classes[label] for label in y[:4]] == ["cat", "ship", "ship", "airplane"]
    assert y.bincount().tolist() == [1000] * 10
    planes = np.fromfile(data_dir() / "cifar-10-batches-bin/test_batch.bin", np.uint8, 3072, offset=1)
    assert data.codec.decode(x[:1]).flatten().tolist() == planes.tolist()
