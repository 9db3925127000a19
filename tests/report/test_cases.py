import json
import random
import shutil

import pytest
from helpers import CASES, Watched, append, as_report, pieces

from looptop.core.live.reading import read_once
from looptop.core.live.sources.file import WholeFile
from looptop.core.model.settings import Settings

ENTRIES = [
    (index.parent, case) for index in sorted(CASES.glob("*/cases.json")) for case in json.loads(index.read_bytes())
]
READ = {folder / case["file"] for folder, case in ENTRIES if case.get("exit") != 2}
FILES = sorted(path for path in READ if path.is_file())


def assert_subset(want, got):
    if isinstance(want, dict):
        for key, value in want.items():
            assert_subset(value, got[key])
    elif isinstance(want, list):
        for pair in zip(want, got, strict=True):
            assert_subset(*pair)
    else:
        assert got == (pytest.approx(want, rel=0.001) if isinstance(want, float) else want)


@pytest.mark.parametrize(("folder", "case"), ENTRIES, ids=[case["file"] for _, case in ENTRIES])
def test_report_gives_the_expected_answer(looptop, folder, case):
    result = looptop("report", folder / case["file"], "--json", *case.get("args", []))
    assert result.code in ([case["exit"]] if "exit" in case else [0, 1])
    assert case.get("says", "").lower() in (result.out + result.err).lower()
    assert case.get("never", "\0") not in result.out + result.err
    if "expect" in case:
        assert_subset(case["expect"], result.json)


@pytest.mark.parametrize("case", FILES, ids=lambda path: path.name)
@pytest.mark.parametrize("largest", [5, 400])
def test_written_a_few_bytes_at_a_time_it_reads_the_same(tmp_path, case, largest):
    whole, live = tmp_path / "whole.jsonl", tmp_path / "live.jsonl"
    shutil.copy(case, whole)
    watched = Watched(live, ceiling=50_000)
    for piece in pieces(case.read_bytes(), random.Random(largest), largest):
        append(live, piece)
        watched.look()
    watched.source.finish()
    watched.source.pump = lambda: False
    expected = as_report(read_once(WholeFile(whole), Settings(ceiling=50_000)))
    assert as_report(watched.look()) == expected
