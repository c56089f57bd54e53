"""How complete a Mem0 store is. Nothing records which history file belongs to which collection."""

from collections.abc import Iterator
from itertools import islice

from whymem.adapter import Audit, Coverage, Memory, Selection
from whymem_adapters.mem0.collection import Point
from whymem_adapters.mem0.history import KEPT_MESSAGES, HistoryFile
from whymem_adapters.mem0.join import Identity, Join, by_memory, identity
from whymem_adapters.mem0.payloads import scope_of

# How many of a history's newest rows are checked against the collections, so that a trace never joins both whole.
_CHECKED_ROWS = 5000
_CHECKED_POINTS = 200

_NO_VECTORS = (
    "only Mem0's history file was read, which names no owner and cannot show that a write landed; "
    "add the vector store as another --store: the folder or URL of Qdrant, Chroma, FAISS, pgvector, Supabase, MySQL, "
    "Redis or Valkey, or for any other, what `memory.get_all(...)` returns, saved as JSON"
)
_NO_HISTORY = (
    "only Mem0's vectors were read; its history file (~/.mem0/history.db unless configured) has {}: "
    "add it as another --store"
)
_NO_MESSAGES = "Mem0 before 2.0 keeps no messages; add the chat transcripts as another --store"
_FEW_MESSAGES = (
    f"Mem0 keeps only {KEPT_MESSAGES} messages for each scope, and none for `infer=False` or a direct update; "
    "add the chat transcripts as another --store"
)


def coverage_of(join: Join) -> Iterator[Coverage]:
    checks = [_HistoryCheck(join, history) for history in join.histories if join.collections]
    yield from _memories(join, checks)
    yield from _audit_rows(join)
    yield from _messages(join, checks)
    if any(collection.entities for collection in join.collections):
        yield _claim("entity", complete=True)


class _HistoryCheck:
    """The newest rows of one history file, compared with the collections."""

    def __init__(self, join: Join, history: HistoryFile) -> None:
        self.history = history
        last = history.last_row()
        self.whole = last <= _CHECKED_ROWS
        self.rows = by_memory(history.rows(after=max(0, last - _CHECKED_ROWS)))
        self.stored = join.stored(self.rows)
        deleted_since = {row.memory for row in history.rows(after=last) if row.action == "delete"}
        gone = self.rows.keys() - self.stored.keys()
        recorded, inferred = join.former_owners(history, gone)
        self.owners = recorded | inferred
        gone -= deleted_since
        self.missing = [rows for key, rows in self.rows.items() if key in gone and rows[-1].action != "delete"]

    def unexplained(self, known: set[Identity]) -> list[Audit]:
        """The first row of each missing memory that none of the collections' own faults would explain.

        A rejected insert has an owner whom the collections know. An erased collection lost everything
        older than its oldest survivor, under owners who are no longer on record.
        """
        oldest = min((self.rows[key][0].seq or 0 for key in self.stored), default=0)
        unexplained = []
        for rows in self.missing:
            owner = self.owners.get(rows[0].memory or "")
            if identity(owner) not in known if owner else (rows[0].seq or 0) > oldest:
                unexplained.append(rows[0])
        return unexplained

    def call_count(self, unexplained: list[Audit]) -> int:
        """At least how many separate calls wrote these rows: one call's rows are adjacent, and have one owner."""
        positions = [(row.seq or 0, identity(self.owners.get(row.memory or ""))) for row in unexplained]
        return len(set(positions) - {(seq + 1, owner) for seq, owner in positions})


def _memories(join: Join, checks: list[_HistoryCheck]) -> Iterator[Coverage]:
    if not join.collections:
        yield _claim("memory", recorded=False, reason=_NO_VECTORS)
        return
    if hidden := next((collection.hidden for collection in join.collections if collection.hidden), None):
        yield _claim("memory", complete=False, reason=hidden)
        return
    doubtful = [check for check in checks if check.missing]
    known = {identity(scope) for part in join.collections if doubtful for scope in join.scopes_of(part)}
    # If the collections are empty, they were erased or never written, which is a fault to report.
    for check in doubtful if known else ():
        unexplained = check.unexplained(known)
        # One call's rows suggest a lost write. More calls, or no memory in common, suggest another application.
        if check.call_count(unexplained) > 1 or (unexplained and not check.stored):
            reason = (
                f"{check.history.path} lists memories that no collection here holds ({len(unexplained)} seen): "
                "another application may share the file, or those writes were lost; "
                "add its collection as another --store"
            )
            yield _claim("memory", complete=False, reason=reason, needs_store=True)
            if any(row.memory in check.owners for row in unexplained):
                # Another application's users are on record, so a known user's missing memory may be its too.
                known -= {identity(check.owners.get(rows[0].memory or "")) for rows in check.missing}
            yield from (_claim("memory", who, complete=True) for who in sorted(filter(None, known)))
            return
    yield _claim("memory", complete=True)


def _audit_rows(join: Join) -> Iterator[Coverage]:
    if not join.histories:
        yield _claim("audit", recorded=False, reason=_NO_HISTORY.format("every update and deletion"))
    elif _has_all_add_rows(join):
        yield _claim("audit", complete=True)
    else:
        reason = "Mem0's history file lacks the first row of some memories: it is newer than they are, or another's"
        yield _claim("audit", complete=False, reason=reason)


def _has_all_add_rows(join: Join) -> bool:
    """Whether a sample of the memories, and those that were changed lately, all have their ADD row."""
    ids: set[str] = set()
    for collection in join.collections:
        ids |= {
            point.id for point in islice(collection.points(Selection()), _CHECKED_POINTS) if isinstance(point, Point)
        }
    for history in join.histories:
        newest = history.rows(after=max(0, history.last_row() - _CHECKED_ROWS))
        ids |= {row.memory for row in newest if row.memory and row.action != "add"}
    return ids <= {row.memory for history in join.histories for row in history.rows_of(ids) if row.action == "add"}


def _messages(join: Join, checks: list[_HistoryCheck]) -> Iterator[Coverage]:
    if not join.histories:
        yield _claim("message", recorded=False, reason=_NO_HISTORY.format("the latest messages, from 2.0 on"))
    elif not any(history.keeps_messages for history in join.histories):
        yield _claim("message", recorded=False, complete=True, reason=_NO_MESSAGES)
    else:
        yield _claim("message", complete=False, reason=_FEW_MESSAGES, needs_store=True)
        if len(checks) == 1 and checks[0].whole and checks[0].history.last_message() <= 10 * _CHECKED_ROWS:
            yield from (_claim("message", who, complete=True) for who in _nothing_evicted(join, checks[0]))


def _nothing_evicted(join: Join, check: _HistoryCheck) -> list[tuple[str, str]]:
    """The users who never reached the limit, and whose every memory came from a call that is on record."""
    users = set(map(identity, check.history.message_scopes())) - set(map(identity, check.history.full_scopes()))
    for collection in join.collections:
        points = list(islice(collection.points(Selection()), _CHECKED_ROWS + 1))
        if len(points) > _CHECKED_ROWS:
            return []
        for point in points:
            memory = check.stored.get(point.id or "")
            if not (isinstance(memory, Memory) and _from_one_call(memory, check.rows[memory.id])):
                users.discard(identity(scope_of(point.payload)) if isinstance(point, Point) else None)
    return sorted(who for who in users if who and who[0] == "user")


def _from_one_call(memory: Memory, rows: list[Audit]) -> bool:
    return bool(memory.likely_sources) and all(row.after == memory.text for row in rows)


def _claim(
    kind: str,
    who: Identity = None,
    *,
    complete: bool | None = None,
    recorded: bool | None = None,
    reason: str | None = None,
    needs_store: bool | None = None,
) -> Coverage:
    key = f"coverage:mem0:{kind}" + (f":{who[0]}={who[1]}" if who else "")
    return Coverage(
        id=key,
        of=kind,
        scope=dict([who]) if who else None,
        complete=complete,
        recorded=recorded,
        reason=reason,
        needs_store=needs_store,
    )
