"""The lines of a call log, checked and put in order."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from whymem.adapter import Gap, Scope, parse_time
from whymem.adapter.files import json_values
from whymem.adapter.values import as_object
from whymem_adapters._logfiles import digest

ENDPOINT = re.compile(r"(?:^|/)(ingest|recall|answer|data-points|requests)(?:/([^/?#]+)(/explain)?)?/?(?:[?#].*)?$")


class Call(NamedTuple):
    at: datetime
    endpoint: str
    target: str | None
    """The id at the end of the path, if there is one."""
    request: Mapping[str, Any]
    response: Mapping[str, Any]
    error: str | None
    name: str
    """The same for this call in any copy of the log."""
    origin: dict[str, str]

    @property
    def identity(self) -> str | None:
        return name_or_none(self.request.get("identity"))

    @property
    def scope(self) -> Scope | None:
        return {"user": self.identity} if self.identity else None


def read_calls(paths: Iterable[Path], gaps: list[Gap]) -> list[Call]:
    """The calls that concern memory, oldest first. One that two files hold counts once."""
    calls: dict[str, Call] = {}
    for path in paths:
        for line, value in json_values(path):
            if isinstance(value, Gap):
                gaps.append(value)
                continue
            try:
                if call := _call(value, {"store": str(path), "key": f"line {line}"}):
                    calls.setdefault(call.name, call)
            except ValueError as error:
                gaps.append(Gap(f"{path.name} line {line} was skipped: {error}"))
    return sorted(calls.values(), key=lambda call: call.at)


def name_or_none(value: Any) -> str | None:
    """An id or a name, or None for anything else."""
    return str(value) if type(value) in (str, int) and value != "" else None


def _call(line: Any, origin: dict[str, str]) -> Call | None:
    if not isinstance(line, Mapping) or not isinstance(line.get("path"), str):
        raise ValueError("it is not an object of `at`, `path`, `request` and `response`")
    endpoint = ENDPOINT.search(line["path"])
    if endpoint is None:
        return None
    if line.get("at") is None:
        raise ValueError("it has no `at`; log the time of each call")
    at, request, response = parse_time(line["at"]), as_object(line.get("request")), as_object(line.get("response"))
    kind = "explain" if endpoint[3] else endpoint[1]
    name = digest(at, (kind, endpoint[2]), request, response)
    target = unquote(endpoint[2]) if endpoint[2] else None
    return Call(at, kind, target, request, response, _error(line, response), name, origin)


def _error(line: Mapping[str, Any], response: Mapping[str, Any]) -> str | None:
    status = response.get("status", line.get("status"))
    refused = type(status) is int and status >= 400
    if error := line.get("error") or (None if "ingestionId" in response else response.get("error")):
        return str(error)
    if refused or "code" in response:
        said = (response.get("code"), response.get("message") or response.get("debugMessage"))
        return ": ".join(str(part) for part in said if part) or f"HTTP {status}"
    return None
