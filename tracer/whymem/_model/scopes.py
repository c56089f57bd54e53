"""Scopes: whose record something is."""

from collections.abc import Iterable, Mapping

from whymem._model.passwords import without_url_passwords
from whymem._model.records import Scope

ScopeKey = tuple[tuple[str, str], ...] | None

_SHORT_KEYS = {"user_id": "user", "agent_id": "agent", "run_id": "run"}

TRANSIENT_KEYS = ("run", "agent")
"""The scope keys whose values change while the person stays the same."""


def parse_scope(value: object) -> Scope:
    """Read a scope from a record: an object of strings, or one value that stands for the user."""
    if isinstance(value, Mapping):
        return {_SHORT_KEYS.get(key, str(key)): _scope_value(item) for key, item in value.items() if item is not None}
    return {"user": _scope_value(value)}


def parse_filter(value: str | Mapping[str, str] | Iterable[str]) -> Scope:
    """Read a scope as people type it: `ada`, `user=ada`, several of those, or an object."""
    if isinstance(value, Mapping):
        return parse_scope(value)
    scope: Scope = {}
    for part in [value] if isinstance(value, str) else value:
        if without_url_passwords(str(part)) != str(part):
            raise ValueError("a URL with a password is not a scope; give it as --store")
        key, equals, item = str(part).partition("=")
        key, item = (_SHORT_KEYS.get(key.strip(), key.strip()), item) if equals else ("user", key)
        if not key or not item:
            raise ValueError(f"{part!r} is not a scope; write `ada` or `user=ada`")
        if scope.setdefault(key, item) != item:
            raise ValueError(f"the scope gives `{key}` twice ({scope[key]!r} and {item!r}); give each key once")
    return scope


def scope_key(scope: Scope | None) -> ScopeKey:
    """A hashable form of a scope."""
    return None if scope is None else tuple(sorted(scope.items()))


def format_scope(scope: Scope | None) -> str:
    """A scope as a sentence shows it."""
    if scope is None:
        return "no recorded scope"
    return ", ".join(f"{key}={value}" for key, value in scope.items()) or "every scope"


def sees(search: Scope, scope: Scope | None) -> bool:
    """Whether a search with this filter can return a record of that scope."""
    return not scope or search.items() <= scope.items()


def _scope_value(value: object) -> str:
    if isinstance(value, list | tuple | Mapping):
        raise ValueError("a scope is a string, or an object of strings")
    # A data frame turns a column of integers into floats as soon as one cell is empty.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
