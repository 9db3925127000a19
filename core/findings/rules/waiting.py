"""The agent has stopped to ask a person for approval or, where its log would not show that, may have."""

from collections.abc import Hashable

from ...model.alerts import Alert, Rule, Watch
from ...model.loop import Loop
from ...model.settings import Settings
from ...text import figures
from ...text.i18n import later, tr
from ..states import Wait, wait_in


class Waiting(Rule):
    """Its alerts' `facts` say whether the wait is certain."""

    kind = "waiting"
    severity = 100
    word = later("waiting")
    advice = later("Answer it in the agent's terminal")
    needs_person = True

    def watch(self, loop: Loop, settings: Settings, watch: Watch, ongoing: Alert | None) -> Alert | None:
        wait = wait_in(loop, settings, watch.now, watch.last_sign)
        if wait is None or watch.has_ended:
            return None
        subject = _subject_of(wait)
        since = wait.since
        if ongoing and ongoing.subject == subject and ongoing.time:
            since = ongoing.time
        row = len(loop.rows) - 1
        return Alert(
            rule=self,
            first=row,
            last=row,
            fired_at=row,
            used=max(0, int(watch.now - since)),
            time=since,
            last_time=wait.known_from,
            subject=subject,
            tools=(wait.tool,) if wait.tool else (),
            facts=wait.is_certain,
        )

    def label(self, alert: Alert) -> str:
        time = figures.span(alert.used)
        if _is_certain(alert):
            return tr("waiting {time}", time=time)
        return tr("waiting? {time}", time=time)

    def title(self, loop: Loop, alert: Alert) -> str:
        if _is_certain(alert):
            return tr("waiting for your answer")
        return tr("waiting for you, or a long command")

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        time = figures.span(alert.used)
        if not alert.tools:
            return tr("it has had no answer for {time}", time=time)
        return tr("{tool} has had no answer for {time}", tool=alert.tools[0], time=time)


def _subject_of(wait: Wait) -> Hashable:
    """What tells one request from the next. Lines can come while one is open, but no tool's answer."""
    turn = wait.turn
    if not wait.is_certain:
        return turn.key, wait.tool, wait.since
    if turn.session.waits_since:  # the client's own word, which its log may be far behind
        return turn.session.id, turn.session.waits_since
    answers = sum(call.is_answered for call in turn.calls if call.subagent is None)
    return turn.key, wait.tool, answers


def _is_certain(alert: Alert) -> bool:
    return alert.facts
