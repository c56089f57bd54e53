"""One record with its history, or one thread."""

from itertools import islice

from msgspec import Struct

from whymem._engine.catalog import Catalog, Limits
from whymem._model.errors import RequestError
from whymem._model.records import Audit, Memory, Record, Scope, pointers, time_key
from whymem._model.request import Request
from whymem._model.visible import quoted
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

_MOST_LINKED = 500


class ShowResult(Struct, frozen=True, kw_only=True):
    records: tuple[Record, ...] = ()
    """The record and then its audit rows, or a thread's records, oldest first. Empty if the id is unknown."""
    thread: str | None = None
    """For a thread or a ticket: what to call it."""
    points_to: tuple[Record, ...] = ()
    used_by: tuple[Record, ...] = ()
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()


def show(reader: Reader, given: str, scope: Scope | None, limits: Limits) -> ShowResult:
    if not (key := given.strip()):
        raise RequestError("the id is empty; give that of a record, a thread or a ticket")
    with reader.session():
        catalog = Catalog(reader, limits, Request(artifact="", scope=scope))
        records = catalog.by_whole_id(key)
        if not records and (thread := catalog.thread(key, catalog.known_scope(scope)[0])):
            return ShowResult(records=thread.records, thread=thread.title, unread=tuple(catalog.unread_parts()))
        if records := records or catalog.by_prefix(key):
            return _with_history(catalog, records[0], records[1:])
        advice = catalog.similar_ids(key, scope) or "to look for words, use `whymem search`"
        note = f"no record, thread or ticket has the id {quoted(key, 80)}; {advice}"
        return ShowResult(notes=(note,), unread=tuple(catalog.unread_parts()))


def _with_history(catalog: Catalog, record: Record, others: list[Record]) -> ShowResult:
    names = frozenset(filter(None, (record.id, record.native_id)))
    cache, history = catalog.fetch(names)
    rows = history.rows(record.id) if isinstance(record, Memory) else []
    if isinstance(record, Memory) and history.is_audit_only(record):
        record = history.as_it_stands(record)
    keys = list(dict.fromkeys(key for holder in (record, *rows) for key in pointers(holder) if key not in names))
    cache.prefetch(keys := keys[:_MOST_LINKED])
    pointed = {key: cache.get(key) or history.memory(key) for key in keys}
    citing = (other for other in catalog.read(Selection(citing=names)) if not isinstance(other, Audit) or not rows)
    used_by = {other.id: other for other in islice(citing, _MOST_LINKED) if other.id != record.id}
    notes = [f"it names `{key}`, which was not found" for key, found in pointed.items() if found is None]
    if others:
        notes.append(f"the id also fits {', '.join(other.id for other in others)}")
    if len(used_by) == _MOST_LINKED:
        notes.append(f"only {_MOST_LINKED} of the records that use it were read; `whymem impact` has them all")
    return ShowResult(
        records=(record, *rows),
        points_to=tuple(filter(None, pointed.values())),
        used_by=tuple(sorted(used_by.values(), key=time_key, reverse=True)),
        notes=tuple(notes),
        unread=tuple(catalog.unread_parts()),
    )
