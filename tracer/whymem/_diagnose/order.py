"""The order between the rules. Each function yields every finding that holds, and the first is the verdict."""

from collections.abc import Iterator

from whymem._diagnose import (
    failed_join,
    missing_settlement,
    not_memory,
    retrieval_miss,
    silent_conflict,
    undecided,
    wrong_source,
)
from whymem._diagnose.finding import said
from whymem._evidence.history import State
from whymem._match.claims import Claim
from whymem._match.contrary import Disagreement, rivalry
from whymem._match.distortion import Departure
from whymem._match.tokens import Token
from whymem._records import Answer, Job, Memory, Message, Recall, Record
from whymem._trace import Finding
from whymem._walk.backward import Chain, walk_back
from whymem._walk.behind import Backer
from whymem._walk.case import Case, returned_count
from whymem._walk.forward import Fate, Holder, Reach, follow
from whymem._walk.origins import Origins, find_origins
from whymem._walk.recalls import Served
from whymem._walk.rivals import are_kin, correction_of, rival_memories

Findings = Iterator[Finding | None]

# A memory may cite thousands of others. Rivals are sought for those nearest to the artifact.
_MOST_CONTESTED = 40


class Incident:
    """A wrong answer or memory, what stood behind it, and what became of the right fact."""

    def __init__(self, served: list[Served], wrong: Claim | None, backers: list[Backer], chain: Chain | None) -> None:
        self.served = served
        self.wrong = wrong
        self.backers = backers
        self.chain = chain


def with_right_fact(case: Case, incident: Incident, fate: Fate) -> Findings:
    """The ten steps of docs/verdicts.md."""
    yield from _should_not_have_answered(case, incident)  # 1 and 2
    conflict = _conflict(case, incident, fate)  # 3
    yield conflict
    if fate.reach is Reach.DELIVERED and fate.delivered and case.answer and not conflict:
        yield not_memory.ignored_evidence(case, case.answer, fate.delivered)  # 4
    elif fate.reach is Reach.LIVE and fate.live:
        yield _undelivered(case, incident, fate, fate.live)  # 5
    elif second := fate.holder(State.LIVE, second=True) if fate.reach is Reach.SECOND_IDENTITY else None:
        yield failed_join.split_identity(case, second, proven=fate.pinned)  # 6
    elif fate.reach is Reach.UNSETTLED:
        yield _misstatement(case, incident, fate) or _settlement(case, incident, fate)  # 7 and 8
    elif incident.chain and fate.reach is Reach.NOWHERE:
        yield _backed_by_memory(case, incident, incident.chain)  # 9
    elif fate.reach is Reach.NOWHERE:
        yield _backed_by_nothing(case)  # 10
    if incident.chain:
        yield from (each for step in incident.chain.steps for each in _broken_hops(case, step, incident.chain))


def without_right_fact(case: Case, incident: Incident) -> Findings:
    """The first broken hop or rival. With none, the last finding says whether the walk reached a source."""
    yield from _should_not_have_answered(case, incident)
    if incident.chain:
        yield from chain_faults(case, incident.chain)
    for recall in case.recalls:
        if not incident.chain:
            yield retrieval_miss.inverted_scores(case, recall, incident.served)
            yield retrieval_miss.below_cutoff(case, recall, None)
            yield not_memory.nothing_relevant(case, recall)


def chain_faults(case: Case, chain: Chain) -> Findings:
    yield wrong_source.expired(case, chain.head)
    for number, step in enumerate(chain.steps):
        yield from step_faults(case, step, chain, contested=number < _MOST_CONTESTED)


def step_faults(case: Case, step: Origins, chain: Chain, *, contested: bool = True) -> Findings:
    """What is wrong with one memory of a chain."""
    standing = case.standing(step.memory)
    if standing.state is State.PHANTOM:
        yield missing_settlement.phantom_row(case, step.memory, standing.row, proven=True)
    for version in case.history.versions(step.memory):
        if not version.landed and version.row and standing.state is State.LIVE and case.is_past(version.row):
            yield missing_settlement.phantom_row(case, step.memory, version.row, proven=True)
    yield missing_settlement.unheeded_delete(case, step.memory)
    if standing.state is State.LIVE:
        yield silent_conflict.overwritten_by_weaker(case, step)
    yield from _broken_hops(case, step, chain)
    if contested and standing.state is State.LIVE:
        yield from _rivals(case, step.memory, chain)
    if old := wrong_source.old_when_written(case, step):
        case.note(old.summary.partition(", and nothing newer")[0])


def conclusion(case: Case, start: Record, chain: Chain) -> Finding:
    """The verdict on a chain in which no fault was found."""
    for step in chain.steps:
        if doubt := case.standing(step.memory).doubt if case.recalls and step is chain.steps[0] else None:
            if case.standing(step.memory).state is not State.LIVE:
                return undecided.blind_spot(
                    case,
                    f"{said(step.memory)} was served, and {doubt}.",
                    "Record the time at which a memory is retired.",
                    step.memory,
                )
        if step.broken:
            why = f"`{step.broken[0][1]}` is not there, and {undecided.messages_missing(case)}"
            return undecided.source_out_of_reach(case, step.memory, why)
        if not step.current:
            complete = wrong_source.messages_complete(case, step.memory)
            why = (
                "no message shares its words, though it may be a loose paraphrase or a direct edit"
                if complete
                else undecided.messages_missing(case)
            )
            return undecided.source_out_of_reach(case, step.memory, why)
    if not chain.roots:
        return undecided.source_out_of_reach(case, chain.head, "its sources only lead back to each other")
    return undecided.verified(case, start, chain.roots[0].parent)


def _should_not_have_answered(case: Case, incident: Incident) -> Findings:
    if case.answer and incident.wrong:
        yield not_memory.ignored_status(case, case.answer)
    for backer in incident.backers[:1]:
        yield wrong_source.foreign_scope(case, backer)
        if case.answer:
            yield wrong_source.retired_but_served(case, backer)


def _broken_hops(case: Case, step: Origins, chain: Chain, *, known_wrong: bool = False) -> Findings:
    merged = failed_join.over_merge(case, step)
    yield wrong_source.retired_parent(case, step, chain)
    yield None if merged else wrong_source.distorted(case, step)
    yield wrong_source.ungrounded(case, step)
    yield wrong_source.unsourced(case, step, known_wrong=known_wrong)
    yield failed_join.dangling_id(case, step)
    yield merged


def _rivals(case: Case, memory: Memory, chain: Chain) -> Findings:
    for row in missing_settlement.deletes_meant_for(case, memory, []):
        yield missing_settlement.missed_delete(case, row, memory)
    rivals = [(other, how) for other, how in rival_memories(case, memory) if other.id not in chain.ids]
    yield from (silent_conflict.drift(case, memory, other) for other, _ in rivals)
    for other, how in rivals[:3]:
        if not silent_conflict.drift(case, memory, other):
            older = other.at is not None and memory.at is not None and other.at < memory.at
            pair = (other, memory, Disagreement(how.second, how.first)) if older else (memory, other, how)
            yield silent_conflict.both_live(case, *pair, known_wrong=False)
    if not rivals and (found := correction_of(case, memory, chain.sources)):
        yield uncaught_correction(case, memory, found[0])


def uncaught_correction(case: Case, memory: Memory, message: Message) -> Finding | None:
    """The user took a memory back, and it is still live."""
    fate = follow(case, Claim.of(case.matcher, case.text(message), other=case.text(memory)), [], {memory.id}, message)
    if fate.live:
        return silent_conflict.both_live(case, memory, fate.live.memory, Disagreement((), ()), known_wrong=False)
    if second := fate.holder(State.LIVE, second=True):
        return failed_join.split_identity(case, second)
    found = _settlement(case, Incident([], None, [Backer(memory, fate.said[0].match)], None), fate)
    return found if found.culprit else None


def _conflict(case: Case, incident: Incident, fate: Fate) -> Finding | None:
    if incident.wrong is None:
        return None
    for backer in incident.backers:
        memory = backer.memory
        if found := missing_settlement.unheeded_delete(case, memory):
            return found
        standing = case.standing(memory)
        for holder in fate.holders:
            same_row = holder.memory.id == memory.id
            successor = case.history.successor(holder.memory) if holder.standing.state is State.RETIRED else None
            row = holder.standing.row
            took_over = (
                (same_row and holder.standing.state is State.REPLACED)
                or (successor and successor.id == memory.id)
                or (row and row.action == "supersede" and row.after == memory.text)
            )
            if took_over and fate.reach is Reach.UNSETTLED:
                return silent_conflict.overwritten(case, memory, holder.memory, row)
            if same_row or holder.second or holder.standing.state is not State.LIVE or not case.evidence.is_own(memory):
                continue
            if (standing.state is not State.LIVE and not standing.doubt) or not (
                how := _rivalry(case, incident.wrong, memory, fate, holder)
            ):
                continue
            if are_kin(case, memory, holder.memory):
                return (
                    wrong_source.misstated(
                        case,
                        memory,
                        holder.memory,
                        Departure("value" if how.first and how.second else "denial", 0, how.first, how.second),
                    )
                    if incident.chain and holder.memory.id in incident.chain.ids
                    else None
                )
            if standing.state is State.RETIRED:
                return wrong_source.retired_but_served(case, backer, in_doubt=True)
            return _drift(case, memory, fate) or silent_conflict.both_live(
                case, memory, holder.memory, how, known_wrong=True
            )
    return None


def _drift(case: Case, memory: Memory, fate: Fate) -> Finding | None:
    others = [each.memory for each in fate.holders if each.standing.state is State.LIVE] + [
        other for other, _ in rival_memories(case, memory)
    ]
    return next(filter(None, (silent_conflict.drift(case, memory, other) for other in others)), None)


def _rivalry(case: Case, wrong: Claim, memory: Memory, fate: Fate, holder: Holder) -> Disagreement | None:
    asked = [*fate.claim.text.tokens, *(case.question.tokens if case.question else ())]
    detail = [token for token, _ in fate.claim.detail]
    return rivalry(
        case.text(memory), [token for token, _ in wrong.detail], case.text(holder.memory), detail, asked, case.matcher
    )


def _undelivered(case: Case, incident: Incident, fate: Fate, holder: Holder) -> Finding | None:
    holder = next(
        (each for each in fate.holders if each.served and each.standing.state is State.LIVE and not each.second), holder
    )
    proven = fate.pinned
    if not holder.served and case.recalls and missing_settlement.settling_job(case, holder.memory):
        return missing_settlement.raced(case, holder, fate)
    logged = [recall for recall in case.recalls if recall.hits is not None or returned_count(recall) == 0]
    if unreachable := retrieval_miss.unsearchable(case, holder, proven=proven):
        return unreachable
    if (
        not logged
        or len(logged) < len(case.recalls)
        or any(each.memory is None and each.hit.returned and each.hit.memory is None for each in incident.served)
    ):
        return undecided.no_recall(case, holder)
    if holder.standing.doubt and not holder.served:
        summary = (
            f"The right fact is in {said(holder.memory)}, but {holder.standing.doubt}. It was either a race or a miss."
        )
        return undecided.blind_spot(
            case, summary, "Record writes and recalls with finer times, and keep audit rows.", holder.memory
        )
    recall = holder.served.recall if holder.served else _main_recall(case, logged, holder)
    case.roles["recall"] = recall.id
    return (
        retrieval_miss.inverted_scores(case, recall, incident.served, holder)
        or retrieval_miss.crowded_out(case, recall, incident.served, holder)
        or retrieval_miss.below_cutoff(case, recall, holder, proven=proven)
        or retrieval_miss.outranked(case, recall, holder, proven=proven)
        or retrieval_miss.not_returned(case, recall, holder, proven=proven)
    )


def _main_recall(case: Case, recalls: list[Recall], holder: Holder) -> Recall:
    """Of an answer's recalls, the one that should have found the memory."""
    return max(
        recalls, key=lambda recall: case.matcher.share(case.matcher.text(recall.query or ""), case.text(holder.memory))
    )


def _misstatement(case: Case, incident: Incident, fate: Fate) -> Finding | None:
    """The memory behind the answer misstates the very message that holds the right fact."""
    if not incident.chain or incident.wrong is None:
        return None
    spoken = {each.message.id: each.message for each in fate.said}
    for step in incident.chain.steps:
        near = {
            turn.id
            for link in step.current
            if isinstance(link.parent, Message)
            for turn in (link.parent, *case.evidence.neighbours(link.parent)[1])
            if turn is link.parent or not (step.memory.at and turn.at and turn.at > step.memory.at)
        }
        message = next((spoken[key] for key in spoken if key in near), None)
        if message is None:
            continue
        if found := wrong_source.distorted(case, step):
            return found
        if found := wrong_source.departs_from(case, step.memory, message, incident.wrong, fate.claim):
            return found
    return None


def _settlement(case: Case, incident: Incident, fate: Fate) -> Finding:
    rules = missing_settlement
    messages: list[Record] = [each.message for each in fate.said]
    jobs = rules.jobs_taking(case, messages)
    first = messages[0] if messages else None
    if jobs:
        case.roles["job"] = jobs[-1].id
    behind = incident.backers[0].memory if incident.backers else None
    ended = [each for each in fate.holders if each.standing.state in (State.RETIRED, State.EXPIRED, State.REPLACED)]
    phantoms = [each for each in fate.holders if each.standing.state is State.PHANTOM]
    # Once a fact has landed, what happened to earlier attempts no longer matters.
    open_jobs = [
        job
        for job in jobs
        if not ended or all(each.standing.since and job.at and job.at > each.standing.since for each in ended)
    ]

    def findings() -> Findings:
        yield from (rules.raced(case, each, fate) for each in fate.holders if each.standing.state is State.LATE)
        yield from (rules.never_settled(case, job, first) for job in reversed(open_jobs))
        yield from (
            rules.phantom_row(case, each.memory, each.standing.row, first, proven=fate.pinned) for each in phantoms
        )
        yield from (rules.phantom_output(case, job, first) for job in open_jobs)
        yield from (
            rules.missed_delete(case, row, behind, first) for row in rules.deletes_meant_for(case, behind, messages)
        )
        if not any(job.outputs for job in open_jobs):
            yield from (
                rules.false_marker(case, job, each.message)
                for job in open_jobs
                for each in fate.said
                if job.inputs and job in case.evidence.jobs_by_input.get(each.message.id, ())
            )
        for each in ended:
            if each.standing.doubt and case.recalls:
                yield undecided.blind_spot(
                    case,
                    f"The right fact was in {said(each.memory)}, but {each.standing.doubt}.",
                    "Record the time at which a memory is retired.",
                    each.memory,
                )
            yield rules.lost(case, each, proven=fate.pinned)
        yield from (rules.never_extracted(case, each.message, fate.near_miss) for each in fate.said[:1] if not phantoms)

    summary = f"The right fact was {f'said in {said(first)}' if first else 'logged as written'}, and no memory that holds it is on record, but the memories are not all on record."
    return next(filter(None, findings()), None) or undecided.blind_spot(
        case, summary, "Add the store that holds the memories as a further --store.", first
    )


def _backed_by_memory(case: Case, incident: Incident, chain: Chain) -> Finding:
    def findings() -> Findings:
        for step in chain.steps:
            yield from _broken_hops(case, step, chain, known_wrong=True)
        for row in missing_settlement.deletes_meant_for(case, chain.head, []):
            yield missing_settlement.missed_delete(case, row, chain.head)
        yield wrong_source.expired(case, chain.head)
        yield from (wrong_source.old_when_written(case, step) for step in chain.steps)

    if found := next(filter(None, findings()), None):
        return found
    ending = conclusion(case, chain.head, chain)
    return (wrong_source.bad_source(case, chain, incident.wrong) if ending.cause == "verified" else None) or ending


def _backed_by_nothing(case: Case) -> Finding:
    evidence, answer = case.evidence, case.answer
    logged = case.recalls and all(recall.hits is not None or returned_count(recall) == 0 for recall in case.recalls)
    if not evidence.complete("memory"):
        near = (retrieval_miss.below_cutoff(case, recall, None) for recall in case.recalls)
        if found := next(filter(None, near), None):
            return found
    declared = {claim.of for claim in evidence.source.coverage.records}
    holes = [kind for kind in ("message", "memory") if kind in declared and not evidence.complete(kind)]
    if logged and answer and not holes:
        return not_memory.unsupported(case, answer, fact_given=True)
    summary = "Neither the answer nor the right fact is in the records that could be read"
    if "message" in holes or not evidence.recorded("message"):
        why = undecided.messages_missing(case)
        return undecided.blind_spot(
            case,
            f"{summary}, but {why}. The fact may have been said and never stored.",
            "Add the conversation as a further --store (a chat transcript will do).",
        )
    if holes:
        return undecided.blind_spot(
            case,
            f"{summary}, but the memories are not all on record.",
            "Add the store that holds the memories as a further --store.",
        )
    return undecided.blind_spot(
        case,
        f"{summary}, and no recall shows what the agent was given.",
        "Check --scope, and pass the search's output with --recall FILE.",
    )


def answer_without_memory(case: Case, answer: Answer, wrong: Claim | None) -> Finding:
    """The verdict on an answer that no memory backs, when no right fact is given."""
    ask = "Say what the answer should have been with --expected, and whymem will follow that fact."
    if wrong is None:
        return undecided.blind_spot(case, "The answer asserts nothing, so there is nothing to walk back.", ask, answer)
    evidence = case.evidence
    invented = [
        token
        for token in wrong.keys
        if not case.matcher.memories.knows(token) and not _in_messages(case, answer, token)
    ]
    empty = bool(case.recalls) and all(returned_count(recall) == 0 for recall in case.recalls)
    logged = empty or (bool(case.recalls) and all(recall.hits is not None for recall in case.recalls))
    if (
        logged
        and invented
        and evidence.complete("memory")
        and (evidence.complete("message") or not evidence.recorded("message"))
    ):
        return not_memory.unsupported(case, answer, fact_given=False)
    return undecided.blind_spot(
        case,
        "No memory on record states what the answer asserts, though it may be a loose paraphrase or need no memory.",
        ask,
        answer,
    )


def _in_messages(case: Case, answer: Answer, token: Token) -> bool:
    places = case.matcher.messages.shortlist([(token, 1.0)], 20)
    found = (case.evidence.messages[place] for place in places)
    return any(each.text != answer.text and case.is_past(each) and case.text(each).whole.has(token) for each in found)


def job_faults(case: Case, job: Job) -> Findings:
    yield missing_settlement.never_settled(case, job, *map(case.pool.get, (job.inputs or ())[:1]), proven=True)
    yield missing_settlement.phantom_output(case, job, proven=True)
    yield missing_settlement.false_marker(case, job)


def rules_fed_by(case: Case, retired: Memory) -> Findings:
    """A retired memory is at fault only where a live rule still rests on it."""
    level, seen = [retired], {retired.id}
    while level := [
        child for each in level for child in case.evidence.children.get(each.id, ()) if child.id not in seen
    ]:
        seen.update(each.id for each in level)
        for rule in (each for each in level if (each.layer or "").lower() == "rule"):
            chain = walk_back(case, case.history.as_of(rule, case.moment))
            yield from (wrong_source.retired_parent(case, step, chain) for step in chain.steps)


def built_on(case: Case, message: Message) -> list[Memory]:
    """The memories whose source is this message, by pointer or by inference."""
    memories = case.evidence.memories
    places = case.matcher.memories.shortlist(case.matcher.weighted(case.text(message).tokens), 8)
    likely = (memories[place] for place in places)
    inferred = [each for each in likely if any(link.parent.id == message.id for link in find_origins(case, each).links)]
    return [each for each in (*case.evidence.children.get(message.id, ()), *inferred) if case.is_past(each)]
