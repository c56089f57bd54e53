"""Which message stands behind a memory whose text has changed, and what is never held against one."""

import pytest

from support.stores import (
    answer,
    asked,
    audit,
    coverage,
    day,
    entity,
    job,
    leeds,
    memory,
    message,
    recall,
    verdict,
    york,
)


def cause(trace):
    return trace["verdict"]["cause"]


def test_row_updated_in_place_is_judged_by_the_message_before_the_update(trace):
    row = memory("m1", "Ada lives in York.", 2, "s1", updated_at=day(5, "09:00:05"))
    assert cause(trace("m1", leeds()[0], message("s2", "I moved to York.", 5), row)) == "verified"
    assert cause(trace("m1", leeds()[0], row, expected="She lives in Hull")) == "distorted"


def test_acknowledgement_is_no_source_of_a_later_text(trace):
    records = [
        message("s1", "I am on the Basic plan.", 2, thread="t"),
        message("s2", "OK", day(2, "09:00:02"), thread="t", role="assistant"),
        job("j1", 2, inputs=["s1"], outputs=["m1"], status="settled"),
        memory("m1", "Is on the Pro plan", 2),
        audit("h1", "add", "m1", 2, after="Is on the Basic plan"),
        audit("h2", "update", "m1", day(2, "09:00:30"), before="Is on the Basic plan", after="Is on the Pro plan"),
    ]
    assert cause(trace("m1", records)) == "blind_spot"


def test_memory_known_only_from_its_history_is_not_accused_when_rows_are_hidden(trace):
    records = leeds(), audit("h1", "add", "m9", 4, after="Avoid deploys before holidays.")
    assert cause(trace("m9", records, coverage("memory", complete=False))) == "blind_spot"


def test_strangers_memory_is_faulted_for_its_scope_alone(trace):
    result = trace("a1", leeds("bo"), recall("m1", scope={}), answer(), expected="Ada lives in York")
    assert [each["cause"] for each in result["findings"]] == ["foreign_scope"]


def test_hits_that_name_nothing_known_decide_nothing(trace):
    assert cause(trace("a1", leeds(), asked("17", says="No idea."), expected="Ada lives in Leeds")) == "blind_spot"


def test_memory_is_not_intact_before_it_was_written(trace):
    assert cause(trace("m1", leeds(), at=day(1))) == "blind_spot"


def test_store_that_is_ahead_of_this_clock_is_still_judged(trace):
    records = [
        memory(key, text, f"2999-01-0{key[1]}") for key, text in (("m1", "Lives in Leeds"), ("m2", "Lives in York"))
    ]
    assert cause(trace("You live in Leeds.", records, expected="She lives in York")) == "both_live"


def test_rivals_that_hang_on_their_own_values_are_still_rivals(trace):
    places = entity("e1", "Leeds"), entity("e2", "York")
    assert cause(trace("m1", places, leeds(entities=["e1"]), york(entities=["e2"]))) == "both_live"


def test_one_pointer_to_a_memory_does_not_show_that_the_missing_ones_are_to_memories(trace):
    cite_messages = [memory(f"m{number}", f"Rule {number} holds.", 3, f"gone-{number}") for number in (3, 4, 5)]
    records = memory("m1", "Ada plays the cello.", 1), memory("m2", "Ada is a cellist.", 2, "m1"), cite_messages
    assert cause(trace("m3", records, coverage("message", complete=False))) == "blind_spot"


def test_memories_of_unknown_owners_are_rivals_only_on_the_users_word(trace):
    rows = [
        audit(f"h{number}", "add", f"m{number}", number, after=text, scope=None)
        for number, text in ((1, "Lives in Leeds"), (2, "Lives in York"))
    ]
    assert cause(trace("m1", rows)) == "blind_spot"
    verdict = trace("You live in Leeds.", rows, expected="She lives in York")["verdict"]
    assert verdict["cause"] == "both_live"
    assert "unknown" in verdict["summary"]


@pytest.mark.parametrize(("rent", "found"), [(900, ("verified", None)), (950, ("distorted", "c5"))])
def test_a_change_far_down_a_chain_of_copies_is_found(trace, rent, found):
    chain = [memory(f"c{n}", f"The rent is {rent if n >= 5 else 900} euros.", 2, f"c{n - 1}") for n in range(1, 61)]
    assert verdict(trace("c60", message("c0", "The rent is 900 euros.", 1), chain)) == found
