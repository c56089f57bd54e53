"""The Python API. Each command is a thin layer over one method of `Store`.

A method imports what only it needs, so that a plain trace starts quickly.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from msgspec.structs import replace

from whymem._engine.evidence.source import Limits
from whymem._engine.tracer import Tracer
from whymem._files.output import check_appendable, check_target
from whymem._files.textbytes import ENCODING, using_encoding
from whymem._judge.judge import named_judge
from whymem._model.errors import RequestError
from whymem._model.records import Scope
from whymem._model.request import ReplayOptions, Request, make_request
from whymem._model.trace import Trace
from whymem._redact.results import ResultMasker
from whymem._stores.reader import Reader

if TYPE_CHECKING:
    from whymem._audit import AuditResult
    from whymem._browse.inspection import Inspection
    from whymem._browse.search import SearchResult
    from whymem._browse.show import ShowResult
    from whymem._engine.batch import Line
    from whymem._impact import Impact
    from whymem._model.judge_check import JudgeCheck
    from whymem._stores.writers import Written

PathLike = str | os.PathLike[str]
ScopeLike = str | Mapping[str, str] | Iterable[str]


_Method = TypeVar("_Method", bound=Callable[..., Any])


def _reads_files(method: _Method) -> _Method:
    """Applies the store's `encoding` to the other files that a method reads, such as a batch or a policy."""

    @functools.wraps(method)
    def wrapped(store: Store, *args: Any, **kwargs: Any) -> Any:
        with using_encoding(store._reader.encoding):
            return method(store, *args, **kwargs)

    return cast(_Method, wrapped)


def _masked(method: _Method) -> _Method:
    """Masks the secrets in whatever a method returns."""

    @functools.wraps(method)
    def wrapped(store: Store, *args: Any, **kwargs: Any) -> Any:
        return store._masker().mask(method(store, *args, **kwargs))

    return cast(_Method, wrapped)


class Store:
    """Files, folders, database URLs or mapping files, read as one. Each call reads them as they are then.

    With none, those in WHYMEM_STORE are read.
    Raises StoreError if one cannot be read. `timeout` is in seconds, and `old_after` in days.
    `encoding` is that of any input file that is not UTF-8. `judge` is the URL of a chat endpoint, and `judgements`
    a file of questions and replies: see docs/judges.md. Secrets are masked in all that it returns or writes, apart from
    `export` and `snapshot`, unless `redact` is false.
    """

    def __init__(
        self,
        *stores: PathLike,
        max_records: int | None = None,
        timeout: float | None = None,
        old_after: float | None = None,
        encoding: str | None = None,
        redact: bool = True,
        judge: str | None = None,
        judge_model: str | None = None,
        judge_timeout: float | None = None,
        judgements: PathLike | None = None,
    ) -> None:
        given: dict[str, Any] = {"max_records": max_records, "timeout": timeout, "old_after_days": old_after}
        if any(value is not None and not value > 0 for value in (*given.values(), judge_timeout)):
            raise RequestError(
                "`max_records`, `timeout`, `judge_timeout` and `old_after` must be above zero; leave one out for its "
                "default"
            )
        limits = Limits(**{name: value for name, value in given.items() if value is not None})
        # A trace has default limits, but an audit has only those that were asked for.
        self._redact = redact
        self._max_records, self._timeout = max_records, timeout
        with using_encoding(encoding or ENCODING.get()):
            self._reader = Reader.open(stores or _stores_in_environment())
        self._judgements = _path(judgements or None)
        try:
            named = named_judge(judge, judge_model, self._judgements, self._reader.paths, judge_timeout)
        except BaseException:
            self._reader.close()
            raise
        self._tracer = Tracer(self._reader, limits, named)

    @_masked
    @_reads_files
    def trace(
        self,
        artifact: str,
        *,
        expected: str | Sequence[str] | None = None,
        question: str | None = None,
        scope: ScopeLike | None = None,
        at: datetime | str | None = None,
        recall: object = None,
        replay: ReplayOptions | None = None,
    ) -> Trace:
        """Walk an id or a text back to its source.

        `recall` is what the store's own search returned, or the path of a file that holds it.
        """
        return self._tracer.trace(
            build_request(
                artifact, expected=expected, question=question, scope=scope, at=at, recall=recall, replay=replay
            ),
            repair=True,
        )

    @_masked
    def search(
        self,
        text: str | None = None,
        *,
        scope: ScopeLike | None = None,
        kind: str | Iterable[str] = (),
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        limit: int | None = None,
    ) -> SearchResult:
        """The records that have these words, or this person, id, thread or ticket. No argument is needed."""
        from whymem._browse.search import make_search, search

        return search(self._reader, make_search(text, _scope(scope), kind, since, until, limit), self._tracer.limits)

    @_masked
    def show(self, key: str, *, scope: ScopeLike | None = None) -> ShowResult:
        """One record with its history, or one thread or ticket. `scope` says whose thread is meant."""
        from whymem._browse.show import show

        return show(self._reader, key, _scope(scope), self._tracer.limits)

    @_masked
    def inspect(self) -> Inspection:
        """What was read, what was passed over, and which causes can be seen."""
        from whymem._browse.inspection import inspect

        return inspect(self._reader, self._tracer.limits)

    @_masked
    def decide(self, trace: Trace, *, yes: bool) -> Trace:
        """Answer the question of a `needs_reading` verdict, and trace again. `judgements` keeps the answer."""
        if trace.verdict.doubt is None:
            raise RequestError(f"only a needs_reading verdict asks a question, and this one is {trace.verdict.cause}")
        return self._tracer.decide(replace(trace, request=trace.verdict.doubt.request or trace.request), yes=yes)

    @_masked
    @_reads_files
    def report(
        self,
        artifact: str,
        output: PathLike,
        *,
        evidence: PathLike | None = None,
        force: bool = False,
        **trace_options: Any,
    ) -> Trace:
        """Trace the artifact and write its postmortem, as Markdown or HTML by the ending of `output`.

        If no evidence file gives the verdict again, it writes the postmortem and then raises RequestError.
        """
        from whymem._export.postmortem import gather_postmortem
        from whymem._views.report.postmortem import write_postmortem

        output, evidence = Path(output), _path(evidence)
        request = build_request(artifact, **trace_options)
        self._check_report(output, force=force, source=request.recall_file)
        if evidence:
            check_target(evidence, force=force, stores=self._inputs(request.recall_file))
            if os.path.realpath(evidence) == os.path.realpath(output):
                raise RequestError(f"the report and its evidence cannot both be {output}; give each its own file")
        with self._tracer.session():
            trace = self._tracer.trace(request, repair=True)
            postmortem = gather_postmortem(self._tracer, trace, redact=self._redact, evidence=evidence, force=force)
        write_postmortem(postmortem, output, force=force, stores=self._reader.paths)
        if postmortem.evidence_error:
            raise RequestError(f"wrote {output}, but {postmortem.evidence_error}")
        return trace

    @_masked
    @_reads_files
    def review(self, batch: PathLike, output: PathLike, *, force: bool = False, **trace_options: Any) -> list[Line]:
        """Trace each request in a batch file, and write one review of them all. The options are their defaults."""
        from whymem._export.postmortem import gather_review
        from whymem._views.report.review import write_review

        self._check_report(Path(output), force=force, source=os.fspath(batch))
        review = gather_review(self._tracer, os.fspath(batch), build_request("", **trace_options), redact=self._redact)
        write_review(review, Path(output), force=force, stores=self._reader.paths)
        return review.lines

    @_masked
    def impact(
        self, artifact: str, *, expected: str | Sequence[str] | None = None, scope: ScopeLike | None = None
    ) -> Impact:
        """Everything that a record went on to touch, or with `expected` the fault behind a wrong answer.

        `scope` only helps to find it: the walk crosses scopes.
        """
        from whymem._impact import find_impact

        return find_impact(self._tracer, make_request(artifact, expected=expected, scope=scope))

    @_reads_files
    def audit(
        self,
        *,
        scope: ScopeLike | None = None,
        policy: PathLike | None = None,
        forgotten: Iterable[ScopeLike] = (),
        cases: PathLike | None = None,
        max_failure_rate: float | None = None,
        history: PathLike | None = None,
        accepted: PathLike | None = None,
        accept: bool | str | Iterable[str] = False,
        reason: str | None = None,
        unsure: bool = False,
        max_questions: int | None = None,
        announce: Callable[[str], None] | None = None,
        replay: ReplayOptions | None = None,
        output: PathLike | None = None,
        force: bool = False,
        progress: Callable[[str, int, int | None], None] | None = None,
    ) -> AuditResult:
        """Check the stores, or one scope. `accept` is True for every new finding, or the ids of some culprits.

        `announce` is told what a judge is about to be asked. `progress(stage, done, total)` may raise to stop.
        """
        from whymem._audit import Settings, run_audit
        from whymem._audit.baseline import RunHistory, accept_findings, read_accepted
        from whymem._audit.masking import mask_audit

        files = policy, cases, history, accepted, output = tuple(map(_path, (policy, cases, history, accepted, output)))
        named = [os.path.realpath(path) for path in (*files, self._judgements) if path]
        if len(set(named)) < len(named):
            raise RequestError(
                "--policy, --cases, --history, --accepted, --judgements and -o each need a file of their own"
            )
        names = [] if isinstance(accept, bool) else [accept] if isinstance(accept, str) else list(accept)
        accept = accept is True or bool(names)
        if reason and not accept:
            raise RequestError("--reason needs --accept")
        if accept and not accepted:
            raise RequestError("--accept needs --accepted")
        if accepted and not accept and not accepted.exists():
            raise RequestError(f"there is no file {accepted}; add --accept to start one")
        people = [forgotten] if isinstance(forgotten, str | Mapping) else forgotten
        settings = Settings(
            max_records=self._max_records,
            timeout=self._timeout,
            replay=replay,
            forgotten=tuple(filter(None, map(_scope, people))),
            accepted=read_accepted(accepted) if accepted else {},
            list_unsure=unsure,
            announce=announce,
        )
        if max_questions is not None:
            settings = replace(settings, max_questions=max_questions)
        if policy:
            from whymem._audit.checks.policy import Policy

            settings = replace(settings, policy=Policy(policy))
        if cases:
            from whymem._audit.checks.cases import MOST_FAILING, Cases

            rate = MOST_FAILING if max_failure_rate is None else max_failure_rate / 100
            settings = replace(settings, cases=Cases(cases, rate))
        # Refuse now whatever could not be written after a long run.
        if output:
            self._check_report(output, force=force)
        for path in filter(None, (history, accepted if accept else None)):
            check_appendable(path, self._reader.paths)
        runs = RunHistory(history) if history else None

        result = run_audit(self._tracer, _scope(scope), progress, settings)
        if runs:
            result = runs.compared(result)
        if output:
            from whymem._views.report.audit import write_audit

            write_audit(result, output, stores=self._reader.paths, redact=self._redact, force=force)
        if runs:
            runs.add(result)
        if accept and accepted:
            accept_findings(accepted, result, names, reason)
        return mask_audit(result, redact=self._redact)

    def export(
        self, *, scope: ScopeLike | None = None, on_unread: Callable[[str], None] | None = None
    ) -> Iterator[dict[str, Any]]:
        """The records in the native format. `on_unread` is given the reason for each thing that was skipped."""
        from whymem._export.records import export_rows

        return export_rows(self._reader, _scope(scope), on_unread)

    def snapshot(self, output: PathLike, *, scope: ScopeLike | None = None, force: bool = False) -> Written:
        """Copy the stores, or one scope of them, into one indexed file that is itself a store."""
        from whymem._export.snapshot import take_snapshot

        return take_snapshot(self._reader, Path(output), scope=_scope(scope), force=force)

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _masker(self) -> ResultMasker:
        return ResultMasker(self._reader, redact=self._redact)

    def _check_report(self, output: Path, *, force: bool, source: str | None = None) -> None:
        from whymem._views.report.rendering import format_of

        check_target(output, force=force, stores=self._inputs(source))
        format_of(output)

    def _inputs(self, source: str | None) -> list[Path]:
        """The files that no output may replace: the stores, the judgements, and a batch or a saved search."""
        given = Path(source) if source and source != "-" else None
        return [*self._reader.paths, *filter(None, (self._judgements, given))]


open = Store


def check_judge(
    judge: str | None = None,
    judge_model: str | None = None,
    *,
    judge_timeout: float | None = None,
    judgements: PathLike | None = None,
) -> JudgeCheck:
    """Ask a judge invented questions with known answers. The arguments are those of `Store`."""
    from whymem._judge import check

    named = named_judge(judge, judge_model, _path(judgements), (), judge_timeout)
    if not named.takes_questions:
        raise RequestError("there is no judge to check; give --judge URL and --judge-model NAME, or set WHYMEM_JUDGE")
    return check.check_judge(named)


def build_request(
    artifact: str, *, recall: object = None, replay: ReplayOptions | None = None, **given: Any
) -> Request:
    """A request from the arguments of `Store.trace`."""
    request = replace(make_request(artifact, **given), replay=replay)
    if recall is None:
        return request
    if replay:
        raise RequestError("--recall and --replay each stand in for the search; give one of them")
    from whymem._stores.saved_recall import read_saved_recall
    from whymem.adapter.searches import parse_search

    file = os.fspath(recall) if isinstance(recall, str | os.PathLike) else None
    return replace(request, recall=read_saved_recall(file) if file else parse_search(recall), recall_file=file)


def _stores_in_environment() -> list[str]:
    """One to a line, because a path may hold a space and a URL holds colons."""
    return [line.strip() for line in os.environ.get("WHYMEM_STORE", "").splitlines() if line.strip()]


def _scope(scope: ScopeLike | None) -> Scope | None:
    return make_request("", scope=scope).scope


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
