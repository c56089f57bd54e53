"""`whymem trace`."""

import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whymem._api import build_request
from whymem._cli.exits import Exit
from whymem._cli.options import json_option, store_option
from whymem._cli.printing import exit_for, print_json
from whymem._cli.trace_options import open_store, trace_keywords, trace_options
from whymem._files.progress import showing_progress
from whymem._model.causes import CLASSES, is_failure
from whymem._model.codec import plain, plain_fields
from whymem._model.trace import PASTED
from whymem._model.visible import one_line, visible

if TYPE_CHECKING:
    from whymem._engine.batch import Line
    from whymem._engine.tracer import Tracer
    from whymem._model.request import Request
    from whymem._redact.results import ResultMasker


@click.command("trace")
@click.argument("artifact", required=False)
@store_option
@trace_options
@json_option
@click.option("--batch", metavar="FILE", help="Trace each request in a JSON Lines file; `-` is standard input.")
@click.option(
    "--fail-on",
    metavar="CLASS",
    multiple=True,
    type=click.Choice(list(CLASSES)),
    help="Make a batch exit 1 on a verdict of this class, and 3 if part of a store was not read. Repeatable.",
)
@click.option(
    "--save-case",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Append this request to a batch file, as a regression case.",
)
@click.pass_context
def command(
    ctx: click.Context,
    /,
    artifact: str | None,
    stores: tuple[str, ...],
    as_json: bool,
    batch: str | None,
    fail_on: tuple[str, ...],
    save_case: Path | None,
    **options: Any,
) -> None:
    """Walk ARTIFACT back to its source, and name the layer that failed.

    ARTIFACT is an id, the start of one, or text as the user saw it.

    Exits 0 if intact, 1 on a failure, 2 on a wrong call or an unreadable store, and 3 if undetermined.
    """
    if (artifact is None) == (batch is None):
        raise click.UsageError("give an ARTIFACT (an id, or the text as the user saw it) or --batch FILE, and not both")
    if batch is not None and (save_case or options["recall"]):
        raise click.UsageError("--save-case and --recall belong to one trace, and cannot be used with --batch")
    if batch is None and fail_on:
        raise click.UsageError("--fail-on goes with --batch; one trace already exits 1 on any failure")
    keywords = trace_keywords(options)
    with showing_progress(), open_store(stores, options) as store:
        masker = store._masker()
        if batch is not None:
            ctx.exit(_batch(store._tracer, masker, batch, build_request("", **keywords), fail_on, as_json=as_json))
        trace = store._tracer.trace(build_request(artifact or "", **keywords), repair=True)
        if save_case is not None:
            from whymem._export.saved_cases import save_case as append_case

            said = append_case(save_case, trace, stores=store._inputs(None), tracer=store._tracer, redact=masker.redact)
            click.echo(visible(said), err=True)
        trace = masker.mask(trace)
    if as_json:
        print_json(trace.to_dict(), indent=2)
    else:
        from whymem._views.terminal.console import make_console
        from whymem._views.terminal.trace import print_trace

        print_trace(make_console(), trace)
    ctx.exit(exit_for(trace.verdict.class_))


def _batch(
    tracer: "Tracer", masker: "ResultMasker", path: str, defaults: "Request", fail_on: tuple[str, ...], *, as_json: bool
) -> Exit:
    from whymem._engine.batch import is_empty, read_batch, run_batch

    lines = read_batch(path, defaults)
    if not lines:
        click.echo(visible(f"note: the batch {path} holds no request, so nothing was checked"), err=True)
        return Exit.OK
    classes: list[str] = []
    cases: Counter[str] = Counter()
    unread: dict[str, None] = {}
    bad, found_any = 0, False
    hidden = not sys.stderr.isatty()
    with (
        contextlib.closing(run_batch(tracer, lines, repair=as_json)) as traced,
        click.progressbar(traced, len(lines), "tracing", hidden=hidden, file=sys.stderr, show_pos=True) as results,
    ):
        for line in results:
            if not hidden and sys.stdout.isatty():
                click.echo("\r\033[K", nl=False, err=True)
            (_print_json_line if as_json else _print_text_line)(shown := masker.mask_alone(line))
            bad += line.error is not None
            if line.trace and shown.trace:
                classes.append(line.trace.verdict.class_)
                unread |= dict.fromkeys(shown.trace.unread)
                found_any |= bool(line.trace.records.keys() - {PASTED})
            if line.result:
                cases[line.result.status] += 1
    if classes and not (found_any or unread) and is_empty(tracer):
        unread["the store holds no record; check --store"] = None
    undecided = classes.count("undetermined")
    if not as_json or bad or cases or (fail_on and undecided):
        failures = sum(map(is_failure, classes))
        click.echo(
            f"{len(classes)} traced: {failures} failed, {classes.count('intact')} intact, {undecided} undetermined; "
            f"{bad} bad lines",
            err=True,
        )
    if cases:
        click.echo(f"saved cases: {cases['pass']} pass, {cases['fail']} fail, {cases['unknown']} unknown", err=True)
    for reason in unread:
        click.echo(visible(one_line(f"blind spot: {reason}", 1000)), err=True)
    if bad:
        return Exit.CANNOT_RUN
    if cases["fail"] or set(classes) & set(fail_on):
        return Exit.FAILURE_FOUND
    return Exit.UNDETERMINED if cases["unknown"] or (fail_on and unread) else Exit.OK


def _print_json_line(line: "Line") -> None:
    echoed = {} if line.id is None else {"id": plain(line.id)}
    if line.result:
        echoed["case"] = plain_fields(line.result)
    print_json(echoed | (line.trace.to_dict() if line.trace else {"error": line.error}))


def _print_text_line(line: "Line") -> None:
    name = line.id if line.id is not None else f"line {line.number}"
    verdict = line.trace.verdict if line.trace else None
    text = f"{verdict.class_} ({verdict.cause}): {verdict.summary}" if verdict else f"error: {line.error}"
    outcome = f" [{line.result.status}: {one_line(line.result.reason, 500)}]" if line.result else ""
    click.echo(visible(f"{one_line(f'{name}: {text}', 1000)}{outcome}"))
