"""A recap's lists: the rows worth a look, where the spend went, and what happened."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...analysis.alerts import Alert
from ...analysis.breakdown import UNATTRIBUTED, Spending
from ...analysis.cost import Cost
from ...analysis.recap.events import GAP, MODEL, RESTART, Event
from ...analysis.recap.misses import Cause
from ...analysis.totals import Totals
from ...model.fields import DISCARD, ERROR, KEEP, OK, OTHER, RUNNING
from ...text import figures, phrases
from ...text.i18n import later, tr, trn
from .amounts import Figures, dollars, length, quoted, strong, tokens
from .layout import ESSENTIAL, USUAL, Column, Item, Phrase, Section, Span, phrase

_MOST_EVENTS = 20
_FIRST_ROWS = 5  # of a list; the rest come after every event
_MOST_SHARES = 4
_ERROR_KINDS = ("same_error", "errors")  # their detail is the trace's own reason
_DATE_IN_A_NAME = re.compile(r"[-@]20\d\d-?\d\d-?\d\d\b")
_SPENT_ON = {
    KEEP: later("keeps"),
    DISCARD: later("discards"),
    ERROR: later("errors"),
    RUNNING: later("running"),
}
_CAUSES = {
    Cause.PAUSE: later("a pause longer than the cache lives"),
    Cause.MODEL: later("a change of model"),
    Cause.HISTORY: later("a changed history"),
    Cause.HISTORY_OR_PAUSE: later("a changed history, or a long pause"),
}


def heading(text: str) -> Span:
    return Span(text, "heading")


def _rank(index: int) -> int:
    """A list's first item always shows, and its first three usually do."""
    return ESSENTIAL if not index else USUAL - 2 + index


# The rows worth a look


def notable_rows(said: Figures) -> Section | None:
    recap, summary = said.recap, said.summary
    if summary.rows_are_steps:
        return _jumps(said)
    if recap.best_keeps and summary.score and (whole := summary.score.gain):
        positions = [position for position, _ in recap.best_keeps]
        gains = [Span(said.gain(gain), "good") for _, gain in recap.best_keeps]
        shares = [Span(figures.part(gain / whole), "dim") for _, gain in recap.best_keeps]
        return _rows(said, tr("Best keeps"), positions, {Column(tr("gain")): gains, Column(tr("share"), True): shares})
    if _lists_keeps(said):
        section = _rows(said, tr("Latest keeps"), recap.latest_keeps, _costs(said, recap.latest_keeps))
        return section._replace(total=said.totals.keeps)
    return _rows(said, tr("Costliest"), recap.costliest, _costs(said, recap.costliest)) if recap.costliest else None


def _lists_keeps(said: Figures) -> bool:
    return bool(said.recap.best_keeps) or any(said.trace.label[position] for position in said.recap.latest_keeps)


def _cost_of(said: Figures, position: int) -> Cost:
    return said.summary.annotations.ledger.cost_of_group([range(position, position + 1)], ())


def _costs(said: Figures, positions: Sequence[int]) -> dict[Column, list[Span]]:
    if (measure := said.recap.measure) is None:
        return {}
    costs = [_cost_of(said, position) for position in positions]
    if measure.is_dollars:
        written = figures.dollar_column(cost.usd for cost in costs)
        cells = [None if c.usd is None else phrases.at_least(written(c.usd), c.usd_is_floor) for c in costs]
    else:
        cells = [said.spend(cost) for cost in costs]
    return {Column(tr("cost")): [Span(cell or figures.UNKNOWN) for cell in cells]}


def _jumps(said: Figures) -> Section | None:
    growth, trace = said.summary.growth, said.trace
    notable = max(2 * (growth.per_step or 0), (growth.peak or 0) / 10)
    jumps = [jump for jump in growth.jumps if jump.rise > notable]
    if not jumps or growth.steps < 4:
        return None
    rises = {Column(tr("rise")): [strong(figures.signed(jump.rise)) for jump in jumps]}
    causes = [", ".join(dict.fromkeys(trace.tools[jump.cause] or ())) for jump in jumps]
    texts = [phrase(later("after {tools}"), tools=quoted(cause)) if cause else [] for cause in causes]
    section = _rows(said, tr("Biggest rises"), [jump.position for jump in jumps], rises, texts)
    return section._replace(text_title=tr("cause"))


def _rows(
    said: Figures,
    title: str,
    positions: Sequence[int],
    columns: Mapping[Column, Sequence[Span]],
    texts: Sequence[Phrase] | None = None,
) -> Section:
    trace = said.trace
    if texts is None:
        labels = (trace.label[position] or trace.commit[position] or trace.reason[position] for position in positions)
        texts = [[quoted(label)] if label else [] for label in labels]
    columns = {
        Column("#"): _numbers(said, positions),
        Column(tr("time"), may_go=True): [Span(said.time(trace.time[position]), "dim") for position in positions],
        **columns,
    }
    items = [
        Item([text], cells, _rank(index if index < _FIRST_ROWS else index + _MOST_EVENTS), most_lines=1 if index else 2)
        for index, (text, *cells) in enumerate(zip(texts, *columns.values(), strict=True))
    ]
    return Section(heading(title), items, list(columns), tr("label"))


def _numbers(said: Figures, positions: Sequence[int]) -> list[Span]:
    numbers = [str(said.trace.number(position)) if position >= 0 else "" for position in positions]
    message, width = later("step {n}") if said.summary.rows_are_steps else later("cycle {n}"), max(map(len, numbers))
    return [Span(tr(message, n=number.rjust(width)) if number else "", "dim") for number in numbers]


# Where the spend went


def spent_on(said: Figures, quota: str | None) -> Section:
    breakdown = said.summary.breakdown
    agents = {None: Span(tr("main agent")), UNATTRIBUTED: Span(tr("outside any step"))}
    lines = [
        (_by_status(said) if said.summary.has_verdicts and said.totals.rows else _in_and_out(said.totals), ESSENTIAL),
        (_shares(said, breakdown.models, {None: Span(tr("other"))}), 2),
        (_shares(said, breakdown.agents, agents) if any(breakdown.agents) else [], USUAL),
        (list(_cache(said)), 1),
        ([[Span(quota)]] if quota else [], USUAL),
        (_costliest(said), USUAL),
        (_tools(said), USUAL + 1),
    ]
    return Section(heading(tr("Spent on")), [Item(parts, rank=rank) for parts, rank in lines if parts])


def _in_and_out(totals: Totals) -> list[Phrase]:
    if not totals.input_sum or totals.output is None:
        return []
    output = phrases.at_least(figures.short(totals.output), totals.is_floor)
    return [
        phrase(later("{tokens} in"), tokens=tokens(totals.input_sum, totals.input_floors > 0)),
        phrase(later("{tokens} out"), tokens=output),
    ]


def _by_status(said: Figures) -> list[Phrase]:
    spent_on, measure = said.recap.spent_on, said.recap.measure
    whole = measure.of_cost(said.totals) if measure else said.totals.rows
    shares: dict[str, float] = {}
    for status, name in _SPENT_ON.items():
        spent = spent_on[status]
        part = spent.rows if not measure else spent.usd if measure.is_dollars else spent.tokens
        if spent.rows and part is not None:
            shares[tr(name)] = part / whole
    if (rest := 1 - sum(shares.values())) >= 0.005:
        is_unfinished = said.summary.steps and not spent_on[OK].rows and not spent_on[OTHER].rows
        shares[tr("since the last cycle") if is_unfinished else tr("other")] = rest
    parts = [[Span(name + " "), strong(figures.part(share))] for name, share in shares.items()]
    if parts and (not measure or not measure.is_dollars):
        parts[-1].append(Span(" " + (tr("(by tokens)") if measure else tr("(by cycles)")), "dim"))
    if spent_on[ERROR].rows and tr(_SPENT_ON[ERROR]) not in shares:
        parts.append([Span(tr("{errors} with no counts", errors=phrases.errors(spent_on[ERROR].rows)), "dim")])
    return parts


def _shares(said: Figures, table: dict[str | None, Spending], words: dict[str | None, Span]) -> list[Phrase]:
    if (measure := said.recap.measure) is None:
        return []
    parts = {name: (each.usd or 0) if measure.is_dollars else each.tokens for name, each in table.items()}
    names = sorted((name for name in parts if parts[name] > 0), key=parts.__getitem__, reverse=True)
    if not any(names):
        return []
    spans = [words.get(name) or quoted(_DATE_IN_A_NAME.sub("", name or "")) for name in names]
    whole = sum(parts[name] for name in names)
    if len(names) == 1:
        return [phrase(later("all on {name}"), name=spans[0])]
    shares = [parts[name] / whole for name in names]
    if len(names) > _MOST_SHARES:
        spans[_MOST_SHARES - 1 :] = [Span(tr("{count} others", count=len(names) - _MOST_SHARES + 1))]
        shares[_MOST_SHARES - 1 :] = [sum(shares[_MOST_SHARES - 1 :])]
    return [[span, Span(" "), strong(figures.part(share))] for span, share in zip(spans, shares, strict=True)]


def _cache(said: Figures) -> Iterator[Phrase]:
    if (share := said.totals.cached_share) is not None:
        yield phrase(later("{percent} of input cached"), percent=strong(figures.percent(share)))
    elif said.summary.rows_are_steps and (share := said.summary.growth.resent_share):
        yield phrase(later("{percent} of input was sent before"), percent=strong(figures.percent(share)))
    misses = said.recap.cache_misses
    if misses and (total := misses.total).steps:
        count = trn("{count} cache miss", "{count} cache misses", total.steps)
        cost = dollars(misses.usd, total.unpriced > 0) if misses.usd else tokens(total.tokens)
        yield phrase(later("{misses} cost {spend}"), misses=count, spend=Span(cost, "warning"))
        message = later("likely cause: {cause}") if len(misses.by_cause) == 1 else later("likely main cause: {cause}")
        yield phrase(message, cause=tr(_CAUSES[misses.main_cause]))


def _costliest(said: Figures) -> list[Phrase]:
    """Unless those have a list of their own. A step is news only at a drop, for which the cache is written anew."""
    recap, summary = said.recap, said.summary
    may_be_news = summary.growth.drops and said.totals.cache_write if summary.rows_are_steps else _lists_keeps(said)
    if not may_be_news or not recap.costliest:
        return []
    position = recap.costliest[0]
    values = {"row": said.row(position), "spend": strong(said.spend(_cost_of(said, position)) or figures.UNKNOWN)}
    if not summary.rows_are_steps:
        return [phrase(later("the costliest was {row}, at {spend}"), **values)]
    message = later("the costliest was the drop at {row}, at {spend}")
    return [phrase(message, **values)] if summary.annotations.drops[position] else []


def _tools(said: Figures) -> list[Phrase]:
    tools = [(name, use.context_added) for name, use in said.summary.breakdown.busiest_tools() if use.context_added]
    whole = sum(added for _, added in tools)
    parts = [
        [quoted(name), Span(" "), strong(figures.part(added / whole))] for name, added in tools[: _MOST_SHARES - 1]
    ]
    return [phrase(later("context added by {first}"), first=parts[0]), *parts[1:]] if len(parts) > 1 else []


# What happened


def happenings(said: Figures) -> Section:
    events, total = said.recap.events.most_telling(_MOST_EVENTS)
    restarts = {event.first for event in events if event.kind == RESTART}
    after_gaps = restarts & {event.last for event in events if event.kind == GAP}
    # A plateau says all that a streak with no keep would.
    told = {"no_keep"} if any(event.kind == "plateau" for event in events) else set[str]()
    found = len(events)
    events = [e for e in events if e.kind not in told and (e.kind != RESTART or e.first not in after_gaps)]
    if has_times := any(event.time for event in events):
        places = [Span(said.time(event.time), "dim") for event in events]
    else:
        places = _numbers(said, [event.first for event in events]) if events else []
    items = [
        Item([_event(said, event, event.last in after_gaps)], [place], _rank(index), _most_lines(event))
        for index, (event, place) in enumerate(zip(events, places, strict=True))
    ]
    in_order = [item for _, item in sorted(zip(events, items, strict=True), key=lambda pair: pair[0].order)]
    column = Column(tr("time") if has_times else "#")
    return Section(heading(tr("What happened")), in_order, [column], tr("event"), total - found + len(events))


def _most_lines(event: Event) -> int:
    """A loop's own words are cut short, but never a quota's reset."""
    return 5 if event.kind == "quota" else 2


def _event(said: Figures, event: Event, then_restarted: bool) -> Phrase:
    if event.alert:
        return alert_words(said, event.alert)
    if event.kind == MODEL:
        return phrase(later("the model changed to {model}"), model=quoted(event.model or ""))
    if event.kind == RESTART:
        return phrase(later("the numbering restarted"))
    time = length(event.seconds)
    if said.summary.steps:
        gap = phrase(later("no step for {time}"), time=time)
    elif (said.trace.seconds[event.last] or 0) > 0.9 * event.seconds:
        gap = phrase(later("{row} took {time}"), row=phrases.row(said.trace, event.last), time=time)
    else:
        gap = phrase(later("no row for {time}"), time=time)
    return phrase(later("{gap}, then the numbering restarted"), gap=gap) if then_restarted else gap


def alert_words(said: Figures, alert: Alert) -> Phrase:
    summary, tone = said.summary, "plain" if not alert.active else "bad" if alert.is_critical else "warning"
    if alert.kind == "budget":
        return [Span(tr("spend passed 80% of the budget, and is now at {percent}%", percent=alert.percent), tone)]
    detail, is_error = phrases.detail(summary, alert), alert.kind in _ERROR_KINDS
    title = phrases.title(summary, alert)
    if alert.kind == "quota":
        title = tr("quota passed 80% and reached {percent}%", percent=alert.percent)
    short = title.removesuffix(phrases.DOT + phrases.row_range(said.trace, max(0, alert.first), max(0, alert.last)))
    if short != title and not detail and not is_error:
        return [Span(phrases.message(summary, alert), tone)]  # without its rows, the title would say too little
    words = _with_its_end(said, alert, Span(short, tone))
    if not detail or detail in title:
        return words
    why = quoted(detail) if is_error else Span(detail)
    if alert.ends_at:
        return [*words, Span(phrases.DOT), why]
    return phrase(later("{state}: {reason}"), state=words, reason=why)


def _with_its_end(said: Figures, alert: Alert, title: Span) -> Phrase:
    if reset := said.time(alert.ends_at):
        is_to_come = (alert.ends_at or 0) > said.summary.clock()
        message = later("{alert}; it resets at {time}") if is_to_come else later("{alert}; it was reset at {time}")
        return phrase(message, alert=title, time=reset)
    if not alert.rule.is_listed_when_past:
        return [title]
    if alert.active:
        return phrase(later("{alert}, still active"), alert=title)
    if alert.last == alert.first:
        return [title]
    end = said.time(alert.last_time)
    end = end if end not in ("", said.time(alert.time)) else phrases.row(said.trace, alert.last)
    return phrase(later("{alert}, until {end}"), alert=title, end=end)
