"""The fold against a naive restatement, and the rules one by one."""

import json
import random
from copy import copy
from itertools import groupby, pairwise

import pytest
from helpers import (
    CASES,
    FIVE_STEPS,
    alerts,
    as_report,
    cycle,
    cycles,
    jsonl,
    random_cycles,
    random_steps,
    read,
    report,
    steps,
)
from made_traces import NOON, STEPS, MadeSource, add, drawn, listed, prompt, step, summed, traced

from looptop.core.analysis import checkpoints, navigation
from looptop.core.analysis.fold import analyse
from looptop.core.analysis.measures import DOLLARS
from looptop.core.analysis.pace import spike_level, suggested_ceiling
from looptop.core.analysis.rules.same_error import without_incidentals
from looptop.core.derived.part import part_of
from looptop.core.live.loop import read_once
from looptop.core.live.replay import Replay
from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.fields import ASIDE
from looptop.core.model.sessions import Ending, Quota
from looptop.core.model.settings import Settings
from looptop.core.text import phrases


@pytest.fixture(autouse=True)
def many_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_EVERY", 7)


def replayed(data, settings):
    return Replay(read_once(MadeSource(read(data)), settings))


def size(row):
    return (row["tokens_entrada"] or 0) + (row["tokens_saida"] or 0)


def naive_alerts(rows, ceiling, no_keep, same_errors, budget):
    found = [("ceiling", row["ciclo"], row["ciclo"]) for row in rows if size(row) > 0.8 * ceiling]
    kept, last_spell = [(key, list(group)) for key, group in groupby(rows, lambda row: row["status"] == "keep")][-1]
    if not kept and len(last_spell) >= no_keep:
        found.append(("no_keep", last_spell[0]["ciclo"], last_spell[-1]["ciclo"]))
    for (status, _), group in groupby(rows, lambda row: (row["status"], row["motivo"])):
        if len(group := list(group)) >= same_errors and status == "erro":
            found.append(("same_error", group[0]["ciclo"], group[-1]["ciclo"]))
    over = [row["ciclo"] for row in rows if sum(map(size, rows[: row["ciclo"]])) > 0.8 * budget]
    return found + ([("budget", over[0], over[-1])] if over else [])


@pytest.mark.parametrize("seed", range(60))
def test_cycles_agree_with_a_naive_restatement(seed):
    rng = random.Random(seed)
    lines = random_cycles(rng, rng.randint(1, 60))
    rows, data = list(map(json.loads, lines)), b"".join(lines)
    settings = {"ceiling": 10_000, "no_keep": rng.randint(1, 6), "same_errors": rng.randint(1, 4), "budget": 150_000}
    assert alerts(data, **settings) == naive_alerts(rows, **settings)
    totals, keeps = report(data)["totals"], [row["ciclo"] for row in rows if row["status"] == "keep"]
    assert (totals["tokens"] or 0) == sum(map(size, rows))
    assert (totals["tokens_per_keep"] or 0) == (sum(map(size, rows)) // len(keeps) if keeps else 0)
    assert (totals["tokens_since_keep"] or 0) == sum(map(size, rows[max(keeps, default=0) :]))
    assert totals["longest_dry_spell"] == max(b - a - 1 for a, b in pairwise([0, *keeps, len(rows) + 1]))


@pytest.mark.parametrize("seed", range(60))
def test_growth_agrees_with_a_naive_restatement(seed):
    rng = random.Random(seed)
    result = report(b"".join(random_steps(rng, rng.randint(5, 70))), window=30_000)
    start = max(index for index, row in enumerate(result["rows"]) if row["n"] == 0)
    inputs = [row["input"] for row in result["rows"][start:] if row["input"]]
    drop = max((index + 1 for index, (a, b) in enumerate(pairwise(inputs)) if b < 0.8 * a), default=0)
    recent, growth = inputs[drop:][-21:], result["growth"]
    rise = (recent[-1] - recent[0]) / (len(recent) - 1) if len(recent) > 1 else None
    if sum(b < 0.8 * a for a, b in pairwise(inputs[-21:])) >= 2:
        assert growth["shape"] == "bounded"
        rise = None
    assert growth["multiple"] == (inputs[-1] / inputs[0] if inputs else None)
    assert growth["per_step"] == rise
    assert (growth["resent"] or 0) == sum(map(min, pairwise(inputs)))
    assert growth["steps_left"] == (int(max(0, 30_000 - inputs[-1]) / rise + 1e-9) if rise and rise > 0 else None)


@pytest.mark.parametrize("seed", range(24))
def test_a_replay_at_row_k_is_a_fresh_analysis_of_k_rows(seed):
    rng = random.Random(seed)
    lines = (random_cycles if seed % 2 else random_steps)(rng, 40)
    settings = Settings(ceiling=10_000, window=None if seed % 4 else 12_000, budget=120_000)
    replay = replayed(b"".join(lines), settings)
    for rows in rng.sample(range(1, 41), 25):
        replay.seek(rows)
        shown, fresh = replay.snapshot(), snapshot_of("", analyse(read(b"".join(lines[:rows])), settings).summary)
        assert as_report(shown.summary) == as_report(fresh.summary)
        assert shown.alerts() == fresh.alerts()
        assert list(navigation.history(shown)) == list(navigation.history(fresh))


@pytest.mark.parametrize(
    "name", ["claude-stream.jsonl", "codex-rollout-records.jsonl", "otel-otlp.jsonl", "claude-result.jsonl"]
)
def test_a_replay_of_an_agents_log_does_not_look_ahead(name):
    trace = read((CASES / "agents" / name).read_bytes())
    analysis = analyse(trace, Settings())
    for rows in range(trace.rows, 0, -1):
        so_far = copy(trace)
        so_far.adjustments = [each for each in trace.adjustments if each.position < rows]
        shown, fresh = as_report(analysis.at(rows)), as_report(summed(part_of(so_far, range(rows))))
        assert (shown["totals"], shown["alerts"]) == (fresh["totals"], fresh["alerts"])


def test_replay_paces_by_the_trace_within_bounds():
    replay = replayed(cycle(1) + cycle(2, seconds=0) + cycle(3, seconds=1) + cycle(4, seconds=90), Settings())
    waits = []
    while replay.playing:
        shown, wait = replay.next_frame(0.01)
        waits.append(wait)
        replay.seek(shown)
    assert waits == [0.2, 1, 2]
    replay.seek(1)
    replay.speed = 100
    assert replay.next_frame(0.01) == (3, pytest.approx(0.012))


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("529 req_011CUa8Zk3mQ after 1.2s", "529 req_011CUb1Xw9pR after 1m30s", True),
        ("at 2027-01-02T03:04:05.678Z: down", "at 2027-01-03T13:14:15.001Z: down", True),
        ("[03:04:05] took 300ms", "[13:00:59] took 12 seconds", True),
        ("id 3f2b8c1a-1111-4222-8333-444455556666", "id 0a0b0c0d-aaaa-4bbb-8ccc-ddddeeeeffff", True),
        ('"request_id":"abc"', '"request_id":"xyz"', True),
        ("HTTP 429", "HTTP 500", False),
        ("exit 1", "exit 137", False),
        ("falhou (saída 1): 429 sem cota", "falhou (saída 1): 503 sem cota", False),
        ("exit 0xC0000005", "exit 0xC0000409", False),
        ("main.py:12:30 failed", "main.py:14:31 failed", False),
    ],
)
def test_which_errors_are_the_same(a, b, same):
    assert (without_incidentals(a) == without_incidentals(b)) is same


def errors(*messages):
    return jsonl(*({"error": {"message": each}} for each in messages))


@pytest.mark.parametrize(
    ("data", "settings", "expected"),
    [
        (errors(*"abcde"), {}, [("errors", 1, 5)]),
        (errors(*"abcd"), {}, []),
        (errors(*"aaaaa"), {}, [("same_error", 1, 5)]),
        (errors(*"aaabbb"), {}, [("same_error", 1, 3), ("same_error", 4, 6)]),
        (errors(*"aaabc"), {}, [("same_error", 1, 3), ("errors", 1, 5)]),
        (errors(*"aaaaa"), {"same_errors": 0}, [("errors", 1, 5)]),
        (errors(*"abcde"), {"no_keep": 0}, []),
        (cycles(range(1, 9), status=None), {}, []),
        (steps(170_000, "undefined", 180_000, 10, 190_000), {}, [("context", 0, 2), ("context", 4, 4)]),
        (steps(170_000, 210_000, 190_000), {}, []),
        (steps(170_000, 210_000), {"window": 200_000}, [("context", 0, 1)]),
        (steps(170_000), {"window": 0}, []),
        (steps(9000), {"ceiling": 100, "ceiling_is_for_cycles": True}, []),
        (cycle(1, 500_000), {}, []),
        (cycle(1, 900), {"ceiling": 0}, []),
    ],
)
def test_alerts(data, settings, expected):
    assert alerts(data, **settings) == expected


def test_an_episode_is_one_alert_that_grows_and_then_is_past():
    analysis = analyse(read(cycle(1, 85) + cycle(2, None) + cycle(3, 120) + cycle(4, 5)), Settings(ceiling=100))
    seen = [analysis.at(rows).alerts()[0] for rows in (1, 2, 3, 4)]
    assert len({alert.identity for alert in seen}) == 1
    assert [(a.last, a.percent, a.active, a.is_critical) for a in seen] == [
        (0, 85, True, False), (0, 85, True, False), (2, 120, True, True), (2, 120, False, True)
    ]  # fmt: skip
    assert snapshot_of("", analysis.summary).worst() is None


def test_a_budget_alert_gives_the_burn_rate():
    result = report(cycles(range(1, 10), seconds=360), budget=10_000)
    assert result["budget"] == {"per_row": 1000, "rows_left": 1, "per_hour": 10_000, "seconds_left": 360}
    assert (
        "90% of the 10k budget used: 1.0k a cycle · 10.0k an hour · ~1 cycle (6m) left"
        in result["alerts"][0]["message"]
    )


def test_with_no_price_the_rate_in_dollars_is_unknown():
    assert set(report(cycles(range(1, 4)), budget_usd=10)["budget"].values()) == {None}


def test_with_no_ceiling_costly_rows_are_marked_and_one_is_suggested():
    summary = analyse(read(cycles(range(1, 20), tokens=9000) + cycle(20, 90_000)), Settings()).summary
    assert (spike_level(summary), suggested_ceiling(summary)) == (27_000, 25_000)


@pytest.mark.parametrize(("usd", "ceiling"), [(0.9, 2.5), (0.4, 1), (0.0001, 0.01), (None, None)])
def test_a_ceiling_in_dollars_is_suggested(usd, ceiling):
    assert suggested_ceiling(summed(traced([step(5, usd=usd)])), DOLLARS) == ceiling


def test_the_context_is_split_and_its_jumps_are_ranked():
    growth = analyse(read(FIVE_STEPS), Settings()).summary.growth
    assert growth.makeup == (1200, 1180, 6820)
    assert [(jump.position, jump.rise) for jump in growth.jumps] == [(3, 4800), (1, 1600), (2, 1300), (4, 300)]


def test_jumping_between_alerts_goes_by_the_row_that_fired():
    data = cycle(1, 90) + cycle(2, 1) + cycles(range(3, 9), tokens=1, status="erro")
    summary = analyse(read(data), Settings(ceiling=100)).summary
    assert [navigation.next_alert(summary, at) for at in (-1, 0, 4, 6)] == [0, 4, 6, None]
    assert [navigation.previous_alert(summary, at) for at in (8, 6, 4, 0)] == [6, 4, 0, None]


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        ("k....", []),
        ("k....>", []),
        ("k..>...", [("no_keep", 1, 6, True)]),
        ("k.....>", [("no_keep", 1, 5, True)]),
        ("k.....k", []),
        ("kxx>", []),
        ("kxxx>", [("same_error", 1, 3, True)]),
        ("kx>xxk", [("same_error", 1, 4, False)]),
        ("kx>yy", []),
        ("oxyxy>", []),
        ("oxyxy>x", [("errors", 1, 6, True)]),
    ],
)
def test_streaks_pass_over_a_running_cycle(picture, expected):
    assert listed(summed(traced(drawn(picture)))) == expected


@pytest.mark.parametrize(("headless", "expected"), [(True, [("no_keep", 1, 5, True)]), (False, [])])
def test_no_keep_is_for_unattended_cycles(headless, expected):
    trace = traced()
    for row in drawn("k....."):
        prompt(trace, "session", NOON, headless=headless)
        row.conversation = "session"
        add(trace, row)
    assert listed(summed(trace)) == expected


@pytest.mark.parametrize(
    ("dollars", "settings", "messages"),
    [
        ([1.6, None], {"ceiling_usd": 2}, []),
        ([1.61, 0.1], {"ceiling_usd": 2}, ["cycle 1 used 80% of the ceiling of $2.00"]),
        ([0.1, 0.3], {"ceiling_usd": 0.3}, ["cycle 2 used 100% of the ceiling of $0.30"]),
        ([0.1] * 8, {"budget_usd": 1}, []),
        ([0.1] * 9, {"budget_usd": 1}, ["90% of the $1.00 budget used: $0.10 a cycle · ~1 cycle left"]),
        ([0.5] * 4, {"budget_usd": 1}, ["200% of the $1.00 budget used: $0.50 a cycle"]),
        ([None] * 9, {"budget_usd": 1, "ceiling_usd": 1}, []),
    ],
)
def test_limits_in_dollars(dollars, settings, messages):
    summary = summed(traced([step(100, status="keep", usd=usd) for usd in dollars]), **settings)
    assert [phrases.message(summary, alert) for alert in summary.reported_alerts()] == messages


def talk(*sizes):
    """Steps such as a900: the conversation and its context. A capital is a subagent's step."""
    return [step(int(s[1:]), conversation=s[0].lower(), flags=ASIDE if s[0].isupper() else 0) for s in sizes]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (talk("a100", "b100", "a900", "b200"), [("context", 2, 2, True)]),
        (talk("a100", "b100", "a900", "b200", "a950", "b300"), [("context", 2, 4, True)]),
        (talk("a100", "b100", "a900", "b900"), [("context", 2, 2, True), ("context", 3, 3, True)]),
        (talk("a100", "b100", "a900", "b900", "a100"), [("context", 2, 2, False), ("context", 3, 3, True)]),
        (talk("a100", "a900", "b100", "b200"), [("context", 1, 1, False)]),
        (talk("a900", "A100"), [("context", 0, 0, True)]),
        (talk("a100", "A900"), []),
    ],
)
def test_each_open_conversation_has_its_own_context(rows, expected):
    summary = summed(traced(rows, STEPS), window=1000)
    assert listed(summary) == expected
    assert [alert.first for alert in summary.active_alerts()] == [each[1] for each in expected if each[3]]


@pytest.mark.parametrize(("headless", "is_active"), [(True, False), (False, True)])
def test_a_full_context_stays_a_matter_only_if_a_person_can_go_on_with_it(headless, is_active):
    trace = traced(kind=STEPS)
    turn = prompt(trace, "a", NOON, headless=headless)
    add(trace, *talk("a900"))
    turn.end(Ending.FINISHED)
    assert listed(summed(trace, window=1000)) == [("context", 0, 0, is_active)]


def test_the_order_of_severity():
    trace = traced(drawn("k.....xxx", tokens=85))
    trace.sessions.read_quota(Quota(0.9, 300, None, None, 0))

    def kinds(**settings):
        return [alert.kind for alert in snapshot_of("", summed(trace, budget=900, **settings)).alerts()]

    assert kinds(ceiling=100) == ["same_error", "quota", "budget", "ceiling", "no_keep"]
    assert kinds(ceiling=85) == ["same_error", "ceiling", "quota", "budget", "no_keep"]
    add(trace, *drawn(".", tokens=1))
    assert kinds(ceiling=85) == ["quota", "budget", "no_keep", "same_error", "ceiling"]


@pytest.mark.parametrize(
    ("inputs", "shape", "words"),
    [
        ([100, 900, 100, 900, 100, 250], "bounded", ["peak 900", "not filling"]),
        ([100, 900, 100, 250], "read-heavy", ["+150 a step", "full in ~665 steps"]),
        ([900, 100, 900, 100, *range(200, 2100, 100)], "read-heavy", ["+100 a step", "full in ~980 steps"]),
        ([100, 150], "read-heavy", ["+50 a step", "not filling"]),
        ([100, 100], "flat", ["+0 a step", "not rising"]),
    ],
)
def test_growth_is_honest_on_a_sawtooth(inputs, shape, words):
    summary = summed(traced(map(step, inputs), STEPS), window=100_000)
    assert (summary.growth.shape, [phrases.per_step(summary), phrases.forecast(summary)]) == (shape, words)
