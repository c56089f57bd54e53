import gzip
import io
import json
from datetime import UTC, datetime

import pytest

from support.logs import FIXTURES
from whymem._model.errors import RequestError
from whymem._stores.saved_recall import read_saved_recall
from whymem.adapter import Hit
from whymem.adapter.searches import parse_search

SAVED = FIXTURES / "saved-searches"
ALLERGY = "Ada is allergic to penicillin."


@pytest.mark.parametrize(
    ("name", "scored"),
    [
        ("mem0-allergy", True),
        ("langgraph", True),
        ("graphiti-edges", False),
        ("graphiti-results", True),
        ("hindsight", True),
    ],
)
def test_each_library_s_output_gives_hits_best_first_and_invents_nothing(name, scored):
    recall = read_saved_recall(str(SAVED / f"{name}.json"))
    best, second = recall.hits[:2]
    assert (recall.id, best.text) == ("saved-recall", ALLERGY)
    assert best.memory and best.memory != second.memory
    assert best.score > second.score if scored else best.score is None
    assert (recall.at, recall.query, recall.top_k, recall.status, recall.score_kind, recall.scope) == (None,) * 6


def test_mem0_s_bare_list_equals_its_wrapped_one():
    saved = json.loads((SAVED / "mem0-allergy.json").read_text())
    assert parse_search(saved["results"]) == parse_search(saved)


def test_langgraph_s_key_is_the_id_and_its_namespace_is_kept():
    saved = json.loads((SAVED / "langgraph.json").read_text())
    for shape in (saved, {"items": saved}, json.dumps(saved)):
        best = parse_search(shape).hits[0]
        assert (best.memory, best.extra) == ("allergy", {"namespace": "memories.ada"})


def test_graphiti_s_entity_summaries_were_delivered_but_are_not_memories():
    assert read_saved_recall(str(SAVED / "graphiti-results.json")).hits[2] == Hit(text="Ada works in an office.")


def test_hindsight_s_trace_gives_the_query_and_time():
    recall = parse_search({"results": [], "trace": {"query": {"query_text": "q", "timestamp": "2026-03-02"}}})
    assert (recall.query, recall.at, recall.hits) == ("q", datetime(2026, 3, 2, tzinfo=UTC), ())


def test_past_dev_s_results_go_by_rank_whatever_their_order():
    results = [{"id": "b", "rank": 2, "content": "two"}, {"id": "a", "rank": 1, "content": "one"}]
    page = {"asOf": "2026-03-02T09:00:00.1234567Z", "evidenceStatus": "NoKnownSupport"}
    for listed in (results, [{"id": "artifact", "documents": results}]):
        recall = parse_search({**page, "results": listed})
        assert [hit.memory for hit in recall.hits] == ["a", "b"]
        assert (recall.status, recall.at.microsecond) == ("NoKnownSupport", 123456)


def test_a_logged_call_also_gives_what_was_asked():
    call = {"at": "2026-03-02", "request": {"query": "q", "limit": 3}, "response": {"results": []}}
    recall = parse_search(call)
    assert (recall.query, recall.top_k, recall.at.day) == ("q", 3, 2)


def test_a_plain_list_holds_ids_or_texts():
    hits = parse_search(["m-17", 18, "Ada lives in York", "猫が好き", "vegan"]).hits
    assert [(hit.memory, hit.text) for hit in hits] == [
        ("m-17", None),
        ("18", None),
        (None, "Ada lives in York"),
        (None, "猫が好き"),
        ("vegan", "vegan"),
    ]


def test_a_score_s_kind_is_known_only_when_its_key_says_it():
    assert parse_search([{"id": "a", "distance": 0.2}]).score_kind == "distance"
    assert parse_search([{"id": "a", "score": float("nan")}]).hits[0].score is None


@pytest.mark.parametrize(
    "raw",
    [
        b'[{"id": "a", "score": 1}, {"id": "b"}]',
        '[{"id": "a", "score": 1}, {"id": "b"}]'.encode("utf-16"),
        b'{"id": "a", "score": 1}\r\n{"id": "b"}\r\n',
        gzip.compress(b'{"results": [{"id": "a", "score": 1}, {"id": "b"}]}', mtime=0),
    ],
)
def test_a_file_and_standard_input_take_the_same_forms(raw, tmp_path, monkeypatch):
    (tmp_path / "saved").write_bytes(raw)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
    for path in ("-", str(tmp_path / "saved")):
        assert read_saved_recall(path).hits == (Hit(memory="a", score=1), Hit(memory="b"))


@pytest.mark.parametrize("data", [{"detail": "Not found"}, {}, 3, None, [None], [{"colour": "red"}], "[{", [["a"]]])
def test_an_unknown_shape_lists_the_known_ones(data):
    with pytest.raises(RequestError, match=r"Graphiti.*Hindsight.*LangGraph.*Mem0.*past\.dev.*plain list"):
        parse_search(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.loads((SAVED / "mem0-get-all.json").read_text()), "get_all"),
        ({"results": [{"id": "a", "memory": "x", "event": "ADD"}]}, "add"),
        ({"results": [{"id": "a", "memory": "x", "metadata": {"event": "ADD"}}]}, "add"),
        ([{"id": "a", "event": "ADD", "data": {"memory": "x"}}], "add"),
        ([{"id": 1, "memory_id": "a", "previous_value": None, "new_value": "x", "action": "ADD"}], "history"),
        ([{"id": "a", "memory": "x", "user_id": "ada", "created_at": "2026-01-01"}], "get_all"),
        ([{"id": "a", "memory": "x", "hash": "h", "score": None}], "get_all"),
        ({"count": 0, "next": None, "previous": None, "results": []}, "lists what is stored"),
        ({"items": [{"id": "a", "text": "x"}], "total": 1, "limit": 100, "offset": 0}, "lists what is stored"),
        ([{"kind": "memory", "id": "a", "text": "x", "origin": {"store": "s"}}], "lists what is stored"),
        ([{"uuid": "a", "content": "x", "source_description": "chat", "entity_edges": []}], "episodes"),
        ([{"role": "user", "content": "Hello"}], "--store"),
    ],
)
def test_output_that_is_not_a_search_is_refused_by_name(data, message):
    with pytest.raises(RequestError, match=message):
        parse_search(data)


@pytest.mark.parametrize(
    "raw",
    [
        b"{'results': [{'id': 'a', 'metadata': None}]}",
        b'{"id": "a"}\n{"id": "b"\n{"id": "c"}\n',
        b'[{"id": "a"}, {"id": "b"',
        '[{"id": "a", "text": "Ada lives in Malmö"}]'.encode("cp1252"),
    ],
)
def test_a_file_that_cannot_be_read_whole_is_refused(raw, tmp_path):
    (tmp_path / "saved.json").write_bytes(raw)
    with pytest.raises(RequestError, match=r"saved\.json.*line \d"):
        read_saved_recall(str(tmp_path / "saved.json"))


@pytest.mark.parametrize(("text", "count"), [("[]", 0), ('[{"id": "a"}]', 1), ('["a"]', 1), ('{"results": []}', 0)])
def test_a_search_with_one_hit_or_none_is_read(text, count, tmp_path):
    (tmp_path / "saved.json").write_text(text)
    assert len(read_saved_recall(str(tmp_path / "saved.json")).hits) == count


def test_an_empty_or_missing_file_is_not_an_empty_search(tmp_path):
    (tmp_path / "empty.json").touch()
    with pytest.raises(RequestError, match=r"empty\.json: it is empty"):
        read_saved_recall(str(tmp_path / "empty.json"))
    with pytest.raises(RequestError, match="No such file"):
        read_saved_recall(str(tmp_path / "missing.json"))


def test_a_scored_hit_is_a_hit_whatever_its_metadata_or_paging():
    hit = {"id": "a", "memory": "x", "score": 0.5, "metadata": {"event": "ADD"}, "created_at": "2026-01-01"}
    assert parse_search({"next": None, "previous": None, "results": [hit]}).hits[0].memory == "a"


def test_a_search_with_one_unscored_hit_is_no_listing():
    hits = [{"id": key, "memory": "x", "hash": "h", "score": score} for key, score in (("a", 0.5), ("b", None))]
    assert [hit.score for hit in parse_search({"results": hits}).hits] == [0.5, None]
