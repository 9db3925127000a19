"""An agent that does the tasks of a made-up night. It tells a Recorder only what Claude Code's transcripts would."""

import random
import uuid

from msgspec.structs import replace

from ...core.formats.recorder import Recorder
from ...core.formats.speaker import Speaker
from ...core.model.records import Commit, Holds, Lines, Step
from ...core.model.sessions import Ending
from ...core.model.usage import NOT_BILLED, Usage
from ...core.text.i18n import tr
from .night_plan import Task
from .script import Script

_MODEL = "claude-sonnet-4-5"
_SUBAGENT_MODEL = "claude-haiku-4-5"
_CACHE_LIFE = 300  # seconds
_OUTPUT_A_SECOND = 55
# In tokens
_SHARED_PROMPT = 14_200  # what every session starts with
_SUBAGENT_PROMPT = 9_000
_RESULT_SIZES = {"Read": (1_500, 7_500), "WebFetch": (52_000, 58_000)}
_USUAL_RESULT = (150, 1_900)
_EDIT_OUTPUT = (500, 1_900)
_USUAL_OUTPUT = (90, 520)


class _Conversation:
    def __init__(self, speaker: Speaker, model: str, size: int, cached: int) -> None:
        self.speaker = speaker
        self.model = model
        self.size = size  # of its next step's input
        self.cached = cached


class MadeUpAgent:
    def __init__(self, recorder: Recorder, rng: random.Random, now: float) -> None:
        self.now = now
        self.commits: dict[str, Commit] = {}  # by session, oldest first
        self._recorder = recorder
        self._rng = rng

    def work(self, task: Task, prompt: str) -> Script:
        rng = self._rng
        size = _SHARED_PROMPT + rng.randrange(2_500, 4_000)
        main = _Conversation(self._begin(prompt), _MODEL, size, cached=_SHARED_PROMPT)
        for number, tool in enumerate(self._tools(task.steps - 2)):
            if task.subagent_steps and number == 1:
                yield from self._delegate(main, task.subagent_steps)
            elif task.fetches_a_page and number == 2:
                yield from self._use(main, "WebFetch")
            elif task.has_slow_tests and number == task.steps - 6:
                yield from self._use(main, "Bash", seconds=_CACHE_LIFE + 60)
            else:
                yield from self._use(main, tool, fails=tool == "Bash" and rng.random() < 0.2)
        if task.repeats:
            yield from self._go_in_circles(main, task.repeats)
            return
        yield from self._use(main, "Bash")
        self._commit(task, main.speaker.session.id)
        yield from self._answer(main, _USUAL_OUTPUT)
        main.speaker.finished(self.now)

    def be_refused(self, prompt: str, resets: float) -> Script:
        speaker = self._begin(prompt)
        yield self.wait(2)
        reason = tr("usage limit reached")
        speaker.failed(Step(usage=NOT_BILLED, time=self.now), reason)
        speaker.turn(self.now).end(Ending.OUT_OF_QUOTA, reason, resets)

    def wait(self, seconds: float) -> float:
        self.now += seconds
        return self.now

    def _begin(self, prompt: str) -> Speaker:
        speaker = self._recorder.speaker(str(uuid.UUID(int=self._rng.getrandbits(128), version=4)))
        speaker.describe(headless=True, may_ask=False)
        speaker.works_in(None, branch="main")
        speaker.prompted(self.now, prompt)
        return speaker

    def _tools(self, count: int) -> list[str]:
        """It looks around first, and then edits and runs the tests."""
        looking = self._rng.choices(("Read", "Grep"), weights=(2, 1), k=count // 3)
        working = self._rng.choices(("Edit", "Bash", "Read"), weights=(4, 4, 1), k=count - len(looking))
        return [*looking, *working]

    # Steps

    def _answer(self, talk: _Conversation, outputs: tuple[int, int]) -> Script:
        output = self._rng.randrange(*outputs)
        yield self.wait(4 + output / _OUTPUT_A_SECOND)
        usage = Usage(talk.size, output, cache_read=talk.cached, cache_write=talk.size - talk.cached)
        talk.speaker.step(Step(usage=usage, time=self.now, model=talk.model))
        talk.cached = talk.size
        talk.size += output

    def _call(self, talk: _Conversation, tool: str, arguments: str | None = None) -> Script:
        """A step that asks for a tool. One with no `arguments` is never taken for a repeat."""
        yield from self._answer(talk, _EDIT_OUTPUT if tool == "Edit" else _USUAL_OUTPUT)
        speaker = talk.speaker
        speaker.tool_called(tool, tool, self.now, speaker.last_step, arguments, runs_a_subagent=tool == "Agent")

    def _use(self, talk: _Conversation, tool: str, fails: bool = False, seconds: float | None = None) -> Script:
        yield from self._call(talk, tool)
        if seconds is None:
            seconds = self._rng.uniform(20, 90) if tool == "Bash" else 1
        yield self.wait(seconds)
        talk.speaker.tool_answered(tool, self.now, failed=fails)
        talk.size += self._rng.randrange(*_RESULT_SIZES.get(tool, _USUAL_RESULT))
        if seconds > _CACHE_LIFE:
            talk.cached = 0

    def _delegate(self, main: _Conversation, steps: int) -> Script:
        yield from self._call(main, "Agent")
        speaker = self._recorder.speaker(main.speaker.session.id, subagent="Explore")
        aside = _Conversation(speaker, _SUBAGENT_MODEL, _SUBAGENT_PROMPT, cached=0)
        for tool in self._rng.choices(("Read", "Grep"), weights=(3, 1), k=steps - 1):
            yield from self._use(aside, tool)
        yield from self._answer(aside, _EDIT_OUTPUT)
        main.speaker.tool_answered("Agent", self.now)
        main.size += self._rng.randrange(*_USUAL_RESULT)

    def _go_in_circles(self, main: _Conversation, repeats: int) -> Script:
        """It ends in the middle of one more try."""
        for _ in range(1 + repeats):
            yield from self._call(main, "Bash", arguments="npm test")
            yield self.wait(self._rng.uniform(70, 110))
            main.speaker.tool_answered("Bash", self.now, failed=True, result="connection refused")
            main.size += 700
        yield from self._call(main, "Bash", arguments="npm test")

    # Commits

    def _commit(self, task: Task, session: str) -> None:
        rng = self._rng
        name = f"{rng.getrandbits(160):040x}"
        if task.commit:
            files = tuple(f"src/{name[:7]}-{number}.js" for number in range(rng.randint(1, task.steps // 4)))
            lines = Lines(added=rng.randint(3, 9) * task.steps, removed=rng.randrange(2, 3 * task.steps))
            self.commits[session] = Commit(name, tr(task.commit), self.now, files=files, count_lines=lambda: lines)
        elif task.writes_notes:
            subject = tr("Update the to-do list")
            self.commits[session] = Commit(name, subject, self.now, holds=Holds.NOTES, notes=("TODO.md",))
        elif task.undoes_last_commit:
            maker = next(each for each in reversed(self.commits) if self.commits[each].is_kept)
            self.commits[maker] = replace(self.commits[maker], stands=False)
