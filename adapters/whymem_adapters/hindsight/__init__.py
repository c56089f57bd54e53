"""Hindsight's PostgreSQL tables, as a built-in mapping."""

from whymem.adapter import Adapter, Location
from whymem_adapters import _db


def detect(location: Location) -> Adapter | None:
    if location.scheme not in _db.SCHEMES:
        return None
    tables = _db.tables(location).values()
    schemas = [
        table.schema
        for table in tables
        if table.name == "memory_units" and table.has("id", "bank_id", "text", "fact_type")
    ]
    if not schemas:
        return None
    from whymem_adapters.hindsight.adapter import HindsightAdapter

    return HindsightAdapter(_db.database(location), [[t for t in tables if t.schema == name] for name in schemas])
