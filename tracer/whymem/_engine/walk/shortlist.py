"""The shortlist: which records a judge is shown, and as what. It is local, and the same for every judge."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from heapq import nlargest
from itertools import islice
from operator import mul
from typing import TypeVar

from msgspec.structs import replace

from whymem._engine.evidence.identity import compatible, normalize_name
from whymem._engine.walk.case import Case
from whymem._judge.questions import Passage
from whymem._model.records import Answer, Memory, Message, Scope, time_key
from whymem._model.times import shifted, surely_before

Worded = Message | Memory | Answer
Kind = TypeVar("Kind", Memory, Message)
Search = Callable[..., list[int]]
"""A search of `Lookup` that still lacks its `allowed`."""

WHOLE = 20
"""This few records of a kind are all shown."""
_LONGEST = 6000
_JUST_BEFORE = timedelta(minutes=2)
_MOST_VECTORS = 2000


def listed(
    records: Sequence[Kind],
    search: Search,
    allowed: Callable[[Kind], bool],
    *,
    whole: int = WHOLE,
    since: datetime | None = None,
    until: datetime | None = None,
    threads: Collection[str] | None = None,
) -> list[Kind]:
    """What a search finds among the allowed records, and then the rest of them if they are few.

    The caller may promise that it allows nothing surely before `since`, surely after `until`, or outside the
    `threads`. That changes no result, and lets a snapshot pass over such records without reading them.
    """
    if prefilter := getattr(records, "prefilter", None):
        possible = prefilter(since, until, threads)
        places = search(allowed=lambda index: possible(index) and allowed(records[index]))
    else:
        places = search(allowed=lambda index: allowed(records[index]))
    found = [records[index] for index in places]
    if len(records) <= 4 * whole and len(rest := list(filter(allowed, records))) <= whole:
        found += rest
    return distinct(found)


def memories_like(
    case: Case, text: str, limit: int, allowed: Callable[[Memory], bool], *, whole: int = 0
) -> list[Memory]:
    return listed(case.evidence.memories, partial(case.lookup.like, "memory", text, limit), allowed, whole=whole)


def messages_like(
    case: Case, text: str, limit: int, allowed: Callable[[Message], bool], *, until: datetime | None = None
) -> list[Message]:
    search = partial(case.lookup.like, "message", text, limit)
    return listed(case.evidence.messages, search, allowed, whole=0, until=until)


def distinct(records: Iterable[Kind]) -> list[Kind]:
    """Each text of each record once."""
    return list({(record.id, record.text): record for record in records}.values())


def in_time_order(records: Iterable[Kind]) -> list[Kind]:
    """An order that tells a judge nothing of rank, and does not depend on the order of the rows."""
    return sorted(distinct(records), key=lambda record: (time_key(record)[0], record.text, record.id))


def nearest_by_vector(case: Case, memory: Memory, limit: int, allowed: Callable[[Memory], bool]) -> list[Memory]:
    """The neighbours by the store's own vectors, among the latest memories."""
    vector = case.cache.with_vectors([memory])[0].embedding
    if not vector:
        return []
    others = case.cache.with_vectors(nlargest(_MOST_VECTORS, filter(allowed, case.evidence.memories), key=time_key))

    def similarity(other: Memory) -> float:
        theirs = other.embedding or ()
        cosine = sum(map(mul, vector, theirs)) / (math.hypot(*theirs) or 1) if len(theirs) == len(vector) else 0.0
        return cosine if math.isfinite(cosine) else 0.0

    return nlargest(limit, (other for other in others if other.embedding), key=similarity)


def passage(case: Case, record: Worded, about: str, *, until: datetime | None = None) -> Passage:
    """A record as a judge sees it. Of a long text it sees what bears on `about`, and no turn from after `until`."""
    key = (passage, record.id, record.text, case.moment)
    found: Passage = case.memo.get(key) or _with_context(case, record, about)
    # Only an excerpt depends on `about`.
    if key not in case.memo and not any(part.whole for part in (found, *found.before, *found.after)):
        case.memo[key] = found
    return replace(found, after=()) if found.after and surely_before(until or case.moment, found.after[0].at) else found


def _with_context(case: Case, record: Worded, about: str) -> Passage:
    bare = _bare(case, record, about)
    if isinstance(record, Memory):
        written = case.history.version_of(record, case.moment).since
        return replace(
            bare, at=written, before=tuple(_bare(case, source, about) for source in made_from(case, record, written))
        )
    if isinstance(record, Answer):
        return bare
    earlier, later = case.evidence.neighbours(record, 2)
    before, after = (tuple(_bare(case, turn, about) for turn in turns) for turns in (earlier, later[:1]))
    return replace(bare, before=before, after=after)


def made_from(case: Case, memory: Memory, written: datetime | None) -> list[Message | Memory]:
    """What pointers or timing show of a memory's source, without reading anything."""
    cited = (case.cache.get(key) for key in (memory.sources or memory.likely_sources or ())[:3])
    if found := [record for record in cited if isinstance(record, Message | Memory)]:
        return found
    turns = case.evidence.messages_until(written, 3) if written else []
    just_before = (turn for turn in turns if written and turn.at and written - turn.at <= _JUST_BEFORE)
    spoken = (turn for turn in just_before if turn.role != "assistant" and compatible(turn.scope, memory.scope))
    return list(islice(spoken, 1))


def is_rule(memory: Memory) -> bool:
    """Whether a memory tells the agent how to act."""
    return (memory.layer or "").lower() in ("heuristic", "rule", "principle")


def _bare(case: Case, record: Worded, about: str) -> Passage:
    if isinstance(record, Memory):
        speaker, author = "rule" if is_rule(record) else "memory", None
    else:
        speaker, author = (record.role or "user", record.author) if isinstance(record, Message) else ("assistant", None)
    if len(record.text) <= _LONGEST:
        return Passage(record.text, speaker, author, record.at)
    return Passage(case.lookup.excerpt(record.text, about, _LONGEST), speaker, author, record.at, whole=record.text)


def said_by_others(case: Case, scope: Scope, written: datetime, search: tuple[str, ...]) -> list[Message]:
    """What people outside a scope said in such words just before a write, latest first."""
    owners = [normalize_name(value) for value in scope.values()]
    said = [
        message
        for message in case.evidence.source.messages_between(shifted(written, -_JUST_BEFORE), written, search)
        if not compatible(scope, message.scope) and message.role not in ("assistant", "system")
        # What someone says of the owner by name may be meant for the owner's memory.
        if set(owners).isdisjoint(re.findall(r"\w+", message.text.casefold()))
    ]
    return sorted(said, key=lambda message: (time_key(message), message.id), reverse=True)
