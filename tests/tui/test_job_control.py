"""Under a real shell: Ctrl+Z, fg, bg, & and kill."""

import os
import shlex
import signal
import sys
from contextlib import suppress

import pytest
from helpers import FIVE_STEPS, REHEARSAL, append, cycle, wait_until
from terminal import Terminal

LOOPTOP = shlex.join([sys.executable, "-c", "from looptop.tui.cli.main import main; main()"])


class Shell(Terminal):
    def __init__(self, home):
        super().__init__(["env", "PS1=ready> ", "HISTFILE=", "bash", "--norc", "-i"], home, (120, 40))
        self._asked = 0
        self._jobs = set()
        self.shows("ready>")

    def __exit__(self, *_):
        for job in self._jobs:
            with suppress(ProcessLookupError):
                os.killpg(job, signal.SIGKILL)
        super().__exit__()

    @property
    def is_in_front(self):
        return os.tcgetpgrp(self.fd) == self.process.pid

    def start(self, command):
        self.send(command + "\n")
        self.until(lambda: not self.is_in_front)
        self._jobs.add(os.tcgetpgrp(self.fd))

    def ask(self, command):
        """What a command prints, once the shell is back to run it."""
        self.until(lambda: self.is_in_front)
        self._asked += 1
        self.send(f"clear; {command}; echo answer $((1000 + {self._asked}))\n")
        self.shows(f"answer {1000 + self._asked}")
        return self.text


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    os.mkfifo(tmp_path / "loop")
    with Shell(tmp_path) as shell:
        yield shell


@pytest.mark.parametrize("command", [LOOPTOP, f"sh -c {shlex.quote(LOOPTOP + '; true')}"], ids=["plain", "under sh"])
def test_one_ctrl_z_stops_it_and_fg_brings_it_back(shell, tmp_path, command):
    shell.start(command)
    for n in (7, 8):
        shell.shows("q quit")
        shell.send("\x1a")
        assert "Stopped" in shell.ask("jobs")
        append(tmp_path / "rastros.jsonl", cycle(n, reason=f"AFTER{n}"))
        shell.start("fg")
        shell.shows(f"AFTER{n}")
    shell.send("q")
    assert "code 0" in shell.ask("echo code $?")


@pytest.mark.parametrize("first", ["true", "bg"])
def test_kill_ends_a_stopped_looptop(shell, first):
    shell.start(LOOPTOP)
    shell.shows("q quit")
    job = os.tcgetpgrp(shell.fd)
    shell.send("\x1a")
    shell.ask(first)
    shell.ask("kill %1")
    wait_until(lambda: "gone" in shell.ask(f"kill -0 {job} || echo gone"))


def test_after_quitting_ctrl_z_stops_the_pipeline_as_it_would_with_cat(shell, tmp_path):
    shell.start(f"cat loop | {LOOPTOP}")
    with open(tmp_path / "loop", "wb", buffering=0) as loop:
        loop.write(FIVE_STEPS)
        shell.shows("5 steps")
        shell.send("q")
        shell.shows("staying to pass")
        shell.send("\x1a")
        assert "Stopped" in shell.ask("jobs")
        shell.start("fg")
        loop.write(b"the answer\n")
        shell.shows("the answer")
    assert "code 0" in shell.ask("echo code $?")


def test_in_the_background_it_lets_the_loop_run_and_shows_it_on_fg(shell, tmp_path):
    shell.send(f"(cat loop; touch ended) | {LOOPTOP} &\n")
    with open(tmp_path / "loop", "wb") as loop:
        shell.shows("reading in the background")
        assert "Running" in shell.ask("jobs")
        loop.write(FIVE_STEPS + b"prose\n" * 500_000)
    wait_until((tmp_path / "ended").exists)
    shell.start("fg")
    shell.shows("5 steps")
