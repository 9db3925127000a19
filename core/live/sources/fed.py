"""A loop that is made of several logs, which someone else chooses."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ...agents.base import Feed
from ...formats.recorder import Recorder
from ...tail.listing import Obstacle
from .base import Source, SourceState


class FedSource(Source):
    def __init__(self, name: str, make_feed: Callable[[Recorder], Feed]) -> None:
        super().__init__(name)
        self.has_backlog = True
        self.has_many_logs = True
        self.keys: set[str] = set()
        self.other_obstacles: list[Obstacle] = []  # that were met in choosing the logs
        self._keys_in_order: list[str] = []
        self._make_feed = make_feed
        self._feed = make_feed(self.recorder)

    def take(self, keys: Iterable[str]) -> None:
        """New logs, oldest first, or ones that have changed."""
        keys = list(dict.fromkeys(keys))
        if not keys:
            return
        self._keys_in_order += [key for key in keys if key not in self.keys]
        self.keys.update(keys)
        self._feed.add(keys)

    def pump(self) -> bool:
        more = self._feed.pump()
        if self._feed.is_stale:
            self._start_over()
            return True
        self.progress = self._feed.progress
        self.modified = self._feed.modified
        self.error = self._feed.problem
        by_path = {each.path: each for each in (*self.other_obstacles, *self._feed.obstacles)}
        self.obstacles = list(by_path.values())
        if self.error:
            self.state = SourceState.UNREADABLE
        elif self.keys:
            self.state = SourceState.OPEN
        else:
            self.state = SourceState.WAITING
        if not more:
            self.has_backlog = False
        return more

    def finish(self) -> None:
        self._feed.finish()
        super().finish()

    def folders(self) -> set[Path]:
        return self._feed.folders()

    def _start_over(self) -> None:
        """A Recorder cannot forget what one log told it, so all are read again."""
        self.recorder = Recorder()
        self.has_backlog = True
        self._feed = self._make_feed(self.recorder)
        self._feed.add(self._keys_in_order)
