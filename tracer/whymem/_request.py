"""What a user asks of a trace."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from whymem._records import Recall, Scope


class ReplayOptions(Struct, frozen=True, kw_only=True):
    """How to run a search again. `None` means the store's own setting."""

    embedder: str | None = None
    """A model's name or folder, an OpenAI-compatible URL, or a file that holds the query's vector."""
    model: str | None = None
    """The model to ask an endpoint for."""
    metric: str | None = None
    top_k: int | None = None
    cutoff: float | None = None


class Request(Struct, frozen=True, kw_only=True):
    """One artifact to trace, and whatever else the user knows."""

    artifact: str
    expected: str | None = None
    question: str | None = None
    scope: Scope | None = None
    at: datetime | Literal["now"] | None = None
    recall: Recall | None = None
    """A search that the user saved. It stands in for the recall behind the answer."""
    recall_file: str | None = None
    """Where that search was saved, so that a command can reproduce the trace."""
    replay: ReplayOptions | None = None
