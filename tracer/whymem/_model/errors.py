"""The errors that whymem raises. Each message names the cause and the next step."""

import importlib
from types import ModuleType

from whymem._model.passwords import without_url_passwords


class WhymemError(Exception):
    """Anything that stops whymem from doing what was asked. Its message never holds a URL's password."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(without_url_passwords(arg) if isinstance(arg, str) else arg for arg in args))


class StoreError(WhymemError):
    """A store cannot be found, recognised or read."""


class RequestError(WhymemError):
    """What was asked is malformed: a bad time, scope or option."""


class RecordError(WhymemError):
    """One line or row is not a valid record."""


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional driver, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise StoreError(
            f"{purpose} needs the `{extra}` extra; in a clone of whymem, run: pip install '.[{extra}]'"
        ) from error
