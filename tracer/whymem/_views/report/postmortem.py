"""One trace, arranged as a postmortem."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from whymem._engine.reproduce import trace_words
from whymem._export.postmortem import Postmortem
from whymem._export.saved_cases import is_guarded, needs_fresh_recall
from whymem._model.causes import CAUSES, is_failure
from whymem._model.records import Memory, Record
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Finding, Related, Trace
from whymem._redact.masking import Masking, shell_word
from whymem._views.describe import close_candidates, title
from whymem._views.explain import meaning
from whymem._views.judging import (
    claim_outcome,
    close_call_warning,
    quoted_words,
    related_reading,
    related_records,
    related_text,
    sides_to_read,
    who_judged,
)
from whymem._views.report.diagram import chain_diagram
from whymem._views.report.parts import Quotation, quotation, verdict_of
from whymem._views.report.rendering import write_document
from whymem._views.report.spread import spreads
from whymem._views.report.summary import summarise
from whymem._views.report.timeline import duration, events
from whymem._views.shortening import shortened

_MOST_QUOTED = 30
_MOST_LINKS = 6
_LONGEST_TO_READ = 600
_PARTS = {
    "behind": "behind the answer",
    "said": "says the right fact",
    "job": "took the right fact",
    "recall": "the search",
}
_HOLDS = {"settled": "came to hold", "stored": "was to hold", "live": "once held"}
_STATES = {"passed": "yes", "stopped": "stopped here", "unknown": "unknown", "unreached": "not reached"}


def write_postmortem(data: Postmortem, path: Path, *, force: bool = False, stores: Iterable[Path] = ()) -> None:
    """Write Markdown or HTML, by the path's ending. All text from a store or from the request is masked."""
    trace, masking = data.trace, data.masking
    verdict, failed = trace.verdict, is_failure(trace.verdict.class_)
    records, summary = _relevant(trace), summarise(data)
    leading = [fault.finding for fault in data.faults] or [verdict]
    page = {
        "heading": summary.title,
        "summary": summary,
        "failed": failed,
        "lasting": CAUSES[verdict.cause].onset != "one_moment",
        "caution": close_call_warning(trace) and _sentence(close_call_warning(trace)),
        "verdict": verdict_of(verdict, masking),
        "meaning": meaning(verdict.cause).replace("`", ""),
        "overview": _overview(trace, masking),
        "doubt": _doubt(trace, masking),
        "claims": [
            (f'"{masking.text(claim.text, 300)}"', masking.text(claim_outcome(trace, claim), 300))
            for claim in (trace.claims if len(trace.claims) > 1 else ())
        ],
        "related": [_related(trace, entry, masking) for entry in related_records(trace)],
        "quoted_words": quoted_words(trace, lambda text: masking.sentence(text, all_quoted=True)),
        "events": _timeline(trace, records[:_MOST_QUOTED], data.first_versions, masking),
        "duration": masking.sentence(duration(trace, data.period)) if failed else "",
        "diagram": chain_diagram(trace, leading, masking) if trace.hops or failed else None,
        "stations": [
            (
                station.name,
                _STATES[station.state],
                masking.sentence(station.detail) if station.state != "unknown" else "",
            )
            for station in trace.stations
        ],
        "quotations": [_quoted(trace, record, masking) for record in records[:_MOST_QUOTED]],
        "unquoted": max(0, len(records) - _MOST_QUOTED),
        "ruled_out": [(ruled_out.class_, masking.sentence(ruled_out.reason)) for ruled_out in trace.ruled_out],
        "findings": [verdict_of(finding, masking) for finding in trace.findings if finding not in leading],
        "blind_spots": [_sentence(masking.sentence(item)) for item in (*trace.blind_spots, *_unseen_steps(trace))],
        "notes": [_sentence(masking.sentence(item)) for item in (*trace.notes, *_close_call(trace))],
        "impacts": spreads(trace, data.impacts, masking),
        "actions": _actions(trace, leading, data.missing_logs, masking),
        "commands": _commands(trace, data.evidence_command, masking),
    }
    write_document(path, "postmortem", shortened(page, trace.records), masking, force=force, stores=stores)


def _sentence(clause: str) -> str:
    """A clause as a sentence. An id that begins it keeps its case."""
    return (clause[0].upper() + clause[1:] if re.match(r"[a-z]+ ", clause) else clause).rstrip(".") + "."


def _overview(trace: Trace, masking: Masking) -> list[tuple[str, str]]:
    culprit = trace.records.get(trace.verdict.culprit or "")
    rows = [
        ("Culprit", culprit and masking.text("the answer itself" if culprit.id == PASTED else title(culprit), 120)),
        ("Judged as of", human_time(trace.moment)),
        ("Texts read by", masking.text(who_judged(trace)) if trace.verdict.has_subject else None),
    ]
    return [(name, value) for name, value in rows if value]


def _doubt(trace: Trace, masking: Masking) -> dict[str, object] | None:
    if (doubt := trace.verdict.doubt) is None:
        return None
    return {
        "ask": masking.sentence(doubt.ask),
        "sides": sides_to_read(trace, _LONGEST_TO_READ, masking.text),
        "meanings": [("If yes", masking.sentence(doubt.if_yes)), ("If no", masking.sentence(doubt.if_no))],
    }


def _related(trace: Trace, entry: Related, masking: Masking) -> tuple[str, str, str, str]:
    record = trace.records[entry.record]
    text = related_text(trace, entry, 240, masking.text)
    when = human_time(record.at) if record.at else ""
    return masking.text(title(record), 120), masking.text(related_reading(entry), 160), f'"{text}"', when


def _relevant(trace: Trace) -> list[Record]:
    """The records that the verdict and its chain rest on, those that matter most first."""
    keys = [*trace.verdict.records[:8], trace.artifact.id, *trace.roles.values()]
    keys += [*(station.record or "" for station in trace.stations), *(hop.to for hop in trace.hops)]
    keys += [key for finding in trace.findings for key in finding.records]
    records = trace.records | {trace.artifact.id: trace.artifact}
    return [records[key] for key in dict.fromkeys(keys) if key in records and key != PASTED]


def _timeline(
    trace: Trace, records: list[Record], first_versions: dict[str, Memory], masking: Masking
) -> list[tuple[str, str, str]]:
    rows = []
    for event in events([first_versions.get(record.id, record) for record in records]):
        if event.step == "expired" and event.at > trace.moment:
            continue
        what = masking.text(", ".join(filter(None, (title(event.record), event.what))), 200)
        quote = f': "{masking.text(event.quote, 120)}"' if event.quote else ""
        late = " (after the moment judged)" if event.at > trace.moment and event.step != "answered" else ""
        rows.append((human_time(event.at), event.step, f"{what}{quote}{late}"))
    return rows


def _quoted(trace: Trace, record: Record, masking: Masking) -> Quotation:
    parts = ["culprit"] if record.id == trace.verdict.culprit else []
    parts += [_PARTS[role] for role, key in trace.roles.items() if key == record.id and role in _PARTS]
    if record.id == trace.roles.get("right"):
        stopped = next((station.name for station in trace.stations if station.state == "stopped"), "")
        parts.append(f"{_HOLDS.get(stopped, 'holds')} the right fact")
    links = [
        f"{masking.text(hop.to, 120)} ({hop.basis}: {masking.sentence(hop.evidence, all_quoted=bool(hop.words))})"
        for hop in [hop for hop in trace.hops if hop.from_ == record.id][:_MOST_LINKS]
    ]
    return quotation(record, masking, part=", ".join(parts), words=trace.words_of(record.id), links=links)


def _unseen_steps(trace: Trace) -> list[str]:
    steps = [station.name for station in trace.stations if station.state == "unknown"]
    return [f"these steps of the right fact's way are not on record: {', '.join(steps)}"] if steps else []


def _close_call(trace: Trace) -> list[str]:
    rivals = close_candidates(trace)
    if len(rivals) < 2:
        return []
    role = "as the source" if rivals[0].role == "source" else "as the holder of the right fact"
    return [f"it was a close call between {rivals[0].record} and {rivals[1].record} {role}"]


def _actions(trace: Trace, repaired: list[Finding], missing: list[str], masking: Masking) -> list[tuple[str, str]]:
    verdict, covered = trace.verdict, {key for finding in repaired for key in finding.records}
    actions = [
        (f"Repair the {finding.cause} finding", masking.repair(finding.fix))
        for finding in trace.findings[1:6]
        if finding not in repaired and finding.culprit not in covered
    ]
    if prevention := CAUSES[verdict.cause].prevention:
        actions.append(("Prevent", prevention))
    if verdict.has_subject and (missing or verdict.class_ != "undetermined"):
        actions.append(
            (
                "Log",
                f"Record {'; '.join(missing)}." if missing else "No further logging was needed to reach this verdict.",
            )
        )
    return actions


def _commands(trace: Trace, evidence_command: list[str] | None, masking: Masking) -> list[tuple[str, str]]:
    words = partial(trace_words, trace.request, trace.stores, *trace.options)
    command = masking.command(words())
    lead = "This gives the verdict again."
    if command != " ".join(map(shell_word, words())):
        lead += " It stops with an error until you set each variable to the value that was masked."
    if any("***" in store for store in trace.stores):
        lead += " Put the store's password in place of the asterisks."
    if trace.request.recall and trace.request.recall_file in (None, "-"):
        lead += " It also needs the saved search, as --recall FILE."
    if "--judgements" not in trace.options and any("settles" in line for line in trace.judge.replies):
        lead += " It also needs the answers that a person gave, as --judgements FILE."
    commands = [(lead, command)]
    if evidence_command:
        # The evidence file holds the mask tokens in place of the secrets, so the command uses them as they are.
        offline = masking.command(evidence_command)
        commands.append(("So does this, with no access to the store. The evidence file holds personal data.", offline))
    if is_guarded(trace):
        saving = masking.command(words("--save-case", "cases.jsonl"))
        stores = [word for store in trace.stores for word in ("--store", store)]
        check = masking.command(["whymem", "trace", "--batch", "cases.jsonl", *stores])
        lead = "To keep it fixed, save the case once, and run the second command in CI."
        if needs_fresh_recall(trace):
            lead += " The case needs a fresh recall or a replay to be judged again."
        commands.append((lead, f"{saving}\n\n{check} --fail-on {shell_word(trace.verdict.class_)}"))
    return commands
