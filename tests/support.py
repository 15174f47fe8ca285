"""Helpers that tests share."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import lightning as L
import numpy as np
import pytest
import torch
from PIL import Image
from sgfmill import boards

from datamodules import UserError
from zoo.cli.main import main
from zoo.tasks.bert_weights import find_bert
from zoo.tasks.weights import find_weights

TESTS = Path(__file__).parent
COLOURS = ("red", "green", "blue")
QUICK = "--model MLP --model.hidden [32] --model.lr 0.01 --data Digits --trainer.max_epochs 3 --trainer.accelerator cpu"
CUDA = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device"))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Command:
    def __init__(self, capsys):
        self.capsys = capsys

    def attempt(self, line):
        self.capsys.readouterr()
        try:
            code = main(shlex.split(line))
        except SystemExit as exit:
            code = exit.code or 0
        return Outcome(code, *self.capsys.readouterr())

    def __call__(self, line):
        outcome = self.attempt(line)
        assert outcome.code == 0, outcome.err
        return outcome

    def refuses(self, line):
        """The message of a command that must fail in a few lines."""
        outcome = self.attempt(line)
        assert outcome.code != 0
        message = outcome.err[outcome.err.index("error: ") :]
        assert len(message.splitlines()) <= 6
        assert "Traceback" not in outcome.err
        return message


def spawn(line, **options):
    """Start Python in a process of its own, which can import `user_code`."""
    environment = os.environ | {"PYTHONPATH": str(TESTS)} | options.pop("env", {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, "text": True}
    return subprocess.Popen([sys.executable, *shlex.split(line)], env=environment, **pipes | options)


def finish(process):
    try:
        out, err = process.communicate(timeout=240)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def succeed(line, **options):
    outcome = finish(spawn(line, **options))
    assert outcome.code == 0, outcome.err
    return outcome


def trainer(**options):
    """A plain Trainer that prints and writes nothing."""
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    return L.Trainer(**quiet | {"accelerator": "cpu", "num_sanity_val_steps": 0} | options)


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def weights(folder, name="last"):
    return torch.load(Path(folder, "checkpoints", f"{name}.ckpt"), weights_only=True)["state_dict"]


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def copy_weights(source, target):
    """Layer by layer, whatever their names."""
    target.load_state_dict(dict(zip(target.state_dict(), source.state_dict().values(), strict=True)), assign=True)


def skip_without_weights(name):
    try:
        (find_bert if "bert" in name else find_weights)(name)
    except UserError:
        pytest.skip(f"{name} cannot be downloaded")


def save_photos(folder, names):
    """Noisy pictures of mixed sizes, each in the colour that its name has, if it has one."""
    rng = np.random.default_rng(0)
    for name in names:
        pixels = rng.integers(80, size=(rng.integers(12, 20), 16, 3)) + [170 * (c in name) for c in COLOURS]
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(Path(folder, name))


def random_game(seed, moves, side=19):
    """SGF of legal moves in a corner of this side, by sgfmill's rules, with passes where a try was illegal."""
    rng, board, ko, turns = np.random.default_rng(seed), boards.Board(19), None, []
    for turn in range(moves):
        colour, trial, move = "bw"[turn % 2], board.copy(), "[]"
        free = [(row, column) for row in range(side) for column in range(side) if not board.get(row, column)]
        point = free[rng.integers(len(free))] if free else ko
        forbidden, ko = ko, None
        if point != forbidden:
            new_ko = trial.play(*point, colour)
            if trial.get(*point):
                board, ko, move = trial, new_ko, f"[{chr(97 + point[1])}{chr(97 + 18 - point[0])}]"
        turns.append(f";{colour.upper()}{move}")
    return f"(;SZ[19]{''.join(turns)})"


def save_games(folder, count):
    Path(folder).mkdir()
    for seed in range(count):
        Path(folder, f"{seed}.sgf").write_text(random_game(seed, 12))


NUMBERS = {"one": "一", "two": "二", "three": "三", "four": "四", "five": "五", "six": "六"}


def number_pairs(count):
    """Different rows of English numbers, with the same in Chinese."""
    rng, pairs = np.random.default_rng(0), {}
    while len(pairs) < count:
        words = rng.choice(list(NUMBERS), rng.integers(2, 6))
        pairs[" ".join(words).capitalize() + "."] = "".join(map(NUMBERS.get, words)) + "。"
    return list(pairs.items())


def save_pairs(path, count):
    Path(path).write_text("".join(f"{source}\t{target}\n" for source, target in number_pairs(count)), "utf-8")
    return path


def save_text(path, lines):
    Path(path).write_text("".join(f"{source} {target}\n" for source, target in number_pairs(lines)), "utf-8")
    return path


def labelled_numbers(count):
    """Different sentences of numbers, each labelled by whether it has a one or a two."""
    return [(text, "low" if {"一", "二"} & set(chinese) else "high") for text, chinese in number_pairs(count)]


def save_labelled(path, count):
    Path(path).write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in labelled_numbers(count)))
    return path


def save_treebank(path, count):
    """Sentences of numbers, in which the first is a noun."""
    with Path(path).open("w") as file:
        for text, _ in number_pairs(count):
            for i, word in enumerate([*text[:-1].split(), "."], 1):
                tag = "PUNCT" if word == "." else "NOUN" if i == 1 else "NUM"
                print(i, word, "_", tag, *"______", sep="\t", file=file)
            print(file=file)
    return path


def save_graph(folder, nodes):
    """Two rings. A node's features hint at its ring."""
    rng, rings = np.random.default_rng(0), ["even", "odd"]
    rows = [f"n{i},{i % 2 + rng.normal() / 2:.3f},{rng.normal():.3f},{rings[i % 2]}\n" for i in range(nodes)]
    Path(folder).mkdir()
    Path(folder, "nodes.csv").write_text("id,hint,noise,label\n" + "".join(rows))
    Path(folder, "edges.csv").write_text(
        "source,target\n" + "".join(f"n{i},n{(i + 2) % nodes}\n" for i in range(nodes))
    )
    return folder


@contextmanager
def serving(handler):
    """The address of a server on loopback."""
    handler = type(handler.__name__, (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wandb_runs(folder):
    """What the W&B client wrote offline: for each run its `id`, `group`, `config`, `history` and `summary`."""
    return [_read_wandb(path) for path in sorted(Path(folder).rglob("offline-run-*/*.wandb"))]


def _read_wandb(path):
    from wandb.proto.wandb_internal_pb2 import Record

    def items(entries):
        return {"/".join(item.nested_key) or item.key: json.loads(item.value_json) for item in entries}

    run = {"config": {}, "history": [], "summary": {}}
    for record in map(Record.FromString, _leveldb_records(path.read_bytes())):
        if record.HasField("run"):
            run |= {"id": record.run.run_id, "group": record.run.run_group, "project": record.run.project}
            run["config"] |= items(record.run.config.update)
        run["summary"] |= items(record.summary.update)
        run["history"] += [items(record.history.item)] if record.HasField("history") else []
        run |= {"exit_code": record.exit.exit_code} if record.HasField("exit") else {}
    return run


def _leveldb_records(log, block=32768):
    """After a header of 7 bytes come chunks of a checksum (4), a length (2), a type (1) and data."""
    at, record = 7, b""
    while at + 7 <= len(log):
        if block - at % block < 7:
            at += block - at % block
            continue
        length, kind = int.from_bytes(log[at + 4 : at + 6], "little"), log[at + 6]
        record, at = record + log[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):  # whole, or the last part
            yield record
            record = b""
