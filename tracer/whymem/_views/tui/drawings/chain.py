"""The nodes of a trace's tree, and their labels."""

from dataclasses import dataclass

from rich.text import Text

from whymem._browse.changes import TraceWithHistory
from whymem._model.records import Record
from whymem._model.trace import Hop
from whymem._views.describe import gist
from whymem._views.terminal.console import BASIS_STYLES
from whymem._views.tui.drawings.lines import BAD, MUTED, line, name, short_id, spread

DEEPEST = 7
"""A deeper node is indented no further, and shows its depth as a number."""
_MARKS = {"recorded": "", "inferred": "≈ ", "broken": "✗ "}
_ROLES = {"behind": ("used", "magenta"), "right": ("right fact", "green"), "said": ("right fact", "green")}


@dataclass(frozen=True)
class ChainNode:
    key: str
    record: Record | None
    hop: Hop | None
    depth: int
    tags: Text
    has_children: bool
    repeat: bool


def chain_of(traced: TraceWithHistory, *, with_watched: bool = False) -> list[ChainNode]:
    """Depth first: the artifact's tree, then a tree for each other record that the trace names."""
    trace = traced.trace
    records: dict[str, Record] = {key: past.memory for key, past in traced.memories.items()}
    records |= {trace.artifact.id: trace.artifact} | trace.records
    hops: dict[str, list[Hop]] = {}
    for hop in trace.hops:
        hops.setdefault(hop.from_, []).append(hop)
    targets = {hop.to for hop in trace.hops}
    named = [trace.verdict.culprit, *trace.verdict.records, *trace.roles.values()]
    others = [key for finding in trace.findings for key in finding.records]
    others += [entry.record for entry in trace.related if entry.reading != "agrees"]
    others += list(traced.memories) if with_watched else []
    roots = [key for group in (named, others) for key in sorted(filter(None, group), key=targets.__contains__)]
    nodes: list[ChainNode] = []
    shown: set[str] = set()
    for root in (trace.artifact.id, *(key for key in roots if key in records)):
        stack: list[tuple[str, Hop | None, int]] = [] if root in shown else [(root, None, 0)]
        while stack:
            key, via, depth = stack.pop()
            below = [] if key in shown else hops.get(key, [])
            nodes.append(ChainNode(key, records.get(key), via, depth, _tags(traced, key), bool(below), key in shown))
            shown.add(key)
            stack += [(hop.to, hop, depth + 1) for hop in reversed(below)]
    return nodes


def draw_node(node: ChainNode, width: int) -> Text:
    label = Text.assemble((f"{node.depth} " if node.depth > DEEPEST else "", MUTED))
    if node.hop:
        label.append(_MARKS[node.hop.basis], BASIS_STYLES[node.hop.basis])
    if node.record is None:
        label += Text.assemble(line(short_id(node.key), "bold"), ("  is missing", "red"))
    else:
        words = Text("shown above", f"italic {MUTED}") if node.repeat else line(gist(node.record))
        label += Text.assemble(name(node.record), "  ", words)
    return spread(label, node.tags, width)


def _tags(traced: TraceWithHistory, key: str) -> Text:
    trace, tags = traced.trace, []
    if (past := traced.memories.get(key)) and past.not_live:
        tags.append(Text(past.not_live, "italic yellow"))
    if key == trace.verdict.culprit:
        tags.append(Text("◀ culprit", BAD))
    elif role := next((role for role in _ROLES if trace.roles.get(role) == key), None):
        tags.append(Text(*_ROLES[role]))
    return Text(" ").join(tags)
