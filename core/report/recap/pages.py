"""The recap of one loop or of several, as a page for the text report, the screen and Markdown alike."""

from collections.abc import Iterable, Iterator, Sequence

from ...analysis.recap.facts import Period, Recap, joint_period, recap_of
from ...analysis.summary import Summary
from ...analysis.totals import Totals
from ...live.snapshot import Snapshot, totals_of, unpriced_models_of
from ...text import agent_phrases, figures, phrases
from ...text.i18n import later, tr, trn
from ...text.standing import held_up_by, needs_a_look, symbol
from .advice import next_time
from .amounts import Figures, dollars, period_words, quoted, strong, tokens
from .layout import ESSENTIAL, Item, Page, Phrase, Section, Span, joined, phrase
from .lead import of_keeps, outcome, standing
from .sections import alert_words, happenings, notable_rows, spent_on

MOST_LOOPS = 50
_ALWAYS_SHOWN_LOOPS = 3


def recap_page(
    snapshot: Snapshot, notes: Iterable[str] | None = None, is_dated: bool = False, with_events: bool = True
) -> Page:
    """`notes` say what was counted, in place of the snapshot's own."""
    said = Figures(recap_of(snapshot.summary))
    title = [
        *([[quoted(snapshot.name, "heading")]] if snapshot.name else []),
        *_period(said.recap.period, snapshot.now, is_dated),
        [Span(said.rows(snapshot.rows))],
        *_cost(said.totals),
    ]
    events = happenings(said) if with_events else None
    sections = (notable_rows(said), spent_on(said, agent_phrases.quota(snapshot)), events, next_time(said))
    lead = [] if snapshot.is_broken and not snapshot.rows else outcome(said) + of_keeps(said, snapshot)
    return Page(
        title=title,
        lead=list(filter(None, (*lead, standing(said, snapshot)))),
        sections=[section for section in sections if section and section.items],
        notes=_notes([snapshot], said.totals, snapshot.notes if notes is None else notes),
    )


def loops_page(snapshots: Sequence[Snapshot], notes: Iterable[str] = (), is_dated: bool = False) -> Page:
    """The loops come in the order given. Those at the end go first where room is short."""
    if len(snapshots) == 1:
        return recap_page(snapshots[0], (*notes, *snapshots[0].notes), is_dated)
    recaps = [Recap(snapshot.summary) for snapshot in snapshots]
    totals = totals_of(snapshots)
    now = next((snapshot.now for snapshot in snapshots), None)

    def left_out(shown: int) -> Phrase:
        if not (rest := snapshots[shown:]):
            return []
        count = Span(trn("and {count} more loop", "and {count} more loops", len(rest)))
        return [span._replace(tone="dim") for span in joined([[count], *_cost(totals_of(rest), is_roomy=False)])]

    return Page(
        title=[
            [Span(phrases.loops(len(snapshots)), "heading")],
            *_period(joint_period([recap.period for recap in recaps]), now, is_dated),
            *_cost(totals),
        ],
        lead=list(_across(snapshots, totals)),
        sections=[_loop(Figures(recaps[index]), each, index) for index, each in enumerate(snapshots[:MOST_LOOPS])],
        notes=_notes(snapshots, totals, notes),
        left_out=left_out,
    )


def _period(period: Period | None, now: float | None, is_dated: bool) -> list[Phrase]:
    return [[Span(period_words(period, now, is_dated))]] if period else []


def _cost(totals: Totals, is_roomy: bool = True) -> list[Phrase]:
    """Dollars if they are known, else tokens; with room, both if some tokens have no price."""
    usd = phrases.total_dollars(totals, is_roomy)
    counted = tokens(totals.tokens, totals.is_floor) if totals.tokens is not None else None
    parts = [usd, counted] if not totals.usd or (is_roomy and totals.unpriced_models) else [usd]
    return [[strong(part)] for part in parts if part]


def _is_only_idle(snapshot: Snapshot) -> bool:
    """A trace that has gone quiet may simply have ended. Only an agent's log can tell."""
    return snapshot.has_stalled and not (snapshot.agent_state or snapshot.is_broken or snapshot.worst())


def _across(snapshots: Sequence[Snapshot], totals: Totals) -> Iterator[Phrase]:
    idle = sum(map(_is_only_idle, snapshots))
    if troubled := sum(map(needs_a_look, snapshots)) - idle:
        yield [Span(trn("{count} loop needs a look.", "{count} loops need a look.", troubled), "warning")]
    elif snapshots:
        yield phrase(later("No loop has an active alert."))
    if idle:
        yield [Span(trn("{count} has gone quiet.", "{count} have gone quiet.", idle))]
    if totals.keeps:
        yield phrase(later("{keeps} in all."), keeps=strong(phrases.keeps(totals.keeps, figures.grouped(totals.keeps))))
    priced = [(usd, each.name) for each in snapshots if (usd := each.summary.totals.usd)]
    if len(priced) > 1:
        usd, name = max(priced)
        yield phrase(later("The costliest was {name}, at {spend}."), name=quoted(name), spend=strong(dollars(usd)))


def _loop(said: Figures, snapshot: Snapshot, index: int) -> Section:
    """Every loop's figures and trouble are shown before any loop's sentences."""
    rank = ESSENTIAL if index < _ALWAYS_SHOWN_LOOPS else index
    idle = [Span(agent_phrases.idle(snapshot), "warning")] if _is_only_idle(snapshot) else []
    items = [Item([*_figures(said), idle], rank=rank)] if snapshot.rows or not snapshot.is_broken else []
    if trouble := _trouble(said, snapshot):
        items.append(Item([trouble], rank=rank, most_lines=2))
    # The first sentence on keeps has no more than the figures, and one on the context has more than enough.
    sentences = outcome(said)[1:3] if said.summary.has_verdicts else outcome(said)[:1]
    if snapshot.rows > 1 and sentences:
        items.append(Item([joined(sentences, " ")], rank=MOST_LOOPS + index))
    worst = snapshot.worst()
    is_bad = snapshot.is_broken or held_up_by(snapshot) or (worst and worst.is_critical)
    tone = "bad" if is_bad else "warning" if worst else "heading"
    return Section(quoted(f"{symbol(snapshot)} {snapshot.name}", tone), items)


def _figures(said: Figures) -> list[Phrase]:
    summary, totals = said.summary, said.totals
    parts = [[Span(said.rows(totals.rows))], *_cost(totals, is_roomy=False)]
    if summary.rows_are_steps and (used := phrases.window_use(summary)):
        parts.append([Span(tr("context {used}", used=used))])
    if summary.has_verdicts:
        parts.append([Span(phrases.keeps(totals.keeps))])
    if score := phrases.score(summary, named=False):
        parts.append([Span(score, "good")])
    elif totals.keeps > 1 and (price := phrases.dollars_per_keep(summary)):
        parts.append([Span(price)])
    return parts


def _trouble(said: Figures, snapshot: Snapshot) -> Phrase:
    worst, state = snapshot.worst(), standing(said, snapshot)
    if state and (not worst or snapshot.is_broken or snapshot.needs_person or snapshot.has_stalled):
        return state
    if worst:
        return alert_words(said, worst)
    past = next(iter(said.summary.reported_alerts(snapshot.now)), None)
    return phrase(later("earlier: {alert}"), alert=alert_words(said, past)) if past else []


def _notes(snapshots: Sequence[Snapshot], totals: Totals, scope: Iterable[str]) -> list[Phrase]:
    notes = price_notes(each.summary for each in snapshots)
    if models := unpriced_models_of(snapshots):
        named = quoted(", ".join(models[:3]) + (", …" if len(models) > 3 else ""))
        notes.append(phrase(later("No price is known for {models}."), models=named))
    if totals.tokens is not None and totals.is_floor:
        notes.append(phrase(later("Some counts are missing, so the totals are a minimum (≥).")))
    elif totals.usd_is_floor and not models:
        notes.append(phrase(later("Some rows have no price, so the dollars are a minimum (≥).")))
    if unread := sum(each.unread for each in snapshots):
        notes.append([Span(trn("{count} line could not be read.", "{count} lines could not be read.", unread))])
    notes += [phrase(later("{state}."), state=note[:1].upper() + note[1:].rstrip(".")) for note in scope]
    return notes


def price_notes(summaries: Iterable[Summary]) -> list[Phrase]:
    return [[Span(note)] for note in dict.fromkeys(map(_prices, summaries)) if note]


def _prices(summary: Summary) -> str | None:
    """An agent's client works out the dollars that it reports from list prices too."""
    steps = summary.of_steps
    if not summary.totals.usd or not (summary.totals.usd_is_estimate or steps.trace.sessions):
        return None
    if steps.settings.own_prices:
        is_own = [steps.annotations.prices.is_own(name) for name, each in steps.breakdown.models.items() if each.usd]
        if all(is_own):
            return tr("Dollars are at your own prices.")
        if any(is_own):
            return tr("Dollars are at your own prices where you set them, and else at API list prices.")
    return tr("Dollars are at API list prices, which a subscriber does not pay.")
