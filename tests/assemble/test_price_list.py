"""The quick way to load the price list gives the list that a plain import does."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
from looptop.core.analysis import price_list, prices_listed
{before}
names = [(model.id, seller.id) for seller in price_list.price_list().providers for model in seller.models]
for model, seller in names[::7]:
    print(model, prices_listed.listed_tariff(model, seller, "fast", 1.8e9), prices_listed.listed_window(model, seller))
print("pydantic" in sys.modules)
"""


def listed(before):
    return subprocess.check_output([sys.executable, "-c", PROGRAM.format(before=before)], text=True).splitlines()


@pytest.mark.parametrize(
    ("before", "has_pydantic"), [("", "False"), ("price_list._Unused.__getattr__ = lambda *_: None", "True")]
)
def test_prices_are_those_of_a_plain_import_also_if_the_quick_way_fails(before, has_pydantic):
    *plain, _ = listed("import genai_prices")
    assert sum("Tariff" in line for line in plain) > 100
    assert listed(before) == [*plain, has_pydantic]
