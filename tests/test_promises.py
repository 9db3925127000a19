"""It only watches, and it shows names and numbers only."""

import json
import subprocess
import sys

import pytest
from agent_logs import SECRET, assert_private
from helpers import CASES, FIVE_STEPS, REHEARSAL, Watched, jsonl
from nights import START, Repository, Transcript, run_night
from screens import watching

SPOKEN = {"text": SECRET, "thinking": SECRET}


def with_marker(value, is_error=False):
    """Puts the marker in every field that holds a prompt, a reply, a command or a tool's result."""
    if isinstance(value, list):
        return [with_marker(each, is_error) for each in value]
    if not isinstance(value, dict):
        return value
    is_error = is_error or bool(value.get("isApiErrorMessage") or value.get("is_api_error_message"))
    is_error = is_error or (value.get("type") == "result" and value["is_error"])
    marked = {key: with_marker(each, is_error) for key, each in value.items()}
    private = ["command", "aggregated_output", "arguments", "last_agent_message", "prompt", "summary", "query"]
    private += [] if is_error else ["text", "result"]  # a client's error message is shown
    marked |= {key: SECRET for key in private if key in value or "type" in value}
    marked |= {"content": SECRET} if isinstance(value.get("content"), str) else {}
    marked |= {"input": {"command": SECRET, "description": SECRET}} if value.get("type") == "tool_use" else {}
    marked |= {"message": SECRET} if value.get("message") == "" else {}
    if isinstance(value.get("attributes"), list):
        marked["attributes"] = [
            *value["attributes"],
            {"key": "gen_ai.input.messages", "value": {"stringValue": SECRET}},
        ]
        marked["name"] = SECRET
    return marked


def marked_logs():
    for path in sorted((CASES / "agents").rglob("*.jsonl")):
        lines = [with_marker(json.loads(line)) for line in path.read_bytes().splitlines()]
        yield path.name, jsonl(*lines) + f'{{"type": "user", "message": "{SECRET}\n{SECRET}\n'.encode()
    console = (CASES / "agents/otel-console.txt").read_bytes()
    yield (
        "console",
        console.replace(b'"attributes": {', f'"attributes": {{"gen_ai.output.messages": "{SECRET}",'.encode()),
    )
    yield "steps", f"{SECRET}\n{SECRET} ".encode() + FIVE_STEPS + f"Step 5: {SECRET} input, 3 output\n".encode()
    yield "csv", f"step,input,output,prompt\n0,5,3,{SECRET}\n1,{SECRET},3,\n2,{SECRET}\n".encode()
    yield "cycles", REHEARSAL.replace(b'"status"', f'"prompt": "{SECRET}", "status"'.encode()) + f"{SECRET}\n".encode()
    usage, tool = {"prompt_tokens": 5}, {"function": {"name": "read", "arguments": SECRET}}
    yield "replies", jsonl(
        {"usage": usage, "choices": [{"message": {"content": SECRET, "tool_calls": [tool]}}]},
        {"usage": usage, "output": [SPOKEN], "instructions": SECRET, "content": [SPOKEN]},
        {"usageMetadata": {"promptTokenCount": 5}, "candidates": [{"content": {"parts": [SPOKEN]}}]},
    )  # fmt: skip
    yield "unknown", jsonl({"message": SECRET})


LOGS = dict(marked_logs())


FORMS = ([], ["--json"], ["--csv"], ["--line"], ["--summary"], ["--markdown"], ["--by", "step"], ["--cycle", "1"])


async def all_that_is_shown(looptop, path):
    """Every report of a log, and each sheet of its screen for each row."""
    calls = [["report", path, *form] for form in FORMS]
    calls += [["compare", path, path], ["compare", path, path, "--json"]]
    seen = [repr(looptop(*call)) for call in calls]
    async with watching(path, size=(200, 50), same_errors=1) as screen:
        await screen.until(lambda: screen.app.monitor.snapshots[0].lines and not screen.app.is_loading)
        for key in ["r", "a", "b", "u", "g"]:
            await screen.press(key)
            seen.append(screen.text)
            await screen.press("escape")
        for key in ["k"] * min(screen.app.monitor.snapshots[0].rows, 8) + ["tab"]:
            await screen.press(key)
            seen.append(screen.text)
        seen += screen.written
    return "".join(seen)


@pytest.mark.parametrize("name", LOGS)
async def test_no_prompt_reply_or_command_is_kept_or_shown(looptop, tmp_path, name):
    (path := tmp_path / "log").write_bytes(LOGS[name])
    assert SECRET.encode() in LOGS[name]
    assert SECRET not in await all_that_is_shown(looptop, path)
    watched = Watched(path)
    assert_private(watched.source, watched.look())


async def test_a_stuck_cycle_shows_neither_what_it_repeats_nor_a_hash_of_that(looptop, tmp_path):
    session = Transcript(tmp_path, START).prompt(SECRET)
    for n in range(30):
        call = {"type": "tool_use", "id": f"call-{n}", "name": "Bash", "input": {"command": SECRET}}
        usage = {"input_tokens": 100_000, "output_tokens": 10}
        session.line("assistant", message={"id": f"reply-{n}", "content": [call], "usage": usage})
        result = {"type": "tool_result", "tool_use_id": f"call-{n}", "content": SECRET, "is_error": True}
        session.line("user", message={"role": "user", "content": [result]})
    shown = await all_that_is_shown(looptop, session.path)
    (turn,) = Watched(session.path).look().loop.turns
    hashes = {turn.prompt_hash, turn.calls[-1].call_hash, turn.calls[-1].result_hash}
    assert "Bash repeated" in shown or "Bash failed" in shown
    assert SECRET not in shown
    for each in hashes:
        assert str(abs(each)) not in shown
        assert f"{abs(each):x}" not in shown


WATCH_UNDER_AUDIT = """
import asyncio, os, socket, sys
from pathlib import Path

events = []

def audit(event, args):
    writes = event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    starts = event.startswith(("subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system", "os.kill"))
    changes = event in ("os.mkdir", "os.remove", "os.rename", "os.truncate")
    # asyncio wakes itself through a pair of local sockets.
    network = event.startswith("socket.") and not (event == "socket.__new__" and args[1] == socket.AF_UNIX)
    if writes or starts or changes or network:
        events.append((event, args))

sys.addaudithook(audit)
sys.path.insert(0, sys.argv[1])
from screens import opening

async def main():
    async with opening(agent="claude", size=(160, 48)) as screen:
        await screen.shows("Change at", "~$")
        await screen.press("s", "g", "b", "t", "c", "h")

asyncio.run(main())
print(events)
"""


def test_watching_a_night_starts_no_process_opens_no_socket_and_writes_no_file(tmp_path):
    repository = Repository(tmp_path / "shop")
    run_night(repository, START, "k.k")
    command = [sys.executable, "-B", "-c", WATCH_UNDER_AUDIT, CASES.parent]
    result = subprocess.run(command, cwd=repository.root, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")
