"""Whose commit each is, and when having none is a discard."""

import gc
import os
import shutil
import weakref

import pytest
from stage import HOUR, Stage

from looptop.core.model.loop import once_per_cycle
from looptop.core.model.records import Step

SERVER = "git clone -q --bare . ../origin; git remote add origin ../origin; git clone -q ../origin ../other; "


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


def test_each_verdict(stage):
    stage.cycle("c a")
    commit = stage.sh("git rev-parse --short=7 HEAD")
    stage.cycle()
    stage.cycle("c b; git reset --hard HEAD~")
    stage.refused()
    stage.call(stage.prompt())
    loop = stage.loop()
    assert [(cycle.status, cycle.title, cycle.reason) for cycle in loop.cycles] == [
        ("keep", "Add a", None),
        ("discard", None, "no commit"),
        ("discard", "Add b", "commit undone"),
        ("error", None, "API Error: 401"),
        ("running", None, None),
    ]
    assert (loop.cycles[0].commit, loop.notes) == (commit, ("keeps are commits, matched by time",))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("", "ok ok"),
        ("git -C . commit -m Nothing || true", "discard discard"),
        ("git commit-graph -h || true", "ok ok"),
    ],
)
def test_commits_are_expected_once_one_was_tried(stage, script, expected):
    stage.cycle(script)
    stage.cycle()
    assert stage.verdicts() == expected


@pytest.mark.parametrize(
    ("before", "expected"), [("git checkout -q --orphan new; git rm -rqf .", "ok"), ("true", "discard")]
)
def test_an_empty_commit_that_starts_a_history_is_no_cycles(stage, before, expected):
    stage.cycle(f"{before}; word=commit; git $word -q --allow-empty -m Empty")
    assert stage.verdicts() == expected


@pytest.mark.parametrize(("first", "cycles", "verdict"), [("c a", 5, "discard"), ("c a", 4, "ok"), ("", 5, "ok")])
def test_commits_are_expected_of_a_long_night_after_one_with_keeps(stage, first, cycles, verdict):
    stage.cycle(first, pause=9 * HOUR)
    for _ in range(cycles):
        stage.cycle()
    assert stage.verdicts().split()[1:] == [verdict] * cycles


@pytest.mark.parametrize(
    ("pause", "edits", "next_after", "expected"),
    [
        (100, (), None, "keep"),
        (130, (), None, "ok"),
        (37 * 60, ("other.py",), None, "ok"),
        (37 * 60, ("a.py",), None, "keep"),
        (HOUR + 10, ("a.py",), None, "ok"),
        (900, (), 100, "keep discard"),
        (900, (), 130, "ok ok"),
        (900, (), 0.4, "keep discard"),
    ],
)
def test_the_loops_script_may_commit_for_a_cycle(stage, pause, edits, next_after, expected):
    stage.cycle(edits=edits, pause=pause)
    stage.sh("c a")
    if next_after:
        stage.clock += next_after
        stage.cycle()
    assert stage.verdicts() == expected


def test_a_cycle_that_made_no_tool_call_has_no_commit(stage):
    stage.cycle(pause=3)
    for name in "abc":
        stage.sh(f"c {name}")
        stage.clock += 2
        stage.refused(pause=3)
    assert (stage.verdicts(), stage.loop().cycles[0].standing_commits) == ("keep error error error", 1)


def test_a_persons_chat_does_not_come_between_a_cycle_and_its_scripts_commit(stage):
    stage.cycle(edits=("a.py",))
    stage.cycle(headless=False, pause=600)
    stage.sh("c a")
    assert stage.verdicts() == "keep ok"


@pytest.mark.parametrize(
    ("commands", "expected"),
    [((None, ""), [(1, False)]), (("", ""), [(1, True)]), (("git commit -m a", ""), [(0, False)])],
)
def test_of_open_cycles_the_one_in_a_tool_call_made_it(stage, commands, expected):
    speakers = [stage.prompt(), stage.prompt()]
    for speaker, command in zip(speakers, commands, strict=True):
        stage.call(speaker, command or "")
        if command is None:
            speaker.tool_answered("call", stage.clock + 1)
    stage.sh("c a", after=10)
    for speaker in speakers:
        stage.finish(speaker)
    cycles = enumerate(stage.loop().cycles)
    assert [(place, cycle.keep_is_guess) for place, cycle in cycles if cycle.status == "keep"] == expected


def test_no_commit_counts_for_two_agents_that_are_shown_together(stage):
    ours, theirs = stage.recorder, stage.new_recorder()
    stage.cycle(pause=5)
    stage.cycle("c a", recorder=theirs)
    assert stage.verdicts() == "keep"
    stage.rivals = (theirs,)
    assert stage.verdicts() == "ok"
    stage.recorder, stage.rivals = theirs, (ours,)
    assert stage.verdicts() == "keep"


def test_an_open_cycle_with_no_tool_under_way_takes_no_commit_from_a_later_one(stage):
    stage.prompt(headless=False)
    stage.clock += 10
    stage.cycle(pause=10)
    stage.sh("c a")
    assert stage.verdicts() == "running keep"


@pytest.mark.parametrize(("headless", "expected"), [(True, "error ok"), (False, "running ok")])
def test_an_unattended_cycle_is_cut_off_once_a_later_one_has_run(stage, headless, expected):
    stage.call(stage.prompt(headless=headless))
    stage.clock += 100
    stage.call(later := stage.prompt())
    assert stage.verdicts() == "running running"
    stage.finish(later)
    assert stage.verdicts() == expected


def test_what_was_fetched_is_nobodys(stage):
    stage.cycle(SERVER + "c a")
    stage.cycle("(cd ../other; c u; git push -q); git pull -q --rebase origin main")
    stage.cycle("(cd ../other; c v; git push -q); git fetch -q")
    assert stage.verdicts() == "keep discard discard"


def test_in_a_fresh_clone_commits_go_by_their_authors_times(stage):
    stage.cycle("c a")
    stage.cycle()
    stage.cycle(pause=5)
    stage.sh("c b")
    stage.sh("cd ..; mv shop first; git clone -q first shop; rm -rf first", after=10 * HOUR)
    assert stage.verdicts() == "keep discard keep"


@pytest.mark.parametrize(("seen_as", "expected"), [("/work/shop", "keep discard"), (None, "ok ok")])
def test_commits_from_a_container_count_once_fetched(tmp_path, seen_as, expected):
    stage = Stage(tmp_path, seen_as=seen_as)
    stage.sh(SERVER)
    stage.cycle("cd ../other; c a; git push -q", cwd=tmp_path.joinpath(seen_as or "shop"))
    stage.cycle(cwd=tmp_path.joinpath(seen_as or "shop"))
    stage.sh("git pull -q origin main", after=10 * HOUR)
    assert stage.verdicts() == expected


def test_a_program_that_writes_no_reflog_makes_keeps_too(stage):
    commit = "echo 1 > a.py; git add a.py; git commit-tree -p HEAD -m Quiet $(git write-tree) > ../id"
    stage.cycle(f"{commit}; mv ../id .git/refs/heads/main")
    stage.cycle()
    assert stage.verdicts() == "keep discard"


def test_each_work_tree_has_its_own_commits(stage):
    tree = stage.root / "worktrees/one"
    stage.cycle(f"c a; git worktree add --detach {tree}")
    stage.cycle("c b", cwd=tree)
    stage.cycle(f"cd {tree}; c by_someone")
    stage.cycle(f"cd {tree}; c c", edits=(str(tree / "c.py"),))
    stage.cycle(f"cd {tree}; echo 1 > d.py; git add .; git commit -m d")
    assert stage.verdicts() == "keep keep discard keep keep"


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ("git merge --no-ff one -m joined", "keep discard"),
        ("true", "keep discard"),
        ("git branch -D one", "ok discard"),
    ],
)
def test_a_removed_work_tree_keeps_what_it_left_on_a_branch(stage, then, expected):
    tree = stage.root / "worktrees/one"
    stage.sh(f"git worktree add {tree}", after=-5)
    stage.cycle("echo 1 > a.py; git add .; git commit -m a", cwd=tree)
    stage.cycle()
    stage.sh(f"git worktree remove {tree}; {then}", after=2 * HOUR)
    assert stage.verdicts() == expected
    assert any("work tree is gone" in note for note in stage.loop().cautions) == expected.startswith("ok")


def test_a_work_trees_path_may_be_used_again(stage):
    tree = stage.root / "worktrees/task"
    for name in "ab":
        stage.sh(f"git worktree add -b {name} {tree}")
        stage.cycle(f"c {name}", cwd=tree, pause=300)
        assert set(stage.verdicts().split()) == {"keep"}
        stage.sh(f"git merge {name}; git worktree remove {tree}; git branch -d {name}")
        assert set(stage.verdicts().split()) == {"keep"}


def test_a_subagent_commits_in_a_work_tree_of_its_own(stage):
    tree = stage.root / "worktrees/agent"
    stage.sh(f"git worktree add {tree}", after=-50)
    main = stage.prompt()
    stage.call(main)
    helper = stage.recorder.speaker(main.session.id, "helper")
    helper.works_in(str(tree))
    main.works_in(str(stage.root))
    helper.step(Step(time=stage.clock + 1))
    stage.sh("c a", after=5, cwd=tree)
    stage.finish(main)
    assert stage.verdicts() == "keep"


def test_a_commit_in_a_repository_below_needs_a_tool_call(stage):
    stage.cycle("git init -q app; cd app; c a")
    stage.cycle(pause=5)
    stage.sh("cd app; c b")
    assert stage.verdicts() == "keep discard"
    shutil.rmtree(stage.root / ".git")
    assert stage.verdicts() == "keep discard"


def test_a_repository_that_is_made_during_the_watch(stage):
    shutil.rmtree(stage.root / ".git")
    stage.cycle()
    assert (stage.verdicts(), stage.loop().notes[0][:17]) == ("ok", "no git repository")
    stage.cycle("git init -q; c a")
    assert stage.verdicts() == "discard keep"


def test_a_project_that_was_moved_keeps_its_keeps(stage):
    stage.cycle("c a", cwd=stage.root.parent / "where-it-was")
    assert stage.verdicts() == "keep"


@pytest.mark.parametrize(
    "damage",
    [
        lambda git: (git / "reftable").mkdir(),
        lambda git: os.mkfifo(git / "packed-refs"),
        lambda git: os.mkfifo(git / "commondir"),
        lambda git: os.mkfifo(git / "objects/pack/multi-pack-index"),
        lambda git: ((git / "refs/heads/main").unlink(), os.mkfifo(git / "refs/heads/main")),
        lambda git: ((git / "refs/heads/main").unlink(), (git / "refs/heads/main").symlink_to("main")),
        lambda git: shutil.rmtree(git / "objects"),
        lambda git: [shutil.rmtree(each) for each in git.glob("objects/??")],
    ],
)
def test_a_history_that_cannot_be_read_gives_no_verdicts_and_says_so(stage, damage):
    stage.cycle("c a")
    stage.cycle("git commit || true")
    damage(stage.root / ".git")
    stage.restart_watch()
    assert stage.verdicts() == "ok ok"
    assert "cannot be read" in stage.loop().cautions[0]


def test_a_named_pipe_in_the_reflogs_place_does_not_hang(stage):
    stage.cycle("c a")
    stage.sh("rm .git/logs/HEAD; mkfifo .git/logs/HEAD")
    assert stage.verdicts() == "keep"


def test_cycles_that_have_not_changed_are_reused(stage):
    stage.cycle("c a")
    before = stage.watched()
    stage.cycle("c b")
    assert stage.watched().cycles[0] is before.cycles[0]
    assert stage.watched() is stage.watched()


def test_a_commit_that_is_seen_before_its_tool_calls_line(stage):
    speaker = stage.prompt()
    stage.sh("c a", after=5)
    stage.clock -= 5
    assert stage.verdicts() == "running"
    stage.call(speaker)
    assert stage.verdicts() == "keep"


def test_a_work_tree_is_gone_also_when_another_has_taken_its_path(stage):
    tree = stage.root / "worktrees/task"
    stage.sh(f"git worktree add {tree}", after=-5)
    stage.cycle("git commit --allow-empty -m Lost", cwd=tree)
    stage.sh(f"git worktree remove {tree}; git branch -D task; git worktree add {tree}")
    assert stage.verdicts() == "ok"


def test_a_commit_that_was_pushed_from_here_is_not_taken_for_fetched(stage):
    in_a_tree = "git worktree add -b w ../w; (cd ../w; c a; git push origin w); git worktree remove ../w"
    stage.cycle(SERVER + in_a_tree)
    stage.sh("git -C ../origin branch -f main w; git fetch", after=HOUR)
    assert stage.verdicts() == "keep"


def test_what_was_worked_out_for_a_cycle_goes_when_the_cycle_does(stage):
    class Result: ...

    stage.cycle("c a")
    (cycle,) = stage.loop().cycles
    of_cycle = once_per_cycle(lambda _: Result())
    result = weakref.ref(of_cycle(cycle))
    assert of_cycle(cycle) is result()
    del cycle
    gc.collect()
    assert result() is None
