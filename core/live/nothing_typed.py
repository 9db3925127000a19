"""What looptop reads when it is given no path and no agent: the first of these that the folder has.

1. The course's trace.
2. A log of experiments, joined to the agent that worked at the times of its rows.
3. The agents that have worked here, or else in the repository's other work trees.
"""

import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..agents.registry import AGENTS
from ..formats.recorder import Recorder
from ..git.work_tree import work_tree_of
from ..model.settings import Settings
from ..model.values import DAY, text
from ..tail.files import OpenFile
from ..tail.pacing import Pace
from ..text.i18n import tr
from .elsewhere import hint_about_containers, other_work_trees
from .night import AgentNight
from .opening import COURSE_SCORES, DEFAULT_TRACE, Loops, Request, open_request
from .sources.base import Source
from .sources.file import WholeFile
from .sources.names import give_names
from .sources.sniffing import sniff

_EXPERIMENT_LOGS = (COURSE_SCORES, ".auto/log.jsonl", "autoresearch.jsonl")
# Some agents keep all folders' sessions together, so older logs are opened only while nothing newer is found.
_AGES_TO_TRY = (DAY, 7 * DAY, 60 * DAY, math.inf)
_SHARE_OF_A_CORE = 0.02  # for looking, while there is nothing yet
_SHORTEST_PAUSE = 0.4  # seconds
# The same for looking for other agents, which goes on all night.
_SHARE_FOR_OTHER_AGENTS = 0.002
_PAUSE_FOR_OTHER_AGENTS = 3


class Found(NamedTuple):
    loops: Loops
    what: str  # for the user


class FolderGuess:
    def __init__(self, request: Request, settings: Settings, follows: bool) -> None:
        self._request = request
        self._settings = settings
        self._follows = follows
        self._agents = [agent(request.environ) for agent in AGENTS.values()]
        self._nights_in: dict[Path, list[AgentNight]] = {}
        self._has_found = False
        self._has_the_trace = False
        self._shown: list[AgentNight] = []  # if agents' work is what was found
        self._pace = Pace(_SHARE_OF_A_CORE, _SHORTEST_PAUSE)
        self._pace_for_other_agents = Pace(_SHARE_FOR_OTHER_AGENTS, _PAUSE_FOR_OTHER_AGENTS)

    def find(self) -> Found | None:
        found = self._course_trace() or self._experiments() or self.agents_work()
        self._has_found = found is not None
        return found

    def find_better(self) -> Found | None:
        """For a watch: the course's trace, or another agent that has begun to work; anything, if there was nothing."""
        if self._has_the_trace or not self._pace.is_due:
            return None
        with self._pace:
            found = self._course_trace() if self._has_found else self.find()
        if found is None and self._shown and self._pace_for_other_agents.is_due:
            with self._pace_for_other_agents:
                found = self.agents_work()
        if found is None:
            return None
        if self._has_the_trace:
            # It has appeared during the watch, so all that it holds is news.
            for source in found.loops.sources:
                for part in (source, *source.parts):
                    part.has_backlog = False
        return found

    def waiting(self) -> Loops:
        """What a watch shows until there is something."""
        source = Source(tr("a loop in this folder"))
        source.error = self.why_none()
        return Loops([source], [], is_overview=False)

    def why_none(self) -> str:
        why = tr("no {trace} here, and no agent's log for this folder", trace=DEFAULT_TRACE)
        hint = self._hint_about_the_top_folder() or hint_about_containers(self._agents, self._settings.seen_as)
        return f"{why}; {hint or tr('name a trace, or see every folder with --agents')}"

    def _hint_about_the_top_folder(self) -> str | None:
        """This may be a subfolder of the repository that the loop runs in."""
        tree = work_tree_of(self._request.here)
        if tree is None or self._settings.seen_as or not _lately_worked(self._nights(tree.root)):
            return None
        return tr("an agent has worked in {folder}, so try looptop there", folder=text(str(tree.root)))

    def _course_trace(self) -> Found | None:
        trace = self._request.folder / DEFAULT_TRACE
        if not os.path.lexists(trace):
            return None
        self._has_the_trace = True
        return Found(self._open(self._request._replace(given=(trace,))), DEFAULT_TRACE)

    def _experiments(self) -> Found | None:
        logs = (self._request.folder / name for name in _EXPERIMENT_LOGS)
        log = next(filter(_has_cycles, logs), None)
        if log is None:
            return None
        times = self._times_of_rows(log)
        sessions = {night.agent: len(night.sessions_with_rows(times)) for night in self._nights(self._request.here)}
        flag = max(sessions, key=lambda each: sessions[each])
        if not flag or not sessions[flag]:
            return Found(self._open(self._request._replace(given=(log,), scores=None)), str(log))
        what = tr("{trace}, with {agent}'s tokens (--{flag})", trace=str(log), agent=AGENTS[flag].title, flag=flag)
        return Found(self._open(self._request._replace(given=(log,), agent=flag, scores=None)), what)

    def _times_of_rows(self, log: Path) -> list[float]:
        """Their own, or those of their commits."""
        source = WholeFile(log)
        while source.wait_for_more():
            pass
        source.finish()
        source.close()
        material = source.material()._replace(
            agent_steps=Recorder(), work_folder=self._request.here, trace_folder=log.parent
        )
        cycles = source.builder.joined_rows(material, self._settings._replace(list_prices=False)).cycles
        return [cycle.time for cycle in cycles if cycle.time]

    def agents_work(self) -> Found | None:
        """None if there is no more than is shown already."""
        here = self._request.here
        nights = _lately_worked(self._nights(here))
        if not nights:
            trees = other_work_trees(here, self._settings)
            nights = _lately_worked([night for tree in trees for night in self._nights(tree)])
        if self._shown:
            # A store that is busy for a moment is no reason to leave the loop that is on screen.
            nights = [night for night in nights if night.last_worked() is not None]
        if set(nights) <= set(self._shown):
            return None
        nights = self._shown = list(dict.fromkeys([*self._shown, *nights]))
        is_here = any(night.place == here for night in nights)
        give_names(nights)
        for night in nights:
            night.neighbours = [*nights]
            if not self._follows:
                # Whose a commit is depends on all of them.
                night.read_to_the_end()
        flags = dict.fromkeys(night.agent or "" for night in nights)
        agents = ", ".join(f"{AGENTS[flag].title} (--{flag})" for flag in flags)
        if is_here:
            what = tr("this folder's logs of {agents}", agents=agents)
        else:
            what = tr("the other work trees' logs of {agents}", agents=agents)
        return Found(Loops([*nights], [], is_overview=len(nights) > 1 or not is_here), what)

    def _nights(self, folder: Path) -> list[AgentNight]:
        """One for each agent. They are kept, since a watch may ask again every second."""
        if folder not in self._nights_in:
            self._nights_in[folder] = [AgentNight.in_folder(agent, folder, self._settings) for agent in self._agents]
        return self._nights_in[folder]

    def _open(self, request: Request) -> Loops:
        return open_request(request, self._settings, self._follows)


def _has_cycles(path: Path) -> bool:
    """Many a project has a results.tsv that is no loop's."""
    with suppress(OSError), OpenFile(path) as file:
        found = sniff(file, None).trace
        return found is not None and found.kind.unit == "cycle" and found.kind.verdicts
    return False


def _lately_worked(nights: Sequence[AgentNight]) -> list[AgentNight]:
    """Those that worked in the day before the newest line, and those whose logs cannot be read."""
    since = -math.inf
    for age in _AGES_TO_TRY:
        ends = [night.last_worked(since=time.time() - age) for night in nights]
        if any(ends):
            since = max(filter(None, ends)) - DAY
            break
    return [night for night in nights if night.last_worked(since) or night.may_hide_work(since)]
