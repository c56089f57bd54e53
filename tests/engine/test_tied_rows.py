"""Audit rows with one time and no `seq` give the same trace in any order."""

import json
from itertools import pairwise, permutations

import pytest

from support.stores import audit, memory, message, verdict


def moves(cities, *, with_before):
    """The memory is rewritten through these cities in one transaction. The rows' ids give no hint of their order."""
    texts = [f"Ada lives in {city}." for city in cities]
    rows = [
        audit(f"h{9 - number}", "update", "m1", 5, before=before if with_before else None, after=after)
        for number, (before, after) in enumerate(pairwise(texts))
    ]
    told = [message("s1", f"I live in {cities[0]}.", 2), message("s2", f"I live in {cities[-1]} now.", 5)]
    return [*told, memory("m1", texts[-1], 2, "s2"), audit("h0", "add", "m1", 2, after=texts[0])], rows


@pytest.mark.parametrize("with_before", [True, False])
@pytest.mark.parametrize("cities", ["Leeds Hull York", "Leeds Bath Hull York", "Leeds Hull Leeds York"])
def test_rows_of_one_transaction_give_one_verdict(trace, cities, with_before):
    fixed, rows = moves(cities.split(), with_before=with_before)
    in_sequence = [row | {"seq": number} for number, row in enumerate(rows, 1)]
    for artifact in ("m1", *(row["id"] for row in rows)):
        right = verdict(trace(artifact, fixed, in_sequence))
        assert {verdict(trace(artifact, fixed, order)) for order in permutations(rows)} == {right}


def test_a_tied_row_follows_the_one_that_wrote_its_before(store, cli):
    fixed, rows = moves(["Leeds", "Bath", "Hull", "York"], with_before=True)
    for order in permutations(rows):
        shown = cli("show", "m1", "--json", "--store", store(fixed, order)).stdout.splitlines()
        assert [json.loads(line)["id"] for line in shown] == ["m1", "h0", "h9", "h8", "h7"]


def test_tied_deletes_of_an_unknown_id_have_one_culprit(trace):
    fixed, _ = moves(["Leeds"], with_before=True)
    rows = [audit(key, "delete", "m9", 5) for key in ("h1", "h2")]
    assert len({verdict(trace("m9", fixed, order)) for order in permutations(rows)}) == 1
