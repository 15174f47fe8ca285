"""Data sets as LightningDataModules that make whole batches at a time."""

from datamodules.base import DataModule
from datamodules.batches import Batches
from datamodules.codec import Codec
from datamodules.errors import UserError
from datamodules.go.codec import GoCodec
from datamodules.go.games import GoGames
from datamodules.graphs.base import GraphDataModule
from datamodules.graphs.codec import GraphCodec
from datamodules.graphs.graph_files import GraphFiles
from datamodules.graphs.planetoid import Cora, Planetoid
from datamodules.images.base import ImageDataModule
from datamodules.images.cifar10 import CIFAR10
from datamodules.images.codec import ImageCodec
from datamodules.images.digits import Digits
from datamodules.images.distorted_mnist import DistortedMNIST
from datamodules.images.folder import ImageFolder
from datamodules.images.food11 import Food11
from datamodules.images.mnist import MNIST, FashionMNIST
from datamodules.sequences.base import SequenceDataModule
from datamodules.sequences.codec import SentenceCodec, TagCodec, VectorCodec
from datamodules.sequences.labelled_text import LabelledText
from datamodules.sequences.listops import ListOps
from datamodules.sequences.sst2 import SST2
from datamodules.sequences.treebank import CoNLLU
from datamodules.sequences.vectors import VectorSequences
from datamodules.tabular.base import TableDataModule
from datamodules.tabular.codec import TableCodec
from datamodules.tabular.house_prices import HousePrices
from datamodules.tabular.synthetic import XOR, NoisySine, Polynomial, SyntheticRegression
from datamodules.tabular.table import Table
from datamodules.text.codec import TextCodec, TranslationCodec
from datamodules.text.multi30k import Multi30k
from datamodules.text.parallel_text import ParallelText
from datamodules.text.tatoeba import Tatoeba
from datamodules.text.text_file import TextFile
from datamodules.text.time_machine import TimeMachine
from datamodules.text.vocabulary import Vocabulary
from datamodules.text.wikitext2 import WikiText2
from datamodules.text.wordpieces import WordPieces

__all__ = [
    "CIFAR10",
    "MNIST",
    "SST2",
    "XOR",
    "Batches",
    "CoNLLU",
    "Codec",
    "Cora",
    "DataModule",
    "Digits",
    "DistortedMNIST",
    "FashionMNIST",
    "Food11",
    "GoCodec",
    "GoGames",
    "GraphCodec",
    "GraphDataModule",
    "GraphFiles",
    "HousePrices",
    "ImageCodec",
    "ImageDataModule",
    "ImageFolder",
    "LabelledText",
    "ListOps",
    "Multi30k",
    "NoisySine",
    "ParallelText",
    "Planetoid",
    "Polynomial",
    "SentenceCodec",
    "SequenceDataModule",
    "SyntheticRegression",
    "Table",
    "TableCodec",
    "TableDataModule",
    "TagCodec",
    "Tatoeba",
    "TextCodec",
    "TextFile",
    "TimeMachine",
    "TranslationCodec",
    "UserError",
    "VectorCodec",
    "VectorSequences",
    "Vocabulary",
    "WikiText2",
    "WordPieces",
]
