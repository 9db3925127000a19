"""Measures programs from outside, as their user sees them. Linux only: it reads /proc."""

import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import traces
from tables import in_turns

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from terminal import Terminal

SIZE = (200, 45)
_QUIET_SPELL = 12  # seconds
Command = Sequence[str | Path]
LOOPTOP = shutil.which("looptop", path=Path(sys.executable).parent) or "looptop"


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def _rest(terminals: Sequence[Terminal], seconds: float) -> None:
    """Lets time pass, and meanwhile takes what each program draws."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for terminal in terminals:
            terminal.idle(0.01)


def idle_percents(terminals: Sequence[Terminal], seconds: float = 30) -> list[float]:
    """Of a core, for each program over the same seconds."""
    _rest(terminals, _QUIET_SPELL)
    before = [cpu_seconds(each.process.pid) for each in terminals]
    _rest(terminals, seconds)
    after = [cpu_seconds(each.process.pid) for each in terminals]
    return [100 * (last - first) / seconds for first, last in zip(before, after, strict=True)]


def idle_percent(terminal: Terminal) -> float:
    return idle_percents([terminal])[0]


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def opening_seconds(command: Command, needle: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as home, Terminal(command, home, SIZE) as terminal:
        return terminal.shows(needle or traces.LAST_REASON, 120) - terminal.started


class _Tail:
    """A program that follows its own copy of a trace."""

    def __init__(self, program: str | Path, trace: Path, rows: int, home: str) -> None:
        self._copy = shutil.copy(trace, Path(home, "rastros.jsonl"))
        self._numbers = itertools.count(rows + 1)
        self.terminal = Terminal([program, self._copy], home, SIZE)

    def write_delay(self, rng: random.Random) -> float:
        """Milliseconds from the write of a new cycle until it shows."""
        word = "".join(rng.choices("BCDFGHJKLMNPQRSTVWXZ", k=8))
        with open(self._copy, "a", encoding="utf-8") as file:
            file.write(traces.cycle(next(self._numbers), rng, word) + "\n")
        written = time.perf_counter()
        return 1000 * (self.terminal.shows(word) - written)


def tailing(programs: Sequence[str | Path], trace: Path, rows: int) -> dict[str, list[float]]:
    """Each measure, for each program. They are all open at once, and get their writes in turns."""
    rng = random.Random()
    with ExitStack() as stack:
        tails = []
        for program in programs:
            tail = _Tail(program, trace, rows, stack.enter_context(tempfile.TemporaryDirectory()))
            stack.enter_context(tail.terminal).shows(traces.LAST_REASON, 120)
            tails.append(tail)
        terminals = [tail.terminal for tail in tails]

        def delay_after(pause: float, tail: _Tail) -> float:
            _rest(terminals, pause + rng.uniform(0, 0.2))
            return tail.write_delay(rng)

        _rest(terminals, 3)
        busy = in_turns(partial(delay_after, 0.1), tails, rounds=40)
        # By its own turn, each has been left alone for a whole quiet spell.
        _rest(terminals, _QUIET_SPELL)
        quiet = in_turns(partial(delay_after, _QUIET_SPELL / len(tails)), tails, rounds=5)
        return {
            "write to screen, ms": busy,
            "the same after a quiet spell, ms": quiet,
            "idle, % of a core": idle_percents(terminals),
            "peak memory, MB": [peak_megabytes(each.process.pid) for each in terminals],
        }


def running(command: Command, environment: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds and peak megabytes of a command that ends by itself."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "LANG": "C.UTF-8"} | (environment or {})
        # A child's peak memory starts at its parent's, so the parent is GNU time, which is small.
        measured = ["time", "--format=%M", *command]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        started = time.perf_counter()
        done = subprocess.run(measured, cwd=home, env=environment, **streams)
        seconds = time.perf_counter() - started
        if done.returncode not in (0, 1):
            raise SystemExit(f"{command} exited with {done.returncode}: {done.stderr.decode()}")
        return seconds, int(done.stderr.splitlines()[-1]) / 1024


def seconds(command: Command) -> float:
    return running(command)[0]


def key_delays(
    command: Command, ready: str, presses: Sequence[tuple[str, str | tuple[int, int], str]]
) -> dict[str, float]:
    """For each (name, keys or a new size, text that then shows), the milliseconds until it does."""
    delays: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as home, Terminal(command, home, SIZE) as terminal:
        terminal.shows(ready, 120)
        terminal.idle(2)
        for name, keys, needle in presses:
            terminal.send(keys) if isinstance(keys, str) else terminal.resize(*keys)
            sent = time.perf_counter()
            delays[name] = max(delays.get(name, 0), 1000 * (terminal.shows(needle) - sent))
            terminal.idle(0.5)
    delays.pop("", None)
    return delays
