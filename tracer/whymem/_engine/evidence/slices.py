"""The slices read so far in one view of the stores, so that a batch reads each once."""

import contextlib
from collections.abc import Callable, Iterable

from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.identity import Identity
from whymem._engine.evidence.source import Source
from whymem._model.errors import StoreError
from whymem._model.records import Record, Scope
from whymem._model.request import Request
from whymem._model.scopes import scope_key
from whymem._model.trace import Trace
from whymem.adapter._contract import Selection

_MOST_RECORDS_KEPT = 200_000


class Slices:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._kept: dict[object, Evidence] = {}
        self._last: Evidence | None = None
        self._narrow = self._has_index = False

    def begin(self, request: Request) -> None:
        """Get ready for the next trace."""
        if self.source.limit_reason:
            self._kept.clear()
            self.source = Source(self.source.reader, self.source.limits, request)
        elif self.source.begin(request):
            self._kept.clear()

    def forget(self) -> None:
        self._kept.clear()
        self.source = Source(self.source.reader, self.source.limits, self.source.request)

    def narrowed(self, work: Callable[[], Trace]) -> Trace:
        """Trace with the stores' indexes. If one is damaged or leads past a limit, trace again on whole slices.

        Only a whole read turns those into blind spots, so nothing outside this call gets a slice that has an index.
        """
        self._narrow = True
        try:
            return work()
        except StoreError:
            if not self._has_index:
                raise
        finally:
            self._narrow = False
        self.forget()
        return work()

    def evidence(self, asker: Scope, search: Scope, *, with_strangers: bool = False) -> Evidence:
        key = (scope_key(asker), scope_key(search), with_strangers)
        if key not in self._kept or not self._is_usable(self._kept[key]):
            while (
                sum(evidence.cache.held for evidence in self._kept.values()) > _MOST_RECORDS_KEPT
                or len(self._kept) > 64
            ):
                del self._kept[next(iter(self._kept))]
            self._kept[key] = self._read(self.source.identity(asker, search), with_strangers=with_strangers)
        self._last = self._kept[key]
        return self._last

    def _read(self, identity: Identity, *, with_strangers: bool) -> Evidence:
        scopes = self.source.scopes_of(identity, with_strangers=with_strangers)
        # If the damage is not in the index alone, the whole read reports it.
        with contextlib.suppress(StoreError):
            index = self.source.reader.index((*scopes, None)) if self._narrow else None
            if index is not None:
                from whymem._engine.evidence.indexed import IndexedEvidence

                if IndexedEvidence.can_read(index):
                    self._has_index = True
                    return IndexedEvidence(self.source, identity, scopes, index)
        return Evidence(self.source, identity, scopes=scopes)

    def _is_usable(self, evidence: Evidence) -> bool:
        return self._narrow or type(evidence) is Evidence

    def known(self, key: str) -> list[Record]:
        """The record with this very id, if it has been read."""
        caches = (evidence.cache for evidence in self._kept.values() if self._is_usable(evidence))
        return [cache.by_id[key] for cache in caches if key in cache.by_id][:1]

    def records(self, ids: Iterable[str]) -> dict[str, Record]:
        """These records by the id or native id asked for, read only if they are not at hand."""
        wanted = list(ids)
        found = {key: record for key in wanted for record in self.known(key)}
        if missing := frozenset(wanted) - found.keys():
            for record in self.source.read(Selection(ids=frozenset(missing))):
                if record.id in missing:
                    found[record.id] = record
                elif record.native_id in missing and record.kind == "recall":
                    found.setdefault(record.native_id or "", record)
        return {key: found[key] for key in wanted if key in found}

    def changed_under(self, trace: Trace) -> bool:
        """Read the rows behind a trace's findings again. If they differ, everything read is forgotten."""
        ids = {key for finding in trace.findings for key in finding.records} | {
            hop.to for hop in trace.hops if hop.basis == "broken"
        }
        ids |= {key for item in ids for key in getattr(trace.records.get(item), "outputs", None) or ()}
        if self._last is None or not self._last.cache.has_changed(ids):
            return False
        self.forget()
        return True
