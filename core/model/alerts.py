"""What a rule is, and the alerts that it raises. The rules themselves are in core/findings/rules."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from msgspec import Struct

from ..text import words
from ..text.i18n import tr
from ..text.spans import listed
from .loop import Loop
from .settings import Settings
from .usage import Usage

_ROUNDING_SLACK = 1e-9  # dollars and shares are not exact in binary


class Alert(Struct, frozen=True, kw_only=True, gc=False):
    """One episode of a rule. It grows in place for as long as the trouble lasts."""

    rule: "Rule"
    first: int  # positions of rows, not the trace's own numbers; -1 is before the first row
    last: int
    fired_at: int  # the row whose arrival raised it
    active: bool = True
    rows: int = 1  # how many rows, retries or repeats it counts
    used: float = 0  # at the peak, in the rule's own unit
    limit: float = 0
    is_guess: bool = False
    time: float | None = None  # of the first row or line that it is about
    last_time: float | None = None  # of the last
    ends_at: float | None = None  # when it is over, whatever else happens
    subject: Hashable = None  # what tells it from its rule's other alerts, where `first` does not
    is_news: bool = True  # False for one that shows but does not ring, until it has grown
    quiet_until: float = 0  # it does not ring before then
    usage: Usage | None = None  # what the trouble has cost
    tools: tuple[str, ...] = ()
    facts: Any = None  # whatever else its rule needs for the words

    @property
    def kind(self) -> str:
        return self.rule.kind

    @property
    def identity(self) -> Hashable:
        """Stays the same as the episode grows."""
        if self.subject is None:
            return self.rule, self.first
        return self.rule, self.subject

    @property
    def percent(self) -> int:
        if not self.limit:
            return 0
        return int(100 * self.used / self.limit + _ROUNDING_SLACK)

    @property
    def is_critical(self) -> bool:
        return not self.is_guess and self.rule.is_critical(self)

    @property
    def level(self) -> int:
        """0 for a guess, 1 for a warning and 2 if it is critical. An alert rings again when this rises."""
        if self.is_guess:
            return 0
        return 2 if self.is_critical else 1

    @property
    def urgency(self) -> tuple[bool, bool, int, int]:
        return self.active, self.rule.needs_person, self.level, self.rule.severity

    def is_due(self, now: float, first_seen: float) -> bool:
        """Whether it has lasted long enough to ring. `first_seen` stands in for a time that the log lacks."""
        since = min(self.time or now, first_seen)
        return now >= self.quiet_until and now - since >= self.rule.rings_after

    # Its words are its rule's.

    @property
    def symbol(self) -> str:
        return "✖" if self.is_critical else "▲"

    @property
    def word(self) -> str:
        return tr(self.rule.word)

    @property
    def label(self) -> str:
        return self.rule.label(self)

    @property
    def hint(self) -> str:
        return self.rule.hint(self)

    @property
    def extra_fields(self) -> dict[str, Any]:
        return self.rule.extra_fields(self)

    def title(self, loop: Loop) -> str:
        return self.rule.title(loop, self)

    def detail(self, loop: Loop) -> str | None:
        return self.rule.detail(loop, self)

    def message(self, loop: Loop) -> str:
        return self.rule.message(loop, self)

    def row_range(self, loop: Loop) -> str:
        """As `cycles 15–18`."""
        first, last = loop.number(self.first), loop.number(self.last)
        if self.first == self.last:
            return words.row(loop.unit, first)
        if last <= first:  # the numbering restarted in between
            return tr("until {row}", row=words.row(loop.unit, last))
        return words.row_range(loop.unit, first, last)


class Watch(NamedTuple):
    """What only a live watch knows."""

    now: float
    last_sign: float | None  # of life
    patience: float  # how many seconds without one are too many
    was_lively: bool  # at some time during the watch
    has_ended: bool  # its source, as a pipe does
    began: float


class Rule:
    """A rule sets `kind`, `severity`, `word` and `advice`, and writes `find` or `watch`. The rest has defaults."""

    kind: str  # its name in JSON and for --fail-on
    severity: int  # from 10 (`stopped`) to 100 (`waiting`). Of two equally critical alerts, the higher comes first
    word: str  # for a narrow column
    advice: str  # at most 36 columns, to fit the border of a narrow panel
    needs_person = False  # then it comes before all others
    is_listed_when_past = True  # by a report
    is_one_while_active = False  # even if its identity moves, so that it does not ring again
    goes_by_the_clock = False  # then `find` is asked again as time passes, and not only when the loop changes
    has_bell = True
    rings_after = 0.0  # seconds

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        """Its alerts, oldest first."""
        return []

    def watch(self, loop: Loop, settings: Settings, watch: Watch, ongoing: Alert | None) -> Alert | None:
        """Its alert at this moment, if that takes a live watch to know. `ongoing` is the one from the last look."""
        return None

    def is_critical(self, alert: Alert) -> bool:
        return False

    def explains_a_stop(self, alert: Alert) -> bool:
        """Whether it would be the reason why no new cycle starts."""
        return False

    def reported(self, loop: Loop, alerts: list[Alert]) -> Iterable[Alert]:
        """Those of its alerts that a report lists."""
        return (alert for alert in alerts if alert.active or self.is_listed_when_past)

    def label(self, alert: Alert) -> str:
        """Two or three words."""
        return tr(self.word)

    def title(self, loop: Loop, alert: Alert) -> str:
        """A few words. They hold no text from the trace, so they may go anywhere."""
        return listed(self.label(alert), alert.row_range(loop))

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        """What goes under the title. It can quote the trace, so it is for the screen and the report alone."""
        return None

    def message(self, loop: Loop, alert: Alert) -> str:
        """As a report words it."""
        title, detail = self.title(loop, alert), self.detail(loop, alert)
        return f"{title}: {detail}" if detail else title

    def hint(self, alert: Alert) -> str:
        return tr(self.advice)

    def extra_fields(self, alert: Alert) -> dict[str, Any]:
        """What its JSON has besides the fields of every alert."""
        return {}
