"""The sections of run.py that read agents' logs. These are made afresh, since a night ages."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import probes
from made_nights import Night, add_cycle, make_cycle, make_nights
from night_logs import SECONDS_A_STEP, WRITERS, claude_step, claude_transcript, write_claude_subagents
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
    return ["env", "-C", night.project, f"HOME={night.home}", *command]


def _check_totals(night: Night, agent: str) -> None:
    printed = subprocess.run(_there(night, LOOPTOP, "report", f"--{agent}", "--json"), capture_output=True).stdout
    totals = json.loads(printed)["totals"]
    if not totals.items() >= night.totals.items():
        sys.exit(f"{agent}: looptop counts {totals}, and the truth is {night.totals}")


def _megabytes(night: Night) -> int:
    return sum(each.stat().st_size for each in night.home.rglob("*")) // 10**6


def _status_line(night: Night, agent: str) -> Command:
    return _there(night, LOOPTOP, "report", f"--{agent}", "--line")


def _opening(command: Command, needle: str) -> float:
    (seconds,) = in_turns(partial(probes.opening_seconds, needle=needle), [command])
    return seconds


def night(scratch: Path) -> None:
    table("Agent", "MB on disk", "looptop, s", "ccusage, s", "Ratio", "looptop, MB", "ccusage, MB", "Ratio")
    since_yesterday = ("session", "--offline", "--json", "--since", f"{date.today() - timedelta(1):%Y%m%d}")
    for agent in WRITERS:
        with _nights(agent, scratch, NIGHTS) as logs:
            _check_totals(logs, agent)
            commands = [_status_line(logs, agent), _there(logs, ccusage(scratch), agent, *since_yesterday)]
            our_time, their_time = in_turns(probes.seconds, commands, _ROUNDS)
            our_peak, their_peak = (probes.running(each)[1] for each in commands)
            times = our_time, their_time, our_time / their_time
            row(agent, _megabytes(logs), *times, our_peak, their_peak, our_peak / their_peak)


def kinds_of_night(scratch: Path) -> None:
    table("`report --claude --line` on", "Seconds", "Ratio")
    with (
        _nights("claude", scratch, NIGHTS) as usual,
        _nights("claude", scratch, 3 * NIGHTS) as many,
        _nights("claude", scratch, NIGHTS, has_commits=False) as bare,
        _nights("claude", scratch, NIGHTS, is_stuck=True) as stuck,
    ):
        kinds = {
            f"{NIGHTS} nights on disk": usual,
            f"{3 * NIGHTS} nights on disk": many,
            "a night with no commit": bare,
            "a night in which every call is a repeat": stuck,
        }
        times = in_turns(probes.seconds, [_status_line(each, "claude") for each in kinds.values()], 2 * _ROUNDS)
        for name, seconds in zip(kinds, times, strict=True):
            row(name, seconds, seconds / times[0])


def night_screens(scratch: Path) -> None:
    with _nights("claude", scratch, NIGHTS) as logs:
        newest = logs.subjects[-1]
        all_cycles = NIGHTS * len(logs.cycles)
        table("Claude Code's night", "Seconds")
        for name, needle, arguments in (
            ("`looptop`, to the newest cycle", newest, []),
            ("`looptop --since all`, to the newest cycle", newest, ["--since", "all"]),
            (f"the same, to all {all_cycles} cycles", f"in {all_cycles} cycles", ["--since", "all"]),
            ("`looptop replay`, to its first cycle", "paused", ["replay", "--paused"]),
        ):
            row(name, _opening(_there(logs, LOOPTOP, *arguments), needle))
        for words in ("report --summary", "report --json", "report --cycle 7", "report --by night", "compare"):
            row(f"`looptop {words}`", *in_turns(probes.seconds, [_there(logs, LOOPTOP, *words.split())]))
        with Terminal(_there(logs, LOOPTOP), scratch, probes.SIZE) as terminal:
            terminal.shows(newest)
            table("While it is on screen", "")
            row("idle, % of a core", probes.idle_percent(terminal))
            row("a new session to its line, s", _new_session_seconds(terminal, "claude", logs, "in {} cycles"))
            row("peak memory, MB", probes.peak_megabytes(terminal.process.pid))
            terminal.send("h")
            pressed = time.perf_counter()
            night_before = time.localtime(logs.cycles[0].started - 2 * 86400)
            row("`h` to the night before, s", terminal.shows(time.strftime("%m-%d", night_before)) - pressed)


def _new_session_seconds(terminal: Terminal, agent: str, logs: Night, wording: str) -> float:
    add_cycle(agent, logs)
    written = time.perf_counter()
    return terminal.shows(wording.format(len(logs.cycles) + 1)) - written


def crowded_nights(scratch: Path) -> None:
    table("A night of Claude Code with", "Measure", "")
    with (
        _nights("claude", scratch, 1, cycles=2800, steps=2) as logs,
        Terminal(_there(logs, LOOPTOP), scratch, probes.SIZE) as terminal,
    ):
        row("2,800 sessions", "start to totals, s", terminal.shows("in 2,800 cycles", 120) - terminal.started)
        row("2,800 sessions", "CPU for a new step, ms", 1000 * _cpu_for_a_step(terminal, logs))
    with _nights("claude", scratch, 1) as logs:
        for cycle in logs.cycles:
            write_claude_subagents(logs.home, cycle, count=10_000 // len(logs.cycles))
        with Terminal(_there(logs, LOOPTOP), scratch, probes.SIZE) as terminal:
            shown = terminal.shows(f"in {len(logs.cycles)} cycles", 120)
            row("10,000 subagent files", "start to totals, s", shown - terminal.started)
            row("10,000 subagent files", "idle, % of a core", probes.idle_percent(terminal))


def _cpu_for_a_step(terminal: Terminal, logs: Night) -> float:
    """All the CPU time of half a second in which one step comes, drawing included."""
    rng = random.Random()
    session = add_cycle("claude", logs)
    terminal.idle(5)
    spent = []
    for _ in range(21):
        call = make_cycle(rng, logs.project, time.time() - SECONDS_A_STEP, steps=2).calls[0]
        before = probes.cpu_seconds(terminal.process.pid)
        with claude_transcript(logs.home, session).open("ab") as transcript:
            transcript.write(claude_step(session, call))
        terminal.idle(0.5)
        spent.append(probes.cpu_seconds(terminal.process.pid) - before)
    return statistics.mean(spent)


def agents(scratch: Path) -> None:
    table("`--agents` with 20,000 old logs of", "Start, s", "Idle, % of a core", "A new session to its line, s")
    for agent in ("claude", "codex"):
        with _nights(agent, scratch, 500, steps=1, has_commits=False) as logs:
            command = _there(logs, LOOPTOP, "--agents")
            ready = f"project · {agent}"
            opened = _opening(command, ready)
            with Terminal(command, scratch, probes.SIZE) as terminal:
                terminal.shows(ready)
                row(agent, opened, probes.idle_percent(terminal), _new_session_seconds(terminal, agent, logs, " {} "))
