"""Finds the files of a transcript's subagents, and what each subagent is called."""

import os
import re
from pathlib import Path

import orjson

from ...model.values import Record, name, record
from ...tail.files import read_at
from ...tail.listing import is_settled
from ..file_agent import first_records

UNNAMED_SUBAGENT = "subagent"  # the oldest versions give them no id

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PLAIN_NAME = re.compile(r"[\w-]+")
_LINES_TO_THE_SESSION = 10


def is_subagent_file(file_name: str) -> bool:
    return file_name.startswith("agent-") and file_name.endswith(".jsonl")


def _raise_if_there(error: OSError) -> None:
    """Most sessions have no folder of subagents."""
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


class SubagentFiles:
    def __init__(self) -> None:
        self._beside: dict[Path, _FilesBeside] = {}
        self._session_of_renamed: dict[Path, str] = {}

    def of(self, transcript: Path) -> list[Path]:
        if is_subagent_file(transcript.name):
            return []
        folder, session = transcript.parent, self._session_of(transcript)
        found: list[Path] = []
        for own_folder in dict.fromkeys((transcript.stem, session)):
            for inner, _, file_names in os.walk(os.path.join(folder, own_folder, "subagents"), onerror=_raise_if_there):
                found += [Path(inner, each) for each in sorted(file_names) if is_subagent_file(each)]
        if folder not in self._beside:
            self._beside[folder] = _FilesBeside(folder)
        return found + self._beside[folder].of(session)

    def _session_of(self, transcript: Path) -> str:
        """A transcript is named after its session, unless someone has renamed it."""
        if _UUID.fullmatch(transcript.stem):
            return transcript.stem
        if transcript not in self._session_of_renamed and transcript.is_file():
            for line in first_records(transcript, _LINES_TO_THE_SESSION):
                if type(session := line.get("sessionId")) is str:
                    # It becomes part of a path, so it must not be able to lead elsewhere.
                    is_own = _PLAIN_NAME.fullmatch(session) and not line.get("isSidechain")
                    self._session_of_renamed[transcript] = session if is_own else transcript.stem
                    break
        return self._session_of_renamed.get(transcript, transcript.stem)


class _FilesBeside:
    """Version 2.0 put subagents' files beside the transcripts, where only their content says whose they are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listed: float | None = None  # the folder's time of change, when it was listed
        self._file_names: set[str] = set()
        self._unclaimed: list[Path] = []  # their first lines could not be read yet
        self._by_session: dict[str, list[Path]] = {}

    def of(self, session: str) -> list[Path]:
        try:
            self._look_for_new_files()
        except OSError:
            return []
        self._unclaimed = [path for path in self._unclaimed if not self._claim(path)]
        return self._by_session.get(session, [])

    def _look_for_new_files(self) -> None:
        modified = os.stat(self._folder).st_mtime
        if modified == self._listed:
            return
        new = set(filter(is_subagent_file, os.listdir(self._folder))) - self._file_names
        self._listed = modified if is_settled(modified) else None
        self._file_names |= new
        self._unclaimed += [self._folder / each for each in sorted(new)]

    def _claim(self, path: Path) -> bool:
        try:
            first_line = next(first_records(path), None)
        except OSError:  # the session that started it is marked as a lower bound
            return False
        if first_line is not None:
            self._by_session.setdefault(str(first_line.get("sessionId")), []).append(path)
        return first_line is not None


class SubagentNames:
    """A subagent is shown by its type, such as `Explore`. Each version of the client gives that in another place."""

    def __init__(self) -> None:
        self._by_id: dict[str | None, str] = {}  # a stream knows a subagent by the id of the call that started it
        self._by_prompt: dict[int, str] = {}  # by its hash, so that no prompt is kept

    def note_start(self, call_id: str | None, given: Record) -> None:
        if kind := name(given.get("subagent_type")):
            self._by_id[call_id] = kind
            if type(prompt := given.get("prompt")) is str:
                self._by_prompt[hash(prompt)] = kind

    def note_prompt(self, subagent: str, prompt: str) -> None:
        if kind := self._by_prompt.get(hash(prompt)):
            self._by_id[subagent] = kind

    def of(self, subagent: str, line: Record, log: Path | None) -> str:
        """Failing all else, its id."""
        stated = name(line.get("attributionAgent") or line.get("subagent_type"))
        if subagent not in self._by_id:
            self._by_id[subagent] = stated or _type_beside(log) or subagent
        return stated or self._by_id[subagent]


def _type_beside(log: Path | None) -> str | None:
    if log is None:
        return None
    try:
        facts = orjson.loads(read_at(log.with_suffix(".meta.json")))
    except (OSError, orjson.JSONDecodeError):
        return None
    return name(record(facts).get("agentType"))
