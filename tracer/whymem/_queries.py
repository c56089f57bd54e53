"""All that the TUI asks of a store. Each method takes what the screens hold, which is masked, and masks its result."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from whymem._browse.changes import Change, TraceWithHistory, changes_in_scope, trace_with_history
from whymem._browse.lists import Browser, Listing, Query
from whymem._engine.reproduce import trace_command
from whymem._engine.tracer import Tracer
from whymem._model.records import Record, Scope
from whymem._model.request import Request
from whymem._model.trace import Doubt, Finding, Trace
from whymem._redact.results import ResultMasker

if TYPE_CHECKING:
    from whymem._audit import AuditResult
    from whymem._export.postmortem import Postmortem
    from whymem._impact import Impact

Checkpoint = Callable[[], None]
"""Raises once nobody waits for the read any more."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _query(
    method: Callable[Concatenate["Queries", Checkpoint, _Arguments], _Result],
) -> Callable[Concatenate["Queries", Checkpoint, _Arguments], _Result]:
    @functools.wraps(method)
    def masked(
        self: "Queries", checkpoint: Checkpoint, /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Result:
        args, kwargs = self._masker.restore((args, kwargs))
        with self._reader.session():
            # It may have waited long for its turn at the store.
            checkpoint()
            result = method(self, checkpoint, *args, **kwargs)
        return self._masker.mask(result)

    return masked


class Queries:
    def __init__(self, tracer: Tracer, *, redact: bool = True) -> None:
        self.labels, self.paths, self.redact = tracer.reader.labels, tracer.reader.paths, redact
        self._tracer, self._reader = tracer, tracer.reader
        self._by_words = Tracer(tracer.reader, tracer.limits)
        self._masker = ResultMasker(tracer.reader, redact=redact)

    @_query
    def listing(self, checkpoint: Checkpoint, query: Query, sample: int | None = None) -> Listing:
        return Browser(self._reader, checkpoint).listing(query, sample=sample)

    @_query
    def scopes(self, checkpoint: Checkpoint) -> list[Scope]:
        return Browser(self._reader, checkpoint).scopes()

    @_query
    def layers(self, checkpoint: Checkpoint) -> list[str]:
        return Browser(self._reader, checkpoint).layers()

    @_query
    def around(self, checkpoint: Checkpoint, record: Record) -> list[Record]:
        return Browser(self._reader, checkpoint).around(record)

    @_query
    def trace(self, checkpoint: Checkpoint, request: Request, watching: Iterable[str]) -> TraceWithHistory:
        return trace_with_history(self._tracer, request, watching)

    @_query
    def verdict(self, checkpoint: Checkpoint, request: Request) -> Finding:
        """For a row of a list. Nobody asked for this trace, so it goes to no model and into no judgements file."""
        verdict = self._by_words.trace(request).verdict
        return Finding(cause=verdict.cause, close_call=verdict.close_call, summary="", fix="")

    @_query
    def changes(self, checkpoint: Checkpoint, trace: Trace) -> tuple[Change, ...]:
        return changes_in_scope(self._tracer, trace)

    @_query
    def impact(self, checkpoint: Checkpoint, request: Request) -> "Impact":
        from whymem._impact import find_impact

        return find_impact(self._tracer, request)

    @_query
    def audit(
        self, checkpoint: Checkpoint, scope: Scope | None, progress: Callable[[str, int, int | None], None]
    ) -> "AuditResult":
        from whymem._audit import run_audit

        return run_audit(self._tracer, scope, progress)

    def postmortem(self, checkpoint: Checkpoint, trace: Trace, *, redact: bool) -> "Postmortem":
        """It is masked as it is written, and not here."""
        from whymem._export.postmortem import gather_postmortem

        with self._reader.session():
            checkpoint()
            return gather_postmortem(self._tracer, self._masker.restore(trace), redact=redact)

    def masked_anew(self, trace: Trace, *, redact: bool) -> Trace:
        """For a file, whose masking is chosen apart from the screen's."""
        return ResultMasker(self._reader, redact=redact).mask(self._masker.restore(trace))

    def command(self, request: Request) -> str:
        return trace_command(request, self.labels, *self._tracer.options)

    def decide(self, doubt: Doubt, *, yes: bool) -> Path | None:
        """Take a person's answer. Returns the judgements file that keeps it, if there is one."""
        self._tracer.judge.overrule(doubt.question, yes=yes)
        return self._tracer.judge.judgements.path

    @property
    def unsaved_answers(self) -> int:
        return len(self._tracer.judge.unsaved)

    def keep_answers(self, path: Path) -> None:
        self._tracer.judge.keep(path, self.paths)
