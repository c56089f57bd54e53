"""`whymem demo`."""

import click

import whymem
from whymem._cli.demo_store import INCIDENTS, store_path
from whymem._engine.reproduce import trace_command

_NEXT = 'whymem trace "the wrong answer" --expected "the right fact" --scope USER --store ./your-agent-data'


@click.command("demo")
@click.option("--tui", is_flag=True, help="Open the incidents in the terminal interface.")
def command(tui: bool) -> None:
    """Show an invented incident of each of the five classes, and one sound rule. Needs no store, key or network."""
    with whymem.open(store_path(), judge="") as store:
        tracer = store._tracer
        if tui:
            from whymem._queries import Queries
            from whymem._views.tui import run_tui

            run_tui(Queries(tracer), starters=INCIDENTS)
            return
        from rich.text import Text

        from whymem._views.terminal.console import make_console, print_line
        from whymem._views.terminal.trace import print_trace

        console = make_console()
        for number, (title, request) in enumerate(INCIDENTS, 1):
            console.rule(Text(f"{number} of {len(INCIDENTS)}: {title}", style="bold"), align="left", style="dim")
            print_line(console, "$ ", trace_command(request, ["DEMO"]))
            console.print()
            print_trace(console, tracer.trace(request, repair=True))
            console.print()
        console.print("Now try it on your own store:\n")
        console.print(f"  {_NEXT}", style="bold", soft_wrap=True)
