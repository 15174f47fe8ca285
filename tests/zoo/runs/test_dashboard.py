"""`zoo dashboard` against a mock on loopback that answers as wandb-workspaces' source expects."""

import gzip
import json
import shlex
from http.server import BaseHTTPRequestHandler

import pytest
import yaml
from wandb_workspaces.workspaces.internal import WorkspaceViewspec

from support import TESTS, finish, serving, spawn, summary


@pytest.fixture
def dashboard():
    """Runs the command, and gives its outcome and the views that the server was asked to save."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
            answer = {"data": {"viewer": {"id": "1", "entity": "ada", "username": "ada"}}}
            if "upsertView" in request["query"]:
                saved.append(view := request["variables"])
                answer = {"data": {"upsertView": {"view": {"id": "2", "name": view["name"]}, "inserted": True}}}
                answer = {"errors": [{"message": "project not found"}]} if view["projectName"] == "absent" else answer
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    saved = []
    with serving(Handler) as url:
        yield lambda flags: (
            finish(spawn(f"-m zoo dashboard {flags}", env={"WANDB_BASE_URL": url, "WANDB_API_KEY": "0" * 40})),
            saved,
        )


def plotted(view):
    WorkspaceViewspec.model_validate_json(view["spec"])
    sections = json.loads(view["spec"])["section"]["panelBankConfig"]["sections"]
    return {
        metric for section in sections for panel in section["panels"] for metric in panel["config"].get("metrics", [])
    }


def test_a_training_workspace_plots_what_runs_log(dashboard, trained):
    outcome, (view,) = dashboard("--wandb_project mine")
    assert outcome.code == 0, outcome.err
    assert (view["entityName"], view["projectName"]) == ("ada", "mine")
    assert "/ada/mine?nw=" in outcome.out
    assert (
        {"val/accuracy", "step/lr"}
        <= plotted(view)
        <= set((trained / "metrics.csv").read_text().splitlines()[0].split(","))
    )


def test_an_ablations_workspace_shows_its_group_by_arm(dashboard):
    _, (view,) = dashboard("--entity team --wandb_group my-sweep")
    (runs,) = json.loads(view["spec"])["section"]["runSets"]
    assert view["entityName"] == "team"
    assert "my-sweep" in json.dumps(runs["filters"])
    assert "arm" in json.dumps(runs["grouping"])
    assert {"batch/noise_scale", "warmup/lr", "batchnorm/gap"} <= plotted(view)


def test_a_refusal_is_a_message(dashboard):
    outcome, _ = dashboard("--wandb_project absent")
    assert outcome.code == 1
    assert "project not found" in outcome.err
    assert "Traceback" not in outcome.err


def test_the_sweeps_file_expands_to_a_command_that_runs(zoo_command):
    sweep = yaml.safe_load((TESTS.parent / "scripts/wandb-sweep.yaml").read_text())
    args = [f"--{name}={parameter['values'][1]}" for name, parameter in sweep["parameters"].items()]
    assert (sweep["command"][:2], sweep["command"][-1]) == (["${env}", "${program}"], "${args}")
    command = shlex.join(sweep["command"][2:-1] + args)
    zoo_command(f"{command} --data Digits --trainer.max_epochs 1 --wandb offline --run_dir run")
    assert summary("run")["batch/size"] == 128
    assert sweep["metric"]["name"] in summary("run")
