"""Several stores, read as one."""

import contextlib
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from os import PathLike, fspath
from pathlib import Path

from msgspec.structs import replace

from whymem._files.location import Location
from whymem._files.textbytes import ENCODING, using_encoding
from whymem._model.coverage import Coverages
from whymem._model.errors import StoreError
from whymem._model.records import Coverage, Gap, Record, Scope
from whymem._model.scopes import scope_key
from whymem._stores.discover import open_adapters
from whymem.adapter._contract import Adapter, IndexedScopes, Selection


class Reader:
    """The one way in which the core reads adapters. It yields exactly what a selection asks for."""

    def __init__(self, adapters: Sequence[Adapter], *, labels: Sequence[str] = (), gaps: Iterable[Gap] = ()) -> None:
        self.adapters = list(adapters)
        self.labels = tuple(labels) or tuple(adapter.label for adapter in adapters)
        """Each `--store` as it was given, without any password."""
        self.encoding = ENCODING.get()
        """The encoding that was in force when the stores were opened, and that their sessions use."""
        self._gaps = list(gaps)
        self._lock = threading.RLock()
        self._in_session = False

    @classmethod
    def open(cls, stores: Iterable[str | PathLike[str]]) -> "Reader":
        given = list(dict.fromkeys(fspath(store) for store in stores))
        if not given:
            raise StoreError(
                "no store was given; name a file, a folder or a database URL with --store, or set WHYMEM_STORE"
            )
        found, gaps = open_adapters(*given)
        adapters: list[Adapter] = []
        for adapter in found:
            if not any(earlier.absorb(adapter) for earlier in adapters):
                adapters.append(adapter)
        return cls(adapters, labels=[Location(store).label for store in given], gaps=gaps)

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that is being read, and so must never be written."""
        return [path for adapter in self.adapters for path in adapter.paths]

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """Wrap the reads of one piece of work. Sessions nest, and other threads wait their turn."""
        with self._lock, using_encoding(self.encoding), contextlib.ExitStack() as stack:
            if not self._in_session:
                self._in_session = True
                stack.callback(setattr, self, "_in_session", False)
                for adapter in self.adapters:
                    stack.enter_context(adapter.session())
            yield

    def read(self, selection: Selection) -> Generator[Record | Gap, None, None]:
        """The selected records of every store. One that two stores hold comes twice: see `merged`."""
        yield from self._gaps
        wanted = selection.matcher()
        for adapter in self.adapters:
            for item in adapter.read(selection):
                if isinstance(item, Gap) or (wanted(item) and not isinstance(item, Coverage)):
                    yield item

    def scopes(self) -> list[Scope]:
        with using_encoding(self.encoding):
            distinct = {scope_key(scope) or (): scope for adapter in self.adapters for scope in adapter.scopes()}
        return [distinct[key] for key in sorted(distinct)]

    def scopes_of(self, owner: Scope) -> list[Scope]:
        """Turn to one owner, and give the scopes of theirs that a hosted store may leave out of `scopes`."""
        return [scope for adapter in self.adapters for scope in adapter.scopes_of(owner)]

    @property
    def recall_adviser(self) -> Adapter | None:
        """The first store that says how to get at a search that it did not log."""
        return next((adapter for adapter in self.adapters if adapter.recall_advice), None)

    def index(self, scopes: Sequence[Scope | None]) -> IndexedScopes | None:
        """Several stores have none, since their copies of a record must be merged."""
        return self.adapters[0].index(scopes) if len(self.adapters) == 1 else None

    def coverage(self) -> Coverages:
        with using_encoding(self.encoding):
            return Coverages(
                _with_origin(claim, adapter.label) for adapter in self.adapters for claim in adapter.coverage()
            )

    def version(self) -> object | None:
        """A value that changes whenever any store does, or None if one of them cannot tell."""
        versions = tuple(adapter.version() for adapter in self.adapters)
        return None if None in versions else versions

    def close(self) -> None:
        for adapter in self.adapters:
            adapter.close()


def merged(first: Record, second: Record) -> Record:
    """One record from two stores' copies of it: the first, with its blanks filled from the second."""
    if type(first) is not type(second):
        return first
    blanks = [name for name in first.__struct_fields__ if getattr(first, name) is None]
    return replace(first, **{name: getattr(second, name) for name in blanks})


def _with_origin(claim: Coverage, label: str) -> Coverage:
    return claim if claim.origin and "store" in claim.origin else replace(claim, origin={"store": label})
