"""Pages of text about a loop: its totals, what could not be read, and why there are no rows yet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.agents.registry import AGENTS, FORMATS
from ..core.findings.breakdown import UNATTRIBUTED, Spending, breakdown
from ..core.findings.measures import budget_measure, measure_of
from ..core.findings.pace import burn_rate
from ..core.findings.totals import has_verdicts, totals, unpriced_models
from ..core.live.snapshot import Snapshot
from ..core.live.sources.base import Source, SourceState
from ..core.model.loop import Loop
from ..core.report import phrases
from ..core.text import figures
from ..core.text.figures import UNKNOWN, short
from ..core.text.i18n import later, tr, trn
from ..core.text.spans import Line, Span, clip, left, right
from .cells import dollar_cells, model_name
from .drawing.grid import widest
from .drawing.lines import labelled, paragraph

_MOST_UNREAD = 200
_MOST_NAMES = 12  # in each table of the breakdown
_LONGEST_NAME = 32

# What an empty screen offers: some words, and a command
FIND_THE_AGENT = later("To see the coding agent that works in this folder:"), "looptop"
_SEE_EVERY_AGENT = later("To see every coding agent on this machine:"), "looptop --agents"
_SEE_THE_DEMO = later("To see it work on made-up data:"), "looptop demo"


def exact_count(count: int | None, is_floor: bool = False) -> str:
    return UNKNOWN if count is None else figures.at_least(figures.grouped(count), is_floor)


def source_notes(snapshot: Snapshot) -> Sequence[str]:
    """What is being read, and what could be."""
    return snapshot.identity.notes if isinstance(snapshot.identity, Source) else ()


# The totals


def totals_sheet(snapshot: Snapshot, width: int) -> list[Line]:
    return [*labelled(_totals(snapshot), width), [], *breakdown_lines(snapshot.loop, width)]


def _totals(snapshot: Snapshot) -> list[tuple[str, str]]:
    loop, total = snapshot.loop, snapshot.totals
    usage = total.usage
    said: dict[str, str | None] = {tr("cost"): phrases.total_dollars(usage, roomy=True)}
    if total.usd_per_keep is not None:
        said[tr("cost per keep")] = phrases.dollars(usage, total.usd_per_keep)
    said[tr("no price")] = ", ".join(unpriced_models(loop))
    if usage.unsplit:
        said[tr("tokens")] = exact_count(usage.tokens, usage.is_floor)
    if usage.input is not None or usage.output is not None:
        lacks_rows = usage.is_floor and total.rows_without_tokens > 0
        said[tr("input")] = exact_count(usage.input, usage.input_is_floor or lacks_rows)
        said[tr("cached")] = None if usage.cached_share is None else figures.percent(usage.cached_share)
        said[tr("output")] = exact_count(usage.output, usage.is_floor)
    if has_verdicts(loop):
        said[tr("keeps")] = f"{total.keeps} ({figures.percent(total.keeps / total.rows)})"
        if total.tokens_per_keep is not None:
            said[tr("tokens per keep")] = exact_count(total.tokens_per_keep, usage.is_floor)
        said[tr("no keep")] = tr("at most {count} in a row", count=total.longest_without_keep)
    if total.errors:
        said[tr("errors")] = str(total.errors)
    measure = budget_measure(snapshot.settings)
    if budget := measure.budget(snapshot.settings):
        said[tr("budget")] = tr("lately {rates}", rates=burn_rate(loop, measure, budget))
    return [(name, value) for name, value in said.items() if value]


class _Table(NamedTuple):
    rows: list[list[str]]  # the titles, and then a name and its figures each
    is_of_models: bool = False


def breakdown_lines(loop: Loop, width: int) -> list[Line]:
    """By model, by agent and by tool, in tables that share their columns."""
    tables = [table for table in _tables(loop) if len(table.rows) > 1]
    listed = [row for table in tables for row in table.rows[: _MOST_NAMES + 1]]
    longest_row = max(map(len, listed), default=1)

    def figures_of(row: list[str]) -> list[str]:
        return [""] * (longest_row - len(row)) + row[1:]

    gap = 1 if width < 50 else 2
    widths = [widest(column) + gap for column in zip(*map(figures_of, listed), strict=True)]
    for_names = widest((row[0] for row in listed), at_least=12, at_most=_LONGEST_NAME)
    for_names = max(4, min(for_names, width - sum(widths)))

    def line_of(name: str, row: list[str], roles: tuple[str, str]) -> Line:
        return [Span(left(name, for_names), roles[0]), Span("".join(map(right, figures_of(row), widths)), roles[1])]

    lines: list[Line] = []
    for (titles, *rows), is_of_models in tables:
        shorten = model_name if is_of_models else clip
        lines += [[], line_of(titles[0], titles, ("title", "muted"))]
        lines += [line_of(shorten(row[0], for_names), row, ("", "bold")) for row in rows[:_MOST_NAMES]]
        if len(rows) > _MOST_NAMES:
            lines.append([Span(tr("+{count} more", count=len(rows) - _MOST_NAMES), "muted")])
    return lines[1:]


def _tables(loop: Loop) -> list[_Table]:
    found = breakdown(loop)
    tables: list[_Table] = []
    if any(found.models):
        models = {name or tr("unnamed"): each for name, each in found.models.items()}
        tables.append(_Table(_spending(loop, tr("model"), models), is_of_models=True))
    if len(found.agents) > 1:
        special = {None: tr("main"), UNATTRIBUTED: tr("unattributed")}
        agents = {special.get(name) or str(name): each for name, each in found.agents.items()}
        tables.append(_Table(_spending(loop, tr("agent"), agents)))
    tools = [[tr("tool"), tr("calls"), tr("failed"), tr("added")]]
    for name, use in found.busiest_tools():
        tools.append([name, short(use.calls), short(use.failures), short(use.context_added if loop.steps else None)])
    return [*tables, _Table(tools)]


def _spending(loop: Loop, title: str, spent: Mapping[str, Spending]) -> list[list[str]]:
    """Shares are of the dollars where those are known."""
    total = totals(loop).usage
    measure = measure_of(total)
    usages = {name: each.usage for name, each in spent.items() if each.usage.tokens or each.usage.usd}
    sizes = {name: measure.of(usage) for name, usage in usages.items()}
    names = sorted(sizes, key=lambda name: sizes[name] or 0, reverse=True)
    in_all = sum(filter(None, sizes.values())) or 1

    rows = [[title, figures.marked(tr("cost"), is_estimate=total.usd_is_estimate), "%", tr("in"), tr("out")]]
    for name, cost in zip(names, dollar_cells([usages[name].usd for name in names]), strict=True):
        size = sizes[name]
        share = UNKNOWN if size is None else figures.part(size / in_all)
        rows.append([name, cost, share, short(usages[name].input), short(usages[name].output)])
    if total.usd is None:
        return [[name, *rest] for name, _, *rest in rows]
    return rows


# What is missing


def unread_sheet(snapshot: Snapshot, width: int) -> list[Line]:
    """All that makes the totals short, in full."""
    loop = snapshot.loop
    unread = phrases.unread_in_order(loop)
    lines = [line for said in (*loop.doubts, *loop.cautions) for line in [*paragraph(said, width, "warn"), []]]
    lines += [line for each in unread[-_MOST_UNREAD:] for line in paragraph(phrases.unread(each), width)]
    if len(unread) > _MOST_UNREAD:
        lines += paragraph(tr("{count} more, listed by --json", count=len(unread) - _MOST_UNREAD), width, "muted")
    return lines or paragraph(tr("Every line was read."), width, "muted")


def nothing_yet(snapshot: Snapshot, width: int) -> list[Line]:
    """Why there are no rows, and what to try."""
    if snapshot.progress is not None:
        return []
    first, *others = dict.fromkeys(filter(None, [*_why_no_rows(snapshot), *source_notes(snapshot)]))
    lines = [[], *paragraph(first, width, "bold")]
    for said in others:
        lines += [[], *(line for part in said.splitlines() for line in paragraph(part, width, "muted"))]
    if snapshot.source_state is SourceState.WAITING or snapshot.agent:
        return lines + what_to_try(width, _SEE_EVERY_AGENT)
    return lines + what_to_try(width)


def _why_no_rows(snapshot: Snapshot) -> list[str | None]:
    problem = snapshot.problem
    if snapshot.is_broken:
        return [tr("cannot read: {error}", error=problem)]
    if snapshot.agent:
        title = AGENTS[snapshot.agent].title
        return [tr("No {agent} steps yet. They will show here as they come.", agent=title), problem]
    if snapshot.source_state is SourceState.WAITING:
        return [tr("Waiting for {name}. Its rows will show here as they come.", name=snapshot.name), problem]
    if snapshot.lines or problem:
        counted = trn("{count} line read, but no row yet", "{count} lines read, but no row yet", snapshot.lines)
        return [counted, problem, tr("Formats: {names}.", names=", ".join(FORMATS))]
    return [tr("No rows yet.")]


def what_to_try(width: int, *offers: tuple[str, str]) -> list[Line]:
    lines: list[Line] = []
    for said, command in (*offers, _SEE_THE_DEMO):
        lines += [[], *paragraph(tr(said), width, "muted"), [Span("  " + command, "accent bold")]]
    return lines
