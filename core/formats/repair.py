"""Recovers a cycle that a shell wrote with `printf` and no escaping, so that its text broke the JSON."""

import re

from ..model.values import Record
from .vocabulary import meaning_of

_FIRST_KEY = re.compile(r'\{\s*"([\w -]{1,40})"\s*:\s*')
_NEXT_KEY = re.compile(r',\s{0,20}"([\w -]{1,40})"\s{0,20}:\s*')
_ESSENTIAL = {"n", "label", "seconds", "input", "output", "status", "reason"}


def repair(line: str) -> Record | None:
    """The record, with its text just as written. None if the line is not a whole cycle."""
    first_key = _FIRST_KEY.match(line)
    body = line.rstrip().removesuffix(",")
    if not first_key or not body.endswith("}") or _field_of(first_key[1]) is None:
        return None
    body = body.removesuffix("}")
    # Keys inside quoted JSON are text. But a brace that never closes must not hide the keys that follow it.
    repaired = _cut_at_keys(body, first_key, heed_braces=True)
    if "{" in body[1:]:
        blunt = _cut_at_keys(body, first_key, heed_braces=False)
        if not repaired or len(_essentials(blunt)) > len(_essentials(repaired)) + 1:
            repaired = blunt
    is_a_cycle = not _essentials(repaired).isdisjoint(("status", "input"))
    return repaired if is_a_cycle else None


def _field_of(key: str) -> str | None:
    """Only sure names count, since the text may quote JSON with keys such as `error` and `input`."""
    meaning = meaning_of(key)
    if meaning is None or meaning.is_loose or key == "error":
        return None
    return meaning.field


def _essentials(record: Record) -> set[str]:
    return _ESSENTIAL.intersection(map(_field_of, record))


def _cut_at_keys(body: str, first_key: re.Match[str], heed_braces: bool) -> Record:
    """Empty if the line was cut short."""
    record: Record = {}
    key, value_start = first_key[1], first_key.end()
    fields_seen = {_field_of(key)}
    open_braces, counted_to = 0, value_start
    for candidate in _NEXT_KEY.finditer(body, value_start):
        value_end, next_key = candidate.start(), candidate[1]
        next_field = _field_of(next_key)
        open_braces += body.count("{", counted_to, value_end) - body.count("}", counted_to, value_end)
        counted_to = value_end
        if _is_in_a_string(body, value_start, value_end):
            continue
        if open_braces > 0 and (heed_braces or next_field not in _ESSENTIAL):
            continue
        if next_field is None and (_field_of(key) == "reason" or next_key in record):
            continue  # a reason may quote anything
        if next_field is not None and next_field in fields_seen:
            continue
        record[key] = _value(body[value_start:value_end])
        key, value_start, open_braces = next_key, candidate.end(), 0
        fields_seen.add(next_field)
    last_value = body[value_start:].rstrip()
    if _is_cut_short(last_value):
        return {}
    return record | {key: _value(last_value)}


def _is_in_a_string(body: str, start: int, end: int) -> bool:
    """Whether the value opens with a quote and has none at its end."""
    ending = body[max(start + 1, end - 20) : end]
    return body.startswith('"', start) and not ending.rstrip().endswith('"')


def _is_cut_short(last_value: str) -> bool:
    """Whether the line's last brace closed something inside this value, and not the record."""
    if last_value.startswith('"'):
        return not last_value[1:].endswith('"')
    return last_value.count("{") > last_value.count("}")


def _value(written: str) -> str | None:
    written = written.rstrip()
    if written.startswith('"'):
        return written[1:-1]
    return None if written == "null" else written
