"""What the findings of one claim show: the right fact, and the memories that hold the wrong one."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.diagnose.artifacts import Result
from whymem._engine.evidence.history import State
from whymem._engine.walk.backward import Step
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import ForwardResult
from whymem._engine.walk.rivals import ask_rivals
from whymem._judge.questions import Distortion, Mistake, Reading, Says
from whymem._model.records import Audit, Memory, Message
from whymem._model.trace import Finding

_FEW_WORDS = 3
_CONFLICTS = ("both_live", "drift")
_BLAME_A_MEMORY = (*_CONFLICTS, "distorted", "ungrounded", "unsourced", "stale", "relearned", "feedback_loop")
_CLOSE_CALL = "this is a close call"


class RightFact(Struct, frozen=True, kw_only=True):
    text: str
    stored: Memory | None = None
    """The live memory that holds it now."""
    source: str | None = None
    """The message that says it."""
    confirm: str | None = None
    """What to make sure of before storing it."""
    doubt: str | None = None
    """Why no step stores it."""


class Wrong(Struct, frozen=True):
    memory: Memory
    mistake: Mistake
    confirm: str | None = None
    """What to make sure of before changing it."""
    doubt: str | None = None
    """Why no step changes it, as a clause."""


def right_fact(case: Case, result: Result, faults: list[Finding]) -> RightFact | None:
    """`case` is as of now."""
    if result.forward:
        return _given(case, result.forward, faults)
    about = result.claim.text if result.claim else ""
    for found in faults:
        if right := _shown(case, result, found, about):
            doubt = "Check that this is what the user meant, and store it if so." if found.close_call else None
            return replace(right, doubt=doubt)
    return None


def _is_live(case: Case, memory: Memory) -> bool:
    return case.standing(memory).state is State.LIVE and not case.evidence.may_be_hidden(memory)


def _given(case: Case, forward: ForwardResult, faults: list[Finding]) -> RightFact:
    """The user's fact, in the store's own words where it has them."""
    fact, lookup = forward.fact, case.lookup
    for holder in forward.holders:
        now = case.history.memory(holder.memory.id)
        text = lookup.statement(holder.memory.text, fact)
        if now and text in now.text and _is_live(case, now):
            return RightFact(text=text, stored=now)
    said = forward.said[0].message if forward.said else None
    right = RightFact(text=fact, source=said.id if said else None)
    if held := next((holder.memory for holder in forward.holders if holder.reading.sure), None):
        return replace(right, text=lookup.statement(held.text, fact), confirm=_if_removed(faults[0], held))
    if len(fact.split()) > _FEW_WORDS or not fact.isascii() or not case.question:
        return right
    # A bare value, such as "York", says nothing as a memory.
    return replace(right, text=f"{case.question} {fact}")


def _shown(case: Case, result: Result, found: Finding, about: str) -> RightFact | None:
    """With no fact given: the other side of a conflict, the source that was misstated, or what never landed."""
    memories = [record for record in found.cited if isinstance(record, Memory)]
    message = next((record for record in found.cited if isinstance(record, Message)), None)
    source: Memory | Message | None = None
    if found.cause in _CONFLICTS or found.cause == "overwritten":
        source = memories[1]
    elif found.cause == "distorted":
        how = _distortions(result).get(memories[0].id)
        source = None if how and how.kind == "one_off" else message or memories[1]
        about = f"{memories[0].text} {' '.join(how.source_words if how else ())}"
    elif found.class_ in ("retrieval_miss", "failed_join") and found.cause not in ("dangling_id", "over_merge"):
        source = memories[0] if memories and memories[0].id == found.culprit else None
    elif found.cause == "phantom_write" and isinstance(row := found.cited[0], Audit) and row.after and not message:
        return RightFact(text=row.after)
    elif found.class_ == "missing_settlement" and not _is_missed_delete(found):
        behind = result.chain.ids if result.chain and message else ()
        held = (memory for memory in memories if memory.id not in behind and found.cause != "never_extracted")
        source = next(held, message)
    if source is None:
        return None
    text = case.lookup.statement(source.text, about)
    if isinstance(source, Message):
        return RightFact(text=text, source=source.id)
    return RightFact(text=text, stored=source if _is_live(case, source) else None, confirm=_if_removed(found, source))


def _if_removed(found: Finding, memory: Memory) -> str | None:
    removed = found.cause in ("lost", "wiped")
    return f"Check that the user did not ask for {memory.id} to be forgotten." if removed else None


def _is_missed_delete(found: Finding) -> bool:
    return found.cause == "phantom_write" and isinstance(row := found.cited[0], Audit) and row.action == "delete"


def _distortions(result: Result) -> dict[str, Distortion | None]:
    steps = result.chain.steps if result.chain else ()
    return {step.memory.id: step.sourcing.distortion for step in steps if step.sourcing}


def wrong_memories(case: Case, result: Result, faults: list[Finding], right: RightFact | None) -> list[Wrong]:
    """The memories that the findings blame, those between them and the answer, and others that state the claim."""
    wrongs: dict[str, Wrong] = {}
    # A memory that is someone else's may be true of them: it is moved, and keeps its text.
    spared = {found.culprit for found in faults if found.cause == "foreign_scope"}
    spared.add(right.stored.id if right and right.stored else None)
    for wrong in (*_blamed(case, result, faults, right), *_backers(case, result, faults, right)):
        if wrong.memory.id not in spared and case.evidence.is_own(wrong.memory):
            wrongs.setdefault(wrong.memory.id, wrong)
    return list(wrongs.values())


def _blamed(case: Case, result: Result, faults: list[Finding], right: RightFact | None) -> Iterator[Wrong]:
    carriers, distortions = _Carriers(result.chain.steps if result.chain else ()), _distortions(result)
    for found in faults:
        if (memory := _memory_blamed(result, found)) is None:
            continue
        how = distortions.get(memory.id)
        reading = _against(case, result, memory, right)
        mistake = Mistake(
            claim=result.claim.text
            if result.claim and result.chain and memory.id == result.chain.head.id
            else memory.text,
            words=(how.memory_words if how else ()) or reading.against,
            right=right.text if right else None,
        )
        # A right fact shows a memory to be wrong if it is the verdict on the claim, or if the two disagree.
        known = result.forward and (found is result.findings[0] or reading.says is Says.YES)
        confirm, doubt = (None, None) if known else _to_confirm(found, memory)
        if found.close_call or faults[0].close_call:
            doubt = _CLOSE_CALL
        yield Wrong(memory, mistake, confirm, doubt)
        for copy in found.cited[1:] if found.cause == "feedback_loop" else ():
            if isinstance(copy, Memory):
                yield Wrong(copy, replace(mistake, claim=memory.text), None, doubt)
        for derived, rests_on_more in carriers.of(memory):
            is_refuted = result.forward and result.chain and derived.id == result.chain.head.id
            why = doubt or (f"it rests on more than {memory.id}" if rests_on_more and not is_refuted else None)
            claim = f"{mistake.claim} {result.claim.text if result.claim else ''}"
            yield Wrong(derived, replace(mistake, claim=claim), None, why)


def _memory_blamed(result: Result, found: Finding) -> Memory | None:
    memories = [record for record in found.cited if isinstance(record, Memory)]
    if found.cause == "retired_but_served":
        # A retired source still feeds the head of the chain. A retired hit is the search's fault.
        head = result.chain.head if result.chain else None
        return head if head and head.id != found.culprit and head.id in found.records else None
    if found.cause == "dangling_id" and result.forward and found is result.findings[0]:
        return memories[-1]
    blames = found.cause in (*_BLAME_A_MEMORY, "overwritten", "bad_source") or _is_missed_delete(found)
    return next(iter(memories), None) if blames else None


def _to_confirm(found: Finding, memory: Memory) -> tuple[str | None, str | None]:
    """With no fact given, a finding may show that a memory is unfounded, and not that it is false."""
    if found.cause in _CONFLICTS:
        return f"Confirm that the newer {found.records[1]} is the one that holds.", None
    if found.cause in ("ungrounded", "feedback_loop"):
        return f"Check {memory.id} against your own records: only the agent said it.", None
    if found.cause == "unsourced":
        return None, "nothing on record says that it is, or that it is not"
    return None, None


class _Carriers:
    """The memories of a chain that carried a culprit's fact up to the answer. Each is given for its first culprit."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._given: set[int] = set()
        self._children: dict[str, list[int]] = {}
        for index, step in enumerate(steps):
            for link in step.current:
                self._children.setdefault(link.parent.id, []).append(index)

    def of(self, culprit: Memory) -> Iterator[tuple[Memory, bool]]:
        """Each with whether it has other sources too."""
        below, waiting, found = {culprit.id}, [culprit.id], list[int]()
        while waiting:
            for index in self._children.get(waiting.pop(), ()):
                if index not in self._given and (key := self._steps[index].memory.id) not in below:
                    below.add(key)
                    waiting.append(key)
                    found.append(index)
        self._given.update(found)
        for step in (self._steps[index] for index in sorted(found, reverse=True)):
            yield step.memory, any(link.parent.id not in below for link in step.current)


def _backers(case: Case, result: Result, faults: list[Finding], right: RightFact | None) -> Iterator[Wrong]:
    """A memory may be behind a wrong answer and still be true, so it goes only if the right fact contradicts it."""
    claim = result.claim
    if claim is None or right is None:
        return
    for backer in claim.backers:
        reading = _against(case, result, backer.memory, right)
        mistake = Mistake(claim=claim.text, words=reading.against, right=right.text)
        # With no fact given, the finding itself is that a later message took the memory back.
        taken_back = (
            not result.forward
            and backer is claim.behind
            and (right.source is not None or faults[0].cause == "split_identity")
        )
        if (reading.says is Says.YES or taken_back) and backer.reading.sure:
            yield Wrong(backer.memory, mistake, None, _CLOSE_CALL if faults[0].close_call else None)
        elif reading.likely or (result.forward and backer.reading.sure):
            yield Wrong(backer.memory, mistake, None, "it is behind the answer, but may be true")


def _against(case: Case, result: Result, memory: Memory, right: RightFact | None) -> Reading:
    """Whether the right fact contradicts the memory, and in which words."""
    if right is None:
        return Reading(Says.NO)
    fact, claim = (result.forward.fact, result.claim.text) if result.forward and result.claim else (None, None)
    readings = (
        rival.reading
        for text in dict.fromkeys(filter(None, (right.text, fact)))
        for rival in ask_rivals(case, memory, [Memory(id="", text=text, at=case.moment)], fact, claim)
    )
    return max(readings, key=lambda reading: (reading.says is Says.YES, reading.likely), default=Reading(Says.NO))
