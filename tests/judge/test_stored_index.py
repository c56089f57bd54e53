"""An index that is read from tables answers as one that is made from the texts."""

import random

import pytest

from whymem._judge.lookup import Corpus, StoredTexts, corpus_tables
from whymem._judge.words import ranking, stored_index
from whymem._judge.words.tokenize import LONGEST
from whymem.adapter import Memory

WORDS = {
    "en": "Ada Ada's the and is meeting meetings meet unmeet room rooms bathroom Leeds leeds, went go seven 7 7pm "
    "19:00 2.4k 2400 March Monday plan planning planner (draft) ORD-17 a@b.org Zürich half\ud83d one\ntwo",
    "de": "Ada der die und ist nicht Haus Häuser Krankenhaus wohnt wohnen sieben 7 März Montag Straße Köln",
    "zh": "用户 住在 北京 北京市 喜欢 咖啡 绿茶 三点 星期一 的 了 Python",
}


def sentence(chance, words):
    chosen = chance.choices(words, [1 / (rank + 3) for rank in range(len(words))], k=chance.randint(1, 7))
    return " ".join(chosen) + chance.choice(("", ".", "?"))


@pytest.mark.parametrize("seed", range(6))
def test_every_answer_is_the_same(seed, monkeypatch):
    monkeypatch.setattr(ranking, "_FIRST_ROUND", 4)
    chance, words = random.Random(seed), WORDS[("en", "en", "en", "en", "de", "zh")[seed]].split(" ")
    chance.shuffle(words)
    kinds = [[sentence(chance, words[: len(words) - 3]) for _ in range(200)] for _ in range(2)]
    for texts in kinds:
        texts[chance.randrange(100)] = "filler " * (LONGEST // 7) + "invoice 4471 /api/981"
        texts += [sentence(chance, words) for _ in range(5)]
    size = chance.choice((100, 200, 205))
    tables = dict(corpus_tables(*(texts[:size] for texts in kinds)))
    stored = (StoredTexts([Memory(id="", text=text) for text in texts], size, tables.__getitem__) for texts in kinds)
    ours, whole = Corpus(*stored).lookup(), Corpus(*kinds).lookup()

    assert type(ours.matcher.memories) is stored_index.StoredIndex
    assert (ours.matcher.lexicon, ours.matcher.owners) == (whole.matcher.lexicon, whole.matcher.owners)
    for _ in range(60):
        text, step = sentence(chance, [*words, "4471", "981", "99", "absent"]), chance.choice((1, 2, 40))
        limit = chance.choice((1, 8, 300))

        def answers(lookup, text=text, step=step, limit=limit):
            index, tokens = lookup.matcher.messages, lookup.matcher.text(text).tokens
            return (
                lookup.like("memory", text, limit, lambda place: place % step == 0),
                lookup.like("memory", text, limit),
                lookup.on_subject("message", text, limit),
                [index.contains(part) for part in (text, text[:3], "api/9")],
                lookup.matcher.weighted(tokens),
                [(index.knows(token), index.has_lowercase(token), index.related(token.term)) for token in tokens],
            )

        assert answers(ours) == answers(whole)
