"""The recap's facts, as `summary` in the JSON gives them."""

import random

import pytest
from helpers import jsonl, steps
from nights import HOUR, START, Repository, Transcript, watched_night
from recaps import PLATEAU, SONNET, call, experiment, fields, random_night, recap_of, scored, snapshot

from looptop.core.findings.pace import patience
from looptop.core.findings.recap.misses import MissCause
from looptop.core.report.fields import recap_fields


def events(data, **settings):
    return [(each["kind"], each["first"], each["last"]) for each in fields(data, **settings)["events"]]


def gaps(night):
    return [(each.first, each.seconds) for each in recap_of(night).events.all() if each.kind == "gap"]


def test_a_night_that_stopped_paying():
    assert fields(PLATEAU, no_keep=0) == {
        "from": "2026-11-02T00:00:00Z",
        "to": "2026-11-02T05:00:00Z",
        "score": {
            "name": None,
            "better": "higher",
            "first": 0.6,
            "best": 0.802,
            "gain": 0.202,
            "scatter": 0,
            "could_be_luck": False,
        },
        "payoff": {"n": 12, "tokens_until": 12_000, "tokens_after": 48_000, "usd_until": 6, "usd_after": 24},
        "best_keeps": [
            {"n": 4, "gain": 0.1},
            {"n": 9, "gain": 0.06},
            {"n": 12, "gain": 0.04},
            {"n": 58, "gain": 0.002},
        ],
        "spent_on": {
            "keep": {"rows": 5, "tokens": 5000, "usd": 2.5},
            "discard": {"rows": 55, "tokens": 55_000, "usd": 27.5},
            "error": {"rows": 0, "tokens": 0, "usd": 0},
        },
        "cache_misses": None,
        "input_from": None,
        "events": [{"kind": "plateau", "first": 31, "last": 60, "time": "2026-11-02T02:35:00Z"}],
    }


def test_what_a_trace_cannot_tell_is_null():
    found = fields(experiment(1, "keep") + experiment(2, "error", input_tokens=None, output_tokens=None))
    assert [found[name] for name in ("from", "to", "score", "payoff", "cache_misses")] == [None] * 5
    assert found["spent_on"] == {
        "keep": {"rows": 1, "tokens": 1000, "usd": None},
        "discard": {"rows": 0, "tokens": 0, "usd": None},
        "error": {"rows": 1, "tokens": None, "usd": None},
    }


def test_five_best_keeps_at_most_and_the_earlier_of_two_equal_ones_first():
    keeps = dict(enumerate([1, 2, 5, 6, 10, 12, 11, 17], 1))
    assert [(each["n"], each["gain"]) for each in fields(scored(keeps, 8))["best_keeps"]] == [
        *((8, 5), (5, 4), (3, 3), (6, 2), (2, 1))
    ]


def test_nothing_is_spent_after_a_payoff_in_the_last_row():
    payoff = fields(scored({1: 0.6, 3: 0.9}, 3))["payoff"]
    assert (payoff["n"], payoff["tokens_after"], payoff["usd_after"]) == (3, 0, 0)


def test_the_payoff_counts_from_the_latest_metric():
    data = scored({1: 0.1, 2: 0.2}, 4, metric_name="accuracy") + scored({1: 9, 2: 5}, 3, metric_name="loss")
    assert fields(data)["payoff"] == {
        "n": 2,
        "tokens_until": 2000,
        "tokens_after": 1000,
        "usd_until": 1,
        "usd_after": 0.5,
    }


def test_an_early_stop_waits_longer_than_any_streak_that_paid():
    stop = recap_of(snapshot(scored({1: 0.6, 7: 0.8, 15: 0.801, 50: 0.802}, 60))).early_stop
    assert (stop.streak, stop.rows_saved, stop.saved.usd) == (10, 35, 17.5)
    assert stop.gain_kept == pytest.approx(0.201 / 0.202)
    assert recap_of(snapshot(scored({1: 0.6, 7: 0.8}, 17))).early_stop is None


WARM = call(written=100_000, minute=0)


@pytest.mark.parametrize(
    ("data", "tokens", "usd"),
    [
        (WARM + call(read=10_000, written=110_000), 90_000, 0.3105),
        (WARM + call(written=90_000), 90_000, 0.3105),  # the smaller input
        (WARM + call(fresh=100_000), 100_000, 0.27),
        (WARM + call(read=49_999, written=30_001), 30_001, 0.1035),
        (WARM + call(read=50_000, written=60_000), 0, 0),  # half was read
        (WARM + call(written=79_000), 0, 0),  # a drop
        (call(fresh=100_000) + call(written=110_000), 0, 0),  # nothing was in the cache
        (WARM + jsonl({"model": SONNET, "usage": {"input_tokens": 110_000, "output_tokens": 1}}), 0, 0),
        (call(written=9000, model="own") + call(written=9000, model="own"), 9000, None),
    ],
)
def test_cache_misses(data, tokens, usd):
    expected = {"steps": int(tokens > 0), "tokens": tokens, "usd": usd and pytest.approx(usd, abs=1e-4)}
    assert fields(data)["cache_misses"] == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WARM + call(written=100_000, minute=6), MissCause.PAUSE),
        (WARM + call(written=100_000, minute=4), None),
        (WARM + call(written=100_000, minute=4, model="claude-opus-4-6"), MissCause.MODEL),
        (WARM + call(written=100_000), None),
        (call(written_1h=9000, minute=0) + call(written_1h=9000, minute=50), None),
        (call(written_1h=9000, minute=0) + call(written_1h=9000, minute=61), MissCause.PAUSE),
    ],
)
def test_a_miss_has_a_cause_only_where_the_log_shows_it(data, cause):
    (miss,) = recap_of(snapshot(data)).cache_misses.misses
    assert miss.cause is cause


def test_events_come_in_order():
    data = b"".join(
        [
            experiment(1, "keep", 1, model="a"),
            *(experiment(n, "error", n, reason="down", model="a") for n in (2, 3, 4)),
            experiment(1, "keep", 99, model="a"),
            experiment(2, "keep", 100),
            experiment(3, "keep", 101, model="b"),
        ]
    )
    assert events(data) == [("same_error", 2, 4), ("gap", 4, 1), ("restart", 1, 1), ("model", 3, 3)]


def test_a_streak_with_no_keep_is_an_event_only_while_it_lasts():
    dry = b"".join(experiment(n) for n in range(1, 7))
    assert events(dry) == [("no_keep", 1, 6)]
    assert events(dry + experiment(7, "keep")) == []


def test_gaps_follow_the_wait_for_silence():
    paced = b"".join(experiment(n, "keep", minute) for n, minute in enumerate((1, 3, 5, 14, 40), 1))
    assert events(paced) == [("gap", 4, 5)]
    assert events(paced, quiet_after=300) == [("gap", 3, 4), ("gap", 4, 5)]
    assert events(paced, quiet_after=0) == []
    slow_steps = call(fresh=5, minute=0) + call(fresh=6, minute=90)
    assert (events(slow_steps), events(slow_steps, quiet_after=600)) == ([], [("gap", 1, 2)])


@pytest.mark.parametrize(("minutes", "expected"), [((0, 60, 120, 180), []), ((0, 60, 62, 64), [("gap", 1, 2)])])
def test_a_slow_first_cycle_is_a_gap_only_if_later_ones_are_quicker(minutes, expected):
    assert events(b"".join(experiment(n, "keep", minute) for n, minute in enumerate(minutes, 1))) == expected


def test_a_gap_after_a_long_steady_stretch():
    minutes = [10 * n + (45 if n > 32 else 0) + (35 if n > 44 else 0) for n in range(1, 51)]
    assert events(b"".join(experiment(n, "keep", at) for n, at in enumerate(minutes, 1))) == [("gap", 32, 33)]


def test_the_best_keeps_of_a_long_climb():
    keeps = {n: n + 3 * (n > 40) + (n > 67) for n in range(1, 100)}
    assert [(each["n"], each["gain"]) for each in fields(scored(keeps, 99))["best_keeps"]][:3] == [
        (41, 4),
        (68, 2),
        (2, 1),
    ]


def test_a_step_log_that_starts_again():
    assert events(steps(1000, 2000) + steps(1000)) == [("restart", 0, 0)]


@pytest.mark.parametrize("seed", range(20))
def test_gaps_are_where_a_watch_would_have_rung_and_the_parts_add_up(seed):
    lines = random_night(random.Random(seed), 50)
    whole = snapshot(b"".join(lines))
    rows, silences = whole.loop.rows, []
    for position in range(1, len(rows)):
        before = snapshot(b"".join(lines[:position]))
        then, time = rows[position - 1].time, rows[position].time
        if then and time and time - then > patience(before.loop, before.settings):
            silences.append((position - 1, time - then))
    assert gaps(whole) in (silences, [each for each in silences if each[0] > 0])

    recap = recap_of(whole)
    spent = [recap.spent_on(status).usage for status in {row.status for row in rows}]
    assert sum(each.tokens or 0 for each in spent) == (whole.totals.tokens or 0)
    assert sum(each.usd or 0 for each in spent) == pytest.approx(whole.totals.usd or 0)
    if payoff := recap_fields(recap)["payoff"]:
        assert (payoff["tokens_until"] or 0) + (payoff["tokens_after"] or 0) == (whole.totals.tokens or 0)


def test_a_storm_of_one_kind_crowds_out_no_other():
    data = b"".join(experiment(n, "keep", input_tokens=n % 2 * 1000, model="ab"[n > 2]) for n in range(1, 601))
    shown, total = recap_of(snapshot(data, ceiling=1000)).events.most_telling(3, is_news=lambda event: True)
    assert ([each.kind for each in shown], total) == (["ceiling", "model", "ceiling"], 301)


def test_an_agents_night(tmp_path):
    repository = Repository(tmp_path / "shop")
    first = Transcript(repository.root, START).work(1000)
    repository.commit("Retry failed imports", at=first.clock)
    slow = Transcript(repository.root, START + 60).prompt()
    for _ in range(12):
        slow.call(2000, "Bash", seconds=200).answer()
    slow.call(2000)
    Transcript(repository.root, slow.clock + 2 * HOUR).prompt().call(500, model="claude-opus-4-6")
    night = watched_night(repository.root).look()
    found = recap_fields(recap_of(night))
    assert {word: (each["rows"], each["tokens"]) for word, each in found["spent_on"].items()} == {
        "keep": (1, 2020),
        "discard": (2, 13 * 2010 + 510),
        "error": (0, 0),
    }
    # A long cycle whose steps keep coming is no gap, and a new session is no restart.
    assert [(each["kind"], each["first"], each["last"]) for each in found["events"]] == [("gap", 2, 3), ("model", 3, 3)]
    assert recap_of(night).period.started == START


def test_sessions_that_take_turns_change_the_model_once(tmp_path):
    sessions = {SONNET: Transcript(tmp_path, START).prompt(), "opus": Transcript(tmp_path, START + 5).prompt()}
    for _ in range(4):
        for model, session in sessions.items():
            session.call(model=model, tool="Bash", seconds=9).answer(1)
    found = recap_fields(recap_of(watched_night(tmp_path, by="step").look()))
    assert [each["kind"] for each in found["events"]] == ["model"]


def test_a_persons_break_is_no_gap(tmp_path):
    session = Transcript(tmp_path, START, headless=False).work()
    session.clock += 2 * HOUR
    session.work()
    night = watched_night(tmp_path, by="cycle").look()
    assert (night.rows, gaps(night)) == (2, [])


def test_a_loops_usual_sleep_between_cycles_is_no_gap(tmp_path):
    for minute in (0, 10, 20, 30, 130, 140):
        Transcript(tmp_path, START + 60 * minute).work()
    assert gaps(watched_night(tmp_path).look()) == [(3, 100 * 60 - 4)]
