"""One vector collection, whatever holds it. A backend supplies these, and `Mem0Adapter` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Collection as Many
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import force_setattr

from whymem.adapter import Gap, Scope, SearchProfile, Selection, holds_words, scope_key
from whymem_adapters.mem0.payloads import Backend, Payload, in_python_names, scope_of, search_profile

_Item = TypeVar("_Item")


class Point(Struct, frozen=True, gc=False):
    """One entry of a collection, without its vector."""

    id: str
    payload: Payload
    stored_at: datetime | None = None
    """When the backend itself says that it was inserted."""
    has_vector: bool = True

    def __post_init__(self) -> None:
        force_setattr(self, "payload", in_python_names(self.payload))


class Collection(ABC):
    """Every method reads the collection as it is now. A failure is raised as StoreError."""

    backend: Backend
    store: str
    """The folder or URL that holds it, without any password."""
    name: str
    paths: tuple[Path, ...] = ()
    entities: "Collection | None" = None
    """Its `<name>_entities` collection, if there is one."""
    hidden: str | None = None
    """Why some of its points may be hidden from this reader, or None."""
    camel_case_owners = False
    """Whether some payloads say `userId`, so that a filter on `user_id` alone would miss them."""

    @abstractmethod
    def points(self, selection: Selection, /) -> Iterator[Point | Gap]:
        """At least the points that meet the selection's `scopes`, `ids`, `prefix` or `words`, each once.

        With none of those, all of them, oldest first if the backend knows. A point may be yielded whose
        scope only includes a selected one.
        """

    @abstractmethod
    def vectors(self, ids: Many[str], /) -> Mapping[str, tuple[float, ...]]:
        """The dense vectors of these points. One that cannot be read is left out."""

    def scopes(self) -> Iterable[Scope]:
        """Every distinct `payloads.scope_of` of its points. A backend that can tell without reading all should."""
        scopes = (scope_of(point.payload) for point in self.points(Selection()) if isinstance(point, Point))
        return {scope_key(scope): scope for scope in scopes if scope}.values()

    def present(self, ids: Many[str], /) -> Iterable[str]:
        """Those of these ids that it holds. A backend that can tell without reading the payloads should."""
        return [point.id for point in self.points(Selection(ids=frozenset(ids))) if isinstance(point, Point)]

    def deleted(self) -> Mapping[str, Scope]:
        """The owners of deleted points, where the backend still knows them."""
        return {}

    def search(self, *, v2: bool) -> SearchProfile:
        return search_profile(self.backend, v2=v2)

    def identity(self) -> object:
        """Equal for two openings of one collection."""
        return self.store, self.name

    def version(self) -> object | None:
        return None

    def close(self) -> None:  # noqa: B027 (optional: most backends hold nothing open)
        """Release connections."""


def selected(points: Iterable[Point | Gap], selection: Selection) -> Iterator[Point | Gap]:
    """The points that meet a selection, for a backend with no index to ask."""
    scopes = [scope or {} for scope in selection.scopes]
    for point in points:
        if isinstance(point, Gap) or not selection.narrows:
            yield point
            continue
        scope = (scope_of(point.payload) or {}) if scopes else {}
        if (
            point.id in selection.ids
            or (selection.prefix and point.id.startswith(selection.prefix))
            or any(wanted.items() <= scope.items() if wanted else not scope for wanted in scopes)
            or (selection.words and holds_words(str(point.payload.get("data")), selection.words, selection.least))
        ):
            yield point


def batches(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
