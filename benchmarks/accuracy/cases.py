"""Loading cases, and tracing them."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import whymem

_REQUEST_KEYS = ("expected", "question", "scope", "at")


@dataclass
class CaseSet:
    name: str
    store: Path
    cases: list[dict[str, Any]]


@dataclass
class Result:
    set_name: str
    case: dict[str, Any]
    trace: whymem.Trace
    seconds: float

    @property
    def task(self) -> str:
        return "source" if "source" in self.case else "incident" if "cause" in self.case else "class"

    @property
    def conversation(self) -> str:
        """Runs of several systems on one conversation share its scope, and so are left out together."""
        return str(self.trace.scope)

    @property
    def first_source(self) -> str | None:
        hops = (hop for hop in self.trace.hops if hop.from_ == self.trace.artifact.id and hop.to in self.trace.records)
        return next((hop.to for hop in hops if self.trace.records[hop.to].kind == "message"), None)

    @property
    def accuses(self) -> bool:
        return self.trace.verdict.class_ not in ("intact", "undetermined")

    @property
    def right(self) -> bool:
        if self.task == "source":
            return self.first_source == self.case["source"]
        return bool(self.trace.verdict.class_ == self.case["class"])

    @property
    def wholly_right(self) -> bool:
        verdict = self.trace.verdict
        return (verdict.cause, verdict.culprit) == (self.case["cause"], self.case.get("culprit"))


def load_sets(folders: list[Path]) -> list[CaseSet]:
    files = sorted({file for folder in folders for file in folder.rglob("cases.jsonl")})
    return [
        CaseSet(file.parent.name, store, [json.loads(line) for line in file.read_bytes().splitlines() if line])
        for file in files
        if (store := file.with_name("store.jsonl")).exists()
    ]


def run(sets: list[CaseSet]) -> list[Result]:
    results = []
    for each in sets:
        store = whymem.open(each.store)
        for case in each.cases:
            started = time.perf_counter()
            trace = store.trace(case["artifact"], **{key: case[key] for key in _REQUEST_KEYS if key in case})
            results.append(Result(each.name, case, trace, time.perf_counter() - started))
    return results
