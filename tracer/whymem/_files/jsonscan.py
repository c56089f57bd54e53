"""Streaming the JSON values of a file: JSON Lines, documents in a row, or the items of an array."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from whymem._files import textbytes
from whymem._files.textbytes import TextBytes, skipped, too_long, too_many_bad_lines, undecodable
from whymem._model.errors import StoreError
from whymem._model.records import Gap

MAX_NESTING = 200

Piece = tuple[int, int, bytes, Any]
"""A line number, an offset into the text, the bytes there, and their value or a Gap."""

_TOO_DEEP = f"it is nested over {MAX_NESTING} levels deep, which is past the limit"
_TOO_DENSE = f"it holds over {textbytes.MAX_VALUES:,} values, which is past the limit; write one record to a line"
_LAST_COMMA = "it is not JSON (a comma before a closing bracket); remove the comma"
_LOOKAHEAD = 64
_DECODE = msgspec.json.Decoder().decode
_VALIDATE = msgspec.json.Decoder(msgspec.Raw).decode
_MEASURE = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode
# Files joined with `cat` leave byte-order marks between values; \x1a ends DOS files and \x1e starts JSON sequences.
_BETWEEN = re.compile(rb"(?:[\s,\x1a\x1e]+|\xef\xbb\xbf)*+")
# Up to the next mark outside a string that a key or a value follows.
_TO_NEXT_VALUE = rb'(?:[^"\[{,:]++|"(?:[^"\\]++|\\.)*+")*+[\[{,:]'
# Not the "[INFO]" or "[2026-05-02]" of a log line.
_ARRAY = re.compile(rb'\[\s*(?:[\[\]{"]|(?:[-\d][\d.eE+-]*|true|false|null|NaN)\s*[,\]]|\Z)')


def decode_json(raw: bytes) -> Any:
    """One value. Raises ValueError with the cause and the next step."""
    if len(raw) > textbytes.MAX_VALUES and _dense_from(raw):
        raise ValueError(_TOO_DENSE)
    try:
        try:
            value = _DECODE(raw)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # The standard library reads NaN, and the half of an emoji that a cut string ends in.
            text = json.dumps(json.loads(raw.decode(), strict=False), ensure_ascii=False)
            value = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", text))
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except UnicodeDecodeError as error:
        cut = error.reason == "unexpected end of data"
        raise ValueError("it is cut off" if cut else undecodable()) from None
    except json.JSONDecodeError as error:
        raise ValueError(_explain(error)) from None
    if len(raw) > 2 * MAX_NESTING and raw.count(b"[") + raw.count(b"{") > MAX_NESTING:
        level = [value] if type(value) in (dict, list) else []
        for _ in range(MAX_NESTING):
            children = (child for item in level for child in (item.values() if type(item) is dict else item))
            level = [child for child in children if type(child) in (dict, list)]
        if level:
            raise ValueError(_TOO_DEEP)
    return value


def _dense_from(data: bytes | bytearray, start: int = 0) -> int | None:
    """Where the text passes MAX_VALUES values, if it does. This builds none of them."""
    most = textbytes.MAX_VALUES
    if len(data) - start <= most or sum(data.count(mark, start) for mark in b"[{,:") <= most:
        return None
    found = re.compile(b"(?s:%b){%d}+" % (_TO_NEXT_VALUE, most + 1)).match(data, start)
    return found.end() if found else None


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if "\0" in error.doc[:4]:
        return undecodable()
    if not after or error.msg.startswith("Unterminated"):
        return "it is cut off"
    if after.startswith("```"):
        return "it is not JSON (a Markdown fence); remove the line"
    if (before.endswith(",") and after[0] in "]}") or "trailing comma" in error.msg:
        return _LAST_COMMA
    if after.startswith("'"):
        return "it is not JSON (single quotes, as Python prints); save it with json.dumps"
    return f"it is not JSON ({error.msg.lower().removesuffix(' at')} near {after[:1]!r}); correct or remove it"


class JsonScanner:
    """Reads a file value by value. An unreadable line or document is one Gap, and reading goes on after it.

    If it is `strict`, an array is one value, and whatever cannot be read raises StoreError.
    """

    def __init__(self, path: Path, *, strict: bool = False) -> None:
        self.source = TextBytes(path)
        self._blocks = self.source.blocks()
        self._strict, self._split_arrays = strict, not strict
        self._buffer = bytearray()
        self._latin: str | None = None
        """The buffer with one character for each byte, so that `json` reports positions in bytes."""
        self._offset = self._position = self._latin_start = self._checksum = self._bad_in_a_row = 0
        self._line = 1
        self._ended = self._in_array = self._saw_array = self._ends_in_newline = False

    def pieces(self) -> Iterator[Piece]:
        while (between := self._skip_between()) is not None:
            if self._in_array and self._buffer.startswith(b"]", self._position):
                self._in_array, self._position = False, self._position + 1
                if b"," in between:
                    yield self._gap(f"line {self._line}: {_LAST_COMMA}")
            elif not self._in_array and self._starts_array():
                self._in_array = self._saw_array = True
                self._position += 1
            else:
                length = self._value_length()
                yield (piece := self._take(length or self._damaged_length()))
                if not self._in_array:
                    self._split_arrays &= self._saw_array or type(piece[3]) is Gap
                    yield from self._whole_lines()
                elif not length and type(piece[3]) is Gap:
                    yield self._gap(f"was not read past line {self._line}, where its array is broken")
                    return
        if self.source.damage and self._strict:
            raise StoreError(self.source.damage.reason)
        if self.source.damage:
            yield self._line, 0, b"", self.source.damage
        elif self._in_array:
            yield self._gap(f"is cut off at line {self._line}: its array is never closed")

    def resume(self) -> bool:
        """Make the next `pieces` yield only what was appended. False if the file has to be read from its start."""
        if self._saw_array or self._bad_in_a_row or not self._ends_in_newline or self.source.file_offset is None:
            return False
        mark, unchecked, checksum, rest = self.source.file_offset, self._offset + self._position, 0, b""
        self._blocks = self.source.blocks()
        while unchecked and (block := next(self._blocks, b"")):
            checksum, rest = zlib.crc32(block[:unchecked], checksum), block[unchecked:]
            unchecked = max(unchecked - len(block), 0)
        unchanged = (unchecked, checksum, mark) == (0, self._checksum, self.source.file_offset)
        self._append(rest)
        self._ended = False
        return unchanged

    def _whole_lines(self) -> Iterator[Piece]:
        """The fast path: a run of lines that each hold one object."""
        while self._buffer.startswith((b"\n{", b"\r\n{"), self._position):
            start = self._buffer.index(b"{", self._position)
            lines = bytes(self._buffer[start : start + 2 * textbytes.BLOCK_BYTES]).split(b"\n")[:-1]
            line, offset = self._line, self._offset + start
            for raw in lines:
                try:
                    value = _DECODE(raw) if len(raw) <= 2 * MAX_NESTING else decode_json(raw)
                except (ValueError, msgspec.DecodeError):
                    break
                if type(value) is not dict:
                    break
                line += 1
                yield line, offset, raw, value
                offset += len(raw) + 1
            if line == self._line:
                return
            self._line, self._position, self._bad_in_a_row = line, offset - 1 - self._offset, 0
            self._split_arrays &= self._saw_array
            if len(self._buffer) - self._position < textbytes.BLOCK_BYTES:
                self._fill()

    def _take(self, length: int) -> Piece:
        line, start = self._line, self._position
        raw = bytes(memoryview(self._buffer)[start : start + length])
        self._line, self._position = line + raw.count(b"\n"), start + length
        try:
            value, self._bad_in_a_row = decode_json(raw), 0
        except ValueError as error:
            self._bad_in_a_row += 1
            if self._bad_in_a_row >= textbytes.MAX_BAD_LINES_IN_A_ROW:
                raise too_many_bad_lines(self.source.path, line, str(error)) from None
            where = getattr(error.__context__, "lineno", 1) - 1
            problem = f"at line {line + where} {error}" if where else str(error)
            value = skipped(self.source.path, line, line + raw.rstrip().count(b"\n"), problem)
            if raw.startswith((b"#", b"//")) and not self._in_array:
                value = Gap(f"{self.source.path.name} line {line} is a comment, and was skipped", harmless=True)
            elif self._strict:
                raise StoreError(f"{self.source.path.name} line {line + where}: {error}") from None
        return line, self._offset + start, raw, value

    def _gap(self, problem: str) -> Piece:
        return self._line, 0, b"", Gap(f"{self.source.path.name} {problem}")

    def _starts_array(self) -> bool:
        """Whether to yield the items of an array here. JSON Lines with an array on each line are left whole."""
        if not self._split_arrays or not _ARRAY.match(self._buffer, self._position):
            return False
        if not self._saw_array:
            end = self._find(rb"\n\s*\S", limit=16 * 2**20)
            self._split_arrays = not re.search(rb"\]\s*\n\s*\[\Z", self._buffer[max(end - _LOOKAHEAD, 0) : end])
        return self._split_arrays

    def _value_length(self) -> int:
        """The length of the value at the position, or 0 if it is not JSON."""
        while self._in_array or self._buffer[self._position] in b"[{":
            if self._latin is None:
                # Measuring builds the value, so it never sees more than the limit allows.
                self._latin = str(memoryview(self._buffer)[: _dense_from(self._buffer, self._position)], "latin-1")
                self._latin_start = self._position
            seen = len(self._latin)
            saw_all = self._ended and seen == len(self._buffer)
            try:
                end = _MEASURE(self._latin, self._position)[1]
                # A number at the end of the buffer may go on.
                if saw_all or end < seen - _LOOKAHEAD:
                    if end - self._position > textbytes.MAX_VALUES:
                        self._latin = None
                    return end - self._position
            except RecursionError:
                break
            except json.JSONDecodeError as error:
                if saw_all or not (error.msg.startswith("Unterm") or error.pos >= seen - _LOOKAHEAD):
                    break
            if seen < len(self._buffer):
                # The limit was reached: by this value alone, or with those before it.
                self._latin = None
                if self._latin_start == self._position:
                    break
                continue
            while self._fill() and _is_truncated(self._buffer):
                pass
        return 0

    def _damaged_length(self) -> int:
        """The length of an unreadable line, with the indented lines under it if it opens a document."""
        end = self._find(rb"\n|\Z")
        line = self._buffer[self._position : end].rstrip()
        if line.startswith((b"{", b"[")) and line.endswith((b"{", b"[", b",")):
            end = self._find(rb"\n(?=[^\s\]}])|\Z")
        return end - self._position - self._buffer.endswith(b"\n", 0, end)

    def _find(self, pattern: bytes, limit: float = float("inf")) -> int:
        """Where the next match ends, reading on as far as is needed; else the end of the buffer."""
        while True:
            found = re.compile(pattern).search(self._buffer, self._position)
            if found and found.end() < len(self._buffer):
                return found.end()
            if len(self._buffer) > limit or not self._fill():
                return len(self._buffer)

    def _skip_between(self) -> bytes | None:
        """Move to the next value. Returns any punctuation that was skipped, or None at the end of the file."""
        between = b""
        while True:
            found = _BETWEEN.match(self._buffer, self._position)
            assert found is not None
            between = bytes(found[0].strip()) or between
            self._line, self._position = self._line + found[0].count(b"\n"), found.end()
            if self._ended or self._position + _LOOKAHEAD < len(self._buffer):
                return between if self._position < len(self._buffer) else None
            self._fill()

    def _fill(self) -> bool:
        """Drop what has been read and double the rest, so that a long value costs linear time. False at the end."""
        del self._buffer[: self._position]
        self._offset, self._position, self._latin = self._offset + self._position, 0, None
        held, limit = len(self._buffer), textbytes.MAX_LINE_BYTES + _LOOKAHEAD
        if held > limit:
            raise too_long(self.source.path, self._line)
        while not self._ended and len(self._buffer) <= min(2 * held, limit):
            self._append(block := next(self._blocks, b""))
            self._ended = not block
        return len(self._buffer) > held

    def _append(self, block: bytes) -> None:
        if block:
            self._buffer += block
            self._checksum, self._ends_in_newline = zlib.crc32(block, self._checksum), block.endswith(b"\n")
            self._latin = None


def _is_truncated(data: bytearray) -> bool:
    """Whether this is only the start of a value. It builds nothing, so refusing a huge one is cheap."""
    try:
        _VALIDATE(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        return "truncated" in str(error)
    return False
