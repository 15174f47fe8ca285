"""A first look at a command line, before LightningCLI parses it: recipes, the checkpoint, and misspelt names."""

import argparse
import difflib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning as L
import yaml

import datamodules
from datamodules.errors import UserError, require, unknown
from zoo import recipes
from zoo.models import models

PARSER_NOISE = (
    "Parser key",
    "Problem with given",
    "Does not validate",
    "Subtypes:",
    "Errors:",
    "Given value",
    "Expected a NoneType",
)


def data_sets() -> dict[str, type[datamodules.DataModule]]:
    """The data sets by name, without their base classes."""
    found = {name: getattr(datamodules, name) for name in datamodules.__all__ if not name.endswith("DataModule")}
    return {name: cls for name, cls in found.items() if issubclass(cls, datamodules.DataModule)}


@dataclass(frozen=True)
class Arguments:
    """A command line in which files come first, so that flags override them wherever they stood."""

    args: list[str]
    files: dict[str, Any]  # what the --config files say at their top level
    ckpt_path: str | None
    init_from: str | None
    model: str | None
    data: str | None
    recipe_precision: bool  # a packaged recipe asks for bfloat16, and the user has not chosen

    @classmethod
    def read(cls, args: Sequence[str]) -> "Arguments":
        """Sort a command line, and check the names of its recipes, model and data set."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("-c", "--config", action="append", default=[])
        for name in ("ckpt_path", "init_from", "model", "data"):
            parser.add_argument(f"--{name}")
        try:
            known, rest = parser.parse_known_args(args)
        except argparse.ArgumentError as error:
            raise UserError(str(error)) from error
        paths = [recipes.locate(name) for name in known.config]
        files = {key: value for path in paths for key, value in _read_yaml(path).items()}
        model, data = known.model or _class_of(files.get("model")), known.data or _class_of(files.get("data"))
        _check_name("model", model, models(), L.LightningModule)
        _check_name("data set", data, data_sets(), L.LightningDataModule)
        first = [f"--config={path}" for path in paths]
        first += [f"--{name}={value}" for name, value in vars(known).items() if name != "config" and value]
        packaged = set(paths) <= set(recipes.recipes().values()) and "precision" not in " ".join(rest)
        bfloat16 = packaged and files.get("trainer", {}).get("precision") == "bf16-mixed"
        ckpt_path, init_from = (vars(known)[name] or files.get(name) for name in ("ckpt_path", "init_from"))
        return cls(first + rest, files, ckpt_path, init_from, model, data, bfloat16)

    def dotted_names(self) -> list[str]:
        """Everything in the flags and files that could be the path of a class."""
        text = " ".join(
            [
                *(arg.partition("=")[2] if arg.startswith("--") else arg for arg in self.args),
                json.dumps(self.files, default=str),
            ]
        )
        return re.findall(r"(?<![\w./-])(?!jsonargparse\.)(?:[A-Za-z_]\w*\.)+[A-Za-z_]\w*", text, re.ASCII)

    def carried_over(self, config: dict[str, Any]) -> list[str]:
        """Notes on what a file's options became when a flag replaced its model or data set."""
        notes = []
        for part in ("model", "data"):
            old, new = self.files.get(part), config.get(part)
            if (
                isinstance(old, dict)
                and new
                and short(old.get("class_path", new["class_path"])) != short(new["class_path"])
            ):
                given, now = old.get("init_args", {}), new.get("init_args", {})
                kept = ", ".join(f"{name}={now[name]}" for name in given if name in now) or "nothing"
                dropped = ", ".join(name for name in given if name not in now)
                notes.append(
                    f"{short(new['class_path'])} keeps from the configuration's {short(old['class_path'])}: {kept}."
                    + (f" Dropped: {dropped}." if dropped else "")
                )
        return notes


def short(class_path: str) -> str:
    """A class's own name."""
    return class_path.rpartition(".")[2]


def explain(message: str, command: str, options: Iterable[str]) -> UserError:
    """The parser's complaint, cut down to its cause and a fix."""
    keys = re.findall(r'Parser key "([\w.]+)"', message)
    if wrong := re.search(r"unrecognized arguments: --([^\s=]+)|[Oo]ption '([\w.]+)' is not accepted", message):
        name = ".".join([*keys, wrong[1] or wrong[2]])
        nearest = difflib.get_close_matches(name, list(options), n=1, cutoff=0.75)
        cause = f"Unknown option --{name}." + (f" Did you mean --{nearest[0]}?" if nearest else "")
    else:
        lines = (re.sub(r"<class '([\w.]+)'>", r"\1", line.strip(" -")) for line in message.splitlines())
        reasons = dict.fromkeys(line.rstrip(".") for line in lines if line and not line.startswith(PARSER_NOISE))
        given = re.findall(r"Given value: (?!Namespace)(.{1,60})", message)[:1]
        subject = " ".join([f"--{'.'.join(keys)}", *given]) + ": " if keys else ""
        cause = f"{subject}{'; '.join(reasons)[:400]}."
    return UserError(f"{cause}\nSee `zoo {command} --help`, `zoo {command} --model.help NAME` or `--data.help NAME`.")


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    require(isinstance(content, dict), f"{path} holds no configuration. `zoo fit --print_config` shows the form.")
    return content


def _class_of(section: Any) -> str | None:
    return section.get("class_path") if isinstance(section, dict) else section


def _check_name(kind: str, name: str | None, known: Iterable[str], base: type) -> None:
    if (
        isinstance(name, str)
        and "." not in name.strip(".")
        and "{" not in name
        and name not in {*known, *_descendants(base)}
    ):
        raise unknown(kind, name, known)


def _descendants(cls: Any) -> list[str]:
    return [name for child in cls.__subclasses__() for name in (child.__name__, *_descendants(child))]
