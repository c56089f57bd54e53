"""Where two texts differ, for any view that sets them side by side."""

import re
from collections.abc import Sequence
from itertools import product

_UNSPACED = "\u0e00-\u0eff\u3000-\u9fff"
LETTER = rf"[^\W{_UNSPACED}]"
_TOKEN = re.compile(rf"{LETTER}+|\S")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.DOTALL)
_MOST_SENTENCES = 40
_LONGEST_ALIGNED = 20_000
Spans = list[tuple[int, int]]


def differing_spans(first: str, second: str, *, ignore_case: bool = False) -> tuple[Spans, Spans]:
    """For each text, the runs of words that the other lacks."""
    from rapidfuzz.distance import Indel

    tokens = [list(_TOKEN.finditer(text)) for text in (first, second)]
    spans: tuple[Spans, Spans] = [], []
    for step in Indel.opcodes(
        *([token[0].casefold() if ignore_case else token[0] for token in side] for side in tokens)
    ):
        if step.tag != "equal":
            runs = tokens[0][step.src_start : step.src_end], tokens[1][step.dest_start : step.dest_end]
            for found, run in zip(spans, runs, strict=True):
                found += [(run[0].start(), run[-1].end())] if run else []
    return spans


def deciding_spans(first: str, second: str, words: Sequence[str] = ()) -> tuple[Spans, Spans]:
    """The differences within one sentence of each text: the pair that has the judge's words, else the most alike."""
    from rapidfuzz import fuzz
    from rapidfuzz.utils import default_process

    sides = [list(_SENTENCE.finditer(text))[:_MOST_SENTENCES] for text in (first, second)]

    def weight(pair: tuple[re.Match[str], re.Match[str]]) -> tuple[bool, float]:
        ours, theirs = (default_process(sentence[0]) for sentence in pair)
        judged = sum(default_process(word) in f"{ours} {theirs}" for word in words) / max(len(words), 1)
        return ours != theirs, fuzz.token_set_ratio(ours, theirs) / 100 + judged

    pair = max(product(sides[0], sides[1]), key=weight, default=None)
    if pair is None:
        return [], []
    ours, theirs = (
        [(sentence.start() + start, sentence.start() + end) for start, end in spans]
        for sentence, spans in zip(pair, differing_spans(pair[0][0], pair[1][0], ignore_case=True), strict=True)
    )
    return ours, theirs


def part_in_question(text: str, other: str, words: Sequence[str], length: int) -> str:
    """A text on one line. Of a long one, the part with the judge's words, or else the part most like the other text."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    present = [word for word in words if word and word in text]
    if present:
        word = min(present, key=text.count)
        middle = text.find(word) + min(len(word), length) // 2
    elif not other:
        middle = 0
    else:
        from rapidfuzz import fuzz

        match = fuzz.partial_ratio_alignment(other[:length].lower(), text[:_LONGEST_ALIGNED].lower())
        middle = (match.dest_start + match.dest_end) // 2 if match else 0
    start = max(0, min(middle - length // 2, len(text) - length))
    if start:
        start = text.find(" ", start, start + 20) + 1 or start
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end), end - 20)
    return f"{'… ' if start else ''}{text[start:end]}{' …' if end < len(text) else ''}"
