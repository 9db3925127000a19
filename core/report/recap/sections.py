"""Two of a recap's lists: the rows that are worth a look, and what happened."""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from ...findings.growth import growth
from ...findings.recap.events import GAP, MODEL, RESTART, Event
from ...model.alerts import Alert
from ...model.fields import FIELDS
from ...text import figures
from ...text.i18n import later, tr
from ...text.spans import DOT, Line, Span, phrase
from .. import phrases
from .layout import ESSENTIAL, USUAL, Item, PageColumn, Section, heading
from .present import told_reason
from .story import Story, length, quoted, strong

_MOST_EVENTS = 20
_FIRST_ROWS = 5  # of a list; the rest come after every event
_FEWEST_STEPS_FOR_JUMPS = 4
_ERROR_KINDS = ("same_error", "errors")  # their detail is the trace's own reason

_Columns = Mapping[PageColumn, Sequence[Span]]


def _rank(index: int) -> int:
    """A list's first item always shows, and its first three usually do."""
    return ESSENTIAL if index == 0 else USUAL - 2 + index


# The rows that are worth a look


def notable_rows(story: Story) -> Section | None:
    recap = story.recap
    if story.loop.unit == "step":
        return _biggest_rises(story)
    if _credits_keeps(story) and recap.score and recap.score.gain:
        return _best_keeps(story, whole_gain=recap.score.gain)
    if lists_keeps(story):
        latest = recap.latest_keeps
        section = _list_of_rows(story, tr("Latest keeps"), latest, {**_costs(story, latest), **_changes(story, latest)})
        return section._replace(total=story.totals.keeps)
    if recap.costliest:
        return _list_of_rows(story, tr("Costliest"), recap.costliest, _costs(story, recap.costliest))
    return None


def _credits_keeps(story: Story) -> bool:
    return bool(story.recap.best_keeps) and not story.recap.could_be_luck


def lists_keeps(story: Story) -> bool:
    rows = story.loop.rows
    return _credits_keeps(story) or any(rows[position].title for position in story.recap.latest_keeps)


def _best_keeps(story: Story, whole_gain: float) -> Section:
    best = story.recap.best_keeps
    columns = {
        PageColumn(tr("change")): [Span(story.change_of_score(gain), "good") for _, gain in best],
        PageColumn(tr("share"), may_go=True): [Span(figures.part(gain / whole_gain), "muted") for _, gain in best],
    }
    return _list_of_rows(story, tr("Best keeps"), [position for position, _ in best], columns)


def _costs(story: Story, positions: Sequence[int]) -> _Columns:
    measure = story.recap.measure
    if measure is None:
        return {}
    usages = [story.loop.rows[position].usage for position in positions]
    written = figures.dollar_column(usage.usd for usage in usages)
    cells: list[Span] = []
    for usage in usages:
        if measure.is_dollars and usage.usd is not None:
            cells.append(Span(story.dollars(usage.usd, usage.usd_is_floor, written)))
        else:
            cells.append(Span(story.spend(usage) or figures.UNKNOWN))
    return {PageColumn(tr("cost")): cells}


def _changes(story: Story, positions: Sequence[int]) -> _Columns:
    """Lines are counted in git, so only for the rows that are listed."""
    lines: list[Span] = []
    files: list[Span] = []
    for position in positions:
        row = story.loop.rows[position]
        added, removed, count = (FIELDS[name].value(row) or 0 for name in ("added", "removed", "files"))
        lines.append(Span(phrases.lines(added, removed), "muted"))
        files.append(Span(phrases.files(count) if count else "", "muted"))
    return {PageColumn(tr("lines"), may_go=True): lines, PageColumn(tr("files"), may_go=True): files}


def _biggest_rises(story: Story) -> Section | None:
    grown = growth(story.loop)
    notable = max(2 * (grown.per_step or 0), (grown.peak or 0) / 10)
    jumps = [jump for jump in grown.jumps if jump.rise > notable]
    if not jumps or grown.steps < _FEWEST_STEPS_FOR_JUMPS:
        return None
    rises = {PageColumn(tr("rise")): [strong(figures.signed(jump.rise)) for jump in jumps]}
    causes = [", ".join(dict.fromkeys(story.loop.steps[jump.cause].tools)) for jump in jumps]
    texts = [phrase(later("after {tools}"), tools=quoted(cause)) if cause else [] for cause in causes]
    section = _list_of_rows(story, tr("Biggest rises"), [jump.position for jump in jumps], rises, texts)
    return section._replace(text_title=tr("cause"))


def _list_of_rows(
    story: Story, title: str, positions: Sequence[int], columns: _Columns, texts: Sequence[Line] | None = None
) -> Section:
    rows = [story.loop.rows[position] for position in positions]
    if texts is None:
        labels = [row.title or row.commit or row.reason for row in rows]
        texts = [[quoted(label)] if label else [] for label in labels]
    columns = {
        PageColumn("#"): _numbers(story, positions),
        PageColumn(tr("time"), may_go=True): [Span(story.time(row.time), "muted") for row in rows],
        **columns,
    }
    items: list[Item] = []
    for index, (text, *cells) in enumerate(zip(texts, *columns.values(), strict=True)):
        rank = _rank(index if index < _FIRST_ROWS else index + _MOST_EVENTS)
        items.append(Item([text], cells, rank, most_lines=2 if index == 0 else 1))
    return Section(heading(title), items, list(columns), text_title=tr("label"))


def _numbers(story: Story, positions: Sequence[int]) -> list[Span]:
    """With their digits in line. What came before the first row has none."""
    numbers = [str(story.loop.number(position)) if position >= 0 else "" for position in positions]
    message = later("step {n}") if story.loop.unit == "step" else later("cycle {n}")
    width = max(map(len, numbers), default=0)
    return [Span(tr(message, n=number.rjust(width)) if number else "", "muted") for number in numbers]


# What happened


def happenings(story: Story) -> Section:
    events, total = story.recap.events.most_telling(_MOST_EVENTS, is_news=partial(_is_news, story))

    # A restart that follows a gap is told with it.
    after_gaps = {event.last for event in events if event.kind == GAP}
    restarted = {event.first for event in events if event.kind == RESTART} & after_gaps
    events = [event for event in events if event.kind != RESTART or event.first not in restarted]

    if any(event.time for event in events):
        column, places = PageColumn(tr("time")), [Span(_when(story, event), "muted") for event in events]
    else:
        column, places = PageColumn("#"), _numbers(story, [event.first for event in events])
    items: list[Item] = []
    for index in sorted(range(len(events)), key=lambda index: events[index].order):
        event = events[index]
        said = _event(story, event, then_restarted=event.last in restarted)
        most_lines = 5 if event.kind == "quota" else 2  # a loop's own words are cut short, but never a quota's reset
        items.append(Item([said], [places[index]], _rank(index), most_lines))
    return Section(heading(tr("What happened")), items, [column], tr("event"), total=total - len(restarted))


def _when(story: Story, event: Event) -> str:
    """What came before the first row has only its time to go by."""
    return story.place(event.time, event.first) if event.first >= 0 else story.time(event.time)


def _is_news(story: Story, event: Event) -> bool:
    """Not if the opening sentences or another event say as much."""
    recap = story.recap
    match event.kind:
        case "stuck":
            return event.alert is not recap.circles[0]
        case "no_keep":
            has_plateau = any(alert.kind == "plateau" for alert in story.snapshot.active_alerts)
            return recap.payoff is not None and not recap.could_be_luck and not has_plateau
        case _:
            # A step log's restarts are its cycles.
            return event.kind != RESTART or story.loop.unit == "cycle"


def _event(story: Story, event: Event, then_restarted: bool) -> Line:
    if event.alert:
        return alert_words(story, event.alert, but=told_reason(story))
    if event.kind == MODEL:
        return phrase(later("the model changed to {model}"), model=quoted(event.model or ""))
    if event.kind == RESTART:
        return phrase(later("the numbering restarted"))
    gap = _gap(story, event)
    return phrase(later("{gap}, then the numbering restarted"), gap=gap) if then_restarted else gap


def _gap(story: Story, event: Event) -> Line:
    loop, time = story.loop, length(event.seconds)
    if loop.steps:
        return phrase(later("no step for {time}"), time=time)
    if (loop.rows[event.last].seconds or 0) > 0.9 * event.seconds:
        return phrase(later("{row} took {time}"), row=phrases.row(loop, event.last), time=time)
    return phrase(later("no row for {time}"), time=time)


def alert_words(story: Story, alert: Alert, but: str | None = None) -> Line:
    """`but` is a reason that has been quoted already."""
    loop, role = story.loop, _role_of(alert)
    if alert.kind == "plateau":
        # Without its sum, which would be a second one beside that of the payoff.
        if alert.used:
            return [Span(tr("plateau: the score has barely moved for {rows}", rows=story.rows(alert.rows)), role)]
        return [Span(tr("plateau: no better score for {rows}", rows=story.rows(alert.rows)), role)]
    if alert.kind == "stuck":
        return _with_its_end(story, alert, what_was_repeated(story, alert, role))
    if alert.kind == "ceiling":
        return [Span(_over_the_ceiling(story, alert), role)]
    if alert.kind == "budget":
        return [Span(tr("spend passed 80% of the budget, and is now at {percent}%", percent=alert.percent), role)]
    title, detail = alert.title(loop), alert.detail(loop)
    if alert.kind == "quota":
        title = tr("quota passed 80% and reached {percent}%", percent=alert.percent)
    is_error = alert.kind in _ERROR_KINDS

    # The list has a column for when it happened, so the title can do without its rows.
    short_title = title.removesuffix(DOT + alert.row_range(loop)) if alert.first >= 0 else title
    if short_title != title and not detail and not is_error:
        return [Span(alert.message(loop), role)]  # it would say too little
    said = _with_its_end(story, alert, [Span(short_title, role)])
    if not detail or detail in title or (alert.active and detail == but):
        return said
    why = quoted(detail) if is_error else Span(detail)
    if alert.ends_at:
        return [*said, Span(DOT), why]
    return phrase(later("{state}: {reason}"), state=said, reason=why)


def what_was_repeated(story: Story, alert: Alert, role: str) -> Line:
    """As `Bash repeated ×140, for $4.10`. The cost is not the title's, but is written as all others here are."""
    what = [quoted(replace(alert, usage=None).title(story.loop), role)]
    if spend := alert.usage and story.spend(alert.usage):
        return phrase(later("{what}, for {spend}"), what=what, spend=strong(spend))
    return what


def _over_the_ceiling(story: Story, alert: Alert) -> str:
    if alert.rows > 1:
        message = later("{rows} passed 80% of the ceiling, and the costliest used {percent}%")
        return tr(message, rows=story.rows(alert.rows), percent=alert.percent)
    if alert.time:
        return alert.title(story.loop)
    return tr("{percent}% of the ceiling was used", percent=alert.percent)  # its row is named beside it


def _role_of(alert: Alert) -> str:
    if not alert.active:
        return ""
    return "bad" if alert.is_critical else "warn"


def _with_its_end(story: Story, alert: Alert, title: Line) -> Line:
    if alert.ends_at and (reset := story.time(alert.ends_at)):
        if alert.ends_at > story.snapshot.now:
            return phrase(later("{alert}; it resets at {time}"), alert=title, time=reset)
        return phrase(later("{alert}; it was reset at {time}"), alert=title, time=reset)
    if not alert.rule.is_listed_when_past:
        return title
    if alert.active:
        return phrase(later("{alert}, still active"), alert=title)
    if alert.last == alert.first:
        return title
    end = story.time(alert.last_time)
    if end in ("", story.time(alert.time)):
        end = phrases.row(story.loop, alert.last)
    return phrase(later("{alert}, until {end}"), alert=title, end=end)
