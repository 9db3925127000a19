"""Pictures of the main screens, so that a change of looks is seen in review.

After a change that is meant, renew them and look at them in a browser:

    LOOPTOP_RENEW_SNAPSHOTS=1 pytest tests/tui/test_snapshots.py

The SVG is written here, from the screen's cells, so that it does not vary with the version of Textual or Rich.
"""

import os
import random
import threading
import time
from html import escape
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import REHEARSAL, SAMPLES
from loops_on_screen import plateau, saved, week
from nights import Repository
from rich.cells import cell_len
from screens import Staged, running

from looptop.core.live.replay import Replay
from looptop.core.live.sources.file import FileSource
from looptop.core.live.watched import WatchedLoop
from looptop.core.model.records import Step
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.tui.app import Looptop
from looptop.tui.cli.settings import Appearance
from looptop.tui.screens.replay import ReplayScreen
from looptop.tui.screens.watch import WatchScreen

FOLDER = Path(__file__).parent / "snapshots"
NOW = 1_768_024_800  # 06:00 UTC on a Saturday
CELL_WIDTH, CELL_HEIGHT = 9, 18


@pytest.fixture(autouse=True)
def fixed_time(monkeypatch):
    monkeypatch.setattr("looptop.tui.screens.watch.time", SimpleNamespace(time=lambda: NOW))
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def taken(source, **settings):
    loop = WatchedLoop(source, Settings(list_prices=False, **settings), lambda: NOW)
    while loop.advance():
        pass
    return loop.snapshot


def of_trace(data, **settings):
    os.utime(path := saved(data), (NOW - 20, NOW - 20))
    return taken(FileSource(path), **settings)


def of_night(is_stuck=False):
    """Twenty cycles of an agent, with commits. The last is still running."""
    repository, rng = Repository(Path("shop").resolve(), first_commit=False), random.Random(1)
    subjects = ["Split up checkout", "Retry failed imports", "Cache the price list", "Fix rounding of VAT"]

    def a_cycle(started, steps, is_last):
        def act(session, _):
            session.describe(folder=str(repository.root))
            session.prompted(started)
            context = 18_000
            for index in range(steps):
                at, is_repeat = started + 10 * index, is_last and is_stuck and index > 8
                context += 300 if is_repeat else rng.randrange(500, 6000)
                usage = Usage(context, rng.randrange(100, 900), usd=context / 1e6)
                tool = "Bash" if is_repeat else rng.choice(["Read", "Grep", "Edit", "Bash"])
                step = session.step(Step(usage=usage, time=at + 5))
                session.tool_called("call", tool, at + 5, step, arguments="make" if is_repeat else index)
                session.tool_answered("call", at + 9, failed=is_repeat, result="result")
            if not is_last:
                session.finished(started + 10 * steps)

        return act

    acts = []
    for index in range(19):
        started = NOW - 900 * (20 - index)
        acts.append(a_cycle(started, steps=rng.randrange(8, 30), is_last=False))
        if index % 3 != 2:
            (repository.root / f"part{index}.py").write_text("line\n" * rng.randrange(5, 90))
            repository.git("add", "-A")
            repository.git("commit", "-qm", subjects[index % 4], at=started + 27)
    steps = 48 if is_stuck else 12
    source = Staged("shop", *acts, a_cycle(NOW - 10 * steps - 5, steps, is_last=True))
    source.work_folder = repository.root
    return taken(source, budget_usd=40)


def watch(snapshot):
    return lambda: WatchScreen(snapshot)


SMALL, USUAL, LARGE = (40, 24), (80, 24), (160, 48)
# By name: the screen, its size, the keys to press, and the words that show that it is complete.
PICTURES = {
    "night-40": (lambda: watch(of_night()), SMALL, [], "Cost per cycle"),
    "night-80": (lambda: watch(of_night()), USUAL, [], "Cost per cycle"),
    "stuck-160": (lambda: watch(of_night(is_stuck=True)), LARGE, [], "Spent on"),
    "stuck-steps-80": (lambda: watch(of_night(is_stuck=True)), USUAL, ["tab"], "Tokens per step"),
    "cycle-80": (lambda: watch(of_night()), USUAL, ["up", "enter"], "Tokens per step"),
    "recap-80": (lambda: watch(of_night()), USUAL, ["r"], "Spent on"),
    "help-40": (lambda: watch(of_night()), SMALL, ["question_mark"], "Keys"),
    "steps-40": (lambda: watch(of_trace((SAMPLES / "pruned.log").read_bytes(), window=100_000)), SMALL, [], "output"),
    "alert-40": (lambda: watch(of_trace(REHEARSAL, ceiling=50_000)), SMALL, [], "Tokens per cycle"),
    "scores-120": (lambda: watch(of_trace(plateau(NOW - 26_420))), (120, 36), [], "All of the gain"),
    "history-40": (lambda: watch(of_trace(week(NOW - 3020))), SMALL, ["h"], "Before:"),
    "replay-40": (lambda: lambda: ReplayScreen(Replay(of_trace(REHEARSAL), playing=False)), SMALL, ["right"], "2/6"),
}


def as_svg(strips, paper):
    width, height = CELL_WIDTH * strips[0].cell_length, CELL_HEIGHT * len(strips)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="monospace" '
        'font-size="15" xml:space="preserve">',
        f'<rect width="{width}" height="{height}" fill="{paper}"/>',
    ]
    for y, strip in enumerate(strips):
        x, top, elements = 0, CELL_HEIGHT * y, []
        for text, (ink, behind, is_bold) in runs_of(strip, paper):
            length = CELL_WIDTH * cell_len(text)
            if behind != paper:
                elements.append(f'<rect x="{x}" y="{top}" width="{length}" height="{CELL_HEIGHT}" fill="{behind}"/>')
            if text.strip():
                look = f'fill="{ink}"' + (' font-weight="bold"' if is_bold else "")
                elements.append(f'<text x="{x}" y="{top + 14}" textLength="{length}" {look}>{escape(text)}</text>')
            x += length
        lines.append("".join(elements))
    return "\n".join([*lines, "</svg>", ""])


def runs_of(strip, paper):
    """Neighbours that look alike are one, however they were cut into segments."""
    runs = []
    for text, style, _ in strip:
        behind = style.bgcolor.get_truecolor().hex if style and style.bgcolor else paper
        for character in text:
            if character != " ":
                look = style.color.get_truecolor().hex, behind, bool(style.bold)
            else:
                look = runs[-1][1] if runs and runs[-1][1][1] == behind else (None, behind, False)
            if runs and runs[-1][1] == look:
                runs[-1][0] += character
            else:
                runs.append([character, look])
    return runs


def is_settled(app):
    is_working = any(thread.name in ("background", "history") for thread in threading.enumerate())
    return app.is_warm and not is_working and not getattr(getattr(app.page, "dashboard", None), "is_behind", False)


@pytest.mark.parametrize("name", PICTURES)
async def test_a_screen_looks_as_it_did(name):
    make, size, keys, last_words = PICTURES[name]
    path = FOLDER / f"{name}.svg"
    async with running(Looptop(make(), Appearance()), size) as screen:

        def picture():
            return as_svg(screen.strips, paper=screen.app.current_theme.background)

        await screen.until(lambda: is_settled(screen.app))
        await screen.press(*keys)
        await screen.shows(last_words)
        if os.environ.get("LOOPTOP_RENEW_SNAPSHOTS"):
            await screen.until(lambda: is_settled(screen.app))
            await screen.pilot.pause()
            path.write_text(picture(), encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        await screen.until(lambda: picture() == expected)
