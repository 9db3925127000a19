import gzip
import os
import random
import shutil
import time

import pytest
from helpers import FIVE_STEPS, Watched, append, cycle, cycles, jsonl, pieces, steps, wait_until

from looptop.core.live.sources import file
from looptop.core.live.sources.base import SourceState
from looptop.core.live.sources.file import FileSource
from looptop.core.tail import siblings
from looptop.core.tail.files import BLOCK
from looptop.core.tail.following import Change


@pytest.fixture(autouse=True, params=["kept open", "closed between reads"])
def descriptors(request, monkeypatch):
    """Among many loops a source holds no descriptor, and must follow all the same."""
    start = FileSource.__init__

    def start_and_allow(source, *args):
        start(source, *args)
        source.may_keep_open = request.param == "kept open"

    monkeypatch.setattr(FileSource, "__init__", start_and_allow)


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
    assert (watched.numbers(), watched.look().totals.tokens) == (numbers, tokens)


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
    assert watched.look().source_state is SourceState.WAITING
    path.parent.mkdir(parents=True)
    path.write_bytes(steps(1, 2))
    assert watched.numbers() == [0, 1]
    path.unlink()
    assert (watched.look().source_state, watched.numbers()) == (SourceState.GONE, [0, 1])
    for content in (b"", b"starting up\nStep 0: 5 in"):
        path.write_bytes(content)
        assert (watched.look().source_state, watched.numbers()) == (SourceState.REPLACED, [0, 1])
    append(path, b"put, 1 output\n")
    assert (watched.look().source_state, watched.numbers(), len(watched.look().earlier.rows)) == (
        SourceState.OPEN,
        [0],
        2,
    )


def test_an_edit_in_the_middle_of_a_large_file_is_noticed(path):
    data = cycles(range(1, 4 * BLOCK // len(cycle(1))))
    path.write_bytes(data)
    watched = Watched(path)
    before = watched.look().totals.tokens
    with open(path, "r+b") as edited:
        edited.seek(data.index(b"1000", 2 * BLOCK))
        edited.write(b"9")
    append(path, cycle(99_999))
    wait_until(lambda: watched.look().totals.tokens == before + 9000)


def test_a_repointed_symlink_is_followed(path, tmp_path):
    link = tmp_path / "current"
    link.symlink_to(path)
    watched = Watched(link)
    (tmp_path / "other").write_bytes(cycle(1, 5))
    link.unlink()
    link.symlink_to(tmp_path / "other")
    assert watched.look().totals.tokens == 5


def rotate(path, index, copying):
    (shutil.copy if copying else os.rename)(path, f"{path}.{index}")
    path.write_bytes(b"")


def call(n):
    """A line with no number of its own."""
    return jsonl({"id": f"call-{n}", "usage": {"input_tokens": 1000, "output_tokens": 0}})


LINES = {
    "cycles": cycle,
    "steps": lambda n: steps(1000, output=0, first=n),
    "csv": lambda n: b"%d,1000,0\n" % n,
    "unnumbered": call,
}


@pytest.mark.parametrize("seed", range(8))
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
    assert (watched.look().totals.tokens, watched.look().loop.unread) == (199_000, ())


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
    failed = watched.look()
    assert (failed.source_state, failed.rows) == (SourceState.FAILED, 3)
    assert "ValueError at test_following.py:" in failed.problem
    assert "prompt" not in failed.problem


@pytest.mark.parametrize("move", [os.rename, shutil.copy])
@pytest.mark.parametrize("name", ["rastros.jsonl.1", "rastros.1.jsonl", "rastros-20270102.jsonl"])
@pytest.mark.parametrize(
    ("before", "after"), [(call(1) + call(2), call(3)), (cycles([1, 2]), cycle(2))], ids=["unnumbered", "retried"]
)
def test_bytes_that_now_lie_in_a_rotated_sibling_show_a_rotation(path, move, name, before, after):
    path.write_bytes(before)
    watched = Watched(path)
    move(path, path.with_name(name))
    path.write_bytes(after)
    snapshot = watched.look()
    assert (snapshot.totals.tokens, snapshot.change, snapshot.source_state) == (3000, Change.ROTATED, SourceState.OPEN)


@pytest.mark.parametrize("name", ["rastros.jsonl~", "rastros.jsonl.bak", "rastros.old.jsonl"])
def test_a_backup_shows_no_rotation(path, name):
    watched = Watched(path)
    path.rename(path.with_name(name))
    path.write_bytes(cycle(1) + cycle(2, 2000) + cycle(3))
    assert watched.look().totals.tokens == 4000


def test_a_rotation_into_another_format_starts_over(path):
    watched = Watched(path)
    rotate(path, 1, copying=False)
    append(path, FIVE_STEPS)
    assert watched.numbers() == [0, 1, 2, 3, 4]


def test_rotations_that_shift_older_files_along_count_each_once(path):
    def shift(content):
        for index in (4, 3, 2, 1):
            if (older := path.with_name(f"{path.name}.{index}")).exists():
                older.rename(f"{path}.{index + 1}")
        rotate(path, 1, copying=False)
        append(path, content)

    path.write_bytes(call(0))
    shift(call(1))
    watched = Watched(path)
    for n in (2, 3, 4):
        shift(call(n))
    assert watched.look().rows == 4


def test_a_line_written_to_the_old_file_at_the_last_moment_is_read(path, monkeypatch):
    watched = Watched(path)
    rotate(path, 1, copying=False)
    append(path, cycle(5))
    judge, late = file.opening_of, [cycle(4)]

    def write_and_judge(*args, **kwargs):
        append(f"{path}.1", late.pop() if late else b"")
        return judge(*args, **kwargs)

    monkeypatch.setattr(file, "opening_of", write_and_judge)
    assert watched.numbers() == [1, 2, 3, 4, 5]


def test_many_rotations_in_one_folder_list_it_once(tmp_path, monkeypatch):
    paths = [tmp_path / f"loop{index}.jsonl" for index in range(30)]
    for path in paths:
        path.write_bytes(call(1))
    all_watched = list(map(Watched, paths))
    for path in paths:
        rotate(path, 1, copying=False)
        append(path, call(2))
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listed.append(folder) or listdir(folder))
    monkeypatch.setattr(siblings, "_COARSEST_CLOCK", -60)
    assert ([each.look().rows for each in all_watched], len(listed)) == ([2] * 30, 1)


@pytest.mark.parametrize(
    ("ours", "rotated", "theirs"),
    [
        ("loop1.log", "loop1.log.1", "loop10.log.1"),
        ("t.log", "t-20270102.log", "t-2.log"),
        ("t.log", "old", "train.log"),
    ],
)
def test_another_loop_with_a_similar_name_gives_no_rows(tmp_path, ours, rotated, theirs):
    (path := tmp_path / ours).write_bytes(cycle(1))
    watched = Watched(path)
    path.rename(tmp_path / rotated)
    (tmp_path / theirs).write_bytes(cycle(2, 777))
    os.utime(tmp_path / theirs, (time.time() + 5,) * 2)
    path.write_bytes(cycle(3))
    assert watched.numbers() == [1, 3]


def compress(path):
    path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


@pytest.mark.parametrize("copying", [False, True])
@pytest.mark.parametrize("looks_between", [False, True])
def test_a_rotated_file_that_is_compressed_at_once_still_shows_the_rotation(path, copying, looks_between):
    path.write_bytes(call(0))
    watched = Watched(path)
    for turn in (1, 2, 3):
        append(path, call(f"{turn}-last"))
        rotate(path, turn, copying)
        for then in (lambda turn=turn: compress(path.with_name(f"{path.name}.{turn}")), lambda: None):
            if looks_between:
                watched.look()
            then()
        append(path, call(f"{turn}-first"))
        assert (watched.look().rows, watched.look().change) == (1 + 2 * turn, Change.ROTATED)


@pytest.mark.parametrize(
    "archive", [gzip.compress(call(7)), gzip.compress(call(1))[:30], b"no archive"], ids=["whole", "cut", "plain"]
)
def test_an_archive_of_other_bytes_shows_no_rotation(path, archive):
    path.write_bytes(call(1))
    watched = Watched(path)
    path.with_name(f"{path.name}.1.gz").write_bytes(archive)
    by_rename(path, call(2))
    assert (watched.look().rows, watched.look().change) == (1, Change.REPLACED)
