"""`--fail-on`: which alerts make a report exit 1."""

from typing import NamedTuple

from ..findings.rules import KINDS
from ..model.alerts import Alert
from ..text.i18n import tr
from .model import Report


class Gate(NamedTuple):
    kinds: frozenset[str] = frozenset(KINDS)
    only_active: bool = False
    only_critical: bool = False

    def matches(self, alert: Alert) -> bool:
        return (
            alert.kind in self.kinds
            and (alert.active or not self.only_active)
            and (alert.is_critical or not self.only_critical)
        )

    def fails(self, report: Report) -> bool:
        return bool(self.kinds) and any(map(self.matches, report.alerts()))


_NAMED = {
    "any": Gate(),
    "active": Gate(only_active=True),
    "critical": Gate(only_active=True, only_critical=True),
    "never": Gate(kinds=frozenset()),
}


def parse_gate(written: str) -> Gate:
    words = [word.strip().replace("-", "_") for word in written.lower().split(",")]
    if len(words) == 1 and words[0] in _NAMED:
        return _NAMED[words[0]]
    if not set(words) <= set(KINDS):
        message = tr(
            "{value} is not one of {words}, nor a list of {kinds}",
            value=repr(written),
            words=", ".join(_NAMED),
            kinds=", ".join(KINDS),
        )
        raise ValueError(message)
    return Gate(kinds=frozenset(words), only_active=True)
