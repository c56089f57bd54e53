"""What the pickers offer: a record to trace or to pin, and a moment to go to."""

import contextlib
from datetime import datetime

from whymem._browse.lists import Query
from whymem._model.errors import RequestError
from whymem._model.records import Audit, Memory, Message, Record, text_of
from whymem._model.request import Request, parse_moment
from whymem._model.scopes import format_scope
from whymem._model.trace import Trace
from whymem._queries import Checkpoint, Queries
from whymem._views.describe import gist, title
from whymem._views.tui.drawings.lines import clock, short_id
from whymem._views.tui.drawings.verdict import candidate_reason
from whymem._views.tui.navigation import Entry
from whymem._views.tui.screens.picker import Choice, ChoiceSource, filtered


def records_to_pin(queries: Queries, trace: Trace, under_cursor: str | None) -> ChoiceSource[str]:
    """The trace's records, its candidates first, or the results of a search."""
    used = trace.roles.get("behind")
    reasons = {candidate.record: candidate_reason(candidate) for candidate in reversed(trace.candidates)}

    def offer(typed: str, checkpoint: Checkpoint) -> list[Choice[str]]:
        records: list[Record] = sorted(
            trace.records.values(), key=lambda other: (other.id == used, other.id not in reasons)
        )
        if typed.strip():
            # The right record may be under another identity, so the search is not held to the asker's.
            records = list(queries.listing(checkpoint, Query(text=typed)).records)
            records.sort(key=lambda record: record.scope != trace.scope)
        return [
            Choice(
                other.id,
                title(other),
                text_of(other),
                reasons.get(other.id) or format_scope(other.scope),
                other.id == under_cursor != used,
            )
            for other in records
            if isinstance(other, Memory | Message | Audit)
        ]

    return offer


def records_around(queries: Queries, record: Record) -> ChoiceSource[str]:
    """The turns of a message's thread, a memory's audit rows, or whatever another record points to."""

    def load(checkpoint: Checkpoint) -> list[Choice[str]]:
        return [
            Choice(
                other.id,
                getattr(other, "role", None) or other.kind,
                gist(other),
                short_id(other.id),
                other.id == record.id,
            )
            for other in queries.around(checkpoint, record)
        ]

    return filtered(load)


def moments_to_visit(queries: Queries, entry: Entry) -> ChoiceSource[Request]:
    """Every change to the asker's memories, and any time that is typed."""

    def load(checkpoint: Checkpoint) -> list[Choice[Request]]:
        changes = {*queries.changes(checkpoint, entry.traced.trace), *entry.traced.changes}
        after = {change.after for change in entry.traced.changes} - {(entry.home or entry).moment}
        moments = [(at, at, what, "", request) for at, what, request in entry.moments() if at not in after]
        for change in changes:
            what = f"{short_id(change.record)} {change.what}: {change.text[:300]}"
            aside = "this trace" if change.record in entry.traced.watched else ""
            moments.append((change.after, change.at, what, aside, entry.request_at(change.after)))
        moments.sort(key=lambda moment: moment[:3])
        here = sum(moment[0] <= entry.moment for moment in moments) - 1
        return [
            Choice(request, f"{'0' if at.day < 10 else ''}{clock(at)}", what, aside, index == here)
            for index, (_, at, what, aside, request) in enumerate(moments)
        ]

    listed = filtered(load)

    def offer(typed: str, checkpoint: Checkpoint) -> list[Choice[Request]]:
        with contextlib.suppress(RequestError):
            if isinstance(at := parse_moment(typed.strip()), datetime):
                return [
                    Choice(entry.request_at(at), clock(at), "the time that you typed"),
                    *listed(typed, checkpoint),
                ]
        return list(listed(typed, checkpoint))

    return offer
