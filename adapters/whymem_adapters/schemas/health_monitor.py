"""Memory Health Monitor. It logs each retrieval's counts and best score, and not which memories came back."""

from collections.abc import Iterator, Mapping

from whymem.adapter.sql import Database, Table
from whymem_adapters.mapping.adapter import MappingAdapter
from whymem_adapters.mapping.spec import Entry

_OWNER = {"id": "id", "scope.agent": "agent_id"}
# For each kind: its table, the column that marks it, and a column for each field. Older releases lack some.
_TABLES = {
    "memory": (
        "memory_records",
        "effective_as_of",
        {
            "text": "content",
            "layer": "kind",
            "at": "written_at",
            "valid_at": "effective_as_of",
            "expires_at": "expires_at",
            "embedding": "embedding",
            "extra": "metadata",
            "extra.session_id": "session_id",
        },
    ),
    "recall": (
        "memory_retrievals",
        "top_similarity",
        {
            "query": "query_text",
            "at": "retrieved_at",
            "candidates": "raw_candidates",
            "returned": "results_returned",
            "top_score": "top_similarity",
            "cutoff": "applied_floor",
            "extra.session_id": "session_id",
        },
    ),
    "answer": (
        "agent_turns",
        "retrieval_id",
        {
            "thread": "session_id",
            "question": "query",
            "text": "response",
            "recalls": "retrieval_id",
            "at": "created_at",
        },
    ),
}
_FEW_MESSAGES = (
    "Memory Health Monitor keeps the user's words only for its own agent's turns; "
    "add the transcripts as another --store"
)
# A fact that the agent wrote back holds the words that it came from. Those of one turn share a transaction's time.
_SAID = "m.metadata ->> 'from_query'"
_SAID_ID = f"'said:' || md5(concat(m.agent_id, '/', m.session_id, '/', CAST(m.written_at AS text), '/') || ({_SAID}))"


def adapter(database: Database, tables: Mapping[str, Table]) -> MappingAdapter | None:
    entries, found = [], {}
    for kind, (name, mark, fields) in _TABLES.items():
        table = next((t for t in tables.values() if t.name == name and t.has(mark, *_OWNER.values())), None)
        if table is None:
            continue
        columns = [f'"{column}" AS "{field}"' for field, column in (_OWNER | fields).items() if table.has(column)]
        if kind == "recall":
            columns.append("'similarity' AS score_kind")
        if kind == "memory" and _holds_words(table):
            columns.append(f'{_SAID_ID} AS "sources.message"')
        found[kind] = table
        sql = f"SELECT {', '.join(columns)} FROM {table.sql} m"
        reason = None if kind == "memory" else f"rows of {name} are deleted after 30 days"
        entries.append(Entry(kind=kind, sql=sql, complete=reason is None, reason=reason))
    if [entry.kind for entry in entries[:2]] != ["memory", "recall"]:
        return None
    for sql in _messages(found["memory"], found.get("answer")):
        entries.append(Entry(kind="message", sql=sql, complete=False, reason=_FEW_MESSAGES, needs_store=True))
    return MappingAdapter(database, entries, missing={"message": _FEW_MESSAGES})


def _holds_words(memories: Table) -> bool:
    return memories.columns.get("metadata") == "jsonb" and memories.has("session_id", "written_at")


def _messages(memories: Table, turns: Table | None) -> Iterator[str]:
    """What the user said: in the facts that were written back, and in the turns that gave no fact."""
    common = """{0}.agent_id AS "scope.agent", {0}.session_id AS thread, 'user' AS role""".format
    unwritten = ""
    if _holds_words(memories):
        yield f"""SELECT DISTINCT {_SAID_ID} AS id, {common("m")}, {_SAID} AS text, m.written_at AS at
            FROM {memories.sql} m WHERE {_SAID} IS NOT NULL"""
        unwritten = f"""AND NOT EXISTS (SELECT 1 FROM {memories.sql} m
            WHERE m.agent_id = t.agent_id AND m.session_id = t.session_id AND {_SAID} = t.query)"""
    if turns and turns.has("query", "session_id", "created_at"):
        yield f"""SELECT 'said:' || CAST(t.id AS text) AS id, {common("t")}, t.query AS text, t.created_at AS at
            FROM {turns.sql} t WHERE t.query IS NOT NULL {unwritten}"""
