"""Checks a settings file, and turns it into values as Click would give them for the same flags."""

from typing import Any, cast

import click

from ...core.agents.registry import AGENTS
from ...core.model.settings import OwnPrice, parse_count
from ...core.text.i18n import tr
from .options import EVERY_AGENT, Refusal, screen_options, trace_options
from .settings import SettingsFile

Layer = dict[str, Any]  # what one place says, by the names that Click gives the options

_PRICE_KEYS = ("input", "output", "cache-read", "cache-write", "window")
_HIGHEST_PRICE = 10**9


def agents_named(layer: Layer) -> list[str]:
    return [flag for flag in (*AGENTS, EVERY_AGENT) if layer.get(flag)]


def file_layer(file: SettingsFile) -> Layer:
    if file.problem:
        raise Refusal(f"{file.name}: {file.problem}")
    if not file.table:
        return {}
    options = _options_by_key()
    layer: Layer = {}
    for key, value in file.table.items():
        try:
            if key == "prices":
                layer[key] = [_own_price(pattern, table) for pattern, table in _table(value).items()]
            elif key in options:
                layer[options[key].name or key] = _option_value(options[key], value)
            else:
                raise ValueError(_no_such_key(key, [*options, "prices"]))
        except (ValueError, click.BadParameter) as error:
            raise Refusal(f"{file.name}: {key}: {error}") from None
    agents = agents_named(layer)
    if len(agents) > 1:
        raise Refusal(f"{file.name}: " + tr("choose one of {options}", options=", ".join(agents)))
    return layer


def _options_by_key() -> dict[str, click.Option]:
    options = (*trace_options(), *screen_options())
    return {name.removeprefix("--"): option for option in options for name in option.opts}


def _option_value(option: click.Option, value: Any) -> Any:
    if option.is_flag:
        if not isinstance(value, bool):
            raise ValueError(tr("write true or false, with no quotes"))
        return value
    if not option.multiple:
        return _one_value(option, value)
    values = cast(list[Any], value) if isinstance(value, list) else [value]
    return tuple(_one_value(option, each) for each in values)


def _one_value(option: click.Option, value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        raise ValueError(tr("write one value, as on the command line"))
    return option.type.convert(str(value), None, None)


def _no_such_key(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(key, known, n=1)
    if close:
        return tr("no such key; did you mean {key}?", key=close[0])
    return tr("no such key")


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(tr('write a table for each model, such as [prices."qwen3-*"]'))
    return cast(dict[str, Any], value)


def _own_price(pattern: str, written: Any) -> OwnPrice:
    values: dict[str, Any] = {}
    for key, value in _table(written).items():
        try:
            values[key.replace("-", "_")] = _price_value(key, value)
        except ValueError as error:
            raise ValueError(f'"{pattern}".{key}: {error}') from None
    has_prices = "input" in values and "output" in values
    if not has_prices and list(values) != ["window"]:
        raise ValueError(f'"{pattern}": ' + tr("give both input and output, or only window"))
    return OwnPrice(pattern, **values)


def _price_value(key: str, value: Any) -> float:
    if isinstance(value, dict):
        raise ValueError(tr('put a name that has a dot in quotes, as in [prices."gpt-4.1"]'))
    if key not in _PRICE_KEYS:
        raise ValueError(_no_such_key(key, list(_PRICE_KEYS)))
    if key == "window":
        return parse_count(str(value))
    if type(value) not in (int, float) or not 0 <= value <= _HIGHEST_PRICE:
        raise ValueError(tr("{value} is not a price; write dollars a million tokens, such as 0.4", value=repr(value)))
    return float(value)
