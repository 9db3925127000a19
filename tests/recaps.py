"""Made-up traces for the recap's tests, and its forms as plain values."""

import time

from helpers import jsonl, read
from nights import iso

from looptop.core.assemble.builder import assemble
from looptop.core.findings.compare import Side
from looptop.core.findings.recap.facts import Recap
from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.settings import Settings
from looptop.core.report.fields import recap_fields
from looptop.core.report.recap.layout import page_lines
from looptop.core.report.recap.pages import recap_page
from looptop.core.text.spans import text_of

MIDNIGHT = 1_793_577_600  # Monday 2026-11-02, in UTC
SONNET = "claude-sonnet-4-6"


def experiment(n, status="discard", minute=None, **more):
    fields = {"cycle": n, "status": status, "input_tokens": 1000, "output_tokens": 0}
    fields |= {} if minute is None else {"timestamp": iso(MIDNIGHT + 60 * minute)}
    return jsonl({name: value for name, value in (fields | more).items() if value is not None})


def scored(keeps, count, **more):
    """`keeps` has each keep's score by its cycle. A cycle takes five minutes and costs half a dollar."""
    return b"".join(
        experiment(n, "keep" if n in keeps else "discard", 5 * n, metric=keeps.get(n, 0.5), label=f"try {n}", **fields)
        for n in range(1, count + 1)
        for fields in [{"cost_usd": 0.5, "seconds": 300} | more]
    )


PLATEAU = scored({1: 0.6, 4: 0.7, 9: 0.76, 12: 0.8, 58: 0.802}, 60)


def call(read=0, written=0, fresh=0, model=SONNET, minute=None, written_1h=0):
    usage = {"input_tokens": fresh, "output_tokens": 10}
    usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written + written_1h}
    usage |= {"cache_creation": {"ephemeral_1h_input_tokens": written_1h}} if written_1h else {}
    return jsonl(
        {"model": model, "usage": usage} | ({} if minute is None else {"timestamp": iso(MIDNIGHT + 60 * minute)})
    )


def rollout(used, resets, calls=1, ends=False):
    """A Codex session that is at work now."""
    usage = {"input_tokens": 1000, "output_tokens": 10}
    limits = {"primary": {"used_percent": used, "window_minutes": 300, "resets_at": resets}}
    info = {"total_token_usage": usage, "last_token_usage": usage} if calls else None
    events = [{"type": "task_started"}, {"type": "token_count", "info": info, "rate_limits": limits}]
    events += [{"type": "task_complete", "error": {"message": "You've hit your usage limit."}}] if ends else []
    lines = [("session_meta", {"id": "t", "cwd": "/srv", "source": "exec"}), *(("event_msg", each) for each in events)]
    return jsonl(*({"timestamp": iso(time.time()), "type": kind, "payload": payload} for kind, payload in lines))


def snapshot(data, name="loop", now=None, **settings):
    asked = Settings(**settings)
    return snapshot_of(name, assemble(read(data), asked), asked, now)


def side(data, name):
    taken = snapshot(data)
    return Side(name, taken.loop, taken.settings)


def recap_of(taken):
    return Recap(taken.loop, taken.settings, taken.now)


def fields(data, **settings):
    return recap_fields(recap_of(snapshot(data, **settings)))


def lines_of(page, width=80, height=None):
    return [text_of(line) for line in page_lines(page, width, height)]


def words_of(page):
    """All of it, however it was wrapped and lined up."""
    return " ".join(" ".join(lines_of(page, 400)).split())


def words(data, **settings):
    return words_of(recap_page(snapshot(data, **settings)))


def random_night(rng, count):
    """Any of scores, times, dollars and counts may be missing, from the whole trace or from a row."""
    has = {name: rng.choice([0, 0.9, 1, 1]) for name in ("metric", "minute", "cost_usd", "input_tokens", "seconds")}
    statuses = rng.choice([["keep", "discard", "discard", "error", "timeout"], ["ok", "error"], ["discard"], ["keep"]])
    n, minute, status, model, lines = 0, 0, statuses[0], SONNET, []
    for _ in range(count):
        n, took = 1 if rng.random() < 0.03 else n + 1, rng.choice([1, 2, 3, 8, 8, 50, 400])
        minute += took
        status = rng.choice(statuses) if rng.random() < 0.5 else status
        model = rng.choice([SONNET, "claude-opus-4-6", "own/" + "m" * 90]) if rng.random() < 0.1 else model
        row = {"metric": round(rng.random(), 3), "minute": minute, "cost_usd": rng.randrange(200) / 100}
        row |= {"input_tokens": rng.randrange(20_000), "seconds": 60 * min(took, 8)}
        row = {name: value if rng.random() < has[name] else None for name, value in row.items()}
        text = rng.choice(["", "short", "更好的提示词" * 30, "a few words " * 40])
        output = None if row["input_tokens"] is None else 5
        lines.append(experiment(n, status, **row, output_tokens=output, model=model, label=text, reason=text))
    return lines
