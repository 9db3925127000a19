"""What the flags, the environment and the settings files come to. Each is a layer, and the first to say wins."""

import os
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.model.settings import Settings
from ...core.text.i18n import tr
from .layers import Layer, agents_named, file_layer
from .options import Refusal
from .settings import LOOP_CONF, Appearance, SettingsFiles, filled_in
from .values import Limit, parse_limit

# The environment and loop.conf name some settings as the course's scripts do.
_VARIABLES = {"RASTRO": "trace", "TETO_TOKENS": "ceiling", "SISTEMA": "course_folder", "TEXTUAL_THEME": "theme"}
_IN_THE_ENVIRONMENT = ("RASTRO", "TETO_TOKENS", "TEXTUAL_THEME")
_PLAIN_SETTINGS = (
    *("no_keep", "same_errors", "window", "quiet_after"),
    *("by", "since", "until", "mine", "cycle", "seen_as"),
)


class Choices(NamedTuple):
    settings: Settings
    appearance: Appearance
    agent: str | None  # an agent's flag, or EVERY_AGENT
    default_path: str | None  # the trace that RASTRO names
    format_name: str | None
    scores: Path | None
    course_folder: Path | None
    flags: frozenset[str]  # the options that were given on the command line

    def for_other_traces(self) -> "Choices":
        """Without the agent and the scores of a settings file, which belong to the folder's own loop."""
        return self._replace(
            agent=self.agent if self.agent in self.flags else None,
            scores=self.scores if "scores" in self.flags else None,
        )


class _Layers(NamedTuple):
    """In the order in which they win."""

    flags: Layer
    environment: Layer
    folder: Layer
    loop_conf: Layer
    user: Layer


def choose(given: Mapping[str, Any], files: SettingsFiles) -> Choices:
    """`given` has each of the command's options, also those that were not typed."""
    if files.loop_conf.problem:
        raise Refusal(f"{LOOP_CONF}: {files.loop_conf.problem}")
    environ = filled_in({name: os.environ.get(name, "") for name in _IN_THE_ENVIRONMENT})
    layers = _Layers(
        flags={name: value for name, value in given.items() if _was_typed(value)},
        environment={_VARIABLES[name]: value for name, value in environ.items()},
        folder=file_layer(files.folder),
        loop_conf={_VARIABLES[name]: value for name, value in files.loop_conf.table.items()},
        user=file_layer(files.user),
    )
    chosen = ChainMap(*layers)
    return Choices(
        settings=_settings(layers, ceiling=_ceiling(layers) if "ceiling" in given else Limit()),
        appearance=Appearance(
            theme=chosen.get("theme"),
            braille=not chosen.get("no_braille"),
            quiet=bool(chosen.get("quiet")),
            theme_origin=_theme_origin(layers, files),
        ),
        agent=_agent(layers),
        default_path=chosen.get("trace"),
        format_name=chosen.get("format"),
        scores=_path(chosen.get("scores")),
        course_folder=_path(chosen.get("course_folder")),
        flags=frozenset(layers.flags),
    )


def _was_typed(value: object) -> bool:
    return value is not None and value is not False and value != ()


def _path(written: str | None) -> Path | None:
    return None if written is None else Path(os.path.expanduser(written))


def _settings(layers: _Layers, ceiling: Limit) -> Settings:
    chosen = ChainMap(*layers)
    budget = chosen.get("budget", Limit())
    notes = chosen.get("notes")
    settings = Settings(
        ceiling=ceiling.tokens,
        ceiling_usd=ceiling.usd,
        ceiling_is_for_cycles="ceiling" not in layers.flags,
        budget=budget.tokens,
        budget_usd=budget.usd,
        wants_night=any(budget) or "fail_on" in layers.flags,
        notes=None if notes is None else tuple(pattern for pattern in notes if pattern),
        own_prices=(*layers.folder.get("prices", ()), *layers.user.get("prices", ())),
        **{name: chosen[name] for name in _PLAIN_SETTINGS if name in chosen},
    )
    if isinstance(settings.since, float | int) and settings.until is not None and settings.until <= settings.since:
        raise Refusal(tr("--until must be later than --since"))
    return settings


def _ceiling(layers: _Layers) -> Limit:
    """TETO_TOKENS is parsed only here, so a wrong one stands in nobody's way unless it would be used."""
    layer = next((each for each in layers if "ceiling" in each), None)
    if layer is None:
        return Limit()
    if isinstance(layer["ceiling"], Limit):
        return layer["ceiling"]
    try:
        return parse_limit(layer["ceiling"])
    except ValueError as error:
        where = f"{LOOP_CONF}: " if layer is layers.loop_conf else ""
        raise Refusal(f"{where}TETO_TOKENS: {error}") from None


def _theme_origin(layers: _Layers, files: SettingsFiles) -> str:
    layer = next((each for each in layers if "theme" in each), None)
    if layer is layers.folder:
        return f"{files.folder.name}: theme: "
    if layer is layers.user:
        return f"{files.user.name}: theme: "
    return ""


def _agent(layers: _Layers) -> str | None:
    """The agents' switches and `RASTRO` are one choice, of what to read."""
    turned_off: set[str] = set()
    for layer in layers:
        named = [flag for flag in agents_named(layer) if flag not in turned_off]
        if len(named) > 1:
            raise Refusal(tr("choose one of {options}", options=", ".join(f"--{flag}" for flag in named)))
        if named:
            return named[0]
        if "trace" in layer:
            return None
        # A key that is here and was not named above is set to false.
        turned_off.update(layer)
    return None
