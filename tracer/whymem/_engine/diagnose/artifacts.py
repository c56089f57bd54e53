"""The way in to the diagnoses: from an artifact of any kind to the result for each of its claims."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.diagnose import intact, missing_settlement, not_memory, precedence, undetermined
from whymem._engine.diagnose.finding import cite
from whymem._engine.diagnose.recalls import recall_faults
from whymem._engine.evidence.history import State
from whymem._engine.walk.backward import Chain, walk_back
from whymem._engine.walk.case import Case
from whymem._engine.walk.claims import Backer, WalkedClaim, walk_claims
from whymem._engine.walk.forward import ForwardResult, follow
from whymem._engine.walk.hits import hits_are_known
from whymem._engine.walk.origins import exchange, find_origins
from whymem._engine.walk.shortlist import memories_like
from whymem._judge.lookup import sentences
from whymem._judge.questions import Says
from whymem._model.causes import is_failure
from whymem._model.records import Answer, Audit, Entity, Job, Memory, Message, Recall, Record, text_of
from whymem._model.trace import Doubt, Finding
from whymem._model.visible import quoted

_BY_ABSENCE = ("never_extracted", "bad_source", "unsupported")
_TRACE_ANOTHER = "Trace the answer or the memory that looks wrong."


class Result(Struct, frozen=True):
    """What was found of one claim, or of a right fact that the answer only leaves out."""

    findings: tuple[Finding, ...]
    """Its verdict comes first. A claim that needs no memory has none."""
    claim: WalkedClaim | None = None
    chain: Chain | None = None
    forward: ForwardResult | None = None


class Diagnosis(Struct, frozen=True):
    results: tuple[Result, ...]
    """The one that gives the verdict comes first."""
    notes: tuple[str, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return _distinct(found for result in self.results for found in result.findings)


def diagnose(case: Case, artifact: Record) -> Diagnosis:
    found = _answer(case, case.answer) if case.answer else _record(case, artifact)
    if isinstance(artifact, Recall) and not case.facts and (faults := _distinct(recall_faults(case, artifact))):
        found = replace(found, results=(Result(faults), *found.results))
    results = [
        replace(result, findings=tuple(intact.withheld(case, f) for f in result.findings)) for result in found.results
    ]
    # With a right fact, the claim that it corrects gives the verdict. Otherwise the worst claim does.
    results.sort(key=lambda result: (result.forward is None, _badness(result)))
    return replace(found, results=tuple(results))


def _badness(result: Result) -> tuple[int, bool]:
    if not result.findings:
        return 4, False
    verdict = result.findings[0]
    rank = 0 if is_failure(verdict.class_) else {"needs_reading": 1, "verified": 3}.get(verdict.cause, 2)
    return rank, verdict.close_call and not rank


def _distinct(findings: Iterable[Finding | None]) -> tuple[Finding, ...]:
    distinct: dict[tuple[str, str | None], Finding] = {}
    for found in filter(None, findings):
        distinct.setdefault((found.cause, found.culprit), found)
    return tuple(distinct.values())


def _answer(case: Case, answer: Answer) -> Diagnosis:
    text = case.fragment or answer.text
    results, notes = [], []
    for given in case.facts:
        followed = follow(case, _text(given), text, _pinned(case, given))
        if followed and case.fragment and not (followed[0] and followed[0].behind):
            followed = follow(case, _text(given), answer.text, _pinned(case, given)) or followed
        if followed is None:
            notes.append("the answer already states the expected fact, so it is judged as it stands")
            continue
        claim, forward = followed
        chain = _chain(case, claim)
        result = Result(_distinct(precedence.with_right_fact(case, claim, chain, forward)), claim, chain, forward)
        results.append(_shown_anyway(case, answer, text, result) or result)
    corrected = [result.claim for result in results if result.claim]
    if not (corrected and case.lookup.is_verbatim(corrected[0].text, text)) and not (
        results and len(sentences(text)) < 2 and not corrected
    ):
        claims = [
            claim for claim in walk_claims(case, answer, text) if not any(_overlap(claim, other) for other in corrected)
        ]
        alone = not results and not any(claim.behind for claim in claims)
        results += [_claim(case, answer, claim, alone=alone, corrected=bool(results)) for claim in claims]
        if alone:
            results.insert(0, _without_memory(case, answer, results))
    return Diagnosis(tuple(results), tuple(notes))


def _shown_anyway(case: Case, answer: Answer, text: str, result: Result) -> Result | None:
    """Where words found no memory with the right fact, or are in doubt: a fault on its subject that shows anyway.

    They may have missed the fact under other words, or taken it for a correction of another claim.
    """
    forward, verdict = result.forward, next(iter(result.findings), None)
    if not (case.judge.by_words and forward and verdict and (verdict.cause in _BY_ABSENCE or verdict.close_call)):
        return None
    said = {said.message.id for said in forward.said}

    def bears_on_fact(record: Record) -> bool:
        if not isinstance(record, Memory | Message) or record.text == case.question:
            return False
        sources = exchange(case, find_origins(case, record)) if isinstance(record, Memory) else {record.id}
        support = case.lookup.closest(forward.fact, [record.text])[0]
        return bool(said & sources) or (support.some and not (said or forward.holders))

    for claim in walk_claims(case, answer, text):
        chain = _chain(case, claim)
        findings = _distinct(precedence.without_right_fact(case, claim, chain))
        if not (findings and is_failure((found := findings[0]).class_)):
            continue
        firmer = found.culprit == verdict.culprit and not found.close_call
        if firmer or any(map(bears_on_fact, found.cited)):
            return Result(findings, claim, chain, forward)
    return None


def _overlap(claim: WalkedClaim, other: WalkedClaim) -> bool:
    same_memory = claim.behind and other.behind and claim.behind.memory.id == other.behind.memory.id
    return bool(same_memory) or claim.text in other.text or other.text in claim.text


def _claim(case: Case, answer: Answer, claim: WalkedClaim, *, alone: bool, corrected: bool) -> Result:
    """`alone`: no claim of the answer has a memory behind it. `corrected`: the user has named another as wrong."""
    chain = _chain(case, claim)
    findings = _distinct(precedence.without_right_fact(case, claim, chain))
    if findings or (corrected and not claim.behind):
        return Result(findings, claim, chain)
    if chain:
        found = intact.conclusion(case, answer, chain)
        doubt = (_contested(case, answer, claim) or intact.hidden_memory(case)) if found.cause == "verified" else None
        return Result((doubt or found,), claim, chain)
    return Result(_distinct([_unbacked(case, answer, claim, alone=alone)]), claim)


def _contested(case: Case, answer: Answer, claim: WalkedClaim) -> Finding | None:
    """The judge could not rule out that the claim goes against a memory."""
    if not (claim.asked and claim.against):
        return None
    rival, (asked, claims, number) = claim.against[0], claim.asked
    doubt = Doubt(
        ask=f"Does {quoted(claim.text, 90)} go against {rival.memory.id}?",
        if_yes=f"the agent ignored {rival.memory.id}, or was never given it",
        if_no=f"{rival.memory.id} is no reason to doubt that claim",
        question=(case.lookup, asked, (claims, claims[number]), rival.index),
    )
    return undetermined.needs_reading(case, rival.memory, answer, doubt)


def _unbacked(case: Case, answer: Answer, claim: WalkedClaim, *, alone: bool) -> Finding | None:
    if claim.behind:
        summary = (
            f"{quoted(claim.text, 90)} comes from the hit {cite(claim.behind.memory)}, which the store does not have."
        )
        return undetermined.blind_spot(
            case, summary, "Add the store that was searched as a further --store.", answer, claim.behind.memory
        )
    if doubt := _contested(case, answer, claim):
        return doubt
    if claim.about_asker is Says.NO or claim.said_here:
        return None
    evidence, query = case.evidence, next((recall.query for recall in case.recalls if recall.query), case.question)
    for memory in memories_like(
        case, query or claim.text, 1, lambda other: evidence.is_own(other) and case.is_past(other)
    ):
        if (state := case.standing(memory).state) is not State.LIVE:
            summary = f"No memory states {quoted(claim.text, 90)}. The nearest, {cite(memory)}, had been {state.value}."
            return undetermined.blind_spot(case, summary, undetermined.GIVE_EXPECTED, answer, memory)
    complete = evidence.complete("memory") and (evidence.complete("message") or not evidence.recorded("message"))
    if claim.about_asker is Says.YES and complete and hits_are_known(case) and not _said_before(case, answer, claim):
        return not_memory.unsupported(case, answer, claim.text)
    summary = f"No memory on record states {quoted(claim.text, 90)}, though it may be a paraphrase or need no memory."
    return None if alone else undetermined.blind_spot(case, summary, undetermined.GIVE_EXPECTED, answer)


def _said_before(case: Case, answer: Answer, claim: WalkedClaim) -> bool:
    messages = case.evidence.messages

    def allowed(index: int) -> bool:
        return messages[index].text != answer.text and case.is_past(messages[index])

    return bool(case.lookup.with_missing_values(claim.text, [case.question or ""], 1, allowed))


def _without_memory(case: Case, answer: Answer, results: list[Result]) -> Result:
    """The verdict on an answer none of whose claims has a memory behind it."""
    status = [found for result in results for found in result.findings if found.cause == "ignored_status"]
    if (findings := _distinct([*status, *precedence.search_faults(case)])) or any(
        result.findings for result in results
    ):
        return Result(findings)
    here = next((result.claim.said_here for result in results if result.claim and result.claim.said_here), None)
    if here:
        summary = f"The answer repeats {cite(here)} of its own thread, so it needed no memory, and none was checked."
    elif results:
        summary = (
            "No memory on record states what the answer asserts, though it may be a loose paraphrase or need no memory."
        )
    else:
        summary = "The answer asserts nothing, so there is nothing to walk back."
    return Result((undetermined.blind_spot(case, summary, undetermined.GIVE_EXPECTED, answer, here),))


def _chain(case: Case, claim: WalkedClaim | None) -> Chain | None:
    backer = claim.behind if claim else None
    if backer is None or (backer.served and not backer.served.stored and case.evidence.complete("memory")):
        return None
    return walk_back(case, backer.memory)


def _text(given: str | Record) -> str:
    return given if isinstance(given, str) else text_of(given)


def _pinned(case: Case, given: str | Record) -> Record | None:
    if isinstance(given, Audit):
        logged = case.history.memory(given.memory)
        return replace(logged, text=text_of(given)) if logged else None
    return None if isinstance(given, str) else given


def _record(case: Case, record: Record) -> Diagnosis:
    if isinstance(record, Memory):
        return _memory(case, record)
    if isinstance(record, Message):
        return _message(case, record)
    own: tuple[Finding, ...] = ()
    starts: list[Memory | None] = []
    how, summary = "", f"{record.id} is a {record.kind} record, from which no walk starts."
    if isinstance(record, Audit):
        own = _distinct([missing_settlement.missed_delete(case, record, proven=True)])
        starts, how = [case.history.memory(record.memory)], f"{record.id} changed"
        summary = f"The audit row {record.id} has no text, and its memory is gone."
    elif isinstance(record, Job):
        own = _distinct(precedence.job_faults(case, record))
        starts, how = [] if own else [case.history.memory(key) for key in record.outputs or ()], f"{record.id} wrote"
        summary = f"The job {record.id} shows no fault, and wrote nothing that could be walked back."
    elif isinstance(record, Entity):
        starts, how = [*case.evidence.memories_by_entity.get(record.id, [])], f"belongs to the entity {record.id}"
        summary = f"No memory belongs to the entity {cite(record)}."
    if start := next(filter(None, starts), None):
        return _from(case, start, f"the walk starts from {start.id}, which {how}", own)
    return Diagnosis((Result(own or (undetermined.blind_spot(case, summary, _TRACE_ANOTHER, record),)),))


def _from(case: Case, memory: Memory, note: str, own: tuple[Finding, ...] = ()) -> Diagnosis:
    found = _memory(case, case.history.as_of(memory, case.moment))
    return Diagnosis((Result(own), *found.results) if own else found.results, (note, *found.notes))


def _memory(case: Case, memory: Memory) -> Diagnosis:
    chain, claim = walk_back(case, memory), WalkedClaim(memory.text, (Backer(memory),))
    followed = [
        follow(case, _text(given), memory.text, _pinned(case, given), wrong_memory=memory) for given in case.facts
    ]
    notes = ("the memory already states the expected fact, so it is judged as it stands",) if None in followed else ()
    results = [
        Result(_distinct(precedence.with_right_fact(case, claim, chain, forward)), claim, chain, forward)
        for _, forward in filter(None, followed)
    ]
    if not results:
        fed = precedence.rules_fed_by(case, memory) if case.standing(memory).state is State.RETIRED else ()
        findings = _distinct([*precedence.without_right_fact(case, claim, chain), *fed])
        results = [Result(findings or (intact.conclusion(case, memory, chain),), claim, chain)]
    return Diagnosis(tuple(results), notes)


def _message(case: Case, message: Message) -> Diagnosis:
    """A message is where walks end, so the question is what became of it."""
    alike = memories_like(case, message.text, 8, case.is_past)
    inferred = (
        memory for memory in alike if any(link.parent.id == message.id for link in find_origins(case, memory).links)
    )
    citing = filter(case.is_past, case.evidence.children.get(message.id, ()))
    if memory := next(citing, None) or next(inferred, None):
        return _from(
            case, memory, f"{message.id} is a source, so the walk starts from {memory.id}, which was built on it"
        )
    worth_keeping = message.role not in ("assistant", "system") and case.lookup.holds_facts(message.text)
    fact = _text(case.facts[0]) if case.facts else message.text
    if worth_keeping and (followed := follow(case, fact, "", message)):
        return Diagnosis(
            (Result(_distinct(precedence.with_right_fact(case, None, None, followed[1])), forward=followed[1]),)
        )
    summary = f"{cite(message)} holds nothing for memory to keep, and no memory was made from it."
    return Diagnosis((Result((undetermined.blind_spot(case, summary, _TRACE_ANOTHER, message),)),))
