"""What to change next time. Each piece rests on a figure from this loop, and the one that saves most comes first."""

from collections.abc import Iterator

from ...findings.breakdown import breakdown
from ...findings.growth import growth
from ...findings.recap.misses import MissCause
from ...text import figures
from ...text.i18n import later, tr
from ...text.spans import Line, phrase
from .. import phrases
from .layout import ESSENTIAL, USUAL, Item, Section, heading
from .story import Story, keeps, quoted, strong

_ENOUGH_ROWS = 10  # to speak of a trend
_WORTH_SPARING = 5  # rows
_WORTH_SAVING = 0.2  # of the spend
_COSTLY_MISSES = 0.05  # of the dollars
_LATE = 0.15  # of the spend, after the payoff
_SWOLLEN = 10  # times the first context
_AGAINST = {
    MissCause.PAUSE: later("shorter pauses would have kept the cache, and saved about {spend}"),
    MissCause.MODEL: later("one model for a whole conversation would have saved about {spend}"),
}


def next_time(story: Story) -> Section:
    advisers = (_check_the_best, _stop_on_errors, _stop_sooner, _go_on, _keep_the_cache, _prune, _ceiling, _count)
    pieces = [piece for adviser in advisers for piece in adviser(story)] if story.totals.rows else []
    items = [Item([piece], rank=USUAL - 1 + index if index else ESSENTIAL) for index, piece in enumerate(pieces)]
    return Section(heading(tr("Next time")), items)


def _check_the_best(story: Story) -> Iterator[Line]:
    score = story.recap.score
    if score and story.recap.could_be_luck:
        row = strong(phrases.row(story.loop, score.records[-1]))
        yield phrase(later("run the best ({row}) again, to see whether its score holds"), row=row)


def _stop_on_errors(story: Story) -> Iterator[Line]:
    for alert in story.snapshot.active_alerts:
        spared = alert.last - alert.fired_at
        if alert.kind == "same_error" and spared >= _WORTH_SPARING:
            message = later("stopping at the same-error alert would have spared {rows}")
            yield phrase(message, rows=strong(story.rows(spared)))


def _stop_sooner(story: Story) -> Iterator[Line]:
    stop = story.recap.early_stop
    if stop is None or story.recap.could_be_luck or any(cycle.is_mine for cycle in story.loop.cycles):
        return
    if story.recap.share(stop.saved, stop.rows_saved) < _WORTH_SAVING:
        return
    streak, spend = story.rows(stop.streak), strong(story.spend(stop.saved) or story.rows(stop.rows_saved))
    if stop.gain_kept is None:
        yield phrase(later("stopping after {streak} with no keep would have saved {spend}"), streak=streak, spend=spend)
        return
    if stop.gain_kept == 1 and stop.keeps_lost:
        message = later("stopping after {streak} with no keep would have saved {spend}, but lost {keeps}")
        yield phrase(message, streak=streak, spend=spend, keeps=keeps(stop.keeps_lost))
        return
    share = figures.part(stop.gain_kept) if stop.gain_kept < 1 else tr("all")
    message = later("stopping after {streak} with no keep would have saved {spend} and kept {share} of the gain")
    yield phrase(message, streak=streak, spend=spend, share=share)


def _go_on(story: Story) -> Iterator[Line]:
    payoff, rows = story.recap.payoff, story.totals.rows
    if payoff is None or rows < _ENOUGH_ROWS or story.recap.could_be_luck:
        return
    if story.recap.share(payoff.after, rows - 1 - payoff.position) < _LATE:
        yield phrase(later("a longer run may pay, since the gain came so late"))


def _keep_the_cache(story: Story) -> Iterator[Line]:
    misses, total = story.recap.cache_misses, story.totals.usd
    if misses is None or not total:
        return
    for cause, with_that_cause in misses.by_cause().items():
        usd = with_that_cause.usd
        if usd and usd >= _COSTLY_MISSES * total:
            yield phrase(_AGAINST[cause], spend=strong(story.dollars(usd)))


def _prune(story: Story) -> Iterator[Line]:
    """Only for a loop of one's own: an agent keeps its own history. And pruning would break a cache."""
    loop, grown = story.loop, growth(story.loop)
    if loop.unit != "step" or loop.turns or story.totals.usage.cache_read or grown.shape != "read-heavy":
        return
    has_filled_up = any(alert.kind == "context" for alert in story.recap.alerts.shown())
    if not has_filled_up and (grown.multiple or 0) < _SWOLLEN:
        return
    tools = breakdown(story.loop).busiest_tools()
    if tools and tools[0][1].context_added:
        tool, use = tools[0]
        message = later("prune old tool results now and then: {tool} added {tokens} to the context")
        yield phrase(message, tool=quoted(tool), tokens=strong(figures.short(use.context_added)))
    else:
        yield phrase(later("prune old tool results now and then, to keep the context small"))


def _ceiling(story: Story) -> Iterator[Line]:
    ceiling = story.recap.ceiling_to_set
    if ceiling is None:
        return
    # As it is to be typed: a shell would swallow `$2`.
    size = f"{ceiling.size:g}usd" if ceiling.measure.is_dollars else figures.exact(ceiling.size)
    option, (first, *others) = strong(f"--ceiling {size}"), ceiling.rings_for
    if others:
        message = later("{option} would have caught the {count} costliest cycles")
        yield phrase(message, option=option, count=len(ceiling.rings_for))
    else:
        yield phrase(
            later("{option} would have caught {row}, the costliest"), option=option, row=phrases.row(story.loop, first)
        )


def _count(story: Story) -> Iterator[Line]:
    loop = story.loop
    if story.recap.measure or loop.steps or loop.unit == "step":
        return
    if any(row.time or row.commit for row in loop.rows):
        yield phrase(later("add the agent's flag, such as --claude, to see each cycle's cost"))
