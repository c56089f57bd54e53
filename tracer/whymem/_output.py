"""Writing a file whole or not at all, and never over a store."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from whymem._errors import RequestError


def refuse_store(target: Path, stores: Iterable[Path]) -> None:
    """Raise if writing to `target` would change one of these stores."""
    resolved = target.resolve()
    for store in stores:
        same = resolved.exists() and store.exists() and resolved.samefile(store)
        if same or resolved.is_relative_to(store.resolve()):
            raise RequestError(f"{target} is part of a store that is being read; choose another file")


def check_target(target: Path, *, force: bool = False, stores: Iterable[Path] = ()) -> None:
    """Raise now for anything that would stop `new_file`, before long work is done."""
    refuse_store(target, stores)
    if target.is_dir():
        raise RequestError(f"{target} is a folder; name a file")
    if target.exists() and not force:
        raise RequestError(f"{target} already exists; choose another name, or pass --force to replace it")
    if target.exists() and not target.is_file():
        raise RequestError(f"{target} is not an ordinary file; choose another name")
    if not target.resolve().parent.is_dir():
        raise RequestError(f"cannot write {target}: the folder {target.parent} does not exist; create it first")


@contextlib.contextmanager
def new_file(target: Path, *, force: bool = False, stores: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path beside `target`, which takes its place only if the block succeeds."""
    check_target(target, force=force, stores=stores)
    final = target.resolve()
    scratch = final.with_name(f".{final.name}.{os.getpid()}.part")
    try:
        yield scratch
        os.replace(scratch, final)
    except OSError as error:
        raise RequestError(f"cannot write {target}: {error.strerror or error}; nothing was saved") from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()
