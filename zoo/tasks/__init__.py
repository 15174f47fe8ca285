"""One base LightningModule per task: loss, metrics and `predict`. An architecture adds only its network."""

from zoo.tasks.base import Task
from zoo.tasks.classifier import Classifier
from zoo.tasks.image_classifier import ImageClassifier

__all__ = ["Classifier", "ImageClassifier", "Task"]
