"""chains: every memory is walked one step back, and the steps together show which reach a source."""

import mmap
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime

from whymem._audit.checks.base import NO_LAYER, Checker, percent
from whymem._audit.context import GroupContext
from whymem._audit.examine import CONTENT, Examined, batches, examine
from whymem._audit.findings import FindingSet
from whymem._audit.lineage import Lineage
from whymem._audit.model import Check
from whymem._audit.second_core import SecondCore
from whymem._engine.diagnose import missing_settlement, wrong_source
from whymem._engine.evidence.history import State
from whymem._engine.evidence.preloaded import PreloadedSource
from whymem._engine.walk.backward import walk_back
from whymem._engine.walk.origins import Origins, find_origins
from whymem._model.plurals import counted
from whymem._model.records import Memory, Message


class Chains(Checker):
    name = "chains"
    reads = ("memory", "message", "audit")

    def __init__(
        self, source: PreloadedSource, found: FindingSet, now: datetime, tick: Callable[[], None], most_unsure: float
    ) -> None:
        """`most_unsure`: once this many pairs are unsure, further ones are not looked for."""
        super().__init__(source, found, now)
        self.lineage, self._tick = Lineage(), tick
        self.second_core = SecondCore(source.cache.by_id)
        self._most_unsure, self._unsure_pairs = most_unsure, set[frozenset[str]]()
        self._skims = mmap.mmap(-1, 1)

    @property
    def skims(self) -> bool:
        """Whether enough pairs are unsure, so that only sure ones are looked for. The second core sees this change."""
        return bool(self._skims[0])

    def visit(self, context: GroupContext) -> None:
        any_ended = len(context.live) < len(context.memories)
        examined = (result for batch in batches(context) for result in self._examined(context, batch))
        for memory, state in context.memories:
            self._tick()
            if state is State.PHANTOM:
                case = context.case(memory)
                rows = (version.row for version in case.history.versions(memory))
                context.report((missing_settlement.phantom_row(case, memory, row, proven=True) for row in rows), memory)
            if state is State.LIVE:
                origins = self._keep(context, memory, next(examined))
            else:
                origins = find_origins(context.case(memory), memory)
            self.lineage.add(origins, live=state is State.LIVE)
            context.sources[memory.id] = [link.parent for link in origins.current]
            if any_ended and state is State.LIVE and (memory.layer or "").lower() == "rule":
                chain = walk_back(case := context.case(memory), memory, judged=False)
                context.report((wrong_source.retired_parent(case, step, chain) for step in chain.steps), memory)

    def _examined(self, context: GroupContext, batch: list[Memory]) -> list[Examined]:
        self._note_unsure()
        ready: list[Examined] | None = self.second_core.take((context.group.owner, batch[0].id))
        return ready if ready and not context.has_fetched else examine(context, batch, skims=self.skims)

    def _note_unsure(self) -> None:
        self._skims[0] = len(self._unsure_pairs) >= self._most_unsure

    def _keep(self, context: GroupContext, memory: Memory, examined: Examined) -> Origins:
        self._note_unsure()
        if self.skims:
            examined = examined.without_unsure_rivals()
        self._unsure_pairs.update(doubt.subject for doubt in examined.doubts if doubt.check == CONTENT)
        context.origins[memory.id], context.copied[memory.id] = examined.presumed, examined.copied
        context.report(examined.faults, memory)
        for doubt in examined.doubts:
            self.found.add(doubt)
        return examined.origins

    def finish(self) -> Check:
        total: Counter[str] = Counter()
        reaching: Counter[str] = Counter()
        own_words = 0
        for memory, roots in self.lineage.live():
            layer = memory.layer or NO_LAYER
            grounded = any(role != "assistant" for role, _ in roots)
            total[layer] += 1
            reaching[layer] += grounded
            own_words += bool(roots) and not grounded
        faulty = {found.request.artifact for found in self.found.by_key.values() if found.check == self.name}
        followed = sum(bool(roots) or memory.id in faulty for memory, roots in self.lineage.live())
        live, lost = total.total(), total.total() - followed
        figures = {"live": live, "reach_a_source": reaching.total(), "agents_own_words": own_words}
        figures |= {"not_followed": lost, "broken_pointers": self.lineage.broken}
        return self.result(
            followed,
            f"{percent(reaching.total(), live)} of {counted(live, 'live memory')} reach a source"
            + (f"; {lost:,} could not be followed" if lost else ""),
            lacking=self._why_not(live),
            figures={**figures, **{f"share.{layer}": reaching[layer] / total[layer] for layer in sorted(total)}},
            notes=self._notes(total, reaching),
            decided=2 * followed > live,
        )

    def _notes(self, total: Counter[str], reaching: Counter[str]) -> Iterator[str]:
        if len(total) > 1 and any(reaching.values()):
            shares = (f"{layer} {reaching[layer]:,} of {count:,}" for layer, count in total.most_common(8))
            yield f"reaching a source, by layer: {', '.join(shares)}"

    def _why_not(self, live: int) -> str:
        if not live:
            return "there is no live memory"
        if self.source.counts[Message.kind]:
            return "no memory could be linked to a message"
        return "the store keeps no messages; add the conversations as a further --store"
