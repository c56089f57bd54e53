"""From what the user gave as `--embedder` to an embedder."""

import re
import threading
from functools import cache
from pathlib import Path

from whymem._engine.replay.embedder import Embedder, EmbedderError
from whymem._model.errors import StoreError
from whymem._model.request import ReplayOptions

_MODEL_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_VECTOR_SUFFIXES = frozenset({".json", ".jsonl", ".txt", ".csv", ".npy"})
_CHOICES = "a model's name or folder, the URL of an OpenAI-compatible endpoint, or a file with the question's vector"

_lock = threading.Lock()


def load_embedder(options: ReplayOptions) -> Embedder:
    """The embedder that the options name. A model is loaded once in a process. Raises EmbedderError."""
    given = (options.embedder or "").strip()
    if not given:
        raise EmbedderError(f"stores do not record their embedding model; pass --embedder with {_CHOICES}")
    try:
        if "://" not in given and (path := Path(given).expanduser()).is_file() and path.suffix != ".onnx":
            from whymem._engine.replay.vectorfile import VectorFile

            return VectorFile(path)
        with _lock:
            return _model(given, options.model)
    except StoreError as error:
        raise EmbedderError(str(error)) from None
    except (OSError, RuntimeError) as error:
        raise EmbedderError(f"cannot read the --embedder ({error}); pass {_CHOICES}") from None


@cache
def _model(given: str, model: str | None) -> Embedder:
    if "://" in given:
        from whymem._engine.replay.endpoint import Endpoint

        return Endpoint(given, model)
    path = Path(given).expanduser()
    if not path.exists() and (path.suffix in _VECTOR_SUFFIXES or not _MODEL_NAME.fullmatch(given)):
        raise EmbedderError(f"there is no file or folder {given!r}; --embedder takes {_CHOICES}")
    from whymem._engine.replay.local import LocalModel, model_files

    return LocalModel(given, *model_files(given))
