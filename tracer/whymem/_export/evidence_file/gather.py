"""The sets of records to try as an evidence file, smallest first."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.slices import Slices
from whymem._export.tenant import ownership
from whymem._model.records import Memory, Message, Record, pointers
from whymem._model.trace import Trace
from whymem.adapter._contract import Selection

_PEERS = 12


def candidate_sets(slices: Slices, trace: Trace) -> Iterator[list[Record]]:
    """Ever more of the asker's records. Of anyone else's: those that a finding cites, and then those on a hop too."""
    identity = slices.source.identity(trace.scope or {}, trace.scope or {})
    cited = {key for finding in (trace.verdict, *trace.findings) for key in finding.records}
    cited |= {trace.artifact.id, *trace.roles.values(), *(fact.strip() for fact in trace.request.expected)}
    on_hops = cited | {key for hop in trace.hops for key in (hop.from_, hop.to)}
    for records in _ever_wider(slices, trace):
        by_id = {record.id: record for record in records}
        own = ownership(by_id, identity).own if trace.scope else set(by_id)
        # A rule that every tenant shares has no owner, and the verdict may rest on its being there.
        shared = {key for key in trace.records if key in by_id and not by_id[key].scope}
        for kept in dict.fromkeys(
            frozenset(own | (by_id.keys() & more)) for more in (cited, on_hops, on_hops | shared)
        ):
            yield [record for record in records if record.id in kept]


def _ever_wider(slices: Slices, trace: Trace) -> Iterator[list[Record]]:
    """What the trace shows; then the threads and rows around that; then the asker's whole slice.

    Each set is as the stores hold it, and brings all that it points to, so that no cut looks like a dangling id.
    """
    source, asker = slices.source, trace.scope or {}
    cache = RecordCache(source, ())
    cache.prefetch([*trace.records, *(fact.strip()[:512].replace("\0", "") for fact in trace.request.expected)])
    cache.add(source.identity(asker, asker).alias_entities)
    yield _with_referenced(cache, trace)

    shown = list(cache.by_id.values())
    threads = frozenset(message.thread for message in shown if isinstance(message, Message) and message.thread)
    if threads:
        cache.add(source.read(Selection(threads=threads)))
    if shown:
        cache.add(source.read(Selection(kinds=frozenset({"job", "audit", "memory"}), citing=frozenset(cache.by_id))))
    evidence = slices.evidence(asker, asker)
    # Whether a vector is missing or malformed shows only beside those of other memories of its layer.
    if isinstance(culprit := trace.records.get(trace.verdict.culprit or ""), Memory):
        cache.prefetch([memory.id for memory in evidence.memories if memory.layer == culprit.layer][:_PEERS])
    yield _with_referenced(cache, trace)

    owners = {str(record.scope): record.scope for record in trace.records.values() if record.scope}
    for owner in [asker, *(owners.values() if trace.verdict.cause == "ambiguous" else ())]:
        whole = slices.evidence(owner, owner)
        # A message that two stores hold would count twice once they are one file.
        cache.add(record for record in list(whole.cache.by_id.values()) if not isinstance(record, Message))
        cache.add(whole.messages)
    yield _with_referenced(cache, trace)


def _with_referenced(cache: RecordCache, trace: Trace) -> list[Record]:
    asked: set[str] = set()
    while wanted := _referenced_ids(cache.by_id.values()) - asked:
        asked |= wanted
        cache.add(cache.source.read(Selection(ids=frozenset(wanted))))
    memories = [memory for memory in cache.by_id.values() if isinstance(memory, Memory)]
    # A vector gives its text away, masked or not, so vectors go only where a finding rests on them.
    if any(finding.cause == "unsearchable" for finding in trace.findings):
        memories = cache.with_vectors(memories)
    else:
        memories = [replace(memory, embedding=None) for memory in memories]
    return list((dict(cache.by_id) | {memory.id: memory for memory in memories}).values())


def _referenced_ids(records: Collection[Record]) -> set[str]:
    """Every id pointed to, and each memory's own, which brings its audit rows."""
    pointed_to = {key for record in records for key in pointers(record)}
    return pointed_to | {record.id for record in records if isinstance(record, Memory)}
