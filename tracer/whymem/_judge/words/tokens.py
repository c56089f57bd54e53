"""The units that texts are compared by, and when two of them are the same."""

from enum import Enum

from msgspec import Struct


class Kind(Enum):
    WORD = "word"
    NAME = "name"
    CODE = "code"
    NUMBER = "number"
    MONTH = "month"
    WEEKDAY = "weekday"


VALUES = frozenset({Kind.CODE, Kind.NUMBER, Kind.MONTH, Kind.WEEKDAY})
_WORD, _NAME, _CODE = Kind.WORD, Kind.NAME, Kind.CODE


class Token(Struct, gc=False, eq=False):
    """One meaningful word or value of a text."""

    term: str
    surface: str
    start: int
    kind: Kind = Kind.WORD
    light: bool = False
    capital: bool = False
    """Capitalised where that proves nothing: at the start of a sentence, or in German."""
    leads: bool = False
    """Followed as a sentence's subject is, where a verb that opens a command would not be."""
    forms: tuple[str, ...] = ()
    """Further terms that it answers to: 7 pm is also 19 and 7."""
    role: str | None = None
    """What a number measures: time, day, year, or a dimension such as length."""
    amount: float | None = None
    """A measure in its dimension's base unit."""
    unit: str | None = None
    noun: str | None = None
    """What a bare number counts."""
    plural: bool = False
    """Whether that is surely a thing counted, as in "three managers", and so no measure."""
    place: int = 0
    """Its position among the text's tokens."""
    clause: int = 0
    sentence: int = 0
    part: int = 0

    @property
    def is_value(self) -> bool:
        return self.kind is not _WORD and self.kind is not _NAME

    @property
    def is_key(self) -> bool:
        """Values and names decide a fact; other words only say what it is about."""
        return self.kind is not _WORD


# People round when they convert: 5 miles is "8 km", and a month is "four weeks".
_CONVERSION_SLACK = {"duration": 0.09}
_DEFAULT_SLACK = 0.02
_LONGEST_COUNT = len("#999999999")


def same_value(first: Token, second: Token) -> bool:
    """Whether two values say the same, in whatever spelling or unit."""
    if first.amount is not None and second.amount is not None and first.role == second.role:
        slack = 0 if first.unit == second.unit else _CONVERSION_SLACK.get(first.role or "", _DEFAULT_SLACK)
        return abs(first.amount - second.amount) <= max(abs(first.amount), abs(second.amount)) * slack + 1e-9
    if first.role and second.role and first.role != second.role and {first.role, second.role} & {"day", "year"}:
        return False
    if (first.unit and second.plural) or (second.unit and first.plural):
        return False
    # The model P25 is not 25 seats.
    if (first.kind is _CODE and (second.unit or second.plural)) or (
        second.kind is _CODE and (first.unit or first.plural)
    ):
        return first.term == second.term
    return first.term == second.term or first.term in second.forms or second.term in first.forms


def comparable(first: Token, second: Token) -> bool:
    """Whether two values could fill the same slot, so that one would exclude the other."""
    if first.kind is not second.kind:
        return False
    if first.role and second.role:
        return first.role == second.role
    if "year" in (first.role, second.role):
        return all(len(token.term) == len("#2026") and token.term[1:3] in ("19", "20") for token in (first, second))
    if first.role or second.role:
        # So long a row of digits is a telephone or an account, and measures nothing.
        return not (first.noun or second.noun) and all(
            token.role or len(token.term) <= _LONGEST_COUNT for token in (first, second)
        )
    return not (first.noun and second.noun) or first.noun == second.noun
