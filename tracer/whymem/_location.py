"""What the user gave as `--store`, with the cheap looks that adapters use to recognise it."""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from whymem._errors import StoreError
from whymem._records import Gap
from whymem._textfile import json_values, text_head

_URL = re.compile(r"([A-Za-z][\w+.-]*)://")
_USERINFO = re.compile(r"(://[^:/@\s]*:).*@")
_SECRET_PARAMETER = re.compile(r"(?i)([?&;][\w-]*(?:password|passwd|pwd|secret|token|key)=)[^&;\s]*")
_HEAD_CHARACTERS = 65536


def without_secrets(url: str) -> str:
    """A URL that is safe to show."""
    return _USERINFO.sub(r"\1***@", _SECRET_PARAMETER.sub(r"\1***", url))


class Location:
    """A file, a folder or a URL. A `sqlite:///` or `file://` URL counts as its file."""

    def __init__(self, given: str) -> None:
        url = _URL.match(given)
        scheme = url.group(1).lower().partition("+")[0] if url else None
        self.label: str = without_secrets(given) if url else given
        """Safe to show: it holds no password."""
        self.url: str | None = None
        self.scheme: str | None = None
        """The URL's scheme in lower case, without any `+driver`."""
        self.path: Path | None = None
        self.cache: dict[str, Any] = {}
        """Lets adapters share one look, such as a database's list of tables."""
        if url and scheme in ("sqlite", "file"):
            rest = given[url.end() :].partition("?")[0]
            self.path = Path(rest.removeprefix("/") if scheme == "sqlite" else rest).expanduser()
        elif url:
            self.url, self.scheme = given, scheme
        else:
            self.path = Path(given).expanduser()

    @cached_property
    def file(self) -> Path | None:
        """The path, if it is a file."""
        return self.path if self.path is not None and self.path.is_file() else None

    @cached_property
    def folder(self) -> Path | None:
        """The path, if it is a folder."""
        return self.path if self.path is not None and self.path.is_dir() else None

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
        from whymem._sqlite import table_columns

        return table_columns(self.file)

    @cached_property
    def head(self) -> str:
        """The start of a text file, unpacked and decoded; empty for anything else."""
        if self.file is None or self.is_sqlite:
            return ""
        return text_head(self.file, _HEAD_CHARACTERS)

    @cached_property
    def first_json(self) -> Any:
        """The first line, array item or whole document of a JSON file that can be read, else None."""
        if self.file is None or not self.head.lstrip().startswith(("{", "[", '"')):
            return None
        for count, (_, value) in enumerate(json_values(self.file)):
            if not isinstance(value, Gap):
                return value
            if count >= 20:
                break
        return None
