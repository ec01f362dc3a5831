"""Answers as server-sent events, in the two model APIs that the agents speak."""

import itertools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

# So few that no agent compacts its history.
USAGE = {"input_tokens": 1000, "output_tokens": 20}
SERIALS = itertools.count()


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, str]


# Either calls of tools, or text in deltas.
Answer = Sequence[Call] | Sequence[str]
Api = Callable[[Answer], list[str]]
Event = tuple[str, dict[str, Any]]


def messages(answer: Answer) -> list[str]:
    """Anthropic Messages."""
    calls, texts = parts(answer)
    blocks: list[tuple[object, list[object]]] = []
    if texts:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": text} for text in texts]))
    for call in calls:
        use = {"type": "tool_use", "id": unique("toolu"), "name": call.tool, "input": {}}
        blocks.append((use, [{"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}]))

    message = {"id": unique("msg"), "type": "message", "role": "assistant", "model": "claude-sonnet-4-6"}
    events: list[Event] = [("message_start", {"message": {**message, "content": [], "usage": USAGE}})]
    for index, (block, deltas) in enumerate(blocks):
        events.append(("content_block_start", {"index": index, "content_block": block}))
        events += [("content_block_delta", {"index": index, "delta": delta}) for delta in deltas]
        events.append(("content_block_stop", {"index": index}))
    events.append(("message_delta", {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": USAGE}))
    events.append(("message_stop", {}))
    return encoded(events)


def responses(answer: Answer) -> list[str]:
    """OpenAI Responses."""
    calls, texts = parts(answer)
    identity = {"id": unique("resp")}
    events: list[Event] = [("response.created", {"response": identity})]
    if texts:
        message = {"type": "message", "id": unique("msg"), "role": "assistant"}
        events.append(("response.output_item.added", {"item": {**message, "content": []}}))
        events += [("response.output_text.delta", {"item_id": message["id"], "delta": text}) for text in texts]
        whole = {"type": "output_text", "text": "".join(texts)}
        events.append(("response.output_item.done", {"item": {**message, "content": [whole]}}))
    for call in calls:
        function = {"type": "function_call", "call_id": unique("call"), "name": call.tool}
        events.append(("response.output_item.done", {"item": {**function, "arguments": json.dumps(call.arguments)}}))
    usage = {**USAGE, "total_tokens": sum(USAGE.values())}
    events.append(("response.completed", {"response": {**identity, "usage": usage}}))
    return encoded(events)


def parts(answer: Answer) -> tuple[list[Call], list[str]]:
    return [part for part in answer if isinstance(part, Call)], [part for part in answer if isinstance(part, str)]


def unique(prefix: str) -> str:
    return f"{prefix}_{next(SERIALS):024}"


def encoded(events: list[Event]) -> list[str]:
    compact = json.JSONEncoder(separators=(",", ":"))
    return [f"event: {kind}\ndata: {compact.encode({'type': kind, **fields})}\n\n" for kind, fields in events]
