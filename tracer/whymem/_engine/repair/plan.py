"""From the findings of each faulty claim to steps. A trace judges the past; a repair acts on the store as it is now."""

from collections.abc import Container
from datetime import UTC, datetime
from itertools import chain

from msgspec.structs import replace

from whymem._engine.diagnose.artifacts import Diagnosis, Result
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Relation, owner_of
from whymem._engine.repair.facts import RightFact, Wrong, right_fact, wrong_memories
from whymem._engine.repair.search import SearchChange, search_change
from whymem._engine.walk.case import Case
from whymem._engine.walk.rivals import ask_rivals
from whymem._engine.walk.shortlist import memories_like
from whymem._judge.judge import Judging
from whymem._model.causes import is_memory_fault
from whymem._model.records import Entity, Job, Memory, Scope
from whymem._model.repair import WRITES, Step
from whymem._model.scopes import TRANSIENT_KEYS, sees
from whymem._model.times import surely_before
from whymem._model.trace import Finding

_ORDER = ("check", *WRITES, "search", "manual")
_MOST_NAMED = 20
_MISSTATED = ("distorted", "overwritten")


class Plan:
    def __init__(self, case: Case) -> None:
        self.then = case
        self.case = replace(
            case, moment=max(datetime.now(UTC), case.moment), recalls=(), rejudged=True, judge=Judging(), memo={}
        )
        """The same evidence, as of now."""
        self.faults: list[Finding] = []
        self.search = SearchChange()
        self.entities: dict[str, tuple[str, str]] = {}
        """The memories that change entity, each with the one that it leaves and the one that it joins."""
        self._steps: list[Step] = []
        self._texts: dict[str, Step] = {}
        """The one rewrite or retire of each memory, however many claims it is behind."""

    @property
    def steps(self) -> tuple[Step, ...]:
        distinct = {repr(step): step for step in (*self._texts.values(), *self._steps)}
        return tuple(sorted(distinct.values(), key=lambda step: _ORDER.index(step.action)))

    def memory_for(self, step: Step) -> Memory | None:
        """The memory that a step changes. For an add, a stored one of the same owner, which shows where it goes."""
        if step.memory:
            return self.case.history.memory(step.memory)
        cited = (record for found in self.faults for record in found.cited if isinstance(record, Memory))
        alike = memories_like(self.case, step.after or "", 4, self.case.evidence.is_own)
        peers = (self.case.cache.get(memory.id) for memory in chain(cited, alike, self.case.evidence.memories))
        return next(
            (
                peer
                for peer in peers
                if isinstance(peer, Memory)
                and sees(step.scope or {}, peer.scope)
                and bool(peer.scope) == bool(step.scope)
            ),
            None,
        )

    def built_on(self) -> tuple[str, ...]:
        checked = (step.memory for step in self._steps if step.action in ("check", "manual") and step.before)
        level = [*(key for key, step in self._texts.items() if step.before != step.after), *filter(None, checked)]
        return tuple(memory.id for memory in self._descendants(level)[:_MOST_NAMED])

    def _descendants(self, level: list[str], stop_at: Container[str] = ()) -> list[Memory]:
        """The live memories that were made from these, directly or not, short of any in `stop_at`."""
        seen, found = set(level), list[Memory]()
        while level := [
            child.id
            for key in level
            for child in self.case.evidence.children.get(key, ())
            if child.id not in seen and child.id not in stop_at
        ]:
            seen.update(level)
            found += filter(None, map(self.live, dict.fromkeys(level)))
        return found

    def live(self, key: str) -> Memory | None:
        """The memory as the store holds it now, unless it is gone or retired."""
        memory = self.case.history.memory(key)
        return memory if memory and self.case.standing(memory).state in (State.LIVE, State.EXPIRED) else None

    def cover(self, result: Result) -> None:
        """Add the steps for one claim."""
        faults = [found for found in result.findings if is_memory_fault(found.class_)]
        if not faults:
            return
        self.faults += faults
        right = right_fact(self.case, result, faults)
        wrongs = [wrong for wrong in wrong_memories(self.case, result, faults, right) if self._still_says(wrong)]
        missing = right if right and not right.stored and self._may_store(right, wrongs) else None
        stored = False
        for wrong in wrongs:
            stored |= self._take_out(wrong, right, store=missing is not None and not stored, faults=faults)
        self._correct_descendants([wrong for wrong in wrongs if wrong.memory.id in self._texts])
        if missing and not stored:
            self._add(missing, missing.text)
        for found in faults:
            self._mend(found)

    def _still_says(self, wrong: Wrong) -> bool:
        memory = self.live(wrong.memory.id)
        if memory is None:
            return False
        sentence = self.case.lookup.statement(wrong.memory.text, " ".join(wrong.mistake.words) or wrong.mistake.claim)
        return sentence in memory.text or self.case.lookup.repeats(memory.text, sentence)

    def _may_store(self, right: RightFact, wrongs: list[Wrong]) -> bool:
        """An old fact is not put back over a newer one, nor stored on an unsure reading."""
        case, blamed = self.case, {wrong.memory.id for wrong in wrongs}

        def is_newer(memory: Memory) -> bool:
            written = case.history.version_of(memory, case.moment).since
            is_live = memory.id not in blamed and self.live(memory.id) == memory
            return is_live and case.evidence.is_own(memory) and surely_before(self.then.moment, written)

        fact = Memory(id="", text=right.text, at=self.then.moment)
        rivals = ask_rivals(case, fact, memories_like(case, right.text, 6, is_newer))
        if newer := next((rival.record for rival in rivals if rival.reading.likely), None):
            note = f"The newer {newer.id} says something else. Store the right fact only if it still holds."
            self._steps.append(Step(action="check", note=note, after=right.text))
        elif right.doubt:
            self._steps.append(Step(action="check", note=right.doubt, after=right.text))
        return not (newer or right.doubt)

    def _take_out(self, wrong: Wrong, right: RightFact | None, *, store: bool, faults: list[Finding]) -> bool:
        """Take the wrong fact out of a memory. Says whether that also stored the right one."""
        memory, lookup = self.live(wrong.memory.id), self.case.lookup
        assert memory is not None
        key, earlier = memory.id, self._texts.get(memory.id)
        if earlier and earlier.action == "retire":
            return False
        text = (earlier and earlier.after) or memory.text
        rest = lookup.without(text, wrong.mistake, None)
        if wrong.doubt:
            then = "retire it" if rest == "" else "take the wrong fact out of it"
            note = f"Check first whether {key} is wrong: {wrong.doubt}. If it is, {then}."
            action = None if rest is None else "rewrite" if rest else "retire"
            self._steps.append(
                Step(action="check", note=note, memory=key, before=text, after=rest or None, then=action)
            )
            return False
        replacement = right.text if right and store else None
        # Only a misstatement is mended in place. Any other memory was faithful to its sources, and stays as history.
        in_place = replacement and any(found.cause in _MISSTATED and key in found.records[:2] for found in faults)
        if rest == "" and not in_place:
            successor = right.stored.id if right and right.stored else None
            note = f"Retire {key}" + (f": {successor} has the right fact." if successor else ".")
            self._texts[key] = Step(action="retire", note=note, memory=key, before=memory.text, successor=successor)
            if right and replacement:
                self._add(right, lookup.corrected(text, wrong.mistake) or replacement)
        elif after := lookup.without(text, wrong.mistake, replacement):
            note = f"Rewrite {key}" + (", keeping its other facts." if rest else " to say the right fact.")
            self._texts[key] = Step(action="rewrite", note=note, memory=key, before=memory.text, after=after)
        else:
            note = f"Edit {key} by hand: take out the wrong fact, and keep whatever else it says."
            self._steps.append(Step(action="manual", note=note, memory=key, before=text))
            return False
        if wrong.confirm:
            self._steps.append(Step(action="check", note=wrong.confirm))
        return replacement is not None

    def _correct_descendants(self, wrongs: list[Wrong]) -> None:
        """A memory that took a wrong value would give the same answer again. Its nearest wrong ancestor corrects it."""
        corrections = {
            wrong.memory.id: correct
            for wrong in wrongs
            if (correct := self.case.lookup.correction(wrong.memory.text, wrong.mistake))
        }
        for key, correct in corrections.items():
            for memory in self._descendants([key], stop_at=corrections):
                if (
                    memory.id not in self._texts
                    and self.case.evidence.is_own(memory)
                    and (after := correct(memory.text))
                ):
                    note = f"Rewrite {memory.id}, which took the wrong value from {key}."
                    self._texts[memory.id] = Step(
                        action="rewrite", note=note, memory=memory.id, before=memory.text, after=after
                    )

    def _add(self, right: RightFact, text: str) -> None:
        if right.confirm:
            self._steps.append(Step(action="check", note=right.confirm))
        origin = f", which {right.source} gave" if right.source else ""
        note = f"Store the right fact{origin}."
        self._steps.append(Step(action="add", note=note, after=text, scope=self._owner(), source=right.source))

    def _owner(self) -> Scope:
        identity = self.case.evidence.identity
        return owner_of(identity.asker) | identity.search

    def _mend(self, found: Finding) -> None:
        """The steps that belong to one cause, besides storing the right fact and taking out the wrong one."""
        culprit = found.cited[0] if found.culprit else None
        memory = self.live(culprit.id) if isinstance(culprit, Memory) else None
        if found.cause == "crowded_out" and not found.close_call:
            self._drop_copies(found)
        if changed := search_change(self.then, found, self.search, self._is_retired):
            self.search, step = changed
            self._steps.append(step)
        if found.cause == "split_identity" and memory:
            self._join(found, memory)
        elif found.cause == "foreign_scope" and memory and self.case.evidence.relation(memory) is not Relation.STRANGER:
            self._move(found, memory, owner_of(found.cited[1].scope), f"Move {memory.id} to the one who said it.")
        elif found.cause == "unsearchable" and memory:
            note = f"Embed {memory.id} again."
            step = Step(action="rewrite", note=note, memory=memory.id, before=memory.text, after=memory.text)
            self._texts.setdefault(memory.id, step)
        elif found.cause in ("wiped", "split_identity") and not found.close_call:
            self._manual(found.fix)
        elif found.cause == "relearned":
            self._manual(f"Keep {found.records[-1]} away from the next extraction, or the fact will come back.")
        elif isinstance(culprit, Job) and found.cause not in ("raced", "wiped"):
            self._manual(f"Submit the other inputs of {culprit.id} again, if it had any: they were lost too.")
        elif found.cause in ("over_merge", "not_loaded") or (
            found.cause == "dangling_id" and found.records[-1] not in self._texts
        ):
            self._manual(found.fix)

    def _is_retired(self, key: str) -> bool:
        return key in self._texts and self._texts[key].action == "retire"

    def _manual(self, note: str) -> None:
        self._steps.append(Step(action="manual", note=note))

    def _join(self, found: Finding, memory: Memory) -> None:
        search, scope = self.case.evidence.identity.search, memory.scope or {}
        twins = [record for record in found.cited[1:] if isinstance(record, Entity)]
        differing = [key for key in search if scope.get(key) != search[key]]
        if len(twins) == 2:
            self.entities[memory.id] = twins[0].id, twins[1].id
            self._manual(f"Merge the entity {twins[0].id} into {twins[1].id}, with {memory.id} and its other memories.")
        elif not differing:
            self._manual(found.fix)
        elif set(differing) <= set(TRANSIENT_KEYS) and len(differing) < len(search):
            wider = {key: value for key, value in search.items() if key not in differing}
            self.search = replace(self.search, scope=wider, unknown=self.search.unknown | {"not_returned"})
            note = f"Search without the `{'` and `'.join(differing)}` key, so that {memory.id} is seen."
            self._steps.append(Step(action="search", note=note))
        else:
            self._move(found, memory, scope | search, f"Move {memory.id} to the identity that the search uses.")
            self._manual("Move the other memories of that second identity too, and write under one id from now on.")

    def _move(self, found: Finding, memory: Memory, scope: Scope, note: str) -> None:
        action = "check" if found.close_call else "move"
        note = f"This is a close call, so read {memory.id} first. {note}" if found.close_call else note
        then = "move" if found.close_call else None
        self._steps.append(Step(action=action, note=note, memory=memory.id, before=memory.text, scope=scope, then=then))

    def _drop_copies(self, found: Finding) -> None:
        """A copy goes only if the one that stays says all that it does."""
        cited = (record for record in found.cited[1:] if isinstance(record, Memory))
        copies = [memory for record in cited if (memory := self.live(record.id)) and memory.id not in self._texts]
        kept = max(copies, key=lambda memory: len(memory.text), default=None)
        for copy in copies if kept else ():
            assert kept is not None
            same_owner = copy.scope == kept.scope and not self.case.evidence.children.get(copy.id)
            if copy.id != kept.id and same_owner and self.case.lookup.says_all_of(kept.text, copy.text):
                note = f"Retire {copy.id}, a copy of {kept.id}."
                self._texts[copy.id] = Step(
                    action="retire", note=note, memory=copy.id, before=copy.text, successor=kept.id
                )


def plan_repair(case: Case, diagnosis: Diagnosis) -> Plan:
    plan = Plan(case)
    for result in diagnosis.results:
        plan.cover(result)
    return plan
