"""Where Claude Code's transcripts and their subagents' files are, and reading long lines without parsing them."""

import json
import random
from pathlib import Path

import pytest
from agent_logs import SECRET, START, counts, rows, save, stored, totals
from claude_lines import answer, attachment, cost_state, of_subagent, prompt, queued, reply, streamed
from helpers import Watched, append, as_report, jsonl, read, wait_until

from looptop.core.agents.claude.agent import ClaudeCode, project_name
from looptop.core.agents.claude.steps import ClaudeSteps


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
    assert (agent.about(str(log)), agent.about(str(stream))) == (("s", "/w", START + 1, None), None)


@pytest.mark.parametrize("named_by", ["the file beside it", "its lines", "the call", "nothing"])
def test_a_subagent_is_shown_by_its_type(agent, project, named_by):
    given = {"subagent_type": "Explore"} if named_by == "the call" else {}
    own = {"attributionAgent": "Explore"} if named_by == "its lines" else {}
    save(project / "s.jsonl", prompt(0), reply(1, 1000, "Agent", given=given))
    log = save(project / "s/subagents/agent-x.jsonl", *of_subagent("x", prompt(2), reply(3, 500, **own)))
    if named_by == "the file beside it":
        save(log.with_suffix(".meta.json"), {"agentType": "Explore", "description": SECRET})
    assert [row.agent for row in rows(stored(agent))] == [None, "x" if named_by == "nothing" else "Explore"]


def test_a_subagent_that_starts_before_the_transcript_is_part_of_its_first_turn(agent, project):
    log = save(project / "s.jsonl", prompt(5), reply(6, 1000))
    save(project / "agent-x.jsonl", *of_subagent("x", prompt(0), reply(1, 500)))
    for trace in (stored(agent), Watched(log).look().trace):
        assert (totals(trace), len(trace.sessions.turns)) == ((1500, 20), 1)


@pytest.mark.parametrize(
    "place", ["s/subagents/agent-x.jsonl", "s/subagents/workflows/w/agent-x.jsonl", "agent-x.jsonl"]
)
def test_a_subagent_that_appears_during_the_watch_counts_but_stays_off_the_curve(tmp_path, place):
    main = save(tmp_path / "s.jsonl", reply(0, 1000, "Agent"))
    watched = Watched(main)
    save(tmp_path / "agent-other.jsonl", *of_subagent("z", reply(1, 700, sessionId="other")))
    save(tmp_path / place, *of_subagent("x", reply(2, 190_000)), reply(0, 1000, "Agent"))
    wait_until(lambda: watched.look().rows == 2)
    append(main, jsonl(reply(3, 3000)))
    result = as_report(watched.look().summary)
    assert (result["totals"]["input"], result["growth"]["per_step"], result["alerts"]) == (194_000, 2000, [])


def test_a_subagent_that_is_found_after_the_total_is_not_counted_twice(tmp_path):
    watched = Watched(
        save(tmp_path / "s.jsonl", prompt(0), reply(1, 1000, "Agent"), reply(5, 2000), cost_state(3500, 30))
    )
    save(tmp_path / "s/subagents/agent-x.jsonl", *of_subagent("x", reply(2, 500)))
    wait_until(lambda: watched.look().rows == 3)
    assert (watched.look().summary.totals.input, watched.look().summary.totals.usd) == (3500, 1)


def test_a_subagents_file_opened_alone_has_a_curve(looptop, tmp_path):
    log = save(tmp_path / "agent-x.jsonl", *of_subagent("x", prompt(0), reply(1, 500, "Read"), reply(2, 900)))
    assert looptop("report", log, "--json").json["growth"]["per_step"] == 400


def long_text(rng):
    """With pieces that look like a line's own."""
    pieces = ["plain " * 400, "x" * 3000, '"', "\\", "\n", "ação", '","is_error":true', '"tool_result"', '"}]},"']
    return "".join(rng.choices(pieces, [9, 9, *[rng.choice([0, 3])] * 7], k=rng.randrange(6)))


def long_lines(rng):
    yield prompt(0, long_text(rng))
    for time in range(1, 60, 4):
        yield reply(time, 1000 + time, f"tool{time}", given={"more": long_text(rng)})
        yield attachment(time + 1, rng.choice(["file", "file", "max_turns_reached"]), content=long_text(rng))
        yield {"type": rng.choice(["api-request-blob", "progress"]), "sessionId": "s", "text": long_text(rng)}
        outcome = {"toolUseResult": {"stdout": long_text(rng)}, "toolDenialKind": rng.choice([None, "rule"])}
        yield answer(time + 2, f"tool{time}", rng.random() < 0.3, long_text(rng), **outcome)
        if rng.random() < 0.2:
            yield prompt(time + 3, rng.choice(["Stop hook feedback:", ""]) + long_text(rng))


@pytest.mark.parametrize("seed", range(20))
def test_long_lines_read_as_if_they_were_parsed(seed, monkeypatch):
    rng = random.Random(seed)
    spacing = rng.choice([(",", ":"), (", ", ": ")])
    data = "".join(f"{json.dumps(line, separators=spacing)}\n" for line in long_lines(rng))
    skimmed = read(data, "claude")
    monkeypatch.setattr(ClaudeSteps, "long_line", 0)
    parsed = read(data, "claude")
    assert (rows(skimmed), skimmed.sessions.turns) == (rows(parsed), parsed.sessions.turns)


def test_a_call_behind_half_an_attachment_is_not_skipped_with_it():
    half, whole = (
        json.dumps(line, separators=(",", ":")) for line in (attachment(1, "file", content="x" * 9000), reply(2, 1000))
    )
    assert counts(read(f"{half[:8000]}{whole}\n", "claude")) == [(1000, 10)]
