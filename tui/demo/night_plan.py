"""What happens in the made-up night: an agent works through a shop's to-do list, a fresh session each time."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...core.model.fields import Row
from ...core.text.i18n import later
from ..lesson.simulation import MODEL, usd_with_cache

_SUBAGENT_MODEL = "claude-haiku-4-5"
_SUBAGENT_PRICE = 1 / 3  # of the main model's
_CACHE_LIFE = 300  # seconds
_SHARED_PROMPT = 14_200  # tokens that every session starts with


class Task(NamedTuple):
    """One cycle. With no steps, it is refused for lack of quota."""

    steps: int
    commit: str | None = None
    undoes_last_commit: bool = False
    subagent_steps: int = 0
    slow_tests: bool = False  # one run of them outlasts the cache


# The easy work goes first, so that later cycles cost more and keep less.
TASKS = (
    Task(11, later("Fix rounding of VAT")),
    Task(13, later("Validate postcodes")),
    Task(10, later("Trim search terms")),
    Task(12),
    Task(15, later("Paginate the orders")),
    Task(12, later("Escape product names")),
    Task(18, later("Index orders by date")),
    Task(14),
    Task(17, later("Test partial refunds")),
    Task(21, later("Cache the price list")),
    Task(13, undoes_last_commit=True),
    Task(16, later("Expire old carts")),
    Task(19, later("Retry failed imports")),
    Task(15),
    Task(46, later("Split up checkout"), subagent_steps=18),
    Task(18, later("Drop unused flags")),
    Task(20),
    Task(17, later("Log slow queries")),
    Task(23, slow_tests=True),
    Task(21),
    Task(22, later("Fix the stock race")),
    *[Task(0)] * 4,
    Task(19, later("Send receipts once")),
    Task(22),
    Task(18, later("Round prices per line")),
    Task(24),
    Task(21, subagent_steps=9),
    Task(17, later("Test empty carts")),
    Task(26, slow_tests=True),
    Task(23),
    Task(19, later("Batch the mail queue")),
    Task(24),
    Task(29, slow_tests=True),
    Task(20, later("Fix the coupon total")),
    Task(27, later("Inline the tax table")),
    Task(25, subagent_steps=11, undoes_last_commit=True),
    Task(14),
)


class Call(NamedTuple):
    """A step, and the tool that it calls."""

    row: Row
    thinking: float  # seconds until the model has answered
    tool: str | None
    running: float = 0  # seconds that the tool takes
    fails: bool = False
    delegated: tuple["Call", ...] = ()

    @property
    def usd(self) -> float:
        return (self.row.usd or 0) + sum(call.usd for call in self.delegated)


class _Conversation:
    def __init__(self, rng: random.Random, model: str, prompt: int, cached: int, price: float = 1) -> None:
        self._rng, self._model, self._price = rng, model, price
        self._size, self._cached = prompt, cached

    def call(self, tool: str | None, is_slow: bool = False, delegated: tuple[Call, ...] = ()) -> Call:
        rng, size, cached = self._rng, self._size, self._cached
        output = rng.randrange(500, 1_900) if tool == "Edit" else rng.randrange(90, 520)
        row = Row(input=size, output=output, cache_read=cached, cache_write=size - cached, model=self._model)
        row.usd = round(self._price * usd_with_cache(size - cached, cached, output), 6)
        running = _CACHE_LIFE + rng.uniform(20, 90) if is_slow else rng.uniform(20, 90) if tool == "Bash" else 1
        self._size += output + (rng.randrange(1_500, 7_500) if tool == "Read" else rng.randrange(150, 1_900))
        self._cached = 0 if is_slow else size
        return Call(row, 4 + output / 55, tool, running, tool == "Bash" and rng.random() < 0.2, delegated)


def _tools(count: int, rng: random.Random) -> Sequence[str]:
    """It looks around first, and then edits and runs the tests."""
    looking = count // 3
    reads = rng.choices(("Read", "Grep"), (2, 1), k=looking)
    return reads + rng.choices(("Edit", "Bash", "Read"), (4, 4, 1), k=count - looking)


def calls_of(task: Task, rng: random.Random) -> Iterator[Call]:
    if not task.steps:
        return
    main = _Conversation(rng, MODEL, _SHARED_PROMPT + rng.randrange(2_500, 4_000), _SHARED_PROMPT)
    for number, tool in enumerate(_tools(task.steps - 2, rng)):
        if task.subagent_steps and number == 2:
            aside = _Conversation(rng, _SUBAGENT_MODEL, 9_000, 0, _SUBAGENT_PRICE)
            reads = (*rng.choices(("Read", "Grep"), (3, 1), k=task.subagent_steps - 1), None)
            yield main.call("Agent", delegated=tuple(map(aside.call, reads)))
        elif task.slow_tests and number == task.steps - 6:
            yield main.call("Bash", is_slow=True)
        else:
            yield main.call(tool)
    yield main.call("Bash")._replace(fails=not task.commit and not task.undoes_last_commit)
    yield main.call(None)
