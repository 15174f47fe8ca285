import re

import pytest
import torch
import yaml

from support import save_games, save_photos, skip_without_weights, summary
from zoo.recipes import recipes
from zoo.runs import lightning_cli
from zoo.runs.training import Training

BRIEF = "--trainer.max_steps 1 --trainer.enable_checkpointing false --data.batch_size 4 --run_dir run"


@pytest.mark.parametrize("name", recipes())
def test_every_recipe_opens_with_its_result_and_runs(real, name):
    text = recipes()[name].read_text()
    assert re.match(r"# .*\n# (Measured: .*\d.* in .* on |Not run: )", text)
    recipe, flags = yaml.safe_load(text), "--trainer.precision 32-true"
    data = recipe["data"]["class_path"]
    has_own_split = data in ("Multi30k", "Tatoeba", "WikiText2", "SST2", "CoNLLU", "Cora")
    flags += " --trainer.limit_val_batches 0" if has_own_split else " --data.val_size 10"
    flags += " --data.samples 20 --data.test_size 0" * (data == "ListOps")
    flags += " --data.train_size 100" * (data in ("Multi30k", "Tatoeba"))
    flags += " --data.train_size 8" * name.startswith("d2l")
    if data == "GoGames":
        save_games("own", 20)
    elif data in ("ImageFolder", "Food11"):
        save_photos("own", [f"{label}_{i}.png" for label in range(2) for i in range(10)])
        flags += " --data.image_size 16"
    elif data not in ("Digits", "ListOps"):
        real(data)
    if pretrained := recipe["model"].get("init_args", {}).get("pretrained"):
        skip_without_weights(pretrained)
    flags += " --data.path own" * (data in ("GoGames", "ImageFolder", "Food11"))
    flags += " --data.train_size 8 --trainer.callbacks.batch_size 8" * ("callbacks" in recipe["trainer"])
    training = Training(lightning_cli.ZooCLI("fit", f"--config {name} {flags} {BRIEF}".split()))
    training.fit()
    assert summary("run")["train/updates"] == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="it is about CPUs")
@pytest.mark.parametrize(("flags", "precision"), [([], "32-true"), (["--trainer.precision=bf16-mixed"], "bf16-mixed")])
def test_a_recipes_bfloat16_gives_way_on_a_cpu_without_it(monkeypatch, flags, precision):
    monkeypatch.setattr(lightning_cli, "has_bfloat16", lambda device: False)
    cli = lightning_cli.ZooCLI("fit", ["--config=fashion-vgg", "--data=Digits", *flags])
    assert cli.build_trainer().precision == cli.plain_config["trainer"]["precision"] == precision
