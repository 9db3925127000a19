"""An agent's night: which of its sessions are read."""

import os
import time

import pytest
from helpers import append, cycle, jsonl, wait_until
from nights import HOUR, START, Repository, Transcript, iso, run_night, watched_night

from looptop.core.agents.claude.agent import project_name
from looptop.core.live.monitor import Monitor
from looptop.core.live.opening import Request, open_request
from looptop.core.live.past import histories, night_snapshot
from looptop.core.model.settings import Settings


@pytest.fixture
def report(looptop):
    return lambda *args: looptop("report", "--json", *args).json


def inputs(report):
    return [row["input"] for row in report["rows"]]


@pytest.mark.parametrize(
    ("since", "read"),
    [(None, [6, 8]), ("last", [8]), ("all", [2, 4, 6, 8]), ("21h", [4, 6, 8]), (iso(START - 9), [8])],
    ids=["default", "last", "all", "hours", "moment"],
)
def test_the_range_goes_back_to_a_long_pause(report, tmp_path, since, read):
    for tokens, hours_before in ((1, 40), (2, 14.1), (3, 6), (4, 0)):
        Transcript(tmp_path, START - hours_before * HOUR).work(tokens)
    found = report("--claude", *(["--since", since] if since else []))
    assert (found["unit"], inputs(found), found["earlier_sessions"]) == ("cycle", read, 4 - len(read))


@pytest.mark.parametrize(("pause", "read"), [(8 * HOUR, [2, 4]), (8 * HOUR + 1, [4])])
def test_a_night_ends_at_a_pause_of_over_eight_hours(report, tmp_path, pause, read):
    first = Transcript(tmp_path, START - 9 * HOUR).work(1)
    Transcript(tmp_path, first.clock + pause).work(2)
    assert inputs(report("--claude")) == read


def test_a_night_is_a_week_at_most_and_says_where_it_starts(report, tmp_path):
    for hours_before in range(0, 200, 5):
        Transcript(tmp_path, START - hours_before * HOUR).work()
    found = report("--claude")
    assert (len(found["rows"]), found["since"]) == (34, iso(START - 165 * HOUR).replace(".000", ""))
    assert found["earlier_sessions"] == 6


def test_a_persons_work_is_a_day_at_most(report, tmp_path):
    for hours_before in range(30):
        Transcript(tmp_path, START - hours_before * HOUR, headless=False).work()
    found = report("--claude", "--by", "cycle")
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
    assert (report("--claude")["unit"], len(report("--claude", "--by", "step")["rows"])) == ("cycle", 2)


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
    assert watched_night(folder).look().totals.usage.input == 10


def test_later_and_resumed_sessions_are_taken_up_and_old_trouble_does_not_ring(tmp_path):
    old = Transcript(tmp_path, START - 99 * HOUR)
    for _ in range(3):
        old.prompt().fail()
    Transcript(tmp_path, START).work(1)
    watched = watched_night(tmp_path)
    Transcript(tmp_path, START + 6 * HOUR).work(10)
    old.clock = START + 6 * HOUR + 10
    old.work(100)
    wait_until(lambda: watched.look().totals.usage.input == 222)
    assert (watched.look().rows, watched.fired) == (3, [])


def test_a_watch_waits_for_the_first_session(tmp_path):
    watched = watched_night(tmp_path)
    Transcript(tmp_path, START + 6 * HOUR).prompt()
    wait_until(lambda: watched.look().rows)
    assert watched.look().loop.cycles[0].status == "running"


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


def test_a_flag_reads_no_other_agents_logs(looptop, tmp_path):
    Transcript(tmp_path, START).work(5)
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
    opened = open_request(Request(everywhere=True), Settings(), follows=True)
    monitor = Monitor(opened.sources, Settings(), opened.finders)
    monitor.advance()
    old.clock = time.time()
    old.work()
    new = Transcript(tmp_path / "shop", time.time() + 0.002)
    for _ in range(3):
        new.prompt().fail(seconds=0)
    wait_until(lambda: not monitor.advance() and sum(each.rows for each in monitor.snapshots) == 4)
    assert [(snapshot.name, alert.kind) for snapshot, alert in monitor.fired] == [("shop · claude", "same_error")]


def test_a_trace_that_is_named_and_also_found_counts_once(report, tmp_path):
    (tmp_path / "loops").mkdir()
    append(tmp_path / "loops/a.jsonl", jsonl({"cycle": 1, "status": "keep", "input_tokens": 5}))
    assert report("loops", "./loops/a.jsonl")["totals"]["input"] == 5


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    return repository


def verdicts(report):
    return "".join(row["status"][0] for row in report["rows"])


def test_a_persons_day_is_no_part_of_the_night_and_bridges_no_pause(report, shop):
    run_night(shop, START - 28 * HOUR, "k.k.")
    for hours in (20, 14, 7):
        Transcript(shop.root, START - hours * HOUR, headless=False).work(7)
    run_night(shop, START - 3 * HOUR, "kk.k", tokens=100)
    Transcript(shop.root, START, headless=False).work(5)
    found = report("--claude")
    assert (verdicts(found), found["totals"]["input"], found["earlier_sessions"]) == ("kkdk", 800, 7)
    assert (found["mine"]["prompts"], found["mine"]["tokens"]) == (1, 30)
    assert inputs(report("--claude", "--mine", "--by", "cycle")) == [14, 14, 14, 10]
    everything = report("--claude", "--since", "all")
    assert (verdicts(everything), everything["mine"]["prompts"]) == ("kdkdkkdk", 4)
    assert inputs(report("--claude", "--since", "last")) == [5, 5]


def test_a_budget_starts_again_with_each_night(looptop, shop):
    run_night(shop, START - 14 * HOUR, "kkkk", tokens=10_000)
    Transcript(shop.root, START - 6 * HOUR, headless=False).work()
    run_night(shop, START, "k")
    call = ("report", "--claude", "--budget", "50k", "--fail-on", "critical", "--line")
    assert (looptop(*call).code, looptop(*call, "--since", "21h").code) == (0, 1)


def test_a_chat_does_not_end_a_streak_of_errors(looptop, tmp_path):
    for index in range(4):
        Transcript(tmp_path, START + 60 * index).prompt().fail()
    Transcript(tmp_path, START + 600, headless=False).work()
    assert looptop("report", "--claude", "--fail-on", "critical").code == 1


def test_a_short_night_gives_way_to_newer_work_unless_a_limit_asks_for_it(report, tmp_path):
    Transcript(tmp_path, START - 22 * HOUR, headless=False).work(3)
    Transcript(tmp_path, START - 15 * HOUR, headless=False).work(3)
    Transcript(tmp_path, START - 8 * HOUR, headless=False).work(3)
    Transcript(tmp_path, START - HOUR).work(1)
    Transcript(tmp_path, START, headless=False).work(2)
    assert inputs(report("--claude")) == [3] * 6 + [2, 2]
    assert inputs(report("--claude", "--fail-on", "critical")) == inputs(report("--claude", "--budget", "1M")) == [2]


def test_a_night_with_nothing_left_to_do_follows_one_with_keeps(report, shop):
    run_night(shop, START - 50 * HOUR, "k.")
    run_night(shop, START, "....")
    assert verdicts(report("--claude")) == "oooo"
    run_night(shop, START + HOUR, ".")
    found = report("--claude")
    assert (verdicts(found), [alert["kind"] for alert in found["alerts"]]) == ("ddddd", ["no_keep"])


def test_a_loop_inside_a_persons_sessions_is_followed_back_over_days(report, tmp_path):
    for hours_before in (60, 40, 20):
        session = Transcript(tmp_path, START - hours_before * HOUR, headless=False).work(1)
        for _ in range(3):
            session.tick(5 * HOUR).call(2)
    assert inputs(report("--claude")) == [2] * 12


def test_only_the_sessions_that_the_night_needs_are_read(tmp_path):
    for hours_before in range(3, 200, 6):
        Transcript(tmp_path, START - hours_before * HOUR, headless=False).work()
    for night in range(8):
        for index in range(3):
            Transcript(tmp_path, START - night * 24 * HOUR + index * 60).work()
    snapshot = watched_night(tmp_path).look()
    assert (snapshot.rows, len(snapshot.identity.keys)) == (3, 4)


def test_a_log_from_the_future_hides_nothing(report, tmp_path):
    Transcript(tmp_path, START).work(1)
    Transcript(tmp_path, START + 9000 * HOUR).prompt().fail()
    found = report("--claude")
    assert (inputs(found), found["state"]) == ([2], "finished")
    assert any("future" in note for note in found["notes"])


def test_until_takes_the_night_that_was_the_latest_then(report, tmp_path):
    for tokens, hours_before in ((1, 60), (2, 31), (3, 30), (4, 29), (5, 0)):
        Transcript(tmp_path, START - hours_before * HOUR).work(tokens)
    until = ("--until", iso(START - 29.5 * HOUR))
    assert inputs(report("--claude", *until)) == [4, 6]
    assert inputs(report("--claude", *until, "--since", "all")) == [2, 4, 6]


@pytest.mark.parametrize(("since", "tokens"), [(None, 20), (START - 9 * HOUR, 22)], ids=["free", "fixed"])
def test_a_watch_moves_on_to_a_new_night_unless_its_start_is_fixed(tmp_path, since, tokens):
    Transcript(tmp_path, START - 8 * HOUR).work(1)
    watched = watched_night(tmp_path, since=since)
    assert watched.look().totals.usage.input == 2
    Transcript(tmp_path, START + 6 * HOUR).work(10)
    wait_until(lambda: watched.look().totals.usage.input == tokens)


def test_by_night_tells_whether_the_new_prompt_helped(looptop, report, shop):
    run_night(shop, START - 400 * HOUR, "kkk")
    for day, picture in ((4, "k......."), (3, "........"), (2, "kkkkkkk."), (1, "kkkkkkkk")):
        run_night(shop, START - day * 24 * HOUR, picture, text=f"PRIVATE {'old' if day > 2 else 'new'}, day {day}")
    Transcript(shop.root, START - 60 * HOUR, headless=False).work()
    found = report("--claude", "--by", "night")
    rows = [(row["n"], row["cycles"], row["keeps"], row["prompt"]) for row in found["rows"]]
    assert rows == [(1, 8, 1, "A"), (2, 8, 0, "A"), (3, 8, 7, "B"), (4, 8, 8, "B")]
    change = found["summary"]["change"]
    assert (change["what"], change["n"], change["after"]["keeps"], change["is_clear"]) == (["prompt"], 3, 15, True)
    assert (found["totals"]["keeps"], found["alerts"]) == (16, [])
    assert len(report("--claude", "--by", "night", "--since", "all")["rows"]) == 5
    compared = looptop("compare", "--claude", "--json").json
    assert [compared[side]["totals"]["keeps"] for side in "ab"] == [7, 8]


def test_the_history_of_a_watch_comes_newest_first(tmp_path):
    for day in range(20):
        Transcript(tmp_path, START - day * 24 * HOUR).work(day + 1)
    snapshot = watched_night(tmp_path).look()
    stages = list(histories(snapshot))
    assert [(len(each.nights), each.is_complete) for each in stages] == [
        (1, False),
        (3, False),
        (14, False),
        (14, True),
    ]
    assert night_snapshot(snapshot, stages[-1].nights[0].loop).totals.usage.input == 28


def test_with_one_night_compare_takes_its_last_two_sessions(looptop, tmp_path):
    for tokens in (1, 2, 3):
        Transcript(tmp_path, START + 60 * tokens).work(tokens)
    compared = looptop("compare", "--claude", "--json").json
    assert [compared[side]["totals"]["input"] for side in "ab"] == [4, 6]


def test_a_trace_with_times_has_nights_and_one_without_has_none(looptop, report, tmp_path):
    hours = (0, 1, 10, 11, 12)
    append(tmp_path / "t.jsonl", b"".join(cycle(n + 1, timestamp=iso(START + h * HOUR)) for n, h in enumerate(hours)))
    assert [row["cycles"] for row in report("t.jsonl", "--by", "night")["rows"]] == [2, 3]
    assert len(report("t.jsonl")["rows"]) == 5
    append(tmp_path / "u.jsonl", cycle(1))
    assert "no times" in looptop("report", "u.jsonl", "--by", "night").err


def test_cycle_narrows_a_report_to_its_steps(looptop, report, tmp_path):
    Transcript(tmp_path, START).work(1).work(20).work(300)
    found = report("--claude", "--cycle", "2")
    assert (found["unit"], inputs(found), found["totals"]["input"]) == ("step", [20, 20], 40)
    missing = looptop("report", "--claude", "--cycle", "4")
    assert (missing.code, missing.out, "no cycle 4" in missing.err) == (2, "", True)


def test_notes_replaces_the_list_of_files_that_are_no_work(report, shop):
    run_night(shop, START, "k")
    assert verdicts(report("--claude", "--notes", "*.md", "--notes", "file-*")) == "d"
    assert verdicts(report("--claude", "--notes", "")) == "k"


def test_sessions_stay_when_a_work_tree_outside_the_repository_is_gone(report, shop, tmp_path):
    day, trees = tmp_path / "home/.codex/sessions/2027/01/01", tmp_path / "home/.codex/worktrees"
    head = shop.git("rev-parse", "HEAD")
    rollout(day, "a", shop.root, 1, START)
    rollout(day, "b", trees / "1a/shop", 20, START + 60, git={"commit_hash": head})
    rollout(day, "c", trees / "2b/shop", 300, START + 120, git={"commit_hash": "f" * 40})
    assert inputs(report("--codex")) == [1, 20]
    assert sorted(each["totals"]["input"] for each in report("--agents")["loops"]) == [21, 300]


def test_agents_gives_a_line_to_the_night_and_to_each_session_that_may_need_a_look(report, shop):
    now = time.time()
    run_night(shop, START, "k.k")
    for tokens in (1, 2):
        Transcript(shop.root, START + tokens * HOUR, headless=False).work(tokens)
    Transcript(shop.root, START, headless=False, branch="fix-auth").prompt().call(30, "AskUserQuestion")
    Transcript(shop.root, now - 600, headless=False, branch="fix-cart").work(200)
    found = report("--agents")
    assert sorted((each["name"], each["state"], each["totals"]["input"]) for each in found["loops"]) == [
        ("shop · claude", "finished", 6000),
        ("shop · claude · fix-auth", "waiting", 30),
        ("shop · claude · fix-cart", "finished", 400),
        ("shop · claude · yours", "finished", 6),
    ]
    assert found["totals"]["input"] == 6436


def test_sessions_on_one_branch_still_have_names_that_differ(report, tmp_path):
    sessions = [Transcript(tmp_path / "blog", time.time() - 60, headless=False, branch="main").work() for _ in "ab"]
    names = {each["name"] for each in report("--agents")["loops"]}
    assert names == {f"blog · claude · main {each.id[-4:]}" for each in sessions}


def test_a_watch_of_agents_gains_a_line_and_rings_once_for_a_new_question(shop):
    run_night(shop, START, "k")
    opened = open_request(Request(everywhere=True), Settings(), follows=True)
    monitor = Monitor(opened.sources, Settings(), opened.finders)
    wait_until(lambda: not monitor.advance() and not monitor.has_backlog)
    Transcript(shop.root, time.time(), headless=False, branch="fix").prompt().call(1, "AskUserQuestion", seconds=0)
    wait_until(lambda: not monitor.advance() and monitor.fired)
    assert [(snapshot.name, alert.kind) for snapshot, alert in monitor.fired] == [("shop · claude · fix", "waiting")]
    assert [each.part for each in monitor.snapshots] == ["night", "session"]


def test_a_commit_counts_once_between_two_agents(report, shop, tmp_path):
    run_night(shop, START, "k")
    rollout(tmp_path / "home/.codex/sessions/2027/01/01", "a", shop.root, 1, START - 10)
    assert report("--agents")["totals"]["keeps"] == report()["totals"]["keeps"] == 1


@pytest.mark.parametrize("call", [["--claude"], ["--agents"], []])
@pytest.mark.parametrize("obstruct", [os.mkfifo, lambda path: path.symlink_to(path)], ids=["pipe", "link"])
def test_a_log_that_cannot_be_read_is_named_and_the_rest_is_printed(looptop, tmp_path, obstruct, call):
    obstruct(Transcript(tmp_path, START).work(5).path.with_name("odd.jsonl"))
    result = looptop("report", "--json", *call)
    assert (result.code, result.json["totals"]["input"], result.json["totals"]["tokens_are_floor"]) == (2, 10, True)
    assert "odd.jsonl" in result.err


def test_a_home_that_cannot_be_read_is_not_taken_for_an_empty_one(looptop, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.claude").symlink_to(".claude")
    for call in (["--claude"], ["--agents"], []):
        result = looptop("report", *call)
        assert (result.code, "cannot be read" in result.err, "no log" in result.err) == (2, True, False)


def test_later_logs_in_an_unknown_format_make_the_totals_a_floor(report, tmp_path):
    known = Transcript(tmp_path, START).work()
    assert not report("--claude")["totals"]["tokens_are_floor"]
    append(known.path.with_name("new.jsonl"), jsonl({"event": "PRIVATE " * 100}) * 100)
    assert report("--claude")["totals"]["tokens_are_floor"]
