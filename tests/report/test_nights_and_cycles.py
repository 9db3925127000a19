"""`--by night`, `--cycle` and a person's own prompts, in each form; and what a trace's text may not reach."""

import csv
import io
import time

import pytest
from helpers import cycle, cycles
from nights import HOUR, START, Repository, Transcript, iso, run_night
from recaps import lines_of, snapshot

from looptop.core.assemble.nights import FIRST_DAYS
from looptop.core.findings.history import history_of
from looptop.core.git.repository import Repository as GitRepository
from looptop.core.report.recap.pages import nights_page

DAY = 24 * HOUR


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    return repository


def flat(result):
    return " ".join(result.out.split())


def nights_trace(*nights):
    """Each night is a picture, in which k is a keep, and the fields that its cycles share."""
    return b"".join(
        cycle(n, status="keep" if letter == "k" else "discard", timestamp=iso(start + 60 * n), **fields)
        for index, (picture, fields) in enumerate(nights)
        for start in [START - (len(nights) - index) * DAY]
        for n, letter in enumerate(picture, 1)
    )


@pytest.fixture
def history(looptop, tmp_path):
    def report(nights, *args):
        (tmp_path / "nights.jsonl").write_bytes(nights_trace(*nights))
        return looptop("report", "nights.jsonl", "--by", "night", *args)

    return report


SMALL, BIG = {"model": "small", "cost_usd": 1}, {"model": "=big", "cost_usd": 1}
BETTER = [("k" + "." * 11, SMALL), ("k" * 11 + ".", BIG)]


def test_every_form_of_the_history(history):
    report = history(BETTER, "--json").json
    assert (report["unit"], report["totals"]["rows"]) == ("night", 24)
    assert report["summary"]["change"] == {
        "what": ["model"],
        "n": 2,
        "before": {"cycles": 12, "keeps": 1, "usd_per_keep": 12},
        "after": {"cycles": 12, "keeps": 11, "usd_per_keep": 1.09090909},
        "is_clear": True,
    }
    rows = list(csv.DictReader(io.StringIO(history(BETTER, "--csv").out)))
    assert list(rows[0]) == list(report["rows"][0])
    assert [(row["keeps"], row["model"]) for row in rows] == [("1", "small"), ("11", "'=big")]
    for form in ([], ["--summary"]):
        assert "After: 11 keeps in 12 cycles, at $1.09 a keep. That is better" in flat(history(BETTER, *form))
    assert "bar [12, 1.09090909]" in history(BETTER, "--markdown").out
    assert "2 nights · $2.00 a keep" in history(BETTER, "--line").out


@pytest.mark.parametrize(
    ("nights", "said"),
    [
        (BETTER[::-1], "That is worse, by more than chance would explain."),
        ([("k..", SMALL), ("kk.", BIG)], "The difference could be chance."),
        ([("...", SMALL), ("...", BIG)], "The difference could be chance."),
        ([("k..", SMALL), ("kk.", SMALL)], "The model did not change."),
        ([("k..", {}), ("kk.", {})], "The log does not tell whether the model or the prompt changed."),
        ([("k", SMALL), ("kk.", BIG)], "The nights are too short to compare."),
        ([("k..", {"model": "unpriced"}), *BETTER], "Before: 1 keep in 12 cycles, at $12.00 a keep."),
        ([("k..", SMALL), ("kk.", {"model": "unpriced"})], "Before: 1 keep in 3 cycles, at 3.0k tokens a keep."),
    ],
)
def test_the_words_of_a_change(history, nights, said):
    assert said in flat(history(nights, "--summary"))


@pytest.mark.parametrize(("fields", "price"), [({"cost_usd": 1}, "$1.09 a keep"), ({}, "1.1k a keep")])
def test_a_narrow_history_keeps_the_price_of_a_keep_and_the_whole_name_of_a_model(fields, price):
    taken = snapshot(nights_trace(*[("k" * 11 + ".", fields | {"model": "a-model-of-our-own"})] * 2))
    lines = lines_of(nights_page(taken, history_of(taken.loop)), 40, 24)
    assert sum(price in line and "11/12 kept" in line for line in lines) == 2
    assert "a-model-of-our-own" in map(str.strip, lines)


def test_compare_takes_the_last_two_nights_and_shows_their_keeps(looptop, shop):
    for days, picture in ((2, "kkkk"), (1, "k..."), (0, "kkk.")):
        run_night(shop, START - days * DAY, picture)
    said = flat(looptop("compare", "--claude"))
    assert "keeps 1 3 +200% keep rate 25% 75% +50 pts" in said


def test_compare_reads_the_whole_of_a_night_that_began_days_ago(looptop, shop):
    run_night(shop, START - 5 * DAY, "k" * 14, pause=4 * HOUR)
    run_night(shop, START, "kk.")
    by_night = looptop("report", "--claude", "--by", "night", "--json").json["rows"]
    said = flat(looptop("compare", "--claude"))
    assert f"keeps {by_night[-2]['keeps']} 2 " in said


def test_compare_reads_no_further_back_than_its_two_nights(looptop, shop, monkeypatch):
    for days, picture in ((9, "kkkk"), (2, "k..."), (0, "kkk.")):
        run_night(shop, START - days * DAY, picture)
    monkeypatch.setattr("looptop.core.live.night._HISTORY_IN_STAGES", (FIRST_DAYS, "a stage that would fail"))
    assert "keeps 1 3 +200%" in flat(looptop("compare", "--claude"))


def test_a_persons_own_prompts_are_one_line_beside_the_night(looptop, shop):
    run_night(shop, START, "kk.")
    Transcript(shop.root, START + 300, headless=False).work(100_000)
    assert looptop("report", "--claude", "--json").json["mine"] == {"prompts": 1, "tokens": 200_020, "usd": 0.6003}
    for form in ([], ["--summary"], ["--markdown"]):
        assert flat(looptop("report", "--claude", *form)).count("1 prompt of your own") == 1


def test_a_cycles_page_sets_it_against_the_others(looptop, shop):
    run_night(shop, START, "kkk")
    big = Transcript(shop.root, START + 2000, branch="tuning").prompt()
    big.call(1000, "WebFetch").answer().call(8010, "Read").answer().call(8020)
    lines = looptop("report", "--claude", "--cycle", 4).out.splitlines()
    title = lines.index("cycle 4 · ~$0.052 · 8.2× the median")
    assert lines[title + 1] == "+7.0k after WebFetch at step 1, carried for 2 steps: 82% of input"
    assert lines[title + 2].startswith("  WebFetch ■")
    assert lines[title + 2].endswith(" 82% of input")
    assert f"branch tuning · session {big.id}" in lines
    assert not any("counted since" in line for line in lines)
    recap = flat(looptop("report", "--claude", "--cycle", 4, "--summary"))
    assert f"This is cycle 4 (discard: no commit). It cost 8.2× the median. Its session is {big.id}." in recap


def test_a_night_of_cycles_has_no_growth_figures(looptop, shop):
    for folder, at in ((shop.root, START), (shop.root, START + 60), (shop.root.parent / "other", START)):
        Transcript(folder, at).prompt().call(1000, "Read").answer().call(4000)
    assert "since the start" in looptop("report", "--claude", "--by", "step").out
    for args in (["--claude"], ["--agents", "--by", "step"], ["--agents", "--by", "step", "--summary"]):
        said = looptop("report", *args).out
        assert not any(growth in said for growth in ("since the start", "a step", "went from"))


def test_a_line_counts_no_lines_in_git(looptop, shop, monkeypatch):
    run_night(shop, START, "kk")
    shop.commit("A second one, so that its label takes counting", at=START + 3 + 600)
    counted = []
    count_lines = GitRepository.count_lines
    monkeypatch.setattr(GitRepository, "count_lines", lambda *given: counted.append(1) or count_lines(*given))
    assert "a keep" in looptop("report", "--claude", "--line").out
    assert not counted
    looptop("report", "--claude", "--json")
    assert counted


def test_a_line_says_nothing_twice(looptop, tmp_path):
    (tmp_path / "full.log").write_text("Step 0: 9000 input, 5 output\n")
    (tmp_path / "dry.jsonl").write_bytes(cycles(range(1, 7), status="discard"))
    assert looptop("report", "full.log", "--window", "10k", "--line").out.count("context") == 1
    assert looptop("report", "dry.jsonl", "--line").out.count("keep") == 1


@pytest.fixture
def wordy_night(shop):
    """Its subject, branch, reasons and the name of its notes all hold a word to look for."""
    Transcript(shop.root, START, branch="@CANARY").work()
    shop.commit("=CANARY() <b>|", at=START + 3)
    for index in range(1, 7):
        Transcript(shop.root, START + 600 * index).work()
        (shop.root / "CANARY-notes.md").write_text(str(index))
        shop.git("add", "-A")
        shop.git("commit", "-qm", "CANARY", at=START + 600 * index + 3)
    for index in range(7, 10):
        Transcript(shop.root, START + 600 * index).prompt().fail("API Error: CANARY")


@pytest.mark.parametrize("flag", ["--claude", "--agents"])
@pytest.mark.usefixtures("wordy_night")
def test_no_subject_file_name_or_reason_reaches_a_line_or_a_follower(looptop, flag):
    assert "CANARY-notes.md" in looptop("report", flag, "--csv").out
    forms = [["--line"], *(["--follow", "--fail-on", kind] for kind in ("no_keep", "same_error"))]
    for form in forms:
        result = looptop("report", flag, *form)
        assert result.out and "CANARY" not in result.out + result.err


@pytest.mark.usefixtures("wordy_night")
def test_a_subject_and_a_branch_stay_text_in_csv_and_markdown(looptop):
    keep = next(csv.DictReader(io.StringIO(looptop("report", "--claude", "--csv").out)))
    assert (keep["label"], keep["branch"]) == ("'=CANARY() <b>|", "'@CANARY")
    assert r"| `=CANARY() <b>\|` |" in looptop("report", "--claude", "--markdown").out
    assert "`=CANARY() <b>|`" in looptop("report", "--claude", "--cycle", 1, "--markdown").out


@pytest.mark.parametrize("form", [[], ["--summary"], ["--markdown"], ["--line"], ["--json"], ["--csv"]])
def test_a_limit_in_dollars_with_no_price_prints_as_usual_and_exits_2(looptop, tmp_path, form):
    (tmp_path / "own.jsonl").write_bytes(cycles((1, 2), model="in-house-7b"))
    result = looptop("report", "own.jsonl", "--budget", "40usd", *form)
    assert (result.code, bool(result.out), '[prices."in-house-7b"]' in result.err) == (2, True, True)


def test_a_folder_with_an_agents_work_and_no_trace_is_no_quiet_night(looptop, shop):
    assert looptop("report", ".", "--line").code == 0
    run_night(shop, START, "kk.")
    result = looptop("report", ".", "--budget", "0.001usd", "--line")
    assert (result.code, result.out) == (2, "")
    assert "with no path" in result.err


def test_the_days_between_nights_are_no_pauses_of_the_loop(looptop, shop):
    for days in (2, 0):
        run_night(shop, START - days * DAY, "kk.")
    assert looptop("report", "--claude", "--since", "all", "--line").out.startswith("○ stopped 5h ago")


def test_a_score_is_printed_without_binary_noise(looptop, tmp_path):
    (tmp_path / "t.jsonl").write_bytes(cycle(1, score=0.5 + 7 / 100))
    assert " 0.57  " in looptop("report", "t.jsonl").out


def test_a_running_cycle_may_yet_bring_a_keep(looptop, tmp_path):
    rows = [cycle(n, score=n, cost_usd=1) for n in (1, 2, 3)] + [cycle(4, status="running", cost_usd=5)]
    (tmp_path / "t.jsonl").write_bytes(b"".join(rows))
    assert "The other $5.00 brought no keep so far." in flat(looptop("report", "t.jsonl", "--summary"))


def test_portuguese_dates_have_the_day_first(looptop, shop):
    run_night(shop, START, "kk.")
    said = looptop("report", "--claude", "--by", "night", "--summary", "--lang", "pt").out
    assert time.strftime(" %d/%m ", time.localtime(START)) in said
