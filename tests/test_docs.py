"""Every block of the manual runs, in order, and every link leads somewhere.

`bash` and `python` blocks run as they are. The others need the reader's files or long training: they get stand-ins
and one update.
"""

import re
import shutil
import tarfile
from pathlib import Path

import nbclient
import nbformat
import pytest

import support
from every_task import table

ROOT = support.TESTS.parent
PHOTO_WEIGHTS = re.search(r"pretrained: (\S+)", (ROOT / "zoo/recipes/photos-resnet18.yaml").read_text())[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
ONE_UPDATE = "--trainer.max_steps 1 --trainer.limit_val_batches 1"
SHORTENED = {
    "fit": f"{ONE_UPDATE} --data.batch_size 4",
    "ablate": f"{ONE_UPDATE} --data.train_size 300",
    "study": "--quick",
}


def save_stand_ins():
    for folder in ("photos", "my_photos", "new"):
        support.save_photos(folder, [f"{colour}/{i}.png" for colour in ("red", "green") for i in range(10)])
    support.save_games("games", 10)
    with tarfile.open("games.tgz", "w:gz") as archive:
        archive.add("games")
    shutil.copy("games/0.sgf", "position.sgf")
    for name in ("novel.txt", "corpus.txt"):
        support.save_text(name, 400)
    support.save_labelled("reviews.csv", 30)
    support.save_pairs("pairs.tsv", 30)
    support.save_graph("my_graph", 30)
    Path("UD_German-GSD").mkdir()
    support.save_treebank("UD_German-GSD/de_gsd-ud-train.conllu", 30)
    table(30).rename(columns={"y": "price"}).to_excel("houses.xlsx", index=False)
    table(3).to_csv("unsold.csv", index=False)


@every_page
def test_examples_run(page, zoo_command, real, monkeypatch):
    save_stand_ins()
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr("zoo.reports.run.write_report", lambda run: run.report.touch() or {})  # it is slow
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, {"__name__": "example"})
        for command in re.findall(r"^(?:scripts/run )?zoo (?!dashboard)([^#\n]*)", code, re.MULTILINE):  # see its tests
            for name in re.findall(r"--data (FashionMNIST|MNIST|Cora|CoNLLU)\b", command):
                real(name)
            for name in re.findall(r"(?:timm|google-bert)/\S+", command.replace("photos-resnet18", PHOTO_WEIGHTS)):
                support.skip_without_weights(name)
            shortened = SHORTENED.get(command.split()[0], "") * (not language)
            assert any(zoo_command(f"{command} {shortened}")[1:])


def test_the_notebook_trains_and_shows_its_report():
    notebook = nbclient.execute(nbformat.read(ROOT / "examples/first_run.ipynb", 4))
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert float(shown[0]["text/plain"]) > 0.8
    assert "data:image/png" in shown[1]["text/html"]


@every_page
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
        assert (page.parent / target).exists()
        if anchor:
            assert re.search(f"^#+ {anchor.replace('-', '.')}$", (page.parent / target).read_text(), re.I | re.M)
