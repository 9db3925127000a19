"""Writes 200,000 cycles in random pieces across 200 rotations with the screen open: python benchmarks/soak.py"""

import json
import random
import shutil
import tempfile
import threading
import time
from pathlib import Path

import probes
import traces
from probes import LOOPTOP, Terminal

ROWS, ROTATIONS = 200_000, 200


def write(path: Path, lines: list[str], rng: random.Random) -> None:
    """Half of the rotations rename the file and half copy and truncate it, wherever in a line the writer is."""
    data = "".join(f"{line}\n" for line in lines).encode()
    share = len(data) // (ROTATIONS + 1)
    written = rotations = 0
    while written < len(data):
        with path.open("ab") as file:
            written += file.write(data[written : written + rng.choice([1, 7, 90, 700, 5000])])
        if written // share > rotations < ROTATIONS:
            rotations += 1
            (shutil.copy if rng.random() < 0.5 else shutil.move)(path, f"{path}.{rotations}")
            path.write_bytes(b"")
        if rng.random() < 0.2:
            time.sleep(0.001)


if __name__ == "__main__":
    seed = random.randrange(10**6)
    lines = list(traces.cycles(ROWS, random.Random(seed)))
    keeps = sum(json.loads(line)["status"] == "keep" for line in lines)
    wanted = [f"{keeps:,} keeps in {ROWS:,} cycles", f"─ cycle {ROWS} · "]
    with tempfile.TemporaryDirectory() as home, Terminal([LOOPTOP, "rastros.jsonl"], home, probes.SIZE) as terminal:
        terminal.shows("Waiting for")
        # What is rotated away before looptop has first seen the file is not counted.
        trace = Path(home, "rastros.jsonl")
        trace.write_text(lines[0] + "\n", encoding="utf-8")
        terminal.shows("─ cycle 1 · ")
        writer = threading.Thread(target=write, args=(trace, lines[1:], random.Random(seed)))
        writer.start()
        while writer.is_alive():
            terminal.idle(0.2)
        terminal.until(lambda: all(each in terminal.text for each in wanted) and "unread" not in terminal.text)
        print(f"seed {seed}: the screen has the writer's cycles, keeps and last row, and no unreadable line")
        print(f"{time.perf_counter() - terminal.started:.0f} s, {probes.peak_megabytes(terminal.process.pid):.0f} MB")
