"""The rows of one loop. A format may append rows, revise one, start a run or adjust the totals; positions stay."""

from array import array
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import fields
from operator import add, attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from .columns import Column, Names, Numbers, Texts, counts_up, either, one_where, one_where_flagged, put
from .fields import (
    ASIDE,
    DISCARD,
    ERROR,
    FIELDS,
    INPUT_IS_FLOOR,
    KEEP,
    OK,
    OTHER,
    OUTPUT_IS_FLOOR,
    RUNNING,
    Better,
    Row,
)
from .sessions import Sessions
from .shares import Adjustment, Joined, Share
from .unread import Unread
from .values import text

Memory = TypeVar("Memory")

STATUSES = {"ok": OK, "keep": KEEP, "discard": DISCARD, "error": ERROR, "running": RUNNING}
_WORD_OF = {code: word for word, code in STATUSES.items()}
_CODE_OF = STATUSES | {"": OK} | dict.fromkeys(("erro", "crash", "fail", "failed"), ERROR)

# Tables for `bytes.translate`.
IS_MAIN = bytes(not flags & ASIDE for flags in range(256))
IS_FLOOR = one_where_flagged(OUTPUT_IS_FLOOR | INPUT_IS_FLOOR)
IS_KEEP, IS_ERROR = one_where(KEEP), one_where(ERROR)

Unit = Literal["cycle", "step"]


def status_of(written: Any) -> str:
    """One of our own words or, for any other, the word as written."""
    word = text(written).strip()[:200]
    return _WORD_OF[_CODE_OF[word.lower()]] if word.lower() in _CODE_OF else word


class Kind(NamedTuple):
    """What a format's rows are."""

    name: str
    unit: Unit
    verdicts: bool = False
    no_keep: int = 5


_ROW_FIELDS = [field.name for field in fields(Row)]


class Trace:
    # There is a column for each field. These lines give types to the ones that are used by name.
    n: Numbers
    input: Numbers
    output: Numbers
    unsplit: Numbers
    context: Numbers
    cache_read: Numbers
    cache_write: Numbers
    cache_write_1h: Numbers
    searches: Numbers
    seconds: Numbers
    time: Numbers
    usd: Numbers
    score: Numbers
    base: Numbers
    segment: Numbers
    turn: Numbers
    steps: Numbers
    peak_input: Numbers
    last_step: Numbers
    label: Texts
    reason: Texts
    commit: Texts
    model: Names[str]
    provider: Names[str]
    tier: Names[str]
    agent: Names[str]
    score_name: Names[str]
    better: Names[Better]
    conversation: Names[str]
    tools: Names[tuple[str, ...]]
    failed_tools: Names[tuple[str, ...]]

    def __init__(self) -> None:
        self.identity = object()  # the same in every frozen copy
        self.kind: Kind | None = None
        self.unread = Unread()
        self.paths: dict[str, Path] = {}  # where there are several files: each one, by the name that its reader has
        self.version = 0  # how many changes there have been to rows that were already there
        self._revised = array("q")  # the lowest position of each
        self._empty()

    def _empty(self) -> None:
        self.rows = 0
        self._set_columns({name: field.storage() for name, field in FIELDS.items()})
        self.status, self.flags, self.starts_run = bytearray(), bytearray(), bytearray()
        self.other_status = Names[str]()
        self.row_of_step = Numbers()  # where rows are made of steps: the position of the row that each step is in
        self.joined: Joined | None = None
        self.sessions = Sessions()
        self.adjustments: list[Adjustment] = []
        self.shares: dict[int, tuple[Share, ...]] = {}  # for rows that several models made
        self.windows: dict[str | None, int] = {}
        self.keys: dict[str | None, int] = {}
        self._shared_rows = 0  # how many rows a frozen copy can see
        self._placed_steps = 0
        self._conversations: set[str] = set()
        self._memories: dict[object, Any] = {}
        self._drafts: list[Row] = []
        self._edits: dict[int, Row] = {}

    def _set_columns(self, columns: dict[str, Column]) -> None:
        self.columns = columns
        vars(self).update(columns)

    def frozen(self) -> "Trace":
        """A copy that never changes. It shares the rows' storage until one of them is revised."""
        frozen = copy(self)
        frozen._set_columns({name: column.view() for name, column in self.columns.items()})
        frozen.other_status, frozen.row_of_step = self.other_status.view(), self.row_of_step.view()
        frozen.sessions, frozen.unread = self.sessions.frozen(), self.unread.frozen()
        frozen.adjustments, frozen.shares, frozen.windows = self.adjustments[:], self.shares.copy(), self.windows.copy()
        self._shared_rows = max(self._shared_rows, self.rows)
        return frozen

    @property
    def unit(self) -> Unit:
        return self.kind.unit if self.kind else "cycle"

    def number(self, position: int) -> int:
        own = self.n[position]
        return position + 1 if own is None else own

    def status_word(self, position: int) -> str:
        code = self.status[position]
        return self.other_status[position] or "" if code == OTHER else _WORD_OF[code]

    def status_words(self, start: int, stop: int) -> list[str]:
        codes = self.status[start:stop]
        return list(map(self.status_word, range(start, stop)) if OTHER in codes else map(_WORD_OF.__getitem__, codes))

    def row(self, position: int) -> Row:
        return Row(
            **{name: column[position] for name, column in self.columns.items() if column},
            status=self.status_word(position),
            flags=self.flags[position],
            starts_run=bool(self.starts_run[position]),
        )

    def tokens(self, start: int, stop: int) -> list[int]:
        sizes = map(add, self.input.span(start, stop), self.output.span(start, stop))
        return list(map(add, sizes, self.unsplit.span(start, stop)) if self.unsplit else sizes)

    def has_tokens(self, start: int, stop: int) -> bytes:
        known = either(self.input.known(start, stop), self.output.known(start, stop))
        return either(known, self.unsplit.known(start, stop)) if self.unsplit else known

    def carried_times(self, start: int, stop: int) -> list[float]:
        """A row with no time goes with the one before it, and is at 0 if none has one."""
        latest: float = self.time.last_before(start) or 0
        return [latest := time or latest for time in self.time.span(start, stop)]

    def run_around(self, position: int, rows: int) -> range:
        """The run that holds `position`, as far as it goes in the first `rows` rows."""
        stop = self.starts_run.find(1, position + 1, rows)
        return range(max(0, self.starts_run.rfind(1, 0, position + 1)), rows if stop < 0 else stop)

    def revised_from(self, seen: int, default: int) -> int:
        """The lowest position changed since `version` was `seen`, or `default` if that is lower."""
        return min(min(self._revised[seen : self.version], default=default), default)

    def cells(self, start: int, stop: int) -> dict[str, Sequence[Any]]:
        """Some rows, as `extend` takes them."""
        return {
            **{name: column.values(start, stop) for name, column in self.columns.items() if column},
            "status": self.status_words(start, stop),
            "flags": self.flags[start:stop],
            "starts_run": self.starts_run[start:stop],
        }

    # What follows is for formats and the reader.

    def memory(self, make: Callable[[], Memory]) -> Memory:
        """The one `make()` that the readers of all this trace's files share."""
        if make not in self._memories:
            self._memories[make] = make()
        return self._memories[make]

    @property
    def next_position(self) -> int:
        return self.rows + len(self._drafts)

    def extend(self, count: int, **columns: Sequence[Any]) -> None:
        """Appends rows given as columns named like the fields of `Row`."""
        if count:
            self._write(self.rows, count, columns)
            self.rows += count

    def append(self, row: Row, key: str | None = None, conversation: str | None = None) -> int:
        """Appends a row at the next `save`. It is in its conversation's latest turn, and a new one starts a run."""
        position = self.next_position
        if key is not None:
            self.keys[key] = position
        if conversation is not None:
            turn = self.sessions.peek(conversation)
            row.conversation, row.turn = conversation, turn.index if turn else None
            if conversation not in self._conversations and not row.flags & ASIDE:
                row.starts_run |= bool(self._conversations)
                self._conversations.add(conversation)
        self._drafts.append(row)
        return position

    def edit(self, position: int) -> Row:
        """The row itself: changes to it are stored at the next `save`."""
        if position >= self.rows:
            return self._drafts[position - self.rows]
        if position not in self._edits:
            self._edits[position] = self.row(position)
        return self._edits[position]

    def replace(self, position: int, row: Row) -> None:
        """Takes effect at the next `save`."""
        self._edits[position] = row

    def place_steps(self, start: int, positions: Sequence[int | None]) -> None:
        """For a trace whose rows are made of steps: the rows that the steps from `start` on are in."""
        if start < self._placed_steps:
            self.row_of_step.unshare()
        self._placed_steps = start + len(positions)
        if positions:
            self.row_of_step.write(start, positions)

    def set_adjustments(self, adjustments: Sequence[Adjustment]) -> None:
        if differing := set(self.adjustments).symmetric_difference(adjustments):
            self.adjustments = list(adjustments)
            self._revise(max(0, min(min((each.position, *each.settles)) for each in differing)))

    def adjust(self, adjustment: Adjustment, replacing: int | None = None) -> int:
        if replacing is None:
            replacing = len(self.adjustments)
        self.adjustments[replacing : replacing + 1] = [adjustment]
        self._revise(adjustment.position)
        return replacing

    def set_window(self, model: str | None, tokens: int | None) -> None:
        if tokens and self.windows.get(model) != tokens:
            self.windows[model] = tokens
            self._revise(0)

    def save(self) -> None:
        for position, row in self._edits.items():
            self._write(position, 1, _as_columns([row]))
        if self._edits:
            self._revise(min(self._edits))
        if self._drafts:
            self.extend(len(self._drafts), **_as_columns(self._drafts))
        self._drafts, self._edits = [], {}

    def clear(self) -> None:
        """Takes back all that a format has written."""
        self._empty()
        self._revise(0)

    def rewind(self, rows: int) -> None:
        """Takes back provisional rows."""
        if rows < self.rows:
            self.rows = rows
            self._revise(rows)

    def _revise(self, position: int) -> None:
        self._revised.append(position)
        self.version += 1

    def _unshare(self) -> None:
        for column in (*self.columns.values(), self.other_status):
            column.unshare()
        self.status, self.flags, self.starts_run = self.status[:], self.flags[:], self.starts_run[:]

    def _write(self, start: int, count: int, columns: dict[str, Sequence[Any]]) -> None:
        if start < self._shared_rows:
            self._unshare()
            self._shared_rows = 0
        starts = self._restarts(start, columns["n"]) if "n" in columns else bytes(count)
        put(self.starts_run, start, either(starts, bytes(columns.get("starts_run", count))))
        put(self.flags, start, bytes(columns.get("flags") or count))
        self._write_statuses(start, columns.get("status") or ["ok"] * count)
        for name, column in self.columns.items():
            values = columns.get(name)
            if values is not None and (column or _has_any(values)):
                column.write(start, values)
            elif column:
                column.write(start, [None] * count)

    def _write_statuses(self, start: int, written: Sequence[Any]) -> None:
        try:
            codes = bytes(map(_CODE_OF.__getitem__, written))
        except (KeyError, TypeError):
            written = list(map(status_of, written))
            codes = bytes([STATUSES.get(word, OTHER) for word in written])
        if OTHER in codes:
            self.other_status.write(start, written)
        put(self.status, start, codes)

    def _restarts(self, start: int, numbers: Sequence[int | None]) -> bytes:
        """A 1 for each row whose own number is no higher than the last one seen."""
        if all(number is None for number in numbers):
            return bytes(len(numbers))
        last = self.n.last_before(start)
        last = -1 if last is None else last
        if counts_up(numbers):
            return bytes([(numbers[0] or 0) <= last]).ljust(len(numbers), b"\0")
        restarts = bytearray(len(numbers))
        for index, number in enumerate(numbers):
            if number is not None:
                restarts[index], last = number <= last, number
        return bytes(restarts)


def _as_columns(rows: list[Row]) -> dict[str, Sequence[Any]]:
    return dict(zip(_ROW_FIELDS, zip(*map(attrgetter(*_ROW_FIELDS), rows), strict=True), strict=True))


def _has_any(values: Sequence[Any]) -> bool:
    unknown = 0 if isinstance(values, array) else values.count(None)
    return unknown < len(values) and (bool(values[0]) or unknown + values.count("") < len(values))
