"""A trace as a tree for the terminal."""

import re
from itertools import groupby

from msgspec.structs import replace
from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from whymem._engine.reproduce import trace_words
from whymem._model.causes import CAUSES, class_title, tone_of
from whymem._model.records import Memory, Message, Record, text_of
from whymem._model.repair import Repair
from whymem._model.trace import Candidate, Doubt, Hop, Trace
from whymem._model.visible import quoted
from whymem._redact.masking import shell_word
from whymem._views.describe import close_candidates, facts, gist, title
from whymem._views.judging import close_call_warning, quoted_words, related_records, who_judged
from whymem._views.shortening import shortened
from whymem._views.terminal.console import BASIS_STYLES, COLOURS, print_line, stored_text
from whymem._views.terminal.judging import claim_line, reading_lines, related_line

_MASKED = re.compile(r"\[[A-Z_]+_\d+\]|\*\*\*")
_DEEPEST = 10
_WIDEST = 6
_LINES_TO_READ = 8
_RELATED_SHOWN = 3
_STATION_MARKS = {
    "passed": ("✓", "green"),
    "stopped": ("✗", "bold red"),
    "unknown": ("?", "yellow"),
    "unreached": ("·", "dim"),
}
_ROLES = {"right": "holding the right fact", "said": "saying it", "behind": "behind the answer", "source": "the source"}


def print_trace(console: Console, trace: Trace) -> None:
    trace = shortened(trace, trace.records)
    verdict = trace.verdict
    colour = COLOURS[tone_of(verdict.class_)]
    certainty = "" if verdict.class_ == "undetermined" else f", {verdict.certainty}"
    certainty += ", a close call" if close_call_warning(trace) else ""
    name = f"{class_title(verdict.class_)} ({verdict.cause})"
    console.print(Text.assemble((name, f"bold {colour}"), certainty, ": ", (CAUSES[verdict.cause].headline, "bold")))
    if verdict.doubt:
        _print_doubt(console, trace, verdict.doubt)
    else:
        print_line(console, "", verdict.summary)
    if len(trace.claims) > 1:
        _print_list(console, "claims", [claim_line(trace, claim, console.width) for claim in trace.claims])
    if verdict.cause != "not_found":
        console.print()
        _print_trees(console, trace)
    _print_related(console, trace)
    if trace.stations:
        console.print()
        _print_stations(console, trace)
    console.print()
    for finding in trace.findings:
        if finding != verdict:
            print_line(
                console, "also: ", f"{class_title(finding.class_)} ({finding.cause}): {finding.summary}", "bold red"
            )
    if trace.judge.asked or trace.close_call or verdict.class_ == "intact":
        print_line(console, "judge: ", who_judged(trace))
    for words in quoted_words(trace):
        print_line(console, "quoted: ", words)
    for note in (*trace.notes, *filter(None, [close_call_warning(trace)]), *_close_call(trace)):
        print_line(console, "note: ", note)
    for spot in (spot for spot in trace.blind_spots if spot.rstrip(".") not in verdict.summary):
        print_line(console, "blind spot: ", spot, "bold yellow")
    print_line(console, "help: ", verdict.fix, "bold cyan")
    if verdict.settled_by:
        console.print(Text.assemble(("then: ", "bold cyan"), stored_text(_next_command(trace))), soft_wrap=True)
    print_line(console, "more: ", f"whymem explain {verdict.cause}")
    if trace.repair:
        _print_repair(console, trace.repair)


def _print_repair(console: Console, repair: Repair) -> None:
    """The text is never wrapped or indented, so that it can be copied and run."""
    console.print()
    print_line(console, "repair: ", f"{repair.outcome} whymem has changed nothing.", "bold cyan")
    console.print(stored_text(repair.text), soft_wrap=True)


def _next_command(trace: Trace) -> str:
    request = trace.request
    added = trace.verdict.settled_by
    if "--recall" in added:
        request = replace(request, recall_file=None, replay=None)
    command = " ".join(map(shell_word, trace_words(request, trace.stores, *trace.options, *added)))
    return f"run this trace again with {' '.join(added)}" if _MASKED.search(command) else command


def _print_doubt(console: Console, trace: Trace, doubt: Doubt) -> None:
    print_line(console, "", doubt.ask)
    plain = console.color_system is None
    _print_list(console, "", reading_lines(console, trace, console.width, most=_LINES_TO_READ, plain=plain))
    console.print()
    print_line(console, "if yes: ", doubt.if_yes)
    print_line(console, "if no:  ", doubt.if_no)


def _print_related(console: Console, trace: Trace) -> None:
    related = [entry for entry in related_records(trace) if entry.record not in trace.verdict.records]
    # Only records that agree are ever left out.
    shown = [entry for index, entry in enumerate(related) if index < _RELATED_SHOWN or entry.reading != "agrees"]
    lines = [related_line(trace, entry, console.width) for entry in shown]
    if len(shown) < len(related):
        lines.append(Text(f"{len(related) - len(shown):,} more agree; --json has them all", "dim"))
    if lines:
        _print_list(console, "later, on the same subject", lines)


def _print_list(console: Console, heading: str, lines: list[Text]) -> None:
    console.print()
    for line in (Text(heading, "bold"), *lines) if heading else lines:
        console.print(line, soft_wrap=True)


def _print_trees(console: Console, trace: Trace) -> None:
    """The artifact's chain, then any record that the verdict names and that neither the chain nor the stations show."""
    drawing = _Drawing(trace)
    # A message or an audit row has no origin of its own, and is shown under the memory that it led to.
    leads = (
        trace.hops and trace.artifact.id not in drawing.hops and any(hop.to == trace.artifact.id for hop in trace.hops)
    )
    console.print(drawing.tree(trace.records[trace.hops[0].from_] if leads else trace.artifact))
    elsewhere = {station.record for station in trace.stations}
    for key in trace.verdict.records[:8]:
        if key not in drawing.shown and (key not in elsewhere or key == trace.verdict.culprit):
            console.print()
            console.print(drawing.tree(trace.records[key]))


class _Drawing:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.shown: set[str] = set()
        self.hops: dict[str, list[Hop]] = {}
        # Beside a fault, a sound claim takes its one line, and its chain is not drawn.
        sound = {claim.memory for claim in trace.claims if claim.class_ == "intact" != trace.verdict.class_}
        sound -= {claim.memory for claim in trace.claims if claim.class_ != "intact"}
        sound -= {key for finding in (trace.verdict, *trace.findings) for key in finding.records}
        sound -= set(trace.roles.values())
        for hop in trace.hops:
            if hop.to not in sound or isinstance(trace.records.get(hop.from_), Memory):
                self.hops.setdefault(hop.from_, []).append(hop)
        # The way to the culprit is drawn whole, however wide or deep the rest is.
        first_parent = {hop.to: hop.from_ for hop in reversed(trace.hops)}
        self.path: set[str] = set()
        key = trace.verdict.culprit
        while key is not None and key not in self.path:
            self.path.add(key)
            key = first_parent.get(key)

    def tree(self, record: Record) -> Tree:
        root = Tree(self._label(record, None), guide_style="dim")
        self._grow(root, record.id, 1)
        return root

    def _grow(self, node: Tree, key: str, depth: int) -> None:
        self.shown.add(key)
        hops = self.hops.get(key, [])
        drawn = (
            [hop for index, hop in enumerate(hops) if index < _WIDEST or hop.to in self.path]
            if depth <= _DEEPEST
            else []
        )
        for hop in drawn:
            record = self.trace.records.get(hop.to)
            if record is None or hop.to in self.shown:
                what = stored_text(
                    f"{hop.to} is missing" if record is None else f"{title(record, whole=True)} (shown above)",
                    "bold",
                    limit=160,
                )
                node.add(Text.assemble(what, "\n", _basis(hop)))
            else:
                self._grow(node.add(self._label(record, hop)), hop.to, depth + 1)
        if len(hops) > len(drawn):
            node.add(Text(f"{len(hops) - len(drawn):,} more; --json has them all", style="dim"))

    def _label(self, record: Record, hop: Hop | None) -> Text:
        label = stored_text(title(record, whole=True), "bold", limit=120)
        if words := gist(record):
            label.append("  ").append(stored_text(quoted(words, 200)))
        if record.id == self.trace.verdict.culprit:
            label.append("  ← culprit", "bold red")
        details = stored_text(" · ".join(facts(record)), "dim", limit=300)
        line = Text("  ").join(part for part in (_basis(hop) if hop else None, details) if part)
        lines = [label, line] if line else [label]
        return Text("\n").join(lines + self._turns(record))

    def _turns(self, record: Record) -> list[Text]:
        turns = [self.trace.records[key] for key in self.trace.context.get(record.id, ())]
        if len(turns) < 2:
            return []
        index = [turn.id for turn in turns].index(record.id)
        return [
            stored_text(
                f"{'before' if number < index else 'after'}, {turn.author or turn.role or 'someone'}: "
                f"{quoted(turn.text, 90)}",
                "dim italic",
            )
            for number, turn in enumerate(turns)
            if number != index and isinstance(turn, Message)
        ]


def _basis(hop: Hop) -> Text:
    return stored_text(f"[{hop.basis}: {hop.evidence}]", BASIS_STYLES[hop.basis], limit=200)


def _print_stations(console: Console, trace: Trace) -> None:
    console.print("the right fact", style="bold")
    width = max(len(station.name) for station in trace.stations) + 3
    # A run of steps that the store does not record takes one line.
    for _, run in groupby(trace.stations, lambda station: station.state == "unknown" or station.name):
        station, *others = run
        mark, style = _STATION_MARKS[station.state]
        detail = f"stopped here: {station.detail}" if station.state == "stopped" else station.detail
        if station.record and station.name in ("said", "submitted", "stored"):
            detail += f" ({station.record})"
        label = f"{mark} {', '.join(step.name for step in (station, *others))}"
        print_line(console, f"{label}{':' if others else ''} ".ljust(width) if detail else label, detail, style)


def _close_call(trace: Trace) -> list[str]:
    rivals = close_candidates(trace)
    if not rivals:
        return []
    weighed = "; ".join(_weighed(trace, candidate) for candidate in rivals)
    pin = " To choose yourself, pass a record's id as --expected." if rivals[0].role == "right" else ""
    return [f"a close call for {_ROLES[rivals[0].role]}: {weighed}.{pin}"]


def _weighed(trace: Trace, candidate: Candidate) -> str:
    lacks = f", lacks {' '.join(candidate.missing[:6])}" if candidate.missing else ""
    text = quoted(text_of(trace.records[candidate.record]), 70)
    why = f"{candidate.reading}: has {' '.join(candidate.words[:6])}{lacks}"
    return f"{'chose' if candidate.chosen else 'passed over'} {candidate.record} {text} ({why})"
