"""Reaches the person who is not looking: the bell, a desktop notification and the pane's title.

Nothing here carries a reason or a label, which can quote the agent.
"""

import time
from collections.abc import Callable, Iterable, Sequence

from ...core.analysis.alerts import Alert
from ...core.live.loop import Snapshot
from ...core.wording import phrases
from ...core.wording.i18n import tr
from ...widgets.headline import activity, health

STORM = 60  # seconds: alerts of one kind that come closer than this are one storm
SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


def pane_title(snapshots: Sequence[Snapshot]) -> str:
    if not snapshots:
        return "looptop"
    loop = max(snapshots, key=lambda each: each.urgency)
    worst = loop.worst()
    state = phrases.label(worst) if worst and not loop.is_broken else activity(loop)[0]
    name = loop.name if worst or len(snapshots) == 1 else phrases.grand_total([each.summary for each in snapshots])[0]
    return f"{health(loop)[0]} {state}{phrases.DOT}{name}"


def notification(words: str, in_tmux: bool) -> str:
    sequence = f"\x1b]9;looptop: {words}\x1b\\"
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\" if in_tmux else sequence


class Announcer:
    def __init__(
        self, write: Callable[[str], None], in_tmux: bool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._write, self._in_tmux, self._clock = write, in_tmux, clock
        self._last_fired: dict[tuple[str, str], float] = {}
        self._title = ""

    def announce(self, fired: Iterable[tuple[Snapshot, Alert]], quiet: bool) -> None:
        now, news = self._clock(), list[tuple[Snapshot, Alert]]()
        for snapshot, alert in fired:
            key = snapshot.name, alert.kind
            if not alert.is_guess:
                news += [(snapshot, alert)] if now - self._last_fired.get(key, now - STORM) >= STORM else []
                self._last_fired[key] = now
        if news and not quiet:
            snapshot, alert = max(news, key=lambda each: each[1].urgency)
            more = " " + tr("+{count} more", count=len(news) - 1) if len(news) > 1 else ""
            # The bell is what flags a tmux window; tmux drops the notification unless passthrough is on.
            self._write(
                "\a" + notification(f"{snapshot.name}: {phrases.title(snapshot.summary, alert)}{more}", self._in_tmux)
            )

    def set_title(self, snapshots: Sequence[Snapshot]) -> None:
        if (title := pane_title(snapshots)) != self._title:
            self._write(f"{'' if self._title else SAVE_TITLE}\x1b]2;{title}\x1b\\")
            self._title = title

    def restore_title(self) -> None:
        if self._title:
            self._write("\x1b]2;\x1b\\" + RESTORE_TITLE)
            self._title = ""
