"""Numbers, measures, clock times and dates in their many spellings."""

import re
from typing import Any

from text_to_num import alpha2digit

from whymem._judge.words.lexicon import Lexicon, fold
from whymem._judge.words.tokens import Kind, Token

_DAY_SECONDS = 86400.0
_DIMENSIONS: dict[str, dict[str, float]] = {
    "duration": {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
    | {unit: days * _DAY_SECONDS for unit, days in (("d", 1), ("wk", 7), ("mo", 30.4375), ("yr", 365.25))},
    "length": {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.34},
    "mass": {"mg": 0.001, "g": 1, "kg": 1000, "tonne": 1e6, "oz": 28.35, "lb": 453.6, "stone": 6350},
    "volume": {"ml": 0.001, "l": 1, "pint": 0.568},
    "data": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "share": {"%": 1},
    "temperature": {"°": 1, "°f": 1},
    "money": dict.fromkeys("$£€¥₽₹", 1),
}
_UNITS = {unit: (dimension, size) for dimension, units in _DIMENSIONS.items() for unit, size in units.items()}
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "万": 1e4, "萬": 1e4, "千": 1e3, "만": 1e4, "천": 1e3}
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th", "er", "e", "eme", "o", "a", "de", "ste", "º", "ª"})

_HAN_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10000}
_HAN_NUMBER = r"(?<![期周週拜\d])[零〇一二两三四五六七八九十百][零〇一二两三四五六七八九十百千万]*"

# In order, each under a cheap hint that it needs. Most are then never compiled.
_ENGLISH_AMOUNTS: dict[str, list[tuple[str, Any]]] = {
    "fortnight": [(r"\b(?:a |1 )?fortnight(?:ly)?\b", "2 weeks")],
    "every [o2]": [(r"\bevery (?:other|2nd) (day|week|month|year)\b", r"every 2 \1s")],
    r"f(?:oo|ee)?t ?\d|' ?\d": [
        (
            r"\b(\d) ?(?:foot|feet|ft|') ?(\d\d?)\b(?: inches|\")?",
            lambda found: f"{int(found[1]) * 12 + int(found[2])} inches",
        )
    ],
    "half a": [(r"\bhalf an hour\b", "30 minutes"), (r"\bhalf a dozen\b", "6")],
    "quarter of": [(r"\b(?:a )?quarter of an hour\b", "15 minutes")],
    "a half": [
        (r"\ban? (hour|day|week|month|year|metre|mile|kilo|litre) and a half\b", r"1.5 \1s"),
        (r"\b(\d+) and a half\b", r"\1.5"),
    ],
    r"half [ap\d]": [
        (r"\bhalf an? (day|year|metre|mile|kilo|litre)\b", r"0.5 \1s"),
        (r"\bhalf (?:past )?(\d\d?)\b", r"\1:30"),
    ],
    r"past \d": [
        (r"\bquarter past (\d\d?)\b", r"\1:15"),
        (r"\b(5|10|20|25) past (\d\d?)\b", lambda found: f"{found[2]}:{found[1]:0>2}"),
    ],
    "quarter to": [(r"\bquarter to (\d\d?)\b", lambda found: f"{int(found[1]) - 1 or 12}:45")],
    "[ -](?:15|30|45)": [(r"\b(at|by|from|until|till) (\d\d?)[ -](15|30|45)\b", r"\1 \2:\3")],
    "noon|mid[dn]": [(r"\b(?:noon|midday)\b", "12:00"), (r"\bmidnight\b", "0:00")],
    "decade": [(r"\b(?:a )?decade\b", "10 years")],
    "an? (?:hour|day|week|month|year)": [
        (r"\ban? (hour|day|week|month|year) (after|before|from|ago|later|away)\b", r"1 \1 \2"),
        (r"\b(for|in|within|takes?|lasts?) an? (hour|day|week|month|year)\b", r"\1 1 \2"),
    ],
}
_ANY_HINT = re.compile("|".join(_ENGLISH_AMOUNTS))
_HALF_HOURS = {
    "de": (r"\bhalb (\d\d?)\b", -1),
    "nl": (r"\bhalf (\d\d?)\b", -1),
    "es": (r"\b(\d\d?) y media\b", 0),
    "pt": (r"\b(\d\d?) e meia\b", 0),
    "it": (r"\b(\d\d?) e mezz[ao]\b", 0),
    "fr": (r"\b(\d\d?) heures et demie\b", 0),
}
_HYPHENATED = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+){1,3}")
_PORTUGUESE_WEEKDAY = r"(?i)\b(segunda|terça|quarta|quinta|sexta)"


def in_digits(text: str, lexicon: Lexicon) -> str:
    """The text with its spelled-out numbers written as digits."""
    code = lexicon.language.numerals
    if code == "en" and "-" in text:
        text = _HYPHENATED.sub(_unhyphenated, text)
    if code == "pt":
        # Weekdays are ordinals in Portuguese, and must stay words.
        pieces = re.split(_PORTUGUESE_WEEKDAY, text)
        text = "".join(piece if place % 2 else alpha2digit(piece, code, 0) for place, piece in enumerate(pieces))
    elif code:
        text = alpha2digit(text, code, 0)
    if lexicon.code == "en" and _ANY_HINT.search(lowered := text.lower()):
        for hint, amounts in _ENGLISH_AMOUNTS.items():
            for pattern, replacement in amounts if re.search(hint, lowered) else ():
                text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    elif lexicon.code in _HALF_HOURS:
        pattern, shift = _HALF_HOURS[lexicon.code]
        text = re.sub(pattern, lambda found: f"{int(found[1]) + shift}:30", text, flags=re.IGNORECASE)
    elif lexicon.code in ("zh", "ja"):
        text = re.sub(_HAN_NUMBER, lambda found: _from_han(found[0]), text)
    elif not code:
        text = _from_listed_words(text, lexicon)
    return re.sub(r"(?<![\d.,])(\d{1,3}) (000)\b", r"\1\2", text) if " 000" in text else text


def _unhyphenated(found: re.Match[str]) -> str:
    """ "five-year" is read as one word, and so not as a number, until its last hyphen goes."""
    head, _, tail = found[0].rpartition("-")
    counts = alpha2digit(head, "en", 0).isdigit() and not alpha2digit(tail, "en", 0)[0].isdigit()
    return f"{head} {tail}" if counts else found[0]


def _from_han(numeral: str) -> str:
    if not any(character in _HAN_POWERS for character in numeral):
        return "".join(str(_HAN_DIGITS[character]) for character in numeral)
    total = section = digit = 0
    for character in numeral:
        if character in _HAN_DIGITS:
            digit = _HAN_DIGITS[character]
        elif character == "万":
            total, section, digit = total + (section + digit) * 10000, 0, 0
        else:
            section, digit = section + (digit or 1) * _HAN_POWERS[character], 0
    # "三百五" is 350: a last bare digit takes the next power down.
    scale = _HAN_POWERS.get(numeral[-2:-1], 10) // 10
    return str(total + section + digit * scale)


def _from_listed_words(text: str, lexicon: Lexicon) -> str:
    words: list[str] = []
    total = 0
    for word in text.split(" "):
        bare = word.rstrip(".,;:!?")
        number = int(lexicon.numbers.get(fold(bare), 0))
        if not number:
            words.append(word)
            total = 0
            continue
        continues = total and (number == 1000 or total % 10 ** len(str(number)) == 0)
        total = (total * number if number == 1000 else total + number) if continues else number
        words[len(words) - bool(continues) :] = [f"{total}{word[len(bare) :]}"]
        total = total if bare == word else 0
    return " ".join(words)


def number_term(number: float) -> str:
    return f"#{int(number)}" if number.is_integer() else f"#{number:.10g}"


def month_token(month: int, surface: str, start: int) -> Token:
    return Token(f"@month{month}", surface, start, Kind.MONTH)


def clock_token(hour: int, minute: int, half: str | None, surface: str, start: int) -> Token:
    """A time of day. Without `half` (a or p), an hour up to twelve may be either."""
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    forms = [f"@{(hour + 12) % 24}:{minute:02}"] if not half and hour <= 12 else []
    if not minute:
        forms += [f"#{hour}", f"#{hour % 12 or 12}"]
    return Token(f"@{hour}:{minute:02}", surface, start, Kind.NUMBER, forms=tuple(forms), role="time")


def read_number(digits: str, lexicon: Lexicon) -> float | None:
    """The value of digits with separators, or None if they are a version or some other code."""
    marks = [mark for mark in digits if mark in ".,"]
    if len(digits) > 15:
        return None
    if not marks:
        return float(digits)
    decimal = "." if lexicon.code in ("en", "zh", "ja", "ko", "hi") else ","
    groups = re.split("[.,]", digits)
    grouped = all(len(group) == 3 for group in groups[1:]) and groups[0].lstrip("-") != "0"
    if grouped and (len(set(marks)) == 1 and (marks[0] != decimal or len(marks) > 1)):
        return float("".join(groups))
    if len(marks) == 1 or (marks[-1] not in marks[:-1] and all(len(group) == 3 for group in groups[1:-1])):
        return float(f"{''.join(groups[:-1])}.{groups[-1]}")
    return None


def scale_of(ending: str, *, money: bool) -> float | None:
    """What a letter after a number multiplies it by."""
    return 1e6 if money and ending == "m" else _SCALES.get(ending)


def is_ordinal_ending(ending: str) -> bool:
    return ending in _ORDINAL_ENDINGS


def measure(token: Token, number: float, unit: str) -> bool:
    """Give a number its unit, if the unit is known."""
    if unit not in _UNITS:
        return False
    token.role, size = _UNITS[unit]
    token.unit = unit
    token.amount = (number - 32) / 1.8 if unit == "°f" else number * size
    return True
