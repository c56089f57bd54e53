"""Times: reading them, writing them, and deciding what order they prove."""

import re
from datetime import UTC, date, datetime, timedelta, timezone

# A time's precision travels as the name of its UTC zone, so that it stays a plain datetime.
# Any other time is as precise as its last non-zero unit: a second, a millisecond or a microsecond.
_DAY = timezone(timedelta(0), "day")
_MINUTE = timezone(timedelta(0), "minute")
_MILLISECOND = timezone(timedelta(0), "millisecond")
_PRECISIONS: dict[str | None, float] = {"day": 86400.0, "minute": 60.0, "millisecond": 0.001}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d{9,19}(\.\d+)?")
_HAS_SECONDS = re.compile(r".{8,10}?[T ]\d\d:?\d\d:?\d\d")
_LOOSE_ISO = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[Tt ]+(\d\d?)(:[\d:.,]+))?\s*(?i:(UTC|GMT|Z)|)(.*)")
_DAY_OR_MONTH_FIRST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d{2,4}\b")


def parse_time(value: object) -> datetime:
    """Read ISO 8601, an epoch or a driver's value as a UTC time. No zone means UTC.

    Raises ValueError, with the reason, for anything else.
    """
    try:
        if isinstance(value, str):
            return _from_text(value.strip())
        if isinstance(value, datetime):
            return _in_utc(value)
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=_DAY)
        if hasattr(value, "__float__") and not isinstance(value, bool):
            return _from_epoch(float(value))
    except OverflowError:
        raise ValueError(f"{value!r} is outside the years 1 to 9999") from None
    raise ValueError(f"{value!r:.80} is not a time; write it like 2026-05-02T14:30:00Z")


def format_time(moment: datetime) -> str:
    """ISO 8601 that `parse_time` reads back with the same precision."""
    name = moment.tzname()
    if name == "day":
        return moment.date().isoformat()
    spec = {"minute": "minutes", "millisecond": "milliseconds"}.get(name or "", "auto")
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec=spec) + "Z"


def human_time(moment: datetime | None) -> str:
    """A time as a sentence shows it."""
    if moment is None:
        return "an unknown time"
    day = f"{moment.day} {moment:%b %Y}"
    return day if moment.tzname() == "day" else f"{day} {moment:%H:%M:%S} UTC"


def human_span(span: timedelta) -> str:
    """A length of time in its largest sensible unit."""
    seconds = abs(span.total_seconds())
    for unit, size in (("year", 31557600), ("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        if seconds >= (size if size == 1 else 2 * size):
            count = round(seconds / size)
            return f"{count} {unit}{'' if count == 1 else 's'}"
    return f"{seconds * 1000:.0f} ms"


def precision(moment: datetime) -> float:
    """The smallest step, in seconds, that this time could record."""
    if named := _PRECISIONS.get(moment.tzname()):
        return named
    if not moment.microsecond:
        return 1.0
    return 1e-6 if moment.microsecond % 1000 else 0.001


def surely_before(first: datetime | None, second: datetime | None) -> bool:
    """Whether the two times prove this order. Unknown times, and times too close to tell, prove none."""
    if first is None or second is None or first >= second:
        return False
    gap = (second - first).total_seconds()
    return gap >= 86400 or gap >= max(precision(first), precision(second))


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is UTC or moment.tzname() in _PRECISIONS:
        return moment
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def _from_epoch(number: float) -> datetime:
    if number != number:
        raise ValueError("NaN is not a time")
    # Seconds, milliseconds, microseconds and nanoseconds do not overlap between 1973 and the year 5138.
    for limit, per_second in ((1e11, 1), (1e14, 1e3), (1e17, 1e6)):
        if abs(number) < limit:
            return _EPOCH + timedelta(seconds=number / per_second)
    return _EPOCH + timedelta(seconds=number / 1e9)


def _from_text(text: str) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_epoch(float(text))
    try:
        moment = _in_utc(datetime.fromisoformat(text))
    except ValueError:
        text = _tidied(text)
        moment = _in_utc(datetime.fromisoformat(text))
    if moment.microsecond:
        return moment
    if "." in text:
        return moment.replace(tzinfo=_MILLISECOND)
    if moment.second or _HAS_SECONDS.match(text):
        return moment
    return moment.replace(tzinfo=_DAY if len(text) <= 10 else _MINUTE)


def _tidied(text: str) -> str:
    """The ISO form of a year-first time as people and spreadsheets type it."""
    if loose := _LOOSE_ISO.fullmatch(text):
        year, month, day, hour, rest, _, offset = loose.groups()
        tidy = f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "") + offset.strip()
        try:
            datetime.fromisoformat(tidy)
        except ValueError:
            pass
        else:
            return tidy
    if _DAY_OR_MONTH_FIRST.match(text):
        raise ValueError(f"{text!r:.80} could be day first or month first; write it like 2026-05-02T14:30:00Z")
    raise ValueError(f"{text!r:.80} is not a time; write it like 2026-05-02T14:30:00Z")
