"""The contract between the core and an adapter."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from whymem._model.records import Audit, Coverage, Gap, Memory, Message, Record, Scope, pointers, searchable_text
from whymem._model.repair import Step
from whymem._model.scopes import scope_key


class Selection(Struct, frozen=True, kw_only=True):
    """Which records a read needs. It is a hint: an adapter may yield more, and never fewer.

    A record is wanted when it is of one of `kinds` and meets **any** of the criteria from `scopes` to
    `words`. With no criterion, every record of those kinds is wanted.
    """

    kinds: frozenset[str] | None = None
    scopes: tuple[Scope | None, ...] = ()
    """Exactly these scopes, as `Adapter.scopes` lists them. `None` stands for records with no scope."""
    ids: frozenset[str] = frozenset()
    """Records with one of these as `id` or `native_id`, and the audit rows of such memories."""
    prefix: str | None = None
    """Records whose `id` or `native_id` starts with this."""
    citing: frozenset[str] = frozenset()
    """Records that name one of these ids in any field: sources, hits, inputs, outputs and so on."""
    threads: frozenset[str] = frozenset()
    """The messages of these threads."""
    words: tuple[str, ...] = ()
    """Records whose text holds at least `least` of these lower-case words, in any letter case.

    Each is a run of letters or digits that must stand at the start of a word, or anywhere in a script
    that has no spaces. An entity's text is its name and aliases, an audit row's is `before` and `after`.
    """
    least: int = 1
    embeddings: bool = False
    """Whether memories must carry their vectors."""
    bounded: bool = False
    """With no criterion: a store that is costly to read whole may yield only a part, and a Gap that says so."""

    @property
    def narrows(self) -> bool:
        """Whether any criterion is set."""
        return bool(self.scopes or self.ids or self.prefix or self.citing or self.threads or self.words)

    def wants(self, kind: str) -> bool:
        """Whether records of this kind can be wanted at all."""
        return self.kinds is None or kind in self.kinds

    def matcher(self) -> Callable[[Record], bool]:
        """A test for whether one record is wanted."""
        if not self.narrows:
            return lambda record: self.wants(record.kind)
        scopes = {scope_key(scope) for scope in self.scopes}
        ids, prefix, citing, threads, words = self.ids, self.prefix, self.citing, self.threads, self.words

        kinds = self.kinds
        last_wanted: Scope | None = {}

        def wanted(record: Record) -> bool:
            nonlocal last_wanted
            if kinds is not None and record.kind not in kinds:
                return False
            # Rows of one scope tend to come together.
            if last_wanted and record.scope == last_wanted:
                return True
            if scopes and scope_key(record.scope) in scopes:
                last_wanted = record.scope
                return True
            if ids and (record.id in ids or record.native_id in ids):
                return True
            if ids and isinstance(record, Audit) and record.memory in ids:
                return True
            if prefix and (record.id.startswith(prefix) or (record.native_id or "").startswith(prefix)):
                return True
            if citing and not citing.isdisjoint(pointers(record)):
                return True
            if threads and isinstance(record, Message) and record.thread in threads:
                return True
            return bool(words) and holds_words(searchable_text(record), words, self.least)

        return wanted


def holds_words(text: str, words: Sequence[str], least: int) -> bool:
    """Whether a text meets a selection by words (see `Selection.words`)."""
    lowered = text.lower()
    return sum(_holds(lowered, word) for word in words if word in lowered) >= least


def _holds(text: str, word: str) -> bool:
    if word[0] >= "\u0e00":
        return True
    start = text.find(word)
    while start > 0 and text[start - 1].isalnum() and text[start - 1] < "\u0e00":
        start = text.find(word, start + 1)
    return start >= 0


class SearchProfile(Struct, frozen=True, kw_only=True):
    """How a store's own search ranks, so that it can be replayed. `None` means that it has no such limit."""

    metric: str = "cosine"
    """How the score is made: cosine, dot, cosine_distance, squared_l2 or inverse_squared_l2."""
    top_k: int | None = None
    cutoff: float | None = None
    caveats: tuple[str, ...] = ()
    """What a replay cannot reproduce, such as keyword blending."""


class IndexedScopes(Protocol):
    """The memories, messages and audit rows of some scopes, with the tables that whymem made for them.

    Any damage is raised as StoreError.
    """

    scopes: Sequence[Scope | None]

    def records(self, kind: str, /) -> Sequence[Record]:
        """Those of one kind, in the order that the tables were made from. Each is read when it is asked for."""

    def table(self, name: str, /) -> bytes:
        """A table, exactly as it was given."""


class Adapter(ABC):
    """A read-only view of one store. A failure that leaves nothing to read is raised as StoreError."""

    label: str = "store"
    """What messages call this store. It never holds a password."""
    paths: tuple[Path, ...] = ()
    """The files and folders that it reads. A search of a folder offers them to no other adapter."""
    fallback: bool = False
    """True if any other adapter that recognises the same location should be used in its place."""
    exclusive: bool = False
    """True if no further adapter may look at the location, as for a folder that also holds credentials."""
    is_copy: bool = False
    """True for a copy of a store. A search of a folder passes it over if a live store is there too."""
    search: SearchProfile | None = None
    recall_advice: str | None = None
    """For a store with no recall log: the easiest way to get one, as one sentence."""
    suggests_saved_recall: bool = True
    """False if that advice is not to pass `--recall`, so that a trace prints no such command."""
    repair_language: str | None = None
    """`python` or `sql`, if it has `repair_code`."""
    session_depth: int = 0
    """How many sessions are open. They nest."""
    narrowed_to: str | None = None
    """Set while `coverage` speaks only for the owner that `begin` named. When it changes, `coverage` is asked again."""

    @abstractmethod
    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        """Yield at least the selected records as they are now, in any order, and a Gap for each loss.

        Hold no lock on the store while yielding. Reads may come from any thread, one at a time, and
        one may begin while another is suspended.
        """

    @abstractmethod
    def coverage(self) -> Iterable[Coverage]:
        """Say how much of each kind the store keeps. A kind that is left out is not recorded."""

    def scopes(self) -> Iterable[Scope]:
        """Every distinct scope that a record has, in any order."""
        records = (item for item in self.read(Selection()) if isinstance(item, Record))
        return {scope_key(item.scope): item.scope for item in records if item.scope is not None}.values()

    def begin(self, *, scope: Scope | None, at: datetime | None) -> None:  # noqa: B027 (optional)
        """Hear what the next reads are for: whose records, and which moment. `None` means not known."""

    def scopes_of(self, owner: Scope, /) -> Iterable[Scope]:
        """This owner's scopes, in a store that is too costly to list whole in `scopes`."""
        return ()

    def index(self, scopes: Sequence[Scope | None], /) -> IndexedScopes | None:
        """For a copy that whymem wrote: an index of some of these scopes, whose records a read of all gives first."""
        return None

    def absorb(self, other: "Adapter", /) -> bool:
        """Take over the reading of `other` if it is another part of the same store, and say whether it was."""
        return False

    def repair_code(self, writes: Sequence[tuple[Step, Memory | None]], /) -> str | None:
        """Code that would make all these changes, or None if one is not this store's or cannot be written.

        Each step comes with the memory that it changes, and an add with one of the same owner, if there is any.
        Stored text must stay a quoted literal. The code is only ever printed.
        """
        return None

    def session(self) -> contextlib.AbstractContextManager[object]:
        """Wraps the reads of one trace or audit, for caching. It spans the analysis, so it must hold no transaction."""
        return self._counted_session()

    def clear_session_cache(self) -> None:  # noqa: B027 (optional)
        """Drop what is kept for one session. It is called as the outermost one begins, and as it ends."""

    def version(self) -> object | None:
        """A cheap value that changes whenever the store does, or None if there is no such value."""
        return None

    def close(self) -> None:  # noqa: B027 (optional: most stores hold nothing open)
        """Release connections."""

    @contextlib.contextmanager
    def _counted_session(self) -> Iterator[None]:
        if not self.session_depth:
            self.clear_session_cache()
        self.session_depth += 1
        try:
            yield
        finally:
            self.session_depth -= 1
            if not self.session_depth:
                self.clear_session_cache()
