"""Reading the memory server's Redis."""

import contextlib
from collections.abc import Iterator

from msgspec.structs import replace

from whymem.adapter import Adapter, Coverage, Gap, Job, Memory, Record, SearchProfile, Selection
from whymem_adapters._redis import CommandError
from whymem_adapters.redis_memory.keys import WORKING_PREFIX, Keys, text
from whymem_adapters.redis_memory.linking import linked
from whymem_adapters.redis_memory.translate import Thread, long_term_record, working_thread

_Held = dict[bytes, Thread | Record | Gap | None]

_THREADS_EXPIRE = (
    "the memory server's threads are working memory, which expires and is summarised; "
    "add the chat transcripts as a further --store"
)
_ELSEWHERE = "this Redis holds no long-term memory and no index for it, so the server may keep it in another database"


class RedisMemoryAdapter(Adapter):
    """Redis has no index to ask, so a trace fetches every key once, and afterwards the new and the selected ones."""

    search = SearchProfile(
        metric="cosine", top_k=10, caveats=("the recency boost, keyword and hybrid modes, and query rewriting",)
    )
    recall_advice = (
        "the memory server logs no searches: save its reply to POST /v1/long-term-memory/search for this "
        "question, and pass it with --recall FILE"
    )

    def __init__(self, keys: Keys) -> None:
        self.label = keys.server.label
        self._keys = keys
        self._held: _Held | None = None
        self._linked: list[Record] = []

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        held = {} if self._held is None else self._held
        try:
            # Threads first: a marker that is read after the memories could seem to have none.
            listed = dict.fromkeys(self._keys.listed(WORKING_PREFIX) + self._keys.listed(self._keys.prefix))
        except CommandError as error:
            yield Gap(f"{self.label} stopped listing its keys: {error}")
            return
        earlier, gone = set(held), held.keys() - listed.keys()
        for key in gone:
            del held[key]
        if self._fetch([key for key in listed if key not in earlier], held) or gone or not earlier:
            self._linked = list(self._records(held))
        wanted = selection.matcher()
        records = list(filter(wanted, self._linked))
        selected = {(record.origin or {})["key"].encode() for record in records}
        if self._fetch(sorted(selected & earlier), held):
            self._linked = list(self._records(held))
            records = list(filter(wanted, self._linked))
        gaps = [item for item in held.values() if isinstance(item, Gap)]
        gaps += [gap for item in held.values() if isinstance(item, Thread) for gap in item.gaps]
        if partial := self._keys.server.partial():
            gaps.append(Gap(partial))
        yield from gaps
        yield from self._with_vectors(records) if selection.embeddings else records

    def coverage(self) -> Iterator[Coverage]:
        reason = self._incomplete_reason()
        yield Coverage(id="coverage:memory", of="memory", complete=reason is None, reason=reason)
        yield Coverage(id="coverage:message", of="message", complete=False, reason=_THREADS_EXPIRE, needs_store=True)
        yield Coverage(
            id="coverage:job",
            of="job",
            complete=False,
            reason="extractions are known only from the marks on live threads",
        )

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        self._held = {}
        try:
            yield
        finally:
            self._held, self._linked = None, []

    def close(self) -> None:
        self._keys.server.close()

    def _fetch(self, keys: list[bytes], held: _Held) -> bool:
        """Bring these keys up to date, and say whether anything changed."""
        now: _Held = {}
        for key, found in self._keys.working([key for key in keys if key.startswith(WORKING_PREFIX)]):
            name, origin = text(key.removeprefix(WORKING_PREFIX)), self._origin("working memory", key)
            now[key] = working_thread(found, name, origin) if isinstance(found, dict) else found
        for key, found in self._keys.long_term([key for key in keys if not key.startswith(WORKING_PREFIX)]):
            name, origin = text(key.removeprefix(self._keys.prefix)), self._origin("long-term memory", key)
            now[key] = long_term_record(found, name, origin) if isinstance(found, dict) else found
        changed = any(held.get(key) != value for key, value in now.items())
        held.update(now)
        return changed

    def _records(self, held: _Held) -> Iterator[Record]:
        threads = [item for item in held.values() if isinstance(item, Thread)]
        extracting = self._keys.extracting([thread.session for thread in threads if any(thread.extracted)])
        records = linked(threads, [item for item in held.values() if isinstance(item, Record)], extracting)
        if not self._incomplete_reason() and not any(
            isinstance(item, Gap) and item.of == "memory" for item in held.values()
        ):
            return records
        # What seems to have written nothing may have written a memory that could not be read.
        return (
            replace(item, outputs=None, extra=None) if isinstance(item, Job) and not item.outputs else item
            for item in records
        )

    def _incomplete_reason(self) -> str | None:
        """Why some long-term memories may not have been read."""
        reason = self._keys.server.partial()
        with contextlib.suppress(CommandError):
            reason = reason or (None if self._keys.has_long_term() else _ELSEWHERE)
        return reason

    def _with_vectors(self, records: list[Record]) -> Iterator[Record]:
        yield from (record for record in records if not isinstance(record, Memory))
        memories = [record for record in records if isinstance(record, Memory)]
        keys = [(memory.origin or {})["key"].encode() for memory in memories]
        for memory, vector in zip(memories, self._keys.vectors(keys), strict=True):
            yield replace(memory, embedding=vector)

    def _origin(self, table: str, key: bytes) -> dict[str, str]:
        return {"store": self.label, "table": table, "key": text(key)}
