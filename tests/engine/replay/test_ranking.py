import json

import pytest
from msgspec.structs import replace

from support.mem0_stores import FIXTURES, read, store, stores, the
from support.replays import DINNER, VECTORS, VECTORS_FILE, refusal, replayed
from whymem._engine.replay.checking import check_vectors
from whymem._engine.replay.loading import load_embedder
from whymem._model.request import ReplayOptions
from whymem.adapter import Memory

SESAME = "Is allergic to sesame"


def returned(result):
    return [hit.memory for hit in result.recall.hits if hit.returned]


def native(tmp_path, vectors):
    file = tmp_path / "store.jsonl"
    records = [
        {"kind": "memory", "id": key, "scope": "gina", "text": key, "embedding": v} for key, v in vectors.items()
    ]
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return [file]


def written(tmp_path, content, name="vector.json"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return tmp_path / name


@pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("*/searches.json")))
def test_order_and_scores_are_those_of_mem0s_own_semantic_search(name, request):
    given = stores(name, request)
    for search in json.loads((FIXTURES / name / "searches.json").read_text()):
        result = replayed(given, query=search["query"])
        assert [hit.memory for hit in result.recall.hits] == [key for key, _ in search["semantic"]]
        # 2.x on pgvector reports a negative similarity as zero.
        floor = 0 if name == "2.2.1-pgvector" else -1
        scores = [max(floor, hit.score) for hit in result.recall.hits]
        assert scores == pytest.approx([score for _, score in search["semantic"]], abs=1e-4)
        assert set(returned(result)) == set(search["returned"])


def test_a_smaller_limit_returns_what_mem0_did_and_ranks_the_rest():
    saved = json.loads((FIXTURES / "2.2.1-qdrant" / "recall-missed.json").read_text())
    result = replayed(top_k=3)
    assert returned(result) == [hit["id"] for hit in saved["results"]]
    assert (result.recall.id, result.recall.replayed, result.recall.candidates) == ("replay", True, 9)
    assert "keyword" in result.notes[-1]


def test_a_cutoff_keeps_high_similarities_and_low_distances():
    similar, near = replayed(cutoff=0.5), replayed(metric="cosine_distance", cutoff=0.5)
    assert 0 < len(returned(similar)) < 9
    assert returned(near) == returned(similar)
    assert (similar.recall.score_kind, near.recall.score_kind) == ("similarity", "distance")


def test_the_stores_cutoff_is_not_applied_to_another_metric():
    assert len(returned(replayed(metric="squared_l2"))) == 9


def test_memories_changed_or_deleted_since_are_ranked_by_their_text_of_then():
    def then(memories):
        earlier = [replace(item, text=DINNER) if item.text == "Plays the cello" else item for item in memories]
        return [*earlier, Memory(id="deleted", text=DINNER)]

    result = replayed(then=then)
    assert [hit.score for hit in result.recall.hits[:2]] == pytest.approx([1, 1], abs=1e-4)
    assert "embedded again" in result.notes[0]


def test_a_deleted_memory_that_cannot_be_embedded_stops_the_ranking():
    result = replayed(then=lambda memories: [*memories, Memory(id="deleted", text="Hates olives")])
    assert "pass a model as --embedder" in refusal(result)


def test_malformed_vectors_are_left_out_and_counted(tmp_path):
    vectors = {"a": [1, 0], "b": [0.6, 0.8], "zero": [0, 0], "short": [1], "nan": ["nan", 1], "none": None}
    result = replayed(native(tmp_path, vectors), embedder=written(tmp_path, [0, 1]), top_k=1)
    assert [(hit.memory, hit.returned) for hit in result.recall.hits] == [("b", True), ("a", False)]
    assert "taken on trust" in result.notes[0]
    assert "leaves out 4" in result.notes[1]


def test_a_store_whose_limit_is_unknown_is_not_taken_to_return_everything(tmp_path):
    assert "--top-k" in refusal(replayed(native(tmp_path, {"a": [1, 0]}), embedder=written(tmp_path, [0, 1])))


def test_another_model_gives_no_ranking(tmp_path):
    other = written(tmp_path, {text: vector[::-1] for text, vector in VECTORS.items()})
    assert "not the store's model" in refusal(replayed(embedder=other))
    assert "length 2 and the store's have length 384" in refusal(replayed(embedder=written(tmp_path, [0, 1])))


def test_a_store_without_vectors_gives_no_ranking():
    history = [store("2.2.1-qdrant") / "history.db"]
    assert "add the store's vectors" in refusal(
        replayed(history, then=lambda _: [Memory(id="m", text=SESAME)], top_k=3)
    )


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"embedder": None}, "pass --embedder"),
        ({"embedder": "missing.json"}, "no file or folder"),
        ({"embedder": "./no/such/model"}, "no file or folder"),
        ({"embedder": FIXTURES}, "lacks tokenizer.json"),
        ({"metric": "manhattan"}, "cosine"),
        ({"query": " "}, "--question"),
        ({"query": "A question with no vector"}, "has no vector for"),
    ],
)
def test_a_wrong_option_is_a_note_with_the_next_step(options, advice):
    assert advice in refusal(replayed(**options))


@pytest.mark.parametrize(
    "content",
    ["[0.5, 1]", "[[0.5, 1]]", '{"data": [{"embedding": [0.5, 1]}]}', "\ufeff0.5\r\n1\r\n", "0.5,1", "[ 5e-1  1. ]"],
)
def test_a_vector_file_is_read_as_people_save_it(tmp_path, content):
    assert load_embedder(ReplayOptions(embedder=str(written(tmp_path, content)))).embed_query("any") == (0.5, 1)


@pytest.mark.parametrize("content", ["", "words", "[0, 0]", "[1, NaN]", "[[1], [2]]", "0,5 1,0", "[0.1 ... 0.2]"])
def test_a_file_without_one_clear_vector_is_refused(tmp_path, content):
    assert "holds no vector" in refusal(replayed(embedder=written(tmp_path, content)))


def test_the_check_of_stored_vectors_finds_one_that_is_out_of_date():
    embedder = load_embedder(ReplayOptions(embedder=str(VECTORS_FILE)))
    sound = the(read(store("2.2.0-chroma"), embeddings=True), "memory", SESAME)
    edited = replace(sound, id="edited", text=DINNER)
    check = check_vectors(embedder, [edited, sound, replace(sound, id="bare", embedding=None)])
    assert (check.examined, list(check.stale), check.problem) == (2, ["edited"], None)
    wrong_model = check_vectors(embedder, [edited])
    assert (wrong_model.examined, wrong_model.stale) == (0, {})
    assert "not the store's model" in wrong_model.problem
