"""Qwen Code's tools that are more than tools."""

RUNS_A_SUBAGENT = ("agent", "task")
ASKS_A_PERSON = ("ask_user_question",)
