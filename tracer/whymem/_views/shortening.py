"""A trace, or the content of a page, with its ids as people read them."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from whymem._model.records import Memory, Record
from whymem._model.short_ids import ShortIds, short_id
from whymem._views.describe import STAND_INS

Shown = TypeVar("Shown")
# Stored words, and whatever is to be run or looked up as it stands.
_KEPT_WHOLE = frozenset(
    {"request", "repair", "repairs", "judge", "question", "scope", "strangers", "stores", "words", "missing", "text"}
    | {"commands", "command", "options", "row", "facts", "diagram"}
)
_SENTENCES = frozenset({"summary", "fix", "notes", "ask", "if_yes", "if_no", "evidence", "reason"})
_STAND_IN = re.compile(
    rf'(?<!\w)"[^"\n]*"|(?<![\w`/=-])(?<!\b[Aa] )(?<!\b[Tt]he )(?<!or )(?:{"|".join(STAND_INS)})(?![\w/-]|\.\w| text)'
)


def shortened(value: Shown, ids: Iterable[str]) -> Shown:
    """A copy in which these ids are short, and words stand for what is in no store and so has no id to type."""
    keys = set(ids)
    short, stand_ins = ShortIds(keys), keys & STAND_INS.keys()
    if not stand_ins and all(short_id(key) == key for key in keys):
        return value

    def in_words(found: re.Match[str]) -> str:
        if found[0] not in stand_ins:
            return found[0]
        return f"{'the' if found.start() else 'The'} {STAND_INS[found[0]]}"

    def walk(item: Any, field: str = "") -> Any:
        if field in _KEPT_WHOLE:
            return item
        if type(item) is str:
            text = short.within(short.of(item))
            return _STAND_IN.sub(in_words, text) if field in _SENTENCES else text
        if isinstance(item, Memory) and item.superseded_by:
            item = replace(item, superseded_by=short.of(item.superseded_by))
        if isinstance(item, Record):
            return replace(item, id=short.of(item.id))
        if isinstance(item, Struct):
            return replace(item, **{name: walk(getattr(item, name), name) for name in item.__struct_fields__})
        if type(item) is dict:
            return {short.of(key): walk(inner, field or key) for key, inner in item.items()}
        return type(item)(walk(inner, field) for inner in item) if type(item) in (list, tuple) else item

    return cast(Shown, walk(value))
