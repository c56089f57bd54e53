"""Bad mappings, bad connections and limited roles: a clear message or a blind spot, and never a write."""

import gzip
import json

import pytest
from click.testing import CliRunner

import whymem
from support.postgres import READER_PASSWORD
from support.sql_tables import write_mapping
from whymem._cli.main import main
from whymem._model.errors import StoreError

TABLES = """
CREATE TABLE chat (id text, who text, role text, body text);
CREATE TABLE facts (id text, who text, body text, source text);
INSERT INTO chat VALUES ('t1', 'ada', 'user', 'I live in Leeds.');
INSERT INTO facts VALUES ('m1', 'ada', 'Ada lives in Leeds.', 't1');
"""
MEMORY = "[[memory]]\nsql = 'SELECT id, who AS scope, body AS text, source AS sources FROM facts'\n"
BOTH = MEMORY + "[[message]]\nsql = 'SELECT id, who AS scope, role, body AS text FROM chat'\n"


def trace(mapping, artifact="m1", **options):
    with whymem.open(mapping) as opened:
        return opened.trace(artifact, **options).to_dict()


def refusal(mapping):
    result = CliRunner().invoke(main, ["trace", "m1", "--store", str(mapping)], catch_exceptions=False)
    assert result.exit_code == 2, result.output
    assert READER_PASSWORD not in result.output
    return result.stderr


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT * FROM audit", ["no table `audit`", "found: chat, facts"]),
        ("SELECT id, content AS text FROM facts", ["no column `content`", "facts has: id, who, body, source"]),
        ("SELECT id, body FROM facts", ["no column `text`", "it has: id, body"]),
        ("SELECT id, who AS scope.user, body AS text FROM facts", ["double quotes"]),
        ('SELECT id, body AS text, source AS "sources.mesage" FROM facts', ["`mesage`"]),
        ("SELECT id, body AS text FROM facts WHERE who = :who", []),
    ],
)
def test_a_mistake_in_the_sql_names_the_entry(store, sql, words):
    store.execute(TABLES)
    message = refusal(store.mapping(f"[[memory]]\nsql = '{sql}'"))
    assert all(word in message for word in [*words, "`[[memory]]` entry", "agent.toml"]), message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("url = 'agent.db'\n[[memories]]\nsql = 'x'", "unknown key `memories`; did you mean `memory`?"),
        ("url = 'agent.db'\n[[memory]]\nsql = 'x'\ncompleet = false", "unknown key `compleet`"),
        ("url = 'agent.db'\n[[memory]]\nquery = 'x'", "unknown key `query`"),
        ("url = 'agent.db'\n[[memory]]\nsql = 'x'\nsince = 'spring'", "bad `since`"),
        ("url = 'agent.db'\n[[memory]]\nsql = 'x'\nname = 'my notes'", "bad `name` 'my notes': use only letters"),
        ("url = 'agent.db'\n[[memory]]\nsql = 'x'\ncomplete = 'no'", "bad `complete`: input should be a valid boolean"),
        ("url = 'agent.db'\nmemory = ['x']\n[[message]]\nsql = 'x'", "it is not a table"),
        ("url = 'agent.db'\n[[memory]]\nsql = ''", "it has no `sql`"),
        ("url = 'agent.db'\n[[memory]]\nsql = 'x", "not valid TOML"),
        ("[[memory]]\nsql = 'x'\nurl = 'agent.db'", "belongs at the top"),
        ("[[memory]]\nsql = 'x'", "must name its database"),
        ("url = 'none.db'\n[[memory]]\nsql = 'x'", "no file at"),
        ("url = 'm.toml'\n[[memory]]\nsql = 'x'", "not an SQLite database"),
        ("url_env = 'WHYMEM_UNSET'\n[[memory]]\nsql = 'x'", "WHYMEM_UNSET, which is not set"),
        (f"url_env = 'postgresql://u:{READER_PASSWORD}@h/d'\n[[memory]]\nsql = 'x'", "a URL goes in `url`"),
        (f"url = 'host=h password={READER_PASSWORD}'\n[[memory]]\nsql = 'x'", "must be an SQLite file"),
        (f"url = 'postgresql://u:{READER_PASSWORD}@h/d?no=1'\n[[memory]]\nsql = 'x'", "not a valid URL"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, text, words):
    (tmp_path / "m.toml").write_text(text)
    assert words in refusal(tmp_path / "m.toml")


@pytest.mark.parametrize(
    "encode",
    [
        lambda t: t.encode("utf-16"),
        lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda t: gzip.compress(t.encode()),
    ],
)
def test_a_mapping_is_read_however_it_was_saved(on_sqlite, tmp_path, monkeypatch, encode):
    on_sqlite.execute(TABLES)
    monkeypatch.setenv("AGENT_DB", "sqlite:///agent.db")
    (tmp_path / "mapping.txt").write_bytes(encode(f"# ours\nurl_env = 'AGENT_DB'\n{BOTH}"))
    assert trace(tmp_path / "mapping.txt")["verdict"]["cause"] == "verified"


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM facts RETURNING id, body AS text",
        "WITH gone AS (DELETE FROM facts RETURNING *) SELECT id, body AS text FROM gone",
        "SELECT id, wipe() AS text FROM facts",
        "SELECT 1) AS q; COMMIT; BEGIN READ WRITE; DELETE FROM facts; COMMIT; SELECT * FROM (SELECT 1",
    ],
)
def test_a_mapping_that_writes_is_refused_even_for_the_owner(store, tmp_path, sql):
    store.execute(TABLES)
    if store.postgres:
        store.execute("CREATE FUNCTION wipe() RETURNS text AS 'DELETE FROM facts RETURNING body' LANGUAGE sql")
    url = store.postgres.owner_url if store.postgres else store.url
    assert "refused the query" in refusal(write_mapping(tmp_path / "m.toml", url, f"[[memory]]\nsql = '{sql}'"))
    with store.connect() as connection:
        assert connection.execute("SELECT count(*) FROM facts").fetchone() == (1,)


def test_what_the_user_types_is_only_ever_a_value(store):
    store.execute(TABLES)
    awkward = "x'); DELETE FROM facts; -- :p0 %s \\"
    assert trace(store.mapping(BOTH), awkward, scope=awkward)["verdict"]["cause"] == "not_found"


def test_no_output_holds_the_password(on_postgres):
    on_postgres.execute(TABLES)
    found = trace(on_postgres.mapping(BOTH))
    assert found["verdict"]["cause"] == "verified" and READER_PASSWORD not in json.dumps(found)
    assert "whymem init" in refusal(on_postgres.url)


def test_a_refused_connection_says_what_to_check(tmp_path):
    url = f"postgresql://reader:{READER_PASSWORD}@/agent?host={tmp_path}"
    assert "that the server is up" in refusal(write_mapping(tmp_path / "m.toml", url, MEMORY))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("REVOKE SELECT ON chat FROM reader", "permission denied"),
        ("ALTER TABLE chat ENABLE ROW LEVEL SECURITY", "row-level security"),
        ("BEGIN; LOCK TABLE chat", "timeout"),
    ],
)
def test_rows_that_cannot_be_seen_are_a_blind_spot_and_no_fault(on_postgres, monkeypatch, change, words):
    on_postgres.execute(TABLES)
    monkeypatch.setenv("WHYMEM_STATEMENT_TIMEOUT", "1")
    with on_postgres.connect() as connection:
        connection.execute(change)
        found = trace(on_postgres.mapping(BOTH))
    assert found["verdict"]["cause"] == "blind_spot"
    assert any(words in spot for spot in found["blind_spots"]), found["blind_spots"]


@pytest.mark.parametrize("change", ["REVOKE SELECT ON log FROM reader", "ALTER TABLE log ENABLE ROW LEVEL SECURITY"])
def test_audit_rows_that_cannot_be_seen_rule_out_intact(on_postgres, change):
    on_postgres.execute(
        """CREATE TABLE facts (id text, body text); CREATE TABLE log (id text, fact text, action text);
        INSERT INTO facts VALUES ('m', 'Ada likes tea.')"""
    )
    mapping = on_postgres.mapping(
        """[[memory]]
        sql = "SELECT id, body AS text, 't' AS sources FROM facts"
        [[message]]
        sql = "SELECT 't' AS id, 'user' AS role, 'Ada likes tea.' AS text"
        [[audit]]
        sql = "SELECT id, fact AS memory, action FROM log"
        """
    )
    with whymem.open(mapping) as store:
        assert store.trace("m").verdict.cause == "verified"
        on_postgres.execute(change)
        assert store.trace("m").verdict.cause == "blind_spot"


def test_a_store_of_which_nothing_can_be_read_is_an_error(on_postgres):
    on_postgres.execute(TABLES + "REVOKE SELECT ON facts FROM reader")
    with pytest.raises(StoreError, match="grant SELECT"):
        trace(on_postgres.mapping(MEMORY))
