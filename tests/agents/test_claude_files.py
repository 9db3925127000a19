"""Where Claude Code's transcripts and their subagents' files are, and what its processes say of themselves."""

import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from agent_logs import (
    SECRET,
    START,
    counts,
    drain,
    is_lower_bound,
    loop_in,
    save,
    stored,
    totals,
)
from claude_lines import (
    answer,
    attachment,
    by_a_person,
    cost_state,
    line,
    of_subagent,
    prompt,
    queued,
    reply,
    streamed,
    system,
)
from helpers import Watched, append, as_report, jsonl, read, wait_until

from looptop.core.agents.base import About
from looptop.core.agents.claude import processes
from looptop.core.agents.claude.agent import ClaudeCode, project_name
from looptop.core.findings.states import agent_state
from looptop.core.formats.recorder import Recorder
from looptop.core.formats.registry import Formats
from looptop.core.model.records import spent_on


@pytest.fixture
def agent(tmp_path):
    return ClaudeCode({"HOME": str(tmp_path)})


@pytest.fixture
def project(agent):
    return agent.root / "-w"


def test_project_names():
    assert project_name(Path("/srv/demo_app.v2/ação/😀")) == "-srv-demo-app-v2-a--o---"


def test_a_long_name_is_matched_by_its_start_and_a_chosen_one_as_it_is():
    folder = Path("/" + "long/" * 60)
    named = {"CLAUDE_CODE_PROJECT_DIR_NAME": "mine"}
    assert ClaudeCode({}).may_hold(f"{project_name(folder)[:200]}-1x2y3z", folder)
    assert ClaudeCode(named | {"CLAUDE_CONFIG_DIR": "/c"}).may_hold("mine", folder)
    assert not ClaudeCode(named).may_hold("mine", folder)


def test_a_session_is_known_by_its_first_lines_and_a_saved_stream_is_none(agent, project):
    log = save(project / "s.jsonl", {"type": "summary", "leafUuid": "u"}, queued(1), prompt(2))
    stream = save(project / "t.jsonl", streamed(reply(1, 1000)))
    save(project / "agent-x.jsonl", *of_subagent("x", reply(1, 500)))
    assert agent.sessions(Path("/w")).keys() == {str(log), str(stream)}
    assert (agent.about(str(log)), agent.about(str(stream))) == (About("s", "/w", START + 1, headless=True), None)


@pytest.mark.parametrize("named_by", ["the file beside it", "its lines", "the call", "nothing"])
def test_a_subagent_is_shown_by_its_type(agent, project, named_by):
    given = {"subagent_type": "Explore"} if named_by == "the call" else {}
    own = {"attributionAgent": "Explore"} if named_by == "its lines" else {}
    save(project / "s.jsonl", prompt(0), reply(1, 1000, "Agent", given=given))
    log = save(project / "s/subagents/agent-x.jsonl", *of_subagent("x", prompt(2), reply(3, 500, **own)))
    if named_by == "the file beside it":
        save(log.with_suffix(".meta.json"), {"agentType": "Explore", "description": SECRET})
    assert [row.agent for row in stored(agent).rows] == [None, "x" if named_by == "nothing" else "Explore"]


def test_a_subagent_that_starts_before_the_transcript_is_part_of_its_first_turn(agent, project):
    log = save(project / "s.jsonl", prompt(5), reply(6, 1000))
    save(project / "agent-x.jsonl", *of_subagent("x", prompt(0), reply(1, 500)))
    for loop in (stored(agent), Watched(log).look().loop):
        assert (totals(loop), len(loop.turns)) == ((1500, 20), 1)


@pytest.mark.parametrize(
    "place", ["s/subagents/agent-x.jsonl", "s/subagents/workflows/w/agent-x.jsonl", "agent-x.jsonl"]
)
def test_a_subagent_that_appears_during_the_watch_counts_but_stays_off_the_curve(tmp_path, place):
    main = save(tmp_path / "s.jsonl", reply(0, 1000, "Agent"))
    watched = Watched(main)
    save(tmp_path / "agent-other.jsonl", *of_subagent("z", reply(1, 700, sessionId="other")))
    save(tmp_path / place, *of_subagent("x", reply(2, 190_000)), reply(0, 1000, "Agent"))
    wait_until(lambda: len(watched.look().loop.steps) == 2)
    append(main, jsonl(reply(3, 3000)))
    result = as_report(watched.look())
    assert (result["totals"]["input"], result["growth"]["per_step"], result["alerts"]) == (194_000, 2000, [])


def test_a_subagent_that_is_found_after_the_total_is_not_counted_twice(tmp_path):
    watched = Watched(
        save(tmp_path / "s.jsonl", prompt(0), reply(1, 1000, "Agent"), reply(5, 2000), cost_state(3500, 30))
    )
    save(tmp_path / "s/subagents/agent-x.jsonl", *of_subagent("x", reply(2, 500)))
    wait_until(lambda: len(watched.look().loop.steps) == 3)
    assert (totals(watched.look().loop)[0], spent_on(watched.look().loop.rows).rounded_usd) == (3500, 1)


def test_a_subagents_file_opened_alone_has_a_curve(looptop, tmp_path):
    log = save(tmp_path / "agent-x.jsonl", *of_subagent("x", prompt(0), reply(1, 500, "Read"), reply(2, 900)))
    assert looptop("report", log, "--json").json["growth"]["per_step"] == 400


def test_a_call_behind_half_an_attachment_is_not_skipped_with_it():
    half, whole = (
        json.dumps(line, separators=(",", ":")) for line in (attachment(1, "file", content="x" * 9000), reply(2, 1000))
    )
    assert counts(loop_in(read(f"{half[:8000]}{whole}\n", "claude"))) == [(1000, 10)]


@pytest.mark.parametrize(("on_disk", "in_the_log"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_folder_with_accents_is_found_in_either_form(agent, on_disk, in_the_log):
    folder, written = (unicodedata.normalize(form, "/srv/ação") for form in (on_disk, in_the_log))
    log = save(agent.root / project_name(written) / "s.jsonl", prompt(0, cwd=written))
    assert list(agent.sessions(Path(folder))) == [str(log)]
    assert agent.is_filed_under(str(log), Path(folder))


def test_two_folders_that_share_a_name_are_told_apart(agent):
    log = str(save(agent.root / "-a-b/s.jsonl", prompt(0, cwd="/a.b")))
    assert (agent.is_filed_under(log, Path("/a.b")), agent.is_filed_under(log, Path("/a/b"))) == (True, False)


@pytest.mark.parametrize(
    ("tool", "outcome", "place"),
    [
        ("Agent", {"status": "completed", "agentId": "x"}, "s/subagents/agent-x.jsonl"),
        ("Workflow", {"status": "async_launched", "runId": "wf"}, "s/subagents/workflows/wf/agent-x.jsonl"),
    ],
)
def test_the_totals_are_a_lower_bound_while_a_subagents_file_is_missing(agent, project, tool, outcome, place):
    save(project / "s.jsonl", prompt(0), reply(1, 1000, tool), answer(3, tool, toolUseResult=outcome), reply(4, 2000))
    assert is_lower_bound(stored(agent))
    save(project / place, *of_subagent("x", reply(2, 500)))
    assert not is_lower_bound(stored(agent))


def test_a_subagents_file_does_not_make_up_for_a_summary(agent, project):
    ran = [reply(1, 1000, "Agent"), answer(3, "Agent", toolUseResult={"agentId": "x"})]
    save(project / "s.jsonl", prompt(0), *ran, system(4, "compact_boundary"), reply(5, 400))
    save(project / "s/subagents/agent-x.jsonl", *of_subagent("x", reply(2, 500)))
    assert is_lower_bound(stored(agent))


# sessions/PID.json


@pytest.fixture(scope="module")
def dead_pid():
    process = subprocess.Popen([sys.executable, "-c", ""])
    process.wait()
    return process.pid


def save_status(agent, status, pid=None, **more):
    pid = pid or os.getpid()
    facts = {"pid": pid, "sessionId": "s", "cwd": str(agent.root), "name": SECRET, "status": status}
    return save(agent.root.with_name("sessions") / f"{pid}.json", facts | more)


IN_MID_TURN = by_a_person(prompt(0), reply(1, 1000, "Bash"), answer(2, "Bash"))
AFTER_A_TURN = by_a_person(prompt(0), reply(1, 1000))


@pytest.mark.parametrize(
    ("lines", "status", "state"),
    [
        (IN_MID_TURN, {"status": "waiting", "waitingFor": "permission prompt"}, "waiting"),
        (IN_MID_TURN, {"status": "waiting", "waitingFor": "dialog open"}, "working"),
        (AFTER_A_TURN, {"status": "waiting", "waitingFor": "dialog open"}, "finished"),
        (AFTER_A_TURN, {"status": "busy"}, "working"),
        (AFTER_A_TURN, {"status": "shell"}, "finished"),
        (AFTER_A_TURN, {"status": "waiting", "sessionId": "another"}, "finished"),
        (AFTER_A_TURN, {"status": ["new"], "pid": {}}, "finished"),
    ],
)
def test_the_state_that_a_process_gives_itself(agent, project, lines, status, state):
    save(project / "s.jsonl", *lines)
    save_status(agent, **status)
    assert agent_state(stored(agent)) == state


@pytest.mark.parametrize(
    ("where", "state"),
    [({}, "failed"), ({"pidDomain": "linux:other:pid:[1]"}, "waiting"), ({"cwd": "/not/on/this/machine"}, "waiting")],
)
def test_a_process_that_has_died_has_failed_unless_that_cannot_be_told(agent, project, dead_pid, where, state):
    save(project / "s.jsonl", *IN_MID_TURN)
    save_status(agent, "waiting", dead_pid, **where)
    assert agent_state(stored(agent)) == state


@pytest.mark.parametrize(
    ("after_the_request", "has_died", "is_short"),
    [([], True, True), ([], False, False), ([reply(4, 2000, "Read")], True, False)],
    ids=["died", "still waits for the reply", "died after the reply"],
)
def test_a_process_that_dies_with_a_call_unlogged_makes_a_lower_bound(
    agent, project, dead_pid, after_the_request, has_died, is_short
):
    request = line("api-request", 3, querySource="repl_main_thread")
    save(project / "s.jsonl", *IN_MID_TURN, request, *after_the_request)
    save_status(agent, "busy", dead_pid if has_died else None)
    assert is_lower_bound(stored(agent)) == is_short


def test_the_clients_own_notes_are_offered_to_no_other_format(agent, project, monkeypatch):
    """Asking would load them all."""
    monkeypatch.setattr(Formats, "claimant", lambda *_: pytest.fail("the other formats were asked"))
    save(project / "s.jsonl", prompt(0), attachment(1, "date"), line("last-prompt", 2), reply(3, 1000))
    assert counts(stored(agent)) == [(1000, 10)]


def test_a_wait_is_as_old_as_the_client_says(agent, project):
    save(project / "s.jsonl", *IN_MID_TURN)
    save_status(agent, "waiting", statusUpdatedAt=(START + 200) * 1000)
    assert stored(agent).turns[0].session.waits_since == START + 200


def test_a_folder_of_subagents_that_cannot_be_listed_is_named(agent, project):
    feed = agent.feed(Recorder())
    (project / "s").mkdir(parents=True)
    (project / "s/subagents").symlink_to("subagents")
    feed.add([str(save(project / "s.jsonl", *AFTER_A_TURN))])
    drain(feed)
    assert [Path(obstacle.path) for obstacle in feed.obstacles] == [project / "s/subagents"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.parametrize(("ticks_later", "state"), [(0, "waiting"), (1, "failed")])
def test_another_process_with_the_same_number_is_not_the_client(agent, project, ticks_later, state):
    started = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    save(project / "s.jsonl", *IN_MID_TURN)
    save_status(agent, "waiting", procStart=str(started + ticks_later))
    assert agent_state(stored(agent)) == state


def test_a_session_that_was_resumed_after_a_crash_is_as_its_new_process_says(agent, project, dead_pid):
    save(project / "s.jsonl", *IN_MID_TURN)
    save_status(agent, "busy", dead_pid)
    save_status(agent, "busy")
    assert agent_state(stored(agent)) == "working"


def test_the_state_follows_the_file_and_no_other_file_there_is_opened(agent, project, monkeypatch):
    opened, read_at = [], processes.read_at
    monkeypatch.setattr(processes, "read_at", lambda path: opened.append(Path(path).suffix) or read_at(path))
    recorder = Recorder()
    feed = agent.feed(recorder)
    feed.add([str(save(project / "s.jsonl", *IN_MID_TURN))])

    def state():
        drain(feed)
        return agent_state(loop_in(recorder))

    status = save_status(agent, "waiting")
    status.with_suffix(".key").write_text(SECRET)
    wait_until(lambda: state() == "waiting")
    status.unlink()
    wait_until(lambda: state() == "working")
    assert ".key" not in opened
