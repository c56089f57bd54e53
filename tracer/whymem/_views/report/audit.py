"""An audit as a document, in the postmortem's style."""

from collections.abc import Iterable
from pathlib import Path

from whymem._audit import wording
from whymem._audit.masking import AuditMasking
from whymem._audit.model import AuditFinding, AuditResult, Check
from whymem._model.causes import CAUSES
from whymem._model.times import human_time
from whymem._views.report.rendering import write_document

_MOST_LISTED = 100
_TONES = {"pass": "intact", "fail": "failure", "unknown": "undetermined"}


def write_audit(result: AuditResult, path: Path, *, stores: Iterable[Path], redact: bool, force: bool) -> None:
    masking = AuditMasking(result, redact=redact)
    sentence, groups = masking.sentence, result.by_cause()
    # An audit of one scope may be passed to that user, while one of the whole store has no strangers.
    if masking.redactor and result.scope:
        members = (member for found in (*result.findings, *result.unsure) for member in found.members)
        for found in (member for member in members if member.finding.cause == "foreign_scope"):
            if (leaked := result.records.get(found.finding.culprit or "")) and leaked.scope:
                masking.redactor.add_stranger(dict(leaked.scope.items() - result.scope.items()))
    page = {
        "heading": "Memory audit",
        "tone": _TONES[result.status],
        "headline": wording.headline(result),
        "extent": sentence(wording.extent(result)),
        "stores": ", ".join(map(masking.text, result.stores)),
        "causes": [_cause(cause, group, masking) for cause, group in groups.items()],
        "unsure": [_unsure(found, masking) for found in result.unsure[:_MOST_LISTED]],
        "unsure_left_out": _unsure_left_out(result),
        "accepted": [
            (found.key[0], masking.text(found.key[1]), f"{found.count:,}", masking.text(found.reason or "none given"))
            for found in result.accepted[:_MOST_LISTED]
        ],
        "broken": [_breaches(check, masking) for check in result.checks if check.own_breaches],
        "checks": [
            (check.name, check.status, f"{check.examined:,}", sentence(check.reason)) for check in result.checks
        ],
        "notes": [sentence(note) for check in result.checks for note in check.notes],
        "scores": result.scores,
        "bars": wording.bars(result.scores) if result.scores else [],
        "last_run": result.last_run and human_time(result.last_run),
        "changes": [sentence(wording.change(change)) for change in result.changes],
        "blind_spots": list(map(sentence, result.blind_spots)),
        "written": human_time(result.moment),
    }
    write_document(path, "audit", page, masking, force=force, stores=stores)


def _cause(cause: str, group: list[AuditFinding], masking: AuditMasking) -> dict[str, object]:
    return {
        "name": cause,
        "class_": group[0].finding.class_,
        "count": f"{len(group):,}",
        "left_out": max(0, len(group) - _MOST_LISTED),
        "prevention": CAUSES[cause].prevention,
        "findings": [
            {
                "summary": masking.sentence(found.finding.summary),
                "spread": masking.sentence(wording.spread(found)),
                "certainty": found.finding.certainty,
                "fix": masking.repair(found.finding.fix),
                "command": masking.trace_command(found.request),
            }
            for found in group[:_MOST_LISTED]
        ],
    }


def _unsure_left_out(result: AuditResult) -> str:
    left_out = result.unsure_count - len(result.unsure[:_MOST_LISTED])
    return "" if not left_out else f"{left_out:,}" if result.unsure else result.unsure_in_words


def _unsure(found: AuditFinding, masking: AuditMasking) -> dict[str, object]:
    return {
        "summary": masking.sentence(wording.doubt(found)),
        "texts": [f"{key}: {masking.text(text, wording.LONGEST_TEXT)}" for key, text in found.texts.items()],
        "command": masking.trace_command(found.request),
    }


def _breaches(check: Check, masking: AuditMasking) -> dict[str, object]:
    rows = [
        (
            masking.sentence(breach.rule),
            masking.sentence(
                breach.summary + (f". {breach.verdict.cause}: {breach.verdict.summary}" if breach.verdict else "")
            ),
        )
        for breach in check.own_breaches[:_MOST_LISTED]
    ]
    return {"name": check.name, "rows": rows, "left_out": len(check.own_breaches) - len(rows)}
