"""Finding secrets in a text: by their shape, their checksum, or the words that introduce them.

Every trace is masked, so a pattern is compiled and run only near a cue: a piece of text that each match must hold.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from whymem._redact import checksums
from whymem._redact.markup import PlainText

KINDS = {
    "KEY": "key or token",
    "PASSWORD": "password",
    "CARD": "card number",
    "ACCOUNT": "bank account number",
    "NATIONAL_ID": "national id number",
}
MASK = re.compile(rf"\[({'|'.join(KINDS)})_\d+\]")


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


# ASCII boundaries, because scripts without spaces run straight into a number or a key.
_START, _END = r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])"
_GAP = r"[ \u00a0\u202f\-\u2011\u2013.]"
_NUMBER_START, _NUMBER_END = r"(?<![A-Za-z\d])(?<![\da-f][.\-])", r"(?![A-Za-z\d])(?![.\-][\da-f]{3})"
_PREFIXED_KEYS = "|".join(
    (
        r"(?:sk|pk|rk)[-_](?:live|test|proj|ant|or)[-_][\w-]{8,}",
        r"(?:sk|m0|pplx|xai|tvly|glpat)-(?=[\w-]*[\dA-Z])[\w-]{16,}",
        r"(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|shpat|lsv2|dop_v1|pcsk|r8)_(?=\w*[\dA-Z])\w{16,}",
        r"(?:AKIA|ASIA)[0-9A-Z]{16}",
        r"AIza[\w-]{30,}",
        r"ya29\.[\w-]{20,}",
        r"(?:xox[abeprs]|xapp)-[\w-]{10,}",
        r"SG\.[\w-]{16,}\.[\w-]{16,}",
        r"pypi-AgE[\w-]{20,}",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )
)
PASSWORD_WORDS = (
    r"pass(?:word|wd|phrase|code|wort)|pwd|kennwort|wachtwoord|mot de passe|contraseña|senha|lösenord|hasło|пароль"
    r"|密码|密碼|パスワード|비밀번호"
)
KEY_WORDS = r"(?:api|access|secret|private|licen[cs]e|signing|encryption|account)[ _-]?key|token|secret|credentials?"
PIN_WORDS = r"pin(?: code| number)?|cvv2?|cvc|security code"
ID_WORDS = (
    r"ssn|social security|social insurance|national (?:id|insurance|identity)|passport|aadhaa?r|cpf|bsn|pesel"
    r"|personnummer|steuer-?id|codice fiscale|nhs|tax id|id card|身份证号?|マイナンバー"
)
# One of these is in each of the words above, in lower case.
LABEL_CUES = (
    *(
        "pass",
        "pw",
        "psk",
        "kennwort",
        "wachtwoord",
        "contraseña",
        "senha",
        "lösenord",
        "hasło",
        "пароль",
        "密码",
        "密碼",
    ),
    *(
        "パスワード",
        "비밀번호",
        "key",
        "token",
        "secret",
        "credential",
        "pin",
        "cvv",
        "cvc",
        "security",
        "ssn",
        "insurance",
    ),
    *("national id", "aadha", "cpf", "bsn", "pesel", "personnummer", "steuer", "fiscale", "nhs", "tax id", "id card"),
    *("身份证", "マイナンバー"),
)
_KEY_CUES = (
    *(
        "sk-",
        "sk_",
        "pk-",
        "pk_",
        "rk-",
        "rk_",
        "m0-",
        "pplx-",
        "xai-",
        "tvly-",
        "glpat-",
        "ghp_",
        "gho_",
        "ghu_",
        "ghs_",
    ),
    *("ghr_", "github_pat_", "hf_", "npm_", "whsec_", "shpat_", "lsv2_", "dop_v1_", "r8_", "akia", "asia", "aiza"),
    *("ya29.", "xox", "xapp-", "sg.", "pypi-", "eyj"),
)
_OPTION_CUES = (" -p", " -a ", " -w", "curl", "http ", "https ", "smbclient", "-pw ", "pass ", "-pass", "identified ")
# How far a match may reach from its cue. A window then goes on to the end of its last word.
_BEFORE_CUE, _AFTER_CUE = 250, 700
# A log is full of dates, which are passed over.
_DIGITS = re.compile(rf"\d(?:\d{{3}}-[01]\d-[0-3]\d(?!\d)|(?P<rest>(?:{_GAP}?\+?\d){{5,}}))")
_AROUND_DIGITS = 40
_LONG_TEXT = 20_000
_SHORTEST_KEY_OF_LETTERS = 20
_SPACE = re.compile(r"\s|\Z")
_VERB = r"(?:is|was|are|to|be|ist|lautet|est|es|é|è|är)(?: now| still)?"
# "password: x", "password is x" and "password for the guest wifi is x".
_LINK = (
    rf"(?:(?P<sign>[\"'`]? ?(?:=>|[:=：]) *| ?[是为は] ?[:：]? ?|[는은] )"
    rf"|(?: [^\s.,;:!?]{{1,30}}){{0,6}}?(?: {_VERB}:? +|: +| [-–—] )| +)"
)
_VALUE = r"(?:\"(?P<double>[^\"\n]{3,200})\"|['‘“`](?P<single>[^'’”`\n]{3,200})['’”`]|(?P<bare>[^\s\"\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]{3,400}))"  # noqa: E501 (one pattern)
_LABEL = rf"(?i)(?:(?P<password>{PASSWORD_WORDS})|(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:{KEY_WORDS}))(?![a-z])"
_LABELLED = rf"(?i){_LINK}{_VALUE}"
# In "the password rules are strict", the subject is not the password. Any noun that is not listed may name an account.
_ANOTHER_SUBJECT = (
    r"(?i)(?: (?:rule|polic(?:y|ie)|requirement|guideline|standard|length|strength|complexity|expiry|expiration"
    r"|rotation|hashing|validation|authentication|protection|manager)s?)+"
    r"(?: (?:for|at|in|of|on)(?: the| our| my)? \w+| here| there)? (?:is|was|are)(?: now| still)? +"
)
# In "the code for my password manager is tulip", neither is the manager.
_AFTER_PREPOSITION = r"(?i)\b(?:for|to|of|in|into|on|from|opens|unlocks) (?:\S+ ){0,3}$"
_LATER_VALUE = rf"(?i) (?=(?:{_VERB}|not|from)[:,]? +{_VALUE})"
_REST_OF_SENTENCE = r"(?:[^.!?\n]|[.!?](?=[^\s\"])){0,120}"
# These are everyday words too, so they count only as the name of a field or a setting.
_SHORT_NAME = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=P))|(?<=db))(?:pass|pw|psk)"
_SECRET_NAME = rf"(?i)(?:(?P<password>{PASSWORD_WORDS}|{_SHORT_NAME})|{KEY_WORDS}|authorization)$"
_ARGUMENT = r"""["']?(?P<value>(?<=")[^"\n]{3,200}(?=")|(?<=')[^'\n]{3,200}(?=')|[^\s"'`;&]{2,200}[^\s"'`;&.,)}])"""
_SAME_COMMAND = r"\b[^\n;|]{0,200}? "
_PASSWORD_OPTIONS = (
    rf"\b(?:mysql\w*|mariadb[\w-]*|7z|unrar){_SAME_COMMAND}-p",
    rf"\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc|cf|registry) login|cqlsh|cypher-shell){_SAME_COMMAND}-p ?",
    rf"\b(?:sqlcmd|bcp|zip|unzip|mosquitto_\w+|ipmitool){_SAME_COMMAND}-P ?",
    rf"\b(?:redis|valkey)-cli{_SAME_COMMAND}-a ",
    rf"\bldap\w+{_SAME_COMMAND}-w ?",
    rf"\b(?:curl|https?|smbclient){_SAME_COMMAND}(?:-[a-zA-Z]*[uUa] ?|--(?:proxy-user|user|auth)[ =])"
    r"[^\s:%]{0,100}[:%](?!//)",
    r"(?<!\S)--?(?:[a-z]+-)*(?:password|passwd|passphrase|pass|pw|storepass|requirepass) (?:pass:)?(?!-)",
    r"(?i:\bidentified (?:with \w+ )?by) (?=[\"'])",
)
DATE_OR_LINK = r"\d{4}-\d\d-\d\d|\d\d?[:/]\d\d|https?://|\d+(st|nd|rd|th|-\w+)$|[\w.+-]+@\w+\.[a-z.]+$"
compiled = cache(re.compile)


def _random(value: str) -> bool:
    """Whether a long run mixes cases and digits as only a generated key does."""
    shares = [count / len(value) for count in Counter(value).values()]
    classes = [0 if item.isdigit() else 1 if item.isupper() else 2 for item in value if item.isalnum()]
    changes = sum(a != b for a, b in pairwise(classes))
    return len(set(classes)) == 3 and changes > 0.45 * len(value) and -sum(p * math.log2(p) for p in shares) > 4.2


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _literal(value: str) -> bool:
    """Whether a setting holds the value itself, and not a variable, a blank or a switch."""
    return not re.fullmatch(r"(?i)\$(?:[{(].*|(?-i:[A-Z_]+))|<.*|[*•x]+|true|false|null|none", value)


def is_mixed(value: str) -> bool:
    return _has_digit(value) or bool(re.search(r"[a-z][A-Z]|\w[_@#$%^&*+=!]", value[:-1]))


def _number(pattern: str) -> str:
    return rf"{_NUMBER_START}(?P<value>{pattern}){_NUMBER_END}"


class _Rule(NamedTuple):
    kind: str
    pattern: str
    check: Callable[[str], bool] | None = None


def _lower_case_iban(value: str) -> bool:
    # One hexadecimal hash in 97 has the right check digits too.
    return checksums.iban(value) and (value[2:].isdigit() or not re.fullmatch(r"[\da-f]+", value))


_PRIVATE_KEY = _Rule("KEY", r"(?s)(?P<value>-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]+-----|\Z))")
_RANDOM_KEY = _Rule("KEY", r"(?<![A-Za-z0-9+/_-])(?P<value>[A-Za-z0-9+/]{32,}={0,2})(?![A-Za-z0-9_-])", _random)
_BY_CUES: dict[tuple[str, ...], _Rule] = {
    _KEY_CUES: _Rule("KEY", rf"(?a){_START}(?P<value>{_PREFIXED_KEYS})"),
    ("bearer ", ": basic "): _Rule(
        "KEY", r"(?a)\b(?i:bearer|authorization: basic) (?P<value>[\w.~+/-]{12,}=*)(?<!\.)", _has_digit
    ),
    ("hooks",): _Rule("KEY", r"(?a)(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{16,})"),
    ("key=", "sig=", "signature=", "auth="): _Rule(
        "KEY", r"(?ai)[?&](?:key|sig|signature|auth)=(?P<value>[\w%.~+/-]{12,})"
    ),
    ("://",): _Rule(
        "PASSWORD",
        r"://[^\s:/]{0,100}:(?!\d{1,5}[/?])(?P<value>[^\s\"]{1,200})@",
        lambda value: value not in ("***", "password"),
    ),
    ("?password=", "&password="): _Rule(
        "PASSWORD", r"(?i)[?&]password=(?P<value>(?:[^\s\"'&]|&(?![\w.-]+=)){3,200})(?<![.,)])", _literal
    ),
    _OPTION_CUES: _Rule("PASSWORD", rf"(?:{'|'.join(_PASSWORD_OPTIONS)}){_ARGUMENT}", _literal),
    ("_key=", "_auth=", "_pat=", "_salt="): _Rule(
        "KEY", rf"[A-Z]_(?:KEY|AUTH|PAT|SALT)={_ARGUMENT}", lambda value: len(value) >= 8 and _has_digit(value)
    ),
}
_CUES = (*LABEL_CUES, *(cue for cues in _BY_CUES for cue in cues))
# These run on the text without its markup.
_BY_LABEL = (
    _Rule("PASSWORD", rf"(?i)(?:{_SHORT_NAME}(?:=|[\"'] ?[:=] ?)|(?<=\w){_SHORT_NAME} ?[:=] ?){_ARGUMENT}", _literal),
    _Rule(
        "PASSWORD",
        rf"(?i){_SHORT_NAME}(?: ?[:=] ?| is ){_ARGUMENT}",
        lambda value: len(value) >= 6 and is_mixed(value) and _literal(value),
    ),
    _Rule("PASSWORD", rf"(?i){_START}(?:{PIN_WORDS}){_LINK}[\"'`]?(?P<value>\d{{3,8}}){_END}"),
    _Rule(
        "NATIONAL_ID",
        rf"(?i:{_START}(?:{ID_WORDS})(?: number| no\.?| #)?{_LINK})[\"'`]?"
        rf"(?P<value>[A-Z]{{0,6}} ?\d[A-Z\d]*(?:[ .-]\d+){{0,4}}(?: [A-D])?){_END}",
        lambda value: sum(map(str.isdigit, value)) >= 6 and not re.match(DATE_OR_LINK, value.strip()),
    ),
)
# Each comes with the fewest digits in a row that it can match.
_NUMBERS = (
    (
        6,
        _Rule(
            "ACCOUNT",
            rf"{_START}(?P<value>[A-Z]{{2}}\d\d(?: ?[A-Z\d]{{4}}){{2,7}}(?: ?[A-Z\d]{{1,3}})?){_END}",
            checksums.iban,
        ),
    ),
    (
        6,
        _Rule(
            "ACCOUNT",
            rf"{_START}(?P<value>[a-z]{{2}}\d\d ?[a-z\d]{{4}}(?: ?(?=[a-z]{{0,3}}\d)[a-z\d]{{1,4}}){{2,7}}){_END}",
            _lower_case_iban,
        ),
    ),
    (17, _Rule("NATIONAL_ID", _number(r"[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]"), checksums.china_id)),
    (13, _Rule("CARD", _number(r"\d{13,19}"), checksums.card)),
    # A lookahead, so that a number just before the card cannot hide it.
    (19, _Rule("CARD", "(?=" + _number(rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}{_GAP}\d{{3}}") + ")", checksums.card)),
    (
        14,
        _Rule(
            "CARD",
            "(?=" + _number(rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}") + ")",
            checksums.card,
        ),
    ),
    (9, _Rule("NATIONAL_ID", _number(r"\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}"), checksums.us_ssn)),
    (6, _Rule("NATIONAL_ID", _number(r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"))),
    (11, _Rule("NATIONAL_ID", _number(r"\d{3}\.\d{3}\.\d{3}-\d\d"), checksums.brazil_cpf)),
    (7, _Rule("NATIONAL_ID", _number(r"(?:\d{8}|[XYZ]-?\d{7})-?[A-Z]"), checksums.spain_dni)),
    (15, _Rule("NATIONAL_ID", _number(r"[12] ?\d\d ?[01]\d ?\d\d ?\d{3} ?\d{3} ?\d\d"), checksums.france_nir)),
    (12, _Rule("NATIONAL_ID", _number(r"(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)"), checksums.india_aadhaar)),
    (9, _Rule("NATIONAL_ID", _number(r"(?<!\d )\d{3}[ -]\d{3}[ -]\d{3}(?! \d)"), checksums.luhn)),
    (10, _Rule("NATIONAL_ID", _number(r"\d\d[01]\d[0-3]\d[-+]\d{4}"), checksums.luhn)),
)


@lru_cache(maxsize=4096)
def kind_of_field(name: str) -> str | None:
    """The kind of secret that a field or column of this name holds, if any."""
    lowered = name.lower()
    named = any(cue in lowered for cue in (*LABEL_CUES, "authorization")) and compiled(_SECRET_NAME).search(name)
    return None if not named else "PASSWORD" if named["password"] else "KEY"


def find_secrets(text: str, *, by_label: bool = True) -> tuple[Secret, ...]:
    """The secrets in a text, in order and never overlapping. `by_label` adds what follows a word like "password"."""
    # Most texts of a result are lone words, and a secret of letters alone is longer.
    if len(text) < _SHORTEST_KEY_OF_LETTERS and text.isascii() and text.isalpha():
        return ()
    return (_scan_long if len(text) > _LONG_TEXT else _scan_short)(text, by_label)


def _scan(text: str, by_label: bool) -> tuple[Secret, ...]:
    # The dotted capital I is the one letter that grows in lower case, which would shift every index.
    lowered = text.replace("İ", "i").lower()
    found = list(_matches(_PRIVATE_KEY, text, [(0, len(text))])) if "private key" in lowered else []
    present = {cue for cue in _CUES if cue in lowered}
    for cues, rule in _BY_CUES.items() if present else ():
        if own := present.intersection(cues):
            found += _matches(rule, text, _near_cues(lowered, own))
    found += _numbers(text)
    labels = _near_cues(lowered, present.intersection(LABEL_CUES)) if present else []
    for start, end in labels:
        found += _by_label(text[start:end], start, by_label=by_label)
    found += _in_columns(text) if labels and by_label and "\n" in text else ()
    found += _matches(_RANDOM_KEY, text, [(0, len(text))])
    if not found:
        return ()
    kept: list[Secret] = []
    for secret in sorted(found, key=lambda secret: (secret.start, -secret.end)):
        if kept and secret.start < kept[-1].end:
            kept[-1] = kept[-1]._replace(end=max(kept[-1].end, secret.end))
        elif not MASK.match(text, secret.start):
            kept.append(secret)
    return tuple(kept)


# One command masks a text several times: for a judge, a report, and each result that shows it.
_scan_short, _scan_long = lru_cache(maxsize=512)(_scan), lru_cache(maxsize=4)(_scan)


def _near_cues(lowered: str, cues: set[str]) -> list[tuple[int, int]]:
    places = []
    for cue in cues:
        place = -1
        while (place := lowered.find(cue, place + 1)) >= 0:
            places.append(place)
    return _windows(lowered, [(place - _BEFORE_CUE, place + _AFTER_CUE) for place in sorted(places)])


def _windows(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted spans, joined where they overlap. None ends inside a word."""
    windows: list[tuple[int, int]] = []
    for start, end in spans:
        if windows and end <= windows[-1][1]:
            continue
        start = windows.pop()[0] if windows and start <= windows[-1][1] else max(start, 0)
        space = _SPACE.search(text, end)
        windows.append((start, space.start() if space else len(text)))
    return windows


def _matches(rule: _Rule, text: str, windows: list[tuple[int, int]]) -> Iterator[Secret]:
    for start, end in windows:
        for match in compiled(rule.pattern).finditer(text, start, end):
            if rule.check is None or rule.check(match["value"]):
                yield Secret(*match.span("value"), rule.kind)


def _numbers(text: str) -> Iterator[Secret]:
    runs = [(run.span(), sum(map(str.isdecimal, run[0]))) for run in _DIGITS.finditer(text) if run["rest"]]
    for fewest, rule in _NUMBERS if runs else ():
        spans = [(start - _AROUND_DIGITS, end + _AROUND_DIGITS) for (start, end), digits in runs if digits >= fewest]
        yield from _matches(rule, text, _windows(text, spans))


def _by_label(window: str, offset: int, *, by_label: bool) -> Iterator[Secret]:
    plain = PlainText(window)
    found = [secret for rule in _BY_LABEL for secret in _matches(rule, plain.text, [(0, len(plain.text))])]
    for secret in (*found, *(_labelled(plain.text) if by_label else ())):
        start, end = plain.original_span(secret.start, secret.end)
        if start < end <= len(window):
            yield Secret(offset + start, offset + end, secret.kind)


def _in_columns(text: str) -> Iterator[Secret]:
    """The cells under a heading such as "password", in a Markdown table or in comma- or tab-separated lines."""
    separator, kinds, offset = "", list[str | None](), 0
    for line in text.splitlines(keepends=True):
        if any(kinds) and len(cells := line.split(separator)) == len(kinds):
            start = offset
            for cell, kind in zip(cells, kinds, strict=True):
                value = cell.strip().strip('`"')
                if kind and len(value) >= 3 and value.strip("-:") and _literal(value):
                    yield Secret(start + cell.index(value), start + cell.index(value) + len(value), kind)
                start += len(cell) + 1
        else:
            separator, kinds = _heading(line, text[offset + len(line) : offset + len(line) + 12])
        offset += len(line)


def _heading(line: str, following: str) -> tuple[str, list[str | None]]:
    """A heading's separator, and the kind of secret in each of its columns."""
    separator = "|" if "|" in line and "--" in following else "\t" if "\t" in line.strip() else ","
    if separator not in line or not re.fullmatch(r"[^\d=:.?]{1,400}", line) or ", " in line:
        return "", []
    return separator, [kind_of_field(cell.strip().strip('*`"')) for cell in line.split(separator)]


def _labelled(text: str) -> Iterator[Secret]:
    for label in compiled(_LABEL).finditer(text):
        kind = "PASSWORD" if label["password"] else "KEY"
        match = compiled(_LABELLED).match(text, label.end())
        found = [match and _value(match, kind, first=not _has_another_subject(label, match))]
        # "The password changed from x to y" holds two.
        rest = compiled(_REST_OF_SENTENCE).match(text, label.end())
        for index in range(label.end(), rest.end() if rest else 0):
            if text[index] == " " and (later := compiled(_LATER_VALUE).match(text, index)):
                found.append(_value(later, kind, first=False))
        yield from filter(None, found)


def _has_another_subject(label: re.Match[str], match: re.Match[str]) -> bool:
    """Whether a plain word is said of something like the password's rules. A quoted value is always the secret."""
    text = match.string
    return bool(
        match["bare"]
        and not is_mixed(match["bare"])
        and compiled(_ANOTHER_SUBJECT).fullmatch(text, label.end(), match.start("bare"))
        and not compiled(_AFTER_PREPOSITION).search(text, max(label.start() - 80, 0), label.start())
    )


def _value(match: re.Match[str], kind: str, *, first: bool) -> Secret | None:
    name = next(name for name in ("double", "single", "bare") if match[name])
    start, value = match.start(name), match[name]
    if name == "bare":
        value = value.partition("&")[0] if match.string[start - 1] == "=" else value
        value = value.rstrip(".,;:)]}?'’”…")
    if len(value) < 3 or not value.strip("*•x") or value.startswith(("${", "<")) or re.match(DATE_OR_LINK, value):
        return None
    mixed = is_mixed(value)
    link = match.string[match.start() : start]
    if kind == "KEY":
        secret = (mixed and len(value) >= 8 and not value.replace(",", "").isdigit()) or (mixed and len(value) >= 12)
    elif not first or not link.strip():
        secret = mixed and len(value) >= 5
    else:
        # "The password is tulip." ends with it, where "the password is stored in the vault" goes on.
        last = not re.match(r" +(?!(?:and|but|now|for|not|since|until)\b)\w", match.string[start + len(value) :][:12])
        # "Password: reset link sent" gives a state, and "password=secret" a value.
        is_state = value.lower() in STATES
        after_sign = bool(match["sign"]) and (last or not is_state)
        secret = mixed or name != "bare" or after_sign or (last and not is_state)
    return Secret(start, start + len(value), kind) if secret else None


STATES = frozenset(
    [
        "wrong",
        "incorrect",
        "correct",
        "right",
        "expired",
        "invalid",
        "valid",
        "required",
        "needed",
        "reset",
        "changed",
        "unchanged",
        "missing",
        "unknown",
        "weak",
        "strong",
        "secure",
        "safe",
        "lost",
        "forgotten",
        "different",
        "same",
        "set",
        "empty",
        "blank",
        "hidden",
        "secret",
        "private",
        "stored",
        "saved",
        "sent",
        "updated",
        "rotated",
        "compromised",
        "leaked",
        "rejected",
        "accepted",
        "working",
        "broken",
        "not",
        "the",
        "what",
        "you",
        "him",
        "her",
        "them",
        "that",
        "this",
    ]
)
