"""The adapter kit: the contract, records, scopes, times and errors. See docs/adapters.md."""

from whymem._files.location import Location
from whymem._files.progress import Progress
from whymem._model.codec import HIT_PARSERS, PARSERS_BY_KIND, parse_record, plain, record_to_dict
from whymem._model.errors import RecordError, RequestError, StoreError, require
from whymem._model.records import (
    KINDS,
    Answer,
    Audit,
    Coverage,
    Entity,
    Gap,
    Hit,
    Job,
    Memory,
    Message,
    Recall,
    Record,
    Scope,
    pointers,
    searchable_text,
)
from whymem._model.repair import Step
from whymem._model.scopes import ScopeKey, format_scope, parse_scope, scope_key
from whymem._model.times import NAMED_PRECISIONS, format_time, parse_time, surely_before, time_or_none
from whymem._model.visible import visible
from whymem.adapter._contract import Adapter, IndexedScopes, SearchProfile, Selection, holds_words
from whymem.adapter._loaded import LoadedAdapter, file_version

__all__ = [
    "HIT_PARSERS",
    "KINDS",
    "NAMED_PRECISIONS",
    "PARSERS_BY_KIND",
    "Adapter",
    "Answer",
    "Audit",
    "Coverage",
    "Entity",
    "Gap",
    "Hit",
    "IndexedScopes",
    "Job",
    "LoadedAdapter",
    "Location",
    "Memory",
    "Message",
    "Progress",
    "Recall",
    "Record",
    "RecordError",
    "RequestError",
    "Scope",
    "ScopeKey",
    "SearchProfile",
    "Selection",
    "Step",
    "StoreError",
    "file_version",
    "format_scope",
    "format_time",
    "holds_words",
    "parse_record",
    "parse_scope",
    "parse_time",
    "plain",
    "pointers",
    "record_to_dict",
    "require",
    "scope_key",
    "searchable_text",
    "surely_before",
    "time_or_none",
    "visible",
]
