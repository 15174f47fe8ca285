import socket
from pathlib import Path

import pytest
import torch

import zoo
from datamodules import Digits
from support import CUDA, QUICK, assert_same, finish, spawn, succeed, summary, trainer, weights


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_two_processes_make_one_folder_and_train_as_one_does(zoo_command):
    sgd = f"fit {QUICK} --model.optimizer momentum --data.train_size 256"
    outcome = succeed(f"-m zoo {sgd} --data.batch_size 16 --trainer.devices 2")
    (folder,) = Path("runs").iterdir()
    assert outcome.out.count("report.html") == 1
    assert "warning" not in outcome.err.lower()
    zoo_command(f"{sgd} --data.batch_size 32 --run_dir one")
    torch.testing.assert_close(weights(folder), weights("one"))
    for key in ("train/samples", "train/loss", "val/accuracy", "val/samples"):
        assert summary(folder)[key] == pytest.approx(summary("one")[key])


def test_two_processes_score_an_odd_test_set_as_one_does(zoo_command):
    Path("odd.py").write_text(
        "from datamodules import Digits\n"
        "class Odd(Digits):\n"
        "    eval_batch_size = 50\n"
        "    def indices(self, split):\n"
        "        return super().indices(split)[:101]\n"  # so the first process has one batch more
    )
    zoo_command(f"fit {QUICK} --model ConvNet --model.widths [4] --trainer.max_epochs 1 --run_dir run")
    for devices in (1, 2):
        succeed(
            f"-m zoo test --ckpt_path run/checkpoints/best.ckpt --data odd.Odd "
            f"--trainer.accelerator cpu --trainer.devices {devices} --run_dir on{devices}"
        )
    one, two = ({k: v for k, v in summary(folder).items() if k.startswith("test/")} for folder in ("on1", "on2"))
    assert one["test/samples"] == 101
    assert two == one | {"test/loss": pytest.approx(one["test/loss"], rel=1e-6)}


def test_two_processes_stop_together_and_resume_exactly():
    fit = f"-m zoo fit {QUICK} --model.dropout 0.2 --data.train_size 300 --trainer.devices 2"
    stopper = "--trainer.callbacks user_code.SignalAt --trainer.callbacks.step 6"
    succeed(f"{fit} --run_dir whole")
    assert finish(spawn(f"{fit} {stopper} --run_dir broken")).code == 143
    succeed("-m zoo fit --ckpt_path broken/checkpoints/last.ckpt --config broken/config.yaml")
    assert_same(weights("broken"), weights("whole"))
    assert summary("broken")["train/samples"] == 900


def torchrun_node(rank, port):
    launcher = f"-m torch.distributed.run --nnodes 2 --nproc-per-node 1 --node-rank {rank}"
    launcher += f" --master-addr 127.0.0.1 --master-port {port}"
    return spawn(
        f"{launcher} -m zoo fit {QUICK} --trainer.num_nodes 2 --trainer.devices 1",
        env={"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
    )


def slurm_node(rank, port):
    job = {"SLURM_JOB_NAME": "zoo", "SLURM_JOB_ID": 7, "SLURM_NTASKS": 2, "SLURM_NTASKS_PER_NODE": 1, "SLURM_NNODES": 2}
    task = {
        "SLURM_PROCID": rank,
        "SLURM_NODEID": rank,
        "SLURM_LOCALID": 0,
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": port,
    }
    environment = {name: str(value) for name, value in (job | task).items()} | {
        "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)
    }
    return spawn(f"-m zoo fit {QUICK} --trainer.num_nodes 2 --trainer.devices 1", env=environment)


@pytest.mark.parametrize("start", [torchrun_node, slurm_node])
def test_two_nodes_on_loopback_train(start):
    port = free_port()
    outcomes = [finish(node) for node in [start(0, port), start(1, port)]]
    assert [outcome.code for outcome in outcomes] == [0, 0], outcomes
    (folder,) = Path("runs").iterdir()
    assert (summary(folder)["hardware/processes"], summary(folder)["train/samples"]) == (2, 3 * 1257)
    assert summary(folder)["val/accuracy"] > 0.85


needs_mps = pytest.mark.skipif(not torch.backends.mps.is_available(), reason="there is no Apple GPU")


@pytest.mark.parametrize("accelerator", [CUDA, pytest.param("mps", marks=needs_mps)])
def test_a_gpu_trains_and_its_checkpoint_scores_on_the_cpu(zoo_command, accelerator):
    augmented = "--data.crop 1 --data.cutout 2 --data.mixup 0.1"
    zoo_command(
        f"fit --config digits {augmented} --trainer.accelerator {accelerator} --trainer.devices 1 --run_dir gpu"
    )
    assert ("mixed" in summary("gpu")["hardware/precision"]) == (accelerator == "cuda")
    zoo_command("test --ckpt_path gpu/checkpoints/best.ckpt --trainer.accelerator cpu")
    assert summary("gpu")["test/accuracy"] > 0.9


@pytest.mark.parametrize("accelerator", ["cpu", CUDA])
def test_batches_are_made_on_the_device_and_convolutions_are_channels_last(accelerator):
    seen = []

    class Spy(zoo.ConvNet):
        def on_before_batch_transfer(self, batch, dataloader_idx):
            features = self.net.features[0](batch[0])
            seen.append((batch[0].device.type, features.is_contiguous(memory_format=torch.channels_last)))
            return batch

    data = Digits()
    trainer(accelerator=accelerator, devices=1, max_steps=1).fit(Spy.for_data(data), data)
    assert seen == [(accelerator, True)]
