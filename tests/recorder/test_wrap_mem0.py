"""The wrapper, on clients with Mem0's signatures, and the log that it wrote around the real async client."""

import asyncio
import copy
import inspect
from types import SimpleNamespace

import pytest

from support.mem0_stores import FIXTURES, gaps, read
from whymem._recorder import Recorder

FOUND = {"results": [{"id": "m1", "memory": "Lives in Lisbon", "score": 0.4}]}


class Client:
    """As 2.x."""

    def __init__(self, result=FOUND):
        self.result, self.calls = result, []

    def add(self, messages, *, user_id=None, agent_id=None, run_id=None, metadata=None):
        return self.answer(messages, metadata)

    def search(self, query, *, top_k=20, filters=None, threshold=0.1, **kwargs):
        return self.answer(query, filters)

    def answer(self, *given):
        self.calls.append(given)
        if isinstance(self.result, BaseException):
            raise self.result
        return self.result

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.calls.append("closed")


class OldClient(Client):
    config = SimpleNamespace(vector_store=SimpleNamespace(provider="chroma"))

    def search(self, query, *, user_id=None, run_id=None, limit=100, filters=None, threshold=None):
        return self.answer(query)


class AsyncClient(Client):
    async def search(self, query, *, top_k=20, filters=None, threshold=0.1):
        return self.answer(query)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "agent.jsonl"


def test_add_passes_its_arguments_and_result_untouched(log):
    client = Client({"results": [{"id": "m1", "event": "ADD"}, {"id": "m2", "event": "DELETE"}]})
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "I moved"}, {"type": "image_url"}], "name": "Ada"},
        {"role": "assistant", "content": None},
    ]
    before, metadata = copy.deepcopy(turns), {}
    assert Recorder(log).wrap_mem0(client).add(turns, user_id="ada", run_id="r", metadata=metadata) is client.result
    assert client.calls[0][0] is turns
    assert client.calls[0][1] is metadata
    assert turns == before
    message, job = read(log)
    assert (message.text, message.author, message.scope) == ("I moved", "Ada", {"user": "ada", "run": "r"})
    assert (job.inputs, job.outputs, job.status) == ((message.id,), ("m1",), "settled")


@pytest.mark.parametrize(("results", "outputs"), [([], ()), ([{"id": "m1", "event": "DELETE"}], None)])
def test_an_add_claims_no_output_only_when_it_did_nothing(log, results, outputs):
    Recorder(log).wrap_mem0(Client({"results": results})).add(messages="I moved", user_id="ada")
    assert read(log)[1].outputs == outputs


def test_search_records_the_limit_that_this_release_obeyed(log):
    recorder, filters = Recorder(log), {"user_id": "ada", "topic": "home"}
    assert recorder.wrap_mem0(Client()).search("home?", filters=filters, limit=3) is FOUND
    recorder.wrap_mem0(OldClient()).search("home?", user_id="ada", limit=3)
    assert filters == {"user_id": "ada", "topic": "home"}
    assert [(item.scope, item.top_k, item.cutoff, item.score_kind) for item in read(log)] == [
        ({"user": "ada"}, 20, 0.1, "similarity"),
        ({"user": "ada"}, 3, None, "distance"),
    ]


def test_a_filter_that_no_scope_can_express_is_recorded_as_unknown(log):
    Recorder(log).wrap_mem0(Client()).search("home?", filters={"agent_id": "a", "user_id": {"in": ["ada", "bo"]}})
    assert read(log)[0].scope is None


def test_the_clients_own_errors_reach_the_application_and_are_recorded(log):
    error = TimeoutError()
    memory = Recorder(log).wrap_mem0(Client(error))
    for call in (memory.add, memory.search):
        with pytest.raises(TimeoutError) as raised:
            call("text")
        assert raised.value is error
    assert [item.status for item in read(log)[1:]] == ["failed", "error"]


def test_an_async_client_stays_async(log):
    memory = Recorder(log).wrap_mem0(AsyncClient())
    assert inspect.iscoroutinefunction(memory.search)
    assert asyncio.run(memory.search("home?", filters={"user_id": "ada"})) is FOUND
    assert read(log)[0].hits[0].memory == "m1"


def test_a_recorder_that_cannot_record_changes_nothing(tmp_path, log):
    assert Recorder(tmp_path).wrap_mem0(Client()).add("text") is FOUND
    assert Recorder(log).wrap_mem0(Client()).search("home?", filters="not a mapping") is FOUND
    assert Recorder(log).wrap_mem0(stranger := object()) is stranger


def test_the_wrapper_stands_in_for_the_client_and_wrapping_twice_records_once(log):
    client, recorder = Client(), Recorder(log)
    with recorder.wrap_mem0(recorder.wrap_mem0(client)) as memory:
        memory.result = []
        assert isinstance(memory, Client)
        assert memory.search("home?") is client.result
    assert client.calls[-1] == "closed"
    assert [recall.hits for recall in read(log)] == [()]


def test_the_real_async_client_left_a_settled_write_and_both_recalls():
    items = read(FIXTURES / "2.2.1-pgvector" / "recorded.jsonl")
    assert not gaps(items)
    message, job, found, empty = items
    assert (job.inputs, job.status) == ((message.id,), "settled")
    assert [hit.memory for hit in found.hits] == list(job.outputs)
    assert empty.hits == ()
