"""A LangGraph store and a checkpointer, read as one. Either may be missing."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from whymem.adapter import (
    Adapter,
    Coverage,
    Gap,
    Memory,
    Record,
    Scope,
    SearchProfile,
    Selection,
    Step,
    format_scope,
    scope_key,
)
from whymem.adapter.sql import Database, QueryError
from whymem_adapters.langgraph.checkpoints import Checkpoints
from whymem_adapters.langgraph.join import JoinedState
from whymem_adapters.langgraph.one_user import OneUser, same_user
from whymem_adapters.langgraph.store import Store

_NO_STORE = "these are LangGraph checkpoints without their store; add its SQLite file or database URL with --store"
_NO_THREADS = "a LangGraph store keeps no messages or history; add the checkpointer's file or database with --store"
_OTHER_SOURCES = "some rows were written outside the memory tools, so checkpoints may lack the write and its source"
_ONLY_TOOLS = "LangGraph records only the {} made through memory tools, not those that a node makes itself"
_SAMPLED_THREADS = 10


class LangGraphAdapter(Adapter):
    search = SearchProfile(
        top_k=10, caveats=("a row with several indexed fields is ranked by its newest vector alone",)
    )
    repair_language = "python"
    recall_advice = "Search through langmem's search_memory tool, or save store.search(...) as JSON and pass --recall."

    def __init__(self, store: Store | None, saver: Checkpoints | None, *, skipped: Sequence[str] = ()) -> None:
        self._store, self._saver, self._skipped = store, saver, list(skipped)
        self._version: object = None
        self._whole: JoinedState | None = None
        self._one: OneUser | None = None
        self._user: str | None = None
        """Whom the last trace was for. It outlasts the session, since masking the result reads their threads again."""
        self._checked = False
        self._name_parts()

    def absorb(self, other: Adapter, /) -> bool:
        if not isinstance(other, LangGraphAdapter) or (self._store and other._store) or (self._saver and other._saver):
            return False
        whole = LangGraphAdapter(self._store or other._store, self._saver or other._saver)
        # A folder may hold several applications, and another's store would seem to have lost every row.
        belongs = whole._first_threads_share_keys() or whole._current().shares_keys
        if not (len({path.parent for path in whole.paths}) < 2 if belongs is None else belongs):
            return False
        self._store, self._saver, self._version, self._whole = whole._store, whole._saver, whole._version, whole._whole
        self._skipped += other._skipped
        self._name_parts()
        return True

    def begin(self, *, scope: Scope | None, at: datetime | None) -> None:
        self._user = (scope or {}).get("user")
        self.narrowed_to = self._user if self.session_depth else None

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        state = self._current(selection)
        yield from state.gaps
        if state.hidden:
            yield Gap(state.hidden)
        for table in self._skipped:
            reason = f"table {table} was not read; to read it instead, add options=-csearch_path%3DSCHEMA to the URL"
            yield Gap(reason, harmless=True)
        yield from state.records
        if state.store and selection.wants("memory"):
            try:
                yield from self._memories(state, state.store, selection)
            except QueryError as error:
                yield Gap(f"the store in {state.store.database.label} was not read to its end: {error}", of="memory")

    def coverage(self) -> Iterable[Coverage]:
        state = self._current()
        store, saver = state.store, self._saver
        if store is None:
            yield _claim("memory", recorded=False, reason=_NO_STORE)
        else:
            yield _claim("memory", complete=not state.hidden, reason=state.hidden)
        if saver is None:
            yield from (_claim(kind, recorded=False, reason=_NO_THREADS) for kind in ("message", "audit", "answer"))
            return
        partial = state.hidden
        if saver.shallow:
            partial = "a shallow checkpointer keeps only each thread's latest state, and not when a message came"
        unexplained = partial or (None if state.all_accounted_for else _OTHER_SOURCES)
        unaudited = unexplained or (None if store and state.all_threads_read else _ONLY_TOOLS.format("writes"))
        yield _claim("message", complete=not unexplained, reason=unexplained)
        yield _claim("answer", complete=not partial, reason=partial)
        yield _claim("recall", complete=False, reason=_ONLY_TOOLS.format("searches"))
        yield _claim("job", complete=False, reason=_ONLY_TOOLS.format("writes"))
        yield _claim("audit", complete=not unaudited, reason=unaudited)
        if store and unexplained and not partial and state.all_threads_read:
            for scope in state.accounted_for:
                for kind in ("audit", "message"):
                    yield Coverage(id=f"coverage:{kind}:{format_scope(scope)}", of=kind, scope=scope, complete=True)

    def scopes(self) -> Iterable[Scope]:
        state = self._current()
        scopes = [
            *map(state.namespaces.of, state.sizes),
            *(record.scope for record in state.records),
            *state.skipped_scopes,
        ]
        return {scope_key(scope): scope for scope in scopes if scope is not None}.values()

    def repair_code(self, writes: Sequence[tuple[Step, Memory | None]], /) -> str | None:
        from whymem_adapters.langgraph.repair import python_for

        # LangGraph for JavaScript has other columns, which the Python store cannot open.
        with contextlib.suppress(QueryError):
            return python_for(writes, self._store) if self._store and self._store.table.has("prefix") else None
        return None

    def clear_session_cache(self) -> None:
        self._checked, self.narrowed_to = False, None

    def version(self) -> object | None:
        versions = tuple(database.version() for database in self._databases())
        return None if None in versions else versions

    def close(self) -> None:
        for database in self._databases():
            database.close()

    def _databases(self) -> list[Database]:
        return list(dict.fromkeys(part.database for part in (self._store, self._saver) if part))

    def _name_parts(self) -> None:
        self.label = " and ".join(database.label for database in self._databases())
        self.paths = tuple(path for database in self._databases() for path in database.paths)

    def _first_threads_share_keys(self) -> bool:
        if self._saver:
            with contextlib.suppress(QueryError):
                sample = [thread.id for thread in self._saver.outlines()[:_SAMPLED_THREADS]]
                return bool(JoinedState(self._store, self._saver, sample).shares_keys)
        return False

    def _current(self, selection: Selection | None = None) -> JoinedState:
        """The threads, decoded once for a session so that a busy application cannot make each read start over."""
        if not self._checked:
            try:
                version = self.version() or [part.fingerprint() for part in (self._store, self._saver) if part]
            except QueryError:
                version = object()
            if self._version != version:
                self._version, self._whole, self._one = version, None, None
            self._checked = self.session_depth > 0
        if self._whole is None and self._saver and (user := self._user if selection else self.narrowed_to):
            # A second user is a sign of many more, as in a batch, and one pass over all threads serves them best.
            self._one = self._one or OneUser.read(self._store, self._saver, user)
            if self._one and same_user(self._one.user, user) and (selection is None or self._one.serves(selection)):
                return self._one.state
        self._whole, self._one, self.narrowed_to = self._whole or JoinedState(self._store, self._saver), None, None
        return self._whole

    def _memories(self, state: JoinedState, store: Store, selection: Selection) -> Iterator[Record | Gap]:
        scopes = {scope_key(scope) for scope in selection.scopes}
        wanted = selection.matcher()
        # A row that a thread names is given as it was when the thread was read, so that the two always agree.
        named = {row_key: memory for row_key, memory in state.named.items() if wanted(memory)}
        keys = {name[index + 1 :] for name in selection.ids for index, mark in enumerate(name) if mark == "/"}
        for row in store.rows(
            selection,
            prefixes=[prefix for prefix in state.sizes if scopes and scope_key(state.namespaces.of(prefix)) in scopes],
            keys=keys | {key for _, key in named if selection.embeddings},
        ):
            if isinstance(row, Gap):
                yield row
            elif (row_key := (row.prefix, row.key)) not in state.named:
                yield state.memory(row)
            elif row_key in named:
                named[row_key] = replace(named[row_key], embedding=row.embedding)
        yield from named.values()


def _claim(kind: str, *, complete: bool | None = None, recorded: bool | None = None, reason: str | None) -> Coverage:
    return Coverage(id=f"coverage:{kind}", of=kind, complete=complete, recorded=recorded, reason=reason)
