"""Nine tenths of a transcript is attachments and tools' output. This reads such a line without parsing its text."""

import re

import orjson

from ...model.values import Record

LONG_LINE = 3000  # bytes; below this, parsing it all is as quick
_HEAD = 800  # a line's kind shows within so many bytes
_MOST_CUTS = 4

# Only plain members may come before the one that tells the kind, so that one is sure to be the line's own.
_PLAIN_MEMBERS = rb'\{(?:"\w+": ?(?:"[^"\\]*"|\w+), ?)*?'
_IS_OF_NO_USE = re.compile(
    _PLAIN_MEMBERS
    + rb'(?:"attachment": ?\{"type": ?"(?!max_turns_reached|budget_usd)'
    + rb'|"type": ?"(?:api-request[\w-]*|file-history-snapshot|progress|last-prompt)")'
)
_NEXT_RECORD = b'{"parentUuid":'
_BACKSLASH = ord("\\")


def stand_in(data: bytes | bytearray, start: int, stop: int) -> Record | None:
    """What `RecordFormat.stand_in` asks for."""
    if data.find(b'"tool_result"', start, start + _HEAD) >= 0:
        return _without_long_texts(data, start, stop)
    # A writer that died mid-line leaves its half in front of the next record.
    if _IS_OF_NO_USE.match(data, start, start + _HEAD) and data.find(_NEXT_RECORD, start + 1, stop) < 0:
        return {}
    return None


def _without_long_texts(data: bytes | bytearray, start: int, stop: int) -> Record | None:
    """The line with its long strings emptied. Where a text has quotes, finding its end is slower than parsing it."""
    pieces: list[bytes | bytearray] = []
    while stop - start > 2 * _HEAD and len(pieces) < _MOST_CUTS:
        within = start + _HEAD
        opening, closing = data.rfind(b'"', start, within), data.find(b'"', within, stop)
        if opening < start or closing - opening < _HEAD // 2 or _BACKSLASH in (data[opening - 1], data[closing - 1]):
            break
        pieces.append(data[start : opening + 1])
        start = closing
    if not pieces:
        return None
    pieces.append(data[start:stop])
    try:
        line = orjson.loads(b"".join(pieces))
        return line if "tool_use_id" in line["message"]["content"][0] else None
    except (orjson.JSONDecodeError, LookupError, TypeError):
        return None
