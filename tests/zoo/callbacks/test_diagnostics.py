import copy

import pytest
import torch
import torch.nn.functional as F
from torch.func import functional_call
from torch.utils.data import DataLoader

import zoo
from datamodules import Digits, UserError
from support import trainer
from user_code import Manual, Plain, PlainData, digits
from zoo.callbacks import SWAP, GradientNorm, HessianSpectrum, LossLine, Memory, Sharpness, hessian_spectrum


def fit(callback, model=None, **options):
    """Full-batch descent, so that the loss is one known function."""
    model = model or Plain(lr=0.5)
    fitted = trainer(callbacks=[callback], **{"max_epochs": 5} | options)
    fitted.fit(model, DataLoader(digits(), 200), DataLoader(digits(200, 300), 100))
    return model, fitted


def loss_of(model, data=None):
    x, y = (data or digits()).tensors
    return F.cross_entropy(model(x), y)


def quadratic(curvatures, **options):
    rotation = torch.linalg.qr(torch.randn(len(curvatures), len(curvatures), dtype=torch.float64)).Q
    w = torch.zeros(len(curvatures), dtype=torch.float64, requires_grad=True)
    return hessian_spectrum(
        lambda: (torch.tensor(curvatures) * (rotation @ w) ** 2).sum() / 2, [w], **options
    ), rotation


@pytest.mark.parametrize("exact_up_to", [0, 1000])
@pytest.mark.parametrize(
    ("curvatures", "verdict"),
    [
        ([1.0, 2, 3], "minimum"),
        ([-3.0, -2, -1], "maximum"),
        ([-1.0, 0, 2], "saddle"),
        ([-1e-9, 1, 2], "inconclusive"),
        ([0.0, 0, 0], "inconclusive"),
    ],
)
def test_the_kind_of_a_critical_point(curvatures, verdict, exact_up_to):
    spectrum, _ = quadratic(curvatures, exact_up_to=exact_up_to)
    assert spectrum.verdict == verdict
    assert spectrum.eigenvalues[[0, -1]].tolist() == pytest.approx([curvatures[0], curvatures[-1]], abs=1e-6)
    assert (spectrum.escape_direction is not None) == (verdict in ("saddle", "maximum"))


def test_lanczos_finds_the_extremes_the_share_and_the_escape_direction():
    spectrum, rotation = quadratic(
        [-5.0, *torch.linspace(-2, -1, 149).tolist(), *torch.linspace(1, 3, 349).tolist(), 9.0], exact_up_to=0
    )
    assert not spectrum.exact
    assert spectrum.eigenvalues[[0, -1]].tolist() == pytest.approx([-5, 9])
    assert spectrum.positive_share == pytest.approx(0.7, abs=0.06)
    assert abs(spectrum.escape_direction @ rotation[0]) == pytest.approx(1)


def test_a_networks_spectrum_equals_torchs_hessian():
    callback = HessianSpectrum(exact_up_to=2000)
    model, _ = fit(callback)
    shapes = {name: p.shape for name, p in model.named_parameters()}

    def loss(vector):
        parts = vector.split([shape.numel() for shape in shapes.values()])
        weights = {name: part.view(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}
        return loss_of(lambda x: functional_call(model, weights, x))

    hessian = torch.autograd.functional.hessian(loss, torch.nn.utils.parameters_to_vector(model.parameters()))
    torch.testing.assert_close(
        callback.spectrum.eigenvalues.float(), torch.linalg.eigvalsh(hessian), atol=1e-5, rtol=1e-4
    )
    escape = dict(callback.history[-1]["escape"])
    assert callback.results()["verdict"] == "saddle"
    assert min(loss for distance, loss in escape.items() if distance > 0) < escape[0]


def test_gradient_norms_overall_and_by_layer():
    callback, model = GradientNorm(), Plain(lr=0.5)
    twin = copy.deepcopy(model)
    fit(callback, model)
    (loss := loss_of(twin)).backward()
    layers = {
        name: torch.cat([p.grad.flatten() for p in getattr(twin, name).parameters()]).norm().item()
        for name in ("first", "last")
    }
    assert callback.history[0]["layers"] == pytest.approx(layers)
    assert [callback.history[0][key] for key in ("norm", "loss")] == pytest.approx(
        [torch.tensor([*layers.values()]).norm().item(), loss.item()]
    )


class Bowl(Plain):
    def training_step(self, batch, batch_idx):
        return 1 + self.last.bias.square().sum()


@pytest.mark.parametrize(
    ("kind", "lr", "verdict"),
    [(Bowl, 0.3, "near a critical point"), (Bowl, 1.0, "plateau"), (Plain, 0.5, "still descending")],
)
def test_a_flat_loss_with_a_large_gradient_is_no_critical_point(kind, lr, verdict):
    callback = GradientNorm(every_n_steps=1)
    fit(
        callback, kind(lr=lr), max_epochs=24, limit_val_batches=0
    )  # at a rate of 1 the bowl's walls are crossed for ever
    assert callback.results()["verdict"] == verdict


def test_sharpness_of_a_bowl_is_the_rise_to_the_boxs_corner():
    callback = Sharpness(radius=0.1)
    model, _ = fit(callback, Bowl(lr=0))
    b = model.last.bias.detach().abs()
    low, high = 1 + b.square().sum(), 1 + (b + 0.1 * (b + 1)).square().sum()
    assert callback.results()["value"] == pytest.approx(float(100 * (high - low) / (1 + low)), rel=1e-4)


def test_the_line_passes_through_both_solutions():
    other, fitted = fit(GradientNorm())
    fitted.save_checkpoint("other.ckpt", weights_only=False)
    callback = LossLine("other.ckpt", points=4)
    model, _ = fit(callback)
    losses = callback.history[-1]["losses"]
    for split, data in (("training", digits()), ("validation", digits(200, 300))):
        assert losses[split][1:3] == pytest.approx([loss_of(other, data).item(), loss_of(model, data).item()])
    with pytest.raises(UserError, match="another network"):
        fit(LossLine("other.ckpt"), Plain(norm=True))


def test_memory_by_layer_follows_from_the_shapes_and_matches_the_peak():
    data, callback = Digits(batch_size=500), Memory()
    trainer(callbacks=[callback], max_steps=2).fit(zoo.MLP.for_data(data, hidden=[100], optimizer="momentum"), data)
    (row,) = callback.history
    weights = 4 * (64 * 100 + 100)
    assert row["layers"]["net.features.1"] == [weights, weights, weights, 4 * 500 * 64]  # its input
    assert row["layers"]["net.features.2"] == [0, 0, 0, 4 * 500 * 100]  # the ReLU's output
    assert (
        row["predicted_bytes"] <= row["measured_bytes"] <= row["predicted_bytes"] + 2 * 4 * 500 * 100
    )  # two gradients in flight


def test_swap_averages_independent_copies_and_recomputes_batchnorm(monkeypatch):
    copies, refine = [], SWAP._refined
    monkeypatch.setattr(SWAP, "_refined", lambda *args: copies.append(refine(*args)) or copies[-1])
    model, fitted = fit(SWAP(copies=3, epochs=5, batch_size=50), Plain(lr=0.2, norm=True), max_epochs=2)
    assert len(copies) == 3
    assert not copies[0].equal(copies[1])
    torch.testing.assert_close(torch.nn.utils.parameters_to_vector(model.parameters()), sum(copies) / 3)
    torch.testing.assert_close(model.norm.running_mean, model.first(digits().tensors[0]).mean(0), atol=0.08, rtol=0)
    assert fitted.callback_metrics["val_loss"] == pytest.approx(loss_of(model.eval(), digits(200, 300)).item())
    _, without = fit(GradientNorm(), Plain(lr=0.2, norm=True), max_epochs=2)
    assert fitted.callback_metrics["val_loss"] < without.callback_metrics["val_loss"] - 0.3


@pytest.mark.parametrize("callback", [HessianSpectrum, Sharpness, LossLine, Memory, SWAP])
def test_a_module_that_cannot_be_probed_is_refused(callback):
    with pytest.raises(UserError, match="manual optimisation"):
        trainer(callbacks=[callback()], max_epochs=1).fit(Manual(), PlainData())
