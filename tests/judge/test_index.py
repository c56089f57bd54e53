"""The index finds in a long text what it finds in a short one."""

import random

import pytest

from whymem._judge.words.bag import akin
from whymem._judge.words.index import Index
from whymem._judge.words.lexicon import lexicon_for
from whymem._judge.words.tokenize import LONGEST, tokenize

ENGLISH = lexicon_for("en")


@pytest.mark.parametrize(
    "word",
    [
        *("4471", "007", "0", "2,400", "2.4k", "$3M", "420.50", "0.05", "-18", "12kg", "3rd", "7pm", "12am", "19:30"),
        *("ORD-4471", "v2.10.1", "2026-03-09T10:00:00Z", "09/03/2026", "ada7@example.com", "/api/invoices/981"),
        *('{"city":"Lisbon","zip":1100}', "Zürich-8001", "東京3丁目", "user_id=42", "555-0134", "b12-34", "0.5k"),
    ],
)
def test_a_word_at_the_end_of_a_long_text_is_found(word):
    padding = "nothing here 55 x66 " * (LONGEST // 10)
    index = Index([padding, f"{padding} {word}"], ENGLISH)
    terms = {term for token in tokenize(f"a {word}", ENGLISH).tokens for term in (token.term, *token.forms)}
    assert terms
    assert {term: index.places(term) for term in terms} == dict.fromkeys(terms, frozenset({1}))


@pytest.mark.parametrize("letters", ["unab", "東京大", "한국어"])
def test_two_forms_of_a_word_share_a_match_key(letters):
    chance, keys = random.Random(1), ENGLISH.match_keys
    words = ["".join(chance.choices(letters, k=chance.randint(1, 7))) for _ in range(150)]
    words += [start + word for word in words[:60] for start in (letters[:2], chance.choice(words))]
    kin = [(first, second) for first in words for second in words if first != second and akin(first, second)]
    assert len(kin) > 100
    assert [pair for pair in kin if set(keys[pair[0]]).isdisjoint(keys[pair[1]])] == []
