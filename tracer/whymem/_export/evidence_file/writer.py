"""Writing an evidence file, and proving that it gives the verdict again."""

import contextlib
import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from whymem._engine.evidence.file_coverage import FORMAT, CoverageClaim
from whymem._engine.evidence.identity import compatible
from whymem._engine.evidence.source import Limits, Source
from whymem._engine.reproduce import trace_words
from whymem._engine.tracer import Tracer
from whymem._export.evidence_file.gather import candidate_sets
from whymem._export.secrets import learn_records, learn_trace
from whymem._files.appending import json_line
from whymem._files.output import new_file
from whymem._judge.carried import to_carry
from whymem._model.codec import record_to_dict
from whymem._model.errors import RequestError
from whymem._model.records import KINDS, Coverage, Recall, Record
from whymem._model.request import Request
from whymem._model.trace import Finding, Trace
from whymem._redact import Redactor
from whymem._stores.reader import Reader

_SLICE = "this is an evidence file, which is complete only for the one request that it records"
_TEXTS = ("artifact", "expected", "question", "scope")


class NotReproducedError(RequestError):
    """No evidence file gives the verdict again."""


def save_evidence(
    tracer: Tracer, trace: Trace, path: Path, *, redactor: Redactor | None, force: bool = False
) -> list[str]:
    """Write the fewest records that give the trace's findings again. With no redactor, nothing is masked.

    Returns the words of the command that traces the file.
    """
    with new_file(path, force=force, stores=tracer.reader.paths) as scratch, tracer.session() as slices:
        slices.begin(trace.request)
        if redactor:
            learn_trace(redactor, slices.source, trace)
        for records in candidate_sets(slices, trace):
            rows = [record_to_dict(record) for record in sorted(records, key=_order)]
            if redactor:
                learn_records(redactor, slices.source, records)
            # The request comes after the rows, which may show that a bare word in it is a secret.
            request = _masked(
                replace(trace.request, recall=None, recall_file=None, replay=None, judgements=()), redactor
            )
            wanted = [(cause, _shown(culprit, redactor), certainty) for cause, culprit, certainty in _findings(trace)]
            command = trace_words(request, [path.name], *tracer.limits.options)
            header = _header(trace.verdict, wanted[0][1], command, masked=redactor is not None)
            for claim in _claims_for(slices.source, trace):
                _write(scratch, header, slices.source, rows, claim, redactor)
                again = _trace_file(scratch, request, tracer.limits)
                if _findings(again) == wanted:
                    return command
        if _findings(again)[0][:2] == wanted[0][:2]:
            return command
        masked = redactor is not None and redactor.masked()
        why = (
            "The verdict may rest on a masked value; pass --no-redact, and send the file as you would the secret"
            if masked
            else "The store may have changed; run it again, or share a `whymem snapshot` of the scope"
        )
        raise NotReproducedError(
            f"{path} was not written: a trace of it gave {again.verdict.cause} ({again.verdict.culprit}), "
            f"and not {wanted[0][0]} ({wanted[0][1]}). {why}"
        )


def _findings(trace: Trace) -> list[tuple[str, str | None, str]]:
    return [(finding.cause, finding.culprit, finding.certainty) for finding in (trace.verdict, *trace.findings)]


def _trace_file(path: Path, request: Request, limits: Limits) -> Trace:
    with contextlib.closing(Reader.open([path])) as reader:
        return Tracer(reader, replace(limits, max_records=None, timeout=None)).trace(request)


def _order(record: Record) -> tuple[bool, datetime | None]:
    # The sort is stable, so rows that share a time stay in the store's order.
    return record.at is not None, record.at


def _masked(request: Request, redactor: Redactor | None) -> Request:
    if redactor is None:
        return request
    masked = redactor.mask_data({key: getattr(request, key) for key in _TEXTS})
    return replace(request, **masked | {"expected": tuple(masked["expected"])})


def _shown(key: str | None, redactor: Redactor | None) -> str | None:
    return redactor.mask(key) if key and redactor else key


def _claims_for(source: Source, trace: Trace) -> Iterator[CoverageClaim]:
    """The coverage to try: first with the moment fixed, so that the verdict outlasts an expiry, and then without."""
    claims = [claim for claim in source.coverage.records if compatible(claim.scope, trace.scope)]
    if source.limit_reason:
        claims = [
            replace(coverage, complete=False, since=None, reason=coverage.reason or source.limit_reason)
            for coverage in claims
        ]
    search = trace.in_role("recall")
    replayed = search if isinstance(search, Recall) and search.replayed and trace.request.replay else None
    claim = CoverageClaim(
        request=replace(
            trace.request,
            recall=trace.request.recall or replayed,
            judgements=to_carry(trace.judge.replies, loosely=True),
        ),
        claims=tuple(replace(coverage, for_request=None) for coverage in claims),
        gaps=tuple(gap for gap in source.gaps if not gap.harmless),
    )
    if not isinstance(trace.request.at, datetime) and not trace.moment_is_logged:
        yield replace(claim, moment=trace.moment)
    yield claim


def _header(verdict: Finding, culprit: str | None, command: list[str], *, masked: bool) -> dict[str, Any]:
    secrets = "Secrets and strangers' identities are " + ("masked" if masked else "NOT masked")
    return {
        "notice": f"This file holds personal data: what people said, and who was asking. {secrets}.",
        "evidence_format": FORMAT,
        "command": shlex.join(command),
        "verdict": {"class": verdict.class_, "cause": verdict.cause, "culprit": culprit},
    }


def _write(
    path: Path,
    header: dict[str, Any],
    source: Source,
    rows: list[dict[str, Any]],
    claim: CoverageClaim,
    redactor: Redactor | None,
) -> None:
    claims = [
        record_to_dict(_slice_claim(source, kind, held=any(row["kind"] == kind for row in rows)))
        for kind in KINDS
        if kind != "coverage"
    ]
    last = record_to_dict(replace(_slice_claim(source, "memory"), id="evidence:request", for_request=claim.to_dict()))
    with path.open("wb") as file:
        for row in ({"kind": "coverage", **header, **claims[0]}, *claims[1:], *rows, last):
            file.write(json_line(redactor.mask_data(row) if redactor and "notice" not in row else row))


def _slice_claim(source: Source, kind: str, *, held: bool = False) -> Coverage:
    if held or source.coverage.recorded(kind):
        return Coverage(id=f"evidence:{kind}", of=kind, complete=False, reason=_SLICE)
    return Coverage(id=f"evidence:{kind}", of=kind, complete=False, recorded=False, reason=_SLICE)
