"""What an adapter needs: the contract, the records, and the errors. See docs/adapters.md."""

from whymem._codec import parse_record
from whymem._contract import Adapter, SearchProfile, Selection
from whymem._errors import RecordError, StoreError
from whymem._location import Location
from whymem._records import Answer, Audit, Coverage, Entity, Gap, Hit, Job, Memory, Message, Recall, Record

__all__ = [
    "Adapter",
    "Answer",
    "Audit",
    "Coverage",
    "Entity",
    "Gap",
    "Hit",
    "Job",
    "Location",
    "Memory",
    "Message",
    "Recall",
    "Record",
    "RecordError",
    "SearchProfile",
    "Selection",
    "StoreError",
    "parse_record",
]
