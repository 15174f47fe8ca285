"""Translators, language models, beam search, and the preparation of text."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.measure import Line, Result, in_turns, script, zoo_fit
from benchmarks.training import ON_A_GPU, rate_lines
from datamodules import WikiText2

BATCHES, WINDOWS, EPOCHS, TEXT_BYTES = 200 if ON_A_GPU else 30, 4160, 5, 10**8
TEXTBOOK = "--model.hidden 256 --model.layers 2 --model.bidirectional false"
TRAINING_ONLY = "--trainer.max_epochs 1 --trainer.limit_val_batches 0"


def translator(name: str, rounds: int) -> Iterator[Line]:
    """Adam on batches of 128 pairs. The rate counts target tokens that are not padding."""
    flags = f"--model {name} --model.optimizer adam --model.label_smoothing 0 {TEXTBOOK * (name != 'Transformer')}"
    flags += f" --data Multi30k --data.seed 0 --trainer.limit_train_batches {BATCHES} {TRAINING_ONLY}"
    tokens = script("text_probes", "real-tokens", BATCHES)["tokens"]

    def ours() -> Result:
        result = zoo_fit(flags)
        return result | {"rate": result["rate"] * tokens / result["train/samples"]}

    peer = "tutorial nn.Transformer" if name == "Transformer" else "textbook, padded to 32"
    results = in_turns({"zoo fit": ours, peer: partial(script, "peer_translation", name, BATCHES)}, rounds, "rate")
    yield from rate_lines(results, unit="tokens")


def characters(name: str, rounds: int) -> Iterator[Line]:
    """The Time Machine, one-hot, with 256 hidden units and plain SGD on 32 windows of 35 characters."""
    flags = f"--model {name} --model.embedding 0 --model.dropout 0 --model.optimizer sgd --model.lr 1"

    def ours() -> Result:
        result = zoo_fit(f"{flags} --data TimeMachine {TRAINING_ONLY} --trainer.max_epochs {EPOCHS}")
        return result | {"rate": result["rate"] * 35}

    peer = partial(script, "text_probes", "d2l-characters", name, WINDOWS, EPOCHS)
    yield from rate_lines(in_turns({"zoo fit": ours, "d2l": peer}, rounds, "rate"), unit="tokens")


def beam_search(rounds: int) -> Iterator[Line]:
    """Five hypotheses for 16 steps, in batches of 64."""
    names = {"zoo": "ours", "transformers' generate": "theirs"}
    contenders = {name: partial(script, "text_probes", "beam-search", who) for name, who in names.items()}
    yield from rate_lines(in_turns(contenders, rounds, "rate"), unit="sentences")


def large_text(rounds: int) -> Iterator[Line]:
    """WikiText-2's training text, repeated up to 100 MB. One round is taken."""
    text = WikiText2().sources()[0].read_bytes()
    with tempfile.NamedTemporaryFile() as file:
        file.write((text * (TEXT_BYTES // len(text) + 1))[:TEXT_BYTES].rpartition(b"\n")[0])
        file.flush()
        for tokens in ("char", "word", "subword"):
            result = script("text_probes", "prepare", file.name, tokens)
            added = (result["peak"] - result["before"]) / TEXT_BYTES
            yield Line(f"by {tokens}", f"{result['seconds']:.0f} s, adds {added:.1f}x its size", peak=result["peak"])


BENCHMARKS: dict[str, Callable[[int], Iterator[Line]]] = {
    **{name.lower(): partial(translator, name) for name in ("Transformer", "Seq2Seq", "Bahdanau")},
    **{name.lower(): partial(characters, name) for name in ("RNN", "GRU", "LSTM")},
    "beam-search": beam_search,
    "large-text": large_text,
}
