"""Runs the app headless, and reads its screen as text."""

import asyncio
import os
import time
from collections import deque
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from textual.strip import Strip

from looptop.core.live.monitor import Monitor
from looptop.core.live.opening import Request, open_request
from looptop.core.live.reading import read_once
from looptop.core.live.replay import Replay
from looptop.core.live.sources.base import Source, SourceState
from looptop.core.live.sources.file import FileSource
from looptop.core.model.loop import Kind
from looptop.core.model.records import Step
from looptop.core.model.sessions import Ending
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.tui.app import Looptop
from looptop.tui.cli.settings import Appearance
from looptop.tui.launch import watch_app
from looptop.tui.screens.replay import ReplayScreen


class Screen:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.written = []
        self.app.write_to_terminal = self.written.append

    @property
    def strips(self):
        """What each placed widget renders, put together."""
        page = self.app.screen
        strips = [Strip.blank(page.size.width)] * page.size.height
        for widget in page.children:
            region = widget.region
            for y, strip in enumerate(widget.render_lines(region.reset_offset) if region else [], region.y):
                if y < len(strips):
                    strips[y] = Strip.join([strips[y].crop(0, region.x), strip, strips[y].crop(region.right)])
        return strips

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        """From its marker on, also inside a frame."""
        marked = (line.removeprefix("│ ") for line in self.lines)
        return next((line for line in marked if line.startswith("▌")), "")

    def line_of(self, needle):
        return next(y for y, line in enumerate(self.lines) if needle in line)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition):
        deadline = time.monotonic() + float(os.environ.get("LOOPTOP_TEST_DEADLINE", 20))
        while not condition():
            assert time.monotonic() < deadline, f"timed out on\n{self.text}"
            await asyncio.sleep(0.005)

    async def shows(self, *needles):
        await self.until(lambda: all(needle in self.text for needle in needles))

    async def shows_wrapped(self, needle):
        """For text beside a scratch folder's path, which wraps wherever the path's length has it."""
        await self.until(lambda: "".join(needle.split()) in "".join(self.text.split()))

    async def hides(self, needle):
        await self.until(lambda: needle not in self.text)

    async def selects(self, number):
        await self.until(lambda: self.selected[1:].split()[:1] == [str(number)])

    async def click(self, needle):
        await self.shows(needle)
        y = max(index for index, line in enumerate(self.lines) if needle in line)
        await self.pilot.click(offset=(self.lines[y].index(needle), y))


@asynccontextmanager
async def running(app, size=(40, 24)):
    async with app.run_test(size=size) as pilot:
        screen = Screen(pilot)
        if app.monitor:
            app.monitor.start()
        try:
            yield screen
        finally:
            if app.monitor:
                app.monitor.stop()


def watching(*paths, size=(40, 24), appearance=Appearance(), finders=(), **settings):  # noqa: B008
    sources = [FileSource(each) if isinstance(each, Path) else each for each in paths]
    return running(watch_app(Monitor(sources, Settings(**settings), finders), appearance), size)


def opening(*paths, agent=None, everywhere=False, size=(40, 24), **settings):
    """As the command line would, in the current folder."""
    opened = open_request(Request(paths, agent, everywhere), Settings(**settings), follows=True)
    monitor = Monitor(opened.sources, Settings(**settings), opened.finders, is_overview=opened.is_overview)
    return running(watch_app(monitor, Appearance()), size)


def replay_of(source, size=(40, 24), settings=Settings(), **given):  # noqa: B008
    replay = Replay(read_once(source, settings), **given)
    return running(Looptop(lambda: ReplayScreen(replay), Appearance()), size)


class Staged(Source):
    """An agent's loop that a test writes by hand. Each act runs on the monitor's thread, in a new session."""

    def __init__(self, name, *acts, attended=False):
        super().__init__(name)
        self.agent, self.state, self.has_many_logs = "codex", SourceState.OPEN, True
        self.has_backlog = True
        self.recorder.become(Kind("codex", "step"))
        self.acts, self._attended, self._sessions = deque(acts), attended, count()

    def pump(self):
        while self.acts:
            session = self.recorder.speaker(f"session-{next(self._sessions)}")
            session.describe(headless=not self._attended)
            self.acts.popleft()(session, self.recorder)
            self.recorder.set_window(None, 1_000_000)
        self.has_backlog = False
        return False


def working(ago=0, usd=0.5, quota=None, resets=None, tool="exec"):
    def act(session, recorder):
        now = time.time() - ago
        session.prompted(now)
        step = session.step(Step(usage=Usage(340_000, 100, usd=usd), time=now))
        session.tool_called("call", tool, now, step)
        if quota:
            recorder.read_quota(quota, 300, resets or now + 7200, now)

    return act


def then(change, **given):
    """Works, and then does this to its turn."""

    def act(session, recorder):
        working(**given)(session, recorder)
        change(session.turn(None))

    return act


def finished(**given):
    return then(lambda turn: turn.end(Ending.FINISHED), **given)


def waiting(**given):
    return then(lambda turn: setattr(turn, "asks_for", "exec"), **given)


def retrying(**given):
    return then(lambda turn: [turn.retried("429") for _ in range(7)], **given)


def limited(until, **given):
    return then(lambda turn: turn.end(Ending.OUT_OF_QUOTA, "usage limit reached", until), **given)


def clock(moment):
    return time.strftime("%H:%M", time.localtime(moment))
