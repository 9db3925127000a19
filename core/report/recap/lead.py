"""The sentences that a recap opens with: whether the loop was stuck, what it bought, and when that stopped."""

from collections.abc import Iterator

from ...assemble.cuts import in_unit
from ...findings.growth import growth
from ...findings.recap.facts import Payoff
from ...findings.scores import Score, luck
from ...findings.totals import has_verdicts, totals
from ...findings.windows import steps_left, window
from ...live.snapshot import snapshot_of
from ...model.alerts import Alert
from ...model.records import spent_on
from ...text import figures, words
from ...text.i18n import later, tr, trn
from ...text.spans import Line, Span, phrase
from .. import phrases
from .sections import what_was_repeated
from .story import Story, keeps, quoted, strong

_LONG_WAIT = 10  # cycles
_FEWEST_SINCE_A_KEEP = 2  # cycles; a single one is no news


def opening(story: Story) -> list[Line]:
    """Trouble comes first, since it is what a person would want to hear first."""
    if not story.totals.rows:
        return [] if story.snapshot.is_broken else [phrase(later("Nothing has been counted yet."))]
    return [*_circles(story), *_outcome(story), *_of_commits(story), *_lack_of_keeps(story)]


def _outcome(story: Story) -> list[Line]:
    score = story.recap.score
    if story.loop.unit == "step":
        return [*_keeps_behind_steps(story), *_context(story), *_failures(story)]
    if not has_verdicts(story.loop):
        return [*_failures(story), *_average_cost(story)]
    if score and score.first is not None:
        return list(_score(story, score))
    return list(_keeps(story))


def in_brief(story: Story) -> list[Line]:
    """For one loop of several: only what its figures leave unsaid."""
    if story.loop.unit == "step" or story.totals.rows < 2:
        return []
    if not has_verdicts(story.loop):
        return list(_failures(story))
    if story.recap.could_be_luck:
        return [_scatter(story)]
    if payoff := story.recap.payoff:
        return list(_payoff(story, payoff))
    return list(_since_keep(story))


# Going in circles


def _circles(story: Story) -> Iterator[Line]:
    """The other times are among the events."""
    if story.recap.circles:
        yield stuck_sentence(story, story.recap.circles[0])


def stuck_sentence(story: Story, alert: Alert) -> Line:
    what = what_was_repeated(story, alert, role="bad" if alert.is_critical else "warn")
    start, end = story.place(alert.time, alert.first), story.place(alert.last_time, alert.last)
    if alert.active:
        return phrase(later("Stuck since {start}: {what}."), start=start, what=what)
    if start == end:
        return phrase(later("It was stuck at {start}: {what}."), start=start, what=what)
    return phrase(later("It was stuck from {start} to {end}: {what}."), start=start, end=end, what=what)


# With scores


def _score(story: Story, score: Score) -> Iterator[Line]:
    name = quoted(score.name) if score.name else Span(tr("Score"))
    first, best = strong(story.score(score.first or 0)), story.score(score.best or 0)
    if story.recap.could_be_luck:
        yield _scatter(story)
        yield phrase(later("{name} {first} → {best}."), name=name, first=first, best=strong(best))
        yield next(_keeps(story))
    elif payoff := story.recap.payoff:
        bought, good = _keeps_at_a_price(story, score), Span(best, "good")
        yield phrase(later("{name} {first} → {best} in {keeps}."), name=name, first=first, best=good, keeps=bought)
        yield from _payoff(story, payoff)
    else:
        yield phrase(later("{name} has not beaten its baseline, {first}."), name=name, first=first)
        yield from _keeps(story)
    if score.start:
        row = story.row(score.start)
        yield phrase(later("The score counts from {row}, where the metric or the segment changed."), row=row)


def _scatter(story: Story) -> Line:
    chance = luck(story.loop)
    scatter = figures.score(float(f"{chance.scatter:.2g}")) if chance else figures.UNKNOWN
    return [Span(tr("The gain cannot be told from the scatter of the scores (±{scatter}).", scatter=scatter), "warn")]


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
        yield phrase(later("It was still improving in the latest cycle."))
        return
    share = tr("All")
    if payoff.gain_after and story.recap.score and story.recap.score.gain:
        share = figures.part(1 - payoff.gain_after / story.recap.score.gain)
    row = strong(story.row(payoff.position))
    until, after = story.spend(payoff.until), story.spend(payoff.after)
    if until:
        yield phrase(
            later("{share} of the gain came by {row}, for {spend}."), share=share, row=row, spend=strong(until)
        )
    else:
        yield phrase(later("{share} of the gain came by {row}."), share=share, row=row)
    if until and after:
        rest = phrase(later("The other {spend}"), spend=strong(after))
    elif later_rows == 1:
        rest = phrase(later("The cycle after it"))
    else:
        rest = phrase(later("The {rows} after it"), rows=strong(story.rows(later_rows)))
    yield _what_the_rest_did(story, payoff, rest)


def _what_the_rest_did(story: Story, payoff: Payoff, rest: Line) -> Line:
    if payoff.gain_after:
        amount = strong(story.amount_of_score(payoff.gain_after))
        if story.is_lower_better:
            return phrase(later("{rest} lowered the score by {amount}."), rest=rest, amount=amount)
        return phrase(later("{rest} raised the score by {amount}."), rest=rest, amount=amount)
    # A keep is worth something, even one that has no score or no better one.
    if payoff.keeps_after:
        return phrase(later("{rest} brought {keeps}, but no better score."), rest=rest, keeps=keeps(payoff.keeps_after))
    if story.totals.running:
        return phrase(later("{rest} brought no keep so far."), rest=rest)
    return phrase(later("{rest} brought no keep."), rest=rest)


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
    if not story.totals.keeps or story.totals.rows_since_keep < _FEWEST_SINCE_A_KEEP:
        return
    last_keep = story.recap.keeps[-1]
    row, rows = strong(story.row(last_keep)), story.rows(story.totals.rows - 1 - last_keep)
    if spend := story.spend(story.totals.since_keep):
        yield phrase(later("The last keep was {row}."), row=row)
        yield phrase(later("The {rows} since then cost {spend}."), rows=rows, spend=strong(spend))
    else:
        yield phrase(later("The last keep was {row}, {rows} ago."), row=row, rows=rows)


def _keeps_behind_steps(story: Story) -> Iterator[Line]:
    snapshot, of_cycles = story.snapshot, in_unit(story.loop, "cycle")
    if story.loop.has_both and totals(of_cycles).keeps and story.settings.cycle is None:
        yield next(_keeps(Story(snapshot_of(snapshot.name, of_cycles, snapshot.settings, snapshot.now))))


def _of_commits(story: Story) -> Iterator[Line]:
    if story.loop.unit == "step":
        return
    kept, paths, undone, notes = story.recap.committed
    files = strong(phrases.files(len(paths)))
    if kept > story.totals.keeps:
        yield phrase(later("{count} commits changed {files}."), count=kept, files=files)
    elif kept > 1:
        yield phrase(later("The keeps changed {files}."), files=files)
    if undone:
        yield [Span(trn("The work of {count} cycle was undone.", "The work of {count} cycles was undone.", undone))]
    if notes:
        sentence = trn(
            "{count} cycle changed only notes (see --notes).", "{count} cycles changed only notes (see --notes).", notes
        )
        yield [Span(sentence)]


def _lack_of_keeps(story: Story) -> Iterator[Line]:
    """Unless the notes say why there are none."""
    if story.loop.unit == "step" or has_verdicts(story.loop) or story.totals.rows < 2:
        return
    if not story.snapshot.range:
        yield phrase(later("No cycle is marked as a keep or a discard."))
    elif not story.loop.notes and not story.loop.cautions:
        yield phrase(later("No cycle made a commit, so there are no keeps."))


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
    rise, forecast, left = phrases.per_step(loop), phrases.forecast(loop, settings), steps_left(loop, settings)
    if rise and forecast and left is not None and left <= phrases.FAR_OFF:
        yield phrase(later("At {rise}, it is {forecast}."), rise=rise, forecast=forecast)
