import copy

import pytest
import torch
import torch.nn.functional as F
import torchvision
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader

import zoo
from datamodules import Digits, UserError
from support import assert_same, summary, trainer
from user_code import Plain, PlainData, digits
from zoo.callbacks import BatchNormAblation, apply_batchnorm
from zoo.layers import GhostBatchNorm
from zoo.layers.batchnorm_edit import MODES, batchnorms


def order_of_calls(net, x):
    calls = []
    for layer in net.modules():
        if not list(layer.children()) and not isinstance(layer, nn.Identity | nn.Flatten):
            layer.register_forward_hook(lambda layer, *_: calls.append(type(layer).__name__))
    net(x)
    return " ".join(calls)


def small(norm):
    layers = [
        nn.Conv2d(1, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(36, 8),
        nn.BatchNorm1d(8),
    ]
    return nn.Sequential(*(layer for layer in layers if norm or "Norm" not in str(layer)), nn.Tanh(), nn.Linear(8, 2))


@pytest.mark.parametrize("norm", [True, False])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("none", "Conv2d ReLU MaxPool2d Linear Tanh Linear"),
        ("before", "Conv2d BatchNorm2d ReLU MaxPool2d Linear BatchNorm1d Tanh Linear"),
        ("after", "Conv2d ReLU BatchNorm2d MaxPool2d Linear Tanh BatchNorm1d Linear"),
        ("ghost", "Conv2d GhostBatchNorm ReLU MaxPool2d Linear GhostBatchNorm Tanh Linear"),
        ("group", "Conv2d GroupNorm ReLU MaxPool2d Linear GroupNorm Tanh Linear"),
    ],
)
def test_each_mode_gives_its_order_of_layers(norm, mode, expected):
    net, state = small(norm), torch.get_rng_state()
    apply_batchnorm(net, mode)
    assert_same(state, torch.get_rng_state())
    assert order_of_calls(net, torch.randn(4, 1, 8, 8)) == expected


def test_moving_it_back_restores_the_function():
    net, x = small(True), torch.randn(4, 1, 8, 8)
    before = net(x)
    assert [apply_batchnorm(net, mode) for mode in ("after", "before")] == [2, 2]
    assert_same(net(x), before)


class Functional(nn.Module):
    def __init__(self, pool):
        super().__init__()
        self.last, self.first, self.pool = nn.Linear(4, 2), nn.Linear(3, 4), pool

    def forward(self, x):
        return self.last(self.pool(F.relu(self.first(x))))


@pytest.mark.parametrize("mode", ["before", "after"])
def test_it_follows_the_data_through_functional_activations(mode):
    net, x = Functional(lambda x: x), torch.randn(8, 3)
    first, last, norm = net.first, net.last, nn.BatchNorm1d(4)
    apply_batchnorm(net, mode)
    assert_same(net(x), last(F.relu(norm(first(x))) if mode == "before" else norm(F.relu(first(x)))))


def test_it_moves_within_torchvisions_resnet():
    net = torchvision.models.resnet18()
    assert apply_batchnorm(net, "after") == 9  # the stem, and the middle of eight blocks
    assert len(batchnorms(net)) == 20
    assert order_of_calls(net, torch.randn(2, 3, 32, 32)).startswith(
        "Conv2d ReLU BatchNorm2d MaxPool2d Conv2d ReLU BatchNorm2d Conv2d"
    )


def test_layer_mode_is_layernorm():
    net, x = nn.Sequential(nn.BatchNorm1d(6)), torch.randn(3, 6)
    apply_batchnorm(net, "layer")
    torch.testing.assert_close(net(x), nn.LayerNorm(6)(x))


def test_ghost_batches_are_normalised_apart():
    ghost, plain, x = GhostBatchNorm(3), nn.BatchNorm2d(3), torch.randn(9, 3, 2, 2)
    ghost.ghost_size = 4
    assert_same(ghost(x), torch.cat([plain(x[:5]), plain(x[5:])]))
    assert_same(ghost.state_dict(), plain.state_dict())
    assert_same(ghost.eval()(x), plain.eval()(x))


def test_frozen_batchnorm_never_changes():
    model = Plain(norm=True)
    model(digits().tensors[0])
    before = copy.deepcopy(model.norm)
    trainer(callbacks=[BatchNormAblation("frozen")], max_epochs=1).fit(model, PlainData())
    assert_same(model.norm.state_dict(), before.state_dict())
    x = torch.randn(4, 16)
    assert_same(model.norm.train()(x), before.eval()(x))


def test_a_foreign_module_trains_its_new_parameters_and_loads_after_the_same_change():
    model, fitted = Plain(), trainer(callbacks=[BatchNormAblation("after")], max_epochs=1)
    fitted.fit(model, PlainData())
    fitted.test(model, PlainData(), verbose=False)
    (norm,) = batchnorms(model).values()
    assert (norm.weight != 1).all()
    fitted.save_checkpoint("arm.ckpt", weights_only=False)
    fresh = Plain()
    apply_batchnorm(fresh, "after")
    fresh.load_state_dict(torch.load("arm.ckpt")["state_dict"])
    assert_same(fresh.state_dict(), model.state_dict())


@pytest.mark.parametrize("mode", MODES)
def test_a_zoo_checkpoint_loads_tests_and_predicts_without_the_callback(zoo_command, mode):
    data = Digits(batch_size=64)
    model, fitted = zoo.ConvNet.for_data(data, widths=[8]), trainer(callbacks=[BatchNormAblation(mode)], max_epochs=2)
    fitted.fit(model, data)
    fitted.save_checkpoint("arm.ckpt", weights_only=False)
    (scores,) = fitted.test(model, data, verbose=False)
    assert scores["test/accuracy"] > 0.7
    zoo_command("test --ckpt_path arm.ckpt --data Digits --run_dir scores")
    assert summary("scores")["test/loss"] == pytest.approx(scores["test/loss"], rel=1e-4)
    pictures = [Image.fromarray(pixels[..., 0].numpy()) for pixels in data.read("test").pixels[:20]]
    for loaded in (zoo.load("arm.ckpt"), zoo.ConvNet.load_from_checkpoint("arm.ckpt")):
        assert loaded.predict(pictures) == model.predict(pictures)


def test_it_records_activations_and_the_gap():
    sample = digits(0, 1)
    model, ablation = Plain(lr=0, norm=True), BatchNormAblation("keep", every_n_epochs=1)
    data = DataLoader(torch.utils.data.ConcatDataset([sample] * 200), 4)
    trainer(callbacks=[ablation], max_epochs=4, limit_val_batches=0).fit(model, data)
    x = sample.tensors[0].repeat(4, 1)
    first = ablation.history[0]
    assert first["layers"][0] == pytest.approx([x.mean().item(), x.std().item(), (x == 0).float().mean().item()])
    assert first["gap"] == pytest.approx(torch.hypot(model.first(x)[0], torch.ones(16)).mean().item(), rel=1e-4)
    assert ablation.column("step") == [0, 50, 100, 150, 200]
    assert ablation.history[-1]["gap"] < 0.02, "the running statistics have caught up"


@pytest.mark.parametrize(
    ("mode", "model", "words"),
    [
        ("none", Plain(), "has no BatchNorm as it is"),
        ("frozen", Plain(), "no BatchNorm to freeze"),
        ("before", Plain(norm=True), "changes nothing"),
        ("ghost", Plain(norm=True), "no two ghost batches"),
        ("before", zoo.SoftmaxRegression(image_size=8), "has no place"),
    ],
)
def test_where_it_cannot_take_effect_it_stops(mode, model, words):
    with pytest.raises(UserError, match=words):
        trainer(callbacks=[BatchNormAblation(mode)], max_epochs=1).fit(model, PlainData())


def test_after_an_activation_that_cannot_be_reached_it_stops():
    with pytest.raises(UserError, match="cannot follow the activation of first"):
        apply_batchnorm(Functional(lambda x: 2 * x), "after")
