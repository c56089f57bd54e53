"""Taking a snapshot of open stores."""

from pathlib import Path

from whymem._engine.evidence.indexed_records import index_owner, index_tables
from whymem._export.records import export_items
from whymem._files.output import new_file
from whymem._model.records import Scope
from whymem._stores.reader import Reader
from whymem._stores.writers import Written, snapshot_writer


def take_snapshot(reader: Reader, target: Path, *, scope: Scope | None = None, force: bool = False) -> Written:
    """Copy the stores, or one scope of them, into `target`, which appears whole or not at all."""
    search = next((adapter.search for adapter in reader.adapters if adapter.search), None)
    adviser = reader.recall_adviser
    with new_file(target, force=force, stores=reader.paths) as scratch, reader.session():
        return snapshot_writer().write_snapshot(
            scratch,
            export_items(reader, scope),
            search=search,
            recall_advice=adviser.recall_advice if adviser else None,
            suggests_saved_recall=adviser is None or adviser.suggests_saved_recall,
            index=(index_owner, index_tables),
        )
