"""What is remembered of one session while its files are read, and how its turns begin and end."""

from dataclasses import dataclass

from ...formats.drafts import Origin, StepDraft, TurnDraft
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...model.sessions import Ending
from ...model.values import Record, name
from .totals import Account

_MODES_THAT_NEVER_ASK = ("bypassPermissions", "dontAsk")
_NO_BRANCH = "HEAD"


def is_from_stream(line: Record) -> bool:
    return "session_id" in line and "sessionId" not in line


def says_headless(line: Record) -> bool | None:
    # An editor's entry point survives into a `claude -p` that is started from its terminal.
    if line.get("turnOrigin") == "sdk" or is_from_stream(line):
        return True
    entry_point = line.get("entrypoint")
    if type(entry_point) is not str:
        return None
    return entry_point.startswith("sdk") or entry_point.endswith("github-action")


@dataclass(slots=True, eq=False)
class Reply:
    """A model call. The log has a line for each block of its reply."""

    id: object
    draft: StepDraft
    request: object
    log: object  # the reader that first met it
    is_final: bool = False  # a line has given its stop reason
    is_answered: bool = False  # a tool's result or a prompt has come since
    tool_ids: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # work beside it whose calls have not been read: subagents by id, or the client's own

    def lacks(self, work: str) -> None:
        self.unseen += (work,)
        self.draft.revise_usage(input_is_floor=True)

    def no_longer_lacks(self, work: str) -> None:
        self.unseen = tuple(each for each in self.unseen if each != work)
        self.draft.revise_usage(input_is_floor=bool(self.unseen))


@dataclass(slots=True, eq=False)
class Voice:
    """The main agent of a session, or one of its subagents."""

    speaker: Speaker
    reply: Reply | None = None  # its latest
    written_usage: object = None  # as the last line of that reply has it
    is_retrying: bool = False

    @property
    def is_main(self) -> bool:
        return self.speaker.subagent is None

    def note_place(self, line: Record) -> None:
        """Every line says where it was written, so this follows an agent into a work tree and out again."""
        folder, branch = line.get("cwd"), name(line.get("gitBranch"))
        self.speaker.works_in(folder if type(folder) is str else None, None if branch == _NO_BRANCH else branch)

    def retried(self, time: float | None, reason: str | None) -> None:
        turn = self.speaker.turn(time)
        if self.is_main or turn.ending is None:
            self.is_retrying = True
            turn.retried(reason)


class ClaudeSession:
    def __init__(self, recorder: Recorder, session: str) -> None:
        self.id = session
        self.speaker = recorder.speaker(session)
        self.main = Voice(self.speaker)
        self.account = Account(recorder, self.speaker)
        self.has_begun = False  # the main agent has had a prompt, or has made a call
        self.has_spoken_last = False  # the main agent's latest call asked for no tool
        self.has_looped = False  # the client has begun a turn by itself
        self.awaits_a_reply = False  # the main agent has called the model, and no line tells of that call yet
        self.has_stop_reasons = False
        self.without_stop_reason: list[Reply] = []  # from before it was known to have them
        self.open_calls: dict[str, tuple[Reply, str]] = {}  # by id: the reply that made it, and its tool
        self.background_tasks: set[str] = set()  # subagents and workflows; a shell command may never report back
        self.workflows: set[str] = set()
        self.budget: float | None = None
        self._recorder = recorder
        self._subagents: dict[str, Voice] = {}
        self._heard_of: set[str] = set()
        self._unheard_of: dict[str, Reply] = {}

    # Who works in it

    def voice(self, subagent: str | None) -> Voice:
        if subagent is None:
            return self.main
        if subagent not in self._subagents:
            self._subagents[subagent] = Voice(self._recorder.speaker(self.id, subagent))
            self.heard_of(subagent)
        return self._subagents[subagent]

    def expect_lines_of(self, work: str, started_by: Reply) -> None:
        """A subagent or a workflow has run. The totals are a floor until one of its own lines has been read."""
        if work not in self._heard_of and work not in self._unheard_of:
            self._unheard_of[work] = started_by
            started_by.lacks(work)

    def heard_of(self, work: str) -> None:
        self._heard_of.add(work)
        if started_by := self._unheard_of.pop(work, None):
            started_by.no_longer_lacks(work)

    @property
    def is_headless(self) -> bool | None:
        return self.speaker.session.headless

    def describe(self, line: Record, is_prompt: bool = False) -> None:
        """Notes what a line says of the session. It can be resumed the other way, and only a prompt tells that."""
        speaker = self.speaker
        if speaker.session.folder is None and type(folder := line.get("cwd")) is str:
            speaker.describe(folder=folder)
        headless = says_headless(line)
        if headless is not None and (is_prompt or self.is_headless is None):
            speaker.describe(headless=headless)
        if is_from_stream(line):
            speaker.describe(shows_requests=True)
        if mode := line.get("permissionMode"):
            speaker.describe(may_ask=mode not in _MODES_THAT_NEVER_ASK)

    # Its turns

    def prompted(self, line: Record, time: float | None, prompt: str | None, origin: Origin) -> None:
        self.describe(line, is_prompt=origin is Origin.PROMPT)
        # An open turn that a headless prompt follows was killed, unless its last call was an answer.
        was_not_killed = self.has_spoken_last or origin is not Origin.PROMPT or self.is_headless is False
        if self.has_begun and self.speaker.is_open and was_not_killed:
            self.speaker.finished(None)
        self.main.note_place(line)
        self.speaker.prompted(time, prompt, origin)
        if self.main.reply:
            self.main.reply.is_answered = True
        self.has_begun = True
        self.has_looped |= origin is Origin.CLIENT
        self.has_spoken_last = False
        self.background_tasks.clear()

    def woken(self, time: float | None) -> None:
        """A background task or a teammate has set the agent off again, in the same cycle."""
        self.has_spoken_last = False
        self.speaker.turn(time).model_answered()

    def task_ended(self, notice: str) -> None:
        self.background_tasks = {task for task in self.background_tasks if task not in notice}

    def agent_stopped(self, time: float | None) -> None:
        if self.speaker.is_open and not self.background_tasks:
            self.speaker.finished(time)

    def turn_is_over(self, time: float | None, has_workflow: bool) -> None:
        """For the main agent. The client then says whether a workflow still runs, be it an earlier prompt's."""
        if not has_workflow:
            self.background_tasks -= self.workflows
            self.agent_stopped(time)
        elif self.speaker.turn(time).ending is Ending.FINISHED:
            self.speaker.turn(time).model_answered()

    def interrupted(self, time: float | None) -> None:
        if self.speaker.is_open:
            self.speaker.turn(time).end(Ending.CUT_OFF if self.is_headless else Ending.FINISHED)

    def process_ended(self) -> None:
        if self.speaker.is_open and self.has_spoken_last:
            self.speaker.finished(None)
        self.interrupted(None)
        self.awaits_a_reply = False
        self.budget = None

    def keep_asking(self, turn: TurnDraft, tool: str | None) -> None:
        """A question stands until its own call is answered, whatever other calls begin and end meanwhile."""
        if tool and any(reply.draft.turn is turn and called == tool for reply, called in self.open_calls.values()):
            turn.asks_for = tool


class ClaudeMemory:
    """What the readers of all a loop's files share. A fork's file repeats its parent's lines, as does a moved file."""

    def __init__(self) -> None:
        self.sessions: dict[str, ClaudeSession] = {}
        self.replies: dict[tuple[str, int | None], Reply] = {}  # by id and input: a relay may give them all one id
        self.prompts: set[tuple[str, float | None]] = set()  # by uuid and time
        self.failures: set[tuple[str, float | str]] = set()
