"""`compare`: two traces, two runs, an agent's sessions and joins, and its gate."""

import pytest
from helpers import FIVE_STEPS, SAMPLES, cycle, jsonl, steps
from nights import START, Transcript, iso
from recaps import side

from looptop.core.findings.compare import two_traces


@pytest.fixture
def compare(looptop, tmp_path):
    def run(a, b, *args):
        (tmp_path / "a.jsonl").write_bytes(a)
        (tmp_path / "b.jsonl").write_bytes(b)
        return looptop("compare", "a.jsonl", "b.jsonl", *args)

    return run


def cells(result, title):
    return next(line.removeprefix(title).split() for line in result.out.splitlines() if line.startswith(title + "  "))


def scored(metric, *scores):
    return b"".join(cycle(n, metric=score, metric_name=metric) for n, score in enumerate(scores, 1))


def test_two_traces_or_two_runs(looptop, tmp_path):
    (tmp_path / "after.log").write_bytes(after := steps(1000, 2300))
    (tmp_path / "both.log").write_bytes(steps(5) + FIVE_STEPS + after)
    result = looptop("compare", SAMPLES / "five-steps.log", "after.log", "--json").json
    assert result == looptop("compare", "both.log", "--json").json
    assert "rows" not in result["a"]
    assert (result["change"]["tokens"], result["change"]["peak_input"]) == (3500 / 27_980 - 1, -0.75)
    assert "Unequal lengths: 5 steps against 2. Tokens over the first 2: −25%." in looptop("compare", "both.log").out
    assert looptop("compare", "after.log", "after.log", "--json").json["change"]["tokens"] == 0


def test_scores_dollars_and_the_cached_share(compare):
    result = compare(
        cycle(1, metric=0.5, cost_usd=0.05, cached_tokens=900), cycle(1, metric=0.625, cost_usd=2, cached_tokens=100)
    )
    assert cells(result, "best score") == ["0.500", "0.625", "+0.125"]
    assert cells(result, "dollars") == ["$0.050", "$2.000", "×40"]
    assert cells(result, "cached") == ["90%", "10%", "−80", "pts"]


def test_a_change_in_points_agrees_with_its_cells(compare):
    result = compare(cycle(1, cached_tokens=939), cycle(1, cached_tokens=941))
    assert cells(result, "cached") == ["93%", "94%", "+1", "pts"]


@pytest.mark.parametrize(("metric", "improved"), [("val_loss", False), ("accuracy", True), ("score", None)])
def test_a_score_improves_in_its_own_direction(metric, improved):
    comparison = two_traces(side(scored(metric, -2), "a"), side(scored(metric, -1), "b"))
    line = next(line for line in comparison.table() if line.title == "best score")
    assert line.has_improved is improved


def test_scores_of_different_metrics_have_no_change(compare):
    result = compare(scored("val_loss", 2), scored("accuracy", 1), "--json").json
    assert (result["change"]["best_score"], result["note"]) == (None, "The two scores are of different metrics.")


@pytest.mark.parametrize(
    ("after", "code", "says"),
    [
        (cycle(1, 1100, cost_usd=1.1), 0, ""),
        (cycle(1, 1101, cost_usd=1), 1, "total tokens"),
        (cycle(1, 300, cost_usd=1.54), 1, "dollars $1.00 → $1.54"),
        (cycle(1, 500, cost_usd=0.5, status="discard"), 1, "b.jsonl has no keep"),
        (cycle(1, None), 2, "b.jsonl has no token counts"),
        (b"", 2, "b.jsonl has no rows"),
    ],
)
@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
def test_max_rise(compare, after, code, says, form):
    result = compare(cycle(1, 1000, cost_usd=1), after, "--max-rise", "10%", *form)
    assert (result.code, bool(result.out), bool(result.err)) == (code, code < 2, code > 0)
    assert says in result.err


def test_a_rise_of_exactly_the_limit_passes(compare):
    assert compare(cycle(1, 100), cycle(1, 115), "--max-rise", "15%").code == 0


def test_max_rise_holds_the_cost_per_keep_too(compare):
    result = compare(cycle(1) + cycle(2), cycle(1) + cycle(2, status="discard"), "--max-rise", "50%")
    assert (result.code, result.err) == (1, "looptop: over --max-rise: tokens per keep 1.0k → 2.0k\n")


@pytest.mark.parametrize("wrong", ["10", "0.1", "-5%", "nan%", "%"])
def test_a_rise_is_a_percentage(compare, wrong):
    assert "not a percentage" in compare(cycle(1), cycle(1), "--max-rise", wrong).err


@pytest.mark.parametrize(("by", "rows"), [("cycle", 2), ("step", 4)])
def test_an_agents_last_two_sessions_are_told_apart_though_they_interleave(looptop, tmp_path, by, rows):
    Transcript(tmp_path, START - 600).work(7)
    Transcript(tmp_path, START).work(1000).work(1000)
    Transcript(tmp_path, START + 1).work(3000).work(3000)
    result = looptop("compare", "--claude", "--by", by, "--json").json
    assert [(side["totals"]["rows"], side["totals"]["input"]) for side in (result["a"], result["b"])] == [
        (rows, 4000),
        (rows, 12_000),
    ]
    assert result["b"]["breakdown"]["tools"][0]["calls"] == 2
    assert result["change"]["usd"] == pytest.approx(0.0366 / 0.0126 - 1)


def experiments(*ends):
    return jsonl(*({"cycle": n, "status": "keep", "timestamp": iso(START + end)} for n, end in enumerate(ends, 1)))


def test_two_traces_joined_to_one_agent_each_get_their_own_steps(compare, tmp_path):
    for at, tokens in ((0, 1000), (100, 1000), (200, 3000), (300, 3000)):
        Transcript(tmp_path, START + at).work(tokens)
    earlier, later = experiments(50, 150), experiments(250, 350)
    assert cells(compare(earlier, later, "--claude"), "total tokens")[:2] == ["4.0k", "12.0k"]
    assert cells(compare(later, earlier, "--claude"), "total tokens")[:2] == ["12.0k", "4.0k"]


def test_the_last_two_runs_of_a_join(looptop, tmp_path):
    for at, tokens in ((0, 1000), (100, 3000)):
        Transcript(tmp_path, START + at).work(tokens)
    (tmp_path / "results.jsonl").write_bytes(experiments(50) + experiments(150))
    result = looptop("compare", "results.jsonl", "--claude", "--json").json
    assert [result[side]["breakdown"]["agents"][0]["input"] for side in "ab"] == [2000, 6000]
    assert result["change"]["tokens_per_keep"] == 6020 / 2020 - 1


def test_since_and_scores_apply_to_a_comparison(compare, looptop, tmp_path):
    timed = cycle(1, 9000, timestamp=iso(START)) + cycle(2, timestamp=iso(START + 600))
    assert cells(compare(timed, timed, "--since", iso(START + 1)), "total tokens")[0] == "1.0k"
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1) + cycle(1))
    (tmp_path / "scores.csv").write_text("cycle,score,status\n1,0.5,keep\n1,0.7,keep\n")
    assert cells(looptop("compare", "--scores", "scores.csv"), "best score") == ["0.5", "0.7", "+0.2"]
