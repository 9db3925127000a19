"""Errors that go on: the same one again and again, a client's retries, or any errors with nothing between them."""

import re

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.settings import Settings
from ...model.values import MINUTE
from ...text import figures
from ...text.i18n import later, tr
from ..states import status
from ..streaks import error_streaks, same_error_streaks
from ..totals import has_verdicts
from .no_keep import rows_allowed

# In English, Portuguese and Chinese. A number alone could be a line's, so a status code needs a word beside it.
_OUTAGE = r"""
      (?:^|(?:http|status|code|error|erro)\W{0,3}|:\ )(?:402|408|429|50[0234]|52[0-49])\b(?![.:,]\d)
    | rate.?limit | too\ many\ requests | overloaded | at\ capacity | unavailable | bad\ gateway | gateway\ time
    | internal\ server | server.?error | \bquota | \bcredits?\b | billing | resource.?exhausted | extra\ usage
    | (?:usage|session|weekly|daily|your|hour)\ limit
    | connection.?(?:error|refused|reset|closed|failed|timed) | (?:unable|failed)\ to\ connect | network | \bdns\b
    | \be(?:conn[a-z]+|timedout|notfound|ai_again)\b | (?:request|read|api).?time(?:d\ )?out
    | disconnected | fetch\ failed
    | \bcota\b | \brede\b | conex[aã]o | sobrecarreg | indispon[ií]vel | cr[eé]ditos?
    | limite\ d[ae]\ (?:uso|sess[aã]o|taxa|requisi) | limite\ (?:di[aá]rio|semanal)
    | 配额 | 额度 | 限流 | 网络 | 连接失败 | 过载 | 不可用 | 余额不足
    | (?:用量|使用|会话|每日|每周|速率)(?:上限|限制|限额)
"""
_FAULT_IN_CODE = r"\b(?:Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Import|ModuleNotFound|Assertion)Error\b"


def looks_like_an_outage(reason: str | None) -> bool:
    if not reason or re.search(_FAULT_IN_CODE, reason):
        return False
    return re.search(_OUTAGE, reason, re.VERBOSE | re.IGNORECASE) is not None


class _ErrorRule(Rule):
    """Its alerts' `facts` are the latest reason."""

    def is_critical(self, alert: Alert) -> bool:
        return True

    def explains_a_stop(self, alert: Alert) -> bool:
        return True

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        return alert.facts

    def hint(self, alert: Alert) -> str:
        if looks_like_an_outage(alert.facts):
            return tr("Likely an outage or quota")
        return super().hint(alert)


class SameError(_ErrorRule):
    """Rows in a row are errors with the same reason."""

    kind = "same_error"
    severity = 90
    word = later("error")
    advice = later("It fails the same way: fix the cause")

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        needed = settings.same_errors
        if not needed:
            return []
        return [
            streak.as_alert(self, loop, needed, facts=loop.rows[streak.positions[-1]].reason)
            for streak in same_error_streaks(loop, needed)
        ]

    def label(self, alert: Alert) -> str:
        return tr("same error ×{count}", count=alert.rows)

    def message(self, loop: Loop, alert: Alert) -> str:
        """Its Portuguese is what the course's script prints."""
        reason = self.detail(loop, alert) or figures.UNKNOWN
        return tr("{count} identical errors in a row: {reason}", count=alert.rows, reason=reason)


class Retries(_ErrorRule):
    """The client has retried a call that many times in a row. Retries are no rows."""

    kind = SameError.kind
    severity = SameError.severity
    word = later("retrying")
    advice = later("No call gets through to the model")
    is_listed_when_past = False
    rings_after = MINUTE

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        found = status(loop)
        turn = found.retrying if found else None
        if turn is None or not 0 < settings.same_errors <= turn.retries:
            return []
        row = len(loop.rows) - 1
        alert = Alert(
            rule=self,
            first=row,
            last=row,
            fired_at=row,
            rows=turn.retries,
            time=turn.retrying_since,
            last_time=turn.last_line,
            # An answer ends a run of retries, and is a step. So the steps tell runs apart in a log with no times.
            subject=(turn.key, turn.retrying_since or len(loop.steps)),
            facts=turn.retry_reason,
        )
        return [alert]

    def label(self, alert: Alert) -> str:
        return tr("retrying ×{count}", count=alert.rows)

    def title(self, loop: Loop, alert: Alert) -> str:
        return tr("{count} retries in a row", count=alert.rows)


class OnlyErrors(_ErrorRule):
    """A trace without keeps and discards has had nothing but errors for too long."""

    kind = "errors"
    severity = 80
    word = later("errors")
    advice = later("Nothing gets through: check the logs")

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        needed = rows_allowed(loop, settings)
        if not needed or has_verdicts(loop):
            return []
        same_errors = same_error_streaks(loop, settings.same_errors) if settings.same_errors else []
        explained = {position for streak in same_errors for position in streak.positions}
        return [
            streak.as_alert(self, loop, needed, facts=loop.rows[streak.positions[-1]].reason)
            for streak in error_streaks(loop, needed)
            if not explained.issuperset(streak.positions)
        ]

    def label(self, alert: Alert) -> str:
        return tr("errors ×{count}", count=alert.rows)

    def message(self, loop: Loop, alert: Alert) -> str:
        return tr("{count} errors in a row, {rows}", count=alert.rows, rows=alert.row_range(loop))
