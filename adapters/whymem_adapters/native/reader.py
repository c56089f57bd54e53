"""Reading a native file."""

from collections.abc import Iterator
from pathlib import Path

from whymem._loaded import LoadedAdapter
from whymem._records import KINDS
from whymem._textfile import json_values
from whymem.adapter import Coverage, Gap, Record, RecordError, parse_record


class NativeAdapter(LoadedAdapter):
    fallback = True

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.paths = (path,)

    def load(self) -> Iterator[Record | Gap]:
        path = self.paths[0]
        held, declared = set(), set()
        for number, value in json_values(path):
            if isinstance(value, Gap):
                yield value
                continue
            try:
                if not isinstance(value, dict):
                    raise RecordError("it is not a JSON object")
                record = parse_record(value)
            except RecordError as error:
                yield Gap(f"{path.name} line {number} was skipped: {error}")
                continue
            if isinstance(record, Coverage) and not record.scope:
                declared.add(record.of)
            held.add(record.kind)
            yield record
        for kind in KINDS:
            if kind in held - declared - {"coverage"}:
                yield Coverage(id=f"coverage:{kind}", of=kind, complete=True)
