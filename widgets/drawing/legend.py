"""A chart's legend, which names only what the chart shows at its present size."""

from collections.abc import Sequence
from typing import NamedTuple

from ...core.text.spans import Line, Span, join, spread, width_of
from .content import ChartContent, Guide, Plot
from .raster import TEXTURES

_GAP = "  "
_USUAL_PLOTS = 2  # input and output


class Legend(NamedTuple):
    content: ChartContent
    is_colourless: bool
    flat: Plot | None  # an area that is drawn as a line
    guides: Sequence[Guide]  # those whose names found no room on their lines
    keep_sign: Span | None
    error_sign: Span | None

    def heading(self, width: int) -> Line:
        """A rule between the title and the legend sets the chart apart from what is above it."""
        if not self.content.title:
            return self.within(width)
        title = [Span(self.content.title + " ", "title")]
        room = width - width_of(title) - 2
        plots = self._of_plots()
        if len(plots) > _USUAL_PLOTS and width_of(join(plots, _GAP)) > room:
            title, room = [], width - 2  # an unexplained shape is worse than no title
        legend = self.within(room)
        return spread(title, [Span(" "), *legend] if legend else [], width, Span("─", "faint"))

    def within(self, room: int) -> Line:
        line: Line = []
        for entry in self._entries():
            longer = join([line, entry], _GAP)
            if width_of(longer) <= room:
                line = longer
        return line

    def _entries(self) -> list[Line]:
        """Those that matter most come first."""
        content = self.content
        entries = self._of_plots()
        entries += [_entry(Span("╌", guide.role), guide.name) for guide in self.guides]
        entries += [_entry(mark.sign, mark.name) for mark in content.marks if mark.slots]
        for role, name in content.verdict_names.items():
            if sign := self._sign_of_verdict(role):
                entries.append(_entry(sign, name))
        if content.note:
            entries.append([Span(content.note, "muted")])
        return entries

    def _of_plots(self) -> list[Line]:
        return [_entry(self._sign_of_plot(plot), plot.name) for plot in self.content.plots if plot.name]

    def _sign_of_plot(self, plot: Plot) -> Span:
        if plot.shape == "line" or plot is self.flat:
            return Span("━", plot.role)
        if plot.shape == "dots":
            return Span("•", plot.role)
        return self._swatch(plot.role)

    def _sign_of_verdict(self, role: str) -> Span | None:
        if role == "bad" and self.error_sign:
            return self.error_sign
        if self.content.has_bars and role in self.content.verdicts:
            return self._swatch(role)
        return self.keep_sign if role == "good" else None

    def _swatch(self, role: str) -> Span:
        if self.is_colourless:
            return Span(TEXTURES.get(role, "█"))
        return Span("■", role)


def _entry(sign: Span, name: str) -> Line:
    return [sign, Span(" " + name, "muted")]
