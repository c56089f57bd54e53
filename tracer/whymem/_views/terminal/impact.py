"""An impact as a tree for the terminal."""

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from whymem._impact.model import Impact, Reached
from whymem._impact.wording import reading_of, scope_summary, since_note, summary, thread_summary
from whymem._model.records import Record
from whymem._model.visible import quoted
from whymem._views.describe import facts, gist, title
from whymem._views.terminal.console import BASIS_STYLES, print_line, stored_text

_DEEPEST = 10
_WIDEST = 8
_MOST_SCOPES = 20


def print_impact(console: Console, impact: Impact) -> None:
    console.print(stored_text(f"impact of {title(impact.start)}", "bold", limit=160))
    print_line(console, "", summary(impact))
    if impact.found:
        below: dict[str, list[Reached]] = {}
        for hop in impact.reached:
            below.setdefault(hop.via, []).append(hop)
        tree = Tree(_label(impact.start, None), guide_style="dim")
        _grow(tree, impact.start.id, below, 1)
        console.print()
        console.print(tree)
    if impact.scopes or impact.cause or impact.notes or impact.blind_spots:
        console.print()
    for thread in (threads := impact.threads)[:_MOST_SCOPES]:
        label = "to check: " if not thread.sure else "to correct: " if impact.cause else "stated in: "
        print_line(console, label, thread_summary(thread))
    if len(threads) > _MOST_SCOPES:
        print_line(console, "note: ", f"{len(threads) - _MOST_SCOPES:,} more threads; --json has them all")
    for scope_reach in impact.scopes[:_MOST_SCOPES]:
        print_line(console, "reached: ", scope_summary(scope_reach))
    if len(impact.scopes) > _MOST_SCOPES:
        print_line(console, "reached: ", f"{len(impact.scopes) - _MOST_SCOPES:,} more scopes; --json has them all")
    for note in filter(None, (since_note(impact), *impact.notes)):
        print_line(console, "note: ", note)
    for spot in impact.blind_spots:
        print_line(console, "blind spot: ", spot, "bold yellow")


def _grow(node: Tree, key: str, below: dict[str, list[Reached]], depth: int) -> None:
    hops = below.get(key, [])
    if len(hops) > _WIDEST:
        # What did harm is drawn first.
        hops = sorted(hops, key=lambda hop: not any(near.is_harmed for near in (hop, *below.get(hop.record.id, ()))))
    drawn = hops[:_WIDEST] if depth <= _DEEPEST else []
    for hop in drawn:
        _grow(node.add(_label(hop.record, hop)), hop.record.id, below, depth + 1)
    if len(hops) > len(drawn):
        node.add(Text(f"{len(hops) - len(drawn):,} more; --json has them all", style="dim"))


def _label(record: Record, hop: Reached | None) -> Text:
    label = stored_text(title(record), "bold", limit=120)
    if words := gist(record):
        label.append("  ").append(stored_text(quoted(words, 200)))
    parts = [stored_text(" · ".join(facts(record)), "dim", limit=300)]
    if hop:
        parts.insert(0, stored_text(f"[{hop.basis}: {hop.evidence}]", BASIS_STYLES[hop.basis], limit=200))
        parts.insert(0, Text(reading_of(hop), "bold red" if hop.is_harmed else "bold"))
    line = Text("  ").join(part for part in parts if part)
    return Text("\n").join([label, line]) if line else label
