#!/usr/bin/env python3
"""Measures `usage` on growing amounts of made-up logs, half in Claude Code's format and half in Codex's."""

import json
import time
from collections.abc import Iterator

from harness.cli import Row, parser, positive, print_table
from harness.project import Project, throwaway_project
from harness.provider import Json
from library import write_library

SKILLS = 50
REQUESTS = 20
CALLS = 10
OUTPUT = 'fn main() {\n    println!("a line of source code");\n}\n' * 60
HUGE_OUTPUT = OUTPUT * 6000
TIME = "2026-01-01T00:00:00.000Z"


def prompt(conversation: int, request: int) -> str:
    return f"Prepare a letter for department {request} about order {conversation}, and check the totals in the form."


def outputs(conversation: int, request: int) -> list[str]:
    """One log in 500 has a line of 20 MB."""
    return [HUGE_OUTPUT] if conversation % 500 == request == 0 else [OUTPUT] * CALLS


def claude_records(conversation: int, cwd: str) -> Iterator[Json]:
    place = {"sessionId": str(conversation), "cwd": cwd, "timestamp": TIME}
    listing = "\n".join(f"- skill-{number}: Prepares documents." for number in range(SKILLS))
    yield place | {"type": "attachment", "attachment": {"type": "skill_listing", "content": listing}}
    for request in range(REQUESTS):
        message = {"content": prompt(conversation, request)}
        yield place | {"type": "user", "uuid": f"{conversation}-{request}", "message": message}
        for output in outputs(conversation, request):
            call = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": "cat main.rs"}}
            result = {"type": "tool_result", "tool_use_id": "call", "content": output}
            yield place | {"type": "assistant", "message": {"content": [call]}}
            yield place | {"type": "user", "message": {"content": [result]}}


def codex_records(conversation: int, cwd: str) -> Iterator[Json]:
    yield {"type": "session_meta", "timestamp": TIME, "payload": {"id": str(conversation), "cwd": cwd}}
    for request in range(REQUESTS):
        yield {"type": "event_msg", "payload": {"type": "user_message", "message": prompt(conversation, request)}}
        for output in outputs(conversation, request):
            call = {"type": "function_call", "call_id": "call", "arguments": '{"cmd": "cat main.rs"}'}
            result = {"type": "function_call_output", "call_id": "call", "output": output}
            yield {"type": "response_item", "payload": call}
            yield {"type": "response_item", "payload": result}


def write_log(project: Project, conversation: int) -> int:
    """Returns its size in bytes."""
    cwd = str(project.root / "project")
    if conversation % 2:
        folder, records = ".codex/sessions", codex_records(conversation, cwd)
    else:
        folder, records = ".claude/projects/project", claude_records(conversation, cwd)
    text = "".join(json.dumps(record) + "\n" for record in records)
    project.write(f"../home/{folder}/{conversation}.jsonl", text)
    return len(text)


def rows(binary: str, megabytes: int) -> Iterator[Row]:
    yield ("Logs", "Requests", "Wall time", "Time for each byte, against the first", "Memory")
    with throwaway_project() as project:
        write_library(project, SKILLS)
        written = conversations = 0
        base = None
        for size in (megabytes // 4, megabytes // 2, megabytes):
            while written < size * 1e6:
                written += write_log(project, conversations)
                conversations += 1
            start = time.monotonic()
            usage = project.run([binary, "usage", "library"])
            seconds = time.monotonic() - start
            base = base or seconds / written
            figures = (f"{seconds:.1f} s", f"{seconds / written / base:.2f}×", f"{usage.megabytes:.0f} MB")
            yield (f"{written / 1e6:.0f} MB", str(conversations * REQUESTS), *figures)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--megabytes", type=positive, default=1000)
    arguments = options.parse_args()
    print_table(rows(arguments.binary, arguments.megabytes))


if __name__ == "__main__":
    main()
