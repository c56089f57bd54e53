"""`whymem snapshot`."""

from pathlib import Path

import click

import whymem
from whymem._cli.options import copied_store_option, force_option, scope_option
from whymem._files.output import check_target
from whymem._files.progress import showing_progress
from whymem._model.plurals import counted
from whymem._model.records import Scope
from whymem._model.scopes import format_scope
from whymem._model.visible import visible


@click.command("snapshot")
@copied_store_option
@scope_option
@click.option("-o", "--output", metavar="FILE", required=True, type=click.Path(path_type=Path), help="The new file.")
@force_option
def command(stores: tuple[str, ...], scope: Scope | None, output: Path, force: bool) -> None:
    """Copy stores into one indexed file that is itself a store.

    Use it to keep an incident after the logs have expired, or to trace quickly in a large file.
    With --scope it holds that scope, its second identities, and the rows with no owner that their records lead to.
    """
    check_target(output, force=force)
    with showing_progress(suggest_snapshot=False), whymem.open(*stores, judge="") as store:
        written = store.snapshot(output, scope=scope, force=force)
    notes = [gap.reason for gap in written.first_gaps]
    if unshown := written.gaps - len(notes):
        notes.append(f"and {unshown:,} more; the snapshot keeps them all as blind spots")
    if not written.records:
        notes.append(
            f"the store holds nothing for {format_scope(scope)}; check --scope" if scope else "the store is empty"
        )
    for note in notes:
        click.echo(f"note: {visible(note)}", err=True)
    click.echo(
        visible(f"wrote {counted(written.records, 'record')} to {output}; give it to any command as --store"), err=True
    )
