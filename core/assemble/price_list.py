"""Loads genai-prices and the data bundled with it.

Three quarters of its import time is pydantic and an HTTP client, which it needs only to download newer prices. looptop
never does that, and the import would be half of a night's report, so those two are left out.
"""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot

_PACKAGE = "genai_prices"
_loading = Lock()


def _declare_nothing(*_args: object, **_keywords: object) -> None:
    pass


class _Unused(ModuleType):
    """Stands for a module whose names are only called to declare things."""

    def __getattr__(self, name: str) -> Any:
        return _declare_nothing


def price_list() -> "DataSnapshot":
    """Call it before importing anything from `genai_prices`."""
    with _loading:
        return _loaded()


@cache
def _loaded() -> "DataSnapshot":
    if not {_PACKAGE, "pydantic"} & sys.modules.keys():
        try:
            return _without_downloader()
        except Exception:  # a later version may have other uses for them
            for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
                del sys.modules[name]
    return _snapshot()


def _without_downloader() -> "DataSnapshot":
    package: Any = find_spec(_PACKAGE)
    sys.modules[_PACKAGE] = module_from_spec(package)  # without running its __init__, which imports the client
    sys.modules["pydantic"] = _Unused("pydantic")
    try:
        snapshot = _snapshot()
        snapshot.calc(import_module(f"{_PACKAGE}.types").Usage(input_tokens=1), "gpt-5", None, None, None)
        return snapshot
    finally:
        del sys.modules["pydantic"]


def _snapshot() -> "DataSnapshot":
    return import_module(f"{_PACKAGE}.data_snapshot").get_snapshot()
