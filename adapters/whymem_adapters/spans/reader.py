"""Spans as recalls, writes, messages and answers."""

from collections.abc import Iterator

from whymem.adapter import Gap, Message, Record
from whymem_adapters._logfiles import SplitLog, partial, unrecorded
from whymem_adapters.spans.dialogue import Dialogue
from whymem_adapters.spans.otlp import read_traces
from whymem_adapters.spans.recalls import WRITES, inside_the_store, recalls_of
from whymem_adapters.spans.writes import write_records

_SAMPLED = "spans may be sampled or dropped, so a missing one proves nothing"


class SpansAdapter(SplitLog):
    def load(self) -> Iterator[Record | Gap]:
        gaps: list[Gap] = []
        records: dict[str, Record] = {}
        for item in self._translate(gaps):
            if isinstance(item, Gap):
                gaps.append(item)
            else:
                records.setdefault(item.id, item)
        yield from records.values()
        yield from dict.fromkeys(gaps)
        kinds = {record.kind for record in records.values()}
        yield from (partial(kind, _SAMPLED) for kind in sorted(kinds))
        yield unrecorded("memory", "spans do not list a store's memories; add the store itself as a further --store")
        if "recall" not in kinds:
            reason = (
                f"{self.label} holds no retrieval span; whymem reads those whose `gen_ai.operation.name` is "
                "`retrieval` or `search_memory`, or whose `openinference.span.kind` is `RETRIEVER`"
            )
            yield Gap(reason, of="recall", harmless=True)

    def _translate(self, gaps: list[Gap]) -> Iterator[Record | Gap]:
        dialogue, written = Dialogue(), set[str]()
        for spans in read_traces(self.paths, gaps):
            recalls = recalls_of(spans, gaps)
            said = list(dialogue.records(spans, recalls))
            yield from recalls.values()
            yield from said
            messages = [item for item in said if isinstance(item, Message)]
            for span in spans:
                if span.operation in WRITES and not inside_the_store(span):
                    yield from write_records(span, messages, written)
