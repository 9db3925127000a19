"""Replay and the history, and what must hold on every screen."""

import pytest
from helpers import cycle
from loops_on_screen import SCREENS, replaying, saved, week
from screens import watching
from textual.geometry import Size

from looptop.core.text import i18n
from looptop.core.text.spans import width_of
from looptop.widgets.pane import Pane, inside_frame

SIZES = [(1, 1), (2, 30), (200, 1), (5, 13), (13, 5), (21, 12), (40, 11), (40, 24), (80, 24), (100, 12), (200, 50)]


async def test_replay_steps_seeks_and_goes_back():
    async with replaying(playing=False) as screen:
        await screen.shows("paused 1× · 1/6")
        await screen.press("n")
        await screen.shows("3/6", "╭ ▲ cycle 3 used 88%")
        await screen.press("end")
        await screen.shows("same error ×3", "62.2k a keep")
        await screen.press("left")
        await screen.hides("same error")
        await screen.pilot.click(offset=(7, 22))
        await screen.shows("2/6", "18.2k", "a keep")
        await screen.press(*["plus"] * 6, "space")
        await screen.shows("paused 64× · 6/6")


async def test_an_empty_trace_replays_as_nothing():
    async with replaying(b"") as screen:
        await screen.press("space", "right", "n", "end")
        await screen.shows("0/0", "No rows yet")


async def test_a_long_replay_and_its_pages_are_worked_out_away_from_the_keys(monkeypatch):
    monkeypatch.setattr("looptop.tui.screens.replay._MOST_AT_ONCE", 1)
    monkeypatch.setattr("looptop.widgets.row_page._MOST_AT_ONCE", 1)
    async with replaying(playing=False) as screen:
        await screen.press("end", "left", "left", "left")
        await screen.shows("3/6", "3 cycles")
        await screen.press("enter", "up")
        await screen.shows("cycle 2 ·", "sinonimos")


async def test_a_replay_has_its_chart_from_the_first_row():
    async with replaying(playing=False) as screen:
        await screen.shows("1/6", "Tokens per cycle", "█")


async def test_many_keeps_leave_the_timeline_a_line():
    data = b"".join(cycle(n, status="discard" if n % 4 else "keep") for n in range(1, 141))
    async with replaying(data, playing=False) as screen:
        await screen.shows("1/140")
        assert screen.lines[-2] == "●" + "─" * 39


@pytest.mark.parametrize("size", [(40, 24), (160, 48)])
async def test_the_history_has_a_bar_and_a_row_a_night_and_opens_one(size):
    async with watching(saved(week()), size=size) as screen:
        await screen.shows("30 cycles" if size[0] == 40 else "cycles")
        await screen.press("h")
        await screen.shows("5 nights", "Cost per keep", "┊ new model or prompt", "◇ now new-model", "Before:")
        assert screen.selected.split()[-3 if size[0] == 160 else -1] == "$1.50"
        await screen.press("up", "up")
        await screen.until(lambda: "$3.00" in screen.selected)
        await screen.press("enter")
        await screen.shows("night of", "$6.00", "Esc nights")
        await screen.press("escape", "escape")
        await screen.shows("$30.00")


async def test_a_history_without_times_says_why_it_is_empty():
    async with watching(saved(cycle(1))) as screen:
        await screen.selects(1)
        await screen.press("h")
        await screen.shows("No nights to show")


@pytest.mark.parametrize("language", i18n.LANGUAGES)
@pytest.mark.parametrize("name", SCREENS)
async def test_no_size_crashes_and_nothing_overflows(name, language):
    i18n.use(language)
    start, keys = SCREENS[name]
    async with start() as screen:
        await screen.until(lambda: screen.app.is_warm)
        for key in [None, *keys]:
            await screen.press(*filter(None, [key]))
            page = screen.app.page
            for width, height in SIZES:
                placed = [(pane, region) for pane, region in page.draw(Size(width, height)) if region]
                if hasattr(page, "dashboard"):
                    page.dashboard.draw_slow_parts()
                for pane, region in placed if width >= 40 and height >= 24 else ():
                    room = inside_frame(region.size) if pane.has_class("framed") else region.size
                    lines = pane.lines if isinstance(pane, Pane) else []
                    assert max(map(width_of, lines), default=0) <= room.width, (key, width, lines)
                    assert region.bottom <= height
            page.redraw()
        await screen.pilot.resize_terminal(1, 1)
        await screen.until(lambda: len(screen.lines) == 1)
