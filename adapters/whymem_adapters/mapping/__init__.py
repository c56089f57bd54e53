"""Mapping files: a team's own SQL tables, described in TOML."""

import re

from whymem.adapter import Adapter, Location

_ENTRY = re.compile(r"^[ \t]*\[\[[ \t]*(?:memory|message|audit|job|recall|hit|answer|entity)[ \t]*\]\]", re.M)
_URL = re.compile(r"^[ \t]*url(?:_env)?[ \t]*=", re.M)
_SQL = re.compile(r"\bsql[ \t]*=")


def detect(location: Location) -> Adapter | None:
    if location.file is None or location.is_sqlite:
        return None
    # Any two signs will do, so that a mapping with one of them misspelt gets an error about that.
    signs = [location.file.suffix.lower() == ".toml", *(bool(s.search(location.head)) for s in (_URL, _SQL))]
    if not (all(signs[1:]) or (_ENTRY.search(location.head) and any(signs))):
        return None
    if not re.match(r"(?:\s*#.*\n)*\s*(?:\[|[\w\"]+\s*=)", location.head):
        return None
    from whymem_adapters.mapping.adapter import MappingAdapter
    from whymem_adapters.mapping.file import read_mapping

    return MappingAdapter(*read_mapping(location.file), file=location.file)
