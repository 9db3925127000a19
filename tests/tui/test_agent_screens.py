"""An agent's night, its states, and the overview of agents."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import Watched, jsonl, read
from nights import HOUR, START, Repository, Transcript
from screens import Staged, clock, finished, opening, replay_of, then, watching, working

from looptop.core.agents.claude.agent import ClaudeCode
from looptop.core.agents.night import Night
from looptop.core.analysis.fold import analyse
from looptop.core.model.sessions import Ending
from looptop.core.model.settings import Settings
from looptop.widgets.breakdown import breakdown_view
from looptop.widgets.details import alert_history, nothing_yet


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """An old session, and a night: a keep, no commit, an undone commit, and a cycle that is running."""
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    Transcript(repository.root, START - 40 * HOUR).work()
    for index in range(3):
        Transcript(repository.root, START + 600 * index).work(100_000)
    repository.commit("Retry imports", at=START + 3)
    repository.commit("Inline it", at=START + 1203)
    repository.git("reset", "-q", "--hard", "HEAD~1", at=START + 1204)
    Transcript(repository.root, time.time() - 5).prompt().call(100_000, "Bash")
    return repository


def a_night(**given):
    return opening(agents=("claude",), **given)


async def test_the_night_at_40_columns(shop):
    async with a_night() as screen:
        await screen.shows("1 earlier session left out", "keeps are commits, matched by time", "cost a cycle")
        head = [line.rstrip() for line in screen.lines[:4]]
        assert re.fullmatch(r"● shop · claude +working · \d+s ago", head[0])
        assert head[1:] == [
            f"4 cycles since {clock(START)} · 1 keep",
            "~$2.10 · ~$2.10 a keep · ~$1.50 since",
            "in Bash · 10% of 1M?",
        ]
        assert f"1 ✔ {clock(START + 6)} $0.60 Retry imports" in " ".join(screen.text.split())
        await screen.shows("no commit", "undone: Inline it", "running · 1 step")
        assert "PRIVATE" not in screen.text
        await screen.press("d")
        await screen.hides("keeps are commits")


async def test_a_commit_turns_into_a_keep_on_screen(shop):
    async with a_night(size=(99, 24)) as screen:
        await screen.shows("running · 1 step", "peak context")
        assert " 10% " in next(
            line for line in screen.lines if "Retry imports" in line
        )  # its largest step, not the sum
        shop.commit("Cache the prices", at=time.time())
        await screen.shows("2 keeps", "Cache the prices")


async def test_a_history_that_cannot_be_read_is_said(shop):
    log = shop.root / ".git/logs/HEAD"
    log.unlink()
    log.mkdir()
    async with a_night() as screen:
        await screen.shows("history cannot be read", "a cycle")
        assert "✔" not in screen.text


async def test_tab_goes_between_a_cycle_and_its_steps(shop):
    async with a_night() as screen:
        await screen.selects(4)
        await screen.press("tab")
        await screen.shows("7 steps since", "Tab cycles")
        await screen.selects(7)
        await screen.press("up", "up", "up", "up")
        await screen.shows("cycle 2")
        await screen.press("tab")
        await screen.selects(2)
        await screen.press("up", "tab")
        await screen.selects(2)  # the first cycle's last step


async def test_a_single_cycle_shows_its_steps_until_there_is_a_second():
    async with watching(source := Staged("shop", finished())) as screen:
        await screen.shows("1 step", "Tab cycles")
        source.acts.append(working())
        await screen.shows("2 cycles", "Tab steps")


async def test_the_recap_of_a_night(shop):
    async with a_night(size=(80, 24)) as screen:
        await screen.shows("~$2.10")
        await screen.press("r")
        await screen.shows("Recap ──", "1 keep in 4 cycles", "Retry imports", "1 earlier session left out")
        await screen.press("r")
        await screen.selects(4)


async def test_a_night_replays_with_its_steps_and_never_shows_what_came_later(shop):
    async with replay_of(Night(ClaudeCode(os.environ), Path.cwd()), playing=False) as screen:
        await screen.shows("shop · claude", "1/4", "1 cycle since", "~$0.60 a keep", "keeps are commits")
        await screen.press("right", "tab")
        await screen.shows("2/4", "4 steps since")
        await screen.press("tab", "r")
        await screen.shows("1 keep in 2 cycles")
        await screen.press("escape", "l", *"0.5usd", "enter", "enter")
        await screen.shows("ceiling 120%")


def waiting(**given):
    return then(lambda turn: setattr(turn, "asks_for", "exec"), **given)


def retrying(**given):
    return then(lambda turn: [turn.retried("429") for _ in range(7)], **given)


def limited(until, **given):
    return then(lambda turn: turn.end(Ending.OUT_OF_QUOTA, "usage limit reached", until), **given)


SOON = time.time() + 5 * HOUR


@pytest.mark.parametrize(
    ("act", "title"),
    [
        (working(), r"● shop · codex +working · \d+s ago"),
        (working(ago=6.5 * HOUR), r"○ shop · codex +idle 6h"),
        (waiting(ago=400), r"◆ shop · codex +waiting [67]m"),
        (retrying(), r"↻ shop · codex +retrying ×7 · \d+s ago"),
        (limited(SOON), rf"■ shop · codex +out of quota until {clock(SOON)}"),
        (limited(START, ago=7.5 * HOUR), r"■ shop · codex +ran out of quota"),
        (finished(ago=2.5 * HOUR), r"○ shop · codex +finished · 2h ago"),
        (then(lambda turn: turn.end(Ending.STOPPED, "max turns")), r"✖ shop · codex +failed · \d+s ago"),
    ],
)
async def test_each_state_has_a_symbol_and_words_of_its_own(act, title):
    async with watching(Staged("shop", act)) as screen:
        await screen.until(lambda: re.fullmatch(title, screen.lines[0]))


async def test_the_reset_of_a_quota_is_never_cut():
    source = Staged("shop", finished(), working(quota=0.61, resets=SOON))
    async with watching(source) as screen:
        await screen.shows("in exec · 34% of 1M · quota 61%")
        source.acts.append(working(quota=0.93, resets=SOON, tool="a_tool_whose_name_fills_the_whole_line"))
        await screen.shows("╭─ ▲ quota 93%")
        await screen.press("d")
        await screen.hides("╭")
        assert f"quota 93% · resets {clock(SOON)}" in screen.text


async def test_a_quota_leaves_the_headline_at_its_reset(monkeypatch):
    resets = time.time() + 600
    async with watching(Staged("shop", finished(ago=3.2 * HOUR, quota=0.5, resets=resets))) as screen:
        await screen.shows("quota 50%")
        monkeypatch.setattr(screen.app, "tick_in", (waits := []).append)
        screen.app.page.redraw()
        assert waits[0] <= 600
        monkeypatch.setattr("looptop.tui.screens.watch.time", SimpleNamespace(time=lambda: resets + 1))
        screen.app.page.tick()
        assert "quota" not in screen.text


def agents(size=(40, 24)):
    return watching(
        Staged("done", finished(usd=12)),
        Staged("search", limited(SOON)),
        Staged("billing", retrying()),
        Staged("shop", waiting(quota=0.93, resets=SOON), attended=True),
        size=size,
    )


@pytest.mark.parametrize("size", [(40, 24), (40, 9), (80, 24), (160, 48)])
async def test_those_that_need_a_person_come_first(size):
    async with agents(size) as screen:
        await screen.shows("1 needs you · 2 in trouble", "$13.50", "$12.00", "34%", "93%")
        listed = [found for line in screen.lines[1:] if (found := re.match(r"[ ▌]([◆■↻○]) (\w+) +(.*)", line))]
        assert [(each[1], each[2]) for each in (listed[0], listed[3])] == [("◆", "shop"), ("○", "done")]
        states = {each[1]: each[3] for each in listed}
        assert ("waiting" in states["◆"], "retrying ×7" in states["↻"], "finished" in states["○"]) == (True,) * 3
        assert "quota" in states["■"]
        assert clock(SOON) in states["■"]


async def test_an_agent_is_opened_from_the_overview():
    async with agents() as screen:
        await screen.shows("1 needs you")
        await screen.click("$12.00")
        await screen.until(lambda: "done" in screen.selected)
        await screen.press("enter")
        await screen.shows("○ done · codex", "Esc loops")
        await screen.press("escape", "r")
        await screen.shows("Recap ──", "The costliest was done")


async def test_thousands_of_loops_are_ranked_away_from_the_keys(monkeypatch):
    monkeypatch.setattr("looptop.tui.screens.overview._MOST_AT_ONCE", 1)
    async with agents() as screen:
        await screen.shows("1 needs you", "$13.50")


async def test_no_agent_yet():
    async with opening(agents=(), everywhere=True) as screen:
        await screen.shows("0 loops", "No loop yet")
        Transcript(Path.cwd(), time.time() - 10).work()
        await screen.shows("1 loop", "finished")


FIRST_FRAME = """
import asyncio, sys
from screens import Looptop, opening

async def nothing(app): ...

async def main():
    Looptop._load_the_rest = nothing
    async with opening(agents=("claude",), size=(160, 48), list_prices=False) as screen:
        await screen.shows("Retry imports", "cycle 4 ──")
    print(*sys.modules)

asyncio.run(main())
"""


def test_the_rows_wait_for_nothing_slow(shop):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    done = subprocess.run([sys.executable, "-c", FIRST_FRAME], env=environment, capture_output=True, text=True)
    assert "textual" in done.stdout.split(), done.stderr
    assert not {"genai_prices", "numpy", "plotext", "looptop.widgets.recap"} & set(done.stdout.split())


async def test_the_first_keep_shows_while_steps_stand_in(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    async with a_night() as screen:
        await screen.shows("no session yet", "looptop --agents")
        Transcript(repository.root, started := time.time() - 10).work()
        repository.commit("First", at=started + 3)
        await screen.shows(f"2 steps since {clock(started)} · 1 keep", "✔ cycle 1")


async def test_a_wide_overview_has_the_selected_loops_recap():
    async with agents((160, 48)) as screen:
        await screen.shows("It is waiting")
        await screen.press("end")
        await screen.shows("done · codex ──")
        assert "It is waiting" not in screen.text


def test_the_alert_history_says_a_forecast_once_and_goes_by_the_loops_clock():
    def rises(session):
        for ago, used in ((1800, 0.7), (900, 0.8), (0, 0.9)):
            working(ago=ago - 3 * 24 * HOUR, quota=used, resets=resets)(session)

    resets = time.time() + 3 * 24 * HOUR + 2 * HOUR
    snapshot = Watched(Staged("shop", rises)).look()._replace(now=resets - 2 * HOUR)
    said = " ".join(text for line in alert_history(snapshot, 200) for text, _ in line)
    assert (said.count("runs out at"), f"resets {clock(resets)}" in said) == (1, True)


def test_a_night_with_no_steps_yet_names_the_agent_by_its_title():
    assert nothing_yet(Watched(Staged("shop")).look(), 200)[1][0][0].startswith("No Codex steps yet.")


def test_the_breakdowns_shares_are_rounded_as_the_recaps_are():
    lines = [
        {"model": name, "usage": {"input_tokens": size, "output_tokens": 0}} for name, size in (("a", 2), ("b", 1))
    ]
    view = breakdown_view(analyse(read(jsonl(*lines)), Settings()).summary, 40)
    assert re.findall(r"\d+%", " ".join(text for line in view for text, _ in line)) == ["67%", "33%"]
