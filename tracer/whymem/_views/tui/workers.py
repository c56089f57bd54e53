"""Reading a store off the interface's thread. The result comes back as a message."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.widget import Widget

from whymem._model.errors import WhymemError
from whymem._queries import Checkpoint

Result = TypeVar("Result")


class _Abandoned(BaseException):
    """Not an Exception, so that no handler on the way mistakes it for a fault in the store."""


def read(
    owner: Widget,
    group: str,
    work: Callable[[Checkpoint], Result],
    done: Callable[[Result], None],
    failed: Callable[[WhymemError], None],
    *,
    delay: float = 0.0,
) -> None:
    """Do `work` in a thread, and then have `owner` handle the outcome. It replaces the group's earlier read.

    With a `delay`, a key that is held down starts one read and not one for each repeat.
    """

    async def run() -> None:
        await asyncio.sleep(delay)
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[Callable[[], None]] = loop.create_future()

        def checkpoint() -> None:
            if outcome.cancelled():
                raise _Abandoned

        def deliver(handler: Callable[[], None]) -> None:
            if not outcome.cancelled():
                outcome.set_result(handler)

        def in_thread() -> None:
            handler: Callable[[], None]
            try:
                handler = partial(done, work(checkpoint))
            except _Abandoned:
                return
            except Exception as error:
                handler = partial(failed, _explained(error))
            with contextlib.suppress(RuntimeError):  # The user has quit, and the loop is closed.
                loop.call_soon_threadsafe(deliver, handler)

        # Textual's own thread workers are joined at exit, so a slow store would hold up `q`.
        threading.Thread(target=in_thread, name=f"whymem {group}", daemon=True).start()
        owner.call_next(await outcome)

    owner.run_worker(run, group=group, exclusive=True)  # type: ignore[arg-type]  # Textual accepts a coroutine function.


def _explained(error: Exception) -> WhymemError:
    if isinstance(error, WhymemError):
        return error
    if isinstance(error, OSError):
        return WhymemError(f"{error.filename or 'the store'}: {error.strerror or error}")
    # Only the type is shown, because a driver's own words may hold a password.
    return WhymemError(f"internal error in whymem ({type(error).__name__}); please report it, with what you pressed")
