"""Records to and from plain data. Every spelling that whymem accepts for a field is settled here."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from typing import Any

from msgspec import Struct

from whymem._model.chat import ROLE_NAMES
from whymem._model.errors import RecordError
from whymem._model.records import KINDS, Hit, Record, Scope
from whymem._model.scopes import parse_scope
from whymem._model.times import format_time, parse_time

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)


def parse_record(data: Mapping[str, Any]) -> Record:
    """Validate plain data as a record. Unknown keys are kept under `extra`; null means absent.

    Raises RecordError, which names the field and what is wrong with it.
    """
    kind = data.get("kind")
    model = (KINDS.get(kind) or KINDS.get(kind.strip().lower())) if isinstance(kind, str) else None
    if model is None:
        problem = "it has no `kind`" if kind is None else f"{kind!r:.40} is not a kind of record"
        raise RecordError(f"{problem} (the kinds are {', '.join(KINDS)})")
    try:
        fields = _parse_fields(data, PARSERS_BY_KIND[model.kind])
    except RecursionError:
        raise RecordError("it is nested too deeply") from None
    for name in _REQUIRED.get(model.kind, ("id",)):
        if fields.get(name) is None:
            raise RecordError(f"the {model.kind} has no `{name}`")
    return model(**fields)


def record_to_dict(record: Record, *, embedding: bool = True) -> dict[str, Any]:
    """The native form of a record: strict JSON data that `parse_record` reads back unchanged."""
    data: dict[str, Any] = {"kind": record.kind}
    for name in _FIELD_ORDER[record.kind]:
        value = getattr(record, name)
        if value is not None and (embedding or name != "embedding"):
            data[name] = value if type(value) is str else plain(value)
    return data


def plain_fields(item: Struct) -> dict[str, Any]:
    return {name: plain(getattr(item, name)) for name in item.__struct_fields__}


def plain(value: object) -> Any:
    """Any value as strict JSON data. Numbers that JSON lacks become "nan", "inf" and "-inf"."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, datetime):
        return format_time(parse_time(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, Hit):
        fields = {name: getattr(value, name) for name in Hit.__struct_fields__}
        return {name: plain(item) for name, item in fields.items() if item is not None and item is not True}
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode("utf-8", "backslashreplace")
    return value.isoformat() if isinstance(value, date) else str(value)


def _parse_fields(data: Mapping[str, Any], parsers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for name, value in data.items():
        parser = parsers.get(name)
        if type(value) is str:
            if parser is _text or (parser is _id and value):
                fields[name] = value
                continue
            if not value and parser is not None:
                continue
        # Data frames write NaN for an empty cell.
        elif value is None or (type(value) is float and value != value):
            continue
        if parser is None:
            if name != "kind":
                unknown[str(name)] = plain(value)
        else:
            try:
                fields[name] = parser(value)
            except (ValueError, TypeError, OverflowError) as error:
                raise RecordError(f"bad `{name}`: {error}") from None
    if unknown:
        fields["extra"] = {**fields.get("extra", {}), **unknown}
    return fields


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(plain(value), ensure_ascii=False)
    return str(plain(value))


def _id(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool | Mapping | list | tuple):
        raise ValueError(f"{value!r:.60} is not an id")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(plain(value))


def _word(value: Any) -> str:
    return _id(value).strip().lower()


def _role(value: Any) -> str:
    role = _word(value)
    return ROLE_NAMES.get(role, role)


def _layer(value: Any) -> str:
    return "rule" if _word(value) == "rule" else _id(value)


def _time(value: Any) -> datetime | None:
    # PostgreSQL writes "never" as infinity, and Go writes an unset time as the year 1.
    if value in ("infinity", "-infinity"):
        return None
    moment = parse_time(value)
    return moment if moment.year > 1 else None


def _scope(value: Any) -> Scope:
    if type(value) is dict and len(value) == 1 and type(value.get("user")) is str:
        return value.copy()
    if isinstance(value, str) and value.startswith(('{"', "{}")):
        value = json.loads(value)
    return parse_scope(value)


def _items(value: Any) -> Iterable[Any]:
    if type(value) is list:
        return value
    if isinstance(value, str) and value.lstrip().startswith("["):
        value = json.loads(value)
    return value if isinstance(value, list | tuple) else (value,)


def _ids(value: Any) -> tuple[str, ...]:
    return tuple([item if type(item) is str else _id(item) for item in _items(value) if item not in (None, "")])


def _number(value: Any) -> float:
    if isinstance(value, bool):
        raise ValueError(f"{value!r} is not a number")
    try:
        return float(value)
    except (ValueError, TypeError):
        raise ValueError(f"{value!r:.60} is not a number") from None


def _measure(value: Any) -> float | None:
    if isinstance(value, str) and value.strip().lower() in ("n/a", "null", "none"):
        return None
    number = _number(value)
    return None if math.isnan(number) else number


def _count(value: Any) -> int | float | None:
    if type(value) is int:
        return value
    # A 64-bit sequence number would lose its last digits as a float.
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    number = _measure(value)
    return int(number) if number is not None and number.is_integer() else number


def _whole(value: Any) -> int | None:
    count = _count(value)
    if isinstance(count, float):
        raise ValueError(f"{value!r:.60} is not a whole number")
    return count


def _flag(value: Any) -> bool:
    flag = _TRUTH.get(str(value).strip().lower().removesuffix(".0"))
    if flag is None:
        raise ValueError(f"{value!r:.60} is neither true nor false")
    return flag


def _vector(value: Any) -> tuple[float, ...]:
    items = _items(value)
    try:
        return tuple(map(float, items))
    except TypeError:
        # JavaScript writes NaN as null.
        return tuple(math.nan if item is None else _number(item) for item in items)


def _origin(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        return {"store": _text(value)}
    return {str(key): _text(item) for key, item in value.items() if item is not None}


def _extra(value: Any) -> dict[str, Any]:
    return dict(plain(value)) if isinstance(value, Mapping) else {"extra": plain(value)}


def _hits(value: Any) -> tuple[Hit, ...]:
    return tuple([_hit(item) for item in _items(value) if item is not None])


def _hit(value: Any) -> Hit:
    if isinstance(value, Hit):
        return value
    if not isinstance(value, dict | Mapping):
        return Hit(memory=_id(value))
    try:
        return Hit(**_parse_fields(value, HIT_PARSERS))
    except RecordError as error:
        raise ValueError(str(error)) from None


def _all(parser: Callable[[Any], Any], names: str) -> dict[str, Callable[[Any], Any]]:
    return dict.fromkeys(names.split(), parser)


_PARSERS = {
    **_all(_id, "id native_id thread memory job superseded_by author channel actor status"),
    **_all(_text, "text before after name error query question reason load_rule"),
    **_all(_word, "action score_kind of"),
    **_all(_ids, "sources likely_sources entities inputs outputs recalls aliases"),
    **_all(_time, "at updated_at valid_at expires_at retired_at embedded_at settled_at since"),
    **_all(_measure, "confidence cutoff top_score"),
    **_all(_count, "seq reinforced"),
    **_all(_whole, "top_k candidates returned"),
    **_all(_flag, "live searchable complete recorded needs_store replayed loaded inferred"),
    "role": _role,
    "layer": _layer,
    "scope": _scope,
    "origin": _origin,
    "extra": _extra,
    "for_request": _extra,
    "embedding": _vector,
    "hits": _hits,
}
HIT_PARSERS = {"memory": _id, "score": _measure, "text": _text, "returned": _flag, "extra": _extra}
PARSERS_BY_KIND = {kind: {name: _PARSERS[name] for name in model.__struct_fields__} for kind, model in KINDS.items()}
PARSERS_BY_KIND["job"]["status"] = _word
_REQUIRED = {
    "message": ("id", "text"),
    "memory": ("id", "text"),
    "answer": ("id", "text"),
    "coverage": ("id", "of"),
}
_LAST = ("origin", "extra", "embedding")
_FIELD_ORDER = {kind: sorted(model.__struct_fields__, key=_LAST.__contains__) for kind, model in KINDS.items()}
