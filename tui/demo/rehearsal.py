"""`looptop demo`: six cycles with a keep, a costly one and an error loop."""

import json
import time
from collections.abc import Iterator

from ...core.reading.reader import Reader
from ...core.text.i18n import later, tr
from .script import ScriptedSource

CEILING = 50_000
_GAP = 1.2  # seconds
_NO_BETTER = later("no better")
_FAILURE = (later("try again"), 0, 0, "error", later("agent failed (exit 1): no answer from the model (session limit)"))
_CYCLES = (
    (later("add comments"), 8_000, 500, "discard", _NO_BETTER),
    (later("add synonyms"), 9_000, 700, "keep", later("the score improved")),
    (later("rewrite it all"), 41_000, 3_000, "discard", _NO_BETTER),
    *[_FAILURE] * 3,
)


class Rehearsal(ScriptedSource):
    def __init__(self, speed: float = 1) -> None:
        super().__init__(tr("rehearsal"), time.time(), speed)

    def script(self) -> Iterator[float]:
        reader = Reader(self.trace)
        for number, (label, tokens, output, status, reason) in enumerate(_CYCLES, 1):
            if number > 1:
                yield self.clock() + _GAP
            cycle = {"cycle": number, "label": tr(label), "input_tokens": tokens, "output_tokens": output}
            reader.feed(json.dumps(cycle | {"status": status, "reason": tr(reason)}).encode() + b"\n")
        reader.finish()
