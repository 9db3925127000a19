"""How often Python looks for garbage. Imports and reading make many objects, and keep nearly all of them."""

import gc


def collect_seldom() -> None:
    """For start-up, and for a command that soon ends."""
    gc.set_threshold(1_000_000)


def settle_in() -> None:
    """For a command that stays. What start-up made lives for good, so no collection need look at it."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
