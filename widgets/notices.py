"""Alert panels, and the one-line notes about the source that go with them."""

from collections.abc import Container, Hashable, Sequence

from rich.cells import cell_len

from ..core.analysis.alerts import Alert
from ..core.live.snapshot import Snapshot
from ..core.sources.base import Change, State
from ..core.text import figures, phrases
from ..core.text.i18n import later, tr, trn
from .drawing.lines import Line, Span, clip, fitted, left, spread, width_of, wrapped
from .status import alert_role

_CHANGES = {
    Change.SAVED: later("saved anew: read on from there"),
    Change.ROTATED: later("rotated: earlier rows kept"),
    Change.TRUNCATED: later("truncated: a new run, started over"),
    Change.REWRITTEN: later("rewritten: a new run, started over"),
    Change.REPLACED: later("replaced: a new run, started over"),
}


def change_key(snapshot: Snapshot) -> Hashable:
    """What dismissing the note about the latest change adds to the dismissed set."""
    return "change", snapshot.changes


def alert_spans(snapshot: Snapshot, alert: Alert) -> tuple[Span, Span]:
    """An alert's symbol and its title."""
    role, words = alert_role(alert), phrases.title(snapshot.summary, alert)
    if alert.active:
        return (phrases.symbol(alert), role), (words, f"{role} bold")
    return ("△", role), (words, "muted")


def title_parts(snapshot: Snapshot, alert: Alert, detail: str | None) -> list[str]:
    """Without what the detail below it says."""
    return [part for part in phrases.title(snapshot.summary, alert).split(phrases.DOT) if part != detail]


def began(snapshot: Snapshot, alert: Alert) -> str | None:
    """With a date only if it is far from the latest row's, like the times in the table."""
    latest = snapshot.last_row_at if snapshot.agent_state else snapshot.trace.time.last_before(snapshot.rows)
    return figures.moment(alert.time, latest or snapshot.now) if alert.time else None


def alert_line(snapshot: Snapshot, alert: Alert, width: int) -> Line:
    """With when it began, unless that would cut into an active alert's words."""
    (mark, role), (title, shade) = alert_spans(snapshot, alert)
    time, line = began(snapshot, alert), [(f" {mark} ", role)]
    if time and (not alert.active or cell_len(f" {mark} {time} {title}") <= width):
        line.append((time + " ", "muted"))
    return fitted([*line, (phrases.joined(title.split(phrases.DOT), width - width_of(line)), shade)], width)


def _with_aside(line: Line, asides: list[str | None], width: int, filler: Span) -> Line:
    """With as many of `asides` at its right as fit."""
    room = width - width_of(line) - 3
    said = phrases.joined([each for each in asides if each and cell_len(each) <= room], room)
    return spread(line, [(f" {said} ", "muted")] if said else [], width, filler)


def _earlier(snapshot: Snapshot, alert: Alert) -> str | None:
    """A storm is one panel: it says how many of its kind came before."""
    count = snapshot.summary.earlier(alert)
    return tr("+{count} earlier", count=phrases.tally(count)) if count > 0 else None


def panel(snapshot: Snapshot, alert: Alert, width: int, detail_lines: int) -> list[Line]:
    role, inner, hint = alert_role(alert), width - 4, phrases.hint(alert)
    detail, time = phrases.detail(snapshot.summary, alert), began(snapshot, alert)
    parts = title_parts(snapshot, alert, detail)
    title = clip(f"{phrases.symbol(alert)} {phrases.joined(parts, inner - 2)}", inner)
    start: Line = [("╭─ " if cell_len(title) < inner else "╭ ", role), (title, f"{role} bold"), (" ", role)]
    since = time and tr("since {time}", time=time)
    top = _with_aside(start, [since, _earlier(snapshot, alert)], width - 1, ("─", role))
    since = None if since and any(since in text for text, _ in top) else since
    if detail:
        body = [(line, "") for line in wrapped(phrases.listed(since, detail), inner, detail_lines)]
        bottom: Line = [("╰ " if width < 44 else "╰─ ", role), (clip(hint, inner), "muted"), (" ", role)]
    else:
        body, bottom = [(hint, "muted")], [("╰─", role), (f" {since} " if since else "", "muted")]
    return [
        [*top, ("╮", role)],
        *([("│ ", role), (left(line, inner), shade), (" │", role)] for line, shade in body),
        [*spread(bottom, [], width - 1, ("─", role)), ("╯", role)],
    ]


def source_notes(snapshot: Snapshot, dismissed: Container[Hashable], width: int) -> list[Line]:
    notes: list[tuple[str, str, str]] = []
    if snapshot.state is State.FAILED:
        notes.append(("✖", tr("reader failed ({error}); rows are stale", error=snapshot.problem), "bad"))
    elif snapshot.rows and snapshot.state is State.UNREADABLE:
        notes.append(("✖", tr("cannot read: {error}", error=snapshot.problem), "bad"))
    elif snapshot.rows and snapshot.state is State.GONE:
        notes.append(("○", tr("file removed; waiting for it"), "warn"))
    elif snapshot.rows and snapshot.state is State.REPLACED:
        notes.append(("○", tr("emptied or replaced; no new row yet"), "warn"))
    elif snapshot.change and change_key(snapshot) not in dismissed:
        notes.append(("↻", tr(_CHANGES[snapshot.change]), "muted"))
    if snapshot.unread:
        said = trn("{count} unread line: u lists it", "{count} unread lines: u lists them", snapshot.unread)
        notes.append(("?", said, "warn"))
    return [fitted([(f" {mark} ", role), (said, role)], width) for mark, said, role in notes]


def notice_lines(
    snapshot: Snapshot, dismissed: Container[Hashable], width: int, room: int, usual_room: int | None = None
) -> list[Line]:
    """Active alerts as panels, worst first, for as long as the rest can still have a line each.

    Only the worst one's panel, and the lines of other active ones, may go beyond `usual_room`.
    """
    notes = source_notes(snapshot, dismissed, width)
    alerts = [alert for alert in snapshot.alerts() if alert.identity not in dismissed]
    # Errors explain a lack of keeps, and the advice for that would mislead.
    has_errors = any(alert.active and alert.kind in ("same_error", "errors") for alert in alerts)
    lines: list[Line] = []
    for index, alert in enumerate(alerts):
        waiting = sum(1 for each in alerts[index + 1 :] if each.active) + len(notes)
        is_worst = alert.active and not index
        spare = (room if is_worst or usual_room is None else usual_room) - len(lines) - waiting
        if alert.active and spare >= 3 and width >= 20 and not (alert.kind == "no_keep" and has_errors):
            lines += panel(snapshot, alert, width, detail_lines=min(2, spare - 2))
        elif alert.active or spare >= 1:
            lines.append(_with_aside(alert_line(snapshot, alert, width), [_earlier(snapshot, alert)], width, (" ", "")))
    return lines[: max(room - len(notes), 1)] + notes


def note_lines(notes: Sequence[str], width: int) -> list[Line]:
    """Small print, on one line if it fits."""
    together = phrases.DOT.join(notes)
    if notes and cell_len(together) <= width:
        notes = [together]
    return [[(line, "muted")] for note in notes for line in wrapped(note, width, most=2)]
