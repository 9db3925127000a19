import gettext
import importlib.util
import inspect
import re
from pathlib import Path
from string import Formatter

import pytest
from helpers import SAMPLES
from rich.cells import cell_len

from looptop.core.findings.rules import RULES
from looptop.core.text import i18n

spec = importlib.util.spec_from_file_location("translations", Path(__file__).parents[2] / "scripts/translations.py")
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
            english, expected, found = [message], [written[message].string], [compiled.gettext(message)]
        else:
            english, expected = message, list(written[message].string)
            found = [compiled.ngettext(*message, count) for count in (1, 2)][: len(expected)]
        assert all(expected), f"no translation of {english!r}"
        assert found == expected, "run scripts/translations.py"
        assert all(placeholders(each) in map(placeholders, english) for each in found), english


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_hints_fit_a_narrow_panel(language):
    i18n.use(language)
    sources = (inspect.getsource(type(rule).hint) for rule in RULES)
    special_hints = [hint for source in sources for hint in re.findall(r'tr\("(.*?)"\)', source)]
    hints = [i18n.tr(hint) for hint in (*(rule.advice for rule in RULES), *special_hints)]
    assert special_hints
    assert [hint for hint in hints if cell_len(hint) > 36] == []


def test_chinese_uses_the_courses_own_words():
    assert not re.findall("词元|智能体|保留|个点", Path(i18n.FOLDER, "zh/LC_MESSAGES/looptop.po").read_text("utf-8"))


@pytest.mark.parametrize(("language", "said"), [("pt", "Arquivo ou pasta inexistente"), ("zh", "没有这个文件")])
def test_a_missing_file_is_reported_in_the_chosen_language(looptop, language, said):
    assert said in looptop("report", "nowhere.jsonl", "--lang", language).err


def test_the_portuguese_catalogue_holds_no_chinese():
    assert not re.findall("[\u3000-\u9fff]+", Path(i18n.FOLDER, "pt/LC_MESSAGES/looptop.po").read_text("utf-8"))


@pytest.mark.parametrize("language", ["pt", "zh"])
@pytest.mark.parametrize("command", [[], ["report"], ["replay"], ["compare"], ["demo"]])
def test_help_fits_the_terminal(looptop, monkeypatch, language, command):
    monkeypatch.setenv("COLUMNS", "70")
    text = looptop(*command, "--help", "--lang", language).out
    assert 60 < max(map(cell_len, text.splitlines())) <= 70
    assert "\b" not in text


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (["--by", "x"], "'--by' 的值无效：'x' 不是 'cycle', 'step', 'night' 之一。"),
        (["--ceiling"], "选项 '--ceiling' 需要一个值。"),
        (["--versoin"], "是想用 '--since', '--version' 吗？"),
        (["replay", "a", "b"], "多余的参数：b"),
        (["report", "--json=1"], "选项 '--json' 不接受值。"),
    ],
)
def test_a_wrong_call_is_refused_in_the_chosen_language(looptop, call, said):
    assert said in looptop("--lang", "zh", *call).err


def test_only_the_course_scripts_line_has_keep_with_no_plural(looptop):
    call = ("report", SAMPLES / "night.jsonl", "--lang", "pt")
    assert "total: 200 ciclos · 55 keep · " in looptop(*call).out
    assert "55 keeps em 200 ciclos" in looptop(*call, "--summary").out


def test_a_chinese_recap_has_chinese_punctuation(looptop):
    text = looptop("report", SAMPLES / "night.jsonl", "--summary", "--lang", "zh").out
    assert "token。等一次采纳" in text
    assert "145 轮：agent failed" in text
