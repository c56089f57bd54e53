"""Filling a template. Both formats escape every value unless it is marked as whymem's own."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from whymem._files.output import new_file
from whymem._model.errors import RequestError
from whymem._model.visible import visible
from whymem._redact.masking import Masking
from whymem._views.report import markdown

_FORMATS = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html"}


def format_of(path: Path) -> str:
    """`md` or `html`, by the file's ending."""
    if path.suffix.lower() not in _FORMATS:
        raise RequestError(f"cannot tell the format of {path}; end its name in .md or .html")
    return _FORMATS[path.suffix.lower()]


@cache
def _environment(form: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=form == "html",
        finalize=_shown if form == "html" else markdown.escape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "fenced": markdown.fenced,
        "marked": markdown.marked,
        "own": lambda text: markdown.Markdown(text.rstrip("\n")),
    }
    return environment


def write_document(
    path: Path, name: str, page: Mapping[str, object], masking: Masking, *, force: bool, stores: Iterable[Path]
) -> None:
    """Fill `name.md` or `name.html`, as the path's ending says, and write it whole or not at all."""
    form, now = format_of(path), datetime.now(UTC)
    context = {"written": f"{now.day} {now:%B %Y}", "redaction": masking.statement(), **page}
    text = _environment(form).get_template(f"{name}.{form}").render(context)
    with new_file(path, force=force, stores=stores) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value
