"""The threads' records, joined to the store's rows."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from whymem.adapter import Gap, Memory, Record, Scope, ScopeKey, scope_key
from whymem.adapter.sql import QueryError
from whymem_adapters.langgraph.checkpoints import Checkpoints
from whymem_adapters.langgraph.conversation import Conversation
from whymem_adapters.langgraph.history import Event, MemoryHistory
from whymem_adapters.langgraph.namespaces import Namespaces, ThreadAccess
from whymem_adapters.langgraph.store import Row, RowKey, Store
from whymem_adapters.langgraph.threads import Thread
from whymem_adapters.langgraph.toolcalls import MemoryTools, Search, Write


class JoinedState:
    """Threads are read before rows, so a write in between can never look like one that was lost."""

    def __init__(
        self,
        store: Store | None,
        saver: Checkpoints | None,
        only: Collection[str] | None = None,
        skipped: Sequence[Thread] = (),
    ) -> None:
        """With `only`, just those threads are decoded. The `skipped` ones still say which users there are."""
        threads, self.gaps = saver.read(only) if saver else ([], [])
        self.all_threads_read = not self.gaps
        tools = MemoryTools(threads)
        conversations = _conversations(threads, tools, saver.database.label if saver else "")
        self.store = store
        self.hidden = _hidden_rows([part for part in (store, saver) if part])
        """Why some rows may be invisible to this role, if they may."""
        self.sizes: dict[str, int] = {}
        self._rows: dict[RowKey, Row] = {}
        self._repeated: set[str] = set()
        self._indexed: set[str] = set()
        self._prefixes_by_key: dict[str, set[str]] = {}
        self._unreadable: set[str | None] = set()
        self._stored_keys: set[RowKey] = set()
        self._look_up(conversations)
        self.shares_keys = (
            any(key in self._prefixes_by_key for _, key in self._stored_keys) if self._prefixes_by_key else None
        )
        """Whether the store has any key that a thread names; None if no thread names one."""
        accesses = [self._access(conversation) for conversation in conversations]
        others = [ThreadAccess(thread.metadata, frozenset(), frozenset()) for thread in skipped]
        self.namespaces = Namespaces(self.sizes, [*accesses, *others])
        self.skipped_scopes = [self.namespaces.of_thread(access) for access in others]
        self.stands_alone = self.namespaces.rests_on_configuration(accesses) and not any(map(tools.may_miss, threads))
        """Whether the skipped threads could not change how these are read."""
        self.touched = {prefix for access in accesses for prefix in access.wrote | access.read}
        """The namespaces that the decoded threads used."""
        self._indexed_kinds = {self.namespaces.kind(prefix) for prefix in self._indexed}
        for conversation, access in zip(conversations, accesses, strict=True):
            conversation.scope = self.namespaces.of_thread(access)
        self._histories = self._replayed(conversations)
        self.named = {row_key: self.memory(row) for row_key, row in self._rows.items()}
        """The memories that a thread names."""
        self.records: list[Record] = [
            record for conversation in conversations for record in conversation.records(self.memory_id)
        ]
        self.records += self._changes()
        self.accounted_for, self.all_accounted_for = self._explained_scopes(
            [conversation.scope for conversation in conversations]
        )
        """The scopes in which tool calls explain every row and every search result, and whether they do in all."""

    def memory_id(self, prefix: str, key: str) -> str:
        return f"{prefix}/{key}" if key in self._repeated or key.isdecimal() else key

    def memory(self, row: Row) -> Memory:
        assert self.store
        identity = self.memory_id(row.prefix, row.key)
        history = self._histories.get(identity)
        at = row.created_at
        if history and history.audits and self.store.forgets_creation:
            at = min(filter(None, (at, history.audits[0].at)), default=None)
        kind = row.beside.get("kind")
        embedded = {"embedded_text": row.embedded_text} if row.embedded_text else {}
        return Memory(
            id=identity,
            native_id=None if identity == row.key else row.key,
            scope=self.namespaces.of(row.prefix),
            at=at,
            text=row.text,
            layer=kind if isinstance(kind, str) and kind else None,
            likely_sources=history.prompted_by if history else None,
            updated_at=row.updated_at,
            expires_at=row.expires_at,
            embedding=row.embedding,
            embedded_at=row.embedded_at,
            # A profile that is only ever fetched by its key has no vector, and needs none.
            searchable=False if not row.vectors and self.namespaces.kind(row.prefix) in self._indexed_kinds else None,
            origin={"store": self.store.database.label, "table": "store", "key": f"{row.prefix}/{row.key}"},
            extra={**row.beside, "namespace": row.prefix, **embedded},
        )

    def _explained_scopes(self, threads: list[Scope | None]) -> tuple[list[Scope], bool]:
        unexplained: Counter[ScopeKey] = Counter()
        skipped = {scope["user"] for scope in self.skipped_scopes if scope}
        for prefix, size in self.sizes.items():
            if (owner := self.namespaces.of(prefix)) is None or owner["user"] not in skipped:
                unexplained[scope_key(owner)] += size
        for history in self._histories.values():
            key = scope_key(history.scope)
            unexplained[key] += not history.explained
            unexplained[key] -= history.explained and (history.prefix, history.key) in self._rows
        scopes = {scope_key(history.scope): history.scope for history in self._histories.values()}
        thread_scopes = {scope_key(scope): scope for scope in threads}
        # Rows under a name that no thread uses may belong to a user who seems to have none.
        doubted: dict[str, list[Scope]] = {}
        for scope in map(dict, filter(None, +unexplained)):
            doubted.setdefault(scope["user"], []).append(scope)
        if doubted.keys() <= {scope["user"] for scope in threads if scope}:
            scopes |= thread_scopes
        explained = [
            scope
            for scope in scopes.values()
            if scope and not any(_agree(scope, other) for other in doubted.get(scope["user"], ()))
        ]
        return explained, not +unexplained

    def _look_up(self, conversations: list[Conversation]) -> None:
        for conversation in conversations:
            for use in conversation.uses:
                if isinstance(use, Write):
                    self._prefixes_by_key.setdefault(use.key, set())
                for item in use.found or () if isinstance(use, Search) else ():
                    self._prefixes_by_key.setdefault(item.key, set()).add(item.prefix)
        if self.store:
            turn_ids = {identity for conversation in conversations for identity in conversation.ids}
            try:
                self.sizes, self._indexed = self.store.sizes(), self.store.indexed()
                self._repeated = self.store.repeated_keys()
                for row in self.store.rows(keys=turn_ids | self._prefixes_by_key.keys()):
                    if isinstance(row, Gap):
                        self._unreadable.add(row.id)
                    elif row.key in self._prefixes_by_key:
                        self._rows[row.prefix, row.key] = row
                    else:
                        self._repeated.add(row.key)
                self._stored_keys = {*self._rows, *self.store.remains()}
            except QueryError as error:
                self.gaps.append(Gap(f"the store in {self.store.database.label} was not read: {error}", of="memory"))
                self.store = None
        for prefix, key in self._stored_keys:
            if key in self._prefixes_by_key:
                self._prefixes_by_key[key].add(prefix)
        self._repeated |= {key for key, prefixes in self._prefixes_by_key.items() if len(prefixes) > 1}

    def _access(self, conversation: Conversation) -> ThreadAccess:
        wrote, read = set(), set()
        for use in conversation.uses:
            if isinstance(use, Write) and use.action != "delete" and len(self._prefixes_by_key[use.key]) == 1:
                wrote |= self._prefixes_by_key[use.key]
            elif isinstance(use, Search):
                read |= {item.prefix for item in use.found or ()}
        return ThreadAccess(conversation.thread.metadata, frozenset(wrote), frozenset(read))

    def _replayed(self, conversations: list[Conversation]) -> dict[str, MemoryHistory]:
        histories: dict[str, MemoryHistory] = {}

        def history(prefix: str | None, key: str, scope: Scope | None) -> MemoryHistory:
            if prefix is not None:
                identity, scope = self.memory_id(prefix, key), self.namespaces.of(prefix)
            else:
                # A model invents the same id for different people.
                taken = self._prefixes_by_key[key] or (key in histories and histories[key].scope != scope)
                identity = f"{'.'.join((scope or {}).values())}:{key}" if taken else key
            return histories.setdefault(identity, MemoryHistory(identity, key, scope, prefix))

        seen = set()
        for conversation in conversations:
            for use in conversation.uses:
                if isinstance(use, Search):
                    for item in use.found or ():
                        history(item.prefix, item.key, None).events.append(Event(conversation, use, item))
                elif isinstance(use, Write):
                    # A copied thread repeats the calls of the original.
                    once = (conversation.thread.turns[use.position].id or conversation.ids[use.position], use.key)
                    if once not in seen:
                        prefix = self._namespace_written(use.key, conversation.scope)
                        history(prefix, use.key, conversation.scope).events.append(Event(conversation, use))
                    seen.add(once)
        trust_creation = self.store is not None and not self.store.forgets_creation
        for other in histories.values():
            row_key = (other.prefix or "", other.key)
            other.replay(self._rows.get(row_key), existed=row_key in self._stored_keys, trust_creation=trust_creation)
        return histories

    def _namespace_written(self, key: str, writer: Scope | None) -> str | None:
        """A call does not name its namespace: it is one that holds the key, and is not someone else's."""
        prefixes = sorted(self._prefixes_by_key[key])
        if writer is None:
            return prefixes[0] if len(prefixes) == 1 else None
        own = [prefix for prefix in prefixes if _agree(self.namespaces.of(prefix) or {}, writer)]
        return next(iter(own), None)

    def _changes(self) -> Iterator[Record]:
        for history in self._histories.values():
            row = self._rows.get((history.prefix or "", history.key))
            origin = self.memory(row).origin if row else None
            yield from (audit if audit.origin else replace(audit, origin=origin) for audit in history.audits)
            if (
                self.store
                and not self.hidden
                and not row
                and history.text is not None
                and history.key not in self._unreadable
            ):
                # The tool replies only after the store took the write, so this row was removed, not lost on its way.
                yield Memory(
                    id=history.id,
                    scope=history.scope,
                    at=history.audits[0].at,
                    text=history.text,
                    likely_sources=history.prompted_by,
                    live=False,
                    origin=history.audits[-1].origin,
                    extra={"note": "no longer in the store: it expired, or the application deleted it"},
                )


def _agree(first: Scope, second: Scope) -> bool:
    return all(second.get(key, value) == value for key, value in first.items())


def _hidden_rows(parts: list[Store | Checkpoints]) -> str | None:
    queries = ((part.database, f"SELECT * FROM {table.sql}") for part in parts for table in part.tables)
    guarded = [name for database, sql in queries for name in database.row_security(sql)]
    return f"a row security policy may hide rows of {', '.join(guarded)} from this role" if guarded else None


def _conversations(threads: list[Thread], tools: MemoryTools, label: str) -> list[Conversation]:
    counts = Counter(turn.id for thread in threads for turn in thread.turns)

    def identity(thread: Thread, position: int) -> str:
        name = thread.turns[position].id
        if name is None:
            return f"{thread.id}#{position}"
        return name if counts[name] == 1 and not name.isdecimal() else f"{thread.id}:{name}"

    return [
        Conversation(thread, list(tools.uses(thread)), [identity(thread, n) for n in range(len(thread.turns))], label)
        for thread in threads
    ]
