"""The Letta server's database. A read loads only the agents that a selection can touch."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping

from sqlalchemy import func, select, union, union_all

from whymem.adapter import Adapter, Coverage, Gap, Record, Scope, Selection, StoreError
from whymem.adapter.sql import Database, QueryError, Table
from whymem.adapter.sql.conditions import NEVER, Column, ascii_words, at_least
from whymem_adapters.letta.blocks import COPIED, IN_GIT, PROMPTS, SHARED
from whymem_adapters.letta.server_tables import Listed, ServerTables
from whymem_adapters.letta.translate import RECALL_ADVICE, Translation

_SUFFIX = re.compile(r"[:@].*")


class LettaServerAdapter(Adapter):
    recall_advice = RECALL_ADVICE
    suggests_saved_recall = False

    def __init__(self, database: Database, tables: Mapping[str, Table]) -> None:
        self.label, self.paths = database.label, database.paths
        self._database = database
        self._tables = ServerTables(database, tables)
        self._listed: list[Listed] | None = None
        self._loaded: dict[str, list[Record | Gap]] = {}

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        # All of an agent is in this database, so one read can see it at one moment.
        with self.session(), self._database.session(live=False):
            if hidden := self._hidden():
                yield Gap(hidden)
            reported: set[Gap] = set()
            chosen = self._selected_agents(selection)
            all_rows = not hidden
            for agent in chosen:
                items = self._loaded.get(agent.id)
                if items is None:
                    found, gaps = self._tables.agent(agent, all_rows=all_rows)
                    items = [*gaps, *Translation(found).records()]
                    # An export passes over each agent once, and need not hold them all.
                    if selection.narrows:
                        self._loaded[agent.id] = items
                yield from (item for item in items if not (isinstance(item, Gap) and item in reported))
                reported.update(item for item in items if isinstance(item, Gap))

    def coverage(self) -> Iterable[Coverage]:
        with self.session():
            hidden = self._hidden()
            claims = [
                Coverage(id=f"coverage:{kind}", of=kind, complete=not hidden, reason=hidden)
                for kind in ("memory", "message", "audit", "answer", "job")
            ]
            claims.append(Coverage(id="coverage:recall", of="recall", complete=False, reason=PROMPTS))
            # A table that cannot be read is reported by `read`.
            with contextlib.suppress(QueryError):
                sharing = self._tables.sharing()
                claims += (claim for agent in self._agents() for claim in _limits(agent, shares=agent.id in sharing))
            return claims

    def scopes(self) -> Iterable[Scope]:
        with self.session():
            return [scope for agent in self._agents() for scope in agent.scopes()]

    def clear_session_cache(self) -> None:
        self._listed, self._loaded = None, {}

    def version(self) -> object | None:
        return self._database.version()

    def close(self) -> None:
        self._database.close()

    def _hidden(self) -> str | None:
        guarded = self._tables.guarded()
        return f"a row security policy may hide rows of {', '.join(guarded)} from this role" if guarded else None

    def _agents(self) -> list[Listed]:
        if self._listed is None:
            try:
                self._listed = self._tables.agents()
            except QueryError as error:
                advice = (
                    "the role needs SELECT on agents, and on the tables of their tags, identities and conversations"
                )
                raise StoreError(f"cannot list Letta's agents in {self.label}: {error}; {advice}") from None
        return self._listed

    def _selected_agents(self, selection: Selection) -> list[Listed]:
        agents = self._agents()
        if not selection.narrows or self._database.dialect != "postgresql":
            return agents
        names = selection.ids | selection.citing | selection.threads
        try:
            found = self._agents_by_id(names, selection.prefix) | self._agents_by_words(selection)
        except QueryError:
            return agents
        keys = {name[:index] for name in names for index, mark in enumerate(name) if mark == "/"}
        start = selection.prefix
        return [
            agent
            for agent in agents
            if any(scope in selection.scopes for scope in agent.scopes())
            or agent.id in found
            or agent.id in names
            or agent.key in keys
            or (start and (f"{agent.key}/".startswith(start) or start.startswith(f"{agent.key}/")))
        ]

    def _agents_by_id(self, names: frozenset[str], start: str | None) -> set[str]:
        """The agents of the messages, conversations and passages that some ids are made from."""
        conditions = self._database.conditions
        messages, passages = self._tables.table("messages").c, self._tables.passages().c
        bases, stem = [_SUFFIX.sub("", name) for name in names], _SUFFIX.sub("", start or "")
        lookups = []
        for kind, key, agent in (
            ("message-", messages.id, messages.agent_id),
            ("passage-", passages.id, passages.reader),
        ):
            lookups.append((agent, conditions.equals(Column(key), bases)))
            if stem and kind.startswith(stem[: len(kind)]):
                lookups.append((agent, conditions.starts_with(Column(key), stem)))
        if "conversation_id" in messages and any(name.startswith("conv") for name in bases):
            lookups.append((messages.agent_id, conditions.equals(Column(messages.conversation_id), bases)))
        queries = [select(agent).where(where) for agent, where in lookups if where is not NEVER]
        return {agent for (agent,) in self._database.rows(union(*queries))} if queries else set()

    def _agents_by_words(self, selection: Selection) -> set[str]:
        """The agents whose rows, taken together, hold enough of the words."""
        if not selection.words:
            return set()
        words, least = ascii_words(selection)
        if least < 1:
            return {agent.id for agent in self._agents()}
        messages, passages = self._tables.table("messages").c, self._tables.passages().c
        blocks = self._tables.blocks().c
        content = func.concat(*(messages[name] for name in ("text", "content", "tool_calls") if name in messages))
        texts = union_all(
            select(messages.agent_id, content.label("text")),
            select(blocks.agent_id, func.concat(blocks.label, " ", blocks.value)),
            select(passages.reader, passages.text),
        ).subquery()
        found = [func.bool_or(self._database.conditions.holds_words([Column(texts.c.text)], [word])) for word in words]
        query = select(texts.c.agent_id).group_by(texts.c.agent_id).having(at_least(least, found))
        return {agent for (agent,) in self._database.rows(query)}


def _limits(agent: Listed, *, shares: bool) -> Iterator[Coverage]:
    """Where a line's source may be missing from the agent's own messages."""
    for name in agent.isolated:
        scope = {**agent.scope, "conversation": name}
        yield Coverage(id=f"coverage:{name}", of="message", scope=scope, complete=False, reason=COPIED)
    if shares or agent.in_git:
        reason, needs_store = (SHARED, None) if shares else (IN_GIT, True)
        yield Coverage(
            id=f"coverage:{agent.id}",
            of="message",
            scope=agent.scope,
            needs_store=needs_store,
            complete=False,
            reason=reason,
        )
