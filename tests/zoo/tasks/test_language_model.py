import math
from pathlib import Path

import lightning as L
import pytest
import torch
import torch.nn.functional as F

import zoo
from datamodules import TextFile
from support import assert_same, save_text, succeed, summary, trainer, weights
from zoo.callbacks import BatchSizeAblation

SMALL = {name: {"hidden": 12, "layers": 2, "embedding": 8, "tied": True} for name in ("RNN", "GRU", "LSTM")}
SMALL |= {"LSTMN": {"hidden": 12, "layers": 2, "memory": 3, "embedding": 0}}
SMALL |= {"TransformerLM": {"width": 8, "layers": 2, "positions": "learned", "norm": "post"}}
FIT = "fit --model LSTM --model.hidden 16 --data TextFile --data.path text.txt --data.steps 8 --trainer.max_epochs 2"


@pytest.fixture
def data():
    return TextFile(save_text("text.txt", 60), steps=6, batch_size=4, seed=0)


def build(name, data, **options):
    torch.manual_seed(0)
    return getattr(zoo, name).for_data(data, **SMALL[name] | options)


@pytest.mark.parametrize("name", SMALL)
def test_step_by_step_logits_equal_teacher_forced_ones_and_never_see_their_target(data, name):
    model, x, state, steps = build(name, data).eval(), torch.randint(4, 20, (2, 17)), [], []
    for token in x.split(1, 1):
        features, state = model.net(token, state)
        steps.append(model.net.head(features))
    torch.testing.assert_close(torch.cat(steps, 1), model(x))


def test_an_lstmn_with_one_slot_is_an_lstm(data):
    lstm, lstmn = (
        build(name, data, layers=1, embedding=0, tied=False, **o)
        for name, o in [("LSTM", {}), ("LSTMN", {"memory": 1})]
    )
    cell, x = lstmn.net.core.layers[0].cell, torch.randint(4, 20, (2, 9))
    cell.input.weight, cell.recurrent.weight, cell.input.bias, cell.recurrent.bias = lstm.net.core.parameters()
    torch.testing.assert_close(lstmn.eval().net(x)[0], lstm.eval().net(x)[0])


@pytest.mark.parametrize("name", ["LSTMN", "TransformerLM"])
def test_attention_looks_back(data, name):
    weights = build(name, data).eval().attention(torch.arange(4, 10))
    assert not weights.triu(0 if name == "LSTMN" else 1).any()
    torch.testing.assert_close(weights[1:].sum(1), torch.ones(5))


class Losses(L.Callback):
    def __init__(self):
        self.batches, self.losses = [], []

    def on_train_batch_end(self, trainer, model, outputs, batch, batch_idx):
        self.batches.append(batch)
        self.losses.append(outputs["loss"])


@pytest.mark.parametrize("name", ["GRU", "LSTM", "LSTMN"])
@pytest.mark.parametrize("parts", [False, True])
def test_the_state_is_carried_within_an_epoch_and_reset_after_it(data, name, parts):
    model, seen = build(name, data, lr=0, dropout=0), Losses()
    accumulate = [BatchSizeAblation(4, max_batch_size=3)] * parts
    trainer(max_epochs=2, limit_train_batches=3, limit_val_batches=0, callbacks=[seen, *accumulate]).fit(model, data)
    for epoch in (slice(0, 3), slice(3, 6)):
        x, y = (torch.cat([batch[i] for batch in seen.batches[epoch]], 1) for i in (0, 1))
        torch.testing.assert_close(sum(seen.losses[epoch]) / 3, F.cross_entropy(model(x).mT, y))


def test_perplexity_is_over_every_held_out_token_whatever_the_batch(data):
    model, tokens = build("GRU", data).eval(), torch.tensor([3, *data.encoded("test").tolist()])
    whole = math.exp(F.cross_entropy(model(tokens[None, :-1])[0], tokens[1:]).item())
    for data.batch_size in (1, 4):
        (scores,) = trainer().test(model, data, verbose=False)
        assert scores["test/samples"] == len(tokens) - 1
        assert scores["test/perplexity"] == pytest.approx(whole, rel=1e-3)


def test_gradients_are_clipped_by_default(data):
    model = build("RNN", data, optimizer="sgd", lr=1.0, warmup=0)
    with torch.no_grad():
        model.net.embedding.weight.mul_(30)
    before = torch.nn.utils.parameters_to_vector(model.parameters())
    trainer(max_steps=1, limit_val_batches=0).fit(model, data)
    assert (torch.nn.utils.parameters_to_vector(model.parameters()) - before).norm().item() == pytest.approx(1, 1e-3)


@pytest.mark.parametrize("sampling", ["sequential", "random"])
def test_a_run_stopped_in_mid_epoch_resumes_exactly(zoo_command, sampling):
    save_text("text.txt", 100)
    zoo_command(f"{FIT} --data.sampling {sampling} --run_dir whole")
    stop = "--trainer.callbacks user_code.SignalAt --trainer.callbacks.step 3"
    assert zoo_command.attempt(f"{FIT} --data.sampling {sampling} {stop} --run_dir broken").code == 143
    zoo_command("fit --ckpt_path broken/checkpoints/last.ckpt --config broken/config.yaml")
    assert_same(weights("broken"), weights("whole"))


def test_two_processes_carry_their_states_and_train_as_one_does(zoo_command):
    save_text("text.txt", 150)
    fit = f"{FIT} --model.dropout 0 --model.optimizer momentum --model.lr 0.5 --trainer.accelerator cpu"
    succeed(f"-m zoo {fit} --data.batch_size 4 --trainer.devices 2 --run_dir two")
    zoo_command(f"{fit} --data.batch_size 8 --run_dir one")
    torch.testing.assert_close(weights("two"), weights("one"))
    assert summary("two")["val/perplexity"] == pytest.approx(summary("one")["val/perplexity"])


def test_from_a_users_file_to_a_continued_prefix_and_a_report(zoo_command, visit):
    Path("text.txt").write_text("<b>床前明月光</b>, 疑是地上霜。\n" * 200, "utf-8")
    zoo_command(f"{FIT} --model LSTMN --model.lr 0.03 --data.batch_size 8 --run_dir run")
    predict = "predict --ckpt_path run/checkpoints/best.ckpt --input"
    assert zoo_command(f"{predict} 床前 --length 3").out.splitlines()[1] == "床前,床前明月光"
    assert zoo_command(f"{predict} 未知 --top_p 0.9").out == zoo_command(f"{predict} 未知 --top_p 0.9").out
    assert "no token" in zoo_command.refuses(f"{predict} ' '")
    assert "does not exist" in zoo_command.refuses(f"{predict} prefixes.txt")
    assert zoo.load("run/checkpoints/best.ckpt").predict(["疑是"], length=4, beam=3) == ["疑是地上霜。"]
    model, prefixes = zoo.load("run/checkpoints/best.ckpt"), ["疑是", "明月光", "床前", "上", "地上"]
    assert model.predict(prefixes, length=5) == [model.predict([each], length=5)[0] for each in prefixes]
    page = visit("run/report.html")
    assert "<b>床前明月光</b>" in page.locator("section", has_text="Generated text").inner_text()
    assert "霜" in page.locator(".heat th").all_inner_texts()


def test_the_defaults_learn_the_time_machine(real):
    data = real("TimeMachine")
    fitted = trainer(max_epochs=1)
    fitted.fit(model := zoo.LSTM.for_data(data, hidden=96, lr=0.02), data)
    assert fitted.callback_metrics["val/perplexity"] < 8  # counting letters alone gives 17
    assert model.predict(["Time Traveller, "], length=5)[0].startswith("Time Traveller, ")
