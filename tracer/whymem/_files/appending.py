"""Adding whole lines to a file that other threads and processes are adding to."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator

# Without O_NONBLOCK, a path that turns out to be a pipe could stall the application.
_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# The lines hold what users said.
_MODE = 0o600
_SETTLE_SECONDS = 0.02
_POLL_SECONDS = 0.0005


def json_line(value: object) -> bytes:
    """Readable where it can be, and escaped where a character could break the line or act on a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    return (text if text.isprintable() else json.dumps(value)).encode() + b"\n"


def append(path: str, lines: Callable[[os.stat_result], bytes]) -> None:
    """Append `lines(the file's status)` in one write. Raises OSError.

    No lock is taken and nothing stays open, so a fork, a signal handler or a rotated file needs no care.
    """
    try:
        descriptor = os.open(path, _FLAGS, _MODE)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, _FLAGS, _MODE)
    try:
        status = os.fstat(descriptor)
        data = lines(status)
        if _ends_torn(descriptor, status.st_size):
            data = b"\n" + data
        if (written := os.write(descriptor, data)) < len(data):
            if os.fstat(descriptor).st_size == status.st_size + written:
                os.ftruncate(descriptor, status.st_size)
            raise OSError("the disk is full")
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Make others who lock this file wait, so that it can be read and then added to. It is created if need be."""
    descriptor = os.open(path, _FLAGS, _MODE)
    try:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _ends_torn(descriptor: int, size: int) -> bool:
    """Whether a writer died in mid-line. One that is only in mid-write soon makes the file longer."""
    if not size:
        return False
    os.lseek(descriptor, size - 1, os.SEEK_SET)
    if os.read(descriptor, 1) == b"\n":
        return False
    deadline = time.monotonic() + _SETTLE_SECONDS
    while time.monotonic() < deadline:
        if os.read(descriptor, 1):
            return False
        time.sleep(_POLL_SECONDS)
    return True
