"""What a rule is: its condition, its severity, its words, when it rings, and whether a report lists it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ...text import phrases
from ...text.i18n import tr
from ..alerts import Alert
from ..annotations import Annotations

if TYPE_CHECKING:
    from ..summary import Summary


class Watch(NamedTuple):
    """What only a live watch knows."""

    now: float
    last_sign: float | None  # of life
    patience: float  # how many seconds without one are too many
    was_lively: bool  # at some time during the watch
    has_ended: bool  # its source


class Rule:
    """A rule gives `kind`, `severity`, `word`, `advice`, `label`, `title`, and either `find` or `watch`."""

    kind: str
    severity: int  # of two alerts that are equally critical, the higher comes first
    word: str  # for a narrow column
    advice: str  # it fits the border of a panel 40 columns wide
    needs_person = False  # then it comes before all others
    is_listed_when_past = True  # by a report
    is_one_while_active = False  # even if its identity moves, so that it does not ring again
    rings_after = 0.0  # seconds

    def mark(self, annotations: Annotations, start: int, stop: int) -> None:
        """Notes what it needs to know of these rows, which are new or revised."""

    def find(self, summary: "Summary") -> Sequence[Alert]:
        """Its alerts, oldest first."""
        return ()

    def watch(self, summary: "Summary", watch: Watch, ongoing: Alert | None) -> Alert | None:
        """Its alert at this moment, if that takes a live watch to know."""
        return None

    def is_critical(self, alert: Alert) -> bool:
        return alert.percent >= 100

    def rings(self, summary: "Summary", alert: Alert) -> bool:
        """Whether it is news. One that is not may become so as it grows."""
        return True

    def label(self, alert: Alert) -> str:
        """Two or three words."""
        raise NotImplementedError

    def title(self, summary: "Summary", alert: Alert) -> str:
        """A few words. They hold no text from the trace, so they may go anywhere."""
        return self.label(alert) + phrases.DOT + phrases.row_range(summary.trace, alert.first, alert.last)

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        """What goes under the title. It can quote the trace, so it is for the screen and the report alone."""
        return None

    def message(self, summary: "Summary", alert: Alert) -> str:
        """As a report words it."""
        title, detail = self.title(summary, alert), self.detail(summary, alert)
        return f"{title}: {detail}" if detail else title

    def hint(self, alert: Alert) -> str:
        return tr(self.advice)

    # The rest follows from `find`. A rule that can have a million episodes gives these itself.

    def episodes(self, summary: "Summary", fired_from: int) -> Iterator[Alert]:
        return (alert for alert in summary.found(self) if alert.fired_at >= fired_from)

    def backwards(self, summary: "Summary", started_before: int) -> Iterator[Alert]:
        return (alert for alert in reversed(summary.found(self)) if alert.first < started_before)

    def active(self, summary: "Summary") -> list[Alert]:
        return [alert for alert in self.current(summary) if alert.active]

    def current(self, summary: "Summary") -> Sequence[Alert]:
        """Those that are active, or else the latest."""
        found = summary.found(self)
        return [alert for alert in found if alert.active] or found[-1:]

    def earlier(self, summary: "Summary", alert: Alert) -> int:
        """How many of its episodes came before this one."""
        return sum(not each.active and each.first < alert.first for each in summary.found(self))

    def reported(self, summary: "Summary") -> Iterator[Alert]:
        return self.episodes(summary, -1) if self.is_listed_when_past else iter(self.active(summary))
