"""`whymem audit`."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from whymem._cli.exits import Exit
from whymem._cli.options import force_option, json_option, scope_option, store_option
from whymem._cli.printing import print_json
from whymem._cli.trace_options import (
    ABOVE_ZERO,
    REPLAY_SETTINGS,
    judge_options,
    open_store,
    replay_options,
    replay_settings,
)
from whymem._files.progress import Progress, showing_progress
from whymem._model.records import Scope
from whymem._model.scopes import parse_filter
from whymem._model.visible import one_line

_FILE = click.Path(path_type=Path)
_EXITS = {"pass": Exit.OK, "fail": Exit.FAILURE_FOUND, "unknown": Exit.UNDETERMINED}
_NEEDS = {"max_failure_rate": "cases", **dict.fromkeys(REPLAY_SETTINGS, "embedder")}
_KEYWORDS = (
    "scope",
    "policy",
    "forgotten",
    "cases",
    "max_failure_rate",
    "history",
    "accepted",
    "output",
    "reason",
    "unsure",
    "max_questions",
)


def _parse_scopes(_ctx: click.Context, _parameter: click.Parameter, value: tuple[str, ...]) -> tuple[Scope, ...]:
    try:
        return tuple(parse_filter(item.split(",") if item.count("=") > 1 else item) for item in value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("audit")
@store_option
@scope_option
@click.option("--policy", type=_FILE, metavar="FILE.yaml", help="The rules that every live memory must keep.")
@click.option(
    "--forgotten",
    metavar="SCOPE",
    multiple=True,
    callback=_parse_scopes,
    help="Someone who asked to be deleted. Repeatable.",
)
@click.option("--cases", type=_FILE, metavar="FILE", help="Recall test cases, as YAML or JSON Lines.")
@click.option(
    "--max-failure-rate",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="For each axis of --cases. [default: 2]",
)
@click.option("--history", type=_FILE, metavar="FILE.jsonl", help="Add this run's figures, and show what changed.")
@click.option("--accepted", type=_FILE, metavar="FILE.jsonl", help="Known findings, which fail nothing.")
@click.option(
    "--accept",
    is_flag=False,
    flag_value="",
    multiple=True,
    metavar="[ID]",
    help="Add the finding with this culprit to the --accepted file, or with no ID all new ones. Repeatable.",
)
@click.option("--reason", metavar="TEXT", help="Why --accept takes them.")
@click.option("--unsure", is_flag=True, help="List what was too unsure to report, with its texts.")
@click.option("--embedder", metavar="MODEL|URL", help="The store's model: checks the vectors, and replays --cases.")
@replay_settings
@judge_options
@click.option(
    "--max-questions", type=click.IntRange(min=0), metavar="N", help="The most to ask a judge. [default: 200]"
)
@click.option("--max-records", type=click.IntRange(min=1), metavar="N", help="Stop reading after this many records.")
@click.option("--timeout", type=ABOVE_ZERO, metavar="SECONDS", help="Stop reading after this long.")
@click.option("--old-after", type=ABOVE_ZERO, metavar="DAYS", help="The age at which a fact is old. [default: 365]")
@click.option("--all", "everything", is_flag=True, help="Show every finding, and not only the first of each cause.")
@json_option
@click.option("-o", "--output", type=_FILE, metavar="FILE.md|FILE.html", help="Also write a report.")
@force_option
@click.pass_context
def command(ctx: click.Context, /, stores: tuple[str, ...], force: bool, **options: Any) -> None:
    """Check a whole store, or one scope, for faults that nobody has reported yet.

    Exits 1 with a finding or a failed check, 3 if nothing could be checked or a check that you asked for could not
    be, 2 on a wrong call, and else 0.
    """
    for name, needed in _NEEDS.items():
        if options[name] is not None and not options[needed]:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --{needed}")
    names = [] if "" in options["accept"] else options["accept"]
    # All that is read is kept to the end, so a collection would only go over it again.
    gc.set_threshold(2_000_000)
    with showing_progress(suggest_snapshot=False), open_store(stores, options) as store, _stages() as progress:
        result = store.audit(
            **{name: options[name] for name in _KEYWORDS},
            replay=replay_options(options) if options["embedder"] else None,
            accept=names or bool(options["accept"]),
            announce=lambda plan: click.echo(one_line(plan, 500), err=True),
            force=force,
            progress=progress,
        )
    if options["as_json"]:
        print_json(result.to_dict(), indent=2)
    else:
        from whymem._views.terminal.audit import print_audit
        from whymem._views.terminal.console import make_console

        print_audit(make_console(), result, everything=options["everything"])
    if options["accept"]:
        click.echo(f"accepted {len(result.new_keys(names)):,}; the next run will not fail on them", err=True)
    ctx.exit(_EXITS[result.status])


@contextlib.contextmanager
def _stages() -> Iterator[Callable[[str, int, int | None], None]]:
    """One line of progress, for whichever stage the audit is in."""
    with contextlib.ExitStack() as stack:
        shown: dict[str, Progress] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in shown:
                stack.close()
                shown.clear()
                shown[stage] = stack.enter_context(Progress(stage, total, scan=False))
            shown[stage].update(done)

        yield report
