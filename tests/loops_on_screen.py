"""Made-up loops for the tests of screens, and each kind of screen with the keys that show all its parts."""

import time
from pathlib import Path

from helpers import CASES, REHEARSAL, SAMPLES, cycle
from screens import Staged, finished, replay_of, waiting, watching

from looptop.core.live.sources.file import FileSource
from looptop.core.model.settings import Settings

START = (time.time() // 3600 - 8) * 3600
DAY = 86_400


def plateau(start=START):
    """Ten minutes and fifty cents a cycle. The gain comes in the first five, and the twentieth is broken."""
    return b"".join(
        cycle(
            n,
            status="keep" if n <= 5 else "discard",
            score=0.05 if n == 20 else round(0.56 + 0.04 * n, 2) if n <= 5 else 0.75,
            cost_usd=0.5,
            timestamp=start + 600 * n,
            model="claude-haiku-4-5-20251001" if n % 4 else "claude-opus-4-5-20251101",
        )
        for n in range(1, 45)
    )


def week(last=START):
    """Five nights of six cycles at a dollar each. From the fourth on, another model keeps twice as much."""
    lines = []
    for night in range(5):
        model, keeps = ("old-model", 2) if night < 3 else ("new-model", 4)
        for n in range(6):
            ended = last - (4 - night) * DAY + 600 * n
            status = "keep" if n < keeps else "discard"
            lines.append(cycle(len(lines) + 1, status=status, cost_usd=1, timestamp=ended, model=model))
    return b"".join(lines)


def saved(data):
    (path := Path("rastros.jsonl")).write_bytes(data)
    return path


def replaying(data=REHEARSAL, size=(40, 24), **given):
    return replay_of(FileSource(saved(data)), size, Settings(ceiling=50_000), **given)


def _agent():
    return watching(Staged("shop", finished(ago=900), waiting(ago=400, quota=0.93)), budget_usd=1.1)


SCREENS = {
    "cycles": (
        lambda: watching(SAMPLES / "rehearsal.jsonl", ceiling=9000, budget=70_000),
        ["c", "a", "b", "enter", "?", "l"],
    ),
    "steps": (lambda: watching(next(CASES.glob("agents/claude-home/*/*/*.jsonl"))), ["g", "b", "escape", "s", "slash"]),
    "scores": (lambda: watching(CASES / "agents/pi-autoresearch-log.jsonl"), ["home"]),
    "agent": (_agent, ["up", "enter", "escape", "tab", "c", "r", "l"]),
    "plateau": (lambda: watching(saved(plateau())), ["c", "c", "up", "r", "a"]),
    "history": (lambda: watching(saved(week())), ["h", "up", "enter"]),
    "nothing": (lambda: watching(Path("absent")), ["r", "enter"]),
    "replay": (lambda: replaying(playing=False), ["end"]),
}
