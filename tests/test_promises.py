"""It only watches, and it shows names and numbers only."""

import gc
import json
import subprocess
import sys

import pytest
from helpers import CASES, FIVE_STEPS, REHEARSAL, jsonl
from screens import watching

MARKER = "PRIVATE"
SPOKEN = {"text": MARKER, "thinking": MARKER}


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
    marked |= {key: MARKER for key in private if key in value or "type" in value}
    marked |= {"content": MARKER} if isinstance(value.get("content"), str) else {}
    marked |= {"input": {"command": MARKER, "description": MARKER}} if value.get("type") == "tool_use" else {}
    marked |= {"message": MARKER} if value.get("message") == "" else {}
    if isinstance(value.get("attributes"), list):
        marked["attributes"] = [
            *value["attributes"],
            {"key": "gen_ai.input.messages", "value": {"stringValue": MARKER}},
        ]
        marked["name"] = MARKER
    return marked


def marked_logs():
    for path in sorted((CASES / "agents").rglob("*.jsonl")):
        lines = [with_marker(json.loads(line)) for line in path.read_bytes().splitlines()]
        yield path.name, jsonl(*lines) + f'{{"type": "user", "message": "{MARKER}\n{MARKER}\n'.encode()
    console = (CASES / "agents/otel-console.txt").read_bytes()
    yield "console", console.replace(b'"attributes": {', b'"attributes": {"gen_ai.output.messages": "PRIVATE",')
    yield "steps", f"{MARKER}\n{MARKER} ".encode() + FIVE_STEPS + f"Step 5: {MARKER} input, 3 output\n".encode()
    yield "csv", f"step,input,output,prompt\n0,5,3,{MARKER}\n1,{MARKER},3,\n2,{MARKER}\n".encode()
    yield "cycles", REHEARSAL.replace(b'"status"', b'"prompt": "PRIVATE", "status"') + b"PRIVATE\n"
    usage, tool = {"prompt_tokens": 5}, {"function": {"name": "read", "arguments": MARKER}}
    yield "replies", jsonl(
        {"usage": usage, "choices": [{"message": {"content": MARKER, "tool_calls": [tool]}}]},
        {"usage": usage, "output": [SPOKEN], "instructions": MARKER, "content": [SPOKEN]},
        {"usageMetadata": {"promptTokenCount": 5}, "candidates": [{"content": {"parts": [SPOKEN]}}]},
    )  # fmt: skip
    yield "unknown", jsonl({"message": MARKER})


LOGS = dict(marked_logs())


def reachable_text(root):
    seen, waiting = set(), [root]
    while waiting:
        each = waiting.pop()
        if id(each) not in seen and not isinstance(each, type) and not callable(each):
            seen.add(id(each))
            waiting += gc.get_referents(each) + (list(each) if isinstance(each, dict) else [])
            if isinstance(each, str | bytes | bytearray):
                yield repr(each)


@pytest.mark.parametrize("name", LOGS)
async def test_no_prompt_reply_or_command_is_kept_or_shown(looptop, tmp_path, name):
    (path := tmp_path / "log").write_bytes(LOGS[name])
    assert MARKER.encode() in LOGS[name]
    calls = [["report", path, *form] for form in ([], ["--json"], ["--csv"], ["--line"])]
    seen = [repr(looptop(*call)) for call in (*calls, ["compare", path, path], ["compare", path, path, "--json"])]
    async with watching(path, size=(200, 50), same_errors=1) as screen:
        await screen.until(lambda: screen.app.page.snapshot.lines)
        page = screen.app.page
        for position in range(page.snapshot.rows):
            page.view.select(position)
            page.redraw()
            seen += [repr(write(200)) for _, write in page.sheets().values()]
        seen += [repr([pane.lines for pane in page.panes()]), *screen.written]
        seen += reachable_text(screen.app.monitor.loops[0].source)
    assert MARKER not in "".join(seen)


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
sys.path.insert(0, sys.argv[2])
from screens import watching

async def main():
    async with watching(Path(sys.argv[1])) as screen:
        await screen.shows("~$0.067", "━ in")
        await screen.press("s", "g", "b", "t")

asyncio.run(main())
print(events)
"""


def test_watching_starts_no_process_opens_no_socket_and_writes_no_file():
    command = [sys.executable, "-B", "-c", WATCH_UNDER_AUDIT, CASES / "agents/priced.jsonl", CASES.parent]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")
