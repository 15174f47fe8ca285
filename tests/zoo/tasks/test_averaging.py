import shutil

import torch
import torch.nn.functional as F

import zoo
from datamodules import Digits
from support import QUICK, summary

BEST = "--ckpt_path run/checkpoints/best.ckpt"


def test_mirror_images_are_views_only_of_a_model_that_was_trained_on_them():
    x = torch.randn(2, 1, 8, 8)
    for flip, count in ((False, 3), (True, 6)):
        model = zoo.MLP.for_data(Digits(flip=flip))
        views = torch.stack(model.views(x))
        assert len(views.unique(dim=0)) == count
        torch.testing.assert_close(model.average(tta=True).chances(x), views.softmax(2).mean(0))


def test_partners_see_the_picture_through_their_own_codec():
    models = [zoo.MLP.for_data(Digits()), zoo.ConvNet.for_data(Digits(train_size=10))]
    pictures = list(Digits().read("test").pixels[:5].numpy())
    expected = sum(model.probabilities(pictures) for model in models) / 2
    torch.testing.assert_close(models[0].average(partners=models[1:]).probabilities(pictures), expected)
    assert not any("partner" in name for name in models[0].state_dict())


def test_averaged_scores_stand_beside_the_runs_own(zoo_command, trained):
    shutil.copytree(trained, "run")
    zoo_command(f"fit {QUICK} --seed_everything 1 --run_dir second")
    for flags in ("", "--tta true", "--average_with second/checkpoints/best.ckpt"):
        zoo_command(f"test {BEST} {flags}")
    own, tta, mean = (loss for name, loss in summary("run").items() if name.endswith("test/loss"))
    x, y = next(iter(Digits().test_dataloader()))
    first, second = (zoo.load(f"{run}/checkpoints/best.ckpt")(x).softmax(1) for run in ("run", "second"))
    assert abs(mean - F.nll_loss(((first + second) / 2).log(), y)) < 1e-4
    assert summary("run")["test/loss"] == own != tta == summary("run")["tta/test/loss"]


def test_models_of_other_input_are_not_averaged(zoo_command, trained):
    zoo_command(f"fit {QUICK} --data.image_size 6 --run_dir run")
    assert "cannot be averaged" in zoo_command.refuses(f"test {BEST} --average_with {trained}/checkpoints/best.ckpt")
