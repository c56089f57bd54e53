"""The sentences that the terminal and the report share."""

from collections import Counter

from whymem._audit.model import AuditFinding, AuditResult, Change, Scores
from whymem._model.plurals import counted
from whymem._model.scopes import format_scope
from whymem._model.times import human_time

LONGEST_TEXT = 600
_BAR = 24
_EXAMPLES = 3


def headline(result: AuditResult) -> str:
    statuses = Counter(check.status for check in result.checks)
    if result.status == "unknown" and not any(check.status == "pass" or check.unsure for check in result.checks):
        return "Nothing could be checked."
    causes = len(result.by_cause())
    excused = [check for check in result.checks if check.accepted]
    known = len(result.accepted) + sum(check.accepted for check in excused if check.requested)
    new = "new " if known else ""
    found = f"No {new}finding"
    if result.findings:
        found = counted(len(result.findings), f"{new}finding") + (f" of {causes} causes" if causes > 1 else "")
    accepted = f", {known:,} accepted" if known else ""
    unsure = f", {result.unsure_in_words} unsure" if result.unsure_count else ""
    words = {"fail": "failed", "unknown": "unknown", "pass": "passed"}
    checks = ", ".join(f"{statuses[key]} {word}" for key, word in words.items() if statuses[key])
    if passed := sum(check.status == "pass" for check in excused):
        checks += f" ({passed} only by acceptance)"
    return f"{found}{accepted}{unsure}. Checks: {checks}."


def spread(found: AuditFinding) -> str:
    """Where else a fault shows. Empty if nowhere."""
    if not found.instances:
        return ""
    cause = found.finding.cause
    names = [other.key[1] + ("" if other.key[0] == cause else f" ({other.key[0]})") for other in found.instances]
    more = f" and {len(names) - _EXAMPLES:,} more" if len(names) > _EXAMPLES else ""
    times = sorted(member.at for member in found.members if member.at)
    span = (
        f", from {human_time(times[0])} to {human_time(times[-1])}"
        if (found.pattern or found.shared) and len(times) > 2
        else ""
    )
    return f"It shows {found.count:,} times{span}: also in {', '.join(names[:_EXAMPLES])}{more}."


def doubt(found: AuditFinding) -> str:
    return f"Perhaps {found.finding.cause}: {found.finding.summary}" if found.finding.culprit else found.finding.summary


def extent(result: AuditResult) -> str:
    read = ", ".join(counted(count, "audit row" if kind == "audit" else kind) for kind, count in result.counts.items())
    return f"Read {read or 'no record'}{f' under {format_scope(result.scope)}' if result.scope else ''}."


def change(figure: Change) -> str:
    return f"{figure.name} {_number(figure.before)} → {_number(figure.now)}"


def bars(scores: Scores) -> list[tuple[str, str, int, bool]]:
    """For each bin: its range, its bar, its count, and whether the cutoff is at its lower edge."""
    most = max(scores.counts)
    return [
        (f"{low:.2f} to {high:.2f}", "█" * -(-count * _BAR // most), count, is_cutoff(scores, low))
        for low, high, count in zip(scores.edges, scores.edges[1:], scores.counts, strict=False)
    ]


def is_cutoff(scores: Scores, edge: float) -> bool:
    return scores.cutoff is not None and abs(edge - scores.cutoff) < 1e-6


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:.3g}"
