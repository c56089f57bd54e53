"""Real models from the hub. They are downloaded once, into the hub's own cache."""

import os
import sys

import pytest

from support.mem0_stores import read, store
from support.replays import refusal, replayed
from whymem._engine.replay.checking import check_vectors
from whymem._engine.replay.embedder import EmbedderError
from whymem._engine.replay.loading import load_embedder
from whymem._engine.replay.local import model_files
from whymem._model.request import ReplayOptions

ONNX = "Xenova/all-MiniLM-L6-v2"


def files_of(name):
    try:
        return model_files(name)
    except EmbedderError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def test_a_model_reproduces_every_stored_vector_and_the_ranking():
    files_of(ONNX)
    embedder = load_embedder(ReplayOptions(embedder=ONNX))
    assert embedder is load_embedder(ReplayOptions(embedder=ONNX))
    check = check_vectors(embedder, read(store("1.0.11-chroma"), kinds=frozenset({"memory"}), embeddings=True))
    assert (check.examined, check.stale, check.problem) == (13, {}, None)
    ours, recorded = replayed(embedder=ONNX).recall.hits, replayed().recall.hits
    assert [hit.memory for hit in ours] == [hit.memory for hit in recorded]
    assert [hit.score for hit in ours] == pytest.approx([hit.score for hit in recorded], abs=2e-3)


def test_a_model_in_a_folder_embeds_a_text_longer_than_its_window():
    folder, _ = files_of(ONNX)
    (vector,) = load_embedder(ReplayOptions(embedder=str(folder))).embed(["word " * 2000 + "\ud83d"])
    assert len(vector) == 384


@pytest.fixture
def broken(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")
    (tmp_path / "model.onnx").write_bytes(b"cut")
    return tmp_path


def test_a_damaged_model_is_a_note(broken):
    assert "check that its files are whole" in refusal(replayed(embedder=broken))


def test_a_model_without_onnx_weights_gives_the_next_step(broken):
    (broken / "model.onnx").rename(broken / "model.safetensors")
    assert "name an ONNX export" in refusal(replayed(embedder=broken))


def test_a_missing_extra_gives_the_install_line(broken, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    assert "pip install '.[embed]'" in refusal(replayed(embedder=broken))
