"""What a limit can be set in: tokens or dollars."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ..model.loop import Loop
from ..model.records import Row, Unit
from ..model.settings import Settings, alarm_level
from ..model.usage import Usage
from ..text import figures
from ..text.i18n import tr
from .totals import cost_of, dollars, row_tokens, totals

_ROUNDING_SLACK = 1e-9  # sums of dollars are not exact in binary


class Measure(ABC):
    is_dollars: bool
    worth_an_alert: float  # the least waste that is, where the user has set no limit

    @abstractmethod
    def of(self, usage: Usage) -> float | None: ...

    @abstractmethod
    def of_row(self, row: Row) -> float | None: ...

    @abstractmethod
    def of_rows(self, loop: Loop) -> Sequence[float | None]: ...

    @abstractmethod
    def ceiling(self, settings: Settings, unit: Unit) -> float:
        """0 if there is none."""

    @abstractmethod
    def budget(self, settings: Settings) -> float:
        """0 if there is none."""

    @abstractmethod
    def alarm_level(self, limit: float) -> float:
        """The most that stays within 80% of a limit."""

    @abstractmethod
    def written(self, amount: float) -> str:
        """A round amount, such as a limit."""

    @abstractmethod
    def marked(self, usage: Usage) -> str:
        """With its unit, and the mark of an estimate or a floor."""


class _InTokens(Measure):
    is_dollars = False
    worth_an_alert = 1_000_000

    def of(self, usage: Usage) -> float | None:
        return usage.tokens

    def of_row(self, row: Row) -> float | None:
        return row.usage.tokens

    def of_rows(self, loop: Loop) -> Sequence[float | None]:
        return row_tokens(loop)

    def ceiling(self, settings: Settings, unit: Unit) -> float:
        return settings.ceiling_for(unit)

    def budget(self, settings: Settings) -> float:
        return settings.budget or 0

    def alarm_level(self, limit: float) -> float:
        return alarm_level(int(limit))

    def written(self, amount: float) -> str:
        return figures.brief(amount)

    def marked(self, usage: Usage) -> str:
        return tr("{count} tokens", count=figures.at_least(figures.short(usage.tokens), usage.is_floor))


class _InDollars(Measure):
    is_dollars = True
    worth_an_alert = 1

    def of(self, usage: Usage) -> float | None:
        return usage.rounded_usd

    def of_row(self, row: Row) -> float | None:
        return cost_of(row)

    def of_rows(self, loop: Loop) -> Sequence[float | None]:
        return dollars(loop)

    def ceiling(self, settings: Settings, unit: Unit) -> float:
        if settings.ceiling_is_for_cycles and unit == "step":
            return 0
        return settings.ceiling_usd or 0

    def budget(self, settings: Settings) -> float:
        return settings.budget_usd or 0

    def alarm_level(self, limit: float) -> float:
        return round(limit * 0.8, 8) + _ROUNDING_SLACK

    def written(self, amount: float) -> str:
        return figures.dollars(amount)

    def marked(self, usage: Usage) -> str:
        if usage.rounded_usd is None:
            return figures.UNKNOWN
        figure = figures.dollars(usage.rounded_usd)
        return figures.marked(figure, is_estimate=usage.usd_is_estimate, is_floor=usage.usd_is_floor)


TOKENS: Measure = _InTokens()
DOLLARS: Measure = _InDollars()


def measure_of(usage: Usage) -> Measure:
    """Dollars where they tell something. Those of a free model do not."""
    return DOLLARS if usage.usd else TOKENS


def budget_measure(settings: Settings) -> Measure:
    """Tokens, if there is a budget in both."""
    if settings.budget_usd and not settings.budget:
        return DOLLARS
    return TOKENS


def has_unpriced_limit(loop: Loop, settings: Settings) -> bool:
    """Whether a limit is in dollars, and rows have tokens but none has a price, so that it can never be reached."""
    has_limit = DOLLARS.budget(settings) or DOLLARS.ceiling(settings, loop.unit)
    if not has_limit or not settings.list_prices:
        return False
    total = totals(loop)
    return bool(total.tokens) and total.usd is None


def unpriced_limit_warning() -> str:
    return tr("no price: the $ limit cannot ring")
