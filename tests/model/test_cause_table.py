"""A cause that is missing from the table, its rule or its explain page fails here."""

import re
from pathlib import Path

import pytest

import whymem
from whymem._model.causes import CAUSES, is_failure
from whymem._model.records import KINDS
from whymem._model.trace import STATIONS
from whymem._views.explain import explanation

PACKAGE = Path(whymem.__file__).parent
CHECKS = {"chains", "settlement", "identity", "content", "vectors", "recalls"}
RULES = "\n".join(path.read_text(encoding="utf-8") for path in (PACKAGE / "_engine").rglob("*.py"))
PAGES = "\n".join(path.read_text(encoding="utf-8") for path in (PACKAGE / "_views" / "explain").glob("*.md"))


@pytest.mark.parametrize("name", CAUSES)
def test_cause_has_a_full_entry_a_rule_and_a_page(name):
    cause = CAUSES[name]
    assert (cause.check in CHECKS) == bool(cause.prevention) == bool(cause.rank) == is_failure(cause.class_)
    assert bool(cause.needs) == is_failure(cause.class_)
    assert set(re.findall(r"\w+", cause.needs)) <= KINDS.keys()
    assert cause.station in (*STATIONS, None)
    assert f'"{name}"' in RULES
    assert explanation(name).startswith(f"# {name} ({cause.class_})")


def test_every_cause_of_a_rule_or_a_page_is_in_the_table():
    assert {*re.findall(r'cause="(\w+)"', RULES), *re.findall(r"(?m)^## (\w+)$", PAGES)} == set(CAUSES)


def test_no_two_failures_share_a_rank():
    ranks = [cause.rank for cause in CAUSES.values() if cause.rank]
    assert len(set(ranks)) == len(ranks)
