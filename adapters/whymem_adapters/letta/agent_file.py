"""Agent files (.af), in the schema of 2025 that holds one agent and the later one that holds several."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from whymem.adapter import Adapter, Coverage, Gap, LoadedAdapter, Record, StoreError, time_or_none
from whymem.adapter.files import json_values
from whymem.adapter.values import as_list, objects
from whymem_adapters.letta.archive import INSERT
from whymem_adapters.letta.blocks import GIT_TAG, IN_GIT, PROMPTS, REWRITTEN, SHARED, Block, calls_of, changes_of
from whymem_adapters.letta.edits import edits_of
from whymem_adapters.letta.messages import Entry, thread_of
from whymem_adapters.letta.model import Agent, Thread
from whymem_adapters.letta.translate import RECALL_ADVICE, Translation

_ARCHIVED = re.compile(r"(\d+) total memories you created are stored in archival")
_RECENT_ONLY = "an agent file holds only the messages that were in context when it was exported"


class _Exported(Struct):
    """One agent in a file."""

    path: Path
    data: dict[str, Any]
    blocks: list[dict[str, Any]]
    exported_at: object
    whole: bool
    key: str = ""
    thread: Thread | None = None


class AgentFileAdapter(LoadedAdapter):
    recall_advice = RECALL_ADVICE
    suggests_saved_recall = False

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.paths = (path,)

    def absorb(self, other: Adapter, /) -> bool:
        """Files are read together so that two agents of one name stay apart."""
        if not isinstance(other, AgentFileAdapter):
            return False
        self.paths += other.paths
        self.label = f"{self.paths[0]} and {len(self.paths) - 1} more"
        return True

    def load(self) -> Iterator[Record | Gap]:
        agents: list[_Exported] = []
        for path in self.paths:
            try:
                for item in _agents_in(path):
                    if isinstance(item, Gap):
                        yield item
                    else:
                        agents.append(item)
            except StoreError as error:
                if len(self.paths) == 1:
                    raise
                yield Gap(str(error))
        _name(agents)
        for agent in agents:
            agent.thread = thread_of(agent.key, _entries(agent), agent.data.get("agent_type"))
        for agent in agents:
            yield from _records(agent, [other for other in agents if other is not agent and other.path == agent.path])


def _agents_in(path: Path) -> Iterator[_Exported | Gap]:
    document: Any = None
    problem = "it is empty"
    for _, value in json_values(path):
        if isinstance(value, Gap) and value.harmless:
            yield value
        elif isinstance(value, Gap):
            problem, document = value.reason, None
            break
        elif document is None:
            document = value
    try:
        # Some exports are a JSON string that holds the JSON.
        document = json.loads(document) if isinstance(document, str) else document
    except (ValueError, RecursionError) as error:
        problem, document = f"the text inside it is not JSON ({error})", None
    if isinstance(document, dict) and "core_memory" in document:
        listed, whole = [document], True
    elif isinstance(document, dict) and isinstance(document.get("agents"), list):
        listed, whole = document["agents"], False
    else:
        problem = problem if document is None else "it has neither `agents` nor `core_memory`"
        raise StoreError(f"{path} is not a whole Letta agent file: {problem}; export the agent again")
    shared = {str(block.get("id")): block for block in objects(document.get("blocks"))}
    for data in listed:
        if not isinstance(data, dict):
            yield Gap(f"an agent in {path} was skipped: it is not a JSON object")
            continue
        named = [str(name) for name in data["block_ids"]] if isinstance(data.get("block_ids"), list) else []
        blocks = [*objects(data.get("core_memory")), *objects(data.get("memory_blocks"))]
        blocks += [shared[name] for name in named if name in shared]
        for name in named:
            if name not in shared:
                yield Gap(f"{path} names the block {name} and does not hold it", of="memory")
        for block in blocks:
            if not isinstance(block.get("value"), str):
                yield Gap(f"block {block.get('label')} in {path} was skipped: its `value` is not text", of="memory")
        messages = data.get("messages") or []
        if not isinstance(messages, list) or not all(isinstance(item, dict) and "role" in item for item in messages):
            yield Gap(f"some messages of {data.get('name')} in {path} were skipped: they have no `role`", of="message")
        yield _Exported(path, data, blocks, document.get("created_at"), whole)


def _name(agents: list[_Exported]) -> None:
    """Give each agent the shortest name that tells it from the others."""
    choices = [
        (str(agent.data.get("name") or agent.path.stem), agent.path.stem, f"{agent.path.stem}-{number}")
        for number, agent in enumerate(agents, 1)
    ]
    for level in range(3):
        counts = Counter(agent.key or names[level] for agent, names in zip(agents, choices, strict=True))
        for agent, names in zip(agents, choices, strict=True):
            if not agent.key and (counts[names[level]] == 1 or level == 2):
                agent.key = names[level]


def _entries(agent: _Exported) -> Iterator[Entry]:
    seen = set()
    for number, message in enumerate(objects(agent.data.get("messages"))):
        name = str(message.get("id") or f"message-{number}")
        name = f"{name}-{number}" if name in seen else name
        seen.add(name)
        yield Entry(f"{agent.key}/{name}", message, {"store": str(agent.path), "table": "messages", "key": name}, name)


def _records(agent: _Exported, others: list[_Exported]) -> Iterator[Record]:
    threads = [agent.thread] if agent.thread else []
    origin = {"store": str(agent.path), "table": "core_memory" if agent.whole else "blocks"}
    blocks = {
        str(block.get("label")): Block(
            block["value"],
            {**origin, "key": str(block.get("id") or block.get("label"))},
            time_or_none(block.get("created_at")),
            time_or_none(block.get("updated_at") or agent.exported_at),
        )
        for block in agent.blocks
        if isinstance(block.get("value"), str)
    }
    borrowed, shares = [], False
    for other in others:
        labels = {block.get("label") for block in agent.blocks if any(block is theirs for theirs in other.blocks)}
        shares = shares or bool(labels)
        borrowed += [edit for edit in edits_of(other.thread.calls() if other.thread else []) if edit.block in labels]
    in_git = GIT_TAG in as_list(agent.data.get("tags"))
    changes = changes_of(blocks, threads, whole=agent.whole, origin=origin, borrowed=borrowed, in_git=in_git)
    scope = {"agent": agent.key}
    yield from Translation(Agent(key=agent.key, scope=scope, threads=threads, changes=changes)).records()

    def claim(kind: str, reason: str | None, since: Any = None, needs_store: bool | None = None) -> Coverage:
        identity, complete = f"coverage:{kind}:{agent.key}", since is not None or not reason
        return Coverage(
            id=identity, of=kind, scope=scope, complete=complete, since=since, reason=reason, needs_store=needs_store
        )

    whole = agent.whole and not any(change.opening for change in changes)
    since = None if agent.whole else min((e.at for t in threads for e in t.events if e.at), default=None)
    partial = REWRITTEN if agent.whole else _RECENT_ONLY
    for kind in ("message", "audit", "answer", "job"):
        if shares:
            yield claim(kind, SHARED)
        elif in_git:
            yield claim(kind, IN_GIT, needs_store=True)
        else:
            yield claim(kind, None if whole else partial, since)
    yield claim("recall", PROMPTS)
    inserted = sum(call.name == INSERT and call.status == "settled" for call in calls_of(threads))
    archived = max((int(n) for t in threads for p in t.prompts for n in _ARCHIVED.findall(p.text)), default=0)
    left_out = f"an agent file leaves out archival memory, and this agent has {archived} passages"
    yield claim("memory", left_out if archived > inserted else None)
