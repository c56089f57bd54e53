"""What the user gave as `--store`, with the cached probes that adapters use to recognise it."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from whymem._model.errors import StoreError
from whymem._model.passwords import without_secrets
from whymem._model.records import Gap

_URL = re.compile(r"([A-Za-z][\w+.-]*)://")
# What a mistyped URL or a libpq connection string gives away.
_LOOSE_SECRET = r"(?is)(?<=:)[^:].*(?=@)|(?<=password)\s*=.*"
_HEAD_CHARACTERS = 65536
_SAMPLED_VALUES = 20


def openai_url(given: str, call: str) -> str | None:
    """The URL of a call such as `/embeddings`. None if `given` is no http(s) URL, or may hold a login."""
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(given.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or "@" in given:
            return None
    except ValueError:
        return None
    return parts._replace(path=(parts.path.rstrip("/") or "/v1").removesuffix(call) + call, fragment="").geturl()


class Location:
    """A file, a folder or a URL. A `sqlite:///` or `file://` URL counts as its file."""

    def __init__(self, given: str) -> None:
        url = _URL.match(given)
        scheme = url.group(1).lower().partition("+")[0] if url else None
        self.label: str = without_secrets(given) if url else _path_label(given)
        """Safe to show: it holds no password."""
        self.url: str | None = None
        self.scheme: str | None = None
        """The URL's scheme in lower case, without any `+driver`."""
        self.path: Path | None = None
        self.cache: dict[str, Any] = {}
        """Lets adapters share one probe, such as a database's list of tables."""
        if url and scheme in ("sqlite", "file"):
            rest = given[url.end() :].partition("?")[0]
            self.path = Path(os.path.expanduser(rest.removeprefix("/") if scheme == "sqlite" else _file_path(rest)))
        elif url:
            self.url, self.scheme = given, scheme
        else:
            self.path = Path(os.path.expanduser(given))

    @cached_property
    def file(self) -> Path | None:
        """The path, if it is a file."""
        return self.path if self.path is not None and os.path.isfile(self.path) else None

    @cached_property
    def folder(self) -> Path | None:
        """The path, if it is a folder."""
        return self.path if self.path is not None and os.path.isdir(self.path) else None

    @cached_property
    def is_sqlite(self) -> bool:
        if self.file is None:
            return False
        try:
            with self.file.open("rb") as file:
                return file.read(16) == b"SQLite format 3\x00"
        except OSError as error:
            raise StoreError(f"cannot read {self.label}: {error.strerror}; check its permissions") from None

    @cached_property
    def tables(self) -> Mapping[str, frozenset[str]]:
        """The columns of each table, if this is an SQLite file."""
        if self.file is None or not self.is_sqlite:
            return {}
        from whymem._files.sqlite import table_columns

        return table_columns(self.file)

    @cached_property
    def head(self) -> str:
        """The start of a text file, unpacked and decoded; empty for anything else."""
        if self.file is None or self.is_sqlite:
            return ""
        from whymem._files.textfile import text_head

        return text_head(self.file, _HEAD_CHARACTERS)

    @cached_property
    def is_blank(self) -> bool:
        """Whether this is a text file that holds nothing, or an empty JSON array."""
        if self.file is None or self.is_sqlite or len(self.head) >= _HEAD_CHARACTERS:
            return False
        return "".join(self.head.split()) in ("", "[]")

    @cached_property
    def json_sample(self) -> list[Any]:
        """The first few lines, array items or documents of a JSON file, with a Gap for each that cannot be read."""
        if self.file is None or not _looks_like_json(self.head):
            return []
        from whymem._files.textfile import json_values

        return [value for _, value in islice(json_values(self.file), _SAMPLED_VALUES)]

    @cached_property
    def first_json(self) -> Any:
        """The first line, array item or whole document of a JSON file that can be read, else None."""
        return next((value for value in self.json_sample if not isinstance(value, Gap)), None)


def _looks_like_json(head: str) -> bool:
    if not head.strip() or head.lstrip().startswith(("{", "[", '"', "```json", "```\n{", "```\n[")):
        return bool(head)
    # A banner or half a line may come first. A page of prose that quotes some JSON is not JSON.
    lines = [line for line in map(str.strip, head.split("\n")) if line and not line.startswith(("#", "//"))]
    return bool(lines) and (lines[0] in "[{" or 2 * sum(line.startswith(('{"', '[{"')) for line in lines) >= len(lines))


def _path_label(given: str) -> str:
    if ("@" in given or "=" in given) and not os.path.lexists(os.path.expanduser(given)):
        return re.sub(_LOOSE_SECRET, "***", without_secrets(given))
    return given


def _file_path(rest: str) -> str:
    from urllib.parse import unquote

    return unquote(rest.removeprefix("localhost") if rest.startswith("localhost/") else rest)
