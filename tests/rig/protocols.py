"""One step as a stream of events, in each model API that the agents speak."""

import json
import uuid

from tests.rig.steps import Say, Together


def anthropic(step):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": _id("msg"), "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": {"type": "message", **message}}
    for index, part in enumerate(_parts(step)):
        if isinstance(part, Say):
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": part.text}
        else:
            block = {"type": "tool_use", "id": part.id or _id("toolu"), "name": part.tool}
            block["input"] = {}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "end_turn" if isinstance(step, Say) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(step):
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    for part in _parts(step):
        yield {"type": "response.output_item.done", "item": _item(part)}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _item(step):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        return {"type": "message", "role": "assistant", "id": _id("msg"), "content": content}
    call = {"name": step.tool, "call_id": step.id or _id("call")}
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
        calls = [_function_call(index, call) for index, call in enumerate(_parts(step))]
        delta, stop = {"tool_calls": calls}, "tool_calls"
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}


def _function_call(index, call):
    function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
    return {"index": index, "id": call.id or _id("call"), "type": "function", "function": function}


def gemini(step):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

    yield chunk({"text": "", "thought": True})
    is_text = isinstance(step, Say)
    call = None if is_text else {"functionCall": {"name": step.tool, "args": step.arguments}}
    yield chunk(call or {"text": step.text}, finishReason="STOP")


def _parts(step):
    return step if isinstance(step, Together) else [step]


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:16]}"


BY_PATH = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    "/v1/chat/completions": chat_completions,
    "/v1beta/models/gemini-2.5-flash:streamGenerateContent": gemini,
}
