"""Replay, compare and the lesson, and what must hold on every screen."""

import math
from pathlib import Path

import pytest
from helpers import CASES, REHEARSAL, SAMPLES, cycle, read
from rich.cells import cell_len
from screens import replay_of, running, watching
from test_agent_screens import agents
from test_money_and_score_screens import plateau

from looptop.core.analysis.compare import two_traces
from looptop.core.analysis.fold import analyse
from looptop.core.model.settings import Settings
from looptop.core.sources.file import FileSource
from looptop.core.text import i18n
from looptop.tui.app import Looptop
from looptop.tui.cli.settings import Appearance
from looptop.tui.demo.apps import night_app
from looptop.tui.lesson.screen import LessonScreen
from looptop.tui.screens.compare import CompareScreen
from looptop.widgets.pane import Pane

SIZES = [(1, 1), (2, 30), (200, 1), (5, 13), (13, 5), (21, 12), (40, 11), (40, 24), (80, 24), (100, 12), (200, 50)]


def saved(data):
    (path := Path("rastros.jsonl")).write_bytes(data)
    return path


def replaying(data=REHEARSAL, size=(40, 24), **settings):
    return replay_of(FileSource(saved(data)), size, Settings(ceiling=50_000), **settings)


def comparing(size=(80, 24)):
    a, b = (
        analyse(read((SAMPLES / name).read_bytes()), Settings()).summary
        for name in ("read-heavy.log", "five-steps.log")
    )
    return running(Looptop(lambda: CompareScreen(two_traces(a, b, ("a.log", "b.log"))), Appearance()), size)


def learning(size=(80, 24)):
    return running(Looptop(LessonScreen, Appearance()), size)


async def test_replay_steps_seeks_and_goes_back():
    async with replaying(playing=False) as screen:
        await screen.shows("paused 1× · 1/6")
        await screen.press("n")
        await screen.shows("3/6", "╭─ ▲ cycle 3 used 88%")
        await screen.press("end")
        await screen.shows("same error ×3", "per keep 62.2k")
        await screen.press("left")
        await screen.hides("same error")
        await screen.pilot.click(offset=(7, 22))
        await screen.shows("2/6", "per keep 18.2k")
        await screen.press("plus", "plus", "plus", "space")
        await screen.shows("paused 8× · 6/6")


async def test_an_empty_trace_replays_as_nothing():
    async with replaying(b"") as screen:
        await screen.press("space", "right", "n", "end")
        await screen.shows("0/0", "No rows yet")


async def test_compare():
    async with comparing() as screen:
        await screen.shows("━ a.log", "━ b.log", "total tokens", "−99%", "Unequal lengths: 30 steps against 5")


TRANSCRIPT = next(CASES.glob("agents/claude-home/*/*/*.jsonl"))
SCREENS = {
    "cycles": (
        lambda: watching(SAMPLES / "rehearsal.jsonl", ceiling=9000, budget=70_000),
        ["c", "a", "b", "enter", "?", "l"],
    ),
    "steps": (lambda: watching(TRANSCRIPT), ["g", "b", "escape", "s", "slash"]),
    "scores": (lambda: watching(CASES / "agents/pi-autoresearch-log.jsonl"), ["home"]),
    "night": (lambda: running(night_app(Appearance(), math.inf)), ["up", "c", "tab", "c", "r", "b", "l"]),
    "plateau": (lambda: watching(saved(plateau())), ["c", "c", "up", "r", "a"]),
    "agents": (agents, ["down", "r"]),
    "overview": (lambda: watching(SAMPLES / "night.jsonl", TRANSCRIPT, SAMPLES / "absent"), ["down"]),
    "replay": (lambda: replaying(playing=False), ["end"]),
    "compare": (comparing, []),
    "lesson": (learning, ["space"] * 14),
}


@pytest.mark.parametrize("language", i18n.LANGUAGES)
@pytest.mark.parametrize("name", SCREENS)
async def test_no_size_crashes_and_nothing_overflows(name, language):
    i18n.use(language)
    start, keys = SCREENS[name]
    async with start() as screen:
        await screen.until(lambda: screen.app.can_plot)
        page = screen.app.page
        for key in [None, *keys]:
            await screen.press(*filter(None, [key]))
            for width, height in SIZES:
                placed = list(page.draw(width, height))
                getattr(page, "draw_slow_parts", int)()
                for pane, region in (each for each in placed if each[1] and width >= 40 and height >= 24):
                    lines = (
                        ["".join(text for text, _ in line).rstrip() for line in pane.lines]
                        if isinstance(pane, Pane)
                        else []
                    )
                    assert max(map(cell_len, lines), default=0) <= region.width, (key, width, lines)
                    assert region.bottom <= height
            page.redraw()
        await screen.pilot.resize_terminal(1, 1)
        await screen.until(lambda: len(screen.lines) == 1)


@pytest.mark.parametrize("size", [(40, 24), (160, 48)])
async def test_compare_has_dollars_and_scores(size):
    a, b = (analyse(read(data), Settings()).summary for data in (plateau(), plateau().replace(b"0.76", b"0.9")))
    async with running(Looptop(lambda: CompareScreen(two_traces(a, b, ("a", "b"))), Appearance()), size) as screen:
        await screen.shows("━ a ━ b", "cost so far", "$22.00", "+0.14")
        assert screen.text.count("━ a ━ b") == (3 if size == (160, 48) else 1)
        await screen.press("c")
        await screen.until(lambda: screen.text.count("best score") == 2)


async def test_many_keeps_show_as_a_density_on_the_timeline():
    async with replaying(b"".join(cycle(n, status="discard" if n % 4 else "keep") for n in range(1, 141))) as screen:
        await screen.shows("/140")
        timeline = set(screen.lines[-2][:-1])  # the last column is the last row alone
        assert timeline & set("▁▂▃") and not timeline & set("•✔▅▆▇█")
