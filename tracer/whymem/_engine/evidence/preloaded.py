"""The stores, read once and held, so that no scope costs a further scan."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn

from msgspec.structs import replace

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.source import Limits, Source
from whymem._model.coverage import Coverages
from whymem._model.errors import StoreError
from whymem._model.records import KINDS, Audit, Gap, Memory, Message, Record, Scope, pointers, time_key
from whymem._model.scopes import scope_key
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

Progress = Callable[[str, int, int | None], None]
"""Told the stage, how much of it is done, and the total if that is known."""

_REPORT_EVERY = 1024
# Enough for any chain that crosses scopes by design. What lies beyond is fetched when a walk gets there.
_POINTER_ROUNDS = 6


class _Disconnected(Reader):
    def _refuse(self, *_: object, **__: object) -> NoReturn:
        # An ordinary error could be turned into a blind spot, and the work would go on without the records.
        raise SystemExit

    read = scopes = scopes_of = coverage = _refuse


class PreloadedSource(Source):
    """A source that answers from what it has read. With a scope, ids that lead outside it are fetched."""

    def __init__(self, reader: Reader, limits: Limits, scope: Scope | None = None) -> None:
        super().__init__(reader, limits)
        self.live = Source(reader, limits)
        self.scope = scope
        self.cache = RecordCache(self.live, ())
        self.own: list[Record] = []
        """The records that were selected, without those that were fetched for a pointer."""
        self._shared: dict[object, Any] = {}
        self._asked: set[str] = set()
        self._vector_hashes: dict[str, int] = {}
        self._loaded_gaps = 0

    def load(self, progress: Progress) -> None:
        selection = Selection(embeddings=True)
        if self.scope is not None:
            identity = self.live.identity(self.scope, self.scope)
            selection = replace(selection, scopes=(*self.live.scopes_of(identity), None))
            self.cache.add(identity.alias_entities)
        try:
            self.cache.add(self._slimmed(selection, progress))
        except StoreError:
            if not self._load_by_kind(selection, progress):
                raise
        self.own = list(self.cache.by_id.values())
        fresh = self.own
        for _ in range(_POINTER_ROUNDS if self.scope is not None else 0):
            fresh = self._fetch(key for record in fresh for key in pointers(record))
        self.gaps, self.limit_reason = self.live.gaps, self.live.limit_reason
        self._loaded_gaps = len(self.gaps)

    @property
    def has_new_gaps(self) -> bool:
        """Whether a gap was met after `load`."""
        return len(self.gaps) != self._loaded_gaps

    def read(self, selection: Selection) -> Iterator[Record]:
        """By ids or by threads, which is all that a walk asks for once it has its slice."""
        self._fetch(selection.ids)
        found = [record for key in selection.ids for record in self.named(key)]
        found += [message for thread in selection.threads for message in self._threads.get(thread, ())]
        return (record for record in found if selection.wants(record.kind))

    def messages_between(self, start: datetime, end: datetime, words: tuple[str, ...]) -> list[Message]:
        if self.scope is not None:
            return self.live.messages_between(start, end, words)
        times, messages = self._timeline
        return messages[bisect_left(times, start) : bisect_right(times, end)]

    def vectors(self, ids: Iterable[str]) -> dict[str, tuple[float, ...]]:
        return self.live.vectors(ids)

    def vector_hash(self, memory: Memory) -> int | None:
        return self._vector_hashes.get(memory.id)

    def disconnect(self) -> None:
        """Make every further read of a store fail. A forked process must not use its parent's connections."""
        self.reader = self.live.reader = _Disconnected(self.reader.adapters, labels=self.reader.labels)

    def named(self, key: str) -> list[Record]:
        """The records with this id or native id, and their audit rows."""
        return [*self.cache.all(key, *KINDS), *self.cache.audits_of.get(key, ())]

    @cached_property
    def scopes(self) -> list[Scope]:
        if self.scope is not None:
            return self.live.scopes
        return list({id(record.scope): record.scope for record in self.own if record.scope is not None}.values())

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(record.kind for record in self.cache.by_id.values())

    @cached_property
    def coverage(self) -> Coverages:
        """If unreadable rows have unknown ids, a missing row of that kind is not evidence."""
        unread = {gap.of: gap.reason for gap in self.gaps if gap.of and not gap.id and not gap.harmless}
        return Coverages(
            replace(claim, complete=False, since=None, reason=unread[claim.of]) if claim.of in unread else claim
            for claim in self.live.coverage.records
        )

    def unread(self, kinds: Iterable[str]) -> str | None:
        """Why not every record of these kinds was read, if that is so."""
        lost = (gap.reason for gap in self.gaps if not gap.harmless and gap.of in (None, *kinds))
        return self.limit_reason or next(lost, None)

    def _load_by_kind(self, selection: Selection, progress: Progress) -> bool:
        """Read whichever kinds can be read, and say whether any could."""
        self.cache = RecordCache(self.live, ())
        for kind in [kind for kind in KINDS if kind != "coverage"]:
            try:
                self.cache.add(self._slimmed(replace(selection, kinds=frozenset({kind})), progress))
            except StoreError as error:
                self.live.gaps[Gap(f"the {kind} records could not be read: {error}", of=kind)] = None
        return bool(self.cache.by_id)

    def _fetch(self, ids: Iterable[str]) -> list[Record]:
        if self.scope is None:
            return []
        missing = frozenset(key for key in ids if key not in self.cache.by_id and key not in self._asked)
        self._asked |= missing
        found = list(self._slimmed(Selection(ids=missing), lambda *_: None)) if missing else []
        self.cache.add(found)
        self.limit_reason = self.live.limit_reason
        return found

    def _slimmed(self, selection: Selection, progress: Progress) -> Iterator[Record]:
        """Records that share their scopes and origins, with one vector standing for all of its shape."""
        shared = self._shared
        for count, record in enumerate(self.live.read(selection)):
            if not count % _REPORT_EVERY:
                progress("reading", count, None)
            changes: dict[str, Any] = {"scope": shared.setdefault(scope_key(record.scope), record.scope)}
            if origin := record.origin:
                place = (origin.get("store", ""), origin.get("table", ""))
                changes["origin"] = shared.setdefault(place, {"store": place[0], "table": place[1]})
            if type(record) is Memory and (vector := record.embedding):
                self._vector_hashes[record.id] = hash(vector)
                finite = math.isfinite(sum(vector)) or all(map(math.isfinite, vector))
                changes["embedding"] = shared.setdefault((len(vector), finite, any(vector)), vector)
            yield replace(record, **changes)

    @cached_property
    def _timeline(self) -> tuple[list[datetime], list[Message]]:
        messages = sorted((turn for turn in self.own if isinstance(turn, Message) and turn.at), key=time_key)
        return [time_key(turn)[0] for turn in messages], messages

    @cached_property
    def _threads(self) -> dict[str, list[Record]]:
        threads: dict[str, list[Record]] = {}
        for record in self.cache.by_id.values():
            if isinstance(record, Message) and record.thread:
                threads.setdefault(record.thread, []).append(record)
        return threads

    def changed(self, groups: list[set[str]]) -> list[bool]:
        """For each set of ids, whether the store now says something else of them. One read serves them all."""
        ids = frozenset().union(*groups)
        if not ids or self.limit_reason:
            return [False] * len(groups)
        again = PreloadedSource(self.reader, Limits(max_records=None, timeout=None))
        kinds = frozenset(KINDS.keys() - {gap.of for gap in self.gaps if not gap.id and not gap.harmless})
        again.cache.add(again.live.read(Selection(kinds=kinds, ids=ids)))
        return [RecordCache(again, self.read(Selection(ids=frozenset(keys)))).has_changed(keys) for keys in groups]

    @cached_property
    def sample_add_row(self) -> list[Audit]:
        """One row, if there is any, which shows that the audit log records adds at all."""
        return [row for row in self.cache.by_id.values() if isinstance(row, Audit) and row.action == "add"][:1]
