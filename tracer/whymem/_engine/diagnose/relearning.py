"""relearned and feedback_loop: extraction read something that it should not have read again."""

from whymem._engine.diagnose.finding import cite, close_call, finding
from whymem._engine.diagnose.removals import is_maintenance
from whymem._engine.diagnose.wrong_source import is_agents_own
from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.backward import Step, judge_step, messages_complete
from whymem._engine.walk.case import SAME_TURN, STAMP_SLACK, Case, once_per_memory
from whymem._engine.walk.holding import is_stated
from whymem._engine.walk.origins import find_origins
from whymem._engine.walk.shortlist import Worded, memories_like, messages_like
from whymem._judge.questions import Says
from whymem._model.memo import memoized
from whymem._model.records import Audit, Memory, Message
from whymem._model.times import human_time, surely_before
from whymem._model.trace import Finding

_SHORTLIST = 8
_LONGEST_LOOP = 50
# A prompt sets pasted memories apart with at least one of these.
_FRAMING = frozenset('\n:：<[{("')


def relearned(case: Case, step: Step) -> Finding | None:
    """A fact was deleted, and then extracted again from a message that is older than the deletion."""
    memory, sources = step.memory, [link.parent for link in step.current]
    if not sources or not all(isinstance(source, Message) and source.at for source in sources):
        return None
    source = max(sources, key=lambda message: message.at or case.moment)
    rows = case.history.rows(memory.id)
    writes = [row for row in rows if row.after is not None and case.is_past(row)]
    written = writes[-1].at if writes else step.origins.version.since
    if not written or not source.at or written - source.at < STAMP_SLACK:
        return None
    if writes and (writes[-1].action == "revert" or writes[-1].actor == "user"):
        return None
    for deleted, row in [*((memory, row) for row in rows if row.action == "delete"), *_deleted_like(case, step)]:
        when = row.at if row else deleted.retired_at
        # A delete and an add in one breath are one rewrite.
        if not when or not surely_before(source.at, when) or written - when < STAMP_SLACK:
            continue
        if (row and is_maintenance(case, row)) or not _is_same_fact(case, deleted, step):
            continue
        later = messages_like(case, memory.text, _SHORTLIST, lambda turn: not is_agents_own(turn))
        if is_stated(case, memory.text, [turn for turn in later if turn.at and when < turn.at <= written]):
            continue
        found = finding(
            case, "relearned", memory, deleted, row, source,
            summary=f"{cite(deleted)} was deleted{f' by {row.actor}' if row and row.actor else ''} on "
            f"{human_time(when)}. On {human_time(written)} the fact was learned again as {cite(memory)}, from the "
            f"older message {source.id}.",
            fix=f"Take the fact out of {memory.id} again, and keep {source.id} away from the next extraction.",
        )  # fmt: skip
        # Without a row, nothing shows that the deletion was on purpose.
        return close_call(found, row is None)
    return None


def _deleted_like(case: Case, step: Step) -> list[tuple[Memory, Audit | None]]:
    """The memories with this one's source or words that were removed with no successor, each with its row."""
    if not (deleted := _deleted(case)):
        return []
    siblings = [child for link in step.current[:_SHORTLIST] for child in case.evidence.children.get(link.parent.id, ())]
    alike = memories_like(case, step.memory.text, _SHORTLIST, lambda other: other.id in deleted)
    return [
        (other, ending.row)
        for other in {other.id: other for other in (*siblings, *alike)}.values()
        if other.id != step.memory.id and not other.superseded_by and compatible(other.scope, step.memory.scope)
        if (ending := case.history.ending(other)) and (ending.row is None or ending.row.action == "delete")
    ]


@memoized
def _deleted(case: Case) -> set[str]:
    return {memory.id for _, memory in case.evidence.retired if not memory.superseded_by}


def _is_same_fact(case: Case, deleted: Memory, step: Step) -> bool:
    memory = step.memory
    if case.lookup.is_verbatim(deleted.text, memory.text):
        return True
    sources = {link.parent.id for link in find_origins(case, deleted).current}
    if sources.isdisjoint(link.parent.id for link in step.current):
        return case.lookup.is_duplicate(deleted.text, memory.text)
    # A memory that was deleted for misstating its message may rightly be extracted again.
    sourcing = judge_step(case, deleted).sourcing
    if sourcing and sourcing.faithful is Says.NO:
        return False
    return (
        case.lookup.is_duplicate(deleted.text, memory.text)
        or is_stated(case, deleted.text, [memory])
        or is_stated(case, memory.text, [deleted])
    )


def feedback_loop(case: Case, step: Step) -> Finding | None:
    """The memory was extracted from a recalled copy of itself, and nobody ever said the first copy."""
    copies, prompts = [step.memory], []
    while len(copies) < _LONGEST_LOOP and (echo := _echoed(case, copies[-1])):
        prompts.append(echo[0])
        copies.append(echo[1])
    first = copies[-1]
    if not prompts or _was_said(case, first):
        return None
    found = finding(
        case, "feedback_loop", first, *copies, *prompts[:3],
        summary=f"{cite(step.memory)} was extracted from {cite(prompts[0])}, which only repeats the recalled memory "
        f"{copies[1].id}. The copies go back to {cite(first)}, which no message from anyone but the agent supports.",
        fix=f"Check {first.id} against your own records. If it is false, retire it with all its copies. Keep recalled "
        "memories out of what extraction reads.",
        by_absence=True,
    )  # fmt: skip
    return close_call(found, not messages_complete(case, first))


def _was_said(case: Case, memory: Memory) -> bool:
    step = judge_step(case, memory)
    if step.sourcing is None or not any(reading.likely for reading in step.sourcing.sources.values()):
        return bool(step.origins.broken)
    return step.sourcing.confirmed is not Says.NO and _echoed(case, memory) is None


@once_per_memory
def _echoed(case: Case, memory: Memory) -> tuple[Worded, Memory] | None:
    """If all of a memory's sources only repeat an earlier memory: the first of them, and that memory."""
    sources, echoes = [link.parent for link in find_origins(case, memory).current[:_SHORTLIST]], []
    if any(isinstance(source, Memory) for source in sources):
        return None
    for source in sources:
        if (earlier := _repeated_in(case, memory, source)) is None:
            return None
        echoes.append((source, earlier))
    return echoes[0] if echoes else None


def _repeated_in(case: Case, memory: Memory, source: Worded) -> Memory | None:
    def is_earlier(other: Memory) -> bool:
        return other.id != memory.id and surely_before(other.at, source.at) and surely_before(other.at, memory.at)

    spoken = not is_agents_own(source)
    if spoken and _FRAMING.isdisjoint(source.text):
        return None
    alike = memories_like(case, memory.text, _SHORTLIST, is_earlier)
    if spoken and case.lookup.without_quotes(source.text, [other.text for other in alike]) is None:
        return None
    alike = [other for other in alike if case.lookup.mentions(other.text, memory.text) is Says.YES]
    if spoken:
        rest = case.lookup.without_quotes(source.text, [other.text for other in alike])
        if rest is None or case.lookup.mentions(rest, memory.text) is Says.YES:
            return None
        return next((other for other in alike if case.lookup.without_quotes(source.text, [other.text])), None)
    alike = [other for other in alike if case.lookup.is_duplicate(other.text, memory.text)]
    recalled = {
        hit.memory
        for recall in (case.evidence.recalls if alike else ())
        if recall.at and source.at and recall.at <= source.at <= recall.at + SAME_TURN
        for hit in recall.hits or ()
        if hit.returned
    }
    return next((other for other in alike if other.id in recalled), None)
