"""A watch of an agent's logs: it says what a fresh report would, and rings for the right things."""

import os
import random
import shutil

import pytest
from helpers import Watched, append, jsonl
from nights import HOUR, MODEL, START, Repository, Transcript, iso, run_night

from looptop.core.agents import catalogue, logs
from looptop.core.agents.claude.agent import ClaudeCode
from looptop.core.live.night import AgentNight
from looptop.core.live.reading import read_once
from looptop.core.live.sources.file import FileSource, WholeFile
from looptop.core.live.watched import WatchedLoop
from looptop.core.model.settings import Settings
from looptop.core.tail import pacing


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(catalogue, "LOOK_EVERY", 0)
    monkeypatch.setattr(pacing.Pace, "is_due", True)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def night_in(folder, **settings):
    return AgentNight.in_folder(ClaudeCode(os.environ), folder, Settings(**settings))


def watch(folder, at, **settings):
    """One that began at this time."""
    return Watched(night_in(folder, **settings), began=at, **settings)


def look(watched, at):
    watched.clock.now = at
    return watched.look()


def said(snapshot):
    rows = [(row.conversation, row.time, row.usage, row.status, row.reason) for row in snapshot.loop.rows]
    alerts = [(alert.kind, alert.first, alert.last) for alert in snapshot.alerts.reported()]
    loop = snapshot.loop
    steps = [(step.conversation, step.time, step.usage) for step in loop.steps]
    tonight = [turn for turn in loop.turns if turn.started >= loop.since]
    turns = [(turn.session.id, turn.last_line, turn.ending, turn.is_abandoned) for turn in tonight]
    return rows, steps, turns, snapshot.agent_state, snapshot.totals, alerts, loop.mine, loop.doubts


def assert_as_fresh(watched, folder):
    snapshot = watched.look()
    assert said(snapshot) == said(read_once(night_in(folder), Settings()))
    return snapshot


def work(folder, starts):
    return [Transcript(folder, start).work() for start in starts]


def subagent_of(transcript, name="agent-a"):
    """A file with one call of 700 tokens."""
    path = transcript.path.with_suffix("") / "subagents" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    usage = {"input_tokens": 700, "output_tokens": 0}
    message = {"id": f"{transcript.id}{name}", "model": MODEL, "content": [], "stop_reason": "end_turn", "usage": usage}
    line = {"type": "assistant", "isSidechain": True, "agentId": name, "sessionId": transcript.id, "message": message}
    append(path, jsonl(line | {"timestamp": iso(transcript.clock - 3)}))
    return path


def drop_last_line(path):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize("seed", [*range(5), 27])
def test_whatever_happens_a_watch_equals_a_fresh_report(folder, seed):
    rng, now, repository = random.Random(seed), START - 200 * HOUR, Repository(folder)
    sessions = work(folder, [now - 50 * HOUR, now - 30 * HOUR, now])
    watched = watch(folder, at=now)
    for _ in range(14):
        now += rng.choice([60, 60, 60, 600, 9 * HOUR])
        watched.clock.now = now + 10
        match rng.choice(["cycle", "keep", "keep", "chat", "resume", "subagent", "reset"]):
            case "cycle":
                sessions += work(folder, [now])
            case "keep":
                sessions += work(folder, [now])
                repository.commit("Work", at=now + 3)
            case "chat":
                Transcript(folder, now, headless=False).work()
            case "resume":
                resumed = rng.choice(sessions)
                resumed.clock = now
                resumed.work()
            case "subagent":
                sessions += work(folder, [now])
                watched.look()
                subagent_of(sessions[-1])
            case _:
                if repository.git("rev-list", "--count", "HEAD") != "1":
                    repository.git("reset", "-q", "--hard", "HEAD~", at=now)
        assert_as_fresh(watched, folder)


def test_git_can_move_with_no_new_line(folder):
    work(folder, [START, START + 60, START + 120])
    watched = watch(folder, at=START + 130)
    repository = Repository(folder)
    repository.commit("Work", at=START + 123)
    assert assert_as_fresh(watched, folder).totals.keeps == 1
    repository.git("reset", "-q", "--hard", "HEAD~", at=START + 140)
    assert assert_as_fresh(watched, folder).totals.keeps == 0


def edited(path):
    path.write_bytes(path.read_bytes().replace(b'"input_tokens": 1000', b'"input_tokens": 2000'))


def edited_and_longer(path):
    path.write_bytes(path.read_bytes().replace(b'"input_tokens": 1000', b'"input_tokens": 50000'))


@pytest.mark.parametrize("rewrite", [drop_last_line, edited, edited_and_longer])
def test_a_transcript_that_is_rewritten_is_read_again(folder, rewrite):
    sessions = work(folder, [START, START + 60, START + 120])
    watched = watch(folder, at=START + 130, ceiling=100)
    before = watched.look().totals.tokens
    rewrite(sessions[1].path)
    assert before != watched.look().totals.tokens == read_once(night_in(folder), Settings()).totals.tokens
    assert watched.fired == []


def test_a_transcript_that_is_saved_with_more_lines_is_only_read_on(folder):
    (session,) = work(folder, [START])
    watched = watch(folder, at=START + 10)
    recorder = watched.loop.source.recorder
    shutil.copy(session.path, session.path.with_name("copy")).replace(session.path)
    session.work()
    assert (assert_as_fresh(watched, folder).totals.tokens, watched.loop.source.recorder) == (4040, recorder)


def test_a_named_transcript_follows_its_subagents_even_when_they_are_rewritten(folder):
    (session,) = work(folder, [START])
    watched = Watched(FileSource(session.path))
    subagent = subagent_of(session)
    assert watched.look().totals.tokens == read_once(WholeFile(session.path), Settings()).totals.tokens == 2720
    drop_last_line(subagent)
    assert watched.look().totals.tokens == 2020


@pytest.mark.parametrize("spoil", [os.mkfifo, lambda path: path.symlink_to(path.name)], ids=["pipe", "link loop"])
@pytest.mark.parametrize("is_subagent", [False, True])
def test_a_log_that_cannot_be_read_is_named_and_makes_the_totals_a_floor(folder, spoil, is_subagent):
    sessions = work(folder, [START, START + 60, START + 120])
    path = subagent_of(sessions[1]) if is_subagent else sessions[1].path
    content = path.read_bytes()
    path.unlink()
    spoil(path)
    watched = watch(folder, at=START + 130)
    snapshot = assert_as_fresh(watched, folder)
    assert (snapshot.totals.tokens, snapshot.totals.usage.is_floor) == (6060 if is_subagent else 4040, True)
    assert [path.name in trouble for trouble in snapshot.troubles] == [True]
    path.unlink()
    path.write_bytes(content)
    snapshot = assert_as_fresh(watched, folder)
    assert (snapshot.totals.tokens, snapshot.totals.usage.is_floor) == (6760 if is_subagent else 6060, False)


def test_a_log_is_read_as_soon_as_it_may_be(folder, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    work(folder, [START])
    with monkeypatch.context() as patch:
        patch.setattr(logs, "OpenFile", refuse)  # the tests may run as root, whom no mode keeps out
        watched = watch(folder, at=START + 10)
        assert [each.cause for each in watched.look().obstacles] == ["Permission denied"]
    assert (watched.look().totals.tokens, watched.look().obstacles) == (2020, ())


def test_a_folder_of_subagents_that_cannot_be_listed_is_named(folder, monkeypatch):
    def refuse(_, log):
        raise PermissionError(13, "Permission denied", "subagents")

    (session,) = work(folder, [START])
    monkeypatch.setattr(ClaudeCode, "companions", refuse)
    for source in (night_in(folder), WholeFile(session.path)):
        snapshot = read_once(source, Settings())
        assert (snapshot.totals.tokens, snapshot.totals.usage.is_floor) == (2020, True)
        assert snapshot.troubles == ("subagents cannot be read: Permission denied",)


def test_logs_that_have_long_been_still_take_turns(folder, monkeypatch):
    (session,) = work(folder, [START])
    for index in range(400):
        os.utime(subagent_of(session, f"agent-{index}"), (START, START))
    watched, looked_at = watch(folder, at=START + 10), []
    stamp_of = logs.stamp_of
    monkeypatch.setattr(logs, "stamp_of", lambda status: looked_at.append(status) or stamp_of(status))
    assert watched.look().totals.tokens == 2020 + 400 * 700
    assert 0 < len(looked_at) < 20


def test_each_night_rings_for_its_own_budget(folder):
    first = START - 24 * HOUR
    work(folder, [first])
    watched = watch(folder, at=first + 10, budget=3000)
    for start in (first + 60, first + 120):
        work(folder, [start])
        look(watched, at=start + 10)
    assert watched.fired == ["budget"]
    work(folder, [START, START + 10])
    assert (look(watched, at=START + 20).rows, watched.fired) == (2, ["budget", "budget"])


def test_an_old_session_that_is_resumed_brings_no_old_alarm(folder):
    old = Transcript(folder, START - 72 * HOUR).work(tokens=9000)
    work(folder, [START, START + 60, START + 120])
    watched = watch(folder, at=START + 130, ceiling=5000)
    old.clock = START + 180
    old.work()
    assert (look(watched, at=START + 190).rows, watched.fired) == (4, [])


def test_no_keep_waits_for_the_script_to_commit(folder):
    repository = Repository(folder)
    work(folder, [START])
    repository.commit("Work", at=START + 3)
    watched = watch(folder, at=START + 10, no_keep=2)
    work(folder, [START + 200, START + 400])
    assert (look(watched, at=START + 410).worst.kind, watched.fired) == ("no_keep", [])
    repository.commit("By the script", at=START + 420)
    assert (look(watched, at=START + 600).worst, watched.fired) == (None, [])
    work(folder, [START + 700, START + 900])
    look(watched, at=START + 910)
    assert watched.fired == []
    look(watched, at=START + 1030)
    assert watched.fired == ["no_keep"]


def test_a_night_that_stops_says_so_once_and_a_chat_does_not_clear_that(folder):
    work(folder, range(START, START + 300, 60))
    watched = watch(folder, at=START + 250)
    worst = look(watched, at=START + 900).worst
    assert (worst.kind, worst.rule.has_bell) == ("stopped", False)
    Transcript(folder, START + 950, headless=False).work()
    assert (look(watched, at=START + 1000).worst.kind, watched.fired) == ("stopped", ["stopped"])
    work(folder, [START + 1100])
    assert look(watched, at=START + 1110).worst is None


def test_a_persons_session_that_waits_rings_beside_a_night(folder):
    work(folder, [START, START + 60, START + 120])
    watched = watch(folder, at=START + 130)
    Transcript(folder, START + 140, headless=False).prompt().call(tool="AskUserQuestion")
    snapshot = look(watched, at=START + 150)
    assert (snapshot.rows, snapshot.needs_person, watched.fired) == (3, True, ["waiting"])


@pytest.mark.parametrize("seed", range(8))
def test_after_each_line_of_sessions_that_overlap_a_watch_equals_a_fresh_report(folder, seed):
    rng, now, repository = random.Random(seed), START, Repository(folder)
    run_night(repository, now - HOUR, "k.k")
    watched = watch(folder, at=now)
    going = []
    for _ in range(25):
        now += 5
        watched.clock.now = now + 2
        move = rng.choice(["start", "end", "commit", *["step"] * 6]) if going else "start"
        if move == "start":
            going.append(Transcript(folder, now, headless=rng.random() < 0.8).prompt())
        elif move == "commit":
            repository.commit("Work", at=now)
        else:
            session = going[-1] if rng.random() < 0.7 else rng.choice(going)
            session.clock = now
            if move == "end":
                going.remove(session.call())
            else:
                session.call(rng.randrange(1000, 9000), "Bash", seconds=0)
                assert_as_fresh(watched, folder)
                session.answer(seconds=1)
        assert_as_fresh(watched, folder)


def test_a_line_that_is_written_late_does_not_make_its_turn_the_latest(folder):
    first = Transcript(folder, START).prompt()
    second = Transcript(folder, START + 5).prompt().call(tool="Bash")
    first.call(tool="Bash", seconds=60)
    watched = watch(folder, at=START + 70)
    second.answer()
    assert assert_as_fresh(watched, folder).loop.latest_turn.session.id == first.id


@pytest.mark.parametrize(("seconds", "rows"), [(60, 20), (-1, 0)])
def test_a_preview_that_takes_too_long_is_given_up(folder, monkeypatch, seconds, rows):
    monkeypatch.setattr("looptop.core.live.watched._LONGEST_PREVIEW", seconds)
    work(folder, range(START, START + 250, 10))
    loop = WatchedLoop(night_in(folder), Settings())
    loop.show_preview()
    assert loop.snapshot.rows == rows
