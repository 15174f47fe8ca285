"""One base LightningModule per task: loss, metrics and `predict`. An architecture adds only its network."""

from zoo.tasks.base import Task
from zoo.tasks.classifier import Classifier
from zoo.tasks.flat import FlatClassifier
from zoo.tasks.image_classifier import ImageClassifier
from zoo.tasks.language_model import LanguageModel
from zoo.tasks.masked_lm import MaskedLM
from zoo.tasks.move_predictor import MovePredictor
from zoo.tasks.node_classifier import NodeClassifier
from zoo.tasks.pretrained import Pretrainable
from zoo.tasks.regressor import Regressor
from zoo.tasks.sequence_classifier import SequenceClassifier
from zoo.tasks.tagger import Tagger
from zoo.tasks.translator import Translator
from zoo.tasks.vision import VisionModel

__all__ = [
    "Classifier",
    "FlatClassifier",
    "ImageClassifier",
    "LanguageModel",
    "MaskedLM",
    "MovePredictor",
    "NodeClassifier",
    "Pretrainable",
    "Regressor",
    "SequenceClassifier",
    "Tagger",
    "Task",
    "Translator",
    "VisionModel",
]
