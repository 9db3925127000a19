import os
import random
import shutil

import pytest
from helpers import FIVE_STEPS, REHEARSAL, Watched, append, cycle, cycles, pieces, steps, wait_until

from looptop.core.live.monitor import Monitor
from looptop.core.model.settings import Settings
from looptop.core.sources.base import BLOCK, Change, State
from looptop.core.sources.file import FileSource
from looptop.core.sources.folder import TraceFinder, short_names
from looptop.core.sources.pipe import NamedPipe


@pytest.fixture
def path(tmp_path):
    (tmp_path / "loop").mkdir()
    (tmp_path / "loop/rastros.jsonl").write_bytes(cycles([1, 2, 3]))
    return tmp_path / "loop/rastros.jsonl"


def in_place(path, data):
    path.write_bytes(data)


def by_rename(path, data):
    path.with_name("new").write_bytes(data)
    path.with_name("new").replace(path)


def remade(path, data):
    shutil.rmtree(path.parent)
    path.parent.mkdir()
    path.write_bytes(data)


@pytest.mark.parametrize("save", [in_place, by_rename, remade])
@pytest.mark.parametrize(
    ("data", "numbers", "tokens"),
    [
        (cycles([1, 2, 3, 4]), [1, 2, 3, 4], 4000),
        (cycles([4, 5]), [1, 2, 3, 4, 5], 5000),
        (cycle(1, 7), [1], 7),
        (cycles([1, 2]), [1, 2], 2000),
        (cycle(1) + cycle(2, 2000) + cycle(3), [1, 2, 3], 4000),
        (cycles(range(1, 6), tokens=2000), [1, 2, 3, 4, 5], 10_000),
        (FIVE_STEPS, [0, 1, 2, 3, 4], 27_980),
    ],
    ids=["saved", "rotated", "new run", "cut", "same length", "longer", "another format"],
)
def test_new_content_is_told_apart(path, save, data, numbers, tokens):
    watched = Watched(path)
    save(path, data)
    assert (watched.numbers(), watched.look().summary.totals.tokens) == (numbers, tokens)


def test_the_snapshot_says_what_happened(path):
    watched = Watched(path)
    for save, data, change in (
        (by_rename, cycles([1, 2, 3]), Change.SAVED),
        (by_rename, cycles([4]), Change.ROTATED),
        (in_place, cycle(1, 5), Change.TRUNCATED),
        (in_place, cycle(1, 6), Change.REWRITTEN),
        (by_rename, cycle(1, 7), Change.REPLACED),
    ):
        save(path, data)
        assert watched.look().change is change


def test_an_absent_or_empty_file_decides_nothing(tmp_path):
    path = tmp_path / "late/deeper/steps.log"
    watched = Watched(path)
    assert watched.look().state is State.WAITING
    path.parent.mkdir(parents=True)
    path.write_bytes(steps(1, 2))
    assert watched.numbers() == [0, 1]
    path.unlink()
    assert (watched.look().state, watched.numbers()) == (State.GONE, [0, 1])
    for content in (b"", b"starting up\nStep 0: 5 in"):
        path.write_bytes(content)
        assert (watched.look().state, watched.numbers()) == (State.REPLACED, [0, 1])
    append(path, b"put, 1 output\n")
    assert (watched.look().state, watched.numbers(), watched.look().earlier.rows) == (State.OPEN, [0], 2)


def test_an_edit_in_the_middle_of_a_large_file_is_noticed(path):
    data = cycles(range(1, 4 * BLOCK // len(cycle(1))))
    path.write_bytes(data)
    watched = Watched(path)
    before = watched.look().summary.totals.tokens
    with open(path, "r+b") as file:
        file.seek(data.index(b"1000", 2 * BLOCK))
        file.write(b"9")
    append(path, cycle(99_999))
    wait_until(lambda: watched.look().summary.totals.tokens == before + 9000)


def test_a_repointed_symlink_is_followed(path, tmp_path):
    link = tmp_path / "current"
    link.symlink_to(path)
    watched = Watched(link)
    (tmp_path / "other").write_bytes(cycle(1, 5))
    link.unlink()
    link.symlink_to(tmp_path / "other")
    assert watched.look().summary.totals.tokens == 5


def rotate(path, index, copying):
    (shutil.copy if copying else os.rename)(path, f"{path}.{index}")
    path.write_bytes(b"")


LINES = {"cycles": cycle, "steps": lambda n: steps(1000, output=0, first=n), "csv": lambda n: b"%d,1000,0\n" % n}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", LINES)
@pytest.mark.parametrize("mid_line", [False, True])
def test_no_row_is_lost_or_doubled_across_rotations(tmp_path, seed, kind, mid_line):
    rng, path = random.Random(seed), tmp_path / "trace.log"
    path.write_bytes(LINES[kind](1))
    watched, written = Watched(path), 0
    for index, piece in enumerate(pieces(b"".join(map(LINES[kind], range(2, 200))), rng, len(LINES[kind](1)) * 2)):
        head, newline, rest = piece.rpartition(b"\n")
        append(path, head + newline + rest * mid_line)
        written += piece.count(b"\n")
        if written > 3 and (newline or mid_line) and rng.random() < 0.3:
            rotate(path, index, copying=rng.random() < 0.5)
            written = 0
        append(path, b"" if mid_line else rest)
        if rng.random() < 0.15:
            watched.look()
    assert watched.numbers() == list(range(1, 200))
    assert (watched.look().summary.totals.tokens, watched.look().unread) == (199_000, 0)


def test_truncating_under_a_writer_that_does_not_append_is_a_rotation(tmp_path):
    with open(path := tmp_path / "steps.log", "wb", buffering=0) as writer:
        writer.write(steps(*[5] * 20_000))
        watched = Watched(path)
        os.truncate(path, 0)
        writer.write(steps(5, first=20_000))
    assert (watched.look().rows, watched.look().change) == (20_001, Change.ROTATED)


def test_a_folder_in_the_files_place_is_shown_as_unreadable(tmp_path):
    snapshot = Watched(tmp_path).look()
    assert snapshot.is_broken
    assert "directory" in snapshot.problem


def test_a_failed_reader_is_shown_without_its_message(path):
    watched = Watched(path)
    watched.loop.source.pump = lambda: int("a prompt")
    assert (watched.look().state, watched.look().problem, watched.look().rows) == (State.FAILED, "ValueError", 3)


def test_a_failed_search_of_a_folder_is_shown(tmp_path):
    finder = TraceFinder(tmp_path)
    finder.find = lambda: 1 / 0
    monitor = Monitor([], Settings(), [finder])
    monitor.advance()
    assert [(each.state, each.problem) for each in monitor.snapshots] == [(State.FAILED, "ZeroDivisionError")]


@pytest.mark.parametrize("events", [True, False])
def test_rows_arrive_with_or_without_file_events(path, events):
    monitor = Monitor([FileSource(path)], Settings())
    monitor.start()
    if events:
        monitor.listen()
    try:
        wait_until(lambda: monitor.snapshots[0].rows == 3)
        append(path, cycle(4))
        wait_until(lambda: monitor.snapshots[0].rows == 4)
    finally:
        monitor.stop()


def test_a_named_pipe_outlives_its_writers(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    watched = Watched(NamedPipe(path))
    for n in (1, 2):
        append(path, cycle(n))
        wait_until(lambda n=n: (watched.look().rows, watched.look().state) == (n, State.ENDED))


def test_a_folder_gives_its_traces_and_nothing_else(tmp_path):
    table = b"ciclo\tcommit\tbase\tnovo\tstatus\tdescricao\n1\t-\t0.6\t0.6\tdiscard\tcomenta\n"
    wanted = {
        "a/rastros.jsonl": REHEARSAL,
        "b/results.tsv": table,
        "c/steps.log": FIVE_STEPS,
        "d/bare.csv": b"0,900,5\n1,990,7\n",
    }
    others = {
        **dict.fromkeys([".git/x.jsonl", "node_modules/x.jsonl", "env/x.jsonl", "a/rastros.jsonl.1"], REHEARSAL),
        **dict.fromkeys(["a/results.tsv", "a/repo/results.tsv"], table),
        "env/pyvenv.cfg": b"",
        "README.md": FIVE_STEPS,
        "app.log": b"hello\n",
        "points.csv": b"7,2,3\n4,5,6\n",
    }
    for name, data in (wanted | others).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    finder = TraceFinder(tmp_path)
    assert finder.find() == [tmp_path / name for name in wanted]
    append(tmp_path / "app.log", FIVE_STEPS)
    assert tmp_path / "app.log" in finder.find()


def test_traces_with_one_name_are_named_by_their_folders():
    paths = ["/x/a/r.jsonl", "/x/b/r.jsonl", "/y/b/r.jsonl", "/x/a/s.log"]
    assert short_names(paths) == ["a", "x/b", "y/b", "s.log"]
