"""Writes the seeded samples in sample_traces/: python scripts/make_samples.py"""

import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from looptop.tui.lesson.simulation import EVERY_STEP, MODEL, NOW_AND_THEN, Action, busy_agent, play

FOLDER = Path(__file__).parent.parent / "sample_traces"
VERBS = ("add", "drop", "merge", "reorder", "tighten", "loosen", "split", "weigh")
THINGS = (
    "billing rules",
    "synonyms",
    "refund terms",
    "stop words",
    "login rules",
    "examples",
    "the fallback",
    "negation",
)
STEPS = 30
NO_KEEP, ERROR_LOOP, COSTLY = range(71, 90), range(138, 146), (37, 104, 105, 171)


def night() -> Iterator[str]:
    """In the LOOP-R course's format, whose keys are Portuguese."""
    rng = random.Random(7)
    since_keep = 0
    for n in range(1, 201):
        tokens = round(rng.gauss(15_000 + 35 * n, 2_200))
        if n in COSTLY:
            tokens += rng.randrange(24_000, 36_000)
        output = round(tokens * rng.uniform(0.04, 0.09))
        if n not in NO_KEEP and (since_keep >= 4 or rng.random() < 0.3 - n / 1200):
            status, reason = "keep", "score improved"
        else:
            status, reason = "discard", rng.choice(["no better"] * 5 + ["held-out cases fell"])
        seconds = round(tokens / 130 + rng.uniform(-20, 40))
        if n in ERROR_LOOP:
            status, reason, seconds = "erro", "agent failed (exit 1): API Error 429: usage limit reached", 3
            tokens = output = None
        since_keep = 0 if status == "keep" else since_keep + 1
        cycle = {"ciclo": n, "descricao": f"{rng.choice(VERBS)} {rng.choice(THINGS)}", "segundos": seconds}
        yield json.dumps(cycle | {"tokens_entrada": tokens, "tokens_saida": output, "status": status, "motivo": reason})


def steps(actions: Iterator[Action], prune_over: int | None = None) -> Iterator[str]:
    for n, step in enumerate(islice(play(actions, prune_over), STEPS)):
        yield f"Step {n}: {step.input} input, {step.output} output"


def priced_steps(actions: Iterator[Action], prune_over: int | None = None) -> Iterator[str]:
    for n, step in enumerate(islice(play(actions, prune_over), STEPS)):
        counts = {"input_tokens": step.input, "output_tokens": step.output}
        cache = {"cache_read": step.cached, "cache_write": step.uncached}
        yield json.dumps({"step": n, "model": MODEL} | counts | cache | {"usd": round(step.usd, 6)})


def thinker() -> Iterator[Action]:
    rng = random.Random(3)
    while True:
        yield Action(rng.randrange(1_200, 2_600), rng.randrange(100, 400))


def samples() -> dict[str, Iterator[str]]:
    return {
        "night.jsonl": night(),
        "read-heavy.log": steps(busy_agent()),
        "pruned.log": steps(busy_agent(), EVERY_STEP),
        "compute-heavy.log": steps(thinker()),
        # For the exercises in docs/reference/teaching.md, so the names say nothing.
        "agent-a.jsonl": priced_steps(thinker()),
        "agent-b.jsonl": priced_steps(busy_agent()),
        "agent-c.jsonl": priced_steps(busy_agent(), NOW_AND_THEN),
        "agent-d.jsonl": priced_steps(busy_agent(), EVERY_STEP),
    }


if __name__ == "__main__":
    for name, lines in samples().items():
        (FOLDER / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
