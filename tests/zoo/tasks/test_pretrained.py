import json
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import save_file

import zoo
from datamodules import Digits, ImageFolder
from support import assert_same, save_photos, skip_without_weights, succeed, summary, trainer, weights

TUNE = "fit --model ResNet --model.pretrained w/resnet.pth --data ImageFolder --data.path photos --data.image_size 32"


@cache
def resnet18():
    net = torchvision.models.resnet18()
    net(torch.randn(4, 3, 32, 32))
    return net.eval()


@pytest.fixture
def local():
    Path("w").mkdir()
    torch.save(resnet18().state_dict(), "w/resnet.pth")
    save_photos("photos", [f"{colour}/{i}.png" for colour in ("red", "green") for i in range(10)])
    return "w/resnet.pth"


def backbone(state):
    return [t for name, t in state.items() if "features" in name and "num_batches" not in name]


def published():
    return [t for name, t in resnet18().state_dict().items() if "fc" not in name and "num_batches" not in name]


@pytest.mark.parametrize(
    ("name", "twin", "options", "head", "side"),
    [
        ("ResNet", "resnet34", {}, "fc", 40),
        ("AlexNet", "alexnet", {}, "classifier.6", 70),
        ("VGG", "vgg11_bn", {}, "classifier.6", 40),
        ("GoogLeNet", "googlenet", {"init_weights": False}, "fc", 70),
        ("InceptionV3", "inception_v3", {"init_weights": False}, "fc", 80),
    ],
)
def test_torchvisions_files_set_the_architecture_and_give_its_features(name, twin, options, head, side):
    reference, x = torchvision.models.get_model(twin, **options).eval(), torch.randn(2, 3, side, side)
    torch.save(reference.state_dict(), "weights.pth")
    model = getattr(zoo, name)(pretrained=Path("weights.pth"), num_classes=3, image_size=side).eval()
    Path("weights.pth").unlink()
    reference.set_submodule(head, torch.nn.Identity())
    with torch.no_grad():
        torch.testing.assert_close(model.net.features(x), reference(x), atol=1e-6, rtol=1e-3)
        assert_same(model(x), torch.zeros(2, 3))


def test_torchvisions_names_take_its_cached_download(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    file = tmp_path / "hub/checkpoints" / Path(torchvision.models.ResNet18_Weights.DEFAULT.url).name
    file.parent.mkdir(parents=True)
    torch.save(resnet18().state_dict(), file)
    model = zoo.ResNet(pretrained="torchvision:resnet18")
    assert_same(backbone(model.state_dict()), published())
    assert (model.dictates()["size"], model.dictates()["crop"]) == (224, 0.875)


@pytest.mark.parametrize("library", ["timm", "torchvision"])
def test_a_vit_of_either_library_gives_its_features(library):
    if library == "timm":
        reference = timm.create_model("vit_tiny_patch16_224", depth=2, img_size=64, num_classes=0)
    else:
        reference = torchvision.models.VisionTransformer(64, 32, 2, 3, 192, 768)
        reference.heads = torch.nn.Identity()
    save_file(reference.state_dict(), "vit.safetensors")
    x, features = torch.randn(2, 3, 64, 64), zoo.ViT(pretrained="vit.safetensors", image_size=64).net.features
    torch.testing.assert_close(features(x), reference.eval()(x), atol=1e-4, rtol=1e-4)
    assert zoo.ViT(pretrained="vit.safetensors", image_size=96)(torch.randn(1, 3, 96, 96)).shape == (1, 1000)


@pytest.fixture
def photo():
    noise = np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((400, 300), Image.Resampling.BICUBIC)


def features_of(name, pretrained, photo):
    save_photos("photos", [f"{colour}/{i}.png" for colour in ("red", "green") for i in range(3)])
    model = getattr(zoo, name).for_data(ImageFolder("photos"), pretrained=pretrained).eval()
    x = model.codec.read([photo])
    return x, model.net.features(x)


@pytest.mark.parametrize("name", ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"])
@torch.no_grad()
def test_timms_resnets_bring_their_preprocessing(name, photo):
    skip_without_weights(name)
    reference = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    x, features = features_of("ResNet", name, photo)
    expected = timm.data.create_transform(**timm.data.resolve_model_data_config(reference))(photo)
    torch.testing.assert_close(x[0], expected, atol=0.02, rtol=0)  # a step of one in 255
    torch.testing.assert_close(features, reference(x), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_googles_vit_gives_transformers_features(photo):
    skip_without_weights(name := "google/vit-base-patch16-224")
    from transformers import ViTImageProcessor, ViTModel

    x, features = features_of("ViT", name, photo)
    expected = ViTImageProcessor.from_pretrained(name)(photo, return_tensors="pt")["pixel_values"]
    torch.testing.assert_close(x, expected, atol=0.02, rtol=0)
    reference = ViTModel.from_pretrained(name, add_pooling_layer=False)
    torch.testing.assert_close(features, reference(x).last_hidden_state[:, 0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("freeze", "steps", "moved"), [(True, 4, False), (3, 3, False), (3, 5, True)])
def test_the_head_trains_first(local, freeze, steps, moved):
    data = ImageFolder("photos", image_size=32, batch_size=4)
    model = zoo.ResNet.for_data(data, pretrained=local, freeze=freeze, weight_decay=0.1)
    trainer(max_steps=steps).fit(model, data)
    assert model.net.head.weight.abs().sum() > 0
    change = max((a - b).abs().max() for a, b in zip(backbone(model.state_dict()), published(), strict=True))
    assert (change > 0) == moved
    assert change < 1e-3


def test_under_a_plain_trainer_the_weights_dictate_the_input_of_grey_data(local):
    data, model = Digits(train_size=20, val_size=10), zoo.ResNet(pretrained=local, num_classes=10, image_size=16)
    trainer(max_epochs=1).fit(model, data)
    assert (data.codec.size, data.codec.mean) == (16, (0.485, 0.456, 0.406))
    assert zoo.MLP.for_data(data).codec.channels == 1


def test_a_tuned_run_needs_the_pretrained_weights_no_more(zoo_command, local):
    zoo_command(f"{TUNE} --data.batch_size 4 --trainer.max_epochs 2 --run_dir run")
    shutil.rmtree("w")
    zoo_command("fit --ckpt_path run/checkpoints/last.ckpt --trainer.max_epochs 3")
    zoo_command("test --ckpt_path run/checkpoints/best.ckpt")
    assert summary("run")["test/accuracy"] == 1
    for load in (zoo.load, zoo.ResNet.load_from_checkpoint):
        assert load("run/checkpoints/best.ckpt").predict(["photos/red/0.png", "photos/green/0.png"]) == ["red", "green"]


def test_two_processes_freeze_and_thaw(local):
    succeed(f"-m zoo {TUNE} --trainer.max_epochs 4 --trainer.devices 2 --trainer.accelerator cpu --run_dir run")
    assert not backbone(weights("run"))[0].equal(published()[0])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model.depth 50", "have depth 18, not 50"),
        ("--model.width 0.5", "need width 1"),
        ("--model.shortcuts false", "does not have the pretrained layers"),
        ("--model.pretrained absent.pth", "no weights at absent.pth"),
        ("--model.pretrained photos/red/0.png", "damaged"),
        ("--model.pretrained torchvision:resnet19", "Did you mean resnet18"),
        ("--model ViT", "do not fit ViT"),
        ("--model.pretrained null --model.freeze true", "Only a pretrained backbone"),
    ],
)
def test_weights_that_do_not_fit_are_refused(zoo_command, local, flags, cause):
    assert cause in zoo_command.refuses(f"{TUNE} {flags}")


def test_a_config_beside_a_file_gives_its_preprocessing(local):
    cfg = {"input_size": [3, 48, 48], "crop_pct": 0.5, "interpolation": "bicubic", "mean": [0.5] * 3, "std": [0.25] * 3}
    Path("w/config.json").write_text(json.dumps({"pretrained_cfg": cfg}))
    codec = zoo.ResNet.for_data(ImageFolder("photos"), pretrained=local).codec
    assert (*codec.framing, codec.std) == (48, 0.5, "bicubic", (0.25,) * 3)
