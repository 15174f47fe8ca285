import csv
import json
import statistics
from pathlib import Path

import numpy as np
import pytest
import torch

from datamodules import CoNLLU, LabelledText, ListOps, UserError, VectorSequences
from datamodules.batches import IGNORED
from support import save_labelled

ROWS = [('She said "no", twice.', "bad"), ("好极了", "good"), ("NA", "bad"), ("3,5; fine", "good")]
WHOLE = {"val_size": 0, "test_size": 0}


def table(rows, header=("text", "label"), before="", encoding="utf-8", **dialect):
    with Path("rows.csv").open("w", newline="", encoding=encoding) as file:
        file.write(before)
        csv.writer(file, **dialect).writerows([header, *rows])
    return "rows.csv"


def plain(text):
    Path("rows.txt").write_text(text, "utf-8")
    return "rows.txt"


FORMS = {
    "clean": lambda: table(ROWS),
    "semicolons and a BOM": lambda: table(ROWS, encoding="utf-8-sig", delimiter=";"),
    "a title and empty rows": lambda: table([("", ""), *ROWS, ()], before="Reviews, 2026\n\n"),
    "headers with spaces and capitals": lambda: table(ROWS, header=(" Text", "LABEL ")),
    "other columns": lambda: table([(i, y, x) for i, (x, y) in enumerate(ROWS)], header=("", "label", "text")),
    "a spreadsheet's tabs": lambda: table(ROWS, delimiter="\t"),
    "tabs with quotes as text": lambda: plain("text\tlabel\n" + "".join(f"{x}\t{y}\n" for x, y in ROWS)),
    "JSON Lines": lambda: plain("\n".join(json.dumps({"label": y, "text": x}) for x, y in ROWS)),
    "incomplete rows": lambda: table([*ROWS, ("no label", ""), ("", "good"), ("none either", "N/A")]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_gives_the_same_examples(form):
    data = LabelledText(FORMS[form](), **WHOLE)
    assert sorted(data.examples("train")) == sorted(ROWS)
    assert data.dropped == 3 * (form == "incomplete rows")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("text,label\n", "no rows"),
        ("review,stars\nfine,5\n", "--data.text"),
        ("text,label\nfine, really,good\nbad,bad\n", "Put quotes"),
        ("text,label\na,good\nb,GOOD\n", "fewer than two classes"),
        ("text,label,Label\na,b,c\n", "two columns"),
        ('{"text": "a", "label": 1}\n{"text": "b', "JSON Lines"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        LabelledText(plain(text)).train_dataloader()


def test_spellings_of_a_label_are_one_class_and_numbers_sort_as_numbers():
    rows = [(f"text {i}", label) for i, label in enumerate(["10", "2.0", "2", "Good", "Good", " good"])]
    data = LabelledText(table(rows, header=("review", "stars")), text="Review", target="stars", **WHOLE)
    assert (data.codec.classes, data.class_counts().tolist()) == (("2", "10", "Good"), [2, 1, 3])


def test_equal_texts_share_a_split_and_the_vocabulary_is_the_training_splits():
    data = LabelledText(table([(case(f"word{i}"), i % 2) for i in range(50) for case in (str.lower, str.upper)]))
    train, val, test = ({text.lower() for text, _ in data.examples(split)} for split in ("train", "val", "test"))
    assert (len(train), len(val), len(test), len(train | val | test)) == (40, 5, 5, 50)
    assert {token for token in data.codec.vocabulary.tokens if "word" in token} == train


def test_long_texts_are_cut_and_counted(capsys):
    data = LabelledText(save_labelled("texts.csv", 30), max_length=4, **WHOLE)
    assert max(batch.x.values.shape[1] for batch in data.train_dataloader()) == 4
    long = sum(len(text.split()) > 3 for text, _ in data.examples("train"))
    assert f"{long} of the train split's samples were cut" in capsys.readouterr().err


TREEBANK = """# text = Vámonos al mar.
1-2\tVámonos\t_\t_\t_\t_\t_\t_\t_\t_
1\tVamos\tir\tVERB\t_\t_\t0\troot\t_\t_
2\tnos\tyo\tPRON\t_\t_\t1\tobj\t_\t_
2.1\tva\tir\tVERB\t_\t_\t_\t_\t_\t_
3\t#\t#\tSYM\t_\t_\t1\tdep\t_\t_

1\tSí\tsí\tINTJ\t_\t_\t0\troot\t_\t_
"""


def test_only_words_are_tagged_and_a_folders_files_name_their_splits():
    Path("ud").mkdir()
    for name in ("es-ud-train", "es-ud-dev", "ES-UD-TEST"):
        Path(f"ud/{name}.conllu").write_text(TREEBANK, "utf-8-sig", newline="\r\n")
    data = CoNLLU("ud", max_length=2)
    assert data.examples("test") == [(("Vamos", "nos", "#"), ("VERB", "PRON", "SYM")), (("Sí",), ("INTJ",))]
    (batch,) = data.val_dataloader()
    assert [data.codec.classes[tag] for tag in batch.y[batch.y != IGNORED]] == ["VERB", "PRON", "SYM", "INTJ"]


@pytest.mark.parametrize(
    ("text", "cause"), [("just words\n", "not CoNLL-U"), ("1\ta\ta\t_\n", "no upos"), ("", "no sen")]
)
def test_a_bad_treebank_is_refused_with_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        CoNLLU(plain(text)).train_dataloader()


def value_of(expression):
    functions = {"[MIN": min, "[MAX": max, "[MED": lambda v: int(statistics.median(v)), "[SM": lambda v: sum(v) % 10}
    stack = [[]]
    for token in expression.split():
        if token == "]":
            name, *values = stack.pop()
            stack[-1].append(functions[name](values))
        elif token in functions:
            stack.append([token])
        else:
            stack[-1].append(int(token))
    return str(stack[0][0])


def test_listops_labels_are_the_values_and_no_expression_comes_twice():
    data = ListOps(min_length=5, max_length=30, samples=300, val_size=50, test_size=50)
    examples = [each for split in ("train", "val", "test") for each in data.examples(split)]
    assert len({text for text, _ in examples}) == 400
    assert all(5 < len(text.split()) < 30 and value_of(text) == label for text, label in examples)
    assert data.sequences("train").cut == 0


@pytest.fixture
def frames():
    rng = np.random.default_rng(0)
    Path("frames").mkdir()
    for i in range(20):
        np.save(f"frames/{i}.npy", rng.normal([1e6, i % 2, 0], [1, 1, 0], (3 + i, 3)))
    Path("frames/Labels.csv").write_text(
        "file;label\n" + "".join(f"{i}{'.npy' * (i > 9)};{i % 2}\n" for i in range(20))
    )
    return "frames"


def test_vectors_are_standardised_by_the_training_frames(frames):
    (batch,) = VectorSequences(frames).train_dataloader()
    real = batch.x.values[batch.x.mask]
    torch.testing.assert_close(real.mean(0), torch.zeros(3), atol=1e-5, rtol=0)
    torch.testing.assert_close(real.std(0, correction=0), torch.tensor([1.0, 1, 0]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(np.ones((4, 2)), "features"), (np.full((4, 3), np.nan), "NaN"), (np.array([{}]), "not an array of numbers")],
)
def test_a_bad_array_is_refused_by_name(frames, content, cause):
    np.save("frames/3.npy", content)
    with pytest.raises(UserError, match=cause):
        VectorSequences(frames, **WHOLE).train_dataloader()


@pytest.mark.parametrize(("name", "sizes"), [("SST2", [6920, 872, 1821]), ("CoNLLU", [3457, 1118, 1121])])
def test_real_sets_have_their_published_sizes(real, name, sizes):
    assert [len(real(name).examples(split)) for split in ("train", "val", "test")] == sizes
