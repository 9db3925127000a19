"""The rows of one loop. A format may append rows, revise one, start a run or adjust the totals; positions stay."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import add, attrgetter
from typing import Any, Literal, NamedTuple

from .columns import Names, Numbers, Texts, counts_up, either, put
from .unread import Unread
from .values import text

OK, KEEP, DISCARD, ERROR, OTHER = range(5)
STATUSES = {"ok": OK, "keep": KEEP, "discard": DISCARD, "error": ERROR}
_WORDS = list(STATUSES)
_CODE_OF = STATUSES | {"": OK} | dict.fromkeys(("erro", "crash", "fail", "failed"), ERROR)

# Bits of `Row.flags`.
ASIDE = 1  # not the main agent's conversation: in the totals, off the context curve
OUTPUT_IS_FLOOR = 2
COMPACTED = 4
LOWER_IS_BETTER = 8
HIGHER_IS_BETTER = 16

# Tables for `bytes.translate`.
IS_MAIN = bytes(not flags & ASIDE for flags in range(256))
IS_FLOOR = bytes(bool(flags & OUTPUT_IS_FLOOR) for flags in range(256))

Unit = Literal["cycle", "step"]


def status_of(written: Any) -> str:
    """One of our four words or, for any other, the word as written."""
    word = text(written).strip()[:200]
    return _WORDS[_CODE_OF[word.lower()]] if word.lower() in _CODE_OF else word


class Kind(NamedTuple):
    """What a format's rows are."""

    name: str
    unit: Unit
    verdicts: bool = False
    no_keep: int = 5


@dataclass(slots=True)
class Row:
    n: int | None = None
    input: int | None = None
    output: int | None = None
    seconds: float | None = None
    status: str = "ok"
    label: str | None = None
    reason: str | None = None
    time: float | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int | None = None
    usd: float | None = None
    model: str | None = None
    agent: str | None = None
    tools: tuple[str, ...] | None = None
    failed_tools: tuple[str, ...] | None = None
    score: float | None = None
    score_name: str | None = None
    flags: int = 0
    starts_run: bool = False


_FIELDS = [field.name for field in fields(Row)]


class Share(NamedTuple):
    """One model's part of some usage."""

    model: str | None
    input: int
    output: int
    cache_read: int = 0
    usd: float | None = None


class Adjustment(NamedTuple):
    """Usage that no row carries. It counts from the row at `position` on."""

    position: int
    shares: tuple[Share, ...]
    usd: float | None = None
    settles: tuple[int, ...] = ()  # rows whose floors, and with `usd` whose estimated prices, it replaces


class Trace:
    def __init__(self) -> None:
        self.kind: Kind | None = None
        self.rows = 0
        self.n, self.input, self.output = Numbers(), Numbers(), Numbers()
        self.cache_read, self.cache_write, self.cache_write_1h = Numbers(), Numbers(), Numbers()
        self.seconds, self.time, self.usd, self.score = Numbers("d"), Numbers("d"), Numbers("d"), Numbers("d")
        self.label, self.reason = Texts(), Texts()
        self.model, self.agent, self.score_name = Names[str](), Names[str](), Names[str]()
        self.tools, self.failed_tools = Names[tuple[str, ...]](), Names[tuple[str, ...]]()
        self._columns: dict[str, Any] = {name: getattr(self, name) for name in _FIELDS if hasattr(self, name)}
        self.status, self.flags, self.starts_run = bytearray(), bytearray(), bytearray()
        self.other_status = Names[str]()
        self.unread = Unread()
        self.adjustments: list[Adjustment] = []
        self.shares: dict[int, tuple[Share, ...]] = {}  # for rows that several models made
        self.windows: dict[str | None, int] = {}
        self.keys: dict[str | None, int] = {}
        self.revisions = array("q")  # the lowest position of each change to rows that were already there
        self._conversation: str | None = None
        self._drafts: list[Row] = []
        self._edits: dict[int, Row] = {}

    @property
    def unit(self) -> Unit:
        return self.kind.unit if self.kind else "cycle"

    def number(self, position: int) -> int:
        own = self.n[position]
        return position + 1 if own is None else own

    def status_word(self, position: int) -> str:
        code = self.status[position]
        return self.other_status[position] or "" if code == OTHER else _WORDS[code]

    def status_words(self, start: int, stop: int) -> list[str]:
        codes = self.status[start:stop]
        return list(map(self.status_word, range(start, stop)) if OTHER in codes else map(_WORDS.__getitem__, codes))

    def row(self, position: int) -> Row:
        return Row(
            **{name: column[position] for name, column in self._columns.items() if column},
            status=self.status_word(position),
            flags=self.flags[position],
            starts_run=bool(self.starts_run[position]),
        )

    def tokens(self, start: int, stop: int) -> list[int]:
        return list(map(add, self.input.span(start, stop), self.output.span(start, stop)))

    def has_tokens(self, start: int, stop: int) -> bytes:
        return either(self.input.known(start, stop), self.output.known(start, stop))

    def run_around(self, position: int, rows: int) -> range:
        """The run that holds `position`, as far as it goes in the first `rows` rows."""
        stop = self.starts_run.find(1, position + 1, rows)
        return range(max(0, self.starts_run.rfind(1, 0, position + 1)), rows if stop < 0 else stop)

    def revised_from(self, seen: int, default: int) -> int:
        """The lowest position changed since `revisions` was `seen` long, or `default` if that is lower."""
        return min(min(self.revisions[seen:], default=default), default)

    def part(self, rows: range) -> "Trace":
        """Some rows as a trace of their own."""
        part, start = Trace(), rows.start
        part.kind, part.windows = self.kind, self.windows
        columns = {name: column.values(start, rows.stop) for name, column in self._columns.items() if column}
        part.extend(
            len(rows), **columns, status=self.status_words(start, rows.stop), flags=self.flags[start : rows.stop]
        )
        part.shares = {position - start: shares for position, shares in self.shares.items() if position in rows}
        part.adjustments = [
            each._replace(position=each.position - start, settles=tuple(p - start for p in each.settles if p in rows))
            for each in self.adjustments
            if each.position in rows
        ]
        return part

    # What follows is for formats and the reader.

    @property
    def next_position(self) -> int:
        return self.rows + len(self._drafts)

    def extend(self, count: int, **columns: Sequence[Any]) -> None:
        """Appends rows given as columns named like the fields of `Row`."""
        if count:
            self._write(self.rows, count, columns)
            self.rows += count

    def append(self, row: Row, key: str | None = None, conversation: str | None = None) -> int:
        """Appends a row at the next `commit`. Another conversation than the last starts a run."""
        position = self.next_position
        if key is not None:
            self.keys[key] = position
        if conversation is not None and not row.flags & ASIDE:
            row.starts_run |= self._conversation not in (None, conversation)
            self._conversation = conversation
        self._drafts.append(row)
        return position

    def edit(self, position: int) -> Row:
        """The row itself: changes to it are stored at the next `commit`."""
        if position >= self.rows:
            return self._drafts[position - self.rows]
        if position not in self._edits:
            self._edits[position] = self.row(position)
        return self._edits[position]

    def adjust(self, adjustment: Adjustment, replacing: int | None = None) -> int:
        if replacing is None:
            replacing = len(self.adjustments)
        self.adjustments[replacing : replacing + 1] = [adjustment]
        self.revisions.append(adjustment.position)
        return replacing

    def set_window(self, model: str | None, tokens: int | None) -> None:
        if tokens and self.windows.get(model) != tokens:
            self.windows[model] = tokens
            self.revisions.append(0)

    def commit(self) -> None:
        for position, row in self._edits.items():
            self._write(position, 1, _as_columns([row]))
        if self._edits:
            self.revisions.append(min(self._edits))
        if self._drafts:
            self.extend(len(self._drafts), **_as_columns(self._drafts))
        self._drafts, self._edits = [], {}

    def rewind(self, rows: int) -> None:
        """Takes back provisional rows. Their cells stay until overwritten, as a screen may still be drawing them."""
        if rows < self.rows:
            self.rows = rows
            self.revisions.append(rows)

    def _write(self, start: int, count: int, columns: dict[str, Sequence[Any]]) -> None:
        starts = self._restarts(start, columns["n"]) if "n" in columns else bytes(count)
        put(self.starts_run, start, either(starts, bytes(columns.get("starts_run", count))))
        put(self.flags, start, bytes(columns.get("flags") or count))
        self._write_statuses(start, columns.get("status") or ["ok"] * count)
        for name, column in self._columns.items():
            values = columns.get(name)
            if values is not None and (column or any(value not in (None, "") for value in values)):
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
    return dict(zip(_FIELDS, zip(*map(attrgetter(*_FIELDS), rows), strict=True), strict=True))
