"""Letta Code's local folder (`~/.letta/lc-local-backend`), or one agent's memory folder alone."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from whymem.adapter import Coverage, Gap, LoadedAdapter, Record, StoreError, time_or_none
from whymem.adapter.chat import content_text
from whymem.adapter.files import json_values
from whymem.adapter.values import as_object, objects
from whymem_adapters.letta.memory_folder import MemoryFolder
from whymem_adapters.letta.messages import user_input, without_reminders
from whymem_adapters.letta.model import Agent, Call, ChatMessage, Prompt, Thread
from whymem_adapters.letta.translate import RECALL_ADVICE, Translation

_SCHEMA = 2
_LAST_PROMPT = "Letta Code keeps only the last compiled prompt of each conversation"
_NO_CONVERSATIONS = "a memory folder holds no conversations; give the whole lc-local-backend folder, or add transcripts"


class LettaCodeAdapter(LoadedAdapter):
    recall_advice = RECALL_ADVICE
    suggests_saved_recall = False

    def __init__(self, folder: Path) -> None:
        self.label = str(folder)
        self.paths = (folder,)

    def load(self) -> Iterator[Record | Gap]:
        root = self.paths[0]
        if not (root / "agents").is_dir() or (root / "MEMORY.md").is_file():
            yield from _records(root.resolve().parent.name, root, [])
            yield Coverage(id="coverage:message", of="message", recorded=False, reason=_NO_CONVERSATIONS)
            return
        gaps: list[Gap] = []
        profiles = [_document(path, gaps) for path in sorted(root.glob("agents/*.json"))]
        names = {str(profile["id"]): str(profile.get("name") or "") for profile in profiles if "id" in profile}
        threads: dict[str, list[Thread]] = {path.parent.name: [] for path in sorted(root.glob("memfs/*/memory"))}
        for path in sorted(root.glob("conversations/*/messages.jsonl")):
            agent, thread = _conversation(path.parent, gaps)
            threads.setdefault(agent, []).append(thread)
        counts = Counter(names.values())
        for agent, own in threads.items():
            key = names[agent] if names.get(agent) and counts[names[agent]] == 1 else agent
            yield from _records(key, root / "memfs" / agent / "memory", own)
        yield from gaps
        yield from (Coverage(id=f"coverage:{kind}", of=kind, complete=True) for kind in ("message", "answer"))
        yield Coverage(id="coverage:recall", of="recall", complete=False, reason=_LAST_PROMPT)


def _records(key: str, folder: Path, threads: list[Thread]) -> Iterator[Record | Gap]:
    scope = {"agent": key}
    memory = MemoryFolder(folder, key, threads) if folder.is_dir() else None
    translation = Translation(Agent(key=key, scope=scope, threads=threads, changes=memory.changes if memory else []))
    yield from translation.records()
    if memory is None:
        absent = f"the agent {key} has no memory folder"
        yield Coverage(id=f"coverage:memory:{key}", of="memory", scope=scope, complete=False, reason=absent)
        return
    yield from memory.gaps
    for job in memory.jobs:
        yield replace(job, scope=scope, outputs=translation.lines.written_by(job.id) or None)
    for kind, reason in (("memory", None), ("audit", memory.limit), ("job", memory.limit)):
        yield Coverage(id=f"coverage:{kind}:{key}", of=kind, scope=scope, complete=not reason, reason=reason)


def _conversation(folder: Path, gaps: list[Gap]) -> tuple[str, Thread]:
    """A conversation, and the id of its agent."""
    details = _document(folder / "conversation.json", gaps)
    schema = _document(folder / "manifest.json", gaps).get("schema_version", _SCHEMA)
    if schema not in range(_SCHEMA + 1):
        gaps.append(Gap(f"{folder} has schema {schema}, and was read as schema {_SCHEMA}", harmless=True))
    messages = _messages(folder / "messages.jsonl", gaps)
    owners = (as_object(message.get("metadata")).get("agent_id") for _, message in messages)
    agent = Path(str(details.get("agent_id") or next(filter(None, owners), "unknown"))).name
    name = str(details.get("id") or folder.name)
    thread = Thread(f"{agent}/default" if name == "default" else name)
    waiting: dict[str, Call] = {}
    prompted_by: tuple[str, ...] = ()
    for number, message in messages:
        origin = {"store": str(folder / "messages.jsonl"), "key": f"line {number}"}
        native, role, content = str(message["id"]), message.get("role"), message.get("content")
        at = time_or_none(as_object(message.get("metadata")).get("created_at") or message.get("timestamp"))
        # Ids such as ui-msg-1 repeat in every conversation.
        identity, text = f"{thread.id}/{native}", without_reminders(content_text(content))
        parts = objects(content)
        calls = [part for part in parts if part.get("type") == "toolCall"]
        if role == "toolResult" and (call := waiting.pop(str(message.get("toolCallId")), None)):
            call.reply, call.status, call.at = text, "failed" if message.get("isError") else "settled", at or call.at
        elif role == "assistant" and text:
            thread.events.append(ChatMessage(identity, role, text, at, origin, native))
        elif role == "user":
            heard = user_input(ChatMessage(identity, role, text, at, origin, native))
            thread.events += heard
            prompted_by = tuple(message.id for message in heard) or prompted_by
        for count, part in enumerate(calls, 1):
            arguments = as_object(part.get("arguments"))
            call = Call(f"{identity}:call-{count}", str(part.get("name")), arguments, at, origin, prompted_by)
            waiting[str(part.get("id"))] = call
            thread.events.append(call)
    compiled = folder / "system-prompt.json"
    if isinstance((prompt := _document(compiled, gaps)).get("coreMemory"), str):
        since = time_or_none(prompt.get("compiledAt"))
        thread.prompts.append(Prompt(prompt["coreMemory"], since, {"store": str(compiled), "key": "coreMemory"}))
    return agent, thread


def _messages(path: Path, gaps: list[Gap]) -> list[tuple[int, dict[str, Any]]]:
    """A transcript's messages with their line numbers. One that was saved again replaces its earlier copy."""
    found: dict[str, tuple[int, dict[str, Any]]] = {}
    for number, entry in _values(path, gaps):
        if not isinstance(entry, dict):
            gaps.append(Gap(f"{path} line {number} was skipped: it is not a JSON object", of="message"))
            continue
        # Schema 1 has bare messages. The header and compaction summaries hold nothing that was said.
        message = as_object(entry.get("message")) if entry.get("type") == "message" else entry
        if "role" in message:
            message = {"timestamp": entry.get("timestamp"), **message, "id": message.get("id") or f"line-{number}"}
            found[str(message["id"])] = number, message
    return list(found.values())


def _document(path: Path, gaps: list[Gap]) -> dict[str, Any]:
    return next((value for _, value in _values(path, gaps) if isinstance(value, dict)), {}) if path.exists() else {}


def _values(path: Path, gaps: list[Gap]) -> Iterator[tuple[int, Any]]:
    try:
        for number, value in json_values(path):
            if isinstance(value, Gap):
                gaps.append(replace(value, reason=f"in {path.parent}, {value.reason}"))
            else:
                yield number, value
    except StoreError as error:
        gaps.append(Gap(str(error)))
