"""Hindsight's own dump, in a real PostgreSQL."""

import pytest

from support.contract import check_contract
from support.postgres import READER_PASSWORD
from support.server_stores import FIXTURES, Contents, cases, check_case

DUMP = (FIXTURES / "hindsight" / "dump.sql").read_text()


@pytest.fixture(scope="module")
def hindsight(postgres_server):
    """For tests that only read."""
    database = postgres_server.create_database()
    database.execute(DUMP)
    yield database
    postgres_server.drop_database(database)


@pytest.fixture(scope="module")
def contents(hindsight):
    return Contents(hindsight.url)


def altered(postgres, script):
    postgres.execute(DUMP + script)
    return Contents(postgres.url)


def test_a_mental_model_that_cites_an_invalidated_fact_itself_is_not_intact(postgres):
    postgres.execute((FIXTURES / "hindsight" / "dump-1.2.0.sql").read_text())
    case = {
        "artifact": "health",
        "scope": "emil",
        "at": "2027-01-02",
        "class": "wrong_source",
        "cause": "retired_but_served",
    }
    check_case(case, postgres.url)


def test_contract(hindsight):
    records = check_contract(hindsight.url, fingerprint=hindsight.fingerprint)
    assert {record.kind for record in records} == {"message", "memory", "audit", "job", "recall", "answer", "entity"}
    assert READER_PASSWORD not in repr(records)


@cases("hindsight")
def test_verdict(hindsight, case):
    check_case(case, hindsight.url)


def test_the_current_version_is_read_whole(contents):
    assert contents.gaps == []
    assert contents.coverage.complete("memory")
    assert contents.coverage.complete("message")


def test_a_mental_model_leads_through_observation_and_fact_to_the_conversation(contents):
    model = contents.one("memory", native_id="hobbies")
    fact, observation = map(contents.records.get, model.sources)
    assert (observation.layer, observation.reinforced, fact.layer) == ("observation", 2, "fact")
    assert fact.id in observation.sources
    assert contents.records[fact.sources[0]].text == "user: I keep bees on my allotment.\nassistant: Lovely."


def test_a_rewritten_observation_has_its_text_before_and_after(contents):
    row = contents.one("audit", actor="consolidation")
    assert (row.before, row.after) == ("Carmen keeps bees on her allotment.", contents.records[row.memory].text)
    assert contents.records[row.sources[0]].text == "Carmen sells honey at the Saturday market."


def test_a_failed_retain_is_one_job_with_the_text_that_was_lost(contents):
    job = contents.one("job", status="failed")
    assert "refused the request" in job.error
    assert contents.records[job.inputs[0]].text == "My passport expires in March 2031."


def test_a_document_that_gave_no_fact_is_still_a_message(contents):
    assert contents.records[contents.one("job", outputs=()).inputs[0]].text == "My locker number is 418."


def test_a_retain_claims_nothing_that_a_later_one_wrote(contents):
    first, second = sorted(contents.of("job", name="retain", scope={"user": "alice"}), key=lambda job: job.at)
    assert (first.inputs, first.outputs) == (None, None)
    assert contents.records[second.outputs[0]].text == "Alice cycles to the office."


def test_an_answer_has_hits_only_if_its_tool_calls_were_logged(contents):
    def hits(user):
        return contents.records[contents.one("answer", scope={"user": user}).recalls[0]].hits

    assert all(hit.memory in contents.records for hit in hits("carmen"))
    assert len(hits("carmen")) == 4
    assert hits("farah") is None


def test_an_empty_audit_log_means_not_recorded(postgres):
    coverage = altered(postgres, "DELETE FROM audit_log").coverage
    assert not coverage.recorded("recall")
    assert "HINDSIGHT_API_AUDIT_LOG_ENABLED" in coverage.reasons("recall")[0]


def test_text_that_was_not_kept_makes_only_its_bank_incomplete(postgres):
    coverage = altered(postgres, "UPDATE chunks SET chunk_text = '' WHERE bank_id = 'dana'").coverage
    assert not coverage.complete("message", {"user": "dana"})
    assert coverage.complete("message", {"user": "alice"})


def test_an_unknown_version_is_read_as_far_as_it_goes(postgres):
    contents = altered(
        postgres,
        """DROP TABLE observation_history, invalidated_memory_units;
        ALTER TABLE memory_units DROP COLUMN proof_count; ALTER TABLE chunks RENAME chunk_text TO body""",
    )
    (gap,) = (gap for gap in contents.gaps if not gap.harmless)
    assert gap.of == "message"
    assert all(name in gap.reason for name in ("observation_history", "memory_units.proof_count", "chunks.chunk_text"))
    assert len(contents.of("memory", layer="observation")) == 6
    assert not contents.coverage.complete("message")


def test_odd_json_hides_no_other_row(postgres):
    contents = altered(
        postgres,
        """UPDATE audit_log SET request = '[1]', response = '"x"' WHERE bank_id = 'carmen';
        UPDATE mental_models SET reflect_response = '{"based_on": [1]}';
        UPDATE async_operations SET task_payload = '{"contents": 3}', result_metadata = '[]' WHERE bank_id = 'dana';
        UPDATE chunks SET chunk_text = '[not json' WHERE bank_id = 'emil';
        UPDATE chunks SET chunk_text = '[1, {"content": "x"}]' WHERE bank_id = 'dana'""",
    )
    assert contents.gaps == []
    assert [contents.records[f"{bank}_profile_0"].text for bank in ("emil", "dana")] == [
        "[not json",
        '[1, {"content": "x"}]',
    ]


def test_a_table_that_may_not_be_read_is_a_blind_spot(postgres):
    postgres.execute(DUMP)
    postgres.execute(f'REVOKE ALL ON audit_log FROM PUBLIC, "{postgres.url.split("//")[1].split(":")[0]}"')
    contents = Contents(postgres.url)
    assert any("audit_log" in gap.reason for gap in contents.gaps)
    assert contents.of("memory")


def test_tenants_keep_their_banks_apart(postgres):
    tenant = DUMP.replace("public.", "acme.").replace("acme.vector", "public.vector")
    postgres.execute(f"{DUMP} CREATE SCHEMA acme; {tenant}")
    contents = Contents(postgres.owner_url)
    assert {"user": "alice", "schema": "acme"} in contents.scopes
    assert contents.records["acme:mental-model:carmen:hobbies"].scope == {"user": "carmen", "schema": "acme"}
    assert {"acme:alice_profile_0", "public:alice_profile_0"} <= contents.records.keys()
