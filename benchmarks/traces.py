"""Seeded synthetic traces, in every format."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

LAST_REASON = "THE-END"
MODEL = "claude-sonnet-4-5-20250929"


def compact(record: object) -> str:
    return json.dumps(record, separators=(",", ":"))


def cycle(n: int, rng: random.Random, reason: str | None = None) -> str:
    status, usual = rng.choices([("keep", "melhorou"), ("discard", "não melhorou"), ("erro", "saída")], [5, 14, 1])[0]
    said = reason or (f"agente falhou ({usual} {rng.randint(1, 3)})" if status == "erro" else usual)
    return (
        f'{{"ciclo": {n}, "descricao": "hipótese {rng.randrange(10**6)}", "segundos": {rng.randrange(200)}, '
        f'"tokens_entrada": {rng.randrange(5000, 39_000)}, "tokens_saida": {rng.randrange(900)}, '
        f'"status": "{status}", "motivo": "{said}"}}'
    )


def cycles(rows: int, rng: random.Random) -> Iterator[str]:
    return (cycle(n, rng, LAST_REASON if n == rows else None) for n in range(1, rows + 1))


def repairs(rows: int, rng: random.Random) -> Iterator[str]:
    broken = 'API Error: 529 {"type":"error","error":{"type":"overloaded_error"}}'
    return (cycle(n, rng, None if n % 20 else broken) for n in range(1, rows + 1))


def calls(rows: int, rng: random.Random) -> Iterator[tuple[int, int, int, str]]:
    context, start = 2000, datetime(2026, 12, 1, tzinfo=UTC)
    for n in range(rows):
        yield n, context, rng.randrange(80, 700), f"{start + timedelta(seconds=9 * n):%FT%T}.000Z"
        context = 20_000 if context > 150_000 else context + rng.randrange(200, 2000)


def anthropic_usage(context: int, output: int) -> dict[str, int]:
    cache = {"cache_creation_input_tokens": 196, "cache_read_input_tokens": context - 200}
    return {"input_tokens": 4, "output_tokens": output} | cache


def claude(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, at in calls(rows, rng):
        line = {"isSidechain": False, "cwd": "/demo", "sessionId": "synthetic", "version": "2.1.0", "timestamp": at}
        reply = {"type": "text", "text": "some words " * rng.randrange(5, 44)}
        tool = {"type": "tool_use", "id": f"toolu_{n}", "name": rng.choice(["Read", "Bash", "Grep"]), "input": {}}
        for block in (reply, tool):
            message = {"id": f"msg_{n}", "model": MODEL, "content": [block], "usage": anthropic_usage(context, output)}
            yield compact(line | {"type": "assistant", "requestId": f"req_{n}", "message": message})
        result = {
            "type": "tool_result",
            "tool_use_id": f"toolu_{n}",
            "content": "a line of text\n" * rng.randrange(50, 900),
        }
        yield compact(line | {"type": "user", "message": {"role": "user", "content": [result]}})


def claude_results(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, _ in calls(rows, rng):
        by_model = {
            MODEL: {"inputTokens": 4, "cacheReadInputTokens": context - 4, "outputTokens": output, "costUSD": 0.1}
        }
        result = {"type": "result", "subtype": "success", "session_id": f"s{n}", "result": "some words " * 100}
        yield compact(
            result | {"total_cost_usd": 0.1, "usage": anthropic_usage(context, output), "modelUsage": by_model}
        )


def codex_exec(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, _ in calls(rows, rng):
        yield compact({"type": "thread.started", "thread_id": f"t{n}"})
        item = {"type": "command_execution", "status": "completed", "aggregated_output": "a line of text\n" * 60}
        yield compact({"type": "item.completed", "item": item})
        yield compact({"type": "turn.completed", "usage": {"input_tokens": context, "output_tokens": output}})


def codex(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, at in calls(rows, rng):
        usage = {"input_tokens": context, "cached_input_tokens": 0, "output_tokens": output}
        info = {
            "total_token_usage": usage | {"input_tokens": n},
            "last_token_usage": usage,
            "model_context_window": 400_000,
        }
        for kind, payload in (
            ("response_item", {"type": "function_call", "name": "shell", "arguments": "{}"}),
            ("response_item", {"type": "function_call_output", "output": "a line of text\n" * 60}),
            ("event_msg", {"type": "token_count", "info": info}),
        ):
            yield compact({"timestamp": at, "type": kind, "payload": payload})


def otlp(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, _ in calls(rows, rng):
        values = {
            "operation.name": "chat",
            "request.model": MODEL,
            "usage.input_tokens": context,
            "usage.output_tokens": output,
        }
        attributes = [{"key": f"gen_ai.{key}", "value": {"stringValue": str(value)}} for key, value in values.items()]
        span = {
            "traceId": f"{n // 100:032x}",
            "spanId": f"{n:016x}",
            "parentSpanId": "f" * 16,
            "attributes": attributes,
        }
        span |= {
            "name": "chat",
            "startTimeUnixNano": f"{1_800_000_000 + n}000000000",
            "endTimeUnixNano": f"{1_800_000_001 + n}000000000",
        }
        yield compact({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})


def otel_console(rows: int, rng: random.Random) -> Iterator[str]:
    for n, context, output, at in calls(rows, rng):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.usage.input_tokens": context,
            "gen_ai.usage.output_tokens": output,
        }
        span = {
            "name": "chat",
            "context": {"trace_id": f"0x{n // 100:032x}", "span_id": f"0x{n:016x}"},
            "parent_id": None,
        }
        yield json.dumps(span | {"start_time": at, "end_time": at, "attributes": attributes}, indent=4)


def usage(rows: int, rng: random.Random) -> Iterator[str]:
    return (compact({"model": MODEL, "usage": anthropic_usage(i, o)}) for _, i, o, _ in calls(rows, rng))


def steps(rows: int, rng: random.Random) -> Iterator[str]:
    return (f"Step {n}: {i} input, {o} output" for n, i, o, _ in calls(rows, rng))


def csv(rows: int, rng: random.Random) -> Iterator[str]:
    yield "step,inputTokens,outputTokens"
    yield from (f"{n},{i},{o}" for n, i, o, _ in calls(rows, rng))


def autoresearch(rows: int, rng: random.Random) -> Iterator[str]:
    yield "commit\tval_bpb\tmemory_gb\tstatus\tdescription"
    for n in range(rows):
        status = rng.choice(["keep", "discard", "discard"])
        yield f"{n:07x}\t{rng.uniform(0.9, 1.2):.6f}\t44.0\t{status}\tidea number {n}"


def pi_autoresearch(rows: int, rng: random.Random) -> Iterator[str]:
    for n in range(rows):
        run = {"run": n + 1, "metric": rng.random(), "status": rng.choice(["keep", "discard"])}
        yield compact(run | {"description": f"idea number {n}", "timestamp": 1_800_000_000_000 + 90_000 * n})


_LOOPS = (cycles, repairs, steps, csv, autoresearch, pi_autoresearch)
_AGENTS = (usage, claude, claude_results, codex_exec, codex, otlp, otel_console)
KINDS = {each.__name__: each for each in _LOOPS + _AGENTS}


def write(folder: Path, kind: str, rows: int, seed: int = 1) -> Path:
    path = folder / f"{kind}-{rows}-{seed}.log"
    if not path.exists():
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in KINDS[kind](rows, random.Random(seed)))
    return path
