"""What the first bytes of a file say about it."""

import re

from ..text.i18n import tr

_SIZE = 512
# Only their shape is kept, which holds no prompt.
_WITHOUT_WORDS = bytes(byte if byte <= 32 or byte in b'[{}"\xef\xbb\xbf\xfe\xff' else ord("x") for byte in range(256))
_DATABASE = b"SQLite format 3\0"
# These may hold readable pieces of JSON, which are no trace: zip, gzip, Zstandard and Parquet.
_CONTAINERS = [_DATABASE, b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PAR1\x15"]
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){4}")
_BINARY = rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]"


class Head:
    def __init__(self) -> None:
        self._shape = b""
        self._containers = _CONTAINERS  # whose signatures agree with the bytes so far

    def add(self, data: bytes) -> None:
        seen = len(self._shape)
        self._containers = [each for each in self._containers if data.startswith(each[seen : seen + len(data)])]
        self._shape += data[: _SIZE - len(self._shape)].translate(_WITHOUT_WORDS)

    @property
    def _container(self) -> bytes | None:
        return next((each for each in self._containers if len(each) <= len(self._shape)), None)

    @property
    def forbids_reading(self) -> bool:
        return bool(_UTF16.match(self._shape) or self._container)

    @property
    def is_no_text(self) -> bool:
        """A likely sign, since a damaged trace may start with anything."""
        return self.forbids_reading or len(re.findall(_BINARY, self._shape)) > 1

    @property
    def opens_an_array(self) -> bool:
        return self._shape.removeprefix(b"\xef\xbb\xbf").translate(None, b" \t\r\n").startswith(b"[{")

    @property
    def is_an_unfinished_record(self) -> bool:
        shape = self._shape
        return shape.startswith(b'{"') and len(shape) < _SIZE and b"\n" not in shape and not shape.endswith(b"}")

    def complaint(self) -> str | None:
        if _UTF16.match(self._shape):
            return tr("this is UTF-16 text; save it as UTF-8")
        if self._container == _DATABASE:
            return tr("this is a database, not a trace; for opencode's, use --opencode")
        return tr("this is a binary or compressed file, not a trace") if self.is_no_text else None
