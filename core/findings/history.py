"""Night against night: a record for each, and whether the latest change of model or prompt made a difference."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from string import ascii_uppercase
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..assemble.nights import (
    FEWEST_CYCLES,
    first_start,
    last_end,
    latest_night,
    only_rows,
    split_at_pauses,
    start_of,
)
from ..model.loop import Loop
from ..model.records import ERROR, KEEP, Cycle, Row, spent_on
from ..model.usage import Usage, add_up, by_model
from ..model.values import DAY

Changed = Literal["model", "prompt"]

_SHUFFLES = 1000
_CHANCE = 0.05  # a difference that more of the shuffles reach than this could be chance
_MOST_SHUFFLED = 1000  # beyond so many cycles, neighbours are shuffled together, so that the time stays bounded
_ROUNDING = 1e-9


class Yield(Struct, frozen=True):
    """What some cycles cost, and what they bought."""

    cycles: int
    keeps: int | None  # None where cycles have no verdicts
    usage: Usage

    @property
    def usd_per_keep(self) -> float | None:
        if not self.keeps or self.usage.usd is None:
            return None
        return self.usage.usd / self.keeps

    @property
    def tokens_per_keep(self) -> int | None:
        if not self.keeps or self.usage.tokens is None:
            return None
        return self.usage.tokens // self.keeps


class Night(Yield, frozen=True):
    n: int
    started: float
    ended: float
    errors: int
    model: str | None  # the costliest
    prompt: str | None  # a letter that stands for its commonest prompt
    rows: Sequence[Row]
    whole: Loop  # that of all the nights
    changed: tuple[Changed, ...] = ()  # since the last night that was long enough to tell

    @property
    def loop(self) -> Loop:
        """This night alone."""
        return only_rows(self.whole, self.rows)


class YieldOfNights(Yield, frozen=True):
    nights: int


class Shift(NamedTuple):
    """The latest change of model or prompt."""

    what: tuple[Changed, ...]
    n: int  # of the first night after it
    before: YieldOfNights
    after: YieldOfNights
    is_clear: bool  # False if the difference could be chance
    in_dollars: bool  # what keeps were set against; False for tokens


class History(NamedTuple):
    nights: tuple[Night, ...]  # oldest first
    change: Shift | None
    loop: Loop  # all the nights together
    latest: Loop | None  # the latest night, not split at noon
    is_complete: bool = True  # False while older nights are still being read


def history_of(loop: Loop, is_complete: bool = True) -> History:
    """It has no nights if the rows have no times."""
    rows = dated_rows(loop)
    if not last_end(rows):
        return History((), None, loop, None, is_complete)
    groups = [part for group in split_at_pauses(rows) for part in _split_at_noon(group)]
    letters = _prompt_letters(groups)
    nights = [_night(loop, group, index + 1, letters[index]) for index, group in enumerate(groups)]
    nights = _with_changes_marked(nights)
    latest = only_rows(loop, latest_night(rows))
    return History(tuple(nights), _latest_shift(nights), loop, latest, is_complete)


def dated_rows(loop: Loop) -> Sequence[Row]:
    """What nights are made of: cycles, but for a step log, whose one run can go on for weeks."""
    return loop.rows if loop.unit == "step" and not loop.turns and not loop.has_both else loop.cycles


def _split_at_noon(rows: list[Row]) -> list[list[Row]]:
    started, ended = first_start(rows), last_end(rows)
    if ended - started <= DAY:
        return [rows]
    evening = _evening_of(started)

    def evening_of(row: Row) -> date:
        """A row with no time goes with the one before it."""
        nonlocal evening
        if moment := start_of(row):
            evening = max(evening, _evening_of(moment))
        return evening

    return [list(group) for _, group in groupby(rows, key=evening_of)]


def _evening_of(moment: float) -> date:
    return (datetime.fromtimestamp(moment) - timedelta(hours=12)).date()


def _night(whole: Loop, rows: list[Row], n: int, prompt: str | None) -> Night:
    statuses = Counter(row.status for row in rows)
    started, ended = first_start(rows), last_end(rows)
    return Night(
        cycles=len(rows),
        keeps=statuses[KEEP] if whole.has_verdicts else None,
        usage=spent_on(rows),
        n=n,
        started=started,
        ended=ended,
        errors=statuses[ERROR],
        model=_costliest_model(rows),
        prompt=prompt,
        rows=rows,
        whole=whole,
    )


def _costliest_model(rows: list[Row]) -> str | None:
    calls = [call for row in rows for call in _calls_to_models(row)]
    usages = by_model(share for call in calls for share in call.parts if share.model)
    all_have_prices = all(usage.usd is not None for usage in usages.values() if usage.tokens)

    def cost(model: str | None) -> float:
        usage = usages[model]
        return (usage.usd if all_have_prices else usage.tokens) or 0

    return max(usages, key=cost, default=None)


def _calls_to_models(row: Row) -> Sequence[Row]:
    return row.steps if isinstance(row, Cycle) and row.steps else (row,)


def _prompt_letters(nights: list[list[Row]]) -> list[str | None]:
    """A prompt that comes back has its old letter."""
    letter_of: dict[int, str] = {}
    letters: list[str | None] = []
    previous = None
    for rows in nights:
        prompt = _commonest_prompt(rows, previous)
        if prompt is None:
            letters.append(None)
            continue
        letters.append(letter_of.setdefault(prompt, _letter(len(letter_of))))
        previous = prompt
    return letters


def _commonest_prompt(rows: list[Row], previous: int | None) -> int | None:
    """In a tie, the prompt has not changed. A loop that has a new prompt for each cycle has no commonest."""
    turns = [row.turn for row in rows if isinstance(row, Cycle) and row.turn]
    uses = Counter(turn.prompt_hash for turn in turns if turn.prompt_hash is not None)
    if not uses or len(uses) == uses.total() >= FEWEST_CYCLES:
        return None
    return max(uses, key=lambda prompt: (uses[prompt], prompt == previous))


def _letter(index: int) -> str:
    """A to Z, and then AA."""
    rounds, place = divmod(index, len(ascii_uppercase))
    return (_letter(rounds - 1) if rounds else "") + ascii_uppercase[place]


def _with_changes_marked(nights: list[Night]) -> list[Night]:
    marked: list[Night] = []
    model = prompt = None
    for night in nights:
        changed: list[Changed] = []
        if night.cycles >= FEWEST_CYCLES:
            if model and night.model and night.model != model:
                changed.append("model")
            if prompt and night.prompt and night.prompt != prompt:
                changed.append("prompt")
            model = night.model or model
            prompt = night.prompt or prompt
        marked.append(replace(night, changed=tuple(changed)))
    return marked


def _latest_shift(nights: list[Night]) -> Shift | None:
    nights = [night for night in nights if night.cycles >= FEWEST_CYCLES]
    changes = [index for index, night in enumerate(nights) if night.changed]
    if not changes:
        return None
    previous, latest = [0, *changes][-2:]
    before, after = nights[previous:latest], nights[latest:]
    in_dollars = _all_have_prices(_rows_of(before + after))
    return Shift(
        what=after[0].changed,
        n=after[0].n,
        before=_yield_of(before),
        after=_yield_of(after),
        is_clear=_is_clear(_rows_of(before), _rows_of(after), in_dollars),
        in_dollars=in_dollars,
    )


def _yield_of(nights: list[Night]) -> YieldOfNights:
    keeps = [night.keeps for night in nights if night.keeps is not None]
    return YieldOfNights(
        cycles=sum(night.cycles for night in nights),
        keeps=sum(keeps) if keeps else None,
        usage=add_up(night.usage for night in nights),
        nights=len(nights),
    )


def _rows_of(nights: list[Night]) -> list[Row]:
    return [row for night in nights for row in night.rows]


class _Outcome(NamedTuple):
    keeps: int
    cost: float


def _all_have_prices(rows: list[Row]) -> bool:
    return all(row.usage.usd is not None for row in rows if row.usage.tokens) and bool(spent_on(rows).usd)


def _is_clear(before: list[Row], after: list[Row], in_dollars: bool) -> bool:
    """Whether dealing the cycles out anew between the sides seldom gives as large a difference."""
    together = math.ceil(len(before + after) / _MOST_SHUFFLED)
    fewer, more = sorted((_outcomes(side, together, in_dollars) for side in (before, after)), key=len)
    outcomes = fewer + more
    total = _sum_of(outcomes)

    def difference(one_side: list[_Outcome]) -> float:
        """In keeps for each dollar or token."""
        one = _sum_of(one_side)
        other = _Outcome(total.keeps - one.keeps, total.cost - one.cost)
        return abs(_rate(one) - _rate(other))

    seen = difference(fewer) * (1 - _ROUNDING)
    shuffler = random.Random(0)
    as_large = sum(difference(shuffler.sample(outcomes, len(fewer))) >= seen for _ in range(_SHUFFLES))
    return as_large < _CHANCE * _SHUFFLES


def _outcomes(rows: list[Row], together: int, in_dollars: bool) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    for first in range(0, len(rows), together):
        neighbours = rows[first : first + together]
        usage = spent_on(neighbours)
        cost = usage.usd if in_dollars else usage.tokens
        outcomes.append(_Outcome(keeps=sum(row.status == KEEP for row in neighbours), cost=cost or 0))
    return outcomes


def _sum_of(outcomes: list[_Outcome]) -> _Outcome:
    keeps, costs = zip(*outcomes, strict=True)
    return _Outcome(sum(keeps), math.fsum(costs))


def _rate(outcome: _Outcome) -> float:
    return outcome.keeps / outcome.cost if outcome.cost > 0 else 0
