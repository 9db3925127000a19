"""Every reader tells one Recorder what happened. Only readers know a format; core/assemble makes a Loop of this.

A trace that has a line a row gives `add_rows`. An agent's log gives prompts, steps and tool calls, through a `Speaker`.
"""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from ..model.loop import Kind
from ..model.records import Cycle, Row, Step
from ..model.sessions import Quota, Session
from ..model.unread import UnreadCause, UnreadLine
from ..model.usage import ClientTotal
from .drafts import Changes, SessionDraft
from .speaker import Speaker

Memory = TypeVar("Memory")


class RowsTotal(NamedTuple):
    """A client's total for some rows. If they are none, all of it is a remainder of the row before `rows.start`."""

    total: ClientTotal
    rows: range


class Mark(NamedTuple):
    """How the rows stood at one moment."""

    kind: Kind | None
    rows: int
    last_row: Row | None
    last_number: int | None


class Recorder:
    def __init__(self) -> None:
        self.changes = Changes()
        self.unread: list[UnreadLine] = []
        self.doubts: dict[Hashable, str] = {}
        self.paths: dict[str, Path] = {}  # where there are several files: each one, by the name that its reader has
        self.kind: Kind | None = None
        self.clear()

    def clear(self) -> None:
        """Takes back all that a format has told."""
        self.rows: list[Row] = []  # each a `Step` or a `Cycle`, as `kind` says
        self.totals: dict[Hashable, RowsTotal] = {}
        self.sessions: dict[str, SessionDraft] = {}
        self.quota: list[Quota] = []
        self.windows: dict[str | None, int] = {}
        self._speakers: dict[tuple[str, str | None], Speaker] = {}
        self._memories: dict[object, Any] = {}
        self._last_number: int | None = None
        self.changes.note()

    @property
    def version(self) -> int:
        """Rises with all that it is told."""
        return self.changes.count

    @property
    def is_empty(self) -> bool:
        return not self.rows and not any(draft.turns for draft in self.sessions.values())

    def memory(self, make: Callable[[], Memory]) -> Memory:
        """The one `make()` that the readers of all this loop's files share."""
        if make not in self._memories:
            self._memories[make] = make()
        return self._memories[make]

    def become(self, kind: Kind | None) -> None:
        """People's own rows are taken for steps until one of them is kept or discarded."""
        if kind == self.kind:
            return
        self.kind = kind
        wanted = Step if kind and kind.unit == "step" else Cycle
        if kind and self.rows and not isinstance(self.rows[0], wanted):
            self.rows = [wanted(**_shared_fields(row)) for row in self.rows]
        self.changes.note()

    # A line a row

    def add_rows(self, rows: Sequence[Row]) -> None:
        """A row whose own number is no higher than the last one's starts a run."""
        last_number, add = self._last_number, self.rows.append
        for row in rows:
            if row.n is not None:
                if last_number is not None and row.n <= last_number:
                    row = replace(row, starts_run=True)
                last_number = row.n
            add(row)
        self._last_number = last_number
        self.changes.note()

    def add_row(self, row: Row) -> int:
        """Returns its position, which never moves."""
        self.add_rows((row,))
        return len(self.rows) - 1

    def revise_row(self, position: int, **changes: Any) -> None:
        self.rows[position] = replace(self.rows[position], **changes)
        self.changes.note()

    def total_of_rows(self, key: Hashable, total: ClientTotal, rows: range) -> None:
        """It takes the place of an earlier one with this key."""
        self.totals[key] = RowsTotal(total, rows)
        self.changes.note()

    def mark(self) -> Mark:
        return Mark(self.kind, len(self.rows), self.rows[-1] if self.rows else None, self._last_number)

    def take_back(self, mark: Mark) -> None:
        """Undoes what a half-written line added, and what it changed in the row before it."""
        del self.rows[mark.rows :]
        self.become(mark.kind)
        if mark.last_row:
            self.rows[-1] = mark.last_row
        self._last_number = mark.last_number
        self.changes.note()

    # An agent's sessions

    def speaker(self, session: str, subagent: str | None = None) -> Speaker:
        """The same one each time. A subagent's work counts in the turn of `session` that was under way at its time."""
        if (session, subagent) not in self._speakers:
            if session not in self.sessions:
                self.sessions[session] = SessionDraft(Session(session), self.changes)
            self._speakers[session, subagent] = Speaker(self.sessions[session], subagent)
        return self._speakers[session, subagent]

    def read_quota(self, used: float, minutes: int | None, resets: float | None, time: float | None) -> None:
        self.quota.append(Quota(used, minutes, resets, time, self.changes.place(time)))

    # What holds for the whole loop

    def set_window(self, model: str | None, tokens: int | None) -> None:
        if tokens and self.windows.get(model) != tokens:
            self.windows[model] = tokens
            self.changes.note()

    def could_not_read(self, line: int, why: UnreadCause, file: str | None = None) -> None:
        self.unread.append(UnreadLine(line, why, file))
        self.changes.note()

    def doubt(self, key: Hashable, why: str | None) -> None:
        """Makes the totals a floor, with a sentence for the user. None takes that back."""
        if self.doubts.get(key) == why:
            return
        if why is None:
            del self.doubts[key]
        else:
            self.doubts[key] = why
        self.changes.note()


def _shared_fields(row: Row) -> dict[str, Any]:
    return {name: getattr(row, name) for name in Row.__struct_fields__}
