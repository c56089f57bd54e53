"""The Letta server's tables, as the real server wrote them."""

from contextlib import closing
from pathlib import Path

import pytest

from support.contract import check_contract
from support.dumps import load_dump
from support.reading import Reading
from support.server_stores import check_case
from whymem._stores.reader import Reader
from whymem.adapter import StoreError
from whymem.adapter._contract import Selection
from whymem_adapters.letta.edits import edits_of
from whymem_adapters.letta.model import Call

CAROL = {"user": "carol", "agent": "carol-assistant"}
AGENT = "(SELECT id FROM agents WHERE name = '{}-assistant')".format


@pytest.fixture
def server(postgres):
    load_dump(postgres, Path(__file__).parents[3] / "fixtures" / "letta" / "server.sql.gz")
    return postgres


def test_the_tables_keep_the_contract(server):
    check_contract(server.url, fingerprint=server.fingerprint)


def test_each_answer_has_the_prompt_that_was_really_sent(server):
    reading = Reading(server.url)

    def shown(**answer):
        return {hit.text for hit in reading.records[reading.one("answer", **answer).recalls[0]].hits}

    assert "Lives in Leeds" in shown(question="I play the cello.")
    assert "Prefers trains" in shown(question="Do I have any allergies?")
    assert "Allergic to peanuts" not in shown(question="Do I have any allergies?")


def test_a_rewrite_is_compared_with_the_prompt_before_it(server):
    rows = Reading(server.url).of("audit", scope=CAROL, actor="assistant")
    assert sorted(row.after for row in rows) == ["Allergic to peanuts", "Prefers trains", "Works at Initech"]


def test_an_archival_search_names_its_passage_and_the_passage_its_message(server):
    reading = Reading(server.url)
    passage = reading.records[reading.one("recall", query="dog").hits[0].memory]
    assert passage.id.startswith("passage-")
    assert reading.records[passage.likely_sources[0]].text == "My dog is called Rex."


def test_a_selection_loads_only_the_agents_that_it_can_touch(server):
    with closing(Reader.open([server.url])) as reader:
        for selection in (Selection(scopes=(CAROL,)), Selection(words=("peanuts",))):
            assert {item.scope["user"] for item in reader.adapters[0].read(selection)} == {"carol"}


def test_an_edit_to_a_shared_block_shows_in_every_agent_that_has_it(server):
    server.execute(
        f"""DELETE FROM provider_traces; DELETE FROM messages WHERE agent_id = {AGENT("carol")};
        UPDATE blocks_agents SET block_id = (SELECT id FROM block WHERE value LIKE '%Bergen')
        WHERE agent_id = {AGENT("carol")} AND block_label = 'human'"""
    )
    reading = Reading(server.url)
    line = reading.one("memory", scope=CAROL, text="Lives in Bergen")
    assert reading.changes(line.id)[-1] == ("update", "Lives in Oslo", "Lives in Bergen")
    assert not reading.coverage.complete("message", CAROL)


def test_agents_of_one_name_are_known_by_their_ids(server):
    server.execute("UPDATE agents SET name = 'helper'")
    agents = {memory.scope["agent"] for memory in Reading(server.url).of("memory")}
    assert agents == {identity for (identity,) in server.execute("SELECT id FROM agents")}


def test_an_older_release_is_read_as_far_as_it_goes(server):
    server.execute(
        "DROP TABLE provider_traces, archives_agents, identities_agents;"
        "ALTER TABLE messages DROP conversation_id, DROP tool_returns, DROP step_id"
    )
    reading = Reading(server.url)
    assert reading.one("memory", text="Lives in York").scope == {"agent": "alice-assistant"}
    assert reading.one("job", status="failed", name="memory_replace")
    passages, rewrite = sorted((gap.reason for gap in reading.gaps), reverse=True)
    assert "archival passages" in passages
    assert "carol-assistant, a block was rewritten whole" in rewrite


@pytest.mark.parametrize("table", ["messages", "block", "provider_traces"])
def test_a_table_that_is_denied_is_a_blind_spot(server, table):
    server.execute(f"REVOKE SELECT ON {table} FROM reader")
    reading = Reading(server.url)
    assert any("permission denied" in gap.reason for gap in reading.gaps)
    assert reading.one("memory", layer="archival")
    assert {row.before for row in reading.of("audit", action="delete")} <= {"Keeps bees"}


def test_without_the_list_of_agents_the_error_says_what_to_grant(server):
    server.execute("REVOKE SELECT ON agents FROM reader")
    with pytest.raises(StoreError, match="needs SELECT on agents"):
        Reading(server.url)


def test_rows_that_a_policy_hides_are_not_taken_for_deleted(server):
    server.execute(
        "ALTER TABLE block ENABLE ROW LEVEL SECURITY; ALTER TABLE archival_passages ENABLE ROW LEVEL SECURITY"
    )
    reading = Reading(server.url)
    assert not reading.coverage.complete("memory")
    assert not reading.of("memory", live=False)


def test_a_deleted_conversation_still_explains_what_it_wrote(server):
    assert server.execute(f"SELECT 1 FROM messages WHERE is_deleted AND agent_id = {AGENT('dave')}")
    reading = Reading(server.url)
    line = reading.one("memory", text="Drives a Saab")
    assert reading.changes(line.id) == [("add", None, "Drives a Volvo"), ("update", "Drives a Volvo", "Drives a Saab")]
    assert [reading.records[name].text for name in line.likely_sources] == ["Tidy up your notes."]


def test_a_conversations_own_copy_of_a_block_is_kept_apart(server):
    reading = Reading(server.url)
    own, copy = (reading.one("memory", text=f"Works in {town}") for town in ("Hull", "Derby"))
    assert (own.live, copy.live, own.scope["conversation"]) == (None, None, "default")
    assert reading.changes(copy.id) == [("update", "Works in Hull", "Works in Derby")]
    for town, line in (("Hull", own), ("Derby", copy)):
        answer = reading.one("answer", text=f"You work in {town}.")
        shown = [reading.records[hit.memory] for hit in reading.records[answer.recalls[0]].hits]
        assert answer.scope == line.scope
        assert all(memory.scope.items() <= answer.scope.items() for memory in shown)
    check_case({"artifact": "You work in Hull.", "class": "intact", "cause": "verified"}, server.url)


def test_a_patch_that_moves_a_block_keeps_its_history(server):
    reading = Reading(server.url)
    lines = reading.of("memory", scope={"user": "farah", "agent": "farah-assistant"})
    # The server renames first, and then loses the same patch's update, though it reports both as done.
    assert {(line.text, line.live) for line in lines if line.extra["block"] == "person"} == {
        ("Speaks Welsh", None),
        ("Keeps bees", False),
    }
    assert "human" not in [line.extra["block"] for line in lines]


def test_text_beside_a_tool_call_is_an_answer_only_where_the_user_saw_it(server):
    assert Reading(server.url).one("answer", text="You speak Welsh.").recalls
    server.execute("UPDATE agents SET agent_type = 'memgpt_v2_agent'")
    assert not Reading(server.url).of("answer", text="You speak Welsh.")


def test_a_delete_that_fails_and_reports_success_is_a_failed_job(server):
    reading = Reading(server.url)
    assert reading.one("job", name="memory", status="failed").error.startswith("Error performing delete")


def test_an_edit_of_memory_in_git_that_no_call_explains_is_not_the_developers(server):
    server.execute(
        f"""INSERT INTO agents_tags (agent_id, tag) VALUES ({AGENT("alice")}, 'git-memory-enabled');
        UPDATE block SET value = replace(value, 'cello', 'tuba')"""
    )
    reading = Reading(server.url)
    line = reading.one("memory", text="Plays the tuba")
    assert line.sources is None and not reading.coverage.complete("message", line.scope)


def test_a_file_tools_edit_of_memory_in_git_is_replayed():
    path = "/home/dev/.letta/agents/agent-1/memory/system/human.md"
    call = Call(
        "c", "Edit", {"file_path": path, "old_string": "Leeds", "new_string": "York"}, None, {}, status="settled"
    )
    (edit,) = edits_of([call])
    assert (edit.block, edit.apply("Lives in Leeds")) == ("system/human", "Lives in York")
    assert edit.apply("Lives in Leeds, born in Leeds") == "Lives in York, born in Leeds"
