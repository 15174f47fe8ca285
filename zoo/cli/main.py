"""The entry point. It imports nothing heavy until it knows the command, so that `zoo --help` is instant."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from zoo.cli.process import prepare_process

# Each command's function, which takes the rest of the command line, and its line of help.
COMMANDS = {
    "fit": ("train.fit", "train a model, or resume a run"),
    "validate": ("train.validate", "score a checkpoint on the validation split"),
    "test": ("train.test", "score a checkpoint on the test split"),
    "predict": ("train.predict", "run a checkpoint on your own files"),
    "summary": ("train.summary", "show a model's layers, FLOPs and training memory"),
    "export": ("train.export", "write a checkpoint as ONNX or safetensors"),
    "ablate": ("experiments.ablate", "compare batch sizes, warm-ups, BatchNorm or any option over seeds"),
    "crossval": ("experiments.crossval", "score a model by k-fold cross-validation"),
    "study": ("experiments.study", "test a claim of the courses"),
    "report": ("experiments.report", "compare any runs"),
    "dashboard": ("experiments.dashboard", "create a Weights & Biases workspace"),
    "list": ("catalogue.show", "list the models, data sets, recipes and studies"),
}
EXAMPLES = """examples:
  zoo fit --config digits
  zoo fit --model LeNet --data FashionMNIST --model.lr 0.01 --run_dir runs/lenet
  zoo test --ckpt_path runs/lenet/checkpoints/best.ckpt
  zoo ablate batch-size --values 32,256,full --model MLP --data Digits

`zoo COMMAND --help` lists a command's options."""


def main(argv: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    listing = "\n".join(f"  {name:<11}{help}" for name, (_, help) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="zoo",
        usage="zoo COMMAND [OPTIONS]",
        description=f"Train, test and study the classic deep learning architectures.\n\ncommands:\n{listing}",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"lightning-zoo {version('lightning-zoo')}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    module, function = COMMANDS[parser.parse_args(argv[:1] or ["--help"]).command][0].split(".")
    return guarded(lambda: getattr(importlib.import_module(f"zoo.cli.{module}"), function)(list(argv[1:])))


def guarded(command: Callable[[], object]) -> int:
    """The exit status of a command. A fault that the user can put right is a few lines, without a traceback."""
    from lightning.fabric.utilities.exceptions import MisconfigurationException

    from datamodules import UserError

    try:
        command()
    except BrokenPipeError:  # as in `zoo list | head`
        return 1
    except (UserError, OSError, MisconfigurationException) as error:
        if os.environ.get("LOCAL_RANK", "0") == "0" or not isinstance(error, UserError):
            print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def run() -> None:
    """The `zoo` command, which owns its process."""
    try:
        if sys.argv[1:2] and sys.argv[1] in COMMANDS:
            prepare_process()
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
