"""whymem's own format: one record to a line."""

from whymem.adapter import Adapter, Location


def detect(location: Location) -> Adapter | None:
    if location.file is None or location.is_sqlite:
        return None
    first = location.first_json
    if location.head.strip() and not (isinstance(first, dict) and "kind" in first):
        return None
    from whymem_adapters.native.reader import NativeAdapter

    return NativeAdapter(location.file)
