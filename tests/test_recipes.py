"""The recipes in docs/architecture.md, followed to the letter in a copy of the source."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nights import START, Repository

ROOT = Path(__file__).parents[1]
RECIPES = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", RECIPES, re.MULTILINE | re.DOTALL)


def add_module(source, code):
    """Its first line names it."""
    module = source / code.splitlines()[0].removeprefix("# ")
    module.parent.mkdir(exist_ok=True)
    module.with_name("__init__.py").touch()
    module.write_text(code, encoding="utf-8")


def add_lines(source, diff):
    """Each new line goes after the line that the diff shows before it."""
    module = before = None
    for line in diff.splitlines(keepends=True):
        if line.startswith("--- "):
            module = source / line.removeprefix("--- ").strip()
        elif line.startswith("+"):
            code = module.read_text(encoding="utf-8")
            assert code.count(before) == 1, before
            module.write_text(code.replace(before, before + line[1:]), encoding="utf-8")
        else:
            before = line[1:]


@pytest.fixture(scope="module")
def on_the_path(tmp_path_factory):
    """A folder with the extended `looptop` in it."""
    folder = tmp_path_factory.mktemp("extended")
    source = folder / "looptop"
    for name in ("core", "tui", "widgets", "sample_traces"):
        shutil.copytree(ROOT / name, source / name)
    for code in blocks("python"):
        if code.startswith("# core/"):
            add_module(source, code)
    for diff in blocks("diff"):
        add_lines(source, diff)
    return folder


@pytest.fixture
def extended(on_the_path):
    def report(*arguments, cwd):
        command = [sys.executable, "-c", "from looptop.tui.cli.main import main; main()", "report", "--json"]
        environment = os.environ | {"PYTHONPATH": str(on_the_path)}
        done = subprocess.run([*command, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return report


def write_lines(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def wren_session(name, folder, start, calls):
    events = [{"wren_event": "prompt", "cwd": str(folder)}]
    for index in range(calls):
        events.append({"wren_event": "reply", "model": "m", "usage": {"input_tokens": 90_000, "output_tokens": 10}})
        events.append({"wren_event": "tool", "id": str(index), "name": "sh", "arguments": "make", "result": "no"})
    events.append({"wren_event": "done"})
    return [event | {"session": name, "timestamp": start + second} for second, event in enumerate(events)]


def test_a_new_agent_gets_a_night_with_keeps_and_alerts(extended, tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.setenv("WREN_HOME", str(tmp_path / "wren"))
    for index, calls in enumerate((2, 2, 30)):
        session = wren_session(f"s{index}", repository.root, START + 600 * index, calls)
        write_lines(tmp_path / f"wren/s{index}.jsonl", session)
    repository.commit("Add a cart", at=START + 3)

    _, report = extended("--wren", cwd=repository.root)
    assert [row["status"] for row in report["rows"]] == ["keep", "discard", "discard"]
    assert report["totals"]["input"] == 34 * 90_000
    assert [alert["kind"] for alert in report["alerts"]] == ["stuck"]


def test_a_new_rule_fails_a_report_and_a_new_field_is_exported(extended, tmp_path):
    lines = [{"cycle": n, "status": "keep", "input_tokens": 9, "seconds": 400 * n, "memory_gb": n / 2} for n in (1, 2)]
    write_lines(tmp_path / "rastros.jsonl", lines)

    code, report = extended("--fail-on", "slow", cwd=tmp_path)
    assert code == 1
    assert [alert["message"] for alert in report["alerts"]] == ["slow · cycle 2"]
    assert [row["memory"] for row in report["rows"]] == [0.5, 1]


def test_the_rules_own_test_passes(on_the_path):
    (code,) = (code for code in blocks("python") if code.startswith("# tests/"))
    environment = os.environ | {"PYTHONPATH": f"{on_the_path}:{ROOT / 'tests'}"}
    subprocess.run([sys.executable, "-c", f"{code}\ntest_a_slow_cycle()"], env=environment, check=True)
