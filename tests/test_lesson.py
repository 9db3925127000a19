"""The lesson and its simulation."""

import pytest
from helpers import SAMPLES, read
from screens import running

from looptop.core.analysis.fold import analyse
from looptop.core.model.settings import Settings
from looptop.tui.app import Looptop
from looptop.tui.cli.settings import Appearance
from looptop.tui.lesson.screen import LessonScreen
from looptop.tui.lesson.script import BEATS
from looptop.tui.lesson.simulation import Run, busy_agent

SIZES = [(1, 1), (2, 30), (200, 1), (5, 13), (13, 5), (21, 12), (40, 11), (40, 24), (80, 24), (100, 12), (200, 50)]


def learning(size=(80, 24)):
    return running(Looptop(LessonScreen, Appearance()), size)


async def test_the_lesson_from_start_to_end():
    async with learning() as screen:
        await screen.press("space")
        await screen.shows("1/6", "simulated", "1,200 in", "9,200 in")
        await screen.press("space", "2", "1")
        await screen.shows("You drive", "3 steps", "running total")
        for says in ("goes in circles", "History only ever grows", "unfinished", "is dearer", "68% fewer tokens"):
            await screen.press("space", "space")
            await screen.shows(says, "simulated")
        await screen.press("space")
        await screen.shows("247,492", "364")
        await screen.press("space")
        await screen.shows("2> steps.log", "looptop steps.log", "onStepFinish")


@pytest.mark.parametrize("tool", [None, "read", "big", "search", "test"])
def test_a_busy_agent_fills_the_window_in_30_to_50_steps(tool):
    beat = BEATS[1]()
    if tool:
        beat.use(tool)
    beat.let_it_run()
    beat.finish()
    assert 30 <= beat.run.summary.rows <= 50


def test_a_big_file_shows_in_the_very_next_step():
    beat = BEATS[1]()
    beat.use("big")
    assert beat.run.summary.growth.rise > 9000


def test_the_pruned_sample_is_the_read_heavy_task():
    for name, prunes in (("read-heavy.log", False), ("pruned.log", True)):
        run, task = Run(prunes=prunes), busy_agent()
        for _ in range(30):
            run.step(next(task))
        assert run.summary.totals == analyse(read((SAMPLES / name).read_bytes()), Settings()).summary.totals
