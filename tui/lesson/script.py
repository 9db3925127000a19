"""The lesson's script: what each scene says, and the runs that it shows. The figures in its text are the runs' own."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from ...core.analysis.fold import Summary
from ...core.wording.figures import grouped, short
from ...core.wording.i18n import tr
from ...sample_traces import FOLDER
from .simulation import WINDOW, Action, Run, act, busy_agent

SCENES = 6
TASK_STEPS = 50
STEP_LIMIT = 10
MEASURED_CALL = (247_492, 364)
CALLBACK = """\
onStepFinish: ({ stepNumber, usage }) =>
  console.error(`Step ${stepNumber}: ` +
    `${usage.inputTokens} input, ` +
    `${usage.outputTokens} output`)"""
COMMANDS = ("node agent.js 2> steps.log", "looptop steps.log")


@dataclass
class Beat:
    """One screenful. `script` takes a step of `run` each time it is advanced."""

    scene: int
    title: str
    says: Callable[[], str]
    picture: Literal["pile", "drive", "curve", "saving", "call", "code"]
    run: Run = field(default_factory=Run)
    script: Iterator[None] | None = None
    pace: float = 0.08
    behind: Summary | None = None
    rng: random.Random = field(default_factory=lambda: random.Random(1))

    def advance(self) -> None:
        if self.script and next(self.script, StopIteration) is StopIteration:
            self.script = None

    def finish(self) -> None:
        while self.script:
            self.advance()

    def use(self, tool: str) -> None:
        self.run.take(act(tool, self.rng))

    def let_it_run(self) -> None:
        self.script = _working(self.run, busy_agent())


def _working(run: Run, actions: Iterator[Action], most: int = 1000) -> Iterator[None]:
    while not run.is_full and run.summary.rows < most:
        run.step(next(actions))
        yield


def _first_try() -> Summary:
    run = Run()
    for _ in _working(run, busy_agent()):
        pass
    return run.summary


def _five_steps() -> Beat:
    run = Run()
    lines = (FOLDER / "five-steps.log").read_bytes().splitlines(keepends=True)

    def says() -> str:
        return tr(
            "A model remembers nothing, so each step sends the whole history again as input. In tokens, the word "
            "pieces you pay for: a fixed system prompt of about 500, then 200 to 2,000 for each tool result, and "
            "far more for a big file (step 3)."
        )

    return Beat(1, tr("Every step sends it all again"), says, "pile", run, map(run.log, lines), pace=0.9)


def _drive() -> Beat:
    run = Run()

    def says() -> str:
        if run.is_full:
            return tr(
                "The window is full after {steps} steps. By now early instructions get ignored, tool choice "
                "worsens, and the agent goes in circles.",
                steps=run.summary.rows,
            )
        return tr(
            "You are the agent, and the model's window holds 200,000 tokens: use some tools, then let it run. "
            "Input rises in a line, so the running total that you pay for bends upward."
        )

    run.step(Action(output=300, result=0))
    return Beat(2, tr("You drive"), says, "drive", run)


def _attempt(title: str, run: Run, most: int, says: Callable[[Summary, Summary], str], trying: str) -> Beat:
    first = _first_try()
    beat = Beat(3, title, lambda: trying if beat.script else says(run.summary, first), "curve", run)
    beat.script, beat.behind, beat.pace = _working(run, busy_agent(), most), first, min(0.2, 3 / most + 0.02)
    return beat


def _hoping() -> Beat:
    return _attempt(
        tr("No fix: hoping"),
        Run(),
        TASK_STEPS,
        lambda now, _: tr(
            "The window fills again after {steps} of the task's {needed} steps. History only ever grows.",
            steps=now.rows,
            needed=TASK_STEPS,
        ),
        tr("This task needs {needed} steps. Perhaps it will just fit this time?", needed=TASK_STEPS),
    )


def _step_limit() -> Beat:
    return _attempt(
        tr("No fix: a limit of ten steps"),
        Run(),
        STEP_LIMIT,
        lambda now, _: tr(
            "The window is safe, but the task is unfinished: {steps} of {needed} steps done, on the same slope.",
            steps=now.rows,
            needed=TASK_STEPS,
        ),
        tr("What if the agent must stop after ten steps?"),
    )


def _bigger_window() -> Beat:
    return _attempt(
        tr("No fix: a bigger window"),
        Run(2 * WINDOW),
        2 * TASK_STEPS,
        lambda now, first: tr(
            "It fills later, after {steps} steps, and is dearer: {tokens} tokens in all, {times}× the first run.",
            steps=now.rows,
            tokens=short(now.totals.tokens),
            times=round((now.totals.tokens or 0) / (first.totals.tokens or 1), 1),
        ),
        tr("What if the window is twice as large, and the agent keeps working?"),
    )


def _pruning() -> Beat:
    run, first = Run(prunes=True), _first_try()

    def says() -> str:
        if beat.script:
            return tr("The same task again. This time only the last three tool results stay in the history.")
        saved = 1 - (run.summary.totals.tokens or 0) / (first.totals.tokens or 1)
        return tr(
            "With old tool results pruned, it finishes all {steps} steps on {saving}% fewer tokens than the run "
            "that never finished.",
            steps=run.summary.rows,
            saving=round(100 * saved),
        )

    beat = Beat(4, tr("The fix: prune old results"), says, "saving", run, _working(run, busy_agent(), TASK_STEPS))
    beat.behind = first
    return beat


def _measuring() -> Beat:
    tokens, output = MEASURED_CALL
    said = tr(
        "In a real call that the LOOP-R course measured, a request under 2 KB cost {input} input tokens, cache "
        "included, for {output} of output. Nearly all of it was context that the agent's harness loads.",
        input=grouped(tokens),
        output=output,
    )
    return Beat(5, tr("Measure, do not guess"), lambda: said, "call")


def _your_turn() -> Beat:
    said = tr("Log each step to stderr and watch that file from the next pane. The agent's answer stays where it was.")
    return Beat(6, tr("See your own agent"), lambda: said, "code")


BEATS: tuple[Callable[[], Beat], ...] = (
    _five_steps,
    _drive,
    _hoping,
    _step_limit,
    _bigger_window,
    _pruning,
    _measuring,
    _your_turn,
)
