"""The rules against a naive restatement, and one by one."""

import json
import random
from itertools import groupby, pairwise

import pytest
from helpers import FIVE_STEPS, alerts, cycle, cycles, jsonl, random_cycles, random_steps, read, report, steps
from made import CYCLES, NOON, drawn, loop_of, recorded, step
from made_agents import MadeAgent, alerts_of, listed, messages
from msgspec.structs import replace

from looptop.core.assemble.builder import assemble
from looptop.core.assemble.cuts import first_rows
from looptop.core.findings.growth import drops_in, earlier_steps, growth, step_before
from looptop.core.findings.measures import DOLLARS
from looptop.core.findings.pace import spike_level, suggested_ceiling
from looptop.core.findings.rules import RULES
from looptop.core.findings.streaks import without_incidentals
from looptop.core.findings.totals import totals
from looptop.core.model.records import Commit, Cycle, Holds
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.core.report import phrases


def size(row):
    return (row["tokens_entrada"] or 0) + (row["tokens_saida"] or 0)


def naive_alerts(rows, ceiling, no_keep, same_errors, budget):
    found = [("ceiling", row["ciclo"], row["ciclo"]) for row in rows if size(row) > 0.8 * ceiling]
    kept, last_spell = [(key, list(group)) for key, group in groupby(rows, lambda row: row["status"] == "keep")][-1]
    if not kept and len(last_spell) >= no_keep:
        found.append(("no_keep", last_spell[0]["ciclo"], last_spell[-1]["ciclo"]))
    for (status, _), group in groupby(rows, lambda row: (row["status"], row["motivo"])):
        if len(group := list(group)) >= same_errors and status == "erro":
            found.append(("same_error", group[0]["ciclo"], group[-1]["ciclo"]))
    over = [row["ciclo"] for row in rows if sum(map(size, rows[: row["ciclo"]])) > 0.8 * budget]
    return found + ([("budget", over[0], over[-1])] if over else [])


@pytest.mark.parametrize("seed", range(30))
def test_cycles_agree_with_a_naive_restatement(seed):
    rng = random.Random(seed)
    lines = random_cycles(rng, rng.randint(1, 60))
    rows, data = list(map(json.loads, lines)), b"".join(lines)
    settings = {"ceiling": 10_000, "no_keep": rng.randint(1, 6), "same_errors": rng.randint(1, 4), "budget": 150_000}
    assert alerts(data, **settings) == naive_alerts(rows, **settings)
    total, keeps = report(data)["totals"], [row["ciclo"] for row in rows if row["status"] == "keep"]
    assert (total["tokens"] or 0) == sum(map(size, rows))
    assert (total["tokens_per_keep"] or 0) == (sum(map(size, rows)) // len(keeps) if keeps else 0)
    assert (total["tokens_since_keep"] or 0) == sum(map(size, rows[max(keeps, default=0) :]))
    assert total["longest_dry_spell"] == max(b - a - 1 for a, b in pairwise([0, *keeps, len(rows) + 1]))


@pytest.mark.parametrize("seed", range(30))
def test_growth_agrees_with_a_naive_restatement(seed):
    rng = random.Random(seed)
    result = report(b"".join(random_steps(rng, rng.randint(5, 70))), window=30_000)
    start = max(index for index, row in enumerate(result["rows"]) if row["n"] == 0)
    inputs = [row["input"] for row in result["rows"][start:] if row["input"]]
    drop = max((index + 1 for index, (a, b) in enumerate(pairwise(inputs)) if b < 0.8 * a), default=0)
    recent, grown = inputs[drop:][-21:], result["growth"]
    rise = (recent[-1] - recent[0]) / (len(recent) - 1) if len(recent) > 1 else None
    if sum(b < 0.8 * a for a, b in pairwise(inputs[-21:])) >= 2:
        assert grown["shape"] == "bounded"
        rise = None
    assert grown["multiple"] == (inputs[-1] / inputs[0] if inputs else None)
    assert grown["per_step"] == rise
    assert (grown["resent"] or 0) == sum(map(min, pairwise(inputs)))
    assert grown["steps_left"] == (int(max(0, 30_000 - inputs[-1]) / rise + 1e-9) if rise and rise > 0 else None)


@pytest.mark.parametrize("seed", range(12))
def test_a_replay_at_row_k_is_a_fresh_look_at_k_rows(seed):
    rng = random.Random(seed)
    lines = (random_cycles if seed % 2 else random_steps)(rng, 40)
    settings = {"ceiling": 10_000, "window": None if seed % 4 else 12_000, "budget": 120_000}
    whole = loop_of(read(b"".join(lines)))
    for rows in rng.sample(range(1, 41), 25):
        shown, fresh = first_rows(whole, rows), loop_of(read(b"".join(lines[:rows])))
        assert (totals(shown), growth(shown)) == (totals(fresh), growth(fresh))
        assert alerts_of(shown, **settings).history() == alerts_of(fresh, **settings).history()


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("529 req_011CUa8Zk3mQ after 1.2s", "529 req_011CUb1Xw9pR after 1m30s", True),
        ("at 2027-01-02T03:04:05.678Z: down", "at 2027-01-03T13:14:15.001Z: down", True),
        ("[03:04:05] took 300ms", "[13:00:59] took 12 seconds", True),
        ("id 3f2b8c1a-1111-4222-8333-444455556666", "id 0a0b0c0d-aaaa-4bbb-8ccc-ddddeeeeffff", True),
        ('"request_id":"abc"', '"request_id":"xyz"', True),
        ("HTTP 429", "HTTP 500", False),
        ("exit 1", "exit 137", False),
        ("falhou (saída 1): 429 sem cota", "falhou (saída 1): 503 sem cota", False),
        ("exit 0xC0000005", "exit 0xC0000409", False),
        ("main.py:12:30 failed", "main.py:14:31 failed", False),
    ],
)
def test_which_errors_are_the_same(a, b, same):
    assert (without_incidentals(a) == without_incidentals(b)) is same


def errors(*messages):
    return jsonl(*({"error": {"message": each}} for each in messages))


@pytest.mark.parametrize(
    ("data", "settings", "expected"),
    [
        (errors(*"abcde"), {}, [("errors", 1, 5)]),
        (errors(*"abcd"), {}, []),
        (errors(*"aaaaa"), {}, [("same_error", 1, 5)]),
        (errors(*"aaabbb"), {}, [("same_error", 1, 3), ("same_error", 4, 6)]),
        (errors(*"aaabc"), {}, [("same_error", 1, 3), ("errors", 1, 5)]),
        (errors(*"aaaaa"), {"same_errors": 0}, [("errors", 1, 5)]),
        (errors(*"abcde"), {"no_keep": 0}, []),
        (cycles(range(1, 9), status=None), {}, []),
        (steps(170_000, "undefined", 180_000, 10, 190_000), {}, [("context", 0, 2), ("context", 4, 4)]),
        (steps(170_000, 210_000, 190_000), {}, []),
        (steps(170_000, 210_000), {"window": 200_000}, [("context", 0, 1)]),
        (steps(170_000), {"window": 0}, []),
        (steps(9000), {"ceiling": 100, "ceiling_is_for_cycles": True}, []),
        (cycle(1, 500_000), {}, []),
        (cycle(1, 900), {"ceiling": 0}, []),
    ],
)
def test_alerts(data, settings, expected):
    assert alerts(data, **settings) == expected


@pytest.mark.parametrize(
    ("reason", "is_outage"),
    [
        ("API Error: 529 overloaded_error", True),
        ("HTTP 503", True),
        ("429 Too Many Requests", True),
        ("falhou (saída 1): 429 sem cota", True),
        ("sem rede", True),
        ("connect ECONNREFUSED 127.0.0.1:443", True),
        ("You've hit your session limit", True),
        ("Credit balance is too low", True),
        ("额度不足", True),
        ("agente falhou (saída 1): ERRO: sem resposta do modelo (limite da sessão)", True),
        ("limite de uso", True),
        ("limite diário atingido", True),
        ("limite de requisições excedido", True),
        ("已达用量上限", True),
        ("模型没有回应（会话限制）", True),
        ("limite de memória excedido", False),
        ("超出内存上限", False),
        ("SyntaxError: invalid syntax (train.py, line 503)", False),
        ("NameError: name 'network' is not defined", False),
        ("train.py:429: loss is nan", False),
        ("API Error: 401 invalid x-api-key", False),
        ("CUDA out of memory", False),
        ("exit 1", False),
        (None, False),
    ],
)
def test_an_outage_is_blamed_only_where_the_reason_looks_like_one(reason, is_outage):
    alert = alerts_of(loop_of([Cycle(status="error", reason=reason)] * 3)).worst()
    assert (alert.kind, alert.hint == "Likely an outage or quota") == ("same_error", is_outage)


def test_each_rules_advice_fits_a_narrow_panel():
    assert [rule.kind for rule in RULES if len(rule.advice) > 36] == []


def test_an_episode_is_one_alert_that_grows_and_then_is_past():
    loop = loop_of(read(cycle(1, 85) + cycle(2, None) + cycle(3, 120) + cycle(4, 5)))
    seen = [alerts_of(first_rows(loop, rows), ceiling=100).shown()[0] for rows in (1, 2, 3, 4)]
    assert len({alert.identity for alert in seen}) == 1
    assert [(a.last, a.percent, a.active, a.is_critical) for a in seen] == [
        (0, 85, True, False), (0, 85, True, False), (2, 120, True, True), (2, 120, False, True)
    ]  # fmt: skip
    assert alerts_of(loop, ceiling=100).worst() is None
    assert seen[-1].message(loop) == "cycle 3 used 120% of the ceiling of 100 tokens"


def test_a_budget_alert_gives_the_burn_rate():
    result = report(cycles(range(1, 10), seconds=360), budget=10_000)
    assert result["budget"] == {"per_row": 1000, "rows_left": 1, "per_hour": 10_000, "seconds_left": 360}
    assert (
        "90% of the 10k budget used: 1.0k a cycle · 10.0k an hour · ~1 cycle (6m) left"
        in result["alerts"][0]["message"]
    )


def test_with_no_price_the_rate_in_dollars_is_unknown():
    assert set(report(cycles(range(1, 4)), budget_usd=10)["budget"].values()) == {None}


def test_with_no_ceiling_costly_rows_are_marked_and_one_is_suggested():
    loop = loop_of(read(cycles(range(1, 20), tokens=9000) + cycle(20, 90_000)))
    assert (spike_level(loop, Settings()), suggested_ceiling(loop)) == (27_000, 25_000)


@pytest.mark.parametrize(("usd", "ceiling"), [(0.9, 2.5), (0.4, 1), (0.0001, 0.01), (None, None)])
def test_a_ceiling_in_dollars_is_suggested(usd, ceiling):
    assert suggested_ceiling(loop_of([step(5, usd=usd)]), DOLLARS) == ceiling


def test_the_context_is_split_and_its_jumps_are_ranked():
    grown = growth(loop_of(read(FIVE_STEPS)))
    assert grown.makeup == (1200, 1180, 6820)
    assert [(jump.position, jump.rise) for jump in grown.jumps] == [(3, 4800), (1, 1600), (2, 1300), (4, 300)]


def test_jumping_between_alerts_goes_by_the_row_that_fired():
    data = cycle(1, 90) + cycle(2, 1) + cycles(range(3, 9), tokens=1, status="erro")
    found = alerts_of(loop_of(read(data)), ceiling=100)
    assert [found.next_after(at) for at in (-1, 0, 4, 6)] == [0, 4, 6, None]
    assert [found.previous_before(at) for at in (8, 6, 4, 0)] == [6, 4, 0, None]


def test_an_alert_knows_how_many_of_its_kind_came_before():
    found = alerts_of(loop_of(drawn("xxxkxxxkxxx")))
    assert found.earlier(found.worst()) == 2


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        ("k....", []),
        ("k....>", []),
        ("k..>...", [("no_keep", 1, 6, True)]),
        ("k.....>", [("no_keep", 1, 5, True)]),
        ("k.....k", []),
        ("kxx>", []),
        ("kxxx>", [("same_error", 1, 3, True)]),
        ("kx>xxk", [("same_error", 1, 4, False)]),
        ("kx>yy", []),
        ("oxyxy>", []),
        ("oxyxy>x", [("errors", 1, 6, True)]),
    ],
)
def test_streaks_pass_over_a_running_cycle(picture, expected):
    assert listed(loop_of(drawn(picture))) == expected


def agents_cycles(picture, headless=True):
    """As `drawn`, where each cycle is a turn of an agent."""
    agent = MadeAgent()
    for _ in picture:
        agent.cycle(headless=headless)
    loop = agent.loop()
    judged = (replace(each, status=row.status) for each, row in zip(loop.cycles, drawn(picture), strict=True))
    return replace(loop, cycles=tuple(judged), has_verdicts=True)


@pytest.mark.parametrize(("headless", "expected"), [(True, [("no_keep", 1, 5, True)]), (False, [])])
def test_no_keep_is_for_unattended_cycles(headless, expected):
    assert listed(agents_cycles("k.....", headless)) == expected


@pytest.mark.parametrize(
    ("picture", "is_news"),
    [("k.....", True), (".....k.....", False), (".....k......", True), ("k..xxx", False), ("kxxx..", True)],
)
def test_no_keep_rings_when_it_is_the_longest_yet_and_no_error_explains_it(picture, is_news):
    (alert,) = [each for each in alerts_of(loop_of(drawn(picture))).active() if each.kind == "no_keep"]
    assert alert.is_news is is_news


@pytest.mark.parametrize(("picture", "wait"), [("k.....", 120), ("k.....>", 0), ("k......", 0)])
def test_no_keep_gives_the_loops_script_time_to_commit(picture, wait):
    loop = agents_cycles(picture)
    alert, ended = alerts_of(loop).worst(), loop.cycles[-1].time
    assert [alert.is_due(ended + seconds, first_seen=ended) for seconds in (0, 119, 120)] == [not wait, not wait, True]


def test_no_keep_does_not_wait_where_the_trace_gives_the_verdict():
    assert alerts_of(loop_of([replace(row, time=NOON) for row in drawn("k.....")])).worst().is_due(NOON, NOON)


def test_no_keep_names_the_option_when_notes_are_its_reason():
    notes = (Commit("a", "Update notes", NOON, holds=Holds.NOTES, notes=("TODO.md",)),)
    rows = drawn("k.....")
    assert messages(loop_of(rows)) == ["5 cycles in a row with no keep"]
    rows[2:5] = [replace(row, commits=notes) for row in rows[2:5]]
    assert messages(loop_of(rows)) == [
        "5 cycles in a row with no keep: 3 cycles changed only notes; --notes sets which files those are"
    ]


@pytest.mark.parametrize(
    ("dollars", "settings", "said"),
    [
        ([1.6, None], {"ceiling_usd": 2}, []),
        ([1.61, 0.1], {"ceiling_usd": 2}, ["cycle 1 used 80% of the ceiling of $2.00"]),
        ([0.1, 0.3], {"ceiling_usd": 0.3}, ["cycle 2 used 100% of the ceiling of $0.30"]),
        ([0.1] * 8, {"budget_usd": 1}, []),
        ([0.1] * 9, {"budget_usd": 1}, ["90% of the $1.00 budget used: $0.10 a cycle · ~1 cycle left"]),
        ([0.5] * 4, {"budget_usd": 1}, ["200% of the $1.00 budget used: $0.50 a cycle"]),
        ([None] * 9, {"budget_usd": 1, "ceiling_usd": 1}, []),
    ],
)
def test_limits_in_dollars(dollars, settings, said):
    loop = loop_of([Cycle(usage=Usage(100, 0, usd=usd), status="keep") for usd in dollars])
    assert messages(loop, **settings) == said


def talk(*sizes):
    """Steps such as a900: the conversation and its context. A capital is a subagent's step."""
    return [step(int(each[1:]), conversation=each[0].lower(), is_aside=each[0].isupper()) for each in sizes]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (talk("a100", "b100", "a900", "b200"), [("context", 2, 2, True)]),
        (talk("a100", "b100", "a900", "b200", "a950", "b300"), [("context", 2, 4, True)]),
        (talk("a100", "b100", "a900", "b900"), [("context", 2, 2, True), ("context", 3, 3, True)]),
        (talk("a100", "b100", "a900", "b900", "a100"), [("context", 2, 2, False), ("context", 3, 3, True)]),
        (talk("a100", "a900", "b100", "b200"), [("context", 1, 1, False)]),
        (talk("a900", "A100"), [("context", 0, 0, True)]),
        (talk("a100", "A900"), []),
    ],
)
def test_each_open_conversation_has_its_own_context(rows, expected):
    loop = loop_of(rows)
    assert listed(loop, window=1000) == expected
    assert [alert.first for alert in alerts_of(loop, window=1000).active()] == [each[1] for each in expected if each[3]]


@pytest.mark.parametrize(("seconds", "is_active"), [(3600, True), (3601, False)])
def test_a_conversation_closes_after_an_hour_in_which_only_others_went_on(seconds, is_active):
    rows = talk("a100", "b100", "a900", "b200")
    times = (NOON, NOON, NOON, NOON + seconds)
    loop = loop_of([replace(row, time=time) for row, time in zip(rows, times, strict=True)])
    assert listed(loop, window=1000) == [("context", 2, 2, is_active)]


@pytest.mark.parametrize(("headless", "is_active"), [(True, False), (False, True)])
@pytest.mark.parametrize("by", ["cycle", "step"])
def test_a_full_context_stays_a_matter_only_if_a_person_can_go_on_with_it(headless, is_active, by):
    agent = MadeAgent().prompt(headless=headless)
    agent.step(900)
    agent.finish()
    assert listed(agent.loop(by), window=1000) == [("context", 0, 0, is_active)]


def test_a_full_context_is_one_alert_over_the_cycles_of_its_conversation():
    agent = MadeAgent()
    for sizes in ((100, 850), (900,), (950, 100, 820)):
        agent.prompt("same", headless=False)
        for size in sizes:
            agent.step(size)
        agent.finish()
    found = alerts_of(agent.loop(), window=1000).episodes()
    assert [(each.first, each.last, each.percent, each.active) for each in found] == [
        (0, 2, 95, False),
        (2, 2, 82, True),
    ]


def test_a_guessed_window_is_a_warning_that_admits_the_guess():
    loop = loop_of([step(200_000)])
    guessed, known = alerts_of(loop).worst(), alerts_of(loop, window=200_000).worst()
    assert (guessed.title(loop), guessed.label) == ("context at 100% of ~200k (a guess)", "context ~100%")
    assert (known.title(loop), known.label) == ("context at 100% of 200k", "context 100%")
    assert (guessed.is_news, guessed.is_critical, known.is_critical) == (True, False, True)
    assert guessed.identity == known.identity


@pytest.mark.parametrize("seed", range(10))
def test_the_step_before_is_of_the_same_conversation_or_run(seed):
    rng = random.Random(seed)
    rows = talk(*(rng.choice("aabB") + rng.choice(["0", "500", "900"]) for _ in range(40)))
    if seed % 2:
        rows = [replace(row, conversation=None, starts_run=rng.random() < 0.2) for row in rows]
    befores = [step_before(rows, position) for position in range(40)]
    assert earlier_steps(rows) == befores
    falls = [
        at
        for at, before in enumerate(befores)
        if before is not None and rows[at].usage.input < rows[before].usage.input
    ]
    assert drops_in(rows, range(40)) == falls


def test_the_order_of_severity():
    recorder = recorded(drawn("k.....xxx", tokens=85), CYCLES)
    recorder.read_quota(0.9, 300, None, None)

    def kinds(**settings):
        return [alert.kind for alert in alerts_of(loop_of(recorder), budget=900, **settings).shown()]

    assert kinds(ceiling=100) == ["same_error", "quota", "budget", "ceiling", "no_keep"]
    assert kinds(ceiling=85) == ["same_error", "ceiling", "quota", "budget", "no_keep"]
    recorder.add_rows(drawn(".", tokens=1))
    assert kinds(ceiling=85) == ["quota", "budget", "no_keep", "same_error", "ceiling"]


@pytest.mark.parametrize(
    ("inputs", "shape", "words"),
    [
        ([100, 900, 100, 900, 100, 250], "bounded", ["peak 900", "not filling"]),
        ([100, 900, 100, 250], "read-heavy", ["+150 a step", "full in ~665 steps"]),
        ([900, 100, 900, 100, *range(200, 2100, 100)], "read-heavy", ["+100 a step", "full in ~980 steps"]),
        ([100, 150], "read-heavy", ["+50 a step", "not filling"]),
        ([100, 100], "flat", ["+0 a step", "not rising"]),
    ],
)
def test_growth_is_honest_on_a_sawtooth(inputs, shape, words):
    loop = loop_of([step(size) for size in inputs])
    said = [phrases.per_step(loop), phrases.forecast(loop, Settings(window=100_000))]
    assert (growth(loop).shape, said) == (shape, words)


def test_a_streak_across_a_restart_names_only_its_last_row():
    loop = assemble(read(cycles([1, 2, 1], status="erro")), Settings())
    (alert,) = alerts_of(loop).active()
    assert alert.title(loop) == "same error ×3 · until cycle 1"


@pytest.mark.parametrize(("limit", "is_doubted"), [(40, True), (1000, False)])
@pytest.mark.parametrize("setting", ["ceiling", "budget"])
def test_a_tiny_limit_in_tokens_was_probably_meant_in_dollars(setting, limit, is_doubted):
    (alert,) = alerts_of(assemble(read(cycle(1)), Settings()), **{setting: limit}).active()
    assert ("add usd" in alert.hint) is is_doubted
