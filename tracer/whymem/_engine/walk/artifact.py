"""From what the user pasted to the record that it means."""

import re
from collections.abc import Sequence
from datetime import datetime
from heapq import nlargest

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.history import History
from whymem._engine.evidence.source import Source
from whymem._engine.walk.case import STAMP_SLACK
from whymem._engine.walk.shortlist import Worded
from whymem._judge.lookup import Corpus
from whymem._model.errors import RequestError
from whymem._model.records import Answer, Audit, Job, Message, Record, Scope, searchable_text, time_key
from whymem._model.request import Request
from whymem._model.scopes import scope_key
from whymem._model.short_ids import is_short_for, start_of_short_id
from whymem._model.times import shifted, surely_before
from whymem.adapter._contract import Selection

_ID = re.compile(r"[^\s\0]{1,512}")
_URL = re.compile(r"https?://[^/\s]+(/\S+)")
_ID_IN_URL = re.compile(r"(?<=[/=])[\w.-]{16,}")
_SHORTEST_PREFIX = 4
_SHORTLIST = 40
_MOST_ROWS = 400
_NO_CHANCE = 40
_TEXT_KINDS = frozenset({"answer", "memory", "message", "audit"})
_ORDER = {"answer": 0, "memory": 1, "message": 2}


def by_id(source: Source, given: str, *, exactly: bool = False) -> list[Record]:
    """The records that an id, a native id or a prefix can mean."""
    return by_whole_id(source, given, exactly=exactly) or (by_short_id if exactly else by_prefix)(source, given)


def by_whole_id(source: Source, given: str, *, exactly: bool = False) -> list[Record]:
    """Unless `exactly`, also a short id, an id in a link, and one that only a job claims to have written."""
    if len(given) > 512 or "\n" in given or "\0" in given:
        return []
    if not exactly and _URL.fullmatch(given) and (linked := _in_url(source, given)):
        return linked
    cache = RecordCache(source, source.read(Selection(ids=frozenset({given}))))
    if given in cache.by_id:
        return [cache.by_id[given]]
    if native := [record for record in cache.by_id.values() if record.native_id == given]:
        return sorted(native, key=lambda record: (_ORDER.get(record.kind, 3), record.id))
    if deleted := History(cache).memory(given):
        return [deleted]
    if rows := History(cache).rows(given):
        return [rows[-1]]
    if not exactly and _ID.fullmatch(given) and source.coverage.recorded("job"):
        claimed = source.read(Selection(kinds=frozenset({"job"}), citing=frozenset({given})))
        if jobs := [job for job in claimed if isinstance(job, Job) and given in (job.outputs or ())]:
            return [jobs[0]]
    return [] if exactly else _shortened_to(source, given)


def by_prefix(source: Source, given: str) -> list[Record]:
    """The one record whose id starts so. Raises RequestError if there are several."""
    # A plain word is more likely something that the user saw than the start of an id.
    if len(given) < _SHORTEST_PREFIX or not _ID.fullmatch(given) or (given.isalpha() and given.strip("abcdef")):
        return []
    found = sorted(
        {other.id: other for other in source.read(Selection(prefix=given))}.values(), key=lambda other: other.id
    )
    if len(found) != 1:
        found = by_short_id(source, given) or found
    if len(found) > 1:
        listed = ", ".join(record.id for record in found[:5]) + (", ..." if len(found) > 5 else "")
        raise RequestError(f"{given!r} is the start of {len(found)} ids ({listed}); give more of it")
    return found


def by_short_id(source: Source, given: str) -> list[Record]:
    """The records whose id a view would shorten to this."""
    if not _ID.fullmatch(given) or (start := start_of_short_id(given)) is None:
        return []
    if found := _shortened_to(source, given):
        return found
    # A deleted memory may be left only in audit rows, which no selection finds by the start of its id.
    rows = source.read(Selection(kinds=frozenset({"audit"}), bounded=True))
    logged = {row.memory for row in rows if isinstance(row, Audit) and row.memory and row.memory.startswith(start)}
    return [record for key in sorted(logged) if is_short_for(given, key) for record in by_whole_id(source, key)]


def _shortened_to(source: Source, given: str) -> list[Record]:
    if not _ID.fullmatch(given) or (start := start_of_short_id(given)) is None:
        return []
    found = {record.id: record for record in source.read(Selection(prefix=start)) if is_short_for(given, record.id)}
    if len(found) > 1:
        listed = ", ".join(sorted(found)[:5]) + (", ..." if len(found) > 5 else "")
        raise RequestError(f"{given!r} is short for {len(found)} ids ({listed}); give one of them whole")
    return list(found.values())


def _in_url(source: Source, url: str) -> list[Record]:
    """The records whose id a link holds, such as a tracing platform's link to one trace."""
    keys = _ID_IN_URL.findall(_URL.sub(r"\1", url))
    found = list(source.read(Selection(ids=frozenset(keys)))) if keys else []
    known = {name for record in found for name in (record.id, record.native_id)}
    return next((by_id(source, key, exactly=True) for key in reversed(keys) if key in known), [])


def owners_of_text(source: Source, text: str) -> list[Scope | None]:
    """The scopes that hold something like this text, best first, for a request that names no scope."""
    words = Corpus(()).lookup([text]).search_words(text)
    if not words:
        return []
    for least in dict.fromkeys((len(words), max(1, (len(words) + 1) // 2), 1)):
        rows = source.read(Selection(kinds=_TEXT_KINDS, words=words, least=least))
        scored = ((sum(word in searchable_text(row).lower() for word in words), row) for row in rows)
        if best := nlargest(_MOST_ROWS, scored, key=lambda pair: (pair[0], -len(searchable_text(pair[1])), pair[1].id)):
            break
    else:
        return []
    texts = [searchable_text(row) for _, row in best]
    near = [best[index][1] for index in Corpus(texts).lookup([text]).nearest(text, texts)]
    near = [row for row in near if row.scope is not None or row.kind != "audit"] or near
    return list({scope_key(row.scope): row.scope for row in near}.values())


def by_text(slices: Sequence[Evidence], request: Request) -> list[Worded]:
    """The records that the text fits best: answers first, then memories, then messages."""
    text = request.artifact
    groups: list[list[Worded]] = [
        [answer for evidence in slices for answer in _listed_answers(evidence, request)],
        [],
        [],
    ]
    # With a right fact, any other text is the wrong answer itself, so a logged answer must be this very one.
    for evidence in () if request.expected else slices:
        lookup = evidence.corpus.lookup([text])
        kinds: list[tuple[str, Sequence[Worded]]] = [("memory", evidence.memories), ("message", evidence.messages)]
        for group, (kind, records) in zip(groups[1:], kinds, strict=True):
            found = [records[index] for index in lookup.like(kind, text, _SHORTLIST)]
            if not found and lookup.contains(kind, text):
                found = [record for record in records if record.text.strip() == text]
            group += filter(evidence.is_own, found)
    texts = [[record.text for record in group] for group in groups]
    fits = slices[0].corpus.lookup([text]).best_fits(text, texts, exactly=bool(request.expected)) if slices else []
    best = {groups[group][index].id: groups[group][index] for group, index in fits}
    return _at_moment(_complained_of(slices, request, list(best.values())) or list(best.values()), request)


def reported_speech(text: str) -> str | None:
    """The agent's words, if the text is a complaint that reports them."""
    return Corpus(()).lookup([text]).reported_speech(text)


def _complained_of(slices: Sequence[Evidence], request: Request, alike: list[Worded]) -> list[Worded]:
    """The answers that a text is about, unless it is simply one of the records that are like it."""
    text = request.artifact
    if not slices or any(isinstance(record, Answer) for record in alike):
        return []
    lookup, report = slices[0].corpus.lookup([text]), reported_speech(text)
    same = [
        record for record in alike if lookup.is_fragment(text, record.text) or lookup.is_verbatim(text, record.text)
    ]
    # The complaint may be on record itself, and then it is about something earlier.
    logged = [record for record in same if report and isinstance(record, Message) and record.role == "user"]
    if len(logged) < len(same) or (request.expected and not report):
        return []
    answers: list[Worded] = [answer for evidence in slices for answer in _listed_answers(evidence, request)]
    replies: list[Worded] = [
        evidence.messages[index]
        for evidence in (slices if report else ())
        for index in evidence.corpus.lookup([text]).like("message", text, _SHORTLIST)
        if evidence.messages[index].role == "assistant" and evidence.is_own(evidence.messages[index])
    ]
    for records in (answers, replies):
        earlier = [record for record in records if not any(surely_before(turn.at, record.at) for turn in logged)]
        turns = [(getattr(record, "question", None) or "", record.text) for record in earlier]
        if found := lookup.complained_of(text, turns):
            return list({earlier[index].id: earlier[index] for index in found}.values())
    return []


def _at_moment(records: list[Worded], request: Request) -> list[Worded]:
    near = sorted(records, key=time_key, reverse=True)
    if isinstance(moment := request.at, datetime):
        past = [record for record in near if not surely_before(shifted(moment, STAMP_SLACK), record.at)]
        return past[:1] if past and isinstance(past[0], Answer) else past or near
    return near


def _listed_answers(evidence: Evidence, request: Request) -> list[Answer]:
    text, answers = request.artifact, evidence.answers
    lookup = evidence.corpus.lookup([text])
    own = list(filter(evidence.is_own, answers))
    if len(answers) > _SHORTLIST:
        own = [answer for answer in own if text in answer.text] or [
            answers[index] for index in lookup.like("answer", text, _SHORTLIST, lambda i: evidence.is_own(answers[i]))
        ]
    if question := request.question:
        # The same words in reply to another question are another answer, unless they are too long for chance.
        asked = [answer for answer in own if not answer.question or lookup.same_question(question, answer.question)]
        return asked or [answer for answer in own if answer.text == text and len(text) > _NO_CHANCE]
    return own
