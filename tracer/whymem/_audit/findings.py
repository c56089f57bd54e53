"""Collecting an audit's findings, and reporting one fault once."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec.structs import replace

from whymem._audit.model import AuditFinding, Key
from whymem._model.causes import CAUSES
from whymem._model.trace import Finding

_CONFLICTS = ("both_live", "drift")
# This many memories with three or more values for one thing may be a list or a log, where no choice was ever due.
_SERIES = 8
_LEAST_PATTERN = 3
_ONE_OUTAGE = timedelta(days=1)


class FindingSet:
    def __init__(self) -> None:
        self.by_key: dict[Key, AuditFinding] = {}
        self.unsure: dict[frozenset[str], AuditFinding] = {}
        """The close calls and the readings that the judge could not settle, by the records that they are about."""
        self._conflicts: set[frozenset[str]] = set()

    def add(self, found: AuditFinding) -> None:
        if found.finding.close_call:
            self.unsure.setdefault(found.subject, found)
        else:
            self.note_again(found.finding)
            self.by_key.setdefault(found.key, found)

    def note_again(self, finding: Finding) -> bool:
        """Whether this finding is known. The other side of a conflict may still be new, and is noted."""
        if finding.cause in _CONFLICTS and not finding.close_call and len(finding.records) > 1:
            self._conflicts.add(frozenset(finding.records[:2]))
        return (finding.cause, finding.culprit or "") in self.by_key

    def make_parts(self, main: Key, keys: Iterable[Key]) -> None:
        """Count these findings, where they were made, as instances of another."""
        for key in (self.by_key.keys() & keys) - {main}:
            self.by_key[key] = replace(self.by_key[key], part_of=main)

    def remove(self, found: AuditFinding) -> None:
        self.unsure.pop(found.subject, None)
        if not found.finding.close_call:
            self.by_key.pop(found.key, None)
            self._conflicts.discard(found.subject)

    def doubts(self) -> list[AuditFinding]:
        """What is unsure and is not part of a finding, the likeliest faults first."""
        reported = self._conflicts | {found.subject for found in self.by_key.values()}
        doubts = (found for subject, found in self.unsure.items() if subject not in reported)
        return sorted(doubts, key=lambda found: (found.finding.culprit is None, *worst_first(found)))

    def set_series_aside(self) -> int:
        """Turn the conflicts of each long series of values into one close call. Gives the number of their memories."""
        series = [memories for memories, two_sided in self._disputes() if len(memories) >= _SERIES and not two_sided]
        numbers = {key: number for number, memories in enumerate(series) for key in memories}
        self._conflicts = {pair for pair in self._conflicts if numbers.keys().isdisjoint(pair)}
        firsts: dict[int, AuditFinding] = {}
        for found in [*self.by_key.values(), *self.unsure.values()]:
            if found.finding.cause in (*_CONFLICTS, "needs_reading") and found.subject <= numbers.keys():
                self.remove(found)
                firsts.setdefault(numbers[found.finding.records[0]], found)
        for number, found in firsts.items():
            size = len(series[number])
            summary = f"{size:,} memories differ in one value, so they may be a log. {found.finding.summary}"
            self.add(replace(found, finding=replace(found.finding, summary=summary, close_call=True)))
        return len(numbers)

    def grouped(self, findings: Iterable[AuditFinding]) -> tuple[AuditFinding, ...]:
        """One finding for each fault, worst first. The others of a dispute or a pattern are its instances."""
        by_key = {found.key: found for found in sorted(findings, key=worst_first)}
        disputes = {key: number for number, (memories, _) in enumerate(self._disputes()) for key in memories}
        alike: dict[object, list[AuditFinding]] = {}
        parts: dict[Key, list[AuditFinding]] = {}
        for found in by_key.values():
            # The first copy in a loop has no source, which is the same fault.
            loop = ("feedback_loop", found.key[1]) if CAUSES[found.finding.cause].missing_source else ("", "")
            main = by_key.get(found.part_of or loop)
            if found.finding.cause in _CONFLICTS and (main is None or main.finding.cause in _CONFLICTS):
                alike.setdefault(disputes.get(found.key[1], found.key), []).append(found)
            elif main and main.part_of is None:
                parts.setdefault(main.key, []).append(found)
            elif found.shared:
                alike.setdefault((found.finding.cause, "shared", found.shared), []).append(found)
            else:
                alike.setdefault((found.finding.cause, found.pattern) if found.pattern else found.key, []).append(found)
        faults = []
        for group in alike.values():
            is_one = group[0].finding.cause in _CONFLICTS or group[0].shared
            for members in [group] if is_one else _patterns(group):
                # Drift explains the plain conflicts between what the two rules were built on.
                first = min(members, key=lambda found: (found.part_of is not None, found.finding.cause != "drift"))
                others = [found for found in members if found is not first]
                others += [part for found in members for part in parts.get(found.key, ())]
                faults.append(replace(first, instances=tuple(others)))
        return tuple(sorted(faults, key=worst_first))

    def _disputes(self) -> list[tuple[set[str], bool]]:
        """Each set of memories that conflicts link, and whether it has only two sides."""
        if len(set[str]().union(*self._conflicts)) == 2 * len(self._conflicts):
            return [(set(pair), True) for pair in sorted(self._conflicts, key=min)]
        import networkx

        graph: networkx.Graph[str] = networkx.Graph(sorted((min(pair), max(pair)) for pair in self._conflicts))
        return [(keys, networkx.is_bipartite(graph.subgraph(keys))) for keys in networkx.connected_components(graph)]


def worst_first(found: AuditFinding) -> tuple[object, ...]:
    finding = found.finding
    return CAUSES[finding.cause].rank, -found.count, finding.certainty != "proven", finding.records


def _patterns(findings: list[AuditFinding]) -> Iterator[list[AuditFinding]]:
    """Split like findings into outages. A fault of the search is one fault, however far apart it shows."""
    runs: list[list[AuditFinding]] = []
    for found in sorted(findings, key=lambda found: (found.at is None, found.at)):
        last = runs[-1][-1].at if runs else None
        if not runs or (found.pattern != "search" and found.at and last and found.at - last > _ONE_OUTAGE):
            runs.append([])
        runs[-1].append(found)
    for run in runs:
        yield from [run] if len(run) >= _LEAST_PATTERN else ([found] for found in run)
