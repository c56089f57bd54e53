"""silent_conflict: two values met, and nothing chose well between them."""

from msgspec.structs import replace

from whymem._engine.diagnose.finding import cite, close_call, finding, words
from whymem._engine.walk.backward import judge_step
from whymem._engine.walk.case import Case
from whymem._engine.walk.holding import is_stated
from whymem._engine.walk.origins import find_origins, previous_version
from whymem._engine.walk.rivals import ask_rivals
from whymem._engine.walk.shortlist import is_rule
from whymem._judge.questions import Says
from whymem._model.records import Audit, Memory, Message
from whymem._model.times import human_time, surely_before
from whymem._model.trace import Finding
from whymem._model.visible import quoted

_STRENGTH = {"user": 3, "document": 2, "tool": 2, "system": 2, "assistant": 1}
_WELL_REINFORCED = 3


def overwritten(case: Case, now: Memory, before: Memory, row: Audit | None) -> Finding:
    new, old = (_source(case, memory) for memory in (now, before))
    why = (
        _weaker(new, old, now, before)
        or _unprompted(case, new, old, row)
        or "and no source shows that the new value is the better one"
    )
    when = human_time(row.at if row else now.at)
    return finding(
        case, "overwritten", row or now, now, before, new, old,
        summary=f"On {when}, {row.id if row else now.id} replaced {quoted(before.text, 90)} with "
        f"{quoted(now.text, 90)}, {why}.",
        fix=f"Put the earlier value back in {now.id}, and keep its other facts. Let no update replace a value that "
        "came from a newer or stronger source (the user, then a document or tool, then the assistant).",
    )  # fmt: skip


def overwritten_by_weaker(case: Case, memory: Memory) -> Finding | None:
    """With no right fact given, a replacement is a fault only if its source is the older or the weaker."""
    replaced = [(older, case.standing(older).row) for older in case.evidence.superseded_by.get(memory.id, ())]
    if previous := previous_version(case, memory):
        replaced.insert(0, (replace(memory, text=previous.text), case.history.version_of(memory, case.moment).row))
    for before, row in replaced:
        new, old = _source(case, memory), _source(case, before)
        if _weaker(new, old, memory, before) or _unprompted(case, new, old, row):
            # The store itself put one in the other's place, so an unsure reading is enough.
            rivals = [rival for rival in ask_rivals(case, before, [memory]) if rival.reading.says is not Says.NO]
            if not rivals and case.judge.by_words:
                # Both answer one question, which words cannot always see for themselves.
                rivals = [
                    rival
                    for rival in ask_rivals(case, memory, [before], before.text, memory.text)
                    if rival.reading.says is Says.YES
                ]
            # Words know few pairs of rival values, and an agent's edit that loses the old one shows such a pair.
            edited = case.judge.by_words and before.id == memory.id and new and new.role == "assistant"
            on_subject = edited and case.lookup.mentions(memory.text, before.text) is Says.YES
            if on_subject and not is_stated(case, before.text, [memory]):
                return overwritten(case, memory, before, row)
            for rival in rivals:
                return close_call(overwritten(case, memory, before, row), not rival.reading.sure)
    return None


def _source(case: Case, memory: Memory) -> Message | None:
    sources = [link.parent for link in find_origins(case, memory).current if isinstance(link.parent, Message)]
    source = max(sources, key=lambda source: _STRENGTH.get(source.role or "", 0), default=None)
    if source is None or source.role != "assistant":
        return source
    # The agent's "Node 22 it is" may have more of the memory's words than the turn that it confirms.
    step = judge_step(case, memory)
    confirmed = step.sourcing is not None and step.sourcing.confirmed is Says.YES
    users = (turn for turn in case.evidence.neighbours(source)[0] if turn.role == "user" and confirmed)
    return next((turn for turn in users if case.lookup.adds_to(memory.text, turn.text, [])), source)


def _weaker(new: Message | None, old: Message | None, now: Memory, before: Memory) -> str | None:
    if new and old and 0 < _STRENGTH.get(new.role or "", 0) < _STRENGTH.get(old.role or "", 0):
        return f"on the word of the {new.role} ({new.id}) against the {old.role}'s ({old.id})"
    if new and old and surely_before(new.at, old.at):
        return f"from an older source: {new.id} dates from {human_time(new.at)}, and {old.id} from {human_time(old.at)}"
    if surely_before(
        now.valid_at,
        before.valid_at if now.id != before.id else old.at if old and new and new.role == "document" else None,
    ):
        return f"from a source that dates from {human_time(now.valid_at)}"
    return None


def _unprompted(case: Case, new: Message | None, old: Message | None, row: Audit | None) -> str | None:
    """The agent made the edit itself, and no message gave it the new value."""
    by_agent = row is not None and row.actor == "assistant" and case.evidence.complete("message", row.at)
    return (
        f"on the agent's own word, against the user's ({old.id})"
        if by_agent and new is None and old and old.role == "user"
        else None
    )


def drift(case: Case, first: Memory, second: Memory) -> Finding | None:
    old, new = (second, first) if surely_before(second.at, first.at) else (first, second)
    if not (is_rule(old) and is_rule(new)) or not surely_before(old.at, new.at):
        return None
    weight = old.reinforced if old.reinforced is not None else len(old.sources or ())
    if weight < _WELL_REINFORCED:
        return None
    rising = f", reinforced {new.reinforced:g} times," if new.reinforced else ""
    return finding(
        case, "drift", old, new,
        summary=f"The old {old.layer} {cite(old)}, reinforced {weight:g} times, and the newer {cite(new)}{rising} say "
        "the opposite.",
        fix=f"Confirm that {new.id} holds now, then take the old rule out of {old.id}. Let reinforcement fade with "
        "age, so that a rule cannot win on its count alone.",
    )  # fmt: skip


def both_live(
    case: Case, culprit: Memory, other: Memory, ours: tuple[str, ...], theirs: tuple[str, ...], *, known_wrong: bool
) -> Finding:
    differing = f" ({words(ours)} against {words(theirs)})" if ours and theirs else ""
    choice = (
        f"Take the wrong fact out of {culprit.id}"
        if known_wrong
        else f"Confirm that the newer {other.id} is right, then take the old fact out of {culprit.id}"
    )
    return finding(
        case, "both_live", culprit, other,
        summary=f"{cite(culprit)} and {cite(other)} disagree{differing}. Both are live, and nothing records a choice.",
        fix=f"{choice}, and retire it only if it says nothing else. At write time, look for a live memory that the "
        "new one contradicts.",
    )  # fmt: skip
