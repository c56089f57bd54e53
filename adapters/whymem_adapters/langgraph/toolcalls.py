"""The memory tool calls in a thread. Tools can be renamed, so each is recognised by the shape of its reply."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from whymem.adapter import parse_time
from whymem_adapters.langgraph.threads import Call, Thread, Turn
from whymem_adapters.langgraph.values import split_value

_WRITTEN = re.compile(r"(created|updated|deleted|stored) memory (\S+)", re.IGNORECASE)
_ACTIONS = {"created": "add", "updated": "update", "stored": "store", "deleted": "delete"}


class SearchResult(Struct, frozen=True):
    """One result of a search, as the agent saw it."""

    prefix: str
    key: str
    text: str
    score: float | None
    written_at: datetime | None


class MemoryCall(Struct, frozen=True):
    """One call of a memory tool. `position` is that of its reply, or of the call where none came."""

    position: int
    call: Call


class Write(MemoryCall, frozen=True):
    action: str
    key: str
    text: str | None


class Search(MemoryCall, frozen=True):
    found: tuple[SearchResult, ...] | None
    """None if the search failed."""


class FailedWrite(MemoryCall, frozen=True):
    """A write that failed, or has had no reply."""

    error: str | None


class MemoryTools:
    """The names under which an application offers the memory tools."""

    def __init__(self, threads: list[Thread]) -> None:
        self._writers, self._searchers = {"manage_memory"}, {"search_memory"}
        for thread in threads:
            for _, call, reply in _exchanges(thread):
                if reply and _WRITTEN.fullmatch(reply.text.strip()):
                    self._writers.add(call.name)
                elif reply and call.name not in self._searchers and _results(reply.text):
                    self._searchers.add(call.name)

    def may_miss(self, thread: Thread) -> bool:
        """Whether a call that failed or found nothing may be to a memory tool that only other threads show as one."""
        return any(
            call.name not in self._writers | self._searchers and (not reply or reply.failed or reply.text == "[]")
            for _, call, reply in _exchanges(thread)
        )

    def uses(self, thread: Thread) -> Iterator[MemoryCall]:
        for position, call, reply in _exchanges(thread):
            if call.name in self._writers:
                if reply is None:
                    yield FailedWrite(position, call, thread.errors.get(position))
                elif written := _WRITTEN.fullmatch(reply.text.strip()):
                    action = _ACTIONS[written[1].lower()]
                    text = None if action == "delete" else split_value(call.arguments.get("content"))[0]
                    yield Write(position, call, action, written[2], text)
                elif reply.failed:
                    yield FailedWrite(position, call, reply.text)
            elif call.name in self._searchers and reply:
                found = None if reply.failed else _results(reply.text)
                if reply.failed or found is not None:
                    yield Search(position, call, found)


def _exchanges(thread: Thread) -> Iterator[tuple[int, Call, Turn | None]]:
    waiting: dict[str | None, tuple[int, Call]] = {}
    for position, turn in enumerate(thread.turns):
        waiting.update({call.id: (position, call) for call in turn.calls})
        if turn.role == "tool" and turn.reply_to in waiting:
            yield position, waiting.pop(turn.reply_to)[1], turn
    for position, call in waiting.values():
        yield position, call, None


def _results(reply: str) -> tuple[SearchResult, ...] | None:
    """The items in a search's reply, or None if it is not one."""
    if not reply.startswith("["):
        return None
    try:
        return tuple(_result(item) for item in json.loads(reply))
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _result(item: dict[str, Any]) -> SearchResult:
    prefix, score, stamp = ".".join(item["namespace"]), item.get("score"), item.get("updated_at")
    text = split_value(item["value"])[0]
    return SearchResult(
        prefix, str(item["key"]), text, None if score is None else float(score), stamp and parse_time(stamp)
    )
