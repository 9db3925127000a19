"""The sentences that a recap opens with: what the loop bought, when that stopped, and how it stands."""

from collections.abc import Iterator

from ...analysis.recap.facts import Payoff, Recap
from ...analysis.scores import PAYOFF, Score
from ...analysis.states import AgentState
from ...live.snapshot import Snapshot
from ...text import agent_phrases, figures, phrases
from ...text.i18n import later, tr, trn
from .amounts import Figures, quoted, strong
from .layout import Phrase, Span, Tone, phrase

_LONG_WAIT = 10  # cycles


def outcome(said: Figures) -> list[Phrase]:
    summary = said.summary
    if not summary.rows:
        return [phrase(later("Nothing has been counted yet."))]
    if summary.rows_are_steps:
        return [*_context(said), *_without_verdicts(said)]
    if not summary.has_verdicts:
        return list(_without_verdicts(said))
    if summary.score and summary.score.first is not None:
        return list(_score(said, summary.score))
    return list(_keeps(said))


def _score(said: Figures, score: Score) -> Iterator[Phrase]:
    name, first = quoted(score.name) if score.name else Span(tr("Score")), strong(said.score(score.first or 0))
    if payoff := said.recap.payoff:
        best, keeps = Span(said.score(score.best or 0), "good"), _keeps_at_a_price(said)
        yield phrase(later("{name} {first} → {best} in {keeps}."), name=name, first=first, best=best, keeps=keeps)
        yield from _payoff(said, payoff)
    else:
        yield phrase(later("{name} has not beaten its baseline, {first}."), name=name, first=first)
        yield from _keeps(said)
    if score.start:
        row = said.row(score.start)
        yield phrase(later("The score counts from {row}, where the metric or the segment changed."), row=row)


def _keeps_at_a_price(said: Figures) -> Phrase:
    """Those of the latest metric and segment."""
    earlier = said.recap.before_score
    count = said.totals.keeps - earlier.keeps
    keeps = strong(phrases.keeps(count, figures.grouped(count)))
    if price := said.spend(said.totals - earlier, shared_by=max(1, count)):
        return phrase(later("{keeps}, at {price} a keep"), keeps=keeps, price=strong(price))
    return [keeps]


def _payoff(said: Figures, payoff: Payoff) -> Iterator[Phrase]:
    share = figures.percent(PAYOFF) if payoff.gain_after else tr("All")
    row, until, after = strong(said.row(payoff.position)), said.spend(payoff.until), said.spend(payoff.after)
    later_rows = said.summary.rows - 1 - payoff.position
    if not later_rows:
        yield phrase(later("It was still gaining in the latest cycle."))
        return
    if until:
        yield phrase(later("{share} of that came by {row}, for {spend}."), share=share, row=row, spend=strong(until))
    else:
        yield phrase(later("{share} of that came by {row}."), share=share, row=row)
    bought = strong(said.gain(payoff.gain_after) if payoff.gain_after else tr("nothing"))
    if until and after:
        yield phrase(later("The other {spend} bought {gain}."), spend=strong(after), gain=bought)
    elif later_rows == 1:
        yield phrase(later("The cycle after it bought {gain}."), gain=bought)
    else:
        yield phrase(later("The other {rows} bought {gain}."), rows=strong(said.rows(later_rows)), gain=bought)


def _keeps(said: Figures) -> Iterator[Phrase]:
    totals = said.totals
    if not totals.keeps:
        yield phrase(later("{no_keep} in {rows}."), no_keep=Span(tr("No keep"), "warning"), rows=said.rows(totals.rows))
        return
    keeps, rows = Span(phrases.keeps(totals.keeps, figures.grouped(totals.keeps)), "good"), said.rows(totals.rows)
    if price := said.spend(totals, shared_by=totals.keeps):
        yield phrase(later("{keeps} in {rows}, at {price} a keep."), keeps=keeps, rows=rows, price=strong(price))
    else:
        yield phrase(later("{keeps} in {rows}."), keeps=keeps, rows=rows)
    yield from _since_keep(said)
    if (longest := totals.longest_before_a_keep) >= _LONG_WAIT:
        yield phrase(later("The longest wait for a keep was {rows}."), rows=said.rows(longest))


def _since_keep(said: Figures) -> Iterator[Phrase]:
    totals = said.totals
    if not totals.rows_since_keep:
        return
    row = strong(said.row(said.recap.latest_keeps[0]))
    count = said.summary.rows - 1 - said.recap.latest_keeps[0]
    rows = said.rows(count)
    if spend := said.spend(totals.since_keep):
        yield phrase(later("The last keep was {row}."), row=row)
        message = later("The {rows} since then cost {spend}.") if count > 1 else later("The cycle since cost {spend}.")
        yield phrase(message, rows=rows, spend=strong(spend))
    else:
        yield phrase(later("The last keep was {row}, {rows} ago."), row=row, rows=rows)


def _without_verdicts(said: Figures) -> Iterator[Phrase]:
    totals = said.totals
    counted = totals.rows - totals.rows_without_tokens if totals.tokens is not None else totals.rows
    if totals.errors:
        failed = Span(figures.grouped(totals.errors), "bad")
        yield phrase(later("{count} of {rows} failed."), count=failed, rows=said.rows(totals.rows))
    if said.summary.rows_are_steps:
        return
    if counted > 1 and (each := said.spend(totals, shared_by=counted)):
        if counted == totals.rows:
            yield phrase(later("A cycle cost {spend} on average."), spend=strong(each))
        else:
            yield phrase(later("A cycle with counts cost {spend} on average."), spend=strong(each))
    if totals.rows == 1 and said.summary.steps:
        yield from _context(Figures(Recap(said.summary.steps)))


def of_keeps(said: Figures, snapshot: Snapshot) -> list[Phrase]:
    """What the rows themselves do not tell: the keeps behind steps, those undone, or why there are none."""
    summary = snapshot.summary
    if summary.rows_are_steps:
        cycles = snapshot.cycles
        return outcome(Figures(Recap(cycles)))[:1] if cycles and cycles.totals.keeps else []
    if undone := said.recap.undone_commits:
        return [[Span(trn("{count} cycle's commit was undone.", "{count} cycles' commits were undone.", undone))]]
    if summary.has_verdicts or summary.rows < 2:
        return []
    if snapshot.range and not snapshot.notes:
        return [phrase(later("No cycle made a commit, so there are no keeps."))]
    return [phrase(later("No cycle is marked as a keep or a discard."))]


def _context(said: Figures) -> Iterator[Phrase]:
    summary = said.summary
    growth = summary.growth
    if growth.first is None or growth.latest is None:
        return
    is_only = summary.annotations.in_context.find(1) == growth.first.position
    subject = tr("The context") if is_only else tr("The latest conversation's context")
    first, latest = (strong(figures.short(step.input)) for step in (growth.first, growth.latest))
    steps, drops = said.rows(growth.steps), trn("{count} drop", "{count} drops", growth.drops)
    if growth.is_bounded:
        message = later("{context} stays bounded: it has had {drops}, and its recent peak is {peak}.")
        yield phrase(message, context=subject, drops=drops, peak=strong(figures.short(growth.peak)))
        return
    if first == latest and not growth.drops:
        yield phrase(later("{context} is {size} tokens."), context=subject, size=latest)
    else:
        steps = tr("{steps}, with {drops}", steps=steps, drops=drops) if growth.drops else steps
        message = later("{context} went from {first} to {latest} in {steps}.")
        yield phrase(message, context=subject, first=first, latest=latest, steps=steps)
    if window := summary.window:
        share, size = (
            figures.percent(growth.latest.input / window.tokens),
            phrases.window_size(window.tokens, window.is_guess),
        )
        yield phrase(later("That is {share} of the window ({size})."), share=strong(share), size=size)
    if summary.steps_left is not None and (forecast := phrases.forecast(summary)):
        yield phrase(later("At {rise}, it is {forecast}."), rise=phrases.per_step(summary) or "", forecast=forecast)


def standing(said: Figures, snapshot: Snapshot) -> Phrase:
    """How an agent's loop stands, unless it has simply finished."""
    if snapshot.is_broken:
        return phrase(later("It cannot be read: {why}"), why=quoted(snapshot.problem or "", "bad"))
    status = said.summary.status
    if status is None or status.state is AgentState.FINISHED:
        return []

    def timed(words: str, tone: Tone) -> Phrase:
        state, when = Span(words, tone), said.time(status.turn.last_line)
        return phrase(later("{state} at {time}"), state=state, time=when) if when else [state]

    if status.state is AgentState.LIMITED:
        state, until = timed(tr("It ran out of quota"), "bad"), said.time(agent_phrases.limited_until(snapshot))
        return phrase(later("{state}, until {time}.") if until else later("{state}."), state=state, time=strong(until))
    if status.state is AgentState.FAILED:
        state, reason = timed(tr("It stopped on an error"), "bad"), status.turn.reason
        return phrase(
            later("{state}: {reason}") if reason else later("{state}."), state=state, reason=quoted(reason or "")
        )
    if status.state is AgentState.WAITING:
        return [Span(tr("It is waiting for your approval."), "warning")]
    if snapshot.needs_person:
        return [Span(tr("It is waiting for you, or for a long command."), "warning")]
    if snapshot.is_idle:
        return phrase(later("{state}, with its work unfinished."), state=timed(tr("It went quiet"), "warning"))
    if status.state is AgentState.RETRYING:
        return [Span(tr("It is retrying a call that failed."), "warning")]
    return [Span(tr("It is still at work."))]
