"""Cheap tests which show that no rule could fire, so that a text need not be read closely."""

from datetime import timedelta

from whymem._match.lexicon import fold
from whymem._records import Memory, Message
from whymem._walk.case import Case
from whymem._walk.links import Link, Origins

_OPENERS = (": ", ". ", "! ", "\n")
_RECENT = 4
_JUST_BEFORE = timedelta(minutes=10)
_LONGEST = 2000


def plain_source(case: Case, memory: Memory) -> Origins | None:
    """The origins of a memory that was written once, and repeats word for word what its one source said."""
    rows = case.history.rows(memory.id)
    if len(memory.sources or ()) > 1 or len(rows) > 1 or memory.id in case.evidence.superseded_by:
        return None
    if rows and (rows[0].action != "add" or (rows[0].sources or ()) not in ((), memory.sources)):
        return None
    if memory.sources:
        candidates = [case.pool.get(memory.sources[0])]
    elif memory.at and not memory.likely_sources:
        recent = case.evidence.messages_until(memory.at, _RECENT)
        candidates = [each for each in recent if each.at and memory.at - each.at < _JUST_BEFORE]
    else:
        return None
    for source in candidates:
        if isinstance(source, Message) and source.role != "assistant" and _repeats(case, memory.text, source.text):
            link = Link(source, "recorded" if memory.sources else "inferred", 1.0)
            return Origins(memory, case.history.version_of(memory, case.moment), [link], [], [], [])
    return None


def _repeats(case: Case, text: str, said: str) -> bool:
    """Whether the text is the whole of a message, or its last sentence after words that cast no doubt."""
    if text == said:
        return True
    if len(said) > _LONGEST or not text or not said.endswith(text) or not said[: -len(text)].endswith(_OPENERS):
        return False
    lead = fold(said[: -len(text)])
    return not any(case.matcher.lexicon.phrases(name).spans(lead) for name in ("hedges", "negations"))


def mentions_change(case: Case, text: str) -> bool:
    return bool(case.matcher.lexicon.phrases("changes").spans(fold(text[:_LONGEST])))
