"""Reports that an earlier version saved, and what only a saved report can give."""

import csv
import io
import json
import re

import pytest
from helpers import CASES, jsonl, report

SAVED = json.loads((CASES / "saved" / "report-0.2.0.json").read_bytes())


def _as_far_as_saved(now, saved):
    """Without the fields that have been added since."""
    if isinstance(saved, list):
        return [_as_far_as_saved(*pair) for pair in zip(now, saved, strict=True)]
    return {key: now[key] for key in saved}


def test_a_json_report_from_0_2_0_opens_whole(looptop):
    again = looptop("report", CASES / "saved" / "report-0.2.0.json", "--json").json
    assert (again["unit"], again["rows"], again["unread"]) == (SAVED["unit"], SAVED["rows"], [])
    for part in ("totals", "alerts"):
        assert _as_far_as_saved(again[part], SAVED[part]) == SAVED[part]


def test_a_csv_report_from_0_2_0_opens_whole(looptop):
    path = CASES / "saved" / "report-0.2.0.csv"
    written_again = looptop("report", path, "--csv").out
    assert list(csv.reader(io.StringIO(written_again))) == list(csv.reader(io.StringIO(path.read_text("utf-8"))))
    totals = looptop("report", path, "--json").json["totals"]
    keys = ("rows", "keeps", "errors", "input", "output", "usd")
    assert [totals[key] for key in keys] == pytest.approx([SAVED["totals"][key] for key in keys])


def test_a_csv_report_with_spaces_after_its_commas_opens_the_same():
    saved = (CASES / "saved" / "report-0.2.0.csv").read_bytes()
    assert report(re.sub(rb",(?! )", b", ", saved))["rows"] == report(saved)["rows"]


def test_saved_rows_keep_their_commits_and_sessions_and_other_rows_never_show_such_keys():
    work = {"commits": 3, "files": 2, "added": 40, "removed": 0, "session": "5f0c", "branch": "main"}
    exported = {"n": 1, "input": 5, "output": 1, "seconds": None, "status": "keep", "label": "x", "reason": None}
    result = report(jsonl(exported | work))
    assert (result["rows"], result["totals"]["commits"]) == ([exported | work], 3)
    assert "5f0c" not in str(report(jsonl({"cycle": 1, "status": "keep"} | work)))


def test_dollars_that_only_the_totals_had_stay_with_their_models():
    row = {"n": 1, "input": 1000, "output": 10, "seconds": None, "status": "ok", "label": None, "reason": None}
    models = [{"name": name, "input": 1000, "output": 10, "usd": usd} for name, usd in (("big", 0.9), ("small", 0.1))]
    saved = {
        "format": "claude",
        "unit": "step",
        "rows": [row | {"model": "big", "compacted": False}, row | {"n": 2, "model": "small", "compacted": False}],
        "totals": {"input": 2000, "output": 20, "usd": 1.0},
        "breakdown": {"models": models},
    }
    dollars = {each["name"]: each["usd"] for each in report(jsonl(saved))["breakdown"]["models"]}
    assert dollars == pytest.approx({"big": 0.9, "small": 0.1})
