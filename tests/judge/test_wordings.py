"""The words judge, through whole traces. Each line of the files in wordings/ is one small store.

A verdict with a question mark takes knowledge that words lack: they may say `needs_reading`, and nothing else.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import whymem


def lines(name):
    text = (Path(__file__).parent / "wordings" / f"{name}.txt").read_text(encoding="utf-8")
    rows = [line for line in text.splitlines() if not line.startswith("#")]
    return [pytest.param([cell.strip() for cell in row.split("|")], id=row[:70]) for row in rows]


def allowed(cause):
    causes = {"verified", "blind_spot"} if cause.startswith("unaccused") else {cause.rstrip("?")}
    return causes | {"needs_reading"} if cause.endswith("?") else causes


def at(days, seconds=0):
    return (datetime(2026, 3, 2, 12, 0, 7, tzinfo=UTC) + timedelta(days=days, seconds=seconds)).isoformat()


def told(number, said, stored=None, *, pointer=True, **fields):
    turns = said.split(" >> ")
    records = [
        {"kind": "message", "id": f"s{number}.{place}", "thread": f"t{number}", "text": text}
        | {"role": "user" if (len(turns) - place) % 2 else "assistant", "at": at(number * 9, place * 10)}
        for place, text in enumerate(turns)
    ]
    if stored:
        sources = [records[-1]["id"]] if pointer else None
        memory = {"kind": "memory", "id": f"m{number}", "text": stored, "at": at(number * 9, 60), "sources": sources}
        records.append(memory | fields)
    return records


@pytest.fixture
def judge(tmp_path):
    def judge(records, artifact, **options):
        store = tmp_path / "store.jsonl"
        store.write_text("".join(json.dumps({"scope": "ada"} | record) + "\n" for record in records))
        with whymem.open(store) as opened:
            return opened.trace(artifact, **options).verdict

    return judge


@pytest.mark.parametrize("pointer", [True, False], ids=["recorded", "inferred"])
@pytest.mark.parametrize("line", lines("sources"))
def test_memory_is_judged_against_its_source(judge, line, pointer):
    cause, said, stored = line
    verdict = judge(told(1, said, stored, pointer=pointer), "m1")
    assert verdict.cause in allowed(cause)


@pytest.mark.parametrize("line", lines("rivals"))
def test_two_memories_conflict_only_if_they_cannot_both_be_true(judge, line):
    cause, first, second = line
    assert judge(told(1, first, first) + told(2, second, second), "m1").cause in allowed(cause)


@pytest.mark.parametrize("line", lines("corrections"))
def test_later_message_counts_only_if_it_takes_the_memory_back(judge, line):
    cause, said, stored, later = line
    assert judge(told(1, said, stored) + told(2, later), "m1").cause in allowed(cause)


@pytest.mark.parametrize("line", lines("answers"))
def test_answer_is_judged_by_the_asked_detail(judge, line):
    cause, question, answer, expected, *memories = line
    records, hits = [], []
    for number, marked in enumerate(memories):
        text = marked.lstrip("-!")
        records += told(number, text, None if marked.startswith("!") else text)
        hits += [{"memory": f"m{number}"}] * (text == marked)
    records += [
        {"kind": "recall", "id": "r", "query": question, "hits": hits, "at": at(99)},
        {"kind": "answer", "id": "a1", "question": question, "text": answer, "recalls": ["r"], "at": at(99, 2)},
    ]
    assert judge(records, "a1", expected=expected or None).cause in allowed(cause)


@pytest.mark.parametrize(
    ("cause", "said", "stored"),
    [
        ("both_live", "olek quit. Femi picked it all up", "Femi has taken over the instruments."),
        ("needs_reading", "old guy is gone, we're on Tunewell from now", "Upkeep now goes through Tunewell."),
        ("verified", "Femi is our new cleaner. Also olek says hello", "Femi is the cleaner."),
    ],
)
def test_change_in_other_words_is_read_from_the_message_behind_the_later_memory(judge, cause, said, stored):
    old = told(1, "tuning is done by Olek", "The pianos are tuned by Olek.")
    assert judge(old + told(2, said, stored), "m1").cause == cause


@pytest.mark.parametrize(
    ("cause", "said", "reply", "stored"),
    [
        ("ungrounded", "the vase came cracked", "I'll send a £15 voucher.", "Ada is due a £15 voucher for the vase."),
        ("verified", "no red eyes ever", "I'll avoid overnight flights.", "Ada avoids overnight flights and red eyes."),
    ],
)
def test_what_only_the_agents_reply_promised_is_ungrounded_without_a_pointer(judge, cause, said, reply, stored):
    records = told(1, said, stored, pointer=False)
    records.append(
        {"kind": "message", "id": "reply", "thread": "t1", "role": "assistant", "text": reply, "at": at(9, 5)}
    )
    assert judge(records, "m1").cause == cause


@pytest.mark.parametrize(
    ("cause", "stored"),
    [
        ("needs_reading", "Ada prefers a garden pond to a patio, a lawn or a greenhouse."),
        ("distorted", "Ada will build a pond in the garden."),
    ],
)
def test_long_turn_that_is_only_guessed_to_be_the_source_accuses_if_it_has_most_of_the_memory(judge, cause, stored):
    said = "Thanks, the packing list helps a lot. The movers arrive early, and the piano goes last. "
    said += "I might build a pond in the garden. Please draft the note for the neighbours about parking."
    assert judge(told(1, said, stored, pointer=False), "m1").cause == cause


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("My plumber's phone number is 5550101.", "The landlady's phone number is 5550199."),
        ("我邻居的生日是3月4号。", "老板的生日是8月9号"),
        ("我舅舅的体重有70公斤。", "舅舅的电话是13900001111"),
    ],
)
def test_a_value_of_something_else_is_not_taken_for_the_source(judge, said, stored):
    assert judge(told(1, said, stored, pointer=False), "m1").cause != "distorted"


def test_a_later_memory_that_is_mostly_about_other_things_is_no_sure_rival(judge):
    later = (
        "Ada now wants her tax reminder to list the receipts, a road map, spare keys and the mileage log, in 6 days."
    )
    records = told(1, "Remind me in 2 days.", "Ada wants a tax reminder in 2 days.") + told(2, "Fine.", later)
    assert judge(records, "m1").cause == "needs_reading"


def test_message_whose_job_failed_is_read_though_it_shares_no_word(judge):
    records = told(1, "handover is weds 10:00", "The handover is on Wednesdays at 10:00.")
    records += told(2, "rota change, we swap mondays 9am from now on")
    records += [record for number in range(3, 20) for record in told(number, f"handover note {'x' * number}")]
    records.append({"kind": "job", "id": "j", "inputs": ["s2.0"], "status": "failed", "at": at(18, 30)})
    assert judge(records, "m1", at=at(300)).culprit == "j"


def test_memory_in_other_words_holds_the_fact_that_its_message_gave(judge):
    records = told(1, "no red eyes for me ever again", "Ada refuses overnight flights.")
    records += [
        {"kind": "recall", "id": "r", "hits": [], "at": at(99)},
        {"kind": "answer", "id": "a1", "text": "Take the 23:50.", "recalls": ["r"], "at": at(99, 2)},
    ]
    assert judge(records, "a1", expected="I don't do red eyes").class_ == "retrieval_miss"


@pytest.mark.parametrize("line", lines("habits"))
def test_heuristics_drift_only_if_they_pull_opposite_ways(judge, line):
    cause, old, new = line
    records = told(1, old, old, layer="heuristic", reinforced=20) + told(2, new, new, layer="heuristic", reinforced=4)
    assert judge(records, "m1").cause in allowed(cause)


@pytest.mark.parametrize("moment", ["0001-01-01", "9999-12-31T23:59:59"])
def test_time_at_the_end_of_the_calendar_is_only_a_time(judge, moment):
    records = told(1, "I live in Leeds.", "Ada lives in Leeds.", pointer=False, at=moment)
    assert judge(records, "You live in Hull.", expected="She lives in Leeds", at=moment).cause == "blind_spot"
