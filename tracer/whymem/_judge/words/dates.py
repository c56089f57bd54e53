"""The dates that "tomorrow" and "last Friday" stand for."""

from datetime import date, datetime, timedelta

from whymem._judge.words.numbers import month_token
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, same_value
from whymem._model.memo import memoized

_NEAR_DAYS = 62


def exact_days(text: Text, at: datetime | None) -> list[date]:
    """The days that the text names by their distance from the day it was said."""
    if at is None or not 2 < at.year < 9990:
        return []
    return [at.date() + timedelta(offset) for offset in _day_offsets(text)]


@memoized
def _day_offsets(text: Text) -> list[int]:
    phrases, offsets = text.lexicon.day_offsets
    return [offsets[text.folded[start:end]] for start, end in phrases.spans(text.folded, text.words)]


def implied_dates(text: Text, at: datetime | None) -> list[Token]:
    """Every day, weekday, month and year that the text's relative dates could mean."""
    if at is None or not 2 < at.year < 9990 or not (text.whole.values or _day_offsets(text)):
        return []
    today = at.date()
    days = exact_days(text, at)
    for token in text.whole.values:
        if token.kind is Kind.WEEKDAY:
            ahead = (int(token.term[-1]) - today.isoweekday()) % 7
            days += [today + timedelta(ahead + shift) for shift in (-7, 0, 7)]
        elif token.role == "duration" and 86400 <= (token.amount or 0) < 86400 * 366 and text.cues("relative_times"):
            days += [today + timedelta(seconds=sign * (token.amount or 0)) for sign in (-1, 1)]
    return [token for day in days for token in date_tokens(day)]


def has_relative_date(text: Text) -> bool:
    weekday = any(token.kind is Kind.WEEKDAY for token in text.whole.values)
    return weekday or bool(text.cues("relative_times") or _day_offsets(text))


def counted_from_import(memory: Text, source: Text, said: datetime, imported: datetime) -> list[Token]:
    """The dates that a memory adds to its source, if they lie near the import and far from the day it was said."""
    added = [token for token in memory.tokens if is_date(token) and not source.whole.has(token)]
    far_reaching = any(token.role == "duration" and (token.amount or 0) > _NEAR_DAYS * 86400 for token in source.tokens)
    if far_reaching or not has_relative_date(source) or not all(2 < at.year < 9990 for at in (said, imported)):
        return []
    coarse = [token for token in added if token.kind is Kind.MONTH or token.role == "year"]

    def fits(at: datetime, reach: int) -> bool:
        days = (date_tokens(at.date() + timedelta(shift)) for shift in range(-reach, reach + 1, 2))
        return any(all(any(same_value(token, part) for part in day) for token in coarse) for day in days)

    # A year alone may be last year's or next year's.
    reach = _NEAR_DAYS if any(token.kind is Kind.MONTH for token in coarse) else 366
    return added if coarse and fits(imported, reach) and not fits(said, reach) else []


def date_tokens(day: date) -> list[Token]:
    label = day.isoformat()
    return [
        Token(f"#{day.day}", label, 0, Kind.NUMBER, role="day"),
        month_token(day.month, label, 0),
        Token(f"#{day.year}", label, 0, Kind.NUMBER, role="year"),
        Token(f"@weekday{day.isoweekday()}", label, 0, Kind.WEEKDAY),
    ]


def is_date(token: Token) -> bool:
    return token.kind in (Kind.MONTH, Kind.WEEKDAY) or token.role in ("day", "year")
