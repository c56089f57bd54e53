"""Namespaces as scopes. LangGraph gives the labels no meaning, so the owner is inferred from the threads."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from whymem.adapter import Scope, ScopeKey, scope_key

_USER_KEYS = ("user_id", "langgraph_user_id", "userId", "user", "username", "customer_id", "langgraph_auth_user_id")
_NOT_OWNERS = frozenset({"thread_id", "checkpoint_id", "checkpoint_ns", "run_id", "source", "step", "namespace"})
_LEVELS = "namespace"
"""The scope key of the levels that no configuration names."""
_BEFORE_A_USER = frozenset({"user", "users", "customer", "customers"})
_CONTAINERS = _BEFORE_A_USER | {
    *("memory", "memories", "mem", "profile", "profiles", "preference", "preferences", "facts", "notes", "knowledge"),
    *("semantic", "episodic", "episodes", "procedural", "instructions", "prompts", "triples", "examples", "todo"),
    *("chat", "agent", "agents", "org", "orgs", "app", "default", "global", "shared", "public", "docs", "documents"),
    *("filesystem", "settings", "info", "data", "store"),
}


class ThreadAccess(Struct, frozen=True):
    """What one thread shows: its configuration, and the namespaces that it wrote to and read from."""

    metadata: Mapping[str, Any]
    wrote: frozenset[str]
    read: frozenset[str]

    @property
    def user(self) -> str | None:
        return next((str(self.metadata[key]) for key in _USER_KEYS if _is_label(self.metadata.get(key))), None)

    @property
    def others(self) -> dict[str, str]:
        """Other values that a namespace may be built from, such as `repo` or `org_id`. Ids come last, and so win."""
        names = sorted(self.metadata.keys() - {*_USER_KEYS, *_NOT_OWNERS}, key=lambda key: (key.endswith("_id"), key))
        return {_scope_name(key): str(self.metadata[key]) for key in names if _is_label(self.metadata[key])}

    @property
    def ids(self) -> set[str]:
        return {_scope_name(key) for key in self.metadata if key.endswith("_id")}


class Namespaces:
    """Gives threads and namespaces scopes with the same keys."""

    def __init__(self, prefixes: Iterable[str], accesses: Iterable[ThreadAccess]) -> None:
        self._others: dict[str, dict[str, str]] = {}
        self._users_by_prefix: dict[str, set[str]] = {}
        known, accesses = set(prefixes), list(accesses)
        for access in accesses:
            known |= access.wrote | access.read
            if user := access.user:
                self._others.setdefault(user.casefold(), {}).update(
                    {value.casefold(): key for key, value in access.others.items()}
                )
                for prefix in access.wrote | access.read:
                    self._users_by_prefix.setdefault(prefix, set()).add(user)
        self._shapes: set[tuple[str, ...]] = set()
        self._distinct_labels: dict[tuple[int, int], set[str]] = {}
        for labels in (prefix.split(".") for prefix in known):
            if (index := self._user_index(labels)) is not None:
                self._shapes.add(_shape(labels, index))
            for index, label in enumerate(labels):
                self._distinct_labels.setdefault((len(labels), index), set()).add(label)
        self._scopes = {prefix: self._infer_scope(prefix) for prefix in known}
        self._keep_other_levels()
        self._keys = {key for scope in self._scopes.values() for key in scope or ()}
        self._shared_keys: dict[str, set[str]] = {}
        """For each user, the keys that all of their namespaces have."""
        for scope in filter(None, self._scopes.values()):
            self._shared_keys.setdefault(scope["user"].casefold(), set(scope)).intersection_update(scope)
        self._searched_across = {
            key
            for access in accesses
            for prefix in access.read
            for key, value in access.others.items()
            if (self._scopes[prefix] or {}).get(key, value) != value
        }

    def of(self, prefix: str) -> Scope | None:
        """A namespace's scope, or None for one that everyone shares."""
        return self._scopes[prefix] if prefix in self._scopes else self._infer_scope(prefix)

    def of_thread(self, access: ThreadAccess) -> Scope | None:
        if user := access.user:
            return {"user": user, **{key: value for key, value in access.others.items() if self._binds(key, access)}}
        # A search may reach other people's namespaces, so a write says more about whose thread it is.
        scopes = [_without_levels(self.of(prefix)) for prefix in access.wrote or access.read]
        return scopes[0] or None if scopes and all(scope == scopes[0] for scope in scopes) else None

    def kind(self, prefix: str) -> tuple[str, ...]:
        """What is left of a namespace without its owner."""
        owners = _without_levels(self.of(prefix)).values()
        return tuple(label for label in prefix.split(".") if label not in owners)

    def rests_on_configuration(self, accesses: Iterable[ThreadAccess]) -> bool:
        """Whether no other thread's calls could change the scope of a namespace, or of one of these threads."""
        named = all(
            self._user_index(labels) is not None
            or any(_shape(labels, index) in self._shapes for index in _free(labels))
            for labels in (prefix.split(".") for prefix in self._scopes)
        )
        return named and not any(
            self._binds(key, access) for access in accesses for key in access.others.keys() - access.ids
        )

    def _binds(self, key: str, access: ThreadAccess) -> bool:
        """Whether a thread is confined to its own value of a key, so that another value's memories are not its own."""
        if key not in self._keys or key in access.ids:
            return key in self._keys
        used = [self.of(prefix) or {} for prefix in access.wrote | access.read]
        everywhere = key in self._shared_keys.get((access.user or "").casefold(), (key,))
        return key not in self._searched_across and (everywhere or (bool(used) and all(key in scope for scope in used)))

    def _keep_other_levels(self) -> None:
        """Tell a user's namespaces apart, where they differ in more than a word such as `memories` or `profile`."""
        named: dict[ScopeKey, set[tuple[str, ...]]] = {}
        for prefix, scope in self._scopes.items():
            if scope:
                labels = tuple(label for label in self.kind(prefix) if label.lower() not in _CONTAINERS)
                named.setdefault(scope_key(scope), set()).add(labels)
        for prefix, scope in self._scopes.items():
            if scope and len(named[scope_key(scope)]) > 1:
                self._scopes[prefix] = {**scope, _LEVELS: ".".join(self.kind(prefix)) or prefix}

    def _infer_scope(self, prefix: str) -> Scope | None:
        labels = prefix.split(".")
        free = _free(labels)
        index = self._user_index(labels)
        if index is None:
            index = next((index for index in free if _shape(labels, index) in self._shapes), None)
        if index is None and free and (users := self._users_by_prefix.get(prefix)):
            return {"user": next(iter(users))} if len(users) == 1 else None
        if index is None and free:
            index = max(free, key=lambda index: self._likelihood(labels, index))
        if index is None:
            return None
        others = self._others.get(labels[index].casefold(), {})
        rest = (label for position, label in enumerate(labels) if position != index and label.casefold() in others)
        return {"user": labels[index], **{others[label.casefold()]: label for label in rest}}

    def _user_index(self, labels: list[str]) -> int | None:
        """The index of the label that is a known user. Namespaces run from wide to narrow, so the last wins."""
        return max((index for index, label in enumerate(labels) if label.casefold() in self._others), default=None)

    def _likelihood(self, labels: list[str], index: int) -> tuple[bool, bool, int, int]:
        announced = index > 0 and labels[index - 1].lower() in _BEFORE_A_USER
        usual = any(len(shape) == len(labels) and shape[index] == "." for shape in self._shapes)
        return announced, usual, len(self._distinct_labels.get((len(labels), index), ())), index


def _without_levels(scope: Scope | None) -> Scope:
    return {key: value for key, value in (scope or {}).items() if key != _LEVELS}


def _free(labels: list[str]) -> list[int]:
    """The indexes of the labels that may be an owner."""
    return [index for index, label in enumerate(labels) if label and label.lower() not in _CONTAINERS]


def _shape(labels: list[str], index: int) -> tuple[str, ...]:
    return (*labels[:index], ".", *labels[index + 1 :])


def _scope_name(key: str) -> str:
    return "agent" if key == "assistant_id" else key.removesuffix("_id")


def _is_label(value: object) -> bool:
    return isinstance(value, str | int) and value != ""
