"""The context rule loads the price list only when it must."""

import subprocess
import sys

import pytest
from genai_prices.data import providers
from helpers import jsonl

from looptop.core.findings.windows import smallest_window


def test_no_listed_model_has_a_smaller_window_than_its_family_is_taken_to():
    listed = [(model.id.lower(), model.context_window) for each in providers for model in each.models]
    too_small = [name for name, tokens in listed if tokens and tokens < (smallest_window(name) or 0)]
    assert too_small == []


@pytest.mark.parametrize(("tokens", "is_loaded"), [(90_000, False), (190_000, True)])
def test_a_trace_with_its_own_dollars_needs_no_list_while_its_context_is_small(tokens, is_loaded, tmp_path):
    path = tmp_path / "steps.jsonl"
    about = {"model": "anthropic/claude-sonnet-4-5", "provider": "openrouter", "cost_usd": 0.1}
    step = {"cycle": 1, "step": 1, "input_tokens": tokens, "output_tokens": 5}
    path.write_bytes(jsonl(step | about, {"cycle": 1, "status": "keep"}))
    program = "import sys; from looptop.tui.cli.main import run; run(sys.argv[1:]); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", program, "report", path, "--line"], text=True)
    assert ("genai_prices" in printed.split()) == is_loaded
