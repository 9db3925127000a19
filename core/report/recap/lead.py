"""The sentences that a recap opens with: what the loop bought, when that stopped, and how it stands."""

from collections.abc import Iterator

from ...assemble.cuts import in_unit
from ...findings.growth import growth
from ...findings.recap.facts import Payoff
from ...findings.scores import PAYOFF, Score
from ...findings.states import AgentState, status
from ...findings.totals import has_verdicts, totals
from ...findings.windows import steps_left, window
from ...live.snapshot import snapshot_of
from ...model.records import spent_on
from ...text import figures, words
from ...text.i18n import later, tr, trn
from ...text.spans import Line, Span, phrase
from .. import agent_phrases, phrases
from .story import Story, keeps, quoted, strong

_LONG_WAIT = 10  # cycles


def outcome(story: Story) -> list[Line]:
    score = story.recap.score
    if not story.totals.rows:
        return [phrase(later("Nothing has been counted yet."))]
    if story.loop.unit == "step":
        return [*_context(story), *_failures(story)]
    if not has_verdicts(story.loop):
        return [*_failures(story), *_average_cost(story)]
    if score and score.first is not None:
        return list(_score(story, score))
    return list(_keeps(story))


# With scores


def _score(story: Story, score: Score) -> Iterator[Line]:
    name = quoted(score.name) if score.name else Span(tr("Score"))
    first = strong(story.score(score.first or 0))
    if payoff := story.recap.payoff:
        best = Span(story.score(score.best or 0), "good")
        bought = _keeps_at_a_price(story, score)
        yield phrase(later("{name} {first} → {best} in {keeps}."), name=name, first=first, best=best, keeps=bought)
        yield from _payoff(story, payoff)
    else:
        yield phrase(later("{name} has not beaten its baseline, {first}."), name=name, first=first)
        yield from _keeps(story)
    if score.start:
        row = story.row(score.start)
        yield phrase(later("The score counts from {row}, where the metric or the segment changed."), row=row)


def _keeps_at_a_price(story: Story, score: Score) -> Line:
    """Those of the latest metric and segment."""
    count = sum(position >= score.start for position in story.recap.keeps)
    usage = spent_on([*story.loop.rows[score.start :], *story.loop.later_steps]) if score.start else story.totals.usage
    if price := story.spend(usage, shared_by=max(1, count)):
        return phrase(later("{keeps}, at {price} a keep"), keeps=strong(keeps(count)), price=strong(price))
    return [strong(keeps(count))]


def _payoff(story: Story, payoff: Payoff) -> Iterator[Line]:
    later_rows = story.totals.rows - 1 - payoff.position
    if not later_rows:
        yield phrase(later("It was still gaining in the latest cycle."))
        return
    share = figures.percent(PAYOFF) if payoff.gain_after else tr("All")
    row = strong(story.row(payoff.position))
    until, after = story.spend(payoff.until), story.spend(payoff.after)
    if until:
        yield phrase(later("{share} of that came by {row}, for {spend}."), share=share, row=row, spend=strong(until))
    else:
        yield phrase(later("{share} of that came by {row}."), share=share, row=row)
    bought = strong(story.gain(payoff.gain_after) if payoff.gain_after else tr("nothing"))
    if until and after:
        yield phrase(later("The other {spend} bought {gain}."), spend=strong(after), gain=bought)
    elif later_rows == 1:
        yield phrase(later("The cycle after it bought {gain}."), gain=bought)
    else:
        yield phrase(later("The other {rows} bought {gain}."), rows=strong(story.rows(later_rows)), gain=bought)


# With keeps


def _keeps(story: Story) -> Iterator[Line]:
    total, rows = story.totals, story.rows(story.totals.rows)
    if not total.keeps:
        yield phrase(later("{no_keep} in {rows}."), no_keep=Span(tr("No keep"), "warn"), rows=rows)
        return
    kept = Span(keeps(total.keeps), "good")
    if price := story.spend(total.usage, shared_by=total.keeps):
        yield phrase(later("{keeps} in {rows}, at {price} a keep."), keeps=kept, rows=rows, price=strong(price))
    else:
        yield phrase(later("{keeps} in {rows}."), keeps=kept, rows=rows)
    yield from _since_keep(story)
    longest = story.recap.longest_wait(through=story.recap.keeps[-1])
    if longest >= _LONG_WAIT:
        yield phrase(later("The longest wait for a keep was {rows}."), rows=story.rows(longest))


def _since_keep(story: Story) -> Iterator[Line]:
    if not story.totals.rows_since_keep:
        return
    last_keep = story.recap.keeps[-1]
    row, count = strong(story.row(last_keep)), story.totals.rows - 1 - last_keep
    spend = story.spend(story.totals.since_keep)
    if spend is None:
        yield phrase(later("The last keep was {row}, {rows} ago."), row=row, rows=story.rows(count))
        return
    yield phrase(later("The last keep was {row}."), row=row)
    if count == 1:
        yield phrase(later("The cycle since cost {spend}."), spend=strong(spend))
    else:
        yield phrase(later("The {rows} since then cost {spend}."), rows=story.rows(count), spend=strong(spend))


def of_keeps(story: Story) -> list[Line]:
    """What the rows themselves do not tell: the keeps behind steps, those undone, or why there are none."""
    loop, snapshot = story.loop, story.snapshot
    if loop.unit == "step":
        of_cycles = in_unit(loop, "cycle")
        if not loop.has_both or not totals(of_cycles).keeps:
            return []
        return outcome(Story(snapshot_of(snapshot.name, of_cycles, snapshot.settings, snapshot.now)))[:1]
    if undone := story.recap.undone_commits:
        return [[Span(trn("{count} cycle's commit was undone.", "{count} cycles' commits were undone.", undone))]]
    if has_verdicts(loop) or story.totals.rows < 2:
        return []
    if snapshot.range and not snapshot.notes:
        return [phrase(later("No cycle made a commit, so there are no keeps."))]
    return [phrase(later("No cycle is marked as a keep or a discard."))]


# Without verdicts


def _failures(story: Story) -> Iterator[Line]:
    if story.totals.errors:
        failed = Span(figures.grouped(story.totals.errors), "bad")
        yield phrase(later("{count} of {rows} failed."), count=failed, rows=story.rows(story.totals.rows))


def _average_cost(story: Story) -> Iterator[Line]:
    total = story.totals
    counted = total.rows if total.tokens is None else total.rows - total.rows_without_tokens
    each = story.spend(total.usage, shared_by=counted) if counted > 1 else None
    if each and counted == total.rows:
        yield phrase(later("A cycle cost {spend} on average."), spend=strong(each))
    elif each:
        yield phrase(later("A cycle with counts cost {spend} on average."), spend=strong(each))
    if total.rows == 1:
        yield from _context(story)


def _context(story: Story) -> Iterator[Line]:
    loop = story.loop
    grown = growth(loop)
    if grown.first is None or grown.latest is None:
        return
    has_earlier_conversations = any(step.context_size for step in loop.steps[: grown.first.position])
    context = tr("The latest conversation's context") if has_earlier_conversations else tr("The context")
    first, latest = strong(figures.short(grown.first.size)), strong(figures.short(grown.latest.size))
    drops = trn("{count} drop", "{count} drops", grown.drops)
    if grown.is_bounded:
        message = later("{context} stays bounded: it has had {drops}, and its recent peak is {peak}.")
        yield phrase(message, context=context, drops=drops, peak=strong(figures.short(grown.peak)))
        return
    if first == latest and not grown.drops:
        yield phrase(later("{context} is {size} tokens."), context=context, size=latest)
    else:
        steps = words.rows("step", grown.steps, figures.grouped(grown.steps))
        if grown.drops:
            steps = tr("{steps}, with {drops}", steps=steps, drops=drops)
        message = later("{context} went from {first} to {latest} in {steps}.")
        yield phrase(message, context=context, first=first, latest=latest, steps=steps)
    yield from _room_left(story, grown.latest.size)


def _room_left(story: Story, context_size: int) -> Iterator[Line]:
    loop, settings = story.loop, story.settings
    if found := window(loop, settings):
        share = strong(figures.percent(context_size / found.tokens))
        size = words.window_size(found.tokens, found.is_guess)
        yield phrase(later("That is {share} of the window ({size})."), share=share, size=size)
    rise, forecast = phrases.per_step(loop), phrases.forecast(loop, settings)
    if rise and forecast and steps_left(loop, settings) is not None:
        yield phrase(later("At {rise}, it is {forecast}."), rise=rise, forecast=forecast)


# The present


def standing(story: Story) -> Line:
    """How an agent's loop stands, unless it has simply finished."""
    snapshot, found = story.snapshot, status(story.loop)
    if snapshot.is_broken:
        return phrase(later("It cannot be read: {why}"), why=quoted(snapshot.problem or "", "bad"))
    if found is None or found.state is AgentState.FINISHED:
        return []

    def at_its_last_line(state: Span) -> Line:
        when = story.time(found.turn.last_line)
        return phrase(later("{state} at {time}"), state=state, time=when) if when else [state]

    if found.state is AgentState.LIMITED:
        state = at_its_last_line(Span(tr("It ran out of quota"), "bad"))
        if until := story.time(agent_phrases.limited_until(snapshot)):
            return phrase(later("{state}, until {time}."), state=state, time=strong(until))
        return phrase(later("{state}."), state=state)
    if found.state is AgentState.FAILED:
        state = at_its_last_line(Span(tr("It stopped on an error"), "bad"))
        if found.turn.reason:
            return phrase(later("{state}: {reason}"), state=state, reason=quoted(found.turn.reason))
        return phrase(later("{state}."), state=state)
    if found.state is AgentState.WAITING:
        return [Span(tr("It is waiting for your approval."), "warn")]
    if snapshot.needs_person:
        return [Span(tr("It is waiting for you, or for a long command."), "warn")]
    if snapshot.is_idle:
        state = at_its_last_line(Span(tr("It went quiet"), "warn"))
        return phrase(later("{state}, with its work unfinished."), state=state)
    if found.state is AgentState.RETRYING:
        return [Span(tr("It is retrying a call that failed."), "warn")]
    return [Span(tr("It is still at work."))]
