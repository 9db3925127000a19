"""An agent's night: which of its sessions are read."""

import os
import time

import pytest
from helpers import append, jsonl, wait_until
from nights import HOUR, START, Repository, Transcript, iso, watched_night

from looptop.core.agents.claude.agent import project_name
from looptop.core.live.monitor import Monitor
from looptop.core.live.opening import Request, open_request
from looptop.core.model.settings import Settings


@pytest.fixture
def report(looptop):
    return lambda *args: looptop("report", "--json", *args).json


def inputs(report):
    return [row["input"] for row in report["rows"]]


@pytest.mark.parametrize(
    ("since", "read"), [(None, [6, 8]), ("last", [8]), ("all", [2, 4, 6, 8]), ("21h", [4, 6, 8]), (iso(START - 9), [8])]
)
def test_the_range_goes_back_to_a_long_pause(report, tmp_path, since, read):
    for tokens, hours_before in ((1, 40), (2, 14.1), (3, 6), (4, 0)):
        Transcript(tmp_path, START - hours_before * HOUR).work(tokens)
    found = report("--claude", *(["--since", since] if since else []))
    assert (found["unit"], inputs(found), found["earlier_sessions"]) == ("cycle", read, 4 - len(read))


def test_the_range_is_a_day_at_most_and_says_where_it_starts(report, tmp_path):
    for hours_before in range(30):
        Transcript(tmp_path, START - hours_before * HOUR).work()
    found = report("--claude")
    assert (len(found["rows"]), found["since"]) == (24, iso(START - 23 * HOUR).replace(".000", ""))


def test_a_copied_log_is_as_old_as_its_lines(report, tmp_path):
    old, _ = Transcript(tmp_path, START - 50 * HOUR).work(1), Transcript(tmp_path, START).work(2)
    os.utime(old.path)
    assert inputs(report("--claude")) == [4]


def test_a_time_inside_a_session_cuts_it_there_whatever_a_row_is(report, tmp_path):
    Transcript(tmp_path, START).work(1).work(10).work(100)
    totals = [report("--claude", "--since", iso(START + 9), "--by", unit)["totals"] for unit in ("cycle", "step")]
    assert [(each["rows"], each["input"]) for each in totals] == [(2, 210), (3, 210)]


def test_rows_are_steps_until_a_session_is_unattended(report, tmp_path):
    Transcript(tmp_path, START, headless=False).work().work()
    assert (report("--claude")["unit"], len(report("--claude", "--by", "cycle")["rows"])) == ("step", 2)
    Transcript(tmp_path, START + 60).work()
    assert (report("--claude")["unit"], len(report("--claude", "--by", "step")["rows"])) == ("cycle", 6)


def test_a_repository_takes_in_subfolders_and_the_agents_own_work_trees(report, tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    repository.git("worktree", "add", "-q", ".claude/worktrees/one")
    repository.git("worktree", "add", "-q", "../shop-by-hand")
    folders = ("shop", "shop/src", "shop/.claude/worktrees/one", "shop/.claude/worktrees/gone", "shop-by-hand", "shop2")
    for index, folder in enumerate(folders):
        Transcript(tmp_path / folder, START + 60 * index).work(index + 1)
    monkeypatch.chdir(tmp_path / "shop")
    assert inputs(report("--claude")) == [2, 4, 6, 8]


def test_outside_a_repository_subfolders_are_other_loops(report, tmp_path):
    Transcript(tmp_path, START).work(1)
    Transcript(tmp_path / "sub", START + 60).work(2)
    assert inputs(report("--claude")) == [2]


def test_a_folder_whose_name_was_cut(tmp_path):
    folder = tmp_path / ("x" * 120)
    folder /= "y" * 100
    for cwd, tokens, ending in ((folder, 5, "abc"), (folder.with_name("y" * 101), 7, "def")):
        log = Transcript(tmp_path, START)
        log.path = log.path.parent.with_name(f"{project_name(folder)[:200]}-{ending}") / log.path.name
        log.path.parent.mkdir()
        log._common["cwd"] = str(cwd)
        log.work(tokens)
    assert watched_night(folder).look().summary.totals.input == 10


def test_later_and_resumed_sessions_are_taken_up_and_old_trouble_does_not_ring(tmp_path):
    old = Transcript(tmp_path, START - 99 * HOUR)
    for _ in range(3):
        old.prompt().fail()
    Transcript(tmp_path, START).work(1)
    watched = watched_night(tmp_path)
    Transcript(tmp_path, START + 6 * HOUR).work(10)
    old.clock = START + 6 * HOUR + 10
    old.work(100)
    wait_until(lambda: watched.look().summary.totals.input == 222)
    assert (watched.look().rows, watched.fired) == (6, [])


def test_a_watch_waits_for_the_first_session(tmp_path):
    watched = watched_night(tmp_path)
    Transcript(tmp_path, START + 6 * HOUR).prompt()
    wait_until(lambda: watched.look().rows)
    assert watched.look().trace.status_word(0) == "running"


def rollout(day, thread, cwd, tokens, at, **meta):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    events = (
        {"type": "task_started"},
        {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}},
        {"type": "task_complete"},
    )
    first = {"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd), "source": "exec"} | meta}
    lines = [first, *({"type": "event_msg", "payload": event} for event in events)]
    day.mkdir(parents=True, exist_ok=True)
    append(day / f"rollout-{thread}.jsonl", jsonl(*({"timestamp": iso(at + 5 * i)} | x for i, x in enumerate(lines))))


def test_a_subagent_that_is_stored_apart_goes_with_its_parent(report, tmp_path):
    day, spawned = tmp_path / "home/.codex/sessions/2027/01/01", {"thread_spawn": {"parent_thread_id": "b"}}
    rollout(day, "a", tmp_path, 1, START)
    rollout(day, "b", tmp_path, 20, START + 100)
    rollout(day, "c", "/elsewhere", 300, START + 200)
    rollout(day, "d", tmp_path, 4000, START + 107, source={"subagent": spawned})
    found = report("--codex", "--since", "last")
    assert (inputs(found), found["earlier_sessions"]) == ([4020], 1)


def test_the_home_folder_is_read_only_when_asked(looptop, tmp_path):
    Transcript(tmp_path, START).work(5)
    assert looptop("report").code == 2
    assert "no log for this folder" in looptop("report", "--codex").err


def test_a_folder_of_logs_is_a_loop_for_each_working_folder(report, tmp_path):
    logs = [Transcript(tmp_path / name, START + 60 * index).work() for index, name in enumerate("aab")]
    fork = logs[0].path.read_bytes().replace(logs[0].id.encode(), b"fork")
    logs[0].path.with_name("fork.jsonl").write_bytes(fork)
    loops = report(tmp_path / "home/.claude/projects")["loops"]
    assert sorted((each["name"], each["totals"]["rows"], each["totals"]["input"]) for each in loops) == [
        ("a · claude", 2, 4000),
        ("b · claude", 1, 2000),
    ]


def test_numbered_files_of_one_result_are_one_loop_in_counting_order(looptop, report, tmp_path):
    (tmp_path / "out").mkdir()
    for n in (9, 10, 11, 12):
        result = {"type": "result", "subtype": "success", "session_id": f"s{n}", "usage": {"input_tokens": n}}
        append(tmp_path / f"out/run-{n}.json", jsonl(result | {"is_error": n > 9, "result": "down"}))
    (loop,) = report("out")["loops"]
    assert (loop["name"], loop["totals"]["input"]) == ("run-*.json", 42)
    assert [(each["kind"], each["first"], each["active"]) for each in loop["alerts"]] == [("same_error", 2, True)]


def test_agents_lists_the_folders_of_the_last_day(report, tmp_path):
    Transcript(tmp_path / "shop", START).work()
    Transcript(tmp_path / "shop", START - 30 * HOUR).work()
    Transcript(tmp_path / "blog", START - 30 * HOUR).work()
    rollout(tmp_path / "home/.codex/sessions/2027/01/01", "a", tmp_path / "docs", 1, START)
    loops = report("--agents")["loops"]
    assert sorted((each["name"], each["totals"]["rows"]) for each in loops) == [
        ("docs · codex", 1),
        ("shop · claude", 1),
    ]
    assert len(report("--agents", "--since", "all")["loops"]) == 3


def test_agents_rings_for_a_new_folders_first_trouble_and_not_for_a_resumed_ones_past(tmp_path):
    old = Transcript(tmp_path / "blog", START - 99 * HOUR).prompt().fail().prompt().fail().prompt().fail()
    opened = open_request(Request((), everywhere=True), Settings(), follows=True)
    monitor = Monitor(opened.sources, Settings(), opened.finders)
    monitor.advance()
    old.clock = time.time()
    old.work()
    new = Transcript(tmp_path / "shop", time.time() + 0.002)
    for _ in range(3):
        new.prompt().fail(seconds=0)
    wait_until(lambda: not monitor.advance() and sum(each.rows for each in monitor.snapshots) == 7)
    assert [(snapshot.name, alert.kind) for snapshot, alert in monitor.fired] == [("shop · claude", "same_error")]


def test_a_trace_that_is_named_and_also_found_counts_once(report, tmp_path):
    (tmp_path / "loops").mkdir()
    append(tmp_path / "loops/a.jsonl", jsonl({"cycle": 1, "status": "keep", "input_tokens": 5}))
    assert report("loops", "./loops/a.jsonl")["totals"]["input"] == 5
