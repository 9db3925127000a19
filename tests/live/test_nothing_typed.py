"""What is read when no path and no agent is given."""

import os
from pathlib import Path

import pytest
from helpers import REHEARSAL, append, cycle, cycles, jsonl, wait_until
from nights import HOUR, START, Repository, Transcript, iso, run_night

from looptop.core.live import nothing_typed
from looptop.tui.cli.inputs import Inputs, Invocation
from looptop.tui.cli.settings import SettingsFiles

BOX = Path("/srv/box/app")


@pytest.fixture
def shop(tmp_path, monkeypatch):
    repository = Repository(tmp_path / "shop")
    monkeypatch.chdir(repository.root)
    return repository


def statuses(result):
    return [row["status"] for row in result.json["rows"]]


def bare_watch():
    return Inputs(Invocation(SettingsFiles.read(os.environ), takes_stdin=False), {}).monitor([], list_prices=False)


def shown_by(monitor):
    while monitor.advance():
        pass
    return [(each.name, each.rows) for each in monitor.snapshots]


def pi_session(tmp_path, folder, at):
    sessions = tmp_path / "home/.pi/agent/sessions" / f"--{str(folder)[1:].replace('/', '-')}--"
    sessions.mkdir(parents=True, exist_ok=True)
    reply = {"role": "assistant", "content": [], "usage": {"input": 5, "output": 1}, "stopReason": "stop"}
    lines = (
        {"type": "session", "version": 3, "id": f"s{at}", "cwd": str(folder)},
        {"type": "message", "id": "a", "message": {"role": "user", "content": "PRIVATE"}},
        {"type": "message", "id": "b", "parentId": "a", "message": reply},
    )
    append(sessions / f"{at}.jsonl", jsonl(*(line | {"timestamp": iso(at)} for line in lines)))


def test_the_courses_trace_comes_before_an_agent_and_only_a_guess_is_named(looptop, shop):
    run_night(shop, START, "k.k")
    result = looptop("report", "--json")
    assert (statuses(result), "Claude Code (--claude)" in result.err) == (["keep", "discard", "keep"], True)
    assert looptop("report", "--line").err == ""
    (shop.root / "rastros.jsonl").write_bytes(REHEARSAL)
    result = looptop("report", "--json")
    assert (len(statuses(result)), result.err) == (6, "")


def test_a_trace_that_rastro_names_must_be_there(looptop, shop, monkeypatch):
    run_night(shop, START, "k")
    monkeypatch.setenv("RASTRO", "mine.jsonl")
    assert looptop("report") == (2, "", "looptop: mine.jsonl: No such file or directory\n")


@pytest.mark.parametrize(("hours_apart", "tokens"), [(0, 4000), (5, None)])
def test_experiments_are_joined_to_the_agent_that_worked_at_their_times(looptop, shop, hours_apart, tokens):
    Transcript(shop.root, START - hours_apart * HOUR, headless=False).work().work()
    commits = [shop.commit("Try", at=START + seconds) for seconds in (3, 9)]
    rows = "".join(f"{commit}\t0.9{9 - n}\tkeep\tidea\n" for n, commit in enumerate(commits))
    (shop.root / "results.tsv").write_text("commit\tval_bpb\tstatus\tdescription\n" + rows)
    totals = looptop("report", "--json").json["totals"]
    assert (totals["rows"], totals["best_score"], totals["input"]) == (2, 0.98, tokens)


def test_a_table_of_something_else_does_not_hide_the_agent(looptop, shop):
    run_night(shop, START, "k")
    (shop.root / "results.tsv").write_text("city\tpeople\nRecife\t1488920\n")
    assert statuses(looptop("report", "--json")) == ["keep"]


def test_agents_of_the_same_day_give_an_overview(looptop, shop, tmp_path):
    run_night(shop, START - 500 * HOUR, "k")
    pi_session(tmp_path, shop.root, START - 525 * HOUR)
    assert statuses(looptop("report", "--json")) == ["keep"]
    pi_session(tmp_path, shop.root, START - 523 * HOUR)
    assert sorted(each["name"] for each in looptop("report", "--json").json["loops"]) == ["shop · claude", "shop · pi"]


@pytest.mark.parametrize("flags", [[], ["--claude"]])
def test_with_sessions_only_in_other_work_trees_those_are_shown(looptop, shop, tmp_path, flags):
    for name in ("auth", "cart"):
        shop.git("worktree", "add", "-q", f"../{name}")
        Transcript(tmp_path / name, START).work()
    loops = looptop("report", "--json", *flags).json["loops"]
    assert sorted(each["name"] for each in loops) == ["auth · claude", "cart · claude"]


@pytest.mark.parametrize("flags", [[], ["--claude"]])
def test_an_agent_in_a_container_is_hinted_at_and_read_with_seen_as(looptop, shop, flags):
    for index in range(3):
        Transcript(BOX, START + 600 * index).work()
    shop.commit("Fix", at=START + 603)
    refusal = looptop("report", *flags)
    assert (refusal.code, f"--seen-as {BOX}" in refusal.err) == (2, True)
    assert statuses(looptop("report", "--json", "--seen-as", BOX, *flags)) == ["discard", "keep", "discard"]


def test_agents_takes_seen_as_too(looptop, shop):
    Transcript(BOX, START).work()
    shop.commit("Fix", at=START + 3)
    (loop,) = looptop("report", "--agents", "--json", "--seen-as", BOX).json["loops"]
    assert (loop["name"], loop["totals"]["keeps"]) == ("shop · claude", 1)


def test_a_watch_waits_then_takes_the_agent_and_then_the_courses_trace(shop):
    monitor = bare_watch()
    assert shown_by(monitor) == [("a loop in this folder", 0)]
    run_night(shop, START, "kk")
    wait_until(lambda: shown_by(monitor) == [("shop · claude", 2)])
    (shop.root / "rastros.jsonl").write_bytes(cycles([1, 2, 3], status="erro"))
    wait_until(lambda: shown_by(monitor) == [("rastros.jsonl", 3)])
    assert (monitor.is_overview, [alert.kind for _, alert in monitor.fired]) == (False, ["same_error"])


def test_scores_in_a_subfolder_are_hinted_at(looptop, tmp_path):
    def hints():
        return [note for note in looptop("report", "--json").json["notes"] if "--scores" in note]

    table = tmp_path / "system/results.tsv"
    table.parent.mkdir()
    (tmp_path / "rastros.jsonl").write_bytes(cycle(1))
    table.write_text("ciclo\tcommit\tbase\tnovo\tstatus\tdescricao\n1\t-\t0.6\t0.7\tkeep\ttry\n")
    assert ["--scores system/results.tsv" in hint for hint in hints()] == [True]
    table.write_text(table.read_text().replace("keep", "discard"))
    assert hints() == []


def test_mine_says_so_where_only_a_loop_has_worked(looptop, shop):
    run_night(shop, START, "k.k")
    assert "no session of your own was found" in looptop("report", "--mine").out


def test_a_night_outside_any_repository_says_why_it_has_no_keeps(looptop, tmp_path):
    for at in (START, START + 60):
        Transcript(tmp_path / "gone", at).work()
    recap = " ".join(looptop("report", "--agents", "--summary").out.split())
    assert "No git repository was found" in recap
    assert "No cycle made a commit" not in recap


def test_in_a_subfolder_it_names_the_folder_that_the_agent_worked_in(looptop, shop, monkeypatch):
    (shop.root / "docs").mkdir()
    monkeypatch.chdir(shop.root / "docs")
    assert "has worked in" not in looptop("report").err
    run_night(shop, START, "k")
    assert f"an agent has worked in {shop.root}," in looptop("report").err


def test_a_current_folder_that_was_removed_is_named_and_stops_no_overview(looptop, shop, tmp_path, monkeypatch):
    run_night(shop, START, "k")
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    for flags in ([], ["--claude"]):
        assert "the current folder has been removed" in looptop("report", *flags).err
    assert looptop("report", "--agents", "--json").json["loops"][0]["totals"]["keeps"] == 1


def test_a_watch_that_had_nothing_tells_what_it_has_found(shop):
    inputs, told = Inputs(Invocation(SettingsFiles.read(os.environ), takes_stdin=False), {}), []
    monitor = inputs.monitor([], list_prices=False, on_found=lambda: told.append(inputs.what_was_found))
    run_night(shop, START, "k")
    wait_until(lambda: shown_by(monitor) == [("shop · claude", 1)])
    assert told == ["this folder's logs of Claude Code (--claude)"]


def test_a_watch_of_one_agent_takes_in_another_that_begins_to_work(looptop, shop, tmp_path, monkeypatch):
    monkeypatch.setattr(nothing_typed, "_PAUSE_FOR_OTHER_AGENTS", 0)
    monkeypatch.setattr(nothing_typed, "_SHARE_FOR_OTHER_AGENTS", 1)
    run_night(shop, START, "kk")
    monitor = bare_watch()
    assert (shown_by(monitor), monitor.is_overview) == ([("shop · claude", 2)], False)
    pi_session(tmp_path, shop.root, START + HOUR)
    wait_until(lambda: shown_by(monitor) == [("shop · claude", 2), ("shop · pi", 1)])
    assert monitor.is_overview
    assert {each["name"] for each in looptop("report", "--json").json["loops"]} == {"shop · claude", "shop · pi"}
