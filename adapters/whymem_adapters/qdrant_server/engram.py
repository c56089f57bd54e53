"""Engram: its collections on a Qdrant server and its local files, read as one store."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from whymem.adapter import Adapter, Coverage, Gap, Memory, Record, RecordError, SearchProfile, Selection, file_version
from whymem_adapters.qdrant_server.client import Qdrant, dense_vector, point_ids
from whymem_adapters.qdrant_server.engram_files import LocalState, read_files
from whymem_adapters.qdrant_server.engram_points import engram_memory
from whymem_adapters.qdrant_server.engram_runs import reflection_runs

_NO_SERVER = "Engram's memories are in Qdrant; add the server's URL as a further --store"
_EXPIRY = "Engram deletes expired memories and keeps no record of them"
_LOG = "Engram's trajectory log drops lines under load"
_NO_THREADS = "Engram keeps no conversations; add the chat transcripts as a further --store"


class EngramAdapter(Adapter):
    """Engram belongs to one agent and searches across its collections, so its records have no scope."""

    search = SearchProfile(
        metric="cosine", top_k=5, caveats=("Engram's recency and importance weights, and its MMR step",)
    )
    recall_advice = "set ENGRAM_TRAJECTORY_DIR for Engram, and add that folder as a further --store"
    suggests_saved_recall = False

    def __init__(
        self,
        *,
        server: Qdrant | None = None,
        collections: Sequence[str] = (),
        left_out: Sequence[str] = (),
        gaps: Sequence[Gap] = (),
        paths: Sequence[Path] = (),
    ) -> None:
        self._gaps = gaps
        self._server, self._collections, self._left_out = server, collections, left_out
        self.paths = tuple(paths)
        self.label = server.label if server else str(paths[0])
        self._state: tuple[object, LocalState] | None = None

    def absorb(self, other: Adapter, /) -> bool:
        if not isinstance(other, EngramAdapter) or (self._server and other._server):
            return False
        if other._server:
            self._server, self._collections, self._left_out = other._server, other._collections, other._left_out
            self.label, self._gaps = other.label, other._gaps
        self.paths += other.paths
        return True

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        memories: list[Memory] = []
        unseen = self._incomplete_reason()
        if selection.wants("memory") or selection.wants("job"):
            for item in self._memories(selection):
                if isinstance(item, Gap):
                    unseen = item.reason
                else:
                    memories.append(replace(item, embedding=None))
                yield item
        state = self._local()
        yield from (*state.drafts, *state.others)
        if selection.wants("job"):
            for job in reflection_runs(memories, state, unseen=unseen, now=_now()):
                yield replace(job, origin={"store": self.label, **(job.origin or {})})

    def scopes(self) -> list[dict[str, str]]:
        return []

    def coverage(self) -> Iterator[Coverage]:
        state = self._local()
        recorded = bool(self._server or state.drafts)
        yield Coverage(
            id="coverage:memory",
            of="memory",
            recorded=recorded,
            complete=False,
            reason=self._incomplete_reason() or _EXPIRY,
            needs_store=None if self._server or self._left_out else True,
        )
        reason = "a reflection run is known only from the marks on the memories that are left"
        yield Coverage(id="coverage:job", of="job", complete=False, reason=reason)
        yield Coverage(
            id="coverage:message",
            of="message",
            recorded=state.has_log,
            complete=False,
            reason=_NO_THREADS,
            needs_store=True,
        )
        if state.has_log:
            yield Coverage(id="coverage:recall", of="recall", complete=False, reason=_LOG)

    def close(self) -> None:
        if self._server:
            self._server.close()

    def _incomplete_reason(self) -> str | None:
        if self._left_out:
            return (
                f"the collections {', '.join(self._left_out)} were not read; give the server's URL with no collection"
            )
        return None if self._server else _NO_SERVER

    def _local(self) -> LocalState:
        version = file_version(self.paths)
        if self._state is None or self._state[0] != version:
            self._state = version, read_files(self.paths)
        return self._state[1]

    def _memories(self, selection: Selection) -> Iterator[Memory | Gap]:
        if self._server is None:
            return
        yield from self._gaps
        narrowing = None
        if selection.ids and not selection.wants("job") and not replace(selection, ids=frozenset()).narrows:
            narrowing = {"must": [{"has_id": point_ids(selection.ids)}]}
        seen = set()
        for collection in self._collections:
            for point in self._server.scroll(collection, narrowing=narrowing, vectors=selection.embeddings):
                if isinstance(point, Gap):
                    yield point
                    continue
                key = str(point["id"])
                # Engram's migration copies points from one collection to another.
                if key in seen:
                    continue
                seen.add(key)
                origin = {"store": self.label, "table": collection, "key": key}
                try:
                    yield replace(engram_memory(key, point.get("payload"), origin), embedding=dense_vector(point))
                except RecordError as error:
                    yield Gap(f"the point {key} of `{collection}` was skipped: {error}", of="memory", id=key)


def _now() -> datetime:
    return datetime.now(UTC)
