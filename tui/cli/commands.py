"""What each command does. Textual is imported only once a screen is sure to open."""

from collections.abc import Collection, Sequence
from typing import Any

import click
from msgspec.structs import replace

from ...core.findings.measures import has_unpriced_limit
from ...core.live.snapshot import Snapshot
from ...core.report import forms
from ...core.report.gate import Gate
from ...core.report.model import Overview, Report
from ...core.text import words
from ...core.text.i18n import tr
from ..terminal.stdin import stdin_has_data
from .choices import choose
from .inputs import STDIN, Inputs, Invocation
from .options import Refusal
from .output import ALERT, ALL_WELL, REFUSED, has_a_listener, is_terminal, printing, say


@click.pass_obj
def watch(call: Invocation, paths: tuple[str, ...], **given: Any) -> int:
    inputs = Inputs(call, given)
    has_agents_flag = inputs.choices.agent in inputs.choices.flags
    if not paths and not has_agents_flag and stdin_has_data():
        paths = (STDIN,)
    if not is_terminal():
        call.takes_stdin = STDIN in paths
        return _print_report(inputs, paths, form=None, gate=Gate())
    opens_history = inputs.choices.settings.by == "night"
    monitor = inputs.monitor(paths, list_prices=False)
    from .. import launch

    return launch.watch(monitor, inputs.choices.appearance, opens_history)


@click.pass_obj
def report(call: Invocation, paths: tuple[str, ...], **given: Any) -> int:
    inputs = Inputs(call, given)
    form = _one_of((*forms.FORMS, "follow"), given)
    settings = inputs.choices.settings
    if settings.cycle is not None and (form == "follow" or settings.by == "night"):
        options = "--cycle, --follow" if form == "follow" else "--cycle, --by night"
        raise Refusal(tr("choose one of {options}", options=options))
    if form != "follow":
        return _print_report(inputs, paths, form, gate=given["fail_on"] or Gate())
    from .follow import follow

    monitor = inputs.monitor(paths, list_prices=True, on_found=lambda: _say_what_was_found(inputs))
    _say_what_was_found(inputs)
    return follow(monitor, given["fail_on"])


def _print_report(inputs: Inputs, paths: Sequence[str], form: str | None, gate: Gate) -> int:
    subject, snapshots = _load_report(inputs, paths, form)
    # A status bar has no room for it, and would say it at every refresh.
    if form != "line":
        _say_what_was_found(inputs)
    with printing() as out:
        forms.write(subject, form, out)
    if not snapshots and form != "line":
        say(_why_there_is_none(paths))
    if form == "csv":
        _tell_of_unreadable_lines(snapshots)
    complaints = _complaints(snapshots)
    for complaint in complaints:
        say(complaint)
    if complaints:
        return REFUSED
    return ALERT if any(gate.fails(Report(each)) for each in snapshots) else ALL_WELL


def _load_report(inputs: Inputs, paths: Sequence[str], form: str | None) -> tuple[Report | Overview, list[Snapshot]]:
    """What to print, and the loops whose alerts count."""
    settings = inputs.choices.settings
    if settings.by == "night":
        nights = _nights_report(inputs.load_one(paths))
        return nights, [nights.snapshot]
    if settings.cycle is not None:
        snapshot = inputs.load_one(paths)
        if not snapshot.loop.cycles:
            raise Refusal(f"{snapshot.name}: " + tr("there is no cycle {n}", n=settings.cycle))
        return Report(snapshot), [snapshot]
    snapshots, is_overview = inputs.load_all(paths)
    if not is_overview:
        return Report(snapshots[0]), snapshots
    if form == "line":
        from ..terminal.escapes import without_styles

        snapshots = [replace(each, name=without_styles(each.name)) for each in snapshots]
    return Overview(snapshots), snapshots


def _nights_report(snapshot: Snapshot) -> Report:
    from ...core.live.past import history_in, night_snapshot

    history = history_in(snapshot)
    if history.latest is None and snapshot.loop.rows:
        raise Refusal(f"{snapshot.name}: " + tr("its rows have no times, so it has no nights"))
    return Report(night_snapshot(snapshot, history.latest or snapshot.loop), history)


def _say_what_was_found(inputs: Inputs) -> None:
    """A script that reads its own trace takes any word on standard error for trouble."""
    if inputs.what_was_found and (inputs.has_guessed or has_a_listener()):
        say(tr("reading {what}", what=inputs.what_was_found))


def _why_there_is_none(paths: Sequence[str]) -> str:
    if paths:
        return tr("no trace was found there")
    return tr("no agent has worked in that time; --since moves its start")


def _tell_of_unreadable_lines(snapshots: Sequence[Snapshot]) -> None:
    """CSV has no place for them."""
    for snapshot in snapshots:
        if snapshot.loop.unread:
            unread = words.unreadable_lines(len(snapshot.loop.unread))
            say(f"{snapshot.name}: " + tr("{unread}, listed by --json", unread=unread))


def _complaints(snapshots: Sequence[Snapshot]) -> list[str]:
    """Why a report cannot be taken at its word, so that no script may read its exit code as all being well."""
    complaints: list[str] = []
    for snapshot in snapshots:
        if snapshot.is_broken:
            complaints.append(f"{snapshot.name}: {snapshot.problem}")
        else:
            complaints += snapshot.troubles
    if complaint := price_complaint(snapshots):
        complaints.append(complaint)
    return list(dict.fromkeys(complaints))


def price_complaint(snapshots: Sequence[Snapshot]) -> str | None:
    """If a limit is in dollars, and none of the loops has a price."""
    if not any(has_unpriced_limit(each.loop, each.settings) for each in snapshots):
        return None
    if any(each.totals.usd is not None and each.totals.tokens for each in snapshots):
        return None
    from ...core.live.snapshot import unpriced_models_of

    model = next(iter(unpriced_models_of(snapshots)), "*")
    return tr(
        "no row has a price, so a limit in dollars cannot be checked; give one in looptop.toml, "
        'as [prices."{model}"] with input and output in dollars a million tokens, or set the limit in tokens',
        model=model,
    )


@click.pass_obj
def replay(call: Invocation, path: str | None, speed: float, paused: bool, **given: Any) -> int:
    inputs = Inputs(call, given)
    if inputs.choices.settings.by == "night":
        raise Refusal(tr("replay plays cycles or steps; --since and --until choose a night"))
    snapshot = inputs.load_one([path] if path else [])
    _need_terminal("replay")
    _say_what_was_found(inputs)
    from .. import launch

    return launch.replay(snapshot, speed, paused, inputs.choices.appearance)


@click.pass_obj
def compare(call: Invocation, a: str | None, b: str | None, max_rise: float | None, **given: Any) -> int:
    from ...core.findings.compare import Incomparable
    from ...core.live.sides import last_two_of, two_loops

    inputs = Inputs(call, given)
    form = _one_of(("json", "markdown"), given)
    snapshots = inputs.load_pair(a, b) if a and b else [inputs.load_one([a] if a else [])]
    try:
        comparison = two_loops(*snapshots) if b else last_two_of(snapshots[0])
        risen = [] if max_rise is None else comparison.risen_over(max_rise)
    except Incomparable as error:
        raise Refusal(str(error)) from None
    _say_what_was_found(inputs)
    if not form and max_rise is None and is_terminal():
        from .. import launch

        return launch.compare(comparison, inputs.choices.appearance)
    with printing() as out:
        forms.write_comparison(comparison, form, out)
    troubles = dict.fromkeys(trouble for each in snapshots for trouble in each.troubles)
    for trouble in troubles:
        say(trouble)
    if risen:
        say(tr("over --max-rise: {measures}", measures=", ".join(risen)))
    if troubles:
        return REFUSED
    return ALERT if risen else ALL_WELL


@click.pass_obj
def demo(call: Invocation, which: str, **given: Any) -> int:
    if which == "samples":
        from ...sample_traces import FOLDER

        with printing() as out:
            out.write(f"{FOLDER}\n")
        return ALL_WELL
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
