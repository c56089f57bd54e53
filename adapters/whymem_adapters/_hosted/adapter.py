"""A store that charges a request for each page, and so is read one owner at a time."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from whymem.adapter import Adapter, Gap, Message, Progress, Record, RequestError, Scope, ScopeKey, Selection, scope_key
from whymem_adapters._hosted.service import CallError, Service

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_FEW_OWNERS = 25
_SAMPLED_OWNERS = 3
# The writer's clock may be ahead of this machine's.
_CLOCK_SLACK = timedelta(hours=1)


class Part(NamedTuple):
    """What one fetch covers: an owner (`user`, `ada`), one record (`id`, ...), or the whole project."""

    key: str
    value: str

    def folded(self) -> "Part":
        """Without letter case or spacing."""
        return Part(self.key, "".join(self.value.casefold().split()))


WHOLE = Part("project", "")


class Survey(NamedTuple):
    """The first owners that the service lists."""

    owners: list[Part]
    complete: bool


class HostedAdapter(Adapter):
    """Keeps what it has fetched until the session ends.

    A text cannot be looked up without a search, which the service may log. So a lookup by text or pointer
    sees the owners in question, or, when none is known yet, the whole of a small project.
    """

    kinds: tuple[str, ...]
    owner_keys: tuple[str, ...] = ("user",)
    """The scope keys that can name an owner, the most telling first."""
    surveyed_rows = 300

    def __init__(self, service: Service) -> None:
        self.service, self.label = service, service.label
        self._last_messages: list[Message] | None = None
        self._thread_owners: dict[str, Part] = {}
        """It outlasts a session, so that a thread can be opened later without a scope."""
        self.forget()

    @abstractmethod
    def owners(self) -> Iterator[Part | None]:
        """The owner in each row of a listing of the whole project. Pages are fetched as they are needed."""

    @abstractmethod
    def fetch(self, part: Part) -> Iterable[Any]:
        """All of one part, for `translate`. After a CallError none of it is used, since half would mislead."""

    def translate(self, fetched: Iterable[Any]) -> Iterable[Record | Gap]:
        return fetched

    def ids_to_fetch(self, missing: list[str]) -> list[str]:
        """Those of these ids that `fetch` should look up."""
        return []

    def whole(self) -> list[Part]:
        """The parts that make up the project."""
        survey = self.survey()
        return survey.owners if survey.complete else list(dict.fromkeys(filter(None, self.owners())))

    def is_small(self) -> bool:
        """Whether the whole project takes few enough requests to read it for a lookup."""
        return self.survey().complete and len(self.survey().owners) <= _FEW_OWNERS

    def parts_of(self, scope: Scope) -> list[Part]:
        """The scope's owner, and those that differ from it in letter case or spacing alone."""
        if (owner := self._owner(scope)) is None:
            return self.whole() if not scope and self.is_small() else []
        survey = self.survey()
        spellings = [] if survey.complete else [owner.value.lower(), owner.value.title(), owner.value.upper()]
        spellings += [other.value for other in survey.owners if other.folded() == owner.folded()]
        return [Part(owner.key, value) for value in dict.fromkeys((owner.value, *spellings))]

    def forget(self) -> None:
        self._fetched: dict[Part, list[Any]] = {}
        self._failures: dict[Part, str] = {}
        self._translated: list[Record | Gap] | None = None
        self._names: set[str | None] = set()
        self._scopes_by_owner: dict[Part, dict[ScopeKey, Scope]] = {}
        self._survey: Survey | None = None
        self._scope: Scope | None = None
        self._at: datetime | None = None
        self._reads_everything = self._has_everything = False
        self.now = datetime.now(UTC) + _CLOCK_SLACK

    def window(self) -> tuple[datetime, datetime]:
        return self.service.window(self._at, self.now)

    def unless_reading_everything(self, limit: int) -> int | None:
        """A limit on a listing that cannot be narrowed to one owner. An export or an audit of everything has none."""
        return None if self._reads_everything else limit

    def survey(self) -> Survey:
        if self._survey is None:
            rows = list(islice(self.owners(), self.surveyed_rows))
            self._survey = Survey(list(dict.fromkeys(filter(None, rows))), len(rows) < self.surveyed_rows)
        return self._survey

    def clear_session_cache(self) -> None:
        if self._survey:
            self._last_messages = [item for item in self._items() if isinstance(item, Message)]
        self.forget()

    def begin(self, *, scope: Scope | None, at: datetime | None) -> None:
        since, until = self.window()
        is_covered = since + timedelta(days=1) < (at or self.now) <= until
        if not is_covered and self.service.window(at, self.now) != (since, until):
            now = self.now
            self.forget()
            self._at, self.now = at, now
        self._scope = scope

    def scopes(self) -> Iterable[Scope]:
        with self.session():
            if self._scope is None and not self._fetched and self.is_small():
                self._load(self.whole())
            self._items()
            listed = ({key: value} for key, value in self.survey().owners)
            return [*listed, *self._scopes_by_owner.get(WHOLE, {}).values()]

    def scopes_of(self, owner: Scope, /) -> Iterable[Scope]:
        with self.session():
            self._scope = owner
            self._load(self.parts_of(owner))
            self._items()
            part = self._owner(owner)
            return list(self._scopes_by_owner.get(part.folded() if part else WHOLE, {}).values())

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        if self._is_for_the_last_result(selection):
            yield from self._last_messages or ()
        elif any(map(selection.wants, self.kinds)):
            with self.session():
                gaps = list(self._load_scopes(selection))
                self._look_up(selection)
                items = self._items()
            yield from (*gaps, *items)

    def close(self) -> None:
        self.service.close()

    def _is_for_the_last_result(self, selection: Selection) -> bool:
        """Masking reads the turns around a result in a session of its own, and must see what the result saw."""
        if self._last_messages is None or self._survey or self._scope or selection.kinds != frozenset({"message"}):
            return False
        at_hand = {message.thread for message in self._last_messages}
        others = selection.words or selection.ids or selection.prefix or selection.citing
        return selection.narrows and not others and (selection.threads - at_hand).isdisjoint(self._thread_owners)

    def _load_scopes(self, selection: Selection) -> Iterator[Gap]:
        if not selection.narrows and selection.bounded and not self._has_everything and not self.is_small():
            yield from self._load_sample()
        elif not selection.narrows:
            self._reads_everything = True
            self._load([] if self._has_everything else self.whole())
            self._has_everything = True
        elif self._scope:
            self._load(self.parts_of(self._scope))
        if not selection.scopes:
            return
        owners = list(dict.fromkeys(filter(None, map(self._owner, selection.scopes))))
        nobody_named = self._scope is not None and self._owner(self._scope) is None
        if (nobody_named or len(owners) > _FEW_OWNERS) and not self.is_small():
            yield Gap(self._too_large())
            return
        self._load(part for owner in owners for part in self.parts_of({owner.key: owner.value}))
        if not self.survey().complete:
            reason = f"{self.label} has too many users to list; a second identity is seen only by its letter case"
            yield Gap(reason, harmless=True)

    def _load_sample(self) -> Iterator[Gap]:
        """The owner in question, else the first few that the service lists."""
        if self._scope and self._owner(self._scope):
            self._load(self.parts_of(self._scope))
            return
        self._load(sample := self.survey().owners[:_SAMPLED_OWNERS])
        yield Gap(
            f"{self.label} is too large to read whole, so only {len(sample)} of its owners were read; say whose "
            "records to read with --scope, as in `whymem search --scope` or `whymem snapshot --scope`"
        )

    def _look_up(self, selection: Selection) -> None:
        threads = self._missing(selection.threads)
        self._load(self._thread_owners[thread] for thread in threads if thread in self._thread_owners)
        self._load(Part("id", key) for key in self.ids_to_fetch(self._missing(selection.ids)))
        # No entity here has an alias, which is all that the lookup of entities by name is after.
        if self._scope is not None or selection.kinds == frozenset({"entity"}):
            return
        texts = selection.words or selection.prefix
        # Any artifact is tried as an id first, though a text with spaces is none.
        ids = frozenset(key for key in selection.ids if " " not in key)
        if texts or selection.citing or self._missing(selection.threads | ids):
            if self.is_small():
                self._load(self.whole())
            elif selection.words:
                raise RequestError(self._too_large())

    def _load(self, parts: Iterable[Part]) -> None:
        fresh = [part for part in dict.fromkeys(parts) if part not in self._fetched and part not in self._failures]
        if not fresh or self._has_everything:
            return
        # A wrong address answers 404 to everything, which must not pass for an unknown user.
        self.survey()
        self._translated = None
        with Progress(f"reading {self.label}", len(fresh), scan=False) as progress:
            for done, part in enumerate(fresh, 1):
                try:
                    self._fetched[part] = list(self.fetch(part))
                except CallError as error:
                    self._failures[part] = f"the {' '.join(part).strip()} was not read: {error}"
                progress.update(done)

    def _items(self) -> list[Record | Gap]:
        if self._translated is None:
            # What `Ada` holds would pass for all that the person has, if `ada` could not be read.
            failed = {part.folded() for part in self._failures}
            parts = [part for part in self._fetched if part.folded() not in failed]
            # An owner's copy of a record comes first, since it was read with its neighbours.
            parts.sort(key=lambda part: part.key == "id")
            found: dict[object, Record | Gap] = {}
            for item in self.translate(item for part in parts for item in self._fetched[part]):
                found.setdefault(item if isinstance(item, Gap) else item.id, item)
                if isinstance(item, Record):
                    self._index(item)
            lost = (Gap(reason, of=kind) for reason in self._failures.values() for kind in self.kinds)
            self._translated = [*lost, *found.values()]
        return self._translated

    def _index(self, record: Record) -> None:
        self._names.update((record.id, record.native_id))
        if scope := record.scope:
            for part in (WHOLE, *(Part(*entry).folded() for entry in scope.items())):
                self._scopes_by_owner.setdefault(part, {})[scope_key(scope)] = scope
        if isinstance(record, Message) and record.thread and (owner := self._owner(scope)):
            self._thread_owners[record.thread] = owner
            self._names.add(record.thread)

    def _missing(self, ids: frozenset[str]) -> list[str]:
        self._items()
        return sorted(ids - self._names)

    def _owner(self, scope: Scope | None) -> Part | None:
        return next((Part(key, scope[key]) for key in self.owner_keys if scope and key in scope), None)

    def _too_large(self) -> str:
        return f"{self.label} is too large to read whole for this; say whose records to read with --scope"
