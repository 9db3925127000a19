"""The recap as people read it: its sentences, its layout and its Markdown."""

import json
import random
import re
import time

import pytest
from helpers import SAMPLES, jsonl, steps
from markdown_it import MarkdownIt
from msgspec.structs import replace
from nights import START, Repository, Transcript, iso, watched_night
from recaps import (
    MIDNIGHT,
    PLATEAU,
    call,
    experiment,
    lines_of,
    random_night,
    rollout,
    scored,
    side,
    snapshot,
    words,
    words_of,
)
from rich.cells import cell_len

from looptop.core.findings.compare import Comparison
from looptop.core.live.sources.base import SourceState
from looptop.core.model.settings import OwnPrice
from looptop.core.report.model import Overview, Report
from looptop.core.report.recap.layout import page_text
from looptop.core.report.recap.markdown import comparison_markdown, report_markdown
from looptop.core.report.recap.pages import loops_page, recap_page

LIST_PRICES = "Dollars are at API list prices, which a subscriber does not pay."
NO_COUNTS = {"input_tokens": None, "output_tokens": None, "cost_usd": None}


@pytest.fixture(autouse=True)
def three_hours_behind_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "BRT3")
        time.tzset()
        yield
    time.tzset()


def test_a_night_that_stopped_paying():
    next_morning = snapshot(PLATEAU, "rastros.jsonl", now=MIDNIGHT + 40_000)
    assert page_text(recap_page(next_morning)).splitlines() == [
        "rastros.jsonl · Sun 21:00 to Mon 02:00 (5h) · 60 cycles · $30.00",
        "Score 0.600 → 0.802 in 5 keeps, at $6.00 a keep.",
        "99% of the gain came by cycle 12 (22:00), for $6.00.",
        "The other $24.00 raised the score by 0.002.",
        "",
        "Best keeps     cycle  4  21:20  +0.100  50%  try 4",
        "               cycle  9  21:45  +0.060  30%  try 9",
        "               cycle 12  22:00  +0.040  20%  try 12",
        "               cycle 58  01:50  +0.002  <1%  try 58",
        "",
        "Spent on       keeps 8% · discards 92%",
        "",
        "What happened  23:35  plateau: the score has barely moved for 30 cycles",
        "",
        "Next time      stopping after 5 cycles with no keep would have saved $21.50 and",
        "                 kept 99% of the gain",
    ]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "loop · 0 cycles Nothing has been counted yet."),
        (experiment(1, "keep"), "loop · 1 cycle · 1.0k tokens 1 keep in 1 cycle, at 1.0k tokens a keep."),
        (experiment(1) + experiment(2), "No keep in 2 cycles."),
        (
            experiment(1, "keep") + experiment(2) + experiment(3),
            "was cycle 1. The 2 cycles since then cost 2.0k tokens.",
        ),
        (b"".join(experiment(n, "discard" if n < 12 else "keep") for n in range(1, 13)), "for a keep was 11 cycles."),
        (experiment(1, cost_usd=1) + experiment(2), "Some rows have no price, so the dollars are a minimum (≥)."),
        (call(read=90_000) * 5 + call(written=50_000), "the costliest was the drop at step 6, at $0.19"),
        (scored({1: 0.6}, 1), "Score has not beaten its baseline, 0.6."),
        (scored({1: 0.6, 2: 0.7}, 2), "in 2 keeps, at $0.50 a keep. It was still improving in the latest cycle."),
        (
            scored({1: 0.6, 2: 0.7}, 4),
            "All of the gain came by cycle 2 (21:10), for $1.00. The other $1.00 brought no keep.",
        ),
        (
            scored({1: 0.6, 2: 0.7}, 4, **NO_COUNTS),
            "in 2 keeps. All of the gain came by cycle 2 (21:10). The 2 cycles after it",
        ),
        (scored({1: 0.6, 2: 0.7}, 4, **NO_COUNTS), "keeps 50% · discards 50% (by cycles)"),
        (scored({1: 0.9, 2: 0.7}, 2, metric_name="loss"), "loss 0.9 → 0.7 in 2 keeps"),
        (scored({1: 0.9, 2: 0.7}, 2, metric_name="loss"), "cycle 2 21:10 −0.2 100% try 2"),
        (scored({1: 0.6, 19: 0.9}, 20), "a longer run may pay"),
        (experiment(1, "keep") + experiment(2, "error", **NO_COUNTS), "(by tokens) · 1 error with no counts"),
        (experiment(1, "keep") + experiment(2, "error", **NO_COUNTS), "the totals are a minimum (≥)."),
        (experiment(1, "keep") + experiment(2, "timeout"), "keeps 50% · other 50%"),
        (experiment(1, "keep", 0) + experiment(1, "keep", 95), "21:00 no row for 95m, then the numbering restarted"),
        (experiment(1, "keep", 1, seconds=60) + experiment(2, "keep", 200, seconds=11_940), "cycle 2 took 3h 19m"),
        (experiment(1, "keep", 0) + experiment(2, "keep", 3000), "Sun 21:00 no row for 2d 2h"),
        (b"".join(experiment(n, "error", n, reason="down") for n in range(1, 6)), "×5, still active: down"),
        (steps(1000, 11_000, 21_000), "The context went from 1.0k to 21.0k in 3 steps."),
        (steps(1000, 11_000, 21_000), "10% of the window (~200k). At +10.0k a step, it is full in ~17 steps."),
        ((SAMPLES / "pruned.log").read_bytes(), "The context stays bounded"),
        (call(written=100_000, minute=0) + call(written=100_000, minute=9), "1 cache miss cost $0.3"),
        (call(written=100_000, minute=0) + call(written=100_000, minute=9), "a pause longer than the cache lives"),
        (call(fresh=1000) + call(fresh=3000, model="own"), "own 75% · claude-sonnet-4-6 25%"),
        (call(fresh=1000) + call(fresh=3000, model="own"), "No price is known for own."),
    ],
)
def test_sentences(data, said):
    assert said in words(data)


def test_an_error_loop_that_ended_says_when():
    data = b"".join(experiment(n, "error" if n < 5 else "keep", 10 * n, reason="down") for n in range(1, 6))
    assert "21:10 same error ×4, until 21:40: down" in words(data)


def test_it_says_whose_prices_the_dollars_are():
    assert LIST_PRICES in words(call(fresh=1000))
    assert "Dollars are" not in words(PLATEAU)
    result = {"type": "result", "subtype": "success", "session_id": "a", "total_cost_usd": 2}
    assert LIST_PRICES in words(jsonl(result | {"usage": {"input_tokens": 5, "output_tokens": 5}}))
    own = (OwnPrice("own", 1, 1),)
    assert words(call(fresh=1000, model="own"), own_prices=own).endswith("Dollars are at your own prices.")
    assert "and else at API list prices" in words(call(fresh=1000, model="own") + call(fresh=1000), own_prices=own)


def test_an_agents_night(tmp_path):
    repository = Repository(tmp_path / "shop")
    repository.commit("Retry failed imports", at=Transcript(repository.root, START).work(100_000).clock)
    Transcript(repository.root, START + 60).work(50_000)
    Transcript(repository.root, START + 120).prompt().fail("API Error: 500")
    said = words_of(recap_page(watched_night(repository.root).look()))
    assert "1 keep in 3 cycles, at $0.90 a keep." in said
    assert "The 2 cycles since then cost $0.30." in said
    assert re.search(r"It stopped on an error at \d\d:\d\d: API Error: 500", said)
    assert "$0.60 +1 −0 1 file Retry failed imports" in said
    assert "keeps 67% · discards 33%" in said
    assert LIST_PRICES in said
    assert "commits, matched by time" in said
    assert "PRIVATE" not in said


def test_a_night_that_ran_out_of_quota(tmp_path):
    said = {"type": "text", "text": "You've hit your limit · resets 8pm (UTC)"}
    refusal = {"message": {"id": "refusal", "model": "<synthetic>", "content": [said]}, "error": "rate_limit"}
    Transcript(tmp_path, START).prompt().line("assistant", isApiErrorMessage=True, **refusal)
    assert re.search(r"It ran out of quota at \d\d:\d\d", words_of(recap_page(watched_night(tmp_path).look())))


def test_a_narrow_recap_never_cuts_a_quotas_event():
    page = recap_page(snapshot(rollout(85, int(time.time()) + 3600)))
    assert re.search(
        r"reached 85%; it resets at \d\d:\d\d · the plan's 5h limit", " ".join(" ".join(lines_of(page, 30)).split())
    )


def test_an_undone_commit_and_the_costliest_cycle_are_named(tmp_path):
    repository = Repository(tmp_path / "shop")
    for index, tokens in enumerate((1000, 1000, 100_000)):
        repository.commit(f"Change {index}", at=Transcript(repository.root, START + 60 * index).work(tokens).clock)
    repository.git("reset", "-q", "--hard", "HEAD~", at=START + 200)
    said = words_of(recap_page(watched_night(repository.root).look()))
    assert "The work of 1 cycle was undone." in said
    assert re.search(r"the costliest was cycle 3 \(\d\d:\d\d\), at \$0.60", said)


def test_a_night_with_no_commit_says_why_it_has_no_keeps(tmp_path):
    Repository(tmp_path)
    for at in (START, START + 60):
        Transcript(tmp_path, at).work()
    assert "No cycle made a commit or tried to, so there are no keeps." in words_of(
        recap_page(watched_night(tmp_path).look())
    )


def test_a_join_bills_the_steps_after_the_last_row_to_no_row(tmp_path, looptop):
    for index, tokens in enumerate((1000, 1000, 2000)):
        Transcript(tmp_path, START + 60 * index).prompt().call(tokens - 10)
    rows = [{"cycle": n, "status": "keep", "metric": n, "timestamp": iso(START + 60 * n - 30)} for n in (1, 2)]
    (tmp_path / "results.jsonl").write_bytes(jsonl(*rows))
    payoff = looptop("report", "results.jsonl", "--claude", "--json").json["summary"]["payoff"]
    assert (payoff["n"], payoff["tokens_until"], payoff["tokens_after"]) == (2, 2000, 2000)
    assert "keeps 50% · since the last cycle 50%" in looptop("report", "results.jsonl", "--claude", "--summary").out


@pytest.mark.parametrize("seed", range(40))
def test_any_night_fits_80_by_24_and_no_line_is_too_wide(seed):
    rng = random.Random(seed)
    data = b"".join(random_night(rng, rng.choice([1, 2, 30, 300])))
    loop = snapshot(data, "a-long-name/" * 6, ceiling=rng.choice([None, 15_000]), budget=100_000)
    for page in (recap_page(loop, ["counted since 22:00 · 4 earlier sessions left out"]), loops_page([loop] * 30)):
        assert len(page_text(page).splitlines()) < 24
        for width in (8, 20, 40, 64, 80, 160):
            assert max(map(cell_len, lines_of(page, width, 24))) <= width
        assert not re.search(r"None|nan|inf\b|[{}\0]", words_of(page))
    assert "None" not in recap_markdown(loop)


def test_what_does_not_fit_is_counted():
    data = b"".join(experiment(n, "keep", input_tokens=n % 2 * 1000) for n in range(1, 101))
    page = recap_page(snapshot(data, ceiling=1000))
    for height in (14, 24, 60):
        lines = lines_of(page, 80, height)
        listed = sum("of the ceiling" in line for line in lines)
        assert len(lines) <= height
        assert f"and {50 - listed} more" in map(str.strip, lines)


def test_a_narrow_page_keeps_each_gain_and_its_label():
    assert " cycle  4  21:20  +0.100  50%  try 4" in lines_of(recap_page(snapshot(PLATEAU)), 40, 24)
    wordy = recap_page(snapshot(PLATEAU.replace(b"try 9", b"few-shot examples from the queue")))
    assert " cycle  9  +0.060  few-shot examples fr…" in lines_of(wordy, 40, 24)


def test_several_loops():
    lost = replace(snapshot(b"", "lost"), source_state=SourceState.UNREADABLE, problem="not a trace")
    quiet = snapshot(experiment(1, "keep", cost_usd=2), "quiet")
    quiet = replace(quiet, source_state=SourceState.OPEN, is_idle=True, last_row_at=MIDNIGHT, now=MIDNIGHT + 7 * 3600)
    said = words_of(loops_page([lost, snapshot(PLATEAU, "tuning"), quiet]))
    assert "3 loops" in said
    assert (
        "at least $32.00 2 loops need a look. 1 has gone quiet. 6 keeps in all. The costliest was tuning, at $30.00."
        in said
    )
    assert "✖ lost It cannot be read: not a trace ▲ tuning 60 cycles · $30.00 · 5 keeps · 0.600 → 0.802 plateau" in said
    assert "The other $24.00 raised the score by 0.002. ○ quiet 1 cycle · $2.00 · 1 keep · idle 7h" in said


def test_loops_that_do_not_fit_are_summed():
    lines = page_text(loops_page([snapshot(experiment(1, "keep", cost_usd=2), f"loop{n}") for n in range(70)]))
    rest = 70 - lines.count("●")
    assert lines.endswith(f"and {rest} more loops · ${2 * rest}.00\n")


def test_one_loop_of_a_folder_gets_its_whole_recap():
    assert words_of(loops_page([snapshot(PLATEAU)])) == words(PLATEAU)


def recap_markdown(taken):
    return report_markdown(Report(taken))


def plotted(markdown):
    return [json.loads(line) for line in re.findall(r"^ +line (.*)$", markdown, re.MULTILINE)]


def test_markdown_draws_the_best_score_against_the_spend():
    markdown = recap_markdown(snapshot(PLATEAU))
    assert "2026-11-01 21:00 to 2026-11-02 02:00 BRT (5h)" in markdown
    assert 'xychart-beta\n    title "Best score so far"\n    x-axis "dollars" 0 --> 30\n' in markdown
    (line,) = plotted(markdown)
    assert (len(line), line[0], line[19], line[20], line[-1]) == (101, 0.6, 0.76, 0.8, 0.802)
    assert "| cycle  4 | 21:20 | **+0.100** | 50% | `try 4` |" in markdown


def test_a_curve_keeps_its_peak_and_has_no_exponent():
    (line,) = plotted(recap_markdown(snapshot(steps(*(9000 if n == 777 else 1000 for n in range(2000))))))
    assert (len(line), max(line)) == (100, 9000)
    tiny = recap_markdown(snapshot(scored({1: 3e-9, 2: 1e-9}, 3, metric_name="loss")))
    assert "line [0.000000003, " in tiny
    assert "mermaid" not in recap_markdown(snapshot(steps(1000)))


def test_a_comparison_draws_the_rows_that_both_have():
    before, after = side(steps(1000, 2000, 3000), "old.log"), side(steps(1000, 1500), "new.log")
    markdown = comparison_markdown(Comparison(before, after))
    assert plotted(markdown) == [[1000, 2000], [1000, 1500]]
    assert "Grey is `old.log`, and blue is `new.log`." in markdown
    assert "| total tokens | 6.3k | 2.7k | −57% |" in markdown


def test_a_comparison_of_one_metric_draws_the_best_scores():
    before, after = side(scored({1: 0.6, 3: 0.7}, 3), "a"), side(scored({1: 0.6, 2: 0.8}, 3), "b")
    assert plotted(comparison_markdown(Comparison(before, after))) == [[0.6, 0.6, 0.7], [0.6, 0.8, 0.8]]
    other = side(scored({1: 9, 2: 5}, 3, metric_name="loss"), "b")
    assert plotted(comparison_markdown(Comparison(before, other))) == [[0.5, 1, 1.5]] * 2


@pytest.mark.parametrize(
    "text",
    [
        "a | b \\| c",
        "<img src=x> &amp; </sub>",
        "[link](http://a.example) ![i](b)",
        "`` ` ```mermaid",
        '**bold** _x_ ~~y~~ $z$ "] %%{init}%%',
        "@someone #12 :smile: \\",
    ],
)
def test_a_traces_text_stays_text_in_markdown(text):
    data = scored({1: 0.6, 2: 0.7}, 2, metric_name=text, model=text).replace(b'"try 2"', json.dumps(text).encode())
    data += b"".join(experiment(n, "error", reason=text) for n in (3, 4, 5))
    loop, compared = snapshot(data, text), Comparison(side(data, text), side(data, text))
    forms = (
        (recap_markdown(loop), 5),
        (report_markdown(Overview([loop, loop])), 4),
        (comparison_markdown(compared), 6),
    )
    for markdown, times in forms:
        blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
        inline = [token for block in blocks for token in block.children or ()]
        assert sum(token.type == "code_inline" and token.content.endswith(text) for token in inline) >= times
        others = [token for token in (*inline, *blocks) if token.type not in ("code_inline", "inline")]
        assert not [token for token in others if text[:4] in token.content.removeprefix("%%{init")]
        assert {token.type for token in inline} <= {"text", "code_inline", "strong_open", "strong_close", "html_inline"}
