"""The styles, and the ways of fitting text to a width, that every drawing shares."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from rich.console import Console
from rich.text import Text

from whymem._model import short_ids
from whymem._model.records import Record
from whymem._model.times import human_time
from whymem._views.describe import title
from whymem._views.differences import LETTER, differing_spans
from whymem._views.terminal.console import stored_text

MUTED = "white"
FAINT = "black"
BAD = "bold red"
MARKED = "bold underline yellow"
KIND_STYLES = {"answer": "magenta", "recall": "cyan", "memory": "blue", "message": "green"}

CONSOLE = Console(file=io.StringIO(), width=200, color_system="truecolor", markup=False, emoji=False, highlight=False)
_LONGEST = 2000
_LONGEST_ID = 18


def line(text: str, style: str = "", limit: int = 300) -> Text:
    return stored_text(text, style, limit=limit)


def marked(text: Text, words: Iterable[str]) -> Text:
    """The same text, with these words marked wherever one begins a word."""
    if pattern := _pattern(words):
        for found in pattern.finditer(text.plain):
            text.stylize(MARKED, *found.span())
    return text


def _pattern(words: Iterable[str]) -> re.Pattern[str] | None:
    spelled = sorted((re.escape(word) for word in words if word), key=len, reverse=True)
    start = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
    return re.compile(f"{start}(?i:{'|'.join(spelled)})") if spelled else None


def passage(text: str, words: Sequence[str] = (), style: str = "") -> Text:
    """Stored text with these words marked. Of a very long one, the part in which they stand."""
    start = 0
    if len(text) > _LONGEST and words:
        lowered = text.lower()
        indexes = [index for word in words[:8] if (index := lowered.find(word.lower())) >= 0]
        start = max(0, min(*indexes, len(text)) - _LONGEST // 20) if indexes else 0
    shown = marked(stored_text(text[start : start + _LONGEST].expandtabs(4), style), words)
    after = len(text) - start - _LONGEST
    return Text.assemble(
        (f"({start:,} characters before) … " if start else "", MUTED),
        shown,
        (f" … ({after:,} more characters)" if after > 0 else "", MUTED),
    )


def differing(first: str, second: str, styles: tuple[str, str] = (MARKED, MARKED)) -> tuple[Text, Text]:
    """Two texts, each with the words marked that the other lacks."""
    texts = passage(first), passage(second)
    for text, spans, style in zip(texts, differing_spans(texts[0].plain, texts[1].plain), styles, strict=True):
        for span in spans:
            text.stylize(style, *span)
    return texts


def wrapped(
    text: Text, width: int, label: Text | str = "", *, most: int | None = None, hang: Text | None = None
) -> list[Text]:
    """Lines that hang under a label. Past `most` of them, the text is cut."""
    label = Text(label) if isinstance(label, str) else label
    room = max(4, width - label.cell_len)
    lines = list(text.wrap(CONSOLE, room, overflow="fold"))
    if most is not None and len(lines) > most:
        lines = lines[:most]
        lines[-1].rstrip()
        lines[-1].truncate(room - 2)
        lines[-1].append(" …")
    indent = Text(" " * label.cell_len) if hang is None else hang
    return [Text.assemble(indent if index else label, line) for index, line in enumerate(lines)]


def packed(facts: Iterable[str], width: int) -> list[Text]:
    """Short facts, as many to a line as fit whole."""
    rows: list[str] = []
    for fact in filter(None, facts):
        if rows and len(rows[-1]) + len(fact) + 3 <= width:
            rows[-1] += f" · {fact}"
        else:
            rows.append(fact)
    return [text for row in rows for text in wrapped(line(row, MUTED), width, most=3)]


def fitted(text: Text, width: int) -> Text:
    """Exactly this wide."""
    text = text.copy()
    text.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """One line with a text at each end. The left one gives way."""
    if not right:
        return fitted(left, width)
    right = fitted(right, min(right.cell_len, width * 2 // 3))
    return Text.assemble(fitted(left, width - right.cell_len - 1), " ", right)


def heading(words: str, width: int) -> Text:
    return Text.assemble(line(words, f"bold {MUTED}"), " ", ("─" * max(0, width - len(words) - 1), FAINT))


def sections(texts: Mapping[str, Sequence[str]], width: int) -> list[Text]:
    """Each list of sentences that is not empty, under its heading."""
    lines = []
    for words, sentences in texts.items():
        lines += [Text(), heading(words, width)] if sentences else []
        lines += [other for text in sentences for other in wrapped(line(text, limit=4000), width, Text("• ", MUTED))]
    return lines


def short_id(key: str) -> str:
    """An id that fits a column, in a form that any command takes back."""
    short = short_ids.short_id(key)
    return short if len(short) <= _LONGEST_ID else f"{key[:8]}…{key[-6:]}"


def name(record: Record) -> Text:
    """A record's kind or layer, in its colour, and its id."""
    whole = title(record, whole=True)
    kind = line(whole.removesuffix(f" {record.id}"), f"bold {KIND_STYLES.get(record.kind, MUTED)}", 24)
    return Text.assemble(kind, " ", line(short_id(record.id), MUTED)) if whole.endswith(f" {record.id}") else kind


def clock(moment: datetime | None) -> str:
    """A time without its zone, which the top line gives once."""
    return human_time(moment).removesuffix(" UTC")


def stamp(record: Record) -> Text:
    return line(short_id(record.id) + (f" · {clock(record.at)}" if record.at else ""), MUTED)
