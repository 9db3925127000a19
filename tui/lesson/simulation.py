"""A small seeded agent for the lesson. It writes real step lines, which go through the real reader and analysis."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from ...core.analysis.fold import Analysis, Summary
from ...core.model.settings import Settings
from ...core.model.trace import Trace
from ...core.reading.reader import Reader

WINDOW = 200_000
STARTING_PROMPT = 1_200  # a system prompt of 500 tokens, and the task
RESULT_SIZES = {"read": (600, 2_000), "big": (9_000, 20_000), "search": (200, 900), "test": (700, 2_000)}
_HABITS = {"read": 4, "big": 3, "search": 2, "test": 2}
_RESULTS_KEPT = 3
_STUB = 15  # what is left of a pruned result


class Action(NamedTuple):
    output: int
    result: int


def act(tool: str, rng: random.Random) -> Action:
    return Action(rng.randrange(120, 600), rng.randrange(*RESULT_SIZES[tool]))


def busy_agent(seed: int = 11) -> Iterator[Action]:
    """The same task each time, for as long as it is asked to go on."""
    rng = random.Random(seed)
    while True:
        yield act(rng.choices(list(_HABITS), list(_HABITS.values()))[0], rng)


class Run:
    def __init__(self, window: int = WINDOW, prunes: bool = False) -> None:
        self.window, self.is_full = window, False
        self._prunes = prunes
        self._history: list[Action] = []
        self._reader = Reader(Trace(), "steps")
        self.analysis = Analysis(self._reader.trace, Settings(window=window))

    @property
    def summary(self) -> Summary:
        return self.analysis.summary

    def log(self, line: bytes) -> None:
        self._reader.feed(line)
        self.analysis.update()

    def step(self, action: Action) -> None:
        """One model call: it is sent the history, and its output and its tool's result join that."""
        self.log(f"Step {len(self._history)}: {self._context()} input, {action.output} output\n".encode())
        self._history.append(action)
        self.is_full = self._context() > self.window

    def take(self, action: Action) -> None:
        """For a learner at the wheel: the result comes first, so that the very next step shows what it cost."""
        self._history[-1] = self._history[-1]._replace(result=action.result)
        self.is_full = self._context() > self.window
        if not self.is_full:
            self.step(action._replace(result=0))

    def _context(self) -> int:
        pruned = max(0, len(self._history) - _RESULTS_KEPT) if self._prunes else 0
        results = pruned * _STUB + sum(action.result for action in self._history[pruned:])
        return STARTING_PROMPT + sum(action.output for action in self._history) + results
