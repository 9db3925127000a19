"""What the first bytes of a file say about it."""

import re
from codecs import BOM_UTF8

from ..text.i18n import tr

_SIZE = 512
_DATABASE = b"SQLite format 3\0"
# These may hold readable pieces of JSON, which are no trace: zip, gzip, Zstandard and Parquet.
_CONTAINERS = (_DATABASE, b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PAR1\x15")
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){4}")
_CONTROL_BYTE = rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]"
_LETTER = rb'[^\0- \[{}"]'


class Head:
    def __init__(self) -> None:
        self._start = b""

    def add(self, data: bytes) -> None:
        if len(self._start) >= _SIZE:
            return
        start = self._start + data[: _SIZE - len(self._start)]
        may_be_a_container = any(each.startswith(start[: len(each)]) for each in _CONTAINERS)
        # Past a signature or a byte order mark only the shape matters, and the words may be a prompt's.
        kept = len(_DATABASE) if may_be_a_container else len(BOM_UTF8)
        self._start = start[:kept] + re.sub(_LETTER, b"x", start[kept:])

    @property
    def forbids_reading(self) -> bool:
        return self._start.startswith(_CONTAINERS) or bool(_UTF16.match(self._start))

    @property
    def is_no_text(self) -> bool:
        """Only a likely sign, since a damaged trace may start with anything."""
        return self.forbids_reading or len(re.findall(_CONTROL_BYTE, self._start)) > 1

    @property
    def opens_json(self) -> bool:
        return self.opens_an_array or self._start.removeprefix(BOM_UTF8).lstrip().startswith(b"{")

    @property
    def opens_an_array(self) -> bool:
        return bool(re.match(rb"\s*\[\s*\{", self._start.removeprefix(BOM_UTF8)))

    @property
    def is_an_unfinished_record(self) -> bool:
        is_one_short_line = len(self._start) < _SIZE and b"\n" not in self._start
        return is_one_short_line and self._start.startswith(b'{"') and not self._start.endswith(b"}")

    def complaint(self) -> str | None:
        if _UTF16.match(self._start):
            return tr("this is UTF-16 text; save it as UTF-8")
        if self._start.startswith(_DATABASE):
            return tr("this is a database, not a trace; for opencode's, use --opencode")
        if self.is_no_text:
            return tr("this is a binary or compressed file, not a trace")
        return None
