"""The peers of BERT and GAT, and attention alone: `FUNCTION ARGUMENT...`.

Like ours, the BERTs drop no attention weights. Their batches are ready before the clock starts.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from time import perf_counter
from typing import Any

import psutil
import torch
import torch.nn.functional as F

import datamodules
import zoo
from benchmarks.probes import DEVICE, seconds_per_call
from datamodules.storage import data_dir


def _seconds_to_train(model: Any, batches: Sequence[Mapping[str, torch.Tensor]]) -> float:
    """What transformers' Trainer does in a step."""
    optimizer, start = torch.optim.AdamW(model.to(DEVICE).train().parameters(), 3e-5, fused=True), perf_counter()
    for batch in batches:
        with torch.autocast("cuda", torch.bfloat16, enabled=DEVICE.type == "cuda"):
            loss = model(**{name: each.to(DEVICE) for name, each in batch.items()}).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    torch.get_device_module(DEVICE).synchronize()
    return perf_counter() - start


def masked_lm(vocabulary: str, batches: str) -> dict[str, Any]:
    from transformers import BertConfig, BertForMaskedLM

    sizes: dict[str, Any] = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(vocab_size=int(vocabulary), intermediate_size=512, attention_probs_dropout_prob=0.0, **sizes)
    tokens = torch.randint(5, int(vocabulary), (int(batches), 32, 128))
    ready = [{"input_ids": x, "labels": x.masked_fill(torch.rand(x.shape) > 0.15, -100)} for x in tokens]
    return {"rate": tokens.numel() / _seconds_to_train(BertForMaskedLM(config), ready)}


def fine_tuning(name: str, sentences: str) -> dict[str, Any]:
    from transformers import AutoTokenizer, BertForSequenceClassification

    data, tokenizer = datamodules.SST2(train_size=int(sentences)), AutoTokenizer.from_pretrained(name)
    texts, labels = [text for text, _ in data.examples("train")], data.targets("train")
    ready = [
        {**tokenizer([texts[i] for i in rows], padding=True, return_tensors="pt"), "labels": labels[rows]}
        for rows in torch.randperm(len(texts), generator=torch.manual_seed(0)).split(32)
    ]
    model = BertForSequenceClassification.from_pretrained(name, attention_probs_dropout_prob=0.0)
    return {"rate": len(texts) / _seconds_to_train(model, ready)}


def long_attention(kind: str, length: str) -> dict[str, Any]:
    net = zoo.SelfAttentionClassifier(attention=kind).net.to(DEVICE)
    tokens = torch.randint(4, 256, (1, int(length)), device=DEVICE)
    net(tokens[:, :128]).sum().backward()
    before = psutil.Process().memory_info().rss
    return {"before": before, "seconds": seconds_per_call(lambda: net(tokens).sum().backward(), 1)}


def geometric(epochs: str) -> dict[str, Any]:
    """The network and the loop of PyTorch Geometric's example."""
    from torch_geometric.io import read_planetoid_data
    from torch_geometric.nn import GATConv

    graph = read_planetoid_data(str(data_dir() / "cora" / "planetoid"), "cora").to(DEVICE)
    x, edges = F.normalize(graph.x, p=1), graph.edge_index
    net = torch.nn.ModuleList([GATConv(1433, 8, 8, dropout=0.6), GATConv(64, 7, dropout=0.6)]).to(DEVICE)

    def logits(training: bool) -> torch.Tensor:
        hidden = F.elu(net.train(training)[0](F.dropout(x, 0.6, training), edges))
        return net[1](F.dropout(hidden, 0.6, training), edges)

    optimizer, start = torch.optim.Adam(net.parameters(), 0.005, weight_decay=5e-4), perf_counter()
    for _ in range(int(epochs)):
        optimizer.zero_grad()
        F.cross_entropy(logits(True)[graph.train_mask], graph.y[graph.train_mask]).backward()
        optimizer.step()
        with torch.no_grad():
            (logits(False).argmax(1) == graph.y)[graph.val_mask].sum().item()
    return {"rate": int(epochs) / (perf_counter() - start)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])))
