"""Records to and from the bytes of a block.

A packed block is MessagePack that decodes straight into records. The few records that would not survive that
unchanged go into plain blocks, as native JSON. Neither holds embeddings, and a packed block holds its scope once.
"""

import json
import sys
from array import array
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import Any

import msgspec
from msgspec import Raw, msgpack
from msgspec.structs import force_setattr, replace

from whymem.adapter import KINDS, NAMED_PRECISIONS, Record, Scope, parse_record, record_to_dict

Zones = tuple[tuple[str, str], ...]
"""The time fields whose precision is carried by the name of their zone (see whymem._model.times), and those names."""

_encode = msgpack.Encoder().encode
_envelope = msgpack.Decoder(tuple[Scope | None, dict[int, Zones], Raw]).decode
_items = msgpack.Decoder(list[Raw]).decode


def encode_record(record: Record) -> tuple[bool, bytes, Zones]:
    """Whether the record could be packed, its bytes, and the zones that packing drops."""
    bare = replace(record, scope=None)
    if getattr(bare, "embedding", None) is not None:
        force_setattr(bare, "embedding", None)
    try:
        data = _encode(bare)
        _encode(record.scope)
        if _decoder(record.kind, False)(data) == bare:
            zones: Zones = ()
            for name in _time_fields(record.kind):
                moment = getattr(bare, name)
                if moment is not None and moment.tzinfo is not UTC and moment.tzname() in NAMED_PRECISIONS:
                    zones += ((name, moment.tzname()),)
            return True, data, zones
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError):
        pass
    return False, json.dumps(record_to_dict(record, embedding=False)).encode(), ()


def encode_block(packed: bool, scope: Scope | None, items: Sequence[bytes], zones: dict[int, Zones]) -> bytes:
    if not packed:
        return b"\n".join(items)
    return _encode((scope, zones, [Raw(item) for item in items]))


def decode_block(kind: str, packed: bool, data: bytes, offsets: Sequence[int] | None = None) -> list[Record]:
    """The records of a block, or those at these offsets in it."""
    if offsets is not None:
        return list(map(item_decoder(kind, packed, data), offsets))
    if not packed:
        return [parse_record(json.loads(line)) for line in data.split(b"\n")]
    scope, zones, body = _envelope(data)
    records: list[Record] = _decoder(kind, True)(body)
    for record in records if scope is not None else ():
        force_setattr(record, "scope", scope)
    for offset, fields in zones.items():
        _restore_zones(records[offset], fields)
    return records


def item_decoder(kind: str, packed: bool, data: bytes) -> Callable[[int], Record]:
    """Gives a block's record at an offset, without decoding the others."""
    if not packed:
        lines = data.split(b"\n")
        return lambda offset: parse_record(json.loads(lines[offset]))
    scope, zones, body = _envelope(data)
    items, decode = _items(body), _decoder(kind, False)

    def item(offset: int) -> Record:
        record: Record = decode(items[offset])
        force_setattr(record, "scope", scope)
        if offset in zones:
            _restore_zones(record, zones[offset])
        return record

    return item


def _restore_zones(record: Record, zones: Zones) -> None:
    for name, zone in zones:
        force_setattr(record, name, getattr(record, name).replace(tzinfo=_zone(zone)))


def encode_vector(vector: Sequence[float]) -> bytes:
    """A type code, then the values in little-endian order: in single precision when that loses nothing."""
    values, narrow = array("d", vector), array("f", vector)
    if narrow == values:
        values = narrow
    if sys.byteorder == "big":
        values.byteswap()
    return values.typecode.encode() + values.tobytes()


def decode_vector(data: bytes) -> tuple[float, ...]:
    values = array("f" if data.startswith(b"f") else "d", data[1:])
    if sys.byteorder == "big":
        values.byteswap()
    return tuple(values)


@cache
def _decoder(kind: str, many: bool) -> Any:
    model: Any = KINDS[kind]
    return msgpack.Decoder(list[model] if many else model).decode


@cache
def _time_fields(kind: str) -> tuple[str, ...]:
    return tuple(field.name for field in msgspec.structs.fields(KINDS[kind]) if field.type == datetime | None)


@cache
def _zone(name: str) -> timezone:
    return timezone(timedelta(0), name)
