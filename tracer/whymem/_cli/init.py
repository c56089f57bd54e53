"""`whymem init`."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from whymem._cli.options import force_option
from whymem._files.location import Location
from whymem._files.output import check_target, new_file
from whymem._model.errors import StoreError
from whymem._model.passwords import without_secrets
from whymem._model.records import Scope
from whymem._model.visible import visible
from whymem.adapter import Adapter

_HEADER = """\
# A first mapping, guessed by `whymem init` from the tables, keys and some rows. Read it before you rely on it.
# An entry counts as complete unless it says otherwise: where old rows are purged, add `complete = false`.
"""
_TRIAL_RECORDS = 2000
_TRIAL_SECONDS = 10.0


@click.command()
@click.argument("url")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The file to write. Without it, print the mapping."
)
@force_option
def command(url: str, output: Path | None, force: bool) -> None:
    """Write a first mapping file for a database's own tables.

    URL is an SQLite file, or a postgresql://, cockroachdb:// or mysql:// URL. No password is written to the file.
    """
    from whymem._stores.writers import mapping_writer
    from whymem.adapter.sql import SCHEMES, database

    location = Location(url)
    if location.scheme not in SCHEMES and not location.is_sqlite:
        shown = "that" if re.search(r"(?i)password|:.*@", location.label) and not location.url else location.label
        problem = (
            "is not there" if location.path and not location.path.exists() else "is not a database that init reads"
        )
        raise StoreError(f"{shown} {problem}; give an SQLite file, or a postgresql://, cockroachdb:// or mysql:// URL")
    stores = [location.path] if location.path else []
    if output:
        check_target(output, force=force, stores=stores)
    try:
        guess = mapping_writer().guess_mapping(location, _audit)
    finally:
        database(location).close()
    key, value, note = _address(location, output)
    text = (
        f"{_HEADER}{f'# {note}{chr(10)}' if note else ''}{key} = {mapping_writer().toml_string(value)}\n\n{guess.text}"
    )
    if output is None:
        click.echo(text, nl=False)
        click.echo("\n".join(map(visible, guess.summary)), err=True)
        return
    with new_file(output, force=force, stores=stores, mode=0o666) as scratch:
        scratch.write_text(text, encoding="utf-8")
    lines = [f"wrote {output}", *guess.summary, *([f"note: {note}"] if note else [])]
    lines.append(f'next: read it, then run: whymem trace "what the agent said" --store {shlex.quote(str(output))}')
    click.echo("\n".join(map(visible, lines)), err=True)


def _audit(adapter: Adapter, scope: Scope | None) -> Iterator[tuple[str, str, int]]:
    """A short audit of a guess. For each finding: its cause, its culprit's kind, and how many of those were read."""
    from whymem._audit import Settings, run_audit
    from whymem._engine.tracer import Tracer
    from whymem._stores.reader import Reader

    settings = Settings(max_records=_TRIAL_RECORDS, timeout=_TRIAL_SECONDS)
    result = run_audit(Tracer(Reader([adapter])), scope, settings=settings)
    for found in result.findings:
        if record := result.records.get(found.finding.culprit or ""):
            for instance in (found, *found.instances):
                yield instance.finding.cause, record.kind, result.counts.get(record.kind, 1)


def _address(location: Location, output: Path | None) -> tuple[str, str, str | None]:
    """How the file names its database, and what the user must do about a password that is left out."""
    if location.path is not None:
        path = location.path.resolve()
        return "url", os.path.relpath(path, output.resolve().parent) if output else str(path), None
    url = location.url or ""
    if without_secrets(url) == url:
        return "url", url, None
    if names := sorted(name for name, value in os.environ.items() if value == url and re.fullmatch(r"\w\w+", name)):
        return "url_env", names[0], None
    address, _, query = without_secrets(url).replace(":***@", "@").partition("?")
    options = "&".join(part for part in query.split("&") if not part.endswith("=***"))
    variable = "MYSQL_PWD" if location.scheme in ("mysql", "mariadb") else "PGPASSWORD, or use ~/.pgpass"
    note = f"The password is left out. Set {variable}, or replace `url` with `url_env`."
    return "url", f"{address}?{options}".removesuffix("?"), note
