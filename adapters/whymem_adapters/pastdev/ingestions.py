"""What was sent to past.dev, and when each ingestion settled as far as the polls show."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from whymem.adapter import Gap, Job, format_time, time_or_none
from whymem.adapter.values import as_list, as_object, objects
from whymem_adapters._logfiles import digest
from whymem_adapters.pastdev.calls import Call, name_or_none

# How long "not settled yet" stays good for. An ingestion takes seconds to minutes, so the state of one that
# nobody has asked about for longer is unknown, and must not be blamed.
_POLL_VALIDITY = timedelta(minutes=5)


@dataclass
class Ingestion:
    id: str
    call: Call
    unsettled_at: datetime
    """The last moment at which it is known not to have settled."""
    settled_by: datetime | None = None
    error: str | None = None
    blocked: bool = False
    polled: bool = False
    sources: list["Source"] = field(default_factory=list)
    asked_at: Sequence[datetime] = ()
    """When anyone who can see its sources recalled, in order."""
    without_memories: set[str] = field(default_factory=set)
    """The sources of which `/explain` said, after settlement, that they gave no memory."""

    @property
    def fully_polled(self) -> bool:
        """Whether the polls tell its state at every recall."""
        index = bisect_right(self.asked_at, self.unsettled_at + _POLL_VALIDITY)
        return index == len(self.asked_at) or (self.settled_by is not None and self.asked_at[index] >= self.settled_by)

    def ready_at(self, seen_at: datetime) -> datetime:
        """When a memory that was first recalled at `seen_at` became readable: as late as the polls allow."""
        latest = min(self.settled_by or seen_at, seen_at)
        index = bisect_right(self.asked_at, self.unsettled_at + _POLL_VALIDITY)
        return self.unsettled_at if index < len(self.asked_at) and self.asked_at[index] < latest else latest

    def jobs(self) -> Iterator[Job]:
        """The ingestion, and a job of its own for each item of a batch that alone gave no memory."""
        job = self._job()
        if self.without_memories == set(job.inputs or ()):
            yield replace(job, outputs=())
            return
        yield job
        for source in self.sources:
            if source.id in self.without_memories:
                scope = {"user": source.owner} if source.owner else None
                yield replace(job, id=f"{self.id}/{source.id}", scope=scope, inputs=(source.id,), outputs=())

    def _job(self) -> Job:
        status = None
        if self.settled_by is not None:
            status = "settled"
        elif self.error is not None:
            status = "failed"
        elif self.blocked or (self.polled and self.fully_polled):
            status = "pending"
        owners = {source.owner for source in self.sources}
        owner = owners.pop() if len(owners) == 1 else None
        extra = {"last_seen_unsettled": format_time(self.unsettled_at)} if self.polled else {}
        if self.settled_by is not None:
            extra["first_seen_settled"] = format_time(self.settled_by)
        return Job(
            id=self.id,
            name="ingest",
            scope={"user": owner} if owner else None,
            at=self.call.at,
            inputs=tuple(dict.fromkeys(source.id for source in self.sources)) or None,
            status=status,
            error=None if status == "settled" else self.error or ("blocked" if self.blocked else None),
            settled_at=self.settled_by if self.fully_polled else None,
            origin=self.call.origin,
            extra=extra or None,
        )


@dataclass
class Source:
    """One revision of a data point."""

    id: str
    key: str
    text: str
    occurred_at: datetime | None
    details: Mapping[str, Any]
    origin: dict[str, str]
    ingestion: Ingestion | None = None
    """None for a source that the log knows only from a recall's excerpts."""
    owner: str | None = None
    readers: set[str] = field(default_factory=set)
    deleted_at: datetime | None = None
    replaced_by: "Source | None" = None

    @property
    def audience(self) -> str | None:
        return name_or_none(self.details.get("audience"))


class Ingestions:
    """Replays the calls that write, in order."""

    def __init__(self, gaps: list[Gap]) -> None:
        self.by_id: dict[str, Ingestion] = {}
        self.revisions: dict[str, list[Source]] = {}
        self._unnamed: dict[str, Source] = {}
        self._gaps = gaps

    @property
    def sources(self) -> list[Source]:
        return [source for revisions in self.revisions.values() for source in revisions]

    def submit(self, call: Call) -> None:
        batch = as_list(call.request.get("items"))
        receipts = {
            as_object(item).get("ordinal", n): as_object(item)
            for n, item in enumerate(as_list(call.response.get("items")))
        }
        first = min((number for number in receipts if type(number) is int), default=0)
        name = name_or_none(call.response.get("ingestionId")) or f"ingest:{call.name}"
        ingestion = self.by_id.get(name) or Ingestion(name, call, call.at, error=call.error)
        for number, item in enumerate(batch or [call.request], min(first, 1)):
            receipt = receipts.get(number, {}) if batch else call.response
            details = {key: call.request.get(key) for key in ("identity", "audience")} | dict(as_object(item))
            if source := self._source(call, details, receipt, ingestion):
                ingestion.sources.append(source)
        if ingestion.sources:
            self.by_id[name] = ingestion
            if _says_settled(call.response):
                ingestion.settled_by = ingestion.settled_by or call.at

    def poll(self, call: Call) -> None:
        ingestion, response = self.by_id.get(call.target or ""), call.response
        if ingestion is None or ingestion.settled_by or call.error or not response:
            return
        failure = as_object(response.get("failure"))
        if failure or _status(response) == "failed":
            ingestion.error = str(failure.get("message") or failure.get("code") or "failed")
        elif _says_settled(response):
            ingestion.settled_by = call.at
        else:
            # `blocked` says that some push of the project failed, which may be another one.
            ingestion.error, ingestion.blocked = None, response.get("blocked") is True and "status" not in response
            ingestion.unsettled_at, ingestion.polled = call.at, True

    def explain(self, call: Call) -> None:
        """Note the items that gave no memory. Before settlement, a count of none proves nothing."""
        ingestion, items = self.by_id.get(call.target or ""), objects(call.response.get("items"))
        if ingestion is None or ingestion.settled_by is None:
            return
        empty = [item for item in items if item.get("memories") == 0]
        keys = {name_or_none(item.get("sourceId") or item.get("id")) for item in empty}
        all_empty = len(empty) == len(items) >= len(ingestion.sources)
        ingestion.without_memories = {source.id for source in ingestion.sources if all_empty or source.key in keys}

    def note_pending(self, call: Call) -> None:
        """A recall may list the ingestions that it could not yet see."""
        for item in as_list(as_object(call.response.get("pending")).get("items")):
            ingestion = self.by_id.get(name_or_none(as_object(item).get("ingestionId") or item) or "")
            if ingestion is not None and ingestion.settled_by is None:
                ingestion.unsettled_at, ingestion.polled = call.at, True

    def delete(self, call: Call) -> None:
        # The log has no method, and only a deletion answers with an operation.
        if "operationId" in call.response and not call.error:
            for key in as_list(call.response.get("ids")) or [call.target]:
                for source in self.revisions.get(name_or_none(key) or "", []):
                    source.deleted_at = source.deleted_at or call.at

    def _source(
        self, call: Call, details: Mapping[str, Any], receipt: Mapping[str, Any], ingestion: Ingestion
    ) -> Source | None:
        text = details.get("content")
        if not isinstance(text, str):
            where = f"{call.origin['store']} {call.origin['key']}"
            self._gaps.append(Gap(f"{where} logs an ingestion without its `content`; log the request", of="message"))
            return None
        content = digest(details.get("identity"), text)
        key = name_or_none(receipt.get("sourceId")) or name_or_none(details.get("id")) or f"source:{content}"
        revisions = self.revisions.setdefault(key, [])
        last = revisions[-1] if revisions else None
        if last is not None and last.text == text and last.deleted_at is None:
            earlier = last.ingestion
            if earlier is not None and earlier.error is None and earlier.call.response:
                return None
            last.ingestion = ingestion
            return last
        occurred_at = time_or_none(details.get("timestamp")) or call.at
        source = Source(source_id(key, len(revisions)), key, text, occurred_at, details, call.origin, ingestion)
        source.owner = name_or_none(details.get("identity"))
        if last is not None:
            last.replaced_by = source
        revisions.append(source)
        self._merge_with_refused(content, source)
        return source

    def _merge_with_refused(self, content: str, source: Source) -> None:
        """A refused ingestion with no id of its own and its retry are the same source."""
        if source.key == f"source:{content}":
            self._unnamed[content] = source
        elif refused := self._unnamed.pop(content, None):
            refused.id = source.id
            del self.revisions[refused.key]


def source_id(key: str, revision: int = 0) -> str:
    name = f"source:{key}" if key.isdigit() else key
    return f"{name}@{revision + 1}" if revision else name


def _says_settled(response: Mapping[str, Any]) -> bool:
    """`status` is the push's own. `settled` is the whole project's, so only a true one says anything of the push."""
    return _status(response) == "completed" or response.get("settled") is True


def _status(response: Mapping[str, Any]) -> str:
    return str(response.get("status")).lower()
