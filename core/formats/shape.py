"""What a set of keys, or a table's header, holds: the shape of people's own rows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

from ..model.fields import FIELDS
from ..model.records import DISCARD, ERROR, KEEP, OK, Unit
from ..model.values import Record, amount, is_nothing, record, yes_or_no
from .usage_keys import holders_among
from .vocabulary import Meaning, meaning_of, score_under

_EXPORTED_FIRST = ("n", "input", "output", "seconds", "status", "label", "reason")
# Where keys disagree the weightier status wins. A word of the trace's own weighs 1.
_STATUS_WEIGHT = {OK: 0, KEEP: 2, DISCARD: 2, ERROR: 3}
_BLANK = r"(?i)\s*(?:[-–—?]*|n/?a|nan)\s*"


class Shape:
    def __init__(self, keys: Sequence[str], score_key: str | None = None) -> None:
        self.keys = keys
        self.is_export = tuple(keys[: len(_EXPORTED_FIRST)]) == _EXPORTED_FIRST
        meanings = sorted(filter(None, map(meaning_of, keys)), key=attrgetter("rank"))
        if score_key:
            meanings.append(score_under(score_key))
        if self.is_export:
            meanings += _only_in_exports(keys)
        self.sources: dict[str, Meaning] = {}  # the best key for each field
        for meaning in meanings:
            self.sources.setdefault(meaning.field, meaning)

        number, reason, status = map(self.sources.get, ("n", "reason", "status"))
        self.numbers: Unit | None = number.numbers if number else None
        self.step_key = next((meaning.key for meaning in meanings if meaning.numbers == "step"), None)
        self.error_key = reason.key if reason and reason.name.startswith("err") else None
        # A bare `tokens` is more often a number than a usage object.
        self.holds_usage = any(meaning_of(key) is None for key in holders_among(tuple(keys)))
        self._named_status = status if status and status.name == "status" else None
        self._statuses = [meaning for meaning in meanings if meaning.field == "status"]
        self.only_status = self._named_status if len(self._statuses) == 1 else None  # then that key alone tells it

    def has(self, *fields: str) -> bool:
        """Whether it has any of these."""
        return not self.sources.keys().isdisjoint(fields)

    def surely_has(self, *fields: str) -> bool:
        return any(not self.sources[field].is_loose for field in fields if field in self.sources)

    def cell(self, line: Record, field: str) -> Any:
        """As it is written; None if it has no key for the field."""
        return line[self.sources[field].key] if field in self.sources else None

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

    def status_of(self, line: Record) -> str:
        """A key named `status` has the last word, unless it says `ok` or a word of its own. An error beats a keep."""
        if named := self._named_status:
            status = named.read(line[named.key])
            if _STATUS_WEIGHT.get(status):
                return status
        elif self.error_key and is_an_error(line[self.error_key]):
            return ERROR
        if not self._statuses:
            return OK
        return max((meaning.read(line[meaning.key]) for meaning in self._statuses), key=_weight)

    def states_a_status(self, line: Record, status: str) -> bool:
        """`status` is what `status_of` made of the line, which is `ok` also where the line says nothing."""
        if status != OK and self._named_status:
            return True
        return any(not is_nothing(line[meaning.key]) for meaning in self._statuses)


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


def _weight(status: str) -> int:
    return _STATUS_WEIGHT.get(status, 1)


def is_blank(cell: Any) -> bool:
    return type(cell) is str and bool(re.fullmatch(_BLANK, cell))


def is_an_error(cell: Any) -> bool:
    """For a key such as `error`, under which a row that went well has nothing, `false` or a count."""
    if type(cell) is not str:
        return cell is True or bool(record(cell))
    says_no = is_nothing(cell) or is_blank(cell) or yes_or_no(cell) is False
    return not says_no and amount(cell) is None
