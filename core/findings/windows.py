"""How large a model's context window is, and when a conversation came near its end."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..assemble.prices import Prices
from ..model.loop import Loop, cycle_of_steps, once_per_cycle, once_per_loop
from ..model.records import Cycle, Step
from ..model.settings import Settings, alarm_level
from .blocks import RowBlock, blocks
from .growth import growth
from .states import is_over
from .totals import cycles_are_turns

ASSUMED_WINDOW = 200_000
# The price list takes 0.2 s to load. But for those that make images, no model that it lists under one of these
# names has a smaller window, whoever sells it. So a context that is well within this size is judged without the list.
# The first name that fits counts.
_SMALLEST_WINDOWS = {
    **dict.fromkeys(("claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8", "claude-sonnet-4-6"), 1_000_000),
    **dict.fromkeys(("claude-opus-5", "claude-sonnet-5", "claude-fable"), 264_000),
    **dict.fromkeys(("claude-opus", "claude-sonnet", "claude-haiku-4-5"), 200_000),
    **dict.fromkeys(("claude", "gpt-4.1", "gpt-5.3", "gpt-5-chat", "o3", "o4", "gemini-3", "grok-4", "kimi"), 128_000),
    **dict.fromkeys(("gpt-5", "gpt-6"), 264_000),
}


def smallest_window(model: str) -> int | None:
    own_name = model.lower().rpartition("/")[2]
    if "image" in own_name:
        return None
    return next((tokens for start, tokens in _SMALLEST_WINDOWS.items() if own_name.startswith(start)), None)


class Window(NamedTuple):
    tokens: int
    source: Literal["flag", "trace", "model", "assumed"]

    @property
    def is_guess(self) -> bool:
        return self.source in ("model", "assumed")


class Windows:
    """The window of each model, from the settings, the log or the price list."""

    def __init__(self, settings: Settings, logged: dict[str | None, int]) -> None:
        self._asked_for = settings.window
        self._prices = Prices(settings)
        self._logged = logged
        self.of = cache(self._window_of)
        self.safe_size = cache(self._safe_size)

    def _window_of(self, model: str | None, provider: str | None = None) -> Window | None:
        if self._asked_for == 0:
            return None
        if told := self._told(model):
            return told
        if model and (listed := self._prices.listed_window(model, provider)):
            return Window(listed, "model")
        return Window(ASSUMED_WINDOW, "assumed")

    def _safe_size(self, model: str | None, provider: str | None) -> int:
        """A context up to this size raises no alert. It is found without the slow price list where that can be done."""
        if model and not self._told(model) and (smallest := smallest_window(model)):
            return alarm_level(smallest)
        found = self.of(model, provider)
        return alarm_level(found.tokens) if found else 0

    def _told(self, model: str | None) -> Window | None:
        if asked_for := self._asked_for or self._prices.own_window(model):
            return Window(asked_for, "flag")
        if logged := self._logged.get(model) or self._logged.get(None):
            return Window(logged, "trace")
        return None


def windows_of(loop: Loop, settings: Settings) -> Windows:
    """The same object for as long as nothing that it rests on changes, so that results can be kept under it."""
    relevant = Settings(window=settings.window, own_prices=settings.own_prices, list_prices=settings.list_prices)
    return _windows(relevant, tuple(loop.windows.items()))


@lru_cache(maxsize=64)
def _windows(settings: Settings, logged: tuple[tuple[str | None, int], ...]) -> Windows:
    return Windows(settings, dict(logged))


def window(loop: Loop, settings: Settings) -> Window | None:
    """Of the newest conversation."""
    if loop.unit != "step" and not loop.has_both and not loop.steps:
        return None
    latest = growth(loop).latest
    step = loop.steps[latest.position] if latest else Step()
    found = windows_of(loop, settings).of(step.model, step.provider)
    if found and found.is_guess and is_outgrown(loop, settings):
        return None
    return found


def is_outgrown(loop: Loop, settings: Settings) -> bool:
    """Whether a step was larger than a guessed window, which proves the guess wrong."""
    return any(crowding.outgrew_a_guess for crowding in crowdings(loop, settings))


def steps_left(loop: Loop, settings: Settings) -> int | None:
    if is_over(loop):
        return None
    found = window(loop, settings)
    return growth(loop).steps_until(found.tokens) if found else None


# Near the end of the window


class Crowding(Struct):
    """Steps in a row of one conversation, each over 80% of the window."""

    first_row: int
    last_row: int
    first_step: Step
    last_step: Step
    peak: int
    window: Window
    outgrew_a_guess: bool
    goes_on: bool = True  # no smaller step has followed

    def extend(self, later: "Crowding") -> None:
        self.peak = max(self.peak, later.peak) if later.window == self.window else later.peak
        self.last_row, self.last_step, self.window = later.last_row, later.last_step, later.window
        self.outgrew_a_guess |= later.outgrew_a_guess


class _Spell(NamedTuple):
    """Steps in a row of one conversation that are all crowded, or that all have room."""

    conversation: str | None
    crowding: Crowding | None


def crowdings(loop: Loop, settings: Settings) -> list[Crowding]:
    """Oldest first."""
    if settings.window == 0 or not loop.steps:
        return []
    windows = windows_of(loop, settings)
    known = _known_crowdings(loop)
    if windows not in known:
        known[windows] = _find_crowdings(loop, windows)
    return known[windows]


@once_per_loop
def _known_crowdings(loop: Loop) -> dict[Windows, list[Crowding]]:
    return {}


@once_per_cycle
def _known_spells(cycle: Cycle) -> dict[Windows, list[_Spell]]:
    return {}


def _spells_in(cycle: Cycle, windows: Windows) -> list[_Spell]:
    known = _known_spells(cycle)
    if windows not in known:
        known[windows] = _spells(cycle.steps, windows)
    return known[windows]


def _has_a_crowding(block: RowBlock, windows: Windows) -> bool:
    question = _has_a_crowding, windows
    if question not in block.known:
        cycles = [row for row in block.rows if isinstance(row, Cycle)]
        block.known[question] = any(spell.crowding for cycle in cycles for spell in _spells_in(cycle, windows))
    return block.known[question]


def _find_crowdings(loop: Loop, windows: Windows) -> list[Crowding]:
    if loop.unit == "cycle" and cycles_are_turns(loop):
        has_any = any(_has_a_crowding(block, windows) for block in blocks(loop))
        return _crowdings_by_cycle(loop.cycles, windows) if has_any else []
    found = [spell.crowding for spell in _spells(loop.steps, windows) if spell.crowding]
    if loop.unit == "cycle":
        for crowding in found:
            crowding.first_row = _cycle_of(loop, crowding.first_row)
            crowding.last_row = max(crowding.first_row, _cycle_of(loop, crowding.last_row))
    return found


def _cycle_of(loop: Loop, step: int) -> int:
    """The last one, for a step of a join that is in none."""
    position = cycle_of_steps(loop)[step]
    return position if position >= 0 else len(loop.cycles) - 1


def _crowdings_by_cycle(cycles: Sequence[Cycle], windows: Windows) -> list[Crowding]:
    """It goes through the steps of only the cycles that have changed. A crowding can go on into the next cycle."""
    found: list[Crowding] = []
    going_on: dict[str | None, Crowding] = {}
    for row, cycle in enumerate(cycles):
        for conversation, crowding in _spells_in(cycle, windows):
            if crowding:
                in_this_row = replace(crowding, first_row=row, last_row=row, goes_on=True)
                if conversation in going_on:
                    going_on[conversation].extend(in_this_row)
                else:
                    going_on[conversation] = in_this_row
                    found.append(in_this_row)
            elif conversation in going_on:
                going_on.pop(conversation).goes_on = False
    return found


def _spells(steps: Sequence[Step], windows: Windows) -> list[_Spell]:
    """In the order that they began. Their rows are positions among these steps."""
    spells: list[_Spell] = []
    latest: dict[str | None, _Spell] = {}
    for position, step in enumerate(steps):
        size = step.context_size
        if not size:
            continue
        is_safe = size <= windows.safe_size(step.model, step.provider)
        crowding = None if is_safe else _crowding_at(position, step, windows)
        before = latest.get(step.conversation)
        if before and before.crowding and crowding:
            before.crowding.extend(crowding)
        elif before is None or before.crowding or crowding:
            if before and before.crowding:
                before.crowding.goes_on = False
            latest[step.conversation] = _Spell(step.conversation, crowding)
            spells.append(latest[step.conversation])
    return spells


def _crowding_at(position: int, step: Step, windows: Windows) -> Crowding | None:
    found = windows.of(step.model, step.provider)
    if found is None or step.context_size <= alarm_level(found.tokens):
        return None
    return Crowding(
        first_row=position,
        last_row=position,
        first_step=step,
        last_step=step,
        peak=step.context_size,
        window=found,
        outgrew_a_guess=found.is_guess and step.context_size > found.tokens,
    )
