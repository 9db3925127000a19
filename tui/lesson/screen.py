"""`looptop demo context`: plays the lesson's beats with the real widgets."""

from collections.abc import Iterator

from textual.geometry import Region
from textual.timer import Timer
from textual.widget import Widget

from ...core.analysis.compare import Comparison
from ...core.live.snapshot import snapshot_of
from ...core.wording import phrases
from ...core.wording.figures import grouped, short
from ...core.wording.i18n import later, tr
from ...widgets.comparison import both_curves, change_table
from ...widgets.context import PARTS, gauge, stacked
from ...widgets.curve import Curve
from ...widgets.curve_modes import Mode
from ...widgets.drawing.lines import Line, Span, figured, fitted, merged, paragraph, right, spread, width_of
from ...widgets.footer import Footer, Key
from ...widgets.headline import title_line
from ...widgets.notices import notice_lines
from ...widgets.pane import Pane
from ..screens import keys
from ..screens.page import Page
from .script import BEATS, CALLBACK, COMMANDS, MEASURED_CALL, SCENES

_TOOLS = {
    "read": later("read a file"),
    "big": later("read a big file"),
    "search": later("search"),
    "test": later("run tests"),
}
_NEXT = Key("Space →", {"space,enter,right": "next"}, later("next"), later("next"), "Space")
_PREVIOUS = Key("←", {"left,backspace": "previous"}, later("back"), later("back"))
_CHOICES = (
    *(Key(str(key), {str(key): f"use('{tool}')"}, name, name) for key, (tool, name) in enumerate(_TOOLS.items(), 1)),
    Key("5", {"5,r": "let_it_run"}, later("let it run"), later("let it run")),
)
_WIDE = 70
_LEAST_CURVE = 5
_LINE_LENGTH = 96
_REQUEST = 500  # tokens, at about four bytes each


class LessonScreen(Page):
    KEYS = (_NEXT, _PREVIOUS, *_CHOICES, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)
    EXPLAINS_TERMS = False

    def __init__(self) -> None:
        super().__init__()
        self.picture, self.curve, self.total = Pane(), Curve(Mode.TOKENS), Curve(Mode.RUNNING_TOTAL)
        self.choices, self.more_choices, self.last_choices = Footer(), Footer(), Footer()
        self._index = 0
        self._beat = BEATS[0]()
        self._next_step: Timer | None = None

    def on_mount(self) -> None:
        self._play()

    def _play(self) -> None:
        if self._next_step:
            self._next_step.stop()
        self._beat.advance()
        if self._beat.script:
            self._next_step = self.set_timer(self._beat.pace, self._play)
        self.redraw()

    def _turn_to(self, index: int) -> None:
        if 0 <= index < len(BEATS):
            self._index, self._beat = index, BEATS[index]()
            self._play()

    @property
    def _is_driving(self) -> bool:
        return self._beat.picture == "drive" and not self._beat.run.is_full and not self._beat.script

    def draw(self, width: int, height: int) -> Iterator[tuple[Widget, Region]]:
        beat = self._beat
        status: Line = [(tr("not simulated") if beat.picture == "call" else tr("simulated"), "out bold")]
        head = [
            title_line(beat.title, (f"{beat.scene}/{SCENES}", "title"), status, width),
            *[list[Span]()] * (height > 24 or width >= _WIDE),
        ]
        said = paragraph(beat.says(), min(width, _LINE_LENGTH))
        head += said + [[]] * max(width >= _WIDE, 3 - len(said))
        self.head.show(head)
        yield self.head, Region(0, 0, width, min(height, len(head)))
        onward = later("skip ahead") if beat.script else later("let it run") if self._is_driving else later("next")
        offered = [_NEXT.saying(onward)] if self._index < len(BEATS) - 1 else []
        if self._index:
            offered.append(_PREVIOUS)
        yield self.draw_footer(offered, width, height)
        body = Region(0, len(head), width, max(0, height - len(head) - 1))
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return
        if self._is_driving:
            choices = list(self._draw_choices(body))
            yield from choices
            body = body.split_horizontal(max(0, body.height - len(choices)))[0]
        words = self._words(width, body.height)
        self.picture.show(words)
        above, below = body.split_horizontal(min(len(words), body.height))
        yield self.picture, above
        if (
            below.height >= _LEAST_CURVE
            and beat.run.summary.rows
            and beat.picture != "saving"
            and self.looptop.can_plot
        ):
            yield from self._draw_curves(below)

    def _draw_choices(self, body: Region) -> Iterator[tuple[Widget, Region]]:
        offered = _CHOICES
        each = (
            5
            if width_of((f"1 {tr(key.in_footer)}  ", "") for key in offered) <= body.width + 2
            else 3
            if body.width >= 60
            else 2
        )
        rows = [offered[start : start + each] for start in range(0, len(offered), each)]
        for index, (line, row) in enumerate(
            zip((self.choices, self.more_choices, self.last_choices), rows, strict=False)
        ):
            line.draw(row, None, body.width)
            yield line, Region(0, body.bottom - len(rows) + index, body.width, 1)

    def _draw_curves(self, region: Region) -> Iterator[tuple[Widget, Region]]:
        beat, curves = self._beat, [(self.curve, region)]
        if beat.picture == "drive" and region.width >= _WIDE:
            near, far = region.split_vertical(region.width // 2)
            curves = [(self.curve, near.shrink((0, 2, 0, 0))), (self.total, far)]
        elif beat.picture == "drive" and region.height >= 2 * _LEAST_CURVE:
            curves = list(zip((self.curve, self.total), region.split_horizontal(region.height // 2), strict=True))
        for curve, place in curves:
            curve.draw(
                beat.run.summary, beat.behind and beat.behind.trace, None, place.size, self.looptop.appearance.braille
            )
            yield curve, place

    def _words(self, width: int, height: int) -> list[Line]:
        """What stands between the scene's text and its curve."""
        beat, summary = self._beat, self._beat.run.summary
        match beat.picture:
            case "pile":
                return self._pile(width)
            case "call":
                return _measured_call(width, height)
            case "code":
                return _instructions(width)
            case "saving" if beat.behind:
                comparison = Comparison(beat.behind, summary, (tr("first run"), tr("pruned")))
                table = change_table(comparison, width)[:5]
                room, app = height - len(table), self.looptop
                fits = room >= _LEAST_CURVE and app.can_plot
                return (
                    both_curves(comparison, width, room, app.appearance.braille, app.palette.colourless) if fits else []
                ) + table
            case _:
                said = [
                    phrases.rows("step", summary.rows),
                    phrases.window_use(summary),
                    phrases.tokens(summary),
                ]
                alert = notice_lines(snapshot_of("", summary), (), width, room=1) if width >= _WIDE else []
                return [
                    figured(phrases.joined(said, width)),
                    *gauge(summary, width)[:1],
                    *(alert or [[]] * (width >= _WIDE)),
                ]

    def _pile(self, width: int) -> list[Line]:
        analysis, lines = self._beat.run.analysis, list[Line]()
        for rows in range(1, 6):
            makeup = analysis.at(rows).growth.makeup if rows <= analysis.summary.rows else None
            name = (phrases.row(analysis.trace, rows - 1) + " ", "muted")
            counts: Line = [
                (right(grouped(analysis.trace.input[rows - 1] or 0), 6), "in bold"),
                (f" {tr('in')}", "muted"),
            ]
            counts += [(right(str(analysis.trace.output[rows - 1]), 5), "out bold"), (f" {tr('out')}", "muted")] * (
                width >= _WIDE
            )
            room = max(3, width - width_of([name, *counts]) - 1)
            lines.append(spread([name, *stacked(makeup, 9_200, room)], counts, width) if makeup else [])
        entries: list[Line] = [[(shade + " ", role), (tr(name) + "  ", "muted")] for shade, role, name in PARTS]
        together = [span for entry in entries for span in entry]
        return lines + ([together, []] if width_of(together) <= width + 2 else entries)

    def action_next(self) -> None:
        if self._is_driving:
            self.action_let_it_run()
        elif self._beat.script:
            self._beat.finish()
            self.redraw()
        else:
            self._turn_to(self._index + 1)

    def action_previous(self) -> None:
        self._turn_to(self._index - 1)

    def action_use(self, tool: str) -> None:
        if self._is_driving:
            self._beat.use(tool)
            self.redraw()

    def action_let_it_run(self) -> None:
        if self._is_driving:
            self._beat.let_it_run()
            self._play()


def _measured_call(width: int, height: int) -> list[Line]:
    """The call as a field of squares, each about as large as the whole request."""
    tokens, output = MEASURED_CALL
    legend = (
        ("◆", "good", tr("the request"), f"~{_REQUEST}"),
        ("■", "in", tr("the harness's context"), "~" + short(tokens - _REQUEST)),
        ("●", "out", tr("the answer"), str(output)),
    )
    squares = round(tokens / _REQUEST)
    gap = " " * (squares * 2 <= width * (height - 6))
    request, context, answer = ((shape + gap, role) for shape, role, *_ in legend)
    cells, across = [request, *[context] * (squares - 1), answer], max(1, min(width, _LINE_LENGTH) // len(request[0]))
    lines = [merged(cells[start : start + across]) for start in range(0, len(cells), across)]
    return [
        *(
            spread([(shape + " ", role), (name, "")], [(figure, "bold")], min(width, 40))
            for shape, role, name, figure in legend
        ),
        *[list[Span]()] * (len(lines) + 4 < height),
        *lines,
    ]


def _instructions(width: int) -> list[Line]:
    steps = (
        (tr("In your agent (the AI SDK's ToolLoopAgent):"), CALLBACK.splitlines()),
        (tr("Run it:"), COMMANDS[:1]),
        (tr("In the next pane:"), COMMANDS[1:]),
        (tr("With Claude Code or Codex, just:"), ("looptop --claude", "looptop --codex")),
    )
    indent, lines = "  " * (width > 42), list[Line]()
    for said, code in steps:
        lines += [
            *paragraph(said, width, "muted"),
            *(fitted([(indent + line, "title")], width) for line in code),
            *[list[Span]()] * (width >= _WIDE),
        ]
    return lines
