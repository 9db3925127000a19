"""A recap's list of where the spend went."""

import re
from collections.abc import Iterator

from ...findings.breakdown import UNATTRIBUTED, Spending, breakdown
from ...findings.growth import growth, is_drop_at
from ...findings.input_sources import OUTPUT, PROMPTS, START, SUBAGENTS, input_from
from ...findings.recap.misses import CacheMisses, MissCause
from ...findings.totals import has_verdicts
from ...model.records import DISCARD, ERROR, KEEP, RUNNING
from ...model.usage import Usage
from ...text import figures, words
from ...text.i18n import later, tr, trn
from ...text.spans import Line, Span, listed, phrase
from .. import agent_phrases, phrases
from .layout import ESSENTIAL, USUAL, Item, Section, heading
from .sections import lists_keeps
from .story import Story, quoted, strong

_MOST_SHARES = 4
_MOST_SOURCES = 3
_LEAST_SOURCE = 0.01  # of the input
_LEAST_SHARE = 0.005  # less would be rounded to nothing
_DATE_IN_A_NAME = re.compile(r"[-@]20\d\d-?\d\d-?\d\d\b")
_STATUS_NAMES = {
    KEEP: later("keeps"),
    DISCARD: later("discards"),
    ERROR: later("errors"),
    RUNNING: later("running"),
}
_SOURCE_NAMES = {
    START: later("starting context"),
    OUTPUT: later("own output"),
    PROMPTS: later("prompts"),
    SUBAGENTS: later("subagents"),
}
_ALL_MISSES_CAME = {
    MissCause.PAUSE: later("{misses}, after a pause longer than the cache lives"),
    MissCause.MODEL: later("{misses}, after a change of model"),
}
_SOME_MISSES_CAME = {
    MissCause.PAUSE: later("{count} of them after a pause longer than the cache lives"),
    MissCause.MODEL: later("{count} of them after a change of model"),
}


def spent_on(story: Story) -> Section:
    found = breakdown(story.loop)
    has_statuses = has_verdicts(story.loop) and story.totals.rows > 0
    agent_names = {None: tr("main agent"), UNATTRIBUTED: tr("outside any step")}
    items = [
        Item(_by_status(story) if has_statuses else _in_and_out(story.totals.usage), rank=ESSENTIAL),
        Item(_in_circles(story), rank=ESSENTIAL),
        Item(_sources_of_input(story), rank=1, most_lines=3),
        *_models_and_cache(story, _shares(story, found.models, {None: tr("other")})),
        Item(_shares(story, found.agents, agent_names) if any(found.agents) else [], rank=USUAL),
        Item(_quota(story), rank=USUAL),
        Item(_costliest(story), rank=USUAL),
    ]
    return Section(heading(tr("Spent on")), [item for item in items if item.parts])


def _models_and_cache(story: Story, models: list[Line]) -> list[Item]:
    """A single model needs no line to itself."""
    cache, misses = list(_cache(story)), story.recap.cache_misses
    rank = 2 if misses and misses.steps else USUAL - 1
    if len(models) == 1:
        return [Item([*models, *cache], rank=rank)]
    return [Item(models, rank=USUAL), Item(cache, rank=rank)]


def _share(name: Span, share: float) -> Line:
    return [name, Span(" "), strong(figures.part(share))]


def _in_and_out(usage: Usage) -> list[Line]:
    if not usage.input or usage.output is None:
        return []
    return [
        phrase(later("{tokens} of input"), tokens=phrases.token_count(usage.input, usage.input_is_floor)),
        phrase(later("{tokens} of output"), tokens=figures.at_least(figures.short(usage.output), usage.is_floor)),
    ]


def _by_status(story: Story) -> list[Line]:
    recap, measure = story.recap, story.recap.measure
    shares: dict[str, float] = {}
    for status, name in _STATUS_NAMES.items():
        rows, usage = recap.spent_on(status)
        is_known = measure is None or measure.of(usage) is not None or usage.tokens == 0
        if rows and is_known:
            shares[tr(name)] = recap.share(usage, rows)
    rest = 1 - sum(shares.values())
    if rest >= _LEAST_SHARE:
        has_other_rows = sum(recap.spent_on(status).rows for status in _STATUS_NAMES) < story.totals.rows
        is_unfinished = story.loop.later_steps and not has_other_rows
        shares[tr("since the last cycle") if is_unfinished else tr("other")] = rest

    errors = recap.spent_on(ERROR).rows
    has_uncounted_errors = errors and tr(_STATUS_NAMES[ERROR]) not in shares
    if len(shares) == 1 and not has_uncounted_errors:
        return []  # the opening sentences have said so

    parts = [_share(Span(name), share) for name, share in shares.items()]
    if parts and measure is None:
        parts[-1].append(Span(" " + tr("(by cycles)"), "muted"))
    elif parts and measure and not measure.is_dollars:
        parts[-1].append(Span(" " + tr("(by tokens)"), "muted"))
    if has_uncounted_errors:
        parts.append([Span(tr("{errors} with no counts", errors=words.errors(errors)), "muted")])
    return parts


def _shares(story: Story, table: dict[str | None, Spending], own_words: dict[str | None, str]) -> list[Line]:
    """Of models or agents. `own_words` stand for the keys that are no names."""
    measure = story.recap.measure
    if measure is None:
        return []
    amounts = {key: measure.of(spent.usage) or 0 for key, spent in table.items()}
    keys = sorted((key for key in amounts if amounts[key] > 0), key=amounts.__getitem__, reverse=True)
    if not any(keys):
        return []
    names = [Span(own_words[key]) if key in own_words else model_name(key or "") for key in keys]
    if len(keys) == 1:
        return [phrase(later("{name} only"), name=names[0])]
    whole = sum(amounts[key] for key in keys)
    shares = [amounts[key] / whole for key in keys]
    if len(keys) > _MOST_SHARES:
        last = _MOST_SHARES - 1
        names[last:] = [Span(tr("{count} others", count=len(keys) - last))]
        shares[last:] = [sum(shares[last:])]
    return list(map(_share, names, shares))


def model_name(name: str) -> Span:
    return quoted(_DATE_IN_A_NAME.sub("", name))


def _cache(story: Story) -> Iterator[Line]:
    cached = story.totals.usage.cached_share
    if cached is not None:
        yield phrase(later("{percent} of input cached"), percent=strong(figures.percent(cached)))
    elif story.loop.unit == "step" and (resent := growth(story.loop).resent_share):
        yield phrase(later("{percent} of input was sent before"), percent=strong(figures.percent(resent)))
    misses = story.recap.cache_misses
    if misses and misses.steps:
        count = trn("{count} cache miss", "{count} cache misses", misses.steps)
        cost = story.dollars(misses.usd, misses.usd_is_floor) if misses.usd else phrases.token_count(misses.tokens)
        yield from _with_causes(phrase(later("{misses} cost {spend}"), misses=count, spend=Span(cost, "warn")), misses)


def _with_causes(said: Line, misses: CacheMisses) -> list[Line]:
    """Only those that the log shows. Most misses have none that it could."""
    counts = {cause: with_that_cause.steps for cause, with_that_cause in misses.by_cause().items()}
    for cause, count in counts.items():
        if count == misses.steps:
            return [phrase(_ALL_MISSES_CAME[cause], misses=said)]
    return [said, *(phrase(_SOME_MISSES_CAME[cause], count=count) for cause, count in counts.items())]


def _quota(story: Story) -> list[Line]:
    """Unless an alert tells of it."""
    snapshot = story.snapshot
    reading = agent_phrases.tightest_quota(snapshot)
    if reading is None or any(alert.kind == "quota" for alert in snapshot.active_alerts):
        return []
    return [[Span(listed(words.quota_use(reading.used, until=None), words.resets(reading.resets, snapshot.now)))]]


def _costliest(story: Story) -> list[Line]:
    """Unless those have a list of their own."""
    loop = story.loop
    has_runaway = any(alert.kind == "runaway" for alert in story.snapshot.active_alerts)  # an event names it
    if not story.recap.costliest or has_runaway:
        return []
    position = story.recap.costliest[0]
    row, spend = story.row(position), strong(story.spend(loop.rows[position].usage) or figures.UNKNOWN)
    if loop.unit == "cycle" and lists_keeps(story):
        return [phrase(later("the costliest was {row}, at {spend}"), row=row, spend=spend)]
    # A step is news only at a drop, for which the cache is written anew.
    if loop.unit == "step" and story.totals.usage.cache_write and is_drop_at(loop.steps, position):
        return [phrase(later("the costliest was the drop at {row}, at {spend}"), row=row, spend=spend)]
    return []


def _in_circles(story: Story) -> list[Line]:
    recap = story.recap
    if not recap.circles or recap.measure is None or not recap.measure.of(recap.spent_in_circles):
        return []
    share = Span(figures.part(recap.share(recap.spent_in_circles, rows=0)), "warn")
    return [phrase(later("{share} of it all went in circles"), share=share)]


def _sources_of_input(story: Story) -> list[Line]:
    """In a log that shows no tool calls, what they read would pass for prompts."""
    sources = input_from(story.loop)
    if len(sources) < 2 or not any(step.calls for step in story.loop.steps):
        return []
    whole = sum(each.tokens for each in sources)
    first, *others = [
        _share(Span(tr(_SOURCE_NAMES[source])) if source in _SOURCE_NAMES else quoted(source), tokens / whole)
        for source, tokens in sources[:_MOST_SOURCES]
        if tokens / whole >= _LEAST_SOURCE or source == sources[0].source
    ]
    return [phrase(later("input tokens: {first}"), first=first), *others]
