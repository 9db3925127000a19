"""What happens in the made-up nights: an agent works through a shop's to-do list, a fresh session each time."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from ...core.text.i18n import later


class Task(NamedTuple):
    """One cycle. With no steps, it is refused for lack of quota."""

    steps: int
    commit: str | None = None  # the subject of its work
    writes_notes: bool = False  # and commits nothing else
    undoes_last_commit: bool = False
    subagent_steps: int = 0
    fetches_a_page: bool = False  # a long one, which every later step carries
    has_slow_tests: bool = False  # one run of them outlasts the cache
    repeats: int = 0  # of one failing run of the tests, after its steps; it never gets further


# The easy work goes first, so that later cycles cost more and keep less.
TONIGHT = (
    Task(11, later("Fix rounding of VAT")),
    Task(13, later("Validate postcodes")),
    Task(10, later("Trim search terms")),
    Task(12),
    Task(15, later("Paginate the orders")),
    Task(12, later("Escape product names")),
    Task(18, later("Index orders by date")),
    Task(14, writes_notes=True),
    Task(17, later("Test partial refunds")),
    Task(21, later("Cache the price list")),
    Task(13, undoes_last_commit=True),
    Task(16, later("Expire old carts")),
    Task(19, later("Retry failed imports")),
    Task(15),
    Task(27, later("Split up checkout"), subagent_steps=12, fetches_a_page=True),
    Task(18, later("Drop unused flags")),
    Task(17, later("Log slow queries")),
    Task(23, has_slow_tests=True),
    Task(21, writes_notes=True),
    Task(22, later("Fix the stock race")),
    *[Task(0)] * 4,
    Task(19, later("Send receipts once")),
    Task(22),
    Task(21, later("Test empty carts"), subagent_steps=9),
    Task(17, writes_notes=True),
    Task(26, later("Batch the mail queue"), has_slow_tests=True),
    Task(23),
    Task(19, later("Sort the sale items")),
    Task(27, later("Inline the tax table")),
    Task(25, subagent_steps=11, undoes_last_commit=True),
    Task(29, later("Fix the coupon total"), has_slow_tests=True),
    Task(22, later("Check card expiry")),
    Task(12, repeats=59),
)

OLD_PROMPT = "Improve the shop."
NEW_PROMPT = "Take one item from TODO.md, make its tests pass, and commit."


class EarlierNight(NamedTuple):
    prompt: str
    cycles: int
    keeps: int


# Oldest first. The new prompt is what the history has to show.
EARLIER_NIGHTS = (
    EarlierNight(OLD_PROMPT, cycles=26, keeps=6),
    EarlierNight(OLD_PROMPT, cycles=31, keeps=6),
    EarlierNight(OLD_PROMPT, cycles=28, keeps=7),
    EarlierNight(NEW_PROMPT, cycles=27, keeps=15),
    EarlierNight(NEW_PROMPT, cycles=30, keeps=19),
)


def tasks_of(night: EarlierNight, rng: random.Random) -> Iterator[Task]:
    subjects = rng.sample([task.commit for task in TONIGHT if task.commit], night.keeps)
    kept = rng.sample(range(night.cycles), night.keeps)
    subject_of = dict(zip(kept, subjects, strict=True))
    for position in range(night.cycles):
        yield Task(steps=rng.randrange(10, 28), commit=subject_of.get(position))
