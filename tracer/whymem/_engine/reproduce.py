"""The command that gives a trace again."""

import shlex
from collections.abc import Sequence

from whymem._files.textbytes import ENCODING
from whymem._model.passwords import without_secrets
from whymem._model.request import Request
from whymem._model.times import format_time


def trace_words(request: Request, stores: Sequence[str], *further: str) -> list[str]:
    """A `whymem trace` command, word by word, with any further options."""
    at = request.at if request.at is None or isinstance(request.at, str) else format_time(request.at)
    options: list[tuple[str, object]] = [("--store", store) for store in stores]
    options += [*(("--expected", fact) for fact in request.expected), ("--question", request.question)]
    options += [("--scope", f"{key}={value}") for key, value in (request.scope or {}).items()]
    options += [("--at", at), ("--recall", request.recall_file)]
    if ENCODING.get() != "utf-8":
        options.append(("--encoding", ENCODING.get()))
    if replay := request.replay:
        options += [
            ("--embedder", replay.embedder and without_secrets(replay.embedder)),
            ("--embedder-model", replay.model),
        ]
        options += [("--metric", replay.metric), ("--top-k", replay.top_k), ("--cutoff", replay.cutoff)]
    words = [word for name, value in options if value is not None for word in (name, str(value))]
    words += ["--replay", *further] if replay else further
    if request.artifact.startswith("-"):
        # Nothing that follows `--` is an option.
        return ["whymem", "trace", *words, "--", request.artifact]
    return ["whymem", "trace", request.artifact, *words]


def trace_command(request: Request, stores: Sequence[str], *options: str) -> str:
    """Quoted for a POSIX shell. A password in a store's URL shows as `***`."""
    return shlex.join(trace_words(request, stores, *options))
