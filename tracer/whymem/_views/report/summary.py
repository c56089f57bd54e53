"""A postmortem's first screen, which can be sent as it is: who was told what, why, the harm and the repair."""

from msgspec import Struct
from msgspec.structs import replace

from whymem._export.postmortem import Postmortem
from whymem._impact import Reached
from whymem._impact.faults import Fault
from whymem._impact.model import threads_of
from whymem._impact.wording import answers_summary, thread_summary
from whymem._model.causes import CAUSES, is_failure
from whymem._model.records import Memory, Message, text_of, time_key
from whymem._model.repair import Repair
from whymem._model.scopes import TRANSIENT_KEYS, format_scope
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Finding, Trace
from whymem._redact.masking import Masking
from whymem._views.describe import title, whereabouts
from whymem._views.report.parts import Verdict, verdict_of

_MOST_THREADS = 5
_WORST_LAST = ("context", "unsure", "lacked", "stated")
_HAS_OTHER_SIDE = ("silent_conflict", "missing_settlement", "retrieval_miss", "distorted", "split_identity")


class Wrong(Struct, frozen=True, kw_only=True):
    """One faulty claim and its cause. Of a trace that shows no fault, its verdict."""

    claim: str
    meaning: str
    verdict: Verdict


class Summary(Struct, frozen=True, kw_only=True):
    title: str
    facts: list[tuple[str, str]]
    wrong: list[Wrong]
    harm: str
    threads: list[tuple[str, str]]
    repairs: list[str]
    repair: Repair | None
    """The steps, which carry out what `repairs` advises."""


def summarise(data: Postmortem) -> Summary:
    trace, masking = data.trace, data.masking
    findings = [fault.finding for fault in data.faults] or [trace.verdict]
    answers = _answers(data)
    threads = threads_of(answers) if data.faults else ()
    listed = [
        ("To correct" if thread.sure and not _is_disputed(trace) else "To check", masking.text(thread_summary(thread)))
        for thread in threads[:_MOST_THREADS]
    ]
    if len(threads) > len(listed):
        listed.append(("More", f"whymem impact lists the other {len(threads) - len(listed):,}."))
    return Summary(
        title=_title(trace, masking),
        facts=_facts(trace, data.faults, masking),
        wrong=[_wrong(trace, finding, masking) for finding in findings],
        harm=_harm(data, answers) if data.faults else "",
        threads=listed,
        repairs=list(dict.fromkeys(_repair(trace, finding, masking) for finding in findings)),
        repair=trace.repair and _masked(trace.repair, masking),
    )


def _title(trace: Trace, masking: Masking) -> str:
    kind = "Postmortem" if is_failure(trace.verdict.class_) else "Trace report"
    about = masking.text(_ticket(trace) or _customer(trace), 40)
    return f"{kind}{f' for {about}' if about else ''}: {CAUSES[trace.verdict.cause].headline}"


def _customer(trace: Trace) -> str:
    scope = trace.scope or {}
    return scope.get("user") or next((value for key, value in scope.items() if key not in TRANSIENT_KEYS), "")


def _facts(trace: Trace, faults: list[Fault], masking: Masking) -> list[tuple[str, str]]:
    request, artifact = trace.request, trace.artifact
    unplaced = not trace.verdict.has_subject
    said = "Text given" if unplaced else "The agent said" if artifact.kind == "answer" else f"The {title(artifact)}"
    question = request.question or getattr(artifact, "question", None)
    right = [text_of(pinned) if (pinned := trace.records.get(fact.strip())) else fact for fact in request.expected]
    ticket, thread = _ticket(trace), getattr(artifact, "thread", None)
    whole_scope = format_scope(trace.scope) if trace.scope else ""
    others = (_other_side(fault, masking) for fault in faults)
    rows = [
        ("Ticket" if ticket else "Ticket or thread", masking.text(ticket or thread or "", 120)),
        ("Customer", masking.text(_customer(trace) if list(trace.scope or ()) == ["user"] else whole_scope, 200)),
        ("When", artifact.at and human_time(artifact.at)),
        ("Asked", question and f'"{masking.text(question, 300)}"'),
        (masking.text(said, 120), text_of(artifact) and f'"{masking.text(text_of(artifact), 400)}"'),
        ("What is true", "; ".join(f'"{masking.text(fact, 300)}"' for fact in right)),
        # Without the right fact from a person, a record is quoted as a record, and not as the truth.
        ("On record instead", "" if right else "; ".join(dict.fromkeys(filter(None, others)))),
    ]
    return [(name, value) for name, value in rows if isinstance(value, str) and value]


def _ticket(trace: Trace) -> str | None:
    """The id that the user traced, or a field called ticket, among the extra fields of the answer or its search."""
    given = trace.request.artifact.strip().removeprefix("#").lower()
    records = filter(None, (trace.artifact, trace.in_role("recall")))
    fields = [field for record in records for field in (record.extra or {}).items()]
    fields += [field for _, value in fields if isinstance(value, dict) for field in value.items()]
    named = (str(value) for key, value in fields if isinstance(value, str | int) and "ticket" in str(key).lower())
    typed = (str(value) for _, value in fields if str(value).removeprefix("#").lower() == given)
    return next(typed, None) or next(named, None)


def _other_side(fault: Fault, masking: Masking) -> str | None:
    finding = fault.finding
    if finding.class_ not in _HAS_OTHER_SIDE and finding.cause not in _HAS_OTHER_SIDE:
        return None
    wrong = getattr(fault.wrong, "after", None) or (text_of(fault.wrong) if fault.wrong else None)
    others = (record for record in finding.cited if isinstance(record, Message | Memory) and record.text != wrong)
    other = next(others, None)
    return f'"{masking.text(other.text, 300)}" ({masking.text(title(other), 120)})' if other else None


def _wrong(trace: Trace, finding: Finding, masking: Masking) -> Wrong:
    claims = [claim.text for claim in trace.claims if (claim.cause, claim.culprit) == (finding.cause, finding.culprit)]
    quoted = is_failure(finding.class_) and len(trace.claims) > 1
    claims = [f"…{text}" if text[:1].islower() else text for text in claims]
    return Wrong(
        claim=" ".join(f'"{masking.text(masking.sentence(text, all_quoted=True), 300)}"' for text in claims if quoted),
        meaning=f"{CAUSES[finding.cause].headline.capitalize()}.",
        verdict=verdict_of(finding, masking),
    )


def _answers(data: Postmortem) -> list[Reached]:
    """Each answer once, with the worst that any of the faults did to it."""
    answers = [hop for impact in data.impacts for hop in impact.answers]
    worst = {hop.record.id: hop for hop in sorted(answers, key=lambda hop: _WORST_LAST.index(hop.reading or "unsure"))}
    artifact = data.trace.artifact
    # A logged answer whose search is not on record was harmed all the same.
    if data.impacts and artifact.kind == "answer" and artifact.id != PASTED and artifact.id not in worst:
        reading = "stated" if any(fault.wrong for fault in data.faults) else "lacked"
        worst[artifact.id] = Reached(record=artifact, via=artifact.id, basis="inferred", evidence="", reading=reading)
    return sorted(worst.values(), key=lambda hop: time_key(hop.record))


def _is_disputed(trace: Trace) -> bool:
    """Whether two memories disagree, and nobody has said which is right."""
    return trace.verdict.cause in ("both_live", "drift") and not trace.request.expected


def _harm(data: Postmortem, answers: list[Reached]) -> str:
    impacts = data.impacts
    if not impacts:
        return "Only this answer is known to be affected. The records do not show whether others failed alike."
    behind = {claim.memory for claim in data.trace.claims}
    built = len({hop.record.id for impact in impacts for hop in impact.memories} - behind)
    leaked = data.trace.verdict.cause == "foreign_scope"
    what = "the leaked memory" if leaked else "the disputed value" if _is_disputed(data.trace) else "the false value"
    sentences = [answers_summary(answers, what) or "No affected answer is on record."]
    if all(impact.reach == "unknown" for impact in impacts) and not answers:
        sentences = ["The store does not record which other answers were affected."]
    elif any(impact.reach != "complete" for impact in impacts):
        sentences.append("The record is incomplete, so there may be more.")
    if built:
        sentences.append(f"{built:,} more {'memory was' if built == 1 else 'memories were'} built on it.")
    return " ".join(filter(None, sentences))


def _masked(repair: Repair, masking: Masking) -> Repair:
    masked = replace(repair.without_secrets(masking.text), outcome=masking.sentence(repair.outcome))
    # The code may also name a stranger, in a namespace or a key.
    return (
        replace(masked, code=None, masked=True) if masked.code and masking.text(masked.code) != masked.code else masked
    )


def _repair(trace: Trace, finding: Finding, masking: Masking) -> str:
    culprit = trace.records.get(finding.culprit or "")
    if culprit and CAUSES[finding.cause].onset != "one_moment" and (row := whereabouts(culprit)):
        return f"{masking.repair(finding.fix)} {masking.repair(f'The row of {culprit.id} is at {row}.')}"
    return masking.repair(finding.fix)
