"""`whymem init` on schemas that are unlike one another: see fixtures/sql/unlike/expected.toml."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

import whymem
from support.postgres import READER_PASSWORD
from whymem._cli.main import main

FOLDER = Path(__file__).parents[3] / "fixtures" / "sql" / "unlike"
EXPECTED = tomllib.loads((FOLDER / "expected.toml").read_text())


def without_table_names(script):
    for number, name in enumerate(re.findall(r'CREATE TABLE "?(\w+)', script)):
        script = re.sub(rf"\b{name}\b", f"t{number}", script)
    return script


@pytest.mark.parametrize("rename", [str, without_table_names], ids=["named", "nameless"])
@pytest.mark.parametrize("schema", EXPECTED)
def test_the_first_trace_is_right_and_no_finding_is_false(request, tmp_path, monkeypatch, schema, rename):
    expected = EXPECTED[schema]
    store = request.getfixturevalue(f"on_{expected['on']}")
    store.execute(rename((FOLDER / f"{schema}.sql").read_text()))
    result = CliRunner().invoke(main, ["init", store.url, "-o", str(tmp_path / "m.toml")], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert expected.get("remark", "") in (tmp_path / "m.toml").read_text()
    monkeypatch.setenv("PGPASSWORD", READER_PASSWORD)
    with whymem.open(tmp_path / "m.toml") as opened:
        records = {record["id"]: record for record in opened.export() if record["kind"] not in ("coverage", "answer")}
        assert Counter(record.get("role", record["kind"]) for record in records.values()) == expected["records"]
        memories = [record for record in records.values() if record["kind"] == "memory"]
        assert len({json.dumps(memory.get("scope")) for memory in memories}) == expected["scopes"]
        assert sum(memory.get("live") is False for memory in memories) == expected.get("retired", 0)
        owners = {json.dumps(record.get("scope")) for record in records.values() if record["kind"] == "message"}
        assert len(owners) == expected.get("owners", len(owners))
        for name, count in expected.get("fields", {}).items():
            assert sum(name in record for record in records.values()) == count, name
        for case in expected["traces"]:
            options = {name: case[name] for name in ("expected", "question", "scope") if name in case}
            trace = opened.trace(case["artifact"], **options).to_dict()
            assert trace["verdict"]["cause"] in case["causes"], trace["verdict"]
            assert case.get("culprit", "") in str(records.get(trace["verdict"]["culprit"]))
            assert case.get("source", "") in str(trace)
        assert {found.finding.cause for found in opened.audit().findings} <= set(expected.get("findings", ()))
