"""An audit's findings and checks."""

from rich.text import Text

from whymem._audit import wording
from whymem._audit.model import AuditFinding, AuditResult, Check
from whymem._model.plurals import counted
from whymem._model.scopes import format_scope
from whymem._views.describe import gist
from whymem._views.tui.drawings.lines import BAD, MUTED, fitted, line, name, packed, sections, spread, wrapped
from whymem._views.tui.drawings.verdict import draw_finding

_MARKS = {"pass": ("✓", "green"), "fail": ("✗", BAD), "unknown": ("?", "yellow")}
_MOST_SENTENCES = 50


def draw_outcome(result: AuditResult, width: int) -> list[Text]:
    count = len(result.findings)
    mark, style = _MARKS[result.status]
    found = counted(count, "finding") if count else "no findings"
    caption = "nothing could be checked" if result.status == "unknown" else found
    if result.unsure_count:
        caption += f", {result.unsure_in_words} unsure"
    statuses = [check.status for check in result.checks]
    tally = (
        f" · checks: {statuses.count('pass')} pass, {statuses.count('fail')} fail, {statuses.count('unknown')} unknown"
    )
    spots = Text.assemble(("f ", "bold blue"), (f"blind spots: {len(result.blind_spots)}", "yellow"))
    causes = [f"{len(group):,} {cause}" for cause, group in result.by_cause().items()]
    head = Text.assemble((f"{mark} {caption}", f"bold {style}"), (tally, MUTED))
    return [
        spread(head, spots.on(click="screen.blind_spots") if result.blind_spots else Text(), width),
        *packed(causes, width),
    ]


def draw_row(result: AuditResult, item: AuditFinding | Check, width: int) -> Text:
    if isinstance(item, Check):
        mark, style = _MARKS[item.status]
        head = fitted(line(f"{mark} check: {item.name}", style), 23)
        return spread(
            Text.assemble(head, line(item.reason, MUTED)), Text(f"{item.status}, {item.examined:,}", MUTED), width
        )
    culprit = result.records.get(item.finding.culprit or "")
    what = Text.assemble(name(culprit), "  ", line(gist(culprit))) if culprit else line(item.finding.summary)
    owner = line(next(iter(item.scope.values())), MUTED, 14) if item.scope else Text()
    return spread(Text.assemble(fitted(Text(f"✗ {item.finding.cause}", "red"), 23), what), owner, width)


def draw_detail(item: AuditFinding | Check, width: int) -> list[Text]:
    if isinstance(item, AuditFinding):
        where = f"{format_scope(item.scope)} · enter opens its trace"
        spread_over = wrapped(line(wording.spread(item)), width) if item.instances else []
        return [*draw_finding(item.finding, width), *spread_over, Text(), *wrapped(line(where, MUTED), width)]
    mark, style = _MARKS[item.status]
    head = Text.assemble(line(f"{mark} {item.name}: {item.status}", style), (f" · {item.examined:,} examined", MUTED))
    texts = {
        "early warnings": item.notes[:_MOST_SENTENCES],
        "breaches": [breach.summary for breach in item.breaches[:_MOST_SENTENCES]],
        "figures": [f"{key.replace('_', ' ')}: {value:,.6g}" for key, value in item.figures.items()],
    }
    return [head, *wrapped(line(item.reason, limit=2000), width), *sections(texts, width)]
