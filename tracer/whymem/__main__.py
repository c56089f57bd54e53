"""Starting and ending the `whymem` process."""

import atexit
import contextlib
import gc
import io
import os
import sys


def run() -> None:
    """The console script."""
    # Importing and reading make many objects and no cycles, so the collector's usual pace only costs time.
    gc.set_threshold(100_000, 20, 20)
    import click

    from whymem._cli.exits import Exit
    from whymem._cli.main import drop_output, main

    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115 (it lasts as long as the process)
    if sys.stdout is None:
        click.echo("error: standard output is closed; to discard the output, send it to /dev/null", err=True)
        sys.exit(Exit.CANNOT_RUN)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status: list[int] = []
    # Registered first, it runs after every other exit handler.
    atexit.register(_leave, status)
    try:
        main(prog_name="whymem")
    except SystemExit as end:
        status += [end.code] if isinstance(end.code, int) else []
        raise
    except OSError as error:
        # The top-level --help and --version, or an error message that cannot be written itself.
        drop_output()
        with contextlib.suppress(OSError):
            click.echo(f"error: cannot write the output: {error.strerror or error}", err=True)
        sys.exit(Exit.CANNOT_RUN)


def _leave(status: list[int]) -> None:
    """End the process without freeing each object first, which takes a twelfth of a short trace."""
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
        if status:
            os._exit(status[0])


if __name__ == "__main__":
    run()
