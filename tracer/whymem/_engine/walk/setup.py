"""Setting a case up: whose it is, which recall it had, and the moment at which it is judged."""

import re
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import owner_of
from whymem._engine.evidence.slices import Slices
from whymem._engine.walk.artifact import by_id
from whymem._engine.walk.case import Case
from whymem._engine.walk.hits import recall_for
from whymem._judge.judge import Judging
from whymem._model.errors import RequestError
from whymem._model.records import Answer, Audit, Memory, Message, Recall, Record, Scope, text_of
from whymem._model.request import Request
from whymem._model.scopes import format_scope, sees
from whymem._model.short_ids import short_id
from whymem._model.times import human_time, shifted
from whymem._model.trace import PASTED

# A user who names the moment of a recall seldom has it to the second.
_SAME_MOMENT = timedelta(seconds=60)


def open_case(slices: Slices, judge: Judging, request: Request, artifact: Record) -> tuple[Case, Record]:
    """The case, and the artifact as of its moment."""
    answer = _as_answer(slices, request, artifact)
    named = slices.records(answer.recalls or ()) if answer else {}
    recalls = [record for record in named.values() if isinstance(record, Recall)]
    evidence = _evidence(slices, request, artifact, answer, recalls)
    question = request.question or (answer.question if answer else None)
    texts = (text_of(artifact), *request.expected, question)
    hop = ("recorded", "its recalls name it")
    if answer and not recalls and answer.recalls is None and request.recall is None:
        until = answer.at or (shifted(request.at, _SAME_MOMENT) if isinstance(request.at, datetime) else None)
        logged = _searched_with(evidence.recalls, request.scope)
        if matched := recall_for(
            answer, question, logged, evidence.identity.asker, until, evidence.corpus.lookup(texts)
        ):
            recalls, hop = [matched], ("inferred", "its query or its time fits")
            evidence = _evidence(slices, request, artifact, answer, recalls)
    own_moment = max((recall.at for recall in recalls if recall.at), default=answer.at if answer else None)
    if answer and answer.at and any(recall.loaded for recall in recalls):
        own_moment = answer.at
    case = Case(
        evidence=evidence,
        judge=judge,
        lookup=evidence.corpus.lookup(texts),
        moment=_moment(request, artifact, own_moment, evidence),
        answer=answer,
        question=question
        or next((recall.query for recall in (request.recall, *recalls) if recall and recall.query), None),
        recalls=tuple(recalls),
        recall_hop=hop,
    )
    if answer:
        by_text = artifact.id != PASTED and not artifact.id.startswith(request.artifact.strip())
        is_part = (
            by_text
            and request.artifact != artifact.native_id
            and case.lookup.is_fragment(request.artifact, answer.text)
        )
        lost = tuple(key for key in answer.recalls or () if key not in named)
        case = replace(case, fragment=request.artifact if is_part else None, lost_recalls=lost)
        case = _with_search(_at_its_moment(case, request, answer, own_moment), request)
    if (
        isinstance(artifact, Memory)
        and slices.known(artifact.id) == [artifact]
        and request.artifact.strip() != artifact.text
    ):
        artifact = case.history.as_of(artifact, case.moment)
    for expected in request.expected:
        case = _with_fact(case, slices, expected)
    return case, artifact


def _at_its_moment(case: Case, request: Request, answer: Answer, own_moment: datetime | None) -> Case:
    if own_moment and not _is_own_moment(case.moment, own_moment, answer):
        note = (
            f"judged as of {human_time(case.moment)}; a recall is evidence only for its own moment, "
            f"{human_time(own_moment)}"
        )
        return replace(case, rejudged=True, recalls=(), notes=(note,))
    return replace(case, moment=own_moment or case.moment, rejudged=request.at == "now")


def _as_answer(slices: Slices, request: Request, artifact: Record) -> Answer | None:
    if isinstance(artifact, Answer):
        return artifact
    if isinstance(artifact, Message) and artifact.role == "assistant":
        scope = owner_of(artifact.scope)
        earlier, _ = slices.evidence(scope, scope).neighbours(artifact)
        question = earlier[0].text if earlier and earlier[0].role == "user" else None
        return Answer(
            id=artifact.id,
            text=artifact.text,
            scope=artifact.scope,
            at=artifact.at,
            thread=artifact.thread,
            question=question,
        )
    if isinstance(artifact, Recall):
        scope = request.scope or artifact.scope or {}
        names = {artifact.id, artifact.native_id}
        used = (
            answer for answer in slices.evidence(scope, scope).answers if not names.isdisjoint(answer.recalls or ())
        )
        return next(used, None) or Answer(id=artifact.id, text="", question=artifact.query, recalls=(artifact.id,))
    return None


def _evidence(
    slices: Slices, request: Request, artifact: Record, answer: Answer | None, recalls: list[Recall]
) -> Evidence:
    own: Scope | None = answer.scope if answer else owner_of(artifact.scope)
    if isinstance(artifact, Audit) and not own and artifact.memory:
        own = owner_of(next((record.scope for record in slices.records([artifact.memory]).values()), None))
    logged = next((recall.scope for recall in recalls if recall.scope is not None and request.recall is None), None)
    search = next((item for item in (logged, request.scope, own) if item is not None), {})
    asker = (answer.scope if answer else None) or (search or request.scope or {})
    hits_known = request.recall is not None or any(recall.hits is not None for recall in recalls)
    wider = answer is not None and not hits_known and not sees(asker, search or {"": ""})
    return slices.evidence(asker, search, with_strangers=wider and asker != search)


def _searched_with(recalls: list[Recall], scope: Scope | None) -> list[Recall]:
    """The recalls whose filter does not differ from the one that the user gave."""
    given = scope or {}
    return [
        recall
        for recall in recalls
        if all(given.get(key, value) == value for key, value in (recall.scope or {}).items())
    ]


def _moment(request: Request, artifact: Record, own_moment: datetime | None, evidence: Evidence) -> datetime:
    if isinstance(request.at, datetime):
        return request.at
    if request.at is None and (known := own_moment or (request.recall.at if request.recall else None)):
        return known
    now = datetime.now(UTC)
    # What is in the store exists by now, so if all of it lies ahead, this machine's clock is behind the writer's.
    if all(memory.at and memory.at > now for memory in evidence.memories):
        now = max((shifted(memory.at, _SAME_MOMENT) for memory in evidence.memories if memory.at), default=now)
    return max(now, artifact.at or now)


def _is_own_moment(moment: datetime, recalled: datetime, answer: Answer) -> bool:
    return (
        shifted(recalled, -timedelta(seconds=1)) < moment <= max(recalled, answer.at or shifted(recalled, _SAME_MOMENT))
    )


def _with_search(case: Case, request: Request) -> Case:
    """Put a search that the user saved, or a replay, in the place of the logged recalls."""
    if request.recall is not None:
        saved = replace(request.recall, query=request.recall.query or case.question)
        return replace(case, recalls=(saved,), recall_hop=("recorded", "the search that you saved"))
    if request.replay is None:
        return case
    if case.question is None:
        return replace(case, blind_spots=("a replay needs the question; give it with --question",))
    from whymem._engine.replay.ranking import replay

    search, unsearched = case.evidence.identity.search, replace(case, recalls=())
    visible = (memory for memory in case.evidence.memories if sees(search, memory.scope))
    live = [memory for memory in visible if unsearched.standing(memory).state is State.LIVE]
    reader = case.evidence.source.reader
    result = replay(reader, request.replay, query=case.question, search=search, memories=live, at=case.moment)
    case = replace(case, blind_spots=tuple(result.notes), replay=request.replay)
    if result.recall is None:
        return case
    if any(recall.hits is not None for recall in case.recalls):
        note = "the logged recall decides, so the replay was not used; pass --at now to judge by the replay"
        return replace(case, notes=(*case.notes, note))
    return replace(case, recalls=(result.recall,), recall_hop=("inferred", "the search, run again"))


def _with_fact(case: Case, slices: Slices, expected: str) -> Case:
    """Add a right fact: the record that it names, if it is an id, else its text."""
    key = expected.strip()
    named = slices.known(key) or by_id(slices.source, key, exactly=True) if len(expected.split()) == 1 else []
    record = next(
        (record for record in named if isinstance(record, Memory | Message | Audit) and record.id != PASTED), None
    )
    # A bare number is far more often the right value than the key of some row.
    if record is None or (key.isdigit() and (short_id(record.id) != key or not case.evidence.is_own(record))):
        _refuse_mistyped_id(case, key)
        return replace(case, facts=(*case.facts, expected))
    if not case.evidence.is_own(record):
        note = f"{record.id} belongs to {format_scope(record.scope)}, so only its words are followed"
        return replace(case, facts=(*case.facts, text_of(record)), notes=(*case.notes, note))
    case.cache.prefetch([record.id])
    return replace(case, facts=(*case.facts, record))


def _refuse_mistyped_id(case: Case, key: str) -> None:
    """A word that no text holds, and that is some record's id but for its digits, is no fact."""
    if not re.fullmatch(r"\S*[^\W\d]\S*\d", key):
        return
    records, shape = (
        (*case.evidence.memories, *case.evidence.messages),
        re.compile(re.sub(r"\d+", r"\\d+", re.escape(key))),
    )
    alike = [record.id for record in records if shape.fullmatch(record.id)]
    if alike and not any(key.casefold() in text_of(record).casefold() for record in records):
        raise RequestError(
            f"no record has the id {key}; give --expected one such as {', '.join(alike[:3])}, or the fact in a "
            "few words"
        )
