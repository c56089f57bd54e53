"""Correcting a text that may hold several facts. Where the wrong one cannot be told from the rest, it gives None."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from heapq import nlargest
from itertools import groupby, pairwise

from whymem._judge.questions import Mistake
from whymem._judge.words.lexicon import fold
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import rough_scores, sentence_spans
from whymem._judge.words.text import phrases
from whymem._judge.words.tokens import Kind, Token, comparable

Span = tuple[int, int]
_PAUSE = re.compile(r"[,;](?=\s)|[，、]|\s[-–—](?=\s)")
_ENDINGS = ".!?。！？"
_MOST_OF_IT = 0.5
_MOST_UNEXPLAINED = 3
_MOST_SENTENCES = 300


def statement(matcher: Matcher, text: str, fact: str) -> str:
    """The sentences of a text that say a fact, without those that say other things."""
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if len(sentences) > _MOST_SENTENCES:
        scores = rough_scores(matcher, sentences, fact)
        likeliest = nlargest(_MOST_SENTENCES, range(len(sentences)), key=scores.__getitem__)
        sentences = [sentences[index] for index in sorted(likeliest)]
    lacking, chosen = matcher.content(matcher.text(fact)), set()
    while lacking and sentences:
        best = max(sentences, key=lambda part: sum(map(matcher.weight, _held(matcher, lacking, part))))
        if not (held := _held(matcher, lacking, best)):
            break
        chosen.add(best)
        lacking = [token for token in lacking if token not in held and token.is_key]
    return " ".join(sentence for sentence in sentences if sentence in chosen) or text


def corrected(matcher: Matcher, text: str, mistake: Mistake) -> str | None:
    """The wrong sentence, with the right values in the place of the wrong ones."""
    span = _wrong_span(matcher, text, sentence_spans(text), mistake)
    return _with_right_values(matcher, text[span[0] : span[1]], mistake) if span else None


def without(matcher: Matcher, text: str, mistake: Mistake, replacement: str | None) -> str | None:
    """The text without the wrong fact, and with the replacement. Empty if nothing is left."""
    spans = sentence_spans(text)
    if (span := _wrong_span(matcher, text, spans, mistake)) is None:
        return None
    head, sentence, tail = text[: span[0]], text[span[0] : span[1]], text[span[1] :]
    parts = _parts(matcher, sentence)
    alone = len(spans) == len(parts) == 1
    rest = _rest(matcher, sentence, parts, mistake)
    if (replacement or not alone or rest is None) and (mended := _with_right_values(matcher, sentence, mistake)):
        return head + mended + tail
    if rest is None:
        return None
    if alone:
        return replacement or ""
    if new := " ".join(_closed(part) for part in (rest, replacement) if part):
        return head + new + tail
    # A line of a list goes whole, with its bullet.
    line = head.rfind("\n") + 1
    if tail[:1] in ("\n", "") and not any(map(str.isalpha, head[line:])):
        return (head[:line] + tail[1:]).rstrip()
    return head + tail.lstrip(" ") if tail.strip() and tail[0] != "\n" else head.rstrip(" ") + tail


def correction(matcher: Matcher, source: str, mistake: Mistake) -> Callable[[str], str | None] | None:
    """What corrects the values that another text took from the source. It gives None for a text that lacks them."""
    span = _wrong_span(matcher, source, sentence_spans(source), mistake)
    changes = _changes(matcher, source[span[0] : span[1]], mistake) if span else None
    return partial(_replaced, changes=changes) if changes else None


def says_all_of(matcher: Matcher, text: str, other: str) -> bool:
    ours, theirs = matcher.text(text), matcher.text(other)
    return bool(ours.negations) == bool(theirs.negations) and all(map(ours.whole.has, theirs.whole.content))


def _closed(sentence: str) -> str:
    return sentence if sentence[-1] in _ENDINGS else sentence + ("。" if "\u3040" <= sentence[-1] <= "\u9fff" else ".")


def _held(matcher: Matcher, tokens: Sequence[Token], text: str) -> list[Token]:
    return list(filter(matcher.text(text).whole.has, tokens))


def _parts(matcher: Matcher, sentence: str) -> list[Span]:
    """Each part after the first begins with the comma or the word that joins it on."""
    folded = fold(sentence)
    cues = (start for name in ("joins", "breaks") for start, _ in phrases(matcher.lexicon, name).spans(folded))
    starts = [0]
    for start in sorted({*cues, *(found.start() for found in _PAUSE.finditer(sentence))}):
        before, after = (
            matcher.content(matcher.text(side)) for side in (sentence[starts[-1] : start], sentence[start:])
        )
        if not all(map(_is_date, before)) and not all(map(_is_date, after)):
            starts.append(start)
    return list(pairwise([*starts, len(sentence)]))


def _is_date(token: Token) -> bool:
    return token.kind is Kind.MONTH or token.role in ("day", "year")


def _wrong_span(matcher: Matcher, text: str, spans: list[Span], mistake: Mistake) -> Span | None:
    """The one span that states the wrong fact."""
    if len(spans) < 2:
        return next(iter(spans), None)
    right = matcher.text(mistake.right or "").whole

    def score(span: Span) -> tuple[bool, int, int, int]:
        own = matcher.content(matcher.text(text[span[0] : span[1]]))
        claimed = _held(matcher, own, mistake.claim)
        contested = sum(
            any(comparable(token, value) for value in right.values) and not right.has(token)
            if token.is_value
            else not token.is_key and right.has(token)
            for token in own
        )
        disputed = _held(matcher, own, " ".join(mistake.words))
        # An answer that repeats several of the facts does not show which of them is wrong.
        faint = 0 if len(claimed) > _MOST_OF_IT * len(own) else len(claimed) - len(own)
        return bool(claimed or disputed), len(disputed), contested, faint

    (best, span), (second, _), *_ = sorted(((score(span), span) for span in spans), reverse=True)
    return span if best[0] and best > second else None


def _rest(matcher: Matcher, sentence: str, parts: list[Span], mistake: Mistake) -> str | None:
    """What a sentence says besides the wrong fact."""
    known = f"{mistake.claim}\n{mistake.right or ''}\n{' '.join(mistake.words)}"
    if (span := _wrong_span(matcher, sentence, parts, mistake)) is None:
        return None
    wrong = matcher.content(matcher.text(sentence[span[0] : span[1]]))
    values = [token for token in wrong if token.is_value and token.kind is not Kind.CODE and not _is_date(token)]
    if len(values) > 1 and len(_held(matcher, values, known)) < len(values):
        return None
    # So many words that neither side of the dispute has are likely to be a fact of their own.
    plain = [token for token in wrong if not token.is_key and not token.capital]
    if len(plain) - len(_held(matcher, plain, known)) > _MOST_UNEXPLAINED:
        return None
    if len(parts) == 1:
        return ""
    # A name that the answer gave, and that the right fact has another for, may be just as wrong.
    kept = matcher.content(matcher.text(f"{sentence[: span[0]]} {sentence[span[1] :]}"))
    right = matcher.content(matcher.text(mistake.right or ""))
    claimed = [
        token for token in _held(matcher, kept, mistake.claim) if not _held(matcher, [token], mistake.right or "")
    ]
    if _names(matcher, claimed) and _names(
        matcher, [token for token in right if not _held(matcher, [token], sentence)]
    ):
        return None
    if span[0]:
        return (
            sentence[: span[0]].rstrip(" ,;") + " " * (sentence[span[1] :][:1].isalpha()) + sentence[span[1] :]
        ).strip()
    # The other parts lean on the first, so it can go only with them: if they explain it, or the right fact has them.
    tail = sentence[span[1] :].lstrip(" ,")
    explains = any(start == 0 for start, _ in phrases(matcher.lexicon, "background").spans(fold(tail)))
    others = matcher.content(matcher.text(tail))
    return "" if (explains and len(parts) == 2) or _held(matcher, others, mistake.right or "") == others else None


def _with_right_values(matcher: Matcher, sentence: str, mistake: Mistake) -> str | None:
    changes = _changes(matcher, sentence, mistake)
    return _replaced(sentence, changes) if changes else None


def _replaced(text: str, changes: dict[str, str]) -> str | None:
    """Only if each old value stands in the text once."""
    pattern = re.compile(rf"(?<![0-9A-Za-z])(?<!\d[.,:])(?:{'|'.join(map(re.escape, changes))})(?![0-9A-Za-z]|[.,:]\d)")
    if sorted(pattern.findall(text)) != sorted(changes):
        return None
    return pattern.sub(lambda found: changes[found[0]], text)


def _changes(matcher: Matcher, sentence: str, mistake: Mistake) -> dict[str, str] | None:
    """The right value or name for each wrong one, if each of the right fact's has one place to go."""
    ours, theirs = matcher.text(sentence), matcher.text(mistake.right or "")
    if ours.negations or theirs.negations:
        return None
    disputed, claimed = (matcher.text(text).whole for text in (" ".join(mistake.words), mistake.claim))
    new = [token for token in matcher.content(theirs) if not ours.whole.has(token)]
    old = [token for token in ours.tokens if disputed.has(token) or not theirs.whole.has(token)]
    changes: dict[str, str] = {}
    for value in (token for token in new if token.is_value):
        places = [token for token in old if token.is_value and comparable(token, value) and claimed.has(token)]
        places = list(filter(disputed.has, places)) or places
        if len(places) != 1 or places[0].surface in changes:
            return None
        changes[places[0].surface] = value.surface
    if names := _names(matcher, new):
        old_names = [name for name in _names(matcher, old) if any(map(disputed.has, matcher.text(name).tokens))]
        if len(names) != 1 or len(old_names) != 1:
            return None
        changes[old_names[0]] = names[0]
    # A piece of an address or of a key is no value, and would not be recognised as a secret any more.
    if not changes or not all(
        re.search(rf"(?<![!-~])[(\"'$]?{re.escape(new)}[.,;:!?)\"'%]*(?![!-~])", theirs.source)
        for new in changes.values()
    ):
        return None
    keys = [token for token in new if token.is_key]
    return changes if _held(matcher, keys, _replaced(sentence, changes) or "") == keys else None


def _names(matcher: Matcher, tokens: list[Token]) -> list[str]:
    """Each run of names, such as a first name and a surname."""
    names = [token for token in tokens if not token.is_value and matcher.is_name(token)]
    runs = groupby(enumerate(names), key=lambda entry: entry[1].place - entry[0])
    return [" ".join(token.surface for _, token in run) for _, run in runs]
