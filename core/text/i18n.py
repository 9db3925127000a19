"""The language of everything a person reads."""

import gettext
import os
from collections.abc import Mapping
from itertools import takewhile

LANGUAGES = ("en", "pt", "zh")
DOMAIN = "looptop"
FOLDER = os.path.join(os.path.dirname(__file__), "locale")
_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")

_catalog = gettext.NullTranslations()
_language = "en"


def preferred(environ: Mapping[str, str]) -> str:
    """The first of our languages that gettext's variables ask for, whether or not its locale is installed."""
    asked = next((environ[name] for name in _VARIABLES if environ.get(name)), "")
    for locale in asked.split(":"):
        code = "".join(takewhile(str.isalpha, locale)).lower()  # pt, of pt_BR.UTF-8
        if code in LANGUAGES:
            return code
    return "en"


def use(language: str) -> None:
    global _catalog, _language
    _language = language
    _catalog = gettext.translation(DOMAIN, FOLDER, [language], fallback=True)
    # Click words its own messages through the process's default domain and LANGUAGE.
    os.environ["LANGUAGE"] = language
    gettext.bindtextdomain(DOMAIN, FOLDER)
    gettext.textdomain(DOMAIN)


def language() -> str:
    return _language


def tr(message: str, /, **values: object) -> str:
    return _catalog.gettext(message).format(**values)


def trn(one: str, many: str, count: int, /, **values: object) -> str:
    """A message that depends on a number, which it gets as `count` unless `values` spells it another way."""
    return _catalog.ngettext(one, many, count).format(**{"count": count, **values})


def later(message: str) -> str:
    """Marks a message for the catalogue; whoever shows it calls `tr`."""
    return message


def later_plural(one: str, many: str) -> tuple[str, str]:
    """As `later`, for a message that depends on a number."""
    return one, many
