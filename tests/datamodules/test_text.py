import gzip
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules import Codec, TextFile, UserError, Vocabulary
from datamodules.text import files
from datamodules.text.vocabulary import EOS, PAD, UNK
from support import save_text

SCRIPTS = 'He said: "It\'s 3.5 km, café!"\n我爱深度学习。\nहिन्दी भाषा, Ελληνικά; مرحبا بالعالم\nภาษาไทย\n한국어 문장\n'


def decoded(data, split):
    return data.codec.vocabulary.decode(data.encoded(split).tolist())


@pytest.mark.parametrize("kind", ["char", "word", "subword", "space"])
def test_every_script_keeps_its_characters(kind):
    vocabulary = Vocabulary(kind).fit([SCRIPTS] * 2)
    assert vocabulary.decode(vocabulary.encode(SCRIPTS)) == SCRIPTS


@given(st.text())
def test_subword_pieces_lose_nothing(text):
    assert "".join(Vocabulary("subword").cut(text)) == text


def test_words_stand_apart_from_punctuation_and_chinese_is_cut_by_character():
    assert Vocabulary("word", lowercase=True).cut("Va! It's 3.5, 用Python写。") == [
        *["va", "!", "it's", "3.5", ","],
        *["用", "python", "写", "。"],
    ]
    assert Vocabulary("basic_english").cut("It's OK.\nYes") == ["it", "'", "s", "ok", ".", "\n", "yes"]


def test_rare_words_are_unknown_and_subwords_spell_them():
    words, subwords = (Vocabulary(kind).fit(["the cat the hat <pad> <pad>"]) for kind in ("space", "subword"))
    assert words.tokens == ("<pad>", "<unk>", "<bos>", "<eos>", "the")
    assert words.encode("the cat <pad>\n") == [4, UNK, UNK, EOS]
    assert subwords.decode(subwords.encode("the chat")) == "the chat"
    assert len(subwords.encode(" hat")) < 4


def test_a_file_as_people_save_it_equals_a_clean_one():
    clean = Path(save_text("clean.txt", 50)).read_text("utf-8")
    messy = "\ufeff\r\n" + clean.replace(" ", "\u00a0").replace("\n", " \r\n\r\n").rstrip()
    Path("messy.txt").write_bytes(messy.encode())
    Path("old.txt").write_bytes(clean.replace("\n", "\r").encode("gb18030"))
    Path("text.GZ").write_bytes(gzip.compress(clean.encode()))
    with zipfile.ZipFile("text.zip", "w") as archive:
        archive.writestr("book/text.txt", clean)
        archive.writestr("__MACOSX/book/._text.txt", "\0")
    for data in (*map(TextFile, ["messy.txt", "text.GZ", "text.zip"]), TextFile("old.txt", encoding="gb18030")):
        assert data.codec == TextFile("clean.txt").codec
        assert "".join(text for split in ("train", "val", "test") for text in data.text(split)) == clean


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_names_the_flag(encoding):
    Path("text.txt").write_bytes(("abc" if "le" in encoding else "我爱学习").encode(encoding))
    with pytest.raises(UserError, match=r"--data\.encoding"):
        TextFile("text.txt").train_dataloader()


def test_very_long_lines_are_parted_between_words(monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 16)
    text = "alpha beta  gamma " * 9 + "end\n" + "字" * 70 + "\nshort line\n"
    Path("text.txt").write_text(text, "utf-8")
    blocks = list(TextFile("text.txt", val_size=0, test_size=0).text("train"))
    assert "".join(blocks) == text
    assert max(map(len, blocks)) <= 48
    assert {word for block in blocks for word in block.split() if word.isascii()} == {*text.split()} - {"字" * 70}


def test_the_vocabulary_comes_from_the_training_split_and_follows_an_edit():
    Path("text.txt").write_text("a b " * 40 + "c d " * 10)
    data = TextFile("text.txt", tokens="word")
    assert data.codec.vocabulary.tokens[4:] == ("a", "b")
    assert set(data.encoded("test").tolist()) == {UNK, EOS}
    assert Codec.from_dict(data.codec.to_dict()) == data.codec
    Path("text.txt").write_text("x " * 100)
    assert TextFile("text.txt", tokens="word").codec.vocabulary.tokens[4:] == ("x",)


@pytest.mark.parametrize(("text", "cause"), [(" \n", "holds no text"), ("too short " * 20, "too few for one batch")])
def test_too_little_text_is_refused(text, cause):
    Path("text.txt").write_text(text)
    with pytest.raises(UserError, match=cause):
        TextFile("text.txt").train_dataloader()


@pytest.fixture
def counting():
    """A text in which each token's number is its place, plus 4."""
    Path("text.txt").write_text("".join(chr(0x4E00 + i) for i in range(403)), "utf-8")
    return lambda **options: TextFile("text.txt", "text.txt", steps=5, batch_size=4, seed=0, **options)


@pytest.mark.parametrize("sampling", ["random", "sequential"])
def test_each_epoch_has_a_new_offset_and_labels_are_shifted(counting, sampling):
    loader, offsets = counting(sampling=sampling).train_dataloader(), set()
    for _ in range(20):
        x, y = (torch.cat(parts) for parts in list(zip(*loader, strict=True))[:2])
        assert ((y == x + 1) | (y == EOS)).all()
        assert len(x.unique()) == x.numel() >= 380
        (offset,) = (x[:, 0] % 5).unique().tolist()
        offsets.add(offset)
    assert len(offsets) == 5


def test_sequential_rows_go_on_in_every_process(counting):
    whole = counting().train_dataloader()
    halves = [list(replace(whole, batch_size=2, rank=rank, world_size=2)) for rank in (0, 1)]
    for rank, half in enumerate(halves):
        rows = torch.cat([batch.x for batch in half], 1)
        assert (rows.diff() == 1).all()
        assert rows.equal(torch.cat([batch.x[rank::2] for batch in replace(whole, epoch=0, step=0)], 1))


def test_evaluation_scores_every_token_once(counting):
    data = counting()
    x, y = (torch.cat(parts) for parts in list(zip(*data.val_dataloader(), strict=True))[:2])
    assert y[y != PAD].tolist() == data.encoded("val").tolist()
    assert x[y != PAD].tolist() == [EOS, *data.encoded("val")[:-1].tolist()]


def test_the_time_machine_is_the_textbooks(real):
    data = real("TimeMachine")
    assert "".join(sorted(data.codec.vocabulary.tokens[4:])) == " abcdefghijklmnopqrstuvwxyz"
    assert decoded(data, "train").startswith("the time machine by h g wells i the time traveller for so it")
    sizes = [len(data.encoded(split)) for split in ("train", "val", "test")]
    assert (sum(sizes), sizes[2]) == (173_428, pytest.approx(17_343, abs=32))


def test_wikitext_has_its_published_counts(real):
    data = real("WikiText2")
    assert [len(data.encoded(split)) for split in ("train", "val", "test")] == [2_088_628, 217_646, 245_569]
    assert len(data.codec.vocabulary) == 33_278 + 2  # and <pad>, <bos>
