"""The words for a loop's totals and growth, shared by the screen, the reports and the pane's title."""

from collections import Counter
from collections.abc import Sequence

from ..findings import scores, windows
from ..findings.growth import growth
from ..findings.states import is_over
from ..findings.totals import has_verdicts, totals, unpriced_models
from ..model.loop import Loop
from ..model.records import Cycle, Row, Step
from ..model.settings import Settings
from ..model.unread import UnreadLine
from ..model.usage import Usage
from ..text import figures, words
from ..text.figures import Written
from ..text.i18n import later, tr, trn

_SHAPES = {
    "read-heavy": later("read-heavy"),
    "compute-heavy": later("compute-heavy"),
    "flat": later("flat"),
    "bounded": later("bounded"),
}
FAR_OFF = 1000  # steps; a forecast beyond this says nothing


# Rows


def row(loop: Loop, position: int) -> str:
    return words.row(loop.unit, loop.number(position))


def row_range(loop: Loop, first: int, last: int) -> str:
    return words.row_range(loop.unit, loop.number(first), loop.number(last))


def row_usd(row: Row, written: Written = figures.dollars) -> str | None:
    usage = row.usage
    if usage.usd is None:
        return None
    is_estimate = usage.usd_is_estimate or (isinstance(row, Step) and row.usd_is_added)
    return figures.marked(written(usage.usd), is_estimate=is_estimate, is_floor=usage.usd_is_floor)


def activity(row: Row) -> str:
    """Who made a row and which tools it called, as `↳Explore Read×2 Bash✖`."""
    parts = [f"↳{row.agent}"] if row.agent else []
    if isinstance(row, Step) and row.is_compacted:
        parts.append(tr("compacted"))
    for tool, times in Counter(row.tools).items():
        count = f"×{times}" if times > 1 else ""
        failure = "✖" if tool in row.failed_tools else ""
        parts.append(tool + count + failure)
    return " ".join(parts)


def changes(cycle: Cycle) -> str | None:
    """What a keep changed, as `6 files +212 −90`. It counts lines in git, so ask only for what is shown."""
    if not cycle.files:
        return None
    return f"{files(cycle.files)} {lines(*cycle.lines)}".rstrip()


def files(count: int) -> str:
    return trn("{count} file", "{count} files", count)


def lines(added: int, removed: int) -> str:
    """Nothing where the files are binary, or too large to count."""
    if not added and not removed:
        return ""
    return f"+{figures.tally(added)} −{figures.tally(removed)}"


def unread(line: UnreadLine) -> str:
    where = tr("line {line}: {why}", line=line.line, why=tr(line.why.value))
    return f"{line.file} {where}" if line.file else where


def unread_in_order(loop: Loop) -> list[UnreadLine]:
    return sorted(loop.unread, key=lambda each: (each.file or "", each.line))


# Tokens and dollars


def dollars(usage: Usage, value: float, written: Written = figures.dollars) -> str:
    """A figure that is made from `usage`, and so has its mark of an estimate or a floor."""
    return figures.marked(written(value), is_estimate=usage.usd_is_estimate, is_floor=usage.usd_is_floor)


def total_dollars(usage: Usage, roomy: bool) -> str | None:
    """It says that it is an estimate even where `≥` takes the place of `~`."""
    usd = usage.rounded_usd
    if usd is None:
        return None
    if not roomy:
        if usage.usd_is_floor and usage.usd_is_estimate:
            return tr("{dollars} est.", dollars=dollars(usage, usd))
        return dollars(usage, usd)
    figure = figures.dollars(usd)
    if usage.usd_is_floor:
        figure = tr("at least {dollars}", dollars=figure)
    if usage.usd_is_estimate:
        figure = tr("{dollars} estimated", dollars=figure)
    return figure


def token_count(count: float | None, is_floor: bool = False) -> str:
    return tr("{count} tokens", count=figures.at_least(figures.short(count), is_floor))


def tokens(loop: Loop) -> str:
    usage = totals(loop).usage
    return token_count(usage.tokens, usage.is_floor)


def per_keep(loop: Loop) -> str:
    total = totals(loop)
    if not total.keeps:
        return tr("no keep yet")
    return tr("per keep {tokens}", tokens=figures.at_least(figures.short(total.tokens_per_keep), total.usage.is_floor))


def dollars_per_keep(loop: Loop) -> str | None:
    total = totals(loop)
    if total.usd_per_keep is None:
        return None
    return tr("{dollars} a keep", dollars=dollars(total.usage, total.usd_per_keep))


def since_keep(loop: Loop) -> str | None:
    """In dollars where they are known, else in tokens, else in cycles."""
    total = totals(loop)
    if not total.keeps:
        return None
    if total.usd_since_keep is not None:
        spent = dollars(total.since_keep, total.usd_since_keep)
    elif total.tokens_since_keep is not None:
        spent = token_count(total.tokens_since_keep, total.since_keep.is_floor)
    else:
        spent = words.rows("cycle", total.rows_since_keep)
    return tr("{spent} since last keep", spent=spent)


def cached(loop: Loop) -> str | None:
    share = totals(loop).usage.cached_share
    if share is None:
        return None
    return tr("{percent} cached", percent=figures.percent(share))


def no_price_for(models: Sequence[str]) -> str | None:
    if not models:
        return None
    return tr("no price for {models}", models=", ".join(models))


def unpriced(loop: Loop) -> str | None:
    return no_price_for(unpriced_models(loop))


def mine(loop: Loop) -> str | None:
    """A person's own prompts beside a night, which are in none of its figures."""
    if loop.mine is None:
        return None
    prompts, usage = loop.mine
    spent = total_dollars(usage, roomy=False) or token_count(usage.tokens, usage.is_floor)
    return trn(
        "not counted: {count} prompt of your own, {spent}",
        "not counted: {count} prompts of your own, {spent}",
        prompts,
        spent=spent,
    )


# Scores


def best_score(loop: Loop) -> str | None:
    found = scores.score(loop)
    if found is None or found.best is None:
        return None
    return tr("best {name} {score}", name=found.name or tr("score"), score=figures.score(found.best))


def score(loop: Loop, named: bool = True) -> str | None:
    """From the baseline to the best, as `score 0.612 → 0.780`."""
    found = scores.score(loop)
    if found is None or (found.first is None and found.best is None):
        return None
    values = dict.fromkeys(each for each in (found.first, found.best) if each is not None)
    way = " → ".join(map(figures.score_column(values), values))
    if not named:
        return way
    return f"{found.name or tr('score')} {way}"


# The context


def history(loop: Loop) -> list[str]:
    """How the context came to be as it is: `88% re-sent`, `read-heavy`, `2 drops`."""
    grown = growth(loop)
    parts: list[str] = []
    if grown.resent_share:
        parts.append(tr("{percent} re-sent", percent=figures.percent(grown.resent_share)))
    if grown.shape:
        parts.append(tr(_SHAPES[grown.shape]))
    if grown.drops:
        parts.append(trn("{count} drop", "{count} drops", grown.drops))
    return parts


def multiple(loop: Loop) -> str | None:
    grown = growth(loop)
    if grown.multiple is None or round(grown.multiple, 1) == 1:
        return None
    return tr("{times} since the start", times=figures.times(grown.multiple))


def per_step(loop: Loop) -> str | None:
    grown = growth(loop)
    if grown.is_bounded:
        return tr("peak {tokens}", tokens=figures.short(grown.peak))
    if grown.per_step is None:
        return None
    return tr("{rise} a step", rise=figures.signed(grown.per_step))


def window_use(loop: Loop, settings: Settings) -> str | None:
    """As `8% of ~1M`. Whoever shows it says that it is the context."""
    window, latest = windows.window(loop, settings), growth(loop).latest
    if not window or not latest:
        return None
    size = words.window_size(window.tokens, window.is_guess)
    return tr("{percent} of {window}", percent=figures.percent(latest.size / window.tokens), window=size)


def context_share(loop: Loop, settings: Settings) -> str | None:
    """As `context 8%`, or `context ~8%` where the window is a guess."""
    window, latest = windows.window(loop, settings), growth(loop).latest
    if not window or not latest:
        return None
    share = figures.percent(latest.size / window.tokens)
    return tr("context {use}", use=figures.marked(share, is_estimate=window.is_guess and share[0].isdigit()))


def forecast(loop: Loop, settings: Settings) -> str | None:
    if is_over(loop):
        return None
    grown, left = growth(loop), windows.steps_left(loop, settings)
    if grown.is_bounded or (left or 0) > FAR_OFF:
        return tr("not filling")
    if left is None:
        return tr("not rising") if grown.shape == "flat" else None
    if left == 0:
        return tr("full at the next step")
    return tr("full in ~{steps}", steps=words.rows("step", left))


def one_line(loop: Loop, settings: Settings, with_growth: bool = True) -> list[str]:
    """The main figures, the most telling first, for a status bar."""
    total = totals(loop)
    cost = total_dollars(total.usage, roomy=False)
    keeps = words.keeps(total.keeps) if has_verdicts(loop) else None
    counted = None if total.tokens is None else tokens(loop)
    if loop.unit == "step":
        parts = [context_share(loop, settings), cost, tokens(loop)]
        if with_growth:
            parts += [multiple(loop), per_step(loop)]
    elif counted is None and cost is None:
        best = scores.best_score(loop)
        parts = [keeps, None if best is None else tr("best {score}", score=figures.score(best))]
    elif keeps is None:
        parts = [cost, counted]
    else:
        parts = [dollars_per_keep(loop) or per_keep(loop), cost or counted, keeps]
    return [words.rows(loop.unit, total.rows, figures.tally(total.rows)), *filter(None, parts)]
