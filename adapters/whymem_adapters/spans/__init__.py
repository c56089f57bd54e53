"""OpenTelemetry spans in OTLP JSON, with GenAI or OpenInference attributes."""

import re

from whymem.adapter import Adapter, Location
from whymem_adapters._logfiles import log_files

RESOURCE_KEYS = ("resourceSpans", "resource_spans", "batches")
# A collector's file may begin with logs or metrics, so the spans need not be on the first line.
_SPANS = re.compile(r'(?<!\\)"(scopeSpans|scope_spans|instrumentationLibrarySpans|resourceSpans|resource_spans)"\s*:')


def detect(location: Location) -> Adapter | None:
    paths = log_files(location, _holds_spans)
    if not paths:
        return None
    from whymem_adapters.spans.reader import SpansAdapter

    return SpansAdapter(location.label, paths)


def _holds_spans(location: Location) -> bool:
    if not _SPANS.search(location.head) or not location.head.lstrip().startswith(("{", "[")):
        return False
    return not (isinstance(location.first_json, dict) and "kind" in location.first_json)
