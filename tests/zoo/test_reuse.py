"""Taking a trained model further: its features, a new head, other data, and ONNX."""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import datamodules
import zoo
from every_task import flags, save_inputs, save_training_files, table
from support import QUICK, assert_same, save_photos, summary, trainer, weights
from zoo.models import models
from zoo.runs.arguments import data_sets

BEST = "run/checkpoints/best.ckpt"
CLASSIFIERS = [name for name, model in models().items() if issubclass(model, zoo.Classifier)]
CLASSIFIERS.remove("AlphaGoPolicy")  # its classes are the board's points


@pytest.fixture(autouse=True)
def files(own_folder, monkeypatch):
    save_training_files()
    monkeypatch.setattr("zoo.reports.run.write_report", lambda run: {})


@pytest.mark.parametrize("package", [zoo, datamodules, zoo.layers, zoo.callbacks])
def test_every_public_name_has_a_docstring(package):
    for name in getattr(package, "__all__", None) or dir(package):
        found = getattr(package, name)
        assert found.__doc__ or not (inspect.isclass(found) or inspect.isfunction(found)), name


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gives_its_features_and_takes_a_new_head(name):
    cls = models()[name]
    sizes = {"image_size": 16, "in_channels": 3, "num_classes": 2} if issubclass(cls, zoo.ImageClassifier) else {}
    model = cls(**sizes | ({"width": 0.125} if issubclass(cls, zoo.tasks.VisionModel) else {})).eval()
    x = [torch.randn(2, 3, 16, 16)] if sizes else [torch.randint(4, 99, (2, 5))]
    x = [torch.rand(2, 1433), torch.tensor([[0], [1]])] if name == "GAT" else x
    other = model.with_head(["a", "b", "c"]).eval()
    assert other(*x).shape[-1] == 3
    assert_same(other.embed(*x), model.embed(*x))
    if name != "GAT":  # whose head reads the edges too
        assert_same(model.net.head(model.embed(*x)), model(*x))


def test_init_from_keeps_the_way_of_reading_and_renews_a_head_for_other_classes(zoo_command):
    zoo_command(f"fit {flags('images')} --model.optimizer sgd --trainer.max_epochs 1 --run_dir run")
    save_photos("others", [f"{colour}/{i}.png" for colour in ("blue", "green") for i in range(10)])
    start = f"fit --init_from {BEST} --data ImageFolder --data.path others --model.lr 0 --trainer.max_epochs 1"
    zoo_command(f"{start} --run_dir next")
    before, after = zoo.load(BEST), zoo.load("next/checkpoints/best.ckpt")
    assert (after.classes, after.codec.size, after.codec.mean) == (("blue", "green"), 8, before.codec.mean)
    assert after.hparams.optimizer == "adamw"
    same = {name: p.equal(before.get_parameter(name)) for name, p in after.named_parameters() if "weight" in name}
    assert [name for name in same if not same[name]] == ["net.head.weight"]

    zoo_command("fit --config next/config.yaml --run_dir again")
    assert_same(weights("again"), weights("next"))
    assert "do not fit" in zoo_command.refuses(f"{start} --model.widths [5]")
    assert "image data" in zoo_command.refuses(f"fit --init_from {BEST} --data XOR")
    assert "one of them" in zoo_command.refuses(f"fit --init_from {BEST} --ckpt_path run/checkpoints/last.ckpt")
    shutil.rmtree("run")
    zoo_command("fit --ckpt_path next/checkpoints/last.ckpt --trainer.max_epochs 2")
    assert zoo.load("next/checkpoints/last.ckpt").codec == after.codec


def test_a_trained_model_keeps_its_vocabulary_on_other_text(zoo_command):
    zoo_command(f"fit {flags('sentences')} --trainer.max_epochs 1 --run_dir run")
    Path("moods.csv").write_text("text,label\n" + "".join(f"two words {i},{'abc'[i % 3]}\n" for i in range(30)))
    trained, data = zoo.load(BEST), datamodules.LabelledText("moods.csv")
    model = trained.adapted_to(data, lr=0.01)
    trainer(max_epochs=1).fit(model, data)
    assert (model.classes, model.codec.vocabulary) == (("a", "b", "c"), trained.codec.vocabulary)
    with pytest.raises(zoo.UserError, match="labels that training had not"):
        trainer(max_epochs=1).fit(trained, datamodules.LabelledText("moods.csv"))


def test_init_from_works_for_a_users_own_module(zoo_command):
    own = "fit --model user_code.Plain --data user_code.PlainData --trainer.max_epochs 1"
    zoo_command(f"{own} --run_dir run")
    zoo_command(f"{own} --init_from {BEST} --model.lr 0 --run_dir next")
    assert_same(weights("next"), weights("run"))


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("images", ""),
        ("go", ""),
        ("regression", "--data.log_target true"),
        ("sentences", "--model.layers 1 --model.attention linear --model.positions floater"),
        ("tagging", "--model.characters true"),
        ("tagging", "--model.cell gru"),
        ("tagging", "--model.cell rnn"),
        ("nodes", ""),
    ],
)
def test_onnx_gives_the_models_answers_at_any_batch_size_and_length(zoo_command, task, options):
    zoo_command(f"fit {flags(task)} {options} --trainer.max_epochs 1 --run_dir run")
    zoo_command(f"export --ckpt_path {BEST} --output model.onnx")
    save_inputs()
    model, session = zoo.load(BEST), onnxruntime.InferenceSession("model.onnx")
    assert json.loads(Path("model.onnx.json").read_text())["codec"]["kind"] == model.codec.kind
    if task == "regression":
        x, expected = [*model.batches_of(table(7))], model.predict(table(7))
    else:
        raw = {"images": ["new/red.png"], "go": ["new.sgf"] * 2, "sentences": ["One two six four one two", "Six"]}
        if task == "nodes":
            x = model.codec.encode(model.codec.read("new-graph"))
        else:
            x = model.codec.encode([["One", "two"], ["Six"]]).whole() if task == "tagging" else model.encode(raw[task])
        x = [x] if torch.is_tensor(x) else [each for each in x if each is not None]
        expected = model(*x).detach()
    given = {slot.name: each.numpy() for slot, each in zip(session.get_inputs(), x, strict=True)}
    np.testing.assert_allclose(session.run(None, given)[0], expected, rtol=1e-4, atol=1e-4)


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(zoo_command):
    zoo_command(f"fit {flags('language')} --trainer.max_steps 1 --run_dir run")
    assert "safetensors" in zoo_command.refuses(f"export --ckpt_path {BEST} --output model.onnx")
    assert ".onnx" in zoo_command.refuses(f"export --ckpt_path {BEST} --output {BEST}")
    assert not list(Path().glob("model.*"))


def test_summary_has_the_flops_of_the_formula_and_the_memory_that_training_measures(zoo_command):
    words = zoo_command(f"summary {QUICK}").out.replace(",", "").split()
    assert str(2 * (64 * 32 + 32 * 10)) in words
    assert "1x32" in words
    large = f"{QUICK} --model.hidden [4096] --data.batch_size 256"
    zoo_command(f"fit {large} --trainer.max_steps 1 --trainer.callbacks Memory --run_dir run")
    megabytes = float(zoo_command(f"summary {large}").out.split()[-1])
    assert megabytes == pytest.approx(summary("run")["memory/measured_bytes"] / 1e6, rel=0.5)
    assert megabytes == pytest.approx(summary("run")["memory/predicted_bytes"] / 1e6, abs=0.1)


def test_every_model_takes_a_data_set_or_names_those_that_do():
    for data in data_sets().values():
        fitting = [name for name, model in models().items() if issubclass(data.codec_type, model.codec_type)]
        assert fitting
        for name in models().keys() - fitting:
            with pytest.raises(zoo.UserError, match=", ".join(sorted(fitting))):
                models()[name].for_data(object.__new__(data))  # it could not be read


@pytest.mark.parametrize("name", [name for name, cls in models().items() if not issubclass(cls, zoo.tasks.VisionModel)])
def test_a_model_trains_on_every_kind_of_data_that_it_takes(name):  # the vision models take one, in test_vision.py
    sets = [
        datamodules.ImageFolder("photos", image_size=8),
        datamodules.GoGames("games", train_size=1),
        datamodules.Table("table.csv", "label"),
        datamodules.XOR(samples=20),
        datamodules.TextFile("text.txt", steps=8, batch_size=4),
        datamodules.ParallelText("pairs.txt"),
        datamodules.LabelledText("texts.csv"),
        datamodules.ListOps(samples=20, val_size=4, test_size=0),
        datamodules.CoNLLU("words.conllu"),
        datamodules.GraphFiles("graph"),
    ]
    table(50).assign(label=np.arange(50) % 3).to_csv("table.csv", index=False)
    cls = models()[name]
    fitting = [data for data in sets if issubclass(data.codec_type, cls.codec_type)]
    assert fitting
    for data in fitting:
        fitted = trainer(max_steps=1, limit_val_batches=0)
        fitted.fit(cls.for_data(data, **{"depth": 3} if name == "AlphaGoPolicy" else {}), data)
        assert fitted.global_step == 1
