"""An answer is walked claim by claim, and intact is earned by all of them."""

import pytest

import whymem
from support.stores import answer, causes, coverage, day, job, memory, message, recall, verdict


def told(number, said, stored, at, **fields):
    return message(f"s{number}", said, at), memory(f"m{number}", stored, at, f"s{number}", **fields)


PLAN = told(1, "We pay for 12 seats.", "Harbour Foods pays for 12 seats.", 2)
CONTACT = told(2, "Email me, never ring.", "Ines prefers email.", 3)
SLA = (
    message("s3", "You get a 2-hour response SLA.", 4, role="assistant"),
    memory("m3", "Harbour Foods has a 2-hour response SLA.", 4, "s3"),
)
MORE_SEATS = told(4, "We now pay for 30 seats.", "Harbour Foods pays for 30 seats.", 6)
THREE_CLAIMS = "Thanks for writing, Ines! You pay for 12 seats. You have a 2-hour response SLA. We will use email."


def answered(text, *hits):
    return recall(*hits, query="What does our contract include?"), answer(text)


def claims(trace):
    return {claim["memory"]: claim["cause"] for claim in trace["claims"]}


def test_a_sound_best_hit_does_not_hide_a_faulty_claim(trace):
    found = trace("a1", PLAN, CONTACT, SLA, answered(THREE_CLAIMS, "m2", "m1", "m3"))
    assert verdict(found) == ("ungrounded", "m3")
    assert claims(found)["m1"] == "verified"
    assert found["claims"][0]["memory"] == "m3"


def test_two_faulty_claims_are_both_listed(trace):
    found = trace("a1", PLAN, SLA, MORE_SEATS, answered(THREE_CLAIMS, "m1", "m3"))
    assert (claims(found)["m1"], claims(found)["m3"]) == ("both_live", "ungrounded")


@pytest.mark.parametrize("greeting", ["Thanks for writing, Ines!", "Hi Ines!", "I'm sorry about the delay, Ines."])
def test_a_name_in_a_greeting_is_no_support(trace, greeting):
    found = trace("a1", CONTACT, answered(f"{greeting} Your contract ends on 9 June.", "m2"))
    assert "m2" not in claims(found)
    assert found["verdict"]["class"] != "intact"


def test_a_value_that_no_memory_holds_rules_out_intact(trace):
    records = PLAN, coverage("memory"), answered("You pay for 12 seats. Your contract ends on 9 June.", "m1")
    assert trace("a1", records)["verdict"]["class"] != "intact"


@pytest.mark.parametrize(
    ("pasted", "right"),
    [("You pay for 12 seats.", ("verified", None)), ("You have a 2-hour response SLA.", ("ungrounded", "m3"))],
)
def test_a_pasted_fragment_means_its_own_claims(trace, pasted, right):
    assert verdict(trace(pasted, PLAN, CONTACT, SLA, answered(THREE_CLAIMS, "m1", "m2", "m3"))) == right


def test_an_id_that_is_also_a_word_of_the_answer_is_no_fragment(trace):
    said = answer("You have a 2-hour response SLA.", id="a")
    assert verdict(trace("a", SLA, recall("m3"), said)) == ("ungrounded", "m3")


def test_each_right_fact_is_followed(trace):
    records = PLAN, SLA, MORE_SEATS, answered(THREE_CLAIMS, "m1", "m3")
    found = trace("a1", records, expected=["They pay for 30 seats", "They have no 2-hour SLA"])
    assert {"both_live", "ungrounded"} <= set(causes(found))


def test_the_memory_that_a_right_fact_denies_does_not_hold_it(trace):
    found = trace("a1", SLA, answered("You have a 2-hour response SLA.", "m3"), expected="They have no 2-hour SLA")
    assert verdict(found) == ("ungrounded", "m3")


def test_later_records_on_the_subject_are_listed_with_their_reading(trace):
    again = message("s5", "We pay for 12 seats.", 4)
    related = {(row["record"], row["to"]): row["reading"] for row in trace("m1", PLAN, again, MORE_SEATS)["related"]}
    assert related["m4", "m1"] == "contradicts"
    assert related["s5", "m1"] == "agrees"


def test_a_one_off_stored_as_a_standing_rule_is_distorted(trace):
    once = told(1, "Skip the changelog, just this once.", "Always skip the changelog.", 2)
    assert verdict(trace("m1", once)) == ("distorted", "m1")


def test_a_memory_whose_only_source_is_retired_does_not_pass(trace):
    parent = told(1, "We pay for 12 seats.", "Harbour Foods pays for 12 seats.", 2, live=False)
    child = memory("m2", "Harbour Foods pays for 12 seats.", 3, "m1")
    assert trace("m2", parent, child)["verdict"]["class"] != "intact"


def test_a_memory_whose_correction_failed_to_land_does_not_pass(trace):
    failed = MORE_SEATS[0], job("j1", 6, inputs=["s4"], status="failed")
    assert verdict(trace("m1", PLAN, failed)) == ("never_settled", "j1")


def test_a_plan_that_the_user_asked_for_is_not_ungrounded(trace):
    steps = " ".join(
        f"Step {number}: tidy shelf {number}, label its boxes and note what is missing." for number in range(1, 9)
    )
    plan = message("s2", f"Understood, the stocktake is paused until spring. {steps}", 2, role="assistant", thread="t")
    asked = message("s1", "Pause the stocktake, and draft me a plan for later.", day(2, "08:59:00"), thread="t")
    stored = memory("m1", "The stocktake is paused until spring.", 2, "s2")
    assert verdict(trace("m1", asked, plan, stored)) == ("verified", None)


def test_words_do_not_call_a_fact_unstored_among_memories_that_they_cannot_read(trace):
    stored = [memory("m1", "The user's aunt is a pilot.", 2), memory("m2", "The user is fond of the sea.", 2)]
    records = message("s1", "我的姑姑是飞行员。", 2), stored, recall("m2", query="姑姑做什么工作？"), answer("不知道。")
    found = trace("a1", records, expected="飞行员")
    assert (found["verdict"]["class"], found["close_call"]) == ("retrieval_miss", True)


def test_a_later_message_on_the_subject_that_was_never_stored_rules_out_intact(trace):
    failed = (
        message("s4", "Half of those seats went to the Leeds lot.", 6),
        job("j1", 6, inputs=["s4"], status="failed"),
    )
    assert trace("m1", PLAN, failed)["verdict"]["class"] != "intact"
    assert trace("m1", PLAN, failed[0])["verdict"]["class"] == "intact"


def test_a_mistyped_id_is_taken_for_no_fact_and_no_answer(trace):
    records = PLAN, MORE_SEATS, answered("You pay for 12 seats.", "m1")
    with pytest.raises(whymem.RequestError, match="no record has the id m9"):
        trace("a1", records, expected="m9")
    assert verdict(trace("T-4821", records, expected="They pay for 30 seats")) == ("not_found", None)


@pytest.mark.parametrize(("yes", "cause"), [(True, "ignored_evidence"), (False, "verified")])
def test_a_person_settles_whether_a_claim_goes_against_a_memory(store, yes, cause):
    rule = told(2, "Rebook late pupils.", "Late pupils must be rebooked rather than squeezed in.", 3)
    length = told(1, "Lessons last 45 minutes.", "Lessons last 45 minutes.", 2)
    asked = recall("m1", "m2", query="The pupil is late, what now?")
    with whymem.open(store(length, rule, asked, answer("Squeeze them in anyway. Lessons last 45 minutes."))) as opened:
        doubted = opened.trace("a1")
        assert doubted.verdict.cause == "needs_reading"
        assert opened.decide(doubted, yes=yes).verdict.cause == cause


@pytest.mark.parametrize(("yes", "cause"), [(True, "ignored_evidence"), (False, "verified")])
def test_a_person_settles_whether_a_rule_that_the_answer_shows_no_trace_of_was_obeyed(store, yes, cause):
    rule = told(1, "Only organic inputs may be used.", "Only organic inputs may be used.", 2)
    shed = told(2, "Leave deliveries in the shed.", "Deliveries are left in the shed.", 3)
    said = answer("I'd spread ammonium nitrate between the rows. Deliveries are left in the shed.")
    with whymem.open(store(rule, shed, recall("m1", "m2", query="What for the leeks?"), said)) as opened:
        doubted = opened.trace("a1")
        assert (doubted.verdict.cause, doubted.verdict.records[0]) == ("needs_reading", "m1")
        assert opened.decide(doubted, yes=yes).verdict.cause == cause
