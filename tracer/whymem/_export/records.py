"""A store's records, or one scope's, in a form that is itself a store."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from whymem._engine.evidence.copies import Copies
from whymem._engine.evidence.source import Limits, Source
from whymem._export.tenant import ownership
from whymem._model.codec import record_to_dict
from whymem._model.plurals import counted
from whymem._model.records import KINDS, Coverage, Gap, Message, Record, Scope, pointers
from whymem._model.scopes import format_scope
from whymem._stores.reader import Reader, merged
from whymem.adapter._contract import Selection


def export_items(reader: Reader, scope: Scope | None = None) -> Iterator[Record | Gap]:
    """Coverage first, then each record once. A scope brings its second identities, and no other tenant's records."""
    with reader.session():
        claims = list(_coverage(reader, scope))
        yield from (replace(claim, id=f"coverage:{number}") for number, claim in enumerate(claims, 1))
        yield from _everything(reader) if scope is None else _one_scope(reader, scope)


def export_rows(
    reader: Reader, scope: Scope | None, on_unread: Callable[[str], None] | None
) -> Iterator[dict[str, Any]]:
    """The records in the native format. What could not be read comes last, as incomplete coverage."""
    claims = reader.coverage().records
    gaps: dict[Gap, None] = {}
    for item in export_items(reader, scope):
        if isinstance(item, Record):
            yield record_to_dict(item)
        elif item not in gaps:
            gaps[item] = None
            if on_unread:
                on_unread(item.reason)
    yield from map(record_to_dict, _gaps_as_coverage(list(gaps), claims, scope))


def _coverage(reader: Reader, scope: Scope | None) -> Iterator[Coverage]:
    claims = reader.coverage().records
    if scope is not None:
        claims = [replace(claim, for_request=None) for claim in claims]
    for claim in claims:
        if scope is None or claim.recorded is False:
            yield claim
        elif not claim.scope:
            yield replace(claim, scope=scope)
            yield _limited(claim, f"only {format_scope(scope)} was exported")
        elif all(claim.scope.get(key, value) == value for key, value in scope.items()):
            yield replace(claim, scope=scope | claim.scope)
    # A kind with no coverage record would count as complete if the file repeated any record of it.
    for kind in sorted(KINDS.keys() - {claim.of for claim in claims if not claim.scope} - {"coverage"}):
        if any(claim.of == kind for claim in claims):
            yield Coverage(id="", of=kind, complete=False)


def _everything(reader: Reader) -> Iterator[Record | Gap]:
    everything = Selection(embeddings=True)
    if len(reader.adapters) == 1:
        yield from reader.read(everything)
        return
    # Only hashes are kept, so that two large stores merge in little memory.
    seen: set[int] = set()
    twice: set[int] = set()
    cited: set[int] = set()
    for item in reader.read(Selection()):
        if isinstance(item, Record):
            (twice if hash(item.id) in seen else seen).add(hash(item.id))
            cited.update(map(hash, pointers(item)))
    del seen
    repeated: dict[str, Record] = {}
    copies = Copies()
    for item in reader.read(everything):
        if isinstance(item, Record) and hash(item.id) in twice:
            repeated[item.id] = merged(repeated[item.id], item) if item.id in repeated else item
        elif not (isinstance(item, Message) and copies.is_copy(item) and hash(item.id) not in cited):
            yield item
    yield from repeated.values()


def _one_scope(reader: Reader, scope: Scope) -> Iterator[Record | Gap]:
    source = Source(reader, Limits(max_records=None, timeout=None))
    identity = source.identity(scope, scope)
    found: dict[str, Record] = {entity.id: entity for entity in identity.alias_entities}
    asked: set[str] = set()
    read_threads: set[str] = set()
    selection = Selection(scopes=(*source.scopes_of(identity), None), embeddings=True)
    while selection.narrows:
        fresh = list(source.read(selection))
        for record in fresh:
            found[record.id] = merged(found[record.id], record) if record.id in found else record
        wanted = {key for record in fresh for key in pointers(record)} - found.keys() - asked
        asked |= wanted
        # A turn with no owner belongs to whoever's thread it is in.
        threads = {turn.thread for turn in fresh if isinstance(turn, Message) and turn.thread and not turn.scope}
        selection = Selection(ids=frozenset(wanted), threads=frozenset(threads - read_threads), embeddings=True)
        read_threads |= threads
    owners = ownership(found, identity)
    cited = {pointer for key in owners.own for pointer in pointers(found[key])}
    copies = Copies()
    for key, record in found.items():
        if key not in owners.own:
            continue
        if not (len(reader.adapters) > 1 and isinstance(record, Message) and copies.is_copy(record)) or key in cited:
            yield record
    # As gaps, the rows that are left out never pass for a missing write or a dangling id.
    left_out = {
        "whose owner is not recorded": owners.unknown,
        "of another tenant, which this one's records name": owners.strangers & cited,
    }
    for why, ids in left_out.items():
        for kind, count in sorted(Counter(found[key].kind for key in ids).items()):
            yield Gap(f"the copy for {format_scope(scope)} leaves out {counted(count, f'{kind} record')} {why}", kind)
    yield from source.gaps


def _gaps_as_coverage(gaps: list[Gap], claims: list[Coverage], scope: Scope | None) -> Iterator[Coverage]:
    """What could not be read, as limits on the exported coverage, so that it never passes for a missing write."""
    lost = [gap for gap in gaps if not gap.harmless]
    for number, claim in enumerate(claims, 1):
        gap = next((gap for gap in lost if gap.of in (None, claim.of)), None)
        theirs = any((claim.scope or {}).get(key, value) != value for key, value in (scope or {}).items())
        if gap is not None and claim.recorded is not False and not theirs:
            limited = (scope or {}) | (claim.scope or {}) or None
            yield replace(_limited(claim, gap.reason), id=f"coverage:unread:{number}", scope=limited)


def _limited(claim: Coverage, reason: str) -> Coverage:
    return replace(claim, complete=False, since=None, reason=reason, needs_store=None)
