"""What a bank holds: chunks of documents, facts, observations, mental models, directives and entities."""

from collections.abc import Iterator

from whymem_adapters.hindsight.schema import Schema, items
from whymem_adapters.mapping.spec import Entry

CHUNK_COLUMNS = "chunk_id document_id bank_id chunk_index chunk_text created_at"

_HISTORY = "Hindsight keeps only the latest changes to observations and mental models, and logs no deletion"


def knowledge_entries(schema: Schema) -> Iterator[Entry]:
    yield from _chunks(schema)
    if documents := unchunked_documents(schema):
        yield Entry(
            kind="message",
            sql=f"""SELECT d.id, {schema.scope("d")}, {_readable(schema, "d.text")} AS text, d.created_at AS at,
                    {schema.unique("(d.bank_id || '/' || d.document_id)")} AS thread, 'documents' AS "origin.table"
                FROM ({documents}) d""",
        )
    yield from _units(schema)
    yield from _observation_history(schema)
    yield from _mental_models(schema)
    yield from _directives(schema)
    if entities := schema.table("entities", "id bank_id canonical_name first_seen"):
        yield Entry(
            kind="entity",
            sql=f"SELECT e.id, {schema.scope('e')}, e.canonical_name AS name, e.first_seen AS at FROM {entities} e",
        )


def unchunked_documents(schema: Schema) -> str | None:
    """A SELECT of the documents that their chunks do not cover: text that gave no fact gets no chunk."""
    documents = schema.table("documents", "id bank_id original_text updated_at")
    chunks = schema.table("chunks", CHUNK_COLUMNS)
    if not documents or not chunks:
        return None
    # Chunking drops only the white space between chunks.
    return f"""SELECT {schema.unique("('document:' || w.bank_id || '/' || w.id)")} AS id, w.bank_id,
            w.id AS document_id, w.original_text AS text, w.updated_at AS created_at
        FROM {documents} w
        WHERE octet_length(w.original_text) > (SELECT coalesce(sum(octet_length(p.chunk_text) + 8), 0)
            FROM {chunks} p WHERE p.document_id = w.id AND p.bank_id = w.bank_id)"""


def _chunks(schema: Schema) -> Iterator[Entry]:
    chunks, units = schema.table("chunks", CHUNK_COLUMNS), schema.table("memory_units", "chunk_id mentioned_at")
    if not chunks:
        return
    # A chunk's own time is the end of extraction. Its facts hold the time of the message.
    said = f"(SELECT min(u.mentioned_at) FROM {units} u WHERE u.chunk_id = c.chunk_id)" if units else "NULL"
    yield Entry(
        kind="message",
        sql=f"""SELECT {schema.unique("c.chunk_id")} AS id, {schema.scope("c")},
                {_readable(schema, "c.chunk_text")} AS text,
                {schema.unique("(c.bank_id || '/' || c.document_id)")} AS thread, c.chunk_index AS seq,
                LEAST(c.created_at, {said}) AS at
            FROM {chunks} c WHERE c.chunk_text <> ''""",
    )
    yield Entry(
        kind="coverage",
        sql=f"""SELECT DISTINCT 'unkept:' || c.bank_id AS id, 'message' AS "of", {schema.scope("c")}, false AS complete,
                'Hindsight did not keep the text of some documents (store_document_text is off)' AS reason
            FROM {chunks} c WHERE coalesce(c.chunk_text, '') = ''""",
    )


def _readable(schema: Schema, text: str) -> str:
    """A conversation that was retained as JSON becomes one turn to a line."""
    if not schema.checks_json:
        return text
    turns = f"""SELECT string_agg(concat_ws(': ', t.turn ->> 'role', t.turn ->> 'content'), E'\\n' ORDER BY t.place)
        FROM {items(f"{text}::jsonb")} t(turn, place)
        HAVING bool_and(coalesce(jsonb_typeof(t.turn -> 'content') = 'string', false))"""
    return f"""CASE WHEN left({text}, 1) = '[' AND pg_input_is_valid({text}, 'jsonb')
        THEN coalesce(({turns}), {text}) ELSE {text} END"""


def _units(schema: Schema) -> Iterator[Entry]:
    required = "id bank_id text fact_type"
    links = schema.table("unit_entities", "unit_id entity_id")
    entities = (
        f"ARRAY(SELECT l.entity_id FROM {links} l WHERE l.unit_id = u.id ORDER BY 1)" if links else "NULL::uuid[]"
    )
    units = schema.table("memory_units", required)
    yield Entry(
        kind="memory",
        sql=f"""SELECT {_unit_columns(schema, "memory_units")}, {entities} AS entities,
                {schema.column("memory_units", "u", "embedding", "text")} AS embedding
            FROM {units} u""",
    )
    if schema.table("memory_units", "edited_at"):
        yield Entry(
            kind="audit",
            sql=f"""SELECT 'edit:' || u.id AS id, {schema.scope("u")}, u.id AS memory, 'update' AS action,
                    u.text AS after, 'the API' AS actor, u.edited_at AS at
                FROM {units} u WHERE u.edited_at IS NOT NULL""",
            complete=False,
            reason=_HISTORY,
        )
    name = "invalidated_memory_units"
    if invalidated := schema.table(name, f"{required} invalidated_at"):
        yield Entry(
            kind="memory",
            sql=f"""SELECT {_unit_columns(schema, name)}, u.invalidated_at AS retired_at,
                    {schema.column(name, "u", "invalidation_reason", "text")} AS "extra.invalidation_reason"
                FROM {invalidated} u""",
        )
        yield Entry(
            kind="audit",
            sql=f"""SELECT 'invalidation:' || u.id AS id, {schema.scope("u")}, u.id AS memory, 'delete' AS action,
                    u.text AS before, 'the API' AS actor, u.invalidated_at AS at
                FROM {invalidated} u""",
            complete=False,
            reason=_HISTORY,
        )


def _unit_columns(schema: Schema, table: str) -> str:
    def column(name: str, sql_type: str = "timestamptz") -> str:
        return schema.column(table, "u", name, sql_type)

    return f"""u.id, {schema.scope("u")}, u.text,
        CASE u.fact_type WHEN 'world' THEN 'fact' ELSE u.fact_type END AS layer,
        {schema.unique(column("chunk_id", "text"))} AS "sources.message",
        NULLIF({column("source_memory_ids", "uuid[]")}, '{{}}') AS "sources.memory",
        {column("created_at")} AS at, {column("mentioned_at")} AS valid_at,
        CASE WHEN u.fact_type = 'observation' THEN NULLIF({column("updated_at")}, {column("created_at")})
            ELSE {column("edited_at")} END AS updated_at,
        CASE WHEN u.fact_type = 'observation' THEN {column("proof_count", "int")} END AS reinforced,
        NULLIF({column("tags", "text[]")}::text[], '{{}}') AS "extra.tags",
        {column("consolidation_failed_at")} AS "extra.consolidation_failed_at\""""


def _observation_history(schema: Schema) -> Iterator[Entry]:
    """A row holds the text before the change. The text after it is in the next row, or is the current one."""
    if history := schema.table("observation_history", "id observation_id bank_id content changed_at"):
        sources = schema.column("memory_units", "u", "source_memory_ids", "uuid[]")
        yield Entry(
            kind="audit",
            sql=f"""SELECT {schema.unique("('observation-history:' || h.id)")} AS id, {schema.scope("h")},
                    h.observation_id AS memory, 'update' AS action, h.content ->> 'previous_text' AS before,
                    coalesce((SELECT n.content ->> 'previous_text' FROM {history} n
                        WHERE n.observation_id = h.observation_id AND n.id > h.id
                        ORDER BY n.id LIMIT 1), u.text) AS after,
                    (SELECT array_agg(s.id) FROM unnest({sources}) s(id)
                        WHERE jsonb_exists(h.content -> 'new_source_memory_ids', s.id::text)) AS "sources.memory",
                    'consolidation' AS actor, h.changed_at AS at, h.id AS seq
                FROM {history} h JOIN {schema.table("memory_units", "id")} u ON u.id = h.observation_id""",
            complete=False,
            reason=_HISTORY,
        )


def _mental_models(schema: Schema) -> Iterator[Entry]:
    models = schema.table("mental_models", "id bank_id name content created_at")
    if not models:
        return

    def column(name: str, sql_type: str) -> str:
        return schema.column("mental_models", "m", name, sql_type)

    key, based_on = schema.mental_model("m.bank_id", "m.id"), f"{column('reflect_response', 'jsonb')} -> 'based_on'"
    cited = f"""SELECT array_agg(CASE WHEN g.key IN ('mental-models', 'mental_models')
            THEN {schema.mental_model("m.bank_id", "(s.item ->> 'id')")} ELSE s.item ->> 'id' END
            ORDER BY g.key DESC, s.place)
        FROM jsonb_each(CASE WHEN jsonb_typeof({based_on}) = 'object' THEN {based_on} END) g,
            {items("g.value")} s(item, place)
        WHERE g.key <> 'directives'"""
    yield Entry(
        kind="memory",
        sql=f"""SELECT {key} AS id, m.id::text AS native_id, {schema.scope("m")}, btrim(m.content, E' \\n') AS text,
                'mental model' AS layer, ({cited}) AS "sources.memory", m.created_at AS at,
                {column("last_refreshed_at", "timestamptz")} AS updated_at, true AS searchable,
                m.name AS "extra.name", {column("source_query", "text")} AS "extra.source_query"
            FROM {models} m WHERE m.content <> ''""",
    )
    if history := schema.table("mental_model_history", "id mental_model_id bank_id content changed_at"):
        before = "NULLIF(btrim(h.content ->> 'previous_content', E' \\n'), '')"
        yield Entry(
            kind="audit",
            sql=f"""SELECT {schema.unique("('mental-model-history:' || h.id)")} AS id, {schema.scope("h")},
                    {key} AS memory, CASE WHEN {before} IS NULL THEN 'add' ELSE 'update' END AS action,
                    {before} AS before, btrim(coalesce((SELECT n.content ->> 'previous_content' FROM {history} n
                        WHERE n.bank_id = h.bank_id AND n.mental_model_id = h.mental_model_id AND n.id > h.id
                        ORDER BY n.id LIMIT 1), m.content), E' \\n') AS after,
                    'refresh' AS actor, h.changed_at AS at, h.id AS seq
                FROM {history} h JOIN {models} m ON m.bank_id = h.bank_id AND m.id = h.mental_model_id
                WHERE m.content <> '' AND h.content ->> 'previous_content' IS NOT NULL""",
            complete=False,
            reason=_HISTORY,
        )


def _directives(schema: Schema) -> Iterator[Entry]:
    """A directive is written as it stands, and extracted from nothing: its source is the call that set it."""
    if directives := schema.table("directives", "id bank_id name content is_active created_at updated_at"):
        common = f"{schema.scope('d')}, d.content AS text, d.created_at AS at"
        yield Entry(
            kind="message",
            sql=f"""SELECT 'directive:' || d.id AS id, {common}, 'system' AS role, 'directives API' AS channel
                FROM {directives} d""",
        )
        yield Entry(
            kind="memory",
            sql=f"""SELECT d.id, {common}, 'rule' AS layer, 'directive:' || d.id AS "sources.message",
                    NULLIF(d.updated_at, d.created_at) AS updated_at, d.is_active AS live, true AS searchable,
                    d.name AS "extra.name"
                FROM {directives} d""",
        )
