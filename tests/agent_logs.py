"""What the tests of the agents' logs share."""

import pickle
from datetime import UTC, datetime

from helpers import jsonl, read

from looptop.core.analysis.fold import analyse
from looptop.core.model.settings import Settings
from looptop.core.model.trace import Trace
from looptop.core.reading.reader import Reader

START = 1_790_000_000
SECRET = "CANARY"


def at(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ms(seconds):
    return round((START + seconds) * 1000)


def rows(trace):
    return [trace.row(position) for position in range(trace.rows)]


def counts(trace):
    return [(row.input, row.output) for row in rows(trace)]


def totals(trace):
    found = summary(trace).totals
    return found.input, found.output


def summary(trace):
    return analyse(trace, Settings()).summary


def is_lower_bound(trace):
    return summary(trace).totals.tokens_are_floor


def endings(trace):
    return [turn.ending and turn.ending.name for turn in trace.sessions.turns]


def assert_private(trace):
    assert SECRET.encode() not in pickle.dumps((rows(trace), trace.sessions.turns, trace.sessions.by_id, trace.keys))


def checked(*lines):
    """The trace of these lines, which holds no secret and is the same if they come one at a time."""
    trace, reader = read(jsonl(*lines)), Reader(Trace())
    for line in lines:
        reader.feed(jsonl(line))
        reader.settle()
    reader.finish()
    assert (rows(reader.trace), reader.trace.sessions.turns) == (rows(trace), trace.sessions.turns)
    assert (totals(reader.trace), len(trace.unread)) == (totals(trace), 0)
    assert_private(trace)
    return trace


def as_files(format_name, *files):
    """Several files' lines, read into one trace one file after the other."""
    trace = Trace()
    for index, lines in enumerate(files):
        reader = Reader(trace, format_name, f"file {index}")
        reader.feed(jsonl(*lines))
        reader.finish()
    assert_private(trace)
    return trace


def drain(feed):
    while feed.pump():
        pass


def stored(agent, near=None):
    """All of an agent's sessions, read into one trace."""
    feed = agent.feed(trace := Trace())
    sessions = agent.sessions(near)
    feed.add(sorted(sessions, key=lambda key: agent.about(key).started or sessions[key]))
    drain(feed)
    feed.finish()
    assert_private(trace)
    return trace


def save(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(*lines))
    return path
