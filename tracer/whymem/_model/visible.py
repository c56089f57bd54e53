"""Stored text, made safe to show. Every view passes stored text through here."""

import re

# Control characters, the marks that reorder or hide text, line separators and lone surrogates.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"


def visible(text: str) -> str:
    """The text with control characters spelled out, so that none can act on a terminal. Lines are kept."""
    return re.sub(_UNSAFE, lambda found: ascii(found.group())[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 160) -> str:
    """The text on one line and cut to a length. It may still hold control characters."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1].rstrip() + "…"


def quoted(text: str, limit: int = 120) -> str:
    """The text on one line, shortened and in quotes."""
    return f'"{one_line(text, limit)}"'
