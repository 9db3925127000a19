"""Reaches the person who is not looking: the bell, a desktop notification and the pane's title.

Nothing here carries a reason or a label, which can quote the agent.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...core.analysis.alerts import Alert
from ...core.live.snapshot import Snapshot
from ...core.text import phrases
from ...core.text.i18n import tr
from ...widgets.status import activity, health
from .notifications import notification
from .tmux import without_styles

STORM = 60  # seconds: alerts of one kind and level that come closer than this are one storm
SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


def pane_title(snapshots: Sequence[Snapshot]) -> str:
    if not snapshots:
        return "looptop"
    loop = max(snapshots, key=lambda each: each.urgency)
    worst = loop.worst()
    state = phrases.label(worst) if worst and not loop.is_broken else activity(loop)[0]
    name = loop.name if worst or len(snapshots) == 1 else phrases.loops(len(snapshots))
    return without_styles(f"{health(loop)[0]} {state}{phrases.DOT}{name}")


class Announcer:
    def __init__(
        self,
        write: Callable[[str], None],
        environ: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._write, self._environ, self._clock = write, environ, clock
        self._last_fired: dict[tuple[object, str, object], float] = {}
        self._title = ""

    def announce(self, fired: Iterable[tuple[Snapshot, Alert]], quiet: bool) -> None:
        news = [(snapshot, alert) for snapshot, alert in fired if not alert.is_guess and self._is_new(snapshot, alert)]
        if news and not quiet:
            snapshot, alert = max(news, key=lambda each: each[1].urgency)
            more = " " + tr("+{count} more", count=len(news) - 1) if len(news) > 1 else ""
            words = f"{snapshot.name}: {phrases.title(snapshot.summary, alert)}{more}"
            # The bell is what flags a tmux window; tmux drops the notification unless passthrough is on.
            self._write("\a" + notification(words, self._environ))

    def set_title(self, snapshots: Sequence[Snapshot]) -> None:
        if (title := pane_title(snapshots)) != self._title:
            self._write(f"{'' if self._title else SAVE_TITLE}\x1b]2;{title}\x1b\\")
            self._title = title

    def restore_title(self) -> None:
        if self._title:
            self._write("\x1b]2;\x1b\\" + RESTORE_TITLE)
            self._title = ""

    def _is_new(self, snapshot: Snapshot, alert: Alert) -> bool:
        """Whether it starts a storm, rather than keeps one going."""
        storm, now = (snapshot.identity, alert.kind, alert.level), self._clock()
        before, self._last_fired[storm] = self._last_fired.get(storm), now
        return before is None or now - before >= STORM
