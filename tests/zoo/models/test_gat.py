import csv

import pytest
import torch
import torch.nn.functional as F

import zoo
from support import save_graph, summary, trainer
from zoo.layers import GraphAttention, graph_attention, with_self_loops

N = 12


@pytest.fixture
def edges():
    return (torch.rand(N, N) < 0.2).nonzero().T


@pytest.mark.parametrize("at_once", [2**17, 1])
@pytest.mark.parametrize("score", ["additive", "dot"])
def test_edge_lists_equal_a_dense_masked_computation(monkeypatch, edges, score, at_once):
    monkeypatch.setattr(graph_attention, "EDGES_AT_ONCE", at_once)
    layer, x = GraphAttention(5, 4, 3, score=score), torch.randn(N, 5).relu()
    reads = torch.eye(N, dtype=torch.bool).index_put_((edges[1], edges[0]), torch.tensor(True))
    v, *others = layer.project(x).view(N, -1, 3, 4).permute(1, 2, 0, 3)  # each (heads, N, width)
    if score == "dot":
        scores = others[1] @ others[0].mT / 2
    else:
        scores = F.leaky_relu(v @ layer.score[1, :, :, None] + (v @ layer.score[0, :, :, None]).mT, 0.2)
    reference = (scores.masked_fill(~reads, -torch.inf).softmax(2) @ v).transpose(0, 1).flatten(1) + layer.bias

    def with_gradients(y):
        return y, torch.autograd.grad(y.sin().sum(), list(layer.parameters()), retain_graph=True)

    for features in (x, x.to_sparse()):
        ours = layer(features, with_self_loops(edges, N))
        torch.testing.assert_close(with_gradients(ours), with_gradients(reference), atol=1e-4, rtol=1e-4)


def test_a_large_graphs_recomputed_parts_drop_the_same_weights(monkeypatch, edges):
    monkeypatch.setattr(graph_attention, "EDGES_AT_ONCE", 1)
    layer = GraphAttention(3, 2, 2, dropout=0.5).double()

    def seeded(x):
        torch.manual_seed(0)
        return layer(x, with_self_loops(edges, N))

    assert torch.autograd.gradcheck(seeded, torch.randn(N, 3, dtype=torch.float64, requires_grad=True))


def test_the_network_equals_pytorch_geometrics(edges):
    conv = pytest.importorskip("torch_geometric.nn").GATConv
    net, x, theirs = zoo.GAT().net.eval(), torch.rand(N, 1433), [conv(1433, 8, heads=8), conv(64, 7)]
    for ours, layer in zip([*net.layers, net.head], theirs, strict=True):
        layer.lin.weight.data, (layer.att_src.data, layer.att_dst.data) = ours.project.weight, ours.score[:, None]
    assert sum(parameter.numel() for parameter in net.parameters()) == 92_373
    torch.testing.assert_close(net(x, edges), theirs[1](F.elu(theirs[0](x, edges)), edges))


def test_it_learns_cora(real):
    data, fitted = real("Cora"), trainer(max_epochs=30, check_val_every_n_epoch=30)
    fitted.fit(zoo.GAT.for_data(data), data)
    assert fitted.callback_metrics["val/accuracy"] > 0.6  # the largest class has 0.32


def test_a_users_graph_trains_reports_and_labels_another(zoo_command, visit):
    flags = f"--model GAT --model.dropout 0.1 --data GraphFiles --data.path {save_graph('graph', 200)}"
    zoo_command(f"fit {flags} --trainer.max_epochs 20 --run_dir run")
    assert summary("run")["val/accuracy"] > 0.85
    assert visit("run/report.html").locator("section", has_text="Node embeddings").locator("img").count() == 1
    out = zoo_command(f"predict --ckpt_path run/checkpoints/best.ckpt --input {save_graph('other', 30)}").out
    rows = list(csv.DictReader(out.splitlines()))
    assert [row["id"] for row in rows] == [f"n{i}" for i in range(30)]
    assert sum(row["prediction"] == ["even", "odd"][i % 2] for i, row in enumerate(rows)) > 24
