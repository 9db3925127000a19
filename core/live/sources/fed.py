"""A loop that is made of several logs, which someone else chooses."""

from collections.abc import Callable, Iterable
from pathlib import Path

from ..agents.base import Feed
from ..model.trace import Trace
from .base import Source, State


class FedSource(Source):
    def __init__(self, name: str, make_feed: Callable[[Trace], Feed]) -> None:
        super().__init__(name)
        self.has_backlog = self.has_many_logs = True
        self.keys: set[str] = set()
        self._feed = make_feed(self.trace)

    def take(self, keys: Iterable[str]) -> None:
        """New logs, oldest first, or ones that have changed."""
        if keys := list(keys):
            self.keys.update(keys)
            self._feed.add(keys)

    def pump(self) -> bool:
        feed = self._feed
        more = feed.pump()
        self.progress, self.modified, self.error = feed.progress, feed.modified, feed.problem
        self.state = State.UNREADABLE if self.error else State.OPEN if self.keys else State.WAITING
        self.has_backlog &= more
        return more

    def finish(self) -> None:
        self._feed.finish()
        super().finish()

    def folders(self) -> set[Path]:
        return self._feed.folders()
