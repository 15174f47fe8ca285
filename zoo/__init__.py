"""The architectures of a first course in deep learning, as LightningModules.

Names are imported on first use, so `import zoo` is instant and a new file under `zoo/models` needs no registering.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datamodules import UserError as UserError
    from zoo import callbacks as callbacks
    from zoo import layers as layers
    from zoo import optim as optim
    from zoo.experiments.ablation import ablate as ablate
    from zoo.experiments.crossvalidation import crossval as crossval
    from zoo.experiments.single import fit as fit
    from zoo.experiments.study import study as study
    from zoo.models.attention.bahdanau import Bahdanau as Bahdanau
    from zoo.models.attention.bert import BERT as BERT
    from zoo.models.attention.bert import BERTClassifier as BERTClassifier
    from zoo.models.attention.bert import BERTTagger as BERTTagger
    from zoo.models.attention.self_attention import SelfAttentionClassifier as SelfAttentionClassifier
    from zoo.models.attention.self_attention import SelfAttentionTagger as SelfAttentionTagger
    from zoo.models.attention.transformer import Transformer as Transformer
    from zoo.models.attention.transformer_lm import TransformerLM as TransformerLM
    from zoo.models.basic.linear_regression import LinearRegression as LinearRegression
    from zoo.models.basic.logistic_regression import LogisticRegression as LogisticRegression
    from zoo.models.basic.mlp import MLP as MLP
    from zoo.models.basic.mlp import MLPRegressor as MLPRegressor
    from zoo.models.basic.nadaraya_watson import NadarayaWatson as NadarayaWatson
    from zoo.models.basic.pca import PCA as PCA
    from zoo.models.basic.perceptron import Perceptron as Perceptron
    from zoo.models.basic.softmax_regression import SoftmaxRegression as SoftmaxRegression
    from zoo.models.graph.gat import GAT as GAT
    from zoo.models.recurrent.birnn import BiRNNClassifier as BiRNNClassifier
    from zoo.models.recurrent.birnn import BiRNNTagger as BiRNNTagger
    from zoo.models.recurrent.gru import GRU as GRU
    from zoo.models.recurrent.lstm import LSTM as LSTM
    from zoo.models.recurrent.lstmn import LSTMN as LSTMN
    from zoo.models.recurrent.rnn import RNN as RNN
    from zoo.models.recurrent.seq2seq import Seq2Seq as Seq2Seq
    from zoo.models.vision.alexnet import AlexNet as AlexNet
    from zoo.models.vision.alphago_policy import AlphaGoPolicy as AlphaGoPolicy
    from zoo.models.vision.convnet import ConvNet as ConvNet
    from zoo.models.vision.food_cnn import FoodCNN as FoodCNN
    from zoo.models.vision.googlenet import GoogLeNet as GoogLeNet
    from zoo.models.vision.inception_resnet_v2 import InceptionResNetV2 as InceptionResNetV2
    from zoo.models.vision.inception_v2 import InceptionV2 as InceptionV2
    from zoo.models.vision.inception_v3 import InceptionV3 as InceptionV3
    from zoo.models.vision.inception_v4 import InceptionV4 as InceptionV4
    from zoo.models.vision.lenet import LeNet as LeNet
    from zoo.models.vision.nin import NiN as NiN
    from zoo.models.vision.resnet import ResNet as ResNet
    from zoo.models.vision.spatial_transformer_net import SpatialTransformerNet as SpatialTransformerNet
    from zoo.models.vision.vgg import VGG as VGG
    from zoo.models.vision.vit import ViT as ViT
    from zoo.runs.export import export as export
    from zoo.runs.loading import load as load
    from zoo.tasks import Classifier as Classifier
    from zoo.tasks import FlatClassifier as FlatClassifier
    from zoo.tasks import ImageClassifier as ImageClassifier
    from zoo.tasks import LanguageModel as LanguageModel
    from zoo.tasks import MaskedLM as MaskedLM
    from zoo.tasks import NodeClassifier as NodeClassifier
    from zoo.tasks import Regressor as Regressor
    from zoo.tasks import SequenceClassifier as SequenceClassifier
    from zoo.tasks import Tagger as Tagger
    from zoo.tasks import Task as Task
    from zoo.tasks import Translator as Translator

_PACKAGES = ("callbacks", "layers", "optim")
_HOMES = {
    "Classifier": "zoo.tasks",
    "FlatClassifier": "zoo.tasks",
    "ImageClassifier": "zoo.tasks",
    "LanguageModel": "zoo.tasks",
    "MaskedLM": "zoo.tasks",
    "NodeClassifier": "zoo.tasks",
    "Regressor": "zoo.tasks",
    "SequenceClassifier": "zoo.tasks",
    "Tagger": "zoo.tasks",
    "Task": "zoo.tasks",
    "Translator": "zoo.tasks",
    "UserError": "datamodules",
    "crossval": "zoo.experiments.crossvalidation",
    "ablate": "zoo.experiments.ablation",
    "export": "zoo.runs.export",
    "fit": "zoo.experiments.single",
    "load": "zoo.runs.loading",
    "study": "zoo.experiments.study",
}


def _models() -> dict[str, type]:
    return importlib.import_module("zoo.models").models()


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return importlib.import_module(f"zoo.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name[0].isupper() and name in _models():
        return _models()[name]
    raise AttributeError(f"module 'zoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_PACKAGES, *_HOMES, *_models()])
