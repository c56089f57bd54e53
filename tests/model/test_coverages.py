import pytest

from whymem._model.coverage import Coverages
from whymem._model.records import Coverage


def claim(store, **fields):
    return Coverage(id=store, of="message", complete=False, origin={"store": store}, **fields)


@pytest.mark.parametrize(("needs_store", "shown"), [(True, ["purged"]), (None, ["add a --store", "purged"])])
def test_a_call_for_another_store_is_dropped_by_its_flag_and_not_by_its_words(needs_store, shown):
    asking = claim("a", reason="add a --store", needs_store=needs_store)
    assert Coverages([asking]).reasons("message") == ["add a --store"]
    assert Coverages([asking, claim("b", reason="purged")]).reasons("message") == shown
