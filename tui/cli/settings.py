"""Settings from outside the command line: the environment, `looptop.toml`, `loop.conf` and the user's file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.model.values import text
from ...core.text.i18n import tr

LOOP_CONF = "loop.conf"
_ASSIGNMENT = r"^[ \t]*(?:export[ \t]+)?(RASTRO|TETO_TOKENS|SISTEMA)[ \t]*=[ \t]*(.*)$"


class Appearance(NamedTuple):
    theme: str | None = None
    braille: bool = True
    quiet: bool = False
    theme_origin: str = ""  # the file and key, for a refusal. Only a screen knows the themes, which are slow to load


class SettingsFile(NamedTuple):
    name: str
    table: dict[str, Any]
    problem: str | None = None  # kept for later, since --help needs only the language


class SettingsFiles(NamedTuple):
    folder: SettingsFile
    user: SettingsFile

    @classmethod
    def read(cls, environ: Mapping[str, str]) -> "SettingsFiles":
        config_home = environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return cls(_read_toml(Path("looptop.toml")), _read_toml(Path(config_home, "looptop", "config.toml")))


def _read_toml(path: Path) -> SettingsFile:
    name = text(str(path))
    if not os.path.isfile(path):
        return SettingsFile(name, {})
    import tomllib

    try:
        return SettingsFile(name, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        return SettingsFile(name, {}, error.strerror)
    except UnicodeDecodeError:
        return SettingsFile(name, {}, tr("this is not UTF-8 text; save it as UTF-8"))
    except (ValueError, RecursionError) as error:
        return SettingsFile(name, {}, tr("this is not TOML: {why}", why=error))


def read_conf(conf: str) -> dict[str, str]:
    """The keys that are ours. The file is a shell script's, but nothing in it is run."""
    import shlex

    values: dict[str, str] = {}
    for key, written in re.findall(_ASSIGNMENT, conf, re.MULTILINE):
        try:
            value = shlex.split(written)[0] if written.startswith(("'", '"')) else re.split(r"(?:^|\s)#", written)[0]
        except ValueError:
            value = written
        values[key] = os.path.expanduser(os.path.expandvars(value.strip()))
    return values


def loop_conf() -> dict[str, str]:
    try:
        return filled_in(read_conf(Path(LOOP_CONF).read_text(encoding="utf-8-sig", errors="replace")))
    except OSError:
        return {}


def filled_in(variables: Mapping[str, str]) -> dict[str, str]:
    """Without those that are empty, or still hold a template's `<placeholder>`."""
    return {key: value for key, value in variables.items() if value and not re.search("<[^<>]*>", value)}
