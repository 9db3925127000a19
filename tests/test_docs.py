"""The manual's links lead somewhere, and its commands run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import FIVE_STEPS, REHEARSAL, SAMPLES, append, cycle, cycles
from nights import HOUR, START, Repository, Transcript, run_night
from terminal import Terminal

from looptop.core.findings.rules import KINDS

ROOT = Path(__file__).parents[1]
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*GUIDES, *sorted(ROOT.glob("docs/reference/*.md")), ROOT / "CHANGELOG.md", ROOT / "sample_traces/README.md"]
LOOPTOP = [sys.executable, "-c", "from looptop.tui.cli.main import main; main()"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose_of(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each link within the project, as a file and an anchor."""
    for link in re.findall(r"\]\(([^)]+)\)", prose_of(page)):
        if not link.startswith("https://"):
            file, _, anchor = link.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]
    assert broken == []


def test_each_page_and_picture_is_linked_from_another():
    linked = {file for page in PAGES for file, _ in links_of(page) if file != page}
    assert set(ROOT.glob("docs/**/*.*")) - linked == set()


@pytest.mark.parametrize("page", ["alerts.md", "reference/alerts.md"])
def test_every_kind_of_alert_is_documented(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    assert [kind for kind in KINDS if f"`{kind}`" not in text] == []


def shell_blocks(page):
    return [code for kind, code in FENCED.findall(page.read_text(encoding="utf-8")) if kind in ("sh", "bash")]


def block_with(words, page):
    (block,) = (code for code in shell_blocks(ROOT / "docs" / page) if words in code)
    return block


def commands_in_guides():
    """Each line that starts with looptop, up to a comment, a pipe or a redirection. Scripts have tests below."""
    lines = [line for page in GUIDES for block in shell_blocks(page) for line in block.splitlines()]
    found = (re.match(r"(?:\w+=\S+ )?looptop\b([^#|>&]*)", line) for line in lines)
    return sorted({each[1].strip() for each in found if each and "--follow" not in each[1]})


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with two nights of Claude Code."""
    repository = Repository(tmp_path / "shop")
    run_night(repository, START - 24 * HOUR, "k.k.")
    run_night(repository, START, "kk.k", text="a new prompt")
    monkeypatch.chdir(repository.root)
    return repository.root


def give_it_what_it_names(arguments, project):
    for name in arguments:
        if (SAMPLES / name).is_file():
            shutil.copy(SAMPLES / name, project)
        elif name.endswith(".jsonl"):
            (project / name).write_bytes(REHEARSAL)
        elif name.endswith(".log"):
            (project / name).write_bytes(FIVE_STEPS)
    if "--seen-as" in arguments:
        elsewhere = arguments[arguments.index("--seen-as") + 1]
        Transcript(Path(elsewhere), START + HOUR).work()


@pytest.mark.parametrize("command", commands_in_guides())
def test_a_guides_command_runs(command, project, looptop):
    arguments = shlex.split(command)
    give_it_what_it_names(arguments, project)
    if arguments[:1] not in (["demo"], ["replay"]):  # the others print when there is no terminal
        result = looptop(*arguments)
        assert result.code in (0, 1), result.err
        assert re.search(r"\d", result.out)
        return
    with Terminal([*LOOPTOP, *arguments], project) as terminal:
        terminal.until(lambda: " q " in terminal.text.splitlines()[-1])
        terminal.send("q")
        assert terminal.exit_code() == 0


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Makes a shell script that is on the PATH, and in the current folder."""

    def add(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    add("looptop", f'exec {shlex.join(LOOPTOP)} "$@"')
    return add


def test_the_stop_recipe_ends_the_loop_when_the_budget_is_spent(programs, tmp_path):
    programs("cycle.sh", """echo '{"status": "keep", "input_tokens": 9, "cost_usd": 15}' >> rastros.jsonl""")
    subprocess.run(["sh", "-c", block_with("|| break", "tmux.md")], timeout=60, capture_output=True)
    assert len((tmp_path / "rastros.jsonl").read_text().splitlines()) == 3


def test_the_recipe_that_follows_stops_a_loop_in_mid_cycle(programs, tmp_path):
    append(tmp_path / "rastros.jsonl", cycle(1))
    (tmp_path / "errors").write_bytes(cycles([2, 3, 4], status="erro"))
    programs("loop.sh", "cat errors >> rastros.jsonl; sleep 600")
    # The loop shares this output, so it ends only once the loop has.
    done = subprocess.run(["bash", "-c", block_with("wait -n", "tmux.md")], timeout=60, capture_output=True)
    assert b'"same_error"' in done.stdout
