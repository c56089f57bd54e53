"""One asker's slice of the stores, arranged for the walks."""

import copy
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.copies import Copies
from whymem._engine.evidence.history import History, in_order
from whymem._engine.evidence.identity import Identity, Relation, compatible, normalize_name
from whymem._engine.evidence.source import Source
from whymem._judge.lookup import Corpus
from whymem._model.records import Answer, Audit, Entity, Job, Memory, Message, Recall, Record, Scope, time_key
from whymem._model.scopes import TRANSIENT_KEYS, scope_key
from whymem.adapter._contract import Selection

_ONE_WRITE_SECONDS = 5


class Evidence:
    """The asker's records under every identity, and those with no scope. It serves any number of traces."""

    def __init__(
        self,
        source: Source,
        identity: Identity,
        *,
        scopes: Sequence[Scope] = (),
        records: Iterable[Record] | None = None,
    ) -> None:
        """The slice is the `records`, if they have already been read, and otherwise those of the `scopes`."""
        self.source = source
        self.identity = identity
        self._preloaded = records is not None
        self.cache = self._read((*scopes, None)) if records is None else RecordCache(source, records)
        self.history = History(self.cache)
        by_kind = self.cache.by_kind()
        self._kinds_held = {kind for kind, held in by_kind.items() if held}
        self.jobs: list[Job] = sorted(by_kind["job"], key=time_key)
        self.recalls: list[Recall] = by_kind["recall"]
        self.answers: list[Answer] = by_kind["answer"]
        self.audits: Sequence[Audit] = by_kind["audit"]
        self.entities: list[Entity] = by_kind["entity"]
        self.messages: Sequence[Message] = by_kind["message"]
        if len(source.reader.adapters) > 1:
            copies = Copies()
            self.messages = [message for message in self.messages if not copies.is_copy(message)]
            self.answers = [
                answer for answer in sorted(self.answers, key=lambda a: not a.recalls) if not copies.is_copy(answer)
            ]
        self.memories: Sequence[Memory] = by_kind["memory"]
        """Every text that a memory holds or once held, so an id may come more than once.

        Going through all of these or of `messages` reads a snapshot's scope whole. A search or a look-up does not.
        """
        by_kind["memory"].extend(self._from_audit_rows())
        self._usual_scope = identity.asker if identity.is_own(identity.asker) else None
        self._relations: dict[object, Relation] = {}
        self._threads: dict[str, list[Message]] = {}

    def _read(self, scopes: tuple[Scope | None, ...]) -> RecordCache:
        return RecordCache(self.source, self.source.read(Selection(scopes=scopes)))

    def seen_by(self, identity: Identity) -> "Evidence":
        """The same records and indexes, under another filter."""
        for name, member in vars(Evidence).items():
            if isinstance(member, cached_property):
                getattr(self, name)
        view = copy.copy(self)
        view.identity, view._relations = identity, {}
        view._usual_scope = identity.asker if identity.is_own(identity.asker) else None
        return view

    def relation(self, record: Record) -> Relation:
        return self.relation_of(record.scope)

    def relation_of(self, scope: Scope | None) -> Relation:
        key = scope_key(scope)
        if key not in self._relations:
            self._relations[key] = self.identity.relation(scope)
        return self._relations[key]

    def is_own(self, record: Record) -> bool:
        return record.scope == self._usual_scope or self.relation(record) in (Relation.SAME, Relation.SECOND)

    def complete(self, kind: str, at: datetime | None = None, scope: Scope | None = None) -> bool:
        """Whether an absence of this kind proves anything, from that time on."""
        if self.source.limit_reason or (
            kind not in self._kinds_held
            and any(gap.of == kind and not gap.id and not gap.harmless for gap in self.source.gaps)
        ):
            return False
        return self.source.coverage.complete(kind, scope or self.identity.asker, at)

    def may_be_hidden(self, memory: Memory) -> bool:
        """Whether a memory that only audit rows show may have a row that could not be read, with all that it says."""
        return (
            self.history.is_audit_only(memory)
            and self.recorded("memory")
            and not self.complete("memory", memory.at, memory.scope)
        )

    def recorded(self, kind: str) -> bool:
        return self.source.coverage.recorded(kind, self.identity.asker)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(
            *([record.text for record in records] for records in (self.memories, self.messages, self.answers)),
            owners=self._names,
            authors=set(filter(None, map(user_name, self.messages))),
            bounded=self._preloaded,
        )

    @property
    def _names(self) -> list[str]:
        return [value for key, value in self.identity.asker.items() if key not in TRANSIENT_KEYS]

    def turns_of(self, thread: str) -> list[Message]:
        """The asker's messages in a thread, in order."""
        return sorted(self._turns.get(thread, ()), key=_turn_key)

    def thread(self, message: Message) -> list[Message]:
        """The message's thread, in order."""
        if message.thread is None:
            return [message]
        if message.thread not in self._threads:
            turns = self._turns.get(message.thread, [])
            if not any(turn.id == message.id for turn in turns):
                self.cache.add(found := list(self.source.read(Selection(threads=frozenset({message.thread})))))
                turns = [*{turn.id: turn for turn in (*turns, *found, message) if isinstance(turn, Message)}.values()]
            self._threads[message.thread] = sorted(turns, key=_turn_key)
        turns = self._threads[message.thread]
        if all(turn.scope == message.scope for turn in (turns[0], turns[-1])):
            return turns
        return [turn for turn in turns if compatible(turn.scope, message.scope)]

    def neighbours(self, message: Message, reach: int = 1) -> tuple[list[Message], list[Message]]:
        """The turns just before and just after a message."""
        turns = self.thread(message)
        place = bisect_right(turns, _turn_key(message), key=_turn_key) - 1
        if place < 0 or turns[place].id != message.id:
            return [], []
        return turns[max(0, place - reach) : place], turns[place + 1 : place + 1 + reach]

    def messages_until(self, moment: datetime, most: int) -> list[Message]:
        """The last messages up to a moment, latest first."""
        end = bisect_right(self._timeline, moment, key=lambda message: message.at or moment)
        return self._timeline[max(0, end - most) : end][::-1]

    def written_with(self, memory: Memory) -> list[Memory]:
        """The other memories without pointers that were written at about the same moment."""
        if memory.at is None:
            return []
        slot = write_slot(memory.at)
        near = (other for shift in (-1, 0, 1) for other in self._by_write.get(slot + shift, ()))
        close = (
            other for other in near if other.at and abs((other.at - memory.at).total_seconds()) <= _ONE_WRITE_SECONDS
        )
        return [other for other in close if other.id != memory.id and compatible(other.scope, memory.scope)]

    def written_around(self, moment: datetime, reach: timedelta) -> list[Memory]:
        """The memories that were first written this close to a moment."""

        def offset(memory: Memory) -> timedelta:
            return time_key(memory)[0] - moment

        written = self._written
        return written[bisect_left(written, -reach, key=offset) : bisect_right(written, reach, key=offset)]

    def layer_sample(self, memory: Memory, most: int) -> Sequence[Memory]:
        """Of the other memories of its layer, at least the first so many and the nearest so many in time. In order."""
        return self.memories

    @cached_property
    def _written(self) -> list[Memory]:
        return self._first_written(self.memories)

    @staticmethod
    def _first_written(memories: Sequence[Memory]) -> list[Memory]:
        return sorted({memory.id: memory for memory in reversed(memories) if memory.at}.values(), key=time_key)

    @cached_property
    def _by_write(self) -> Mapping[int, list[Memory]]:
        return self._writes_among(self.memories)

    @staticmethod
    def _writes_among(memories: Iterable[Memory]) -> dict[int, list[Memory]]:
        slots: dict[int, list[Memory]] = {}
        for memory in memories:
            if memory.at and not memory.sources:
                slots.setdefault(write_slot(memory.at), []).append(memory)
        return slots

    @cached_property
    def jobs_by_output(self) -> dict[str, list[Job]]:
        return self._jobs_by("outputs")

    @cached_property
    def jobs_by_input(self) -> dict[str, list[Job]]:
        return self._jobs_by("inputs")

    @cached_property
    def children(self) -> Mapping[str, list[Memory]]:
        """The memories that cite each id, by their own pointers or their audit rows'."""
        return self._children_among(self.memories)

    def _children_among(self, memories: Iterable[Memory]) -> dict[str, list[Memory]]:
        children: dict[str, list[Memory]] = {}
        by_id, audits_of = self.cache.by_id, self.cache.audits_of
        for memory in {memory.id: memory for memory in reversed(list(memories))}.values():
            cited: Collection[str] = memory.sources or ()
            if len(cited) > 1 or memory.id in audits_of:
                cited = set(cited).union(*(row.sources or () for row in audits_of.get(memory.id, ())))
            for key in cited:
                children.setdefault(key if key in by_id else self._resolved(key), []).append(memory)
        return children

    @cached_property
    def superseded_by(self) -> dict[str, list[Memory]]:
        """The memories that each one took the place of."""
        replaced: dict[str, list[Memory]] = {}
        for memory in self._memories_with("superseded_by"):
            if memory.superseded_by:
                replaced.setdefault(self._resolved(memory.superseded_by, "memory"), []).append(memory)
        return replaced

    @cached_property
    def retired(self) -> list[tuple[datetime, Memory]]:
        """Each memory that was retired at a known time, with that time, earliest first."""
        ending = self._memories_with("retired_at", "superseded_by", "live", names=self.cache.eventful())
        stored = filter(None, map(self.history.memory, {memory.id for memory in ending}))
        endings = ((self.history.ending(memory), memory) for memory in stored)
        timed = [(ending.since, memory) for ending, memory in endings if ending and ending.since]
        return sorted(timed, key=lambda pair: (pair[0], time_key(pair[1]), pair[1].id))

    @cached_property
    def entities_by_name(self) -> dict[str, list[Entity]]:
        """By their names without case or spacing, oldest first."""
        by_name: dict[str, list[Entity]] = {}
        for entity in sorted(self.entities, key=lambda entity: (time_key(entity), entity.id)):
            by_name.setdefault(normalize_name(entity.name or ""), []).append(entity)
        return by_name

    @cached_property
    def stray_deletes(self) -> list[Audit]:
        """The deletes of ids that have neither a row nor any other history."""
        unknown = (self.cache.audits_of[key] for key in self.cache.eventful() if key not in self.cache.by_id)
        firsts = (in_order(rows, None)[0] for rows in unknown if all(row.action == "delete" for row in rows))
        return sorted(firsts, key=lambda row: (time_key(row), row.id))

    @cached_property
    def memories_by_entity(self) -> dict[str, list[Memory]]:
        by_entity: dict[str, list[Memory]] = {}
        for memory in self._memories_with("entities"):
            for key in memory.entities or ():
                by_entity.setdefault(self._resolved(key, "entity"), []).append(memory)
        return by_entity

    def _memories_with(self, *fields: str, names: Sequence[str] = ()) -> Sequence[Memory]:
        """At least the memories with one of these ids or native ids, or fields set. `live` counts when it is false."""
        return self.memories

    def _resolved(self, key: str, *kinds: str) -> str:
        record = self.cache.get(key, *kinds)
        return record.id if record else key

    def _jobs_by(self, field: str) -> dict[str, list[Job]]:
        jobs: dict[str, list[Job]] = {}
        for job in self.jobs:
            for key in getattr(job, field) or ():
                for resolved in [record.id for record in self.cache.all(key)] or [key]:
                    jobs.setdefault(resolved, []).append(job)
        return jobs

    @cached_property
    def _turns(self) -> Mapping[str, list[Message]]:
        return self._turns_among(self.messages)

    @staticmethod
    def _turns_among(messages: Iterable[Message]) -> dict[str, list[Message]]:
        turns: dict[str, list[Message]] = {}
        for message in messages:
            if message.thread is not None:
                turns.setdefault(message.thread, []).append(message)
        return turns

    @cached_property
    def _timeline(self) -> list[Message]:
        timed = [message for message in self.messages if message.at]
        return sorted(timed, key=lambda message: (message.at, message.seq or 0))

    def _from_audit_rows(self) -> list[Memory]:
        """Deleted memories, and the past texts of the others."""
        if not (logged := self.cache.eventful()):
            return []
        stored = {memory.id for memory in self._memories_with(names=logged)}
        self.cache.prefetch(logged)
        found: list[Memory] = []
        for key in logged:
            memory = self.history.memory(key)
            if memory is not None and self.identity.is_own(memory.scope):
                found += [memory] * (memory.id not in stored) + self.history.other_texts(memory)
        return found


def write_slot(moment: datetime) -> int:
    """Memories of one write have the same slot, or neighbouring ones."""
    return int(moment.timestamp() // _ONE_WRITE_SECONDS)


def user_name(message: Message) -> str | None:
    return message.author if message.role == "user" else None


def _turn_key(message: Message) -> tuple[object, ...]:
    # Turns that share a time and have no order of their own fall back on their ids, with numbers read as numbers.
    return (*time_key(message), message.role == "assistant", len(message.id), message.id)
