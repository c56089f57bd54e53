"""wrong_source: the agent was given something that it should not have been, or that was never true."""

from datetime import timedelta

from whymem._engine.diagnose.finding import cite, close_call, finding, first, words
from whymem._engine.evidence.history import State, StateAt
from whymem._engine.evidence.identity import Relation, compatible
from whymem._engine.walk.backward import SOURCE_AGE, Chain, Step, judge_step, messages_complete
from whymem._engine.walk.case import SAME_SITTING, SAME_TURN, STAMP_SLACK, Case
from whymem._engine.walk.claims import Backer, WalkedClaim
from whymem._engine.walk.forward import ForwardResult
from whymem._engine.walk.hits import (
    delivered_by,
)
from whymem._engine.walk.imports import said_before_import
from whymem._engine.walk.origins import Origins, exchange, find_origins, is_derived, previous_version
from whymem._engine.walk.rivals import ask_rivals
from whymem._engine.walk.shortlist import said_by_others
from whymem._judge.questions import Distortion, Says
from whymem._model.records import Answer, Memory, Message, Record
from whymem._model.scopes import format_scope, sees
from whymem._model.times import human_span, human_time
from whymem._model.trace import Finding

_DIFFERENCES = {
    "value": "has {ours} where {source} has {theirs}",
    "date": "has {ours} where {source} means {theirs}",
    "name": "names {ours} where {source} names {theirs}",
    "speaker": "is about the wrong person: {source} says it of {theirs}",
    "parties": "swaps who did it to whom in {source}",
    "maybe": "states as a fact what {source} only weighs, with {theirs}",
    "one_off": "makes a standing rule of what {source} says of one occasion, with {theirs}",
    "denial": "says the opposite of {source}",
    "other": "says something other than {source}",
}


def foreign_scope(case: Case, backer: Backer) -> Finding | None:
    memory, identity = backer.memory, case.evidence.identity
    if case.evidence.relation(memory) is not Relation.STRANGER:
        return None
    asker = format_scope(identity.asker)
    leaked = not sees(identity.search, memory.scope)
    search = (
        "its filter should have excluded it, so check how that is applied"
        if leaked
        else f"this one searched {format_scope(identity.search)}"
    )
    return finding(
        case, "foreign_scope", memory, backer.served.recall if backer.served else None,
        summary=f"The answer came from {cite(memory)}, which belongs to {format_scope(memory.scope)}, and {asker} was "
        "asking.",
        fix=f"Filter every search by the asker ({asker}); {search}. "
        f"Leave {memory.id} as it is, and treat this as a possible leak of its owner's data.",
    )  # fmt: skip


def foreign_source(case: Case, step: Step) -> Finding | None:
    """A memory was made from someone else's messages alone."""
    memory, links = step.memory, step.current
    if not links or any(link.basis != "recorded" or compatible(memory.scope, link.parent.scope) for link in links):
        return None
    source = links[0].parent
    return finding(
        case, "foreign_scope", memory, source,
        summary=f"{cite(memory)} is stored under {format_scope(memory.scope)}, and was made from {cite(source)}, which "
        f"belongs to {format_scope(source.scope)}.",
        fix=f"Move {memory.id} to its owner, and take a write's scope from its source. Treat this as a possible leak.",
        proven=case.answer is None,
    )  # fmt: skip


def wrong_owner(case: Case, step: Step) -> Finding | None:
    """No message of its owner's says it, and someone else said it just before it was written."""
    memory, written = step.memory, step.origins.version.since
    if not (memory.scope and written) or step.origins.broken or is_derived(memory):
        return None
    for link in step.current:
        in_turn = link.parent.at is None or written - link.parent.at < SAME_TURN
        if link.basis == "recorded" or link.via or link.support.most or (link.support.some and in_turn):
            return None
    if not messages_complete(case, memory) or not (search := case.lookup.search_words(memory.text)):
        return None
    said = said_by_others(case, memory.scope, written, search)
    for best in case.lookup.closest(memory.text, [message.text for message in said])[:1]:
        if best.most:
            source = said[best.index]
            return finding(
                case, "foreign_scope", memory, source,
                summary=f"{cite(memory)} is stored under {format_scope(memory.scope)}, who never said it. "
                f"{format_scope(source.scope)} did, in {cite(source)}, just before it was written.",
                fix=f"Move {memory.id} to its owner, and take a write's scope from its source. Treat this as a "
                "possible leak.",
                by_absence=True,
            )  # fmt: skip
    return None


def retired_but_served(case: Case, backer: Backer, *, in_doubt: bool = False) -> Finding | None:
    """`in_doubt`: accept a retirement of unknown time, because the memory's replacement was already there."""
    memory, standing = backer.memory, case.standing(backer.memory)
    if standing.state not in (State.RETIRED, State.REPLACED) or (standing.doubt and not in_doubt):
        return None
    successor = case.history.successor(memory)
    by = f" in favour of {cite(successor)}" if successor else ""
    how = "was still returned" if backer.served else "is the only memory that says what the answer does"
    return finding(
        case, "retired_but_served", memory, successor, standing.row,
        summary=f"{cite(memory)} was {standing.state.value} on {human_time(standing.since)}{by}, and {how}.",
        fix=f"Exclude retired memories from the search, and drop {memory.id} from any index or cache that still "
        "holds it. Keep the row: it is the history.",
    )  # fmt: skip


def retired_parent(case: Case, step: Step, chain: Chain) -> Finding | None:
    """A retired memory still feeds a live rule, or is all that a live memory rests on."""
    retired = retired_sources(case, step, chain)
    only = len(retired) == len(step.current)
    for parent, standing in retired:
        successor = case.history.successor(parent)
        by_flags = only or any((other.memory.layer or "").lower() == "rule" for other in chain.steps)
        rivals = ask_rivals(case, parent, [successor]) if successor and not by_flags else []
        if by_flags or any(rival.reading.likely for rival in rivals):
            unsure = _ended_with(step, standing)
            doubt = f" Or the write of {step.memory.id} retired it, which the store does not say." if unsure else ""
            found = finding(
                case, "retired_but_served", parent, chain.head, standing.row, successor,
                summary=f"{cite(parent)} was retired on {human_time(standing.since)}, and still feeds "
                f"{cite(chain.head)}, which is live.{doubt}",
                fix=f"Take out of {chain.head.id} what rested on that source, and have retiring a memory flag whatever "
                "was built on it.",
                proven=by_flags and not unsure,
            )  # fmt: skip
            return close_call(found, unsure)
    return None


def retired_sources(case: Case, step: Step, chain: Chain) -> list[tuple[Memory, StateAt]]:
    """The cited parents that were retired with nothing that says the same in their place."""
    if case.standing(chain.head).state is not State.LIVE:
        return []
    parents = (link.parent for link in step.current if isinstance(link.parent, Memory) and link.basis == "recorded")
    standings = ((parent, case.standing(case.history.as_of(parent, case.moment))) for parent in parents)
    retired = [(parent, standing) for parent, standing in standings if standing.state is State.RETIRED]
    # A summary that archives its inputs may leave no record but that: several ended as it was written, none deleted.
    archived = {parent.id for parent, end in retired if end.row is None and _ended_with(step, end)}
    return [
        (parent, standing)
        for parent, standing in retired
        if not (parent.id in archived and len(archived) > 1) and not _absorbed(case, parent, standing, step, chain)
    ]


def _absorbed(case: Case, parent: Memory, end: StateAt, step: Step, chain: Chain) -> bool:
    """Whether the store records that the parent was retired because something that says the same took its place."""
    rows, written = case.history.rows(parent.id), step.origins.version
    if parent.superseded_by in chain.ids or (rows and rows[-1].action == "merge"):
        return True
    # One transaction stamps all its rows alike.
    if end.since is not None and end.since == written.since:
        return True
    jobs = case.evidence.jobs_by_output.get(step.memory.id, ())
    if end.row and end.row.job:
        if end.row.job in {written.row and written.row.job, *(job.id for job in jobs)}:
            return True
    elif end.since and any(job.at and job.settled_at and job.at <= end.since <= job.settled_at for job in jobs):
        return True
    successor = case.history.successor(parent)
    return successor is not None and case.lookup.is_duplicate(parent.text, successor.text)


def _ended_with(step: Step, end: StateAt) -> bool:
    """Whether one run may have written a memory and retired its source: the times are near, and no actors differ."""
    actors = {row.actor for row in (step.origins.version.row, end.row) if row and row.actor}
    return bool(len(actors) < 2 and end.since and step.memory.at and abs(end.since - step.memory.at) <= STAMP_SLACK)


def distorted(case: Case, step: Step, *, known_wrong: bool = False) -> Finding | None:
    """`known_wrong`: the user says that the memory is wrong, so a seeming difference is the likeliest fault."""
    if found := misdated(case, step):
        return found
    how = step.sourcing.distortion if step.sourcing else None
    sure = step.sourcing is not None and step.sourcing.faithful is Says.NO
    if how is None or not (sure or known_wrong) or not step.current or not _is_known_source(case, step):
        return None
    return close_call(misstated(case, step.memory, step.candidates[how.source], how), not sure)


def misdated(case: Case, step: Step) -> Finding | None:
    """A relative date in an imported conversation was counted from the day of the import."""
    memory = step.memory
    for source in (link.parent for link in step.current[:1]):
        said = said_before_import(case, memory, source)
        if said and source.at and (date := case.lookup.counted_from_import(memory.text, source.text, said, source.at)):
            return finding(
                case, "distorted", memory, source,
                summary=f"{cite(memory)} has {words(date)}, counted from the import on {human_time(source.at)}. Its "
                f"source {cite(source)} was said on {human_time(said)}.",
                fix=f"Correct the date in {memory.id}, and give extraction each conversation's own date as today.",
            )  # fmt: skip
    return None


def maybe_distorted(case: Case, step: Step) -> Finding | None:
    """The user says that the memory is wrong, and the judge could not call it faithful to a source that it has."""
    sourcing = step.sourcing
    if not (sourcing and sourcing.faithful is Says.UNSURE and step.current and _is_known_source(case, step)):
        return None
    sure = (index for index, reading in sourcing.sources.items() if reading.sure)
    return first(
        close_call(misstated(case, step.memory, step.candidates[index], Distortion("other", index))) for index in sure
    )


def _is_known_source(case: Case, step: Step) -> bool:
    """A rewrite with no pointer, or a memory from long after the message, may have a source that is not on record."""
    link, version = step.current[0], step.origins.version
    if link.basis == "recorded" or link.via:
        return True
    # An entry of a file that no logged call wrote may be a person's own edit.
    if step.memory.load_rule and not step.memory.likely_sources:
        return False
    distant = version.since and link.parent.at and version.since - link.parent.at > SOURCE_AGE
    rewritten = version.row and version.row.action != "add"
    # Another value may have come from a later turn. The same values would hardly be said again in the same words.
    how = step.sourcing.distortion if step.sourcing else None
    distant = distant and not (link.support.most and how and how.kind == "speaker")
    return not (rewritten and not link.support.most) and not (distant and not messages_complete(case, step.memory))


def misstatement(case: Case, claim: WalkedClaim, chain: Chain | None, forward: ForwardResult) -> Finding | None:
    """The memory behind the claim misstates the very message that holds the right fact."""
    said = {said.message.id: said.message for said in forward.said}
    if chain is None:
        # The answer shares no words with any hit, yet the first hit may garble that very message.
        hits = (served.memory for served in delivered_by(case)[:1] if served.memory)
        return first(
            distorted(case, judge_step(case, hit))
            for hit in hits
            if said.keys() & exchange(case, find_origins(case, hit))
        )
    for step in chain.steps:
        near = exchange(case, step.origins)
        if (message := next((message for key, message in said.items() if key in near), None)) and _is_known_source(
            case, step
        ):
            # What the user only asked about or implied, and the agent then asserted, was never said.
            hinted = not any(said.reading.sure for said in forward.said)
            invented = ungrounded(case, step, known_wrong=hinted)
            found = distorted(case, step) or invented or _contradicts(case, step, message, claim, forward.fact)
            if found := found or distorted(case, step, known_wrong=True):
                return found
    return None


def _contradicts(case: Case, step: Step, message: Message, claim: WalkedClaim, fact: str) -> Finding | None:
    """The memory has the wrong detail where the message has the right one, and no other source gave it that."""
    others = [record for record in step.candidates if record.id != message.id and not is_agents_own(record)]
    for rival in ask_rivals(case, step.memory, [message], fact, claim.text):
        ours, theirs = rival.reading.against, rival.reading.words
        elsewhere = any(case.lookup.adds_to(" ".join(ours), other.text, [message.text]) for other in others)
        if rival.reading.likely and not elsewhere:
            how = Distortion("value" if ours and theirs else "other", 0, ours, theirs)
            return close_call(misstated(case, step.memory, message, how), not rival.reading.sure)
    return None


def misstated(case: Case, memory: Memory, source: Record, how: Distortion) -> Finding:
    template = _DIFFERENCES[how.kind]
    if ("{ours}" in template and not how.memory_words) or ("{theirs}" in template and not how.source_words):
        template = _DIFFERENCES["other"]
    difference = template.format(
        ours=words(how.memory_words), theirs=words(how.source_words), source=f"its source {cite(source)}"
    )
    # An agent that writes its own files also learns from its tools, whose output is not on record.
    elsewhere = " It may come from a tool's output instead." if memory.load_rule else ""
    found = finding(
        case, "distorted", memory, source,
        summary=f"{cite(memory)} {difference}.{elsewhere}",
        fix=f"Correct that one fact in {memory.id} to what {source.id} says, review whatever was built on it, and "
        f"add {source.id} to the tests of the step that wrote it.",
    )  # fmt: skip
    return close_call(found, bool(elsewhere)) or found


def ungrounded(case: Case, step: Step, *, known_wrong: bool = False) -> Finding | None:
    """`known_wrong`: the user has given the right fact, so a doubt weighs less."""
    memory, links = step.memory, step.current
    confirmed = step.sourcing.confirmed if step.sourcing else Says.YES
    own = [link.parent for link in links if is_agents_own(link.parent)]
    if not own or step.origins.broken or confirmed is Says.YES or (confirmed is Says.UNSURE and not known_wrong):
        return None
    recorded = links[0].basis == "recorded"
    if not (recorded or links[0].via or memory.likely_sources) and not messages_complete(case, memory):
        return None
    found = finding(
        case, "ungrounded", memory, own[0],
        summary=f"{cite(memory)} rests only on the agent's own words in {cite(own[0])}, which nobody confirmed.",
        fix=f"Check {memory.id} against your own records, since only the agent said it, and take out what they do not "
        "confirm. Stop extracting facts from assistant turns.",
        proven=recorded and len(own) == len(links),
        by_absence=not recorded,
    )  # fmt: skip
    return close_call(found, confirmed is Says.UNSURE)


def is_agents_own(record: Record) -> bool:
    return isinstance(record, Answer) or getattr(record, "role", None) == "assistant"


def unsourced(case: Case, step: Step, *, known_wrong: bool = False) -> Finding | None:
    """`known_wrong`: the user has given the right fact, so a doubt about paraphrase weighs less."""
    memory = step.memory
    if step.sourcing is None or step.origins.broken or case.evidence.may_be_hidden(memory):
        return None
    # A deleted memory with no owner may be a stranger's, whose messages were not read.
    relation, source = case.evidence.identity.relation, case.evidence.source
    if case.history.is_ownerless(memory) and Relation.STRANGER in map(relation, source.scopes):
        return None
    doubts = step.sourcing.sources.values()
    if any(reading.likely for reading in doubts) or (doubts and not known_wrong) or not messages_complete(case, memory):
        return None
    # A rewrite that no message explains is a direct edit.
    edited = not step.current and previous_version(case, memory)
    return None if edited else close_call(_no_source(case, step), bool(doubts))


def unsaid(case: Case, step: Step, claim: WalkedClaim, fact: str) -> Finding | None:
    """The nearest message is an old and faint match, and has nothing of the detail that the user says is wrong."""
    links, written = step.current, step.origins.version.since
    if not links or written is None or not messages_complete(case, step.memory):
        return None
    faint = all(link.basis == "inferred" and link.via is None and not link.support.most for link in links)
    old = all(link.parent.at and written - link.parent.at > SAME_SITTING for link in links)
    given = [fact, case.question or ""]
    spoken = any(
        case.lookup.adds_to(claim.text, link.parent.text, given) for link in (*links, *step.origins.runners_up)
    )
    return close_call(_no_source(case, step)) if faint and old and not spoken else None


def _no_source(case: Case, step: Step) -> Finding:
    memory = step.memory
    return finding(
        case, "unsourced", memory, *(link.parent for link in step.current[:1]),
        summary=f"{cite(memory)} has no source: the messages are all on record, and none speaks of the matter.",
        fix=f"Check {memory.id} at a source that knows, and take the fact out if it is false. Find what wrote it on "
        f"{human_time(memory.at)}, and make every write name its source.",
        by_absence=True,
    )  # fmt: skip


def expired(case: Case, memory: Memory) -> Finding | None:
    if case.standing(memory).state is not State.EXPIRED:
        return None
    return finding(
        case, "stale", memory,
        summary=f"{cite(memory)} expired on {human_time(memory.expires_at)}, and "
        f"{'was still used' if case.answer else 'is still in the store'}.",
        fix=f"Filter expired memories out of the search, and refresh the fact in {memory.id} from its source.",
        proven=case.answer is None,
    )  # fmt: skip


def age_when_written(case: Case, origins: Origins) -> str | None:
    """How old a memory's fact already was when it was written, if that is old."""
    memory, written = origins.memory, origins.version.since
    said = (link.parent.at for link in origins.current if isinstance(link.parent, Message) and link.parent.at)
    dated = memory.valid_at or max(said, default=None)
    if not dated or not written or (written - dated) / timedelta(days=1) <= case.evidence.source.limits.old_after_days:
        return None
    return (
        f"{cite(memory)} dates from {human_time(dated)}, so it was {human_span(written - dated)} old when it "
        "was written"
    )


def old_when_written(case: Case, origins: Origins) -> Finding | None:
    if (age := age_when_written(case, origins)) is None:
        return None
    sources = [link.parent for link in origins.current if isinstance(link.parent, Message)]
    return finding(
        case, "stale", origins.memory, *sources[:1],
        summary=f"{age}, and nothing newer reached the store.",
        fix=f"Replace the old fact in {origins.memory.id} with the current one, and show the agent how old each "
        "memory's fact is.",
    )  # fmt: skip


def bad_source(case: Case, chain: Chain, claim: WalkedClaim) -> Finding:
    roots = [link.parent for link in chain.roots[:50]]
    roots = [root for root in roots if not is_agents_own(root)] or roots
    source = roots[case.lookup.closest(claim.text, [root.text for root in roots])[0].index]
    return finding(
        case, "bad_source", source, chain.head,
        summary=f"{cite(chain.head)} faithfully repeats {cite(source)}, which was wrong or has since changed. "
        "The right fact never reached the store.",
        fix=f"Correct the fact where {source.id} came from, then store the right one and take the wrong one "
        f"out of {chain.head.id}.",
        by_absence=True,
    )  # fmt: skip
