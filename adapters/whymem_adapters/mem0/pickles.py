"""Reading a pickle without running it. No name in the data is ever imported or called."""

import datetime
import io
import pickle
import re
import uuid
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar, Self

from whymem.adapter import RecordError

# Shared references let a few bytes describe a structure of any size.
_MOST_VALUES = 1_000_000

# The opcodes of protocols 2 to 5 whose argument is a length or a memo index, and that argument's size.
_CLAIM_BYTES = {
    bytes([opcode]): width
    for width, opcodes in ((1, b"\x8c\x8aCU"), (4, b"XBT\x8br"), (8, b"\x8d\x8e\x96\x95"))
    for opcode in opcodes
}
_SHORT_TEXTS = b"|".join(rb"\x%02x.{%d}" % (length, length) for length in range(48))
# Passes over short texts and the opcodes with no argument or a fixed one, so that most points take a few steps.
_NEXT_CLAIM = re.compile(
    rb"(?s)(?:(?:G........)++|[\x94(\])}012NRabdelostu\x81\x85-\x89\x8f-\x93]|\x8c(?:%s)"
    rb"|[hqK\x80].|M..|[jJ].{4}|c[^\n]*\n[^\n]*\n)*+([.%s])" % (_SHORT_TEXTS, b"".join(_CLAIM_BYTES))
)


class Inert:
    """Stands in for every class or function that a pickle names, and only keeps what it is handed."""

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **_: Any) -> Self:
        made = super().__new__(cls)
        made.arguments = arguments
        made.items = {}
        return made

    items: dict[Any, Any]

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value

    def append(self, value: Any) -> None:
        self.items[len(self.items)] = value


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> type[Inert]:
        return _stand_in(f"{module}.{name}")


def load(data: object) -> Any:
    """Built-in data, with an `Inert` in place of every other object. Raises RecordError."""
    if not isinstance(data, bytes):
        raise RecordError("it is not a pickle")
    try:
        _check_claims(data)
        # With one buffer, the unpickler cannot skip bytes at a frame's end, so it reads what was checked.
        return _Unpickler(io.BufferedReader(io.BytesIO(data), len(data) + 1)).load()
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise RecordError(f"it is not a readable pickle ({type(error).__name__})") from None


def fields(value: Any) -> dict[Any, Any]:
    """The fields of a pickled dictionary, plain object or pydantic model."""
    state = value.state if isinstance(value, Inert) else value
    inner = state.get("__dict__", state) if isinstance(state, dict) else None
    return inner if isinstance(inner, dict) else {}


def as_data(value: Any) -> Any:
    """A loaded value as dictionaries, lists and scalars. An object that is no such thing becomes its type's name."""
    try:
        return _converted(value, iter(range(_MOST_VALUES)))
    except RecursionError:
        raise RecordError("its payload is too large or too deeply nested") from None


def _converted(item: Any, budget: Iterator[int]) -> Any:
    if next(budget, None) is None:
        raise RecordError("its payload is too large or too deeply nested")
    if type(item) is str:
        return item
    if isinstance(item, dict):
        return {str(_converted(key, budget)): _converted(part, budget) for key, part in item.items()}
    if isinstance(item, list | tuple):
        return [_converted(part, budget) for part in item]
    if isinstance(item, set | frozenset):
        return sorted((_converted(part, budget) for part in item), key=str)
    if isinstance(item, Inert):
        return _converted(item.items, budget) if item.items else _scalar(item)
    return item if item is None or isinstance(item, str | int | float | bytes) else f"<{type(item).__name__}>"


def _check_claims(data: bytes) -> None:
    """The unpickler allocates whatever a length or a memo index claims, so one bad byte could cost gigabytes."""
    at = 0
    while (step := _NEXT_CLAIM.match(data, at)) is not None:
        opcode, at = step[1], step.end()
        if opcode == pickle.STOP:
            return
        width = _CLAIM_BYTES[opcode]
        claimed = int.from_bytes(data[at : at + width], "little")
        if claimed > len(data):
            break
        at += width if opcode in (pickle.LONG_BINPUT, pickle.FRAME) else width + claimed
    raise pickle.UnpicklingError


@lru_cache(maxsize=256)
def _stand_in(name: str) -> type[Inert]:
    return type("Inert", (Inert,), {"name": name})


def _scalar(held: Inert) -> object:
    """The values that callers put in metadata, rebuilt from checked arguments."""
    try:
        match held.name, held.arguments:
            case "datetime.date", (bytes(packed),):
                return datetime.date(int.from_bytes(packed[:2]), *packed[2:4]).isoformat()
            case "datetime.time", (bytes(packed), *_):
                return _time(packed, None).isoformat()
            case "datetime.datetime", (bytes(packed), *zone):
                day = datetime.date(int.from_bytes(packed[:2]), packed[2] & 127, packed[3])
                return datetime.datetime.combine(day, _time(packed[4:], _zone(zone))).isoformat()
            case "uuid.UUID", ():
                return str(uuid.UUID(int=fields(held)["int"]))
            case _, (str() | int() | float() as value,) if held.state is None:
                # A Decimal, a path, a member of an enumeration.
                return value
    except (ValueError, TypeError, LookupError, OverflowError):
        pass
    return f"<{held.name}>"


def _time(packed: bytes, zone: datetime.tzinfo | None) -> datetime.time:
    return datetime.time(packed[0] & 127, packed[1], packed[2], int.from_bytes(packed[3:6]), zone)


def _zone(arguments: list[Any]) -> datetime.tzinfo | None:
    match arguments:
        case []:
            return None
        case [Inert(name="datetime.timezone", arguments=(Inert(arguments=(int(days), int(seconds), _)), *_))]:
            return datetime.timezone(datetime.timedelta(days, seconds))
    raise ValueError("the offset is not in the pickle")
