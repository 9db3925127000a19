"""What to change next time. Each piece rests on a figure from this loop, and the one that saves most comes first."""

from collections.abc import Iterator

from ...analysis.measures import DOLLARS, TOKENS
from ...analysis.pace import suggested_ceiling
from ...analysis.recap.misses import Cause
from ...analysis.rules.same_error import SAME_ERROR
from ...text import figures
from ...text.i18n import later, tr
from .amounts import Figures, dollars, quoted, strong
from .layout import ESSENTIAL, USUAL, Item, Phrase, Section, phrase
from .sections import heading

_ENOUGH_ROWS = 10  # to speak of nine in ten
_WORTH_SAVING = 0.2  # of the spend
_COSTLY_MISSES = 0.05  # of the dollars
_LATE = 0.15  # of the spend, after the payoff
_AGAINST = {
    Cause.PAUSE: later("pauses shorter than the cache lives would save about {spend}"),
    Cause.MODEL: later("one model for a whole conversation would save about {spend}"),
    Cause.HISTORY: later("changing the history less often would save about {spend}"),
    Cause.HISTORY_OR_PAUSE: later("a steady history and short pauses would save about {spend}"),
}


def next_time(said: Figures) -> Section:
    advisers = (_stop_on_errors, _stop_sooner, _go_on, _keep_the_cache, _prune, _ceiling, _count)
    pieces = [piece for adviser in advisers for piece in adviser(said)] if said.summary.rows else []
    items = [Item([piece], rank=USUAL - 1 + index if index else ESSENTIAL) for index, piece in enumerate(pieces)]
    return Section(heading(tr("Next time")), items)


def _stop_on_errors(said: Figures) -> Iterator[Phrase]:
    for alert in SAME_ERROR.active(said.summary):
        if spared := alert.last - alert.fired_at:
            message = later("stopping at the same-error alert would have spared {rows}")
            yield phrase(message, rows=strong(said.rows(spared)))


def _stop_sooner(said: Figures) -> Iterator[Phrase]:
    stop = said.recap.early_stop
    if stop is None or said.recap.share(stop.saved, stop.rows_saved) < _WORTH_SAVING:
        return
    values = {"streak": said.rows(stop.streak), "spend": strong(said.spend(stop.saved) or said.rows(stop.rows_saved))}
    if stop.gain_kept is None:
        yield phrase(later("stopping after {streak} with no keep would have saved {spend}"), **values)
    else:
        message = later("stopping after {streak} with no keep would have saved {spend} and kept {share} of the gain")
        yield phrase(message, share=figures.part(stop.gain_kept) if stop.gain_kept < 1 else tr("all"), **values)


def _go_on(said: Figures) -> Iterator[Phrase]:
    payoff, rows = said.recap.payoff, said.summary.rows
    if payoff and rows >= _ENOUGH_ROWS and said.recap.share(payoff.after, rows - 1 - payoff.position) < _LATE:
        yield phrase(later("it was still gaining near the end, so a longer run may pay"))


def _keep_the_cache(said: Figures) -> Iterator[Phrase]:
    misses = said.recap.cache_misses
    if misses and misses.usd and said.totals.usd:
        cause = misses.main_cause
        if (usd := misses.by_cause[cause].usd) >= _COSTLY_MISSES * said.totals.usd:
            yield phrase(_AGAINST[cause], spend=strong(dollars(usd)))


def _prune(said: Figures) -> Iterator[Phrase]:
    summary = said.summary
    is_crowded = next(summary.episodes_backwards("context", summary.rows), None) is not None
    growth = summary.growth
    is_swelling = summary.rows_are_steps and growth.shape == "read-heavy" and (growth.multiple or 0) >= 10
    if not is_crowded and not is_swelling:
        return
    tool, use = next(iter(summary.breakdown.busiest_tools()), (None, None))
    if tool and use and use.context_added:
        message = later("prune old tool results now and then: {tool} added {tokens} to the context")
        yield phrase(message, tool=quoted(tool), tokens=strong(figures.short(use.context_added)))
    else:
        yield phrase(later("prune old tool results now and then, to keep the context small"))


def _ceiling(said: Figures) -> Iterator[Phrase]:
    """Where there is none, or the one that was set is too low for this loop."""
    summary, totals, unit = said.summary, said.totals, said.trace.unit
    measure = next((each for each in (DOLLARS, TOKENS) if each.ceiling(summary.settings, unit)), said.recap.measure)
    if summary.rows_are_steps or measure is None or totals.rows - totals.rows_without_tokens < _ENOUGH_ROWS:
        return
    ceiling, present = suggested_ceiling(summary, measure), measure.ceiling(summary.settings, unit)
    is_tripped = next(summary.episodes_backwards("ceiling", summary.rows), None) is not None
    if ceiling and (not present or (is_tripped and ceiling > present)):
        # As it is to be typed: a shell would swallow `$2`.
        size = f"{ceiling:g}usd" if measure.is_dollars else tr("{count} tokens", count=figures.brief(ceiling))
        yield phrase(later("a ceiling of {size} would clear nine cycles in ten"), size=strong(size))


def _count(said: Figures) -> Iterator[Phrase]:
    trace = said.trace
    if not said.recap.measure and not said.summary.steps and trace.unit == "cycle" and (trace.time or trace.commit):
        yield phrase(later("add the agent's flag, such as --claude, to see each cycle's cost"))
