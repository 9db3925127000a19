"""Writes a database as opencode 1 and 2 do."""

import json
import subprocess
import sys

from agent_logs import SECRET, drain, ms

from looptop.core.agents.opencode.agent import Opencode
from looptop.core.formats.recorder import Recorder

HEADLESS = '[{"permission": "question", "pattern": "*", "action": "deny"}]'
TABLES = (
    "session (id PRIMARY KEY, parent_id, directory, title, permission, time_created, time_updated)",
    "message (id PRIMARY KEY, session_id, time_created, data)",
    "part (id PRIMARY KEY, message_id, data)",
)
TABLES_OF_VERSION_2 = (
    "session_v2 (id PRIMARY KEY, parent_id, project_id, directory, time_created, time_updated, cost, "
    "tokens_input, tokens_output, tokens_reasoning, tokens_cache_read, tokens_cache_write)",
    "session_message (id PRIMARY KEY, session_id, type, time_created, data)",
    "project (id PRIMARY KEY, worktree)",
)
# SQLite's locks work between processes, so the writer is one of its own. It waits for no lock.
WRITER = """
import json, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=0)
database.execute("PRAGMA synchronous = OFF")
for line in sys.stdin:
    print(json.dumps(database.execute(*json.loads(line)).fetchall()), flush=True)
database.close()
"""


def usage(tokens):
    used = {"input": tokens - 300, "output": 6, "reasoning": 4, "cache": {"read": 200, "write": 100}}
    return {"tokens": used if tokens else {"input": 0, "output": 0}, "cost": 0.5 if tokens else 0}


def tool(name, status="completed", start=0, end=0, **state):
    times = {"start": ms(start), "end": ms(end)}
    state = {"status": status, "input": SECRET, "output": SECRET, "time": times} | state
    return {"type": "tool", "tool": name, "callID": name, "state": state}


def tool_2(name, status="completed", start=0, end=0, **state):
    state = {"status": status, "input": {"command": SECRET}, "content": [{"type": "text", "text": SECRET}]} | state
    times = {"ran": ms(start)} | ({"completed": ms(end)} if end else {})
    return {"type": "tool", "id": f"{name}{start}", "name": name, "state": state, "time": times}


def answer_of_version_2(time, end, tokens, *tools):
    data = {"time": {"created": ms(time)}, "model": {"id": "m"}, "agent": "build", "content": list(tools)}
    if end:
        data["time"]["completed"] = ms(end)
    if tokens:
        data |= usage(tokens) | {"finish": "tool-calls" if tools else "stop"}
    return data


class Client:
    def __init__(self, home, tables=TABLES):
        self.file = home / "opencode/opencode.db"
        self.file.parent.mkdir()
        self.agent, self.process = Opencode({"XDG_DATA_HOME": str(home)}), None
        self.run("PRAGMA journal_mode = WAL")
        self.create(tables)

    def create(self, tables):
        for table in tables:
            self.run(f"CREATE TABLE {table}")

    def run(self, statement, *values):
        if not self.process:
            command = [sys.executable, "-S", "-c", WRITER, self.file]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        print(json.dumps([statement, values]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def stop(self):
        if self.process:
            self.process.communicate()
        self.process = None

    def files(self):
        return {path.name: path.read_bytes() for path in self.file.parent.iterdir()}

    def session(self, key, time=0, parent=None, rules=HEADLESS):
        self.run("REPLACE INTO session VALUES (?, ?, '/w', ?, ?, ?, ?)", key, parent, SECRET, rules, ms(time), ms(time))

    def message(self, session, time, data, *parts):
        key = f"{session}-{time}"
        update = "ON CONFLICT DO UPDATE SET data = excluded.data"
        self.run(f"INSERT INTO message VALUES (?, ?, ?, ?) {update}", key, session, ms(time), json.dumps(data))
        for index, part in enumerate(parts):
            self.run("REPLACE INTO part VALUES (?, ?, ?)", f"{key}-{index}", key, json.dumps(part))

    def prompt(self, session, time, **part):
        self.message(session, time, {"role": "user"}, {"type": "text", "text": SECRET} | part)

    def answer(self, session, time, end, tokens, *tools, **more):
        times = {"created": ms(time)} | ({"completed": ms(end)} if end else {})
        data = {"role": "assistant", "modelID": "m", "agent": "build", "time": times} | usage(tokens)
        finish = {"finish": "tool-calls" if tools else "stop"} if tokens else {}
        self.message(
            session, time, data | finish | more, *([] if "error" in more else [{"type": "step-start"}, *tools])
        )

    def cycle(self, session, time, tokens):
        self.session(session, time)
        self.prompt(session, time)
        self.answer(session, time + 1, time + 2, tokens)

    def session_2(self, key, time=0, parent=None, folder="/w", total=(0,) * 6):
        cells = key, parent, "p", folder, ms(time), ms(time), *total
        self.run(f"REPLACE INTO session_v2 VALUES ({', '.join('?' * len(cells))})", *cells)

    def message_2(self, session, time, kind, /, **data):
        cells = f"{session}-{time}", session, kind, ms(time), json.dumps(data)
        update = "ON CONFLICT DO UPDATE SET data = excluded.data"
        self.run(f"INSERT INTO session_message VALUES (?, ?, ?, ?, ?) {update}", *cells)

    def answer_2(self, session, time, end, tokens, *tools, **more):
        self.message_2(session, time, "assistant", **answer_of_version_2(time, end, tokens, *tools) | more)

    def follow(self, *keys):
        feed = self.agent.feed(recorder := Recorder())
        feed.add(keys)
        drain(feed)
        return feed, recorder
