"""Pages about a trace: one row, the totals, the alert history, the unread lines."""

import time
from collections.abc import Sequence
from itertools import islice

from ..core.analysis.fold import Summary
from ..core.analysis.navigation import history
from ..core.live.loop import Snapshot
from ..core.model.fields import OUTPUT_IS_FLOOR
from ..core.reading.registry import FORMATS
from ..core.sources.base import State
from ..core.wording import figures, phrases
from ..core.wording.figures import UNKNOWN
from ..core.wording.i18n import tr, trn
from .context import breakdown_view
from .drawing.lines import Line, labelled, paragraph, wrapped
from .notices import alert_spans

_LISTED = 200


def _exact(count: int | None, is_floor: bool = False) -> str:
    return UNKNOWN if count is None else phrases.at_least(figures.grouped(count), is_floor)


def _known(pairs: Sequence[tuple[str, object]], width: int) -> list[Line]:
    return labelled([(name, value) for name, value in pairs if value and isinstance(value, str)], width)


def row_details(summary: Summary, position: int, width: int) -> list[Line]:
    row, ceiling = summary.trace.row(position), summary.ceiling
    tokens = (row.input or 0) + (row.output or 0)
    cached = row.cache_read and row.input and figures.percent(min(1, row.cache_read / row.input))
    counted = row.input is not None or row.output is not None or not summary.trace.score
    pairs = [
        (tr("status"), phrases.status(row.status)),
        (
            tr("input"),
            counted and _exact(row.input) + (phrases.DOT + tr("{percent} cached", percent=cached) if cached else ""),
        ),
        (tr("output"), counted and _exact(row.output, bool(row.flags & OUTPUT_IS_FLOOR))),
        (
            tr("ceiling"),
            ceiling
            and tokens
            and tr("{percent} of {window}", percent=figures.percent(tokens / ceiling), window=figures.brief(ceiling)),
        ),
        (row.score_name or tr("score"), row.score is not None and figures.score(row.score)),
        (tr("dollars"), phrases.row_usd(summary, position)),
        (tr("seconds"), row.seconds is not None and f"{row.seconds:g}"),
        (tr("time"), row.time and time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(row.time))),
        (tr("model"), row.model),
        (tr("tools"), phrases.activity(summary.trace, position)),
        (tr("label"), row.label),
        (tr("reason"), row.reason),
    ]
    return _known(pairs, width)


def usual_height(summary: Summary) -> int:
    """Room for any row's details, so that the layout holds still as the selection moves."""
    trace = summary.trace
    extras = (trace.seconds, trace.time, trace.model, trace.tools, trace.label, trace.reason, trace.reason, trace.score)
    return 3 + sum(map(bool, (*extras, summary.ceiling, summary.totals.usd is not None)))


def totals_details(summary: Summary, width: int) -> list[Line]:
    totals, judged = summary.totals, summary.has_verdicts
    rate = totals.rows and judged and f"{totals.keeps} ({figures.percent(totals.keeps / totals.rows)})"
    pairs = [
        (tr("input"), totals.tokens is not None and _exact(totals.input, totals.with_input < totals.rows)),
        (tr("output"), totals.tokens is not None and _exact(totals.output, totals.is_floor)),
        (tr("keeps"), rate),
        (tr("cost per keep"), totals.tokens_per_keep is not None and _exact(totals.tokens_per_keep, totals.is_floor)),
        (tr("errors"), totals.errors and str(totals.errors)),
        (tr("dollars"), totals.usd is not None and phrases.DOT.join(phrases.money(summary, roomy=True))),
        (tr("budget"), summary.settings.budget and totals.tokens and phrases.burn_rate(summary)),
    ]
    return _known(pairs, width)


def totals_and_breakdown(summary: Summary, width: int) -> list[Line]:
    return [*totals_details(summary, width), [], *breakdown_view(summary, width)]


def alert_history(snapshot: Snapshot, width: int, most: int = _LISTED) -> list[Line]:
    alerts = list(islice(history(snapshot), most + 1))
    lines: list[Line] = []
    for alert in alerts[:most]:
        (mark, mark_role), (words, role) = alert_spans(snapshot, alert)
        said = wrapped(words + ("" if alert.active else phrases.DOT + tr("past")), width - 2)
        lines += [[("  " if index else f"{mark} ", mark_role), (part, role)] for index, part in enumerate(said)]
        if detail := phrases.detail(snapshot.summary, alert):
            lines += [[("  " + part, "muted")] for part in wrapped(detail, width - 2, most=2)]
    if len(alerts) > most:
        lines += paragraph(tr("Earlier ones: N in the table goes back through them."), width, "muted")
    return lines or paragraph(tr("no alert"), width, "muted")


def unread_lines(snapshot: Snapshot, width: int) -> list[Line]:
    skipped = max(0, snapshot.unread - _LISTED)
    lines = [line for each in snapshot.trace.unread.listed(skipped) for line in paragraph(phrases.unread(each), width)]
    if skipped:
        lines += paragraph(tr("unread: {count} more, listed by --json", count=skipped), width, "muted")
    return lines or paragraph(tr("Every line was read."), width, "muted")


def nothing_yet(snapshot: Snapshot, width: int) -> list[Line]:
    """Why there are no rows, and what to try."""
    if snapshot.state is State.WAITING:
        said = [tr("Waiting for {name}. Rows will show here as soon as it is written.", name=snapshot.name)]
        said += filter(None, [snapshot.problem])
    elif snapshot.is_broken:
        said = [tr("cannot read: {error}", error=snapshot.problem)]
    elif snapshot.lines or snapshot.problem:
        said = [trn("{count} line, no cycles or steps yet", "{count} lines, no cycles or steps yet", snapshot.lines)]
        said += filter(None, [snapshot.problem])
        said.append(tr("Formats: {names}.", names=", ".join(FORMATS)))
    else:
        said = [tr("No rows yet.")]
    lines = [
        line for index, each in enumerate(said) for line in [[], *paragraph(each, width, "muted" if index else "bold")]
    ]
    return [
        *lines,
        [],
        *paragraph(tr("To see it work on made-up data:"), width, "muted"),
        [("  looptop demo", "title")],
    ]
