"""What to say of a file or URL that no adapter recognises."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from whymem._files.csvfile import csv_header
from whymem._files.location import Location
from whymem._model.records import Gap
from whymem._model.visible import visible
from whymem.adapter.sql import SCHEMES, tables

_REPOSITORY_FILES = (".git", "AGENTS.md", "CLAUDE.md")
_TABLES = frozenset({".csv", ".tsv"})
_JSON = frozenset({".json", ".jsonl", ".ndjson"})
_OTHER_DATA = frozenset(
    {".db", ".sqlite", ".sqlite3", ".duckdb", ".parquet", ".xlsx", ".mbox", ".eml", ".af", ".whymem"}
    | {".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".br"}
)
_PACKED_OR_ROTATED = re.compile(r"(?:\.(?:gz|bz2|xz|zst)|[.-][\d_-]+)+$")
_TEXT_NAMES = "(?:text|content|body|memory|message|fact|document)s?"
_TEXT_FIELD = re.compile(f"(?:.*_)?{_TEXT_NAMES}", re.IGNORECASE)
_TEXT_KEY = re.compile(rf"""["']{_TEXT_NAMES}["']\s*:""", re.IGNORECASE)
_LISTED_NAMES = 8
_AS_RECORDS = "as JSON Lines with `kind`, `id` and `text` (docs/records.md)"
_UNDER_MEM0 = "If Mem0 writes to it, give Mem0's history.db, and what `memory.get_all(...)` returns, saved as JSON"
_THEN_INIT = "and run `whymem init` on that"
# A pattern for the start of a file, what the file then seems to be, and the shortest way in.
_FORMATS = (
    ("PAR1", "a Parquet file", f"write its rows to SQLite (DuckDB and pandas can), {_THEN_INIT}"),
    (".{4,8}DUCK", "a DuckDB database", f"copy its tables to SQLite (`ATTACH ... (TYPE sqlite)`), {_THEN_INIT}"),
    ("PGDMP", "a PostgreSQL dump", "load it into a scratch database with pg_restore, and give that URL"),
    (r"REDIS\d{4}", "a Redis dump", "start redis-server on a copy of it, and give that redis:// URL"),
    ("7\x7f\x06", "the write-ahead log of an SQLite database", "leave it there, and give the file without `-wal`"),
    (
        r"(?:[^\n]*\n){0,200}?(?i:CREATE TABLE|INSERT INTO) ",
        "an SQL script or dump",
        "load it into a scratch database, as with `sqlite3 copy.db < FILE`, and give that",
    ),
    (r'"[{\[]\\"', "JSON that was encoded twice", "decode it with `jq fromjson FILE > copy.json`, and give that"),
)
_PICKLES = frozenset({".pkl", ".pckl", ".pickle"})
_OTHER_SQL = frozenset({"mssql", "sqlserver", "oracle", "snowflake", "bigquery", "clickhouse", "duckdb", "libsql"})


def is_data_file(path: Path) -> bool:
    """Whether its name is that of a database, a log, a table or an archive."""
    return _suffix(path) in _TABLES | _JSON | _OTHER_DATA


def passed_over(location: Location) -> Gap | None:
    """The Gap for a file in a searched folder that may hold records. Code, settings and prose give none."""
    assert location.path is not None
    if not _may_hold_records(location, suffix := _suffix(location.path)):
        return None
    # A sound JSON document is far more often a saved search or a report than a log.
    harmless = suffix == ".json" and _is_sound_json(location)
    problem = why_unrecognised(location, list_formats=False)
    return Gap(f"a file was passed over: {problem}; if it is no part of the store, move it away", harmless=harmless)


def _may_hold_records(location: Location, suffix: str) -> bool:
    if location.is_sqlite:
        return _names_text(column for columns in location.tables.values() for column in columns)
    if suffix not in _TABLES | _JSON:
        return suffix in _OTHER_DATA
    if location.file is None or "\0" in location.head:
        return True
    if suffix in _TABLES:
        return csv_header(location.head, _names_text) is not None
    if _is_sound_json(location):
        return _names_text(key for value in location.json_sample if isinstance(value, dict) for key in value)
    return suffix != ".json" or bool(_TEXT_KEY.search(location.head))


def _is_sound_json(location: Location) -> bool:
    sample = location.json_sample
    return bool(sample) and not any(isinstance(value, Gap) and not value.harmless for value in sample)


def why_unrecognised(location: Location, *, list_formats: bool = True) -> str:
    """The cause and the next step."""
    label, head = location.label, location.head
    if location.is_sqlite or location.scheme in SCHEMES:
        if not (names := [name for name in tables(location, mysql=True) if not name.startswith("sqlite_")]):
            return f"{label} has no tables that can be seen; check that it is the database which the agent writes to"
        return (
            f"the tables in {label} ({_listed(names)}) seem to be an application's own, and not a schema that whymem "
            f"knows; run `whymem init {shlex.quote(label)} -o memory.toml` and pass that file as --store"
        )
    if location.scheme in _OTHER_SQL:
        return f"{label} is an SQL database that whymem has no driver for; copy its tables to SQLite, {_THEN_INIT}"
    if location.scheme == "mongodb":
        return (
            f"{label} is MongoDB, which whymem does not read; write its documents with mongoexport {_AS_RECORDS}. "
            f"{_UNDER_MEM0}"
        )
    if location.url is not None:
        return f"found no memory store at {label}; docs/stores.md lists the URLs that whymem reads. {_UNDER_MEM0}"
    if location.folder is not None and any((location.folder / name).exists() for name in _REPOSITORY_FILES):
        project = re.sub("[^A-Za-z0-9]", "-", str(location.folder.resolve()))
        return (
            f"found no memory store in the folder {location.label}, which looks like a repository; a coding agent "
            f"keeps its memory elsewhere, so give --store ~/.claude/projects/{project} for Claude Code, or ~/.codex, "
            "~/.hermes or ~/.openclaw"
        )
    if location.folder is not None and (location.folder.suffix == ".lance" or any(location.folder.glob("*.lance"))):
        return f"{label} seems to be LanceDB, which whymem does not read; write its rows to SQLite, {_THEN_INIT}"
    if location.folder is not None and any(location.folder.glob("collections/*/manifest.json")):
        return f"{label} seems to be Milvus Lite, which whymem does not read. {_UNDER_MEM0}"
    if location.folder is not None:
        return (
            f"found no memory store in the folder {label}; point --store at the folder that holds "
            "the data, such as Mem0's history.db and its Qdrant or Chroma folder"
        )
    if location.file is None:
        return f"{label} is a pipe, a device or a broken link; save the data to a file and give that"
    if head.startswith("PK\x03\x04"):
        return f"{label} is a zip archive or a spreadsheet; unpack it, or save it as CSV or JSON"
    if head[257:262] == "ustar":
        return f"{label} is a tar archive; unpack it and give the folder"
    for start, what, way_in in _FORMATS:
        if re.match(start, head, re.DOTALL) and not isinstance(location.first_json, dict):
            return f"{label} seems to be {what}; {way_in}"
    if _suffix(location.file) in _PICKLES:
        return f"{label} seems to be a Python pickle; load it in the program that wrote it, and save it {_AS_RECORDS}"
    if _suffix(location.file) in (".db", ".sqlite", ".sqlite3"):
        return f"{label} has no SQLite header, so it is damaged or another kind of database; copy it again"
    if "\0" in head[:4] and "".join(head[:40].replace("\0", "\ufffd").split()).isprintable():
        return f"{label} line 1 has NUL bytes; save it as UTF-8, or for UTF-16 pass --encoding utf-16le"
    if "\0" in head:
        return f"{label} is a binary file that whymem does not read; docs/stores.md lists the formats"
    if _suffix(location.file) in _TABLES and (problem := _lacking_column(location)):
        return problem
    if isinstance(first := location.first_json, dict) and first and _is_sound_json(location):
        return (
            f"{label} is JSON with the keys {_listed(list(first))}, which is not in a format that whymem reads; give "
            f"each message `role` and `content`, or write memories {_AS_RECORDS}"
        )
    problem = f"{label} is not in a format that whymem reads"
    if location.json_sample and location.first_json is None and isinstance(location.json_sample[0], Gap):
        problem += f" ({location.json_sample[0].reason})"
    if not list_formats:
        return problem
    return (
        f"{problem}. It understands native records (JSON Lines "
        "with `kind` and `id`), mapping files (TOML), snapshots, the files of Mem0, LangGraph and Letta, "
        "OTLP JSON spans, Langfuse and LangSmith exports, past.dev call logs, "
        "chat transcripts (`role` and `content`) and email"
    )


def _lacking_column(location: Location) -> str | None:
    """Why a table is no transcript. Its header is the first line with a column for either half of a message."""
    texts = {"content", "text", "message"}
    header = csv_header(location.head, lambda names: "role" in names or _names_text(names))
    if not (header := header or csv_header(location.head, lambda names: len(names) > 1)):
        return None
    lacking = [] if "role" in header.names else ["`role` (user or assistant)"]
    lacking += ["`content`"] if texts.isdisjoint(header.names) else []
    return (
        f"{location.label} is a table with the columns {_listed(list(header.names))}, but a transcript needs "
        f"{' and '.join(lacking)}; rename or add that in line {header.line}. If its rows are memories, import it "
        f"into SQLite (`.import --csv FILE memories`), {_THEN_INIT}"
    )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED_NAMES} more" if len(names) > _LISTED_NAMES else ""
    return ", ".join(visible(name[:30]) for name in names[:_LISTED_NAMES]) + more


def _suffix(path: Path) -> str:
    return Path(_PACKED_OR_ROTATED.sub("", path.name.lower())).suffix


def _names_text(names: Iterable[str]) -> bool:
    return any(map(_TEXT_FIELD.fullmatch, names))
