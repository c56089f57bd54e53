"""past.dev's own request log. It has no texts, so all it can show is that a call log lacks some writes."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from urllib.parse import unquote

from whymem.adapter import Gap, format_time, time_or_none
from whymem.adapter.values import objects
from whymem_adapters.pastdev.calls import ENDPOINT, Call

# How far a client's time for a call may lie from the server's.
_CLOCK_SKEW = timedelta(minutes=5)


def unlogged_writes(calls: Sequence[Call]) -> Iterator[Gap]:
    """A blind spot for the pushes and deletions that the server received since the first call, and no call matches."""
    logged: dict[tuple[str, str | None], deque[datetime]] = defaultdict(deque)
    for call in calls:
        logged[call.endpoint, call.target].append(call.at)
    # Pages that were fetched twice hold the same rows.
    rows = {
        (at, str(row.get("method")).upper(), str(row.get("path")))
        for call in calls
        if call.endpoint == "requests"
        for row in objects(call.response.get("requests"))
        if (at := time_or_none(row.get("receivedAt")))
    }
    missing = []
    for at, method, path in sorted(rows):
        endpoint = ENDPOINT.search(path)
        if method == "GET" or endpoint is None or endpoint[1] not in ("ingest", "data-points"):
            continue
        times = logged[endpoint[1], unquote(endpoint[2]) if endpoint[2] else None]
        while times and at - times[0] > _CLOCK_SKEW:
            times.popleft()
        if times and times[0] - at <= _CLOCK_SKEW:
            times.popleft()
        elif at >= calls[0].at:
            missing.append(f"{method} {path[:100]} at {format_time(at)}")
    if missing:
        yield Gap(
            f"past.dev's request log lists writes that this call log lacks ({len(missing)}, the first {missing[0]}); "
            "add the log of the client that made them as a further --store",
            of="message",
        )
