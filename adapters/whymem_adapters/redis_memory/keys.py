"""Finding and fetching the memory server's keys, with commands that neither write nor hold up the server."""

import json
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from whymem.adapter import Gap, StoreError
from whymem_adapters._redis import CommandError, RedisServer

WORKING_PREFIX = b"working_memory:"

_DEFAULT_PREFIX = b"memory_idx:"
_INDEX = b"memory_records"
_BATCH_KEYS = 500
_FIELDS = (
    *("id_", "text", "session_id", "user_id", "namespace", "memory_type", "topics", "entities", "extracted_from"),
    *("discrete_memory_extracted", "pinned", "access_count", "created_at", "updated_at", "persisted_at", "event_date"),
)

Fetched = dict[str, Any] | Gap | None
"""What a key holds, why it could not be read, or None if it has gone since it was listed."""


def find_keys(server: RedisServer) -> "Keys | None":
    """The memory server's keys, if this database has any."""
    keys = Keys(server)
    try:
        if _any_key(server, _DEFAULT_PREFIX):
            return keys
        keys.prefix = _configured_prefix(server) or _DEFAULT_PREFIX
        return keys if keys.prefix != _DEFAULT_PREFIX or _any_key(server, WORKING_PREFIX) else None
    except CommandError as error:
        if "graph" in server.address.options or isinstance(server.pipeline([("GRAPH.LIST",)])[0], list):
            return None
        raise StoreError(f"{server.label} refused to list its keys ({error}); allow this user to run SCAN") from None


class Keys:
    def __init__(self, server: RedisServer) -> None:
        self.server = server
        self.prefix = _DEFAULT_PREFIX

    def listed(self, prefix: bytes) -> list[bytes]:
        """Raises CommandError."""
        return sorted({key for page in self.server.scan("MATCH", _pattern(prefix)) for key in page})

    def has_long_term(self) -> bool:
        """Whether long-term memory is kept here at all: the server can be given another vector database."""
        (indexes,) = self.server.pipeline([("FT._LIST",)])
        return (isinstance(indexes, list) and _INDEX in indexes) or _any_key(self.server, self.prefix)

    def long_term(self, keys: Sequence[bytes]) -> Iterator[tuple[bytes, Fetched]]:
        for batch in _batches(keys):
            for key, reply in zip(
                batch, self.server.pipeline([("HMGET", key, *_FIELDS) for key in batch]), strict=True
            ):
                if isinstance(reply, CommandError):
                    yield key, Gap(f"the key {text(key)} could not be read: {reply}", of="memory")
                else:
                    yield key, {name: text(value) for name, value in zip(_FIELDS, reply, strict=True) if value} or None

    def vectors(self, keys: Sequence[bytes]) -> Iterator[tuple[float, ...] | None]:
        for batch in _batches(keys):
            for data in self.server.pipeline([("HGET", key, "vector") for key in batch]):
                yield struct.unpack_from(f"<{len(data) // 4}f", data) if isinstance(data, bytes) else None

    def working(self, keys: Sequence[bytes]) -> Iterator[tuple[bytes, Fetched]]:
        for batch in _batches(keys):
            types = self.server.pipeline([("TYPE", key) for key in batch])
            # Older releases wrote a plain string.
            commands = [
                ("GET" if kind in (b"string", b"none") else "JSON.GET", key)
                for key, kind in zip(batch, types, strict=True)
            ]
            for key, reply in zip(batch, self.server.pipeline(commands), strict=True):
                yield key, _document(key, reply)

    def extracting(self, sessions: Sequence[str]) -> set[str]:
        """The sessions whose messages were marked moments ago, so that their memories may be on the way."""
        replies = self.server.pipeline([("EXISTS", f"extraction_debounce:{session}") for session in sessions])
        return {session for session, reply in zip(sessions, replies, strict=True) if reply == 1}


def text(value: bytes) -> str:
    return value.decode(errors="backslashreplace")


def _document(key: bytes, reply: object) -> Fetched:
    if reply is None:
        return None
    problem = str(reply) if isinstance(reply, CommandError) else "it is not a JSON object with `messages`"
    try:
        document = json.loads(reply) if isinstance(reply, bytes) else None
    except (ValueError, RecursionError):
        document = None
    if isinstance(document, dict) and isinstance(document.get("messages"), list):
        return document
    return Gap(f"the working memory {text(key)} was skipped: {problem}", of="message")


def _configured_prefix(server: RedisServer) -> bytes | None:
    """The prefix is a setting, so look for a hash with the memory server's fields."""
    for page in server.scan("TYPE", "hash"):
        replies = server.pipeline([("HMGET", key, "id_", "memory_hash", "memory_type") for key in page])
        for key, reply in zip(page, replies, strict=True):
            if isinstance(reply, list) and None not in reply and key.endswith(b":" + reply[0]):
                return key.removesuffix(reply[0])
    return None


def _any_key(server: RedisServer, prefix: bytes) -> bool:
    return any(server.scan("MATCH", _pattern(prefix)))


def _pattern(prefix: bytes) -> bytes:
    return re.sub(rb"([\\*?\[\]])", rb"\\\1", prefix) + b"*"


def _batches(keys: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    return (keys[start : start + _BATCH_KEYS] for start in range(0, len(keys), _BATCH_KEYS))
