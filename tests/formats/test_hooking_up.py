"""The recipes of docs/hooking-up.md, run as they are written."""

import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import report

GUIDE = (Path(__file__).parents[2] / "docs" / "hooking-up.md").read_text("utf-8")


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.mark.skipif(not shutil.which("jq"), reason="the recipe uses jq")
def test_a_line_for_each_cycle(tmp_path):
    subprocess.run(["sh", "-c", first_block("sh")], cwd=tmp_path, check=True)
    rows = report((tmp_path / "rastros.jsonl").read_bytes())["rows"]
    assert [(row["status"], row["input"]) for row in rows] == [("keep", 9000), ("error", None)]


def test_steps_and_verdicts_together_with_the_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(first_block("python"), recipe := {})
    counts = {"cache_read_input_tokens": 8000, "cache_creation_input_tokens": 1000}
    reply = SimpleNamespace(
        model="claude-sonnet-4-5",
        usage=SimpleNamespace(input_tokens=10, output_tokens=100, **counts),
        content=[SimpleNamespace(type="text"), SimpleNamespace(type="tool_use", name="grep")],
    )
    recipe["log_step"](1, 1, reply)
    recipe["log_step"](1, 2, reply)
    recipe["log_verdict"](1, "keep", "synonyms")
    recipe["log_step"](2, 1, reply)

    result = report(Path("rastros.jsonl").read_bytes())
    rows = [(row["status"], row["steps"], row["input"]) for row in result["rows"]]
    assert rows == [("keep", 2, 18_020), ("running", 1, 9010)]
    a_step = (10 * 3 + 8000 * 0.3 + 1000 * 3.75 + 100 * 15) / 1e6
    assert result["totals"]["usd"] == pytest.approx(3 * a_step)
