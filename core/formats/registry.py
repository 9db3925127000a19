"""Every format, in the order in which they are offered a record. One is imported only when it is needed."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module

from ..model.values import Record
from .base import Format, RecordFormat, TextFormat

# By its name: its module in this folder, and its class.
_OF_RECORDS = {
    "otel": "otel.Spans",
    "atif": "atif.Trajectories",
    "report": "saved_report.SavedReport",
    "pi-autoresearch": "autoresearch.PiAutoresearch",
    "cycles": "own_lines.Cycles",
    "usage": "usage_objects.UsageObjects",
    "lines": "own_lines.FlatLines",
}
_OF_TEXT = {
    "steps": "step_log.StepLog",
    "autoresearch": "autoresearch.AutoresearchTable",
    "csv": "own_table.OwnTable",
}
# A table of scores alone is no trace, so it is never recognised or listed: only `--scores` asks for it.
SCORE_TABLE = "scores"
_PLACES = _OF_RECORDS | _OF_TEXT | {SCORE_TABLE: "autoresearch.ScoreTable"}


def own_format(name: str) -> type[Format] | None:
    """The format of this name that is no agent's."""
    if name not in _PLACES:
        return None
    module, class_name = _PLACES[name].split(".")
    return getattr(import_module(f".{module}", __package__), class_name)


class Formats(Mapping[str, type[Format]]):
    """The agents' formats, and then this folder's. An agent's are named after its flag: `codex`, `codex-exec`."""

    def __init__(self, flags: Collection[str], formats_of: Callable[[str], Sequence[type[Format]]]) -> None:
        self._flags = flags
        self._formats_of = formats_of

    def __getitem__(self, name: str) -> type[Format]:
        flag = self.agent_of(name)
        if flag:
            return {each.kind.name: each for each in self._formats_of(flag)}[name]
        found = own_format(name)
        if found is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        for flag in self._flags:
            yield from (each.kind.name for each in self._formats_of(flag))
        yield from _OF_RECORDS
        yield from _OF_TEXT

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def agent_of(self, name: str) -> str | None:
        """The flag of the agent whose format has this name."""
        flag = name.partition("-")[0]
        return flag if flag in self._flags and name not in _PLACES else None

    @cached_property
    def of_records(self) -> list[type[RecordFormat]]:
        formats = [self[name] for name in self if name not in _OF_TEXT]
        return [each for each in formats if issubclass(each, RecordFormat)]

    @cached_property
    def of_text(self) -> list[type[TextFormat]]:
        formats = [self[name] for name in _OF_TEXT]
        return [each for each in formats if issubclass(each, TextFormat)]

    def claimant(self, record: Record, in_array: bool = False) -> type[RecordFormat] | None:
        """The first format that recognises a record."""
        return next((each for each in self.of_records if each.recognises(record, in_array)), None)
