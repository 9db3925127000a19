"""Cycles from an agent's sessions. A cycle is one prompt's work; verdicts.py then says what became of it."""

from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from ..formats.drafts import Origin, SessionDraft, StepDraft, TotalDraft, TurnDraft
from ..formats.recorder import Recorder
from ..model.loop import order_of
from ..model.records import AgentCycle, Cycle, Step
from ..model.sessions import Ending, Session, Turn
from .prices import Prices
from .settling import settled, with_remainder
from .steps import made_of, model_of, seconds_between

# In a person's session, fewer rounds of a Stop hook's feedback are a check on one prompt's work, and no loop.
_ROUNDS_OF_A_LOOP = 3


class Work(NamedTuple):
    """A turn, and what it cost. The cycle has no verdict yet, and may turn out to be no row."""

    turn: Turn
    cycle: Cycle
    heard: int  # the latest turn to have had a line has the highest


class _Attendance(NamedTuple):
    is_unattended: bool
    is_mine: bool


class _Recipe(NamedTuple):
    """All that a `Work` is made from."""

    drafts: tuple[TurnDraft, ...]
    version: int
    session: Session
    attendance: _Attendance
    is_last: bool


class Turns:
    """Works out again only the sessions, turns and steps that have changed."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._sessions: dict[SessionDraft, tuple[int, list[Work]]] = {}
        self._works: dict[TurnDraft, tuple[_Recipe, Work]] = {}
        self._steps: dict[StepDraft, tuple[int, Step]] = {}
        self._totals: dict[TotalDraft, tuple[int, dict[StepDraft, Step]]] = {}

    def of(self, recorder: Recorder) -> list[Work]:
        """In the order of their times, whatever order the logs were read in."""
        works = [work for draft in recorder.sessions.values() for work in self._of_session(draft)]
        return sorted(works, key=attrgetter("turn.order"))

    def _of_session(self, draft: SessionDraft) -> list[Work]:
        known = self._sessions.get(draft)
        if known and known[0] == draft.version:
            return known[1]
        groups = _by_cycle(draft)
        works: list[Work] = []
        for group, attendance in zip(groups, _attendances(groups, draft.session), strict=True):
            version = max(turn.version for turn in group)
            works.append(self._work(_Recipe(group, version, draft.session, attendance, group is groups[-1])))
        self._sessions[draft] = draft.version, works
        return works

    def _work(self, recipe: _Recipe) -> Work:
        known = self._works.get(recipe.drafts[0])
        if known and known[0] == recipe:
            return known[1]
        turn = _turn(recipe)
        work = Work(turn, self._cycle(recipe.drafts, turn), heard=max(draft.heard for draft in recipe.drafts))
        self._works[recipe.drafts[0]] = recipe, work
        return work

    def _cycle(self, drafts: tuple[TurnDraft, ...], turn: Turn) -> Cycle:
        if told := drafts[-1].row:
            return replace(self._prices.priced(told), turn=turn)
        steps = sorted((self._step(step) for draft in drafts for step in draft.steps), key=order_of)
        cycle = AgentCycle(
            time=turn.last_line,
            seconds=seconds_between(turn.started, turn.last_line),
            model=model_of(steps),
            conversation=turn.session.id,
            turn=turn,
        )
        return made_of(cycle, steps)

    def _step(self, draft: StepDraft) -> Step:
        step = self._paid_from(draft.total)[draft] if draft.total else self._priced(draft)
        for total in draft.later_totals:
            step = with_remainder(step, total, self._prices)
        return step

    def _priced(self, draft: StepDraft) -> Step:
        known = self._steps.get(draft)
        if known is None or known[0] != draft.version:
            known = self._steps[draft] = draft.version, self._prices.priced(_with_calls(draft))
        return known[1]

    def _paid_from(self, total: TotalDraft) -> dict[StepDraft, Step]:
        known = self._totals.get(total)
        if known and known[0] == total.version:
            return known[1]
        drafts = sorted({each for each in total.steps if each.total is total}, key=lambda each: order_of(each.step))
        steps = settled([_with_calls(draft) for draft in drafts], total.total, self._prices)
        paid = dict(zip(drafts, steps, strict=True))
        self._totals[total] = total.version, paid
        return paid


def _with_calls(draft: StepDraft) -> Step:
    if not draft.calls:
        return draft.step
    return replace(draft.step, calls=tuple([each.call for each in draft.calls]))


def _is_headless(turn: TurnDraft, session: Session) -> bool | None:
    return session.headless if turn.headless is None else turn.headless


def _by_cycle(draft: SessionDraft) -> list[tuple[TurnDraft, ...]]:
    """Each turn is a cycle, but for a few rounds of a hook's feedback on what a person has asked for."""
    prompts: list[list[TurnDraft]] = []
    for turn in draft.turns:
        if turn.origin is Origin.HOOK and prompts:
            prompts[-1].append(turn)
        else:
            prompts.append([turn])
    cycles: list[tuple[TurnDraft, ...]] = []
    for turns in prompts:
        rounds = len(turns) - 1
        if rounds < _ROUNDS_OF_A_LOOP and _is_headless(turns[0], draft.session) is False:
            cycles.append(tuple(turns))
        else:
            cycles += [(turn,) for turn in turns]
    return cycles


def _attendances(cycles: list[tuple[TurnDraft, ...]], session: Session) -> list[_Attendance]:
    origins = [turns[0].origin for turns in cycles]
    first_by_client = origins.index(Origin.CLIENT) if Origin.CLIENT in origins else None
    attendances: list[_Attendance] = []
    for index, turns in enumerate(cycles):
        is_fed_back = origins[index + 1 : index + 2] == [Origin.HOOK]
        sets_off_a_loop = is_fed_back or index + 1 == first_by_client
        headless = _is_headless(turns[0], session)
        if headless or sets_off_a_loop or origins[index] in (Origin.CLIENT, Origin.HOOK):
            attendances.append(_Attendance(is_unattended=True, is_mine=False))
        elif headless is None:
            # The log does not say. A loop's session has one prompt, and a person's soon has more.
            attendances.append(_Attendance(is_unattended=len(cycles) == 1, is_mine=False))
        else:
            attendances.append(_Attendance(is_unattended=False, is_mine=True))
    return attendances


def _turn(recipe: _Recipe) -> Turn:
    drafts = recipe.drafts
    first, last = drafts[0], drafts[-1]
    since_its_ending = last.calls[last.first_open_call :]
    turn = Turn(
        session=recipe.session,
        order=(first.started or first.order[0], first.order[1]),
        started=first.started,
        last_line=last.last_line,
        ending=last.ending,
        reason=last.reason,
        resets=last.resets,
        calls=tuple([each.call for draft in drafts for each in draft.calls]),
        open_calls=tuple([each.call for each in since_its_ending if not each.call.is_answered]),
        asks_for=last.asks_for,
        retries=last.retries,
        retrying_since=last.retrying_since,
        retry_reason=last.retry_reason,
        denied=tuple(dict.fromkeys(chain.from_iterable(draft.denied for draft in drafts))),
        prompt_hash=first.prompt_hash,
        folders=tuple(dict.fromkeys(chain.from_iterable(draft.folders for draft in drafts))),
        branch=last.branch or first.branch,
        is_unattended=recipe.attendance.is_unattended,
        is_mine=recipe.attendance.is_mine,
    )
    return _as_its_client_says(turn) if recipe.is_last else turn


def _as_its_client_says(turn: Turn) -> Turn:
    """A client can know more of a session than it has written to the log."""
    match turn.session.client_state:
        case "waiting":
            tool = turn.asks_for or next((call.name for call in reversed(turn.open_calls)), "")
            return replace(turn, ending=None, reason=None, asks_for=tool)
        case "working" if turn.ending in (None, Ending.FINISHED):
            return replace(turn, ending=None, asks_for=None)
        case "idle" if turn.ending is None:
            return replace(turn, ending=Ending.FINISHED, open_calls=(), asks_for=None, retries=0)
        case "gone" if turn.ending is None:
            return replace(turn, ending=Ending.CUT_OFF, open_calls=(), asks_for=None, retries=0)
        case _:
            return turn
