import copy
import math
from pathlib import Path

import lightning as L
import pytest
import torch
import torchvision
from torch import nn
from torch.utils.data import DataLoader

import zoo
from datamodules import (
    CoNLLU,
    Digits,
    GoGames,
    GraphFiles,
    LabelledText,
    NoisySine,
    ParallelText,
    SyntheticRegression,
    TextFile,
)
from support import (
    CUDA,
    assert_same,
    copy_weights,
    random_game,
    save_graph,
    save_labelled,
    save_pairs,
    save_text,
    save_treebank,
    trainer,
)
from zoo.models import models
from zoo.tasks import VisionModel

SMALL = {"ResNet": {"depth": 20}}
NARROW = {
    "AlphaGoPolicy": {"depth": 3, "width": 0.1},
    "ResNet": {"width": 0.125},
    "LeNet": {"activation": "relu"},
}
NARROW |= {name: {"width": 0.05, "dropout": 0} for name in ("InceptionV3", "InceptionV4", "InceptionResNetV2")}
NARROW |= {name: {"dropout": 0} for name in ("AlexNet", "GoogLeNet", "NiN", "VGG")}
NARROW |= {name: {"hidden": 64, "lr": 0.02} for name in ("RNN", "GRU", "LSTM", "LSTMN")}
NARROW |= {name: {"embedding": 32, "hidden": 32, "label_smoothing": 0} for name in ("Seq2Seq", "Bahdanau")}
NARROW |= {name: {"width": 32, "layers": 2, "label_smoothing": 0} for name in ("Transformer", "TransformerLM")}
NARROW |= {"BERT": {"width": 32, "lr": 0.01, "next_sentence": True}, "BiRNNTagger": {"characters": True}}
NARROW |= {"GAT": {"dropout": 0}, "SelfAttentionTagger": {"positions": "floater", "attention": "linear"}}
IMAGE_MODELS = [name for name, model in models().items() if issubclass(model, zoo.ImageClassifier)]


def build(name, data):
    return getattr(zoo, name).for_data(data, **SMALL.get(name, {}))


def parameters(model):
    return sum(parameter.numel() for parameter in model.parameters())


class UntilFitted(L.Callback):
    """Stops once the batch is fitted, and notes which parameters have had a gradient other than zero."""

    def __init__(self):
        self.reached, self.loss = set(), math.inf

    def on_after_backward(self, trainer, model):
        self.reached |= {name for name, p in model.named_parameters() if name in self.reached or p.grad.any()}

    def on_train_batch_end(self, trainer, model, outputs, *_):
        self.loss = outputs["loss"].item()
        trainer.should_stop = self.loss < 0.2


class SameMasks(TextFile):
    def train_dataloader(self):
        return DataLoader([next(iter(super().train_dataloader()))], batch_size=None)


def one_batch(model):
    whole = {"val_size": 0, "test_size": 0}
    if issubclass(model, zoo.ImageClassifier):
        return Digits(train_size=10, val_size=0, image_size=16)
    if issubclass(model, zoo.Regressor):
        return NoisySine(samples=16, noise=0, val_size=0, test_size=0)
    if issubclass(model, zoo.LanguageModel):
        return TextFile(save_text("text.txt", 3), steps=12, batch_size=2, **whole)
    if issubclass(model, zoo.MaskedLM):
        return SameMasks(save_text("text.txt", 10), steps=12, batch_size=4, **whole)
    if issubclass(model, zoo.Translator):
        return ParallelText(save_pairs("pairs.txt", 4), **whole)
    if issubclass(model, zoo.SequenceClassifier):
        return LabelledText(save_labelled("texts.csv", 12), **whole)
    if issubclass(model, zoo.Tagger):
        return CoNLLU(save_treebank("words.conllu", 6), **whole)
    if issubclass(model, zoo.NodeClassifier):
        return GraphFiles(save_graph("graph", 12), **whole)
    Path("game.sgf").write_text(random_game(0, 12, side=4))  # within a shallow network's sight
    return GoGames("game.sgf", symmetries=False, **whole)


@pytest.mark.parametrize("accelerator", ["cpu", CUDA])
@pytest.mark.parametrize("name", [name for name, model in models().items() if not model.fixed])
def test_it_overfits_a_batch_with_every_parameter_and_its_checkpoint_round_trips(name, accelerator):
    data = SyntheticRegression(samples=16, val_size=0) if name == "LinearRegression" else one_batch(models()[name])
    model = getattr(zoo, name).for_data(data, schedule="constant", warmup=0, **NARROW.get(name, {}))
    device = {"accelerator": accelerator, "devices": 1, "precision": "32" if accelerator == "cpu" else "bf16-mixed"}
    fitted = trainer(max_epochs=300, callbacks=[watch := UntilFitted()], **device)
    fitted.fit(model, data)
    assert watch.loss < 0.2
    assert watch.reached == {name for name, _ in model.named_parameters()}
    fitted.save_checkpoint("model.ckpt", weights_only=True)
    batch = next(iter(data.train_dataloader()))
    x = batch[2:] if isinstance(model, zoo.NodeClassifier) else batch[: 1 + isinstance(model, zoo.Translator)]
    for loaded in (zoo.load("model.ckpt"), type(model).load_from_checkpoint("model.ckpt").eval()):
        assert loaded.codec == data.codec
        torch.testing.assert_close(loaded(*x), model.eval()(*x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["SoftmaxRegression", "MLP", "LeNet", "ConvNet", "ResNet"])
def test_defaults_learn_the_digits(name):
    data = Digits()
    model = build(name, data)
    fitted = trainer(max_epochs=3 if name == "ResNet" else model.default_epochs)
    fitted.fit(model, data)
    assert fitted.callback_metrics["val/accuracy"] > 0.85


@pytest.mark.parametrize("name", IMAGE_MODELS)
def test_any_image_size_fits(name):
    for channels, size in [(1, 4), (1, 15), (3, 33), (3, 65), (3, 75)]:
        narrow = {"width": 0.1} if issubclass(models()[name], VisionModel) else {}
        model = getattr(zoo, name)(num_classes=7, in_channels=channels, image_size=size, **narrow)
        assert model.net(torch.randn(3, channels, size, size)).shape == (3, 7)


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("SoftmaxRegression", {}, 7_850),
        ("MLP", {"hidden": [256]}, 203_530),
        ("LeNet", {}, 61_706),
        ("LeNet", {"batch_norm": True}, 61_706 + 2 * (6 + 16 + 120 + 84)),
        ("ResNet", {"depth": 18}, 11_689_512),
        ("ResNet", {"depth": 34}, 21_797_672),
        ("ResNet", {"depth": 50}, 25_557_032),
        ("ResNet", {"depth": 20, "num_classes": 10}, 269_722),
        ("ResNet", {"depth": 20, "num_classes": 10, "shortcuts": False}, 269_722),
        ("ResNet", {"depth": 110, "num_classes": 10}, 1_727_962),
    ],
)
def test_parameter_counts(name, options, count):
    with torch.device("meta"):
        assert parameters(getattr(zoo, name)(**options)) == count


@pytest.mark.parametrize("depth", [18, 34, 50])
def test_resnet_gives_torchvisions_logits(depth):
    reference, ours = getattr(torchvision.models, f"resnet{depth}")(), zoo.ResNet(depth).net
    x = torch.randn(3, 3, 72, 72)
    reference(x)  # moves the running statistics off their start
    copy_weights(copy.deepcopy(reference), ours)
    for training in (False, True):
        torch.testing.assert_close(ours.train(training)(x), reference.train(training)(x), atol=1e-4, rtol=1e-4)


def test_lenet_is_the_textbooks():
    reference = nn.Sequential(
        *(
            nn.Conv2d(1, 6, 5, padding=2),
            nn.Sigmoid(),
            nn.AvgPool2d(2),
            nn.Conv2d(6, 16, 5),
            nn.Sigmoid(),
            nn.AvgPool2d(2),
        ),
        *(nn.Flatten(), nn.Linear(400, 120), nn.Sigmoid(), nn.Linear(120, 84), nn.Sigmoid(), nn.Linear(84, 10)),
    )
    ours, x = zoo.LeNet().net, torch.randn(4, 1, 28, 28)
    copy_weights(ours, reference)
    torch.testing.assert_close(ours(x), reference(x))


def test_a_convnet_stage_is_convolution_batchnorm_relu_pooling():
    reference = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2))
    reference.extend([nn.Flatten(), nn.Linear(4 * 14 * 14, 10)])
    ours, x = zoo.ConvNet(widths=[4], hidden=[]).net, torch.randn(4, 1, 28, 28)
    copy_weights(ours, reference)
    torch.testing.assert_close(ours(x), reference(x))


def test_a_convnet_without_pooling_takes_any_size():
    net = zoo.ConvNet(pooling="none").net
    assert not any(isinstance(module, nn.MaxPool2d | nn.AvgPool2d) for module in net.modules())
    assert [net(torch.randn(2, 1, *size)).shape for size in ((28, 28), (50, 37))] == [(2, 10)] * 2


def test_only_shortcuts_carry_the_input_past_a_dead_block():
    x = torch.randn(2, 3, 8, 8)
    for shortcuts in (True, False):
        net = zoo.ResNet(20, shortcuts=shortcuts, image_size=8).net.eval()
        for parameter in net.features[4].parameters():
            nn.init.zeros_(parameter)
        assert net(x)[0].equal(net(x)[1]) != shortcuts


def test_zero_gamma_starts_each_block_as_the_identity():
    x = torch.rand(2, 16, 8, 8)
    assert_same(zoo.ResNet(20, zero_gamma=True).net.features[3](x), x)


@pytest.mark.parametrize(
    ("name", "floor"), [("SoftmaxRegression", 0.78), ("MLP", 0.8), ("LeNet", 0.65), ("ConvNet", 0.82)]
)
def test_defaults_learn_real_fashion_mnist(real, name, floor):
    data = real("FashionMNIST", train_size=8000, val_size=1000, batch_size=64)
    fitted = trainer(max_epochs=1 if name == "ConvNet" else 3)
    fitted.fit(build(name, data), data)
    assert fitted.callback_metrics["val/accuracy"] > floor


def test_resnet_learns_real_cifar10(real):
    data = real("CIFAR10", train_size=5000, val_size=500, batch_size=32, image_size=16, flip=True)
    fitted = trainer(max_epochs=1)
    fitted.fit(build("ResNet", data), data)
    assert fitted.callback_metrics["val/accuracy"] > 0.28
