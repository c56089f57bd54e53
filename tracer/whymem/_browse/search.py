"""Searching a store by words, an id, a person, a kind or a span of time. The command and the TUI both use this."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from heapq import nlargest

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.catalog import Catalog, Copies, Limits, normalize_name
from whymem._model.errors import RequestError
from whymem._model.records import KINDS, Answer, Memory, Message, Record, Scope, searchable_text, time_key
from whymem._model.request import Request
from whymem._model.scopes import format_scope, sees
from whymem._model.times import human_time, parse_time, shifted
from whymem._model.visible import quoted
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection, holds_words

SEARCH_KINDS = (*(kind for kind in KINDS if kind != "coverage"), "rule")
USUAL_KINDS = ("answer", "memory", "message")
_MOST_WORDS = 16
_UNSPACED = "\u0e00"
_AGO = re.compile(r"(\d{1,5}) ?([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Search(Struct, frozen=True, kw_only=True):
    text: str = ""
    scope: Scope | None = None
    kinds: tuple[str, ...] = ()
    """Of `SEARCH_KINDS`. With none: answers, memories and messages, and a record of any kind by its id."""
    layer: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    limit: int | None = None


class SearchResult(Struct, frozen=True, kw_only=True):
    """The records that fit, the best fit first and then the newest."""

    records: tuple[Record, ...]
    total: int = 0
    """How many fit, before the limit."""
    loose: bool = False
    """True when nothing holds every word, and these hold some."""
    notes: tuple[str, ...] = ()
    """Where nothing fits: why, and what to try."""
    unread: tuple[str, ...] = ()


def make_search(
    text: str | None, scope: Scope | None, kind: str | Iterable[str], since: object, until: object, limit: int | None
) -> Search:
    """A search from values as a caller gives them. Raises RequestError for a bad one."""
    kinds = (kind,) if isinstance(kind, str) else tuple(kind)
    if unknown := [name for name in kinds if name not in SEARCH_KINDS]:
        raise RequestError(f"{unknown[0]!r} is not a kind of record; use one of {', '.join(SEARCH_KINDS)}")
    if limit is not None and limit < 1:
        raise RequestError("`limit` must be above zero; leave it out for every record")
    start, end = _parse_bound("since", since), _parse_bound("until", until)
    if end and end.tzname() == "day":
        end = shifted(end, timedelta(days=1, microseconds=-1)).replace(tzinfo=UTC)
    if start and end and start > end:
        raise RequestError(f"--since ({human_time(start)}) is later than --until ({human_time(end)}); swap them")
    return Search(text=(text or "").strip(), scope=scope, kinds=kinds, since=start, until=end, limit=limit)


def _parse_bound(name: str, value: object) -> datetime | None:
    if value is None or value == "":
        return None
    typed = value.strip().lower() if isinstance(value, str) else ""
    if typed == "now":
        return datetime.now(UTC)
    if ago := _AGO.fullmatch(typed):
        return shifted(datetime.now(UTC), -timedelta(**{_UNITS[ago[2]]: int(ago[1])}))
    try:
        return parse_time(value)
    except ValueError as error:
        raise RequestError(f"bad `{name}`: {error}, or as a time ago, such as 2h or 7d") from None


def search(
    reader: Reader, asked: Search, limits: Limits | None = None, checkpoint: Callable[[], None] = lambda: None
) -> SearchResult:
    """Read the stores afresh. `checkpoint` is called between records, and may raise to give the search up."""
    with reader.session():
        catalog = Catalog(reader, limits or Limits(), Request(artifact="", scope=asked.scope))
        scope, notes = catalog.known_scope(asked.scope)
        searcher = _Searcher(catalog, replace(asked, text=asked.text.strip(), scope=scope), checkpoint)
        result = searcher.run()
        notes += () if result.records else searcher.why_nothing()
        return replace(result, notes=tuple(notes), unread=tuple(catalog.unread_parts()))


class _Searcher:
    def __init__(self, catalog: Catalog, asked: Search, checkpoint: Callable[[], None]) -> None:
        self.catalog, self.asked, self.checkpoint = catalog, asked, checkpoint
        self.words = search_words(asked.text)
        self.kinds = frozenset("memory" if kind == "rule" else kind for kind in asked.kinds or USUAL_KINDS)
        self.layer = "rule" if "rule" in asked.kinds and "memory" not in asked.kinds else asked.layer
        self.identity = catalog.identity(asked.scope, asked.scope) if asked.scope else None
        self.scopes = (*catalog.scopes_of(self.identity), None) if self.identity else ()
        self.outside: list[datetime] = []
        """The times of the records that fit in all but their time."""

    def run(self) -> SearchResult:
        text, words = self.asked.text, self.words
        if self._unknown_scope():
            return SearchResult(records=())
        if not text:
            return self._ranked(self._read(Selection(scopes=self.scopes)), set())
        named = [record for record in self._named() if not self.asked.kinds or record.kind in self.kinds]
        ids = {record.id for record in named}
        theirs = tuple(scope for scope in self.catalog.scopes if _is_named(scope, text))
        # The parts of an id are no words to look for one by one.
        counts = (len(words), (len(words) + 1) // 2, min(len(words), 2)) if len(text.split()) > 1 else (len(words),)
        for least in dict.fromkeys(counts if text.isascii() else (*counts, (len(words) + 1) // 2)):
            selection = Selection(words=words, least=max(least, 1), scopes=theirs)
            found = self._ranked((*named, *(self._read(selection) if selection.narrows else ())), ids)
            if found.records or self.outside:
                return replace(found, loose=least < len(words))
        return found

    def why_nothing(self) -> list[str]:
        asked = self.asked
        if unknown := self._unknown_scope():
            return [unknown]
        if self.outside:
            first, last = human_time(min(self.outside)), human_time(max(self.outside))
            return [f"nothing fits in that span of time; the records that fit otherwise date from {first} to {last}"]
        if missing := [kind for kind in sorted(self.kinds) if asked.kinds and not self.catalog.coverage.recorded(kind)]:
            return [f"this store keeps no {missing[0]} records; `whymem inspect` shows what it keeps"]
        where = f" under {format_scope(asked.scope)}" if asked.scope else ""
        if not asked.text:
            return [f"no record{where} fits; `whymem inspect` shows what the store holds"]
        similar = self.catalog.similar_ids(asked.text, asked.scope)
        return [f"no record{where} has {quoted(asked.text, 60)}; {similar or 'try fewer words, or fewer options'}"]

    def _unknown_scope(self) -> str | None:
        """Why the scope is taken for a mistake. One that differs only in letter case is still searched."""
        return self.catalog.why_empty(self.identity) if self.identity and not any(self.scopes) else None

    def _named(self) -> list[Record]:
        """The records that the text means as an id: of a record, a thread or a ticket."""
        text = self.asked.text
        if len(text.split()) > 1 or "\0" in text:
            return []
        started = list(self.catalog.read(Selection(prefix=text, kinds=self.kinds if text.isalpha() else None)))
        thread = None if any(record.id == text for record in started) else self.catalog.thread(text, self.asked.scope)
        return [*(started or self.catalog.by_short_id(text)), *(thread.records if thread else ())]

    def _read(self, selection: Selection) -> Iterator[Record]:
        seen: set[str | None] = set()
        for record in self.catalog.read(replace(selection, kinds=self.kinds)):
            self.checkpoint()
            if isinstance(record, Memory):
                seen.update((record.id, record.native_id))
            yield record
        if "memory" in self.kinds and not self.layer:
            yield from self.catalog.deleted_memories(selection, seen)

    def _ranked(self, records: Iterable[Record], named: set[str]) -> SearchResult:
        fitting = {record.id: record for record in reversed(list(filter(self._fits, records)))}
        copies = Copies() if len(self.catalog.reader.adapters) > 1 else None
        logged = {(record.thread, record.text) for record in fitting.values() if isinstance(record, Answer)}
        distinct = [
            record
            for record in reversed(fitting.values())
            if not (copies and isinstance(record, Message | Answer) and copies.is_copy(record))
            and not (
                isinstance(record, Message) and record.role == "assistant" and (record.thread, record.text) in logged
            )
        ]
        best = nlargest(self.asked.limit or len(distinct), distinct, key=lambda record: self._order(record, named))
        return SearchResult(records=tuple(best), total=len(distinct))

    def _fits(self, record: Record) -> bool:
        asked = self.asked
        if self.layer and (record.layer != self.layer if isinstance(record, Memory) else asked.layer):
            return False
        if self.identity and not (sees(self.identity.search, record.scope) or self.identity.is_own(record.scope)):
            return False
        if asked.since is None and asked.until is None:
            return True
        times = list(filter(None, (record.at, getattr(record, "updated_at", None))))
        if any((asked.since or time) <= time <= (asked.until or time) for time in times):
            return True
        self.outside += times
        return False

    def _order(self, record: Record, named: set[str]) -> tuple[object, ...]:
        """An id that was typed comes first, then the text with the most words, then the newest."""
        text, words = self.asked.text, self.words
        if not text:
            return *time_key(record), record.id
        stored = searchable_text(record)
        held = next((count for count in range(len(words), 0, -1) if holds_words(stored, words, count)), 0)
        exact = text in (record.id, record.native_id)
        return exact, record.id in named, held, text.lower() == stored.lower(), *time_key(record), record.id


def search_words(text: str) -> tuple[str, ...]:
    """The words to look for, the longest first. A script without spaces is cut into pairs of letters."""
    words: list[str] = []
    for run in re.findall(r"[^\W_]+", text[:2000].lower()):
        words += [run[at : at + 2] for at in range(0, len(run), 2)] if run[0] >= _UNSPACED else [run]
    return tuple(sorted(dict.fromkeys(words), key=len, reverse=True)[:_MOST_WORDS])


def _is_named(scope: Scope, text: str) -> bool:
    return normalize_name(text) in map(normalize_name, scope.values())
