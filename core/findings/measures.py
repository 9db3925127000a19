"""What a limit can be set in: tokens or dollars."""

from collections.abc import Sequence

from ..model.settings import Settings, alarm_level
from ..model.trace import Unit
from ..text import figures
from .annotations import Annotations
from .cost import Cost


class Measure:
    is_dollars: bool

    def ceiling(self, settings: Settings, unit: Unit) -> float:
        raise NotImplementedError

    def budget(self, settings: Settings) -> float:
        raise NotImplementedError

    def alarm_level(self, limit: float) -> float:
        """The most that stays within 80% of a limit."""
        raise NotImplementedError

    def of_cost(self, cost: Cost) -> float:
        raise NotImplementedError

    def of_rows(self, annotations: Annotations, start: int, stop: int) -> tuple[Sequence[float], bytes]:
        """What each row used, and a 1 where that is known."""
        raise NotImplementedError

    def written(self, amount: float) -> str:
        raise NotImplementedError


class _Tokens(Measure):
    is_dollars = False

    def ceiling(self, settings: Settings, unit: Unit) -> float:
        return settings.ceiling_for(unit)

    def budget(self, settings: Settings) -> float:
        return settings.budget or 0

    def alarm_level(self, limit: float) -> float:
        return alarm_level(int(limit))

    def of_cost(self, cost: Cost) -> float:
        return cost.tokens or 0

    def of_rows(self, annotations: Annotations, start: int, stop: int) -> tuple[Sequence[float], bytes]:
        return annotations.trace.tokens(start, stop), annotations.trace.has_tokens(start, stop)

    def written(self, amount: float) -> str:
        return figures.brief(amount)


class _Dollars(Measure):
    is_dollars = True

    def ceiling(self, settings: Settings, unit: Unit) -> float:
        return 0 if settings.ceiling_is_for_cycles and unit == "step" else settings.ceiling_usd or 0

    def budget(self, settings: Settings) -> float:
        return settings.budget_usd or 0

    def alarm_level(self, limit: float) -> float:
        # The last term makes up for sums that are not exact in binary.
        return round(limit * 0.8, 8) + 1e-9

    def of_cost(self, cost: Cost) -> float:
        return cost.usd or 0

    def of_rows(self, annotations: Annotations, start: int, stop: int) -> tuple[Sequence[float], bytes]:
        dollars = annotations.ledger.dollars(start, stop)
        return [usd or 0 for usd in dollars], bytes([usd is not None for usd in dollars])

    def written(self, amount: float) -> str:
        return figures.dollars(amount)


TOKENS, DOLLARS = _Tokens(), _Dollars()


def budget_measure(settings: Settings) -> Measure:
    return DOLLARS if settings.budget_usd and not settings.budget else TOKENS
