import os
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from datamodules import Food11, ImageFolder, UserError
from datamodules.images import photo_cache
from datamodules.images.store import Streamed
from datamodules.storage import cache_dir
from support import assert_same, save_photos, summary

FIT = "fit --model ConvNet --model.widths [8] --data ImageFolder --data.path photos --trainer.max_epochs 8"
BEST = "--ckpt_path run/checkpoints/best.ckpt"


def photos(*patterns, count=10):
    save_photos("photos", [pattern.format(i) for pattern in patterns for i in range(count)])
    return ImageFolder("photos")


def sizes(data):
    return [data.size(split) for split in ("train", "val", "test")]


def epoch(loader):
    return [torch.cat(parts) for parts in zip(*loader, strict=True)]


@pytest.mark.parametrize(
    ("patterns", "classes", "counts"),
    [
        (["red/{}.jpg", "green/deep/{}.PNG"], ("green", "red"), [16, 2, 2]),
        (["zip/inner/red/{}.jpg", "zip/inner/green/{}.jpg"], ("green", "red"), [16, 2, 2]),
        (["train/{}.jpg", "car/{}.jpg"], ("car", "train"), [16, 2, 2]),
        (["0_{}.jpg", "10_{}.jpg", "2_{}.jpg"], ("0", "2", "10"), [24, 3, 3]),
        (["train/cat.{}.jpg", "train/great_dane_{}.jpg", "test/{}.jpg"], ("cat", "great_dane"), [16, 2, 2]),
        (["Train/A/{}.jpg", "Train/b/{}.jpg", "Val/a/{}.jpg"], ("A", "b"), [20, 10, 0]),
        (["train/a/{}.jpg", "train/b/{}.jpg", "test/b/{}.jpg"], ("a", "b"), [18, 2, 10]),
        (["train/a/{}.jpg", "train/b/{}.jpg", "val/b/{}.jpg", "test/unknown/{}.jpg"], ("a", "b"), [20, 10, 0]),
        (["training/0_{}.jpg", "training/1_{}.jpg", "validation/1_{}.jpg", "test/000{}.jpg"], ("0", "1"), [20, 10, 0]),
        (["train/é/{}.jpg", "train/猫/{}.jpg", unicodedata.normalize("NFD", "val/é/{}.jpg")], ("é", "猫"), [20, 10, 0]),
    ],
)
def test_layouts(patterns, classes, counts):
    data = photos(*patterns)
    assert (data.codec.classes, sizes(data)) == (classes, counts)


@pytest.mark.parametrize(
    ("patterns", "cause"),
    [
        (["IMG_{}.jpg", "DSC_{}.jpg"], "have no labels"),
        (["20240131_12000{}.jpg", "20240201_12000{}.jpg"], "have no labels"),
        (["a/{}.jpg", "b/{}.jpg", "stray{}.jpg"], "stray0.jpg lies beside the class folders"),
        (["0_{}.jpg", "1_{}.jpg", "x{}.jpg"], "x0.jpg has no class in its name"),
        (["a/{}.jpg", "b/{}.jpg", "test/{}.jpg"], "no train folder"),
        (["train/a/{}.jpg", "train/b/{}.jpg", "val/c/{}.jpg"], "class c, which is not among those of training"),
        (["train/a/{}.jpg", "train/b/{}.jpg", "val/{}.jpg"], "val have no labels"),
        (["train/a/{}.jpg", "val/a/{}.jpg", "dev/a/{}.jpg"], "named like the val split"),
        (["a/{}.jpg"], "of one class"),
    ],
)
def test_unclear_layouts_are_named(patterns, cause):
    with pytest.raises(UserError, match=cause):
        photos(*patterns).fit_codec()


def test_the_split_is_stratified_and_the_same_for_every_seed():
    photos("red/{}.jpg", count=60)
    data = photos("green/{}.jpg", count=20)
    rows = [data.indices(split) for split in ("train", "val", "test")]
    assert [data.labels("train")[each].bincount().tolist() for each in rows] == [[16, 48], [2, 6], [2, 6]]
    assert sorted(torch.cat(rows).tolist()) == list(range(80))
    assert_same(ImageFolder("photos", seed=5, val_size=0.3).indices("test"), rows[2])


def test_system_files_are_passed_over_and_links_followed():
    photos("red/{}.jpg", "../elsewhere/{}.jpg", ".trash/{}.jpg", "__MACOSX/red/{}.jpg", "red/@eaDir/{}.jpg")
    for name in ("red/._0.jpg", "red/Thumbs.db", "red/desktop.ini", ".DS_Store", "notes.txt"):
        Path("photos", name).write_text("junk")
    Path("photos/green").symlink_to(Path("elsewhere").absolute())
    Path("photos/red/loop").symlink_to(Path("photos").absolute())
    assert sizes(ImageFolder("photos")) == [16, 2, 2]


def test_photos_as_people_have_them_give_the_picture_that_a_viewer_shows():
    shown = np.zeros((64, 96, 3), np.uint8)
    shown[:32], shown[:, :24] = 200, 255
    image, exif, folder = Image.fromarray(shown), Image.Exif(), Path("photos/val/a")
    photos("train/a/{}.jpg", "train/b/{}.jpg")
    folder.mkdir(parents=True)
    exif[0x0112] = 8
    image.transpose(Image.Transpose.ROTATE_270).save(folder / "turned.JPG", exif=exif)
    modes = {"серый.jpeg": "L", "palette.png": "P", "print.jpg": "CMYK", "照片.WEBP": "RGB", "alpha.png": "LA"}
    for name, mode in modes.items():
        image.convert(mode, dither=Image.Dither.NONE).save(folder / name)
    Image.fromarray(shown[..., 0].astype(np.uint16) * 257).save(folder / "deep.png")
    Image.fromarray(shown[..., 0].astype(np.float32) / 255).save(folder / "float.tif")
    Image.fromarray(np.dstack([0 * shown, 255 - shown[..., 0]])).save(folder / "ink.png")
    image.resize((1500, 1000)).save(folder / "large.jpg")
    data = ImageFolder("photos", image_size=16)
    x = epoch(data.val_dataloader())[0]
    assert len(x) == 10
    assert (data.codec.decode(x).int() - data.codec.decode(data.codec.read([image]))).abs().max() <= 12
    assert_same(data.codec.read(sorted(folder.iterdir())), x)  # prediction sees what training saw


def test_photos_are_decoded_once_and_again_when_one_changes(monkeypatch):
    first = photos("red/{}.png", "green/{}.png").fingerprint("train")
    entries = len(list(cache_dir().glob("photos-*.rows")))
    with monkeypatch.context() as patch:
        patch.setattr(photo_cache, "read_image", None)
        assert ImageFolder("photos").fingerprint("train") == first
    shutil.copy("photos/red/0.png", "photos/green/1.png")
    assert ImageFolder("photos").fingerprint("train") != first
    assert len(list(cache_dir().glob("photos-*.rows"))) == entries


def test_the_cache_may_be_cut_or_deleted(monkeypatch, tmp_path):
    monkeypatch.setenv("ZOO_CACHE_DIR", str(tmp_path / "cache"))
    expected = epoch(photos("red/{}.png", "green/{}.png").val_dataloader())
    os.truncate(next(cache_dir().glob("*.rows")), 100)
    loader = ImageFolder("photos").val_dataloader()
    shutil.rmtree(cache_dir())
    assert_same(epoch(loader), expected)


def test_a_set_too_large_for_the_cache_streams_the_same_batches():
    photos("red/{}.png", "green/{}.png")
    options = {"batch_size": 3, "area": 0.3, "flip": True, "seed": 0}
    streamed = ImageFolder("photos", cache_limit=0, **options)
    batches = epoch(streamed.train_dataloader())
    assert isinstance(streamed.store("train").pixels, Streamed)
    assert_same(batches, epoch(ImageFolder("photos", **options).train_dataloader()))


@pytest.mark.parametrize("flags", ["", "--data.cache_limit 0"])
def test_damaged_photos_are_named_before_training(zoo_command, flags):
    photos("train/red/{}.jpg", "train/green/{}.jpg", "val/red/{}.jpg")
    os.truncate("photos/val/red/3.jpg", 640)
    Path("photos/val/red/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    message = zoo_command.refuses(f"{FIT} {flags} --run_dir run")
    assert "val/red/3.jpg" in message
    assert "phone.HEIC" in message
    assert not Path("run/checkpoints").exists()


def test_a_run_is_tested_from_any_folder_and_on_other_photos(zoo_command, monkeypatch):
    photos("red/{}.jpg", "green/{}.jpg", "blue/{}.jpg")
    assert "24 to train on, 3 to validate, 3 held out" in zoo_command(f"{FIT} --run_dir run").err
    with monkeypatch.context() as patch:
        patch.chdir("run")
        zoo_command("test --ckpt_path checkpoints/best.ckpt")
    assert (summary("run")["test/accuracy"], summary("run")["test/samples"]) == (1, 3)
    save_photos("photos", ["red/new.jpg"])
    assert "may now hold training samples" in zoo_command.refuses(f"test {BEST}")
    assert "has changed" in zoo_command.refuses("fit --ckpt_path run/checkpoints/last.ckpt --trainer.max_epochs 9")
    shutil.rmtree("photos")
    save_photos("more", [f"red/{i}.jpg" for i in range(4)])
    zoo_command(f"test {BEST} --data.test_path more --run_dir other")
    assert (summary("other")["test/accuracy"], summary("other")["test/samples"]) == (1, 4)


def test_food11_scores_no_unlabelled_photo_and_writes_the_homeworks_file(zoo_command, real_path):
    food = real_path("food101-hw3-layout")
    assert sizes(Food11(str(food))) == [200, 70, 0]
    zoo_command(f"fit --config food11 --data.path {food} --data.image_size 32 --trainer.max_epochs 1 --run_dir run")
    assert "no labelled test photos" in zoo_command.refuses(f"test {BEST}")
    zoo_command(f"predict {BEST} --input {food}/testing --format submission --output submission.csv")
    header, *rows = (line.split(",") for line in Path("submission.csv").read_text().splitlines())
    assert header == ["Id", "Category"]
    assert [name for name, _ in rows] == [f"{i:04}" for i in range(30)]
    assert all(0 <= int(category) <= 10 for _, category in rows)
    assert "would have the Id" in zoo_command.refuses(f"predict {BEST} --input {food} --format submission")


def test_a_missing_path_is_asked_for(zoo_command, monkeypatch, tmp_path):
    monkeypatch.setenv("ZOO_DATA_DIR", str(tmp_path))
    assert "--data.path" in zoo_command.refuses("fit --model MLP --data ImageFolder")
    assert "Kaggle" in zoo_command.refuses("fit --model MLP --data Food11")
