"""Pages about a trace: one row, the totals, the alert history, the unread lines."""

import time
from collections.abc import Sequence
from itertools import islice

from ..core.agents.registry import AGENTS
from ..core.analysis.navigation import history
from ..core.analysis.summary import Summary
from ..core.live.snapshot import Snapshot
from ..core.model.fields import FIELDS, INPUT_IS_FLOOR, KEEP_IS_GUESS, OUTPUT_IS_FLOOR, Field
from ..core.model.trace import Trace
from ..core.reading.registry import FORMATS
from ..core.sources.base import State
from ..core.text import figures, phrases
from ..core.text.figures import UNKNOWN
from ..core.text.i18n import tr, trn
from .breakdown import breakdown_view
from .drawing.lines import Line, labelled, paragraph, spread, wrapped
from .notices import alert_spans, began, title_parts

_LISTED, _TWO_COLUMNS_FROM = 200, 64
_IN_FULL = ("n", "time", "usd", "unsplit", "input", "output", "score", "tools", "agent", "label", "reason")


def _exact(count: int | None, is_floor: bool = False) -> str:
    return UNKNOWN if count is None else phrases.at_least(figures.grouped(count), is_floor)


def _known(pairs: Sequence[tuple[str, object]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in pairs if value and isinstance(value, str)]


def _other_fields(trace: Trace) -> list[Field]:
    return [field for name, field in FIELDS.items() if field.title and trace.columns[name] and name not in _IN_FULL]


def row_details(summary: Summary, position: int, width: int) -> list[Line]:
    trace, ceiling = summary.trace, summary.ceiling
    row, tokens = trace.row(position), trace.tokens(position, position + 1)[0]
    given = [_exact(row.input, bool(row.flags & INPUT_IS_FLOOR))]
    if row.cache_read and row.input:
        given.append(tr("{percent} cached", percent=figures.percent(min(1, row.cache_read / row.input))))
    is_split = bool(trace.input or trace.output)
    of_ceiling = ceiling and tokens and figures.percent(tokens / ceiling)
    pairs: list[tuple[str, object]] = [
        (tr("status"), phrases.status(row.status)),
        (tr("time"), row.time and time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(row.time))),
        (tr("cost"), phrases.row_usd(summary, position)),
        (tr("tokens"), row.unsplit is not None and _exact(row.unsplit)),
        (tr("input"), is_split and phrases.DOT.join(given)),
        (tr("output"), is_split and _exact(row.output, bool(row.flags & (OUTPUT_IS_FLOOR | INPUT_IS_FLOOR)))),
        (tr("ceiling"), of_ceiling and tr("{percent} of {window}", percent=of_ceiling, window=figures.brief(ceiling))),
        (row.score_name or tr("score"), row.score is not None and figures.score(row.score)),
    ]
    for field in _other_fields(trace):
        value = trace.columns[field.name][position]
        pairs.append((field.heading, value is not None and field.cell(value)))
    words = [(tr("tools"), phrases.activity(trace, position)), (tr("label"), row.label), (tr("reason"), row.reason)]
    if row.flags & KEEP_IS_GUESS:
        words.append((tr("keep"), tr("a guess: other cycles were open at the commit")))
    if width < _TWO_COLUMNS_FROM:
        return labelled(_known([*pairs, *words]), width)
    known = _known(pairs)
    half = (len(known) + 1) // 2
    first, second = labelled([*known[:half], *_known(words)], width), labelled(known[half:], width // 2)
    beside = [spread(start, [], width - width // 2) + end for start, end in zip(first, second, strict=False)]
    return beside + first[len(beside) :]


def usual_height(summary: Summary, width: int) -> int:
    """Room for any row's details, so that the layout holds still as the selection moves."""
    trace = summary.trace
    extras = (trace.time, trace.score, summary.ceiling, summary.totals.usd)
    pairs = 3 + len([*filter(None, extras), *_other_fields(trace)])
    words = len([*filter(None, (trace.tools, trace.label, trace.reason))])
    return words + (pairs if width < _TWO_COLUMNS_FROM else (pairs + 1) // 2)


def totals_details(summary: Summary, width: int) -> list[Line]:
    totals, settings = summary.totals, summary.settings
    is_judged, is_split = summary.has_verdicts, totals.input is not None or totals.output is not None
    pairs = [
        (tr("cost"), phrases.total_dollars(totals, roomy=True)),
        (tr("cost per keep"), totals.usd_per_keep is not None and phrases.usd(summary, totals.usd_per_keep)),
        (tr("no price"), ", ".join(summary.unpriced_models)),
        (tr("tokens"), totals.unsplit and _exact(totals.tokens, totals.is_floor)),
        (tr("input"), is_split and _exact(totals.input, totals.input_floors > 0 or totals.incomplete > 0)),
        (tr("cached"), totals.cached_share is not None and figures.percent(totals.cached_share)),
        (tr("output"), is_split and _exact(totals.output, totals.is_floor)),
        (tr("keeps"), is_judged and f"{totals.keeps} ({figures.percent(totals.keeps / totals.rows)})"),
        (tr("tokens per keep"), totals.tokens_per_keep is not None and _exact(totals.tokens_per_keep, totals.is_floor)),
        (tr("no keep"), is_judged and tr("at most {count} in a row", count=totals.longest_without_keep)),
        (tr("errors"), totals.errors and str(totals.errors)),
        (tr("budget"), (settings.budget or settings.budget_usd) and totals.tokens and phrases.burn_rate(summary)),
    ]
    return labelled(_known(pairs), width)


def totals_and_breakdown(summary: Summary, width: int) -> list[Line]:
    return [*totals_details(summary, width), [], *breakdown_view(summary, width)]


def alert_history(snapshot: Snapshot, width: int) -> list[Line]:
    alerts = list(islice(history(snapshot), _LISTED + 1))
    lines: list[Line] = []
    for alert in alerts[:_LISTED]:
        (mark, mark_role), (_, role) = alert_spans(snapshot, alert)
        detail = phrases.detail(snapshot.summary, alert)
        parts = [began(snapshot, alert), *title_parts(snapshot, alert, detail), None if alert.active else tr("past")]
        said = wrapped(phrases.listed(*parts), width - 2)
        lines += [[("  " if index else f"{mark} ", mark_role), (part, role)] for index, part in enumerate(said)]
        if detail:
            lines += [[("  " + part, "muted")] for part in wrapped(detail, width - 2, most=2)]
    if len(alerts) > _LISTED:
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
    if snapshot.progress is not None:
        return []
    if snapshot.agent and not snapshot.is_broken:
        said = [tr("No {agent} steps yet. They will show here as they come.", agent=AGENTS[snapshot.agent].title)]
        said += filter(None, [snapshot.problem])
    elif snapshot.state is State.WAITING:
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
    return lines + what_to_try(width, offers_agents=snapshot.state is State.WAITING or bool(snapshot.agent))


def what_to_try(width: int, offers_agents: bool) -> list[Line]:
    offers = [(tr("To see it work on made-up data:"), "looptop demo")]
    if offers_agents:
        offers.insert(0, (tr("To see every coding agent at work on this machine, with no trace:"), "looptop --agents"))
    return [line for said, call in offers for line in [[], *paragraph(said, width, "muted"), [("  " + call, "title")]]]
