"""Reads one of people's own rows, whether it came as a JSON line or in a table."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from ..model.fields import FIELDS
from ..model.records import DISCARD, ERROR, KEEP, OK, Unit
from ..model.sessions import ToolCall
from ..model.unread import UnreadCause
from ..model.usage import Usage
from ..model.values import Record, amount, count, is_nothing, name, plain_key, real, record, shared, text, yes_or_no
from .usage_keys import holders_among, role_of
from .usage_reading import find_usage, held_usage, read_call, tier_of, total_in, with_total
from .vocabulary import Meaning, meaning_of, score_under

_EXPORTED_FIRST = ("n", "input", "output", "seconds", "status", "label", "reason")
# Fields that a row holds under another name, and those that it holds in `saved`.
_ATTRIBUTES = {"steps": "step_count", "compacted": "is_compacted", "aside": "is_aside"}
_AS_SAVED = ("commits", "files", "added", "removed", "session", "branch")
_NEED_SETTLING = {"score", "tier", "started", "tools", "failed_tools", *_AS_SAVED}
_PARTS_OF_COUNTS = ("cache_read", "cache_write", "cache_write_1h", "reasoning", "thoughts", "tool_input", "details")
_PROVIDERS_NAMES = {"input": "input_tokens", "output": "output_tokens", "unsplit": "total_tokens"}
# Where keys disagree the weightier status wins. A word of the trace's own weighs 1.
_STATUS_WEIGHT = {OK: 0, KEEP: 2, DISCARD: 2, ERROR: 3}

_BLANK = r"(?i)\s*(?:[-–—?]*|n/?a|nan)\s*"
_LOOKS_LIKE_A_DATE = r"\d[-/.]\d+[-/.]\d|\d{4}.*\d:\d\d|\d:\d\d.*\d{4}"
_LOOKS_LIKE_A_NUMBER = r"#.{2,9}|\W{0,3}\d[\d\W]{0,30}[kKmM]?"
_TIME_OF_DAY = r"\s*\d\d?:\d\d"
_OF_MANY_ROWS = "(?i)total|sum|cum|running|limit|budget|max|quota|remain|pric"


class Shape:
    """What a set of keys, or a header, holds."""

    def __init__(self, keys: Sequence[str], score_key: str | None = None, is_whole_row: bool = True) -> None:
        """`is_whole_row` is False for the keys beside a usage object that is read apart."""
        self.keys = keys
        self.is_export = tuple(keys[: len(_EXPORTED_FIRST)]) == _EXPORTED_FIRST
        self._is_whole_row = is_whole_row
        meanings = sorted(filter(None, map(meaning_of, keys)), key=attrgetter("rank"))
        if score_key:
            meanings.append(score_under(score_key))
        if self.is_export:
            meanings += _only_in_exports(keys)
        self.sources: dict[str, Meaning] = {}  # the best key for each field
        for meaning in meanings:
            self.sources.setdefault(meaning.field, meaning)
        self._statuses = [meaning for meaning in meanings if meaning.field == "status"]
        self.numbers = self.sources["n"].numbers if "n" in self.sources else None
        self.step_key = next((meaning.key for meaning in meanings if meaning.numbers == "step"), None)

    # What it has

    def has(self, *fields: str) -> bool:
        """Whether it has any of these."""
        return not self.sources.keys().isdisjoint(fields)

    def surely_has(self, *fields: str) -> bool:
        return any(not self.sources[field].is_loose for field in fields if field in self.sources)

    def cell(self, line: Record, field: str) -> Any:
        """As it is written; None if it has no key for the field."""
        return line[self.sources[field].key] if field in self.sources else None

    @cached_property
    def holds_usage(self) -> bool:
        """Whether it has a key such as `usage`. A bare `tokens` is more often a number."""
        return any(meaning_of(key) is None for key in holders_among(tuple(self.keys)))

    @property
    def likely_unit(self) -> Unit:
        """What its rows are, before their statuses are seen."""
        if self.is_export:
            # Beside `model`, only an export of steps has `compacted`.
            has_cycles_with_models = self.has("model") and not self.has("compacted")
            return "cycle" if self.has("steps", "score") or has_cycles_with_models else "step"
        if self.numbers:
            return self.numbers
        # A total with no split says nothing of a context, so it is no step.
        return "step" if self.has("input", "output") and not self.has("steps") else "cycle"

    # A line's status

    def status_of(self, line: Record) -> str:
        """A key named `status` has the last word, unless it says `ok` or a word of its own. An error beats a keep."""
        if self._status_key is not None:
            status = self._statuses[0].read(line[self._status_key])
            if _STATUS_WEIGHT.get(status):
                return status
        said = [meaning.read(line[meaning.key]) for meaning in self._statuses]
        if self._status_key is None and self._error_key and _is_an_error(line[self._error_key]):
            said.append(ERROR)
        return max(said, key=_weight, default=OK)

    def states_a_status(self, line: Record) -> bool:
        return any(not is_nothing(line[meaning.key]) for meaning in self._statuses)

    @cached_property
    def _status_key(self) -> str | None:
        return next((meaning.key for meaning in self._statuses[:1] if meaning.name == "status"), None)

    @cached_property
    def _error_key(self) -> str | None:
        """The key of its reason, if that is named as an error."""
        reason = self.sources.get("reason")
        return reason.key if reason and reason.name.startswith("err") else None

    # A line's fields

    def read(self, line: Record) -> tuple[Record, UnreadCause | None]:
        """The arguments for a `Step` or a `Cycle`, and what was wrong with a cell, if anything was."""
        if self._date_key:
            line = self._with_the_date_in_its_time(line, self._date_key)
        counts = {field: read(line[key]) for field, key, read in self._readers_of_usage}
        told = {attribute: read(line[key]) for attribute, key, read in self._other_readers}
        fault = None
        if None in counts.values() or None in told.values():
            fault = self._fault(line, counts | told)
        told["status"] = self.status_of(line)
        told["usage"] = Usage(**counts)
        if self._error_key and not _is_an_error(line[self._error_key]):
            told["reason"] = None
        if self._has_counts_to_settle:
            self._settle_counts(line, told)
        if self._has_fields_to_settle:
            self._settle_fields(told)
        return told, fault

    @cached_property
    def _readers_of_usage(self) -> list[tuple[str, str, Any]]:
        return [(field, each.key, each.read) for field, each in self.sources.items() if _is_of_usage(field)]

    @cached_property
    def _other_readers(self) -> list[tuple[str, str, Any]]:
        return [
            (_ATTRIBUTES.get(field, field), meaning.key, meaning.read)
            for field, meaning in self.sources.items()
            if field != "status" and not _is_of_usage(field)
        ]

    @cached_property
    def _date_key(self) -> str | None:
        """Where the date and the time of day may have a column each."""
        if not self.has("time"):
            return None
        return next((key for key in self.keys if plain_key(key) == "date" and key != self.sources["time"].key), None)

    def _with_the_date_in_its_time(self, line: Record, date_key: str) -> Record:
        time_key = self.sources["time"].key
        time_of_day = text(line[time_key])
        if not re.match(_TIME_OF_DAY, time_of_day):
            return line
        return line | {time_key: f"{text(line[date_key]).strip()} {time_of_day.strip()}"}

    def _fault(self, line: Record, told: Record) -> UnreadCause | None:
        for attribute, meaning, cause in self._cells_that_can_be_wrong:
            cell = line[meaning.key]
            if told[attribute] is None and not is_nothing(cell) and _is_a_fault(cell, meaning, cause):
                return cause
        return None

    @cached_property
    def _cells_that_can_be_wrong(self) -> list[tuple[str, Meaning, UnreadCause]]:
        found: list[tuple[str, Meaning, UnreadCause]] = []
        for field, meaning in self.sources.items():
            given = FIELDS[field].given if field in FIELDS else None
            if given and given.unreadable:
                found.append((_ATTRIBUTES.get(field, field), meaning, given.unreadable))
        return found

    # Counts that are more than plain cells

    @cached_property
    def _has_counts_to_settle(self) -> bool:
        return not self.is_export and bool(self._holders or self._parts_of_counts or self.has("unsplit"))

    @cached_property
    def _holders(self) -> list[str]:
        """The keys under which a usage object may lie."""
        holders = list(holders_among(tuple(self.keys)))
        if self._is_whole_row and not self.holds_usage and not self.surely_has("input", "output"):
            # A row with no counts of its own may hold them in a response or a result, under any name.
            holders += [key for key in self.keys if key not in holders and not re.search(_OF_MANY_ROWS, key)]
        return holders

    @cached_property
    def _parts_of_counts(self) -> list[str]:
        return [key for key in self.keys if _is_part_of_a_count(key)]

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

    @cached_property
    def _keys_of_counts(self) -> dict[str, str]:
        """A provider's own name for the input is kept, since it tells whether the input holds the cache."""
        keys: dict[str, str] = {}
        for field in filter(self.has, _PROVIDERS_NAMES):
            key = self.sources[field].key
            keys[field] = key if role_of(key) in (field, "uncached") else _PROVIDERS_NAMES[field]
        return keys

    # Other fields that depend on each other

    @cached_property
    def _has_fields_to_settle(self) -> bool:
        return self.has(*_NEED_SETTLING)

    def _settle_fields(self, told: Record) -> None:
        if "score" in told:
            self._settle_score(told)
        if "tier" in told:
            told["tier"] = tier_of(told["tier"])
        if "started" in told:
            _settle_times(told)
        if "tools" in told or "failed_tools" in told:
            told["calls"] = _calls(told.pop("tools", ()), told.pop("failed_tools", ()))
        if self.is_export and (saved := {field: told.pop(field) for field in _AS_SAVED if field in told}):
            told["saved"] = saved

    def _settle_score(self, told: Record) -> None:
        score = self.sources["score"]
        if "score_name" not in told and not score.is_exact:
            told["score_name"] = name(shared(score.key.strip()))
        if "base" not in told and told["status"] == "baseline":
            told["base"] = told["score"]

    def step_number(self, line: Record) -> int | None:
        return count(line[self.step_key]) if self.step_key else None


@lru_cache(maxsize=1024)
def shape_of(keys: tuple[str, ...]) -> Shape:
    return Shape(keys)


def _only_in_exports(keys: Sequence[str]) -> list[Meaning]:
    """In people's own rows, a key such as `context` or `session` more often holds something else."""
    meanings: list[Meaning] = []
    for key in keys:
        given = FIELDS[key].given if key in FIELDS else None
        if given and not given.names and not given.loose_names:
            meanings.append(Meaning(key, given.read, key=key))
    return meanings


def _is_of_usage(field: str) -> bool:
    return field in Usage.__struct_fields__


def _weight(status: str) -> int:
    return _STATUS_WEIGHT.get(status, 1)


def _is_part_of_a_count(key: str) -> bool:
    if meaning := meaning_of(key):
        return meaning.field in _PARTS_OF_COUNTS
    return role_of(key) in _PARTS_OF_COUNTS and "oken" in key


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
    return cause is UnreadCause.BAD_COUNT or not _is_blank(cell)


def _is_a_damaged_number(cell: Any) -> bool:
    """A number that does not fit, or a spreadsheet's `#REF!`."""
    if type(cell) is str:
        return bool(re.fullmatch(_LOOKS_LIKE_A_NUMBER, cell.strip()))
    return type(cell) in (int, float)


def _is_blank(cell: Any) -> bool:
    return type(cell) is str and bool(re.fullmatch(_BLANK, cell))


def _is_an_error(cell: Any) -> bool:
    """For a key such as `error`, under which a row that went well has nothing, `false` or a count."""
    if type(cell) is not str:
        return cell is True or bool(record(cell))
    says_no = is_nothing(cell) or _is_blank(cell) or yes_or_no(cell) is False
    return not says_no and amount(cell) is None
