"""What an absence in a Mem0 store is allowed to prove."""

import pytest

import whymem
from support.mem0_stores import Writer, copy_of, coverage, execute, store

SHARED = store("2.2.1-shared")


def test_the_history_alone_records_no_memories_and_names_the_other_half():
    claims = coverage(store("2.2.0-chroma") / "history.db")
    assert not claims.recorded("memory")
    assert "add the vector store" in claims.reasons("memory")[0]
    assert not claims.complete("message", {"user": "hana"})


def test_the_vectors_alone_record_no_history_and_name_the_other_half():
    claims = coverage(store("2.2.0-chroma") / "chroma")
    assert claims.complete("memory")
    assert not claims.recorded("audit")
    assert "history.db" in claims.reasons("audit")[0]


def test_1_x_records_no_messages_and_no_release_records_recalls():
    assert not coverage(store("1.0.11-chroma")).recorded("message")
    assert not coverage(store("2.2.1-qdrant")).recorded("recall")


@pytest.mark.parametrize(
    ("user", "complete"),
    [("hana", True), ("erin", True), ("dave", False), ("olga", False), ("pat", False), ("nobody", False)],
)
def test_messages_are_complete_only_where_none_can_be_missing(user, complete):
    assert coverage(store("2.2.1-qdrant")).complete("message", {"user": user}) is complete


def test_a_memory_from_before_an_upgrade_makes_its_users_messages_incomplete(tmp_path):
    folder = copy_of("2.2.1-qdrant", tmp_path)
    Writer(folder).add("Knits", user_id="hana")
    assert not coverage(folder).complete("message", {"user": "hana"})


@pytest.mark.parametrize("name", ["2.2.0-chroma", "0.1.118-erased", "2.2.1-shared"])
def test_rejected_inserts_and_an_erased_folder_leave_memories_complete(name):
    assert coverage(store(name)).complete("memory")


def test_a_history_shared_with_an_unread_collection_proves_no_lost_write():
    claims = coverage(SHARED / "history.db", SHARED / "qdrant/collection/shop/storage.sqlite")
    assert "another application may share" in claims.reasons("memory")[0]
    complete = {user for user in ("alice", "rob", "sam", "tess") if claims.complete("memory", {"user": user})}
    assert complete == {"sam"}


def test_a_shared_history_is_seen_without_messages_too(tmp_path):
    folder = copy_of("0.1.118-qdrant", tmp_path)
    writer = Writer(folder)
    writer.log("elsewhere-1", "ADD", None, "Likes jazz")
    assert coverage(folder).complete("memory")
    writer.add("Likes rain")
    writer.log("elsewhere-2", "ADD", None, "Likes snow")
    assert not coverage(folder).complete("memory")
    assert coverage(folder).complete("memory", {"user": "alice"})


def test_repeated_lost_writes_never_pass_the_settlement_check(tmp_path):
    writer = Writer(folder := copy_of("0.1.118-qdrant", tmp_path))
    for number in range(3):
        writer.log(f"lost-{number}", "ADD", None, f"Has locker {number}")
        writer.add(f"Visited room {number}")
    with whymem.open(folder) as opened:
        (settlement,) = (check for check in opened.audit().checks if check.name == "settlement")
    assert settlement.status != "pass"
    assert "those writes were lost" in settlement.reason


def test_halves_of_two_different_stores_accuse_neither():
    claims = coverage(store("1.0.11-chroma") / "history.db", store("0.1.118-qdrant") / "qdrant")
    assert not claims.complete("memory")
    assert not claims.complete("audit")


def test_a_history_that_is_newer_than_the_memories_is_incomplete(tmp_path):
    folder = copy_of("0.1.118-qdrant", tmp_path)
    assert coverage(folder).complete("audit")
    execute(folder / "history.db", "DELETE FROM history WHERE event = 'ADD' AND new_memory LIKE 'Locker%'")
    assert not coverage(folder).complete("audit")
