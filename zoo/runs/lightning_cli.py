"""LightningCLI, taught recipes, checkpoints that carry their configuration, and sizes that come from the data."""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import lightning as L
import torch
import yaml
from jsonargparse import SUPPRESS, ArgumentError, Namespace
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.plugins.io import CheckpointIO

import datamodules
from datamodules.errors import UserError, require
from zoo.optim.precision import has_bfloat16
from zoo.runs.arguments import Arguments, explain, short
from zoo.runs.checkpoints import SafeCheckpointIO
from zoo.runs.folder import flatten
from zoo.runs.overhead import NoProfiler, skip_idle_hooks, skip_idle_work
from zoo.runs.start import Start
from zoo.runs.trust import parse_saved
from zoo.runs.wandb import Mode
from zoo.tasks import Task, saved

DESCRIPTIONS = {
    "fit": "Train a model, or resume a run from its checkpoint.",
    "summary": "Print a model's layers, shapes, parameters, FLOPs and training memory. It takes the flags of fit.",
    "validate": "Score a checkpoint on the validation split.",
    "test": "Score a checkpoint on the test split.",
    "predict": "Run a checkpoint on your own input.",
}
WANDB = ("wandb_project", "wandb_group")
# What each command takes from a checkpoint's configuration.
RESTORED = {
    "fit": ("seed_everything", "trainer", "model", "data", "init_from", "arm", "wandb", *WANDB),
    "validate": ("seed_everything", "model", "data", *WANDB),
    "test": ("seed_everything", "model", "data", *WANDB),
    "predict": ("model",),
}
DECODING = {
    "beam": (int, "Hypotheses that beam search keeps; 1 is greedy. By default 5 for translation, else 1."),
    "length_penalty": (float, "Hypotheses are ranked by log P / length ** length_penalty; by default 0.75."),
    "temperature": (float, "Sample, from logits divided by this."),
    "top_k": (int, "Sample from so many of the likeliest tokens."),
    "top_p": (float, "Sample from the fewest tokens that together have this probability."),
    "length": (int, "The most tokens to write."),
}


class ZooCLI(LightningCLI):
    """Parses one command and builds its `model` and `datamodule`. `build_trainer` then makes the Trainer."""

    def __init__(self, command: str, args: Sequence[str]) -> None:
        importlib.import_module("zoo.callbacks")  # so that the parser knows their short names
        self.command = "fit" if command == "summary" else command
        self.arguments = Arguments.read(args)
        self.checkpoint = saved.read_checkpoint(path) if (path := self.arguments.ckpt_path) else None
        self.start = Start(path) if (path := self.arguments.init_from) and not self.checkpoint else None
        super().__init__(
            run=False,
            save_config_callback=None,
            seed_everything_default=0,
            trainer_defaults={"enable_model_summary": False, "num_sanity_val_steps": 0},
            auto_configure_optimizers=False,  # it would build the optimizer before a callback changes the network
            load_from_checkpoint_support=False,  # it would write import paths that Lightning follows unchecked
            parser_kwargs={"prog": f"zoo {command}", "description": DESCRIPTIONS[command], "exit_on_error": False},
        )

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_lightning_class_args(L.Trainer, "trainer")
        parser.set_defaults({f"trainer.{name}": value for name, value in self.trainer_defaults.items()})
        parser.add_lightning_class_args(L.LightningModule, "model", subclass_mode=True, required=False)
        parser.add_lightning_class_args(L.LightningDataModule, "data", subclass_mode=True, required=False)

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add = parser.add_argument
        add("--ckpt_path", type=str | None, help="A checkpoint. It brings its model, data and options.")
        if self.command != "fit":
            add("--tta", type=bool, default=False, help="Average over several views of each input.")
            add("--average_with", type=str, nargs="+", help="More checkpoints, whose probabilities are averaged in.")
            for name, (kind, meaning) in DECODING.items():
                add(f"--{name}", type=kind | None, help=meaning)
            for name in ("arm", "init_from", *(("wandb", *WANDB) if self.command == "predict" else ())):
                add(f"--{name}", type=str | None, help=SUPPRESS)  # so that a run's config.yaml can be given
        if self.command == "predict":
            add(
                "--format",
                type=Literal["table", "submission"],
                default="table",
                help="With submission, the columns are Id (the file's name without its ending) and Category.",
            )
            add("--probabilities", type=bool, default=False, help="Add a column for each class.")
            add("--input", type=str | None, help="A file, a folder of files, or text.")
            add("--encoding", type=str, default="utf-8", help="That of a table given as --input.")
            add("--output", type=str | None, help="The CSV file to write. By default the answers are printed.")
            return
        default = "a new one under runs/" if self.command == "fit" else "the checkpoint's"
        add("--run_dir", type=str | None, help=f"The folder for the results; by default {default}.")
        if self.command == "fit":
            add("--init_from", type=str | None, help="A checkpoint whose weights a new run starts from.")
            add("--arm", type=str | None, help="A name under which reports and W&B gather runs that differ in seed.")
        add("--wandb", type=Mode | None, help="Also log to Weights & Biases.")
        add("--wandb_project", type=str, default="lightning-zoo", help="The W&B project.")
        add("--wandb_group", type=str | None, help="The W&B group.")

    # Parsing

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        self.saved: dict[str, Any] = {}
        restored = None
        if self.checkpoint is not None:
            restored = parse_saved(parser, self._restorable(self.checkpoint), self.arguments.dotted_names())
            self.saved = self._plain(restored)
        elif self.start:
            restored = parse_saved(parser, self.start.config(self.arguments.model), self.arguments.dotted_names())
        try:
            self.config = parser.parse_args(self.arguments.args, namespace=restored)
        except ArgumentError as error:
            raise explain(str(error), self.command, self._options()) from error
        require(
            self.command == "fit" or self.checkpoint,
            f"`zoo {self.command}` needs trained weights.\nGive --ckpt_path RUN/checkpoints/best.ckpt.",
        )
        require(
            self.config.model,
            "No model was given.\nTry --model LeNet --data FashionMNIST, or --config digits. `zoo list` has all.",
        )
        self.plain_config = self._plain(self.config)
        self._refuse_changes()

    def _restorable(self, checkpoint: dict[str, Any]) -> dict[str, Any]:
        config = {key: value for key, value in checkpoint["zoo"]["config"].items() if key in RESTORED[self.command]}
        named = self.arguments.data
        if self.command != "fit" and named and short(named) != short((config.get("data") or {}).get("class_path", "")):
            config.pop("data", None)  # other data starts from its own defaults
        return config

    def _plain(self, config: Namespace) -> dict[str, Any]:
        plain = yaml.safe_load(self.parser.dump(config, skip_unset=False, skip_validation=True))
        options = (plain.get("data") or {}).get("init_args") or {}
        if options and plain["data"]["class_path"].startswith("datamodules."):  # to test and resume from any folder
            paths = [name for name, value in options.items() if name.endswith("path") and value]
            options |= {name: str(Path(options[name]).expanduser().absolute()) for name in paths}
        if plain.get("init_from"):
            plain["init_from"] = str(Path(plain["init_from"]).absolute())
        return {key: value for key, value in plain.items() if key in RESTORED["fit"]}

    def _options(self) -> list[str]:
        """The names that a misspelt option may have meant."""
        options = [action.dest for action in self.parser._actions]
        for part, home in (("model", "zoo"), ("data", "datamodules")):
            name = getattr(self.arguments, part) or (self.saved.get(part) or {}).get("class_path", "")
            cls: Any = getattr(sys.modules[home], short(name), object) if name else object
            options += [
                f"{part}.{option}" for base in cls.__mro__ for option in inspect.signature(base.__init__).parameters
            ]
        return options

    def _refuse_changes(self) -> None:
        """A flag that would make the checkpoint's weights or position mean something else is refused, not ignored."""
        require(
            self.command != "fit" or not self.saved or self.plain_config["init_from"] == self.saved["init_from"],
            "--ckpt_path resumes a run, and --init_from starts a new one.\nGive one of them.",
        )
        for part in ("model", "data", "seed_everything") if self.command == "fit" else ("model",):
            before, after = flatten({part: self.saved.get(part)}), flatten({part: self.plain_config[part]})
            for name, value in before.items():
                if (
                    self.saved.get(part) is not None
                    and name != "model.compile"
                    and after.get(name) not in (value, *self._unset(name))
                ):
                    raise UserError(
                        f"--{name} is {value} in the checkpoint and cannot become {after.get(name)}.\n"
                        "Leave the flag out, or start a new run."
                    )
        if self.saved.get("model") and isinstance(options := self.config.model.get("init_args"), Namespace):
            for name, value in self.saved["model"].get("init_args", {}).items():
                if options.get(name) is None:  # a run's config.yaml leaves the sizes open
                    options[name] = value

    @staticmethod
    def _unset(name: str) -> tuple[None, ...]:
        return (None,) if name.startswith("model.") else ()

    @property
    def decoding(self) -> dict[str, Any]:
        """The options for writing text that the command was given."""
        return {name: value for name in DECODING if (value := self.config.get(name)) is not None}

    # Building

    def _set_seed(self) -> None:
        if (seed := self.config.seed_everything) is not False:
            seed = L.seed_everything(None if seed is True else seed, workers=True, verbose=False)
            self.config.seed_everything = self.plain_config["seed_everything"] = seed

    def instantiate_classes(self) -> None:
        self.datamodule = self._instantiate("data") if self.command != "predict" else None
        cls = pkgutil.resolve_name(self.config.model.class_path)
        is_task = isinstance(cls, type) and issubclass(cls, Task)
        require(
            self.datamodule
            or self.command == "predict"
            or not is_task
            or cls.train_dataloader is not Task.train_dataloader,
            "No data was given.\nAdd --data NAME; `zoo list data` has the names.",
        )
        if is_task and self.checkpoint is None and isinstance(self.datamodule, datamodules.DataModule):
            self._fill_sizes(cls, self.datamodule)
        with saved.restoring(bool(self.checkpoint or self.start)):
            self.model = self._instantiate("model")
        if self.start:
            self.start.load_into(self.model)
        if isinstance(self.model, Task):
            if self.checkpoint and (codec := self.checkpoint["zoo"].get("codec")):  # Lightning would, after `setup`
                self.model.keep(datamodules.Codec.from_dict(codec))
            self._adopt_defaults(self.model)

    def _fill_sizes(self, task: type[Task], data: datamodules.DataModule) -> None:
        options = self.config.model.init_args
        codec = self.start and self.start.codec_for(data)
        for name, size in (task.taken_sizes(codec) if codec else task.sizes_for(data, options.as_dict())).items():
            if name in options and (codec or options[name] is None):
                options[name] = size

    def _instantiate(self, part: str) -> Any:
        try:
            return self.parser.instantiate(Namespace({part: self.config[part]}))[part] if self.config[part] else None
        except (ValueError, TypeError) as error:  # the parser wraps what a constructor raises
            cause: BaseException | None = error
            while cause is not None and not isinstance(cause, UserError):
                cause = cause.__cause__
            raise cause or explain(str(error), self.command, []) from None

    def _adopt_defaults(self, task: Task) -> None:
        """Write down what the model chose for itself, except its sizes, which stay open for other data."""
        if self.checkpoint is None and isinstance(self.datamodule, datamodules.DataModule):
            task.adopt(self.datamodule.codec)
        options = self.plain_config["model"]["init_args"]
        options |= saved.plain_items(
            {name: task.hparams[name] for name in options if options[name] is None and name in task.hparams}
        )
        if isinstance(self.datamodule, datamodules.DataModule):
            options |= dict.fromkeys(options.keys() & task.size_names())
        limits = self.plain_config["trainer"]
        if limits["max_epochs"] is None and limits["max_steps"] == -1 and limits["max_time"] is None:
            limits["max_epochs"] = self.config.trainer.max_epochs = task.default_epochs

    def build_trainer(
        self,
        callbacks: Sequence[L.Callback] = (),
        first: Sequence[L.Callback] = (),
        logger: Any = None,
        **overrides: Any,
    ) -> L.Trainer:
        """The configured Trainer, with `first` before the user's callbacks, the others after, and one more logger."""
        options = dict(self._instantiate("trainer")) | overrides
        plugins = as_list(options["plugins"])
        options["plugins"] = plugins + [SafeCheckpointIO()] * (not any(isinstance(p, CheckpointIO) for p in plugins))
        options["callbacks"] = [*first, *as_list(options["callbacks"]), *callbacks]
        for callback in options["callbacks"]:
            skip_idle_hooks(callback)
        options["profiler"] = options["profiler"] or NoProfiler()
        options["logger"] = [*as_list(logger), *as_list(options["logger"])] or False
        on_cuda = options["accelerator"] in ("auto", "gpu", "cuda") and torch.cuda.is_available()
        if on_cuda and options["precision"] is None and not plugins:
            options["precision"] = "bf16-mixed" if has_bfloat16(torch.device("cuda")) else "16-mixed"
        if self.arguments.recipe_precision and not has_bfloat16(torch.device("cuda" if on_cuda else "cpu")):
            options["precision"] = "16-mixed" if on_cuda else "32-true"  # emulating it would be many times slower
            self.plain_config["trainer"]["precision"] = options["precision"]
        try:
            self.trainer = L.Trainer(**options)
        except (ValueError, TypeError, RuntimeError) as error:
            raise UserError(f"The Trainer refuses its options: {error}") from error
        skip_idle_work(self.trainer, self.model, self.datamodule)
        return self.trainer


def as_list(value: Any) -> list[Any]:
    """The objects that a Trainer option holds: none, one or several."""
    return (
        [] if value is None or isinstance(value, bool) else list(value) if isinstance(value, list | tuple) else [value]
    )
