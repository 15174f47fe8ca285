"""Every reader of users' files, on damaged ones: a run or a short message, and never a traceback."""

import gzip
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from datamodules import user_files
from every_task import flags, save_training_files
from support import summary

FILES = {
    "go": "games/0.sgf",
    "rows": "table.csv",
    "language": "text.txt",
    "translation": "pairs.txt",
    "sentences": "texts.csv",
    "tagging": "words.conllu",
    "nodes": "graph/nodes.csv",
    "edges": "graph/edges.csv",
    "vectors": "vectors/0.npy",
}
BRIEF = "--trainer.max_steps 1 --run_dir run"


@pytest.fixture(autouse=True)
def files(own_folder, monkeypatch):
    save_training_files()
    Path("vectors").mkdir()
    for i in range(20):
        np.save(f"vectors/{i}.npy", np.random.default_rng(i).normal(size=(5, 2)))
    Path("vectors/labels.csv").write_text("file,label\n" + "".join(f"{i}.npy,{i % 2}\n" for i in range(20)))
    monkeypatch.setattr("zoo.reports.run.write_report", lambda run: {})


def fit(reader):
    if reader == "vectors":
        return f"fit --model BiRNNClassifier --data VectorSequences --data.path vectors {BRIEF}"
    return (
        f"fit {flags('nodes' if reader == 'edges' else reader)} {'--data.path games/0.sgf' * (reader == 'go')} {BRIEF}"
    )


@pytest.mark.parametrize("damage", ["empty", "a picture", "gone"])
@pytest.mark.parametrize("reader", FILES)
def test_an_empty_foreign_or_missing_file_is_named(zoo_command, reader, damage):
    path = Path(FILES[reader])
    path.write_bytes(Path("photos/red/0.png").read_bytes() * (damage != "empty"))
    if damage == "gone":
        path.unlink()
    assert path.name in zoo_command.refuses(fit(reader))
    assert not Path("run").exists()


@pytest.mark.parametrize("reader", FILES)
def test_a_truncated_file_trains_on_what_is_whole_or_is_refused(zoo_command, reader):
    path = Path(FILES[reader])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    outcome = zoo_command.attempt(fit(reader))
    assert summary("run")["status"] == "finished" if outcome.code == 0 else "error: " in outcome.err


@pytest.mark.parametrize(
    ("reader", "old", "new"),
    [("rows", "down", "up"), ("sentences", "high", "low"), ("nodes", "odd", "even"), ("vectors", ",1", ",0")],
)
def test_one_class_is_refused(zoo_command, reader, old, new):
    path = Path("vectors/labels.csv" if reader == "vectors" else FILES[reader])
    path.write_text(path.read_text().replace(old, new))
    assert "two classes" in zoo_command.refuses(fit(reader))


def test_photos_of_one_class_are_refused(zoo_command):
    shutil.rmtree("photos/red")
    assert "class" in zoo_command.refuses(fit("images"))


@pytest.mark.parametrize("reader", ["images", "rows", "translation", "sentences", "tagging", "go", "vectors"])
def test_fewer_samples_than_a_batch_are_one_batch(zoo_command, reader):
    zoo_command(f"{fit(reader)} --data.batch_size 1000 {'--data.path games' * (reader == 'go')}")
    assert 10 < summary("run")["train/samples"] < 100


@pytest.mark.parametrize("name", ["text.zip", "text.gz", "games.zip", "games.tar"])
def test_an_archive_past_the_limit_is_refused(zoo_command, monkeypatch, name):
    source = Path("text.txt" if "text" in name else "games/0.sgf")
    if name.endswith("zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.write(source)
    elif name.endswith("tar"):
        with tarfile.open(name, "w") as archive:
            archive.add(source)
    else:
        Path(name).write_bytes(gzip.compress(source.read_bytes()))
    monkeypatch.setattr(user_files, "MAX_UNPACKED", 50)
    assert "unpacks to over" in zoo_command.refuses(f"{fit('language' if 'text' in name else 'go')} --data.path {name}")
