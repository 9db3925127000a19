"""The sections of run.py that read agents' logs. These are made afresh, since a night ages."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import probes
from night_logs import WRITERS
from nights import Night, add_cycle, make_nights
from peers import ccusage
from probes import LOOPTOP, Command, Terminal
from tables import in_turns, row, table

NIGHTS = 20
_ROUNDS = 11


@contextmanager
def _nights(agent: str, scratch: Path, nights: int, **sizes: int) -> Iterator[Night]:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        night = make_nights(agent, Path(folder), nights, **sizes)
        os.sync()  # so that writing it out disturbs no measurement
        yield night


def _there(night: Night, *command: str | Path) -> Command:
    return ["env", "-C", night.project, f"HOME={night.environ['HOME']}", *command]


def _check_totals(night: Night, agent: str) -> None:
    printed = subprocess.run(_there(night, LOOPTOP, "report", f"--{agent}", "--json"), capture_output=True).stdout
    totals = json.loads(printed)["totals"]
    if (totals["input"], totals["output"], totals["keeps"]) != (night.input, night.output, night.keeps):
        sys.exit(f"{agent}: looptop counts {totals}, and the truth is {night}")


def _megabytes(night: Night) -> int:
    return sum(each.stat().st_size for each in Path(night.environ["HOME"]).rglob("*")) // 10**6


def _status_line(night: Night, agent: str) -> Command:
    return _there(night, LOOPTOP, "report", f"--{agent}", "--line")


def night(scratch: Path) -> None:
    table("Agent", "MB on disk", "looptop, s", "ccusage, s", "Ratio", "looptop, MB", "ccusage, MB", "Ratio")
    since_yesterday = ("session", "--offline", "--json", "--since", f"{date.today() - timedelta(1):%Y%m%d}")
    for agent in WRITERS:
        with _nights(agent, scratch, NIGHTS) as logs:
            _check_totals(logs, agent)
            commands = [_status_line(logs, agent), _there(logs, ccusage(scratch), agent, *since_yesterday)]
            times, peaks = in_turns(probes.seconds, commands, _ROUNDS), [probes.running(each)[1] for each in commands]
            row(agent, _megabytes(logs), *times, times[0] / times[1], *peaks, peaks[0] / peaks[1])


def older_nights(scratch: Path) -> None:
    table(f"{NIGHTS} nights on disk, s", f"{3 * NIGHTS} nights, s", "Ratio")
    with _nights("claude", scratch, NIGHTS) as few, _nights("claude", scratch, 3 * NIGHTS) as many:
        times = in_turns(probes.seconds, [_status_line(each, "claude") for each in (few, many)], 2 * _ROUNDS)
        row(*times, times[1] / times[0])


def night_screens(scratch: Path) -> None:
    with _nights("claude", scratch, NIGHTS) as logs:
        table("Claude Code's night", "Seconds")
        for name, needle, arguments in (
            ("watch, to the newest cycle", logs.last_subject, []),
            ("watch, to the dollars of all its cycles", "$", []),
            ("watch with `--since all`, to the newest cycle", logs.last_subject, ["--since", "all"]),
            (f"the same, to all {NIGHTS * logs.cycles} cycles", f"{NIGHTS * logs.cycles} cycles", ["--since", "all"]),
            ("`replay`, to its first cycle", "paused", ["replay", "--paused"]),
        ):
            command = _there(logs, LOOPTOP, *arguments, "--claude")
            row(name, *in_turns(lambda each, needle=needle: probes.opening_seconds(each, needle), [command]))
        for form in ("--summary", "--json"):
            row(f"`report {form}`", *in_turns(probes.seconds, [_there(logs, LOOPTOP, "report", "--claude", form)]))
        with Terminal(_there(logs, LOOPTOP, "--claude"), scratch, probes.SIZE) as terminal:
            terminal.shows("$")
            terminal.idle(2)
            table("While it is watched", "")
            row("idle, % of a core", probes.idle_percent(terminal, 20))
            row(
                "a new session to its row, s",
                _new_session_seconds(terminal, "claude", logs, f"{logs.cycles + 1} cycles"),
            )
            row("peak memory, MB", probes.peak_megabytes(terminal.process.pid))


def _new_session_seconds(terminal: Terminal, agent: str, logs: Night, needle: str) -> float:
    add_cycle(agent, logs)
    written = time.perf_counter()
    return terminal.shows(needle) - written


def agents(scratch: Path) -> None:
    table("`--agents` with 20,000 old logs of", "Start, s", "Idle, % of a core", "A new session to its row, s")
    for agent in ("claude", "codex"):
        with _nights(agent, scratch, 500, steps=1, commits=False) as logs:
            command, ready = _there(logs, LOOPTOP, "--agents"), f"project · {agent}"
            (opened,) = in_turns(lambda each, ready=ready: probes.opening_seconds(each, ready), [command])
            with Terminal(command, scratch, probes.SIZE) as terminal:
                terminal.shows(ready)
                terminal.idle(2)
                idle = probes.idle_percent(terminal, 20)
                row(agent, opened, idle, _new_session_seconds(terminal, agent, logs, str(logs.cycles + 1)))
