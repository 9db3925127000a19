"""Commits as keeps, against real git."""

import os
import shutil

import pytest
from nights import HOUR, START, Repository, Transcript, watched_night

from looptop.core.model.fields import KEEP_IS_GUESS

LATER = START + 1000


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "shop")


def cycles(repository, *subjects):
    """A cycle every 100 seconds, each committing from its tool call if it has a subject."""
    commits = []
    for index, subject in enumerate(subjects):
        Transcript(repository.root, START + 100 * index).work()
        commits.append(subject and repository.commit(subject, at=START + 100 * index + 3))
    return commits


def rows(watched):
    snapshot = watched.look()
    return [snapshot.trace.row(position) for position in range(snapshot.rows)]


def verdicts(repository):
    return " ".join(row.status for row in rows(watched_night(repository.root)))


def test_a_commit_is_a_keep_with_its_subject_and_the_rest_say_why_not(repository):
    first, *_ = cycles(repository, "Retry imports", None, "Try a cache")
    repository.git("reset", "--hard", "HEAD~", at=LATER)
    Transcript(repository.root, LATER).prompt().fail("usage limit reached")
    Transcript(repository.root, LATER + 100).prompt().call(tool="Bash")
    watched = watched_night(repository.root)
    assert [(row.status, row.label, row.reason) for row in rows(watched)] == [
        ("keep", "Retry imports", None),
        ("discard", None, "no commit"),
        ("discard", "Try a cache", "commit undone"),
        ("error", None, "usage limit reached"),
        ("running", None, None),
    ]
    assert (rows(watched)[0].commit, watched.look().notes) == (first, ("keeps are commits, matched by time",))


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["revert --no-edit HEAD~1"], "keep discard keep"),
        (["revert --no-edit HEAD~1", "revert --no-edit HEAD"], "keep keep keep"),
        (["revert --no-edit HEAD~1", "reset --hard HEAD~1"], "keep keep keep"),
        (["revert -n HEAD~2", "commit --no-edit"], "discard keep keep"),
        (["gc -q", "revert --no-edit HEAD~2", "gc -q"], "discard keep keep"),
        (["reset --hard HEAD~2"], "keep discard discard"),
        (["reset --hard HEAD~2", "reset --hard ORIG_HEAD"], "keep keep keep"),
        (["commit --amend -m other"], "keep keep keep"),
        (["commit --amend -m other", "reset --hard HEAD~1"], "keep keep discard"),
        (["checkout -q -b side HEAD~3"], "keep keep keep"),
        (["checkout -q -b side", "reset --hard HEAD~3", "checkout -q main"], "keep keep keep"),
        (["rebase -q --force-rebase HEAD~3"], "keep keep keep"),
        (["rebase -q --force-rebase HEAD~3", "reset --hard HEAD~1"], "keep keep discard"),
        (["checkout -q -b side HEAD~3", "merge --no-ff main -m joined"], "keep keep keep"),
        (["branch side HEAD~1", "reset --hard HEAD~3", "merge --no-ff side -m joined"], "keep keep discard"),
    ],
    ids=str,
)
def test_what_git_does_later(repository, commands, expected):
    cycles(repository, "wip", "wip", "wip")
    watched = watched_night(repository.root)
    for index, command in enumerate(commands):
        repository.git(*command.split(), at=LATER + index)
        watched.look()
    assert " ".join(row.status for row in rows(watched)) == verdicts(repository) == expected


def test_a_revert_an_amendment_or_a_merge_is_no_keep(repository):
    cycles(repository, "One", "Two", None, None, None)
    repository.git("commit", "--amend", "-m", "Better", at=START + 203)
    repository.git("checkout", "-qb", "side", "HEAD~1", at=START + 303)
    repository.git("merge", "--no-ff", "main", "-m", "joined", at=START + 303)
    repository.git("revert", "--no-edit", "HEAD^1", at=START + 403)
    found = rows(watched_night(repository.root))
    assert ([row.status for row in found], found[1].label) == (["discard", "keep", *["discard"] * 3], "Better")


def test_a_squash_merge_is_no_keep(repository):
    repository.git("checkout", "-qb", "side", at=START)
    cycles(repository, "One", None)
    for command in ("checkout -q main", "merge --squash side", "commit --no-edit"):
        repository.git(*command.split(), at=START + 103)
    assert verdicts(repository) == "keep discard"


@pytest.mark.parametrize(("seconds", "expected"), [(50, "keep"), (HOUR, "keep"), (HOUR + 10, "ok"), (-5, "ok")])
def test_the_loops_script_may_commit_within_an_hour(repository, seconds, expected):
    cycles(repository, None)
    repository.commit("By the loop", at=START + seconds)
    assert verdicts(repository) == expected


@pytest.mark.parametrize(
    ("fraction", "expected"), [(None, "keep discard"), (0.1, "keep discard"), (0.8, "discard keep")]
)
def test_a_commit_in_the_second_in_which_a_cycle_starts(repository, fraction, expected):
    cycles(repository, None)
    Transcript(repository.root, START + 50.4).prompt().call(tool="Bash", seconds=0.2).answer().call()
    repository.commit("Whose?", at=START + 50)
    if fraction:
        commit = repository.git("rev-parse", "HEAD")
        os.utime(repository.root / ".git/objects" / commit[:2] / commit[2:], (0, START + 50 + fraction))
    assert verdicts(repository) == expected


@pytest.mark.parametrize(("at", "keep", "is_guess"), [(5, 0, False), (15, 1, True), (45, 1, False)])
def test_of_open_cycles_the_one_in_a_tool_call_made_it(looptop, monkeypatch, repository, at, keep, is_guess):
    Transcript(repository.root, START).prompt().call(tool="Bash").answer(20).line("system", 60).call()
    Transcript(repository.root, START + 1).prompt().line("system", 9).call(tool="Bash").answer(50).call()
    repository.commit("Whose?", at=START + at)
    keeps = [(p, bool(r.flags & KEEP_IS_GUESS)) for p, r in enumerate(rows(watched_night(repository.root))) if r.label]
    assert keeps == [(keep, is_guess)]
    monkeypatch.chdir(repository.root)
    assert looptop("report", "--claude", "--json").json["rows"][keep].get("keep_is_guess", False) is is_guess


def test_an_open_cycle_with_no_tool_under_way_takes_no_commit_from_a_later_one(repository):
    Transcript(repository.root, START, headless=False).prompt()
    Transcript(repository.root, START + 10).work()
    repository.commit("By the loop", at=START + 30)
    assert verdicts(repository) == "running keep"


@pytest.mark.parametrize(("headless", "expected"), [(True, "error ok"), (False, "running ok")])
def test_an_unattended_cycle_is_cut_off_once_a_later_one_has_run(repository, headless, expected):
    Transcript(repository.root, START, headless).prompt().call(tool="Bash")
    later = Transcript(repository.root, START + 100).prompt().call(tool="Bash").answer()
    assert verdicts(repository) == "running running"
    later.call()
    assert verdicts(repository) == expected


def test_each_work_tree_has_its_own_commits(repository):
    tree = repository.root / ".claude/worktrees/one"
    repository.git("worktree", "add", "-q", "--detach", tree, at=START - 5)
    Transcript(tree, START).work()
    Transcript(repository.root, START + 1).work()
    repository.commit("Over there", at=START + 3, inside=tree)
    assert verdicts(repository) == "keep discard"
    assert [row.status for row in rows(watched_night(tree))] == ["keep"]


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ("merge --no-ff one -m joined", "keep ok discard"),
        ("status", "keep ok discard"),
        ("branch -D one", "ok ok ok"),
    ],
)
def test_a_removed_work_tree_keeps_what_it_left_on_a_branch(repository, then, expected):
    tree = repository.root / ".claude/worktrees/one"
    repository.git("worktree", "add", "-q", tree, at=START - 5)
    for index, folder in enumerate((tree, tree, repository.root)):
        Transcript(folder, START + 100 * index).work()
    repository.commit("From a tool call", at=START + 3, inside=tree)
    repository.commit("By anyone", at=START + 150, inside=tree)
    repository.git("worktree", "remove", tree)
    repository.git(*then.split(), at=LATER)
    assert verdicts(repository) == expected


def test_a_repository_with_no_commit_yet(tmp_path):
    repository = Repository(tmp_path / "new", first_commit=False)
    cycles(repository, None)
    watched = watched_night(repository.root)
    assert ([row.status for row in rows(watched)], watched.look().notes) == (["ok"], ())
    repository.commit("First", at=START + 3)
    assert [row.status for row in rows(watched)] == ["keep"]


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda logs: (logs / "HEAD").write_bytes(b"\xff\n")])
def test_a_history_that_cannot_be_read_gives_no_verdicts_and_says_so(repository, damage):
    cycles(repository, "One", None)
    damage(repository.root / ".git/logs")
    assert verdicts(repository) == "ok ok"
    assert "cannot be read" in watched_night(repository.root).look().notes[0]


def test_a_named_log_has_no_keeps(looptop, repository):
    log = Transcript(repository.root, START).work()
    repository.commit("One", at=START + 3)
    assert looptop("report", log.path, "--by", "cycle", "--json").json["rows"][0]["status"] == "ok"
