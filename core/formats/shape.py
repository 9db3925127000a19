"""Reads people's own rows, a column at a time, whether they came as JSON lines or in a table."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..model.fields import ASIDE, EXPORTED_FLAGS, FIELDS, ReadColumn, by_distinct_value
from ..model.trace import Unit
from ..model.unread import UnreadCause
from ..model.usage import Call, Usage, find_usage, held_usage, read_call, tier_of, unsplit_of
from ..model.usage_keys import holders_among, role_of
from ..model.values import Record, amount, count, counts, is_nothing, name, plain_key, real, record, text
from .vocabulary import Meaning, meaning_of, yes_or_no

Columns = dict[str, Sequence[Any]]

_EXPORTED_FIRST = ("n", "input", "output", "seconds", "status", "label", "reason")
# In people's own rows, these keys more often hold something else.
_ONLY_IN_EXPORTS: dict[str, ReadColumn] = {
    "context": counts,
    "conversation": by_distinct_value(lambda cell: text(count(cell)) or None),
    "starts_run": by_distinct_value(lambda cell: bool(yes_or_no(cell))),
}
_PARTS_OF_COUNTS = ("cache_read", "cache_write", "cache_write_1h", "reasoning", "thoughts", "tool_input", "details")
_STATUS_RANK = {"ok": 0, "keep": 2, "discard": 2, "error": 3}
_BLANK = r"(?i)\s*(?:[-–—?]*|n/?a|nan)\s*"
_LOOKS_LIKE_A_DATE = r"\d[-/.]\d+[-/.]\d|\d{4}.*\d:\d\d|\d:\d\d.*\d{4}"
_TIME_OF_DAY = r"\s*\d\d?:\d\d"
_OF_MANY_ROWS = "(?i)total|sum|cum|running|limit|budget|max|quota|remain|pric"


class Shape:
    """What a set of keys, or a header, holds."""

    def __init__(self, keys: Sequence[str], is_whole_row: bool = True) -> None:
        self.keys = keys
        meant = sorted(((meaning, key) for key in keys if (meaning := meaning_of(key))), key=lambda pair: pair[0].rank)
        self.sources: dict[str, tuple[Meaning, str]] = {}
        for meaning, key in meant:
            self.sources.setdefault(meaning.field, (meaning, key))
        self._statuses = [(meaning, key) for meaning, key in meant if meaning.field == "status"]
        self.is_export = tuple(keys[: len(_EXPORTED_FIRST)]) == _EXPORTED_FIRST
        if self.is_export:
            self.sources |= {key: (Meaning(key, read, 0), key) for key, read in _ONLY_IN_EXPORTS.items() if key in keys}
        self._holders = holders_among(tuple(keys))
        self.holds_usage = any(not meaning_of(key) for key in self._holders)  # `tokens` is more often a number
        if is_whole_row and not (self.holds_usage or self.surely_has("input", "output")):
            # A row with no counts of its own may hold them in a response or a result, under any name.
            self._holders += tuple(
                key for key in keys if key not in self._holders and not re.search(_OF_MANY_ROWS, key)
            )
        self._date = next((key for key in keys if plain_key(key) == "date"), None)
        self._parts_of_counts = [key for key in keys if self._is_part_of_a_count(key)]

    def _is_part_of_a_count(self, key: str) -> bool:
        meaning = meaning_of(key)
        return meaning.field in _PARTS_OF_COUNTS if meaning else role_of(key) in _PARTS_OF_COUNTS and "oken" in key

    def has(self, *fields: str) -> bool:
        """Whether it has any of these."""
        return not self.sources.keys().isdisjoint(fields)

    def surely_has(self, *fields: str) -> bool:
        return any(field in self.sources and not self.sources[field][0].is_loose for field in fields)

    @property
    def numbers(self) -> Unit | None:
        return self.sources["n"][0].numbers if "n" in self.sources else None

    @property
    def likely_unit(self) -> Unit:
        """What its rows are, before their statuses are seen. A total with no split says nothing of a context."""
        if self.is_export:  # which has `compacted` beside `model` only for steps
            return (
                "cycle" if self.has("steps", "score") or (self.has("model") and not self.has("compacted")) else "step"
            )
        return self.numbers or ("step" if self.has("input", "output") and not self.has("steps") else "cycle")

    @property
    def wanted_keys(self) -> set[str]:
        keys = {key for _, key in (*self.sources.values(), *self._statuses)} | {*self._parts_of_counts}
        return keys.union(self._holders, filter(None, [self._date]))

    def status_of(self, line: Mapping[str, Any]) -> str:
        return self._read_status({key: [line[key]] for key in self.wanted_keys}, 1)[0]

    def read(
        self, cells: Mapping[str, Sequence[Any]], rows: int, unread: Callable[[int, UnreadCause], None]
    ) -> Columns:
        """Columns for `Trace.extend`, from the cells of each of `wanted_keys`. `unread` gets a row's index."""
        columns: Columns = {}
        faults: dict[int, UnreadCause] = {}
        for field, (meaning, key) in self.sources.items():
            if field != "status":
                written = self._with_dates(cells, key) if field == "time" else cells[key]
                columns[field] = _read_column(meaning, written)
                faults = dict(self._faults(meaning, written, columns[field])) | faults
        for index in sorted(faults):
            unread(index, faults[index])
        columns["status"] = self._read_status(cells, rows)
        if not self.is_export:
            self._settle_counts(cells, columns, rows)
        if "score" in columns and "score_name" not in columns and not self.sources["score"][0].is_exact:
            columns["score_name"] = [name(self.sources["score"][1].strip())] * rows
        if "score" in columns and "base" not in columns and "baseline" in columns["status"]:
            scored = zip(columns["score"], columns["status"], strict=True)
            columns["base"] = [score if status == "baseline" else None for score, status in scored]
        if "tier" in columns:
            columns["tier"] = by_distinct_value(tier_of)(columns["tier"])
        if started := columns.pop("started", None):
            _settle_times(columns, started)
        for flag in EXPORTED_FLAGS.keys() & columns.keys():
            marked = zip(columns.get("flags") or [0] * rows, columns.pop(flag), strict=True)
            columns["flags"] = [flags | EXPORTED_FLAGS[flag] if is_set else flags for flags, is_set in marked]
        return columns

    def _with_dates(self, cells: Mapping[str, Sequence[Any]], key: str) -> Sequence[Any]:
        """Where the date and the time of day have a column each."""
        if self._date in (None, key):
            return cells[key]
        pairs = zip(cells[self._date], cells[key], strict=True)
        return [f"{text(date).strip()} {at.strip()}" if re.match(_TIME_OF_DAY, text(at)) else at for date, at in pairs]

    def _faults(self, meaning: Meaning, cells: Sequence[Any], read: Sequence[Any]) -> Iterator[tuple[int, UnreadCause]]:
        given = FIELDS[meaning.field].given if meaning.field in FIELDS else None
        why = given.unreadable if given else None
        if why and isinstance(read, list) and None in read:
            for index, (value, cell) in enumerate(zip(read, cells, strict=True)):
                if value is None and not is_nothing(cell) and self._is_fault(meaning, why, cell):
                    yield index, why

    def _is_fault(self, meaning: Meaning, why: UnreadCause, cell: Any) -> bool:
        if why is UnreadCause.BAD_TIME:
            is_spreadsheets_day = not meaning.is_loose and 40_000 < (real(cell) or 0) < 60_000
            return is_spreadsheets_day or bool(re.search(_LOOKS_LIKE_A_DATE, text(cell)[:80]))
        if why is UnreadCause.BAD_COUNT:
            return not meaning.is_loose or _is_damaged_number(cell)
        return _is_damaged_number(cell) or not (meaning.is_loose or (type(cell) is str and re.fullmatch(_BLANK, cell)))

    def _read_status(self, cells: Mapping[str, Sequence[Any]], rows: int) -> Sequence[str]:
        """A key named `status` has the last word, unless it says `ok` or a word of its own. An error beats a keep."""
        said = [meaning.read(cells[key]) for meaning, key in self._statuses]
        is_named = bool(self._statuses) and self._statuses[0][0].name == "status"
        if not is_named and "reason" in self.sources and self.sources["reason"][0].name.startswith("err"):
            said.append(["error" if _is_an_error(cell) else "ok" for cell in cells[self.sources["reason"][1]]])
        if len(said) <= 1:
            return said[0] if said else ["ok"] * rows
        return [
            words[0] if is_named and _STATUS_RANK.get(words[0]) else max(words, key=lambda w: _STATUS_RANK.get(w, 1))
            for words in zip(*said, strict=True)
        ]

    def _settle_counts(self, cells: Mapping[str, Sequence[Any]], columns: Columns, rows: int) -> None:
        """Puts the cache and the reasoning inside the counts, and leaves of a total only what they do not explain."""
        holders = [key for key in self._holders if type(cells[key]) is list and dict in map(type, cells[key])]
        if holders or self._parts_of_counts:
            self._read_calls(cells, columns, holders, rows)
        if "unsplit" in columns and ("input" in columns or "output" in columns):
            split = zip(*(columns.get(field) or [None] * rows for field in ("unsplit", "input", "output")), strict=True)
            columns["unsplit"] = [
                None if total is None or None not in parts else max(0, total - sum(filter(None, parts)))
                for total, *parts in split
            ]

    def _read_calls(self, cells: Mapping[str, Sequence[Any]], columns: Columns, holders: list[str], rows: int) -> None:
        """Each row's counts, from the usage object that it holds or else from its own cells taken as one."""
        flat = {key: cells[key] for key in self._parts_of_counts}
        for field, plain_name in (("input", "input_tokens"), ("output", "output_tokens"), ("unsplit", "total_tokens")):
            if field in columns:
                # A provider's own name for the input tells whether it holds the cache.
                key = self.sources[field][1]
                flat[key if role_of(key) in (field, "uncached") else plain_name] = columns[field]
        totals = list(columns.get("unsplit") or [None] * rows)
        calls: list[Call] = []
        for index, values in enumerate(zip(*flat.values(), strict=True) if flat else [()] * rows):
            held = _usage_among({key: cells[key][index] for key in holders}) if holders else None
            calls.append(read_call(held or dict(zip(flat, values, strict=True))))
            if held and None in (calls[-1].usage.input, calls[-1].usage.output):
                totals[index] = unsplit_of(held, Usage()) or totals[index]
        usages, _, tiers, searches, dollars, _ = zip(*calls, strict=True)
        columns |= dict(zip(Usage._fields, zip(*usages, strict=True), strict=True))
        for field, told in (("usd", dollars), ("tier", tiers), ("searches", searches), ("unsplit", totals)):
            if told.count(None) < rows:
                own = columns.get(field) or told
                columns[field] = [other if each is None else each for each, other in zip(own, told, strict=True)]


@lru_cache(maxsize=1024)
def shape_of(keys: tuple[str, ...]) -> Shape:
    return Shape(keys)


def mark_subagents(columns: Columns, main_agent: Any) -> None:
    """For exported steps with no `aside`: one that names an agent is a subagent's, unless the first names one too."""
    if "agent" in columns and not main_agent:
        flags = columns.get("flags") or [0] * len(columns["agent"])
        columns["flags"] = [
            each | ASIDE if agent else each for each, agent in zip(flags, columns["agent"], strict=True)
        ]


def _usage_among(cells: Record) -> Record | None:
    return held_usage(cells) or next(filter(None, (find_usage(record(cell)) for cell in cells.values())), None)


def _settle_times(columns: Columns, started: Sequence[Any]) -> None:
    """Of a row's start, its length and its end, any two give the third."""
    if "time" not in columns:
        took = columns.get("seconds") or [0] * len(started)
        columns["time"] = [start and start + (length or 0) for start, length in zip(started, took, strict=True)]
    elif "seconds" not in columns:
        spans = zip(started, columns["time"], strict=True)
        columns["seconds"] = [amount(round(end - start, 3)) if start and end else None for start, end in spans]


def _read_column(meaning: Meaning, cells: Sequence[Any]) -> Sequence[Any]:
    if meaning.field == "reason" and meaning.name.startswith("err"):
        return [cell if _is_an_error(cell) else None for cell in cells]
    read = meaning.read(cells)
    if meaning.scale == 1:
        return read
    # A cell with a unit of its own is in that unit.
    return [
        value if value is None or amount(cell) is None else amount(round(value * meaning.scale, 9))
        for value, cell in zip(read, cells, strict=True)
    ]


def _is_damaged_number(cell: Any) -> bool:
    """A number that does not fit or a spreadsheet's `#REF!`, and not text under a key that means another thing."""
    return type(cell) in (int, float) or (
        type(cell) is str and bool(re.fullmatch(r"#.{2,9}|\W{0,3}\d[\d\W]{0,30}[kKmM]?", cell.strip()))
    )


def _is_an_error(cell: Any) -> bool:
    if type(cell) is not str:
        return cell is True or bool(record(cell))
    return not (is_nothing(cell) or re.fullmatch(_BLANK, cell) or yes_or_no(cell) is False or amount(cell) is not None)
