"""One small model of every task, with files for it in the working folder."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from support import save_games, save_graph, save_labelled, save_pairs, save_photos, save_text, save_treebank


class Case(NamedTuple):
    model: str
    data: str
    input: str  # for `zoo predict`


def own(name, path, more=""):
    return f"--data {name} --data.path {path} --data.batch_size 8 {more}"


CASES = {
    "images": Case("ConvNet --model.widths [4]", own("ImageFolder", "photos", "--data.image_size 8"), "new"),
    "go": Case("AlphaGoPolicy --model.depth 3 --model.width 0.03", own("GoGames", "games"), "new.sgf"),
    "rows": Case("MLP --model.hidden [8]", own("Table", "table.csv", "--data.target kind"), "new.csv"),
    "regression": Case("MLPRegressor --model.hidden [8]", own("Table", "table.csv", "--data.target y"), "new.csv"),
    "pca": Case("PCA", own("Table", "table.csv"), "new.csv"),
    "language": Case("GRU --model.hidden 8", own("TextFile", "text.txt", "--data.steps 12"), "One"),
    "masked": Case("BERT --model.width 8", own("TextFile", "text.txt", "--data.steps 8"), "'One [MASK] two'"),
    "translation": Case("Transformer --model.width 8 --model.layers 1", own("ParallelText", "pairs.txt"), "One"),
    "sentences": Case("SelfAttentionClassifier --model.width 8", own("LabelledText", "texts.csv"), "One"),
    "tagging": Case("BiRNNTagger --model.hidden 8", own("CoNLLU", "words.conllu"), "'One two.'"),
    "nodes": Case("GAT --model.heads 2", "--data GraphFiles --data.path graph", "new-graph"),
}
BY_GRADIENTS = [task for task in CASES if task != "pca"]


def flags(task):
    return f"--model {CASES[task].model} {CASES[task].data} --trainer.accelerator cpu"


def save_training_files():
    save_photos("photos", [f"{colour}/{i}.png" for colour in ("red", "green") for i in range(25)])
    save_games("games", 10)
    table(50).to_csv("table.csv", index=False)
    save_text("text.txt", 60)
    save_pairs("pairs.txt", 50)
    save_labelled("texts.csv", 50)
    save_treebank("words.conllu", 50)
    save_graph("graph", 30)


def save_inputs():
    save_photos("new", ["red.png", "green.png"])
    Path("new.sgf").write_text("(;SZ[19];B[pd];W[dp])")
    table(3).to_csv("new.csv", index=False)
    save_graph("new-graph", 6)


def table(rows):
    a, b = np.random.default_rng(0).normal(size=(2, rows))
    return pd.DataFrame({"a": a, "b": b, "kind": np.where(a > 0, "up", "down"), "y": 100 + 5 * a - b})
