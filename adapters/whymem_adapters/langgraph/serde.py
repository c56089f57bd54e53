"""LangGraph's serialised values as plain data. A class that the bytes name is never imported or called."""

import json
from typing import Any

import msgspec

_DELTA_SNAPSHOT = 7
_TRANSCRIPT_POINTER = 8
_CONSTRUCTORS = range(6)


class Unreadable(Exception):
    """A stored value cannot be decoded. The message finishes the sentence "these values ..."."""


def decode(kind: str | None, data: Any) -> Any:
    """The plain data in one value, given its `type` column."""
    if not isinstance(data, bytes | memoryview | str):
        return data
    raw = data.encode() if isinstance(data, str) else bytes(data)
    if kind in ("null", "empty", "bytes", "bytearray"):
        return None
    if kind == "pickle" or (kind is None and raw.startswith(b"\x80")):
        raise Unreadable("are pickled, and whymem never unpickles them")
    if kind and "+" in kind:
        raise Unreadable("are encrypted")
    try:
        if kind == "msgpack":
            return _MSGPACK.decode(raw)
        if kind in (None, "json"):
            return json.loads(raw, object_hook=_constructor)
    except (ValueError, TypeError, LookupError, RecursionError, msgspec.MsgspecError):
        raise Unreadable("are damaged") from None
    raise Unreadable(f"use the serialisation {kind!r:.40}, which this release of whymem does not know")


def _extension(code: int, data: memoryview) -> Any:
    if code in _CONSTRUCTORS:
        # (module, class, arguments, and perhaps a method)
        return _MSGPACK.decode(data)[2]
    if code == _DELTA_SNAPSHOT:
        return _MSGPACK.decode(data)
    if code == _TRANSCRIPT_POINTER:
        raise Unreadable("point to transcripts that are kept elsewhere")
    return None


def _constructor(value: dict[str, Any]) -> Any:
    if "lc" not in value or value.get("type") != "constructor":
        return value
    arguments = value.get("kwargs")
    if not arguments:
        return value.get("args")
    # The earliest releases name a message's kind only through its class.
    return {"type": value["id"][-1].removesuffix("Message").lower(), **arguments}


_MSGPACK: "msgspec.msgpack.Decoder[Any]" = msgspec.msgpack.Decoder(ext_hook=_extension)
