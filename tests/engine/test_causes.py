"""The edges of each cause, and the record that it blames."""

import pytest

from support.stores import (
    RIGHT,
    answer,
    asked,
    audit,
    causes,
    cello,
    day,
    edit,
    job,
    leeds,
    memory,
    message,
    recall,
    verdict,
    york,
)

UNSURE = "I don't know."
SAID = york()[0]
ADDED = audit("h1", "add", "m2", 5, after="Ada lives in York.", sources=["s2"])


def ingest(id="j1", at=5, **fields):
    return job(id, at, **{"inputs": ["s2"]} | fields)


def settled(id="j1", at=5, **fields):
    return ingest(id, at, **{"status": "settled", "settled_at": day(at)} | fields)


def scored(*pairs):
    return [{"memory": memory, "score": score} for memory, score in pairs]


def forward(trace, *records, **searched):
    """The verdict on "I don't know", when the search found nothing."""
    return verdict(trace("a1", cello(), records, asked(says=UNSURE, **searched), expected=RIGHT))


SETTLEMENT = {
    "settled after the recall": ([york(at=day(11)), settled(settled_at=day(11), outputs=["m2"])], "raced", "j1"),
    "late memory and no job": ([york(at=day(11))], "raced", "m2"),
    "pending": ([SAID, ingest(status="pending")], "never_settled", "j1"),
    "failed": ([SAID, ingest(status="failed")], "never_settled", "j1"),
    "a retry landed": (
        [york(at=day(6)), ingest(status="failed"), settled("j2", 6, outputs=["m2"])],
        "not_returned",
        "m2",
    ),
    "another message's job failed": ([SAID, ingest(status="failed", inputs=["s0"])], "never_extracted", "s2"),
    "a job submitted later failed": ([SAID, ingest(at=20, status="failed")], "never_extracted", "s2"),
    "an audit row says written": ([SAID, ADDED], "phantom_write", "h1"),
    "an audit row and no message": ([ADDED], "phantom_write", "h1"),
    "a job says written": ([SAID, settled(outputs=["m2"])], "phantom_write", "j1"),
    "an update did not land": (
        [
            leeds(),
            SAID,
            audit("h2", "update", "m1", 5, before="Ada lives in Leeds.", after="Ada lives in York.", sources=["s2"]),
        ],
        "phantom_write",
        "h2",
    ),
    "consumed and nothing written": ([SAID, settled(name="reflect", outputs=[])], "false_marker", "j1"),
    "consumed and something written": ([SAID, settled(inputs=["s0", "s2"], outputs=["m0"])], "never_extracted", "s2"),
    "consumed only later": ([SAID, settled(at=20, name="reflect", outputs=[])], "never_extracted", "s2"),
    "expired": ([york(expires_at=day(7))], "lost", "m2"),
    "retired": ([york(retired_at=day(7))], "lost", "m2"),
    "deleted": ([SAID, ADDED, audit("h2", "delete", "m2", 7, before="Ada lives in York.")], "lost", "m2"),
    "deleted only later": (
        [SAID, ADDED, audit("h2", "delete", "m2", 20, before="Ada lives in York.")],
        "not_returned",
        "m2",
    ),
    "replaced by the same fact": (
        [york(superseded_by="m3"), memory("m3", "Ada lives in York.", 7, "m2")],
        "not_returned",
        "m3",
    ),
    "left out of a memory": (
        [message("s2", "I am a nurse and I live in York.", 5), memory("m2", "Ada is a nurse.", 5, "s2")],
        "never_extracted",
        "s2",
    ),
}


@pytest.mark.parametrize("name", SETTLEMENT)
def test_where_a_write_stopped(trace, name):
    records, *right = SETTLEMENT[name]
    assert forward(trace, records) == tuple(right)


def test_a_delete_that_the_store_did_not_carry_out_is_a_phantom_write(trace):
    rows = ADDED, audit("h2", "delete", "m2", 7, before="Ada lives in York.")
    assert verdict(trace("m2", york(), rows)) == ("phantom_write", "h2")


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"embedding": []},
        {"embedding": [0.1, 0.2]},
        {"embedding": [0, 0, 0]},
        {"embedding": [0.1, float("nan"), 0.2]},
        {"embedding": [0.1, float("inf"), 0.2]},
        {"embedding": [0.1, 0.3, 0.2], "embedded_at": day(5), "updated_at": day(7)},
        {"embedding": [0.1, 0.3, 0.2], "searchable": False},
    ],
    ids=["missing", "empty", "short", "zero", "nan", "infinite", "out of date", "flagged"],
)
def test_a_bad_vector_is_unsearchable(trace, fields):
    others = [memory(f"v{n}", "Ada plays the cello.", 1, "s0", embedding=[0.5, 0.1, n]) for n in range(3)]
    records = cello(embedding=[0.5, 0.1, 0.2]), others, york(**fields), asked(says=UNSURE)
    assert verdict(trace("a1", records, expected=RIGHT)) == ("unsearchable", "m2")


def test_a_missing_vector_is_no_fault_where_no_memory_has_one(trace):
    assert forward(trace, york()) == ("not_returned", "m2")


def test_a_limit_that_was_not_full_outranks_nothing(trace):
    found = trace("a1", cello(), york(), asked("m0", says=UNSURE, top_k=5), expected=RIGHT)
    assert verdict(found) == ("not_returned", "m2")


@pytest.mark.parametrize(("copies", "cause"), [(3, "crowded_out"), (2, "outranked")])
def test_crowding_takes_over_half_of_the_limit(trace, copies, cause):
    texts = ["Ada plays the cello."] * copies + ["Ada is a nurse.", "Ada has a greyhound."][: 4 - copies]
    hits = [memory(f"c{n}", text, 1) for n, text in enumerate(texts)]
    found = trace("a1", hits, york(), asked(*(hit["id"] for hit in hits), says=UNSURE, top_k=4), expected=RIGHT)
    assert verdict(found) == (cause, "m2")


@pytest.mark.parametrize(
    ("kind", "score", "cause"),
    [
        ("similarity", 0.4, "below_cutoff"),
        ("similarity", 0.5, "not_returned"),
        ("similarity", 0.6, "not_returned"),
        ("distance", 0.6, "below_cutoff"),
        ("distance", 0.4, "not_returned"),
    ],
)
def test_a_cutoff_is_read_in_the_direction_of_the_scores(trace, kind, score, cause):
    hits = [{"memory": "m2", "score": score, "returned": False}]
    assert forward(trace, york(), hits=hits, cutoff=0.5, score_kind=kind) == (cause, "m2")


def test_distances_in_rising_order_are_not_inverted(trace):
    found = trace(
        "a1", cello(), york(), asked(*scored(("m2", 0.1), ("m0", 0.9)), score_kind="distance"), expected=RIGHT
    )
    assert "inverted_scores" not in causes(found)


@pytest.mark.parametrize(("top_score", "cause"), [(0.68, "below_cutoff"), (0.1, "nothing_relevant")])
def test_where_only_scores_are_logged_the_recall_is_blamed(trace, top_score, cause):
    assert verdict(trace("r1", recall(cutoff=0.7, top_score=top_score, candidates=40))) == (cause, "r1")


def test_nothing_relevant_is_only_for_a_trace_without_a_right_fact(trace):
    assert forward(trace, york(), cutoff=0.7, top_score=0.1)[0] in ("below_cutoff", "not_returned")


def overwritten(first, second, second_said=7):
    """m2 said York on the word of one role, and was changed to Leeds on the word of another."""
    return [
        message("s2", "Ada lives in York.", 5, role=first),
        message("s3", "Ada lives in Leeds.", second_said, role=second),
        memory("m2", "Ada lives in Leeds.", 5),
        ADDED,
        audit("h2", "update", "m2", 7, before="Ada lives in York.", after="Ada lives in Leeds.", sources=["s3"]),
    ]


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ("user", "document", 7),
        ("user", "tool", 7),
        ("user", "assistant", 7),
        ("tool", "assistant", 7),
        ("user", "user", 2),
    ],
)
@pytest.mark.parametrize("expected", [RIGHT, None])
def test_an_older_or_weaker_source_overwrites(trace, first, second, said, expected):
    assert verdict(trace("a1", overwritten(first, second, said), asked("m2"), expected=expected)) == (
        "overwritten",
        "h2",
    )


@pytest.mark.parametrize(
    ("first", "second"), [("user", "user"), ("document", "user"), ("tool", "document"), ("document", "tool")]
)
def test_a_newer_source_that_is_no_weaker_merely_updates(trace, first, second):
    assert verdict(trace("a1", overwritten(first, second), asked("m2"))) == ("verified", None)


def test_the_wrong_memory_is_blamed_even_when_it_is_the_newer(trace):
    found = trace("a1", leeds(), york(), asked("m2", says="You live in York."), expected="Ada lives in Leeds")
    assert verdict(found) == ("both_live", "m2")


@pytest.mark.parametrize("artifact", ["m1", "m2"])
def test_without_a_right_fact_the_older_rival_is_blamed(trace, artifact):
    assert verdict(trace(artifact, leeds(), york())) == ("both_live", "m1")


@pytest.mark.parametrize(("layer", "cause"), [("heuristic", "drift"), ("rule", "drift"), ("observation", "both_live")])
@pytest.mark.parametrize("artifact", ["m1", "m2"])
def test_only_heuristics_and_rules_drift(trace, layer, cause, artifact):
    old = memory("m1", "Use emoji in emails.", "2025-06-01", layer=layer, reinforced=20)
    new = memory("m2", "Do not use emoji in emails.", 5, layer=layer, reinforced=4)
    assert verdict(trace(artifact, old, new)) == (cause, "m1")


def test_a_memory_that_contradicts_its_parent_is_distorted_and_no_rival(trace):
    found = trace("m3", york(), memory("m3", "Ada does not live in York.", 6, "m2"))
    assert verdict(found) == ("distorted", "m3")
    assert "both_live" not in causes(found)


def test_the_first_memory_that_departs_from_its_source_is_blamed(trace):
    chain = memory("m3", "Ada does not live in York.", 6, "m2"), memory("m4", "Ada does not live in York.", 7, "m3")
    assert verdict(trace("m4", york(), chain)) == ("distorted", "m3")


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        ("My budget is 500 euros.", "Ada's budget is 5000 euros."),
        ("My brother is allergic to peanuts.", "Ada is allergic to peanuts."),
        ("The launch is on 3 May.", "The launch is on 3 June."),
        ("I might move to York, but I am not sure.", "Ada is moving to York."),
        ("I do not eat fish.", "Ada eats fish."),
    ],
    ids=["value", "speaker", "date", "maybe", "negation"],
)
def test_ways_to_distort(trace, said, stored):
    assert verdict(trace("m1", message("s1", said, 2), memory("m1", stored, 2, "s1"))) == ("distorted", "m1")


def test_a_memory_that_leaves_something_out_is_not_distorted(trace):
    records = message("s1", "I am a nurse and I live in York.", 2), memory("m1", "Ada is a nurse.", 2, "s1")
    assert verdict(trace("m1", records)) == ("verified", None)


@pytest.mark.parametrize(("sources", "cause"), [(["s3"], "ungrounded"), (["s3", "s1"], "verified")])
def test_a_memory_is_ungrounded_only_when_the_agent_is_its_only_source(trace, sources, cause):
    echo = message("s3", "You live in Leeds.", day(2, "09:00:02"), role="assistant")
    assert trace("m1", leeds(sources=sources), echo)["verdict"]["cause"] == cause


def test_a_memory_made_from_a_logged_answer_is_ungrounded(trace):
    records = cello(), answer(at=3, recalls=None), memory("m1", "Ada lives in Leeds.", 4, "a1")
    assert verdict(trace("m1", records)) == ("ungrounded", "m1")


def test_a_retired_memory_that_feeds_a_live_rule_is_still_served(trace):
    rule = memory("m3", "Assume that Ada lives in Leeds.", 3, "m1", layer="rule")
    assert verdict(trace("m3", leeds(retired_at=day(4)), rule)) == ("retired_but_served", "m1")
    assert "retired_but_served" not in causes(trace("m3", leeds(retired_at=day(4)), edit(rule, retired_at=day(4))))


WRITTEN, SOON = day(3, "09:00:05"), day(3, "09:00:12")
SUMMARY = memory("m3", "Ada lives in Leeds.", WRITTEN, "m1", layer="summary")
BOTH = memory("m3", "Ada lives in Leeds. Ada plays the cello.", WRITTEN, "m1", "m0", layer="summary")


@pytest.mark.parametrize(
    "records",
    [
        [leeds(retired_at=SOON, superseded_by="m3"), SUMMARY],
        [leeds(retired_at=WRITTEN), SUMMARY],
        [leeds(retired_at=SOON), SUMMARY, audit("h1", "merge", "m1", SOON)],
        [leeds(retired_at=day(3, "09:20:00")), SUMMARY, job("j1", 3, outputs=["m3"], settled_at=day(3, "09:30:00"))],
        [
            leeds(retired_at=day(4)),
            SUMMARY,
            job("j1", 3, outputs=["m3"]),
            audit("h1", "delete", "m1", day(4), job="j1"),
        ],
        [leeds(retired_at=SOON), cello(retired_at=SOON), BOTH],
    ],
    ids=["pointer", "one stamp", "merge row", "during its job", "by its job", "inputs archived together"],
)
def test_a_source_that_was_merged_into_a_memory_is_not_still_served(trace, records):
    assert "retired_but_served" not in causes(trace("m3", records))


@pytest.mark.parametrize(("retired_at", "close_call"), [(SOON, True), (day(4), False)])
def test_a_memory_whose_only_source_was_withdrawn_is_not_intact_however_soon(trace, retired_at, close_call):
    found = trace("m3", leeds(retired_at=retired_at), SUMMARY)
    assert verdict(found) == ("retired_but_served", "m1")
    assert found["close_call"] is close_call


def test_sources_with_a_delete_row_were_not_archived_by_the_write(trace):
    deleted = [audit(f"h{number}", "delete", f"m{number}", SOON) for number in (0, 1)]
    found = trace("m3", leeds(retired_at=SOON), cello(retired_at=SOON), BOTH, deleted)
    assert found["verdict"]["cause"] == "retired_but_served"


def test_the_record_whose_own_field_holds_a_dangling_id_is_blamed(trace):
    rule = memory("m3", "Ada lives in Leeds.", 3, layer="rule")
    assert verdict(trace("m3", cello(), leeds()[1], edit(rule, sources=["m1"]))) == ("dangling_id", "m1")
    row = audit("h1", "add", "m3", 3, after=rule["text"], sources=["gone"])
    assert verdict(trace("m3", cello(), rule, row)) == ("dangling_id", "h1")


def test_one_sound_source_does_not_hide_a_dangling_one(trace):
    assert verdict(trace("m1", leeds(sources=["s1", "gone"]))) == ("dangling_id", "m1")


def test_a_correction_that_reached_no_memory_is_found_without_a_right_fact(trace):
    assert verdict(trace("m1", leeds(), SAID)) == ("never_extracted", "s2")
    assert verdict(trace("m1", leeds(), SAID, at=day(3))) == ("verified", None)


@pytest.mark.parametrize(
    ("records", "named"),
    [
        ([york("Ada"), asked(says=UNSURE)], ["Ada", "ada"]),
        ([leeds(), york(), asked("m1")], ["m1", "m2", "Leeds", "York"]),
        ([york(), asked({"memory": "m2", "score": 0.47, "returned": False}, cutoff=0.55)], ["0.47", "0.55"]),
        ([cello(), SAID, ingest(status="failed", error="quota exceeded"), asked()], ["j1", "quota exceeded"]),
        ([cello(), memory("m1", "Ada lives in Leeds.", 2, "gone-17"), asked("m1")], ["m1", "gone-17"]),
    ],
    ids=["split", "conflict", "cutoff", "job", "dangling"],
)
def test_a_verdict_names_the_actual_records_and_values(trace, records, named):
    found = trace("a1", records, expected=RIGHT)["verdict"]
    assert [each for each in named if each not in found["summary"] + found["fix"]] == []
