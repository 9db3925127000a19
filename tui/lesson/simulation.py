"""A small seeded agent, and a model with a window, a prompt cache and a price list."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from ...core.analysis.growth import Makeup

WINDOW = 200_000
STARTING_PROMPT = 1_200  # a system prompt of 500 tokens, and the task
RESULTS_KEPT = 3
EVERY_STEP, NOW_AND_THEN = 0, 80_000  # how long the history may get before it is pruned
MODEL = "claude-sonnet-4-5"  # whose prices these are
# Dollars a million tokens. Input that is not read from the cache is written to it, which costs a quarter more.
INPUT_PRICE, CACHE_WRITE_PRICE, CACHE_READ_PRICE, OUTPUT_PRICE = 3.0, 3.75, 0.3, 15.0

_RESULT_SIZES = {"read": (600, 2_000), "big": (9_000, 20_000), "search": (200, 900), "test": (700, 2_000)}
_HABITS = {"read": 4, "big": 3, "search": 2, "test": 2}
_STUB = 15  # what is left of a pruned result


class Action(NamedTuple):
    """What a step adds to the history, in tokens: the model's output, and the result of the tool that it called."""

    output: int
    result: int


class Step(NamedTuple):
    makeup: Makeup
    output: int
    cached: int | None  # None where there is no cache
    follows_pruning: bool

    @property
    def input(self) -> int:
        return sum(self.makeup)

    @property
    def uncached(self) -> int:
        return self.input - (self.cached or 0)

    @property
    def usd(self) -> float:
        if self.cached is None:
            return (self.input * INPUT_PRICE + self.output * OUTPUT_PRICE) / 1e6
        return usd_with_cache(self.uncached, self.cached, self.output)


def usd_with_cache(written: int, read: int, output: int) -> float:
    return (written * CACHE_WRITE_PRICE + read * CACHE_READ_PRICE + output * OUTPUT_PRICE) / 1e6


def tokens_of(steps: Iterable[Step]) -> int:
    return sum(step.input + step.output for step in steps)


def usd_of(steps: Iterable[Step]) -> float:
    return sum(step.usd for step in steps)


def act(tool: str, rng: random.Random) -> Action:
    return Action(rng.randrange(120, 600), rng.randrange(*_RESULT_SIZES[tool]))


def busy_agent(seed: int = 11) -> Iterator[Action]:
    """The same task each time, for as long as it is asked to go on."""
    rng = random.Random(seed)
    while True:
        yield act(rng.choices(list(_HABITS), list(_HABITS.values()))[0], rng)


def play(actions: Iterable[Action], prune_over: int | None = None) -> Iterator[Step]:
    """The model calls that these actions make. Each is sent the history, to which its action is then added."""
    outputs: list[int] = []
    results: list[int] = []
    last_sent: list[int] = []
    for action in actions:
        old = max(0, len(results) - RESULTS_KEPT)
        pruned = [_STUB] * old + results[old:]
        is_too_long = prune_over is not None and STARTING_PROMPT + sum(outputs) + sum(results) > prune_over
        prunes = is_too_long and pruned != results
        results = pruned if prunes else results
        sent = [STARTING_PROMPT, *(size for pair in zip(outputs, results, strict=True) for size in pair)]
        makeup = Makeup(STARTING_PROMPT, sum(outputs), sum(results))
        yield Step(makeup, action.output, _shared_start(last_sent, sent), prunes)
        last_sent = sent
        outputs.append(action.output)
        results.append(action.result)


def _shared_start(before: Sequence[int], now: Sequence[int]) -> int:
    """A cache serves a request's messages only up to the first that differs."""
    return sum(size for size, _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, now, strict=False)))


def task(steps: int, prune_over: int | None = None) -> list[Step]:
    return list(islice(play(busy_agent(), prune_over), steps))


class Attempt(NamedTuple):
    """The steps that a window lets through, and the input of the one that it refuses."""

    steps: list[Step]
    window: int
    refused: int | None


def attempt(steps: Iterable[Step], window: int = WINDOW) -> Attempt:
    taken: list[Step] = []
    for step in steps:
        if step.input > window:
            return Attempt(taken, window, step.input)
        taken.append(step)
    return Attempt(taken, window, None)
