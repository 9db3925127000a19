"""Recovers a cycle that a shell wrote with `printf` and no escaping, so that its text broke the JSON."""

import re

from ..model.values import Record
from .vocabulary import meaning_of

_FIRST_KEY = re.compile(r'\{\s*"([\w -]{1,40})"\s*:\s*')
_NEXT_KEY = re.compile(r',\s{0,20}"([\w -]{1,40})"\s{0,20}:\s*')
_ESSENTIAL = {"n", "label", "seconds", "input", "output", "status", "reason"}


def repair(line: str) -> Record | None:
    """The record, with its text just as written; None if the line is not a whole cycle."""
    first = _FIRST_KEY.match(line)
    body = line.rstrip().removesuffix(",")
    if not first or not body.endswith("}") or _field_of(first[1]) is None:
        return None
    body = body[:-1]
    # Keys inside quoted JSON are text. But a brace that never closes must not hide the keys that follow it.
    repaired = _cut_at_keys(body, first, heed_braces=True)
    if "{" in body[1:]:
        blunt = _cut_at_keys(body, first, heed_braces=False)
        if repaired is None or (blunt and len(_fields(blunt) & _ESSENTIAL) > len(_fields(repaired) & _ESSENTIAL) + 1):
            repaired = blunt
    return repaired if repaired and not _fields(repaired).isdisjoint(("status", "input")) else None


def _field_of(key: str) -> str | None:
    """Only sure names count: the text may quote JSON with keys such as `error` and `input`."""
    meaning = meaning_of(key)
    return meaning.field if meaning and not meaning.is_loose and key != "error" else None


def _fields(record: Record) -> set[str | None]:
    return {_field_of(key) for key in record}


def _cut_at_keys(body: str, first: re.Match[str], heed_braces: bool) -> Record | None:
    record: Record = {}
    key, start = first[1], first.end()
    field = _field_of(key)
    taken = {field}
    depth, counted_to = 0, start
    for found in _NEXT_KEY.finditer(body, start):
        end = found.start()
        depth += body.count("{", counted_to, end) - body.count("}", counted_to, end)
        counted_to = end
        next_field = _field_of(found[1])
        if (
            (body.startswith('"', start) and not body[max(start + 1, end - 20) : end].rstrip().endswith('"'))
            or (depth > 0 and (heed_braces or next_field not in _ESSENTIAL))
            or (next_field in taken if next_field else field == "reason" or found[1] in record)
        ):
            continue
        record[key] = _value(body[start:end])
        key, start, field, depth = found[1], found.end(), next_field, 0
        taken.add(field)
    last = body[start:].rstrip()
    if not last[1:].endswith('"') if last.startswith('"') else last.count("{") > last.count("}"):
        return None  # the brace closed something inside, so the line was cut short
    record[key] = _value(last)
    return record


def _value(written: str) -> str | None:
    written = written.rstrip()
    if written.startswith('"'):
        return written[1:-1]
    return None if written == "null" else written
