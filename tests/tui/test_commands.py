import csv
import gzip
import io
import os
import subprocess
import sys

import pytest
from helpers import CASES, FIVE_STEPS, REHEARSAL, SAMPLES, cycle
from rich.cells import cell_len

from looptop.core.report import forms
from looptop.core.text import i18n

COMMAND = [sys.executable, "-c", "from looptop.tui.cli.main import main; main()"]


@pytest.fixture
def rehearsal(tmp_path):
    (tmp_path / "rastros.jsonl").write_bytes(REHEARSAL)
    return tmp_path / "rastros.jsonl"


def test_in_portuguese_the_report_has_the_courses_forms(looptop, rehearsal, monkeypatch):
    result = looptop("report", rehearsal, "--teto", "50000", "--sem-keep", "4", "--lang", "pt")
    assert result.code == 1
    assert set(result.out.splitlines()) >= {
        "total: 6 ciclos · 1 keep · 62200 tokens",
        "custo por keep: 62200 tokens",
        "ALERTA: ciclo 3 usou 88% do teto de 50000 tokens",
        "ALERTA: 4 ciclos seguidos sem keep",
        "ALERTA: 3 erros seguidos iguais: agente falhou (saída 1): ERRO: sem resposta do modelo (limite da sessão)",
    }
    rehearsal.write_bytes(cycle(1, status="discard"))
    assert {"custo por keep: sem keep ainda", "sem alerta"} <= set(looptop("--lang=pt", "report").out.splitlines())


@pytest.mark.parametrize(
    ("environ", "language"),
    [
        ({"LANG": "pt_BR.UTF-8"}, "pt"),
        ({"LANG": "pt_BR", "LC_ALL": "C"}, "en"),
        ({"LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({}, "en"),
    ],
)
def test_the_language_comes_from_gettexts_variables(environ, language):
    assert i18n.preferred(environ) == language


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["report", "--ceiling", "lots"], "not a count"),
        (["report", "--ceiling", "-5"], "not a count"),
        (["report", "--quiet-after", "soon"], "not a duration"),
        (["replay", "--speed", "0"], "not a speed"),
        (["report", "--json", "--csv"], "choose one"),
        (["report", "--format", "steps"], "steps format"),
        (["report", "absent"], "No such file"),
        (["report", "trace.gz"], "binary"),
        (["replay", "prose.txt"], "no cycles or steps"),
        (["report", "--agents", "rastros.jsonl"], "no path"),
        (["compare", "rastros.jsonl"], "only one run"),
        (
            ["compare", "rastros.jsonl", SAMPLES / "five-steps.log"],
            "rastros.jsonl has cycles and five-steps.log has steps",
        ),
        (["demo"], "needs a terminal"),
        (["--nonsense"], "--nonsense"),
        (["reprot", "rastros.jsonl"], "did you mean looptop report?"),
        (["claude"], "did you mean looptop --claude?"),
        (["report", "codex", "--json"], "did you mean looptop report --codex --json?"),
        (["--claude", "--summary"], "did you mean looptop report --claude --summary?"),
        (["--speed", "2"], "did you mean looptop replay --speed 2?"),
        (["report", "--until", "last"], "not an end"),
        (["report", "--since", "1h", "--until", "2h"], "later than --since"),
        (["report", "--seen-as", "app"], "not a whole path"),
        (["report", "--cycle", "x"], "not a cycle's number"),
        (["report", "--cycle", "1", "--by", "night"], "choose one"),
        (["help"], "did you mean looptop --help?"),
    ],
)
def test_bad_input_gets_one_sentence(looptop, rehearsal, tmp_path, args, says):
    (tmp_path / "trace.gz").write_bytes(gzip.compress(REHEARSAL))
    (tmp_path / "prose.txt").write_text("hello\n")
    result = looptop(*args)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert says in result.err


def test_with_no_trace_a_report_points_to_the_agents(looptop):
    assert "--agents" in looptop("report").err


def test_a_missing_file_is_reported_in_the_users_language(looptop, monkeypatch):
    monkeypatch.setattr(i18n, "use", lambda language: None)
    monkeypatch.setattr(i18n._catalog, "gettext", str.upper)
    assert looptop("report", "absent").err == "looptop: absent: NO SUCH FILE OR DIRECTORY\n"


@pytest.mark.parametrize("kind", ["stuck", "runaway", "stopped"])
def test_fail_on_takes_each_kind_of_alert(looptop, rehearsal, kind):
    assert (looptop("report", "--fail-on", kind).code, looptop("report", "--fail-on", f"{kind},no_keep").code) == (0, 0)
    assert looptop("report", "--fail-on", f"{kind},same_error").code == 1


@pytest.mark.parametrize("form", [[], ["--line"], ["--json"], ["--csv"], ["--summary"], ["--markdown"]])
@pytest.mark.parametrize("limit", ["--budget", "--ceiling"])
def test_a_limit_in_dollars_with_no_price_exits_2(looptop, rehearsal, form, limit):
    result = looptop("report", rehearsal, limit, "40usd", "--fail-on", "never", *form)
    assert (result.code, bool(result.out), "[prices." in result.err) == (2, True, True)


def test_of_several_loops_one_price_is_enough_and_no_tokens_need_none(looptop, rehearsal, tmp_path):
    (tmp_path / "priced.jsonl").write_bytes(cycle(1, cost_usd=1))
    (tmp_path / "bare.jsonl").write_bytes(cycle(1, None))
    limit = ("--budget", "40usd", "--fail-on", "never")
    assert looptop("report", rehearsal, "priced.jsonl", *limit).code == 0
    assert looptop("report", rehearsal, "bare.jsonl", *limit).code == 2
    assert looptop("report", "bare.jsonl", *limit).code == 0


def test_an_unforeseen_error_exits_2_and_quotes_nothing(looptop, rehearsal, monkeypatch):
    def fail(*_):
        raise KeyError("PRIVATE")

    monkeypatch.setattr(forms, "write", fail)
    result = looptop("report", rehearsal)
    assert (result.code, "KeyError" in result.err, "PRIVATE" in result.err) == (2, True, False)


def test_a_file_may_be_named_nearly_like_a_command(looptop, rehearsal):
    assert "6 cycles" in looptop(rehearsal.rename("reports")).out


def test_a_first_line_that_is_still_being_written_is_unread_not_refused(looptop, rehearsal):
    rehearsal.write_bytes(REHEARSAL[:40])
    result = looptop("report", "--json")
    assert (result.code, result.json["rows"], len(result.json["unread"])) == (0, [], 1)


def test_csv_text_cannot_be_a_formula(looptop, rehearsal):
    rehearsal.write_bytes(cycle(1, None, status="@x", reason='=HYPERLINK("a,b")', descricao=" -1"))
    assert list(csv.reader(io.StringIO(looptop("report", "--csv").out))) == [
        ["n", "input", "output", "seconds", "status", "label", "reason"],
        ["1", "", "", "4", "'@x", "' -1", '\'=HYPERLINK("a,b")'],
    ]


def test_a_reports_csv_reads_back(looptop, rehearsal):
    text = looptop("report")
    rehearsal.write_text(looptop("report", "--csv").out, encoding="utf-8")
    assert looptop("report") == text


def test_the_line_has_the_state_and_no_reason(looptop, rehearsal):
    assert looptop("report", "--line").out == "✖ same error ×3 · 6 cycles · per keep 62.2k · 62.2k tokens\n"
    assert looptop("report", "--line", "--same-errors", "0", "--ceiling", "50k").out.startswith("● 6 cycles")
    os.utime(rehearsal, (0, rehearsal.stat().st_mtime - 6 * 3600))
    assert looptop("report", "--line", "--same-errors", "0").out.startswith("○ 6 cycles · per keep 62.2k · idle 6h")


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_the_line_fits_a_status_bar(looptop, language):
    for case in CASES.glob("*/*.*"):
        assert cell_len(looptop("report", case, "--line", "--lang", language, "--budget", "9").out.rstrip()) <= 60


def test_floors_and_unknowns_are_marked_in_text(looptop):
    assert "cost per keep: ≥240,400 tokens" in looptop("report", CASES / "basic/limit-hit.jsonl").out
    assert "total: 5 cycles · 0 keeps · – tokens" in looptop("report", CASES / "basic/no-tokens.jsonl").out


def test_the_report_of_steps_gives_growth(looptop):
    assert looptop("report", SAMPLES / "five-steps.log").out.splitlines()[-3:] == [
        "growth: 7.7× since the start · +2.0k a step · 64% re-sent · read-heavy",
        "context: 4% of ~200k · full in ~95 steps",
        "no alert",
    ]


def test_without_a_terminal_a_watch_prints_text(looptop, rehearsal, tmp_path):
    assert looptop(rehearsal) == looptop("report", rehearsal)
    (tmp_path / "a.log").write_bytes(FIVE_STEPS)
    assert [line.split()[0] for line in looptop(tmp_path).out.splitlines()] == ["rastros.jsonl", "a.log", "2"]


@pytest.mark.parametrize("command", [[], ["report"], ["replay"], ["compare"], ["demo"]])
def test_every_help_has_an_example_in_each_language(looptop, command):
    english, chinese = (looptop(*command, "--help", "--lang", language).out for language in ("en", "zh"))
    assert all(f"A {term} is" in " ".join(english.split()) for term in ("cycle", "keep", "step"))
    assert " ".join(["looptop", *command]) in english.partition("Examples:")[2]
    assert not {"Usage:", "Options:", "Examples:", "Show"} & set(chinese.split())


def test_demo_names_the_folder_of_the_samples_without_a_terminal(looptop):
    assert looptop("demo", "samples") == (0, f"{SAMPLES}\n", "")


def test_version_and_completion(looptop, monkeypatch):
    assert looptop("--version").out.startswith("looptop 0.")
    for words, offered in (
        ("looptop re", "plain,replay"),
        ("looptop report --cs", "plain,--csv"),
        ("looptop x", "file,x"),
    ):
        monkeypatch.setenv("_LOOPTOP_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert offered in subprocess.run(COMMAND, capture_output=True, text=True).stdout.splitlines()
