"""A small seeded agent, and a model with a window, a prompt cache and a price list."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...core.findings.growth import Makeup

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


class SimulatedCall(NamedTuple):
    """One step's call to the model."""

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
        input_cost = self.uncached * CACHE_WRITE_PRICE + self.cached * CACHE_READ_PRICE
        return (input_cost + self.output * OUTPUT_PRICE) / 1e6


def tokens_of(calls: Iterable[SimulatedCall]) -> int:
    return sum(call.input + call.output for call in calls)


def usd_of(calls: Iterable[SimulatedCall]) -> float:
    return sum(call.usd for call in calls)


def act(tool: str, rng: random.Random) -> Action:
    return Action(rng.randrange(120, 600), rng.randrange(*_RESULT_SIZES[tool]))


def busy_agent(seed: int = 11) -> Iterator[Action]:
    """The same task each time, for as long as it is asked to go on."""
    rng = random.Random(seed)
    while True:
        yield act(rng.choices(list(_HABITS), list(_HABITS.values()))[0], rng)


def play(actions: Iterable[Action], prune_over: int | None = None) -> Iterator[SimulatedCall]:
    """The model calls that these actions make. Each is sent the history, to which its action is then added."""
    outputs: list[int] = []
    results: list[int] = []
    last_sent: list[int] = []
    for action in actions:
        old = max(0, len(results) - RESULTS_KEPT)
        pruned = [_STUB] * old + results[old:]
        is_too_long = prune_over is not None and STARTING_PROMPT + sum(outputs) + sum(results) > prune_over
        prunes = is_too_long and pruned != results
        if prunes:
            results = pruned
        sent = [STARTING_PROMPT, *chain.from_iterable(zip(outputs, results, strict=True))]
        makeup = Makeup(STARTING_PROMPT, sum(outputs), sum(results))
        yield SimulatedCall(makeup, action.output, cached=_shared_start(last_sent, sent), follows_pruning=prunes)
        last_sent = sent
        outputs.append(action.output)
        results.append(action.result)


def _shared_start(before: Sequence[int], now: Sequence[int]) -> int:
    """A cache serves a request's messages only up to the first that differs."""
    shared = 0
    for old, new in zip(before, now, strict=False):
        if old != new:
            break
        shared += old
    return shared


def task(steps: int, prune_over: int | None = None) -> list[SimulatedCall]:
    return list(islice(play(busy_agent(), prune_over), steps))


class Attempt(NamedTuple):
    """The calls that a window lets through, and the input of the one that it refuses."""

    calls: list[SimulatedCall]
    window: int
    refused: int | None

    def refused_after(self, shown: int) -> int | None:
        """The refusal is shown only after all the calls."""
        return self.refused if shown == len(self.calls) else None


def attempt(calls: Iterable[SimulatedCall], window: int = WINDOW) -> Attempt:
    taken: list[SimulatedCall] = []
    for call in calls:
        if call.input > window:
            return Attempt(taken, window, refused=call.input)
        taken.append(call)
    return Attempt(taken, window, refused=None)
