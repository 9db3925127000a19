"""Every format, in the order in which they are offered a record."""

from ..agents.registry import AGENTS
from .formats.autoresearch import AutoresearchTable, PiAutoresearch
from .formats.base import Format
from .formats.cycles import Cycles
from .formats.otel import Spans
from .formats.step_csv import StepCsv
from .formats.step_log import StepLog
from .formats.usage_objects import UsageObjects

FORMATS: dict[str, type[Format]] = {
    each.kind.name: each
    for each in (
        *(written for agent in AGENTS.values() for written in agent.formats),
        Spans,
        PiAutoresearch,
        Cycles,
        UsageObjects,
        StepLog,
        AutoresearchTable,
        StepCsv,
    )
}
