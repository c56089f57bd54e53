"""Text and JSON files as people really have them. Every reader of such a file goes through here."""

import codecs
import gzip
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from whymem._errors import StoreError
from whymem._records import Gap


def open_text(path: Path) -> IO[str]:
    """Open a text file whatever its compression, encoding mark and line ends."""
    try:
        raw: Any = path.open("rb")
        if raw.peek(2)[:2] == b"\x1f\x8b":
            raw.close()
            raw = gzip.open(path, "rb")  # noqa: SIM115 (the caller closes it)
        wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    except OSError as error:
        raise StoreError(f"cannot read {path}: {error.strerror or error}") from None
    return io.TextIOWrapper(raw, encoding="utf-16" if wide else "utf-8-sig", errors="replace")


def json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield (line number, value) from JSON Lines, one JSON document, or the items of one JSON array.

    A line that cannot be read yields a Gap as its value.
    """
    with open_text(path) as file:
        text = file.read()
    try:
        whole = json.loads(text)
    except ValueError:
        pass
    else:
        yield from enumerate(whole if isinstance(whole, list) else [whole], 1)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except ValueError as error:
                yield number, Gap(f"{path.name} line {number} is not JSON ({error})")
