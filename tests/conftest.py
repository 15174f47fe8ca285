import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import datamodules
from datamodules.storage import data_dir
from support import QUICK, Command

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")
FOLDERS = {"CIFAR10": "cifar-10-batches-bin", "DistortedMNIST": "MNIST", "WikiText2": "wikitext-2"}
FOLDERS |= {name: name.lower() for name in ("Multi30k", "Tatoeba", "TimeMachine", "SST2", "Cora")}
FOLDERS |= {"CoNLLU": "ud-english-lines", "HousePrices": "kaggle-house"}


@pytest.fixture(scope="session", autouse=True)
def quiet_machine(tmp_path_factory):
    """One thread for each of the parallel test processes, and nothing written outside temporary folders."""
    torch.set_num_threads(1)
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("ZOO_CACHE_DIR", str(home / "cache"))
        for name in ("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "NETRC"):
            patch.setenv(name, str(home / name.lower()))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
        patch.delenv("WANDB_API_KEY", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    torch.manual_seed(0)
    yield
    for name in os.environ.keys() - before.keys():  # Lightning leaves its seed there
        del os.environ[name]


@pytest.fixture
def zoo_command(capsys):
    """Runs the command line in this process."""
    return Command(capsys)


@pytest.fixture(scope="session")
def trained(tmp_path_factory) -> Path:
    """A finished run on the digits, which tests must leave as it is."""
    from zoo.experiments.single import fit

    folder = tmp_path_factory.mktemp("trained") / "run"
    fit([*QUICK.split(), "--run_dir", str(folder)])
    return folder


@pytest.fixture
def real_path():
    """Finds a folder of real data, or skips the test where it is absent."""

    def find(name):
        if not (data_dir() / name).exists():
            pytest.skip(f"{name} is not in ZOO_DATA_DIR")
        return data_dir() / name

    return find


@pytest.fixture
def real(real_path):
    """Builds a real data set by name."""

    def build(name, **options):
        real_path(FOLDERS.get(name, name))
        return getattr(datamodules, name)(**options)

    return build


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report, checks that it is whole and needs no other file, and gives the page."""
    page = browser.new_page(offline=True)

    def open_report(path):
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(Path(path).resolve().as_uri())
        assert (requests, errors) == ([page.url], [])
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        return page

    yield open_report
    page.close()
