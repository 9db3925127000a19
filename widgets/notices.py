"""Alerts as panels, as lines and as a history, and the lines about what could not be read."""

from collections.abc import Container, Hashable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.geometry import Size

from ..core.findings.measures import has_unpriced_limit, unpriced_limit_warning
from ..core.findings.pace import latest_time
from ..core.live.snapshot import Snapshot
from ..core.live.sources.base import SourceState
from ..core.model.alerts import Alert
from ..core.tail.following import Change
from ..core.text import figures, words
from ..core.text.i18n import later, tr
from ..core.text.spans import (
    DOT,
    Line,
    Span,
    clip,
    fitted,
    flow,
    join,
    left,
    listed,
    listed_within,
    spread,
    width_of,
    wrap_text,
)
from .drawing.lines import heading, paragraph, side_by_side
from .pane import left_width
from .status import alert_role

_PANEL = Size(20, 3)  # at the least
_TWO_PANELS_FROM = 120  # columns
_NARROW_PANEL = 50  # columns
_MOST_LISTED = 200
_CHANGES = {
    Change.SAVED: later("saved anew: read on from there"),
    Change.ROTATED: later("rotated: earlier rows kept"),
    Change.TRUNCATED: later("truncated: a new run, started over"),
    Change.REWRITTEN: later("rewritten: a new run, started over"),
    Change.REPLACED: later("replaced: a new run, started over"),
}


class Caution(NamedTuple):
    """Something about the source that bears on what is shown."""

    sign: str
    text: str
    role: str
    key: Hashable = None  # what dismisses it; None for one that stays for as long as it is true


def alert_positions(snapshot: Snapshot) -> list[int]:
    """The rows at which alerts fired, in order."""
    return sorted({alert.fired_at for alert in snapshot.alerts.episodes() if alert.fired_at >= 0})


def _current(snapshot: Snapshot) -> list[Alert]:
    """The last rows alone are too few to judge by."""
    return [] if snapshot.is_preview else snapshot.alerts.shown()


def cautions(snapshot: Snapshot) -> list[Caution]:
    loop = snapshot.loop
    found = _of_source(snapshot)
    if has_unpriced_limit(loop, snapshot.settings):
        found.append(Caution("▲", unpriced_limit_warning(), "warn bold"))
    found += [Caution("?", text, "warn", key=text) for text in (*loop.doubts, *loop.cautions)]
    if loop.unread:
        found.append(Caution("?", tr("{lines}: press u", lines=words.unreadable_lines(len(loop.unread))), "warn"))
    return found


def _of_source(snapshot: Snapshot) -> list[Caution]:
    state = snapshot.source_state
    if state is SourceState.FAILED:
        return [Caution("✖", tr("rows are stale: {problem}", problem=snapshot.problem), "bad")]
    if not snapshot.loop.rows:
        return []  # the waiting screen says it
    if state is SourceState.UNREADABLE:
        return [Caution("✖", tr("cannot read: {error}", error=snapshot.problem), "bad")]
    if state is SourceState.GONE:
        return [Caution("○", tr("file removed; waiting for it"), "warn")]
    if state is SourceState.REPLACED:
        return [Caution("○", tr("emptied or replaced; no new row yet"), "warn")]
    if snapshot.change:
        return [Caution("↻", tr(_CHANGES[snapshot.change]), "muted", key=("change", snapshot.changes))]
    return []


def dismissible(snapshot: Snapshot, dismissed: Container[Hashable]) -> list[Hashable]:
    """What `d` would dismiss, in turn."""
    alerts = _current(snapshot)
    keys: list[Hashable] = [alert.identity for alert in alerts if alert.active]
    keys += [caution.key for caution in cautions(snapshot)]
    keys += [alert.identity for alert in alerts if not alert.active]
    return [key for key in keys if key is not None and key not in dismissed]


def notice_lines(snapshot: Snapshot, dismissed: Container[Hashable], room: Size, with_past: bool = True) -> list[Line]:
    """Active alerts as panels, worst first, for as long as the rest can still have a line each."""
    active = [alert for alert in _current(snapshot) if alert.active and alert.identity not in dismissed]
    below = caution_lines(snapshot, dismissed, room.width, most=max(1, room.height - min(len(active), 3)))
    # Errors explain a lack of keeps, and the advice for that would mislead.
    has_errors = any(alert.kind in ("same_error", "errors") for alert in active)
    explained = [alert for alert in active if alert.kind == "no_keep" and has_errors]
    waiting = [alert for alert in active if alert not in explained]
    abreast = 2 if room.width >= _TWO_PANELS_FROM else 1

    lines: list[Line] = []
    while waiting and room.width >= _PANEL.width:
        spare = room.height - len(lines) - len(waiting[abreast:]) - len(explained) - len(below)
        if spare < _PANEL.height:
            break
        lines += _panels(snapshot, waiting[:abreast], room.width, detail_lines=min(2, spare - 2))
        waiting = waiting[abreast:]
    lines += [_counted_line(snapshot, alert, room.width) for alert in waiting + explained]
    if with_past and len(lines) + len(below) < room.height:
        lines += past_lines(snapshot, dismissed, room.width)
    return lines[: max(1, room.height - len(below))] + below


def past_lines(snapshot: Snapshot, dismissed: Container[Hashable], width: int) -> list[Line]:
    """One line at most, with as many of the alerts that are over as fit."""
    past = [alert for alert in _current(snapshot) if not alert.active and alert.identity not in dismissed]
    if not past:
        return []
    each = [_counted_line(snapshot, alert, width) for alert in past]
    for count in range(len(past), 0, -1):
        line = join(each[:count], separator="  ")
        if count < len(past):
            line.append(Span(DOT + tr("+{count} more", count=len(past) - count), "muted"))
        if width_of(line) <= width:
            return [line]
    return [each[0]]


def caution_lines(snapshot: Snapshot, dismissed: Container[Hashable], width: int, most: int) -> list[Line]:
    """A long one takes a second line where there is room. `u` shows them all in full."""
    shown = [each for each in cautions(snapshot) if each.key is None or each.key not in dismissed][:most]
    lines: list[Line] = []
    for index, caution in enumerate(shown):
        spare = most - len(lines) - len(shown[index + 1 :])
        texts = wrap_text(caution.text, width - 3, most_lines=min(2, spare))
        lines += _hanging(Span(f" {caution.sign} ", caution.role), texts, caution.role)
    return lines


def _hanging(sign: Span, texts: Sequence[str], role: str) -> list[Line]:
    indent = Span(" " * cell_len(sign.text))
    return [[indent if index else sign, Span(text, role)] for index, text in enumerate(texts)]


# One alert


def _sign(alert: Alert) -> Span:
    return Span(alert.symbol if alert.active else "△", alert_role(alert))


def _title_role(alert: Alert) -> str:
    return f"{alert_role(alert)} bold" if alert.active else "muted"


def _title_parts(snapshot: Snapshot, alert: Alert) -> list[str]:
    """Without what the detail below it says."""
    detail = alert.detail(snapshot.loop)
    return [part for part in alert.title(snapshot.loop).split(DOT) if part != detail]


def _began(snapshot: Snapshot, alert: Alert) -> str | None:
    """With a date only if it is far from the latest row's, like the times in the table. None if its title says it."""
    if alert.time is None:
        return None
    latest = snapshot.last_row_at if snapshot.agent_state else latest_time(snapshot.loop.rows)
    if figures.clock(alert.time) in alert.title(snapshot.loop):
        return None
    return figures.moment(alert.time, latest or snapshot.now)


def _earlier(snapshot: Snapshot, alert: Alert) -> str | None:
    """A storm is one alert on screen, which says how many of its kind came before."""
    count = snapshot.alerts.earlier(alert)
    return tr("+{count} earlier", count=figures.tally(count)) if count else None


def _with_asides(line: Line, asides: Sequence[str | None], width: int, filler: Span) -> Line:
    """With as many of `asides` at its right as fit."""
    room = width - width_of(line) - 3
    said = listed_within([each for each in asides if each and cell_len(each) <= room], room)
    return spread(line, [Span(f" {said} ", "muted")] if said else [], width, filler)


def alert_line(snapshot: Snapshot, alert: Alert, width: int) -> Line:
    """With when it began, unless that would cut into an active alert's words."""
    sign, title, began = _sign(alert), alert.title(snapshot.loop), _began(snapshot, alert)
    line = [Span(f" {sign.text} ", sign.role)]
    if began and (not alert.active or cell_len(f" {sign.text} {began} {title}") <= width):
        line.append(Span(began + " ", "muted"))
    line.append(Span(listed_within(title.split(DOT), width - width_of(line)), _title_role(alert)))
    return fitted(line, width)


def _counted_line(snapshot: Snapshot, alert: Alert, width: int) -> Line:
    line = alert_line(snapshot, alert, width)
    earlier = _earlier(snapshot, alert)
    if earlier and width_of(line) + cell_len(DOT + earlier) <= width:
        line.append(Span(DOT + earlier, "muted"))
    return line


def _panels(snapshot: Snapshot, alerts: Sequence[Alert], width: int, detail_lines: int) -> list[Line]:
    """One, or two that are in line with the panes below them."""
    if len(alerts) == 1:
        return _panel(snapshot, alerts[0], width, detail_lines)
    first_width = left_width(width)
    first = _panel(snapshot, alerts[0], first_width, detail_lines=1)
    second = _panel(snapshot, alerts[1], width - first_width, detail_lines=1)
    return side_by_side(first, second, first_width)


def _panel(snapshot: Snapshot, alert: Alert, width: int, detail_lines: int) -> list[Line]:
    """The title is in the top border, and the advice in the bottom one. What the title has no room for goes inside."""
    role, inner = alert_role(alert), width - 4
    rule = Span("─", role)
    lead = rule.text if width > _NARROW_PANEL else ""
    room = inner - len(lead)  # in a border
    parts = _title_parts(snapshot, alert)
    title = listed_within(parts, room - 2)
    left_over = [part for part in parts if part not in title.split(DOT)]
    began = _began(snapshot, alert)
    since = tr("since {time}", time=began) if began else None

    top = [Span(f"╭{lead} ", role), Span(clip(f"{alert.symbol} {title}", room), _title_role(alert)), Span(" ", role)]
    top = _with_asides(top, [since, _earlier(snapshot, alert)], width - 1, rule)
    if since and any(since in span.text for span in top):
        since = None
    said = listed(*left_over, alert.detail(snapshot.loop))
    if said:
        texts = wrap_text(listed_within([said, since], inner), inner, most_lines=detail_lines)
        if since and since not in texts[-1] and len(texts) < detail_lines:
            texts.append(since)
        body, foot = [Span(text) for text in texts], alert.hint
    else:
        body, foot = [Span(alert.hint)], since
    bottom = [Span("╰" + lead, role), Span(f" {clip(foot, room)} " if foot else "", "muted")]
    return [
        [*top, Span("╮", role)],
        *([Span("│ ", role), Span(left(span.text, inner)), Span(" │", role)] for span in body),
        [*spread(bottom, [], width - 1, rule), Span("╯", role)],
    ]


def alert_history(snapshot: Snapshot, width: int) -> list[Line]:
    """Those that are active, and then those that are over, each with the newest first."""
    alerts = [] if snapshot.is_preview else snapshot.alerts.history()
    newest = alerts[:_MOST_LISTED]
    lines = [line for alert in newest if alert.active for line in _entry(snapshot, alert, width)]
    past = [line for alert in newest if not alert.active for line in _entry(snapshot, alert, width)]
    if past:
        lines = lines or paragraph(tr("No alert is active."), width, "muted")
        lines += [[], heading(tr("Past alerts"), width), *past]
    if len(alerts) > _MOST_LISTED:
        lines += paragraph(tr("Earlier ones: N in the table goes back through them."), width, "muted")
    return lines or paragraph(tr("There has been no alert."), width, "muted")


def _entry(snapshot: Snapshot, alert: Alert, width: int) -> list[Line]:
    role = _title_role(alert) if alert.active else ""
    began, sign = _began(snapshot, alert), _sign(alert)
    parts = [[Span(part, role)] for part in _title_parts(snapshot, alert)]
    first, *others = flow([[Span(began, "muted")], *parts] if began else parts, width - 2) or [[]]
    lines = [[sign, Span(" "), *first], *([Span("  "), *line] for line in others)]
    if detail := alert.detail(snapshot.loop):
        lines += _hanging(Span("  "), wrap_text(detail, width - 2, most_lines=3), "muted")
    return lines
