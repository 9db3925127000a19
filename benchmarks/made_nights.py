"""Seeded synthetic nights of a headless loop: made_nights.py AGENT FOLDER [NIGHTS [CYCLES [STEPS [SEED]]]].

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
_SOURCE_FILES = 40
_LINES_A_FILE = 300


class Night(NamedTuple):
    """Where to run looptop, and the truth about the last night."""

    project: Path
    home: Path
    cycles: list[Cycle]
    subjects: list[str]  # of its commits

    @property
    def totals(self) -> dict[str, int]:
        calls = [call for cycle in self.cycles for call in cycle.calls]
        return {
            "input": sum(call.input for call in calls),
            "output": sum(call.output for call in calls),
            "keeps": len(self.subjects),
        }


def make_nights(
    agent: str,
    folder: Path,
    nights: int = 1,
    cycles: int = 40,
    steps: int = 60,
    seed: int = 1,
    has_commits: bool = True,
    is_stuck: bool = False,
) -> Night:
    """`agent` is a flag, as in `claude`. In a stuck night, each cycle makes one call again and again."""
    night = Night(folder.resolve() / "project", folder.resolve() / "home", cycles=[], subjects=[])
    period = steps * SECONDS_A_STEP + _SECONDS_BETWEEN_CYCLES
    last_start = int(time.time()) - 3600 - cycles * period
    _start_project(night.project, at=last_start - nights * _SECONDS_BETWEEN_NIGHTS)
    for ago in reversed(range(nights)):
        rng = random.Random(f"{seed}/{ago}")
        night = night._replace(cycles=[], subjects=[])
        for index in range(cycles):
            started = last_start - ago * _SECONDS_BETWEEN_NIGHTS + index * period
            cycle = make_cycle(rng, night.project, started, steps, is_stuck)
            WRITERS[agent](night.home, cycle)
            night.cycles.append(cycle)
            is_keep = rng.random() < _SHARE_OF_KEEPS or index == cycles - 1
            if is_keep and has_commits:
                night.subjects.append(f"Synthetic change {nights - ago}.{index + 1}")
                _change_files(night.project, rng)
                _commit(night.project, night.subjects[-1], at=int(cycle.ended) + 2)
    return night


def add_cycle(agent: str, night: Night) -> Cycle:
    """One more session, which has just ended."""
    cycle = make_cycle(random.Random(), night.project, time.time() - SECONDS_A_STEP, steps=1)
    WRITERS[agent](night.home, cycle)
    return cycle


def make_cycle(rng: random.Random, project: Path, started: float, steps: int, is_stuck: bool = False) -> Cycle:
    calls: list[Call] = []
    cached, context = 0, 18_000
    for index in range(steps):
        key = f"{rng.getrandbits(96):024x}"
        rise = rng.randrange(200, 4000)
        call = Call(
            key=key,
            time=started + (index + 1) * SECONDS_A_STEP - 2,
            input=context,
            cached=cached,
            output=rng.randrange(80, 700),
            reply="made-up reply " * rng.randrange(5, 40),
            tool=rng.choice(["read", "bash", "grep", "edit"]),
            command=f"made-up command {key}",
            result="made-up result\n" * (rise // 7),
        )
        if is_stuck:
            result = "made-up test 12 failed\n" * 200 + f"1 failed in {rng.uniform(1, 9):.2f}s"
            call = call._replace(tool="bash", command="made-up tests", result=result)
        calls.append(call)
        cached = context
        context = context + rise if context < 160_000 else 30_000
        cached = min(cached, context - 200)
    calls[-1] = calls[-1]._replace(tool=None)
    return Cycle(str(uuid.UUID(int=rng.getrandbits(128), version=4)), project, started, calls)


def _start_project(project: Path, at: int) -> None:
    (project / "src").mkdir(parents=True)
    for index in range(_SOURCE_FILES):
        lines = (f"value_{index}_{line} = {line}\n" for line in range(_LINES_A_FILE))
        (project / f"src/module_{index}.py").write_text("".join(lines), encoding="utf-8")
    _git(project, at, "init", "--quiet", "--initial-branch=main")
    _commit(project, "Start", at)


def _change_files(project: Path, rng: random.Random) -> None:
    """Some lines in a few source files, and a line of notes."""
    for index in rng.sample(range(_SOURCE_FILES), rng.randint(1, 5)):
        source = project / f"src/module_{index}.py"
        lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
        start = rng.randrange(len(lines))
        new_lines = [f"added_{rng.getrandbits(32):x} = 0\n" for _ in range(rng.randint(1, 30))]
        lines[start : start + rng.randrange(20)] = new_lines
        source.write_text("".join(lines), encoding="utf-8")
    with (project / "progress.txt").open("a", encoding="utf-8") as notes:
        notes.write("made-up note\n")


def _commit(project: Path, subject: str, at: int) -> None:
    _git(project, at, "add", "--all")
    _git(project, at, "-c", "maintenance.auto=false", "commit", "--quiet", "--message", subject)


def _git(project: Path, at: int, *arguments: str) -> None:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for who in ("GIT_AUTHOR", "GIT_COMMITTER"):
        environment |= {f"{who}_NAME": "Loop", f"{who}_EMAIL": "loop@example.com", f"{who}_DATE": f"{at} +0000"}
    subprocess.run(["git", *arguments], cwd=project, env=environment, check=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in WRITERS:
        sys.exit(f"{__doc__}\nAGENT is one of: {', '.join(WRITERS)}")
    made = make_nights(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
    print(f"cd {made.project} && HOME={made.home} looptop")
    print(f"{len(made.cycles)} cycles, {made.totals}")
