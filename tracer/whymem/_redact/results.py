"""Masking a whole result, such as a Trace, an Impact or a list of records, before anything shows it.

Every text is masked wherever it sits, so a field that is added later needs no change here.
"""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from whymem._model.records import Hit, Record, pointers
from whymem._model.repair import Repair, Step
from whymem._model.request import Request
from whymem._model.trace import Doubt, Trace
from whymem._redact.redactor import Redactor
from whymem._redact.replies import Conversations
from whymem._stores.reader import Reader

Result = TypeVar("Result")
# Code compares these with fixed words, which must stay as they are even if one of them is somebody's password.
_FIXED_WORDS = frozenset(
    {"cause", "class_", "certainty", "basis", "role", "state", "reading", "reach", "action", "status", "score_kind"}
    | {"layer", "check", "at", "not_live", "language", "kind", "causes"}
)
# whymem's own sentences, in which stored text appears only in quotes.
_SENTENCES = frozenset(
    {"summary", "fix", "notes", "blind_spots", "unread", "reason", "ask", "if_yes", "if_no", "error", "outcome"}
)
_STORED = (Record, Hit, Request, Step)
_Change = Callable[[Any, str, bool], Any]
"""Given a text or an `extra`, the name of its field, and whether it is part of a record or a request."""


class ResultMasker:
    """Masks results, giving a secret the same token in each. Without `redact`, it changes nothing."""

    def __init__(self, reader: Reader, *, redact: bool = True) -> None:
        self.redact = redact
        self._reader = reader
        self._conversations: Conversations | None = None
        self._redactor = Redactor()
        self._originals: dict[str, str] = {}
        self._lock = threading.Lock()

    def mask(self, result: Result) -> Result:
        """A copy of the result with its secrets masked. Record ids stay as they are."""
        if not self.redact:
            return result
        records: list[Record] = []
        stored: list[tuple[str, Any]] = []
        derived: list[str] = []
        unlearnt: list[tuple[Any, str, bool]] = []

        def collect(value: Any, field: str, is_stored: bool) -> Any:
            if field == "id":
                return value
            if is_stored:
                stored.append((field, value))
                if not isinstance(value, str):
                    unlearnt.append((value, field, True))
            elif field in _SENTENCES or "…" in value:
                unlearnt.append((value, field, False))
            else:
                derived.append(value)
            return value

        _walk(result, collect, records.append)
        replies = (self._conversations or Conversations(self._reader)).secret_exchanges(records)
        with self._lock:
            redactor = self._redactor
            redactor.never_mask(key for record in records for key in (record.id, *pointers(record)))
            for field, value in stored:
                if isinstance(value, str):
                    redactor.learn_field(field, value)
                else:
                    redactor.learn({field: value})
            redactor.learn_replies(replies)
            redactor.learn_derived(derived)
            # Most results hold no secret.
            if not redactor.knows_a_secret and all(self._masked(*entry) == entry[0] for entry in unlearnt):
                return result
            return cast(Result, _walk(result, self._masked))

    def mask_alone(self, result: Result) -> Result:
        """Mask one line of a batch as if it were the only one. No conversation is read twice."""
        self._conversations = self._conversations or Conversations(self._reader)
        self._redactor, self._originals = Redactor(), {}
        return self.mask(result)

    def restore(self, masked: Result) -> Result:
        """A request, a scope or a result that came from `mask`, as it was. Use it to read the store again."""

        def original(value: Any, _field: str, _is_stored: bool) -> Any:
            if not isinstance(value, str):
                return _walk(value, original)
            return self._originals.get(value) or self._redactor.unmask(value)

        with self._lock:
            return cast(Result, _walk(masked, original)) if self._originals else masked

    def _masked(self, value: Any, field: str, is_stored: bool) -> Any:
        redactor = self._redactor
        if not isinstance(value, str):
            return redactor.mask_data(value)
        if field == "id" or redactor.is_id(value):
            return value
        if field in _FIXED_WORDS or (field == "name" and not is_stored):
            masked = redactor.mask_patterns(value)
        elif is_stored:
            masked = redactor.mask(value)
        else:
            masked = redactor.mask_derived(value, all_quoted=field not in _SENTENCES)
        if masked != value:
            self._originals[masked] = value
        return masked


def _walk(
    value: Any,
    change: _Change,
    on_record: Callable[[Record], object] | None = None,
    field: str = "",
    is_stored: bool = False,
) -> Any:
    """The value with `change` applied to each text in it. What does not change is not copied."""
    if isinstance(value, str):
        return change(value, field, is_stored)
    if isinstance(value, dict):
        return {key: _walk(item, change, on_record, field, is_stored) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)([_walk(item, change, on_record, field, is_stored) for item in value])
    if isinstance(value, Struct) or hasattr(value, "__dataclass_fields__"):
        if on_record and isinstance(value, Record):
            on_record(value)
        is_stored = is_stored or isinstance(value, _STORED)
        changed = {}
        for name in value.__struct_fields__ if isinstance(value, Struct) else value.__dataclass_fields__:
            if (old := getattr(value, name)) is None:
                continue
            # A doubt's question and request, and the judge's replies, are never shown. They go back to it as they are.
            for_the_judge = name == "replies" or (name in ("question", "request") and isinstance(value, Doubt))
            if name in ("embedding", "code") or for_the_judge:
                continue
            is_extra = name == "extra" and is_stored
            new = change(old, name, True) if is_extra else _walk(old, change, on_record, name, is_stored)
            if new is not old and new != old:
                changed[name] = new
        if not changed:
            return value
        if isinstance(value, Repair) and "steps" in changed:
            # Code is never masked: it would write the mask into the store.
            changed |= {"code": None, "masked": True}
        if isinstance(value, Trace) and "request" in changed and value.verdict.doubt:
            verdict = changed.get("verdict", value.verdict)
            doubt = replace(verdict.doubt, request=value.verdict.doubt.request or value.request)
            changed["verdict"] = replace(verdict, doubt=doubt)
        return replace(value, **changed) if isinstance(value, Struct) else dataclasses.replace(value, **changed)
    return value
