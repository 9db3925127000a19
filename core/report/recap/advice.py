"""What to change next time. Each piece rests on a figure from this loop, and the one that saves most comes first."""

from collections.abc import Iterator

from ...findings.breakdown import breakdown
from ...findings.growth import growth
from ...findings.measures import DOLLARS, TOKENS
from ...findings.pace import suggested_ceiling
from ...findings.recap.misses import MissCause
from ...text import figures
from ...text.i18n import later, tr
from ...text.spans import Line, phrase
from .layout import ESSENTIAL, USUAL, Item, Section, heading
from .story import Story, dollars, quoted, strong

_ENOUGH_ROWS = 10  # to speak of nine in ten
_WORTH_SAVING = 0.2  # of the spend
_COSTLY_MISSES = 0.05  # of the dollars
_LATE = 0.15  # of the spend, after the payoff
_SWOLLEN = 10  # times the first context
_AGAINST = {
    MissCause.PAUSE: later("pauses shorter than the cache lives would save about {spend}"),
    MissCause.MODEL: later("one model for a whole conversation would save about {spend}"),
}


def next_time(story: Story) -> Section:
    advisers = (_stop_on_errors, _stop_sooner, _go_on, _keep_the_cache, _prune, _ceiling, _count)
    pieces = [piece for adviser in advisers for piece in adviser(story)] if story.totals.rows else []
    items = [Item([piece], rank=USUAL - 1 + index if index else ESSENTIAL) for index, piece in enumerate(pieces)]
    return Section(heading(tr("Next time")), items)


def _has_had(story: Story, kind: str) -> bool:
    return any(alert.kind == kind for alert in story.recap.alerts.shown())


def _stop_on_errors(story: Story) -> Iterator[Line]:
    for alert in story.snapshot.active_alerts:
        spared = alert.last - alert.fired_at
        if alert.kind == "same_error" and spared:
            message = later("stopping at the same-error alert would have spared {rows}")
            yield phrase(message, rows=strong(story.rows(spared)))


def _stop_sooner(story: Story) -> Iterator[Line]:
    stop = story.recap.early_stop
    if stop is None or story.recap.share(stop.saved, stop.rows_saved) < _WORTH_SAVING:
        return
    streak, spend = story.rows(stop.streak), strong(story.spend(stop.saved) or story.rows(stop.rows_saved))
    if stop.gain_kept is None:
        yield phrase(later("stopping after {streak} with no keep would have saved {spend}"), streak=streak, spend=spend)
        return
    share = figures.part(stop.gain_kept) if stop.gain_kept < 1 else tr("all")
    message = later("stopping after {streak} with no keep would have saved {spend} and kept {share} of the gain")
    yield phrase(message, streak=streak, spend=spend, share=share)


def _go_on(story: Story) -> Iterator[Line]:
    payoff, rows = story.recap.payoff, story.totals.rows
    if payoff and rows >= _ENOUGH_ROWS and story.recap.share(payoff.after, rows - 1 - payoff.position) < _LATE:
        yield phrase(later("it was still gaining near the end, so a longer run may pay"))


def _keep_the_cache(story: Story) -> Iterator[Line]:
    misses, total = story.recap.cache_misses, story.totals.usd
    if misses is None or not total:
        return
    for cause, with_that_cause in misses.by_cause().items():
        usd = with_that_cause.usd
        if usd and usd >= _COSTLY_MISSES * total:
            yield phrase(_AGAINST[cause], spend=strong(dollars(usd)))


def _prune(story: Story) -> Iterator[Line]:
    grown = growth(story.loop)
    is_swollen = story.loop.unit == "step" and grown.shape == "read-heavy" and (grown.multiple or 0) >= _SWOLLEN
    if not is_swollen and not _has_had(story, "context"):
        return
    tools = breakdown(story.loop).busiest_tools()
    if tools and tools[0][1].context_added:
        tool, use = tools[0]
        message = later("prune old tool results now and then: {tool} added {tokens} to the context")
        yield phrase(message, tool=quoted(tool), tokens=strong(figures.short(use.context_added)))
    else:
        yield phrase(later("prune old tool results now and then, to keep the context small"))


def _ceiling(story: Story) -> Iterator[Line]:
    """Where there is none, or the one that was set is too low for this loop."""
    loop, settings, total = story.loop, story.settings, story.totals
    measure = next((each for each in (DOLLARS, TOKENS) if each.ceiling(settings, loop.unit)), story.recap.measure)
    if loop.unit == "step" or measure is None or total.rows - total.rows_without_tokens < _ENOUGH_ROWS:
        return
    ceiling, present = suggested_ceiling(loop, measure), measure.ceiling(settings, loop.unit)
    if ceiling and (not present or (_has_had(story, "ceiling") and ceiling > present)):
        # As it is to be typed: a shell would swallow `$2`.
        size = f"{ceiling:g}usd" if measure.is_dollars else tr("{count} tokens", count=figures.brief(ceiling))
        yield phrase(later("a ceiling of {size} would clear nine cycles in ten"), size=strong(size))


def _count(story: Story) -> Iterator[Line]:
    loop = story.loop
    if story.recap.measure or loop.steps or loop.unit == "step":
        return
    if any(row.time or row.commit for row in loop.rows):
        yield phrase(later("add the agent's flag, such as --claude, to see each cycle's cost"))
