"""never_extracted as a pattern: days of messages that left no memory, in a store that used to keep them."""

from bisect import bisect_left
from datetime import datetime, timedelta

from whymem._engine.walk.case import SAME_SITTING, STAMP_SLACK, Case
from whymem._model.records import Message, time_key
from whymem._model.times import human_time, shifted

_LEAST_DAYS = 3
# So many dates do not fit between two writes that are each this close to one moment.
_HALF_A_DAY = timedelta(hours=12)
# How often a run of that length may come about by chance in the whole scope.
_BY_CHANCE = 0.05


def outages(case: Case) -> list[list[Message]]:
    """Each run of messages with facts during which nothing at all was written, if it is too long for chance."""
    key = (outages, case.moment)
    if key not in case.memo:
        case.memo[key] = _find(case)
    found: list[list[Message]] = case.memo[key]
    return found


def outage_with(case: Case, message: Message) -> list[Message] | None:
    """The outage that a message fell into. Writes close to it rule one out, without a look at the whole scope."""
    if message.at is None:
        return None
    start = _at(message)
    near = [
        at for memory in case.evidence.written_around(start, _HALF_A_DAY) if (at := memory.at) and at <= case.moment
    ]
    if (after := next((at for at in near if at >= start), None)) and (
        after - message.at < SAME_SITTING or near[0] < start
    ):
        return None
    return next((outage for outage in outages(case) if message in outage), None)


def describe_outage(outage: list[Message]) -> str:
    return (
        f"Nothing at all was written for the {len(outage):,} messages with facts from {human_time(outage[0].at)} to "
        f"{human_time(outage[-1].at)}, so ingestion seems to have stopped."
    )


def _find(case: Case) -> list[list[Message]]:
    evidence = case.evidence
    times = [at for memory in evidence.memories for at in (memory.at, memory.updated_at)]
    writes = sorted(at for at in (*times, *(row.at for row in evidence.audits)) if at and at <= case.moment)
    if not writes or any(memory.at is None for memory in evidence.memories):
        return []
    runs: dict[int, list[Message]] = {}
    fruitful: set[object] = set()
    for message in sorted(evidence.messages, key=time_key):
        if not message.at or message.role in ("assistant", "system", "tool") or not case.is_past(message):
            continue
        place = bisect_left(writes, shifted(message.at, -STAMP_SLACK))
        if message.id in evidence.children or (place < len(writes) and writes[place] - message.at < SAME_SITTING):
            fruitful.add(message.at.date())
        elif place:
            runs.setdefault(place, []).append(message)
    long = (run for run in runs.values() if len(_days(run)) >= _LEAST_DAYS)
    with_facts = ([message for message in run if case.lookup.holds_facts(message.text)] for run in long)
    barren = _days([message for run in runs.values() for message in run]) - fruitful

    def is_unlikely(run: list[Message]) -> bool:
        others = len(fruitful) + len(barren - _days(runs[bisect_left(writes, _at(run[0]))]))
        idle = 1 - (len(fruitful) + 1) / (others + 2)
        return len(fruitful) >= _LEAST_DAYS and others * idle ** len(_days(run)) < _BY_CHANCE

    return [
        run
        for run in with_facts
        if len(_days(run)) >= _LEAST_DAYS and evidence.complete("memory", run[0].at) and is_unlikely(run)
    ]


def _at(message: Message) -> datetime:
    return shifted(time_key(message)[0], -STAMP_SLACK)


def _days(messages: list[Message]) -> set[object]:
    return {time_key(message)[0].date() for message in messages}
