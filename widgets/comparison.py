"""Two runs: their curves on one axis, and a table of what changed."""

from rich.cells import cell_len

from ..core.analysis.compare import Comparison
from ..core.analysis.series import Series
from ..core.wording.i18n import tr
from .curve import numbering, shows_score
from .drawing.chart import Chart, Content, Plot
from .drawing.lines import Line, clip, left, paragraph, right

ROLES = ("out", "in")


def both_curves(comparison: Comparison, width: int, height: int, braille: bool, colourless: bool) -> list[Line]:
    sides, scores = (comparison.a, comparison.b), shows_score(comparison.a) and shows_score(comparison.b)
    plots = [
        Plot(
            Series(side.trace, side.trace.score if scores else side.trace.input).points(range(side.rows), width),
            role,
            clip(name, max(4, width // 2 - 4)),
            marker="·" if colourless and side is comparison.a else None,
        )
        for side, role, name in zip(sides, ROLES, comparison.names, strict=True)
    ]
    longer = max(sides, key=lambda side: side.rows)
    rows = range(longer.rows)
    content = Content(
        rows, numbering(longer.trace, rows), plots, note=tr("score") if scores else tr("input"), from_zero=not scores
    )
    return Chart(content, width, height, braille).lines()


def change_table(comparison: Comparison, width: int) -> list[Line]:
    table = comparison.table()
    size = 11 if width >= 60 else 8
    first = max(1, min(width - 3 * size, max(cell_len(title) for _, title, *_ in table) + 1))
    titles = zip((tr("before"), tr("after"), tr("change")), (*ROLES, "muted"), strict=True)
    lines: list[Line] = [[(" " * first, ""), *((right(title, size), role) for title, role in titles)]]
    for measure, title, before, after, said in table:
        change = comparison.change(measure)
        verdict = (
            "muted" if not change or not measure.better else "good bold" if change * measure.better > 0 else "bad bold"
        )
        lines.append(
            [
                (left(title, first), "muted"),
                (right(before, size) + right(after, size), ""),
                (right(said, size), verdict),
            ]
        )
    note = comparison.note()
    return lines + (paragraph(note, width, "muted") if note else [])
