"""What a commit holds and whether it stands, against real git."""

import os
import random

import pytest
from stage import HOUR, Stage

from looptop.core.git.fates import is_note
from looptop.core.model.records import Lines

SERVER = "git clone -q --bare . ../origin; git remote add origin ../origin; git clone -q ../origin ../other; "
SQUASH_ON_THE_SERVER = """git push -q origin HEAD:pr
(cd ../other; git fetch -q; git merge -q --squash origin/pr; git commit -qm 'All (#1)'; git push -q origin main :pr)
git fetch -qp; git reset -q --hard origin/main"""
PATCH = "git switch -q --detach; c p; git format-patch -1 --stdout > ../patch; git switch -q main; "


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


@pytest.mark.parametrize(
    ("next_day", "expected"),
    [
        (["git revert --no-edit HEAD~1"], "keep discard keep"),
        (["git revert --no-edit HEAD~1", "git revert --no-edit HEAD"], "keep keep keep"),
        (["git revert --no-edit HEAD~1", "git reset --hard HEAD~1"], "keep keep keep"),
        (["git revert -n HEAD~2; git commit -m 'a was slower'"], "discard keep keep"),
        (["git rm b.py c.py; git commit -m 'Both were slower'"], "keep discard discard"),
        (["git gc -q", "git revert --no-edit HEAD~2", "git gc -q"], "discard keep keep"),
        (["git reset --hard HEAD~2"], "keep discard discard"),
        (["git reset --hard HEAD~2", "git reset --hard ORIG_HEAD"], "keep keep keep"),
        (["git commit --amend -m other"], "keep keep keep"),
        (["git commit --amend -m other", "git reset --hard HEAD~1"], "keep keep discard"),
        (["git checkout -b side HEAD~3"], "keep keep keep"),
        (["git checkout -b side", "git reset --hard HEAD~3", "git checkout main"], "keep keep keep"),
        (["git checkout --detach", "git branch -D main"], "keep keep keep"),
        (["git rebase --force-rebase HEAD~3"], "keep keep keep"),
        (["git rebase --force-rebase HEAD~3", "git reset --hard HEAD~1"], "keep keep discard"),
        (["git rebase --force-rebase HEAD~3", "git revert --no-edit HEAD~1"], "keep discard keep"),
        (["git rebase --onto HEAD~2 HEAD~"], "keep discard keep"),
        (["git reset --soft HEAD~3; git commit -m All"], "keep keep keep"),
        (["git reset --soft HEAD~2; git commit -m Two", "git revert --no-edit HEAD"], "keep discard discard"),
        (["git branch night; git reset --hard HEAD~3"], "keep keep keep"),
        (["git branch n; git reset --hard HEAD~2; git pack-refs --all", "git branch -D n"], "keep discard discard"),
        (["git branch side HEAD~1; git reset --hard HEAD~3", "git merge --no-ff side -m joined"], "keep keep discard"),
        (["git reset --hard HEAD~2; git merge --no-ff ORIG_HEAD", "git revert -m1 HEAD"], "keep discard discard"),
        (["git reset --hard HEAD~3; git cherry-pick ORIG_HEAD~1"], "discard keep discard"),
        (["git worktree add -b w ../w", "git -C ../w reset --hard HEAD~3"], "keep keep keep"),
    ],
    ids=str,
)  # fmt: skip
def test_what_a_person_does_the_next_day(stage, next_day, expected):
    for name in "abc":
        stage.cycle(f"c {name}")
    stage.clock += 10 * HOUR
    for script in next_day:
        stage.sh(script, after=5)
        stage.watched()
    assert stage.verdicts() == expected


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ("", "no commit"),
        ("c b; git reset -q --hard HEAD~", "commit undone"),
        ("git switch -qc try; c b; git switch -q main; git branch -qD try", "commit undone"),
        ("c b; git checkout -qB main HEAD~", "commit undone"),
        ("c b; note a.log; git reset --hard HEAD~2; git checkout ORIG_HEAD a.log; git commit -m n", "commit undone"),
        ("git commit --allow-empty -m Checkpoint", "no new work"),
        ("git commit --amend -m Words", "no new work"),
        ("git rebase --force-rebase HEAD~", "no new work"),
        ("git switch -c side HEAD~; git merge --no-ff main -m joined", "no new work"),
        ("git switch -c side HEAD~; git merge --squash main; git commit --no-edit", "no new work"),
        ("git switch -c side HEAD~; git cherry-pick main", "no new work"),
        ("note TODO.md", "notes only: TODO.md"),
        ("c b; git reset -q --hard HEAD~; c c", None),
        ("c b; c c; git reset -q --hard HEAD~", None),
        ("echo 1 >> a.py; git commit -a --amend --no-edit", None),
        ("note guide.md", None),
        ("export GIT_REFLOG_ACTION=loop; c b", None),
    ],
)  # fmt: skip
def test_a_cycle_that_is_no_keep_says_why(stage, second, reason):
    stage.cycle("c a")
    stage.cycle(second)
    assert stage.reasons() == [None, reason]
    assert stage.verdicts() == ("keep discard" if reason else "keep keep")


def test_a_revert_is_no_keep_unless_no_cycle_made_what_it_reverts(stage):
    stage.cycle("git revert --no-edit HEAD")
    stage.cycle("c a")
    stage.cycle("git revert --no-edit HEAD")
    assert stage.reasons() == [None, "commit undone", "revert"]


def test_an_amend_that_is_reset_away_is_undone_and_its_original_stands(stage):
    stage.cycle("c a")
    stage.cycle("echo 1 >> a.py; git commit -a --amend --no-edit; git reset --hard HEAD@{1}")
    assert stage.verdicts() == "keep discard"


def test_picking_or_rewording_an_old_commit_is_no_work_and_a_patch_from_outside_is(stage):
    stage.clock -= 100 * HOUR
    stage.sh(
        f"git switch -c old; c o; git switch main; {PATCH} git reflog expire --expire=now --all; git gc --prune=now"
    )
    stage.clock += 100 * HOUR
    for script in ("git commit --amend -m Begin", "git cherry-pick old", "git am ../patch"):
        stage.cycle(script)
    assert stage.reasons() == ["no new work", "no new work", None]


def test_work_on_one_file_stands_when_the_server_squashes_it(stage):
    stage.cycle(SERVER + "c a")
    stage.cycle("more a")
    stage.sh(SQUASH_ON_THE_SERVER, after=10 * HOUR)
    assert stage.verdicts() == "keep keep"


def test_a_pushed_attempt_stands_until_its_remote_branch_is_deleted(stage):
    stage.cycle(SERVER + "c a; git push origin HEAD:try; git reset --hard HEAD~")
    assert stage.verdicts() == "keep"
    stage.sh("git push origin :try", after=HOUR)
    assert stage.verdicts() == "discard"


def test_a_reflog_that_is_replaced_by_one_no_smaller_is_read_again(stage):
    stage.cycle("c a")
    stage.cycle("c b; git reset --hard HEAD~")
    stage.sh("rm .git/logs/refs/heads/main")
    assert stage.reasons() == [None, "commit undone"]
    reflog = stage.root / ".git/logs/HEAD"
    lines = reflog.read_bytes().splitlines(keepends=True)
    (reflog.parent / "new").write_bytes(lines[0] * 9 + lines[1])
    os.replace(reflog.parent / "new", reflog)
    assert stage.reasons() == [None, "no commit"]


def test_a_keep_goes_by_its_largest_commit_and_counts_work_alone(stage):
    binary, renamed = r"printf 'a\0b\n' > a.png", "git mv start.py begin.py"
    stage.cycle(
        f"seq 50 > big.py; {binary}; {renamed}; git add -A; git commit -qm 'Add caching'; c small; note PLAN.md"
    )
    stage.cycle("seq 2 60 | sed s/^7$/x/ > big.py; git commit -qam Draft; c x; git commit -q --amend -m Final")
    first, second = stage.loop().cycles
    assert (first.title, first.standing_commits, first.files, first.lines) == ("Add caching", 3, 5, Lines(51, 0))
    assert (second.title, second.standing_commits, second.files, second.lines) == ("Draft", 2, 2, Lines(12, 2))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *((path, True) for path in ("run.LOG", ".ralph/a.py", "sub/.beads/x", "results.tsv", "docs/results.md")),
        *((path, True) for path in ("TODO.md", "fix_plan.md", "a/progress-2.txt", "prd.json", "rastros.jsonl")),
        *((path, False) for path in ("docs/plan.md", "planet.md", "plan.py", "README.md", "notes/a.md", "blog")),
    ],
)
def test_notes(path, expected):
    assert is_note(path, None) is expected


def test_patterns_replace_the_usual_notes():
    paths = ("TODO.md", "a/b.RST", "state/x")
    assert [is_note(path, ("*.rst", "state/*")) for path in paths] == [False, True, True]
    assert not any(is_note(path, ("",)) for path in paths)


@pytest.mark.parametrize("seed", range(12))
def test_random_histories_give_the_verdicts_that_were_meant(stage, seed):
    rng, expected = random.Random(seed), []
    on_main = {}  # the file of each cycle whose commit main has
    for index in range(rng.randrange(4, 9)):
        name, tree = f"f{index}", f"../w{index}"
        in_a_tree = f"git worktree add -b {name} {tree}; (cd {tree}; c {name})"
        script, verdict, is_on_main = rng.choice(
            [
                (f"c {name}", "keep", True),
                (f"c {name}; note", "keep", True),
                (f"c {name}; git commit --amend -m 'Add {name}' --date=now", "keep", True),
                (f"{in_a_tree}; git merge {name}; git worktree remove {tree}", "keep", True),
                (f"git switch -c {name}; c {name}; git switch main", "keep", False),
                (f"git switch -c {name}; c {name}; git switch main; git branch -D {name}", "discard", False),
                (f"c {name}; git reset --hard HEAD~", "discard", False),
                (f"c {name}; git revert --no-edit HEAD", "discard", False),
                ("note", "discard", False),
                ("git commit --allow-empty -m Nothing", "discard", False),
            ]
        )  # fmt: skip
        stage.cycle(script)
        expected.append(verdict)
        if is_on_main:
            on_main[index] = f"{name}.py"
    stage.clock += 10 * HOUR
    for _ in range(rng.randrange(4)):
        script = rng.choice(["git gc -q", "git rebase --force-rebase --root", "c mine$RANDOM", "remove"])
        if script == "remove" and on_main:
            index = rng.choice(list(on_main))
            script, expected[index] = f"git rm {on_main.pop(index)}; git commit -m Worse", "discard"
        stage.sh("true" if script == "remove" else script, after=60)
        stage.watched()
    assert stage.verdicts().split() == expected


def test_two_attempts_at_one_file_in_one_second_are_no_copies_of_each_other(stage):
    stage.cycle("more start; git reset --hard HEAD~; more start")
    assert [commit.stands for commit in stage.loop().cycles[0].commits] == [False, True]
