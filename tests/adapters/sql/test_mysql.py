"""MySQL's dialect, on a real MariaDB server. WHYMEM_TEST_MYSQLD runs these on MySQL itself."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import whymem
from support.contract import check_contract
from support.postgres import READER_PASSWORD
from support.sql_tables import write_mapping
from whymem._cli.main import main
from whymem._model.errors import StoreError

UUID = "0f0e0d0c-0b0a-4908-8706-05040302010"
TABLES = f"""
CREATE TABLE chat (id bigint AUTO_INCREMENT PRIMARY KEY, user_id varchar(20), chat_id int,
    role enum('user', 'assistant'), body text CHARACTER SET latin1, sent_at datetime);
CREATE TABLE facts (id binary(16) PRIMARY KEY, user_id varchar(20) CHARACTER SET latin1, body text, source_ids json,
    active bit(1), confidence decimal(3, 2), created_at timestamp NULL, retired_at datetime);
INSERT INTO chat VALUES (1, 'ada', 7, 'user', 'I live in Leeds.', '2026-02-01 09:00:00'),
    (2, 'ada', 7, 'assistant', 'Thanks, 100% noted.', '2026-02-01 09:00:02'),
    (3, 'Ada', 8, 'user', 'My café is in York.', '2026-03-01 09:00:00');
INSERT INTO facts VALUES
    (unhex(replace('{UUID}1', '-', '')), 'ada', 'Ada lives in Leeds.', '[1]', 1, 0.9, from_unixtime(1769936405), 0),
    (unhex(replace('{UUID}2', '-', '')), 'Ada', 'Her café is in York. 東京 🐝', '[3]', 1, 0.8, '2026-03-02', NULL),
    (unhex(replace('{UUID}3', '-', '')), 'ada ', 'Ada kept bees once.', NULL, 0, NULL, NULL, NULL);
"""
ENTRIES = """
[[memory]]
sql = '''SELECT id, user_id AS "scope.user", body AS text, source_ids AS `sources.message`, active AS live, confidence,
    created_at AS at, retired_at FROM `facts` WHERE body NOT LIKE '%:draft%' '''
[[message]]
sql = '''SELECT id, user_id AS "scope.user", chat_id AS thread, role, body AS text, sent_at AS at FROM chat'''
"""


@pytest.fixture
def filled(on_mariadb):
    on_mariadb.execute(TABLES)
    return on_mariadb


def trace(store, artifact, **options):
    with whymem.open(store) as opened:
        return opened.trace(artifact, **options).to_dict()


def test_its_own_types_meet_the_contract(filled):
    records = {record.id: record for record in check_contract(filled.mapping(ENTRIES), fingerprint=filled.fingerprint)}
    leeds = records[f"{UUID}1"]
    assert (leeds.sources, leeds.live, leeds.confidence, leeds.retired_at) == (("message:1",), True, 0.9, None)
    assert (leeds.at.isoformat(), leeds.origin["table"]) == ("2026-02-01T09:00:05+00:00", "facts")
    assert records[f"{UUID}3"].live is False
    assert {record.scope["user"] for record in records.values()} >= {"ada", "Ada"}


def test_a_collation_that_ignores_case_does_not_hide_a_split_identity(filled):
    found = trace(filled.mapping(ENTRIES), "I don't know.", expected="Her café is in York", scope="ada")
    assert (found["verdict"]["cause"], found["verdict"]["culprit"]) == ("split_identity", f"{UUID}2")


def test_letters_that_a_column_cannot_hold_are_no_error(filled):
    found = trace(filled.mapping(ENTRIES), "東京 🐝", scope="東京")
    assert not any("could not be read" in spot for spot in found["blind_spots"])


def test_even_an_owner_cannot_write_through_a_mapping(filled, tmp_path):
    filled.execute("CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM chat; RETURN 1; END")
    before = filled.fingerprint()
    for sql in ("SELECT wipe() AS id, 'x' AS text", "DELETE FROM chat", "SELECT 1 AS id) q; DELETE FROM chat; -- "):
        mapping = write_mapping(tmp_path / "m.toml", filled.postgres.owner_url, f'[[memory]]\nsql = "{sql}"')
        with pytest.raises(StoreError, match="refused the query"):
            trace(mapping, "x")
    assert filled.fingerprint() == before


@pytest.mark.parametrize("hindrance", ["slow", "locked"])
def test_a_table_that_takes_too_long_is_a_blind_spot(filled, monkeypatch, hindrance):
    monkeypatch.setenv("WHYMEM_STATEMENT_TIMEOUT", "1")
    slow = ENTRIES.replace("FROM chat", "FROM chat WHERE sleep(id) = 0")
    with filled.connect() as writer:
        writer.query("LOCK TABLES chat WRITE" if hindrance == "locked" else "DO 0")
        found = trace(filled.mapping(slow if hindrance == "slow" else ENTRIES), f"{UUID}1")
    assert found["verdict"]["cause"] == "blind_spot"
    assert any("WHYMEM_STATEMENT_TIMEOUT" in spot for spot in found["blind_spots"])


def test_a_suspended_read_holds_no_lock(filled):
    with whymem.open(filled.mapping(ENTRIES)) as opened:
        records = iter(opened.export())
        next(record for record in records if record["kind"] == "memory")
        filled.execute("SET lock_wait_timeout = 1; ALTER TABLE facts ADD note text")
        assert sum(record["kind"] == "memory" for record in records) == 2


def test_a_running_query_and_a_writer_do_not_wait_for_each_other(filled, mariadb_server):
    # The last row waits for a named lock, so the query is caught after it has read the others.
    gated = "SELECT id, body AS text FROM facts WHERE active OR get_lock('gate', 20)"
    database, admin = mariadb_server.admin, mariadb_server.admin.connect()
    with admin, admin.cursor() as cursor, ThreadPoolExecutor() as pool:
        cursor.execute("SET GLOBAL TRANSACTION ISOLATION LEVEL SERIALIZABLE; DO get_lock('gate', 0)")
        try:
            with whymem.open(filled.mapping(f'[[memory]]\nsql = "{gated}"')) as opened:
                reading = pool.submit(lambda: list(opened.export()))
                waiting = "SELECT 1 FROM information_schema.processlist WHERE state = 'User lock'"
                while not (database.execute(waiting) or reading.done()):
                    time.sleep(0.01)
                assert not reading.done()
                with filled.connect() as writer, writer.cursor() as writes:
                    writes.execute("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1, autocommit = 0")
                    assert writes.execute("UPDATE facts SET body = 'Not committed.'") == 3
                    cursor.execute("DO release_lock('gate')")
                    texts = [record["text"] for record in reading.result() if record["kind"] == "memory"]
                    assert len(texts) == 3 and "Not committed." not in texts
        finally:
            cursor.execute("DO release_lock('gate'); SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def test_mistakes_are_named_and_no_password_is_shown(filled, tmp_path):
    for url, entries, words in [
        (filled.url, ENTRIES.replace("FROM chat", "FROM chats"), r"no table `\S*chats` .* \(found: chat, facts\)"),
        (filled.url, ENTRIES.replace("sent_at", "sent"), "no column `sent`"),
        (filled.url.replace(READER_PASSWORD, "wrong@/#s3cret"), ENTRIES, "Access denied.*MYSQL_PWD"),
        (f"{filled.url}&ssl-mode=REQUIRED", ENTRIES, "does not know the URL option `ssl-mode`"),
        (filled.url.replace(f"/{filled.postgres.name}", ""), ENTRIES, "not a valid URL"),
    ]:
        with pytest.raises(StoreError, match=words) as raised:
            trace(write_mapping(tmp_path / "m.toml", url, entries), "x")
        assert "s3cret" not in str(raised.value)


def test_init_maps_it(filled, tmp_path, monkeypatch):
    url = filled.url.replace("mysql:", "mariadb+aiomysql:")
    with pytest.raises(StoreError, match="whymem init"):
        whymem.open(url)
    result = CliRunner().invoke(main, ["init", url, "-o", str(tmp_path / "m.toml")], catch_exceptions=False)
    assert "MYSQL_PWD" in result.output and READER_PASSWORD not in result.output + (tmp_path / "m.toml").read_text()
    monkeypatch.setenv("MYSQL_PWD", READER_PASSWORD)
    with whymem.open(tmp_path / "m.toml") as opened:
        records = {record["id"]: record for record in opened.export()}
    assert (records[f"{UUID}1"]["sources"], records[f"{UUID}3"]["live"]) == (["message:1"], False)
    assert records["answer:2"]["question"] == "I live in Leeds."
