"""The results of `search`, `show` and `inspect`, for the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from whymem._browse.inspection import Inspection, KindHeld
from whymem._browse.search import SearchResult
from whymem._browse.show import ShowResult
from whymem._model.causes import CLASS_OF, class_title
from whymem._model.codec import record_to_dict
from whymem._model.plurals import counted
from whymem._model.records import Answer, Audit, Memory, Message, Record, pointers
from whymem._model.scopes import format_scope
from whymem._model.short_ids import ShortIds
from whymem._model.times import human_time
from whymem._views.describe import as_text, gist, whereabouts
from whymem._views.differences import part_in_question
from whymem._views.terminal.console import print_line, stored_text

_LINKED_SHOWN = 10
_SCOPES_SHOWN = 8
_TEXT_LENGTH = 220
_DRAWN_ELSEWHERE = ("kind", "id", "text", "scope", "at", "origin", "extra", "hits")


def print_search(console: Console, result: SearchResult, text: str) -> None:
    if not result.records:
        return
    ids = ShortIds(record.id for record in result.records)
    if result.loose:
        print_line(console, "note: ", "no record has all the words; these have some")
    _print_records(console, result.records, ids, text)
    shown = len(result.records)
    more = f"{shown:,} of {result.total:,} records; raise --limit for more" if shown < result.total else ""
    console.print()
    print_line(console, "", more or counted(shown, "record"))
    print_line(console, "next: ", "whymem show ID, or whymem trace ID", "bold cyan")


def _print_records(console: Console, records: Sequence[Record], ids: ShortIds, near: str = "") -> None:
    """Two lines for each, so that neither an id nor a text has to fit a column."""
    for record in records:
        thread = getattr(record, "thread", None)
        details = (_when(record), format_scope(record.scope) if record.scope else None, thread and f"thread {thread}")
        head = stored_text(ids.of(record.id), "bold").append("  ").append(stored_text(_what(record), "cyan", limit=60))
        console.print(head.append(stored_text(f"  {' · '.join(filter(None, details))}", "dim")), soft_wrap=True)
        if words := gist(record):
            found = [word for word in words.split() if near and word.lower().startswith(tuple(near.lower().split()))]
            print_line(console, "  ", part_in_question(words, "", found, _TEXT_LENGTH))


def _what(record: Record) -> str:
    if isinstance(record, Message):
        return f"message from {record.author or record.role or 'someone'}"
    if isinstance(record, Memory):
        return (record.layer or "memory") + (", retired" if record.live is False or record.retired_at else "")
    return f"audit row, {record.action or 'change'}" if isinstance(record, Audit) else record.kind


def _when(record: Record) -> str:
    return human_time(record.at) if record.at else "no time"


def print_shown(console: Console, result: ShowResult) -> None:
    if not result.records:
        return
    ids = ShortIds(record.id for record in (*result.records, *result.points_to, *result.used_by))
    if result.thread:
        _print_thread(console, result, ids)
        return
    record, *history = result.records
    console.print(stored_text(f"{record.kind} {record.id}", "bold"), soft_wrap=True)
    if isinstance(record, Message | Memory | Answer):
        console.print(stored_text(record.text), soft_wrap=True)
    console.print()
    fields = _fields(record, ids)
    width = min(20, max(len(name) for name, _ in fields)) + 2
    for name, value in fields:
        print_line(console, stored_text(f"{name} ", limit=60).plain.ljust(width - 1) + " ", value, "dim")
    for heading, records in (("history", history), ("points to", result.points_to), ("used by", result.used_by)):
        if records:
            shown = records if heading == "history" else records[:_LINKED_SHOWN]
            console.print(f"\n{heading}", style="bold")
            _print_records(console, shown, ids)
            if len(shown) < len(records):
                console.print(f"and {len(records) - len(shown):,} more", style="dim")
    console.print()
    print_line(console, "next: ", f"whymem trace {ids.of(record.id)}", "bold cyan")


def _fields(record: Record, ids: ShortIds) -> list[tuple[str, str]]:
    fields = [("scope", format_scope(record.scope)), ("at", _when(record))]
    named, extra = pointers(record), record.extra or {}
    for name, value in record_to_dict(record, embedding=False).items():
        if name not in _DRAWN_ELSEWHERE and name not in extra:
            items = value if isinstance(value, list) else [value]
            fields.append((name, ", ".join(ids.of(item) if item in named else as_text(item) for item in items)))
    for rank, hit in enumerate(getattr(record, "hits", None) or (), 1):
        parts = (hit.memory and ids.of(hit.memory), None if hit.score is None else f"score {hit.score:.3g}", hit.text)
        fields.append((f"hit {rank}", " · ".join(filter(None, (*parts, None if hit.returned else "not returned")))))
    fields += [(str(name), as_text(value)) for name, value in extra.items()]
    return [(name, value) for name, value in (*fields, ("stored in", whereabouts(record))) if value]


def _print_thread(console: Console, result: ShowResult, ids: ShortIds) -> None:
    owners = "; ".join(dict.fromkeys(format_scope(record.scope) for record in result.records))
    console.print(stored_text(f"{result.thread}", "bold").append("  ").append(stored_text(owners, "dim", limit=200)))
    asked = {record.text for record in result.records if isinstance(record, Message)}
    answered = {record.text for record in result.records if isinstance(record, Answer)}
    for record in result.records:
        if isinstance(record, Message) and record.role == "assistant" and record.text in answered:
            continue
        if isinstance(record, Answer) and record.question and record.question not in asked:
            console.print("\nquestion", style="cyan")
            console.print(stored_text(record.question), soft_wrap=True)
        head = Text("\n").append(stored_text(_what(record), "cyan", limit=60)).append("  ")
        console.print(head.append(stored_text(f"{ids.of(record.id)} · {_when(record)}", "dim")), soft_wrap=True)
        console.print(stored_text(gist(record)), soft_wrap=True)
    console.print()
    print_line(console, "next: ", "whymem trace ID, with the id of the thread or of one answer", "bold cyan")


def print_inspection(console: Console, found: Inspection) -> None:
    for part in found.parts:
        print_line(console, "read: ", f"{part.label}, by the {part.adapter} adapter")
    table = Table("kind", "records", "from", "to", "kept", box=None, pad_edge=False)
    table.columns[1].justify = "right"
    for held in found.kinds:
        count = f"{held.count:,}{'' if found.counted_all else '+'}" if held.recorded else ""
        table.add_row(
            held.kind, count, *(f"{at:%Y-%m-%d}" if at else "" for at in (held.first, held.last)), _kept(held)
        )
    console.print("", table, "", sep="\n")
    more = f"; and {len(found.scopes) - _SCOPES_SHOWN:,} more" if len(found.scopes) > _SCOPES_SHOWN else ""
    listed = "; ".join(map(format_scope, found.scopes[:_SCOPES_SHOWN]))
    print_line(console, f"{counted(len(found.scopes), 'scope')}: ", listed + more or "no record names an owner")
    for reason in found.unread:
        print_line(console, "passed over: ", reason, "bold yellow")
    for note in dict.fromkeys((*(note for held in found.kinds for note in held.notes), *found.notes)):
        print_line(console, "note: ", note)
    for lacking in sorted(set(found.causes.values()), key=len):
        console.print(
            f"\ncannot be seen without {' and '.join(lacking)} records" if lacking else "\ncan be seen", style="bold"
        )
        causes = [cause for cause, needs in found.causes.items() if needs == lacking]
        for class_ in dict.fromkeys(CLASS_OF[cause] for cause in causes):
            names = ", ".join(cause for cause in causes if CLASS_OF[cause] == class_)
            print_line(console, f"  {class_title(class_):<20}", names, "dim")


def _kept(held: KindHeld) -> str:
    return "all" if held.complete else "some" if held.recorded else "not recorded"
