"""What each command does. Textual is imported only once a screen is sure to open."""

import os
import sys
from typing import Any

from ...core.analysis import compare as comparing
from ...core.live.loop import Unreadable
from ...core.report import data as report_data
from ...core.report import text as report_text
from ...core.wording.i18n import tr
from . import inputs
from .options import Options, Refusal


def watch(paths: tuple[str, ...], **given: Any) -> int:
    options = Options.of(given)
    if not paths and not options.agent and inputs.stdin_has_data():
        paths = (inputs.STDIN,)
    if sys.stdout.isatty():
        from .. import launch

        return launch.watch(inputs.open_monitor(paths, options), options.appearance)
    if len(paths) > 1 or (paths and os.path.isdir(paths[0])):
        loops = [
            inputs.load(path, options).snapshot._replace(name=name)
            for name, path in inputs.traces_in(paths, options).items()
        ]
        report_text.write_overview(loops, sys.stdout)
        return int(any(loop.summary.has_alerts for loop in loops))
    return report(paths[0] if paths else None, **given)


def report(path: str | None, **given: Any) -> int:
    options = Options.of(given)
    forms = [form for form in ("json", "csv", "line", "follow") if given.get(form)]
    if len(forms) > 1:
        raise Refusal(tr("choose one of {options}", options=", ".join(f"--{form}" for form in forms)))
    if "follow" in forms:
        from .follow import follow

        return follow(inputs.open_monitor([path] if path else [], options), sys.stdout)
    snapshot = inputs.load(path, options).snapshot
    if "line" in forms:
        print(report_text.status_line(snapshot))
    else:
        writers = {"json": report_data.write_json, "csv": report_data.write_csv}
        (writers[forms[0]] if forms else report_text.write_report)(snapshot.summary, sys.stdout)
    return int(snapshot.summary.has_alerts)


def replay(path: str | None, speed: float, paused: bool, **given: Any) -> int:
    options = Options.of(given)
    analysis, snapshot = inputs.load(path, options)
    _need_terminal("replay")
    from .. import launch

    return launch.replay(snapshot.name, analysis, speed, paused, options.appearance)


def compare(a: str | None, b: str | None, json: bool, **given: Any) -> int:
    options = Options.of(given)
    before = inputs.load(a, options).snapshot
    try:
        if a is None or b is None:
            comparison = comparing.last_two_runs(before.summary, before.name)
        else:
            names = tuple(inputs.traces_in([a, b], options))
            comparison = comparing.two_traces(
                before.summary, inputs.load(b, options).snapshot.summary, (names[0], names[-1])
            )
    except Unreadable as error:
        raise Refusal(str(error)) from None
    if json or not sys.stdout.isatty():
        (report_data.write_comparison if json else report_text.write_comparison)(comparison, sys.stdout)
        return 0
    from .. import launch

    return launch.compare(comparison, options.appearance)


def demo(which: str, **given: Any) -> int:
    _need_terminal("demo")
    from .. import launch

    return (launch.lesson if which == "context" else launch.rehearsal)(Options.of(given).appearance)


def _need_terminal(command: str) -> None:
    if not sys.stdout.isatty():
        raise Refusal(tr("{command} needs a terminal; `looptop report` prints text", command=command))
