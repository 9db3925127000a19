"""An agent's night: which of its sessions are read."""

import os

from helpers import CASES, Watched, jsonl, wait_until

from looptop.core.agents.night import ClaudeSource, CodexSource, project_name

AGENTS = CASES / "agents"
SONNET = "claude-sonnet-4-5-20250929"


def call(key, tokens, output=10, second=0, session="s", model="big", **line):
    message = {"id": key, "model": model, "usage": {"input_tokens": tokens, "output_tokens": output}}
    stamp = f"2027-01-01T00:00:{second:02}.000Z"
    return jsonl({"type": "assistant", "sessionId": session, "timestamp": stamp, "message": message} | line)


def write(path, data, age=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (0, path.stat().st_mtime - age))
    return path


def rollout(thread, cwd, tokens, **meta):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    count = {"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}
    return jsonl(
        {"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd)} | meta},
        {"type": "event_msg", "payload": count},
    )


def test_claude_takes_the_newest_log_and_every_later_one(tmp_path):
    project = tmp_path / "config/projects" / project_name(tmp_path)
    write(project / "old.jsonl", call("o", 5, session="old"), age=99)
    write(project / "new.jsonl", call("n", 100, session="new"), age=50)
    write(project / "agent-1.jsonl", call("x", 7, session="old", isSidechain=True))
    watched = Watched(ClaudeSource(tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path / "config")}))
    assert watched.look().summary.totals.input == 100
    for second in (1, 2, 3):
        write(project / f"later{second}.jsonl", call(f"m{second}", 1000, second=second, session=f"later{second}"))
    wait_until(lambda: watched.look().rows == 4)
    assert (watched.look().summary.totals.input, bytes(watched.look().trace.starts_run)) == (3100, b"\0\1\1\1")


def test_claude_finds_a_folder_whose_name_was_cut(tmp_path):
    folder, projects = tmp_path / ("x" * 220), tmp_path / "home/.claude/projects"
    write(projects / f"{project_name(folder)[:200]}-abc/s.jsonl", call("a", 5, cwd=str(folder)), age=9)
    write(projects / f"{project_name(folder)[:200]}-def/t.jsonl", call("b", 7, cwd=f"{folder}y"))
    assert Watched(ClaudeSource(folder, {})).look().summary.totals.input == 5


def test_codex_takes_this_folders_logs_and_their_helpers(tmp_path):
    day = tmp_path / "codex/sessions/2027/01/01"
    write(day / "rollout-1.jsonl", rollout("a", tmp_path, 1), age=99)
    write(day / "rollout-2.jsonl", rollout("b", tmp_path, 20), age=50)
    write(day / "rollout-3.jsonl", rollout("c", "/elsewhere", 300))
    watched = Watched(CodexSource(tmp_path, {"CODEX_HOME": str(tmp_path / "codex")}))
    write(day / "rollout-4.jsonl", rollout("d", tmp_path, 4000, source={"subagent": "review"}))
    write(day.with_name("02") / "rollout-5.jsonl", rollout("e", tmp_path, 50_000))
    wait_until(lambda: watched.look().rows == 3)
    summary = watched.look().summary
    assert (summary.totals.input, summary.breakdown.agents["subagent"].input) == (54_020, 4000)


def test_the_home_folder_is_read_only_when_asked(looptop, tmp_path):
    write(tmp_path / "home/.claude/projects" / project_name(tmp_path) / "s.jsonl", call("a", 5))
    assert looptop("report").code == 2
    assert looptop("report", "--claude", "--json").json["totals"]["input"] == 5
    assert "no log for this folder" in looptop("report", "--codex").err
