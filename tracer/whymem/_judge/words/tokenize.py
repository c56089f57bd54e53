"""From a text to its tokens and clauses."""

import re
import unicodedata
from sys import intern

from msgspec import Struct

from whymem._judge.words import numbers
from whymem._judge.words.lexicon import Lexicon, fold
from whymem._judge.words.tokens import Kind, Token

# Past this length a text is a document, and only its start is read closely.
LONGEST = 20_000
_WORD = Kind.WORD

_HAN = "\u3400-\u9fff"
_KANA = "\u3040-\u30ff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTER = rf"(?:[^\W\d_{_HAN}{_KANA}{_UNSPACED}]|[{_MARKS}])"
_COMMON = r"""
    (?P<address>[a-z0-9][a-z0-9.+_-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)+)
  | (?P<iso>\d{4}-\d\d-\d\d)(?:t\d\d:\d\d[\d:.]*z?)?(?!\d)
  | (?P<date>\d\d?[/.]\d\d?[/.](?:19|20)\d\d)(?!\d)
  | (?P<clock>(?P<hour>[01]?\d|2[0-3])
        (?:(?:[:h]|\.(?=\d\d\ ?(?:[ap]\.?m|uhr|uur)))(?P<minute>[0-5]\d)(?![\d:]))?
        (?:\ ?(?P<half>[ap])\.?m\b|\ ?(?P<oclock>o'clock|uhr)\b|(?(minute)|(?!))))
  | (?P<code>\d+:\d+|[a-z]+-?\d[a-z0-9]*(?:[.-]\d[a-z0-9]*)*|\d+[a-z]+\d[a-z0-9]*|\d{3,}(?:-\d{2,})+)
  | (?P<number>(?:(?<![\w)])-)?\d+(?:[.,]\d+)*)(?P<ending>[a-z]+)?
  | (?P<end>[.!?。;\n]+)
  | (?P<pause>[,:()—–、]|\ -\ )
"""
_ASCII = re.compile(r"(?P<word>[a-z]+(?:'[a-z]+)?)(?![a-z0-9@]|-\d|[a-z0-9.+_-]{0,63}@)|" + _COMMON, re.VERBOSE)
_ANY = (
    _COMMON
    + rf"""
  | (?P<word>{_LETTER}+(?:'{_LETTER}+)?)
  | (?P<han>[星礼]?[期拜周週][一二三四五六日天]|[月火水木金土日]曜日?|[{_HAN}])
  | (?P<katakana>[\u30a1-\u30fa][\u30a1-\u30fc]*)
  | (?P<unspaced>[{_UNSPACED}]+)
"""
)
_NEXT_WORD = re.compile(r"[ -]?(°f|[%°$£€¥₽₹]|[^\W\d_]+)")
_AFTER_A_SUBJECT = re.compile(r"'s|\.?$| (?:is|was|has|does|will|es|est|ist|[a-z]{2,}[^siu]s)\b")
_BEFORE_A_GERMAN_NAME = (" in ", " bei ", " nach ", " heißt ", "herr ", "herrn ", "frau ", "dr. ")
_QUESTION_OPENERS = (
    *("what", "which ", "where", "when ", "who ", "how", "why ", "any ", "¿"),
    *("can ", "could ", "should ", "would ", "will ", "do ", "does ", "is ", "are "),
)
_UNMARKED_QUESTION = re.compile(
    r" *(?:(?:can|could|should|do|did|does|is|are) (?:i|we|you|they|he|she|there) |what'?s |where'?s |when'?s "
    r"|(?:what|where|when|who|which|why|how) (?:do|does|did|is|are|should|can|many|much|long) )"
)
_BEFORE_A_YEAR = re.compile(r"\b(?:in|since|of|from|until|by|born|year|en|de|em|nel|seit|im|в) $")
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-3])\.([0-5]\d)")
_TITLES = frozenset({"mr", "mrs", "ms", "dr", "prof", "st", "no", "vs", "sr", "sra", "e", "g", "i"})
_CALENDAR = {
    "月": "month",
    "월": "month",
    "日": "day",
    "号": "day",
    "號": "day",
    "일": "day",
    "年": "year",
    "년": "year",
}
_CLOCK = r"\s?[点點時시](?![間间간])\s?(?:(半|반)|(\d\d?)[分분]?)?"


class Clause(Struct, gc=False):
    start: int
    end: int
    sentence: int
    asks: bool = False


class Tokenized(Struct):
    folded: str
    tokens: list[Token]
    clauses: list[Clause]
    small_words: list[tuple[int, str]]
    """The stop words, with their positions."""


def tokenize(text: str, lexicon: Lexicon) -> Tokenized:
    return _Scanner(text[:LONGEST], lexicon).scan()


class _Scanner:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text.encode("utf-8", "replace").decode())
        self.original = text
        self.text = numbers.in_digits(text, lexicon)
        self.folded = fold(self.text)
        self.unjoined = "_" not in self.folded and "-" not in self.folded
        self.lexicon = lexicon
        self.tokens: list[Token] = []
        self.clauses = [Clause(0, len(self.folded), 0)]
        self.small_words: list[tuple[int, str]] = []
        self.opening = True
        self.part = 0
        self.resume = 0

    def scan(self) -> Tokenized:
        pattern = _ASCII if self.folded.isascii() else re.compile(_ANY, re.VERBOSE)
        simple, text = self.lexicon.simple_words, self.text
        for found in pattern.finditer(self.folded):
            start, end = found.span()
            if start < self.resume:
                continue
            if (kind := found.lastgroup) != "word":
                getattr(self, "_number" if kind == "ending" else f"_{kind}")(found)
            elif (known := simple.get(text[start:end])) is None or (known[1] and not self.unjoined):
                self._word(found)
            elif known[1]:
                self._add(Token(known[1], known[0], start, _WORD, known[2]))
            else:
                self.small_words.append((start, known[0]))
                self.opening = False
        self._ask_without_a_mark()
        self._settle_numbers()
        return Tokenized(self.folded, self.tokens, self.clauses, self.small_words)

    def _add(self, token: Token) -> Token:
        token.clause, token.sentence, token.part = len(self.clauses) - 1, self.clauses[-1].sentence, self.part
        token.place = len(self.tokens)
        self.tokens.append(token)
        self.opening = False
        return token

    def _surface(self, found: re.Match[str]) -> str:
        return self.text[found.start() : found.end()]

    def _new_clause(self, position: int, *, sentence: bool = False) -> None:
        last = self.clauses[-1]
        last.end = position
        self.clauses.append(Clause(position, len(self.folded), last.sentence + sentence))
        self.part += 1

    def _end(self, found: re.Match[str]) -> None:
        if found[0] == ".":
            before = self.folded[max(0, found.start() - 6) : found.start()].rpartition(" ")[2]
            glued = self.folded[found.end() : found.end() + 1].isalnum() and self.folded[found.end()].isascii()
            ordinal = self.lexicon.code == "de" and before.isdigit() and len(before) < 3
            if glued or ordinal or (before in _TITLES and before != "no"):
                return
        if "?" in found[0]:
            for clause in reversed(self.clauses):
                if clause.sentence != self.clauses[-1].sentence:
                    break
                clause.asks = True
                # In "my brother has diabetes, what can I cook?" only the last clause asks.
                if self.folded[clause.start :].lstrip().startswith(_QUESTION_OPENERS) and self._plain_before(clause):
                    break
        self._new_clause(found.end(), sentence=True)
        self.opening = found[0] != ";"

    def _ask_without_a_mark(self) -> None:
        """People leave the question mark off the last sentence that they type."""
        for clause in self.clauses[-3:]:
            if clause.sentence == self.clauses[-1].sentence and _UNMARKED_QUESTION.match(self.folded, clause.start):
                clause.asks = True

    def _plain_before(self, clause: Clause) -> bool:
        first = next(other for other in self.clauses if other.sentence == clause.sentence)
        return first is clause or not self.folded[first.start :].lstrip().startswith(
            (*_QUESTION_OPENERS, "if ", "suppose ")
        )

    def _pause(self, found: re.Match[str]) -> None:
        self._new_clause(found.end())
        self.opening = self.opening or found[0] == ":"

    def _word(self, found: re.Match[str]) -> None:
        lexicon, start, word = self.lexicon, found.start(), found[0]
        if "'" in word:
            head, _, tail = word.partition("'")
            if len(head) <= 2 and lexicon.code in ("fr", "it"):
                self.small_words.append((start, head))
                word, start = tail, start + len(head) + 1
            elif tail == "t":
                word = "not"
            elif len(tail) <= 2 or lexicon.code == "tr":
                word = head
        # An audit keeps the tokens of every text, so equal words share one string.
        surface = intern(self.text[start : start + len(word)])
        word = intern(word if word.isascii() else lexicon.without_particle(word) or word)
        capital = surface[:1].isupper()
        by_itself = (
            word == found[0]
            and word != "longer"
            and word not in lexicon.months
            and (word[1:] or word == "i" or not capital)
        )
        if word in lexicon.months and (word not in ("may", "march", "mar") or self._dated(found, capital)):
            self._add(numbers.month_token(lexicon.months[word], surface, start))
        elif word in lexicon.weekdays:
            self._add(Token(f"@weekday{lexicon.weekdays[word]}", surface, start, Kind.WEEKDAY))
        elif word in lexicon.numbers and word != "grand":
            self._add(Token(f"#{lexicon.numbers[word]}", surface, start, light=word in ("couple", "pair")))
        elif len(word) == 1 and capital and not self.opening and word != "i" and lexicon.code == "en":
            self._add(Token(word, surface, start, Kind.CODE))
        elif word == "longer" and self.folded[max(0, start - 4) : start].endswith(("no ", "any ")):
            self.small_words.append((start, word))
        elif word in lexicon.stop and not (word in ("us", "it", "who") and surface.isupper()):
            if word in lexicon.breaks:
                self._new_clause(start)
            self.part += word in lexicon.joins
            self.small_words.append((start, word))
            self.opening = False
            if by_itself and word not in lexicon.breaks and word not in lexicon.joins:
                lexicon.simple_words[surface] = (word, None, False)
        elif surface is word and self.unjoined:
            # Most words are in lower case and stand alone, so nothing below could make them a name.
            term = lexicon.term(word)
            self._add(Token(term, surface, start, light=term in lexicon.light))
            if by_itself:
                lexicon.simple_words[surface] = (word, term, term in lexicon.light)
        else:
            term = lexicon.term(word[:-1] if len(word) > 2 and surface[:-1].isupper() and surface[-1] == "s" else word)
            # German capitalises every noun, and only a name goes without an article after these words.
            bare = self.folded[max(0, start - 8) : start].endswith(_BEFORE_A_GERMAN_NAME)
            unsure = self.opening or (lexicon.language.capital_nouns and not bare)
            named = (capital and not unsure) or (len(surface) > 1 and not surface[1:].islower() and surface.isascii())
            end = start + len(surface)
            # The words of an identifier such as `user_id` are a name.
            named = named or (self.folded[end : end + 1] == "_" and self.folded[end + 1 : end + 2].isalnum())
            named = named or (self.folded[start - 1 : start] == "_" and self.folded[start - 2 : start - 1].isalnum())
            light = term in lexicon.light and not named and "-" not in self.folded[max(0, start - 1) : end + 1]
            token = self._add(
                Token(term, surface, start, Kind.NAME if named else Kind.WORD, light, capital and not named)
            )
            token.leads = token.capital and bool(_AFTER_A_SUBJECT.match(self.folded, end))

    def _dated(self, found: re.Match[str], capital: bool) -> bool:
        """Whether a word that may be a verb is the month."""
        around = self.folded[max(0, found.start() - 8) : found.end() + 3]
        return (capital and not self.opening) or any(character.isdigit() for character in around)

    def _han(self, found: re.Match[str]) -> None:
        word, lexicon = found[0], self.lexicon
        if word in lexicon.weekdays:
            self._add(Token(f"@weekday{lexicon.weekdays[word]}", word, found.start(), Kind.WEEKDAY))
        elif word in lexicon.stop:
            self.small_words.append((found.start(), word))
        else:
            self._add(Token(word, word, found.start(), light=word in lexicon.light))

    def _katakana(self, found: re.Match[str]) -> None:
        if found[0] not in self.lexicon.stop:
            self._add(Token(found[0].rstrip("ー"), found[0], found.start()))

    def _unspaced(self, found: re.Match[str]) -> None:
        for offset in range(max(1, len(found[0]) - 2)):
            piece = found[0][offset : offset + 3]
            self._add(Token(piece, piece, found.start() + offset))

    def _address(self, found: re.Match[str]) -> None:
        self._add(Token(found[0], self._surface(found), found.start(), Kind.CODE, role="address"))

    def _code(self, found: re.Match[str]) -> None:
        digits = re.sub(r"^[a-z]+-?", "", found[0])
        forms = (f"#{digits}",) if digits.isdigit() else ()
        self._add(Token(found[0].replace("-", ""), self._surface(found), found.start(), Kind.CODE, forms=forms))

    def _iso(self, found: re.Match[str]) -> None:
        year, month, day = map(int, found["iso"].split("-"))
        self._add(Token(f"#{year}", found[0], found.start(), Kind.NUMBER, role="year"))
        self._add(numbers.month_token(month, found[0], found.start()))
        self._add(Token(f"#{day}", found[0], found.start(), Kind.NUMBER, role="day"))

    def _date(self, found: re.Match[str]) -> None:
        day, month, year = map(int, re.split("[/.]", found[0]))
        day, month = (month, day) if month > 12 else (day, month)
        # Nothing says whether the day or the month comes first, so each answers to both.
        either = day <= 12 and "/" in found[0]
        self._add(Token(f"#{day}", found[0], found.start(), Kind.NUMBER, role="day")).forms = (f"#{month}",) * either
        self._add(numbers.month_token(month, found[0], found.start())).forms = (f"@month{day}",) * either
        self._add(Token(f"#{year}", found[0], found.start(), Kind.NUMBER, role="year"))

    def _clock(self, found: re.Match[str]) -> None:
        hour, minute = int(found["hour"]), int(found["minute"] or 0)
        self._add(numbers.clock_token(hour, minute, found["half"], self._surface(found), found.start()))

    def _number(self, found: re.Match[str]) -> None:
        start, ending = found.start(), found["ending"] or ""
        number = numbers.read_number(found["number"], self.lexicon)
        if number is None:
            self._add(Token(found[0], self._surface(found), start, Kind.CODE))
            return
        if not ending and self._cjk_date(found, number):
            return
        currency = self.folded[start - 1 : start] if self.folded[start - 1 : start] in tuple("$£€¥₽₹") else ""
        end = found.end()
        written = self.text[end - len(ending) : end] or self.text[end : end + 1].strip("kKMB")
        if scale := numbers.scale_of(written, money=bool(currency)):
            number, end, ending = number * scale, end + (not ending), ""
        elif power := re.match(r" (1000+|grand)\b", self.folded[end : end + 16]):
            number, end = number * float(power[1].replace("grand", "1000")), end + power.end()
        token = self._add(Token(numbers.number_term(number), self.text[start:end], start, Kind.NUMBER))
        self.resume = end
        if not currency and (clock := _DOTTED_CLOCK.fullmatch(found[0])):
            time = numbers.clock_token(int(clock[1]), int(clock[2]), None, found[0], start)
            token.forms = (time.term, *(form for form in time.forms if form[0] == "@"))
        if numbers.is_ordinal_ending(ending):
            token.role = "ordinal"
        # "The 80s" is no number of seconds.
        elif ending and (ending != "s" or number % 10) and not self._unit(token, number, ending):
            token.term, token.kind, token.forms = found[0], Kind.CODE, (token.term,)
        elif not ending and not (currency and numbers.measure(token, number, currency)):
            self._unit_after(token, number, end)

    def _unit(self, token: Token, number: float, name: str) -> bool:
        if not numbers.measure(token, number, self.lexicon.units.get(name, name)):
            return False
        if name == "m":
            token.forms = (numbers.number_term(number * 1e6),)
        if token.unit == "h" and number <= 24 and number.is_integer():
            token.forms = (f"@{int(number)}:00", f"@{(int(number) + 12) % 24}:00")
        return True

    def _unit_after(self, token: Token, number: float, end: int) -> None:
        following = _NEXT_WORD.match(self.folded, end)
        name = following[1] if following else ""
        if name > "\u3000":
            name = next((name[:size] for size in (4, 3, 2, 1) if name[:size] in self.lexicon.units), name)
        if following and name not in self.lexicon.stop - {"m", "s", "ms"} and self._unit(token, number, name):
            self.resume = following.start(1) + len(name) + (self.folded[following.end() :][:1] == "c" and name == "°")
            token.surface = self.text[token.start : self.resume]
        elif 1900 <= number <= 2100 and token.surface.isdigit():
            dated = any(other.kind is Kind.MONTH for other in self.tokens[-3:])
            token.role = (
                "year" if dated or _BEFORE_A_YEAR.search(self.folded[max(0, token.start - 8) : token.start]) else None
            )

    def _cjk_date(self, found: re.Match[str], number: float) -> bool:
        start, end = found.span()
        if self.folded[end : end + 1] < "\u3000" or not number.is_integer():
            return False
        role = _CALENDAR.get(self.folded[end])
        if (clock := re.compile(_CLOCK).match(self.folded, end)) and number <= 24:
            minute = 30 if clock[1] else int(clock[2] or 0)
            self._add(numbers.clock_token(int(number), minute, None, self.text[start : clock.end()], start))
            self.resume = clock.end()
            return True
        if role == "month":
            self._add(numbers.month_token(int(number), self.text[start : end + 1], start))
        elif (role == "day" and number <= 31) or (role == "year" and number > 1000):
            self._add(Token(numbers.number_term(number), self.text[start : end + 1], start, Kind.NUMBER, role=role))
        else:
            return False
        self.resume = end + 1
        return True

    def _settle_numbers(self) -> None:
        """Let each bare number's neighbours say what it is."""
        tokens = self.tokens
        for place, token in enumerate(tokens):
            if token.kind is not Kind.NUMBER or token.role not in (None, "ordinal"):
                continue
            near = [other for other in tokens[max(0, place - 1) : place + 2] if other.clause == token.clause]
            following = near[-1] if near[-1] is not token else None
            gap = self.folded[token.start + len(token.surface) : following.start] if following else "."
            spelled = token.surface not in self.original
            if any(other.kind is Kind.MONTH and abs(other.start - token.start) < 14 for other in near):
                token.role = "day"
            elif token.term == "#1" and not token.role and (spelled or self.lexicon.code in ("zh", "ja")):
                token.kind, token.light = Kind.WORD, True
            elif token.role == "ordinal" and spelled and token.term in ("#1", "#2", "#3") and gap in (" ", "-"):
                token.kind = Kind.WORD
            elif following and following.kind is Kind.WORD and not following.light and gap in ("", " ", "-"):
                token.noun = following.term
                token.plural = self.lexicon.code == "en" and following.surface.endswith("s")
            if token.role == "ordinal":
                token.role = None
