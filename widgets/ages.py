"""How long ago things were, and when one of those texts will next change: until then the screen can sleep."""

from ..core.text import figures

# Below each age, in seconds, the text moves in steps of this size.
_STEPS = ((10, 1), (120, 10), (7200, 60), (172_800, 3600))


class Ages:
    def __init__(self, now: float, are_many: bool = False) -> None:
        """Many ages each change at a moment of their own, so they are gathered: one may be half a step late."""
        self.now, self._are_many = now, are_many
        self.next_change: float | None = None  # in seconds from now

    def since(self, moment: float) -> str:
        age = max(0, self.now - moment)
        step = next((step for below, step in _STEPS if age < below), figures.DAY)
        wait = step - age % step
        self.changes_at(self.now + (max(wait, step / 2, 1) if self._are_many else wait))
        return figures.span(age // step * step)

    def changes_at(self, moment: float) -> None:
        if (wait := moment - self.now) > 0:
            self.next_change = wait if self.next_change is None else min(self.next_change, wait)
