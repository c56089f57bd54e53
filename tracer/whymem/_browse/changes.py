"""The moments at which a store changed, and the state of its memories at one of them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from whymem._engine.catalog import Catalog, History, State
from whymem._engine.tracer import Tracer
from whymem._model.records import Job, Memory, Record, text_of
from whymem._model.request import Request
from whymem._model.times import precision
from whymem._model.trace import Trace

_MOST_WATCHED = 500
_VERBS = {"add": "written", "update": "rewritten", "delete": "deleted", "supersede": "superseded", "merge": "merged"}
_LAST = datetime.max.replace(tzinfo=UTC) - timedelta(days=2)


class Change(Struct, frozen=True):
    at: datetime
    record: str
    what: str
    text: str

    @property
    def after(self) -> datetime:
        """The first moment at which the store's times prove that it had happened."""
        return (min(self.at, _LAST) + timedelta(seconds=max(precision(self.at), 0.001))).replace(tzinfo=UTC)


class MemoryAt(Struct, frozen=True):
    """A memory with the text that it had at a moment."""

    memory: Memory
    not_live: str | None
    """Its state then, such as "retired", unless it was live."""


class TraceWithHistory(Struct, frozen=True, kw_only=True):
    """A trace, with the past of the memories that it touches."""

    trace: Trace
    memories: dict[str, MemoryAt] = {}
    changes: tuple[Change, ...] = ()
    watched: tuple[str, ...] = ()


def trace_with_history(tracer: Tracer, request: Request, watching: Iterable[str] = ()) -> TraceWithHistory:
    """Trace a request. `watching` names records to follow even if this trace has no use for them."""
    with tracer.session():
        trace = tracer.trace(request, repair=True)
        own = (key for key, record in trace.records.items() if isinstance(record, Memory | Job))
        watched = tuple(dict.fromkeys((*watching, *own)))[:_MOST_WATCHED]
        cache, history = Catalog(tracer.reader, tracer.limits).fetch(watched)
        records = [record for key in watched if (record := history.memory(key) or cache.get(key))]
        memories = {
            memory.id: _memory_at(history, memory, trace.moment) for memory in records if isinstance(memory, Memory)
        }
        return TraceWithHistory(trace=trace, memories=memories, changes=_in_order(history, records), watched=watched)


def changes_in_scope(tracer: Tracer, trace: Trace) -> tuple[Change, ...]:
    """Every change to the asker's memories, oldest first."""
    with tracer.session() as slices:
        slices.begin(trace.request)
        evidence = slices.evidence(trace.scope or {}, trace.scope or {})
        stored = filter(None, map(evidence.history.memory, {memory.id for memory in evidence.memories}))
        return _in_order(evidence.history, [*stored, *evidence.jobs])


def _memory_at(history: History, memory: Memory, moment: datetime) -> MemoryAt:
    memory = history.as_of(memory, moment)
    state = history.standing(memory, moment).state
    return MemoryAt(memory, None if state is State.LIVE else state.value)


def _in_order(history: History, records: Iterable[Record]) -> tuple[Change, ...]:
    changes = {(change.at, change.record): change for record in records for change in _changes(history, record)}
    return tuple(changes[key] for key in sorted(changes))


def _changes(history: History, record: Record) -> Iterator[Change]:
    times: list[tuple[datetime | None, str, str]] = []
    if isinstance(record, Job):
        ending = "failed" if record.status == "failed" else "settled"
        times = [(record.at, "submitted", text_of(record)), (record.settled_at, ending, text_of(record))]
    elif isinstance(record, Memory):
        versions = history.versions(record)
        times = [
            (version.since, "rewritten" if index else "written", version.text) for index, version in enumerate(versions)
        ]
        times += [(record.retired_at, "retired", record.text), (record.expires_at, "expired", record.text)]
        times += [(row.at, _VERBS.get(row.action or "", "changed"), text_of(row)) for row in history.rows(record.id)]
    return (Change(at, record.id, what, text) for at, what, text in times if at is not None)
