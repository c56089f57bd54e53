"""A past.dev call log as records."""

import re
from collections.abc import Iterator
from datetime import datetime

from whymem.adapter import Answer, Gap, Hit, Message, Recall, Record, plain
from whymem.adapter.values import as_object
from whymem_adapters._logfiles import SplitLog, partial, unrecorded
from whymem_adapters.pastdev.calls import Call, name_or_none, read_calls
from whymem_adapters.pastdev.ingestions import Ingestions, Source, source_id
from whymem_adapters.pastdev.recalled_memories import RecalledMemories
from whymem_adapters.pastdev.request_log import unlogged_writes
from whymem_adapters.pastdev.saved_search import evidence_status

_NARROWING = ("level", "maxTokens", "queryTimestamp", "occurredFrom", "occurredTo", "sort")
_COVERAGE = (
    partial("message", "a past.dev call log lacks whatever was ingested before it began, or by another client"),
    partial(
        "memory",
        "past.dev shows a memory only when a recall returns it; log a recall that asks for the fact in its own words",
    ),
    partial("job", "past.dev says that an ingestion has settled only when it is polled; log the polls"),
    partial("recall", "a past.dev call log holds the recalls of the clients that wrote to it"),
    unrecorded("audit", "past.dev does not show a caller how its memories were changed"),
)


class PastDevAdapter(SplitLog):
    def load(self) -> Iterator[Record | Gap]:
        gaps: list[Gap] = []
        ingestions = Ingestions(gaps)
        recalled = RecalledMemories(ingestions)
        asked: dict[str | None, list[datetime]] = {None: []}
        answered = False
        calls = read_calls(self.paths, gaps)
        yield from unlogged_writes(calls)
        for call in calls:
            if call.endpoint == "data-points":
                ingestions.delete(call)
            elif call.endpoint == "explain":
                ingestions.explain(call)
            elif call.endpoint == "ingest":
                (ingestions.submit if call.target in (None, "batch") else ingestions.poll)(call)
            elif call.endpoint != "requests":
                ingestions.note_pending(call)
                for identity in {None, call.identity}:
                    asked.setdefault(identity, []).append(call.at)
                for item in _recall_records(call, recalled.hits(call)):
                    answered |= isinstance(item, Answer)
                    yield item
        yield from _assign_owners(ingestions.sources)
        for ingestion in ingestions.by_id.values():
            owners = {source.owner for source in ingestion.sources}
            ingestion.asked_at = asked.get(owners.pop() if len(owners) == 1 else None, [])
            yield from ingestion.jobs()
        yield from map(_message, ingestions.sources)
        yield from recalled.memories()
        yield from gaps
        yield from _COVERAGE
        if answered:
            yield partial("answer", "a past.dev call log holds only the answers that its /answer endpoint gave")


def _recall_records(call: Call, hits: tuple[Hit, ...] | None) -> Iterator[Recall | Answer | Gap]:
    query, answer = name_or_none(call.request.get("query")), call.response.get("answer")
    limit = re.fullmatch(r"([0-9]{1,9})(\.0)?", str(call.request.get("limit")))
    extra = {name: plain(call.request[name]) for name in _NARROWING if call.request.get(name) is not None}
    if call.error:
        extra["error"] = call.error
    elif hits is None and answer is None:
        where = f"{call.origin['store']} {call.origin['key']}"
        yield Gap(f"{where} logs a recall without readable `results`; log the whole response", of="recall")
    recall = Recall(
        id=f"recall:{call.name}",
        scope=call.scope,
        at=call.at,
        query=query,
        status="error" if call.error else evidence_status(call.response),
        top_k=int(limit[1]) if limit else None,
        hits=() if call.error else hits,
        origin=call.origin,
        extra=extra or None,
    )
    yield recall
    if isinstance(answer, str) and answer.strip():
        disposition = name_or_none(call.response.get("disposition"))
        yield Answer(
            id=f"answer:{call.name}",
            scope=call.scope,
            at=call.at,
            text=answer,
            question=query,
            recalls=(recall.id,),
            origin=call.origin,
            extra={"disposition": disposition} if disposition else None,
        )


def _assign_owners(sources: list[Source]) -> Iterator[Gap]:
    """An identity is a source's author, and its audience says who may read it: with none, the whole project.

    So an author is the owner only until the log shows that audience being shared. Serving it is then no leak,
    unless the audience is named after the author and is therefore theirs alone.
    """
    shared: dict[str | None, Source] = {}
    for source in sources:
        if source.ingestion is None:
            source.owner = next(iter(source.readers)) if len(source.readers) == 1 else None
        elif source.owner and source.readers - {source.owner} and not _is_personal(source):
            shared.setdefault(source.audience, source)
    if (served := shared.get(None)) is not None:
        yield Gap(
            f"past.dev served {served.id}, which {served.owner} ingested, to {min(served.readers - {served.owner})}: "
            "a source with no `audience` is open to the whole project, and so counts for every identity here. "
            "If such sources are private, give each identity an audience of its own",
            harmless=True,
        )
    for source in sources:
        if source.ingestion is not None and source.audience in shared and not _is_personal(source):
            source.owner = None


def _is_personal(source: Source) -> bool:
    identity = name_or_none(source.details.get("identity"))
    named = rf"((user|identity|private|personal)\W?_?)?{re.escape(identity or '')}"
    return bool(identity and source.audience and re.fullmatch(named, source.audience, re.IGNORECASE))


def _message(source: Source) -> Message:
    metadata = as_object(source.details.get("metadata"))
    extra = {
        name: plain(source.details[name]) for name in ("label", "audience", "metadata") if source.details.get(name)
    }
    if source.ingestion is None:
        extra["excerpts_only"] = True
    role = name_or_none(metadata.get("role"))
    return Message(
        id=source.id,
        native_id=source.key if source.id == source_id(source.key) != source.key else None,
        scope={"user": source.owner} if source.owner else None,
        text=source.text,
        at=source.occurred_at,
        role=role.lower() if role else None,
        author=name_or_none(metadata.get("author")) or name_or_none(source.details.get("identity")),
        thread=name_or_none(metadata.get("conversationId")),
        origin=source.origin,
        extra=extra or None,
    )
