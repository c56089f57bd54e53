"""Exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILURE_FOUND = 1
    CANNOT_RUN = 2
    UNDETERMINED = 3
    INTERRUPTED = 130
    CLOSED_PIPE = 141
