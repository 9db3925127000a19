"""The figures that docs/reference/teaching.md gives, and the answers to its exercises."""

import runpy
from pathlib import Path

import pytest
from helpers import SAMPLES

from looptop.core.text.figures import short
from looptop.tui.lesson.simulation import EVERY_STEP, NOW_AND_THEN, task, tokens_of, usd_of

ROOT = Path(__file__).parents[2]
PAGE = " ".join((ROOT / "docs/reference/teaching.md").read_text(encoding="utf-8").split())


def test_the_seeded_samples_are_what_their_script_writes():
    for name, lines in runpy.run_path(str(ROOT / "scripts/make_samples.py"))["samples"]().items():
        assert (SAMPLES / name).read_text(encoding="utf-8").splitlines() == list(lines), name


@pytest.mark.parametrize("prune_over", [None, EVERY_STEP, NOW_AND_THEN])
def test_the_table_of_the_simulation(prune_over):
    steps = task(50, prune_over)
    bills = (steps[:37], steps, [step._replace(cached=None) for step in steps])
    assert " | ".join([short(tokens_of(steps[:37])), *(f"${usd_of(each):.2f}" for each in bills)]) in PAGE


def test_the_answers(looptop, monkeypatch):
    monkeypatch.chdir(looptop("demo", "samples").out.strip())
    a, b, c, d = (looptop("report", f"agent-{name}.jsonl", "--json").json for name in "abcd")
    for report, source in ((a, "output"), (b, "prompts")):
        largest = report["summary"]["input_from"][0]
        assert largest["source"] == source
        assert f" {largest['tokens'] / report['totals']['input']:.0%} " in PAGE
    assert (a["growth"]["shape"], b["growth"]["shape"]) == ("compute-heavy", "read-heavy")
    assert f"costs ${c['totals']['usd']:.2f} against ${d['totals']['usd']:.2f}" in PAGE
    assert c["totals"]["tokens"] > 2 * d["totals"]["tokens"]
    before, after = c["rows"][12:14]
    assert after["input"] < before["input"] / 2
    assert after["usd"] > 3 * before["usd"]
    assert round((d["rows"][29]["input"] - d["rows"][7]["input"]) / 22, -2) == 300
    alerts = looptop("report", "night.jsonl", "--ceiling", "50k", "--json").json["alerts"]
    assert [alert["kind"] for alert in alerts] == ["ceiling"] * 4 + ["same_error"]
    assert f"At cycle {alerts[-1]['first'] + 2}," in PAGE
