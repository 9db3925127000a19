"""The page for one cycle, which answers "why this much?". The screen and `report --cycle` both show it."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from ...findings.input_sources import PROMPTS, CarriedRise, CycleFacts, InputSource, cycle_facts, source_name
from ...findings.measures import measure_of
from ...model.loop import Loop
from ...model.records import DISCARD, ERROR, KEEP, OK, RUNNING, Cycle
from ...text import figures, words
from ...text.i18n import later, tr, trn
from ...text.spans import Line, Span, fitted, flow, join, left, phrase, quoted, right, wrap
from .. import phrases

_NOTABLE_RISE = 0.1  # of the input
_NOTABLE_MULTIPLE = 2  # of the median
_MOST_SOURCES = 5
_LONGEST_NAME = 18
_LONGEST_BAR = 30
_MOST_LINES_OF_TEXT = 3
_MARKS = {KEEP: Span("✔ ", "good"), DISCARD: Span("", "muted"), ERROR: Span("✖ ", "bad")}


def cycle_lines(loop: Loop, position: int, width: int) -> list[Line]:
    """`position` is among the loop's cycles, whatever its rows are. The first line is the title."""
    cycle, facts = loop.cycles[position], cycle_facts(loop, position)
    lines = flow(list(_title(cycle, position, facts)), width)
    if facts.rise and facts.rise.share >= _NOTABLE_RISE:
        lines += flow(_rise(facts.rise), width, separator=" ")
    if facts.input_from:
        lines += _bars(cycle, facts.input_from, width)
    lines += flow([[Span(count)] for count in _counts(cycle, facts)], width)
    lines += _verdict(cycle, width)
    return [fitted(line, width) for line in lines]


def cycle_sentences(loop: Loop, position: int) -> list[Line]:
    """What a recap of one cycle's steps opens with."""
    cycle, multiple = loop.cycles[position], cycle_facts(loop, position).times_median
    name = Span(words.row("cycle", position + 1 if cycle.n is None else cycle.n), "title")
    outcome = join([*_what_became_of(cycle), *_details_of_commits(cycle)])
    sentences = [phrase(later("This is {row} ({outcome})."), row=name, outcome=outcome)]
    if multiple:
        sentences.append(phrase(later("It cost {compared}."), compared=_against_the_median(multiple)))
    if cycle.turn and cycle.turn.session.id:
        sentences.append(phrase(later("Its session is {id}."), id=quoted(cycle.turn.session.id)))
    return sentences


def _title(cycle: Cycle, position: int, facts: CycleFacts) -> Iterator[Line]:
    usage = cycle.usage
    yield [Span(words.row("cycle", position + 1 if cycle.n is None else cycle.n), "title")]
    if usage.usd or usage.tokens is not None:
        yield [Span(measure_of(usage).marked(usage), "bold")]
    if facts.times_median:
        role = "warn" if facts.times_median >= _NOTABLE_MULTIPLE else "muted"
        yield [Span(_against_the_median(facts.times_median), role)]


def _against_the_median(multiple: float) -> str:
    if multiple < 0.95:
        return tr("{percent} of the median", percent=figures.part(multiple))
    if multiple < 1.05:
        return tr("about the median")
    return tr("{times} the median", times=figures.times(multiple))


def _rise(rise: CarriedRise) -> list[Line]:
    """In two halves, so that a narrow page breaks between them."""
    size = Span(figures.signed(rise.tokens), "bold")
    if rise.tools:
        tools = quoted(", ".join(rise.tools))
        cause = phrase(later("{size} after {tools} at step {n},"), size=size, tools=tools, n=rise.step)
    else:
        cause = phrase(later("{size} after step {n},"), size=size, n=rise.step)
    steps, share = words.rows("step", rise.steps), Span(figures.part(rise.share), "bold")
    return [cause, phrase(later("carried for {steps}: {share} of input"), steps=steps, share=share)]


def _bars(cycle: Cycle, sources: Sequence[InputSource], width: int) -> Iterator[Line]:
    whole = sum(each.tokens for each in sources)
    shares = [(_name_of(each.source, cycle), each.tokens / whole) for each in sources]
    if len(shares) > _MOST_SOURCES:
        others = shares[_MOST_SOURCES - 1 :]
        shares[_MOST_SOURCES - 1 :] = [(tr("{count} others", count=len(others)), sum(share for _, share in others))]
    name_width = min(max(cell_len(name) for name, _ in shares), _LONGEST_NAME, width // 3)
    of_input = Span(" " + tr("of input"), "muted")
    bar_width = min(_LONGEST_BAR, width - name_width - len("   100% ") - cell_len(of_input.text))
    for index, (name, share) in enumerate(shares):
        yield [
            Span("  "),
            quoted(left(name, name_width)),
            Span(" "),
            *_bar(share, bar_width),
            Span(right(figures.part(share), len(" 100%"))),
            of_input if index == 0 else Span(""),
        ]


def _name_of(source: str, cycle: Cycle) -> str:
    """Where a log shows neither prompts nor tool calls, a rise could be of either."""
    if source == PROMPTS and cycle.turn is None and not cycle.calls:
        return tr("new input")
    return source_name(source)


def _bar(share: float, width: int) -> Line:
    """Anything above nothing shows."""
    full = max(1, round(width * share))
    return [Span("■" * full, "in"), Span("·" * (width - full), "spent")]


def _counts(cycle: Cycle, facts: CycleFacts) -> Iterator[str]:
    if facts.steps:
        yield words.rows("step", facts.steps)
    if facts.failed_calls:
        yield trn("{count} failed call", "{count} failed calls", facts.failed_calls)
    if facts.repeats:
        yield trn("{count} repeated call", "{count} repeated calls", facts.repeats)
    if facts.compactions:
        yield trn("{count} compaction", "{count} compactions", facts.compactions)
    if cycle.seconds and cycle.status != RUNNING:
        yield tr("took {time}", time=figures.duration(cycle.seconds))


def _verdict(cycle: Cycle, width: int) -> list[Line]:
    if cycle.status == OK and not (cycle.title or cycle.reason or cycle.commits):
        return []  # that word alone tells nothing
    said = [line for part in _what_became_of(cycle) for line in wrap(part, width, "  ", _MOST_LINES_OF_TEXT)]
    # The details go on the verdict's last line if they fit there.
    return said[:-1] + flow([said[-1], *_details_of_commits(cycle)], width)


def _what_became_of(cycle: Cycle) -> list[Line]:
    """A keep needs no word beside its mark and its title."""
    mark = _MARKS.get(cycle.status, Span(""))
    title: Line = [quoted(cycle.title)] if cycle.title else []
    status: Line = [Span(words.status(cycle.status), mark.role)]
    if cycle.reason:
        status = phrase(later("{state}: {reason}"), state=status, reason=quoted(cycle.reason))
    if cycle.status == KEEP and title:
        parts = [[mark, *title], [quoted(cycle.reason, "muted")] if cycle.reason else []]
    else:
        parts = [[mark, *status], title]
    return [part for part in parts if part]


def _details_of_commits(cycle: Cycle) -> list[Line]:
    details = [phrases.changes(cycle)]
    if cycle.standing_commits > 1:
        details.append(tr("{count} commits", count=cycle.standing_commits))
    if cycle.keep_is_guess:
        details.append(tr("a guess: other cycles were open at the commit"))
    return [[Span(detail, "muted")] for detail in details if detail]


def session_lines(cycle: Cycle, width: int) -> list[Line]:
    """The session's id is whole wherever a line has room for it, since `--resume` needs all of it."""
    if cycle.turn is None:
        return []
    parts: list[str] = []
    if cycle.turn.branch:
        parts.append(tr("branch {name}", name=cycle.turn.branch))
    if cycle.turn.session.id:
        parts.append(tr("session {id}", id=cycle.turn.session.id))
    return flow([[quoted(part, "muted")] for part in parts], width)
