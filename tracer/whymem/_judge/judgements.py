"""The judgements file: a cache, an audit trail, and the way for a person or a coding agent to be the judge."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whymem._files.appending import append, json_line, locked
from whymem._files.output import check_appendable
from whymem._files.textbytes import using_encoding
from whymem._model.errors import RequestError, StoreError
from whymem._model.records import Gap

if TYPE_CHECKING:
    from whymem._judge.prompts import Prompt

Line = dict[str, Any]


class Judgements:
    """Questions and their replies, by key. With no path they are kept in memory only."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._keys: set[str] = set()
        self._replied: dict[str, Line] = {}
        self._rulings: dict[str, list[Line]] = {}
        self._version: object = None
        self.refresh()

    def refresh(self) -> None:
        """Read the file again if someone has changed it."""
        if self.path is None or (version := _version(self.path)) == self._version:
            return
        lines = _read(self.path) if version else []
        self._keys, self._replied, self._rulings, self._version = set(), {}, {}, version
        self._note(lines)

    @property
    def takes_questions(self) -> bool:
        """Whether someone may answer an open question later."""
        return self.path is not None

    def line(self, key: str) -> Line | None:
        """Of the lines with this key, the last that has a reply."""
        return self._replied.get(key)

    def rulings(self, subject: str) -> list[Line]:
        """A person's answers about single candidates, which hold whatever else is on the shortlist."""
        return self._rulings.get(subject, [])

    def add(self, prompt: "Prompt", reply: Any, *, by: str, **more: Any) -> Line:
        line = _line(prompt) | {"reply": reply, "by": by, **more}
        self.extend([line])
        return line

    def add_open(self, prompts: Sequence["Prompt"]) -> None:
        """Append each question once, for someone to answer."""
        new = {prompt.key: prompt for prompt in prompts if prompt.key not in self._keys}
        if self.path and new:
            check_appendable(self.path, ())
            # Another run may be adding the same questions.
            with locked(str(self.path)):
                self.refresh()
                self.extend([_line(prompt) for key, prompt in new.items() if key not in self._keys])

    def extend(self, lines: Sequence[Line]) -> None:
        if self.path and lines:
            check_appendable(self.path, ())
            unchanged = _version(self.path) == self._version
            try:
                append(str(self.path), lambda _: b"".join(map(json_line, lines)))
            except OSError as error:
                raise RequestError(f"cannot append to {self.path}: {error.strerror or error}") from None
            if unchanged:
                self._version = _version(self.path)
        self._note(lines)

    def _note(self, lines: Iterable[Line]) -> None:
        for line in lines:
            self._keys.add(line["key"])
            if line.get("reply") is not None:
                self._replied[line["key"]] = line
                if isinstance(settles := line.get("settles"), dict):
                    self._rulings.setdefault(str(settles.get("subject")), []).append(line)


def _version(path: Path) -> object:
    status = path.stat() if path.exists() else None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _read(path: Path) -> list[Line]:
    from whymem._files.textfile import json_values

    if not path.is_file():
        raise RequestError(f"{path} is not an ordinary file; give --judgements a file such as judgements.jsonl")
    # whymem appends UTF-8, whatever --encoding says of the stores.
    try:
        with using_encoding("utf-8"):
            values = list(json_values(path, strict=True))
    except StoreError as error:
        raise RequestError(f"{error}. A judgements file has one JSON object to a line") from None
    for number, line in values:
        if not isinstance(line, Gap) and not (isinstance(line, dict) and isinstance(line.get("key"), str)):
            raise RequestError(
                f"{path} line {number} has no `key`. Put a reply in the `reply` of its question's line; if this is "
                "no judgements file, give --judgements another"
            )
    return [line for _, line in values if not isinstance(line, Gap)]


def _line(prompt: "Prompt") -> Line:
    return {"key": prompt.key, "kind": prompt.kind, "prompt": prompt.text, "schema": prompt.schema, "reply": None}
