"""From what a source has read to analyses: the derived traces lie between the two."""

from ..analysis.fold import Analysis
from ..model.settings import Settings
from ..sources.base import Source


class Stages:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source = source
        self.main = Analysis(source.trace, settings)  # of the rows that the rules run on
        # Where there are both, `main` is one of these.
        self.cycles: Analysis | None = None
        self.steps: Analysis | None = None
        self.notes: tuple[str, ...] = ()

    def update(self, settings: Settings) -> int:
        """Takes up what is new, and returns the first position of `main` that was. `main` may be a new one after it."""
        trace, main = self._source.trace, self.main
        if trace is not main.trace or trace.kind != main.kind or settings != main.settings:
            self.main = Analysis(trace, settings)
        return self.main.update()
