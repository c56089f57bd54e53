"""Saving a trace's request as a regression case."""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from whymem._engine.batch import Line, parse_line, run_batch
from whymem._engine.regression import needs_search
from whymem._engine.tracer import Tracer
from whymem._export.case_secrets import case_without_secrets
from whymem._files.appending import append, json_line, locked
from whymem._files.output import check_appendable
from whymem._files.textfile import json_values
from whymem._judge.carried import to_carry
from whymem._model.causes import is_failure
from whymem._model.errors import RequestError
from whymem._model.records import KINDS, Gap
from whymem._model.request import Request, make_request
from whymem._model.trace import PASTED, Trace

_REQUEST_KEYS = ("artifact", "expected", "question", "scope", "at")


def save_case(path: Path, trace: Trace, *, stores: Iterable[Path], tracer: Tracer, redact: bool = True) -> str:
    """Append the request to a batch file, to be judged as of each run. Returns what to tell the user."""
    check_appendable(path, stores)
    if not trace.verdict.has_subject:
        return f"no case was saved: the request names no one record ({trace.verdict.cause}), so it would guard nothing"
    case = _case(trace)
    if redact:
        case = case_without_secrets(tracer, trace, case)
    if judgements := _judgements(tracer, trace, case):
        case["judgements"] = judgements
    line = _run(path, tracer, case)
    if line.trace and needs_search(trace.verdict.cause, trace.artifact.kind):
        if any(found.cause == trace.verdict.cause for found in line.trace.findings):
            case["saved_as"]["in_store"] = True
        elif trace.request.recall_file not in (None, "-"):
            case["recall"] = os.path.relpath(str(trace.request.recall_file), path.parent)
            line = _run(path, tracer, case)
    try:
        with locked(str(path)):
            said = _append_once(path, case)
    except OSError as error:
        raise RequestError(f"cannot write {path}: {error.strerror or error}; the case was not saved") from None
    return "\n".join([said, *_advice(path, trace, line)])


def _append_once(path: Path, case: dict[str, Any]) -> str:
    earlier = _cases_in(path)
    same = next((item for item in earlier if all(item.get(key) == case.get(key) for key in _REQUEST_KEYS)), None)
    if same is not None:
        return f"{path} already holds this case" + (f", as {same['id']}" if "id" in same else "")
    taken = {str(item.get("id")) for item in earlier}
    name = next(name for n in range(1, len(taken) + 2) if (name := f"{case['saved_as']['cause']}-{n}") not in taken)
    append(str(path), lambda _: json_line({"id": name, **case}))
    return f"saved {name} to {path}"


def _run(path: Path, tracer: Tracer, case: dict[str, Any]) -> Line:
    """The case, run as a batch would run it."""
    (line,) = run_batch(tracer, [parse_line(str(path), 1, json.loads(json.dumps(case)), Request(artifact=""))])
    return line


def _case(trace: Trace) -> dict[str, Any]:
    request, artifact = trace.request, trace.artifact
    # The start of an id stops being unique as the store grows.
    by_prefix = artifact.id != PASTED and artifact.id.startswith(request.artifact.strip())
    recall = trace.in_role("recall")
    saved_as: dict[str, Any] = {
        "class": trace.verdict.class_,
        "cause": trace.verdict.cause,
        "culprit": trace.verdict.culprit,
    }
    if by_prefix:
        # Once the record is deleted, its scope is what shows that this is still the same store.
        saved_as["scope"] = trace.scope or {}
    fields = {
        "artifact": artifact.id if by_prefix else request.artifact,
        "expected": request.expected_as_given,
        "question": request.question or (getattr(recall, "query", None) if artifact.id == PASTED else None),
        # A repair may remove the very words by which the asker was guessed.
        "scope": request.scope or (None if by_prefix else trace.scope),
        "at": "now",
        "saved_as": saved_as,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _judgements(tracer: Tracer, trace: Trace, case: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    """The replies that the case needs. It is judged as of now, which may raise other questions than the trace did."""
    if not trace.judge.asked:
        return ()
    now = tracer.trace(make_request(**{key: case.get(key) for key in _REQUEST_KEYS}))
    replies = {line["key"]: line for line in (*trace.judge.replies, *now.judge.replies)}
    return to_carry(replies.values(), loosely=False)


def _cases_in(path: Path) -> list[dict[str, Any]]:
    """The file's requests. Any other kind of file is refused, since a line added to it could ruin it."""
    values = [value for _, value in json_values(path)] if path.exists() else []
    lines = [value for value in values if not (isinstance(value, Gap) and value.harmless)]
    objects = [line for line in lines if isinstance(line, dict)]
    cases = [line for line in objects if "artifact" in line and str(line.get("kind")) not in KINDS]
    if lines and not cases:
        raise RequestError(f"{path} is not a batch file with one request to a line; choose another file")
    return cases


def is_guarded(trace: Trace) -> bool:
    """Whether a saved case can fail now and pass after a repair. A race is over, and an answer stays as it was."""
    verdict = trace.verdict
    return is_failure(verdict.class_) and verdict.class_ != "not_memory" and verdict.cause != "raced"


def needs_fresh_recall(trace: Trace) -> bool:
    """Whether the fault lies in what a search returned, which the stored rows alone cannot show again."""
    return needs_search(trace.verdict.cause, trace.artifact.kind)


def _advice(path: Path, trace: Trace, line: Line) -> list[str]:
    check = f"check it with: whymem trace --batch {shlex.quote(str(path))} --store STORE"
    if line.result is None:
        return [check, f"note: the case cannot be run as it was saved: {line.error}"]
    if line.result.status == "fail":
        return [f"{check} (it exits 1 until the fault is repaired)"]
    if line.result.status == "unknown":
        return [check, f"note: the case does not fail now, and exits 3: {line.result.reason}"]
    gone = "the store no longer shows this fault" if is_failure(trace.verdict.class_) else "no memory fault was found"
    return [check, f"note: the case would not fail now, since {gone}; it only guards against a new one"]
