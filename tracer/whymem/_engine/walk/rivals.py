"""What else was stored or said on a memory's subject, and whether the judge finds that it replaces the memory."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from heapq import nlargest

from msgspec import Struct

from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import compatible, normalize_name
from whymem._engine.walk.backward import entities_of
from whymem._engine.walk.case import Case, once_per_memory
from whymem._engine.walk.jobs import messages_named
from whymem._engine.walk.origins import find_origins, pointers_of
from whymem._engine.walk.shortlist import in_time_order, listed, nearest_by_vector, passage
from whymem._judge.lookup import is_heading
from whymem._judge.questions import Reading, Readings, RivalsQuestion
from whymem._model.memo import memoized
from whymem._model.records import Memory, Message, Record, time_key
from whymem._model.times import surely_before

_LATER_MEMORIES = 8
_EARLIER_MEMORIES = 6
_MESSAGES = 6
_UNSTORED = 3
_MOST_JOBS = 10
_NEIGHBOURS = 3
_WHOLE_MESSAGES = 10
_LINEAGE_DEPTH = 6
_ONE_WRITE = timedelta(seconds=2)


class Rival(Struct, frozen=True):
    """A record on the same subject. Its reading is yes if it contradicts the memory, and no if it agrees."""

    record: Memory | Message
    reading: Reading
    asked: RivalsQuestion
    index: int
    readings: Readings
    """The judge's whole answer, which a person may want to change in this one place."""


def rivals_of(case: Case, memory: Memory) -> list[Rival]:
    """Among the live memories of the same person, and what the agent was told later."""
    return [] if case.skims and not _has_sure_rival(case, memory) else _read(case, memory)


@once_per_memory
def _has_sure_rival(case: Case, memory: Memory) -> bool:
    possible = case.lookup.may_have_sure_rival(passage(case, memory, memory.text))
    return possible and case.judge.has_sure_rival(case.lookup, _question(case, memory, _on_subject(case, memory)))


@once_per_memory
def _read(case: Case, memory: Memory) -> list[Rival]:
    candidates = _on_subject(case, memory)
    found = [
        other
        for other in candidates
        if isinstance(other, Memory) and not (are_kin(case, memory, other) or _other_entities(case, memory, other))
        if case.judge.reads_meaning or not case.lookup.are_unrelated_fields(memory.text, other.text)
    ]
    talk = [message for message in candidates if isinstance(message, Message)]
    return [
        rival
        for rival in ask_rivals(case, memory, [*in_time_order(found), *in_time_order(talk)])
        if not (isinstance(rival.record, Memory) and said_together(case, memory, rival.record))
    ]


@once_per_memory
def _on_subject(case: Case, memory: Memory) -> list[Memory | Message]:
    """The shortlist of a memory's rivals."""
    if is_heading(memory.text):
        return []
    written = case.history.version_of(memory, case.moment).since
    learned = learned_at(case, memory)
    sources = {link.parent.id: link.parent for link in find_origins(case, memory).links}
    talk_has_no_owner = any(isinstance(source, Message) and not source.scope for source in sources.values())

    # Most candidates have the memory's very scope.
    usual = memory.scope if memory.scope and case.evidence.is_own(memory) else object()

    def contends(other: Memory) -> bool:
        theirs = other.scope == usual or _same_person(case, memory, other)
        return theirs and other.id != memory.id and _may_contend(case, other)

    def is_later_talk(message: Message) -> bool:
        if surely_before(message.at, learned) or message.role in ("assistant", "system") or message.id in sources:
            return False
        theirs = (
            message.scope == usual or (talk_has_no_owner and not message.scope) or _same_person(case, memory, message)
        )
        return theirs and (surely_before(learned, message.at) or may_follow(message)) and case.is_past(message)

    def may_follow(message: Message) -> bool:
        """Where times are missing or tied, only its place in a source's thread shows that a message came first."""
        thread = (
            source for source in sources.values() if isinstance(source, Message) and source.thread == message.thread
        )
        return message.seq is None or all((source.seq or 0) <= message.seq for source in thread)

    memories, search = case.evidence.memories, partial(case.lookup.on_subject, "memory", memory.text)
    found = listed(
        memories,
        partial(search, _LATER_MEMORIES),
        lambda other: not surely_before(other.at, written) and contends(other),
        since=written,
    )
    found += listed(
        memories,
        partial(search, _EARLIER_MEMORIES),
        lambda other: surely_before(other.at, written) and contends(other),
        whole=8,
        until=written,
    )
    if case.judge.reads_meaning:
        # Words could say nothing of a neighbour that shares none, so the vectors are not fetched for them.
        found += nearest_by_vector(case, memory, _NEIGHBOURS, contends)
    search = partial(case.lookup.on_subject, "message", memory.text, _MESSAGES)
    talk = listed(
        case.evidence.messages, search, is_later_talk, whole=_WHOLE_MESSAGES, since=learned, until=case.moment
    )
    talk += [message for message in _never_stored(case) if is_later_talk(message)][-_UNSTORED:]
    return [*found, *(message for message in talk if not (case.answer and message.text == case.answer.question))]


def learned_at(case: Case, memory: Memory) -> datetime | None:
    """When its text was written. Where the store does not say, its last change or its latest source stands in."""
    if known := case.history.version_of(memory, case.moment).since or memory.updated_at:
        return known
    return max(filter(None, (link.parent.at for link in find_origins(case, memory).current)), default=None)


@memoized
def _never_stored(case: Case) -> list[Message]:
    """The latest messages whose job failed or still waits. They may correct a memory in any words."""
    jobs = nlargest(
        _MOST_JOBS, (job for job in case.evidence.jobs if job.status in ("failed", "pending")), key=time_key
    )
    return in_time_order(messages_named(case, [key for job in jobs for key in (job.inputs or ())[-_UNSTORED:]]))


def ask_rivals(
    case: Case, memory: Memory, records: Sequence[Memory | Message], fact: str | None = None, claim: str | None = None
) -> list[Rival]:
    if not records:
        return []
    asked = _question(case, memory, records, fact, claim)
    readings = case.judge.rivals(case.lookup, asked)
    return [Rival(records[index], reading, asked, index, readings) for index, reading in readings.items()]


def _question(
    case: Case, memory: Memory, records: Sequence[Memory | Message], fact: str | None = None, claim: str | None = None
) -> RivalsQuestion:
    candidates = tuple(passage(case, record, memory.text) for record in records)
    return RivalsQuestion(
        passage(case, memory, fact or memory.text), candidates, fact, claim, case.question if fact else None
    )


@once_per_memory
def _may_contend(case: Case, memory: Memory) -> bool:
    live = case.standing(memory).state is State.LIVE
    return live and not case.evidence.may_be_hidden(memory) and not is_heading(memory.text)


def are_kin(case: Case, first: Memory, second: Memory) -> bool:
    """Whether one was built from the other. A memory and its own parent are not rivals."""
    return second.id in _ancestors(case, first) or first.id in _ancestors(case, second)


@once_per_memory
def _ancestors(case: Case, memory: Memory) -> set[str]:
    found: set[str] = set()
    level = [memory]
    for _ in range(_LINEAGE_DEPTH):
        keys = {key for child in level for _, key, _ in pointers_of(case, child)}
        level = [parent for key in keys if (parent := case.history.memory(key)) and parent.id not in found]
        found.update(parent.id for parent in level)
    return found


def said_together(case: Case, first: Memory, second: Memory) -> bool:
    """Two facts from one message were meant to stand side by side."""
    if first.sources and second.sources:
        return len(first.sources) == 1 and first.sources == second.sources
    if not (first.at and second.at) or abs(second.at - first.at) > _ONE_WRITE:
        return False
    links = [link for memory in (first, second) for link in find_origins(case, memory).current[:1] if link.support.most]
    return len(links) == 2 and links[0].parent.id == links[1].parent.id


def _same_person(case: Case, memory: Memory, other: Record) -> bool:
    # An entry of a file that every project loads stands in one prompt with each project's own.
    shared = any(isinstance(record, Memory) and record.load_rule for record in (memory, other))
    if not (memory.scope and other.scope) and not shared:
        # What is true for everyone is not contradicted by what is true for one person.
        return not memory.scope and not other.scope and not case.history.is_ownerless(memory)
    return case.evidence.is_own(other) and compatible(memory.scope, other.scope)


def _other_entities(case: Case, first: Memory, second: Memory) -> bool:
    """Whether two like texts hang on different things that neither names. A named one may be the disputed value."""

    def unnamed(memory: Memory) -> set[str]:
        text = normalize_name(memory.text)
        return {entity.id for entity in entities_of(case, memory) if normalize_name(entity.name or "") not in text}

    if not (first.entities and second.entities):
        return False
    ours, theirs = unnamed(first), unnamed(second)
    return bool(ours and theirs) and ours.isdisjoint(theirs)
