"""An alert: one episode of a rule."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .rules.base import Rule


class Alert(NamedTuple):
    rule: "Rule"
    first: int  # positions, not the trace's own numbers; -1 before the first row
    last: int
    fired_at: int  # the row whose arrival raised it
    active: bool = True
    rows: int = 1  # how many rows, or retries, it counts
    used: float = 0  # at the peak, in the rule's own unit
    limit: float = 0
    is_guess: bool = False
    time: float | None = None  # of the first row or line that it is about
    last_time: float | None = None  # of the last
    ends_at: float | None = None  # when it is over, whatever else happens
    seen_at: float | None = None  # the present, for wording `ends_at`
    subject: Hashable = None  # what tells it from its rule's other alerts, where `first` does not

    @property
    def kind(self) -> str:
        return self.rule.kind

    @property
    def identity(self) -> Hashable:
        return self.rule, self.first if self.subject is None else self.subject

    @property
    def percent(self) -> int:
        # The last term makes up for dollars and shares, which are not exact in binary.
        return int(100 * self.used / self.limit + 1e-9) if self.limit else 0

    @property
    def is_critical(self) -> bool:
        return not self.is_guess and self.rule.is_critical(self)

    @property
    def level(self) -> int:
        """0 for a guess, 1 for a warning and 2 if it is critical. An alert rings again when this rises."""
        return 0 if self.is_guess else 2 if self.is_critical else 1

    @property
    def urgency(self) -> tuple[bool, bool, int, int]:
        return self.active, self.rule.needs_person, self.level, self.rule.severity

    def between(self, time: float | None, last_time: float | None) -> "Alert":
        return self._replace(time=time, last_time=last_time)

    def as_of(self, now: float) -> "Alert":
        if self.ends_at is None:
            return self
        return self._replace(active=self.active and now < self.ends_at, seen_at=now)
