"""What a trace says beside its findings: notes, blind spots, and the classes that are ruled out."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from whymem._engine.diagnose import other_scopes, vectors, wrong_source
from whymem._engine.diagnose.artifacts import Diagnosis, Result
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Identity, Relation, owner_of
from whymem._engine.evidence.source import Source
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import Reach
from whymem._engine.walk.hits import delivered_by, hits_are_known
from whymem._engine.walk.stations import best_holder
from whymem._model.plurals import counted
from whymem._model.records import Scope, searchable_text
from whymem._model.scopes import format_scope, scope_key
from whymem._model.short_ids import short_id
from whymem._model.times import human_time
from whymem._model.trace import RuledOut
from whymem.adapter._contract import Selection

_GAPS_SHOWN = 5
_SUGGESTED = 5
_MOST_SAMPLED = 20_000
_NAMES = {
    "message": "messages",
    "memory": "current memories",
    "recall": "recall log",
    "audit": "audit rows",
    "job": "job log",
}


def notes(case: Case, diagnosis: Diagnosis) -> Iterator[str]:
    yield from (*case.notes, *diagnosis.notes)
    if case.judge.failure:
        yield f"words decided in the place of the judge that you named: {case.judge.failure}"
    elif case.judge.open:
        yield (
            f"the judgements file has {counted(len(case.judge.open), 'question')} with no reply yet; words decided "
            "for now"
        )
    elif case.judge.outdated:
        yield (
            f"the saved judgements do not cover {counted(case.judge.outdated, 'question')} about these records, so "
            "words decided; add --judge or --judgements to have them read"
        )
    for served in delivered_by(case):
        if served.memory and case.evidence.relation(served.memory) is Relation.STRANGER:
            yield f"hit {served.rank} of {served.recall.id} belongs to {format_scope(served.memory.scope)}"
    for result in diagnosis.results:
        yield from _chain_notes(case, result)
        if forward := result.forward:
            if not forward.holders and result.chain and _is_open_ended(result) and case.evidence.complete("memory"):
                yield "no memory of the asker's was found that holds the right fact"
            if not forward.holders and all(found.cause != "split_identity" for found in result.findings):
                yield from filter(None, [other_scopes.lookalike_note(case, forward)])
            if forward.part:
                yield f"the right fact has several parts, and the one that got least far is: {forward.part}"
            if best_holder(forward, result.findings) is None and (late := forward.holder(State.LATE)):
                yield (
                    f"the right fact was written only later, on {human_time(late.standing.since)}, in {late.memory.id}"
                )


def _is_open_ended(result: Result) -> bool:
    return bool(result.findings) and result.findings[0].cause == "blind_spot"


def _chain_notes(case: Case, result: Result) -> Iterator[str]:
    if (chain := result.chain) is None:
        return
    head = case.standing(chain.head)
    if case.answer is None and head.state in (State.RETIRED, State.REPLACED, State.LATE):
        yield f"at the moment judged, {chain.head.id} was {head.state.value}; that dates from {human_time(head.since)}"
    blamed = {found.culprit for found in result.findings}
    for step in chain.steps:
        memory = step.memory
        for parent, standing in wrong_source.retired_sources(case, step, chain):
            if parent.id not in blamed:
                yield f"{parent.id}, a source of {memory.id}, was retired on {human_time(standing.since)}"
        if result.forward is None:
            if (fault := vectors.vector_fault(memory, None)) and case.standing(memory).state is State.LIVE:
                yield f"a search may miss {memory.id}: {fault}"
            yield from filter(None, [wrong_source.age_when_written(case, step.origins)])


def blind_spots(case: Case, diagnosis: Diagnosis) -> Iterator[str]:
    yield from case.blind_spots
    yield from (f"the recall {key} is no longer on record" for key in case.lost_recalls)
    returned = delivered_by(case)
    if unknown := [served.hit.memory for served in returned if served.memory is None]:
        yield (
            f"{len(unknown)} of the {len(returned)} hits name no memory on record and have no text, such as "
            f"`{unknown[0]}`"
        )
    for result in diagnosis.results:
        if result.chain and (cycle := result.chain.cycle()):
            where = (result.chain.head.origin or {}).get("store", "the store")
            yield f"{where} has a cycle of sources: {cycle[0]} cites {cycle[1]}, which leads back to {cycle[0]}"
    yield from _unrecorded(case, diagnosis.findings[0].class_)
    yield from unread(case.evidence.source)


def _unrecorded(case: Case, class_: str) -> Iterator[str]:
    coverage, asker = case.evidence.source.coverage, case.evidence.identity.asker
    kinds = ["memory", "message", "recall"] if case.answer and not case.recalls else ["memory", "message"]
    if class_ in ("missing_settlement", "undetermined"):
        kinds += [kind for kind in ("audit", "job") if coverage.reasons(kind, asker)]
    # A log that began before the asker's first record fills another store's blind spot.
    evidence = case.evidence
    times = (record.at for records in (evidence.memories, evidence.messages, evidence.audits) for record in records)
    first = min(filter(None, times), default=None) if len(evidence.source.reader.adapters) > 1 else None
    for kind in (kind for kind in kinds if not coverage.complete(kind, asker, first)):
        since = coverage.since(kind, asker)
        partly = f"the {_NAMES[kind]} on record are incomplete" + (f" before {since:%Y-%m-%d}" if since else "")
        yield from coverage.reasons(kind, asker) or [
            partly if case.evidence.recorded(kind) else f"this store keeps no {_NAMES[kind]}"
        ]


def unread(source: Source) -> list[str]:
    """What could not be read, as blind spots."""
    reasons = [gap.reason for gap in sorted(source.gaps, key=lambda gap: gap.harmless)]
    more = [f"and {len(reasons) - _GAPS_SHOWN} more rows or remarks of this kind"] if len(reasons) > _GAPS_SHOWN else []
    return [*filter(None, [source.limit_reason]), *reasons[:_GAPS_SHOWN], *more]


def empty_scope(source: Source, identity: Identity) -> str | None:
    """A remark if nothing at all is stored for the asker, which is most often a mistyped --scope."""
    scopes = source.scopes_of(identity)
    if not identity.asker or any(scope and identity.relation(scope) is Relation.SAME for scope in scopes):
        return None
    remark = f"nothing is stored under {format_scope(identity.asker)}"
    if not any(scopes) and (naming := _scopes_naming(source, identity.asker)):
        return f"{remark}. That name occurs in the records of: {'; '.join(map(format_scope, naming))}"
    nearest = "; ".join(map(format_scope, source.nearest_scopes(identity.asker)))
    return f"{remark}. The nearest scopes: {nearest}" if nearest else remark


def _scopes_naming(source: Source, unknown: Scope) -> list[Scope]:
    """The owners whose records hold a name that was given as a scope, those with the most such records first."""
    name = unknown.get("user") or next(iter(unknown.values()))
    words = tuple(dict.fromkeys(re.findall(r"[^\W_]+", name.lower())))
    if not words or not all(len(word) > 1 and not word.isdigit() for word in words):
        return []
    selection = Selection(kinds=frozenset({"message", "memory", "answer", "entity"}), words=words, least=len(words))
    whole = [re.compile(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])") for word in words]
    owners = Counter(
        scope_key(owner_of(record.scope))
        for record in islice(source.read(selection), _MOST_SAMPLED)
        if record.scope and all(word.search(searchable_text(record).lower()) for word in whole)
    )
    return [dict(key or ()) for key, _ in sorted(owners.items(), key=lambda item: (-item[1], item[0]))[:_SUGGESTED]]


def similar_ids(source: Source, given: str, scope: Scope | None) -> str | None:
    """A remark that names the ids and threads most like one that was not found."""
    if len(given.split()) != 1 or len(given) > 200 or "\0" in given or not any(map(str.isdigit, given)):
        return None
    from rapidfuzz import fuzz, process

    identity = source.identity(scope, scope) if scope else None
    scopes = (*source.scopes_of(identity), None) if identity else ()
    names: set[str] = set()
    for selection in (Selection(prefix=given[: max(4, len(given) // 2)]), Selection(scopes=scopes, bounded=True)):
        for record in islice(source.read(selection), _MOST_SAMPLED):
            if identity is None or identity.is_own(record.scope):
                key = min(record.id, short_id(record.id), key=lambda form: abs(len(form) - len(given)))
                names.update(filter(None, (key, getattr(record, "thread", None))))
    near = process.extract(
        given, sorted(names), scorer=fuzz.ratio, processor=str.lower, limit=_SUGGESTED, score_cutoff=65
    )
    return f"the nearest ids: {', '.join(name for name, _, _ in near)}" if near else None


def ruled_out(case: Case, diagnosis: Diagnosis) -> tuple[RuledOut, ...]:
    lead, reasons = diagnosis.results[0], {}
    elsewhere = any(found.cause == "split_identity" and found.close_call for found in lead.findings)
    if (forward := lead.forward) and not forward.close_call and not elsewhere:
        if holder := forward.delivered or forward.live or forward.holder(State.LIVE, second=True):
            reasons["missing_settlement"] = f"the right fact was stored in time, in {holder.memory.id}"
            if forward.reach >= Reach.LIVE:
                reasons["failed_join"] = f"{holder.memory.id} is under the identity that was searched"
            if holder.delivered:
                reasons["retrieval_miss"] = f"{holder.memory.id} was returned to the agent"
        elif case.evidence.complete("memory"):
            reasons["retrieval_miss"] = "no live memory held the right fact, so no search could have found it"
            reasons["silent_conflict"] = "no live memory held the right fact for another to contradict"
        if case.answer and not (lead.claim and lead.claim.behind) and hits_are_known(case):
            reasons["wrong_source"] = "no memory that was returned states what the answer asserts"
    elif lead.chain and diagnosis.findings[0].cause == "verified":
        reasons["wrong_source"] = "each memory on the chain agrees with its source"
        reasons["failed_join"] = "every pointer on the chain leads to a record"
        reasons["silent_conflict"] = "nothing later on the same subject replaces it"
    found = {finding.class_ for finding in diagnosis.findings}
    return tuple(RuledOut(class_=name, reason=reason) for name, reason in reasons.items() if name not in found)
