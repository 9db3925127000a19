"""Tells from its start whether a file is a trace, and of what."""

import os
from pathlib import Path
from typing import NamedTuple, cast

import orjson

from ...agents.registry import FORMATS
from ...formats.reader import Reader
from ...formats.recognition import rows_in
from ...formats.recorder import Recorder
from ...model.loop import Kind
from ...model.values import record
from ...tail.files import BLOCK, OpenFile

_FIRST_LOOK = 16 << 10  # bytes
_LARGEST_DOCUMENT = 4 << 20
_ENOUGH_ELEMENTS = 50  # of an array
# A session can open with a few huge lines, such as pasted pictures.
_FEW_LINES = 100
_FURTHEST = 64 << 20


class FoundTrace(NamedTuple):
    path: Path
    kind: Kind
    agent: str | None  # the flag of the agent whose format it is in
    rows: int  # in what was read to recognise it, as are `turns`
    turns: int
    first_row: tuple[object, ...]  # its number, label and status
    is_old: bool = False  # it was there when the search began


class Sniffed(NamedTuple):
    trace: FoundTrace | None
    is_final: bool  # more bytes at its end cannot change the answer


def sniff(file: OpenFile, format_name: str | None) -> Sniffed:
    if not format_name and _is_other_json(file):
        return Sniffed(None, is_final=False)
    path = Path(file.path)
    reader = Reader(Recorder(), FORMATS, format_name)
    offset = 0
    while data := file.read(offset, BLOCK if offset else _FIRST_LOOK):
        reader.feed(data)
        offset += len(data)
        if _has_read_enough(reader, path, offset):
            break
    reader.settle()
    recorder = reader.recorder
    if recorder.kind is None or not _is_trace(reader):
        return Sniffed(None, is_final=offset < file.size)
    rows = rows_in(recorder)
    found = FoundTrace(
        path,
        recorder.kind,
        agent=_agent_of(recorder),
        rows=len(rows),
        turns=sum(len(session.turns) for session in recorder.sessions.values()),
        first_row=(rows[0].n, rows[0].label, rows[0].status) if rows else (),
    )
    return Sniffed(found, is_final=True)


def _is_other_json(file: OpenFile) -> bool:
    """Whether it is one JSON value that no format knows. Most .json files are, and line by line they are slow."""
    if not os.fspath(file.path).endswith(".json") or file.size > _LARGEST_DOCUMENT:
        return False
    try:
        document = orjson.loads(file.read(0, file.size))
    except orjson.JSONDecodeError:
        return False
    if not isinstance(document, list):
        return FORMATS.claimant(record(document)) is None
    elements = cast(list[object], document)[:_ENOUGH_ELEMENTS]
    return not any(FORMATS.claimant(record(each), in_array=True) for each in elements)


def _has_read_enough(reader: Reader, path: Path, offset: int) -> bool:
    if reader.is_hopeless or offset >= _FURTHEST:
        return True
    if _is_trace(reader):
        return offset > BLOCK or len(rows_in(reader.recorder)) > 1
    if offset <= BLOCK or _agent_of(reader.recorder):
        return False  # an agent's session is read on to its first prompt
    return path.suffix != ".jsonl" or reader.lines >= _FEW_LINES


def _is_trace(reader: Reader) -> bool:
    if reader.recorder.is_empty:
        return False
    if _agent_of(reader.recorder):
        return True
    return bool(rows_in(reader.recorder)) and not reader.is_tentative


def _agent_of(recorder: Recorder) -> str | None:
    return FORMATS.agent_of(recorder.kind.name) if recorder.kind else None
