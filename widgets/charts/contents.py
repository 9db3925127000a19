"""Which charts a loop has, and what each of them plots."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise

from ...core.findings.circles import is_repeated, is_repeating
from ...core.findings.growth import growth, is_drop
from ...core.findings.measures import DOLLARS, TOKENS, Measure
from ...core.findings.scores import score
from ...core.findings.series import column, conversation_around
from ...core.findings.totals import has_verdicts, totals
from ...core.findings.windows import steps_left, window
from ...core.model.loop import Loop
from ...core.model.records import RUNNING, Cycle, Step
from ...core.model.settings import Settings
from ...core.text import words
from ...core.text.i18n import tr
from ...core.text.spans import Span
from ..cells import BAR_ROLES
from ..drawing import axes
from ..drawing.content import AxisMark, ChartContent, Guide, Plot, Series
from .rows import Charted, added_up, content_of_rows, ticks_of_rows
from .scores import payoff_chart, score_chart

# A line further above the peak than this many times would flatten the rest.
_NEAR_WINDOW = 2.5
_NEAR_LIMIT = 3
_FARTHEST_FORECAST = 1.5  # times the run's length
_OTHER_CONVERSATIONS = 4


class Mode(Enum):
    SCORE = auto()
    COST = auto()
    TOKENS = auto()
    OWN_AXES = auto()
    PAYOFF = auto()  # the best score against what was spent
    RUNNING_COST = auto()
    RUNNING_TOKENS = auto()


def modes_of(loop: Loop, settings: Settings) -> list[Mode]:
    """Those that its rows have the figures for. The first is the one to start with."""
    total, found = totals(loop), score(loop)
    unwanted: set[Mode] = set()
    if not total.usd:
        unwanted.add(Mode.RUNNING_COST)
    if not total.usd and not (total.tokens and has_verdicts(loop)):
        unwanted.add(Mode.COST)
    if total.tokens is None:
        unwanted |= {Mode.TOKENS, Mode.RUNNING_TOKENS}
    if total.usage.input is None or total.usage.output is None:
        unwanted.add(Mode.OWN_AXES)
    if found is None:
        unwanted.add(Mode.SCORE)
    if found is None or found.best is None or not (total.usd or total.tokens):
        unwanted.add(Mode.PAYOFF)
    modes = [mode for mode in Mode if mode not in unwanted]

    # The window and a ceiling in tokens are lines among the tokens.
    has_token_limit = loop.unit == "step" or TOKENS.ceiling(settings, loop.unit)
    if Mode.TOKENS in modes and (has_token_limit or not total.usd):
        modes.remove(Mode.TOKENS)
        after_score = Mode.SCORE in modes and loop.unit == "cycle"
        modes.insert(1 if after_score else 0, Mode.TOKENS)
    return modes or [Mode.TOKENS]


def modes_beside(first: Mode, modes: Sequence[Mode], most: int) -> list[Mode]:
    """What a screen with room for several charts shows. Input against output is always among them."""
    wanted = [Mode.SCORE, Mode.COST] if first in (Mode.TOKENS, Mode.OWN_AXES) else [Mode.TOKENS, Mode.SCORE, Mode.COST]
    others = [mode for mode in wanted if mode in modes and mode is not first][: most - 1]
    return [first, *sorted(others, key=modes.index)]


def charted(loop: Loop, settings: Settings, mode: Mode, position: int, earlier: Loop | None = None) -> Charted:
    """The tokens of steps are those of the conversation that the row at `position` is in."""
    found = score(loop)
    if found and mode is Mode.SCORE:
        return score_chart(loop, found)
    if found and mode is Mode.PAYOFF:
        return payoff_chart(loop, found)
    if mode is Mode.COST:
        return _cost(loop, settings)
    if mode is Mode.RUNNING_COST:
        return _running_cost(loop, settings)
    if mode is Mode.RUNNING_TOKENS:
        return _running_tokens(loop, settings)
    if loop.unit == "step":
        return _context(loop, settings, position, earlier, has_own_axes=mode is Mode.OWN_AXES)
    return _tokens(loop, settings, range(len(loop.rows)), has_own_axes=mode is Mode.OWN_AXES)


# Cost and tokens


def _cost(loop: Loop, settings: Settings) -> Charted:
    """A bar a row, in the colour of its verdict. Tokens stand in where there is no price."""
    positions = range(len(loop.rows))
    content = content_of_rows(tr("Cost per step") if loop.unit == "step" else tr("Cost per cycle"), loop, positions)
    if not totals(loop).usd:
        content.title = tr("Cost in tokens")
        content.plots = [Plot("bars", column(loop, "tokens"), "spent")]
        _add_limit(content, tr("ceiling"), TOKENS, TOKENS.ceiling(settings, loop.unit))
        return Charted(content, positions)
    content.unit = "dollars"
    content.plots = [Plot("bars", column(loop, "usd"), "spent")]
    if loop.unit == "step":
        content.verdicts = ["warn" if is_repeated(step) else BAR_ROLES.get(step.status, "warn") for step in loop.steps]
        content.verdict_names = {"warn": tr("repeat"), "bad": tr("error")}
    elif loop.cycles[-1].status == RUNNING and is_repeating(loop, positions[-1]):
        content.verdicts = [*content.verdicts[:-1], "warn"]
        content.verdict_names = {"warn": tr("repeating")} | content.verdict_names
    _add_limit(content, tr("ceiling"), DOLLARS, DOLLARS.ceiling(settings, loop.unit))
    return Charted(content, positions)


def _tokens(loop: Loop, settings: Settings, positions: Sequence[int], has_own_axes: bool) -> Charted:
    def series(name: str) -> Series:
        values = column(loop, name)
        return values if len(positions) == len(values) else [values[position] for position in positions]

    content = content_of_rows(tr("Tokens per step") if loop.unit == "step" else tr("Tokens per cycle"), loop, positions)
    content.is_curve = loop.unit == "step"
    usage = totals(loop).usage
    if usage.input is None and usage.unsplit is not None:
        content.plots = [Plot("area", series("unsplit"), "area")]
    else:
        content.plots = [Plot("area", series("input"), "area", tr("input"))]
    if usage.output is not None:
        shape = "line" if has_own_axes else "area"
        content.plots.append(Plot(shape, series("output"), "out", tr("output"), has_own_axis=has_own_axes))
    _add_limit(content, tr("ceiling"), TOKENS, TOKENS.ceiling(settings, loop.unit))
    return Charted(content, positions)


def _running_cost(loop: Loop, settings: Settings) -> Charted:
    positions = range(len(loop.rows))
    content = content_of_rows(tr("Cost so far"), loop, positions)
    content.unit = "dollars"
    content.plots = [Plot("area", added_up(column(loop, "usd")), "spent")]
    _add_limit(content, tr("budget"), DOLLARS, DOLLARS.budget(settings))
    return Charted(content, positions)


def _running_tokens(loop: Loop, settings: Settings) -> Charted:
    """The output lies on top of the input, so that the top edge is what a budget counts."""
    positions = range(len(loop.rows))
    content = content_of_rows(tr("Tokens so far"), loop, positions)
    in_all = added_up(column(loop, "tokens"))
    if totals(loop).usage.output is None:
        content.plots = [Plot("area", in_all, "area")]
    else:
        outputs = added_up(column(loop, "output"))
        inputs = [total - output for total, output in zip(in_all, outputs, strict=True)]
        content.plots = [Plot("area", inputs, "area", tr("input")), Plot("area", in_all, "out", tr("output"))]
    _add_limit(content, tr("budget"), TOKENS, TOKENS.budget(settings))
    return Charted(content, positions)


def _add_limit(content: ChartContent, name: str, measure: Measure, limit: float) -> None:
    if not limit:
        return
    if limit <= _NEAR_LIMIT * _peak(content):
        content.guides.append(Guide(limit, name, "warn"))
    else:
        content.note = f"↑ {name} {measure.written(limit)}"


def _peak(content: ChartContent) -> float:
    return max(filter(None, content.plots[0].values), default=0)


# The context of one conversation


def _context(loop: Loop, settings: Settings, position: int, earlier: Loop | None, has_own_axes: bool) -> Charted:
    positions = _conversation(loop, position) or [position]
    content, _ = _tokens(loop, settings, positions, has_own_axes)
    steps = [loop.steps[each] for each in positions]
    sizes = [(slot, step.context_size) for slot, step in enumerate(steps) if step.context_size]
    drops = [slot for (_, before), (slot, size) in pairwise(sizes) if is_drop(before, size)]
    content.marks = [AxisMark(drops, Span("▼", "warn"), tr("context dropped"))]
    _add_outlook(content, loop, settings, positions)
    _set_repeats_apart(content, steps)
    _add_other_runs(content, loop, positions, earlier)
    content.ticks = ticks_of_rows(loop, positions, content.length)
    return Charted(content, positions)


def steps_of_cycle(cycle: Cycle) -> ChartContent | None:
    """How its context grew, for its own page. None if that would be a single point."""
    steps = [step for step in cycle.steps if step.context_size]
    if len(steps) < 2:
        return None
    content = ChartContent(tr("Tokens per step"), len(steps), axes.numbered(len(steps), lambda slot: slot + 1))
    content.plots = [
        Plot("area", [step.usage.input for step in steps], "area", tr("input")),
        Plot("area", [step.usage.output for step in steps], "out", tr("output")),
    ]
    _set_repeats_apart(content, steps)
    return content


def _set_repeats_apart(content: ChartContent, steps: Sequence[Step]) -> None:
    """The input of steps that only repeat becomes an area of its own colour."""
    are_repeats = list(map(is_repeated, steps))
    if not any(are_repeats):
        return
    inputs = content.plots[0]
    pairs = list(zip(inputs.values, are_repeats, strict=True))
    content.plots[0] = inputs._replace(values=[None if is_repeat else value for value, is_repeat in pairs])
    repeated = [value if is_repeat else None for value, is_repeat in pairs]
    content.plots.insert(1, Plot("area", repeated, "warn", tr("repeat")))


def _conversation(loop: Loop, position: int) -> list[int]:
    """The main agent's steps in it."""
    name = loop.steps[position].conversation
    around = conversation_around(loop, position)
    steps = enumerate(loop.steps[around.start : around.stop], around.start)
    return [each for each, step in steps if step.conversation == name and not step.is_aside]


def _add_outlook(content: ChartContent, loop: Loop, settings: Settings, positions: Sequence[int]) -> None:
    """The window, once the context is near enough to it, and the way there."""
    size = window(loop, settings)
    if size is None or size.tokens > _NEAR_WINDOW * _peak(content):
        return
    content.guides.append(Guide(size.tokens, f"{tr('window')} {words.window_size(size.tokens, size.is_guess)}", "bad"))
    latest, rise, left = growth(loop).latest, growth(loop).per_step, steps_left(loop, settings)
    if latest and rise and left and latest.position == positions[-1] and left <= _FARTHEST_FORECAST * len(positions):
        ahead = [latest.size + steps * rise for steps in range(1, left + 1)]
        content.plots.append(Plot("dots", [None] * len(positions) + ahead, "in", tr("forecast")))
        content.length += left
        content.verdicts = ()


def _add_other_runs(content: ChartContent, loop: Loop, positions: Sequence[int], earlier: Loop | None) -> None:
    """Those that went on at the same time, or else the one before. Each is drawn from its own first step."""
    between = range(positions[0], positions[-1] + 1)
    alongside = {loop.steps[each].conversation: each for each in between if not loop.steps[each].is_aside}
    alongside.pop(loop.steps[positions[0]].conversation, None)
    name = tr("other runs") if alongside else tr("last run")
    if alongside:
        runs = [(loop, each) for each in list(alongside.values())[-_OTHER_CONVERSATIONS:]]
    elif positions[0] > 0 and not loop.turns:  # an agent's earlier run is just another cycle
        runs = [(loop, positions[0] - 1)]
    elif earlier and earlier.unit == "step" and earlier.steps:
        runs = [(earlier, len(earlier.steps) - 1)]
    else:
        return
    for index, (source, position) in enumerate(runs):
        run = _conversation(source, position)
        if len(run) > 1 and not (source is loop and run[0] == positions[0]):
            inputs = [source.steps[each].usage.input for each in run]
            content.plots.append(Plot("line", inputs, "muted", None if index else name))
            content.length = max(content.length, len(inputs))
