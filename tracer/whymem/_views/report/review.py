"""Many traces as one review, grouped by culprit."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.batch import Line
from whymem._engine.reproduce import trace_words
from whymem._export.postmortem import Review
from whymem._model.causes import CAUSES, CLASS_OF, is_failure
from whymem._model.plurals import counted, counted_or_no
from whymem._model.records import text_of
from whymem._model.scopes import format_scope
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Trace
from whymem._redact.masking import Masking
from whymem._views.report.parts import Quotation, Verdict, quotation, verdict_of
from whymem._views.report.rendering import write_document


class Fault(Struct, frozen=True, kw_only=True):
    """The incidents that share a culprit."""

    count: str
    verdicts: list[Verdict]
    """One for each cause among them, the commonest first."""
    culprit: Quotation | None
    incidents: list[tuple[str, ...]]
    actions: list[tuple[str, str]]


def write_review(data: Review, path: Path, *, force: bool = False, stores: Iterable[Path] = ()) -> None:
    lines, masking = data.lines, data.masking
    traced = [(line, line.trace) for line in lines if line.trace]
    groups: dict[object, list[tuple[Line, Trace]]] = {}
    for line, trace in traced:
        if is_failure(trace.verdict.class_):
            # Every pasted answer has the same id, and they are not one record.
            shared = trace.verdict.culprit not in (None, PASTED)
            groups.setdefault(trace.verdict.culprit if shared else line.number, []).append((line, trace))
    causes = Counter(trace.verdict.cause for _, trace in traced)
    classes = Counter(trace.verdict.class_ for _, trace in traced)
    words = trace_words(replace(data.defaults, artifact=""), data.stores, *data.options)
    words[2:3] = ["--batch", data.batch]
    page = {
        "heading": f"Review of {counted_or_no(len(lines), 'request')}",
        "summary": _summary(classes, len(groups), len(lines) - len(traced)),
        "counts": [
            (
                name,
                f"{total:,}",
                [(cause, f"{count:,}") for cause, count in causes.most_common() if CLASS_OF[cause] == name],
            )
            for name, total in classes.most_common()
        ],
        "faults": [_fault(group, masking) for group in sorted(groups.values(), key=len, reverse=True)],
        "undetermined": [
            (
                _name(line, masking),
                trace.verdict.cause,
                masking.sentence(trace.verdict.summary),
                masking.repair(trace.verdict.fix),
            )
            for line, trace in traced
            if trace.verdict.class_ == "undetermined"
        ],
        "intact": [_incident(line, trace, masking) for line, trace in traced if trace.verdict.class_ == "intact"],
        "errors": [masking.text(line.error) for line in lines if line.error],
        "blind_spots": [
            f"{masking.sentence(spot)} ({counted_or_no(count, 'request')})"
            for spot, count in Counter(spot for _, trace in traced for spot in trace.blind_spots).most_common(20)
        ],
        "command": masking.command(words),
    }
    write_document(path, "review", page, masking, force=force, stores=stores)


def _summary(classes: Counter[str], faults: int, bad: int) -> str:
    if not classes:
        return f"No request was traced, and {counted(bad, 'line')} could not be." if bad else "No request was traced."
    failures = sum(count for name, count in classes.items() if is_failure(name))
    found = (
        f"{counted(failures, 'incident')} {'comes' if failures == 1 else 'come'} "
        f"down to {counted_or_no(faults, 'fault')}."
        if failures
        else "No fault was found."
    )
    rest = [f"{classes[name]:,} {name}" for name in ("intact", "undetermined") if classes[name]]
    if bad:
        rest.append(f"{counted(bad, 'line')} that could not be traced")
    return f"{found} {'The rest' if failures else 'The requests'}: {', '.join(rest)}." if rest else found


def _name(line: Line, masking: Masking) -> str:
    return masking.text(str(line.id), 80) if line.id is not None else f"line {line.number}"


def _incident(line: Line, trace: Trace, masking: Masking) -> tuple[str, ...]:
    return (
        _name(line, masking),
        masking.text(format_scope(trace.scope), 120),
        human_time(trace.moment),
        masking.text(text_of(trace.artifact), 140),
        masking.text("; ".join(trace.request.expected), 140),
    )


def _fault(group: list[tuple[Line, Trace]], masking: Masking) -> Fault:
    causes = Counter(trace.verdict.cause for _, trace in group)
    examples = [next(trace for _, trace in group if trace.verdict.cause == cause) for cause, _ in causes.most_common()]
    culprit = examples[0].records.get(examples[0].verdict.culprit or "")
    actions = [("Repair", masking.repair(trace.verdict.fix)) for trace in examples]
    actions += [("Prevent", advice) for cause in causes if (advice := CAUSES[cause].prevention)]
    return Fault(
        count=counted_or_no(len(group), "incident"),
        verdicts=[verdict_of(trace.verdict, masking) for trace in examples],
        culprit=quotation(culprit, masking, part="culprit") if culprit else None,
        incidents=[_incident(line, trace, masking) for line, trace in group],
        actions=actions,
    )
