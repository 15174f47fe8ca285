"""A model as an ONNX graph whose batch size and length are free, checked against the original."""

import copy
import warnings
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from datamodules import GoCodec, GraphCodec, ImageCodec, TableCodec
from datamodules.errors import UserError, require
from datamodules.go.codec import PLANES
from datamodules.sequences.codec import LETTERS
from zoo.layers.positions import FloaterPositions, LearnedPositions
from zoo.tasks import Classifier, Regressor
from zoo.tasks.flat import Flat

TOLERANCE = 1e-3  # as a share of the largest output
GATES = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2], "RNN_TANH": [0]}  # torch's gates in ONNX's order
Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # by name: an example, and its free axes


def checked_graph(model: Any) -> bytes:
    """The graph, once onnxruntime has given the model's own outputs at sizes that the exporter has not seen."""
    name = type(model).__name__
    require(
        isinstance(model, Classifier | Flat) and model.codec,
        f"ONNX is for the zoo's classifiers, regressors and taggers, not {name}.\nExport to FILE.safetensors.",
    )
    original, inputs = Answers(model).eval(), _examples(model, 3, 70)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            graph = _graph(original, inputs)
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0][:200]
        raise UserError(f"torch cannot turn {name} into ONNX: {cause}\nExport to FILE.safetensors.") from error
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    for sizes in ((1, 5), (4, 99)):
        given = {key: example for key, (example, _) in _examples(model, *sizes).items()}
        with torch.no_grad():
            ours = original(*given.values())
        (theirs,) = session.run(None, {key: example.numpy() for key, example in given.items()})
        off = (ours - torch.from_numpy(theirs)).abs().max() / ours.abs().max().clamp(min=1e-6)
        require(off <= TOLERANCE, f"In onnxruntime {name}'s outputs are off by {off:.1%}, so nothing was written.")
    return graph


class Answers(nn.Module):
    """A model's outputs. A regressor's are in its target's units."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: Tensor) -> Tensor:
        output = self.model(*inputs)
        return self.model.scale.decode(output) if isinstance(self.model, Regressor) else output


def _examples(model: Any, B: int, T: int) -> Inputs:
    codec, batch = model.codec, {0: "batch"}
    random: Any = {"generator": torch.Generator().manual_seed(B)}
    if isinstance(codec, ImageCodec):
        return {"images": (torch.randn(B, codec.channels, codec.size, codec.size, **random), batch)}
    if isinstance(codec, GoCodec):
        return {"planes": (torch.rand(B, PLANES, 19, 19, **random).round(), batch)}
    if isinstance(codec, TableCodec):
        return {"features": (torch.randn(B, model.features, **random), batch)}
    if isinstance(codec, GraphCodec):
        edges = torch.randint(T, (2, 2 * T + 1), **random)
        return {"features": (torch.randn(T, model.features, **random), {0: "nodes"}), "edges": (edges, {1: "edges"})}
    T, free = min(T, model.max_length), {0: "batch", 1: "length"}
    mask = torch.arange(T) < torch.linspace(T, 1, B)[:, None]
    if model.features:
        return {"vectors": (torch.randn(B, T, model.features, **random), free), "mask": (mask, free)}
    inputs = {"tokens": (torch.randint(model.vocab_size, (B, T), **random), free), "mask": (mask, free)}
    letters = torch.randint(256, (B, T, LETTERS), dtype=torch.uint8, **random)
    return inputs | ({"letters": (letters, free)} if codec.spelled else {})


def _graph(original: Answers, inputs: Inputs) -> bytes:
    exported, model = copy.deepcopy(original), original.model
    for name, layer in list(exported.named_modules()):
        if isinstance(layer, nn.RNNBase):
            exported.set_submodule(name, OnnxRecurrent(layer))
        elif isinstance(layer, FloaterPositions):  # a loop over the length would fix that
            table = LearnedPositions(model.max_length, len(layer.first))
            table.weight = nn.Parameter(layer(torch.zeros(1, *table.weight.shape))[0].detach())
            exported.set_submodule(name, table)
    examples, axes = zip(*inputs.values(), strict=True)
    output = "logits" if isinstance(model, Classifier) else "output"
    options: dict[str, Any] = {"input_names": list(inputs), "output_names": [output], "dynamic_shapes": (axes,)}
    program = torch.onnx.export(exported.eval(), examples, dynamo=True, verbose=False, **options)
    assert program is not None
    return program.model_proto.SerializeToString()


class OnnxRecurrent(nn.Module):
    """One recurrent layer as ONNX's own operator. torch would trace its steps, and fix or be slow about the length."""

    def __init__(self, layer: nn.RNNBase) -> None:
        super().__init__()
        require(
            layer.batch_first and layer.mode in GATES and [len(each) for each in layer.all_weights] == [4],
            "Only recurrent layers like the zoo's can be exported: one layer and direction, with the batch first.",
        )
        order, self.kind, self.hidden = GATES[layer.mode], layer.mode.removesuffix("_TANH"), layer.hidden_size
        W, R, *biases = (
            each.detach().unflatten(0, (len(order), -1))[order].flatten(0, 1) for each in layer.parameters()
        )
        self.weights = nn.ParameterList(each[None] for each in (W, R, torch.cat(biases)))

    def forward(self, x: Tensor, state: None = None) -> tuple[Tensor, None]:
        options = {"hidden_size": self.hidden} | ({"linear_before_reset": 1} if self.kind == "GRU" else {})
        inputs, shape = [x.transpose(0, 1), *self.weights], (x.shape[1], 1, x.shape[0], self.hidden)
        states = torch.onnx.ops.symbolic(self.kind, inputs, options, dtype=x.dtype, shape=shape)  # type: ignore[arg-type]
        return states[:, 0].transpose(0, 1), None
