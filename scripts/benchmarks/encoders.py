"""BERT, attention over long sequences, and graphs."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import made_up
from benchmarks.measure import Line, Result, in_turns, script, zoo_fit
from benchmarks.text import TRAINING_ONLY
from benchmarks.training import rate_lines

BASE, VOCABULARY, BATCHES, SENTENCES, EPOCHS = "google-bert/bert-base-uncased", 30_522, 20, 512, 200


def masked_lm(rounds: int) -> Iterator[Line]:
    """2 layers of width 128 and a vocabulary of BERT's size, on 32 windows of 128 tokens."""
    flags = f"--model BERT --data WikiText2 --data.vocab_size {VOCABULARY} --trainer.limit_train_batches {BATCHES}"

    def ours() -> Result:
        result = zoo_fit(f"{flags} {TRAINING_ONLY}")
        assert result["data/vocabulary"] == VOCABULARY
        return result | {"rate": result["rate"] * 128}

    peer = partial(script, "encoder_probes", "masked-lm", VOCABULARY, BATCHES)
    yield from rate_lines(in_turns({"zoo fit": ours, "BertForMaskedLM": peer}, rounds, "rate"), unit="tokens")


def fine_tuning(rounds: int) -> Iterator[Line]:
    """BERT-base on the same sentences of SST-2, in batches of 32."""
    flags = f"--model BERTClassifier --model.pretrained {BASE} --data SST2 --data.train_size {SENTENCES}"
    peer = partial(script, "encoder_probes", "fine-tuning", BASE, SENTENCES)
    contenders = {"zoo fit": partial(zoo_fit, f"{flags} {TRAINING_ONLY}"), "transformers, random batches": peer}
    yield from rate_lines(in_turns(contenders, rounds, "rate"), unit="sentences")


def long_attention(rounds: int) -> Iterator[Line]:
    """SelfAttentionClassifier's forward and backward pass over one sequence: the best of five."""
    for kind in ("full", "truncated", "linear"):
        for length in (1024, 4096, 16384):
            result = script("encoder_probes", "long-attention", kind, length)
            added = (result["peak"] - result["before"]) / 1e6
            yield Line(f"{kind}, {length:,} tokens", f"{result['seconds'] * 1e3:,.0f} ms, adds {added:,.0f} MB")


def cora(rounds: int) -> Iterator[Line]:
    """The paper's GAT. An epoch is an update and a validation, and for ours a checkpoint too."""

    def ours() -> Result:
        result = zoo_fit(f"--model GAT --data Cora --trainer.max_epochs {EPOCHS}")
        return result | {"rate": EPOCHS / result["seconds"]}

    peer = partial(script, "encoder_probes", "geometric", EPOCHS)
    yield from rate_lines(in_turns({"zoo fit": ours, "GATConv": peer}, rounds, "rate"), unit="epochs")


def large_graph(rounds: int) -> Iterator[Line]:
    """Three epochs on random CSV files with a million edges, each read both ways. One round is taken."""
    with tempfile.TemporaryDirectory() as folder:
        made_up.graph(Path(folder), 100_000)
        result = zoo_fit(f"--model GAT --data GraphFiles --data.path {folder} --trainer.max_epochs 3")
    yield Line("zoo fit", f"{result['data/train'] / result['rate']:.1f} s an update", peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    "masked-lm": masked_lm,
    "bert-sst2": fine_tuning,
    "long-attention": long_attention,
    "gat-cora": cora,
    "gat-million": large_graph,
}
