"""An agent's night on the screen, and its states."""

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
from screens import (
    Staged,
    clock,
    finished,
    limited,
    opening,
    replay_of,
    retrying,
    then,
    waiting,
    watching,
    working,
)

from looptop.core.assemble.builder import assemble
from looptop.core.live.opening import Request, open_request
from looptop.core.model.records import Step
from looptop.core.model.sessions import Ending
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.widgets.notices import alert_history
from looptop.widgets.sheets import breakdown_lines, nothing_yet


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
    return opening(agent="claude", **given)


async def test_the_night_at_40_columns(shop):
    async with a_night() as screen:
        await screen.shows("Cost per cycle", "~$2.10")
        head = [line.rstrip() for line in screen.lines[:4]]
        assert re.fullmatch(r"● shop · claude +running Bash · \d+s", head[0])
        assert head[1:3] == [
            f"4 cycles since {clock(START)} · 1 keep · ~$2.10",
            "~$2.10 a keep · ~$1.50 since last keep",
        ]
        assert re.fullmatch(r"context ■+·+ 10% of ~1M", head[3])
        assert f"1 ✔ {clock(START + 6)} $0.60 Retry imports" in " ".join(screen.text.split())
        await screen.shows("no commit", "undone: Inline it", "running")
        assert "PRIVATE" not in screen.text
        assert "keeps are commits" not in screen.text
        await screen.press("question_mark")
        await screen.shows("keeps are commits", "1 earlier session left out")


async def test_further_commits_are_counted_and_a_wide_table_has_files_and_lines(shop):
    shop.commit("Test it", at=time.time() - 2)
    shop.commit("Document it", at=time.time() - 1)
    async with a_night(size=(160, 48)) as screen:
        await screen.until(lambda: re.search(r"Document it \+1 +2 files \+2 −0", screen.selected))


async def test_the_page_of_a_cycle_follows_the_selection_and_copies_its_session(shop):
    async with a_night(size=(160, 48)) as screen:
        await screen.shows("─ cycle 4 ·")
        await screen.press("home")
        await screen.shows("─ cycle 1 ·", "✔ Retry imports", "session session-")
        await screen.press("enter")
        await screen.shows("y copy id", "Tokens per step")
        await screen.press("y")
        await screen.shows("y copied")
        assert screen.app.clipboard == screen.app.page.snapshot.loop.cycles[0].turn.session.id
        await screen.press("down")
        await screen.shows("cycle 2 ·", "y copy id")


def circling(session, recorder):
    now = time.time() - 100
    session.prompted(now)
    for index in range(41):
        step = session.step(Step(usage=Usage(50_000, 100, usd=0.1), time=now + index))
        session.tool_called("call", "Bash", now + index, step, arguments="make" if index else "ls")
        session.tool_answered("call", now + index, failed=index > 0, result="boom")


async def test_repeats_are_marked_and_folded_with_the_alerts_own_figures():
    async with watching(Staged("shop", finished(ago=900), circling), size=(80, 24)) as screen:
        await screen.until(lambda: "repeating" in screen.selected)
        await screen.shows("■ repeating")
        await screen.press("tab")
        await screen.shows("■ repeat", "Enter unfold")
        assert screen.text.count("Bash repeated ×40 · $4.00") == 2
        await screen.press("enter", "down")
        await screen.until(lambda: "↺" in screen.selected and "Bash✖" in screen.selected)


async def test_a_commit_turns_into_a_keep_on_screen(shop):
    async with a_night(size=(80, 24)) as screen:
        await screen.shows("running", "~$2.10")
        shop.commit("Cache the prices", at=time.time())
        await screen.shows("2 keeps", "Cache the prices")


async def test_a_log_that_cannot_be_read_is_named_and_the_total_is_a_floor(shop):
    os.symlink("loop.jsonl", Transcript(shop.root, START).path.with_name("loop.jsonl"))
    async with a_night(size=(160, 48)) as screen:
        await screen.shows_wrapped("loop.jsonl cannot be read")
        await screen.shows("≥$2.10")


async def test_tab_goes_between_a_cycle_and_its_steps(shop):
    async with a_night() as screen:
        await screen.selects(4)
        await screen.press("tab")
        await screen.shows("7 steps", "Tab cycles")
        await screen.selects(7)
        await screen.press("up", "up", "up", "up")
        await screen.selects(3)
        await screen.press("tab")
        await screen.selects(2)
        await screen.press("up", "tab")
        await screen.selects(2)  # the first cycle's last step


async def test_a_single_cycle_shows_its_steps_until_there_is_a_second():
    async with watching(source := Staged("shop", finished())) as screen:
        await screen.shows("1 step", "Tab cycles")
        source.acts.append(working())
        await screen.shows("2 cycles", "Cost per cycle")


async def test_the_recap_of_a_night(shop):
    async with a_night(size=(80, 24)) as screen:
        await screen.shows("~$2.10")
        await screen.press("r")
        await screen.shows("Recap ──", "1 keep in 4 cycles", "Retry imports", "1 earlier session left out")
        await screen.press("r")
        await screen.selects(4)


async def test_a_night_replays_with_its_steps_and_never_shows_what_came_later(shop):
    (night,) = open_request(Request(agent="claude"), Settings(), follows=False).sources
    async with replay_of(night, playing=False) as screen:
        await screen.shows("shop · claude", "1/4", "1 cycle", "~$0.60 a keep")
        await screen.press("right", "tab")
        await screen.shows("2/4", "4 steps")
        await screen.press("tab", "r")
        await screen.shows("1 keep in 2 cycles")
        await screen.press("escape", "l", *"0.5usd", "enter", "enter")
        await screen.shows("120%")


SOON = time.time() + 5 * HOUR


@pytest.mark.parametrize(
    ("act", "title"),
    [
        (working(), r"● shop · codex +running exec · \d+s"),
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
        await screen.shows("context", "34%", "quota", "61%")
        source.acts.append(working(quota=0.93, resets=SOON, tool="a_tool_whose_name_fills_the_whole_line"))
        await screen.shows("╭ ▲ quota 93%")
        await screen.press("d")
        await screen.hides("╭")
        assert f"93% resets {clock(SOON)}" in screen.text


async def test_a_quota_leaves_the_headline_at_its_reset(monkeypatch):
    resets = time.time() + 600
    async with watching(Staged("shop", finished(ago=3.2 * HOUR, quota=0.5, resets=resets))) as screen:
        await screen.shows("quota ■", "50%")
        monkeypatch.setattr(screen.app, "tick_in", (waits := []).append)
        screen.app.page.redraw()
        assert waits[0] <= 600
        monkeypatch.setattr("looptop.tui.screens.watch.time", SimpleNamespace(time=lambda: resets + 1))
        screen.app.page.tick()
        assert "quota" not in screen.text


FIRST_FRAME = """
import asyncio, sys
from screens import Looptop, opening

async def nothing(app): ...

async def main():
    Looptop._load_the_rest = nothing
    async with opening(agent="claude", size=(160, 48), list_prices=False) as screen:
        await screen.shows("Retry imports", "─ cycle 4")
    print(*sys.modules)

asyncio.run(main())
"""


def test_the_rows_wait_for_nothing_slow(shop):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)}
    done = subprocess.run([sys.executable, "-c", FIRST_FRAME], env=environment, capture_output=True, text=True)
    assert "textual" in done.stdout.split(), done.stderr
    assert not {"genai_prices", "plotext", "watchfiles", "looptop.core.report.recap.pages"} & set(done.stdout.split())


async def test_the_first_keep_shows_while_steps_stand_in(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    async with a_night() as screen:
        await screen.shows("no session yet", "looptop --agents")
        Transcript(repository.root, started := time.time() - 10).work()
        repository.commit("First", at=started + 3)
        await screen.shows(f"2 steps since {clock(started)} · 1 keep")


def test_the_alert_history_says_a_forecast_once_and_goes_by_the_loops_clock():
    def rises(session, recorder):
        for ago, used in ((1800, 0.7), (900, 0.8), (0, 0.9)):
            working(ago=ago - 3 * 24 * HOUR, quota=used, resets=resets)(session, recorder)

    resets = time.time() + 3 * 24 * HOUR + 2 * HOUR
    snapshot = Watched(Staged("shop", rises), began=resets - 2 * HOUR + 1).look()
    said = " ".join(text for line in alert_history(snapshot, 200) for text, _ in line)
    assert (said.count("runs out at"), f"resets {clock(resets)}" in said) == (1, True)


def test_a_night_with_no_steps_yet_names_the_agent_by_its_title():
    assert nothing_yet(Watched(Staged("shop")).look(), 200)[1][0][0].startswith("No Codex steps yet.")


def test_the_breakdowns_shares_are_rounded_as_the_recaps_are():
    lines = [
        {"model": name, "usage": {"input_tokens": size, "output_tokens": 0}} for name, size in (("a", 2), ("b", 1))
    ]
    view = breakdown_lines(assemble(read(jsonl(*lines)), Settings()), 40)
    assert re.findall(r"\d+%", " ".join(text for line in view for text, _ in line)) == ["67%", "33%"]
