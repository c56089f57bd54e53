"""What `whymem init` makes of tables that could mislead it, and what it does when it is unsure."""

import tomllib

import pytest
from click.testing import CliRunner

import whymem
from whymem._cli.main import main

HOBBIES = ["pottery", "archery", "sailing", "fencing", "juggling", "rowing"]
FACTS = "CREATE TABLE facts (id INTEGER PRIMARY KEY, user_id TEXT, body TEXT, created_at TEXT);" + "".join(
    f"INSERT INTO facts VALUES ({n}, 'ada', 'Ada has taken up {hobby}.', '2026-02-0{n} 09:00:05');"
    for n, hobby in enumerate(HOBBIES, 1)
)
CHAT = "CREATE TABLE chat (id INTEGER PRIMARY KEY, user_id TEXT, role TEXT, body TEXT, created_at TEXT);" + "".join(
    f"INSERT INTO chat VALUES (NULL, 'ada', 'user', 'I have taken up {hobby}.', '2026-02-0{n} 09:00:00'),"
    f"(NULL, 'ada', 'assistant', 'That is good to hear.', '2026-02-0{n} 09:00:02');"
    for n, hobby in enumerate(HOBBIES, 1)
)


@pytest.fixture
def guess(on_sqlite, tmp_path):
    """Runs `init`, and gives the mapping and what was shown."""

    def run(script):
        on_sqlite.execute(script)
        result = CliRunner().invoke(main, ["init", on_sqlite.url, "-o", str(tmp_path / "m.toml")])
        assert result.exit_code == 0, result.output
        return tomllib.loads((tmp_path / "m.toml").read_text()), result.stderr

    return run


def test_samples_are_shown_and_not_written(guess, tmp_path):
    mapping, shown = guess(FACTS + CHAT)
    assert "user=ada  user  I have taken up pottery." in shown and "pottery" not in (tmp_path / "m.toml").read_text()
    assert "complete" not in mapping["message"][0]


@pytest.mark.parametrize(
    ("purge", "reason"), [("id < 3", "after the oldest memory"), ("id = 5", "have gaps"), ("id > 0", "was empty")]
)
def test_a_log_that_has_lost_rows_accuses_nobody(guess, tmp_path, purge, reason):
    mapping, _ = guess(f"{FACTS}{CHAT} DELETE FROM chat WHERE {purge}")
    assert mapping["message"][0]["complete"] is False and reason in mapping["message"][0]["reason"]
    with whymem.open(tmp_path / "m.toml") as opened:
        assert not opened.audit().findings


def test_one_side_of_a_conversation_is_not_complete(guess):
    mapping, _ = guess(FACTS + CHAT + "UPDATE chat SET role = 'user'")
    assert "both sides" in mapping["message"][0]["reason"]


def test_a_table_that_accuses_wholesale_is_commented_out(guess, tmp_path):
    others = "ALTER TABLE facts ADD message_id INTEGER; UPDATE facts SET message_id = 900 + id"
    mapping, shown = guess(FACTS + CHAT + others)
    assert "message" not in mapping and "dangling_id in 6 of 6 memory records" in shown
    assert "# [[message]]" in (tmp_path / "m.toml").read_text()
    with whymem.open(tmp_path / "m.toml") as opened:
        assert not opened.audit().findings


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("CREATE TABLE old_facts AS SELECT * FROM facts", "a copy of facts"),
        ("CREATE VIEW recent_chat AS SELECT * FROM chat", "a copy of chat"),
        (
            "CREATE TABLE tickets (id INTEGER PRIMARY KEY, user_id TEXT, body TEXT, created_at TEXT);"
            "INSERT INTO tickets VALUES (1, 'ada', 'The parcel came without its lid.', '2026-02-01 10:00:00')",
            "nothing ties them to the agent",
        ),
    ],
)
def test_an_unsure_table_is_commented_out(guess, other, words):
    mapping, shown = guess(FACTS + CHAT + other)
    assert (len(mapping["memory"]), len(mapping["message"])) == (1, 1) and words in shown


def test_prompts_are_not_messages(guess):
    mapping, shown = guess(
        FACTS + "CREATE TABLE prompts (id INTEGER PRIMARY KEY, role TEXT, body TEXT, created_at TEXT);"
        "INSERT INTO prompts VALUES (1, 'system', 'Answer in one line.', '2026-01-01'),"
        "(2, 'user', 'Sum up this thread.', '2026-01-01')"
    )
    assert "message" not in mapping and "left out prompts" in shown


def test_a_printed_dict_gives_its_text_and_its_source(guess, tmp_path):
    guess(
        "CREATE TABLE kept (id TEXT PRIMARY KEY, user_id TEXT, memory TEXT, created_at TEXT); INSERT INTO kept VALUES "
        """('a', 'bo', '{''memory'': "Bo''s bees swarm in May.", ''input'': ''they go off in May''}', '2026-02-01')"""
    )
    with whymem.open(tmp_path / "m.toml") as opened:
        records = {record["id"]: record for record in opened.export()}
    assert records["a"]["text"] == "Bo's bees swarm in May."
    assert [records[source]["text"] for source in records["a"]["sources"]] == ["they go off in May"]


def test_ids_that_look_like_epochs_are_owners(guess):
    rows = ", ".join(f"({n}, {1700000000 + n % 2}, 'Has taken up {HOBBIES[n]}.', {1780000000 + n})" for n in range(6))
    mapping, _ = guess(
        "CREATE TABLE lyudi (tg INTEGER PRIMARY KEY); INSERT INTO lyudi VALUES (1700000000), (1700000001);"
        f"CREATE TABLE pamyat (id INTEGER PRIMARY KEY, tg INTEGER, fakt TEXT, kogda INTEGER);"
        f"INSERT INTO pamyat VALUES {rows}"
    )
    assert 't.tg AS "scope.user"' in mapping["memory"][0]["sql"] and "t.kogda AS at" in mapping["memory"][0]["sql"]


def test_keys_with_short_values_and_a_reply_beside_its_message(guess):
    _, shown = guess(
        "CREATE TABLE facts (id INTEGER PRIMARY KEY, user_id TEXT, key TEXT, value TEXT);"
        "CREATE TABLE log (id INTEGER PRIMARY KEY, user_id TEXT, message TEXT, response TEXT);"
        "INSERT INTO facts VALUES (1, 'bo', 'city', 'Hull');"
        "INSERT INTO log VALUES (1, 'bo', 'i live in hull', 'That is good to know.')"
    )
    assert "user=bo  city: Hull" in shown and "user=bo  user  i live in hull" in shown


def test_values_of_every_type_in_one_column_do_not_stop_it(guess):
    odd = ["'{3: 4}'", "'{1, 2}'", "x'00ff'", "2.5", """'[{"text": null}]'""", """'"'"""]
    updates = "".join(f"UPDATE facts SET odd = {value} WHERE id = {n};" for n, value in enumerate(odd, 1))
    mapping, _ = guess(f"{FACTS} ALTER TABLE facts ADD odd; {updates}")
    assert "t.body AS text" in mapping["memory"][0]["sql"]


@pytest.mark.parametrize("marked", ["id = 1", "id < 4", "id > 4", "id % 2 = 0"])
def test_a_flag_on_texts_that_only_share_a_pattern_retires_nothing(guess, marked):
    mapping, _ = guess(f"{FACTS}{CHAT} ALTER TABLE facts ADD kiinni INTEGER; UPDATE facts SET kiinni = {marked};")
    assert " AS live" not in mapping["memory"][0]["sql"]


def test_receipts_with_two_times_are_no_jobs(guess):
    receipts = "SELECT id AS no, id AS chat_id, created_at AS x, datetime(created_at, '+1 second') AS y FROM chat"
    assert "job" not in guess(f"{FACTS}{CHAT} CREATE TABLE kuitit AS {receipts};")[0]


def test_speakers_in_an_sqlite_boolean_with_a_foreign_name_are_told_apart(guess, tmp_path):
    change = "ALTER TABLE chat ADD kone BOOLEAN; UPDATE chat SET kone = role = 'assistant'; ALTER TABLE chat DROP role;"
    guess(FACTS + CHAT + change)
    with whymem.open(tmp_path / "m.toml") as opened:
        roles = {record["text"]: record["role"] for record in opened.export() if record["kind"] == "message"}
    assert (roles["I have taken up pottery."], roles["That is good to hear."]) == ("user", "assistant")


@pytest.mark.parametrize(("asked", "complete"), [("I have taken up pottery.", True), ("I own a red kayak.", False)])
def test_questions_that_the_chat_lacks_make_it_incomplete(guess, tmp_path, asked, complete):
    exchanges = f"""
        CREATE TABLE asked (id INTEGER PRIMARY KEY, user_id TEXT, question TEXT, answer TEXT, created_at TEXT);
        INSERT INTO asked VALUES (1, 'ada', '{asked}', 'That is good to hear.', '2026-02-08 09:00:00');
        INSERT INTO facts VALUES (7, 'ada', 'Ada owns a red kayak.', '2026-02-08 09:00:05');"""
    mapping, _ = guess(FACTS + CHAT + exchanges)
    with whymem.open(tmp_path / "m.toml") as opened:
        assert opened.trace("Ada owns a red kayak.").verdict.cause == ("unsourced" if complete else "blind_spot")
    assert mapping["message"][0].get("complete", True) is complete
