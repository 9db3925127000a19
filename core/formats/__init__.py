"""Every format, in the order in which they are offered a record."""

from .autoresearch import AutoresearchTable, PiAutoresearch
from .base import Format
from .claude_results import ClaudeResults
from .claude_steps import ClaudeSteps
from .codex_exec import CodexExec
from .codex_rollout import CodexRollout
from .cycles import Cycles
from .otel import Spans
from .step_csv import StepCsv
from .step_log import StepLog
from .usage_objects import UsageObjects

FORMATS: dict[str, type[Format]] = {
    each.kind.name: each
    for each in (
        ClaudeResults,
        ClaudeSteps,
        CodexExec,
        CodexRollout,
        Spans,
        PiAutoresearch,
        Cycles,
        UsageObjects,
        StepLog,
        AutoresearchTable,
        StepCsv,
    )
}
