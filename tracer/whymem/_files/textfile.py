"""Reading text and JSON files. Every input goes through here.

All of these raise StoreError for a file that cannot be read or is past a limit.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from whymem._files import textbytes
from whymem._files.jsonscan import JsonScanner
from whymem._files.textbytes import TextBytes, too_long, undecodable
from whymem._model.errors import StoreError
from whymem._model.records import Gap

INVALID_BYTE = re.compile("[\udc80-\udcff]")
"""How `text_lines` shows a byte that is not in the file's encoding."""


def read_text(path: Path) -> str:
    """The whole text of a file, with "\\n" line ends. Any byte that cannot be decoded is an error."""
    source, text = TextBytes(path), io.StringIO()
    for number, line in enumerate(text_lines(source), 1):
        if INVALID_BYTE.search(line) or "\0" in line:
            raise StoreError(f"{path} line {number}: {undecodable()}")
        text.write(line)
    if source.damage:
        raise StoreError(source.damage.reason)
    return text.getvalue()


def text_head(path: Path, characters: int) -> str:
    """The start of a text file, for recognising its format. Undecodable bytes become U+FFFD."""
    start = b""
    with closing(TextBytes(path).blocks()) as blocks:
        while len(start) < 4 * characters and (block := next(blocks, b"")):
            start += block
    return io.StringIO(start.decode("utf-8", "replace"), newline=None).read(characters)


def text_lines(source: TextBytes) -> Iterator[str]:
    """Each line, ending in "\\n" unless it is an unfinished last one. The caller must check `source.damage`."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")("surrogateescape"), translate=True)
    number, size, parts = 1, 0, list[str]()
    for block in source.blocks():
        *lines, rest = decoder.decode(block).split("\n")
        for line in lines:
            yield "".join([*parts, line, "\n"])
            number, size, parts = number + 1, 0, []
        parts.append(rest)
        if (size := size + len(rest)) > textbytes.MAX_LINE_BYTES:
            raise too_long(source.path, number)
    if last := "".join([*parts, decoder.decode(b"", final=True)]):
        yield last


def json_values(path: Path, *, strict: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield (number, value) from JSON Lines, JSON documents, or the items of a JSON array.

    The number is the value's line, or the next unused number where values share a line. Whatever
    cannot be read yields a Gap as its value. A comment line yields a `harmless` one. If `strict`, an array is one
    value, and anything else that cannot be read is an error.
    """
    number = 0
    for line, _, _, value in JsonScanner(path, strict=strict).pieces():
        number = max(line, number + 1)
        yield number, value


def read_json(path: Path) -> list[Any]:
    """Every top-level JSON value of a file, arrays whole. Anything that cannot be read is an error."""
    return [value for _, value in json_values(path, strict=True) if not isinstance(value, Gap)]
