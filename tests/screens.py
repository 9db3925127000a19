"""Runs the app headless, and reads its screen as text."""

import asyncio
import os
import time
from collections import deque
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from textual.strip import Strip

from looptop.core.agents.recorder import Recorder
from looptop.core.live.loop import read_once
from looptop.core.live.monitor import Monitor
from looptop.core.live.opening import Request, open_request
from looptop.core.live.replay import Replay
from looptop.core.model.fields import Row
from looptop.core.model.sessions import Ending, Quota
from looptop.core.model.settings import Settings
from looptop.core.model.trace import Kind
from looptop.core.sources.base import Source, State
from looptop.core.sources.file import FileSource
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
        return next((line for line in self.lines if line.startswith("▌")), "")

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def until(self, condition):
        deadline = time.monotonic() + float(os.environ.get("LOOPTOP_TEST_DEADLINE", 20))
        while not condition():
            assert time.monotonic() < deadline, f"timed out on\n{self.text}"
            await asyncio.sleep(0.005)

    async def shows(self, *needles):
        await self.until(lambda: all(needle in self.text for needle in needles))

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


def opening(*paths, agents=(), everywhere=False, size=(40, 24), **settings):
    """As the command line would, in the current folder."""
    opened = open_request(Request(paths, agents, everywhere), Settings(**settings), follows=True)
    return watching(*opened.sources, size=size, finders=opened.finders, **settings)


def replay_of(source, size=(40, 24), settings=Settings(), **given):  # noqa: B008
    replay = Replay(read_once(source, settings), **given)
    return running(Looptop(lambda: ReplayScreen(replay), Appearance()), size)


class Staged(Source):
    """An agent's loop that a test writes by hand. Each act runs on the monitor's thread, and is given a session."""

    def __init__(self, name, *acts, attended=False):
        super().__init__(name)
        self.agent, self.state, self.has_many_logs = "codex", State.OPEN, True
        self.has_backlog = True
        self.trace.kind = Kind("codex", "step")
        self.acts, self._attended, self._sessions = deque(acts), attended, count()

    def pump(self):
        while self.acts:
            session = Recorder(self.trace, str(next(self._sessions)))
            session.describe(headless=not self._attended)
            self.acts.popleft()(session)
            self.trace.set_window(None, 1_000_000)
            self.trace.save()
        self.has_backlog = False
        return False


def working(ago=0, usd=0.5, quota=None, resets=None, tool="exec"):
    def act(session):
        now = time.time() - ago
        session.prompted(now)
        position = session.step(Row(input=340_000, output=100, usd=usd, time=now))
        session.tool_called(position, "call", tool, now)
        if quota:
            session.trace.sessions.read_quota(Quota(quota, 300, resets or now + 7200, now, position))

    return act


def then(change, **given):
    """Works, and then does this to its turn."""

    def act(session):
        working(**given)(session)
        change(session.turn(None))

    return act


def finished(**given):
    return then(lambda turn: turn.end(Ending.FINISHED), **given)


def clock(moment):
    return time.strftime("%H:%M", time.localtime(moment))
