import gettext
import importlib.util
from pathlib import Path
from string import Formatter

import pytest
from rich.cells import cell_len

from looptop.core.analysis.alerts import Alert
from looptop.core.analysis.rules import RULES
from looptop.core.wording import i18n, phrases

spec = importlib.util.spec_from_file_location("translations", Path(__file__).parents[1] / "scripts/translations.py")
translations = importlib.util.module_from_spec(spec)
spec.loader.exec_module(translations)
MESSAGES = [message.id for message in translations.template() if message.id]


def placeholders(message):
    return {name for _, name, _, _ in Formatter().parse(message) if name}


@pytest.mark.parametrize("language", ["pt", "zh"])
def test_every_message_is_translated_and_compiled(language):
    written = translations.load(Path(i18n.FOLDER, language, "LC_MESSAGES/looptop.po"))
    compiled = gettext.translation(i18n.DOMAIN, i18n.FOLDER, [language])
    assert {message.id for message in written if message.id} == set(MESSAGES), "run scripts/translations.py"
    for message in MESSAGES:
        if isinstance(message, str):
            english, expected, found = message, [written[message].string], [compiled.gettext(message)]
        else:
            english, expected = message[0], list(written[message].string)
            found = [compiled.ngettext(*message, count) for count in (1, 2)][: len(expected)]
        assert all(expected), f"no translation of {english!r}"
        assert found == expected, "run scripts/translations.py"
        assert all(placeholders(each) == placeholders(english) for each in found), english


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_hints_fit_a_narrow_panel(language):
    i18n.use(language)
    forms = ({}, {"is_guess": True}, {"used": 1, "limit": 1})
    assert max(cell_len(phrases.hint(Alert(rule, 0, 0, 0, **form))) for rule in RULES for form in forms) <= 36
