import pytest
import timm
import torch
import torch.nn.functional as F
import torchvision
from torch import nn

import zoo
from support import assert_same, copy_weights
from zoo.layers import LocalResponseNorm, MultiHeadAttention, SpatialTransformer


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("AlexNet", {}, 60_965_224),
        ("AlexNet", {"variant": "textbook"}, 62_378_344),
        ("AlexNet", {"variant": "torchvision"}, 61_100_840),
        ("VGG", {}, 132_863_336),
        ("VGG", {"batch_norm": True}, 132_868_840),
        ("VGG", {"depth": 13}, 133_047_848),
        ("VGG", {"depth": 16}, 138_357_544),
        ("VGG", {"depth": 16, "batch_norm": True}, 138_365_992),
        ("VGG", {"depth": 19}, 143_667_240),
        ("NiN", {}, 7_595_176),
        ("NiN", {"image_size": 32, "num_classes": 10, "width": 1}, 966_986),
        ("GoogLeNet", {}, 6_998_552),
        ("GoogLeNet", {"num_classes": 10, "in_channels": 1}, 5_977_530),
        ("GoogLeNet", {"variant": "torchvision"}, 6_624_904),
        ("GoogLeNet", {"variant": "torchvision", "auxiliary": True}, 13_004_888),
        ("InceptionV2", {}, 11_285_224),
        ("InceptionV3", {}, 23_834_568),
        ("InceptionV3", {"auxiliary": True}, 27_161_264),
        ("InceptionV4", {}, 42_679_816),
        ("InceptionResNetV2", {}, 55_843_464),
        ("ViT", {}, 86_567_656),
        ("ViT", {"size": "tiny"}, 5_717_416),
        ("FoodCNN", {}, 12_833_803),
        ("AlphaGoPolicy", {}, 3_882_793),
    ],
)
def test_parameter_counts(name, options, count):
    with torch.device("meta"):
        assert sum(parameter.numel() for parameter in getattr(zoo, name)(**options).parameters()) == count


def shaken(net, x):
    """Statistics and biases off their start, so that logits depend on every one of them."""
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
        if getattr(module, "bias", None) is not None:
            nn.init.normal_(module.bias, std=0.1)
    with torch.no_grad():
        net(x)
    return net.eval()


def torchvisions(name, **options):
    return lambda: torchvision.models.get_model(name, **options)


BARE = {"aux_logits": False, "init_weights": False}


@pytest.mark.parametrize(
    ("name", "options", "reference"),
    [
        ("AlexNet", {"variant": "torchvision", "image_size": 100}, torchvisions("alexnet")),
        ("VGG", {"image_size": 65}, torchvisions("vgg11")),
        ("VGG", {"depth": 19, "batch_norm": True, "image_size": 65}, torchvisions("vgg19_bn")),
        ("GoogLeNet", {"variant": "torchvision", "image_size": 100}, torchvisions("googlenet", **BARE)),
        ("InceptionV3", {"image_size": 139}, torchvisions("inception_v3", **BARE)),
        ("InceptionV4", {"image_size": 139}, lambda: timm.create_model("inception_v4")),
        ("InceptionResNetV2", {"image_size": 139}, lambda: timm.create_model("inception_resnet_v2")),
        ("ViT", {"size": "tiny", "image_size": 96}, lambda: timm.create_model("vit_tiny_patch16_224", img_size=96)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@torch.no_grad()
def test_the_same_weights_give_the_references_logits(name, options, reference):
    x = torch.randn(3, 3, options["image_size"], options["image_size"])
    ours = shaken(getattr(zoo, name)(**options, init="xavier").net, x)
    with torch.device("meta"):
        theirs = reference().eval()
    copy_weights(ours, theirs)
    expected = theirs(x)
    assert expected.std(0).mean() > 1e-3
    torch.testing.assert_close(ours(x), expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "twin", "side"),
    [("GoogLeNet", {"variant": "torchvision"}, "googlenet", 100), ("InceptionV3", {}, "inception_v3", 299)],
)
@torch.no_grad()
def test_auxiliary_heads_are_torchvisions(name, options, twin, side):
    x, ours = torch.randn(2, 3, side, side), getattr(zoo, name)(auxiliary=True, image_size=side, **options).net
    theirs = torchvision.models.get_model(twin, init_weights=False)
    heads = [child for key, child in theirs.named_children() if key.lower().startswith("aux")]
    copy_weights(ours.auxiliary, nn.ModuleList(heads))
    copy_weights(nn.Sequential(ours.features, ours.head), nn.ModuleList(c for c in theirs.children() if c not in heads))
    for module in (*ours.modules(), *theirs.modules()):
        if isinstance(module, nn.Dropout):
            module.eval()
    logits, *others = theirs(x)
    torch.testing.assert_close(ours(x, auxiliary=True), [logits, *reversed(others)], atol=1e-3, rtol=1e-3)


def test_auxiliary_losses_count_in_training_alone():
    model, x, y = zoo.GoogLeNet(auxiliary=True, image_size=16).eval(), torch.randn(2, 3, 16, 16), torch.arange(2)
    main, first, second = (F.cross_entropy(logits, y) for logits in model.net(x, auxiliary=True))
    torch.testing.assert_close(model.step((x, y))[1]["loss"], main + 0.3 * (first + second))
    assert_same(F.cross_entropy(model(x), y), main)


def test_foodcnn_is_the_homeworks():
    layers = []
    for before, after in ((3, 64), (64, 128), (128, 256), (256, 512), (512, 512)):
        layers += [nn.Conv2d(before, after, 3, 1, 1), nn.BatchNorm2d(after), nn.ReLU(), nn.MaxPool2d(2)]
    dense = [nn.Linear(8192, 1024), nn.ReLU(), nn.Linear(1024, 512), nn.ReLU(), nn.Linear(512, 11)]
    reference, ours, x = nn.Sequential(*layers, nn.Flatten(), *dense), zoo.FoodCNN().net, torch.randn(2, 3, 128, 128)
    copy_weights(ours, reference)
    torch.testing.assert_close(ours(x), reference(x), atol=1e-4, rtol=1e-4)


def test_nin_averages_class_maps_that_have_no_relu():
    net, x = zoo.NiN(image_size=28).net.eval(), torch.randn(2, 3, 28, 28)
    maps = F.conv2d(net.features[:-2](x), net.head.weight[:, :, None, None], net.head.bias)
    assert maps.min() < 0
    torch.testing.assert_close(net(x), maps.mean((2, 3)))


def test_local_response_normalisation_is_torchs():
    x = 50 * torch.randn(2, 9, 4, 4)
    torch.testing.assert_close(LocalResponseNorm()(x), nn.LocalResponseNorm(5, alpha=5e-4, k=2)(x))


def test_attention_is_torchs_with_its_weights():
    ours, theirs, x = MultiHeadAttention(12, 3), nn.MultiheadAttention(12, 3, batch_first=True), torch.randn(2, 5, 12)
    copy_weights(ours, theirs)
    mixed, weights = theirs(x, x, x, average_attn_weights=False)
    torch.testing.assert_close((ours(x), ours.weights(x)), (mixed, weights))
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(ours(x).float(), mixed, atol=0.02, rtol=0.02)


def test_attention_maps_share_out_the_class_tokens_attention():
    maps = zoo.ViT(image_size=30, patch_size=8).attention_maps(torch.randn(2, 3, 30, 30))
    assert maps.shape == (2, 4, 4)
    assert (maps > 0).all()
    assert ((maps.sum((1, 2)) > 0.5) & (maps.sum((1, 2)) < 1)).all()


@pytest.mark.parametrize("mixed", [False, True])
def test_spatial_transformers_start_as_the_identity(mixed):
    x = torch.randn(2, 5, 61, 61)
    with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
        torch.testing.assert_close(SpatialTransformer(5, 61, count=3)(x), x.repeat(1, 3, 1, 1), atol=1e-4, rtol=0)


def test_the_six_numbers_map_output_to_input():
    x, theta = torch.randn(2, 3, 8, 8), torch.randn(2, 2, 2, 3)
    grids = [F.affine_grid(each, [2, 3, 5, 5], align_corners=False) for each in theta.unbind(1)]
    expected = torch.cat([F.grid_sample(x, grid, align_corners=False) for grid in grids], 1)
    torch.testing.assert_close(SpatialTransformer.resample(x, theta, 5), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("place", "index"), [("input", 0), ("features", 4)])
def test_a_network_keeps_its_transformers_at_the_identity(place, index):
    model = zoo.SpatialTransformerNet(transformers=2, place=place)
    x = model.layers[:index](torch.randn(2, 1, 42, 42))
    assert_same(model.layers[index].theta(x), torch.eye(2, 3).expand(2, 2, 2, 3))
    assert model(torch.randn(2, 1, 42, 42)).shape == (2, 10)


def test_alphago_has_thirteen_layers_and_no_pooling():
    modules = list(zoo.AlphaGoPolicy().net.modules())
    assert [m.kernel_size[0] for m in modules if isinstance(m, nn.Conv2d)] == [5, *[3] * 11, 1]
    assert not any("Pool" in type(module).__name__ for module in modules)
