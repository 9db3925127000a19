"""Reads the cells of one of people's own rows, whether it came as a JSON line or in a table."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ..model.fields import FIELDS
from ..model.records import OK, Cycle
from ..model.sessions import ToolCall
from ..model.unread import UnreadCause
from ..model.usage import Usage
from ..model.values import Record, amount, is_nothing, name, plain_key, real, text
from .shape import Shape, is_an_error, is_blank
from .usage_keys import holders_among, role_of
from .usage_reading import find_usage, held_usage, read_call, tier_of, total_in, with_total
from .vocabulary import Meaning, meaning_of

AnyStruct = TypeVar("AnyStruct", bound=Struct)

# Fields that a row holds under another name, and those that it holds in `saved`.
_ATTRIBUTES = {"steps": "step_count", "compacted": "is_compacted", "aside": "is_aside"}
_AS_SAVED = ("commits", "files", "added", "removed", "session", "branch")
_NEED_SETTLING = {"score", "tier", "started", "tools", "failed_tools", *_AS_SAVED}
_PARTS_OF_COUNTS = ("cache_read", "cache_write", "cache_write_1h", "reasoning", "thoughts", "tool_input", "details")
_PROVIDERS_NAMES = {"input": "input_tokens", "output": "output_tokens", "unsplit": "total_tokens"}

_LOOKS_LIKE_A_DATE = r"\d[-/.]\d+[-/.]\d|\d{4}.*\d:\d\d|\d:\d\d.*\d{4}"
_LOOKS_LIKE_A_NUMBER = r"#.{2,9}|\W{0,3}\d[\d\W]{0,30}[kKmM]?"
_TIME_OF_DAY = r"\s*\d\d?:\d\d"
_OF_MANY_ROWS = "(?i)total|sum|cum|running|limit|budget|max|quota|remain|pric"

_MOST_KNOWN_COUNTS = 50_000
_known_counts: dict[int | None, int | None] = {}


class CellReader:
    """Works out once, for a shape, what there is to do for each of its lines."""

    def __init__(self, shape: Shape, is_whole_row: bool = True) -> None:
        """`is_whole_row` is False for the keys beside a usage object that is read apart."""
        self.shape = shape
        meanings = [meaning for field, meaning in shape.sources.items() if field != "status"]
        self._of_usage = [(each.field, each.key, each.read) for each in meanings if _is_of_usage(each)]
        self._of_row = [(_attribute(each), each.key, each.read) for each in meanings if not _is_of_usage(each)]
        self._can_be_wrong = [(each, cause) for each in meanings if (cause := _cause_if_wrong(each))]
        self._date_key = _date_beside_time(shape)
        self._holders = _holders(shape, is_whole_row)
        self._parts_of_counts = [key for key in shape.keys if _is_part_of_a_count(key)]
        self._keys_of_counts = _keys_of_counts(shape)
        self._settles_counts = not shape.is_export and (self._holders or self._parts_of_counts or shape.has("unsplit"))
        self._settles_fields = shape.has(*_NEED_SETTLING) or shape.error_key

    def read(self, line: Record) -> tuple[Record, UnreadCause | None]:
        """The arguments for a `Step` or a `Cycle`, and what was wrong with a cell, if anything was."""
        if self._date_key:
            line = self._with_the_date_in_its_time(line, self._date_key)
        counts: Record = {}
        for field, key, read in self._of_usage:
            counts[field] = read(line[key])
        told: Record = {}
        for attribute, key, read in self._of_row:
            told[attribute] = read(line[key])
        has_gaps = None in counts.values() or None in told.values()
        fault = self._fault(line, counts | told) if has_gaps else None
        told["status"] = self.shape.status_of(line)
        told["usage"] = Usage(**counts)
        if self._settles_counts:
            self._settle_counts(line, told)
        if self._settles_fields:
            self._settle_fields(line, told)
        return told, fault

    def read_plain_cycles(self, lines: Sequence[Record]) -> list[Cycle] | None:
        """What `read` makes of each line, several times as fast, since it takes a key at a time.

        None unless each line states its status, and has no cell that is wrong or that depends on another.
        """
        status = self.shape.only_status
        if status is None or self._date_key or self._settles_counts or self._settles_fields:
            return None
        told: dict[str, list[Any]] = {}
        for attribute, key, read in (*self._of_usage, *self._of_row, ("status", status.key, status.read)):
            told[attribute] = list(map(read, map(itemgetter(key), lines)))
        if not told.keys() <= {*Usage.__struct_fields__, *Cycle.__struct_fields__}:
            return None
        if OK in told["status"] and any(is_nothing(line[status.key]) for line in lines):
            return None
        for meaning, _ in self._can_be_wrong:
            unknown = told[_attribute(meaning)].count(None)
            if unknown and unknown != sum(is_nothing(line[meaning.key]) for line in lines):
                return None
        counts = {field: told.pop(field) for field, _, _ in self._of_usage}
        for field in counts.keys() & {"input", "output"}:
            counts[field] = _held_once(counts[field])
        if counts:
            told["usage"] = _records_of(Usage, counts)
        return _records_of(Cycle, told)

    def _with_the_date_in_its_time(self, line: Record, date_key: str) -> Record:
        time_key = self.shape.sources["time"].key
        time_of_day = text(line[time_key])
        if not re.match(_TIME_OF_DAY, time_of_day):
            return line
        return line | {time_key: f"{text(line[date_key]).strip()} {time_of_day.strip()}"}

    def _fault(self, line: Record, told: Record) -> UnreadCause | None:
        for meaning, cause in self._can_be_wrong:
            cell = line[meaning.key]
            if told[_attribute(meaning)] is None and not is_nothing(cell) and _is_a_fault(cell, meaning, cause):
                return cause
        return None

    def _settle_counts(self, line: Record, told: Record) -> None:
        """Puts the cache and the reasoning inside the counts, and leaves of a total only what they do not explain."""
        usage: Usage = told["usage"]
        total = usage.unsplit
        held = _usage_among({key: line[key] for key in self._holders if type(line[key]) is dict})
        if held or self._parts_of_counts:
            call = read_call(held or self._as_a_usage_object(line, usage))
            own_usd = usage.usd
            usage = call.usage if own_usd is None else replace(call.usage, usd=own_usd)
            told["tier"] = told.get("tier") or call.tier
            told["searches"] = told.get("searches") or call.searches
            if held:
                total = total_in(held) or total
        if total is not None:
            usage = with_total(usage, total)
        told["usage"] = usage

    def _as_a_usage_object(self, line: Record, usage: Usage) -> Record:
        cells = {key: line[key] for key in self._parts_of_counts}
        for field, key in self._keys_of_counts.items():
            cells[key] = getattr(usage, field)
        return cells

    def _settle_fields(self, line: Record, told: Record) -> None:
        """Those that depend on each other, or that a row holds in some other form."""
        if self.shape.error_key and not is_an_error(line[self.shape.error_key]):
            told["reason"] = None
        if "score" in told:
            self._settle_score(told)
        if "tier" in told:
            told["tier"] = tier_of(told["tier"])
        if "started" in told:
            _settle_times(told)
        if "tools" in told or "failed_tools" in told:
            told["calls"] = _calls(told.pop("tools", ()), told.pop("failed_tools", ()))
        if self.shape.is_export and (saved := {field: told.pop(field) for field in _AS_SAVED if field in told}):
            told["saved"] = saved

    def _settle_score(self, told: Record) -> None:
        score = self.shape.sources["score"]
        if "score_name" not in told and not score.is_exact:
            told["score_name"] = name(score.key.strip())
        if "base" not in told and told["status"] == "baseline":
            told["base"] = told["score"]


@lru_cache(maxsize=1024)
def cell_reader(shape: Shape) -> CellReader:
    return CellReader(shape)


def _records_of(record_type: type[AnyStruct], values: dict[str, list[Any]]) -> list[AnyStruct]:
    """From lists of equal length, by field."""
    blank, fields = record_type(), record_type.__struct_fields__
    needed = fields[: 1 + max(map(fields.index, values))]
    arguments = [values.get(field, repeat(getattr(blank, field))) for field in needed]
    return list(map(record_type, *arguments))


def _held_once(counts: list[int | None]) -> list[int | None]:
    """Rows that give the same count share one number, which saves a tenth of a long trace's memory."""
    if len(_known_counts) > _MOST_KNOWN_COUNTS:
        _known_counts.clear()
    return list(map(_known_counts.setdefault, counts, counts))


# What a shape's keys call for


def _is_of_usage(meaning: Meaning) -> bool:
    return meaning.field in Usage.__struct_fields__


def _attribute(meaning: Meaning) -> str:
    return _ATTRIBUTES.get(meaning.field, meaning.field)


def _cause_if_wrong(meaning: Meaning) -> UnreadCause | None:
    given = FIELDS[meaning.field].given if meaning.field in FIELDS else None
    return given.unreadable if given else None


def _date_beside_time(shape: Shape) -> str | None:
    """The date's key, where the date and the time of day may have a column each."""
    if not shape.has("time"):
        return None
    return next((key for key in shape.keys if plain_key(key) == "date" and key != shape.sources["time"].key), None)


def _holders(shape: Shape, is_whole_row: bool) -> list[str]:
    """The keys under which a usage object may lie."""
    holders = list(holders_among(tuple(shape.keys)))
    if is_whole_row and not shape.holds_usage and not shape.surely_has("input", "output"):
        # A row with no counts of its own may hold them in a response or a result, under any name.
        holders += [key for key in shape.keys if key not in holders and not re.search(_OF_MANY_ROWS, key)]
    return holders


def _keys_of_counts(shape: Shape) -> dict[str, str]:
    """By field. A provider's own name for the input is kept, since it tells whether the input holds the cache."""
    keys: dict[str, str] = {}
    for field in filter(shape.has, _PROVIDERS_NAMES):
        key = shape.sources[field].key
        keys[field] = key if role_of(key) in (field, "uncached") else _PROVIDERS_NAMES[field]
    return keys


def _is_part_of_a_count(key: str) -> bool:
    if meaning := meaning_of(key):
        return meaning.field in _PARTS_OF_COUNTS
    return role_of(key) in _PARTS_OF_COUNTS and "oken" in key


# What a line's cells come to


def _usage_among(objects: Record) -> Record | None:
    if not objects:
        return None
    in_responses = filter(None, map(find_usage, objects.values()))
    return held_usage(objects) or next(in_responses, None)


def _settle_times(told: Record) -> None:
    """Of a row's start, its length and its end, any two give the third."""
    started = told.pop("started")
    if started is None:
        return
    if "time" not in told:
        told["time"] = started + (told.get("seconds") or 0)
    elif "seconds" not in told and told["time"]:
        told["seconds"] = amount(round(told["time"] - started, 3))


@lru_cache(maxsize=1024)
def _calls(tools: tuple[str, ...], failed_tools: tuple[str, ...]) -> tuple[ToolCall, ...]:
    """Each failure is given to a call of its tool, in the order in which they are listed."""
    calls: list[ToolCall] = []
    failures = Counter(failed_tools)
    for tool in tools:
        calls.append(ToolCall(tool, failed=failures[tool] > 0))
        failures[tool] -= 1
    return (*calls, *(ToolCall(tool, failed=True) for tool in failures.elements()))


def _is_a_fault(cell: Any, meaning: Meaning, cause: UnreadCause) -> bool:
    """Whether a cell that gave no value was meant to, and is not text under a key that means another thing."""
    if cause is UnreadCause.BAD_TIME:
        is_a_spreadsheets_day = not meaning.is_loose and 40_000 < (real(cell) or 0) < 60_000
        return is_a_spreadsheets_day or bool(re.search(_LOOKS_LIKE_A_DATE, text(cell)[:80]))
    if _is_a_damaged_number(cell):
        return True
    if meaning.is_loose:
        return False
    return cause is UnreadCause.BAD_COUNT or not is_blank(cell)


def _is_a_damaged_number(cell: Any) -> bool:
    """A number that does not fit, or a spreadsheet's `#REF!`."""
    if type(cell) is str:
        return bool(re.fullmatch(_LOOKS_LIKE_A_NUMBER, cell.strip()))
    return type(cell) in (int, float)
