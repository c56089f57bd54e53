"""The `whymem` command. A subcommand's module is imported only when it runs."""

import contextlib
import importlib
import os
import sys
from typing import Any

import click

from whymem._cli.exits import Exit
from whymem._model.errors import WhymemError
from whymem._model.passwords import without_url_passwords
from whymem._model.visible import visible

# Each is the `command` of the module of the same name in this package.
COMMANDS = {
    "trace": "Walk an answer, memory or rule back to its source, and name what failed.",
    "search": "Find records by words, an id, a person, a kind or a span of time.",
    "show": "Show one record with its history, or one thread.",
    "inspect": "Say what a store holds, and which causes can be seen in it.",
    "tui": "Explore a store and its traces in the terminal.",
    "report": "Write a postmortem as Markdown or HTML.",
    "impact": "List everything that a message or memory went on to touch.",
    "audit": "Check a whole store for faults that nobody has reported yet.",
    "export": "Print a store's records as JSON Lines.",
    "snapshot": "Copy stores into one indexed file that is itself a store.",
    "init": "Write a first mapping file for a database's own tables.",
    "judge-check": "Test whether a model reads well enough to be the judge.",
    "explain": "Say what a class or cause means, and how to fix it.",
    "demo": "Show five incidents and a sound rule. Needs no store.",
}
_TYPED = "whymem.typed"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"whymem._cli.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except click.UsageError as error:
            message = error.format_message()
            if (masked := _without_secrets(ctx, message)) != message:
                raise click.UsageError(masked, error.ctx) from None
            raise
        except WhymemError as error:
            _fail(ctx, str(error), Exit.CANNOT_RUN)
        except KeyboardInterrupt:
            _fail(ctx, "interrupted", Exit.INTERRUPTED)
        except MemoryError:
            _fail(ctx, "out of memory; allow more, or read less with --scope or --max-records", Exit.CANNOT_RUN)
        except BrokenPipeError:
            drop_output()
            ctx.exit(Exit.CLOSED_PIPE)
        except OSError as error:
            drop_output()
            _fail(
                ctx,
                f"{error.filename or 'cannot write the output'}: {error.strerror or error}",
                Exit.CANNOT_RUN,
            )


def _fail(ctx: click.Context, message: str, status: Exit) -> None:
    click.echo(f"error: {visible(_without_secrets(ctx, message))}", err=True)
    ctx.exit(status)


def _without_secrets(ctx: click.Context, message: str) -> str:
    """An error may quote a row, or whatever was typed in the wrong place."""
    from whymem._files.location import Location
    from whymem._redact import Redactor

    for word in (*ctx.meta.get(_TYPED, ()), *os.environ.get("WHYMEM_STORE", "").splitlines()):
        if "://" in word or "password=" in word:
            message = message.replace(word, Location(word).label)
    message = without_url_passwords(message)
    return Redactor().mask_derived(message) if ctx.meta.get("whymem.redact", True) else message


def drop_output() -> None:
    # Python flushes once more at exit, which would fail in the same way.
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="whymem")
def main() -> None:
    """Find out why an agent said that: whymem walks its memory back and names the layer that failed.

    \b
    whymem demo
    whymem trace "You live in Berlin." --expected "She lives in Lisbon" --scope alice --store ./data
    """
