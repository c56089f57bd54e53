"""Changes to the search, and what a logged recall would have returned with them."""

from collections.abc import Callable, Collection

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.diagnose.retrieval_miss import admitting_cutoff, best_score
from whymem._engine.evidence.identity import Relation
from whymem._engine.walk.case import Case
from whymem._engine.walk.hits import Served, fails_cutoff, served_by
from whymem._model.records import Memory, Recall, Scope
from whymem._model.repair import Step
from whymem._model.scopes import format_scope
from whymem._model.trace import Finding


class SearchChange(Struct, frozen=True, kw_only=True):
    top_k: int | None = None
    cutoff: float | None = None
    scope: Scope | None = None
    reverse: bool = False
    excluded: frozenset[str] = frozenset()
    """The hits that a new filter leaves out."""
    unknown: frozenset[str] = frozenset()
    """The causes whose end only a fresh search can show, as the log does not rank the right memory."""


def search_change(
    case: Case, found: Finding, change: SearchChange, is_retired: Callable[[str], bool]
) -> tuple[SearchChange, Step] | None:
    """The change so far with this finding's added, and its step."""
    culprit = found.cited[0] if found.culprit else None
    recall = next((record for record in found.cited if isinstance(record, Recall)), None)
    hit = next((hit for hit in served_by(case) if hit.memory and hit.memory.id == found.culprit), None)
    if isinstance(culprit, Memory) and (note := _filter(case, found, culprit)):
        unknown = change.unknown if hit else change.unknown | {found.cause}
        return replace(change, excluded=change.excluded | {culprit.id}, unknown=unknown), _step(note)
    if recall is None or found.class_ != "retrieval_miss" or found.cause in ("unsearchable", "not_loaded"):
        return None
    if found.cause == "inverted_scores":
        return replace(change, reverse=True), _step("Rank the smallest distance first.", "high to low", "low to high")
    if hit is None or hit.hit.returned or found.cause == "not_returned":
        change = replace(change, unknown=change.unknown | {found.cause})
    if found.cause == "not_returned":
        return change, _step(f"Search again, and find why {found.culprit} is left out: a filter, or a stale index.")
    if hit:
        ahead = (other.memory for other in served_by(case) if other.recall is hit.recall and other.rank < hit.rank)
        freed = sum(is_retired(memory.id) or memory.id in change.excluded for memory in ahead if memory)
        hit = replace(hit, rank=hit.rank - freed)
        if freed and found.cause != "below_cutoff" and hit.rank <= (recall.top_k or hit.rank):
            return None
    return _admit(found, recall, hit, change)


def _filter(case: Case, found: Finding, memory: Memory) -> str | None:
    if found.cause == "foreign_scope" and case.evidence.relation(memory) is Relation.STRANGER:
        asker = format_scope(case.evidence.identity.asker)
        return f"Filter every search by the asker, {asker}. Leave {memory.id} as it is."
    was_served = any(hit.memory and hit.memory.id == memory.id for hit in served_by(case)) or not case.recalls
    if found.cause == "retired_but_served" and case.answer and was_served:
        return f"Leave retired memories out of the search, and drop {memory.id} from any index or cache."
    if found.cause == "stale" and memory.expires_at and memory.expires_at < case.moment and case.answer:
        return "Leave expired memories out of the search."
    return None


def _admit(found: Finding, recall: Recall, hit: Served | None, change: SearchChange) -> tuple[SearchChange, Step]:
    """The least change of the limit and the cutoff that lets the right memory through."""
    before, after = [], []
    score = hit.hit.score if hit else best_score(recall)
    if found.cause == "below_cutoff" and score is not None:
        change = replace(change, cutoff=admitting_cutoff(recall, score))
        before.append(f"cutoff {recall.cutoff:g}")
        after.append(f"cutoff {change.cutoff:g}")
    if recall.top_k and (hit.rank > recall.top_k if hit else found.cause != "below_cutoff"):
        change = replace(change, top_k=max(change.top_k or 0, hit.rank)) if hit else change
        before.append(f"limit {recall.top_k}")
        after.append(f"limit {hit.rank}" if hit else f"limit above {recall.top_k}")
    wanted = found.culprit if isinstance(found.cited[0], Memory) else "its best candidate"
    note = f"Let the search return {wanted}. Try the new setting on other queries first."
    return change, _step(note, ", ".join(before) or None, ", ".join(after) or None)


def _step(note: str, before: str | None = None, after: str | None = None) -> Step:
    return Step(action="search", note=note, before=before, after=after)


def searched_again(case: Case, change: SearchChange, retired: Collection[str]) -> Recall | None:
    """The case's recalls as one, ranked as they were, with the change made. None if their hits are not on record."""
    hits = []
    for recall in case.recalls:
        ranked = [served for served in served_by(case) if served.recall is recall and served.memory]
        recall = replace(recall, top_k=change.top_k or recall.top_k)
        recall = recall if change.cutoff is None else replace(recall, cutoff=change.cutoff)
        if change.reverse:
            ranked.sort(key=lambda served: served.hit.score or 0.0)
            recall = replace(recall, cutoff=None, top_k=recall.top_k or len(ranked))
        keys = [(served.memory.id, served.hit) for served in ranked if served.memory]
        kept = [(key, hit) for key, hit in keys if key not in change.excluded and key not in retired]
        for rank, (key, hit) in enumerate(kept, 1):
            fits = rank <= (recall.top_k or rank) and (hit.score is None or not fails_cutoff(recall, hit.score))
            # A score that was a distance is left out, as nothing is ranked by it any more.
            score = None if change.reverse else hit.score
            hits.append(replace(hit, memory=key, text=None, score=score, returned=fits))
    if not any(recall.hits is not None for recall in case.recalls):
        return None
    top_k = (change.top_k or case.recalls[0].top_k) if len(case.recalls) == 1 else None
    return Recall(id=case.recalls[0].id, query=case.recalls[0].query, hits=tuple(hits), top_k=top_k)
