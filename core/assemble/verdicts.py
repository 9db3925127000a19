"""What became of each of an agent's cycles: keep, error, running, discard or ok."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from ..model.records import DISCARD, ERROR, KEEP, OK, RUNNING, Commit, Cycle, Holds
from ..model.sessions import Ending, Turn
from ..model.usage import as_floor
from ..text.i18n import tr
from .keeps import Made
from .nights import nights_of
from .steps import lacks_its_usage

_SHORT_ID = 7
_FEWEST_TO_EXPECT = 5  # cycles of a night that follows one with keeps
_MOST_NOTES_NAMED = 3


def abandoned(turns: Sequence[Turn], roots: Sequence[Path | None]) -> set[int]:
    """The keys of open turns that were silent while a later one in their work tree ran from start to end."""
    open_turns = [(turn, root) for turn, root in zip(turns, roots, strict=True) if turn.ending is None]
    if not open_turns:
        return set()
    last_ended = {root: turn for turn, root in zip(turns, roots, strict=True) if turn.ending}
    return {
        turn.key
        for turn, root in open_turns
        if root in last_ended and turn.session.client_state is None and _began_after(last_ended[root], turn)
    }


def _began_after(later: Turn, turn: Turn) -> bool:
    """Whether `turn` has had no line since `later` began. Without times, only their order is known."""
    if later.started and turn.last_line and later.started != turn.last_line:
        return later.started > turn.last_line
    return later.order > turn.order


def is_a_row(cycle: Cycle, turn: Turn, made: Made | None) -> bool:
    """A turn that never called the model is none, unless it is still open or has failed."""
    if cycle.step_count != 0 or turn.ending is None or (made and made.commits):
        return True
    return _failure(turn) is not None


def expecting_commits(cycles: Sequence[Cycle], made: Mapping[int, Made]) -> set[int]:
    """The keys of the turns for which having no commit is a discard."""

    def made_by(cycle: Cycle) -> Made:
        return made.get(cycle.turn.key, Made()) if cycle.turn else Made()

    mine = [cycle for cycle in cycles if cycle.is_mine]
    expected: set[int] = set()
    for nights in (nights_of(cycles), [mine]):
        follows_keeps = False
        for night in nights:
            has_tried = any(made_by(cycle).has_tried for cycle in night)
            if has_tried or (follows_keeps and len(night) >= _FEWEST_TO_EXPECT):
                expected.update(cycle.turn.key for cycle in night if cycle.turn)
            follows_keeps = any(commit.is_kept for cycle in night for commit in made_by(cycle).commits)
    return {key for key in expected if key in made and not made[key].blind_spot}


def judged(cycle: Cycle, turn: Turn, commits: tuple[Commit, ...], expects_commits: bool) -> Cycle:
    cycle = replace(cycle, turn=turn, commits=commits)
    if cycle.step_count is None:
        return cycle  # its client has told of it at once, with its status
    if lacks_its_usage(cycle):
        cycle = replace(cycle, usage=as_floor(cycle.usage))
    if kept := cycle.kept_commits:
        is_guess = all(commit.is_guess for commit in kept)
        return replace(cycle, status=KEEP, commit=kept[-1].id[:_SHORT_ID], keep_is_guess=is_guess)
    if failure := _failure(turn):
        return replace(cycle, status=ERROR, reason=failure)
    if turn.ending is None:
        return replace(cycle, status=RUNNING)
    denied = tr("denied {tools}", tools=", ".join(turn.denied)) if turn.denied else None
    if not expects_commits:
        return replace(cycle, status=OK, reason=denied)
    reason = "; ".join(filter(None, (_why_no_keep(cycle), denied)))
    return replace(cycle, status=DISCARD, reason=reason, commit=commits[-1].id[:_SHORT_ID] if commits else None)


def _failure(turn: Turn) -> str | None:
    if turn.ending in (Ending.STOPPED, Ending.OUT_OF_QUOTA):
        return turn.reason or tr("stopped by the client")
    if turn.is_unattended and (turn.ending is Ending.CUT_OFF or turn.is_abandoned):
        return tr("cut off before it finished")
    return None


def _why_no_keep(cycle: Cycle) -> str:
    holds = {commit.holds for commit in cycle.commits}
    if not holds:
        return tr("no commit")
    if Holds.WORK in holds:
        return tr("commit undone")
    if Holds.REVERT in holds:
        return tr("revert")
    if not cycle.has_only_notes:
        return tr("commit undone") if Holds.NOTES in holds else tr("no new work")
    notes = list(dict.fromkeys(path for commit in cycle.commits if commit.stands for path in commit.notes))
    more = "…" if len(notes) > _MOST_NOTES_NAMED else ""
    return tr("notes only: {files}", files=", ".join(notes[:_MOST_NOTES_NAMED]) + more)
