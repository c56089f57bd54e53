"""Which steps a repair has, and when it counts as tried."""

import json

import pytest

import whymem
from support.repairs import whymem as run
from support.stores import RIGHT, answer, audit, job, memory, message, recall
from support.tui import INCIDENTS, in_loop, incident, running, write_store
from whymem._api import build_request
from whymem._engine import repair as repairs
from whymem._judge.lookup import Corpus
from whymem._judge.questions import Mistake


@pytest.fixture
def trace(tmp_path):
    def run(artifact, *records, judgements=None, **options):
        with whymem.open(write_store(tmp_path, records), judgements=judgements) as store:
            return store.trace(artifact, **options)

    return run


def writes(repair):
    return [(step.action, step.memory, step.after) for step in repair.steps if step.action not in ("check", "manual")]


def conflict(old, new="Ada lives in York.", wrong="You live in Leeds."):
    return memory("m1", old, 1), memory("m2", new, 5), recall("m1", "m2"), answer(wrong)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Ada lives in Leeds. Ada keeps bees.", "Ada lives in York. Ada keeps bees."),
        ("Ada lives in Leeds and keeps bees", "Ada lives in York and keeps bees"),
        ("Ada keeps bees, and lives in Leeds.", "Ada keeps bees, and lives in York."),
        ("- keeps bees\n- Ada lives in Leeds", "- keeps bees\n- Ada lives in York"),
    ],
)
def test_a_memory_of_several_facts_keeps_the_others(trace, before, after):
    repair = trace("a1", *conflict(before), expected=RIGHT).repair
    assert (writes(repair), repair.tried) == ([("rewrite", "m1", after)], True)


def test_a_memory_of_one_fact_is_retired_and_what_was_built_on_it_is_named(trace):
    built = memory("m3", "Suggest cafes near the Corn Exchange.", 2, "m1", layer="rule")
    repair = trace("a1", *conflict("Ada lives in Leeds."), built, expected=RIGHT).repair
    assert (writes(repair), repair.built_on) == ([("retire", "m1", None)], ("m3",))
    assert "m3" in repair.text


def test_a_rule_that_took_the_wrong_value_is_corrected_with_it(trace):
    said, wrong = message("s1", "Our plan covers 40 seats.", 1), memory("m1", "Ada's plan covers 14 seats.", 1, "s1")
    rule = memory("m2", "Warn Ada before she invites more than 14 people.", 2, "m1", layer="rule")
    repair = trace("a1", said, wrong, rule, recall("m1"), answer("Your plan covers 14 seats.", question=None)).repair
    assert [step.after for step in repair.steps] == [text["text"].replace("14", "40") for text in (wrong, rule)]
    assert repair.tried


def test_a_denied_item_of_a_list_is_never_taken_out_with_the_rest(trace):
    records = conflict(
        "Ada is allergic to nuts and shellfish.", "Ada is not allergic to nuts.", "You are allergic to nuts."
    )
    repair = trace("a1", *records, expected="Ada is not allergic to nuts").repair
    assert (writes(repair), repair.tried) == ([], False)
    assert "m1" in repair.text


@pytest.mark.parametrize(
    ("text", "claim", "right"),
    [
        (
            "Mia lives in Leeds near the hospital where her son trains nurses",
            "Mia lives in Leeds",
            "Mia has a houseboat",
        ),
        (
            "They are on the Team plan with 25 seats",
            "You are on Team with 25 seats",
            "We moved to Enterprise, 60 seats",
        ),
    ],
)
def test_a_sentence_whose_facts_cannot_be_told_apart_is_left_to_a_person(text, claim, right):
    assert Corpus([text]).lookup().without(text, Mistake(claim=claim, right=right), right) is None


def test_two_wrong_claims_of_one_memory_make_one_rewrite(trace):
    old = memory("m1", "Ada has 25 seats. Ada keeps bees. Ada's desk is on floor 2.", 1)
    new = memory("m2", "Ada has 60 seats.", 5), memory("m3", "Ada's desk is on floor 5.", 6)
    said = answer("You have 25 seats. Your desk is on floor 2.", question=None)
    repair = trace(
        "a1", old, *new, recall("m1", "m2", "m3"), said, expected=["Ada has 60 seats", "Her desk is on floor 5"]
    ).repair
    assert writes(repair) == [("rewrite", "m1", "Ada has 60 seats. Ada keeps bees. Ada's desk is on floor 5.")]
    assert repair.tried


def test_an_overwrite_is_undone_without_the_loss_of_newer_facts(trace):
    texts = "Ada lives in York.", "Ada lives in Leeds.", "Ada lives in Leeds. Ada keeps bees."
    rows = (
        audit("h1", "add", "m1", 1, after=texts[0]),
        audit("h2", "update", "m1", 5, before=texts[0], after=texts[1]),
        audit("h3", "update", "m1", 12, before=texts[1], after=texts[2]),
    )
    found = trace("a1", memory("m1", texts[2], 1), *rows, recall("m1"), answer(), expected=RIGHT)
    assert found.verdict.cause == "overwritten"
    assert (writes(found.repair), found.repair.tried) == (
        [("rewrite", "m1", "Ada lives in York. Ada keeps bees.")],
        True,
    )


def test_a_raised_limit_does_not_leave_the_stale_fact_live(trace):
    hits = recall("m1", "m3", {"memory": "m4", "returned": False}, {"memory": "m2", "returned": False}, top_k=2)
    others = memory("m3", "Ada keeps bees.", 2), memory("m4", "Ada is vegan.", 2)
    repair = trace("a1", *conflict("Ada lives in Leeds.")[:2], *others, hits, answer(), expected=RIGHT).repair
    assert (writes(repair), repair.tried) == ([("retire", "m1", None), ("search", None, "limit 3")], True)


def lost_write():
    said = message("s1", "I live in Leeds.", 1), message("s2", "I live in York now.", 5)
    return (
        *said,
        memory("m1", "Ada lives in Leeds.", 1, "s1"),
        job("j1", 5, inputs=["s2"], outputs=[], status="settled"),
    )


def test_a_lost_write_is_stored_and_the_old_fact_retired_with_no_word_of_markers(trace):
    found = trace("a1", *lost_write(), recall("m1"), answer(), expected=RIGHT)
    assert writes(found.repair) == [("add", None, "Ada lives in York."), ("retire", "m1", None)]
    assert (found.repair.tried, "marker" in found.verdict.fix + found.repair.text) == (True, False)


def test_an_old_fact_is_not_stored_over_a_newer_one(trace):
    newer = memory("m9", "Ada lives in Hull.", 20)
    repair = trace("a1", *lost_write(), newer, recall("m1"), answer(), expected=RIGHT).repair
    assert (writes(repair), repair.tried) == ([("retire", "m1", None)], False)
    assert "m9" in repair.steps[0].note


def test_a_close_call_takes_nothing_away_and_says_what_to_check(trace):
    found = trace("a1", lost_write()[0], lost_write()[2], recall("m1"), answer(), expected=RIGHT)
    assert (found.close_call, found.repair.tried) == (True, False)
    assert [step.action for step in found.repair.steps] == ["check", "add"]
    assert found.repair.text.startswith("1. Check first whether m1 is wrong")


def test_a_true_memory_behind_a_wrong_answer_stays(trace):
    records = memory("m1", "Ada loves Thai food.", 1), message("s1", "I am allergic to peanuts.", 2)
    said = answer("You love Thai food, so have the peanut satay.", question="What should I order?")
    repair = trace("a1", *records, recall("m1"), said, expected="Ada is allergic to peanuts").repair
    assert writes(repair) == [("add", None, "Ada is allergic to peanuts")]


def test_an_update_that_never_landed_is_made(trace):
    old, new = "Ada has 25 seats.", "Ada has 60 seats."
    rows = audit("h1", "add", "m1", 1, after=old), audit("h2", "update", "m1", 5, before=old, after=new)
    repair = trace("m1", memory("m1", old, 1), *rows).repair
    assert (writes(repair), repair.tried) == ([("add", None, new), ("retire", "m1", None)], True)


def test_a_limit_that_the_log_cannot_vouch_for_is_not_called_tried(trace):
    records = memory("m1", "Ada keeps bees.", 1), memory("m2", "Ada lives in York.", 5), recall("m1", top_k=1)
    repair = trace("a1", *records, answer("I do not know."), expected=RIGHT).repair
    assert ([step.action for step in repair.steps], repair.tried) == (["search"], False)


def test_a_large_scope_is_tried_on_what_bears_on_the_fault(trace):
    others = [memory(f"n{number}", f"Parcel P{number} went to depot D{number}.", 2) for number in range(600)]
    repair = trace("a1", *lost_write(), *others, recall("m1"), answer(), expected=RIGHT).repair
    assert ([step[0] for step in writes(repair)], repair.tried) == (["add", "retire"], True)


def test_a_repair_adds_no_question_to_a_judgements_file(tmp_path):
    store, files = write_store(tmp_path, [*lost_write(), recall("m1"), answer()]), []
    for repair in (False, True):
        files.append(tmp_path / f"{repair}.jsonl")
        with whymem.open(store, judgements=files[-1]) as opened:
            request = build_request("a1", expected=RIGHT)
            assert bool(opened._tracer.trace(request, repair=repair).repair) is repair
    assert files[0].read_text() == files[1].read_text() != ""


def test_an_audit_plans_no_repair(tmp_path, monkeypatch):
    monkeypatch.setattr(repairs, "repair_for", None)
    with whymem.open(
        write_store(tmp_path, conflict("Ada has 25 seats.", "Ada has 60 seats.", "You have 25 seats."))
    ) as store:
        assert store.audit().findings


def test_a_case_on_a_memory_passes_once_it_is_retired(trace, tmp_path):
    said = message("s1", "You get a 4-hour response SLA.", 1, role="assistant")
    promise, cases = memory("m1", "Ada has a 4-hour response SLA.", 1, "s1"), tmp_path / "cases.jsonl"
    found = trace("m1", said, promise)
    assert (writes(found.repair), found.repair.tried) == ([("retire", "m1", None)], True)
    assert "your own records" in found.verdict.fix
    run("trace", "m1", "--store", tmp_path / "store.jsonl", "--save-case", cases)
    assert run("trace", "--batch", cases, "--store", tmp_path / "store.jsonl").exit_code == 1
    retired = write_store(tmp_path, [said, promise | {"retired_at": "2026-03-09T00:00:00Z"}])
    assert run("trace", "--batch", cases, "--store", retired).exit_code == 0


@pytest.mark.parametrize("name", sorted(path.name for path in INCIDENTS.iterdir() if path.is_dir()))
def test_only_a_memory_fault_gets_a_repair_and_a_close_call_loses_nothing(name):
    store, request, _ = incident(name)
    with whymem.open(store) as opened:
        found = opened._tracer.trace(request, repair=True)
    faults = [finding for finding in found.findings if finding.class_ != "not_memory"]
    if not faults:
        assert found.repair is None
    elif found.verdict.cause != "raced":
        assert json.loads(json.dumps(found.to_dict()))["repair"]["text"]
        assert not found.close_call or {step[0] for step in writes(found.repair)} <= {"add", "search"}


@pytest.mark.parametrize(
    ("name", "actions"),
    [("relearned", "retire"), ("feedback_loop", "retire retire"), ("wiped", "add"), ("wrongly_superseded", "add")],
)
def test_what_came_back_is_retired_and_what_was_removed_is_stored(name, actions):
    store, request, _ = incident(name)
    with whymem.open(store) as opened:
        repair = opened._tracer.trace(request, repair=True).repair
    assert ([step[0] for step in writes(repair)], repair.tried) == (actions.split(), True)


@in_loop
async def test_the_tui_shows_the_repair_whole_and_copies_it(tmp_path):
    store = write_store(tmp_path, [*lost_write(), recall("m1"), answer()])
    async with running(store, build_request("a1", expected=RIGHT)) as user:
        text = user.screen.trace.repair.text
        assert "R repair" in user.sees
        await user.press("R")
        assert all(line in user.sees for line in text.splitlines())
        await user.press("y")
        assert user.app.clipboard == text


def test_each_wrong_memory_of_a_chain_corrects_what_was_built_on_it(trace):
    chain = [memory(f"m{n}", f"The rent is {900 + n} euros.", 2 + n, f"m{n - 1}" if n else "s1") for n in range(3)]
    built = [memory(f"b{n}", f"Budget {900 + n} euros for the rent. Ada keeps bees.", 6, f"m{n}") for n in (1, 2)]
    records = message("s1", "The rent is 900 euros.", 1), *chain, *built, recall("m2"), answer("The rent is 902 euros.")
    steps = {key: after for _, key, after in writes(trace("a1", *records, expected="The rent is 900 euros.").repair)}
    assert steps["b1"] == steps["b2"] == "Budget 900 euros for the rent. Ada keeps bees."


def test_a_memory_made_from_another_person_s_message_is_moved_and_keeps_its_text(trace):
    records = (
        message("u1", "I live in Leeds.", 1, scope={"user": "bo"}),
        memory("m1", "Lives in Leeds.", 1, "u1"),
        message("u2", "I live in York.", 3),
        recall("m1"),
        answer("You live in Leeds."),
    )
    found = trace("a1", *records, expected=RIGHT)
    assert (found.verdict.cause, found.verdict.culprit) == ("foreign_scope", "m1")
    assert [step for step in writes(found.repair) if step[1] == "m1"] == [("move", "m1", None)]
