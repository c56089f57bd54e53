"""A correction counts against `intact` whatever the store omits, and accuses only with a known order and owner."""

import pytest

import whymem
from support.tui import write_store

CORRECTED = ("I live in Leeds.", "I moved to York.")
CAUGHT_UP = ("I live in York.", "I moved to Leeds.")
MEMORY_TIMES = ["at", "updated_at", None]
MESSAGE_TIMES = {
    "dated": lambda turn: {"at": f"2026-02-0{1 + 4 * turn}T09:00:00Z"},
    "numbered": lambda turn: {"seq": turn},
    "neither": lambda turn: {},
}


def cause(tmp_path, texts, stamp, written):
    talk = [
        {"kind": "message", "id": f"u{turn}", "role": "user", "thread": "t", "text": text} | stamp(turn)
        for turn, text in enumerate(texts)
    ]
    source = next(turn for turn, text in enumerate(texts) if "Leeds" in text)
    memory = {"kind": "memory", "id": "m1", "text": "Lives in Leeds.", "sources": [f"u{source}"]} | written(source)
    with whymem.open(write_store(tmp_path, [{"scope": "ada"} | record for record in (*talk, memory)])) as store:
        return store.trace("m1").verdict.cause


def just_after(field):
    return lambda turn: {field: f"2026-02-0{1 + 4 * turn}T09:00:05Z"} if field else {}


@pytest.mark.parametrize("field", MEMORY_TIMES)
@pytest.mark.parametrize(
    ("messages", "corrected", "caught_up"),
    [
        ("dated", "never_extracted", "verified"),
        ("numbered", "needs_reading", "verified"),
        ("neither", "needs_reading", "needs_reading"),
    ],
)
def test_a_correction_is_read_whichever_times_are_missing(tmp_path, field, messages, corrected, caught_up):
    causes = [cause(tmp_path, texts, MESSAGE_TIMES[messages], just_after(field)) for texts in (CORRECTED, CAUGHT_UP)]
    assert causes == [corrected, caught_up]


@pytest.mark.parametrize(("texts", "expected"), [(CORRECTED, "needs_reading"), (CAUGHT_UP, "verified")])
def test_a_correction_on_the_same_date_is_read(tmp_path, texts, expected):
    day = {"at": "2026-02-01"}
    assert cause(tmp_path, texts, lambda turn: day | {"seq": turn}, lambda turn: day) == expected


@pytest.mark.parametrize(("texts", "expected"), [(CORRECTED, "needs_reading"), (CAUGHT_UP, "verified")])
def test_a_correction_with_no_owner_is_read_and_accuses_nobody(tmp_path, texts, expected):
    def ownerless(turn):
        return MESSAGE_TIMES["dated"](turn) | {"scope": None}

    assert cause(tmp_path, texts, ownerless, just_after("at")) == expected
