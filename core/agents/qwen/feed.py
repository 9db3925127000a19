"""Reads Qwen Code's chats, and adds what only its record of whole runs has.

At exit, each process appends its totals to one file for all projects. Only they hold the calls that it makes after
its last answer, such as the one that updates its memory.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import orjson

from ...formats.drafts import SessionDraft, StepDraft
from ...formats.recorder import Recorder
from ...formats.usage_reading import read_usage
from ...model.usage import ClientTotal, Share, Usage
from ...model.values import Record, moment, name, record
from ...tail.files import OpenFile
from ...tail.listing import Obstacle, obstacle_at
from ..logs import Logs
from .chats import QwenChats

_COUNTS = ("inputTokens", "outputTokens", "cachedTokens", "thoughtsTokens", "totalTokens")


@dataclass
class _Run:
    started: float
    ended: float
    usages: dict[str | None, Usage]  # by model
    last_step: StepDraft | None = None  # it carries what the run used beyond its steps

    def settle(self, session: SessionDraft) -> None:
        steps = self._steps_in(session)
        if not steps:
            return
        if self.last_step:
            self.last_step.later_totals = ()
            self.last_step.changed()
        self.last_step = max(reversed(steps), key=lambda draft: draft.step.time or 0)
        if beyond := self._beyond(steps):
            self.last_step.later_totals = (ClientTotal((beyond,)),)
            self.last_step.changed()

    def _steps_in(self, session: SessionDraft) -> list[StepDraft]:
        steps: list[StepDraft] = []
        for turn in session.turns:
            if self.started <= (turn.last_line or 0) and (turn.started or 0) <= self.ended:
                steps += [draft for draft in turn.steps if self.started <= (draft.step.time or 0) <= self.ended]
        return steps

    def _beyond(self, steps: list[StepDraft]) -> Share | None:
        """It goes to the model that lacks the most, since a step may not name its model as the total does."""
        counted = reduce(Usage.plus, [draft.step.usage for draft in steps])
        beyond = reduce(Usage.plus, self.usages.values()).minus(counted)
        if not beyond.input:
            return None
        lacking = {model: usage.input or 0 for model, usage in self.usages.items()}
        for draft in steps:
            if draft.step.model in lacking:
                lacking[draft.step.model] -= draft.step.usage.input or 0
        return Share(max(lacking, key=lacking.__getitem__), beyond)


class QwenFeed(Logs):
    def __init__(self, recorder: Recorder, companions: Callable[[Path], list[Path]], runs_file: Path) -> None:
        super().__init__(recorder, QwenChats.kind.name, companions)
        self._runs_file = runs_file
        self._runs_read = 0  # bytes
        self._runs_obstacle: Obstacle | None = None
        self._runs = defaultdict[str, dict[float, _Run]](dict)  # by session, and then by start
        self._settled: dict[str, int] = {}  # the version that each session had then

    @property
    def obstacles(self) -> list[Obstacle]:
        return super().obstacles + ([self._runs_obstacle] if self._runs_obstacle else [])

    def pump(self) -> bool:
        if super().pump():
            return True
        if self._read_runs():
            return True  # so that the chats are looked at again before a run is settled
        self._settle()
        return False

    def _read_runs(self) -> bool:
        """True if there were new lines."""
        self._runs_obstacle = None
        try:
            with OpenFile(self._runs_file) as file:
                if file.size < self._runs_read:
                    self._runs_read = 0
                data = file.read(self._runs_read, file.size - self._runs_read)
        except FileNotFoundError:
            return False
        except OSError as error:
            self._runs_obstacle = obstacle_at(self._runs_file, error)
            return False
        *lines, unfinished = data.split(b"\n")
        self._runs_read += len(data) - len(unfinished)
        for line in lines:
            with suppress(orjson.JSONDecodeError):
                self._take_run(record(orjson.loads(line)))
        return bool(lines)

    def _take_run(self, line: Record) -> None:
        session = name(line.get("sessionId"))
        started = moment(line.get("startTime"))
        ended = moment(line.get("timestamp"))
        models = record(line.get("models"))
        # Without `runScoped`, it may hold the session's earlier runs too.
        if not (session and started and ended and models and line.get("runScoped") is True):
            return
        usages = {name(model): _usage_in(record(counts)) for model, counts in models.items()}
        run = self._runs[session].setdefault(started, _Run(started, ended, usages))
        run.ended, run.usages = ended, usages
        self._settled.pop(session, None)

    def _settle(self) -> None:
        sessions = self._recorder.sessions
        for key in self._runs.keys() & sessions.keys():
            session = sessions[key]
            if self._settled.get(key) == session.version:
                continue
            *earlier, latest = self._runs[key].values()
            for run in earlier:
                if run.last_step is None:
                    run.settle(session)
            latest.settle(session)  # again, since a file of its subagents may have been found late
            self._settled[key] = session.version


def _usage_in(counts: Record) -> Usage:
    return read_usage({key: counts.get(key) for key in _COUNTS})
