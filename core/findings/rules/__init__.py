"""Every rule. A new one is a module here and a line in `RULES`."""

from ..measures import DOLLARS, TOKENS
from .base import Rule
from .budget import Budget
from .ceiling import Ceiling
from .context import Context
from .errors import Errors
from .no_keep import NoKeep
from .plateau import Plateau
from .quota import QuotaUse
from .same_error import SAME_ERROR, Retries
from .silence import Silence
from .waiting import Waiting

# In the order that a report lists them.
RULES: tuple[Rule, ...] = (
    Ceiling(TOKENS),
    Ceiling(DOLLARS),
    NoKeep(),
    SAME_ERROR,
    Retries(),
    Errors(),
    Context(),
    Budget(TOKENS),
    Budget(DOLLARS),
    Silence(),
    Waiting(),
    QuotaUse(),
    Plateau(),
)
KINDS = tuple(dict.fromkeys(rule.kind for rule in RULES))
