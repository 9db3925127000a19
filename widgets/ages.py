"""How long ago things were, and when one of those texts will next change: until then the screen can sleep."""

from ..core.wording import figures

# Below each age, in seconds, the text moves in steps of this size.
_STEPS = ((10, 1), (120, 10), (7200, 60), (172_800, 3600))
_DAY = 86_400


class Ages:
    def __init__(self, now: float) -> None:
        self.now = now
        self.next_change: float | None = None  # in seconds from now

    def since(self, moment: float) -> str:
        age = max(0, self.now - moment)
        step = next((step for below, step in _STEPS if age < below), _DAY)
        self.changes_at(self.now + step - age % step)
        return figures.span(age // step * step)

    def changes_at(self, moment: float) -> None:
        if (wait := moment - self.now) > 0:
            self.next_change = wait if self.next_change is None else min(self.next_change, wait)
