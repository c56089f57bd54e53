"""A collection on Redis or Valkey: a hash for each point, at `mem0:<collection>:<id>`. No search module is needed."""

import json
import re
import struct
from collections.abc import Collection as Many
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from whymem.adapter import Adapter, Gap, Location, Selection, format_time, time_or_none
from whymem_adapters._redis import CommandError, RedisServer, redis_server
from whymem_adapters.mem0.adapter import adapter_for
from whymem_adapters.mem0.collection import Collection, Point, batches, selected
from whymem_adapters.mem0.payloads import SCOPE_KEYS

_KEY = re.compile(rb"mem0:(.+):[^:]+", re.DOTALL)
_FIELDS = ("memory", "metadata", "hash", "created_at", "updated_at", *SCOPE_KEYS.values())
_BATCH_KEYS = 500


def open_redis(location: Location) -> Adapter | None:
    server = redis_server(location)
    try:
        pages = server.scan("MATCH", "mem0:*", "TYPE", "hash")
        prefixes = {found[1] for page in pages for key in page if (found := _KEY.fullmatch(key))}
    except CommandError:
        # The memory server's adapter says what a user who may not list keys needs.
        return None
    return adapter_for([RedisCollection(server, name.decode(errors="replace")) for name in sorted(prefixes)])


class RedisCollection(Collection):
    backend = "redis"

    def __init__(self, server: RedisServer, name: str) -> None:
        self._server, self._prefix = server, f"mem0:{name}:"
        self.store, self.name, self.hidden = server.label, name, server.partial()

    def points(self, selection: Selection, /) -> Iterator[Point | Gap]:
        by_id = selection.narrows and not (selection.scopes or selection.prefix or selection.words)
        try:
            yield from selected(self._fetch(sorted(selection.ids) if by_id else self._ids()), selection)
        except CommandError as error:
            yield Gap(f"{self.store} stopped listing its keys: {error}", of="memory")

    def vectors(self, ids: Many[str], /) -> Mapping[str, tuple[float, ...]]:
        replies = self._replies(ids, "HGET", "embedding")
        return {key: struct.unpack_from(f"<{len(data) // 4}f", data) for key, data in replies if type(data) is bytes}

    def close(self) -> None:
        self._server.close()

    def _ids(self) -> Iterator[str]:
        seen = set()
        for page in self._server.scan("MATCH", re.sub(r"([\\*?\[\]])", r"\\\1", self._prefix) + "*", "TYPE", "hash"):
            for key in (key.decode(errors="replace").removeprefix(self._prefix) for key in page):
                if ":" not in key and key not in seen:
                    seen.add(key)
                    yield key

    def _fetch(self, ids: Iterable[str]) -> Iterator[Point | Gap]:
        for key, reply in self._replies(ids, "HMGET", *_FIELDS):
            try:
                if isinstance(reply, CommandError):
                    raise reply
                if fields := {name: value.decode() for name, value in zip(_FIELDS, reply, strict=True) if value}:
                    yield Point(key, _payload(key, fields))
            except (CommandError, ValueError, TypeError, RecursionError) as error:
                yield Gap(f"the key {self._prefix}{key} was skipped: {error!s:.120}", of="memory", id=key)

    def _replies(self, ids: Iterable[str], command: str, *fields: str) -> Iterator[tuple[str, Any]]:
        for batch in batches(ids, _BATCH_KEYS):
            replies = self._server.pipeline([(command, self._prefix + key, *fields) for key in batch])
            yield from zip(batch, replies, strict=True)


def _payload(key: str, fields: dict[str, str]) -> dict[str, Any]:
    """The payload that Mem0 took apart. It keeps times as whole seconds, and fills in what an entity lacks."""
    payload = {**json.loads(fields.pop("metadata", "{}")), "data": fields.pop("memory", None), **fields}
    if payload.get("hash") == f"hash_{key}":
        del payload["hash"]
    for name in fields.keys() & {"created_at", "updated_at"}:
        moment = time_or_none(int(fields[name]) or None)
        payload[name] = format_time(moment) if moment else None
    return payload
