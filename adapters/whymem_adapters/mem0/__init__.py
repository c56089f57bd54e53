"""Mem0: its history file, and its vectors in local Qdrant, Chroma, FAISS, SQLite, PostgreSQL, MySQL or Redis."""

from pathlib import Path

from whymem.adapter import Adapter, Location

_HISTORY_COLUMNS = {"id", "memory_id", "old_memory", "new_memory", "event"}
_TYPESCRIPT_HISTORY_COLUMNS = {"id", "memory_id", "previous_value", "new_value", "action"}
# PostgreSQL, MySQL and MariaDB.
_KEY_AND_PAYLOAD_TYPES = {("uuid", "jsonb"), ("varchar", "json"), ("varchar", "longtext")}
_CHROMA_TABLES = {"collections", "segments", "embeddings", "embedding_metadata"}


def detect(location: Location) -> Adapter | None:
    if location.scheme in ("redis", "rediss", "unix"):
        from whymem_adapters.mem0.redis import open_redis

        return open_redis(location)
    if location.path is None:
        return _on_sql_server(location)
    if (
        location.tables.get("history", frozenset()) >= _HISTORY_COLUMNS
        or location.tables.get("memory_history", frozenset()) >= _TYPESCRIPT_HISTORY_COLUMNS
    ):
        from whymem_adapters.mem0.adapter import Mem0Adapter
        from whymem_adapters.mem0.history import HistoryFile

        return Mem0Adapter(histories=[HistoryFile(location.path, location.tables)])
    if location.tables.keys() >= _CHROMA_TABLES:
        from whymem_adapters.mem0.adapter import adapter_for
        from whymem_adapters.mem0.chroma import chroma_collections

        return adapter_for(chroma_collections(location.path, location.tables))
    if files := _qdrant_files(location.path, location):
        from whymem_adapters.mem0.adapter import adapter_for
        from whymem_adapters.mem0.qdrant import QdrantCollection

        return adapter_for([QdrantCollection(file) for file in files])
    if location.tables.get("vectors") == frozenset({"id", "vector", "payload"}):
        from whymem_adapters.mem0.adapter import adapter_for
        from whymem_adapters.mem0.vector_file import VectorFile

        return adapter_for([VectorFile(file) for file in _with_entities(location.path)])
    if location.path.suffix in (".faiss", ".json", ".pkl") and _faiss_payloads(location.path.with_suffix(".faiss")):
        from whymem_adapters.mem0.adapter import adapter_for
        from whymem_adapters.mem0.faiss import FaissCollection

        indexes = _with_entities(location.path.with_suffix(".faiss"))
        return adapter_for([FaissCollection(index, saved) for index in indexes if (saved := _faiss_payloads(index))])
    return None


def _with_entities(path: Path) -> list[Path]:
    """The file of a collection and that of its entities, given either."""
    name = path.stem.removesuffix("_entities") or path.stem
    return [file for file in (path.with_stem(name), path.with_stem(f"{name}_entities")) if file.is_file()]


def _faiss_payloads(index: Path) -> Path | None:
    """Mem0's file beside a FAISS index. LangChain keeps an `index.pkl` of another shape there."""
    saved = next((file for file in map(index.with_suffix, (".json", ".pkl")) if file.is_file()), None)
    if saved is None or not index.is_file():
        return None
    try:
        with saved.open("rb") as file:
            head = file.read(4096)
    except OSError:
        return saved
    return (
        saved
        if (b'"docstore"' if saved.suffix == ".json" else b"created_at") in head and b"langchain_" not in head
        else None
    )


def _on_sql_server(location: Location) -> Adapter | None:
    from whymem.adapter.sql import database, tables

    found = {
        name: table
        for name, table in tables(location, mysql=True).items()
        if (table.has("vector") and (table.columns.get("id"), table.columns.get("payload")) in _KEY_AND_PAYLOAD_TYPES)
        or (table.schema == "vecs" and table.has("id", "vec", "metadata"))
    }
    if not found:
        return None
    from whymem_adapters.mem0.adapter import adapter_for
    from whymem_adapters.mem0.sql_table import SqlCollection

    return adapter_for(
        [SqlCollection(database(location), name, table) for name, table in found.items() if not table.view]
    )


def _qdrant_files(path: Path, location: Location) -> list[Path]:
    """The storage files of a whole Qdrant folder, or those of the one collection that was named."""
    if location.tables.get("points") == frozenset({"id", "point"}):
        folder = path.resolve().parent
        entities = folder.with_name(f"{folder.name}_entities") / path.name
        return [path, entities] if entities.is_file() else [path]
    root = path.parent if path.name == "meta.json" else path
    try:
        return sorted(root.glob("collection/*/storage.sqlite")) if (root / "meta.json").is_file() else []
    except OSError:
        return []
