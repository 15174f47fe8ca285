import csv
from pathlib import Path

import lightning as L
import pytest
import sacrebleu
import torch
import torch.nn.functional as F

import zoo
from datamodules import ParallelText
from datamodules.text.vocabulary import BOS, PAD
from support import number_pairs, save_pairs, succeed, summary, trainer
from zoo.callbacks import BatchSizeAblation, CheckpointAveraging
from zoo.experiments.single import fit
from zoo.tasks.bleu import corpus_scores, textbook_bleu

SMALL = {name: {"embedding": 8, "hidden": 12, "layers": 2, "dropout": 0} for name in ("Seq2Seq", "Bahdanau")}
SMALL |= {"Transformer": {"width": 8, "hidden": 12, "layers": 2, "dropout": 0}}
every_model = pytest.mark.parametrize("name", SMALL)


@pytest.fixture
def data():
    return ParallelText(save_pairs("pairs.txt", 40), seed=0)


def build(name, data, **options):
    torch.manual_seed(0)
    return getattr(zoo, name).for_data(data, **SMALL[name] | options)


@every_model
def test_padding_changes_nothing_and_the_loss_is_a_mean_over_real_tokens(data, name):
    model, batch = build(name, data, label_smoothing=0), next(iter(data.train_dataloader()))
    rows = [[row[row != PAD][None] for row in pair] for pair in zip(*batch[:2], strict=True)]
    losses = torch.cat([F.cross_entropy(model(*row)[0], row[1][0], reduction="none") for row in rows])
    tokens, means = model.step(batch)
    assert tokens == len(losses) < batch.target.numel()
    torch.testing.assert_close(means["loss"], losses.mean())


@every_model
def test_step_by_step_logits_equal_teacher_forced_ones(data, name):
    model, (source, target, _) = build(name, data).eval(), next(iter(data.val_dataloader()))
    (state, memory), token = model.net.encode(source), torch.full_like(target[:, :1], BOS)
    for expected, following in zip(model(source, target).split(1, 1), target.split(1, 1), strict=True):
        features, state = model.net.decode(token, state, memory)
        torch.testing.assert_close(model.net.head(features), expected)
        token = following


@every_model
def test_a_translation_does_not_depend_on_its_batch(data, name):
    model, sentences = build(name, data).double(), [source for source, _ in number_pairs(5)]
    assert model.predict(sentences, length=6) == [model.predict([each], length=6)[0] for each in sentences]


def test_seq2seqs_context_is_the_encoders_last_state_at_every_step(data):
    net, source = build("Seq2Seq", data).net, next(iter(data.val_dataloader())).source
    state, memory = net.encode(source)
    _, contexts, _ = net.run(torch.randn(len(source), 3, 8), [torch.randn_like(state[0])], memory)
    assert (contexts == state[0][:, -1:]).all()


def test_an_accumulated_batch_weighs_its_parts_by_their_tokens(data):
    models = [build("Transformer", data, optimizer="sgd", warmup=0) for _ in range(2)]
    for model, limit in zip(models, (32, 5), strict=True):
        trainer(max_steps=1, limit_val_batches=0, callbacks=[BatchSizeAblation(32, max_batch_size=limit)]).fit(
            model, data
        )
    torch.testing.assert_close(models[0].state_dict(), models[1].state_dict())


def test_checkpoint_averaging_ends_with_the_mean_of_the_last_epochs(data):
    ends = []
    note = L.pytorch.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, m, *__: ends.append(m.net.head.weight.clone())
    )
    model = build("Transformer", data, schedule="constant")
    trainer(max_epochs=5, limit_val_batches=0, callbacks=[note, CheckpointAveraging(3)]).fit(model, data)
    torch.testing.assert_close(model.net.head.weight, sum(ends[-3:]) / 3)
    with pytest.raises(zoo.UserError, match="max_epochs"):
        trainer(max_epochs=2, callbacks=[CheckpointAveraging(3)]).fit(model, data)


@pytest.mark.parametrize(
    ("translation", "reference", "score"),
    [("il est paresseux .", "il est calme .", 0.658), ("va !", "va !", 1), ("", "va !", 0), ("a b", "a b c d", 0.368)],
)
def test_the_textbooks_bleu(translation, reference, score):
    assert textbook_bleu(translation.split(), reference.split()) == pytest.approx(score, abs=1e-3)


def test_the_scores_of_a_split_are_sacrebleus():
    references = ["A dog runs on the grass.", "Two men play chess in a park.", "Go!", "It rains."]
    written = ["A dog runs on grass.", "Two men play chess in the big park.", "", "It rains."]
    scores, _ = corpus_scores(written, references, "13a")
    assert scores["bleu"] == sacrebleu.corpus_bleu(written, [references]).score > 0
    assert scores["chrf"] == sacrebleu.corpus_chrf(written, [references]).score


def test_only_the_tokenised_bleu_forgives_case():
    scores, signature = corpus_scores(["a dog runs on the grass ."], ["A dog runs on the grass."], "13a")
    assert scores["bleu"] < 90 < scores["bleu_tokenised"] == pytest.approx(100)
    assert "case:mixed|eff:no|tok:13a" in signature


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("translator")
    flags = (
        "--model Transformer --model.width 32 --model.hidden 32 --model.layers 1 --model.lr 0.01 --data ParallelText"
    )
    flags += f" --data.path {save_pairs(folder / 'pairs.txt', 610)} --data.batch_size 16 --trainer.max_epochs 8"
    return fit(f"{flags} --trainer.check_val_every_n_epoch 8 --run_dir {folder / 'run'}".split()).path


def test_test_bleu_is_sacrebleus_on_what_predict_writes(run, zoo_command):
    checkpoint, pairs = f"--ckpt_path {run}/checkpoints/best.ckpt", ParallelText(run.parent / "pairs.txt").pairs("test")
    Path("input.txt").write_text("\r\n".join(source for source, _ in pairs), "utf-8-sig")
    zoo_command(f"predict {checkpoint} --input input.txt --output out.csv")
    written = [row["prediction"] for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())]
    references = [[target for _, target in pairs]]
    zoo_command(f"test {checkpoint} --run_dir scored")
    zoo_command(f"test {checkpoint} --run_dir scored --beam 1")
    scores = summary("scored")
    assert 50 < scores["test/bleu"] == pytest.approx(sacrebleu.corpus_bleu(written, references, tokenize="zh").score)
    assert scores["test/chrf"] == pytest.approx(sacrebleu.corpus_chrf(written, references).score)
    assert (scores["test/samples"], scores["beam=1/test/samples"]) == (61, 61)
    assert "tok:zh" in scores["test/bleu_signature"]
    succeed(f"-m zoo test {checkpoint} --run_dir two --trainer.accelerator cpu --trainer.devices 2")
    assert summary("two")["test/bleu"] == scores["test/bleu"]


def test_predict_takes_any_sentence_within_the_limit(run):
    model = zoo.load(run / "checkpoints" / "best.ckpt")
    known, unknown, empty = model.predict(["Two  six\u00a0one four.", "Привет, zebra!", " "])
    assert (known, empty) == ("二六一四。", "")
    assert "<" not in unknown
    with pytest.raises(zoo.UserError, match="the limit is 512"):
        model.predict(["one " * 600])


def test_the_report_shows_translations_and_attention(run, visit):
    page = visit(run / "report.html")
    assert page.locator("section", has_text="Reference").locator("tr").count() == 13
    assert page.locator(".heat").count() == 3
    assert "。" in page.locator(".heat th").all_inner_texts()


def test_a_sweep_compares_translators(data, zoo_command):
    flags = "--model Bahdanau --model.hidden 8 --model.embedding 8 --data ParallelText --data.path pairs.txt"
    assert (
        "bleu" in zoo_command(f"ablate batch-size --values 8,full --seeds 1 --budget 1ep {flags} --run_dir sweep").out
    )
