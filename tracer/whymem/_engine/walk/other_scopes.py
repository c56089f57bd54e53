"""Looking for the right fact under an address, where the asker has a user id, or the other way round."""

import re
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from msgspec import Struct

from whymem._engine.evidence.history import State
from whymem._engine.walk.case import Case
from whymem._engine.walk.shortlist import in_time_order
from whymem._judge.questions import HoldersQuestion, Passage
from whymem._model.records import Memory, Message, Record, Scope, time_key
from whymem._model.scopes import TRANSIENT_KEYS, scope_key
from whymem.adapter._contract import Selection

_ADDRESS = re.compile(r"([^@\s]+)@([^@\s.]+)\.[^@\s]+")
_MOST_READ = 5000
_MOST_SCOPES = 20
_MOST_JUDGED = 8


def differing_key(asker: Scope, scope: Scope | None) -> str | None:
    """The one lasting key in which the scopes differ, if just one of its two values is an address."""
    other = scope or {}
    keys = [key for key in asker if key not in TRANSIENT_KEYS and other.get(key) != asker[key]]
    if len(keys) != 1 or keys[0] not in other:
        return None
    return keys[0] if bool(_ADDRESS.fullmatch(asker[keys[0]])) != bool(_ADDRESS.fullmatch(other[keys[0]])) else None


def memories_by_scope(case: Case, fact: str) -> Iterator[list[Memory]]:
    """The memories under such scopes that have the fact's words, the scope with the closest first."""
    asker, words = case.evidence.identity.asker, case.lookup.search_words(fact)
    if not (case.answer and words and any(differing_key(asker, scope) for scope in case.evidence.source.scopes)):
        return
    selection = Selection(kinds=frozenset({"memory"}), words=words, least=(len(words) + 1) // 2)
    read = (record for record in case.evidence.source.read(selection) if isinstance(record, Memory))
    others = (memory for memory in read if differing_key(asker, memory.scope) and not case.evidence.is_own(memory))
    grouped: dict[object, list[Memory]] = {}
    for memory in nlargest(
        _MOST_SCOPES * _MOST_JUDGED,
        islice(others, _MOST_READ),
        key=lambda memory: (sum(word in memory.text.lower() for word in words), memory.id),
    ):
        grouped.setdefault(scope_key(memory.scope), []).append(memory)
    yield from (memories[:_MOST_JUDGED] for memories in islice(grouped.values(), _MOST_SCOPES))


class AliasClue(Struct, frozen=True):
    """A record which suggests that a user id and an address are one person."""

    record: Record
    user_id: str
    gives_address: bool
    """True if it gives the address itself, False if it only has the names in it."""
    is_askers: bool


def alias_clue(case: Case, scope: Scope) -> AliasClue | None:
    """Why the scope may be the asker's."""
    asker = case.evidence.identity.asker
    key = differing_key(asker, scope) or ""
    asker_is_address = bool(_ADDRESS.fullmatch(asker[key]))
    address, user_id = (asker[key], scope[key]) if asker_is_address else (scope[key], asker[key])
    local, domain = _ADDRESS.findall(address.lower())[0]
    names = re.findall(r"[^\W\d_]{2,}", local.partition("+")[0])
    records: list[Record] = [*case.evidence.messages, *case.evidence.memories]
    if asker_is_address:
        selection = Selection(kinds=frozenset({"message", "memory"}), scopes=(scope,))
        records = list(islice(case.evidence.source.read(selection), _MOST_READ))
    for record in sorted(records, key=lambda record: (time_key(record), record.id)):
        if not isinstance(record, Message | Memory) or not record.scope:
            continue
        if getattr(record, "role", None) == "assistant" or not (asker_is_address or case.evidence.is_own(record)):
            continue
        text = f"{getattr(record, 'author', None) or ''} {record.text}".lower()
        if gives_address := address.lower() in text:
            shows = case.lookup.is_about_user(record.text, "")
        else:
            # Only an id that is no name leaves open what the person is called.
            words = set(re.findall(r"[^\W_]+", text))
            named = bool(names) and words.issuperset(names) and (len(names) > 1 or domain in words)
            shows = named and any(map(str.isdigit, user_id))
        if shows:
            return AliasClue(record, user_id, gives_address, is_askers=not asker_is_address)
    return None


def holder_among(case: Case, fact: str, memories: list[Memory]) -> Memory | None:
    case.cache.prefetch(memory.id for memory in memories)
    live = [memory for memory in in_time_order(memories) if case.standing(memory).state is State.LIVE]
    if not live or case.answer is None:
        return None
    asked = HoldersQuestion(
        fact, case.answer.text, case.question, tuple(Passage(memory.text, at=memory.at) for memory in live)
    )
    parts = case.judge.holders(case.lookup, asked).parts
    return next((live[index] for part in parts for index, reading in part.holders.items() if reading.likely), None)
