"""Tells from its start whether a file is a trace, and of what."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import orjson

from ..agents.registry import AGENTS
from ..model.trace import Kind, Trace
from ..model.values import record
from ..reading.reader import Reader
from ..reading.registry import record_formats
from .base import BLOCK
from .disk import OpenFile

_FIRST_LOOK = 16 << 10
_LARGEST_DOCUMENT, _ENOUGH_ELEMENTS = 4 << 20, 50
# A session can open with a few huge lines, such as pasted pictures.
_FEW_LINES, _FURTHEST = 100, 64 << 20


class FoundTrace(NamedTuple):
    path: Path
    kind: Kind
    agent: str | None  # the flag of the agent whose format it is in
    rows: int  # in what was read to recognise it, as are `turns`
    turns: int
    first_row: tuple[object, ...]  # its number, label and status
    is_old: bool = False  # it was there when the search began


class Verdict(NamedTuple):
    trace: FoundTrace | None
    is_final: bool  # more bytes at its end cannot change it


def sniff(file: OpenFile, format_name: str | None) -> Verdict:
    if not format_name and _is_other_json(file):
        return Verdict(None, is_final=False)
    path, trace = Path(file.path), Trace()
    reader, offset = Reader(trace, format_name), 0
    while data := file.read(offset, BLOCK if offset else _FIRST_LOOK):
        reader.feed(data)
        offset += len(data)
        if trace.rows > 1 and _is_trace(reader):
            break
        if reader.is_hopeless or (offset > BLOCK and (_is_trace(reader) or not _may_yet_be_one(path, reader, offset))):
            break
    reader.settle()
    if not trace.kind or not _is_trace(reader):
        return Verdict(None, is_final=offset < file.size)
    first_row = (trace.n[0], trace.label[0], trace.status[0]) if trace.rows else ()
    found = FoundTrace(path, trace.kind, _agent_of(trace.kind), trace.rows, len(trace.sessions.turns), first_row)
    return Verdict(found, is_final=True)


def _is_other_json(file: OpenFile) -> bool:
    """Whether it is one JSON value that no format knows. Most .json files are, and line by line they are slow."""
    if not os.fspath(file.path).endswith(".json") or file.size > _LARGEST_DOCUMENT:
        return False
    try:
        document = orjson.loads(file.read(0, file.size))
    except orjson.JSONDecodeError:
        return False
    is_array = isinstance(document, list)
    values = cast(list[object], document)[:_ENOUGH_ELEMENTS] if is_array else [document]
    return not any(each.recognises(record(value), is_array) for each in record_formats() for value in values)


def _is_trace(reader: Reader) -> bool:
    trace = reader.trace
    if trace.kind and trace.sessions.turns and _agent_of(trace.kind):
        return True
    return trace.rows > 0 and not reader.is_tentative


def _may_yet_be_one(path: Path, reader: Reader, offset: int) -> bool:
    kind = reader.trace.kind
    is_an_agents = kind is not None and not reader.trace.rows and _agent_of(kind) is not None
    return offset < _FURTHEST and (is_an_agents or (path.suffix == ".jsonl" and reader.lines < _FEW_LINES))


@cache
def _agent_of(kind: Kind) -> str | None:
    return next((flag for flag, agent in AGENTS.items() for each in agent.formats if each.kind.name == kind.name), None)
