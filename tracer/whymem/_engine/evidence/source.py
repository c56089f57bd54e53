"""Reading for traces: within their limits, and keeping count of what could not be read."""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from msgspec import Struct

from whymem._engine.evidence.file_coverage import CoverageClaim, claims_for, completed, with_claims
from whymem._engine.evidence.identity import Identity, Relation, normalize_name
from whymem._files.deadline import DeadlineError, check_deadline, context_with_timeout
from whymem._model.coverage import Coverages
from whymem._model.errors import StoreError
from whymem._model.records import Entity, Gap, Memory, Message, Record, Scope
from whymem._model.request import Request
from whymem._model.scopes import scope_key, sees
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

_Result = TypeVar("_Result")

_CLOCK_EVERY = 512
_MOST_GAPS = 1000


class Limits(Struct, frozen=True, kw_only=True):
    """The settings of a trace. `None` means unbounded."""

    max_records: int | None = 2_000_000
    timeout: float | None = 300.0
    old_after_days: float = 365.0

    @property
    def options(self) -> tuple[str, ...]:
        """The words of a command line for the setting that can change a verdict."""
        return () if self.old_after_days == Limits().old_after_days else ("--old-after", f"{self.old_after_days:g}")


class Source:
    """The stores as one piece of work sees them. Use it inside one `Reader.session`."""

    def __init__(self, reader: Reader, limits: Limits, request: Request | None = None) -> None:
        self.reader = reader
        self.limits = limits
        self.gaps: dict[Gap, None] = {}
        self.limit_reason: str | None = None
        """Why reading stopped short, if it did."""
        self._identities: dict[object, Identity] = {}
        self._claims: list[CoverageClaim] = []
        self._stated: Coverages | None = None
        self._stated_for: list[str | None] = []
        self.begin(request)

    def begin(self, request: Request | None) -> bool:
        """Start the limits afresh, for the next trace of a batch.

        Returns whether an evidence file has other coverage for this request, so that earlier reads cannot be reused.
        """
        self.limit_reason = None
        self._count = 0
        self._spent = 0.0
        scope, at = (request.scope, request.at) if request else (None, None)
        for adapter in self.reader.adapters:
            adapter.begin(scope=scope, at=at if isinstance(at, datetime) else None)
        self._drop_outdated_coverage()
        claims = claims_for(request, self._declared.records) if request else []
        if changed := claims != self._claims:
            self.gaps.clear()
            self._identities.clear()
        self._claims = claims
        self.request = request and completed(request, claims)
        """The request, with the search and the moment that an evidence file keeps for it."""
        self.__dict__.pop("coverage", None)
        self.gaps |= dict.fromkeys(gap for claim in claims for gap in claim.gaps)
        return changed

    def unread_parts(self) -> list[str]:
        """Why records may be missing from what was read: a limit, and each damaged, forbidden or skipped part."""
        return [*filter(None, [self.limit_reason]), *(gap.reason for gap in self.gaps if not gap.harmless)]

    def read(self, selection: Selection) -> Iterator[Record]:
        if self.limit_reason:
            return
        most, started = self.limits.max_records, time.monotonic()
        items, run = self.reader.read(selection), context_with_timeout(self._seconds_left()).run
        try:
            while (item := run(next, items, None)) is not None:
                if isinstance(item, Gap):
                    if len(self.gaps) < _MOST_GAPS or not item.harmless:
                        self.gaps[item] = None
                    continue
                self._count += 1
                if most is not None and self._count > most:
                    self.limit_reason = (
                        f"reading stopped at the limit of {most:,} records; raise --max-records to see the rest"
                    )
                    break
                if self._count % _CLOCK_EVERY == 1:
                    run(check_deadline)
                yield item
        except DeadlineError:
            self._time_is_up()
        finally:
            # Closing the read ends its transaction.
            run(items.close)
            self._spent += time.monotonic() - started
            self._drop_outdated_coverage()

    def _drop_outdated_coverage(self) -> None:
        if (owners := [adapter.narrowed_to for adapter in self.reader.adapters]) != self._stated_for:
            self._stated, self._stated_for = None, owners
            self.__dict__.pop("coverage", None)

    def count_indexed_read(self) -> None:
        """Count a record that an index led to. A walk cannot go on without it, so the limit raises StoreError."""
        self._count += 1
        if self.limits.max_records is not None and self._count > self.limits.max_records:
            raise StoreError("reading stopped at the limit; raise --max-records to see the rest")

    def messages_between(self, start: datetime, end: datetime, words: tuple[str, ...]) -> list[Message]:
        """Anyone's messages of that time. Those with less than half of these words may be left out."""
        found = self.read(Selection(kinds=frozenset({"message"}), words=words, least=(len(words) + 1) // 2))
        return [turn for turn in found if isinstance(turn, Message) and turn.at and start <= turn.at <= end]

    def vectors(self, ids: Iterable[str]) -> dict[str, tuple[float, ...]]:
        """The stored vectors of these memories."""
        wanted = frozenset(ids)
        found = self.read(Selection(kinds=frozenset({"memory"}), ids=wanted, embeddings=True))
        memories = (record for record in found if isinstance(record, Memory) and record.id in wanted)
        return {memory.id: memory.embedding for memory in memories if memory.embedding}

    def vector_hash(self, memory: Memory) -> int | None:
        """Equal for memories whose vectors are equal. The memory must carry its vector."""
        return hash(memory.embedding) if memory.embedding else None

    @cached_property
    def coverage(self) -> Coverages:
        return with_claims(self._declared, self._claims)

    @property
    def _declared(self) -> Coverages:
        self._stated = self._stated or self._in_time(self.reader.coverage)
        return self._stated or Coverages(())

    @cached_property
    def scopes(self) -> list[Scope]:
        return self._in_time(self.reader.scopes) or []

    def _in_time(self, ask: Callable[[], _Result]) -> _Result | None:
        started = time.monotonic()
        try:
            return context_with_timeout(self._seconds_left()).run(ask)
        except DeadlineError:
            self._time_is_up()
            return None
        finally:
            self._spent += time.monotonic() - started

    def _seconds_left(self) -> float:
        return math.inf if self.limits.timeout is None else self.limits.timeout - self._spent

    def _time_is_up(self) -> None:
        self.limit_reason = (
            f"reading stopped at the time limit of {self.limits.timeout:g} s; raise --timeout to see the rest"
        )

    def identity(self, asker: Scope, search: Scope) -> Identity:
        """The asker, with the aliases that the stores record for them."""
        key = (tuple(asker.items()), tuple(search.items()))
        if key not in self._identities:
            words = {word for value in (search | asker).values() for word in re.findall(r"[^\W_]+", value.lower())[:1]}
            entities: list[Entity] = []
            if words and self.coverage.recorded("entity"):
                found = self.read(Selection(kinds=frozenset({"entity"}), words=tuple(sorted(words))))
                entities = [record for record in found if isinstance(record, Entity)]
            self._identities[key] = Identity(asker, search, entities)
        return self._identities[key]

    def scopes_of(self, identity: Identity, *, with_strangers: bool = False) -> list[Scope]:
        """The asker's scopes under any identity, and on request the strangers' that the filter lets through."""
        fetched = self._in_time(lambda: self.reader.scopes_of(identity.search | identity.asker))
        scopes = self.scopes
        if identity.search:
            places = {
                place
                for values in identity.aliases.values()
                for value in values
                for place in self._by_value.get(value, ())
            }
            scopes = [scopes[place] for place in sorted(places | set(self._by_value.get("", ())))]
        return [
            scope
            for scope in ({scope_key(scope): scope for scope in (*scopes, *fetched)}.values() if fetched else scopes)
            if identity.is_own(scope)
            or (with_strangers and identity.relation(scope) is Relation.STRANGER and sees(identity.search, scope))
        ]

    def nearest_scopes(self, scope: Scope, most: int = 5) -> list[Scope]:
        """The known scopes that look most like this one."""
        from rapidfuzz import fuzz, process

        def spelled(known: Scope) -> str:
            return " ".join(normalize_name(value) for value in known.values())

        ranked = process.extract(spelled(scope), [spelled(item) for item in self.scopes], scorer=fuzz.ratio, limit=most)
        return [self.scopes[place] for _, _, place in ranked if self.scopes[place]]

    @cached_property
    def _by_value(self) -> dict[str, list[int]]:
        by_value: dict[str, list[int]] = {}
        for place, scope in enumerate(self.scopes):
            for value in scope.values() or ("",):
                by_value.setdefault(normalize_name(value), []).append(place)
        return by_value
