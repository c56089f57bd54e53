"""Reading a mapping file."""

import difflib
import os
import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError

from whymem.adapter import Location, StoreError, parse_time
from whymem.adapter.files import read_text
from whymem.adapter.sql import SCHEMES, Database, database
from whymem_adapters.mapping.spec import ENTRY_KINDS, Entry

_TOP_KEYS = ("url", "url_env", *sorted(ENTRY_KINDS))


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    sql: Annotated[str, StringConstraints(min_length=1)]
    name: Annotated[str, StringConstraints(pattern=r"^[\w-]+$")] | None = None
    complete: bool | None = None
    since: Annotated[datetime, BeforeValidator(parse_time)] | None = None
    reason: str | None = None
    needs_store: bool | None = None


def read_mapping(path: Path) -> tuple[Database, list[Entry]]:
    """The database that a mapping file names, and its entries."""
    text = read_text(path)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise StoreError(f"{path} is not valid TOML: {error}; correct the mapping file") from None
    except RecursionError:
        raise StoreError(f"{path} is nested too deeply to be a mapping file") from None
    for key in data.keys() - set(_TOP_KEYS):
        raise StoreError(f"{path}: {_unknown(key, _TOP_KEYS)}")
    entries = [entry for kind in data if kind in ENTRY_KINDS for entry in _entries(path, kind, data[kind])]
    if not entries:
        raise StoreError(f"{path} maps no table; add a `[[memory]]` entry with its `sql`, or run `whymem init`")
    return database(_location(path, data)), entries


def _entries(path: Path, kind: str, value: Any) -> list[Entry]:
    entries = []
    tables = value if isinstance(value, list) else [value]
    for number, table in enumerate(tables, 1):
        try:
            entries.append(Entry(kind=kind, **dict(_Table.model_validate(table))))
        except ValidationError as error:
            which = f"`[[{kind}]]` entry {number}" if len(tables) > 1 else f"the `[[{kind}]]` entry"
            raise StoreError(f"{path}, {which}: {_explain(error)}") from None
    return entries


def _explain(error: ValidationError) -> str:
    # A misspelt key also leaves the right one missing, and is the better thing to name.
    first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    if not first["loc"]:
        return "it is not a table; write the kind in double brackets, and `sql = ...` under it"
    key, problem = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
    match first["type"]:
        case "extra_forbidden" if key in ("url", "url_env"):
            return f"`{key}` belongs at the top of the file, above the first entry"
        case "extra_forbidden":
            return _unknown(key, tuple(_Table.model_fields))
        case "missing" | "string_too_short":
            return "it has no `sql`; add one"
        case "string_pattern_mismatch":
            return f'bad `name` {first["input"]!r}: use only letters, digits, `_` and `-`, as in `name = "team_notes"`'
    return f"bad `{key}`: {problem[:1].lower()}{problem[1:]}"


def _unknown(key: str, known: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(key.lower(), known, 1)
    return f"unknown key `{key}`; " + (f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}")


def _location(path: Path, data: dict[str, Any]) -> Location:
    given = [key for key in ("url", "url_env") if key in data]
    if len(given) != 1 or not isinstance(url := data[given[0]], str) or not url:
        raise StoreError(f'{path} must name its database once, as `url = "..."` or `url_env = "VARIABLE"`')
    source = "`url`"
    if "url_env" in data:
        if not re.fullmatch(r"\w+", url):
            raise StoreError(f"{path}: `url_env` takes the name of an environment variable; a URL goes in `url`")
        source, url = url, os.environ.get(url, "")
        if not url:
            raise StoreError(f"{path} takes its database from {source}, which is not set; set it to the URL")
    location = Location(url.strip())
    if location.path is not None and not re.search(r"(?i)password|pwd|:.*@", url):
        location = Location(str(path.parent / location.path))
        if location.file is None:
            raise StoreError(f"{path}: no file at {location.label}; correct {source} (a relative path starts there)")
        if not location.is_sqlite:
            raise StoreError(f"{path}: {location.label} is not an SQLite database; correct {source}")
    elif location.path is not None and (beside := Location(str(path.parent / location.path))).is_sqlite:
        location = beside
    elif location.scheme not in SCHEMES:
        # It is not shown, because a password in an unknown form cannot be masked.
        raise StoreError(f"{path}: {source} must be an SQLite file, or a postgresql://, cockroachdb:// or mysql:// URL")
    return location
