"""An audit that has counted enough unsure pairs looks only for sure ones, and finds the same."""

from pathlib import Path

import pytest

import whymem
from support.audits import fact, record, write
from whymem._audit import examine, run, wording
from whymem._judge.lookup import Lookup

WORDINGS = Path(__file__).parents[1] / "judge" / "wordings"


def cells(name):
    lines = (WORDINGS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")][1:] for line in lines if not line.startswith("#")]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Each wording of a rival, and of a correction that no memory kept, in a scope of its own."""
    parts = []
    for number, (first, second) in enumerate(cells("rivals")):
        parts += [fact(f"a{number}", first, 0, f"r{number}"), fact(f"b{number}", second, 9000, f"r{number}")]
    for number, (said, stored, later) in enumerate(cells("corrections")):
        parts.append(fact(f"c{number}", stored, 0, f"c{number}", said=said))
        parts.append(record("message", f"later{number}", 9000, f"c{number}", role="user", text=later))
    with whymem.open(write(tmp_path_factory.mktemp("wordings") / "s.jsonl", *parts)) as opened:
        yield opened


@pytest.fixture(scope="module")
def whole(store):
    return store.audit(unsure=True)


@pytest.fixture(autouse=True)
def short_cuts(whole, monkeypatch):
    monkeypatch.setattr(examine, "MANY", 1)


def content(result):
    return next(check for check in result.checks if check.name == "content")


def test_skimming_finds_every_fault_that_reading_does(store, whole, monkeypatch):
    monkeypatch.setattr(run, "MOST_UNSURE", 0)
    skimmed = store.audit()
    assert skimmed.to_dict()["findings"] == whole.to_dict()["findings"]
    assert {"both_live", "never_extracted"} <= whole.by_cause().keys()


def test_a_count_that_was_stopped_says_so(store, whole, monkeypatch):
    monkeypatch.setattr(run, "MOST_UNSURE", 3)
    skimmed = store.audit()
    assert 3 <= content(skimmed).unsure < content(whole).unsure
    assert content(skimmed).to_dict()["more_unsure"]
    assert "at least" in content(skimmed).reason
    assert f"at least {skimmed.unsure_count} unsure" in wording.headline(skimmed)


def test_listing_the_unsure_pairs_counts_them_all(store, whole, monkeypatch):
    monkeypatch.setattr(run, "MOST_UNSURE", 3)
    listed = store.audit(unsure=True)
    assert (listed.unsure_count, content(listed).more_unsure) == (whole.unsure_count, False)


def test_a_check_that_stopped_counting_does_not_pass(tmp_path, monkeypatch):
    with whymem.open(write(tmp_path / "s.jsonl", fact("m1", "The rent is 900 euros"))) as opened:
        assert content(opened.audit()).status == "pass"
        monkeypatch.setattr(run, "MOST_UNSURE", 0)
        assert content(opened.audit()).status == "unknown"


def test_seeking_a_source_nearby_first_gives_the_same_findings(tmp_path, monkeypatch):
    parts = []
    for number, (said, stored) in enumerate(cells("sources")):
        # In every other scope an older message says just what the memory does.
        turns = [(-90_000, stored)] * (number % 2) + [(0, said.split(" >> ")[-1])]
        parts += [
            record("message", f"s{number}{at}", at, f"u{number}", role="user", thread=f"t{number}{at}", text=text)
            for at, text in turns
        ]
        parts.append(record("memory", f"m{number}", 1, f"u{number}", text=stored))
    with whymem.open(write(tmp_path / "s.jsonl", *parts)) as opened:
        quick = opened.audit(unsure=True).to_dict()
        monkeypatch.setattr(examine, "MANY", 10_000)
        assert quick["findings"] == opened.audit(unsure=True).to_dict()["findings"]
    assert any(found["cause"] == "distorted" for found in quick["findings"])


def test_a_memory_without_signs_is_not_searched_for_unless_some_text_bears_on_it(tmp_path, monkeypatch):
    searched, search = [], Lookup.on_subject
    monkeypatch.setattr(
        Lookup, "on_subject", lambda *given, **more: searched.append(given[2]) or search(*given, **more)
    )
    monkeypatch.setattr(run, "MOST_UNSURE", 0)
    texts = ["Ada plays the cello in a village band.", "Ada drinks coffee.", "Ada lives in Leeds."]
    talk = ["I do not drink coffee.", "I moved to York."]
    parts = [fact(f"m{number}", text, number) for number, text in enumerate(texts)]
    parts += [record("message", f"t{number}", 9000, role="user", text=text) for number, text in enumerate(talk)]
    with whymem.open(write(tmp_path / "s.jsonl", *parts)) as opened:
        assert len(opened.audit().by_cause()["never_extracted"]) == 2
    assert set(searched) == set(texts[1:])
