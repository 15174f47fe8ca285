import os
import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.sparse import csr_matrix

from datamodules import GraphFiles, Planetoid, UserError
from support import save_graph


def test_cora_is_pytorch_geometrics(real, real_path):
    reference = pytest.importorskip("torch_geometric.io").read_planetoid_data(real_path("cora") / "planetoid", "cora")
    data = real("Cora")
    features, edges = data.encoded()
    torch.testing.assert_close(features.to_dense(), reference.x / reference.x.sum(1, keepdim=True))
    assert edges.equal(reference.edge_index)
    for split, size in [("train", 140), ("val", 500), ("test", 1000)]:
        (batch,) = getattr(data, f"{split}_dataloader")()
        assert (len(batch.y), reference[f"{split}_mask"][batch.nodes].sum()) == (size, size)
        assert batch.y.equal(reference.y[batch.nodes])


@pytest.fixture
def citeseer(monkeypatch, tmp_path):
    """Seven nodes, of which the test nodes 6 and 4 come in that order, and 5 is in no file."""
    monkeypatch.setenv("ZOO_DATA_DIR", str(tmp_path))
    (folder := Path("citeseer/planetoid")).mkdir(parents=True)
    x, y = np.eye(7, dtype=np.float32), np.eye(2, dtype=np.int32)[[0, 1, 0, 1, 0, 1, 1]]
    parts = {"allx": csr_matrix(x[:4]), "tx": csr_matrix(x[[6, 4]]), "ally": y[:4], "ty": y[[6, 4]], "y": y[:2]}
    for name, content in (parts | {"graph": defaultdict(list, {0: [5, 6], 4: [1]})}).items():
        (folder / f"ind.citeseer.{name}").write_bytes(pickle.dumps(content, 3))
    (folder / "ind.citeseer.test.index").write_text("6\n4\n")
    return folder


def test_gaps_among_the_test_nodes_are_empty_and_never_scored(citeseer):
    (batch,) = Planetoid("Citeseer").test_dataloader()
    assert (batch.nodes.tolist(), batch.y.tolist()) == ([4, 6], [0, 1])
    assert batch.features.to_dense().equal(torch.diag(torch.tensor([1.0, 1, 1, 1, 1, 0, 1])))


def test_nothing_that_a_pickle_names_is_run(citeseer):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    (citeseer / "ind.citeseer.y").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(UserError, match="mkdir"):
        Planetoid("citeseer").train_dataloader()
    assert not Path("ran").exists()


def files(nodes, edges="source,target\na,b\n"):
    Path("nodes.csv").write_text(nodes)
    Path("edges.csv").write_text(edges)
    return "."


def test_a_graph_as_a_spreadsheet_saves_it_with_its_own_split_and_gaps():
    nodes = "People\nID;Size;Label;Split\na;1,5;x;Train\nb;3,5;y;train\n;;;\nc;n/a;y;dev\nd;100;;\n"
    data = GraphFiles(files(nodes, "Target;Source\nb;a\nb;a\na;d\n"), directed=True)
    features, edges = data.encoded()
    assert (features.flatten().tolist(), edges.T.tolist()) == ([-1, 1, 0, 97.5], [[3, 0], [0, 1]])
    assert [data.nodes(split) for split in ("train", "val", "test")] == [[0, 1], [2], []]


def test_without_a_split_column_nodes_are_split_80_10_10_and_edges_lead_both_ways():
    data = GraphFiles(save_graph("graph", 40))
    assert [data.size(split) for split in ("train", "val", "test")] == [32, 4, 4]
    assert data.encoded()[1].shape == (2, 80)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("id,f,label\na,1,x\nc,2,y\n", "names the node 'b'"),
        ("id,f,label\na,1,x\na,2,y\nb,1,x\n", "id a twice"),
        ("id,f,label\na,1,x\nb,tall,y\n", "'tall'"),
        ("id,label\na,x\nb,y\n", "no features"),
        ("id,f\na,1\nb,2\n", "--data.target"),
    ],
)
def test_a_bad_graph_is_refused_with_its_cause(nodes, cause):
    with pytest.raises(UserError, match=cause):
        GraphFiles(files(nodes)).train_dataloader()
