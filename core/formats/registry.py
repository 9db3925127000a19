"""Every format, in the order in which they are offered a record. One is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from ..agents.registry import AGENTS
from .formats.base import Format, RecordFormat

# By its name: its module in formats/, and its class. The agents' own formats come before these.
_OF_RECORDS = {
    "otel": "otel.Spans",
    "report": "saved_report.SavedReport",
    "pi-autoresearch": "autoresearch.PiAutoresearch",
    "cycles": "own_lines.Cycles",
    "usage": "usage_objects.UsageObjects",
    "lines": "own_lines.FlatLines",
}
OF_TEXT = {
    "steps": "step_log.StepLog",
    "autoresearch": "autoresearch.AutoresearchTable",
    "csv": "own_table.OwnTable",
}
_PLACES = _OF_RECORDS | OF_TEXT
# A table of scores alone is no trace, so it is never recognised or listed: only `--scores` asks for it.
SCORE_TABLE = "scores"
_WHEN_ASKED_FOR = _PLACES | {SCORE_TABLE: "autoresearch.ScoreTable"}


@cache
def _of_agents() -> dict[str, type[Format]]:
    return {each.kind.name: each for agent in AGENTS.values() for each in agent.formats}


class _Formats(Mapping[str, type[Format]]):
    def __getitem__(self, name: str) -> type[Format]:
        if name in _WHEN_ASKED_FOR:
            module, class_name = _WHEN_ASKED_FOR[name].split(".")
            return getattr(import_module(f".formats.{module}", __package__), class_name)
        flag = name.partition("-")[0]  # an agent's formats are named after it, which spares loading the others
        own = {each.kind.name: each for each in AGENTS[flag].formats} if flag in AGENTS else {}
        return own.get(name) or _of_agents()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_of_agents() | _PLACES)

    def __len__(self) -> int:
        return len(_of_agents()) + len(_PLACES)


FORMATS = _Formats()


@cache
def record_formats() -> list[type[RecordFormat]]:
    formats = [*_of_agents().values(), *map(FORMATS.__getitem__, _OF_RECORDS)]
    return [each for each in formats if issubclass(each, RecordFormat)]
