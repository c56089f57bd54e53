"""Redis agent-memory-server: long-term memories in hashes, and threads in working memory."""

from whymem.adapter import Adapter, Location
from whymem_adapters import _redis


def detect(location: Location) -> Adapter | None:
    if location.scheme not in _redis.SCHEMES or location.scheme in ("falkor", "falkors"):
        return None
    from whymem_adapters.redis_memory.keys import find_keys

    keys = find_keys(_redis.redis_server(location))
    if keys is None:
        return None
    from whymem_adapters.redis_memory.adapter import RedisMemoryAdapter

    return RedisMemoryAdapter(keys)
