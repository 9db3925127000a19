"""The recap of one loop, of its nights or of several loops, as a page for the terminal, the screen and Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from ...assemble.prices import Prices
from ...findings.breakdown import breakdown
from ...findings.history import History
from ...findings.recap.facts import Period, joint_period
from ...findings.totals import Totals, has_verdicts, totals, unpriced_models
from ...live.snapshot import Snapshot, totals_of, unpriced_models_of
from ...model.loop import Loop
from ...model.settings import Settings
from ...model.usage import Usage
from ...text import words
from ...text.i18n import later, tr, trn
from ...text.spans import Line, Span, join, phrase
from .. import agent_phrases, phrases
from ..agent_phrases import held_up_by, needs_a_look, symbol
from ..model import Overview, Report, calls_left_out, own_notes
from .advice import next_time
from .cycle import cycle_sentences
from .layout import ESSENTIAL, Item, RecapPage, Section, heading, muted
from .lead import in_brief, opening, stuck_sentence
from .nights import change_sentences, list_of_nights
from .present import standing
from .sections import alert_words, happenings, notable_rows
from .spending import spent_on
from .story import Story, dollars, keeps, period_words, quoted, strong

MOST_LOOPS = 50
_ALWAYS_SHOWN_LOOPS = 3
_MOST_NAMED_MODELS = 3


def report_page(subject: Report | Overview, is_dated: bool = False) -> RecapPage:
    if isinstance(subject, Overview):
        return loops_page(subject.snapshots, subject.notes, is_dated)
    if subject.history:
        return nights_page(subject.snapshot, subject.history, subject.notes, is_dated)
    page = recap_page(subject.snapshot, subject.scope_notes(with_range=False), is_dated)
    if found := subject.cycle_among_others():
        return page._replace(lead=[*cycle_sentences(*found), *page.lead])
    return page


# One loop


def recap_page(
    snapshot: Snapshot, notes: Iterable[str] | None = None, is_dated: bool = False, with_events: bool = True
) -> RecapPage:
    """`notes` say what was counted, in place of the snapshot's own. Without events, it is for a pane."""
    story = Story(snapshot, marks_estimates=not with_events)
    if notes is None:
        notes = own_notes(snapshot)
    sections = (notable_rows(story), spent_on(story), happenings(story) if with_events else None, next_time(story))
    return RecapPage(
        title=[
            *_name(snapshot),
            *_period(story.recap.period, snapshot.now, is_dated),
            [Span(story.rows(snapshot.rows))],
            *_cost(story.totals.usage, unpriced_models(story.loop)),
        ],
        lead=list(filter(None, (*opening(story), standing(story)))),
        sections=[section for section in sections if section and section.items],
        notes=_notes([snapshot.loop], snapshot.settings, story.totals, [*notes, phrases.mine(snapshot.loop)]),
    )


def _name(snapshot: Snapshot) -> list[Line]:
    return [[quoted(snapshot.name, "title")]] if snapshot.name else []


def _period(period: Period | None, now: float, is_dated: bool) -> list[Line]:
    return [[Span(period_words(period, now, is_dated))]] if period else []


def _cost(usage: Usage, unpriced: Sequence[str] = (), is_roomy: bool = True) -> list[Line]:
    """Dollars if they are known, and tokens too where those leave out a model or tell nothing."""
    parts = [phrases.total_dollars(usage, is_roomy)]
    if usage.tokens is not None and (unpriced or not usage.usd):
        parts.append(phrases.token_count(usage.tokens, usage.is_floor))
    return [[strong(part)] for part in parts if part]


# Night against night


def nights_page(snapshot: Snapshot, history: History, notes: Iterable[str] = (), is_dated: bool = False) -> RecapPage:
    """The snapshot is of the latest night."""
    nights, total = history.nights, totals(history.loop)
    period = Period(nights[0].started, nights[-1].ended) if nights else None
    lead = change_sentences(history)
    if snapshot.worst:
        alert = alert_words(Story(snapshot), snapshot.worst)
        lead.append(phrase(later("In the latest night: {alert}."), alert=alert))
    return RecapPage(
        title=[
            *_name(snapshot),
            *_period(period, snapshot.now, is_dated),
            [Span(trn("{count} night", "{count} nights", len(nights)))],
            *_cost(total.usage, unpriced_models(history.loop)),
        ],
        lead=lead,
        sections=[list_of_nights(history, is_dated)] if nights else [],
        notes=_notes([history.loop], snapshot.settings, total, list(notes)),
    )


# Several loops


def loops_page(snapshots: Sequence[Snapshot], notes: Iterable[str] = (), is_dated: bool = False) -> RecapPage:
    """The loops come in the order given. Those at the end go first where room is short."""
    if len(snapshots) == 1:
        return recap_page(snapshots[0], (*notes, *own_notes(snapshots[0])), is_dated)
    if not snapshots:
        return RecapPage(title=[[heading(words.loops(0))]], lead=[], sections=[])
    stories, total = list(map(Story, snapshots)), totals_of(snapshots)

    def left_out(shown: int) -> Line:
        rest = snapshots[shown:]
        if not rest:
            return []
        count = Span(trn("and {count} more loop", "and {count} more loops", len(rest)))
        return muted(join([[count], *_cost(totals_of(rest).usage, is_roomy=False)]))

    return RecapPage(
        title=[
            [heading(words.loops(len(snapshots)))],
            *_period(joint_period([story.recap.period for story in stories]), snapshots[0].now, is_dated),
            *_cost(total.usage, unpriced_models_of(snapshots)),
        ],
        lead=list(_across(snapshots, total)),
        sections=[_one_of_several(story, index) for index, story in enumerate(stories[:MOST_LOOPS])],
        notes=_notes([each.loop for each in snapshots], snapshots[0].settings, total, list(notes)),
        left_out=left_out,
    )


def _is_only_idle(snapshot: Snapshot) -> bool:
    """A trace that has gone quiet may simply have ended. Only an agent's log can tell."""
    return snapshot.has_stalled and not (snapshot.agent_state or snapshot.is_broken or snapshot.worst)


def _across(snapshots: Sequence[Snapshot], total: Totals) -> Iterator[Line]:
    idle = sum(map(_is_only_idle, snapshots))
    troubled = sum(map(needs_a_look, snapshots)) - idle
    if troubled:
        yield [Span(trn("{count} loop needs a look.", "{count} loops need a look.", troubled), "warn")]
    else:
        yield phrase(later("No loop has an active alert."))
    if idle:
        yield [Span(trn("{count} has gone quiet.", "{count} have gone quiet.", idle))]
    if total.keeps:
        yield phrase(later("{keeps} in all."), keeps=strong(keeps(total.keeps)))
    priced = [(each.totals.usd, each.name) for each in snapshots if each.totals.usd]
    if len(priced) > 1:
        usd, name = max(priced)
        yield phrase(later("The costliest was {name}, at {spend}."), name=quoted(name), spend=strong(dollars(usd)))


def _one_of_several(story: Story, index: int) -> Section:
    """Every loop's figures and trouble are shown before any loop's sentences."""
    snapshot = story.snapshot
    rank = ESSENTIAL if index < _ALWAYS_SHOWN_LOOPS else index
    items: list[Item] = []
    if snapshot.rows or not snapshot.is_broken:
        items.append(Item(list(_main_figures(story)), rank=rank))
    if story.recap.circles:
        items.append(Item([stuck_sentence(story, story.recap.circles[0])], rank=rank, most_lines=2))
    if trouble := _trouble(story):
        items.append(Item([trouble], rank=rank, most_lines=2))
    if sentences := in_brief(story):
        items.append(Item([join(sentences, " ")], rank=MOST_LOOPS + index))
    return Section(quoted(f"{symbol(snapshot)} {snapshot.name}", _role_of(snapshot)), items)


def _role_of(snapshot: Snapshot) -> str:
    worst = snapshot.worst
    if snapshot.is_broken or held_up_by(snapshot) or (worst and worst.is_critical):
        return "bad"
    return "warn" if worst else "title"


def _main_figures(story: Story) -> Iterator[Line]:
    loop, total = story.loop, story.totals
    yield [Span(story.rows(total.rows))]
    yield from _cost(total.usage, is_roomy=False)
    if loop.unit == "step" and (use := phrases.window_use(loop, story.settings)):
        yield [Span(tr("context {use}", use=use))]
    if has_verdicts(loop):
        yield [Span(words.keeps(total.keeps))]
    if score := phrases.score(loop, named=False):
        yield [Span(score, "good")]
    elif total.keeps > 1 and (price := phrases.dollars_per_keep(loop)):
        yield [Span(price)]
    if _is_only_idle(story.snapshot):
        yield [Span(agent_phrases.idle(story.snapshot), "warn")]


def _trouble(story: Story) -> Line:
    """Other than going in circles, which has a sentence of its own."""
    snapshot, state = story.snapshot, standing(story)
    worst = next((alert for alert in snapshot.active_alerts if alert.kind != "stuck"), None)
    state_says_more = snapshot.is_broken or snapshot.needs_person or snapshot.has_stalled
    if state and (state_says_more or not worst):
        return state
    if worst:
        return alert_words(story, worst)
    if past := next((alert for alert in snapshot.alerts.reported() if alert.kind != "stuck"), None):
        return phrase(later("earlier: {alert}"), alert=alert_words(story, past))
    return []


# The small print


def _notes(loops: Sequence[Loop], settings: Settings, total: Totals, scope: Sequence[str | None]) -> list[Line]:
    notes = price_notes(loops, settings)
    models = sorted({model for loop in loops for model in unpriced_models(loop)})
    if models:
        named = models if len(models) <= _MOST_NAMED_MODELS else [*models[:_MOST_NAMED_MODELS], "…"]
        notes.append(phrase(later("No price is known for {models}."), models=quoted(", ".join(named))))
    if total.tokens is not None and total.usage.is_floor:
        if calls_left_out() not in scope:
            notes.append(phrase(later("Some counts are missing, so the totals are a minimum (≥).")))
    elif total.usage.usd_is_floor and not models:
        notes.append(phrase(later("Some rows have no price, so the dollars are a minimum (≥).")))
    if unread := sum(len(loop.unread) for loop in loops):
        notes.append([Span(trn("{count} line could not be read.", "{count} lines could not be read.", unread))])
    return notes + [_as_a_sentence(note) for note in dict.fromkeys(scope) if note]


def _as_a_sentence(note: str) -> Line:
    """One that begins with a file's name or an option keeps its small letter."""
    if note.partition(" ")[0].rstrip(":,").isalpha():
        note = note[0].upper() + note[1:]
    return phrase(later("{state}."), state=note.rstrip(".。"))


def price_notes(loops: Iterable[Loop], settings: Settings) -> list[Line]:
    notes = dict.fromkeys(_whose_prices(loop, settings) for loop in loops)
    return [[Span(note)] for note in notes if note]


def _whose_prices(loop: Loop, settings: Settings) -> str | None:
    """An agent's client works out the dollars that it reports from list prices too."""
    usage = totals(loop).usage
    if not usage.usd or not (usage.usd_is_estimate or loop.turns):
        return None
    if settings.own_prices:
        prices = Prices(settings)
        is_own = [prices.is_own(model) for model, spent in breakdown(loop).models.items() if spent.usage.usd]
        if all(is_own):
            return tr("Dollars are at your own prices.")
        if any(is_own):
            return tr("Dollars are at your own prices where you set them, and else at API list prices.")
    return tr("Dollars are at API list prices, which a subscriber does not pay.")
