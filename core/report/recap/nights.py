"""Night against night, in words: whether the latest change helped, and a line for each night."""

from ...assemble.nights import FEWEST_CYCLES
from ...findings.history import History, Night, Shift, YieldOfNights
from ...findings.totals import totals
from ...text import figures, words
from ...text.i18n import later, tr
from ...text.spans import Line, Span, phrase
from .layout import ESSENTIAL, USUAL, Item, PageColumn, Section, heading
from .spending import model_name
from .story import dollars, keeps, strong

_ALWAYS_SHOWN_NIGHTS = 3


def change_sentences(history: History) -> list[Line]:
    change = history.change
    if not history.nights:
        return [phrase(later("There are no nights, as no row has a time."))]
    if len(history.nights) == 1:
        return [phrase(later("There is only one night, so there is nothing to compare it with."))]
    if change is None:
        return [_lack_of_change(history.nights)]
    return [
        _what_changed(change, history.nights),
        phrase(later("Before: {outcome}."), outcome=_outcome(change.before, change.in_dollars)),
        phrase(later("After: {outcome}."), outcome=_outcome(change.after, change.in_dollars)),
        _verdict(change),
    ]


def _lack_of_change(nights: tuple[Night, ...]) -> Line:
    """It speaks only of what the log names."""
    long_enough = [night for night in nights if night.cycles >= FEWEST_CYCLES]
    if len(long_enough) < 2:
        return phrase(later("The nights are too short to compare."))
    has_models = sum(bool(night.model) for night in long_enough) > 1
    has_prompts = sum(bool(night.prompt) for night in long_enough) > 1
    if has_models and has_prompts:
        return phrase(later("The model and the prompt did not change."))
    if has_models:
        return phrase(later("The model did not change."))
    if has_prompts:
        return phrase(later("The prompt did not change."))
    return phrase(later("The log does not tell whether the model or the prompt changed."))


def _is_told_in_dollars(history: History) -> bool:
    """Not if a night with tokens has no price, as after a change to a model that has none."""
    is_each_priced = all(night.usage.usd is not None for night in history.nights if night.usage.tokens)
    return is_each_priced and bool(totals(history.loop).usd)


def _what_changed(change: Shift, nights: tuple[Night, ...]) -> Line:
    night = next(each for each in nights if each.n == change.n)
    when = tr("night {n} ({day})", n=night.n, day=_day(night))
    if "model" not in change.what:
        return phrase(later("The prompt changed on {night}."), night=when)
    model = model_name(night.model or "")
    if "prompt" in change.what:
        return phrase(later("The prompt changed on {night}, and the model to {model}."), night=when, model=model)
    return phrase(later("The model changed to {model} on {night}."), night=when, model=model)


def _day(night: Night) -> str:
    """As Tue 01-05."""
    return f"{figures.weekday(night.started)} {figures.day(night.started)}"


def _outcome(side: YieldOfNights, in_dollars: bool) -> Line:
    cycles = words.rows("cycle", side.cycles, figures.grouped(side.cycles))
    if side.keeps is None:
        each = _spend(side, in_dollars, shared_by=side.cycles)
        if each is None:
            return [Span(cycles)]
        return phrase(later("{rows}, at {price} a cycle"), rows=cycles, price=strong(each))
    bought = phrase(later("{keeps} in {rows}"), keeps=strong(keeps(side.keeps)), rows=cycles)
    price = _spend(side, in_dollars, shared_by=side.keeps) if side.keeps else None
    if price is None:
        return bought
    return phrase(later("{keeps}, at {price} a keep"), keeps=bought, price=strong(price))


def _spend(side: Night | YieldOfNights, in_dollars: bool, shared_by: int = 1) -> str | None:
    usage = side.usage
    if in_dollars and usage.usd is not None:
        return dollars(usage.usd / shared_by, usage.usd_is_floor)
    if usage.tokens is None:
        return None
    return tr("{count} tokens", count=figures.at_least(figures.short(usage.tokens / shared_by), usage.is_floor))


def _verdict(change: Shift) -> Line:
    """The shuffles test keeps for each dollar or token, so without either no difference is clear."""
    before, after = (_keeps_for_the_spend(side, change.in_dollars) for side in (change.before, change.after))
    if not change.is_clear or before is None or after is None:
        return [Span(tr("The difference could be chance."), "warn")]
    if after > before:
        return [Span(tr("That is better, by more than chance would explain."), "good")]
    return [Span(tr("That is worse, by more than chance would explain."), "bad")]


def _keeps_for_the_spend(side: YieldOfNights, in_dollars: bool) -> float | None:
    spend = side.usage.usd if in_dollars else side.usage.tokens
    if side.keeps is None or not spend:
        return None
    return side.keeps / spend


def list_of_nights(history: History, is_dated: bool) -> Section:
    """Oldest first. It is also the oldest that go where room is short."""
    nights, in_dollars = history.nights, _is_told_in_dollars(history)
    columns = [
        PageColumn(tr("night")),
        PageColumn(tr("from")),
        PageColumn(tr("keeps")),
        PageColumn(tr("price")),
        PageColumn(tr("cost"), may_go=True),
    ]
    items: list[Item] = []
    for index, night in enumerate(nights):
        cells = [
            Span(str(night.n), "muted"),
            Span(figures.date(night.started) if is_dated else _day(night), "muted"),
            Span(_keeps_of_cycles(night)),
            strong(_price_of_a_keep(night, in_dollars)),
            Span(_spend(night, in_dollars) or ""),
        ]
        age = len(nights) - 1 - index
        rank = ESSENTIAL if age < _ALWAYS_SHOWN_NIGHTS else min(age, USUAL) + age // 14
        items.append(Item(_how_it_was_run(night, is_first=index == 0), cells, rank, most_lines=2))
    return Section(heading(tr("Nights")), items, columns, text_title=tr("change"), total=len(nights))


def _price_of_a_keep(night: Night, in_dollars: bool) -> str:
    """Tokens go without their unit, which the next column has, so that a narrow page has room for this."""
    if in_dollars and night.usd_per_keep is not None:
        return tr("{dollars} a keep", dollars=dollars(night.usd_per_keep, night.usage.usd_is_floor))
    if night.tokens_per_keep is None:
        return ""
    return tr("{dollars} a keep", dollars=figures.at_least(figures.short(night.tokens_per_keep), night.usage.is_floor))


def _keeps_of_cycles(night: Night) -> str:
    if night.keeps is None:
        return words.rows("cycle", night.cycles)
    return tr("{keeps}/{cycles} kept", keeps=night.keeps, cycles=night.cycles)


def _how_it_was_run(night: Night, is_first: bool) -> list[Line]:
    """Only where that is new."""
    parts: list[Line] = []
    if "prompt" in night.changed:
        parts.append([Span(tr("prompt {letter}", letter=night.prompt), "warn")])
    if night.model and ("model" in night.changed or is_first):
        parts.append([model_name(night.model)])
    return parts
