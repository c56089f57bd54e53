"""What each memory said and whether it was live, at any moment."""

from collections.abc import Iterator
from datetime import UTC, datetime
from enum import Enum
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.cache import RecordCache
from whymem._model.records import EARLIEST, Audit, Memory, Record, Scope
from whymem._model.times import surely_before

_ENDINGS = ("delete", "supersede", "merge")


class State(Enum):
    LIVE = "live"
    LATE = "not yet written"
    REPLACED = "rewritten"
    RETIRED = "retired"
    EXPIRED = "expired"
    PHANTOM = "logged and never stored"


class StateAt(Struct, frozen=True):
    state: State
    since: datetime | None = None
    """When it came to be so; for a late memory, when it was written."""
    row: Audit | None = None
    doubt: str | None = None
    """Why the store cannot prove this standing at the moment, if it cannot."""
    rewritten: bool = False
    """Whether the doubt is about its text, which was changed afterwards without a trace."""


class Version(Struct, frozen=True):
    """One text that a memory held."""

    text: str
    since: datetime | None
    row: Audit | None = None
    landed: bool = True


def in_order(rows: list[Audit], stored_text: str | None) -> list[Audit]:
    """Rows by time, with the store's own order breaking ties and placing those that have no time.

    Rows that still tie are placed by their texts and then their ids, never by the order in which they were read.
    """
    if len(rows) == 1:
        return list(rows)
    timed = any(row.seq is None for row in rows) or all(row.at for row in rows)

    def position(row: Audit) -> tuple[datetime, float, bool, bool]:
        return (timed and row.at) or EARLIEST, row.seq or 0, row.action != "add", row.action in _ENDINGS

    ordered: list[Audit] = []
    for _, group in groupby(sorted(rows, key=position), key=position):
        tied = list(group)
        ordered += tied if len(tied) == 1 else _chained(tied, ordered[-1].after if ordered else None, stored_text)
    return ordered


def _chained(tied: list[Audit], text: str | None, stored_text: str | None) -> Iterator[Audit]:
    """Each row after the one that wrote its `before`. Where that leaves a choice, the store's text is written last."""
    written = {row.after for row in tied if row.after}
    tied = sorted(tied, key=lambda row: (_same(row.after, stored_text), len(row.id), row.id))
    by_before: dict[str | None, list[Audit]] = {}
    for row in reversed(tied):
        by_before.setdefault(row.before, []).append(row)
    starts = iter(sorted(tied, key=lambda row: row.before in written))
    placed: set[str] = set()
    for _ in tied:
        following = by_before.get(text, []) if text else []
        while following and following[-1].id in placed:
            following.pop()
        row = following[-1] if following else next(start for start in starts if start.id not in placed)
        placed.add(row.id)
        text = row.after
        yield row


def _order(time: datetime | None, moment: datetime, row: Record | None, recall: Record | None) -> int:
    """Below zero if something happened before the moment, above zero if after it, and zero if nothing shows which."""
    if surely_before(time, moment) or surely_before(moment, time):
        return -1 if surely_before(time, moment) else 1
    if time is None or row is None or recall is None or row.seq is None or recall.seq is None:
        return 0
    # Each table of a database counts for itself.
    one_count = all((row.origin or {}).get(key) == (recall.origin or {}).get(key) for key in ("store", "table"))
    return (row.seq > recall.seq) - (row.seq < recall.seq) if one_count else 0


def _same(first: str | None, second: str | None) -> bool:
    return first == second or (first or "").split() == (second or "").split()


class History:
    def __init__(self, cache: RecordCache) -> None:
        self._cache = cache
        self._versions: dict[str, list[Version]] = {}
        self._audit_only: dict[str, Memory | None] = {}

    def rows(self, memory_id: str) -> list[Audit]:
        record = self._cache.by_id.get(memory_id)
        rows = self._cache.audits_of.get(memory_id) or self._cache.audits_of.get((record and record.native_id) or "")
        return in_order(rows, record.text if isinstance(record, Memory) else None) if rows else []

    def memory(self, key: str | None) -> Memory | None:
        """The memory with this id: the store's row, else one rebuilt from its audit rows."""
        record = self._cache.get(key, "memory")
        if isinstance(record, Memory) or key is None or key in self._cache.by_id:
            return record if isinstance(record, Memory) else None
        if key not in self._audit_only and key in self._cache.audits_of:
            self._audit_only[key] = self._rebuilt(key)
        return self._audit_only.get(key)

    def is_audit_only(self, memory: Memory) -> bool:
        """Whether the store has no row for it."""
        return memory.id not in self._cache.by_id

    def is_ownerless(self, memory: Memory) -> bool:
        """Whether it is a ghost whose rows name no scope. It has an owner all the same, and may be anyone's."""
        return memory.scope is None and self.is_audit_only(memory)

    def versions(self, memory: Memory) -> list[Version]:
        """Every text that the memory held or was meant to hold, oldest first."""
        if memory.id not in self._versions:
            self._versions[memory.id] = self._read_versions(self.memory(memory.id) or memory)
        return self._versions[memory.id]

    def other_texts(self, memory: Memory) -> list[Memory]:
        """The memory as it read in each of its other versions."""
        texts = {version.text for version in self.versions(memory) if not _same(version.text, memory.text)}
        return [replace(memory, text=text) for text in sorted(texts)]

    def version_at(self, memory: Memory, moment: datetime) -> Version:
        if len(versions := self.versions(memory)) == 1:
            return versions[0]
        landed = [version for version in versions if version.landed] or versions
        return next((version for version in reversed(landed) if not surely_before(moment, version.since)), landed[0])

    def version_of(self, memory: Memory, moment: datetime) -> Version:
        """The version with this memory's text: the last one begun by the moment, else the first."""
        if len(versions := self.versions(memory)) == 1 and versions[0].text == memory.text:
            return versions[0]
        same = [version for version in versions if _same(version.text, memory.text)]
        begun = [version for version in same if not surely_before(moment, version.since)]
        return begun[-1] if begun else same[0] if same else Version(memory.text, memory.at)

    def as_of(self, memory: Memory, moment: datetime) -> Memory:
        text = self.version_at(memory, moment).text
        return memory if text == memory.text else replace(memory, text=text)

    def standing(self, memory: Memory, moment: datetime, recall: Record | None = None) -> StateAt:
        """How the memory, with this very text, stood at a moment. The store's order against `recall` breaks a tie."""
        version = self.version_of(memory, moment)
        written = _order(version.since, moment, version.row or memory, recall)
        if written > 0:
            return StateAt(State.LATE, version.since, version.row)
        if not version.landed:
            return StateAt(State.PHANTOM, version.since, version.row)
        current = self.version_at(memory, moment)
        if not _same(current.text, memory.text) and version in (versions := self.versions(memory))[:-1]:
            following = versions[versions.index(version) + 1]
            return StateAt(State.REPLACED, following.since, following.row)
        ending = self.ending(memory)
        if ending and ending.since is None:
            return replace(ending, doubt=f"the store does not say when {memory.id} was retired")
        if ending and _order(ending.since, moment, ending.row, recall) < 0:
            return ending
        if surely_before(memory.expires_at, moment):
            return StateAt(State.EXPIRED, memory.expires_at)
        live = StateAt(State.LIVE, version.since, version.row)
        if (
            version.row is None
            and version.since == memory.at
            and surely_before(moment, memory.updated_at)
            and not ending
        ):
            return replace(
                live,
                rewritten=True,
                doubt=f"{memory.id} was changed after the moment judged, and no audit row shows what it said before",
            )
        if version.since is not None and not written:
            return replace(
                live,
                doubt=f"{memory.id} was written too close to the moment judged for the times to show which came first",
            )
        if self.is_audit_only(memory) and self.rows(memory.id) and not ending:
            return replace(
                live, doubt=f"{memory.id} is known only from its audit rows, so its write may never have landed"
            )
        return live

    def as_it_stands(self, memory: Memory) -> Memory:
        """A memory that was rebuilt from audit rows, marked as retired if they say so."""
        standing = self.standing(memory, datetime.now(UTC))
        return replace(memory, live=False, retired_at=standing.since) if standing.state is State.RETIRED else memory

    def unheeded_delete(self, memory: Memory, moment: datetime) -> Audit | None:
        """A row that says deleted, of a memory that the store still holds as live."""
        rows = self.rows(memory.id)
        if not rows or rows[-1].action != "delete" or self.is_audit_only(memory) or surely_before(moment, rows[-1].at):
            return None
        flagged = memory.retired_at or memory.live is False or memory.superseded_by
        rewritten = any(surely_before(rows[-1].at, time) for time in (memory.at, memory.updated_at))
        return None if flagged or rewritten else rows[-1]

    def successor(self, memory: Memory) -> Memory | None:
        if memory.superseded_by:
            self._cache.prefetch([memory.superseded_by])
        return self.memory(memory.superseded_by)

    def ending(self, memory: Memory) -> StateAt | None:
        """How and when the memory was retired, if it ever was."""
        rows = self.rows(memory.id)
        last = rows[-1] if rows and self._ends(rows[-1], memory) else None
        if memory.retired_at is not None:
            return StateAt(State.RETIRED, memory.retired_at, last)
        flagged = memory.live is False or memory.superseded_by is not None
        if last and (flagged or self.is_audit_only(memory) or (last.action != "delete" and memory.live is not True)):
            return StateAt(State.RETIRED, last.at, last)
        if flagged:
            successor = self.successor(memory)
            return StateAt(
                State.RETIRED,
                successor.at if successor else memory.updated_at if memory.updated_at != memory.at else None,
            )
        return None

    def _ends(self, row: Audit, memory: Memory) -> bool:
        """A supersede or merge row either ends the memory that it names, or gives it its text."""
        stored = self.memory(memory.id) or memory
        return row.action == "delete" or (row.action in _ENDINGS and not _same(row.after, stored.text))

    def _read_versions(self, memory: Memory) -> list[Version]:
        versions: list[Version] = []
        for row in self.rows(memory.id):
            if row.after is None or self._ends(row, memory):
                continue
            if not versions and row.before is not None and row.action != "add":
                versions.append(Version(row.before, memory.at))
            if not versions or not _same(versions[-1].text, row.after):
                versions.append(Version(row.after, row.at if versions or memory.at is None else memory.at, row))
        if self.is_audit_only(memory) and versions and self._never_stored(memory):
            return [replace(version, landed=False) for version in versions]
        if not versions or _same(versions[-1].text, memory.text):
            return versions or [Version(memory.text, memory.at)]
        if surely_before(versions[-1].since, memory.updated_at):
            return [*versions, Version(memory.text, memory.updated_at)]
        held = [place for place, version in enumerate(versions) if _same(version.text, memory.text)]
        if not held:
            # The rows word it differently from the store, which is no evidence of anything.
            return [*versions[:-1], replace(versions[-1], text=memory.text)]
        return [replace(version, landed=place <= held[-1]) for place, version in enumerate(versions)]

    def _never_stored(self, memory: Memory) -> bool:
        rows, source = self.rows(memory.id), self._cache.source
        if any(row.action in _ENDINGS for row in rows) or any(
            gap.id == memory.id or (gap.of == "memory" and not gap.id and not gap.harmless) for gap in source.gaps
        ):
            return False
        return not source.limit_reason and source.coverage.complete("memory", memory.scope, rows[0].at)

    def _rebuilt(self, key: str) -> Memory | None:
        rows = self.rows(key)
        texts = [row.before if row.action in _ENDINGS else row.after for row in rows]
        text = next((text for text in reversed(texts) if text), None) or rows[-1].after
        if text is None:
            return None
        written = rows[0].at if rows[0].action == "add" else None
        return Memory(id=key, text=text, at=written, scope=self._owner(rows), origin=rows[0].origin)

    def _owner(self, rows: list[Audit]) -> Scope | None:
        linked = [key for row in rows for key in (*(row.sources or ()), row.job) if key]
        if not any(row.scope for row in rows):
            self._cache.prefetch(linked)
        records = [*rows, *(self._cache.get(key) for key in linked)]
        return next((record.scope for record in records if record and record.scope), None)
