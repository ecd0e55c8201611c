"""One step as a stream of events, in each model API that the agents speak."""

import json
import uuid

from tests.rig.steps import Say


def anthropic(step):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": _id("msg"), "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": {"type": "message", **message}}
    if isinstance(step, Say):
        block = {"type": "text", "text": ""}
        delta, stop = {"type": "text_delta", "text": step.text}, "end_turn"
    else:
        block = {"type": "tool_use", "id": _id("toolu"), "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        stop = "tool_use"
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(step):
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": _item(step)}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _item(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "role": "assistant", "id": _id("msg"), "content": content}
    call = {"name": step.tool, "call_id": _id("call")}
    call |= {"namespace": step.namespace} if step.namespace else {}
    if isinstance(step.arguments, str):
        return {"type": "custom_tool_call", "input": step.arguments, **call}
    return {"type": "function_call", "arguments": json.dumps(step.arguments), **call}


def chat_completions(step):
    chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"}}]}
    if isinstance(step, Say):
        delta, stop = {"content": step.text}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}


def gemini(step):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

    yield chunk({"text": "", "thought": True})
    is_text = isinstance(step, Say)
    call = None if is_text else {"functionCall": {"name": step.tool, "args": step.arguments}}
    yield chunk(call or {"text": step.text}, finishReason="STOP")


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


BY_PATH = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1/chat/completions": chat_completions,
    "/v1beta/models/gemini-2.5-flash:streamGenerateContent": gemini,
}
