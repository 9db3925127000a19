"""The recap of one loop or of several, as a page for the text report, the screen and Markdown alike."""

from collections.abc import Iterable, Iterator, Sequence

from ..analysis.recap import Period, Recap, joint_period, recap_of
from ..analysis.summary import Summary
from ..analysis.totals import Totals, total_of
from ..live.snapshot import Snapshot
from ..wording import figures, phrases
from ..wording.i18n import later, tr, trn
from .recap_advice import next_time
from .recap_figures import Figures, dollars, period_words, quoted, strong, tokens
from .recap_layout import ESSENTIAL, USUAL, Item, Page, Phrase, Section, Span, joined, phrase
from .recap_lead import outcome, standing
from .recap_sections import alert_words, happenings, notable_rows, spent_on

MOST_LOOPS = 50
_ALWAYS_SHOWN_LOOPS = 3


def recap_page(snapshot: Snapshot, notes: Iterable[str] | None = None, is_dated: bool = False) -> Page:
    """`notes` say what was counted, in place of the snapshot's own."""
    said = Figures(recap_of(snapshot.summary))
    title = [
        [Span(snapshot.name, "heading", is_quoted=True)],
        *_period(said.recap.period, snapshot.now, is_dated),
        [Span(said.rows(snapshot.rows))],
        *_cost(said.totals),
    ]
    sections = (notable_rows(said), spent_on(said), happenings(said), next_time(said))
    lead = standing(said, snapshot)
    return Page(
        title=title if snapshot.name else title[1:],
        lead=lead if snapshot.is_broken and not snapshot.rows else outcome(said) + lead,
        sections=[section for section in sections if section and section.items],
        notes=_notes([snapshot], said.totals, snapshot.notes if notes is None else notes),
    )


def loops_page(snapshots: Sequence[Snapshot], notes: Iterable[str] = (), is_dated: bool = False) -> Page:
    """The loops come in the order given. Those at the end go first where room is short."""
    recaps = [Recap(snapshot.summary) for snapshot in snapshots]
    totals = _total(snapshots)
    now = next((snapshot.now for snapshot in snapshots), None)

    def left_out(shown: int) -> Phrase:
        if not (rest := snapshots[shown:]):
            return []
        count = Span(trn("and {count} more loop", "and {count} more loops", len(rest)))
        return [span._replace(tone="dim") for span in joined([[count], *_cost(_total(rest))[:1]])]

    return Page(
        title=[
            [Span(trn("{count} loop", "{count} loops", len(snapshots)), "heading")],
            *_period(joint_period([recap.period for recap in recaps]), now, is_dated),
            *_cost(totals),
        ],
        lead=list(_across(snapshots, totals)),
        sections=[_loop(Figures(recaps[index]), each, index) for index, each in enumerate(snapshots[:MOST_LOOPS])],
        notes=_notes(snapshots, totals, notes),
        left_out=left_out,
    )


def _total(snapshots: Sequence[Snapshot]) -> Totals:
    return total_of((each.summary for each in snapshots), has_lost_one=any(each.is_broken for each in snapshots))


def _period(period: Period | None, now: float | None, is_dated: bool) -> list[Phrase]:
    return [[Span(period_words(period, now, is_dated))]] if period else []


def _cost(totals: Totals) -> list[Phrase]:
    """Dollars if they are known, and tokens too if the dollars leave some out."""
    usd = phrases.total_dollars(totals, roomy=True)
    counted = tokens(totals.tokens, totals.is_floor) if totals.tokens is not None else None
    parts = [usd, counted] if not totals.usd or totals.usd_is_floor else [usd]
    return [[strong(part)] for part in parts if part]


def _needs_a_look(snapshot: Snapshot) -> bool:
    return snapshot.is_broken or snapshot.needs_person or snapshot.has_stalled or snapshot.worst() is not None


def _across(snapshots: Sequence[Snapshot], totals: Totals) -> Iterator[Phrase]:
    if troubled := sum(map(_needs_a_look, snapshots)):
        yield [Span(trn("{count} loop needs a look.", "{count} loops need a look.", troubled), "warning")]
    elif snapshots:
        yield phrase(later("No loop has an active alert."))
    if totals.keeps:
        yield phrase(later("{keeps} in all."), keeps=strong(phrases.keeps(totals.keeps, figures.grouped(totals.keeps))))
    priced = [(usd, each.name) for each in snapshots if (usd := each.summary.totals.usd)]
    if len(priced) > 1:
        usd, name = max(priced)
        yield phrase(later("The costliest was {name}, at {spend}."), name=quoted(name), spend=strong(dollars(usd)))


def _loop(said: Figures, snapshot: Snapshot, index: int) -> Section:
    """Every loop's figures come before any loop's sentences, and those of a loop in trouble first."""
    worst, state = snapshot.worst(), standing(said, snapshot)
    trouble = [alert_words(said, worst)] if worst else []
    if state and (not worst or snapshot.is_broken or snapshot.needs_person):
        trouble = state
    figures_rank = ESSENTIAL if index < _ALWAYS_SHOWN_LOOPS else index
    items = [Item([each], rank=figures_rank, most_lines=2) for each in trouble]
    if snapshot.rows or not items:
        keeps = [[Span(phrases.keeps(said.totals.keeps))]] if said.summary.has_verdicts else []
        score = phrases.score(said.summary, named=False)
        parts = [
            [Span(said.rows(snapshot.rows))],
            *_cost(said.totals)[:1],
            *keeps,
            [Span(score, "good")] if score else [],
        ]
        items.insert(0, Item(parts, rank=figures_rank))
    if snapshot.rows:
        sentences = enumerate(outcome(said)[:2])
        items += [Item([each], rank=MOST_LOOPS + USUAL - order) for order, each in sentences]
    mark = "✖" if snapshot.is_broken else phrases.symbol(worst)
    tone = "bad" if mark == "✖" else "warning" if _needs_a_look(snapshot) else "heading"
    return Section(Span(f"{mark} {snapshot.name}", tone, is_quoted=True), items)


def _notes(snapshots: Sequence[Snapshot], totals: Totals, scope: Iterable[str]) -> list[Phrase]:
    notes = price_notes(each.summary for each in snapshots)
    if models := sorted({model for each in snapshots for model in each.summary.unpriced_models}):
        named = quoted(", ".join(models[:3]) + (", …" if len(models) > 3 else ""))
        notes.append(phrase(later("No price is known for {models}."), models=named))
    if totals.tokens is not None and totals.is_floor:
        notes.append(phrase(later("Some counts are missing, so a figure with ≥ may be higher.")))
    if unread := sum(each.unread for each in snapshots):
        notes.append([Span(trn("{count} line could not be read.", "{count} lines could not be read.", unread))])
    notes += [[Span(note[:1].upper() + note[1:].rstrip(".") + ".")] for note in scope]
    return [joined(notes, " ")] if notes else []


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
