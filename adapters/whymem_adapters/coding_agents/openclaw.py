"""OpenClaw: each workspace's files, and the sessions, in SQLite or in the older JSON Lines files."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from os.path import normpath
from pathlib import Path

from whymem.adapter import parse_time
from whymem.adapter.sql.sqlite import scan
from whymem_adapters.coding_agents.base import (
    MENTIONS_MEMORY,
    CodingAgentAdapter,
    Row,
    all_strings,
    is_absolute,
    posix,
    text_parts,
)
from whymem_adapters.coding_agents.events import Load, MemoryFile, Session, Turn, Write
from whymem_adapters.coding_agents.markdown import Entry, markdown_entries

_INSTRUCTIONS = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "TOOLS.md")
_AT_START = (*_INSTRUCTIONS, "USER.md", "MEMORY.md")
_FILE_CHARACTERS = 20_000
_START_RULE = "by default OpenClaw drops the middle of a file of over 20,000 characters"
_NOTES_RULE = "OpenClaw loads a file under memory/ only when the agent searches for it or opens it"
_SCHEDULED = re.compile(
    r"\s*(?:\[cron:|\[OpenClaw |System:|Read HEARTBEAT\.md|Pre-compaction memory|A new session was)"
)
_ENVELOPE = re.compile(r"\A(?:[^\n]*\(untrusted[^\n]*\):\s*```json\n.*?\n```\s*)+", re.DOTALL)
_SILENT = ("NO_REPLY", "HEARTBEAT_OK")
_BOOKKEEPING = ("custom", "custom_message", "model_change", "thinking_level_change", "label", "session_info", "leaf")


class OpenClawAdapter(CodingAgentAdapter):
    agent = "OpenClaw"
    unrecorded = "OpenClaw writes memory in the background, people edit its files, and old sessions are pruned"

    def sources(self) -> list[Path]:
        if self.paths[0].is_file():
            return list(self.paths)
        found = [*self.home.glob("agents/*/agent/openclaw-agent.sqlite"), *self.home.glob("agents/*/sessions/*.jsonl*")]
        return sorted(path for path in found if path.suffix != ".lock" and ".trajectory" not in path.name)

    def sessions(self, source: Path) -> Iterator[Session]:
        if source.suffix != ".sqlite":
            transcript = _Transcript(self, source)
            self.read_rows(source, transcript.take)
            yield transcript.session
            return
        transcripts: dict[str, _Transcript] = {}
        rows = scan(source, "transcript_events", "session_id, rowid, CAST(event_json AS BLOB), event_zstd")
        for key, events in groupby(rows, itemgetter(0)):
            transcript = transcripts.setdefault(key, _Transcript(self, source))
            self.read_rows(source, transcript.take, ((row[1], row[2] or _unpacked(row[3])) for row in events))
        yield from (transcript.session for transcript in transcripts.values())

    def find_files(self, sessions: list[Session]) -> None:
        workspaces = {session.project for session in sessions} | {path.name for path in self.home.glob("workspace*/")}
        for workspace in sorted(filter(None, workspaces)):
            here = self.local(workspace) if is_absolute(workspace) else self.home / workspace
            for path in (path for name in (*_AT_START, "memory/**/*.md") for path in here.glob(name)) if here else ():
                self.workspace_file(workspace, path.relative_to(here or "").as_posix())

    def workspace_file(self, workspace: str, name: str) -> MemoryFile:
        return self.file(
            f"{workspace}/{name}",
            project=workspace,
            is_instructions=name in _INSTRUCTIONS,
            at_start=name in _AT_START,
            load_rule=_START_RULE if name in _AT_START else _NOTES_RULE,
            entries=_entries,
            cut=_as_loaded,
        )


class _Transcript:
    def __init__(self, adapter: OpenClawAdapter, source: Path) -> None:
        self.adapter, self.session = adapter, Session(id=source.name, source=source, project="workspace")
        self.cwd, self.calls = "", dict[str, tuple[str, Row]]()

    def take(self, row: Row, line: int) -> None:
        kind, events = row["type"], self.session.events
        if kind == "session":
            self.session.id, self.cwd = str(row["id"]), posix(row["cwd"])
            name = self.cwd.rpartition("/")[2]
            self.session.project = name if (self.adapter.home / name).is_dir() else self.cwd
        if kind not in ("session", "compaction", "reset", "message"):
            self.adapter.skipped.update([] if kind in _BOOKKEEPING else [kind])
            return
        # The older layout's ids have eight characters, which is too few to be unique across sessions.
        key = row["id"] if len(row["id"]) > 8 else f"{self.session.id}:{row['id']}"
        place: Row = {"id": key, "at": parse_time(row["timestamp"]), "line": line}
        load = partial(Load, id=f"load:{key}", at=place["at"], line=line)
        if kind != "message":
            events.append(load(is_start=True, inferred=True))
            return
        message = row["message"]
        role, text = message["role"], "\n".join(text_parts(message.get("content")))
        if role == "user":
            text = _ENVELOPE.sub("", text)
            role = "system" if _SCHEDULED.match(text) or message.get("provenance") else role
            # The files are loaded again for each turn.
            events += [load(inferred=True), Turn(**place, role=role, text=text)]
        elif role == "assistant":
            for block in message["content"] if isinstance(message["content"], list) else ():
                if block["type"] == "toolCall" and _may_touch_memory(block):
                    self.calls[block["id"]] = block["name"], block["arguments"]
            if text and text.strip() not in _SILENT:
                events.append(Turn(**place, role=role, text=text))
        elif call := self.calls.pop(message.get("toolCallId"), None):
            if call[0] in ("write", "edit"):
                self._write(place, call[1], message, text)
            else:
                events.append(load(output="\n".join([text, *all_strings(message.get("details"))])))

    def _write(self, place: Row, arguments: Row, result: Row, output: str) -> None:
        path = posix(normpath(_path(arguments)))
        name = path.rpartition(f"/{self.cwd.rpartition('/')[2]}/")[2] if path.startswith(("/", "~")) else path
        if name not in _AT_START and not (name.startswith("memory/") and name.endswith(".md")):
            return
        details = result.get("details") or {}
        write = partial(Write, **place, file=self.adapter.workspace_file(self.session.project or "", name))
        events = self.session.events
        if result.get("isError") or details.get("status") == "error":
            events.append(write(status="failed", error=str(details.get("error") or output)))
        elif "content" not in arguments:
            edits = (
                (edit.get("oldText", edit.get("old_string")) or "", edit.get("newText", edit.get("new_string")) or "")
                for edit in arguments.get("edits") or [arguments]
            )
            events.append(write(edits=tuple(edits)))
        elif details.get("appendOnly"):
            events.append(write(edits=(("", arguments["content"]),)))
        else:
            events.append(write(before="" if details.get("created") else None, after=arguments["content"]))


def _path(arguments: Row) -> str:
    return str(arguments.get("path") or arguments.get("file_path") or "")


def _may_touch_memory(call: Row) -> bool:
    arguments = call["arguments"]
    return _path(arguments).endswith(".md") or bool(MENTIONS_MEMORY.search(f"{call['name']} {arguments}"))


def _unpacked(packed: bytes) -> bytes:
    from xopen import xopen

    try:
        with xopen(io.BytesIO(packed), "rb", threads=0, format="zst") as file:
            return bytes(file.read())
    except Exception:  # Its decompressor has an error class of its own. The row is then reported as damaged.
        return b"damaged"


def _entries(text: str) -> Iterator[Entry]:
    """A dump of a session is a copy of its transcript, and holds no memories."""
    return iter(()) if text.startswith("# Session:") and "Session ID" in text[:500] else markdown_entries(text)


def _as_loaded(text: str) -> str:
    """Three quarters from the start of a long file, and one from its end. Trailing space does not count."""
    quarter, text = _FILE_CHARACTERS // 4, text.rstrip()
    return text if len(text) <= _FILE_CHARACTERS else f"{text[: 3 * quarter]}\n\n{text[-quarter:]}"
