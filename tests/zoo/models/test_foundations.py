"""The first models of the courses, against their closed forms and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import decomposition, linear_model, neural_network

import zoo
from datamodules import XOR, Digits, NoisySine, Polynomial, SyntheticRegression, Table
from support import CUDA, summary, trainer
from zoo.models.basic.perceptron import wrong_in_turn

WHOLE = {"batch_size": 1000, "val_size": 0, "test_size": 0}


def fit(model, data, steps=400, **options):
    built = model.for_data(data, **options)
    trainer(max_steps=steps, max_epochs=-1).fit(built, data)
    return built


def arrays(data, split="train"):
    x, y = data.gatherer(split)(torch.arange(data.size(split)), None)
    return x.flatten(1).double().numpy(), y.numpy()


def test_linear_regression_finds_the_textbooks_weights_in_their_own_units():
    model = fit(zoo.LinearRegression, SyntheticRegression(**WHOLE), lr=0.1)
    origin, first, second = model.predict([{"x1": 0, "x2": 0}, {"x1": 1, "x2": 0}, {"x1": 0, "x2": 1}])
    assert [first - origin, second - origin, origin] == pytest.approx([2, -3.4, 4.2], abs=0.002)


@pytest.mark.parametrize("decay", [0, 0.5])
def test_linear_regression_equals_least_squares_and_ridge(decay):
    data = Polynomial(samples=200, noise=1, **WHOLE)
    model = fit(zoo.LinearRegression, data, optimizer="adam", lr=0.1, weight_decay=decay)
    x, y = arrays(data)
    reference = linear_model.Ridge(alpha=decay * len(x) / 2).fit(x, y)
    np.testing.assert_allclose(model(torch.tensor(x).float()).detach(), reference.predict(x), atol=1e-3)


def test_l1_equals_median_regression_and_huber_has_its_stationary_point():
    data = SyntheticRegression(samples=200, noise=0.5, outliers=0.1, **WHOLE)
    l1, huber = (fit(zoo.LinearRegression, data, loss=loss, delta=0.2, lr=0.05) for loss in ("l1", "huber"))
    x, y = arrays(data)
    said = [model(torch.tensor(x).float()).detach().numpy() for model in (l1, huber)]
    np.testing.assert_allclose(said[0], linear_model.QuantileRegressor(alpha=0).fit(x, y).predict(x), atol=0.01)
    np.testing.assert_allclose(np.clip(said[1] - y, -0.2, 0.2) @ np.c_[x, np.ones(200)] / 200, 0, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_mlp_regressor_takes_scikit_learns_steps():
    data = NoisySine(**WHOLE)
    options = {"optimizer": "sgd", "lr": 0.01, "schedule": "constant", "warmup": 0, "hidden": [8]}
    model = zoo.MLPRegressor.for_data(data, **options)
    x, y = arrays(data)
    rate = {"learning_rate_init": 0.02, "momentum": 0, "alpha": 0}  # its loss is half of ours
    reference = neural_network.MLPRegressor(hidden_layer_sizes=[8], solver="sgd", **rate).partial_fit(x, y)
    start = [each.detach().double().numpy().copy() for each in model.parameters()]
    reference.coefs_, reference.intercepts_ = [each.T for each in start[::2]], start[1::2]
    for _ in range(20):
        reference.partial_fit(x, y)
    trainer(max_epochs=20).fit(model, data)
    np.testing.assert_allclose(model(torch.tensor(x).float()).detach(), reference.predict(x), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_equals_scikit_learns(classes):
    rng = np.random.default_rng(0)
    label = rng.integers(classes, size=300)
    pd.DataFrame({"a": rng.normal(label), "b": rng.normal(label % 2), "label": label}).to_csv("t.csv", index=False)
    data = Table("t.csv", "label", **WHOLE)
    model = fit(zoo.LogisticRegression, data, lr=0.3)
    x, y = arrays(data)
    reference = linear_model.LogisticRegression(C=np.inf, tol=1e-8).fit(x, y)
    np.testing.assert_allclose(
        model(torch.tensor(x).float()).softmax(1).detach(), reference.predict_proba(x), atol=1e-3
    )


@pytest.mark.parametrize("data", [XOR(samples=100, batch_size=16, val_size=0), Digits(train_size=200, val_size=0)])
def test_the_perceptron_equals_scikit_learns_sample_for_sample(data):
    model = zoo.Perceptron.for_data(data)
    batches = list(data.train_dataloader())
    trainer(max_epochs=2).fit(model, torch.utils.data.DataLoader(batches, batch_size=None))
    x, y = (torch.cat(each) for each in zip(*batches, strict=True))
    reference = linear_model.Perceptron(max_iter=2, tol=None, shuffle=False).fit(x.flatten(1).double(), y)
    np.testing.assert_allclose(model.net.head.weight.detach(), reference.coef_, atol=1e-3)


def test_a_sample_is_judged_by_the_weights_that_those_before_it_have_left():
    x, y = torch.ones(3, 1), torch.tensor([[1.0], [1.0], [-1.0]])
    assert wrong_in_turn(x, y, torch.zeros(3, 1), lr=1).tolist() == [[True], [False], [True]]


@pytest.mark.parametrize("accelerator", ["cpu", CUDA])
def test_pca_equals_scikit_learns_after_one_pass(zoo_command, visit, accelerator):
    zoo_command(f"fit --model PCA --model.components 5 --data Digits --trainer.accelerator {accelerator} --run_dir run")
    assert summary("run")["train/samples"] == Digits().size("train")
    x, _ = arrays(Digits())
    reference = decomposition.PCA(5, svd_solver="full").fit(x)
    path = "run/checkpoints/best.ckpt"
    for model in (zoo.load(path), zoo.PCA.load_from_checkpoint(path, map_location="cpu")):
        coordinates = model.transform(torch.tensor(x).float())
        np.testing.assert_allclose(coordinates, reference.transform(x), atol=1e-3)
        back = reference.inverse_transform(reference.transform(x))
        np.testing.assert_allclose(model.inverse_transform(coordinates), back, atol=1e-3)
        np.testing.assert_allclose(model.explained_variance, reference.explained_variance_, rtol=1e-4)
        np.testing.assert_allclose(model.explained_variance_ratio, reference.explained_variance_ratio_, rtol=1e-4)
    assert "component" in visit("run/report.html").inner_text("body").lower()


@pytest.mark.parametrize("kernel", ["average", "fixed", "learned"])
def test_nadaraya_watson_equals_its_formula(kernel):
    data = NoisySine(standardise=False, **WHOLE)
    model = fit(zoo.NadarayaWatson, data, steps=30, kernel=kernel)
    w, rows, queries = model.net.w.item(), data.rows("train"), np.linspace(0, 5, 9)
    assert w > 1.5 if kernel == "learned" else w == (kernel == "fixed")
    weights = np.exp(-((w * (queries[:, None] - rows["x1"].to_numpy())) ** 2) / 2)
    expected = weights @ rows["y"].to_numpy() / weights.sum(1)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"x1": queries})), expected, atol=1e-4)


def test_in_learning_its_width_no_row_attends_to_itself():
    net = fit(zoo.NadarayaWatson, NoisySine(**WHOLE), steps=1).net
    weights = net.weights(net.keys, net.values)
    assert not weights.diagonal().any()
    torch.testing.assert_close(weights.sum(1), torch.ones(50))


@pytest.mark.parametrize("accelerator", ["cpu", CUDA])
@pytest.mark.parametrize("model", ["Perceptron", "LogisticRegression", "NadarayaWatson", "LinearRegression"])
def test_a_checkpoint_scores_as_the_run_did(zoo_command, model, accelerator):
    flags = f"--model {model} --data XOR --data.samples 100 --trainer.max_epochs 1 --trainer.accelerator {accelerator}"
    zoo_command(f"fit {flags} --run_dir run")
    loaded = zoo.load("run/checkpoints/best.ckpt")
    (scores,) = trainer().validate(loaded, XOR(samples=100), verbose=False)
    assert scores["val/loss"] == pytest.approx(summary("run")["val/loss"], rel=0.02)


@pytest.mark.parametrize("shape", [(8, 3), (4, 3, 5, 5)])
def test_written_out_batchnorm_equals_torchs(shape):
    ours, theirs = zoo.layers.WrittenOutBatchNorm(3), (torch.nn.BatchNorm1d, torch.nn.BatchNorm2d)[len(shape) > 2](3)
    for training in (True, True, False):
        x, above = torch.randn(shape, requires_grad=True), torch.randn(shape)
        outputs = [layer.train(training)(3 * x + 1) for layer in (ours, theirs)]
        torch.testing.assert_close(*outputs)
        torch.testing.assert_close(*(torch.autograd.grad(each, x, above) for each in outputs))
