"""Ids shortened as git does. Only random ids are: those that begin with a time or a count would collide."""

import re
from collections import Counter
from collections.abc import Iterable

# These are compiled on first use, which most traces never come to.
_UUID = r"(?P<uuid>[0-9a-f]{8})-[0-9a-f]{4}-[345][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_HASH = r"(?P<hash>[0-9a-f]{12})(?:[0-9a-f]{52}|[0-9a-f]{28}|(?![167])[0-9a-f]{20})"
_RANDOM = rf"(?i)(?<![0-9a-z])(?:{_UUID}|{_HASH})(?![0-9a-z])"
_SHORTENED = r"(?i)(?<![0-9a-z])[0-9a-f]{8}(?:[0-9a-f]{4})?(?![0-9a-z])"
_CUT = re.compile(r"(\S{8})(?:…|\.\.\.)(\S{0,8})")
_QUOTED = r'(?<!\w)"[^"\n]*"'
_FEWEST_DIGITS = 4


def short_id(key: str) -> str:
    """The id with each UUID in it cut to 8 characters, and each hash to 12."""
    return re.sub(_RANDOM, _cut, key)


def _cut(found: re.Match[str]) -> str:
    start = found["uuid"] or found["hash"]
    return start if len(set(start)) >= _FEWEST_DIGITS else found[0]


def start_of_short_id(given: str) -> str | None:
    """What the whole id must start with, if this may be a short one."""
    if cut := _CUT.fullmatch(given):
        return cut[1]
    found = re.search(_SHORTENED, given)
    return given[: found.end()] if found else None


def is_short_for(given: str, key: str) -> bool:
    """Whether a view could show the id so. Where room is short, one cuts out the middle of any id."""
    if cut := _CUT.fullmatch(given):
        return key.startswith(cut[1]) and key.endswith(cut[2])
    return short_id(key) == given


class ShortIds:
    """The short forms of the ids in one result. Two that would look alike stay whole."""

    def __init__(self, ids: Iterable[str]) -> None:
        forms = {key: short_id(key) for key in ids}
        taken = Counter(forms.values())
        self._forms = {key: short for key, short in forms.items() if short != key and taken[short] == 1}
        # A scope, a thread or a path may hold the same characters as an id, and must stay whole to be typed.
        listed = "|".join(map(re.escape, sorted(self._forms, key=len, reverse=True)))
        self._pattern = re.compile(rf"{_QUOTED}|(?<![\w=/-])(?<!thread )(?:{listed})(?![\w/-]|[:#]\w)")

    def of(self, key: str) -> str:
        return self._forms.get(key, key)

    def within(self, sentence: str) -> str:
        """One of whymem's sentences, with these ids shortened. What it quotes stays as it is."""
        return self._pattern.sub(lambda found: self.of(found[0]), sentence) if self._forms else sentence
