"""Which of an agent's calls to its memory tools repeat one that failed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

_TEXT_ARGUMENTS = ("content", "new_str", "new_string", "new_content", "new_memory", "insert_text", "file_text", "patch")
_SAME_WORDS = 0.75


class Attempt(NamedTuple):
    """One call that writes."""

    place: int
    """Where it stands in its thread."""
    step: object
    """The model's turn that made it. Calls of one step were made before any of them had failed."""
    prompted_by: tuple[str, ...]
    tool: str
    arguments: Mapping[str, Any]
    failed: bool


def retries(attempts: Iterable[Attempt]) -> Iterator[tuple[Attempt, Attempt]]:
    """Each failed call, with the later one that did its work.

    A settled job vouches for its whole message, so nothing is yielded for a message with a failure that still stands.
    """
    by_message: dict[tuple[str, ...], list[Attempt]] = {}
    for attempt in attempts:
        by_message.setdefault(attempt.prompted_by, []).append(attempt)
    for calls in by_message.values():
        failures = [call for call in calls if call.failed]
        redone = [(failed, again) for failed in failures if (again := _retry(failed, calls))]
        if len(redone) == len(failures):
            yield from redone


def _retry(failed: Attempt, calls: list[Attempt]) -> Attempt | None:
    later = (call for call in calls if not call.failed and call.place > failed.place and call.step != failed.step)
    return next((call for call in later if _same_work(failed, call)), None)


def _same_work(failed: Attempt, later: Attempt) -> bool:
    if wanted := _words(failed):
        written = _words(later)
        return len(wanted & written) >= _SAME_WORDS * len(wanted)
    verbs = ("action", "command")
    return failed.tool == later.tool and all(failed.arguments.get(key) == later.arguments.get(key) for key in verbs)


def _words(attempt: Attempt) -> set[str]:
    text = " ".join(str(attempt.arguments.get(key) or "") for key in _TEXT_ARGUMENTS)
    return set(re.findall(r"\w+", text.casefold()))
