"""Masking the secrets in an audit's result. Its output often ends up in the logs of cron and CI."""

from msgspec.structs import replace

from whymem._audit.model import AuditFinding, AuditResult, Breach, Check
from whymem._engine.reproduce import trace_words
from whymem._model.codec import record_to_dict
from whymem._model.request import Request
from whymem._model.trace import Finding
from whymem._redact import Redactor
from whymem._redact.masking import Masking


class AuditMasking(Masking):
    """Knows the secrets in the records that an audit names. Without `redact`, it masks nothing."""

    def __init__(self, result: AuditResult, *, redact: bool) -> None:
        super().__init__(Redactor() if redact else None)
        self._stores, self._options = result.stores, result.options
        if (redactor := self.redactor) is None:
            return
        breaches = [breach for check in result.checks for breach in check.breaches]
        redactor.never_mask([*result.records, *(breach.subject for breach in breaches)])
        members = [member for found in (*result.findings, *result.accepted, *result.unsure) for member in found.members]
        redactor.never_mask(key for found in members for key in found.finding.records)
        redactor.learn([found.texts for found in result.unsure])
        redactor.learn([record_to_dict(record, embedding=False) for record in result.records.values()])
        redactor.learn([(breach.request.expected, breach.request.question) for breach in breaches if breach.request])
        redactor.learn_replies(result.exchanges)

    def sentence(self, text: str, *, all_quoted: bool = False) -> str:
        # A job's error or a deleted memory's text may be in none of the records that were learnt.
        return self.text(super().sentence(text, all_quoted=all_quoted))

    def trace_command(self, request: Request) -> str:
        return self.command(trace_words(request, self._stores, *self._options))


def mask_audit(result: AuditResult, *, redact: bool) -> AuditResult:
    """The result with its commands filled in, and every sentence masked. Its requests and records are not masked."""
    masking = AuditMasking(result, redact=redact)

    def mask_finding(finding: Finding) -> Finding:
        return replace(finding, summary=masking.sentence(finding.summary), fix=masking.sentence(finding.fix))

    def mask_found(found: AuditFinding) -> AuditFinding:
        return replace(
            found,
            finding=mask_finding(found.finding),
            texts={key: masking.text(text) for key, text in found.texts.items()},
            reason=found.reason and masking.text(found.reason),
            command=masking.trace_command(found.request),
        )

    def mask_breach(breach: Breach) -> Breach:
        return replace(
            breach,
            summary=masking.sentence(breach.summary),
            verdict=breach.verdict and mask_finding(breach.verdict),
            command=breach.request and masking.trace_command(breach.request),
        )

    def mask_check(check: Check) -> Check:
        notes, breaches = tuple(map(masking.sentence, check.notes)), tuple(map(mask_breach, check.breaches))
        return replace(check, reason=masking.sentence(check.reason), notes=notes, breaches=breaches)

    return replace(
        result,
        findings=tuple(found.changed(mask_found) for found in result.findings),
        accepted=tuple(found.changed(mask_found) for found in result.accepted),
        unsure=tuple(map(mask_found, result.unsure)),
        checks=tuple(map(mask_check, result.checks)),
        blind_spots=tuple(map(masking.sentence, result.blind_spots)),
    )
