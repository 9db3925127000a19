"""An agent's flag: its latest stretch of work in a folder, and then all that comes."""

import math
import time
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..model.settings import Since
from ..model.values import text
from ..sources.base import Range, Source, State, existing_folder
from ..sources.fed import FedSource
from ..text.i18n import tr
from .base import Agent
from .catalogue import LONGEST_NIGHT, LOOK_EVERY, Catalogue, Stored
from .scope import Scope

# For so long after a session's last line, what the loop's script does is still that session's doing.
AFTERMATH = 3600
_PREVIEW = 4 << 20  # bytes


class Night(FedSource):
    def __init__(self, agent: Agent, folder: Path, since: Since | None = None) -> None:
        super().__init__(text(folder.name), agent.feed)
        self.agent, self.place, self.work_folder = agent.flag, folder, folder
        self.reach_back_to: Sequence[float] = ()  # the times of a joined trace's rows; set before the first `pump`
        self._agent, self._since, self._scope = agent, since, Scope(agent, folder)
        self._catalogue = Catalogue(agent, self._scope.near, self._scope.holds)
        self._next_look = 0.0

    def pump(self) -> bool:
        try:
            if time.monotonic() >= self._next_look:
                self._look()
                self._next_look = time.monotonic() + LOOK_EVERY
        except OSError as error:
            self.state, self.error, self.has_backlog = State.UNREADABLE, error.strerror, False
            return False
        more = super().pump()
        if not self.keys and not self.error:
            self.error = self._why_none()
        return more

    def preview(self) -> Source | None:
        """The newest few sessions, if there are more than that."""
        catalogue, keys, room = Catalogue(self._agent, self._scope.near, self._scope.holds), list[str](), _PREVIEW
        with suppress(OSError):
            catalogue.look()
            for each in catalogue.newest_first(self._earliest):
                room -= max(_PREVIEW // 20, self._agent.size(each.key))
                if room < 0:
                    break
                keys.insert(0, each.key)
        if not keys or room >= 0:
            return None
        source = FedSource(self.name, self._agent.feed)
        source.agent, source.work_folder = self.agent, self.work_folder
        source.take(keys)
        return source

    def _earliest(self) -> float:
        """About when the range starts, before any log has been looked at."""
        if isinstance(self._since, float | int):
            return self._since
        return {None: time.time() - LONGEST_NIGHT, "last": math.inf, "all": -math.inf}[self._since]

    def folders(self) -> set[Path]:
        return super().folders() | {existing_folder(self._agent.root)}

    def _look(self) -> None:
        catalogue = self._catalogue
        changed = catalogue.look()
        if self.range is not None:
            self.take(each.key for each in catalogue.oldest_first(filter(None, map(catalogue.stored, changed))))
            return
        sessions = catalogue.whole(self._first_sessions())
        self.take(each.key for each in sessions)
        since = self._since if isinstance(self._since, float | int) else sessions[0].started if sessions else None
        self.range = Range(since, self._count_earlier)

    def _first_sessions(self) -> list[Stored]:
        catalogue = self._catalogue
        if self._since is None:
            return max(catalogue.latest_night(), self._reaching_back(), key=len)
        return catalogue.latest_session() if self._since == "last" else catalogue.ended_since(self._earliest())

    def _reaching_back(self) -> list[Stored]:
        """The sessions from the first one that a row's time falls in."""
        moments = sorted(self.reach_back_to)
        sessions = self._catalogue.ended_since(moments[0] - AFTERMATH) if moments else []
        for index, each in reversed(list(enumerate(sessions))):
            following = bisect_left(moments, math.floor(each.started))
            if following < len(moments) and moments[following] <= each.ended + AFTERMATH:
                return sessions[: index + 1]
        return []

    def _count_earlier(self) -> int:
        return self._catalogue.count_sessions(self._catalogue.modified.keys() - self.keys.copy())

    def _why_none(self) -> str:
        if isinstance(self._since, float | int):
            return tr("no log for this folder since then under {folder}", folder=text(str(self._agent.root)))
        return tr("no log for this folder under {folder}", folder=text(str(self._agent.root)))
