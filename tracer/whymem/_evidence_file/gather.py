"""Ever wider sets of records around a trace."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from whymem._contract import Selection
from whymem._evidence.pool import Pool
from whymem._evidence.slices import Slices
from whymem._records import Memory, Message, Record, pointers
from whymem._trace import Trace

_PEERS = 12


def widening(slices: Slices, trace: Trace) -> Iterator[list[Record]]:
    """What the trace shows; then the threads and rows around that; then the asker's whole slice.

    Each set is as the stores hold it, and brings all that it points to, so that no cut looks like a dangling id.
    """
    source, asker = slices.source, trace.scope or {}
    pool = Pool(source, ())
    pool.need([*trace.records, *filter(None, [(trace.request.expected or "").strip()[:512].replace("\0", "")])])
    pool.add(source.identity(asker, asker).alias_entities)
    yield _closed(pool, trace)

    shown = list(pool.by_id.values())
    threads = frozenset(each.thread for each in shown if isinstance(each, Message) and each.thread)
    if threads:
        pool.add(source.read(Selection(threads=threads)))
    if shown:
        pool.add(source.read(Selection(kinds=frozenset({"job", "audit", "memory"}), citing=frozenset(pool.by_id))))
    evidence = slices.evidence(asker, asker)
    # Whether a vector is missing or malformed shows only beside those of the memory's like.
    if isinstance(culprit := trace.records.get(trace.verdict.culprit or ""), Memory):
        pool.need([each.id for each in evidence.memories if each.layer == culprit.layer][:_PEERS])
    yield _closed(pool, trace)

    owners = {str(each.scope): each.scope for each in trace.records.values() if each.scope}
    for owner in [asker, *(owners.values() if trace.verdict.cause == "ambiguous" else ())]:
        whole = slices.evidence(owner, owner)
        # A message that two stores hold would count twice once they are one file.
        pool.add(each for each in list(whole.pool.by_id.values()) if not isinstance(each, Message))
        pool.add(whole.messages)
    yield _closed(pool, trace)


def _closed(pool: Pool, trace: Trace) -> list[Record]:
    asked: set[str] = set()
    while wanted := _named(pool.by_id.values()) - asked:
        asked |= wanted
        pool.add(pool.source.read(Selection(ids=frozenset(wanted))))
    memories = [each for each in pool.by_id.values() if isinstance(each, Memory)]
    # A vector gives its text away, masked or not, so vectors go only where a finding rests on them.
    if any(each.cause == "unsearchable" for each in trace.findings):
        memories = pool.with_vectors(memories)
    else:
        memories = [replace(each, embedding=None) for each in memories]
    return list((pool.by_id | {each.id: each for each in memories}).values())


def _named(records: Iterable[Record]) -> set[str]:
    """Every id pointed to, and each memory's own, which brings its audit rows."""
    return {key for each in records for key in (*pointers(each), *[each.id] * isinstance(each, Memory))}
