"""Measures programs from outside, as their user sees them. Linux only: it reads /proc."""

import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import traces

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from terminal import Terminal

SIZE = (200, 45)
_QUIET_SPELL = 12  # seconds
Command = Sequence[str | Path]
LOOPTOP = shutil.which("looptop", path=Path(sys.executable).parent) or "looptop"


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def idle_percent(terminal: Terminal, seconds: float = 30) -> float:
    terminal.idle(_QUIET_SPELL)
    before = cpu_seconds(terminal.process.pid)
    terminal.idle(seconds)
    return 100 * (cpu_seconds(terminal.process.pid) - before) / seconds


def peak_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def opening_seconds(command: Command, needle: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as home, Terminal(command, home, SIZE) as terminal:
        return terminal.shows(needle or traces.LAST_REASON, 120) - terminal.started


def tailing(command: Command, trace: Path, rows: int) -> dict[str, float]:
    rng = random.Random()
    numbers = itertools.count(rows + 1)

    def delay_after(pause: float) -> float:
        terminal.idle(pause)
        word = "".join(rng.choices("BCDFGHJKLMNPQRSTVWXZ", k=8))
        with open(copy, "a", encoding="utf-8") as file:
            file.write(traces.cycle(next(numbers), rng, word) + "\n")
        written = time.perf_counter()
        return 1000 * (terminal.shows(word) - written)

    with tempfile.TemporaryDirectory() as home:
        copy = shutil.copy(trace, Path(home, "rastros.jsonl"))
        with Terminal([*command, copy], home, SIZE) as terminal:
            terminal.shows(traces.LAST_REASON, 120)
            terminal.idle(3)
            busy = [delay_after(rng.uniform(0.1, 0.3)) for _ in range(40)]
            quiet = [delay_after(_QUIET_SPELL + rng.random()) for _ in range(3)]
            return {
                "write to screen, ms": statistics.median(busy),
                "the same after a quiet spell, ms": statistics.median(quiet),
                "idle, % of a core": idle_percent(terminal),
                "peak memory, MB": peak_megabytes(terminal.process.pid),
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
