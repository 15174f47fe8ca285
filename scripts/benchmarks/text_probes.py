"""Measurements on text that are no `zoo fit`: `FUNCTION ARGUMENT...`."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from itertools import islice
from time import perf_counter
from typing import Any

import psutil
import torch

import datamodules
import zoo
from benchmarks.peer_d2l import import_d2l
from benchmarks.probes import DEVICE
from datamodules.text.vocabulary import BOS, EOS, PAD
from zoo.cli.process import prepare_process

BEAM, LENGTH = 5, 16


def real_tokens(batches: str) -> dict[str, Any]:
    """The target tokens in Multi30k's first training batches."""
    loader = datamodules.Multi30k(seed=0).train_dataloader()
    return {"tokens": sum(batch.loss_terms() for batch in islice(loader, int(batches)))}


def d2l_characters(name: str, windows: str, epochs: str) -> dict[str, Any]:
    """d2l's language model on torch's fused layer, with its own Trainer and data."""
    d2l = import_d2l()
    d2l.DataModule.__init__.__defaults__ = (str(datamodules.TimeMachine().path_of("train").parent), 4)
    d2l.Module.plot = lambda *_, **__: None
    data = d2l.TimeMachine(batch_size=32, num_steps=35, num_train=int(windows))
    data.val_dataloader = lambda: None
    rnn = d2l.GRU(len(data.vocab), 256, 1)
    rnn.rnn = getattr(torch.nn, name)(len(data.vocab), 256)  # the package lacks the book's LSTM
    start = perf_counter()
    d2l.Trainer(max_epochs=int(epochs), gradient_clip_val=1, num_gpus=1).fit(
        d2l.RNNLM(rnn, len(data.vocab), lr=1), data
    )
    return {"rate": 35 * int(windows) * int(epochs) / (perf_counter() - start)}


def _our_search(data: datamodules.Multi30k) -> Callable[[torch.Tensor], object]:
    prepare_process()
    model = zoo.Transformer.for_data(data).to(DEVICE).eval()
    model.get_parameter("net.head.bias")[EOS] = -1e4
    return lambda source: model.translate(source, zoo.layers.Decoding(beam=BEAM, length=LENGTH))


def _transformers_search(data: datamodules.Multi30k) -> Callable[[torch.Tensor], object]:
    from transformers import MarianConfig, MarianMTModel

    sizes = {"layers": 3, "attention_heads": 4, "ffn_dim": 512}
    options: dict[str, Any] = {f"{part}_{name}": sizes[name] for part in ("encoder", "decoder") for name in sizes}
    options |= {"pad_token_id": PAD, "eos_token_id": EOS, "decoder_start_token_id": BOS, "forced_eos_token_id": None}
    model: Any = MarianMTModel(MarianConfig(vocab_size=8000, d_model=256, activation_function="relu", **options))
    model.to(DEVICE).eval()
    search = {"num_beams": BEAM, "min_new_tokens": LENGTH, "max_new_tokens": LENGTH}
    return lambda source: model.generate(source, attention_mask=source != PAD, **search)


@torch.no_grad()
def beam_search(who: str) -> dict[str, Any]:
    """Multi30k's first 384 validation sentences through an untrained Transformer, each to the same length."""
    data = datamodules.Multi30k()
    search = (_our_search if who == "ours" else _transformers_search)(data)
    sources = [data.sentences("val")[0][rows].to(DEVICE) for rows in torch.arange(384).split(64)]
    start = perf_counter()
    for source in sources:
        search(source)
    return {"rate": 384 / (perf_counter() - start)}


def prepare(path: str, tokens: str) -> dict[str, Any]:
    """From a text file to its three splits' numbers, with a cold cache."""
    prepare_process()
    before, start = psutil.Process().memory_info().rss, perf_counter()
    with tempfile.TemporaryDirectory() as os.environ["ZOO_CACHE_DIR"]:
        data = datamodules.TextFile(path, tokens=tokens)
        data.train_dataloader(), data.val_dataloader(), data.test_dataloader()
    return {"before": before, "seconds": perf_counter() - start}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])))
