import os
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support import QUICK, finish, serving, spawn, succeed, summary, wandb_runs
from zoo.runs.folder import Run


def test_it_is_off_unless_asked_for(trained):
    assert not (trained / "wandb").exists()


def test_offline_gets_the_configuration_curves_summary_and_figures_across_a_resume(zoo_command):
    stop = "--trainer.callbacks user_code.SignalAt --trainer.callbacks.step 50"
    assert zoo_command.attempt(f"fit {QUICK} {stop} --wandb offline --wandb_project mine --run_dir run").code == 143
    zoo_command("fit --ckpt_path run/checkpoints/last.ckpt")
    zoo_command("test --ckpt_path run/checkpoints/best.ckpt --wandb offline")
    parts = wandb_runs("run")
    assert [(part["id"], part["project"]) for part in parts] == [(summary("run")["wandb/id"], "mine")] * 3
    assert [part["exit_code"] for part in parts] == [1, 0, 0]
    expected = {
        "model": "zoo.MLP",
        "model.lr": 0.01,
        "data.batch_size": 32,
        "seed_everything": 0,
        "trainer.max_epochs": 3,
    }
    assert expected.items() <= parts[1]["config"].items()
    history = [row for part in parts for row in part["history"]]
    for name in ("step/loss", "val/accuracy", "train/loss"):
        sent, written = (
            [(row["step"], row[name]) for row in rows if name in row] for rows in (history, Run(Path("run")).curves)
        )
        assert sent == written
    assert summary("run").items() <= parts[2]["summary"].items()
    figures = {key.split("/")[1] for row in history for key in row if key.startswith("figures/")}
    assert {"curves", "confusion-validation", "confusion-test", "worst-mistakes-test"} <= figures
    assert "WANDB_MODE" not in os.environ


def test_online_without_a_login_fails_at_once_even_in_a_terminal():
    keyboard, terminal = os.openpty()
    outcome = finish(spawn(f"-m zoo fit {QUICK} --wandb online --run_dir run", stdin=terminal))
    for end in (keyboard, terminal):
        os.close(end)
    assert outcome.code == 1
    assert "wandb login" in outcome.err
    assert not Path("run").exists()


def test_an_outage_at_the_start_leaves_the_run_offline(zoo_command, monkeypatch):
    class Down(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_error(503)

    program = "import sys, zoo.runs.wandb as w; w.PATIENCE = 2.0; from zoo.cli.main import run; run()"
    with serving(Down) as address:
        env = {"WANDB_BASE_URL": address, "WANDB_API_KEY": "0" * 40}
        outcome = succeed(f"-c '{program}' fit {QUICK} --wandb online --run_dir run", env=env)
    assert "W&B failed" in outcome.err
    assert summary("run")["status"] == "finished"
    assert any("val/accuracy" in row for part in wandb_runs("run") for row in part["history"])


def test_a_failure_during_training_costs_the_copy_alone(zoo_command, monkeypatch):
    def broken(*_):
        raise BrokenPipeError("the service has died")

    monkeypatch.setattr("wandb.Run.log", broken)
    assert zoo_command(f"fit {QUICK} --wandb offline --run_dir run").err.count("W&B failed") == 1
    assert summary("run")["status"] == "finished"
