"""Seeded synthetic nights of a headless loop: nights.py AGENT FOLDER [NIGHTS [CYCLES [STEPS [SEED]]]].

FOLDER/project is a git work tree, in which some cycles commit, and FOLDER/home holds the agent's logs. The last night
ended an hour ago, and each earlier one two days before the next. Prints how to run looptop there, and the truth.
"""

import os
import random
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from night_logs import SECONDS_A_STEP, WRITERS, Call, Cycle

_SHARE_OF_KEEPS = 0.6
_SECONDS_BETWEEN_CYCLES = 20
_SECONDS_BETWEEN_NIGHTS = 2 * 86400


class Night(NamedTuple):
    """Where to run `looptop --AGENT` and with which environment, and the true totals of the last night."""

    project: Path
    environ: dict[str, str]
    cycles: int
    keeps: int
    steps: int
    input: int
    output: int
    last_subject: str  # of the last cycle's commit


def make_nights(
    agent: str, folder: Path, nights: int = 1, cycles: int = 40, steps: int = 60, seed: int = 1, commits: bool = True
) -> Night:
    """`agent` is a flag, as in `claude`. The last night is the same however many come before it."""
    project, home = folder.resolve() / "project", folder.resolve() / "home"
    environ = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    project.mkdir(parents=True)
    period = steps * SECONDS_A_STEP + _SECONDS_BETWEEN_CYCLES
    last_start = int(time.time()) - 3600 - cycles * period
    _git(project, environ, "init", "--quiet", "--initial-branch=main")
    _commit(project, environ, "Start", last_start - nights * _SECONDS_BETWEEN_NIGHTS)
    calls: list[Call] = []
    keeps, subject = 0, ""
    for ago in reversed(range(nights)):
        rng, calls, keeps = random.Random(f"{seed}/{ago}"), [], 0
        for index in range(cycles):
            cycle = _cycle(rng, project, last_start - ago * _SECONDS_BETWEEN_NIGHTS + index * period, steps)
            WRITERS[agent](home, cycle)
            calls += cycle.calls
            if (rng.random() < _SHARE_OF_KEEPS or index == cycles - 1) and commits:
                keeps, subject = keeps + 1, f"Synthetic change {nights - ago}.{index + 1}"
                _commit(project, environ, subject, int(cycle.ended) + 2)
    tokens_in, tokens_out = sum(call.input for call in calls), sum(call.output for call in calls)
    return Night(project, environ, cycles, keeps, len(calls), tokens_in, tokens_out, subject)


def add_cycle(agent: str, night: Night) -> None:
    """One more session, which has just ended."""
    cycle = _cycle(random.Random(), night.project, time.time() - SECONDS_A_STEP, 1)
    WRITERS[agent](Path(night.environ["HOME"]), cycle)


def _cycle(rng: random.Random, project: Path, started: float, steps: int) -> Cycle:
    calls: list[Call] = []
    cached, context = 0, 18_000
    for index in range(steps):
        rise = rng.randrange(200, 4000)
        tool = rng.choice(["read", "bash", "grep", "edit"]) if index < steps - 1 else None
        reply, result = "made-up reply " * rng.randrange(5, 40), "made-up result\n" * (rise // 7)
        answered = started + (index + 1) * SECONDS_A_STEP - 2
        key = f"{rng.getrandbits(96):024x}"
        calls.append(Call(key, answered, context, cached, rng.randrange(80, 700), reply, tool, result))
        cached, context = context, context + rise if context < 160_000 else 30_000
        cached = min(cached, context - 200)
    return Cycle(str(uuid.UUID(int=rng.getrandbits(128), version=4)), project, started, calls)


def _commit(project: Path, environ: dict[str, str], subject: str, at: int) -> None:
    (project / "work.txt").write_text(f"{subject} at {at}\n", encoding="utf-8")
    author = {"NAME": "Loop", "EMAIL": "loop@example.com", "DATE": f"{at} +0000"}
    stamped = environ | {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in author.items()}
    _git(project, stamped, "add", "work.txt")
    _git(project, stamped, "-c", "maintenance.auto=false", "commit", "--quiet", "--message", subject)


def _git(project: Path, environ: dict[str, str], *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=project, env=environ, check=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in WRITERS:
        sys.exit(f"{__doc__}\nAGENT is one of: {', '.join(WRITERS)}")
    night = make_nights(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
    print(f"cd {night.project} && HOME={night.environ['HOME']} looptop --{sys.argv[1]}")
    print(f"{night.cycles} cycles, {night.keeps} keeps, {night.steps} steps, {night.input} in, {night.output} out")
