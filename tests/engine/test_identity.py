"""Scopes: who is the same identity, a second one, or a stranger."""

import json
import re

import pytest

from support.stores import (
    QUESTION,
    RIGHT,
    WRONG,
    answer,
    asked,
    audit,
    causes,
    cello,
    entity,
    hops,
    leeds,
    memory,
    message,
    recall,
    verdict,
    york,
)

UNSURE = "I don't know."


def missed(trace, stored, searched, *more):
    """The verdict when the right fact is under one scope, and a search of another finds nothing."""
    return verdict(trace("a1", york(stored), asked(says=UNSURE, scope=searched), more, expected=RIGHT))


@pytest.mark.parametrize(
    ("stored", "searched"),
    [
        ("ada", {"user": "ada"}),
        ({"user": "ada"}, "ada"),
        ({"user": "ada", "agent": "support", "run": "7"}, "ada"),
        ({"user": "ada", "agent": "support"}, {"agent": "support"}),
        ("ada", {}),
        (None, "ada"),
        ({"user_id": "ada", "agent_id": "support", "run_id": "7"}, {"user": "ada", "agent": "support", "run": "7"}),
    ],
    ids=str,
)
def test_a_filter_sees_a_memory_that_agrees_with_each_of_its_keys(trace, stored, searched):
    assert missed(trace, stored, searched) == ("not_returned", "m2")


@pytest.mark.parametrize(
    ("stored", "searched"),
    [
        ("Ada", "ada"),
        ("ada ", "ada"),
        ("ada  byron", "Ada Byron"),
        ("ÄDA", "äda"),
        ({"user": "ada", "run": "1"}, {"user": "ada", "run": "2"}),
        ({"user": "ada", "agent": "sales"}, {"user": "ada", "agent": "support"}),
        ("ada", {"user": "ada", "run": "2"}),
        ({"brand": "Nike"}, {"brand": "nike"}),
    ],
    ids=str,
)
def test_case_spacing_run_or_agent_make_a_second_identity(trace, stored, searched):
    assert missed(trace, stored, searched) == ("split_identity", "m2")


@pytest.mark.parametrize(
    ("stored", "searched"),
    [
        ("bo", "ada"),
        ("ada2", "ada"),
        ("ada@example.org", "ada"),
        ({"agent": "sales"}, {"agent": "support"}),
        ({"run": "1"}, {"run": "2"}),
        ({"user": "bo", "agent": "support"}, {"user": "ada", "agent": "support"}),
        ({"user": "ada", "tenant": "north"}, {"user": "ada", "tenant": "south"}),
    ],
    ids=str,
)
def test_a_strangers_fact_is_not_the_right_fact(trace, stored, searched):
    assert missed(trace, stored, searched)[1] not in ("m2", "s2")


@pytest.mark.parametrize(("stored", "searched"), [("ada@example.org", "ada"), ("ada", "ada@example.org")])
@pytest.mark.parametrize("owner", ["ada", "ada@example.org", None])
def test_a_recorded_alias_makes_a_second_identity(trace, stored, searched, owner):
    alias = entity("e1", "ada", aliases=["ada@example.org"], scope=owner)
    assert missed(trace, stored, searched, alias) == ("split_identity", "m2")


@pytest.mark.parametrize("searched", [{}, None, {"agent": "support"}], ids=str)
def test_a_wide_search_that_serves_a_strangers_memory_is_foreign(trace, searched):
    records = leeds({"user": "bo", "agent": "support"}, text="Lives in Leeds."), recall("m1", scope=searched), answer()
    assert verdict(trace("a1", cello(), records)) == ("foreign_scope", "m1")


@pytest.mark.parametrize("stored", [None, "Ada", {"user": "ada", "run": "1"}], ids=str)
def test_an_unscoped_memory_or_the_askers_other_identity_is_not_foreign(trace, stored):
    found = trace("a1", leeds(stored), recall("m1", scope={}), answer(scope={"user": "ada", "run": "2"}))
    assert "foreign_scope" not in causes(found)


def test_a_strangers_memory_is_no_rival_even_when_the_filter_sees_it(trace):
    records = leeds(text="Lives in Leeds."), york("bo", text="Lives in York."), recall("m1", scope={}), answer()
    assert verdict(trace("a1", records)) == ("verified", None)


def test_a_strangers_right_fact_is_no_miss_even_when_the_filter_sees_it(trace):
    found = trace("a1", cello(), york("bo"), recall(scope={}), answer(UNSURE), expected=RIGHT)
    assert found["verdict"]["culprit"] not in ("m2", "s2")


def test_a_strangers_message_is_no_correction(trace):
    assert verdict(trace("m1", leeds(), york("bo")[0])) == ("verified", None)


def test_a_strangers_message_is_no_inferred_source(trace):
    found = trace("m1", cello(), leeds("bo")[0], memory("m1", "Ada lives in Leeds.", 2))
    assert hops(found).get(("m1", "s1")) is None
    assert verdict(found) == ("foreign_scope", "m1")


def test_the_recalls_scope_comes_before_the_option(trace):
    found = trace("a1", york("Ada"), asked(says=UNSURE), expected=RIGHT, scope="Ada")
    assert verdict(found) == ("split_identity", "m2")


def test_a_recall_of_another_scope_is_not_taken_for_a_pasted_answers(trace):
    found = trace(UNSURE, york(), recall(), expected=RIGHT, question=QUESTION, scope="Ada")
    assert verdict(found) == ("split_identity", "m2")


def test_the_option_is_the_filter_when_the_recalls_scope_is_unknown(trace):
    records = york(), recall(scope=None), answer(UNSURE)
    assert verdict(trace("a1", records, expected=RIGHT)) == ("not_returned", "m2")
    assert verdict(trace("a1", records, expected=RIGHT, scope={"user": "ada", "run": "2"})) == ("split_identity", "m2")


def test_the_filter_is_the_asker_when_the_answer_names_none(trace):
    found = trace("a1", cello(), leeds("bo", text="Lives in Leeds."), recall("m1"), answer(scope=None))
    assert verdict(found) == ("foreign_scope", "m1")


def test_a_memorys_own_filter_leaves_out_its_run(trace):
    found = trace("m1", leeds({"user": "ada", "run": "1"}), york({"user": "ada", "run": "2"}))
    assert verdict(found) == ("both_live", "m1")


def test_a_memory_under_a_second_identity_is_no_silent_conflict(trace):
    found = trace("a1", leeds(), york("Ada"), asked("m1"), expected=RIGHT)
    assert verdict(found) == ("split_identity", "m2")
    assert "both_live" not in causes(found)


def twins(first, second, hangs_on, query="Where is Acme Labs based?"):
    return [
        entity("e1", **first),
        entity("e2", **second),
        message("s1", "Acme Labs makes glue.", 2),
        memory("m1", "Acme Labs makes glue.", 2, "s1", entities=["e1"]),
        message("s2", "Acme Labs is based in Ghent.", 5),
        memory("m2", "Acme Labs is based in Ghent.", 5, "s2", entities=hangs_on),
        recall("m1", query=query),
        answer(UNSURE, question=query),
    ]


GHENT = "Acme Labs is based in Ghent"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"name": "Acme Labs"}, {"name": "acme labs"}),
        ({"name": "Acme Labs"}, {"name": "AcmeLabs"}),
        ({"name": "Acme Labs", "aliases": ["acme.example"]}, {"name": "AL Holdings", "aliases": ["acme.example"]}),
        ({"name": "Gluemakers", "aliases": ["Acme Labs"]}, {"name": "gluemakers"}),
    ],
    ids=["case", "spacing", "shared alias", "asked by alias"],
)
def test_a_memory_on_a_twin_entity_alone_is_under_a_second_identity(trace, first, second):
    assert verdict(trace("a1", twins(first, second, ["e2"]), expected=GHENT)) == ("split_identity", "m2")


@pytest.mark.parametrize(
    ("second", "hangs_on", "query"),
    [
        ("acme labs", ["e1", "e2"], "Where is Acme Labs based?"),
        ("Ghent", ["e2"], "Where is Acme Labs based?"),
        ("acme labs", ["e2"], "Where is the supplier based?"),
    ],
    ids=["on both", "no twin", "not about it"],
)
def test_other_entities_split_nothing(trace, second, hangs_on, query):
    records = twins({"name": "Acme Labs"}, {"name": second}, hangs_on, query)
    assert verdict(trace("a1", records, expected=GHENT)) == ("not_returned", "m2")


def test_an_ownerless_audit_row_is_found_by_its_words_and_the_owner_is_said_to_be_unknown(trace):
    row = audit("h1", "add", "m2", 5, after="Ada lives in York.", scope=None)
    found = trace("a1", cello(), cello("bo", id="m9")[1], row, asked(says=UNSURE), expected=RIGHT)
    assert verdict(found) == ("phantom_write", "h1")
    assert found["verdict"]["certainty"] == "inferred"
    assert re.search("owner|whose", json.dumps([found["verdict"], found["notes"], found["blind_spots"]]), re.I)


def test_an_ownerless_deleted_memory_is_found_by_its_words(trace):
    rows = [
        audit("h1", "add", "m2", 5, after="Ada lives in York.", scope=None),
        audit("h2", "delete", "m2", 6, before="Ada lives in York.", scope=None),
    ]
    found = trace("a1", cello(), rows, asked(says=UNSURE), expected=RIGHT)
    assert verdict(found) == ("lost", "m2")
    assert found["verdict"]["certainty"] == "inferred"
    assert re.search("owner|whose", json.dumps([found["verdict"], found["notes"], found["blind_spots"]]), re.I)


def test_an_unscoped_audit_row_of_a_strangers_memory_is_the_strangers(trace):
    row = audit("h1", "add", "m2", 5, after="Ada lives in York.", scope=None)
    found = trace("a1", cello(), york("bo"), row, asked(says=UNSURE), expected=RIGHT)
    assert found["verdict"]["culprit"] not in ("h1", "m2", "s2")


def test_a_scope_that_holds_nothing_is_traced_all_the_same(trace):
    assert verdict(trace(UNSURE, york("Nike"), expected=RIGHT, scope="nike")) == ("split_identity", "m2")


@pytest.mark.parametrize("expected", [[], ["--expected", RIGHT]], ids=["alone", "with a right fact"])
def test_a_scope_that_holds_nothing_lists_the_nearest_known_ones(cli, store, expected):
    result = cli("trace", WRONG, "--scope", "adelade", "--store", store(cello("adelaide"), york("bo")), *expected)
    assert result.exit_code != 2
    assert "adelaide" in result.output


def test_the_scope_option_is_repeated_for_more_keys(cli, store):
    path = store(york({"user": "ada", "agent": "sales"}))
    arguments = "trace", UNSURE, "--expected", RIGHT, "--store", path, "--json", "--scope"
    assert verdict(json.loads(cli(*arguments, "ada", "--scope", "agent=support").stdout)) == ("split_identity", "m2")
    assert verdict(json.loads(cli(*arguments, "user=ada", "--scope", "agent=sales").stdout)) == ("blind_spot", None)


@pytest.mark.parametrize(("people", "cause"), [(["ada"], "unsourced"), (["ada", "bo"], "blind_spot")])
def test_an_ownerless_deleted_memory_is_unsourced_only_if_it_can_be_nobody_elses(trace, people, cause):
    rows = [
        audit("h1", "add", "m2", 5, after="Took a flight to Oslo.", scope=None),
        audit("h2", "delete", "m2", 6, before="Took a flight to Oslo.", scope=None),
    ]
    others = [{"kind": "message", "id": "b1", "scope": name, "text": "I flew to Oslo."} for name in people[1:]]
    assert trace("m2", cello(), others, rows, scope="ada")["verdict"]["cause"] == cause
