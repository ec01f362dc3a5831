"""A turn of counsel that greps, globs and changes a file."""

import json

import wire
from agents import COUNSEL
from model import Reply, Request
from sandbox import file_name

PROMPT = "Search and write."
DONE = "All three calls worked."
CALLS = [
    wire.Call("grep", {"pattern": "needle"}),
    wire.Call("glob", {"pattern": "**/*_7.txt"}),
    COUNSEL.shell("date +%s%N > changed.txt && echo Changed"),
]


def reply(files: int, request: Request) -> Reply:
    """Answers `DONE` only if each call gave what it should in a project of this many files."""
    blocks = [block for message in json.loads(request.body)["messages"] for block in message["content"]]
    results = [str(block["content"]) for block in blocks if block["type"] == "tool_result"]
    if not results:
        return Reply(wire.messages(CALLS))
    proofs = (file_name(files - 1), "file_7.txt", "Changed")
    worked = len(results) == len(proofs) and all(map(str.__contains__, results, proofs))
    return Reply(wire.messages([DONE if worked else f"A call went wrong: {results}"[:1000]]))
