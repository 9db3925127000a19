"""What each running Claude Code says of itself in `sessions/PID.json`.

Its transcript often shows a question or a request for approval only once that has been answered. This file shows it at
once. Only ids and the status are taken from it, and the key that lies beside it is never opened.
"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from ...formats.recorder import Recorder
from ...model.sessions import ClientState
from ...model.values import Record, count, moment, name, record
from ...tail.files import read_at
from ...tail.listing import Obstacle
from ...text.i18n import tr
from ..base import Feed
from .conversation import ClaudeMemory

_LOOK_EVERY = 0.4  # seconds
_OWN_MENU = "dialog open"  # the person is there, and nothing waits for them
_STATES: dict[object, ClientState] = {"busy": "working", "waiting": "waiting", "idle": "idle", "shell": "idle"}
# Where one session has several files, as after a crash and a resume, the last of these that any of them says is true.
_WEIGHT: list[ClientState] = ["gone", "idle", "working", "waiting"]
_ENDED = (b"Z", b"X")  # the states in /proc of a process that its parent has not collected yet
_START_TIME = 19  # among the fields of /proc/PID/stat that follow the name


class ProcessStatus(NamedTuple):
    state: ClientState
    waits_since: float | None = None


class StatusFiles:
    """The files of all the client's processes. Every loop that is watched shares one look at them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_session: dict[str, ProcessStatus] = {}
        self._by_file: dict[str, Record] = {}
        self._next_look = 0.0

    def by_session(self) -> dict[str, ProcessStatus]:
        if time.monotonic() >= self._next_look:
            self._by_session = self._look()
            self._next_look = time.monotonic() + _LOOK_EVERY
        return self._by_session

    def _look(self) -> dict[str, ProcessStatus]:
        try:
            file_names = [each for each in os.listdir(self._folder) if each.endswith(".json")]
        except OSError:
            return {}
        self._by_file = {file_name: self._read(file_name) for file_name in file_names}
        found: dict[str, ProcessStatus] = {}
        for written in self._by_file.values():
            session, status = name(written.get("sessionId")), _status_in(written)
            if session and status:
                found[session] = max(status, found.get(session, status), key=lambda each: _WEIGHT.index(each.state))
        return found

    def _read(self, file_name: str) -> Record:
        try:
            written = record(orjson.loads(read_at(self._folder / file_name)))
        except orjson.JSONDecodeError:  # it is being rewritten
            return self._by_file.get(file_name, {})
        except OSError:
            return {}
        wanted = ("sessionId", "status", "statusUpdatedAt", "pid", "procStart", "pidDomain", "cwd")
        status = {key: written.get(key) for key in wanted}
        if written.get("status") == "waiting" and written.get("waitingFor") == _OWN_MENU:
            status["status"] = None  # it hides whether a turn is under way, so the transcript has to tell
        return status


def _status_in(written: Record) -> ProcessStatus | None:
    state = _STATES.get(name(written.get("status")))
    if state is None:
        return None
    if _has_died(written):
        return None if state == "idle" else ProcessStatus("gone")
    if state == "waiting":
        return ProcessStatus(state, waits_since=moment(written.get("statusUpdatedAt")))
    return ProcessStatus(state)


def _has_died(status: Record) -> bool:
    """False also where that cannot be told. No signal is sent, not even the empty one."""
    pid = count(status.get("pid"))
    if not pid or not _is_on_this_machine(status):
        return False
    try:
        os.getsid(pid)
    except ProcessLookupError:
        return True
    except (OSError, OverflowError):
        return False
    try:
        fields = read_at(f"/proc/{pid}/stat").rpartition(b")")[2].split()
    except OSError:  # there is no /proc here, or it hides other people's processes
        return False
    started = count(status.get("procStart"))
    is_another_process = started is not None and started != int(fields[_START_TIME])
    return is_another_process or fields[0] in _ENDED


def _is_on_this_machine(status: Record) -> bool:
    """A number of a process means nothing in another container, or on another machine that shares the folder."""
    domain = status.get("pidDomain")
    if type(domain) is str and domain.startswith("linux:"):
        return domain == _own_linux_domain()
    if type(domain) is str and not domain.startswith(sys.platform):
        return False
    return os.path.isdir(str(status.get("cwd")))


def _own_linux_domain() -> str | None:
    try:
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        return None
    try:
        machine = read_at("/etc/machine-id").decode(errors="replace").strip()
    except OSError:
        machine = ""
    return f"linux:{machine}:{namespace}"


class FeedWithStatus:
    """Reads the transcripts, and adds to each session what its process says."""

    def __init__(self, transcripts: Feed, recorder: Recorder, status_files: StatusFiles) -> None:
        self._transcripts = transcripts
        self._recorder = recorder
        self._status_files = status_files
        self._told: dict[str, ProcessStatus] = {}

    @property
    def modified(self) -> float | None:
        return self._transcripts.modified

    @property
    def progress(self) -> float | None:
        return self._transcripts.progress

    @property
    def problem(self) -> str | None:
        return self._transcripts.problem

    @property
    def obstacles(self) -> Sequence[Obstacle]:
        return self._transcripts.obstacles

    @property
    def is_stale(self) -> bool:
        return self._transcripts.is_stale

    def add(self, keys: Iterable[str]) -> None:
        self._transcripts.add(keys)

    def pump(self) -> bool:
        has_more = self._transcripts.pump()
        self._tell_statuses()
        return has_more

    def finish(self) -> None:
        self._transcripts.finish()
        self._tell_statuses()

    def folders(self) -> set[Path]:
        return self._transcripts.folders()

    def _tell_statuses(self) -> None:
        everyones = self._status_files.by_session()
        ours = {session: everyones[session] for session in everyones.keys() & self._recorder.sessions.keys()}
        for session in ours.keys() | self._told.keys():
            status = ours.get(session)
            if status != self._told.get(session):
                state, waits_since = status or (None, None)
                speaker = self._recorder.speaker(session)
                speaker.describe(client_state=state, waits_since=waits_since, shows_requests=status is not None)
        self._told = ours
        self._note_lost_calls()

    def _note_lost_calls(self) -> None:
        """A reply is often written only once its tool has answered, so a process that dies can take one with it."""
        sessions = self._recorder.memory(ClaudeMemory).sessions
        gone = [sessions[session] for session, status in self._told.items() if status.state == "gone"]
        why = None
        if any(session.awaits_a_reply for session in gone):
            why = tr("Claude Code ended before it had logged its last call")
        self._recorder.doubt(self, why)
