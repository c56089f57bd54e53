"""A log of calls to past.dev: one JSON line of `at`, `path`, `request` and `response` for each."""

from itertools import islice

from whymem.adapter import Adapter, Location
from whymem.adapter.files import json_values
from whymem_adapters._logfiles import log_files
from whymem_adapters.pastdev.calls import ENDPOINT

_LINES_LOOKED_AT = 50


def detect(location: Location) -> Adapter | None:
    paths = log_files(location, _is_call_log)
    if not paths:
        return None
    from whymem_adapters.pastdev.reader import PastDevAdapter

    return PastDevAdapter(location.label, paths)


def _is_call_log(location: Location) -> bool:
    if location.file is None or '"path"' not in location.head or not isinstance(location.first_json, dict):
        return False
    calls = (value for _, value in islice(json_values(location.file), _LINES_LOOKED_AT) if isinstance(value, dict))
    endpoints = (ENDPOINT.search(str(call.get("path"))) for call in calls if "response" in call)
    return any(endpoint and endpoint[1] != "requests" for endpoint in endpoints)
