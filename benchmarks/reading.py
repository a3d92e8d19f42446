#!/usr/bin/env python3
"""How fast skills, task files and datasets are read."""

import json
import statistics
from collections.abc import Iterator

from harness.cli import Row, parser, print_table
from harness.project import Project, throwaway_project
from harness.provider import SKILL, prompt

TASK = """\
task_id: reminder-{number}
description: Writes a reminder for one invoice.
initial_prompt: {prompt}
agent:
  type: claude-code
  allowed_tools: [Skill, Read, Write, Bash]
success_criteria:
  - type: file_exists
    description: There is a reminder.
    path: reminder.md
  - type: file_matches_regex
    description: It names the invoice.
    path: reminder.md
    pattern: 'Invoice\\s+#?{number}\\b'
  - type: run_command
    description: It is short.
    command: test "$(wc -w < reminder.md)" -lt 200
"""


def reading(binary: str) -> Iterator[Row]:
    def timed(name: str, project: Project, *arguments: str) -> Row:
        runs = [project.run([binary, *arguments]) for _ in range(5)]
        seconds = statistics.median(run.cpu_seconds for run in runs)
        megabytes = max(run.megabytes for run in runs)
        # A shorter run ends before its memory can be read.
        return name, f"{seconds * 1000:.0f}", f"{megabytes:.0f}" if seconds > 0.05 else ""

    yield "Reading", "CPU, ms", "Memory, MB"
    with throwaway_project() as project:
        requests = [{"query": prompt(row), "should_trigger": row < 10} for row in range(20)]
        project.write(f"plugin/skills/{SKILL}/evals/triggers.json", json.dumps(requests))
        yield timed("`lint` of one skill with 20 trigger cases", project, "lint", f"plugin/skills/{SKILL}")
        for number in range(1200):
            project.write(f"tasks/{number}.yaml", TASK.format(number=number, prompt=prompt(number)))
        yield timed("`list` of 1,200 task files", project, "list", "tasks")
    for rows in (25_000, 50_000, 100_000):
        with throwaway_project(rows) as project:
            yield timed(f"`list` of {rows:,} rows", project, "list", project.write_task())


if __name__ == "__main__":
    print_table(reading(parser(__doc__).parse_args().binary))
