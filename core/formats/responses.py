"""What providers' responses and frameworks' messages say besides their usage, each in its own shape."""

from typing import Any, NamedTuple

from ..model.values import Record, amount, moment, name, record, records, text
from .usage_reading import find_usage, held_usage, tier_of

_KEYS_OF_AN_ERROR_BODY = {"type", "error", "request_id", "user_id"}
_KEYS_BESIDE_A_MODEL = _KEYS_OF_AN_ERROR_BODY | {"model", "timestamp", "created", "id"}
_KEYS_IN_AN_ERROR = {
    *("message", "type", "code", "param", "status", "details", "errors", "metadata", "innererror", "inner_error"),
    *("failed_generation", "provider_specific_fields", "request_id"),
}
_RESPONSE_OBJECTS = ("response", "chat.completion", "chat.completion.chunk")
_BLOCKS_THAT_CALL = ("tool_use", "function_call", "custom_tool_call", "tool-call")

_KEYS_OF_A_TOOLS_NAME = ("name", "toolName", "tool_name")
_KEYS_OF_A_CALLS_ID = ("call_id", "toolCallId", "tool_call_id", "tool_use_id", "toolUseId", "id")
_KEYS_OF_ARGUMENTS = ("arguments", "args", "input")
_KEYS_OF_A_RESULT = ("output", "result", "content", "response", "error")
# Anthropic's, OpenAI's Responses', the AI SDK's and pydantic-ai's.
_BLOCKS_THAT_ANSWER = ("tool_result", "function_call_output", "custom_tool_call_output", "tool-result", "tool-return")
_BLOCKS_THAT_FAIL = ("tool-error", "retry-prompt")


class ToolRequest(NamedTuple):
    id: str | None
    tool: str
    arguments: Any  # None where the log leaves them out


class ToolAnswer(NamedTuple):
    id: str | None
    result: Any
    failed: bool


def unwrapped(line: Record) -> Record:
    """The response itself, where a stream's event, a batch's result or a serialiser has put it inside."""
    kind = line.get("type")
    if kind == "message_start":
        return record(line.get("message"))
    if kind == "constructor":  # LangChain's `dumpd`
        return record(line.get("kwargs"))
    if kind in ("ai", "tool") and "data" in line:  # and its `message_to_dict`
        return record(line["data"])
    if "custom_id" in line:
        result = record(line.get("result") or line.get("response"))
        return record(result.get("message") or result.get("body") or result.get("error")) or result or line
    if "usage" in line:
        return line
    for key in ("response", "metadata"):
        inner = record(line.get(key))
        if inner and (find_usage(inner) or inner.get("object") == "response"):
            return inner
    if kind is None and not find_usage(line):  # an agent's events all have a type
        return next((inner for inner in map(record, line.values()) if inner and held_usage(inner)), line)
    about = record(line.get("response_metadata"))
    if kind == "ai" and not held_usage(line) and held_usage(about):
        return line | about
    return line


def error_in(response: Record) -> str | None:
    """The provider's message, if this is its error body. An `error` among other keys could be any program's."""
    if "ResponseMetadata" in response and (error := record(response.get("Error"))):  # Bedrock's
        return text(error.get("Message") or error.get("Code")) or "error"
    error = record(response.get("error"))
    if not error:
        return None
    allowed = _KEYS_BESIDE_A_MODEL if "model" in response else _KEYS_OF_AN_ERROR_BODY
    has_only_its_keys = response.keys() <= allowed and error.keys() <= _KEYS_IN_AN_ERROR
    is_a_body = has_only_its_keys and response.get("type", "error") == "error"
    if not is_a_body and response.get("object") not in _RESPONSE_OBJECTS:
        return None
    return text(error.get("message") or error.get("type") or error.get("code")) or "error"


def described(line: Record, response: Record) -> Record:
    """The fields of a `Step` that a response gives beside its usage and its tools."""
    about = record(response.get("response_metadata") or response.get("response"))  # LangChain's, the AI SDK's
    told: Record = {
        "model": name(_model(response, about)),
        "provider": name(_provider(response, about)),
        "conversation": name(response.get("conversation_id")),
    }
    nanoseconds = amount(response.get("total_duration"))
    if told["provider"] == "ollama" and nanoseconds is not None:
        told["seconds"] = round(nanoseconds / 1e9, 3)
    if "custom_id" in line:
        told["tier"] = "batch"
    elif response is not line or about:  # else it is among the line's own keys
        told["tier"] = tier_of(response.get("service_tier") or about.get("service_tier"))
    if response.get("object") == "response":
        kinds = [item.get("type") for item in records(response.get("output"))]
        told["searches"] = kinds.count("web_search_call") or None
    if response is not line:
        told["time"] = moment(response.get("created") or response.get("created_at"))
    return told


def _model(response: Record, about: Record) -> Any:
    model = _first(response, ("model", "model_name", "modelVersion"))
    if type(model) is dict:  # the AI SDK's
        model = record(model).get("modelId")
    return model or response.get("model_version") or _first(about, ("model_name", "model", "modelId"))


def _provider(response: Record, about: Record) -> Any:
    if "eval_count" in response or "prompt_eval_count" in response or "eval_count" in about:
        return "ollama"
    if "provider" in response:
        # In OpenRouter's responses it is whoever served the call for OpenRouter.
        is_openrouters = text(response.get("id")).startswith("gen-")
        return "openrouter" if is_openrouters else response["provider"]
    return record(response.get("model")).get("provider") or response.get("provider_name") or about.get("model_provider")


# Tool calls


def requests_in(response: Record) -> list[ToolRequest]:
    return _requests(_calls_in(response))


def requests_in_chunk(chunk: Record) -> list[ToolRequest]:
    """A stream gives a tool's name at once, and its arguments in pieces. So these have none."""
    calls = [record(chunk.get("content_block"))]
    for choice in records(chunk.get("choices")):
        calls += records(record(choice.get("delta")).get("tool_calls"))
    return [request._replace(arguments=None) for request in _requests(calls)]


def _calls_in(response: Record) -> list[Record]:
    if "choices" in response:  # OpenAI's chat
        messages = [record(choice.get("message")) for choice in records(response["choices"])]
        return [call for message in messages for call in records(message.get("tool_calls"))]
    if "candidates" in response:  # Gemini's
        contents = [record(candidate.get("content")) for candidate in records(response["candidates"])]
        parts = [part for content in contents for part in records(content.get("parts"))]
        return [record(part.get("functionCall") or part.get("function_call")) for part in parts]
    if listed := response.get("tool_calls") or response.get("toolCalls"):  # LangChain's, the AI SDK's
        return records(listed)
    if "parts" in response:  # pydantic-ai's
        return [part for part in records(response["parts"]) if part.get("part_kind") == "tool-call"]
    if message := record(response.get("message") or record(response.get("output")).get("message")):  # Ollama, Bedrock
        uses = [record(block.get("toolUse")) for block in records(message.get("content"))]
        return uses + records(message.get("tool_calls"))
    blocks = records(response.get("content") or response.get("output"))  # Anthropic's, OpenAI's Responses
    return [block for block in blocks if block.get("type") in _BLOCKS_THAT_CALL]


def _requests(calls: list[Record]) -> list[ToolRequest]:
    requests: list[ToolRequest] = []
    for call in filter(None, calls):
        function = record(call.get("function", call))
        if tool := name(_first(function, _KEYS_OF_A_TOOLS_NAME)):
            call_id = name(_first(call, _KEYS_OF_A_CALLS_ID))
            requests.append(ToolRequest(call_id, tool, _first_given(function, _KEYS_OF_ARGUMENTS)))
    return requests


def answers_in(message: Record) -> list[ToolAnswer]:
    """Tools' results, in a message of their own or in the step that asked for them."""
    if "tool" in (message.get("role"), message.get("type")) and "tool_call_id" in message:  # OpenAI's, LangChain's
        return [_answer(message)]
    blocks = [message, *records(message.get("content")), *records(message.get("parts"))]
    answers = [_answer(block) for block in blocks if _kind_of(block) in _BLOCKS_THAT_ANSWER + _BLOCKS_THAT_FAIL]
    answers += [_answer(record(block["toolResult"])) for block in blocks if "toolResult" in block]  # Bedrock's
    return answers or [_answer(block) for block in records(message.get("toolResults"))]


def _kind_of(block: Record) -> Any:
    return block.get("type") or block.get("part_kind")


def _answer(block: Record) -> ToolAnswer:
    failed = block.get("is_error") is True or block.get("status") == "error" or _kind_of(block) in _BLOCKS_THAT_FAIL
    return ToolAnswer(name(_first(block, _KEYS_OF_A_CALLS_ID)), _first_given(block, _KEYS_OF_A_RESULT), failed)


def _first(values: Record, keys: tuple[str, ...]) -> Any:
    return next(filter(None, map(values.get, keys)), None)


def _first_given(values: Record, keys: tuple[str, ...]) -> Any:
    """Where an empty value is a value all the same."""
    return next((values[key] for key in keys if values.get(key) is not None), None)
