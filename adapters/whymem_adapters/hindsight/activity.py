"""What was done to a bank: operations as jobs, and audited retains, recalls and answers."""

from collections.abc import Iterator

from whymem_adapters.hindsight.knowledge import CHUNK_COLUMNS, unchunked_documents
from whymem_adapters.hindsight.schema import Schema, items
from whymem_adapters.mapping.spec import Entry

AUDIT_COLUMNS = "id action transport bank_id started_at ended_at request response"

_JOBS = "a synchronous retain leaves no operation, and is on record only while Hindsight's audit log is on"
_AUDITED = "Hindsight's audit log can be off for a bank or an action, and old entries can be dropped"
_STATUS = """CASE WHEN o.status = 'completed' THEN 'settled'
    WHEN o.status IN ('failed', 'cancelled') THEN 'failed' ELSE 'pending' END"""
_OPERATION_COLUMNS = """operation_id bank_id operation_type status created_at completed_at error_message
    result_metadata task_payload"""


def operation_entries(schema: Schema) -> Iterator[Entry]:
    operations = schema.table("async_operations", _OPERATION_COLUMNS)
    if not operations:
        return
    common = f"""o.operation_id AS id, {_STATUS} AS status, o.created_at AS at,
        CASE WHEN o.status = 'completed' THEN o.completed_at END AS settled_at,
        CASE WHEN o.status = 'cancelled' THEN 'it was cancelled' ELSE o.error_message END AS error"""
    is_retain = "coalesce(o.task_payload ->> 'type' = 'batch_retain', o.operation_type = 'retain')"
    # A parent only sums up its parts, and would report each failure twice.
    yield Entry(
        kind="job",
        sql=f"""SELECT {common}, {schema.scope("o")}, o.operation_type AS name FROM {operations} o
            WHERE NOT {is_retain} AND o.result_metadata ->> 'is_parent' IS DISTINCT FROM 'true'""",
        complete=False,
        reason=_JOBS,
    )
    yield from _retains(
        schema,
        "async_operations",
        f"""SELECT {common}, o.bank_id, o.task_payload -> 'contents' AS contents,
                coalesce(o.result_metadata -> 'document_ids', jsonb_path_query_array(o.task_payload,
                    '$.contents[*].document_id')) AS documents,
                o.result_metadata ->> 'unit_ids_count' = '0' AS wrote_nothing
            FROM {operations} o WHERE {is_retain}""",
    )


def audit_log_entries(schema: Schema, log: str) -> Iterator[Entry]:
    # Only a call over HTTP keeps its response, so only there does the lack of one mean an error.
    failed = "(a.transport = 'http' AND a.response IS NULL)"
    yield from _retains(
        schema,
        "audit_log",
        f"""SELECT a.id, a.bank_id, CASE WHEN {failed} THEN 'failed' ELSE 'settled' END AS status, a.started_at AS at,
                CASE WHEN NOT {failed} THEN a.ended_at END AS settled_at,
                CASE WHEN {failed} THEN 'the call returned an error' END AS error, a.request -> 'items' AS contents,
                jsonb_path_query_array(a.request, '$.items[*].document_id') AS documents, false AS wrote_nothing
            FROM {log} a WHERE a.action = 'retain' AND a.transport = 'http'
                AND ({failed} OR a.response ->> 'is_async' = 'false')""",
    )
    search = f"""{schema.scope("a")}, a.request ->> 'query' AS query, a.started_at AS at,
        CASE WHEN {failed} THEN 'error' END AS status,
        NULLIF(a.request -> 'tags', 'null') AS "extra.tags", NULLIF(a.request -> 'types', 'null') AS "extra.types\""""
    results = f"""SELECT coalesce(jsonb_agg(jsonb_build_object('memory', r.item -> 'id', 'text', r.item -> 'text',
            'score', r.item #> '{{scores,final}}') ORDER BY r.place), '[]')
        FROM {items("a.response -> 'results'")} r(item, place)"""
    yield Entry(
        kind="recall",
        sql=f"""SELECT a.id, {search},
                CASE WHEN jsonb_typeof(a.response -> 'results') = 'array' THEN ({results}) END AS hits
            FROM {log} a WHERE a.action = 'recall'""",
        complete=False,
        reason=_AUDITED,
    )
    reflections = f"{log} a WHERE a.action = 'reflect' AND a.response ->> 'text' IS NOT NULL"
    yield Entry(
        kind="recall",
        sql=f"SELECT 'searches:' || a.id AS id, {search}, ({_shown(schema)}) AS hits FROM {reflections}",
        complete=False,
        reason=_AUDITED,
    )
    yield Entry(
        kind="answer",
        sql=f"""SELECT a.id, {schema.scope("a")}, a.request ->> 'query' AS question, a.response ->> 'text' AS text,
                'searches:' || a.id AS recalls, coalesce(a.ended_at, a.started_at) AS at,
                NULLIF(jsonb_path_query_array(a.response, '$.based_on.*[*].id'), '[]') AS "extra.cited"
            FROM {reflections}""",
        complete=False,
        reason=_AUDITED,
    )


def _shown(schema: Schema) -> str:
    """All that a reflection's searches showed the model, if the caller asked for its tool calls.

    `based_on` will not do: it lists only what the model chose to cite, so a fact that it was shown
    and ignored would pass for one that was never retrieved.
    """
    model = schema.mental_model("a.bank_id", "(r.item ->> 'id')")
    calls = "a.response #> '{trace,tool_calls}'"
    return f"""SELECT CASE WHEN jsonb_path_exists({calls}, '$[*].output ? (@.type() == "object")')
            THEN coalesce(jsonb_agg(jsonb_build_object('memory', shown.memory, 'text', shown.text)
                ORDER BY shown.place), '[]') END
        FROM (SELECT CASE WHEN list.name = 'mental_models' THEN {model} ELSE r.item ->> 'id' END AS memory,
                min(btrim(coalesce(r.item ->> 'text', r.item ->> 'content'), E' \\n')) AS text,
                min(ARRAY[t.place, r.place]) AS place
            FROM {items(calls)} t(call, place), unnest(ARRAY['mental_models', 'observations', 'memories']) list(name),
                {items("t.call -> 'output' -> list.name")} r(item, place)
            GROUP BY 1) shown"""


def _retains(schema: Schema, table: str, retains: str) -> Iterator[Entry]:
    """Retains as jobs. One that has not settled left no chunk, so its messages are read from its request."""
    contents = f"{items('j.contents')} i(item, place)"
    message_id = "j.id || ':' || i.place"
    inputs = f"CASE WHEN j.status <> 'settled' THEN ARRAY(SELECT {message_id} FROM {contents}) END"
    outputs = "NULL::uuid[]"
    listed = items("j.documents")
    # The window leaves out whatever another retain wrote under the same document id.
    own = """{0}.bank_id = j.bank_id AND {0}.created_at BETWEEN j.at AND j.settled_at
        AND {0}.document_id = ANY(ARRAY(SELECT n.item #>> ARRAY[]::text[] FROM {1} n(item, place)))"""
    if chunks := schema.table("chunks", CHUNK_COLUMNS):
        stored = f"""SELECT array_agg({schema.unique("c.chunk_id")} ORDER BY c.chunk_id) FROM {chunks} c
            WHERE c.chunk_text <> '' AND {own.format("c", listed)}"""
        if documents := unchunked_documents(schema):
            whole = f"SELECT array_agg(d.id ORDER BY d.id) FROM ({documents}) d WHERE {own.format('d', listed)}"
            stored = f"({stored}) || ({whole})"
        inputs = f"coalesce({inputs}, ({stored}))"
    if units := schema.table("memory_units", "document_id created_at"):
        outputs = f"(SELECT array_agg(u.id ORDER BY u.id) FROM {units} u WHERE {own.format('u', listed)})"
    yield Entry(
        kind="job",
        sql=f"""SELECT j.id, {schema.scope("j")}, 'retain' AS name, j.status, j.error, j.at, j.settled_at,
                {inputs} AS "inputs.message", CASE WHEN j.wrote_nothing THEN '{{}}' ELSE {outputs} END AS outputs,
                '{table}' AS "origin.table"
            FROM ({retains}) j""",
        complete=False,
        reason=_JOBS,
    )
    yield Entry(
        kind="message",
        sql=f"""SELECT {message_id} AS id, {schema.scope("j")}, i.item ->> 'content' AS text, j.at,
                {schema.unique("(j.bank_id || '/' || (i.item ->> 'document_id'))")} AS thread,
                '{table}' AS "origin.table"
            FROM ({retains}) j, {contents} WHERE j.status <> 'settled'""",
    )
