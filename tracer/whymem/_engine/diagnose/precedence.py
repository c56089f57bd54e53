"""The order between the classes. Each function yields every finding that holds, and the first is the verdict."""

from whymem._engine.diagnose import (
    conflicts,
    deleted_hits,
    failed_join,
    merges,
    missing_settlement,
    not_memory,
    other_scopes,
    relearning,
    removals,
    retrieval_miss,
    silent_conflict,
    undetermined,
    wrong_source,
)
from whymem._engine.diagnose.finding import Findings, close_call, first
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Relation
from whymem._engine.walk.backward import Chain, Step, walk_back
from whymem._engine.walk.case import Case
from whymem._engine.walk.claims import WalkedClaim
from whymem._engine.walk.forward import ForwardResult, Reach, holder_of
from whymem._engine.walk.hits import hits_are_known
from whymem._engine.walk.jobs import fetch_job
from whymem._model.records import Job, Memory
from whymem._model.trace import Finding


def with_right_fact(case: Case, claim: WalkedClaim | None, chain: Chain | None, forward: ForwardResult) -> Findings:
    """The ten steps of docs/verdicts.md. `claim` is the one that the right fact corrects."""
    yield from _should_not_have_answered(case, claim)  # 1 and 2
    if claim and claim.behind and chain and not _is_strangers(case, chain):
        yield close_call(wrong_source.foreign_source(case, chain.steps[0]), not claim.behind.reading.sure)  # 2
    conflict = conflicts.with_holder(case, claim, chain, forward) if claim else None
    unheld = claim and forward.reach is Reach.UNSETTLED
    misstated = wrong_source.misstatement(case, claim, chain, forward) if claim and unheld else None  # 7
    yield conflict  # 3
    if not forward.holders and (alias := other_scopes.possible_alias(case, forward)):
        yield alias  # 6
    elif forward.reach is Reach.UNSETTLED:
        unsettled = misstated or missing_settlement.unsettled(case, forward, chain.head if chain else None)  # 8
        if unsettled.cause == "never_extracted":
            unsettled = retrieval_miss.maybe_unread(case, forward) or unsettled
        yield close_call(unsettled, forward.close_call or conflicts.in_doubt(case, claim, forward))
    elif forward.reach:
        if not (conflict and forward.delivered):
            found = _stored_in_time(case, claim, forward)  # 4, 5 and 6
            yield close_call(found, forward.close_call or conflicts.in_doubt(case, claim, forward))
    elif claim and chain:
        # A stranger's memory may be right about them, and counts only for foreign_scope.
        if not _is_strangers(case, chain):
            yield close_call(_backed_by_memory(case, claim, chain, forward), forward.close_call)  # 9
    else:
        yield close_call(_backed_by_nothing(case), forward.close_call)  # 10
    if chain and not _is_strangers(case, chain):
        yield from (found for step in chain.steps for found in _broken_hops(case, step, chain))


def without_right_fact(case: Case, claim: WalkedClaim, chain: Chain | None) -> Findings:
    """The broken hops and the rivals of the memory behind a claim, or what became of a memory that contradicts it."""
    yield from _should_not_have_answered(case, claim)
    if chain and not _is_strangers(case, chain):
        yield wrong_source.expired(case, chain.head)
        for step in chain.steps:
            yield from step_faults(case, step, chain)
        if case.answer is None:
            yield removals.removal_fault(case, chain.head)
    for rival in claim.against:
        forward = ForwardResult(rival.memory.text, (holder_of(case, rival.memory, rival.reading),))
        # What was delivered may have been heeded in other words. What was not, cannot have been.
        missed = hits_are_known(case) and not forward.delivered
        hidden = forward.reach is Reach.SECOND_IDENTITY and not claim.behind
        if rival.reading.sure or (missed and (rival.reading.likely or hidden)):
            gone = forward.reach is Reach.UNSETTLED
            found = missing_settlement.unsettled(case, forward, None) if gone else _stored_in_time(case, claim, forward)
            yield close_call(found, not rival.reading.sure or case.judge.by_words)


def search_faults(case: Case) -> Findings:
    """What the scores alone show, where no memory is behind an answer."""
    for recall in case.recalls:
        yield retrieval_miss.inverted_scores(case, recall)
        yield retrieval_miss.below_cutoff(case, recall, None)
        yield not_memory.nothing_relevant(case, recall)


def step_faults(case: Case, step: Step, chain: Chain) -> Findings:
    """What is wrong with one memory of a chain."""
    memory, standing = step.memory, case.standing(step.memory)
    if standing.state is State.PHANTOM:
        yield missing_settlement.phantom_row(case, memory, standing.row, proven=True)
    for version in case.history.versions(memory):
        if not version.landed and version.row and standing.state is State.LIVE and case.is_past(version.row):
            yield missing_settlement.phantom_row(case, memory, version.row, proven=True)
    yield missing_settlement.unheeded_delete(case, memory)
    if standing.state is State.LIVE:
        yield silent_conflict.overwritten_by_weaker(case, memory)
    yield from _broken_hops(case, step, chain)
    # These make other facts hard to find, and say nothing against an answer that this memory backs.
    if standing.state is State.LIVE and case.answer is None and memory is chain.head:
        yield merges.repeated_entity(case, memory)
        yield merges.snowballed(case, memory)
    if standing.state is State.LIVE and step.contested:
        for row in missing_settlement.deletes_meant_for(case, memory, []):
            yield missing_settlement.missed_delete(case, row, memory)
        yield from conflicts.with_rivals(case, memory, chain)


def job_faults(case: Case, job: Job) -> Findings:
    fetch_job(case, job)
    yield missing_settlement.never_settled(case, job, *map(case.cache.get, (job.inputs or ())[:1]), proven=True)
    yield missing_settlement.phantom_output(case, job, proven=True)
    yield missing_settlement.false_marker(case, job)
    yield removals.emptied(case, job)


def rules_fed_by(case: Case, retired: Memory) -> Findings:
    """A retired memory is at fault only where a live rule still rests on it."""
    level, seen = [retired], {retired.id}
    while level := [
        child for parent in level for child in case.evidence.children.get(parent.id, ()) if child.id not in seen
    ]:
        seen.update(memory.id for memory in level)
        for rule in (memory for memory in level if (memory.layer or "").lower() == "rule"):
            chain = walk_back(case, case.history.as_of(rule, case.moment), judged=False)
            yield from (wrong_source.retired_parent(case, step, chain) for step in chain.steps)


def _is_strangers(case: Case, chain: Chain) -> bool:
    return case.evidence.relation(chain.head) is Relation.STRANGER


def _should_not_have_answered(case: Case, claim: WalkedClaim | None) -> Findings:
    if case.answer and claim:
        yield not_memory.ignored_status(case, case.answer)
        yield deleted_hits.cached_answer(case, case.answer, claim)
    if claim and (backer := claim.behind):
        yield close_call(wrong_source.foreign_scope(case, backer), not backer.reading.sure)
        if case.answer:
            served = wrong_source.retired_but_served(case, backer) or deleted_hits.hit_without_row(case, backer)
            yield close_call(served, not backer.reading.sure)


def _stored_in_time(case: Case, claim: WalkedClaim | None, forward: ForwardResult) -> Finding | None:
    if holder := forward.delivered:
        if holder.served and not holder.served.hit.text and holder.standing.rewritten:
            return undetermined.text_unknown(case, holder)
        used = claim.behind.memory if claim and claim.behind and claim.behind.memory.id != holder.memory.id else None
        found = not_memory.ignored_evidence(case, case.answer, holder, used) if case.answer else None
        return close_call(found, bool(holder.served and holder.served.part))
    if forward.live:
        return retrieval_miss.undelivered(case, forward, forward.live)
    second = forward.holder(State.LIVE, second=True)
    return failed_join.split_identity(case, second, proven=forward.pinned) if second else None


def _broken_hops(case: Case, step: Step, chain: Chain, *, known_wrong: bool = False) -> Findings:
    merged = failed_join.over_merge(case, step.origins)
    foreign = wrong_source.foreign_source(case, step) or wrong_source.wrong_owner(case, step)
    yield foreign
    yield wrong_source.retired_parent(case, step, chain)
    yield relearning.relearned(case, step)
    yield relearning.feedback_loop(case, step)
    yield None if merged else wrong_source.distorted(case, step, known_wrong=known_wrong)
    yield wrong_source.ungrounded(case, step, known_wrong=known_wrong)
    yield None if foreign else wrong_source.unsourced(case, step, known_wrong=known_wrong)
    yield failed_join.dangling_id(case, step.origins)
    yield merged or merges.misfiled(case, step.origins)


def _backed_by_memory(case: Case, claim: WalkedClaim, chain: Chain, forward: ForwardResult) -> Finding | None:
    def findings() -> Findings:
        # A plain fault further back comes before a seeming one.
        hops = [found for step in chain.steps for found in _broken_hops(case, step, chain, known_wrong=True) if found]
        yield from sorted(hops, key=lambda found: found.close_call)
        for row in missing_settlement.deletes_meant_for(case, chain.head, []):
            yield missing_settlement.missed_delete(case, row, chain.head)
        yield wrong_source.unsaid(case, chain.steps[0], claim, forward.fact)
        yield wrong_source.expired(case, chain.head)
        yield from (wrong_source.old_when_written(case, step.origins) for step in chain.steps)
        yield undetermined.out_of_reach(case, chain)
        yield from (wrong_source.maybe_distorted(case, step) for step in chain.steps)
        # The right fact may have been said in other words, and the judge have missed it.
        yield close_call(wrong_source.bad_source(case, chain, claim), case.judge.by_words)

    return first(findings())


def _backed_by_nothing(case: Case) -> Finding | None:
    evidence = case.evidence
    near_misses = (retrieval_miss.below_cutoff(case, recall, None) for recall in case.recalls)
    if not evidence.complete("memory") and (found := first(near_misses)):
        return found
    declared = {claim.of for claim in evidence.source.coverage.records}
    holes: list[str] = [kind for kind in ("message", "memory") if kind in declared and not evidence.complete(kind)]
    if case.answer and hits_are_known(case) and not holes:
        # Words cannot show that a fact is nowhere: it may be there in other words.
        return close_call(not_memory.unsupported(case, case.answer), case.judge.by_words)
    return undetermined.nothing_found(case, holes)
