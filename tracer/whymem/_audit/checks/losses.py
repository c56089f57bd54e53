"""Facts that left the store or never reached it, in numbers that show a fault without any complaint."""

from itertools import pairwise

from whymem._audit.context import GroupContext
from whymem._audit.model import Key
from whymem._engine.diagnose.outages import outages
from whymem._engine.diagnose.removals import removal_fault
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import owner_of
from whymem._engine.group import NO_ANSWER
from whymem._engine.walk.case import Case
from whymem._engine.walk.shortlist import messages_like
from whymem._judge.lookup import is_heading, sentences
from whymem._judge.questions import Says
from whymem._model.records import Audit, Memory, Message
from whymem._model.request import Request

_LEAST_DROPPED = 2
_MOST_TRACED = 3


def report_losses(context: GroupContext) -> None:
    for memory, state in context.memories:
        if state is State.RETIRED:
            context.report([removal_fault(context.case(memory), memory)], memory)
        elif state is State.LIVE and len(context.evidence.history.versions(memory)) > 1:
            _rewrites(context, memory)
    for message in context.own(Message)[-1:]:
        for outage in outages(context.case(message)):
            requests = [Request(artifact=turn.id) for turn in outage[:_MOST_TRACED]]
            if main := _report_first(context, "never_extracted", outage[0], requests):
                context.found.make_parts(main, [("never_extracted", turn.id) for turn in outage])


def _rewrites(context: GroupContext, memory: Memory) -> None:
    """A rewrite that dropped several things that the user had said, though nobody spoke of them."""
    case = context.case(memory)
    for before, after in pairwise(case.history.versions(memory)):
        row = after.row
        if row is None or row.actor == "user" or len(lines := sentences(before.text)) < _LEAST_DROPPED:
            continue
        asked = [record.text for key in row.sources or () if isinstance(record := case.cache.get(key), Message)]
        dropped = [
            line
            for line in lines
            if line not in after.text and line not in memory.text and not is_heading(line)
            if all(case.lookup.mentions(text, line) is Says.NO for text in (after.text, memory.text, *asked))
            if _user_said(case, line, row)
        ]
        if len(dropped) >= _LEAST_DROPPED:
            scope = owner_of(memory.scope) or None
            requests = [Request(artifact=NO_ANSWER, expected=(line,), scope=scope, at="now") for line in dropped]
            _report_first(context, "lost", memory, requests[:_MOST_TRACED])


def _user_said(case: Case, line: str, row: Audit) -> bool:
    """Whether the user said it before the rewrite, and only once: a second time may have taken it back."""
    if not case.evidence.recorded("message"):
        return False
    turns = messages_like(
        case, line, 2, lambda turn: turn.role == "user" and not (row.at and turn.at and turn.at > row.at)
    )
    return sum(case.lookup.mentions(turn.text, line) is Says.YES for turn in turns) == 1


def _report_first(context: GroupContext, cause: str, about: Memory | Message, requests: list[Request]) -> Key | None:
    """Report the first of these traces that surely ends in the cause, and give its finding's key."""
    for request in requests:
        for verdict in context.trace(request)[:1]:
            if verdict.cause == cause and not verdict.close_call:
                context.report([verdict], about, request)
                return cause, verdict.culprit or ""
    return None
