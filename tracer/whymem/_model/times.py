"""Times: reading them, writing them, and deciding what order they prove."""

import contextlib
import re
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache

# A time's precision travels as the name of its UTC zone, so that it stays a plain datetime.
# Any other time is as precise as its last non-zero unit: a second, a millisecond or a microsecond.
_DAY = timezone(timedelta(0), "day")
_MINUTE = timezone(timedelta(0), "minute")
_MILLISECOND = timezone(timedelta(0), "millisecond")
NAMED_PRECISIONS: dict[str | None, float] = {"day": 86400.0, "minute": 60.0, "millisecond": 0.001}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?\d{9,19}(\.\d+)?")
# These are compiled on first use, because most stores need none of them.
_HAS_SECONDS = r".{8,10}?[Tt ]\d\d:?\d\d:?\d\d"
_DIGITS_ONLY = r"((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)(\d{6})?"
# A written time is a weekday, a date, a clock and a zone, of which only the date is required.
_PARTS = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?|.+?\d{4})"
    r"(?:(?:t|,? (?:at )?)(?P<clock>\d\d?:[\d:.]+(?: ?[ap]m)?))?"
    r" ?(?:utc|gmt|z)?(?:(?P<offset>[+-]\d\d(?::?\d\d)?)(?: [a-z]{3,4}| ?\([a-z ]+\)|\[[\w/+-]+\])?)?"
)
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I:%M:%S.%f%p")
_DAY_OR_MONTH_FIRST = r"\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
_LONGEST = 100


def parse_time(value: object) -> datetime:
    """Read ISO 8601, an epoch or a driver's value as a UTC time. No zone means UTC.

    Raises ValueError, with the reason, for anything else.
    """
    try:
        if isinstance(value, str):
            # The fast path, for the commonest form.
            if len(value) == 20 and value[4::3] == "--T::Z":
                try:
                    return datetime.fromisoformat(value)
                except ValueError:
                    pass
            return _from_text(value.strip())
        if isinstance(value, datetime):
            return _in_utc(value)
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=_DAY)
        if hasattr(value, "__float__") and not isinstance(value, bool):
            return _from_epoch(float(value))
    except OverflowError:
        raise ValueError(f"{value!r:.80} is outside the years 1 to 9999") from None
    raise ValueError(f"{value!r:.80} is not a time; write it like 2026-05-02T14:30:00Z")


def time_or_none(value: object) -> datetime | None:
    """A stored time, or None if it is missing or unreadable. Some stores keep whatever their caller gave, unchecked."""
    try:
        return None if value is None else parse_time(value)
    except ValueError:
        return None


def format_time(moment: datetime) -> str:
    """ISO 8601 that `parse_time` reads back with the same precision."""
    name = moment.tzname()
    if name == "day":
        return moment.date().isoformat()
    spec = {"minute": "minutes", "millisecond": "milliseconds"}.get(name or "", "auto")
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec=spec) + "Z"


def human_time(moment: datetime | None) -> str:
    """A time for display, such as "2 May 2026 14:30:00 UTC"."""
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


def shifted(moment: datetime, span: timedelta) -> datetime:
    """A time moved by a span. One at the end of the calendar, which stores use for "never", stays where it is."""
    try:
        return moment + span
    except OverflowError:
        return moment


def precision(moment: datetime) -> float:
    """The smallest step, in seconds, that this time could record."""
    if named := NAMED_PRECISIONS.get(moment.tzname()):
        return named
    if not moment.microsecond:
        return 1.0
    return 1e-6 if moment.microsecond % 1000 else 0.001


def surely_before(first: datetime | None, second: datetime | None) -> bool:
    """Whether the two times prove this order. Unknown times, and times too close to tell, prove none."""
    if first is None or second is None or first >= second:
        return False
    gap = second - first
    if gap.days or (gap.seconds and first.tzinfo is second.tzinfo is UTC):
        return True
    return gap.total_seconds() >= max(precision(first), precision(second))


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is UTC or moment.tzname() in NAMED_PRECISIONS:
        return moment
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def _from_epoch(number: float) -> datetime:
    if number != number:
        raise ValueError("NaN is not a time")
    # As an epoch, 20260502 would fall in 1970 and 20260502143000 in 2612.
    if (1.9e7 < number < 2.1e7 or 1.9e13 < number < 2.1e13) and (
        digits := re.fullmatch(_DIGITS_ONLY, f"{number:.15g}")
    ):
        return _from_text("T".join(filter(None, digits.groups())))
    # Seconds, milliseconds, microseconds and nanoseconds do not overlap between 1973 and the year 5138.
    for limit, per_second in ((1e11, 1), (1e14, 1e3), (1e17, 1e6)):
        if abs(number) < limit:
            return _EPOCH + timedelta(seconds=number / per_second)
    return _EPOCH + timedelta(seconds=number / 1e9)


def _from_text(text: str) -> datetime:
    if text[4:5] != "-" and _NUMBER.fullmatch(text):
        return _from_epoch(float(text))
    try:
        # Python takes any character for the "T", and would read 2026-05-02+02:00 as two in the morning.
        if text[10:11] not in "Tt " and text[8:9] not in "Tt ":
            raise ValueError
        moment = _in_utc(datetime.fromisoformat(text))
    except ValueError:
        text = _to_iso(text)
        moment = _in_utc(datetime.fromisoformat(text))
    if moment.microsecond:
        return moment
    if "." in text:
        return moment.replace(tzinfo=_MILLISECOND)
    if moment.second or re.match(_HAS_SECONDS, text):
        return moment
    return moment.replace(tzinfo=_DAY if len(text) <= 10 and not moment.hour else _MINUTE)


def _to_iso(text: str) -> str:
    """The ISO form of a time as mail and spreadsheets write it."""
    if len(text) <= _LONGEST and (parts := re.fullmatch(_PARTS, " ".join(text.lower().split()))):
        with contextlib.suppress(ValueError):
            day = _strptime(parts["date"].replace(",", ""), _DATES).date()
            if not (clock := parts["clock"]):
                return day.isoformat()
            unit = "microseconds" if "." in clock else "seconds" if clock.count(":") == 2 else "minutes"
            iso = f"{day}T{_strptime(clock.replace(' ', ''), _CLOCKS).time().isoformat(unit)}{parts['offset'] or ''}"
            datetime.fromisoformat(iso)
            return iso
    problem = "could be day first or month first" if re.match(_DAY_OR_MONTH_FIRST, text) else "is not a time"
    raise ValueError(f"{text!r:.80} {problem}; write it like 2026-05-02T14:30:00Z")


@lru_cache(1024)
def _strptime(text: str, formats: tuple[str, ...]) -> datetime:
    for pattern in formats:
        with contextlib.suppress(ValueError):
            return datetime.strptime(text, pattern).replace(tzinfo=UTC)
    raise ValueError(text)
