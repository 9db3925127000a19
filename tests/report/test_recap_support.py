"""The recap says only what the log supports, and says it once."""

import random
import re
import time

import pytest
from helpers import steps
from made import loop_of
from msgspec.structs import replace
from nights import START, Repository, Transcript, watched_night
from recaps import PLATEAU, call, experiment, rollout, scored, snapshot, words, words_of

from looptop.core.findings.rules import STOPPED
from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.alerts import Alert
from looptop.core.model.records import Step
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.core.report.recap.pages import loops_page, recap_page


def costing(*dollars):
    return b"".join(experiment(n, "keep", cost_usd=usd) for n, usd in enumerate(dollars, 1))


def noisy(climb):
    rng, best, lines = random.Random(4), 9, []
    for n in range(1, 81):
        loss = round(1 - climb * n + rng.gauss(0, 0.003), 6)
        lines.append(experiment(n, "keep" if loss < best else "discard", metric=loss, metric_name="loss"))
        best = min(best, loss)
    return b"".join(lines)


def go_in_circles(session, times):
    """Each call has the same arguments and the same result, and costs 30 cents."""
    for _ in range(times):
        session.call(99_950, "Bash").answer()
    return session


def test_a_miss_with_no_cause_in_the_log_gets_none_and_no_advice():
    said = words(call(written=100_000, minute=0) + call(written=100_000, minute=1))
    assert "1 cache miss cost $0.3" in said
    assert not any(word in said for word in ("history", "pause", "Next time"))


def test_only_the_misses_with_a_cause_are_priced_in_the_advice():
    said = words(b"".join(call(written=100_000, minute=minute) for minute in (0, 1, 2, 30)))
    assert "3 cache misses cost $1.03 · 1 of them after a pause" in said
    assert "saved about $0.34" in said


def test_pruning_is_advised_only_where_it_would_break_no_cache():
    sizes = range(2000, 60_000, 4000)
    assert "prune old tool results" in words(b"".join(call(fresh=size) for size in sizes))
    assert "prune" not in words(b"".join(call(read=size - 1000, written=1000) for size in sizes))


@pytest.mark.parametrize(
    ("dollars", "settings", "advice"),
    [
        ([1] * 20, {}, None),
        ([1] * 19 + [2.4], {}, None),
        ([1] * 19 + [3], {}, "--ceiling 2.5usd would have caught cycle 20, the costliest"),
        ([1] * 18 + [2.2, 3], {}, "--ceiling 2.5usd would have caught the 2 costliest cycles"),
        ([1] * 5 + [9], {}, None),
        ([1] * 19 + [3], {"ceiling_usd": 2}, None),
        ([1] * 19 + [3], {"ceiling_usd": 1}, "--ceiling 2.5usd would have caught cycle 20"),
    ],
)
def test_a_ceiling_is_suggested_only_where_it_would_have_caught_something(dollars, settings, advice):
    said = words(costing(*dollars), **settings)
    assert advice in said if advice else "--ceiling" not in said


def test_a_keep_with_no_score_is_not_nothing():
    data = scored({1: 0.6, 2: 0.7}, 2) + b"".join(experiment(n, "keep", cost_usd=1) for n in range(3, 50))
    said = words(data)
    assert "The other $47.00 brought 47 keeps, but no better score." in said
    assert "plateau: no better score for 24 cycles" in said
    assert "nothing" not in said


def test_stopping_sooner_owns_up_to_the_keeps_that_it_would_lose():
    said = words(scored({1: 0.6, 2: 0.7}, 30) + experiment(31, "keep", cost_usd=0.5))
    assert "would have saved $12.00, but lost 1 keep" in said


def test_a_gain_in_a_falling_metric_is_a_fall():
    said = words(scored({1: 0.9, 2: 0.7, 5: 0.698}, 5, metric_name="loss"))
    assert "99% of the gain came by cycle 2 (" in said
    assert "The other $1.50 lowered the score by 0.002." in said


def test_a_streak_over_the_ceiling_gives_its_peak_to_one_cycle():
    said = words(costing(0.1, 0.82, 0.96, 0.1), ceiling_usd=1)
    assert "cycle 2 2 cycles passed 80% of the ceiling, and the costliest used 96%" in said


def test_a_step_logs_restarts_are_not_listed():
    assert "restarted" not in words(steps(1000, 2000) * 5)
    assert "restarted" in words(experiment(1) + experiment(1))


def test_a_gain_that_could_be_luck_is_doubted_first_and_no_keep_gets_credit():
    page = recap_page(snapshot(noisy(climb=0)))
    assert page.lead[0][0].text == "The gain cannot be told from the scatter of the scores (±0.0027)."
    said = words_of(page)
    assert "run the best (cycle 80) again" in said
    assert not any(credit in said for credit in ("Best keeps", "came by", "stopping after", "longer run"))
    assert "scatter" in words_of(loops_page([snapshot(noisy(climb=0)), snapshot(PLATEAU)]))


def test_a_real_climb_is_not_doubted():
    said = words(noisy(climb=0.0005))
    assert "Best keeps" in said and "scatter" not in said


def test_a_streak_with_no_keep_is_told_once():
    assert words(b"".join(experiment(n) for n in range(1, 9))).lower().count("no keep") == 1


def test_the_recap_leads_with_going_in_circles_and_gives_its_share(tmp_path):
    Transcript(tmp_path, START).work(500_000)
    go_in_circles(Transcript(tmp_path, START + 60).prompt(), times=31)
    night = watched_night(tmp_path).look()
    page = recap_page(night)
    said, stuck = words_of(page), night.worst.usage.usd
    assert page.lead[0][0].text == "Stuck since "
    assert f"Bash repeated ×{night.worst.rows}, for ${stuck:.2f}." in said
    assert said.count("repeated") == 1
    assert f"{round(100 * stuck / night.totals.usd)}% of it all went in circles" in said
    assert "Bash repeated" in words_of(loops_page([night, snapshot(PLATEAU)]))


def test_of_two_times_in_circles_the_costlier_leads_and_the_other_is_an_event(tmp_path):
    for at, times in ((0, 25), (600, 45)):
        go_in_circles(Transcript(tmp_path, START + at).prompt(), times).call()
    lead, _, events = words_of(recap_page(watched_night(tmp_path).look())).partition("What happened")
    assert "It was stuck from" in lead
    assert (re.findall(r"×(\d)\d", lead), re.findall(r"×(\d)\d", events)) == (["4"], ["2"])


def test_a_night_gives_its_largest_sources_of_input_and_no_growth(tmp_path):
    for at in (START, START + 60):
        Transcript(tmp_path, at).prompt().call(1000, "Read").answer().call(4010)
    said = words_of(recap_page(watched_night(tmp_path).look()))
    assert "input tokens: Read 60% · starting context 40%" in said
    assert not any(growth in said for growth in ("went from", "a step", "window"))


def test_commits_files_and_notes(tmp_path):
    repository = Repository(tmp_path / "shop")
    Transcript(repository.root, START).work()
    repository.commit("Short", at=START + 3)
    repository.commit("The longest", at=START + 3)
    Transcript(repository.root, START + 600).work()
    (repository.root / "TODO.md").write_text("more")
    repository.git("add", "TODO.md")
    repository.git("commit", "-qm", "Plan", at=START + 603)
    said = words_of(recap_page(watched_night(repository.root).look()))
    assert "2 commits changed 2 files. 1 cycle changed only notes (see --notes)." in said
    assert "+2 −0 2 files The longest" in said


def test_an_error_is_quoted_once(tmp_path):
    for index in range(4):
        Transcript(tmp_path, START + 60 * index).prompt().fail("API Error: 401")
    said = words_of(recap_page(watched_night(tmp_path).look()))
    assert "same error ×4" in said and said.count("API Error: 401") == 1


def test_a_recap_in_a_pane_marks_its_estimates_as_the_headline_does(tmp_path):
    for at in (START, START + 60):
        Transcript(tmp_path, at).work(100_000)
    night = watched_night(tmp_path).look()
    assert "cost $0.60" in words_of(recap_page(night))
    assert "cost ~$0.60" in words_of(recap_page(night, with_events=False))


def test_a_log_that_leaves_out_calls_says_so_once():
    loop = loop_of([Step(usage=Usage(1000, 10, input_is_floor=True))])
    said = words_of(recap_page(snapshot_of("", loop, Settings())))
    assert said.endswith("The log leaves out some calls, so the totals are a minimum (≥).")
    assert said.count("minimum") == 1


@pytest.mark.parametrize("used", [40, 85])
def test_the_quota_is_told_once(used):
    said = words(rollout(used, resets=int(time.time()) + 3600))
    assert (said.count(f"{used}%"), said.count("resets")) == (1, 1)


def test_a_watch_that_saw_the_loop_stop_says_so():
    taken = snapshot(PLATEAU)
    stopped = Alert(rule=STOPPED, first=59, last=59, fired_at=59, time=taken.loop.rows[-1].time)
    assert "It has started no cycle since" in words_of(recap_page(replace(taken, active_alerts=(stopped,))))
