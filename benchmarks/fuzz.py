"""Coverage-guided fuzzing of the readers: pip install atheris; python benchmarks/fuzz.py -max_total_time=600

Any bytes must give a report without raising, whole or in two writes.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["looptop"]):
    from looptop.core.analysis.fold import analyse
    from looptop.core.live.snapshot import snapshot_of
    from looptop.core.model.settings import Settings
    from looptop.core.model.trace import Trace
    from looptop.core.reading.reader import Reader
    from looptop.core.report.data import write_csv, write_json
    from looptop.core.report.text import status_line, write_report

CASES = Path(__file__).parents[1] / "tests/cases"


def reports(*pieces: bytes) -> None:
    reader, out = Reader(Trace()), io.StringIO()
    for piece in pieces:
        reader.feed(piece)
        reader.settle()
    reader.finish()
    summary = analyse(reader.trace, Settings(ceiling=9000, budget=50_000)).summary
    for write in (write_json, write_csv, write_report):
        write(summary, out)
    (out.getvalue() + status_line(snapshot_of("", summary))).encode()


def check(data: bytes) -> None:
    reports(data)
    reports(data[: len(data) // 3], data[len(data) // 3 :])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, case in enumerate(path for path in CASES.rglob("*.*") if path.is_file()):
            shutil.copy(case, Path(corpus, str(index)))
        atheris.Setup([*sys.argv, "-max_len=8192", "-timeout=10", corpus], check)
        atheris.Fuzz()
