"""Coverage-guided fuzzing of the readers: pip install atheris; python benchmarks/fuzz.py -max_total_time=600

Any bytes must give a report in any form without raising, whole or in two writes, and its JSON must read back.
"""

import io
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import atheris

with atheris.instrument_imports(include=["looptop"]):
    from looptop.core.agents.registry import FORMATS
    from looptop.core.assemble.builder import assemble
    from looptop.core.formats.reader import Reader
    from looptop.core.formats.recorder import Recorder
    from looptop.core.live.snapshot import snapshot_of
    from looptop.core.model.settings import OwnPrice, Settings
    from looptop.core.report import forms
    from looptop.core.report.model import Report

    list(FORMATS.values())  # they load on first use, which would be too late to be instrumented

CASES = Path(__file__).parents[1] / "tests/cases"
FORMS = (None, *forms.FORMS)
ODD_VALUES: list[Any] = [
    None,
    True,
    0,
    -1,
    1.5,
    10**12,
    1e300,
    "",
    "x",
    "12",
    "\x1b[31m\ud800",
    [],
    {},
    [{}],
    [[1]],
    {"a": 1},
]
SETTINGS = Settings(ceiling=9000, budget=50_000, own_prices=(OwnPrice("small", 1, 2),))


def mutated(data: bytes, longest: int, seed: int) -> bytes:
    """Changing bytes seldom leaves valid JSON, so most often one value of a record is changed instead."""
    rng, lines = random.Random(seed), data.split(b"\n")
    index = rng.randrange(len(lines))
    if rng.random() < 0.3:
        return atheris.Mutate(data, longest)
    try:
        lines[index] = json.dumps(with_odd_value(json.loads(lines[index]), rng)).encode()
    except (ValueError, RecursionError):
        return atheris.Mutate(data, longest)
    return b"\n".join(lines)[:longest]


def with_odd_value(value: Any, rng: random.Random) -> Any:
    if type(value) not in (dict, list) or not value or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    key: Any = rng.choice(list(value)) if hasattr(value, "keys") else rng.randrange(len(value))
    value[key] = with_odd_value(value[key], rng)
    return value


def read(*pieces: bytes) -> Report:
    reader = Reader(Recorder(), FORMATS)
    reader.on_other_lines = lambda lines: None
    for piece in pieces:
        reader.feed(piece)
        reader.settle()
    reader.finish()
    reader.complaint()
    return Report(snapshot_of("trace", assemble(reader.recorder, SETTINGS), SETTINGS))


def written(report: Report, form: str | None) -> bytes:
    forms.write(report, form, out := io.StringIO())
    return out.getvalue().encode()


def check(data: bytes) -> None:
    report = read(data)
    assert b"\x1b" not in written(report, FORMS[len(data) % len(FORMS)])
    saved = written(report, "json")
    assert len(json.loads(written(read(saved), "json"))["rows"]) == len(json.loads(saved)["rows"])
    written(read(data[: len(data) // 3], data[len(data) // 3 :]), "json")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, case in enumerate(path for path in CASES.rglob("*.*") if path.is_file()):
            shutil.copy(case, Path(corpus, str(index)))
        atheris.Setup([*sys.argv, "-max_len=8192", "-timeout=10", corpus], check, custom_mutator=mutated)
        atheris.Fuzz()
