"""Reaches the person who is not looking: the bell, a desktop notification and the pane's title.

Nothing here carries a reason or a label, which can quote the agent.
"""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...core.live.snapshot import Snapshot
from ...core.model.alerts import Alert
from ...core.text import words
from ...core.text.i18n import tr
from ...core.text.spans import listed
from ...widgets.status import activity, health
from .escapes import notification, without_styles

STORM = 60  # seconds: alerts of one kind and level that come closer than this are one storm
SAVE_TITLE = "\x1b[22;2t"
RESTORE_TITLE = "\x1b[23;2t"
BELL = "\a"


def pane_title(snapshots: Sequence[Snapshot]) -> str:
    """The state and the name of the loop that most needs a look."""
    if not snapshots:
        return "looptop"
    snapshot = max(snapshots, key=lambda each: each.urgency)
    state = activity(snapshot).text
    if snapshot.worst and not snapshot.is_broken:
        state = snapshot.worst.label
    name = snapshot.name
    if len(snapshots) > 1 and not snapshot.worst:
        name = words.loops(len(snapshots))
    return without_styles(f"{health(snapshot).text} {listed(state, name)}")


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
        """One notification names the worst of the alerts, and counts the others."""
        news = [(snapshot, alert) for snapshot, alert in fired if alert.is_news and self._is_new(snapshot, alert)]
        if quiet or not news:
            return
        snapshot, worst = max(news, key=lambda each: each[1].urgency)
        message = f"{snapshot.name}: {worst.title(snapshot.loop)}"
        if len(news) > 1:
            message += " " + tr("+{count} more", count=len(news) - 1)
        sequence = notification(message, self._environ)
        if any(alert.rule.has_bell for _, alert in news):
            # The bell is what flags a tmux window; tmux drops the notification unless passthrough is on.
            sequence = BELL + sequence
        self._write(sequence)

    def set_title(self, snapshots: Sequence[Snapshot]) -> None:
        title = pane_title(snapshots)
        if title == self._title:
            return
        if not self._title:
            self._write(SAVE_TITLE)
        self._write(f"\x1b]2;{title}\x1b\\")
        self._title = title

    def restore_title(self) -> None:
        if self._title:
            self._write("\x1b]2;\x1b\\" + RESTORE_TITLE)
            self._title = ""

    def _is_new(self, snapshot: Snapshot, alert: Alert) -> bool:
        """Whether it starts a storm, rather than keeps one going."""
        storm = (snapshot.identity, alert.kind, alert.level)
        now = self._clock()
        before = self._last_fired.get(storm)
        self._last_fired[storm] = now
        return before is None or now - before >= STORM
