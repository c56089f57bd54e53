"""Reading threads out of a checkpointer's tables.

Every checkpoint repeats its thread so far, so reading them all would take quadratic time. The writes hold each
message once; a checkpoint is decoded only where it is the last of its line, or no writes explain it.
"""

import contextlib
import uuid
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import Struct
from sqlalchemy import FromClause, Text, cast, exists, func, null, select

from whymem.adapter import Gap, time_or_none
from whymem.adapter.sql import Database, QueryError, Table
from whymem.adapter.sql.conditions import ALWAYS, Column, Condition, Expression
from whymem_adapters.langgraph.serde import Unreadable, decode
from whymem_adapters.langgraph.threads import Thread

_UUID_EPOCH = datetime(1582, 10, 15, tzinfo=UTC)
_ERROR = "__error__"
# What LangGraph called these columns before 0.2, or calls them on SQLite.
_OTHER_NAMES = {"checkpoint_id": "thread_ts", "parent_checkpoint_id": "parent_ts", "blob": "value"}


class _Value(Struct):
    """One channel's value, in a write or in a whole checkpoint."""

    checkpoint: str
    whole: bool
    channel: str
    data: Any
    at: datetime | None
    order: tuple[str, int] = ("", 0)


class Checkpoints:
    def __init__(self, database: Database, tables: Mapping[str, Table]) -> None:
        self.database = database
        self.table = tables["checkpoints"]
        self._blobs = tables.get("checkpoint_blobs")
        self._writes = tables.get("checkpoint_writes") or tables.get("writes")
        self.shallow = not self.table.has("checkpoint_id") and not self.table.has("thread_ts")
        """Whether only the latest checkpoint of each thread is kept."""
        self.tables = [table for table in (self.table, self._blobs, self._writes) if table]
        self._checkpoints = self.table.clause("checkpoint_ns").alias("c")

    def fingerprint(self) -> object:
        """Changes whenever a thread does."""
        table = self._checkpoints
        newest = cast(table.c.checkpoint, Text) if self.shallow else _column(table, "checkpoint_id")
        query = select(func.count(), func.max(newest))
        writes = select(func.count()).select_from(self._writes.clause()).scalar_subquery() if self._writes else null()
        return tuple(self.database.rows(query.add_columns(writes))[0])

    def outlines(self) -> list[Thread]:
        """Every thread with the configuration of its latest checkpoint, and no turns. No checkpoint is decoded."""
        row = self._checkpoints.c
        query = select(row.thread_id, row.metadata)
        if not self.shallow:
            other = self.table.clause()
            newest = func.max(_column(other, "checkpoint_id")).label("newest")
            last = select(other.c.thread_id, newest).group_by(other.c.thread_id).subquery()
            query = query.where(
                row.thread_id == last.c.thread_id, _column(self._checkpoints, "checkpoint_id") == last.c.newest
            )
        threads: dict[str, Thread] = {}
        for name, metadata in self.database.stream(query):
            thread = threads.setdefault(str(name), Thread(str(name)))
            with contextlib.suppress(Unreadable):
                if not thread.metadata and isinstance(found := decode(None, metadata), dict):
                    thread.metadata = found
        return list(threads.values())

    def read(self, names: Collection[str] | None = None) -> tuple[list[Thread], list[Gap]]:
        """These threads or all, and a Gap for whatever could not be read."""
        threads: dict[str, Thread] = {}
        values: dict[str, list[_Value]] = {}
        losses: dict[str, Counter[str]] = {}
        gaps = []
        for table, source in ((self._writes, self._from_writes), (self.table, self._from_checkpoints)):
            try:
                for name, value in source(threads, names) if table else ():
                    if isinstance(value, Unreadable):
                        losses.setdefault(str(value), Counter())[name] += 1
                    else:
                        values.setdefault(name, []).append(value)
            except QueryError as error:
                gaps.append(Gap(f"table `{table and table.name}` of {self.database.label} was not read: {error}"))
        for name, found in values.items():
            thread = threads.setdefault(name, Thread(name))
            for value in sorted(found, key=lambda value: (value.checkpoint, value.whole, value.order)):
                if value.channel == _ERROR:
                    thread.errors[len(thread.turns) - 1] = str(value.data)
                else:
                    thread.add(value.channel, value.data, value.at, value.checkpoint, whole=value.whole)
        for reason, counts in losses.items():
            named = ", ".join(sorted(counts)[:3]) + (f" and {len(counts) - 3} more" if len(counts) > 3 else "")
            where = f"{self.database.label} (thread{'s' if len(counts) > 1 else ''} {named})"
            gaps.append(Gap(f"checkpoint values in {where} {reason}; their messages and tool calls were not read"))
        return sorted(threads.values(), key=lambda thread: thread.id), gaps

    def _from_writes(
        self, _: dict[str, Thread], only: Collection[str] | None
    ) -> Iterator[tuple[str, _Value | Unreadable]]:
        assert self._writes
        table, writes = self._checkpoints, self._writes.clause("thread_id", "channel", "task_id", "idx")
        group = (table.c.thread_id, _column(table, "parent_checkpoint_id"))
        firsts = select(*group, func.min(_column(table, "checkpoint_id"))).where(self._among(table.c.thread_id, only))
        lines = self.database.stream(firsts.group_by(*group))
        children = {(thread, parent): child for thread, parent, child in lines}
        names = ("thread_id", "channel", "checkpoint_id", "type", "blob", "task_id", "idx")
        query = select(*(_column(writes, name) for name in names)).where(self._among(writes.c.thread_id, only))
        rows = self.database.stream(query.where(_holds_state(writes.c.channel) | (writes.c.channel == _ERROR)))
        for thread, channel, before, kind, data, task, index in rows:
            # A write is stored with the checkpoint before its step, and took effect in the one after.
            checkpoint = str(children.get((thread, before)) or f"{before}+")
            try:
                value = decode(kind, data)
                yield str(thread), _Value(checkpoint, False, channel, value, _time_in(checkpoint), (task, index))
            except Unreadable as problem:
                yield str(thread), problem

    def _from_checkpoints(
        self, threads: dict[str, Thread], only: Collection[str] | None
    ) -> Iterator[tuple[str, _Value | Unreadable]]:
        names = ("thread_id", "type", "checkpoint", "metadata", "checkpoint_id")
        query = select(*(_column(self._checkpoints, name) for name in names)).where(self._needed())
        query = query.where(self._among(self._checkpoints.c.thread_id, only))
        latest: dict[str, str] = {}
        for name, kind, data, metadata, identity in self.database.stream(query):
            thread = threads.setdefault(str(name), Thread(str(name)))
            with contextlib.suppress(Unreadable):
                if str(identity) >= latest.get(thread.id, "") and isinstance(found := decode(None, metadata), dict):
                    latest[thread.id], thread.metadata = str(identity), found
            try:
                checkpoint = decode(kind, data)
                if not isinstance(checkpoint, dict) or not isinstance(checkpoint.get("channel_values", {}), dict):
                    raise Unreadable("have a layout that this release of whymem does not know")
            except Unreadable as problem:
                yield thread.id, problem
                continue
            identity, at = str(checkpoint.get("id") or identity), time_or_none(checkpoint.get("ts"))
            for channel, value in checkpoint.get("channel_values", {}).items():
                if not str(channel).startswith("__") and isinstance(value, list | dict):
                    yield thread.id, _Value(identity, True, str(channel), value, at)
        yield from self._from_blobs(only)

    def _from_blobs(self, only: Collection[str] | None) -> Iterator[tuple[str, _Value | Unreadable]]:
        if self._blobs is None:
            return
        row = self._checkpoints.c
        blob = self._blobs.clause("thread_id", "checkpoint_ns", "channel", "type", "blob").c
        field = row.checkpoint.op("->>")
        query = select(row.thread_id, field("id"), field("ts"), blob.channel, blob.type, blob.blob)
        query = query.where(blob.thread_id == row.thread_id, blob.checkpoint_ns == row.checkpoint_ns)
        query = query.where(_holds_state(blob.channel), self._needed(), self._among(row.thread_id, only))
        if "version" in blob:
            query = query.where(blob.version == row.checkpoint.op("->")("channel_versions").op("->>")(blob.channel))
        for thread, identity, stamp, channel, kind, data in self.database.stream(query):
            try:
                yield thread, _Value(str(identity), True, channel, decode(kind, data), time_or_none(stamp))
            except Unreadable as problem:
                yield thread, problem

    def _among(self, thread: Expression, names: Collection[str] | None) -> Condition:
        return ALWAYS if names is None else self.database.conditions.equals(Column(thread), names)

    def _needed(self) -> Condition:
        """The checkpoints that the writes do not make redundant."""
        if not (self._writes and self._writes.has("checkpoint_id") and self.table.has("parent_checkpoint_id")):
            return ALWAYS
        row, child = self._checkpoints.c, self.table.clause("checkpoint_ns").alias().c
        write = self._writes.clause("thread_id", "checkpoint_ns").c
        writes = exists().where(write.thread_id == row.thread_id, write.checkpoint_ns == row.checkpoint_ns)
        has_child = exists().where(
            child.thread_id == row.thread_id,
            child.checkpoint_ns == row.checkpoint_ns,
            child.checkpoint_id > row.checkpoint_id,
            child.parent_checkpoint_id == row.checkpoint_id,
        )
        has_writes = writes.where(write.checkpoint_id == row.checkpoint_id)
        parent_has_writes = writes.where(write.checkpoint_id == row.parent_checkpoint_id)
        return row.parent_checkpoint_id.is_(None) | (~has_writes & (~has_child | ~parent_has_writes))


def _column(table: FromClause, name: str) -> Expression:
    """A column under the name that this release gives it, or NULL if the release has none."""
    known = (table.c[option] for option in (name, _OTHER_NAMES.get(name, name)) if option in table.c)
    return next(known, cast(null(), Text))


def _holds_state(channel: Expression) -> Condition:
    return (func.substr(channel, 1, 2) != "__") & (func.substr(channel, 1, 6) != "branch")


def _time_in(checkpoint: str) -> datetime | None:
    """Checkpoint ids are version 6 UUIDs, which begin with their time."""
    try:
        identity = uuid.UUID(checkpoint.removesuffix("+"))
    except ValueError:
        return None
    if identity.version != 6:
        return None
    ticks = (identity.int >> 80 << 12) | (identity.int >> 64 & 0xFFF)
    return _UUID_EPOCH + timedelta(microseconds=ticks // 10)
