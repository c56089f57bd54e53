"""Replays of the Mem0 fixtures, with the vectors that the real embedding model gave."""

import contextlib
import json
from datetime import UTC, datetime

from support.mem0_stores import FIXTURES, store
from whymem._engine.replay.ranking import replay
from whymem._model.request import ReplayOptions
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

VECTORS_FILE = FIXTURES / "vectors.json"
VECTORS = json.loads(VECTORS_FILE.read_text())
DINNER = "What should I cook for dinner?"
GINA = {"user": "gina"}


def replayed(given=None, *, query=DINNER, embedder=VECTORS_FILE, then=list, **options):
    """Replay one of Gina's searches. `then` turns her memories of today into those of the moment judged."""
    with contextlib.closing(Reader.open(given or [store("2.2.1-qdrant")])) as reader, reader.session():
        memories = then(reader.read(Selection(kinds=frozenset({"memory"}), scopes=(GINA,))))
        options = ReplayOptions(embedder=embedder and str(embedder), **options)
        return replay(reader, options, query=query, search=GINA, memories=memories, at=datetime.now(UTC))


def refusal(result) -> str:
    assert result.recall is None
    (note,) = result.notes
    return note
