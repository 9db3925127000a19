"""The top of a screen: which loop it is, and the figures that matter."""

from collections.abc import Container, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from ..core.findings.growth import growth
from ..core.findings.quota import ALARM
from ..core.findings.scores import score
from ..core.findings.totals import has_verdicts, totals
from ..core.findings.windows import is_outgrown, steps_left
from ..core.live.snapshot import Snapshot
from ..core.model.loop import Loop
from ..core.model.records import KEEP
from ..core.report import phrases
from ..core.text import figures, words
from ..core.text.i18n import tr
from ..core.text.spans import DOT, Line, Span, clip, fitted, join, left, listed, listed_within, spread, text_of
from .drawing.lines import banded, figured
from .gauges import gauge_line, gauges_of

MOST_LINES = 3  # under the title
_FARTHEST_FORECAST = 1000  # steps
_BETWEEN_TILES = range(3, 9)  # columns
# Figures of one topic share a line.
_COUNTS, _RATES, _SCORE = range(3)


class Figure(NamedTuple):
    """A phrase with a number in it, such as `$1.27 a keep`."""

    phrase: str
    topic: int
    is_extra: bool = False  # shown only where there is room to spare
    role: str = "bold"
    longer: str | None = None  # the phrase, where there is room for more
    value: str | None = None  # what stands out in a tile, if that is not the phrase's first number
    caption: str | None = None  # what stands below that, if not the rest of the phrase


def title_line(name: str, mark: Span, status: Line, width: int) -> Line:
    return banded(spread([Span(mark.text + " ", mark.role), Span(name, "bold")], status, width), width)


def full_name(snapshot: Snapshot) -> str:
    """With its agent, as the names of an overview have it already."""
    if not snapshot.agent or DOT + snapshot.agent in snapshot.name:
        return snapshot.name
    return snapshot.name + DOT + snapshot.agent


# Which figures there are


def figures_of(snapshot: Snapshot, loop: Loop, with_growth: bool = True) -> list[Figure]:
    """In the order in which they are read. `loop` is the snapshot's, with the rows that are listed."""
    if not loop.rows:
        return []
    found = [*_counts(snapshot, loop), *_spending(loop)]
    if loop.unit == "cycle":
        found += [*_rates(loop), *_score(loop)]
    elif with_growth:
        found += _growth(snapshot, loop)
    return found + _extras(loop)


def _counts(snapshot: Snapshot, loop: Loop) -> list[Figure]:
    count = words.rows(loop.unit, len(loop.rows), figures.tally(len(loop.rows)))
    since = snapshot.loop.since or (loop.cycles[0].started if snapshot.agent and loop.cycles else None)
    longer = tr("{rows} since {time}", rows=count, time=figures.moment(since, snapshot.now)) if since else None
    found = [Figure(count, _COUNTS, longer=longer)]
    keeps = totals(loop).keeps if loop.unit == "cycle" else sum(cycle.status == KEEP for cycle in loop.cycles)
    if keeps or has_verdicts(loop):
        found.append(Figure(words.keeps(keeps), _COUNTS, role="good bold" if keeps else "bold"))
    return found


def _spending(loop: Loop) -> list[Figure]:
    total = totals(loop)
    if dollars := phrases.total_dollars(total.usage, roomy=False):
        return [Figure(dollars, _COUNTS, longer=tr("{dollars} spent", dollars=dollars))]
    if total.tokens is None and score(loop):
        return []
    return [Figure(phrases.tokens(loop), _COUNTS)]


def _rates(loop: Loop) -> list[Figure]:
    """What a keep costs or, where nothing is judged, a cycle."""
    total = totals(loop)
    if has_verdicts(loop):
        return [*_per_keep(loop), *_since_keep(loop)]
    # As in the recap, a cycle that was refused and has no counts does not lower the average.
    counted = total.rows if total.tokens is None else total.rows - total.rows_without_tokens
    if counted > 1 and total.usd is not None:
        return [Figure(tr("{dollars} a cycle", dollars=phrases.dollars(total.usage, total.usd / counted)), _RATES)]
    if counted > 1 and total.tokens:
        each = phrases.token_count(total.tokens_per_row, total.usage.is_floor)
        return [Figure(tr("{tokens} a cycle", tokens=each), _RATES)]
    return []


def _per_keep(loop: Loop) -> list[Figure]:
    total = totals(loop)
    if in_dollars := phrases.dollars_per_keep(loop):
        return [Figure(in_dollars, _RATES)]
    if total.tokens_per_keep is None:
        return []
    count = figures.at_least(figures.short(total.tokens_per_keep), total.usage.is_floor)
    longer = tr("{tokens} a keep", tokens=phrases.token_count(total.tokens_per_keep, total.usage.is_floor))
    return [Figure(tr("{tokens} a keep", tokens=count), _RATES, longer=longer)]


def _since_keep(loop: Loop) -> list[Figure]:
    total, said = totals(loop), phrases.since_keep(loop)
    if said is None or (not total.rows_since_keep and total.since_keep.is_free):
        return []
    if total.usd_since_keep is not None or total.tokens_since_keep is None:
        return [Figure(said, _RATES)]
    count = figures.at_least(figures.short(total.tokens_since_keep), total.since_keep.is_floor)
    return [Figure(tr("{spent} since last keep", spent=count), _RATES, longer=said)]


def _score(loop: Loop) -> list[Figure]:
    named = phrases.score(loop)
    return [Figure(named, _SCORE, value=phrases.score(loop, named=False))] if named else []


def _growth(snapshot: Snapshot, loop: Loop) -> list[Figure]:
    found: list[Figure] = []
    if multiple := phrases.multiple(loop):
        found.append(Figure(multiple, _RATES))
    # The models' windows come with the price list, a moment after the first frame.
    if snapshot.settings.list_prices and is_outgrown(loop, snapshot.settings):
        found.append(Figure(tr("context window unknown"), _SCORE, value=figures.UNKNOWN))
    elif _is_filling(snapshot, loop) and (forecast := phrases.forecast(loop, snapshot.settings)):
        found.append(Figure(forecast, _RATES, is_extra=True, value=forecast, caption=tr("context window")))
    if growth(loop).latest and (rise := phrases.per_step(loop)):
        found.append(Figure(rise, _RATES, is_extra=True))
    return found


def _is_filling(snapshot: Snapshot, loop: Loop) -> bool:
    left = steps_left(loop, snapshot.settings)
    return left is not None and left <= _FARTHEST_FORECAST and not growth(loop).is_bounded


def _extras(loop: Loop) -> list[Figure]:
    total = totals(loop)
    found: list[Figure] = []
    if total.errors:
        found.append(Figure(words.errors(total.errors), _COUNTS, is_extra=True, role="bad bold"))
    if total.usd is not None and total.tokens is not None:
        found.append(Figure(phrases.tokens(loop), _COUNTS, is_extra=True))
    if cached := phrases.cached(loop):
        found.append(Figure(cached, _COUNTS, is_extra=True))
    return found


# As a few lines


def figure_lines(
    snapshot: Snapshot, loop: Loop, width: int, *, with_growth: bool = True, alerted: Container[str] = ()
) -> list[Line]:
    """The figures and the gauges. `alerted` are the kinds of gauge whose alert is on screen, and says the same."""
    if snapshot.progress is not None:
        return [fitted([Span(tr("still counting the totals…"), "muted")], width)]
    found = figures_of(snapshot, loop, with_growth)
    texts = _packed(found, width)
    roles = {phrase: figure.role for figure in found for phrase in (figure.phrase, figure.longer)}
    lines = [fitted(_coloured(text, roles), width) for text in texts[:MOST_LINES]]
    gauges = [gauge for gauge in gauges_of(snapshot, loop) if gauge.kind not in alerted]
    is_urgent = any(gauge.share > ALARM for gauge in gauges)
    if gauges and (len(lines) < MOST_LINES or is_urgent):
        lines[MOST_LINES - 1 :] = [gauge_line(gauges, width)]
    return lines


def _coloured(text: str, roles: Mapping[str | None, str]) -> Line:
    return join((figured(phrase, roles.get(phrase, "bold")) for phrase in text.split(DOT)), DOT)


def _packed(found: Sequence[Figure], width: int) -> list[str]:
    """A line a topic, or fewer where they fit together. Longer phrases and extras then take what room is left."""
    lines: list[list[str]] = []

    def fits(phrases: list[str]) -> bool:
        return cell_len(listed(*phrases)) <= width

    for _, of_topic in groupby((each for each in found if not each.is_extra), key=lambda each: each.topic):
        said = [_shortened(figure, width) for figure in of_topic]
        if lines and fits(lines[-1] + said):
            lines[-1] += said
        else:
            lines.append(said)
    for figure in found:
        for line in lines:
            longer = [figure.longer or each if each == figure.phrase else each for each in line]
            if fits(longer):
                line[:] = longer
    for figure in (each for each in found if each.is_extra):
        # Growth goes with growth, at the end, and counts with the counts at the start.
        candidates = lines if figure.topic == _COUNTS else reversed(lines)
        line = next((line for line in candidates if fits([*line, figure.phrase])), None)
        if line is not None:
            line.append(figure.phrase)
        elif figure.topic != _COUNTS and len(lines) < MOST_LINES - 1:
            lines.append([figure.phrase])
    return [listed_within(line, width) for line in lines]


def _shortened(figure: Figure, width: int) -> str:
    """A long name gives way to its value."""
    if cell_len(figure.phrase) <= width or not figure.value or not figure.phrase.endswith(" " + figure.value):
        return figure.phrase
    name = figure.phrase.removesuffix(" " + figure.value)
    return f"{clip(name, width - cell_len(figure.value) - 1)} {figure.value}"


# As tiles


def tile_lines(found: Sequence[Figure], width: int) -> list[Line]:
    """Each figure's number, with the rest of its phrase below it."""
    tiles: list[tuple[Span, str, int]] = []
    room = width + _BETWEEN_TILES.start
    for figure in found:
        value, caption = _split(figure)
        size = max(cell_len(value), cell_len(caption))
        if size + _BETWEEN_TILES.start <= room:
            tiles.append((Span(value, figure.role), caption, size))
            room -= size + _BETWEEN_TILES.start
    gap = min(_BETWEEN_TILES[-1], _BETWEEN_TILES.start + room // max(1, len(tiles)))
    values = [Span(left(value.text, size + gap), value.role) for value, _, size in tiles]
    captions = [Span(left(caption, size + gap), "muted") for _, caption, size in tiles]
    return [values, captions]


def _split(figure: Figure) -> tuple[str, str]:
    phrase = figure.longer or figure.phrase
    numbers = [span for span in figured(phrase) if span.role == "bold"]
    value = figure.value or text_of(numbers[:1]) or figures.UNKNOWN
    return value, figure.caption or " ".join(phrase.replace(value, " ", 1).split())
