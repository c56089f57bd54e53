"""The vectors that a diagnosis compares, which a store may leave out until asked."""

from heapq import nsmallest

from whymem._engine.walk.case import Case
from whymem._model.records import Memory, time_key

PEERS = 20


def with_peer_vectors(case: Case, memory: Memory) -> list[Memory]:
    """The memory and then some others of its layer, each with its vector."""
    # A store may embed some layers and not others, so only a memory's like show what is usual.
    some = case.evidence.layer_sample(memory, PEERS)
    stored = (other for other in some if other.id != memory.id and other.id in case.cache.by_id)
    alike = [other for other in stored if other.layer == memory.layer]
    peers = sorted(alike, key=lambda memory: memory.embedding is None)[:PEERS]
    # A vector is most often mixed up with one from the same batch.
    batch = nsmallest(PEERS, alike, key=lambda other: (abs(time_key(other)[0] - time_key(memory)[0]), other.id))
    return case.cache.with_vectors([memory, *peers, *batch])


def sharing_its_vector(case: Case, memory: Memory, others: list[Memory]) -> list[Memory]:
    hashed = case.evidence.source.vector_hash
    return [other for other in others if memory.embedding and hashed(other) == hashed(memory)]


def vectors_of(case: Case, ids: list[str]) -> dict[str, tuple[float, ...]]:
    return case.evidence.source.vectors(ids)
