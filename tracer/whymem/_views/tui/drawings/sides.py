"""The two sides of a conflict, a distortion or a split identity, next to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rapidfuzz.distance import Prefix
from rich.text import Text

from whymem._model.records import Audit, Entity, Message, Record, text_of
from whymem._model.scopes import format_scope
from whymem._model.trace import Finding, Trace
from whymem._views.describe import facts, source_of
from whymem._views.tui.drawings.lines import BAD, FAINT, MUTED, differing, fitted, line, name, packed, passage, wrapped

_MOST_LINES = 12


@dataclass
class Side:
    head: Text
    text: str
    """What is compared with the other side."""
    about: Sequence[str] = ()
    source: Message | None = None


def sides_of(trace: Trace, finding: Finding) -> tuple[Side, Side] | None:
    """The two things that a finding sets against each other, if it is of that sort."""
    first, *others = [trace.records[key] for key in finding.records if key in trace.records] or [trace.artifact]
    if finding.cause in ("split_identity", "foreign_scope"):
        return _identities(trace, first, others)
    if finding.cause == "overwritten":
        return _overwritten(trace, first, others)
    if finding.cause in ("both_live", "drift", "distorted") and others:
        return _side(trace, first), _side(trace, others[0])
    return None


def draw_sides(left: Side, right: Side, width: int) -> list[Text]:
    room = (width - 3) // 2
    # Of a long opening that both share, only its end is shown, so that the difference is in view.
    shared = left.text[: Prefix.similarity(left.text, right.text)]
    skip = (shared.find(" ", len(shared) - room) + 1 or len(shared) - room) if len(shared) > 3 * room else 0
    cut = "… " if skip else ""
    texts = differing(cut + left.text[skip:], cut + right.text[skip:])
    bands = [
        [[side.head, *wrapped(text, room, most=_MOST_LINES)] for side, text in zip((left, right), texts, strict=True)],
        [packed(side.about, room) for side in (left, right)],
        [_source(side.source, room) for side in (left, right)],
    ]
    rows = [row for band in bands for row in zip_longest(*band, fillvalue=Text())]
    return [Text.assemble(fitted(first, room), (" │ ", FAINT), fitted(second, room)) for first, second in rows]


def _source(message: Message | None, room: int) -> list[Text]:
    if message is None:
        return []
    head = Text.assemble(
        ("from ", MUTED), name(message), " ", line(f"({message.author or message.role or 'someone'})", MUTED)
    )
    return [Text(), head, *wrapped(passage(message.text, style="italic"), room, most=4)]


def _side(trace: Trace, record: Record) -> Side:
    head = Text.assemble(name(record))
    if record.id == trace.verdict.culprit:
        head.append("  ◀ culprit", BAD)
    elif record.id in (trace.roles.get("right"), trace.roles.get("said")):
        head.append("  right fact", "green")
    source = source_of(trace, record) if trace.verdict.cause != "distorted" else None
    return Side(head, text_of(record), [fact.removesuffix(" UTC") for fact in facts(record)], source)


def _overwritten(trace: Trace, first: Record, others: list[Record]) -> tuple[Side, Side] | None:
    turns = [message for message in others if isinstance(message, Message)]
    if not (isinstance(first, Audit) and first.before and first.after):
        return (_side(trace, turns[-1]), _side(trace, first)) if turns else None
    new, old = turns if len(turns) == 2 else (None, None)
    return Side(Text("before", "bold"), first.before, source=old), Side(Text("after", "bold"), first.after, source=new)


def _identities(trace: Trace, memory: Record, others: list[Record]) -> tuple[Side, Side]:
    asked, stored = Text("asked as", "bold"), Text.assemble(("stored as", "bold"), "  ", line(memory.id, MUTED))
    recall = trace.in_role("recall")
    question = text_of(recall) if recall else trace.request.question or ""
    if len(others) == 2 and all(isinstance(record, Entity) for record in others):
        return Side(asked, text_of(others[1]), [question]), Side(stored, text_of(others[0]), [text_of(memory)])
    scope = recall.scope if recall and recall.scope and memory.scope not in trace.strangers else trace.scope
    return Side(asked, format_scope(scope), [question]), Side(stored, format_scope(memory.scope), [text_of(memory)])
