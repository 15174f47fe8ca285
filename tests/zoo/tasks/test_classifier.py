import lightning as L
import pytest
import torch
import torch.nn.functional as F
from lightning.pytorch.callbacks import ModelCheckpoint
from sklearn import metrics
from sklearn.utils.class_weight import compute_class_weight

import zoo
from datamodules import Digits, UserError
from datamodules.images.store import ImageStore
from support import assert_same, succeed, trainer


class Skewed(Digits):
    """Nine in ten of the zeros are gone."""

    def read(self, part):
        store = super().read(part)
        kept = (store.labels != 0) | (torch.arange(len(store.labels)) % 10 == 0)
        return ImageStore.of(store.pixels[kept].numpy(), store.labels[kept].numpy())


def test_scores_equal_scikit_learns():
    class SmallBatches(Skewed):
        eval_batch_size = 47

    data, fitted = SmallBatches(), trainer(max_steps=15)
    model = zoo.MLP.for_data(data, label_smoothing=0.2)
    fitted.fit(model, data)
    (scores,) = fitted.test(model, data, verbose=False)
    x, y = (torch.cat(parts) for parts in zip(*data.test_dataloader(), strict=True))
    p = model.eval()(x).detach().double().softmax(1)
    expected = {
        "test/samples": len(y),
        "test/loss": metrics.log_loss(y, p),
        "test/accuracy": metrics.accuracy_score(y, p.argmax(1)),
        "test/f1": metrics.f1_score(y, p.argmax(1), average="macro"),
        "test/top5": metrics.top_k_accuracy_score(y, p, k=5),
    }
    assert scores == pytest.approx(expected, rel=1e-5)
    found = model.findings()
    assert found["confusion"]["counts"] == metrics.confusion_matrix(y, p.argmax(1)).tolist()
    worst = (F.nll_loss(p.log(), y, reduction="none") * (p.argmax(1) != y)).topk(16).indices
    assert [mistake["label"] for mistake in found["mistakes"]] == [str(label) for label in y[worst].tolist()]


def test_balanced_weights_are_scikit_learns_and_hold_in_any_batch():
    data = Skewed()
    model = zoo.MLP.for_data(data, class_weights="balanced")
    trainer(max_steps=1).fit(model, data)
    x, y = (torch.cat(parts) for parts in zip(*data.train_dataloader(), strict=True))
    expected = compute_class_weight("balanced", classes=y.unique().numpy(), y=y.numpy())
    assert model.loss_weights.tolist() == pytest.approx(expected)
    zeros = x[y == 0], y[y == 0]
    assert model.step(zeros)[1]["loss"].item() == pytest.approx(
        expected[0] * F.cross_entropy(model(zeros[0]), zeros[1]).item()
    )


def test_label_smoothing_changes_the_training_loss():
    model, (x, y) = zoo.MLP(label_smoothing=0.1), (torch.randn(5, 1, 28, 28), torch.arange(5))
    target = 0.9 * F.one_hot(y, 10) + 0.01
    torch.testing.assert_close(model.step((x, y))[1]["loss"], -(target * model(x).log_softmax(1)).sum(1).mean())


def test_a_last_batch_of_one_does_not_crash_batchnorm():
    data, fitted = Digits(train_size=65, batch_size=32), trainer(max_epochs=1)
    fitted.fit(zoo.LeNet.for_data(data, batch_norm=True), data)
    assert fitted.global_step == 2


def test_clipping_works_with_a_fused_optimizer_and_mixed_precision():
    data = Digits()
    model = zoo.MLP.for_data(data, optimizer="sgd", lr=1, warmup=0)
    before = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    trainer(max_steps=1, precision="bf16-mixed", gradient_clip_val=0.01).fit(model, data)
    assert (torch.nn.utils.parameters_to_vector(model.parameters()) - before).norm().item() == pytest.approx(
        0.01, rel=1e-3
    )


def test_compiling_keeps_the_checkpoints_keys():
    model = zoo.MLP(compile=True)
    model.trainer = trainer()
    model.setup("fit")
    assert model.net._compiled_call_impl is not None
    assert list(model.state_dict()) == list(zoo.MLP().state_dict())


def test_a_model_that_does_not_fit_is_refused_before_training():
    with pytest.raises(UserError, match=r"image_size=28 and the data needs 8"):
        trainer(max_epochs=1).fit(zoo.LeNet(num_classes=10), Digits())


def test_evaluation_uses_the_models_codec_and_never_a_refitted_one():
    few, other = Digits(train_size=20, image_size=12), Digits()
    model = zoo.MLP.for_data(few)
    assert other.codec != few.codec
    assert trainer().test(model, other, verbose=False) == trainer().test(model, few, verbose=False)


def test_predict_agrees_with_the_test_loop_and_leaves_the_mode_alone():
    data = Digits(image_size=12)
    model, fitted = zoo.ConvNet.for_data(data, dropout=0.5), trainer(max_epochs=1)
    fitted.fit(model, data)
    labels = torch.cat(fitted.predict(model, data))
    assert model.predict(data.read("test").pixels.numpy()) == [str(label) for label in labels.tolist()]
    assert model.training
    assert model.predict([]) == []


@pytest.mark.parametrize("limit", [{"max_epochs": 3}, {"max_steps": 15}], ids=str)
@pytest.mark.parametrize("every", [{"every_n_epochs": 1}, {"every_n_train_steps": 7}], ids=str)
def test_a_plain_trainer_resumes_exactly(limit, every):
    def fit(seed, ckpt_path=None, **options):
        L.seed_everything(seed)
        data = Digits(train_size=150, crop=1)
        model = zoo.MLP.for_data(data, dropout=0.3)
        trainer(**limit, **options).fit(model, data, ckpt_path=ckpt_path)
        return model.state_dict()

    saver = ModelCheckpoint(".", "{step}", save_top_k=-1, **every)
    unbroken = fit(0, callbacks=[saver], enable_checkpointing=True)
    assert_same(fit(1, f"step={every.get('every_n_train_steps', 5)}.ckpt"), unbroken)


def test_one_datamodule_follows_the_seed_of_each_fit():
    def fit(data, seed):
        torch.manual_seed(0)
        model = zoo.MLP.for_data(data)
        torch.manual_seed(seed)
        trainer(max_steps=2).fit(model, data)
        return model.net.head.weight

    reused = Digits()
    assert not fit(reused, 1).equal(fit(reused, 2))
    assert_same(fit(reused, 2), fit(Digits(), 2))


def test_importing_changes_nothing_in_the_process():
    check = (
        "import gc, logging, os, warnings, lightning, torch;"
        "state = lambda: (torch.get_rng_state().tolist(), torch.get_num_threads(), gc.get_freeze_count(),"
        " dict(os.environ), logging.getLogger('lightning.pytorch').level,"
        " list(logging.root.handlers), warnings.formatwarning);"
        "before = state(); import zoo, datamodules; zoo.LeNet, zoo.load, zoo.callbacks; print(state() == before)"
    )
    assert succeed(f'-c "{check}"').out == "True\n"
