"""The entries of a memory file: its bullets, paragraphs and table rows."""

import re
from collections.abc import Iterator

from msgspec import Struct

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*<!--.*?-->|[ \t]*<!--[^\n]*?-->[ \t]*$", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:\s+|$)")
_NO_ENTRY = re.compile(r"#{1,6}(?:\s.*)?|[-*_=|:\s]*")
_FENCES = ("```", "~~~")
SECTION_SEPARATOR = "\n§\n"


class Entry(Struct, frozen=True, gc=False):
    line: int
    text: str
    """Its lines, without indentation or the bullet."""


def markdown_entries(text: str) -> Iterator[Entry]:
    """Front matter, comments and headings are no entries. A block of code belongs to the entry just above it."""
    for pattern in (_FRONT_MATTER, _COMMENT) if "<!--" in text else (_FRONT_MATTER,):
        text = pattern.sub(lambda found: "\n" * found[0].count("\n"), text)
    start, lines, in_code = 0, list[str](), False
    for number, line in enumerate(map(str.strip, [*text.split("\n")]), 1):
        if line.startswith(_FENCES) and line.count(line[:3]) == 1:
            in_code = not in_code
        elif not in_code:
            bullet, blank = _BULLET.match(line), _NO_ENTRY.fullmatch(line)
            if lines and (bullet or blank or line.startswith("|")):
                yield Entry(start, "\n".join(lines))
                lines = []
            line = "" if blank else line[bullet.end() :] if bullet else line
        if line:
            start = start if lines else number
            lines.append(line)
    if lines:
        yield Entry(start, "\n".join(lines))


def section_entries(text: str) -> Iterator[Entry]:
    """Hermes puts a line with only `§` between entries. An editor may have left spaces around it."""
    line = 1
    for section in re.split(r"\n[^\S\n]*§[^\S\n]*\n", text):
        if section.strip():
            yield Entry(line + section[: section.index(section.strip())].count("\n"), section.strip())
        line += section.count("\n") + 2


def output_lines(output: str) -> set[str]:
    """The lines of a tool's output as an entry would have them, with and without what `grep` or `cat -n` adds."""
    lines = set()
    for line in output.split("\n"):
        for bare in (line.strip(), re.sub(r"^(?:.*?\.md[:-])?(?:\s*\d+[\t→:|-])?", "", line, count=1).strip()):
            lines |= {bare, bare[bullet.end() :] if (bullet := _BULLET.match(bare)) else bare}
    return lines
