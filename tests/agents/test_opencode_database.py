"""Reading opencode's database without harming its writer, and what is said when that cannot be done."""

import os
import re
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import pytest
from agent_logs import START, counts, drain, loop_in, ms, stored

from looptop.core.agents.opencode.agent import Opencode
from looptop.core.agents.opencode.database import Database, database_at
from looptop.core.agents.opencode.tables import Tables


def test_nothing_is_read_of_other_sessions_or_while_the_files_stay_as_they_are(client, monkeypatch):
    client.cycle("old", 0, 1000)
    client.cycle("new", 100, 2000)
    client.stop()
    os.utime(client.file, (START, START))
    asked, contents_of = [], Tables.contents_of
    monkeypatch.setattr(Tables, "contents_of", lambda self, some: asked.extend(some) or contents_of(self, some))
    listed, (feed, _) = client.agent.sessions(None), client.follow("new")
    assert [each.id for each in asked] == ["new-100", "new-101"]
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
    feed, recorder = client.follow("s")
    for time in (1, 2, 3):
        client.answer("s", time, time, 1000 * time)
        drain(feed)
        assert client.run("PRAGMA wal_checkpoint(TRUNCATE)") == [[0, 0, 0]]
        client.stop()
        assert (len(loop_in(recorder).steps), feed.problem, list(client.files())) == (time, None, ["opencode.db"])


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


def misspell(client):
    """SQLite quotes the table's name in its complaint."""
    client.file.write_bytes(client.file.read_bytes().replace(b"tablepartpart", b"tablep\xff\xfetpart"))


def reshape(client):
    client.run("ALTER TABLE session RENAME TO thread")
    client.stop()


@pytest.mark.parametrize(
    ("spoil", "words"), [(lock, "busy"), (damage, "damaged"), (misspell, "damaged"), (reshape, "unknown shape.*newer")]
)
def test_trouble_is_named_and_it_is_tried_again(client, spoil, words):
    client.cycle("s", 0, 1000)
    client.stop()
    sound = client.file.read_bytes()
    spoil(client)
    with pytest.raises(OSError, match=words):
        client.agent.sessions(None)
    feed, recorder = client.follow("s")
    assert re.search(words, feed.problem)
    client.stop()
    client.file.write_bytes(sound)
    drain(feed)
    assert (feed.problem, counts(loop_in(recorder)), list(client.agent.sessions(None))) == (None, [(1000, 10)], ["s"])


def test_no_database_or_an_empty_one_has_no_sessions(tmp_path):
    agent = Opencode({"OPENCODE_DB": str(tmp_path / "new #1?.db")})
    assert not agent.sessions(None)
    (tmp_path / "new #1?.db").touch()
    assert (agent.sessions(None), os.listdir(tmp_path)) == ({}, ["new #1?.db"])


@pytest.mark.parametrize("data", ['\'{"role": "assi\'', "CAST(x'7b22ff223a317d' AS TEXT)"])
def test_a_damaged_message_is_named_and_the_rest_is_read(client, data):
    client.cycle("s", 0, 1000)
    client.run(f"INSERT INTO message VALUES ('bad', 's', ?, {data})", ms(5))
    feed, recorder = client.follow("s")
    loop = loop_in(recorder)
    assert (counts(loop), [(each.line, each.file) for each in loop.unread]) == ([(1000, 10)], [(3, "opencode.db")])
    assert [(each.path, "damaged" in each.cause) for each in feed.obstacles] == [(str(client.file), True)]


def test_a_session_whose_id_is_not_utf_8_is_named_and_the_rest_is_read(client):
    client.cycle("s", 0, 1000)
    client.session("bad")
    client.run("UPDATE session SET id = CAST(x'ff' AS TEXT) WHERE id = 'bad'")
    feed, recorder = client.follow(*client.agent.sessions(None))
    assert (counts(loop_in(recorder)), feed.problem) == ([(1000, 10)], None)
    assert "damaged" in feed.obstacles[0].cause


@pytest.mark.parametrize("ending", ["", "-wal", "-shm", "-journal"])
def test_a_named_pipe_in_the_place_of_one_of_its_files_is_named(client, ending):
    client.cycle("s", 0, 1000)
    client.stop()
    pipe = client.file.with_name(f"opencode.db{ending}")
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    with pytest.raises(OSError, match=rf"not a regular file \(.*opencode\.db{ending}\)"):
        client.agent.sessions(None)


def test_a_session_whose_folder_is_not_utf_8_is_named(client):
    client.cycle("sound", 0, 1000)
    client.cycle("garbled", 100, 2000)
    client.run("UPDATE session SET directory = CAST(x'2f77ff' AS TEXT) WHERE id = 'garbled'")
    client.agent.sessions(None)
    assert client.agent.obstacles(None) == [(str(client.file), "opencode's database is damaged", START + 100)]
