"""Reads the files that hold settings: `looptop.toml`, the user's `config.toml` and the course's `loop.conf`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.model.values import text
from ...core.tail.files import cause_of, open_regular
from ...core.text.i18n import tr

LOOP_CONF = "loop.conf"
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(RASTRO|TETO_TOKENS|SISTEMA)[ \t]*=[ \t]*(.*)$", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_PLACEHOLDER = re.compile(r"<[^<>]*>")


class Appearance(NamedTuple):
    theme: str | None = None
    braille: bool = True
    quiet: bool = False
    # The file and key that named the theme, for a refusal. Only a screen knows the themes, which are slow to load.
    theme_origin: str = ""


class SettingsFile(NamedTuple):
    name: str
    table: dict[str, Any]
    problem: str | None = None  # told later, since --help needs only the language


class SettingsFiles(NamedTuple):
    folder: SettingsFile
    user: SettingsFile
    loop_conf: SettingsFile

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "SettingsFiles":
        config_home = environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return cls(
            folder=_read_toml(Path("looptop.toml")),
            user=_read_toml(Path(config_home, "looptop", "config.toml")),
            loop_conf=_read_loop_conf(Path(LOOP_CONF)),
        )


def _content(path: Path) -> bytes:
    """Empty if there is no such file. A link that leads nowhere is an error, since a budget could be lost with it."""
    if not os.path.lexists(path) or os.path.isdir(path):
        return b""
    with open_regular(path) as file:
        return file.read()


def _read_toml(path: Path) -> SettingsFile:
    name = text(str(path))
    try:
        content = _content(path)
        if not content:
            return SettingsFile(name, {})
        import tomllib

        return SettingsFile(name, tomllib.loads(content.decode("utf-8-sig")))
    except OSError as error:
        return SettingsFile(name, {}, cause_of(error))
    except UnicodeDecodeError:
        return SettingsFile(name, {}, tr("this is not UTF-8 text; save it as UTF-8"))
    except (ValueError, RecursionError) as error:
        return SettingsFile(name, {}, tr("this is not TOML: {why}", why=error))


def _read_loop_conf(path: Path) -> SettingsFile:
    try:
        conf = _content(path).decode("utf-8-sig", errors="replace")
    except OSError as error:
        return SettingsFile(LOOP_CONF, {}, cause_of(error))
    return SettingsFile(LOOP_CONF, filled_in(read_conf(conf)))


def read_conf(conf: str) -> dict[str, str]:
    """The keys that are ours. The file is a shell script's, but nothing in it is run."""
    values: dict[str, str] = {}
    for key, written in _ASSIGNMENT.findall(conf):
        value = _shell_word(written).strip()
        values[key] = os.path.expanduser(os.path.expandvars(value))
    return values


def _shell_word(written: str) -> str:
    """Without its quotes, or the comment after it."""
    if not written.startswith(("'", '"')):
        return _COMMENT.sub("", written)
    import shlex

    try:
        return shlex.split(written, comments=True)[0]
    except ValueError:  # the quote is never closed
        return written


def filled_in(variables: Mapping[str, str]) -> dict[str, str]:
    """Without those that are empty, or still hold a template's `<placeholder>`."""
    return {key: value for key, value in variables.items() if value and not _PLACEHOLDER.search(value)}
