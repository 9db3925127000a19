"""ATIF, the trajectory format of the Harbor evaluation harness: one JSON document for a run of an agent."""

import re

from ..model.loop import Kind
from ..model.unread import UnreadCause
from ..model.usage import Share, Usage, add_up
from ..model.values import Record, amount, count, moment, name, records, text
from ..model.values import record as as_record
from .base import RecordFormat
from .drafts import StepDraft
from .speaker import Speaker
from .usage_reading import call_of, has_bad_count, read_usage, total_of

_DEEPEST_SUBAGENT = 20
# Beside `trajectory.json`, a harness may write the calls that summarised its context to files of their own.
_SUMMARY_FILE = re.compile(r"(?P<main>.*?)\.(?P<part>summarization-[\w-]+)\.json")


class Trajectories(RecordFormat):
    kind = Kind("atif", "step")
    is_certain = True
    _documents = 0

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return text(record.get("schema_version")).startswith("ATIF") and type(record.get("steps")) is list

    def read_record(self, record: Record) -> None:
        if not self.recognises(record, False):
            return
        self._documents += 1
        speaker = self._speaker_of(record)
        speaker.describe(headless=True, may_ask=False)
        steps = self._read_trajectory(record, speaker, depth=0)
        if self._has_only_its_own_total(record):
            _add_final_metrics(as_record(record.get("final_metrics")), steps, speaker)
        speaker.finished(None)

    def _speaker_of(self, trajectory: Record) -> Speaker:
        """Several documents may share a `session_id`, so in a folder a session goes by its file."""
        if self.file and (summary := _SUMMARY_FILE.fullmatch(self.file)):
            speaker = self.recorder.speaker(summary["main"], subagent=summary["part"])
            speaker.name = "summary"
            return speaker
        session = self.file.removesuffix(".json") if self.file else name(trajectory.get("session_id")) or "run"
        if self._documents > 1:
            session += f" ({self._documents})"
        return self.recorder.speaker(session)

    def _has_only_its_own_total(self, trajectory: Record) -> bool:
        """The total of a run that is in several files may hold calls that are read from the others."""
        if self.file is None:
            return True
        steps = records(trajectory["steps"])
        references = [each for step in steps for result in _results(step) for each in _references(result)]
        has_other_files = any(each.get("trajectory_path") for each in references)
        is_a_part = trajectory.get("continued_trajectory_ref") or any(step.get("is_copied_context") for step in steps)
        return not (has_other_files or is_a_part)

    def _read_trajectory(self, trajectory: Record, speaker: Speaker, depth: int) -> list[StepDraft]:
        """Returns its model calls, its subagents' among them."""
        default_model = name(as_record(trajectory.get("agent")).get("model_name"))
        subagents = {name(each.get("trajectory_id")): each for each in records(trajectory.get("subagent_trajectories"))}
        calls: list[StepDraft] = []
        awaits_a_prompt = True
        for step in records(trajectory.get("steps")):
            if step.get("is_copied_context"):
                continue
            source = step.get("source")
            # Some agents give a tool's result as the user's message, so only one after an answer is a prompt.
            if source == "user" and awaits_a_prompt:
                _begin_turn(step, speaker)
                awaits_a_prompt = False
            elif source == "agent":
                calls += self._read_step(step, speaker, default_model)
                awaits_a_prompt = not step.get("tool_calls") and not step.get("observation")
            for reference in [each for result in _results(step) for each in _references(result)]:
                if subagent := subagents.pop(name(reference.get("trajectory_id")), None):
                    calls += self._read_subagent(subagent, speaker, depth)
        for subagent in subagents.values():  # no step said that it ran these
            calls += self._read_subagent(subagent, speaker, depth)
        return calls

    def _read_subagent(self, trajectory: Record, parent: Speaker, depth: int) -> list[StepDraft]:
        if depth >= _DEEPEST_SUBAGENT:
            self.unread(self.line, UnreadCause.TOO_DEEP)
            return []
        own_id = f"{parent.subagent or ''}/{name(trajectory.get('trajectory_id'))}"
        speaker = self.recorder.speaker(parent.session.id, subagent=own_id)
        speaker.name = name(as_record(trajectory.get("agent")).get("name")) or "subagent"
        return self._read_trajectory(trajectory, speaker, depth + 1)

    def _read_step(self, step: Record, speaker: Speaker, default_model: str | None) -> list[StepDraft]:
        time = moment(step.get("timestamp"))
        draft = None
        if step.get("llm_call_count") != 0:  # else the harness ran these tools by itself
            metrics = as_record(step.get("metrics"))
            if has_bad_count(metrics):
                self.unread(self.line, UnreadCause.BAD_COUNT)
            model = name(step.get("model_name")) or default_model
            draft = speaker.step(call_of(_by_role(metrics)).step(model, time=time))
        _read_tool_calls(step, speaker, draft or speaker.last_step, time)
        return [draft] if draft else []


def _begin_turn(step: Record, speaker: Speaker) -> None:
    time, message = moment(step.get("timestamp")), step.get("message")
    if speaker.is_open and not speaker.subagent:
        speaker.finished(None)
    speaker.prompted(time, message if type(message) is str else None)


def _by_role(metrics: Record) -> Record:
    """`prompt_tokens` holds the cache. Writes to it are among the extras, under the provider's own names."""
    extras = read_usage(as_record(metrics.get("extra")))
    return {
        "input": metrics.get("prompt_tokens"),
        "output": metrics.get("completion_tokens"),
        "cache_read": metrics.get("cached_tokens"),
        "cache_write": extras.cache_write,
        "cache_write_1h": extras.cache_write_1h,
        "usd": metrics.get("cost_usd"),
    }


def _read_tool_calls(step: Record, speaker: Speaker, draft: StepDraft | None, time: float | None) -> None:
    result_of = {name(result.get("source_call_id")): result for result in _results(step)}
    step_says_failed = as_record(step.get("extra")).get("tool_result_is_error") is True
    for place, call in enumerate(records(step.get("tool_calls"))):
        tool = name(call.get("function_name"))
        if tool is None:
            continue
        # A terminal's screen answers all of a step's commands at once, and names none of them.
        result = result_of.get(name(call.get("tool_call_id"))) or result_of.get(None, {})
        failed = step_says_failed or as_record(result.get("extra")).get("is_error") is True
        runs_a_subagent = bool(_references(result))
        speaker.tool_called(str(place), tool, time, draft, call.get("arguments"), runs_a_subagent=runs_a_subagent)
        speaker.tool_answered(str(place), time, failed=failed, result=result.get("content"))


def _results(step: Record) -> list[Record]:
    return records(as_record(step.get("observation")).get("results"))


def _references(result: Record) -> list[Record]:
    return records(result.get("subagent_trajectory_ref"))


def _add_final_metrics(final: Record, drafts: list[StepDraft], speaker: Speaker) -> None:
    """Many agents count only the whole run, or give only its dollars."""
    if not drafts:
        return
    of_steps = add_up(draft.step.usage for draft in drafts)
    stated = Usage(
        input=count(final.get("total_prompt_tokens")),
        output=count(final.get("total_completion_tokens")),
        cache_read=count(final.get("total_cached_tokens")),
    )
    beyond = stated.minus(of_steps)
    usd = amount(final.get("total_cost_usd"))
    adds_dollars = usd is not None and round(usd, 6) > round(of_steps.usd or 0, 6)
    if not beyond.tokens and not adds_dollars:
        return
    if usd is not None and not adds_dollars:
        usd = of_steps.usd
    shares = [Share(draft.step.model, draft.step.usage) for draft in drafts]
    shares.append(Share(drafts[0].step.model, beyond))
    speaker.client_total(total_of(shares, usd), drafts)
