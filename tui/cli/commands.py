"""What each command does. Textual is imported only once a screen is sure to open."""

from collections.abc import Collection, Sequence
from typing import Any

import click

from ...core.report import forms
from ...core.report.gate import Gate
from ...core.report.model import Overview, Report
from ...core.text import phrases
from ...core.text.i18n import tr
from ..terminal.stdin import stdin_has_data
from .choices import choose
from .inputs import STDIN, Call, Inputs
from .options import Refusal
from .output import is_terminal, printing, say


@click.pass_obj
def watch(call: Call, paths: tuple[str, ...], **given: Any) -> int:
    inputs = Inputs(call, given)
    if not paths and inputs.choices.agent not in inputs.choices.flags and stdin_has_data():
        paths = (STDIN,)
    if not is_terminal():
        call.takes_stdin = STDIN in paths
        return _print_report(inputs, paths, None, Gate())
    monitor = inputs.monitor(paths, list_prices=False)
    from .. import launch

    return launch.watch(monitor, inputs.choices.appearance)


@click.pass_obj
def report(call: Call, paths: tuple[str, ...], fail_on: Gate | None, **given: Any) -> int:
    inputs, form = Inputs(call, given), _one_of((*forms.FORMS, "follow"), given)
    if form == "follow":
        from .follow import follow

        return follow(inputs.monitor(paths, list_prices=True), fail_on)
    return _print_report(inputs, paths, form, fail_on or Gate())


def _print_report(inputs: Inputs, paths: Sequence[str], form: str | None, gate: Gate) -> int:
    snapshots, is_overview = inputs.load_all(paths)
    if form == "line" and is_overview:
        from ..terminal.tmux import without_styles

        snapshots = [each._replace(name=without_styles(each.name)) for each in snapshots]
    subject = Overview(snapshots) if is_overview else Report(snapshots[0])
    with printing() as out:
        forms.write(subject, form, out)
    if not snapshots and form != "line":
        say(
            tr("no trace was found there") if paths else tr("no agent has worked in that time; --since moves its start")
        )
    for snapshot in snapshots if form == "csv" else ():
        if snapshot.unread:
            say(f"{snapshot.name}: " + tr("{unread}, listed by --json", unread=phrases.unread_count(snapshot.unread)))
    broken = [snapshot for snapshot in snapshots if snapshot.is_broken]
    for snapshot in broken:
        say(f"{snapshot.name}: {snapshot.problem}")
    return 2 if broken else int(any(gate.fails(Report(snapshot)) for snapshot in snapshots))


@click.pass_obj
def replay(call: Call, path: str | None, speed: float, paused: bool, **given: Any) -> int:
    inputs = Inputs(call, given)
    reading = inputs.load_one(path)
    _need_terminal("replay")
    from .. import launch

    return launch.replay(reading, speed, paused, inputs.choices.appearance)


@click.pass_obj
def compare(call: Call, a: str | None, b: str | None, max_rise: float | None, **given: Any) -> int:
    from ...core.analysis.compare import Incomparable
    from ...core.live.sides import last_two_runs, two_loops

    inputs, form = Inputs(call, given), _one_of(("json", "markdown"), given)
    try:
        comparison = two_loops(*inputs.load_pair(a, b)) if a and b else last_two_runs(inputs.load_one(a).snapshot)
        risen = [] if max_rise is None else comparison.risen_over(max_rise)
    except Incomparable as error:
        raise Refusal(str(error)) from None
    if not form and max_rise is None and is_terminal():
        from .. import launch

        return launch.compare(comparison, inputs.choices.appearance)
    with printing() as out:
        forms.write_comparison(comparison, form, out)
    if risen:
        say(tr("over --max-rise: {measures}", measures=", ".join(risen)))
    return int(bool(risen))


@click.pass_obj
def demo(call: Call, which: str, **given: Any) -> int:
    if which == "samples":
        from ...sample_traces import FOLDER

        with printing() as out:
            out.write(f"{FOLDER}\n")
        return 0
    appearance = choose(given, call.files).appearance
    _need_terminal("demo")
    from .. import launch

    return launch.demo(which, appearance)


def _one_of(flags: Collection[str], given: dict[str, Any]) -> str | None:
    named = [flag for flag in flags if given[flag]]
    if len(named) > 1:
        raise Refusal(tr("choose one of {options}", options=", ".join(f"--{flag}" for flag in named)))
    return named[0] if named else None


def _need_terminal(command: str) -> None:
    if not is_terminal():
        raise Refusal(tr("{command} needs a terminal; `looptop report` prints text", command=command))
