"""retrieval_miss: the right memory was live and in scope, and the search did not return it."""

import math
from itertools import combinations, pairwise

from whymem._engine.diagnose import failed_join, missing_settlement, undetermined
from whymem._engine.diagnose.finding import cite, close_call, finding
from whymem._engine.diagnose.vectors import unsearchable
from whymem._engine.evidence.history import State
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import ForwardResult, Holder
from whymem._engine.walk.hits import (
    Served,
    delivered_by,
    fails_cutoff,
    hits_are_known,
    returned_count,
    served_by,
)
from whymem._engine.walk.vectors import vectors_of
from whymem._judge.questions import Says
from whymem._model.records import Memory, Recall, time_key
from whymem._model.times import surely_before
from whymem._model.trace import Finding
from whymem._model.visible import quoted

NEAR_MISS = 0.15
"""How far under the cutoff a best score may be and still count as a near miss."""
_HIGH_SCORE = 0.7
_GEOMETRY_SLACK = 0.1
_MOST_COMPARED = 40
_LEAST_CROWD = 3


def undelivered(case: Case, forward: ForwardResult, holder: Holder) -> Finding | None:
    """Why a live memory was not delivered. The first cause that holds is given."""
    ranked = (held for held in forward.holders if held.served and held.standing.state is State.LIVE and not held.second)
    holder, proven = next(ranked, holder), forward.pinned
    if not holder.served and case.recalls and missing_settlement.settling_job(case, holder.memory):
        return missing_settlement.raced(case, holder, forward)
    if found := unsearchable(case, holder, proven=proven) or not_loaded(case, holder, proven=proven):
        return found
    if not hits_are_known(case):
        return undetermined.no_recall(case, holder)
    if holder.standing.doubt and not holder.served:
        return undetermined.not_yet_or_missed(case, holder)
    # Of an answer's recalls, the one that should have found the memory.
    closest = case.lookup.closest(holder.memory.text, [recall.query or "" for recall in case.recalls])[0]
    recall = holder.served.recall if holder.served else case.recalls[closest.index]
    return (
        (None if is_full(recall) else failed_join.other_scope_keys(case, recall, holder))
        or inverted_scores(case, recall, holder)
        or crowded_out(case, recall, holder)
        or below_cutoff(case, recall, holder, proven=proven)
        or outranked(case, recall, holder, proven=proven)
        or not_returned(case, recall, holder, proven=proven)
    )


def not_loaded(case: Case, holder: Holder, *, proven: bool = False) -> Finding | None:
    memory, served = holder.memory, holder.served
    place = (memory.origin or {}).get("key") if memory.load_rule else None
    where = f"The right fact is in {cite(memory)}{f', at {place}' if place else ''}"
    rule = f": {memory.load_rule}" if memory.load_rule else ""
    if served and holder.past_cut:
        return finding(
            case, "not_loaded", memory, served.recall,
            summary=f"{where}, but {served.recall.id} returned only {len(served.part or ''):,} of its "
            f"{len(memory.text):,} characters, and the fact is in the rest{rule}.",
            fix=f"Split {place or memory.id} so that the fact is a memory of its own, or raise the length limit.",
        )  # fmt: skip
    if served or not hits_are_known(case) or not all(recall.loaded for recall in case.recalls):
        return None
    recall = case.recalls[0]
    summary = f"{where}, which was not loaded{rule}."
    fix = f"Move {place or memory.id} to the top of a file that is loaded at the start, or shorten what comes before."
    if surely_before(recall.at, holder.standing.since):
        summary = f"{where}, which was written after this thread had loaded its memory{rule}."
        fix = f"Start a new thread, or have the agent read {place or memory.id}."
    if recall.inferred:
        summary += " The log does not show what was loaded, so that was worked out from the program's limits."
    if doubt := holder.standing.doubt:
        summary += f" It may not have been there yet: {doubt}."
    found = finding(case, "not_loaded", memory, recall, summary=summary, fix=fix, proven=proven and not doubt)
    return close_call(found, bool(doubt))


def inverted_scores(case: Case, recall: Recall, holder: Holder | None = None) -> Finding | None:
    scored = [hit for hit in served_by(case) if hit.recall is recall and hit.hit.score is not None]
    kept = [hit.hit.score or 0.0 for hit in scored if hit.hit.returned]
    dropped = [hit.hit.score or 0.0 for hit in scored if not hit.hit.returned]
    if recall.score_kind == "distance":
        falling = len(set(kept + dropped)) > 1 and all(a >= b for a, b in pairwise(kept + dropped))
        nearest_cut = bool(kept and dropped) and max(dropped) < min(kept)
        if not (falling or nearest_cut):
            return None
    elif not (_relevance_is_reversed(case, recall, scored) or (holder and _farthest_came_first(case, recall, holder))):
        return None
    example = (
        f"{holder.memory.id} scored {holder.served.hit.score:g}"
        if holder and holder.served and holder.served.hit.score is not None
        else f"{cite(holder.memory)} was left out"
        if holder
        else "the nearest scored lowest"
    )
    return finding(
        case, "inverted_scores", recall, holder.memory if holder else None,
        summary=f"{cite(recall)} ranked distances as similarities: the least related hit came first, at "
        f"{(kept + dropped)[0]:g}, while {example}.",
        fix="Sort distances from low to high, or turn them into similarities before ranking and before the cutoff. "
        "Do not raise the limit.",
        proven=recall.score_kind == "distance" and holder is None,
    )  # fmt: skip


def _relevance_is_reversed(case: Case, recall: Recall, scored: list[Served]) -> bool:
    """Whether every hit that matches the query scored below every hit that has nothing to do with it."""
    if not recall.query or len(scored) < 3:
        return False
    fits = [(case.lookup.mentions(served.memory.text, recall.query), served.hit) for served in scored if served.memory]
    matching = [hit.score or 0.0 for fit, hit in fits if fit is Says.YES]
    unrelated = [hit.score or 0.0 for fit, hit in fits if fit is Says.NO]
    all_unrelated = all(fit is Says.NO for fit, hit in fits if hit.returned)
    return bool(matching) and len(unrelated) > 1 and all_unrelated and max(matching) + NEAR_MISS < min(unrelated)


def unrelated_high_scores(case: Case, recall: Recall) -> dict[str, float]:
    """The returned memories with their scores, if all score high and none has anything to do with the query."""
    hits = [(hit.memory, hit.hit.score or 0.0) for hit in delivered_by(case) if hit.recall is recall and hit.memory]
    if not recall.query or recall.score_kind or recall.replayed or len(hits) < 2:
        return {}
    unrelated = all(
        _HIGH_SCORE <= score <= 2 and case.lookup.mentions(memory.text, recall.query) is Says.NO
        for memory, score in hits
    )
    return {memory.id: score for memory, score in hits} if unrelated else {}


def _farthest_came_first(case: Case, recall: Recall, holder: Holder) -> bool:
    """Whether the match was left out for unrelated hits whose vectors are too far apart to be that near one query."""
    scores = unrelated_high_scores(case, recall)
    if not scores or holder.served or case.lookup.mentions(holder.memory.text, recall.query or "") is Says.NO:
        return False
    from whymem._engine.replay.metrics import cosine

    vectors = vectors_of(case, list(scores)[:_LEAST_CROWD])
    angles = {key: math.acos(min(scores[key], 1.0)) for key in vectors}
    pairs = [(a, b) for a, b in combinations(vectors, 2) if len(vectors[a]) == len(vectors[b])]
    return bool(pairs) and 2 * sum(
        cosine(vectors[a], vectors[b]) < math.cos(angles[a] + angles[b]) - _GEOMETRY_SLACK for a, b in pairs
    ) > len(pairs)


def is_full(recall: Recall) -> bool:
    count = returned_count(recall)
    return bool(recall.top_k and count and count >= recall.top_k)


def crowd(case: Case, recall: Recall) -> list[Memory]:
    """The hits that say one thing, if they are over half of a full limit."""
    hits = [served.memory for served in delivered_by(case) if served.recall is recall and served.memory]
    if not is_full(recall) or not 1 < len(hits) <= _MOST_COMPARED:
        return []
    alike = [
        [other for other in hits if other is memory or case.lookup.is_duplicate(memory.text, other.text, recall.query)]
        for memory in hits
    ]
    largest = max(alike, key=len)
    # Rewordings drift, so those that are like a member belong too.
    grown = [memory for memory, group in zip(hits, alike, strict=True) if any(member in largest for member in group)]
    return grown if 2 * len(grown) > len(hits) and len(largest) > 1 else []


def crowded_out(case: Case, recall: Recall, holder: Holder | None) -> Finding | None:
    """Without a `holder` it is not known what was pushed out, and the first copy is the culprit."""
    copies = crowd(case, recall)
    if len(copies) < (1 if holder else _LEAST_CROWD):
        return None
    where = f"The right fact is in {cite(holder.memory)}{_placing(holder)}. " if holder else ""
    return finding(
        case, "crowded_out", holder.memory if holder else min(copies, key=time_key), recall, *copies,
        summary=f"{where}{len(copies)} of the recall's {recall.top_k} places went to one thing: "
        f"{quoted(copies[0].text, 70)}.",
        fix=f"Merge the copies ({', '.join(memory.id for memory in copies[:6])}) into one memory, and check for a near "
        "duplicate at write time. A higher limit only postpones this.",
    )  # fmt: skip


def below_cutoff(case: Case, recall: Recall, holder: Holder | None, *, proven: bool = False) -> Finding | None:
    score = holder.served.hit.score if holder and holder.served else None
    if holder and score is not None and fails_cutoff(recall, score):
        return finding(
            case, "below_cutoff", holder.memory, recall,
            summary=f"The right fact is in {cite(holder.memory)}, which scored {score:.3g} against a cutoff of "
            f"{recall.cutoff:g}.",
            fix=f"A cutoff of {admitting_cutoff(recall, score):g} would have let it through"
            f"{_and_limit(recall, holder)}. Try that on other queries first, or word the memory nearer to how "
            "people ask.",
            proven=proven,
        )  # fmt: skip
    best, cutoff = best_score(recall), recall.cutoff
    if best is None or cutoff is None or returned_count(recall) != 0 or not fails_cutoff(recall, best):
        return None
    if holder is None and abs(cutoff - best) > NEAR_MISS + 1e-9:
        return None
    where = f"The right fact is in {cite(holder.memory)}, and " if holder else ""
    return finding(
        case, "below_cutoff", holder.memory if holder else recall, recall,
        summary=f"{where}{'the' if holder else 'The'} recall {recall.id} came back empty: its best score was "
        f"{best:.3g}, against a cutoff of {cutoff:g}.",
        fix=f"A cutoff of {admitting_cutoff(recall, best):g} would have returned the best candidate. Check what that "
        "candidate was, and try the new cutoff on other queries first.",
        proven=holder is None,
    )  # fmt: skip


def best_score(recall: Recall) -> float | None:
    return recall.top_score if recall.top_score is not None else recall.hits[0].score if recall.hits else None


def outranked(case: Case, recall: Recall, holder: Holder, *, proven: bool = False) -> Finding | None:
    if not is_full(recall):
        return None
    limit = (
        f"A limit of {holder.served.rank} would have returned it"
        if holder.served
        else f"Raise the limit above {recall.top_k}"
    )
    return finding(
        case, "outranked", holder.memory, recall,
        summary=f"The right fact is in {cite(holder.memory)}{_placing(holder)}, and others filled the limit of "
        f"{recall.top_k}.",
        fix=f"{limit}. Or rerank a larger pool, or add keyword search for the exact terms. If a hit states an older "
        "value, take that out too, or it will still be served.",
        proven=proven,
    )  # fmt: skip


def not_returned(case: Case, recall: Recall, holder: Holder, *, proven: bool = False) -> Finding:
    return finding(
        case, "not_returned", holder.memory, recall,
        summary=f"The right fact was live in {cite(holder.memory)}, and {recall.id} left it out. The log does not say "
        "why.",
        fix=f"Run the search again and look for {holder.memory.id}: check its filter, limit and cutoff, and that "
        "the index is up to date. Log rejected candidates with their scores.",
        proven=proven,
    )  # fmt: skip


def maybe_unread(case: Case, forward: ForwardResult) -> Finding | None:
    """The fact was said, and the memories are in a language that the judge cannot read. Most said facts are stored."""
    unread = [held for held in forward.passed_over if not (held.reading.sure or held.reading.words)]
    live = [held for held in unread if held.standing.state is State.LIVE and not held.second]
    if not (forward.said and hits_are_known(case)) or 2 * len(live) <= len(delivered_by(case)):
        return None
    recall, message = case.recalls[0], forward.said[0].message
    found = finding(
        case, "not_returned", recall, message,
        summary=f"The fact was said in {cite(message)}. The memories are in another language, which words cannot "
        f"read across. Most likely one of them holds it, and {recall.id} left it out.",
        fix="Give --expected in the memories' language, or let a model read them with --judge.",
    )  # fmt: skip
    return close_call(found)


def _placing(holder: Holder) -> str:
    if holder.served is None:
        return ""
    score = holder.served.hit.score
    return f", which ranked {holder.served.rank}" + (f" with a score of {score:.3g}" if score is not None else "")


def admitting_cutoff(recall: Recall, score: float) -> float:
    return (
        (math.ceil if recall.score_kind == "distance" else math.floor)(round(score * 100, 6)) / 100
        if math.isfinite(score * 100)
        else score
    )


def _and_limit(recall: Recall, holder: Holder) -> str:
    beyond = holder.served and recall.top_k and holder.served.rank > recall.top_k
    return f", with a limit of {holder.served.rank}" if beyond and holder.served else ""
