"""A writer that writes and rotates between any two of the reader's system calls."""

import os
import random
import time
from itertools import count

import pytest
from helpers import append, cycle, jsonl, pieces

from looptop.core.live.sources.file import FileSource

ROWS = 60


def call(n):
    return jsonl({"usage": {"input_tokens": n, "output_tokens": 0}})


def writing(path, data, rng, shifts):
    """Yields wherever the reader may come between. Times are set, so that a seed always gives the same run."""
    times, lines, turn = count(time.time_ns() + 10**9, 10**6), 0, 0

    def add(to, piece):
        append(to, piece)
        os.utime(to, ns=(next(times),) * 2)

    for piece in pieces(data, rng, 200):
        yield add(path, piece)
        lines += piece.count(b"\n")
        if lines > 2 and rng.random() < 0.4:
            lines, turn = 0, turn + 1
            for older in range(turn - 1, 0, -1) if shifts else ():
                yield os.rename(f"{path}.{older}", f"{path}.{older + 1}")
            rotated = f"{path}.{1 if shifts else turn}"
            if rng.random() < 0.5:
                yield path.rename(rotated)
            else:
                yield add(rotated, b"")
                yield add(rotated, path.read_bytes())
            path.write_bytes(b"")
            yield add(path, b"")


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("keeps_open", [True, False])
@pytest.mark.parametrize("line", [call, lambda n: cycle(n, n)], ids=["unnumbered", "cycles"])
def test_no_row_is_lost_or_doubled(tmp_path, monkeypatch, seed, keeps_open, line):
    rng, path = random.Random(seed), tmp_path / "t.jsonl"
    path.write_bytes(line(1))
    source = FileSource(path)
    source.may_keep_open = keeps_open
    while source.pump():
        pass
    writer, pace = (
        writing(path, b"".join(map(line, range(2, ROWS + 1))), rng, shifts=seed % 2),
        rng.choice([0.03, 0.1, 0.3]),
    )

    def interrupted(system_call):
        def after_the_writer(*args, **kwargs):
            if not writer.gi_running and rng.random() < pace:
                for _ in range(rng.choice([1, 1, 2, 5, 12])):
                    next(writer, None)
            return system_call(*args, **kwargs)

        return after_the_writer

    with monkeypatch.context() as patch:
        for name in ("stat", "fstat", "open", "pread", "listdir"):
            patch.setattr(os, name, interrupted(getattr(os, name)))
        while writer.gi_frame:
            source.pump()
    while source.pump() or source.pump():
        pass
    assert [row.usage.input for row in source.recorder.rows] == list(range(1, ROWS + 1))
    assert source.recorder.unread == []
