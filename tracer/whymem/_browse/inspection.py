"""What was read in a store, what was passed over, and which causes its records can show."""

from collections import Counter
from datetime import datetime
from itertools import islice
from typing import Any

from msgspec import Struct

from whymem._engine.catalog import Catalog, Limits, owner_of
from whymem._model.causes import CAUSES, CLASS_OF, is_failure
from whymem._model.codec import plain_fields
from whymem._model.records import KINDS, Scope
from whymem._model.scopes import scope_key
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

_MOST_COUNTED = 200_000


class Part(Struct, frozen=True, kw_only=True):
    """One thing that an adapter reads."""

    label: str
    adapter: str
    paths: tuple[str, ...]


class KindHeld(Struct, frozen=True, kw_only=True):
    kind: str
    count: int
    recorded: bool
    complete: bool
    first: datetime | None
    last: datetime | None
    notes: tuple[str, ...]


class Inspection(Struct, frozen=True, kw_only=True):
    parts: tuple[Part, ...]
    kinds: tuple[KindHeld, ...]
    counted_all: bool
    """False if the store is large or a part of it was not read. The counts and times are those of what was."""
    scopes: tuple[Scope, ...]
    causes: dict[str, tuple[str, ...]]
    """For each cause, the kinds of record that it needs and the stores lack. With none, it can be seen."""
    unread: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `inspect --json` prints."""
        return {
            "schema": 1,
            "parts": list(map(plain_fields, self.parts)),
            "kinds": list(map(plain_fields, self.kinds)),
            "counted_all": self.counted_all,
            "scopes": list(self.scopes),
            "causes": [
                {"class": CLASS_OF[cause], "cause": cause, "visible": not lacking, "needs": list(lacking)}
                for cause, lacking in self.causes.items()
            ],
            "unread": list(self.unread),
            "notes": list(self.notes),
        }


def inspect(reader: Reader, limits: Limits) -> Inspection:
    with reader.session():
        catalog = Catalog(reader, limits)
        records = islice(catalog.read(Selection(bounded=True)), _MOST_COUNTED + 1)
        read = [(record.kind, record.id, record.at) for record in records]
        # Two stores may hold one record.
        times = {(kind, key): at for kind, key, at in read[:_MOST_COUNTED]}
        counts, coverage = Counter(kind for kind, _ in times), catalog.coverage
        counted_all = not catalog.unread_parts() and len(read) <= _MOST_COUNTED
        kinds = []
        for kind in (kind for kind in KINDS if kind != "coverage"):
            dated = [at for (other, _), at in times.items() if other == kind and at]
            kinds.append(
                KindHeld(
                    kind=kind,
                    count=counts[kind],
                    recorded=bool(counts[kind]) or coverage.recorded(kind),
                    complete=coverage.complete(kind),
                    first=min(dated, default=None),
                    last=max(dated, default=None),
                    notes=() if coverage.complete(kind) else tuple(coverage.reasons(kind)),
                )
            )
        kept = {held.kind for held in kinds if held.recorded}
        return Inspection(
            parts=tuple(
                Part(label=adapter.label, adapter=_adapter_name(adapter), paths=tuple(map(str, adapter.paths)))
                for adapter in reader.adapters
            ),
            kinds=tuple(kinds),
            counted_all=counted_all,
            scopes=tuple({scope_key(owner): owner for owner in map(owner_of, catalog.scopes) if owner}.values()),
            causes={cause: _lacking(cause, kept) for cause, class_ in CLASS_OF.items() if is_failure(class_)},
            unread=tuple(catalog.unread_parts()),
            notes=tuple(gap.reason for gap in catalog.gaps if gap.harmless),
        )


def _lacking(cause: str, kept: set[str]) -> tuple[str, ...]:
    needs = CAUSES[cause].needs.split()
    return tuple(need.split("|")[0] for need in needs if kept.isdisjoint(need.split("|")))


def _adapter_name(adapter: object) -> str:
    return type(adapter).__module__.removeprefix("whymem_adapters.").partition(".")[0]
