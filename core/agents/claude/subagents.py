"""Finds the files of a Claude Code transcript's subagents."""

import os
from pathlib import Path

import orjson

from ...model.values import Record, record

_LONGEST_FIRST_LINE = 4 << 20


def first_record(path: Path) -> Record | None:
    """None until the first line is whole."""
    try:
        with open(path, "rb") as file:
            line = file.readline(_LONGEST_FIRST_LINE)
    except OSError:
        return None
    try:
        return record(orjson.loads(line))
    except orjson.JSONDecodeError:
        return {} if line.endswith(b"\n") or len(line) == _LONGEST_FIRST_LINE else None


def is_subagent_file(name: str) -> bool:
    return name.startswith("agent-") and name.endswith(".jsonl")


class Subagents:
    def __init__(self) -> None:
        self._session_of: dict[Path, object] = {}

    def of(self, transcripts: list[Path]) -> list[Path]:
        found = [
            Path(folder, name)
            for transcript in transcripts
            for folder, _, names in os.walk(transcript.parent / transcript.stem / "subagents")
            for name in sorted(filter(is_subagent_file, names))
        ]
        # Version 2.0 put them beside the transcript, where only their content says whose they are.
        sessions = [transcript.stem for transcript in transcripts]
        for folder in {transcript.parent for transcript in transcripts}:
            for path in sorted(folder.glob("agent-*.jsonl")):
                if path not in self._session_of and (first := first_record(path)) is not None:
                    self._session_of[path] = first.get("sessionId")
                if self._session_of.get(path) in sessions:
                    found.append(path)
        return found
