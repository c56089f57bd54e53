"""From the id of a thread or a ticket to its records."""

import re
from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from whymem._engine.evidence.copies import Copies
from whymem._engine.evidence.source import Source
from whymem._engine.walk.case import STAMP_SLACK
from whymem._judge.lookup import Corpus
from whymem._model.records import Answer, Memory, Message, Recall, Record, Scope, text_of, time_key
from whymem._model.request import Request
from whymem._model.scopes import scope_key
from whymem._model.times import shifted, surely_before
from whymem.adapter._contract import Selection

_ONE_WORD = re.compile(r"[^\s\0]{1,512}")
_TICKET = re.compile(r"(?=.*\d).{3,}")
_DEEPEST = 4


class Thread(Struct, frozen=True):
    """The records that carry one id, oldest first."""

    name: str
    records: tuple[Record, ...]
    field: str = "thread"
    """Where the id stands: `thread`, `run`, or the key of an extra field."""

    @property
    def title(self) -> str:
        return f"thread {self.name}" if self.field == "thread" else f"{self.field} {self.name}"

    def to_trace(self) -> list[Record]:
        """What the agent said in it. Where none of that is on record, what was stored from it, or else what it has."""
        answers = [record for record in self.records if isinstance(record, Answer)]
        logged = {answer.text.strip() for answer in answers}
        turns = [
            record
            for record in self.records
            if isinstance(record, Message) and record.role == "assistant" and record.text.strip() not in logged
        ]
        searched = [record for record in self.records if isinstance(record, Recall)]
        stored = [record for record in self.records if isinstance(record, Memory)]
        return sorted([*answers, *turns] or searched or stored or self.records, key=time_key)


def find_thread(source: Source, given: str, scope: Scope | None = None) -> Thread | None:
    """The thread with this id, else the records that have it as their run or in an extra field."""
    if not _ONE_WORD.fullmatch(given):
        return None
    search = _Search(source, given, scope)
    found = search.by_thread() or (_TICKET.fullmatch(given) and (search.by_run() or search.by_extra_field()))
    source.gaps |= search.source.gaps
    if not found:
        return None
    field, records = found
    copies = Copies()
    distinct = sorted({record.id: record for record in records}.values(), key=_turn_order)
    kept = [record for record in distinct if not (isinstance(record, Message | Answer) and copies.is_copy(record))]
    return Thread(given, tuple(kept), field)


def about_request(records: list[Record], request: Request) -> list[Record]:
    """Those of a thread's records that `--at`, `--question` and `--expected` speak of, or else all."""
    if isinstance(moment := request.at, datetime):
        records = [
            record for record in records if not surely_before(shifted(moment, STAMP_SLACK), record.at)
        ] or records
    texts = [f"{getattr(record, 'question', None) or ''} {text_of(record)}" for record in records]
    subjects = [request.question] if request.question else request.expected
    lookup = Corpus(texts).lookup(subjects)
    near = {index for subject in subjects for index in lookup.nearest(subject, texts)}
    return [records[index] for index in sorted(near)] or records


class _Search:
    def __init__(self, source: Source, given: str, scope: Scope | None) -> None:
        # No index covers an extra field, and a scan must not use up the limits of the trace that follows.
        self.source = Source(source.reader, source.limits, source.request)
        self.given, self.wanted = given, _plain(given)
        self.identity = source.identity(scope, scope) if scope else None
        self.scopes = (*source.scopes_of(self.identity), None) if self.identity else ()

    def by_thread(self) -> tuple[str, list[Record]] | None:
        messages = self._turns({self.given, self.given.removeprefix("#")})
        owners = tuple({scope_key(message.scope): message.scope for message in messages}.values())
        logged = self._read("answer", scopes=(*owners, None) if owners and all(owners) else self.scopes)
        answers = [answer for answer in logged if _plain(getattr(answer, "thread", None)) == self.wanted]
        records = [*(messages or self._turns(_threads_of(answers))), *answers]
        return ("thread", records) if records else None

    def by_run(self) -> tuple[str, list[Record]] | None:
        runs = tuple(scope for scope in self.source.scopes if _plain(scope.get("run")) == self.wanted)
        records = list(filter(self._is_own, self.source.read(Selection(scopes=runs)))) if runs else []
        return ("run", records) if records else None

    def by_extra_field(self) -> tuple[str, list[Record]] | None:
        for kinds in (("answer", "recall", "message"), ("memory", "job", "audit")):
            read = self._read(*kinds, scopes=self.scopes)
            if found := [(key, record) for record in read if (key := _key_of(record.extra, self.wanted))]:
                records = [record for _, record in found]
                return found[0][0], [*records, *self._replies(records)]
        return None

    def _replies(self, records: list[Record]) -> list[Record]:
        """A ticket may be noted only on the customer's message or on the search, and still mean the answer."""
        if any(isinstance(record, Answer) or getattr(record, "role", None) == "assistant" for record in records):
            return []
        threads = _threads_of(records)
        recalls = {record.id for record in records if isinstance(record, Recall)}
        if not threads and not recalls:
            return []
        answers = [
            answer
            for answer in self._read("answer", scopes=self.scopes)
            if isinstance(answer, Answer) and (answer.thread in threads or not recalls.isdisjoint(answer.recalls or ()))
        ]
        opened = min(map(time_key, records))[0]
        return [record for record in (*self._turns(threads), *answers) if not record.at or record.at >= opened]

    def _turns(self, threads: set[str]) -> list[Record]:
        selection = Selection(kinds=frozenset({"message"}), threads=frozenset(threads))
        return list(filter(self._is_own, self.source.read(selection))) if threads else []

    def _read(self, *kinds: str, scopes: tuple[Scope | None, ...]) -> Iterator[Record]:
        return filter(self._is_own, self.source.read(Selection(kinds=frozenset(kinds), scopes=scopes, bounded=True)))

    def _is_own(self, record: Record) -> bool:
        return self.identity is None or self.identity.is_own(record.scope)


def _threads_of(records: list[Record]) -> set[str]:
    return {record.thread for record in records if isinstance(record, Message | Answer) and record.thread}


def _plain(value: object) -> str | None:
    """An id without the letter case and the `#` that people add."""
    return str(value).removeprefix("#").casefold() if type(value) in (str, int) else None


def _key_of(value: object, wanted: str | None, key: str = "", depth: int = 0) -> str | None:
    """The key under which extra fields hold this id, at any depth."""
    if not isinstance(value, dict | list | tuple):
        return key if value is not None and _plain(value) == wanted else None
    items = value.items() if isinstance(value, dict) else ((key, item) for item in value)
    keys = (_key_of(item, wanted, str(name), depth + 1) for name, item in items)
    return next(filter(None, keys), None) if depth < _DEEPEST else None


def _turn_order(record: Record) -> tuple[object, ...]:
    is_reply = isinstance(record, Answer) or getattr(record, "role", None) == "assistant"
    return *time_key(record), is_reply, len(record.id), record.id
