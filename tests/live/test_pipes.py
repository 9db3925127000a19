import os
import threading

import pytest
from helpers import FIVE_STEPS, Watched, append, cycle, wait_until

from looptop.core.agents.registry import FORMATS
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.live.sources.base import SourceState
from looptop.core.live.sources.pipe import NamedPipe, PipeSource, pass_through
from looptop.core.tail.pipes import MOST_HELD, is_named_pipe


def holding_pipe():
    reading, writing = os.pipe()
    source = PipeSource(reading, "stdin")
    source.hold_other_lines()
    return source, Watched(source), open(writing, "wb", buffering=0)


def test_only_the_last_whole_lines_are_held():
    source, watched, writer = holding_pipe()
    lines = [b"line %d of the answer\n" % n for n in range(100_000)]
    with writer:
        writer.write(FIVE_STEPS + b"".join(lines))
    wait_until(lambda: watched.look().source_state is SourceState.ENDED)
    held = source.leave()
    assert MOST_HELD - len(lines[-1]) < len(held) <= MOST_HELD
    assert held.splitlines(keepends=True) == lines[-held.count(b"\n") :]


def test_what_was_held_and_what_is_passed_on_join_up(tmp_path):
    source, watched, writer = holding_pipe()
    with writer:
        writer.write(b"hello\n" + cycle(1) + b"half a ")
        wait_until(lambda: watched.look().rows == 1)
        held = source.leave()
        writer.write(b"line\n")
    with open(tmp_path / "out", "wb") as out:
        pass_through([source], out.fileno())
    assert held + (tmp_path / "out").read_bytes() == b"hello\nhalf a line\n"


def test_a_pipe_whose_reader_failed_is_still_drained():
    source, watched, writer = holding_pipe()
    watched.loop.fail(ValueError())
    with writer:
        writer.write(b"x" * (8 << 20) + b"\nthe answer\n")
    wait_until(lambda: not source.has_producer)
    assert source.leave() == b"the answer\n"


def test_a_named_pipe_outlives_its_writers_and_being_made_anew(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    watched = Watched(NamedPipe(path))
    for n in (1, 2, 3):
        append(path, cycle(n))
        wait_until(lambda n=n: (watched.look().rows, watched.look().source_state) == (n, SourceState.ENDED))
        if n == 2:
            path.unlink()
            os.mkfifo(path)


def test_draining_a_named_pipe_ends_when_it_is_removed(tmp_path):
    os.mkfifo(path := tmp_path / "fifo")
    relay = threading.Thread(target=pass_through, args=([NamedPipe(path)], None), daemon=True)
    relay.start()
    append(path, cycle(1))
    assert relay.is_alive()
    path.unlink()
    wait_until(lambda: not relay.is_alive())


def test_a_shells_process_substitution_is_no_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert is_named_pipe(tmp_path / "fifo")
    assert not is_named_pipe(f"/dev/fd/{os.pipe()[0]}")


def test_the_rest_of_a_file_on_standard_input_is_not_passed_on(tmp_path):
    (tmp_path / "trace").write_bytes(cycle(1))
    with open(tmp_path / "trace") as trace, open(tmp_path / "out", "wb") as out:
        pass_through([PipeSource(trace.fileno(), "stdin")], out.fileno())
    assert (tmp_path / "out").read_bytes() == b""


@pytest.mark.parametrize("other", [b"", b"done\n", b'{"note": "done"}\n'])
def test_only_what_is_no_row_is_handed_on_from_a_later_block(other):
    reader, handed = Reader(Recorder(), FORMATS), []
    reader.on_other_lines = handed.append
    reader.feed(cycle(1) + cycle(2))
    reader.feed(cycle(3) + other + cycle(4))
    reader.feed(b"said: " + cycle(5))
    assert (len(reader.recorder.rows), b"".join(handed)) == (5, other + b"said: \n")
