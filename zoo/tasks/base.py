"""What all tasks share: the optimizer and its schedule, the codec, and the training curve."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import lightning as L
import torch
from lightning.pytorch.trainer.states import TrainerFn
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from datamodules import Codec, DataModule, UserError
from datamodules.errors import choose, require
from zoo.optim import OPTIMIZERS, Horizon, Schedule, Warmup, make_optimizer
from zoo.tasks import saved
from zoo.tasks.resume import ExactResume
from zoo.tasks.tally import Tally
from zoo.tasks.transfer import rebuilt

if TYPE_CHECKING:
    from typing_extensions import Self


class Task(L.LightningModule):
    """The base of every model. A task implements `step` and `predict`; an architecture builds `self.net`.

    Args:
        optimizer: sgd, momentum, nesterov, adagrad, adagrad-mean, rmsprop, adam, adamw, radam, lars, lamb, akiba
            or muon.
        lr: The peak learning rate. By default, one that suits the optimizer and the model.
        weight_decay: Applies to weights, never to biases or normalisation parameters.
        schedule: constant, step, step-imagenet, linear, cosine, one-cycle or inverse-sqrt, stepped with every update.
        warmup: A linear warm-up that multiplies the schedule: a number of steps, 2ep or 5%.
        compile: Compile the network with torch.compile.
    """

    net: nn.Module
    codec_type: ClassVar[type[Codec] | tuple[type[Codec], ...]] = Codec  # of the data that it takes
    monitor: ClassVar[tuple[str, Literal["min", "max"]]] = ("val/loss", "min")  # picks the best checkpoint
    default_epochs: int = 10
    default_clip: ClassVar[float | None] = None  # of the gradient's norm
    lr_factor: ClassVar[float] = 1.0  # the default rate, as a multiple of the optimizer's usual one
    fixed: ClassVar[tuple[str, ...]] = ()  # options that the model sets itself, and so must not be saved

    def __init__(
        self,
        optimizer: str = "adamw",
        lr: float | None = None,
        weight_decay: float = 0.0,
        schedule: str = "cosine",
        warmup: int | str = "5%",
        compile: bool = False,
    ) -> None:
        super().__init__()
        self.save_hyperparameters()
        usual_lr = choose("optimizer", optimizer, OPTIMIZERS).usual_lr
        self.hparams["lr"] = round(usual_lr * self.lr_factor, 12) if lr is None else float(lr)
        require(self.hparams["lr"] >= 0 and weight_decay >= 0, "lr and weight_decay must not be negative.")
        self.schedule = Schedule(schedule, Warmup.parse(warmup))
        self.warms_up = True  # a callback that brings its own warm-up clears this
        self.codec: Codec | None = None
        self.keeps_codec = False  # trained weights mean nothing under another
        self.horizon: Horizon | None = None  # of the fit under way
        self._tally = Tally()

    def step(self, batch: Any) -> tuple[int, dict[str, Tensor]]:
        """The number of samples in a training batch, and their mean `loss` and other scores."""
        raise NotImplementedError

    def predict(self, inputs: Any) -> list[Any]:
        """One answer for each raw input."""
        raise NotImplementedError

    def table(self, names: Sequence[str], answers: Sequence[Any]) -> Iterator[dict[str, Any]]:
        """The rows that `zoo predict` writes."""
        return ({"input": name, "prediction": answer} for name, answer in zip(names, answers, strict=True))

    def findings(self) -> dict[str, Any]:
        """What the last validation or test showed beyond its scores, as plain data for the report."""
        return {}

    def signatures(self) -> dict[str, str]:
        """How the last validation's or test's scores were computed, where there is more than one way."""
        return {}

    def forward(self, *inputs: Any) -> Any:
        return self.net(*inputs)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Evaluation mode without gradients. Afterwards every module has the mode that it had."""
        modes = {module: module.training for module in self.modules()}
        self.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            for module, mode in modes.items():
                module.training = mode

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_current_fx_name":  # Lightning sets it forty times a step, and nn.Module's checks are slow
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    # The data

    @classmethod
    def for_data(cls, data: DataModule, **options: Any) -> "Self":
        """The model with its sizes, such as the number of classes, taken from the data."""
        model = cls(**{**cls.sizes_for(data, options), **options})
        model.adopt(data.codec)
        return model

    def adapted_to(self, data: DataModule, **options: Any) -> "Self":
        """A copy to train on other data, which it reads as it always has. If the classes differ, its head is new."""
        data.take_over(self.fitted_codec)
        return rebuilt(self, data.codec, data.codec.answers != self.fitted_codec.answers, **options)

    @classmethod
    def sizes_for(cls, data: DataModule, options: Mapping[str, Any]) -> dict[str, Any]:
        """The constructor arguments that depend on the data, given the others."""
        cls.require_kind(data)
        data.dictate(cls.dictates_with(options))
        return cls.taken_sizes(data.codec)

    @classmethod
    def taken_sizes(cls, codec: Codec) -> dict[str, Any]:
        """Those of a codec's sizes that this model takes."""
        return {name: size for name, size in cls.sizes_of(codec).items() if name in cls.size_names()}

    @classmethod
    def sizes_of(cls, codec: Codec) -> dict[str, Any]:
        """A codec's sizes, by the names that this model has for them."""
        return codec.sizes()

    @property
    def fitted_codec(self) -> Any:
        """The codec, which raw input cannot be read without."""
        require(
            self.codec, "The model has no codec for raw input. Train it on one of `datamodules`, or use `for_data`."
        )
        return self.codec

    @classmethod
    def require_kind(cls, data: DataModule) -> None:
        """Refuse data of another kind before it is read, and name the models that would fit."""
        if not issubclass(data.codec_type, cls.codec_type):
            fitting = sorted(
                name for name, model in _zoo_models().items() if issubclass(data.codec_type, model.codec_type)
            )
            raise UserError(
                f"{cls.__name__} does not fit {type(data).__name__}, which holds {data.codec_type.kind} data."
                + (f"\nThese models do: {', '.join(fitting)}." if fitting else "")
            )

    @classmethod
    def dictates_with(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of the codec that a model with these options prescribes. The data fits the rest."""
        return {}

    def dictates(self) -> dict[str, Any]:
        """The fields of the codec that this model prescribes."""
        return {}

    @classmethod
    def size_names(cls) -> tuple[str, ...]:
        """Which of a codec's sizes this model takes."""
        return ()

    def adopt(self, codec: Codec) -> None:
        """Take a codec as the way from raw input to this network, if it fits."""
        name = type(self).__name__
        require(isinstance(codec, self.codec_type), f"{name} does not fit {codec.kind} data.")
        for option, size in self.taken_sizes(codec).items():
            if self.hparams[option] != size:
                raise UserError(
                    f"{name} does not fit the data: it has {option}={self.hparams[option]} and the data needs {size}.\n"
                    f"Leave out --model.{option}, or in Python use {name}.for_data(data)."
                )
        self.codec = codec

    def keep(self, codec: Codec) -> None:
        """Adopt the codec that trained weights belong to. Further training does not refit it."""
        self.adopt(codec)
        self.keeps_codec = True

    @property
    def _data(self) -> DataModule | None:
        data = getattr(self._trainer, "datamodule", None)
        return data if isinstance(data, DataModule) else None

    def setup(self, stage: str) -> None:
        if (data := self._data) is not None:
            if self.codec is None or (stage == TrainerFn.FITTING and not self.keeps_codec):
                self.require_kind(data)
                data.dictate(self.dictates())
                self.adopt(data.codec)
            self._lend_codec()
        if self.hparams["compile"]:
            self.net.compile()  # in place, so that the checkpoint's keys stay the same

    def _lend_codec(self) -> None:
        """Have the data encode its samples as this model was trained to expect."""
        if (data := self._data) is not None and self.codec is not None:
            self.require_kind(data)
            data.adopt(self.codec)

    # Training

    def rate_shares(self) -> dict[nn.Module, float]:
        """Parts of the network that train at a share of the learning rate."""
        return {}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        # A loss scaler leaves a fused optimizer's gradients scaled, and so unfit for clipping or measuring.
        fused = getattr(self.trainer.precision_plugin, "scaler", None) is None
        options = self.hparams
        horizon = self.horizon = Horizon.of(self.trainer)
        name, lr, weight_decay = options["optimizer"], options["lr"], options["weight_decay"]
        optimizer = make_optimizer(name, self, lr, weight_decay, fused, horizon.updates, self.rate_shares())

        def factor(step: int) -> float:
            warmup = self.schedule.warmup.factor(step, horizon) if self.warms_up else 1.0
            return warmup * self.schedule.decay(step, horizon)

        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": LambdaLR(optimizer, factor), "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        # Lightning's own clipping refuses fused optimizers under any mixed precision.
        if not (limit := (self.default_clip if gradient_clip_val is None else gradient_clip_val)):
            return
        parameters = [each for group in optimizer.param_groups for each in group["params"] if each.grad is not None]
        if gradient_clip_algorithm == "value":
            nn.utils.clip_grad_value_(parameters, limit)
            return
        norm = nn.utils.get_total_norm([each.grad for each in parameters])
        if not (norm.is_cpu and norm.item() < limit):  # a GPU would have to be waited for
            nn.utils.clip_grads_with_norm_(parameters, limit, norm)

    def configure_callbacks(self) -> list[L.Callback]:
        present = any(isinstance(callback, ExactResume) for callback in self.trainer.callbacks)  # type: ignore[attr-defined]
        return [] if present else [ExactResume()]

    def on_train_epoch_start(self) -> None:
        self._tally = Tally()

    def training_step(self, batch: Any) -> Tensor:
        samples, means = self.step(batch)
        self._tally.add(samples, {name: mean.detach() for name, mean in means.items()})
        return means["loss"]

    def training_scores(self, means: dict[str, float]) -> dict[str, float]:
        """What is logged for an epoch, given the means of its steps' scores."""
        return means

    def on_train_epoch_end(self) -> None:
        means = self.training_scores(self._tally.means(self.trainer))
        self.log_dict({f"train/{name}": mean for name, mean in means.items() if name != "samples"}, prog_bar=True)

    # Checkpoints

    @classmethod
    def load_from_checkpoint(cls, *args: Any, **kwargs: Any) -> "Self":
        with saved.restoring():
            return super().load_from_checkpoint(*args, **kwargs)

    def given_options(self) -> dict[str, Any]:
        """The constructor's arguments that build this model again."""
        return {name: value for name, value in self.hparams.items() if name not in self.fixed}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        options = checkpoint["hyper_parameters"] = saved.plain_items(self.given_options())
        own = saved.section(checkpoint)
        given = own["config"].get("model", {}).get("init_args", {})
        own["config"]["model"] = {"class_path": saved.class_path(type(self)), "init_args": given | options}
        own["codec"] = self.codec and self.codec.to_dict()
        saved.record_edits(self, checkpoint)
        own["tally"] = self._tally.sums(self.trainer)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        own = saved.section(checkpoint)
        saved.replay_edits(self, checkpoint)
        if own.get("codec"):
            self.keep(Codec.from_dict(own["codec"]))
            self._lend_codec()
        self._tally = Tally(own.get("tally") if self.global_rank == 0 else None)


def _zoo_models() -> dict[str, type[Task]]:
    return importlib.import_module("zoo.models").models()  # they are built on this file
