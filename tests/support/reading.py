"""Everything that some stores yield, for tests of what an adapter translates."""

import contextlib

from whymem._contract import Selection
from whymem._reader import Reader
from whymem._records import Gap


class Reading:
    def __init__(self, *stores) -> None:
        with contextlib.closing(Reader.open(stores)) as reader, reader.session():
            items = list(reader.read(Selection(embeddings=True)))
            self.coverage = reader.coverage()
        self.gaps = [item for item in items if isinstance(item, Gap)]
        self.records = {item.id: item for item in items if not isinstance(item, Gap)}

    def all(self, kind: str, **fields) -> list:
        """The records of a kind that have these values, in the order read."""
        records = (record for record in self.records.values() if record.kind == kind)
        return [record for record in records if all(getattr(record, name) == value for name, value in fields.items())]

    def one(self, kind: str, **fields):
        (record,) = self.all(kind, **fields)
        return record

    def changes(self, memory: str) -> list[tuple]:
        return [(row.action, row.before, row.after) for row in self.all("audit", memory=memory)]
