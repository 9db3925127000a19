import json
import os
import subprocess
import sys
from itertools import count, pairwise
from types import SimpleNamespace

import pytest
from agent_logs import SECRET, START, checked, counts, drain, endings, ms, rows, stored

from looptop.core.agents.opencode import tables
from looptop.core.agents.opencode.agent import Opencode
from looptop.core.agents.opencode.database import Database, database_at
from looptop.core.model.fields import ASIDE, COMPACTED, INPUT_IS_FLOOR
from looptop.core.model.trace import Trace

HEADLESS = '[{"permission": "question", "pattern": "*", "action": "deny"}]'
TABLES = (
    "session (id PRIMARY KEY, parent_id, directory, title, permission, time_created, time_updated)",
    "message (id PRIMARY KEY, session_id, time_created, data)",
    "part (id PRIMARY KEY, message_id, data)",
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


class Client:
    def __init__(self, home):
        self.file = home / "opencode/opencode.db"
        self.file.parent.mkdir()
        self.agent, self.process = Opencode({"XDG_DATA_HOME": str(home)}), None
        self.run("PRAGMA journal_mode = WAL")
        for table in TABLES:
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

    def follow(self, *keys):
        feed = self.agent.feed(trace := Trace())
        feed.add(keys)
        drain(feed)
        return feed, trace


@pytest.fixture
def client(tmp_path):
    yield (client := Client(tmp_path))
    client.stop()


@pytest.fixture
def every_look_is_news(monkeypatch):
    """Two commits within one tick of the file system's clock are noticed only a moment later."""
    version, ticks = Database.version, count()
    monkeypatch.setattr(Database, "version", lambda self: version(self)._replace(age=next(ticks)))


def test_a_session_with_a_subagent_a_compaction_and_a_fork(client):
    client.session("s")
    client.prompt("s", 0)
    client.answer("s", 1, 6, 1000, tool("task", start=2, end=5), tool("bash", start=2, end=2, metadata={"exit": 1}))
    client.session("sub", 3, parent="s")
    client.prompt("sub", 3)
    client.answer("sub", 3.5, 4, 500, agent="general")
    client.prompt("s", 7, type="compaction")
    client.answer("s", 8, 9, 900, summary=True)
    client.prompt("s", 10, synthetic=True)
    client.answer("s", 11, 12, 400)
    client.session("fork", 20, rules=None)
    client.answer("fork", 11, 12, 400)
    client.prompt("fork", 21)
    client.answer("fork", 22, 23, 0, error={"name": "APIError", "data": {"message": "400", "responseBody": SECRET}})
    trace = stored(client.agent)
    assert [(row.input, row.output, row.turn, row.agent, row.flags, row.reason) for row in rows(trace)] == [
        (500, 10, 0, "general", ASIDE, None),
        (1000, 10, 0, None, INPUT_IS_FLOOR, None),
        (900, 10, 0, "compaction", ASIDE, None),
        (400, 10, 0, None, COMPACTED, None),
        (None, None, 1, None, INPUT_IS_FLOOR, "400"),
    ]
    assert (trace.row(1).tools, trace.row(1).failed_tools, trace.row(1).usd) == (("task", "bash"), ("bash",), 0.5)
    assert (trace.kind.name, endings(trace)) == ("opencode", ["FINISHED", "STOPPED"])
    assert [(each.folder, each.headless) for each in trace.sessions.by_id.values()] == [("/w", True), ("/w", None)]
    assert client.agent.sessions(None) == {"s": START, "fork": START + 20}


@pytest.mark.usefixtures("every_look_is_news")
def test_rows_that_are_updated_in_place_and_a_subagent_that_starts_later(client):
    client.session("s")
    feed, trace = client.follow("s")
    client.message("s", 0, {"role": "user"})
    drain(feed)
    assert not trace.sessions  # until its parts tell whether it is a prompt
    client.prompt("s", 0)
    client.answer("s", 1, None, 0, tool("task", "running", start=2))
    drain(feed)
    assert (trace.rows, [call.tool for call in trace.sessions.turns[0].open_calls.values()]) == (0, ["task"])
    client.session("sub", 3, parent="s")
    client.answer("sub", 3, 4, 500)
    client.cycle("another folder's", 3, 7000)
    drain(feed)
    client.answer("s", 1, 6, 1000, tool("task", "error", 2, 5, error="The user rejected permission to use this"))
    drain(feed)
    drain(feed)
    assert (counts(trace), endings(trace)) == ([(500, 10), (1000, 10)], ["FINISHED"])
    assert (trace.sessions.turns[0].denied, trace.sessions.turns[0].tool_times) == (("task",), [(START + 2, START + 5)])
    client.run("DELETE FROM message")
    client.answer("s", 9, 10, 2000)
    drain(feed)
    assert counts(trace)[2:] == [(2000, 10)]


def test_a_call_that_was_killed_is_missing_from_its_own_turn(client):
    client.session("s")
    client.prompt("s", 0)
    client.answer("s", 1, None, 0, tool("bash", "running", start=2))
    client.prompt("s", 60)
    client.answer("s", 61, 62, 1000)
    trace = stored(client.agent)
    assert [(row.turn, row.flags) for row in rows(trace)] == [(0, INPUT_IS_FLOOR), (1, 0)]
    assert endings(trace) == ["CUT_OFF", "FINISHED"]


def test_sessions_longer_than_one_read_keep_their_order(client, monkeypatch):
    monkeypatch.setattr("looptop.core.agents.opencode.feed._AT_ONCE", 2)
    for session, times in (("a", (1, 10, 12)), ("b", (2, 4, 6))):
        client.session(session)
        for time in times:
            client.answer(session, time, 9 if time == 1 else time + 1, 1000 + time)
    assert [row.input - 1000 for row in rows(stored(client.agent))] == [2, 4, 6, 1, 10, 12]


def test_nothing_is_read_of_other_sessions_or_while_the_files_stay_as_they_are(client, monkeypatch):
    client.cycle("old", 0, 1000)
    client.cycle("new", 100, 2000)
    client.stop()
    os.utime(client.file, (START, START))
    asked, message = [], tables.message
    monkeypatch.setattr(tables, "message", lambda connection, key: asked.append(key) or message(connection, key))
    listed, (feed, _) = client.agent.sessions(None), client.follow("new")
    assert asked == ["new-100", "new-101"]
    monkeypatch.setattr(Database, "read", lambda *_: pytest.fail("it was read again"))
    assert (client.agent.sessions(None) is listed, feed.pump()) == (True, False)


@pytest.mark.parametrize("writer", ["running", "stopped", "killed"])
def test_reading_changes_no_file(client, writer):
    client.cycle("s", 0, 1000)
    if writer == "killed":
        client.process.kill()
    if writer != "running":
        client.stop()
    before = client.files()
    assert (len(before), counts(stored(client.agent))) == (1 if writer == "stopped" else 3, [(1000, 10)])
    assert client.files() == before


@pytest.mark.usefixtures("every_look_is_news")
def test_the_logs_index_is_locked_during_a_read_and_no_longer(client):
    """The lock keeps a new writer from emptying it, but also newer versions of SQLite from removing it."""
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 128)"

    def is_locked(_connection=None):
        client.process.kill()
        client.process.wait()
        command = [sys.executable, "-S", "-c", probe, f"{client.file}-shm"]
        return subprocess.run(command, check=False, capture_output=True).returncode != 0

    database = Database(client.file)
    assert (database.read(is_locked), is_locked()) == (True, False)


def test_an_empty_log_is_not_opened_because_its_writer_may_be_closing(client, monkeypatch):
    client.cycle("s", 0, 1000)
    client.run("PRAGMA wal_checkpoint(TRUNCATE)")
    monkeypatch.delattr(Database, "_open_log")
    assert counts(stored(client.agent)) == [(1000, 10)]


def test_a_write_is_news_after_a_pause_or_a_second_of_writes(client, monkeypatch):
    database, log = Database(client.file), f"{client.file}-wal"

    def version_at(now, written):
        os.utime(log, (0, START + written))
        os.utime(client.file, (0, START))
        clock = SimpleNamespace(time=lambda: START + now, monotonic=lambda: now)
        monkeypatch.setattr("looptop.core.agents.opencode.database.time", clock)
        return database.version()

    versions = [version_at(*times) for times in [(5, 1), (6, 5.99), (6.2, 5.99), (7, 7), (7.9, 7.9), (8.1, 8.1)]]
    assert [after != before for before, after in pairwise(versions)] == [False, True, False, False, True]


@pytest.mark.usefixtures("every_look_is_news")
def test_writers_come_and_go_and_take_their_files_along(client):
    client.session("s")
    feed, trace = client.follow("s")
    for time in (1, 2, 3):
        client.answer("s", time, time, 1000 * time)
        drain(feed)
        assert client.run("PRAGMA wal_checkpoint(TRUNCATE)") == [[0, 0, 0]]
        client.stop()
        assert (trace.rows, feed.problem, list(client.files())) == (time, None, ["opencode.db"])


@pytest.mark.parametrize("starts_stopped", [True, False])
def test_a_read_is_made_again_if_a_writer_changed_the_main_file_under_it(client, starts_stopped):
    if starts_stopped:
        client.stop()
    seen = []

    def query(connection):
        seen.append(connection.execute("SELECT count(*) FROM session").fetchone()[0])
        if len(seen) == 1:
            client.run("INSERT INTO session (id, title) VALUES ('s', zeroblob(9000))")
            client.stop()
        return seen[-1]

    assert (database_at(client.file).read(query), seen, list(client.files())) == (1, [0, 1], ["opencode.db"])


def lock(client):
    client.run("PRAGMA locking_mode = EXCLUSIVE")
    client.run("UPDATE session SET title = ''")


def damage(client):
    client.file.write_bytes(client.file.read_bytes()[:4096] + b"\xff" * 20_000)


def reshape(client):
    client.run("ALTER TABLE session RENAME TO thread")
    client.stop()


@pytest.mark.parametrize(("spoil", "words"), [(lock, "busy"), (damage, "damaged"), (reshape, "unknown shape")])
def test_trouble_is_named_and_it_is_tried_again(client, spoil, words):
    client.cycle("s", 0, 1000)
    client.stop()
    sound = client.file.read_bytes()
    spoil(client)
    with pytest.raises(OSError, match=words):
        client.agent.sessions(None)
    feed, trace = client.follow("s")
    assert words in feed.problem
    client.stop()
    client.file.write_bytes(sound)
    drain(feed)
    assert (feed.problem, counts(trace), list(client.agent.sessions(None))) == (None, [(1000, 10)], ["s"])


def test_a_damaged_message_is_listed_as_unread(client):
    client.cycle("s", 0, 1000)
    client.run("INSERT INTO message VALUES ('bad', 's', ?, '{\"role\": \"assi')", ms(5))
    trace = stored(client.agent)
    assert (counts(trace), [(each.line, each.file) for each in trace.unread.listed()]) == (
        [(1000, 10)],
        [(3, "opencode.db")],
    )


def test_no_database_or_an_empty_one_has_no_sessions(tmp_path):
    agent = Opencode({"OPENCODE_DB": str(tmp_path / "new #1?.db")})
    assert not agent.sessions(None)
    (tmp_path / "new #1?.db").touch()
    assert (agent.sessions(None), os.listdir(tmp_path)) == ({}, ["new #1?.db"])


def event(kind, time, **part):
    return {"type": kind, "timestamp": ms(time), "sessionID": "s", "part": part}


def step(time, tokens, *tools):
    finish = event("step_finish", time, id=f"p{time}", reason="tool-calls" if tools else "stop", **usage(tokens))
    return event("step_start", time, messageID=f"m{time}"), *(event("tool_use", time, **each) for each in tools), finish


def test_output_has_no_prompts_and_no_subagents():
    goes_on = event("text", 3, text=SECRET, synthetic=True, metadata={"compaction_continue": True})
    failure = {"type": "error", "timestamp": ms(9), "sessionID": "s", "error": {"name": "APIError", "data": {}}}
    killed = step(5, 0)[0]
    trace = checked(*step(1, 1000, tool("task")), *step(2, 900), goes_on, *step(4, 400), killed, *step(6, 500), failure)
    assert [(row.input, row.turn, row.flags, row.reason) for row in rows(trace)] == [
        (1000, 0, INPUT_IS_FLOOR, None),
        (900, 0, ASIDE, None),
        (400, 0, COMPACTED, None),
        (None, 1, INPUT_IS_FLOOR, None),
        (500, 2, 0, None),
        (None, 3, 0, "APIError"),
    ]
    assert (trace.kind.name, endings(trace)) == ("opencode-json", ["FINISHED", "CUT_OFF", "FINISHED", "STOPPED"])
