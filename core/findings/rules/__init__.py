"""Every rule. A new one is a class in this folder and a line in `RULES`."""

from ...model.alerts import Rule
from ..measures import DOLLARS, TOKENS
from .context import FullContext
from .errors import OnlyErrors, Retries, SameError
from .limits import Budget, Ceiling
from .no_keep import NoKeep
from .plateau import Plateau
from .quota import QuotaUse
from .silence import Silence, Stopped
from .stuck import Runaway, Stuck
from .waiting import Waiting

STOPPED = Stopped()

# In the order that a report lists them.
RULES: tuple[Rule, ...] = (
    Ceiling(TOKENS),
    Ceiling(DOLLARS),
    NoKeep(),
    SameError(),
    Retries(),
    OnlyErrors(),
    FullContext(),
    Budget(TOKENS),
    Budget(DOLLARS),
    Silence(),
    Waiting(),
    QuotaUse(),
    Plateau(),
    Stuck(),
    Runaway(),
    STOPPED,
)
KINDS = tuple(dict.fromkeys(rule.kind for rule in RULES))
