"""Downloading, caching and refusing raw files, on small made-up ones and a server on loopback."""

import gzip
import hashlib
import io
import os
import pickle
import tarfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from datamodules import CIFAR10, MNIST, UserError
from datamodules.download import RawFile, fetch
from datamodules.images import cifar10
from support import assert_same, serving

CONTENT = b"pixels" * 1000


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("ZOO_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            Handler.requests.append(self.path)
            body = Handler.files.get(self.path[1:])
            self.send_response(404 if body is None else 200)
            self.end_headers()
            self.wfile.write(body or b"")

    Handler.files, Handler.requests = {}, []
    with serving(Handler) as Handler.url:
        yield Handler


def raw(url, name="a"):
    return RawFile(name, url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


def visible(folder):
    return sorted(path.name for path in Path(folder).iterdir() if path.name != ".lock")


def test_two_at_once_download_once(server):
    server.files["a.gz"] = gzip.compress(CONTENT)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: fetch([raw(f"{server.url}/a.gz")], Path("data")), range(2)))
    assert (Path("data/a").read_bytes(), visible("data"), server.requests) == (CONTENT, ["a"], ["/a.gz"])


def test_an_archive_yields_only_the_named_files(server, tmp_path):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("set/a", "set/b", "../outside"):
            member = tarfile.TarInfo(name)
            member.size = len(CONTENT)
            tar.addfile(member, io.BytesIO(CONTENT))
    server.files["set.tar.gz"] = archive.getvalue()
    fetch([raw(f"{server.url}/set.tar.gz", name) for name in "ab"], Path("data"))
    assert (visible("data"), visible(tmp_path), len(server.requests)) == (["a", "b"], ["data"], 1)


@pytest.mark.parametrize(
    "body",
    [None, b"<html>moved</html>", gzip.compress(CONTENT)[:-12], gzip.compress(b"other")],
    ids=["404", "page", "cut", "other"],
)
def test_a_bad_download_leaves_nothing_behind(server, body):
    server.files["a.gz"] = body
    with pytest.raises(UserError, match="Put these files into that folder"):
        fetch([raw(f"{server.url}/a.gz")], Path("data"))
    assert visible("data") == []


def test_without_a_network_the_error_says_what_to_put_where(monkeypatch, tmp_path):
    with serving(BaseHTTPRequestHandler) as closed:
        monkeypatch.setattr(MNIST, "url", closed)
    with pytest.raises(UserError, match="no connection") as caught:
        MNIST().train_dataloader()
    assert str(tmp_path / "data/MNIST/raw") in str(caught.value)
    assert f"{closed}/train-labels-idx1-ubyte.gz" in str(caught.value)


def test_an_archive_placed_by_hand_is_used(server):
    Path("data").mkdir()
    Path("data/a.gz").write_bytes(gzip.compress(CONTENT))
    fetch([raw(f"{server.url}/a.gz")], Path("data"))
    assert (Path("data/a").read_bytes(), server.requests) == (CONTENT, [])


def write_idx(name, array):
    path = Path("data/MNIST/raw", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype("u1").tobytes()
    )
    return path


@pytest.fixture
def idx_images():
    write_idx("train-labels-idx1-ubyte", np.arange(40) % 10)
    return write_idx("train-images-idx3-ubyte", np.random.default_rng(0).integers(256, size=(40, 28, 28)))


def test_training_needs_no_test_files_and_an_edited_file_is_read_again(idx_images):
    before = MNIST(val_size=10).fingerprint("train")
    write_idx(idx_images.name, np.ones((40, 28, 28)))
    assert MNIST(val_size=10).fingerprint("train") != before


def test_the_cache_is_reused_and_rebuilt_when_damaged(idx_images, capsys):
    before = MNIST(val_size=10).fingerprint("train")
    assert MNIST(val_size=10).fingerprint("train") == before
    assert capsys.readouterr().err.count("Caching") == 1
    (entry,) = Path("cache").glob("*.pt")
    os.truncate(entry, 100)
    assert MNIST(val_size=10).fingerprint("train") == before


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-5], lambda b: b"<html>" + b], ids=["empty", "cut", "wrong"]
)
def test_a_corrupt_idx_file_is_named(idx_images, damage):
    idx_images.write_bytes(damage(idx_images.read_bytes()))
    with pytest.raises(UserError, match=f"{idx_images.name} is corrupt"):
        MNIST(val_size=10).train_dataloader()


def test_changed_bytes_in_a_file_of_the_published_length_are_noticed(idx_images):
    write_idx("train-labels-idx1-ubyte", np.zeros(60_000))
    with pytest.raises(UserError, match="differs from the published"):
        MNIST().train_dataloader()


def write_pickled(batch):
    Path("data/cifar-10-batches-py").mkdir(parents=True, exist_ok=True)
    Path("data/cifar-10-batches-py/test_batch").write_bytes(pickle.dumps(batch, protocol=4))


def test_both_editions_of_cifar10_read_alike(monkeypatch):
    planes, labels = np.random.default_rng(0).integers(256, size=(10, 3072), dtype=np.uint8), list(range(10))
    write_pickled({"data": planes, "labels": labels})
    pickled = CIFAR10().read("test")
    content = np.column_stack([labels, planes]).astype("u1").tobytes()
    Path("data/cifar-10-batches-bin").mkdir()
    Path("data/cifar-10-batches-bin/test_batch.bin").write_bytes(content)
    with pytest.raises(UserError, match=r"test_batch\.bin is corrupt: it has 30,730 bytes"):
        CIFAR10().read("test")
    monkeypatch.setitem(
        cifar10.BINARY, "test_batch", RawFile("test_batch.bin", "", len(content), hashlib.sha256(content).hexdigest())
    )
    assert_same(CIFAR10().read("test").pixels, pickled.pixels)
    assert pickled.pixels[3, 0, 1].tolist() == planes[3, 1::1024].tolist()


def test_a_cifar10_pickle_runs_no_code():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    write_pickled(Payload())
    with pytest.raises(UserError, match="mkdir"):
        CIFAR10().read("test")
    assert not Path("ran").exists()
