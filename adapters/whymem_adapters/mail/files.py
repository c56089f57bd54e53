"""Mail files as parsed messages."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from pathlib import Path

from whymem._textbytes import TextBytes, decode_western
from whymem.adapter import Gap
from whymem_adapters.mail.markup import html_as_text

# The standard library's `mailbox` opens its file for writing, and splits at any line that starts with "From ".
_SEPARATOR = re.compile(rb"From \S+ +.*\d\d:\d\d")
_ESCAPED_FROM = re.compile(rb">+From ")


def mails(path: Path) -> Iterator[tuple[int, EmailMessage | Gap]]:
    """Yield (first line, message) for each message of an mbox, or for the one of an .eml file."""
    source = TextBytes(path)
    start, boxed, lines = 1, False, list[bytes]()
    for number, line in enumerate(_lines(source), 1):
        if line.startswith(b"From ") and ((not lines and not boxed) or (boxed and _SEPARATOR.match(line))):
            if lines:
                yield start, _parsed(lines)
            start, boxed, lines = number, True, []
        elif lines or line.strip():
            lines.append(line[1:] if boxed and _ESCAPED_FROM.match(line) else line)
    if lines:
        yield start, _parsed(lines)
    if source.damage:
        yield start, source.damage_gap()


def body_text(mail: EmailMessage) -> str:
    """The words of a message, with quotations marked by `>`. Raises ValueError if they cannot be decoded."""
    for kind in ("plain", "html"):
        part = mail.get_body((kind,))
        if part is None or not (text := _decoded(part).replace("\r\n", "\n")).strip():
            continue
        if kind == "html":
            return html_as_text(text)
        if str(part.get_param("format", "")).lower() == "flowed":
            return _unflowed(text, "" if str(part.get_param("delsp", "")).lower() == "yes" else " ")
        return text
    if mail.get_content_subtype() in ("encrypted", "pkcs7-mime"):
        raise ValueError("it is encrypted")
    return ""


def _decoded(part: MIMEPart) -> str:
    raw = part.get_payload(decode=True)
    if not isinstance(raw, bytes):
        return ""
    try:
        return raw.decode(part.get_content_charset() or "utf-8")
    except (LookupError, UnicodeError):
        return decode_western(raw)


def _unflowed(text: str, joint: str) -> str:
    """RFC 3676: a line that ends in a space goes on in the next line of the same depth."""
    lines: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        words = line.lstrip(">")
        depth, words = len(line) - len(words), words.removeprefix(" ")
        if depth == open_depth:
            lines[-1] = lines[-1][:-1] + joint + words
        else:
            lines.append("> " * depth + words)
        open_depth = depth if words.endswith(" ") and words != "-- " else None
    return "\n".join(lines)


def _parsed(lines: list[bytes]) -> EmailMessage:
    return message_from_bytes(b"\n".join(lines) + b"\n", policy=policy.default)


def _lines(source: TextBytes) -> Iterator[bytes]:
    unfinished = bytearray()
    for block in source.blocks():
        unfinished += block
        if b"\n" in block:
            *lines, rest = bytes(unfinished).split(b"\n")
            unfinished = bytearray(rest)
            yield from (line.removesuffix(b"\r") for line in lines)
    if unfinished:
        yield bytes(unfinished)
