"""Every format, in the order in which they are offered a record."""

from ..agents.registry import AGENTS
from .formats.autoresearch import AutoresearchTable, PiAutoresearch
from .formats.base import Format
from .formats.otel import Spans
from .formats.own_lines import Cycles, FlatLines
from .formats.own_table import OwnTable
from .formats.saved_report import SavedReport
from .formats.step_log import StepLog
from .formats.usage_objects import UsageObjects

FORMATS: dict[str, type[Format]] = {
    each.kind.name: each
    for each in (
        *(written for agent in AGENTS.values() for written in agent.formats),
        Spans,
        SavedReport,
        PiAutoresearch,
        Cycles,
        UsageObjects,
        FlatLines,
        StepLog,
        AutoresearchTable,
        OwnTable,
    )
}
