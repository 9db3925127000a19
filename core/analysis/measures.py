"""What a limit can be set in: tokens or dollars."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..model.settings import Settings, alarm_level
from ..model.trace import Unit
from ..wording import figures
from .annotations import Annotations
from .cost import Cost


class Measure(NamedTuple):
    is_dollars: bool
    ceiling: Callable[[Settings, Unit], float]
    budget: Callable[[Settings], float]
    alarm_level: Callable[[float], float]  # the most that stays within 80% of a limit
    of_cost: Callable[[Cost], float]
    of_rows: Callable[[Annotations, int, int], tuple[Sequence[float], bytes]]  # with a 1 where it is known
    written: Callable[[float], str]


def _tokens_of_rows(annotations: Annotations, start: int, stop: int) -> tuple[Sequence[float], bytes]:
    return annotations.trace.tokens(start, stop), annotations.trace.has_tokens(start, stop)


def _dollars_of_rows(annotations: Annotations, start: int, stop: int) -> tuple[Sequence[float], bytes]:
    dollars = annotations.ledger.dollars(start, stop)
    return [usd or 0 for usd in dollars], bytes([usd is not None for usd in dollars])


def _ceiling_in_dollars(settings: Settings, unit: Unit) -> float:
    return 0 if settings.ceiling_is_for_cycles and unit == "step" else settings.ceiling_usd or 0


TOKENS = Measure(
    is_dollars=False,
    ceiling=Settings.ceiling_for,
    budget=lambda settings: settings.budget or 0,
    alarm_level=lambda limit: alarm_level(int(limit)),
    of_cost=lambda cost: cost.tokens or 0,
    of_rows=_tokens_of_rows,
    written=figures.brief,
)
DOLLARS = Measure(
    is_dollars=True,
    ceiling=_ceiling_in_dollars,
    budget=lambda settings: settings.budget_usd or 0,
    alarm_level=lambda limit: round(limit * 0.8, 8) + 1e-9,
    of_cost=lambda cost: cost.usd or 0,
    of_rows=_dollars_of_rows,
    written=figures.dollars,
)


def budget_measure(settings: Settings) -> Measure:
    return DOLLARS if settings.budget_usd and not settings.budget else TOKENS
