"""Settings from outside the command line: the environment first, then `loop.conf` in the current folder."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...core.model.settings import parse_count

_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(RASTRO|TETO_TOKENS)[ \t]*=[ \t]*(.*)$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"<[^<>]*>")


class Appearance(NamedTuple):
    theme: str | None = None
    braille: bool = True
    quiet: bool = False


def read_conf(text: str) -> dict[str, str]:
    """The two keys that are ours. The file is a shell script's, but nothing in it is run."""
    values: dict[str, str] = {}
    for key, written in _ASSIGNMENT.findall(text):
        try:
            value = shlex.split(written)[0] if written.startswith(("'", '"')) else re.split(r"(?:^|\s)#", written)[0]
        except ValueError:
            value = written
        values[key] = os.path.expanduser(os.path.expandvars(value.strip()))
    return values


def setting(key: str, environ: Mapping[str, str]) -> str | None:
    value = environ.get(key)
    if not value or _PLACEHOLDER.search(value):
        try:
            value = read_conf(Path("loop.conf").read_text(encoding="utf-8-sig", errors="replace")).get(key)
        except OSError:
            value = None
    return value if value and not _PLACEHOLDER.search(value) else None


def default_path(environ: Mapping[str, str]) -> str:
    return setting("RASTRO", environ) or "rastros.jsonl"


def cycle_ceiling(environ: Mapping[str, str]) -> int | None:
    written = setting("TETO_TOKENS", environ)
    return parse_count(written) if written else None
