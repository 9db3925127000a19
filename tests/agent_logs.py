"""What the tests of the agents' logs share."""

import gc
import re
from datetime import UTC, datetime
from types import FunctionType, ModuleType

from helpers import jsonl

from looptop.core.agents.registry import FORMATS
from looptop.core.assemble.builder import assemble
from looptop.core.formats.reader import Reader
from looptop.core.formats.recorder import Recorder
from looptop.core.model.records import spent_on
from looptop.core.model.settings import Settings

START = 1_790_000_000
SECRET = "CANARY"


def at(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ms(seconds):
    return round((START + seconds) * 1000)


def save(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(*lines))
    return path


# Reading


def loop_in(recorder):
    return assemble(recorder, Settings())


def read_loop(*pieces):
    """The loop in some bytes or text, with a pause after each piece. Its reader must have kept no secret."""
    reader = Reader(Recorder(), FORMATS)
    for piece in pieces:
        reader.feed(piece if isinstance(piece, bytes) else piece.encode())
        reader.settle()
    reader.finish()
    assert_private(reader.recorder)
    return loop_in(reader.recorder)


def checked(*lines):
    """The loop of these lines, which has no unreadable ones and is the same if they come one at a time."""
    loop = read_loop(jsonl(*lines))
    line_by_line = read_loop(*map(jsonl, lines))
    assert contents(line_by_line) == contents(loop)
    assert not loop.unread
    return loop


def contents(loop):
    """Without the numbers in `order`, which count changes and so depend on how the lines came."""
    return re.sub(r"order=\(.*?\)", "", repr((loop.cycles, loop.turns, loop.doubts)))


def drain(feed):
    while feed.pump():
        pass


def stored(agent, near=None):
    """The loop of all of an agent's sessions."""
    recorder = Recorder()
    feed = agent.feed(recorder)
    abouts = {key: agent.about(key) for key in agent.sessions(near)}
    feed.add(sorted((key for key in abouts if abouts[key]), key=lambda key: abouts[key].started or float("inf")))
    drain(feed)
    feed.finish()
    assert_private(recorder)
    return loop_in(recorder)


def assert_private(*holders):
    """No string that can be reached from these has the secret in it."""
    seen, waiting = set(), list(holders)
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen.add(id(value))
        if isinstance(value, str | bytes):
            assert SECRET not in str(value)
        elif hasattr(value, "__struct_fields__"):
            waiting += [getattr(value, field) for field in value.__struct_fields__]
        elif isinstance(value, dict):
            waiting += [*value.keys(), *value.values()]
        else:
            waiting += gc.get_referents(value)


# What a loop holds


def counts(loop):
    return [(row.usage.input, row.usage.output) for row in loop.rows]


def totals(loop):
    spent = spent_on(loop.rows)
    return spent.input, spent.output


def is_lower_bound(loop):
    return spent_on(loop.rows).is_floor or bool(loop.doubts)


def endings(loop):
    return [turn.ending and turn.ending.name for turn in loop.turns]


def inputs_by_cycle(loop):
    return [[step.usage.input for step in cycle.steps] for cycle in loop.cycles]


def marks(step):
    """Which of `aside`, `compacted` and `floor` it is."""
    flags = {"aside": step.is_aside, "compacted": step.is_compacted, "floor": step.usage.input_is_floor}
    return " ".join(word for word, is_set in flags.items() if is_set)


def calls(loop):
    return [call for turn in loop.turns for call in turn.calls]
