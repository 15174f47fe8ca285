import csv
import io
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import torch

from datamodules import ParallelText, Tatoeba, UserError
from datamodules.download import RawFile, fetched
from datamodules.text import tatoeba
from datamodules.text.vocabulary import EOS, PAD, UNK
from support import number_pairs, save_pairs, serving

SPLITS = ("train", "val", "test")
PAIRS = [*number_pairs(30), ('"Stop, he said.', '他说"停')]


def write(name, lines, newline="\n", start=""):
    Path(name).write_bytes((start + newline.join(lines) + newline).encode())
    return name


def numbers(data):
    return [side[torch.arange(data.size(split))].tolist() for split in SPLITS for side in data.sentences(split)]


def test_files_as_people_save_them_equal_a_clean_one():
    rows = ["\t".join(pair) for pair in PAIRS]
    clean = ParallelText(write("clean.txt", rows))
    assert sorted(pair for split in SPLITS for pair in clean.pairs(split)) == sorted(PAIRS)
    with zipfile.ZipFile("pairs.zip", "w") as archive:
        archive.write(write("three.txt", [f"{row}\tCC-BY" for row in rows]))
        archive.writestr("_about.txt", "about")
    sources, targets = zip(*PAIRS, strict=True)
    for name, quoting in (("some.tsv", csv.QUOTE_MINIMAL), ("all.tsv", csv.QUOTE_ALL)):
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, "excel-tab", quoting=quoting).writerows([("source", "target"), *PAIRS])
    for data in (
        *map(ParallelText, ["pairs.zip", "some.tsv", "all.tsv"]),
        ParallelText(write("messy.tsv", [row.replace(" ", "\u00a0") + "\t" for row in rows], "\r\n\r\n", "\ufeff")),
        ParallelText(write("titled.tsv", ["My sentences", "", "Source\tTarget", *rows])),
        ParallelText(write("en", sources, "\r\n", "\ufeff"), target_path=write("zh", targets, "\n\n")),
        ParallelText("zh", target_path="en", reverse=True),
    ):
        assert (data.codec, numbers(data), data.dropped) == (clean.codec, numbers(clean), 0)
    assert clean.codec.bleu_tokenizer == "zh"


@pytest.mark.parametrize(
    ("sources", "targets", "cause"),
    [
        (["a", "b", "c"], ["x", "y"], "has 3 sentences and .* has 2"),
        (["a", "", "b", "c"], ["x", "y", "", "z"], "blank lines in different places"),
        (["a,x", "b,y"], None, "a tab between them"),
        (["1\ta\tx", "2\tb\ty"], None, "row numbers"),
        (["a\tx", "1\tb\t2\ty"], None, "Line 2 .* 4 columns"),
    ],
)
def test_unclear_files_are_refused(sources, targets, cause):
    with pytest.raises(UserError, match=cause):
        ParallelText(write("a.txt", sources), target_path=targets and write("b.txt", targets)).train_dataloader()


def test_long_pairs_are_cut_before_their_eos_and_the_counts_are_shown(capsys):
    path = write("pairs.txt", ["a b c d e\tv w", "lonely", "a\tv w x", "\tlonely"])
    data = ParallelText(path, tokens="word", min_count=1, max_length=4, val_size=0, test_size=0)
    ((source, target, _),) = data.train_dataloader()
    a, b, c = data.codec.source.encode("a b c")
    assert sorted(source.tolist()) == [[a, EOS, PAD, PAD], [a, b, c, EOS]]
    assert (target == EOS).sum(1).tolist() == [1, 1]
    data.setup("fit")
    assert "1 were cut to 4 tokens, and 2 dropped" in capsys.readouterr().err


def test_a_source_stays_in_one_split_and_the_vocabulary_in_training():
    rows = [f"{source}\t{target}{i}" for source, target in number_pairs(50) for i in range(3)]
    data = ParallelText(write("pairs.txt", rows))
    assert [data.size(split) for split in SPLITS] == [120, 15, 15]
    assert sum(len({source for source, _ in data.pairs(split)}) for split in SPLITS) == 50
    assert ParallelText("pairs.txt", train_size=100).size("train") == 100
    data = ParallelText("pairs.txt", write("val.txt", ["Ж\tЖ"]))
    assert UNK in next(iter(data.val_dataloader())).source


def test_batches_hold_similar_lengths_and_each_pair_once_over_all_processes():
    data = ParallelText(save_pairs("pairs.txt", 403), val_size=0, test_size=0, batch_size=4, tokens="word")
    loader = data.train_dataloader()
    shards = [list(replace(loader, rank=rank, world_size=2)) for rank in (0, 1)]
    assert len(shards[0]) == len(shards[1])
    sources = [tuple(row[row != PAD].tolist()) for shard in shards for batch in shard for row in batch.source]
    assert len(set(sources)) == len(sources) == 403
    lengths = [batch.target.shape[1] for batch in shards[0]]
    assert lengths != sorted(lengths)
    assert sum(int((batch.target == PAD).sum()) for batch in shards[0]) < 20


def test_a_zip_and_a_plain_file_are_downloaded(monkeypatch, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(save_pairs("pairs.txt", 100), "fra-eng/fra.txt")
    Path("fra-eng.zip").write_bytes(packed.getvalue())
    monkeypatch.setenv("ZOO_DATA_DIR", str(tmp_path / "data"))
    with serving(SimpleHTTPRequestHandler) as address:
        monkeypatch.setattr(tatoeba, "FRENCH", f"{address}/fra-eng.zip")
        assert Tatoeba().size("train") == 93
        plain = partial(RawFile, "pairs.txt", f"{address}/pairs.txt")
        assert fetched(plain(), tmp_path / "plain").read_bytes() == Path("pairs.txt").read_bytes()
        with pytest.raises(UserError, match=r"does not hold the published pairs\.txt"):
            fetched(plain(1, "0" * 64), tmp_path / "wrong")


def test_the_real_sets_have_their_sizes(real):
    assert [real("Multi30k").size(split) for split in SPLITS] == [29_000, 1_014, 1_000]
    assert real("Multi30k", reverse=True).pairs("test")[0][0].startswith("A man in an orange hat")
    assert sum(map(real("Tatoeba").size, SPLITS)) == 167_130
    chinese = real("Tatoeba", language="cmn", train_size=600)
    assert (chinese.size("train"), chinese.codec.bleu_tokenizer) == (600, "zh")
