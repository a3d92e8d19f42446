"""Evaluates one expression of a waza `code` grader. Its arguments are the tools' names and the expression."""

import json
import re
import sys

trial, names = json.load(sys.stdin), json.loads(sys.argv[1])
calls = []
for call in trial["tool_calls"]:
    arguments = call["input"] if isinstance(call["input"], dict) else {}
    if "file_path" in arguments:
        arguments["path"] = arguments["file_path"]
    name = names.get(call["name"]) or re.sub("^mcp__(.+?)__", r"\1-", call["name"])
    calls.append({"name": name, "arguments": arguments, "success": call["success"]})
scope = {"output": trial["reply"], "duration_ms": trial["duration_ms"], "tool_calls": calls, "errors": [], "re": re}
try:
    sys.exit(0 if eval(sys.argv[2], scope) else 1)
except (SyntaxError, NameError) as error:
    print(repr(error), file=sys.stderr)
    # The fault is the expression's own, and 126 leaves the check unmeasured. Any other error fails it.
    sys.exit(126)
