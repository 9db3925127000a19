"""The lesson's script: what each scene says and shows. The figures in its text are worked out from its runs."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from ...core.text.figures import brief, dollars, grouped, short
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span, fitted
from ...widgets.drawing.lines import paragraph
from . import bills, pictures, simulation
from .bills import Bill
from .pictures import Canvas, blank
from .simulation import (
    EVERY_STEP,
    NOW_AND_THEN,
    WINDOW,
    Action,
    Attempt,
    SimulatedCall,
    attempt,
    play,
    task,
    tokens_of,
    usd_of,
)

SCENES = 7
TASK_STEPS = 50
STEP_LIMIT = 10
CALLBACK = """\
onStepFinish: ({ stepNumber, usage }) =>
  console.error(`Step ${stepNumber}: ` +
    `${usage.inputTokens} input, ` +
    `${usage.outputTokens} output`)"""
_FIVE_STEPS = (Action(450, 1_150), Action(200, 1_100), Action(180, 4_620), Action(100, 200), Action(600, 0))
_PLAYING_TIME = 2.0  # seconds, for a run of any length

Picture = Callable[[int, Canvas], list[Line]]  # given how many steps are shown


@dataclass
class Beat:
    """One screenful. Its picture is drawn for `shown` of its `length` steps, and `outcome` is said after the last."""

    scene: int
    title: str
    opening: str
    outcome: str
    picture: Picture
    length: int = 0
    shown: int = 1
    is_simulated: bool = True

    @property
    def is_playing(self) -> bool:
        return self.shown < self.length

    @property
    def pace(self) -> float:
        return _PLAYING_TIME / self.length

    def words(self) -> tuple[str, str]:
        """What is said from the start, and what is added once it has played."""
        return self.opening, self.outcome


class Drive(Beat):
    """The learner picks the tools, and then lets the agent go on until the window is full."""

    def __init__(self) -> None:
        opening = tr(
            "Use some tools, then let it run. The model's window, the most that it can read, is {window} tokens.",
            window=brief(WINDOW),
        )
        super().__init__(2, tr("You are the agent"), opening, "", self._picture)
        self._rng = random.Random(1)
        self._chosen: list[Action] = []
        self._take(attempt(play([Action(300, 0)])))

    @property
    def is_driving(self) -> bool:
        return self.run.refused is None

    def use(self, tool: str) -> None:
        self._chosen.append(simulation.act(tool, self._rng))
        self._take(attempt(play([*self._chosen, Action(300, 0)])))  # the step after it shows what it cost
        self.shown = self.length

    def let_it_run(self) -> None:
        self._take(attempt(play(chain(self._chosen, simulation.busy_agent()))))

    def words(self) -> tuple[str, str]:
        if self.is_playing or self.is_driving:
            return self.opening, ""
        return (
            tr("Input rose in a line, so the total bends upward. By now, real agents forget things and go in circles."),
            tr("The next step does not fit."),
        )

    def _take(self, run: Attempt) -> None:
        self.run, self.length = run, len(run.calls)

    def _picture(self, shown: int, canvas: Canvas) -> list[Line]:
        gauge = pictures.window_gauge(self.run, shown, canvas)
        length = 10 * (self.length // 10 + 1)  # the next ten
        return gauge + pictures.input_beside_total(self.run, shown, length, canvas.below(gauge))


def _five_steps() -> Beat:
    steps = list(play(_FIVE_STEPS))
    return Beat(
        1,
        tr("Each step resends it all"),
        tr(
            "A step is one call to the model. A model remembers nothing, so each step sends the whole history as "
            "input. You pay for it in tokens, which are pieces of words."
        ),
        tr("A big file, as in step 3, stays in every later step."),
        lambda shown, canvas: pictures.pile(steps, shown, canvas),
        len(steps),
    )


def _against_the_window(run: Attempt, unpruned: Sequence[SimulatedCall] = ()) -> Picture:
    def picture(shown: int, canvas: Canvas) -> list[Line]:
        gauge = pictures.window_gauge(run, shown, canvas)
        return gauge + pictures.input_curve(run, shown, TASK_STEPS, canvas.below(gauge), unpruned)

    return picture


def _trying(title: str, run: Attempt, opening: str, outcome: str) -> Beat:
    return Beat(3, title, opening, outcome, _against_the_window(run), len(run.calls))


def _hoping() -> Beat:
    run = attempt(task(TASK_STEPS))
    return _trying(
        tr("Try hoping"),
        run,
        tr("This task needs {needed} steps.", needed=TASK_STEPS),
        tr("Only {steps} fit: history only ever grows.", steps=len(run.calls)),
    )


def _step_limit() -> Beat:
    return _trying(
        tr("Try a limit on steps"),
        attempt(task(STEP_LIMIT)),
        tr("The agent must stop after {limit} steps.", limit=STEP_LIMIT),
        tr("The window is safe, and the task is not done."),
    )


def _bigger_window() -> Beat:
    run = attempt(task(TASK_STEPS), 2 * WINDOW)
    fitting = len(attempt(task(TASK_STEPS)).calls)  # in the old window
    endless = attempt(play(simulation.busy_agent()), run.window)
    outcome = tr(
        "But the last {count} steps take {percent}% of the tokens, and a task of {steps} steps would not fit.",
        count=TASK_STEPS - fitting,
        percent=round(100 * tokens_of(run.calls[fitting:]) / tokens_of(run.calls)),
        steps=len(endless.calls) + 1,
    )
    return _trying(tr("Try a bigger window"), run, tr("With twice the room, the task gets done."), outcome)


def _pruning() -> Beat:
    whole, run = task(TASK_STEPS), attempt(task(TASK_STEPS, EVERY_STEP))
    return Beat(
        4,
        tr("Prune old results"),
        tr("Keep only the last {count} tool results.", count=simulation.RESULTS_KEPT),
        tr(
            "Now all {steps} steps fit, on {percent}% fewer tokens. But is it cheaper?",
            steps=len(run.calls),
            percent=round(100 * (1 - tokens_of(run.calls) / tokens_of(whole))),
        ),
        _against_the_window(run, unpruned=whole),
        len(run.calls),
    )


def _three_bills() -> tuple[Bill, Bill, Bill]:
    """Over the same steps: those that fit the window without pruning."""
    never = attempt(task(TASK_STEPS)).calls
    return (
        Bill(tr("never prune"), never),
        Bill(tr("at every step"), task(len(never), EVERY_STEP)),
        Bill(tr("now and then"), task(len(never), NOW_AND_THEN)),
    )


def _in_dollars(title: str, opening: str, outcome: str, shown_bills: list[Bill]) -> Beat:
    """Each shows the same steps on the same scale: those around the first time that the history gets too long."""
    never, _, now_and_then = _three_bills()
    around = next(number for number, step in enumerate(now_and_then.calls) if step.follows_pruning)
    longest = never.calls[around + bills.STEPS_AFTER].input

    def picture(shown: int, canvas: Canvas) -> list[Line]:
        return bills.cache_use(shown_bills, shown, around, longest, canvas)

    return Beat(5, title, opening, outcome, picture, len(never.calls))


def _the_cache() -> Beat:
    steps = _three_bills()[0].calls
    uncached = [step._replace(cached=None) for step in steps]
    return _in_dollars(
        tr("In dollars: the cache"),
        tr("Input that starts just like the last step's is read from a cache, at a tenth of the price."),
        tr("Without pruning, that saves {percent}%.", percent=round(100 * (1 - usd_of(steps) / usd_of(uncached)))),
        [Bill(tr("no cache"), uncached), Bill(tr("with the cache"), steps)],
    )


def _pruning_at_every_step() -> Beat:
    never, always, _ = _three_bills()
    return _in_dollars(
        tr("Pruning at every step"),
        tr("Pruning edits the history, and all that follows an edit misses the cache."),
        tr(
            "So {fewer}% fewer tokens cost {more}% more.",
            fewer=round(100 * (1 - tokens_of(always.calls) / tokens_of(never.calls))),
            more=round(100 * (usd_of(always.calls) / usd_of(never.calls) - 1)),
        ),
        [never, always],
    )


def _pruning_now_and_then() -> Beat:
    three = _three_bills()
    return _in_dollars(
        tr("Pruning now and then"),
        tr("Prune only when the history passes {size}. In between, the cache works.", size=brief(NOW_AND_THEN)),
        tr("The window never fills, and {dollars} is the lowest bill.", dollars=dollars(usd_of(three[-1].calls))),
        list(three),
    )


def _measuring() -> Beat:
    opening = tr(
        "In a real call, measured by the LOOP-R course, a short request took {input} input tokens for {output} of "
        "output. The agent's own program had added nearly all of them.",
        input=grouped(bills.MEASURED_INPUT),
        output=short(bills.MEASURED_OUTPUT),
    )
    title = tr("Measure, do not guess")
    return Beat(6, title, opening, "", lambda _, canvas: bills.measured_call(canvas), is_simulated=False)


def _instructions(_: int, canvas: Canvas) -> list[Line]:
    ways = (
        (tr("With the AI SDK, log each step:"), CALLBACK.splitlines()),
        (tr("Run it, and watch from another pane:"), ("node agent.js 2> steps.log", "looptop steps.log")),
        (tr("Where a coding agent has worked, just:"), ("looptop",)),
        (tr("No agent at hand?"), ("looptop demo night",)),
    )
    longest = max(map(len, CALLBACK.splitlines()))
    indent = "  " if canvas.width >= longest + 2 else ""
    lines: list[Line] = []
    for said, code in ways:
        lines += paragraph(said, canvas.width)
        lines += [fitted([Span(indent + line, "accent")], canvas.width) for line in code] + blank()
    return lines


def _your_turn() -> Beat:
    return Beat(7, tr("See your own agent"), "", "", _instructions, is_simulated=False)


BEATS: tuple[Callable[[], Beat], ...] = (
    _five_steps,
    Drive,
    _hoping,
    _step_limit,
    _bigger_window,
    _pruning,
    _the_cache,
    _pruning_at_every_step,
    _pruning_now_and_then,
    _measuring,
    _your_turn,
)
