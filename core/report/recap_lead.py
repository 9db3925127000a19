"""The sentences that a recap opens with: what the loop bought, when that stopped, and how it stands."""

from collections.abc import Iterator

from ..analysis.scores import PAYOFF, Score
from ..analysis.states import AgentState
from ..live.snapshot import Snapshot
from ..model.fields import RUNNING
from ..wording import agent_phrases, figures, phrases
from ..wording.i18n import later, tr, trn
from .recap_figures import Figures, quoted, strong
from .recap_layout import Phrase, Span, phrase


def outcome(said: Figures) -> list[Phrase]:
    summary = said.summary
    if not summary.rows:
        return [phrase(later("Nothing has been counted yet."))]
    if summary.rows_are_steps:
        return [*_context(said), *_without_verdicts(said)][:2]
    if not summary.has_verdicts:
        return list(_without_verdicts(said))
    if summary.score and summary.score.best is not None:
        return list(_score(said, summary.score))
    return list(_keeps(said))


def _score(said: Figures, score: Score) -> Iterator[Phrase]:
    recap, name = said.recap, quoted(score.name) if score.name else Span(tr("Score"))
    first, keeps = strong(said.score(score.first or 0)), _keeps_at_a_price(said)
    if recap.payoff:
        best = Span(said.score(score.best or 0), "good")
        yield phrase(later("{name} {first} → {best} in {keeps}."), name=name, first=first, best=best, keeps=keeps)
        yield _payoff(said)
    else:
        yield phrase(later("{name} did not improve on {first} in {keeps}."), name=name, first=first, keeps=keeps)
        yield from _since_keep(said)
    if score.start:
        row = said.row(score.start)
        yield phrase(later("That counts from {row}, where the metric or the segment changed."), row=row)


def _keeps_at_a_price(said: Figures) -> Phrase:
    """Those of the latest metric and segment."""
    earlier = said.recap.before_score
    count = said.totals.keeps - earlier.keeps
    keeps = strong(phrases.keeps(count, figures.grouped(count)))
    if price := said.spend(said.totals - earlier, shared_by=max(1, count)):
        return phrase(later("{keeps}, at {price} a keep"), keeps=keeps, price=strong(price))
    return [keeps]


def _payoff(said: Figures) -> Phrase:
    payoff = said.recap.payoff
    assert payoff is not None
    share = figures.percent(PAYOFF) if payoff.gain_after else tr("All")
    row, until, after = strong(said.row(payoff.position)), said.spend(payoff.until), said.spend(payoff.after)
    later_rows = said.summary.rows - 1 - payoff.position
    if not later_rows:
        return phrase(later("It was still gaining at its last cycle, {row}."), row=row)
    if until:
        came = phrase(later("{share} of that came by {row}, for {spend}."), share=share, row=row, spend=strong(until))
    else:
        came = phrase(later("{share} of that came by {row}."), share=share, row=row)
    bought = strong(said.gain(payoff.gain_after) if payoff.gain_after else tr("nothing"))
    if until and after:
        rest = phrase(later("The other {spend} bought {gain}."), spend=strong(after), gain=bought)
    else:
        rest = phrase(later("The other {rows} bought {gain}."), rows=strong(said.rows(later_rows)), gain=bought)
    return [*came, Span(" "), *rest]


def _keeps(said: Figures) -> Iterator[Phrase]:
    totals, score = said.totals, said.summary.score
    if not totals.keeps:
        yield phrase(later("{no_keep} in {rows}."), no_keep=Span(tr("No keep"), "warning"), rows=said.rows(totals.rows))
        if score and score.first is not None:
            yield phrase(later("The score to beat is still {score}."), score=strong(said.score(score.first)))
        return
    keeps, rows = Span(phrases.keeps(totals.keeps, figures.grouped(totals.keeps)), "good"), said.rows(totals.rows)
    if price := said.spend(totals, shared_by=totals.keeps):
        yield phrase(later("{keeps} in {rows}, at {price} a keep."), keeps=keeps, rows=rows, price=strong(price))
    else:
        yield phrase(later("{keeps} in {rows}."), keeps=keeps, rows=rows)
    yield from _since_keep(said)


def _since_keep(said: Figures) -> Iterator[Phrase]:
    totals = said.totals
    if not totals.dry_rows:
        return
    row = strong(said.row(said.recap.latest_keeps[0]))
    rows = said.rows(said.summary.rows - 1 - said.recap.latest_keeps[0])
    if spend := said.spend(totals.since_keep):
        message = later("The last keep was {row}. The {rows} since cost {spend}.")
        yield phrase(message, row=row, rows=rows, spend=strong(spend))
    else:
        yield phrase(later("The last keep was {row}, {rows} ago."), row=row, rows=rows)


def _without_verdicts(said: Figures) -> Iterator[Phrase]:
    totals = said.totals
    counted = totals.rows - totals.rows_without_tokens if totals.tokens is not None else totals.rows
    if totals.errors:
        failed = Span(figures.grouped(totals.errors), "bad")
        yield phrase(later("{count} of {rows} failed."), count=failed, rows=said.rows(totals.rows))
    if counted > 1 and (each := said.spend(totals, shared_by=counted)):
        is_step = said.summary.rows_are_steps
        message = later("A step cost {spend} on average.") if is_step else later("A cycle cost {spend} on average.")
        yield phrase(message, spend=strong(each))
    if not said.summary.rows_are_steps and said.trace.kind:
        yield phrase(later("Nothing tells which cycles were keeps."))


def _context(said: Figures) -> Iterator[Phrase]:
    summary = said.summary
    growth = summary.growth
    if growth.first is None or growth.latest is None:
        return
    subject = tr("The latest conversation's context") if growth.steps < summary.rows else tr("The context")
    first, latest = (strong(figures.short(step.input)) for step in (growth.first, growth.latest))
    if growth.is_bounded:
        drops = trn("{count} drop", "{count} drops", growth.drops)
        message = later("{context} is held in bounds by {drops}: its recent peak is {peak}.")
        sentence = phrase(message, context=subject, drops=drops, peak=strong(figures.short(growth.peak)))
    elif first == latest:
        sentence = phrase(later("{context} is {size}."), context=subject, size=latest)
    else:
        message = later("{context} went from {first} to {latest} in {steps}.")
        sentence = phrase(message, context=subject, first=first, latest=latest, steps=said.rows(growth.steps))
    yield sentence
    rise = None if growth.is_bounded or not growth.rise else phrases.per_step(summary)
    if outlook := list(filter(None, (phrases.window_use(summary), rise, phrases.forecast(summary)))):
        yield phrase(later("Window: {figures}."), figures=", ".join(outlook))


def standing(said: Figures, snapshot: Snapshot) -> list[Phrase]:
    """Whether it needs a person, which an alert among the events may not say."""
    if snapshot.is_broken:
        return [phrase(later("It cannot be read: {why}"), why=Span(snapshot.problem or "", "bad", is_quoted=True))]
    summary, status = said.summary, said.summary.status
    if status is None or status.state is AgentState.FINISHED:
        return []
    when = said.time(status.turn.last_line)
    if status.state is AgentState.LIMITED:
        state, until = Span(tr("It ran out of quota"), "bad"), agent_phrases.limited_until(snapshot)
        ending = f" ({agent_phrases.resets(until, snapshot.now)})." if until else "."
    elif status.state is AgentState.FAILED:
        state, ending = Span(tr("It stopped on an error"), "bad"), ": " if status.turn.reason else "."
    elif snapshot.needs_person and status.state is AgentState.WAITING:
        state, ending, when = Span(tr("It is waiting for your approval"), "warning"), ".", ""
    elif snapshot.is_idle:
        state, ending = Span(tr("It went quiet in mid-work"), "warning"), "."
    else:
        is_open = not summary.rows_are_steps and summary.rows and said.trace.status[summary.rows - 1] == RUNNING
        row = phrases.row(said.trace, summary.rows - 1) if is_open else None
        return [[Span(tr("It is still at work, on {row}.", row=row) if row else tr("It is still at work."))]]
    reason = [quoted(status.turn.reason or "")] if ending == ": " else []
    return [[*(phrase(later("{state} at {time}"), state=state, time=when) if when else [state]), Span(ending), *reason]]
