"""An endpoint on this machine that answers with the real model's recorded vectors."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.mem0_stores import read, store
from support.replays import VECTORS, refusal, replayed
from whymem._engine.replay import checking, endpoint, loading
from whymem._engine.replay.checking import check_vectors
from whymem._engine.replay.embedder import EmbedderError
from whymem.adapter import Memory

KEY = "sk-not-a-real-key"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        items = [{"index": n, "embedding": self.server.vectors[text]} for n, text in enumerate(body["input"])]
        status, reply = self.server.replies.pop(0) if self.server.replies else (200, {"data": items[::-1]})
        if refusal := self.server.refuses(body):
            status, reply = refusal, {}
        if status is None:
            self.rfile.read()
            return
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(endpoint.KEY_VARIABLE, KEY)
    loading._model.cache_clear()
    stored = read(store("2.2.1-qdrant"), kinds=frozenset({"memory"}), embeddings=True)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.vectors = VECTORS | {memory.text: memory.embedding for memory in stored}
        server.requests, server.replies, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        server.refuses = lambda body: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def order(result):
    return [hit.memory for hit in result.recall.hits]


def test_an_endpoint_is_checked_on_a_few_stored_texts_and_then_asked_the_question(server):
    assert order(replayed(embedder=server.url, model="minilm")) == order(replayed())
    sent = [(path, key, body["model"], len(body["input"])) for path, key, body in server.requests]
    assert sent == [("/v1/embeddings", f"Bearer {KEY}", "minilm", count) for count in (3, 1)]


def test_a_model_that_can_shorten_its_vectors_is_asked_for_the_stores_length(server):
    replayed(embedder=server.url, model="text-embedding-3-small")
    assert [body["dimensions"] for *_, body in server.requests] == [384, 384]


def test_vectors_that_the_application_normalised_are_normalised(server):
    server.vectors = {text: [7 * item for item in vector] for text, vector in server.vectors.items()}
    scaled, plain = replayed(embedder=server.url, metric="squared_l2"), replayed(metric="squared_l2")
    assert scaled.recall.top_score == pytest.approx(plain.recall.top_score, abs=1e-4)


def test_openais_key_is_sent_to_no_one_else(server, monkeypatch):
    monkeypatch.delenv(endpoint.KEY_VARIABLE)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    replayed(embedder=server.url)
    assert {key for _, key, _ in server.requests} == {None}


def test_a_brief_rate_limit_is_waited_out(server):
    server.replies = [(429, {})]
    assert replayed(embedder=server.url).recall


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ((401, {"error": f"bad key {KEY}"}), endpoint.KEY_VARIABLE),
        ((429, {}), "limiting the rate"),
        ((500, {}), "HTTP 500"),
        ((302, {}), "final address"),
        ((200, "<html>"), "did not answer with embeddings"),
        ((200, {"data": []}), "0 usable vectors for 3"),
        ((200, {"data": [{"embedding": [1, 2]}] * 3}), "length 2"),
    ],
)
def test_a_failing_endpoint_gives_a_note_without_the_key(server, reply, advice):
    server.replies = [reply] * 3
    note = refusal(replayed(embedder=f"{server.url}?key={KEY}"))
    assert advice in note
    assert KEY not in note


def test_a_silent_endpoint_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 0.2)
    server.replies = [(None, None)]
    assert all("did not answer within" in refusal(replayed(embedder=server.url)) for _ in range(2))


def test_an_endpoint_that_has_stopped_gives_a_note(server):
    server.shutdown()
    server.server_close()
    assert "could not be reached" in refusal(replayed(embedder=server.url))


def test_a_password_in_the_url_is_refused_and_not_shown(server):
    note = refusal(replayed(embedder=server.url.replace("//", f"//user:{KEY}@")))
    assert KEY not in note
    assert not server.requests


@pytest.mark.parametrize(
    ("refuses", "examined"),
    [
        pytest.param(lambda body: len(body["input"]) > 8 and 422, 70, id="a small batch limit"),
        pytest.param(lambda body: "encoding_format" in body and 400, 70, id="no encoding format"),
        pytest.param(lambda body: max(map(len, body["input"])) > 512 and 500, 69, id="a length limit"),
        pytest.param(lambda body: 400, 0, id="an unknown model"),
    ],
)
def test_an_endpoints_limits_cost_only_the_texts_that_exceed_them(server, refuses, examined):
    texts = ["long " * 200, *(f"Locker {number}" for number in range(69))]
    server.vectors, server.refuses = dict.fromkeys(texts, (1.0, 0.0)), refuses
    memories = [Memory(id=text, text=text, embedding=(1.0, 0.0)) for text in texts[:-1]]
    memories.append(Memory(id="stale", text=texts[-1], embedding=(0.0, 1.0)))
    checked = checking.check_vectors(endpoint.Endpoint(server.url, "m"), memories)
    assert (checked.examined, list(checked.stale)) == (examined, ["stale"] if examined else [])
    assert {70: "None", 69: "refused 1 of", 0: "--embedder-model"}[examined] in str(checked.problem)


def test_a_text_that_holds_a_secret_is_counted_and_never_sent(server):
    server.vectors = {"Lives in York.": [1.0, 0.0]}
    texts = ["The wifi password is Sunfl0wer90.", "Lives in York."]
    embedder = endpoint.Endpoint(server.url, None)
    checked = check_vectors(embedder, [Memory(id=text, text=text, embedding=(1.0, 0.0)) for text in texts])
    assert (checked.examined, checked.withheld, checked.problem) == (1, 1, None)
    with pytest.raises(EmbedderError, match="no text that holds a secret"):
        embedder.embed_query(texts[0])
    assert "Sunfl0wer90" not in str(server.requests)
