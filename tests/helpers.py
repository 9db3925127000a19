import io
import json
import time
from pathlib import Path

from looptop.core.agents.registry import FORMATS
from looptop.core.assemble.builder import assemble
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.model.settings import Settings
from looptop.sample_traces import FOLDER as SAMPLES

CASES = Path(__file__).parent / "cases"
REHEARSAL = (SAMPLES / "rehearsal.jsonl").read_bytes()
FIVE_STEPS = (SAMPLES / "five-steps.log").read_bytes()


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def cycle(n, tokens=1000, status="keep", reason="ok", seconds=4, **more):
    output = None if tokens is None else 0
    fields = {"ciclo": n, "descricao": "try", "segundos": seconds, "tokens_entrada": tokens, "tokens_saida": output}
    return jsonl(fields | {"status": status, "motivo": reason} | more)


def cycles(numbers, **fields):
    return b"".join(cycle(n, **fields) for n in numbers)


def steps(*inputs, output=100, first=0):
    return "".join(f"Step {n}: {each} input, {output} output\n" for n, each in enumerate(inputs, first)).encode()


def random_cycles(rng, count):
    """Lines with streaks in them, so that every rule fires."""
    status, reason, lines = "keep", "", []
    for n in range(1, count + 1):
        if rng.random() < 0.4:
            status = rng.choice(["keep", "discard", "erro", "erro", "timeout"])
        if rng.random() < 0.3:
            reason = rng.choice(["sem rede ação", "HTTP 429", "HTTP 500"])
        lines.append(cycle(n, rng.choice([None, 0, 900, 8000, 8001, 12_000]), status, reason))
    return lines


def random_steps(rng, count):
    n, context, lines = 0, 1000, []
    for _ in range(count):
        if rng.random() < 0.05:
            n, context = 0, 1000
        context = max(1, context + rng.choice([-9000, -50, 0, 700, 2500, 4000]))
        lines.append(steps("undefined" if rng.random() < 0.1 else context, output=rng.randrange(900), first=n))
        n += 1
    return lines


def pieces(data, rng, largest):
    start = 0
    while start < len(data):
        yield data[start : (start := start + rng.randint(1, largest))]


def read(data, format_name=None):
    reader = Reader(Recorder(), FORMATS, format_name)
    reader.feed(data if isinstance(data, bytes) else data.encode())
    reader.finish()
    return reader.recorder


def as_report(snapshot):
    from looptop.core.report.data import write_json
    from looptop.core.report.model import Report

    write_json(Report(snapshot), out := io.StringIO())
    return json.loads(out.getvalue())


def report(data, **settings):
    return report_of(read(data), **settings)


def report_of(recorder, **settings):
    from looptop.core.live.snapshot import snapshot_of

    asked = Settings(**settings)
    return as_report(snapshot_of("", assemble(recorder, asked), asked))


def column(data, field):
    return [row[field] for row in report(data)["rows"]]


def alerts(data, **settings):
    return [(each["kind"], each["first"], each["last"]) for each in report(data, **settings)["alerts"]]


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


class Clock:
    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


class Watched:
    """A loop that is advanced by hand."""

    def __init__(self, source, began=None, **settings):
        from looptop.core.live.sources.file import FileSource
        from looptop.core.live.watched import WatchedLoop

        self.clock = Clock()
        self.clock.now = began or self.clock.now
        self.source = FileSource(source) if isinstance(source, Path) else source
        self.loop = WatchedLoop(self.source, Settings(**settings), self.clock)
        self.fired = []
        self.look()

    def look(self):
        more = True
        while more:
            more = self.loop.advance()
            self.fired += [alert.kind for alert in self.loop.fired]
        return self.loop.snapshot

    def numbers(self):
        loop = self.look().loop
        return [loop.number(position) for position in range(len(loop.rows))]


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
