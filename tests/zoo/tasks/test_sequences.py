from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import zoo
from datamodules import CoNLLU, Digits, LabelledText, VectorSequences
from support import copy_weights, save_labelled, save_treebank, summary, trainer

ENCODERS = [("BiRNN", {"cell": cell, "layers": 2, "hidden": 6, "characters": True}) for cell in ("rnn", "gru", "lstm")]
ENCODERS += [
    ("SelfAttention", {"width": 8, "attention": attention, "window": 1, "positions": positions})
    for attention, positions in [("full", "none"), ("truncated", "learned"), ("linear", "floater")]
]
ENCODERS += [("BERT", {"width": 8})]


@pytest.fixture
def texts():
    return LabelledText(save_labelled("texts.csv", 40))


@pytest.fixture
def treebank():
    return CoNLLU(save_treebank("words.conllu", 40))


@pytest.mark.parametrize("task", ["Classifier", "Tagger"])
@pytest.mark.parametrize(("name", "options"), ENCODERS)
def test_padding_never_changes_a_result(texts, treebank, name, options, task):
    data = texts if task == "Classifier" else treebank
    model, x = getattr(zoo, name + task).for_data(data, **options).eval(), next(iter(data.train_dataloader())).x
    assert not x.mask.all()
    for row, together in enumerate(model(x._replace(values=x.values.where(x.mask, 5)))):
        (alone,) = model(x.rows([row]))
        torch.testing.assert_close(together[: len(alone)], alone)


def test_a_birnn_is_torchs_packed_bidirectional_lstm():
    encoder, x = zoo.BiRNNTagger(embedding=3, hidden=4, layers=2).net.encoder.layers.eval(), torch.randn(2, 5, 3)
    copy_weights(encoder, reference := nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True))
    mask = torch.arange(5) < torch.tensor([[5], [3]])
    packed, _ = reference(nn.utils.rnn.pack_padded_sequence(x, [5, 3], batch_first=True))
    torch.testing.assert_close(encoder(x, mask)[0][mask], nn.utils.rnn.pad_packed_sequence(packed, True)[0][mask])


@pytest.mark.parametrize(("positions", "blind"), [("none", True), ("sinusoidal", False), ("floater", False)])
def test_only_positions_tell_attention_the_order(positions, blind):
    model, tokens = zoo.SelfAttentionClassifier(positions=positions).eval(), torch.arange(4, 10)[None]
    assert model(tokens).allclose(model(tokens.flip(1)), atol=1e-6) == blind


@pytest.mark.parametrize("name", ["BiRNNTagger", "SelfAttentionTagger", "BERTTagger"])
def test_every_word_of_any_sentence_gets_its_tag(name):
    model = getattr(zoo, name).for_data(CoNLLU(save_treebank("words.conllu", 40), max_length=5))
    words = ["one", "twothreefourfivesixsixsix", "\u200b", "猫", "two"] * 30
    long, short = model.predict([words, "Two, three."])
    assert [word for word, _ in long if word != "\u200b"] == [word for word in words if word != "\u200b"]
    assert [word for word, _ in short] == ["Two", ",", "three", "."]
    assert short == model.predict(["Two, three."])[0]


def test_a_classifier_learns_reports_and_says_what_it_cut(zoo_command, visit):
    with Path(save_labelled("texts.csv", 300)).open("a") as file:
        file.writelines(f"<script>{i}</script> one,high\n" for i in range(30))
    flags = "--data LabelledText --data.path texts.csv --data.max_length 12 --model.lr 0.01 --trainer.max_epochs 4"
    zoo_command(f"fit --model SelfAttentionClassifier --model.width 16 {flags} --run_dir run")
    assert summary("run")["val/accuracy"] > 0.9 > summary("run")["val/majority"]
    assert visit("run/report.html").locator(".heat").count() == 2
    Path("new.txt").write_text("Six two six.\n\nSix five." + " six" * 20)
    outcome = zoo_command("predict --ckpt_path run/checkpoints/best.ckpt --input new.txt")
    assert [line.rpartition(",")[2] for line in outcome.out.splitlines()] == ["prediction", "low", "high"]
    assert "1 input(s) were cut" in outcome.err


def test_a_tagger_is_scored_by_words_and_reports_tags_and_mistakes(zoo_command, visit, treebank):
    flags = "--model.lr 0 --data CoNLLU --data.path words.conllu --trainer.max_epochs 1"
    zoo_command(f"fit --model BiRNNTagger {flags} --run_dir run")
    model, examples = zoo.load("run/checkpoints/best.ckpt"), treebank.examples("val")
    said = [tag for pairs in model.predict([list(words) for words, _ in examples]) for _, tag in pairs]
    right = np.equal(said, treebank.labels(examples))
    assert (summary("run")["val/samples"], summary("run")["val/accuracy"]) == (len(said), pytest.approx(right.mean()))
    page = visit("run/report.html")
    assert "PUNCT" in page.locator("section", has_text="Scores by tag").inner_text()
    assert "[.]" in page.locator("section", has_text="Worst mistakes").inner_text()
    out = zoo_command("predict --ckpt_path run/checkpoints/best.ckpt --input 'One two'").out
    assert [line.split(",")[:2] for line in out.splitlines()] == [["sentence", "word"], ["1", "One"], ["1", "two"]]


@pytest.mark.parametrize("name", ["BiRNNClassifier", "SelfAttentionClassifier"])
def test_vectors_and_pixels_are_sequences_too(name):
    for i in range(40):
        np.save(f"{i}.npy", np.linspace(0, 1, 4 + i // 4)[:: (-1) ** i])
    Path("labels.csv").write_text("file,label\n" + "".join(f"{i},{['up', 'down'][i % 2]}\n" for i in range(40)))
    model = getattr(zoo, name).for_data(data := VectorSequences(".", batch_size=8))
    trainer(max_epochs=10).fit(model, data)
    assert model.predict(["2.npy", np.linspace(1, 0, 7)]) == ["up", "down"]
    model = getattr(zoo, name).for_data(digits := Digits(train_size=20))
    trainer(max_epochs=1).fit(model, digits)
    assert (model.features, model.max_length, model.probabilities([np.eye(8, dtype=np.uint8)]).shape) == (
        1,
        64,
        (1, 10),
    )


@pytest.mark.parametrize(
    ("name", "data", "floor"), [("BiRNNClassifier", "SST2", 0.7), ("SelfAttentionTagger", "CoNLLU", 0.75)]
)
def test_defaults_learn_real_text(real, name, data, floor):
    data, fitted = real(data), trainer(max_epochs=1)
    fitted.fit(getattr(zoo, name).for_data(data), data)
    assert fitted.callback_metrics["val/accuracy"] > floor
