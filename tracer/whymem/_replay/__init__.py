"""Running a search again from the stored vectors. Importing this loads no model and no heavy library."""

from whymem._replay.checking import VectorCheck, check_vectors
from whymem._replay.embedder import Embedder, EmbedderError
from whymem._replay.loading import load_embedder
from whymem._replay.metrics import METRICS
from whymem._replay.ranking import Replayed, replay

__all__ = [
    "METRICS",
    "Embedder",
    "EmbedderError",
    "Replayed",
    "VectorCheck",
    "check_vectors",
    "load_embedder",
    "replay",
]
